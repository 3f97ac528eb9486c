"""The other end of `benchmarks.common.in_peers_environment`."""

import pickle
import sys
from contextlib import redirect_stdout
from pkgutil import resolve_name

with redirect_stdout(sys.stderr):
    result = resolve_name(f"benchmarks.peers.{sys.argv[1]}")(*pickle.load(sys.stdin.buffer))
pickle.dump(result, sys.stdout.buffer)
