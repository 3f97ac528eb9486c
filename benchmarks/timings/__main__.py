"""Time every estimator, function and command beside its peers, and print the tables.

Cells that are done are skipped; they lie in benchmarks/results/timings.
"""

import argparse
import math
import os
import subprocess
import sys
import time
from fnmatch import fnmatchcase
from pathlib import Path
from tempfile import TemporaryDirectory

from .catalogue import BY_NAME, GROUPS, OURS, with_peers
from .cells import cells_path, next_size
from .subject import KINDS, NUMBERS

ROOT = Path(__file__).parents[2]
PEERS_PYTHON = ROOT / ".venv-peers" / "bin" / "python"


def parse():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.timings", description=__doc__)
    add = parser.add_argument
    add("subjects", nargs="*", metavar="SUBJECT", help=f"names, patterns, or {', '.join(GROUPS)}")
    add("--posts", nargs="+", choices=KINDS + NUMBERS, default=["tweets", *NUMBERS, *KINDS[1:]])
    add("--seconds", type=float, default=600, help="leave out a cell predicted to take longer")
    add("--up-to", type=float, default=math.inf, metavar="N", help="leave out larger sizes")
    add("--again", action="store_true", help="forget the subjects' cells, but not their peers'")
    add("--tables", action="store_true", help="measure nothing")
    options = parser.parse_args()
    chosen = [] if options.subjects else OURS
    for pattern in options.subjects:
        found = [subject for name, subject in BY_NAME.items() if fnmatchcase(name, pattern)]
        found += GROUPS.get(pattern, [])
        if not found:
            parser.error(f"no subject matches {pattern}. They are: {', '.join(BY_NAME)}.")
        chosen += found
    return options, chosen


def measure(subject, kind, options):
    """A child's peak memory starts at its parent's, so this process must still be small."""
    python = PEERS_PYTHON if subject.in_peers_environment else sys.executable
    settings = {"PYTHONPATH": str(ROOT), "MPLBACKEND": "agg", "HF_HUB_OFFLINE": "1"}
    command = [python, "-m", "benchmarks.timings.worker", subject.name, kind]
    started = time.time()
    with TemporaryDirectory() as scratch:
        done = subprocess.run(
            [*command, *map(str, [options.seconds, options.up_to, started])],
            cwd=scratch,
            env=os.environ | settings,
            capture_output=True,
            text=True,
            check=False,
        )
    print(f"{subject.name} on {kind}: {time.time() - started:.1f} s", file=sys.stderr)
    if done.returncode:
        print(done.stderr[-2000:] or f"It ended with status {done.returncode}.", file=sys.stderr)
    return not done.returncode


def measure_kind(chosen, kind, options):
    """Return whether all went well."""
    for subject in chosen if options.again else []:
        cells_path(subject.name, kind).unlink(missing_ok=True)
    subjects = [
        subject
        for subject in with_peers([subject for subject in chosen if kind in subject.kinds])
        if kind in subject.kinds and next_size(subject, kind, options.seconds, options.up_to)
    ]
    if subjects:
        models = sorted({subject.model for subject in subjects} - {None})
        command = [sys.executable, "-m", "benchmarks.timings.inputs", kind, *models]
        subprocess.run(command, cwd=ROOT, check=True)
    succeeded = [measure(subject, kind, options) for subject in subjects]
    return all(succeeded)


def main():
    options, chosen = parse()
    kinds = [] if options.tables else options.posts
    succeeded = [measure_kind(chosen, kind, options) for kind in kinds]

    from .tables import tables

    print(tables(chosen))
    return not all(succeeded)


if __name__ == "__main__":
    sys.exit(main())
