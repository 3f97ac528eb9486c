"""The cells as Markdown."""

import math

from benchmarks.common import markdown

from .catalogue import OURS, SECTIONS, with_peers
from .cells import read_cells
from .subject import BETWEEN, KINDS, SIZES


def tables(chosen):
    parts, others = [], []
    for title, subjects in SECTIONS.items():
        subjects = with_peers([subject for subject in subjects if subject in chosen])
        if rows := [row for subject in subjects if (row := _by_size(subject))]:
            sizes = [f"{size:,}" for size in SIZES]
            header = ["", "Start-up", *sizes, "Posts/s", "Growth", "MB", "Against peers"]
            parts.append(f"### {title}\n\n{_without_empty_columns(header, rows)}")
        others += subjects
    rows = [
        [_name(subject), *(cell for kind in KINDS[1:] for cell in _largest(subject, kind))]
        for subject in others
        if subject in OURS and any(read_cells(subject.name, kind) for kind in KINDS[1:])
    ]
    if rows:
        facts = ["Posts/s", "Growth", "MB", "Against peers"]
        header = ["", "Forum: posts", *facts, "German: posts", *facts]
        parts.append(f"### Forum posts and German\n\n{markdown(header, rows)}")
    return "\n".join(parts)


def _by_size(subject):
    kind = subject.kinds[0]
    if not (cells := read_cells(subject.name, kind)):
        return None
    times = {size: _duration(cell["seconds"]) for size, cell in cells.items()}
    if max(cells) == BETWEEN:
        times[10_000] = f"{times[BETWEEN]} for 1,000"
    if max(cells) > SIZES[-1]:
        times[SIZES[-1]] += f"; {times[max(cells)]} for {max(cells):,}"
    start_up = _duration(cells[min(cells)]["start_up"])
    row = [times.get(size, "") for size in SIZES]
    return [_name(subject), start_up, *row, *_largest(subject, kind)[1:]]


def _largest(subject, kind):
    """Return the largest size, the rate, the growth up to it, its peak, and the peers' ratios."""
    if not (cells := read_cells(subject.name, kind)):
        return [""] * 5
    *earlier, last = cells.values()
    size = _size_for_rates(cells)
    rate = _rounded(size / cells[size]["seconds"]) if len(subject.sizes) > 1 else ""
    growth = ""
    # On few posts, or against the first call, fixed costs are all that a ratio would show.
    if last["size"] >= BETWEEN and "start_up" not in earlier[-1]:
        decades = math.log10(last["size"] / earlier[-1]["size"])
        growth = f"{(last['seconds'] / earlier[-1]['seconds']) ** (1 / decades):.1f}×"
    ratios = filter(None, (_ratio(cells, read_cells(name, kind)) for name in subject.peers))
    return [f"{last['size']:,}", rate, growth, _rounded(last["megabytes"]), ", ".join(ratios)]


def _ratio(ours, theirs):
    """Return how many times as fast ours is, at a size that both have."""
    if size := _size_for_rates(ours.keys() & theirs.keys()):
        return f"{_rounded(theirs[size]['seconds'] / ours[size]['seconds'], 2)}×"
    return ""


def _size_for_rates(sizes):
    """Larger inputs are spliced, and so bring no new words, which flatters our tables of words."""
    return max((size for size in sizes if size <= 10_000), default=0)


def _name(subject):
    return f"`{subject.name}`" if subject in OURS else f"*{subject.name}*"


def _duration(seconds):
    return f"{_rounded(seconds, 2)} s" if seconds >= 0.995 else f"{_rounded(seconds * 1e3, 2)} ms"


def _rounded(number, digits=3):
    number = float(f"{number:.{digits}g}")
    return f"{number:,.{max(digits - 1 - math.floor(math.log10(number)), 0)}f}"


def _without_empty_columns(header, rows):
    kept = [place for place in range(len(header)) if any(row[place] for row in rows)]
    header, *rows = ([row[place] for place in kept] for row in [header, *rows])
    return markdown(header, rows)
