"""Runs code in a process that the system kills if it takes much memory or processor time."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

_CAPS = """
import resource
resource.setrlimit(resource.RLIMIT_DATA, (2_000_000_000,) * 2)  # Arrow reserves half.
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
"""


def run_capped(code, *arguments):
    """Return the lines that the code prints. It must not fail."""
    if sys.platform != "linux":
        pytest.skip("Only Linux enforces a cap on memory.")
    done = subprocess.run(
        [sys.executable, "-c", _CAPS + code, *map(str, arguments)],
        # Each thread's stack and buffers count toward the cap.
        env={**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        cwd=Path(__file__).parents[1],
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()
