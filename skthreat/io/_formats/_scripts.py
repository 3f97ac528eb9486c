"""Starting the scripts that parse a file under a cap on memory."""

import os
import sys
from pathlib import Path
from subprocess import DEVNULL, Popen


def start_script(name: str, stdin: int, stdout: int, **variables: str) -> "Popen[bytes]":
    """Run a file of this folder, with the libraries of this process."""
    # Without -P, this folder's _json.py would hide the standard library's.
    command = [sys.executable, "-P", str(Path(__file__).with_name(name))]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), **variables}
    return Popen(command, stdin=stdin, stdout=stdout, stderr=DEVNULL, env=environment)
