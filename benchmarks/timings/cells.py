"""The measured cells, and which one to measure next."""

import json

from .subject import BETWEEN, FOLDER, PAPER_SIZE, SIZES


def cells_path(name, kind):
    return FOLDER / "cells" / f"{name}.{kind}.jsonl"


def read_cells(name, kind):
    """Return the `seconds` and `megabytes` of each size; the smallest also has `start_up`."""
    path = cells_path(name, kind)
    cells = map(json.loads, path.read_text().splitlines() if path.exists() else [])
    return {cell["size"]: cell for cell in sorted(cells, key=lambda cell: cell["size"])}


def add_cell(name, kind, **cell):
    path = cells_path(name, kind)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        print(json.dumps(cell), file=file)


def next_size(subject, kind, seconds, up_to):
    """Return the first missing size, if it is predicted to take no longer than `seconds`."""
    cells = read_cells(subject.name, kind)
    largest = min(up_to, subject.sizes[-1], PAPER_SIZE if kind == "tweets" else SIZES[-1])
    missing = {size for size in (*subject.sizes, BETWEEN) if size <= largest} - cells.keys()
    if not missing:
        return None
    size = min(missing)
    smaller = [cell for cell in cells.values() if cell["size"] < size]
    return size if not smaller or _predicted(subject, smaller, size) <= seconds else None


def _predicted(subject, cells, size):
    """Draw a line through the last two cells, so that a fixed cost is not multiplied."""
    *earlier, last = cells
    if subject.quadratic and last["size"] >= 10_000:
        return last["seconds"] * (size / last["size"]) ** 2
    if earlier:
        slope = (last["seconds"] - earlier[-1]["seconds"]) / (last["size"] - earlier[-1]["size"])
    elif subject.command or last["size"] > 1:
        slope = 0  # Nearly all of it was starting.
    else:
        slope = last["seconds"] / 4  # A batch is cheaper than its posts one by one.
    return last["seconds"] + max(slope, 0) * (size - last["size"])
