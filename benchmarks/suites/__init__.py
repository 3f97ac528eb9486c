"""The asv suites."""

import sys
from pathlib import Path

# asv imports this folder as a package of its own. The checkout goes last on the path, so that the
# build under test still wins over the working copy.
sys.path.append(str(Path(__file__).parents[2]))
