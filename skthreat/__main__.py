"""`python -m skthreat`, the same as the `skthreat` command."""

import sys

from .cli import main

if __name__ == "__main__":
    sys.exit(main())
