"""Progress bars, shown only on long work and only when a person is watching."""

import sys

from tqdm import tqdm


def progress_bar(description: str, total: int, unit: str) -> tqdm:
    watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    return tqdm(desc=description, total=total, unit=unit, delay=2, leave=False, disable=not watched)
