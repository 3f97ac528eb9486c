"""The `skthreat` command: it parses, calls the library and prints.

Each command's module imports the library inside its functions, so that `--help` is instant.
"""

from ._main import main

__all__ = ["main"]
