"""Times one subject on one kind of post, in this process, which must be new."""

import resource
import statistics
import sys
import time

from .catalogue import BY_NAME
from .cells import add_cell, next_size, read_cells
from .subject import N_SINGLE_POSTS, read_batch

SECONDS_FOR_SINGLE_POSTS = 0.5


def seconds_of(call, batch):
    start = time.perf_counter()
    call(batch)
    return time.perf_counter() - start


def one_post(call, kind):
    """Return the median of a few calls, each with a new post."""
    times = []
    for turn in range(1, N_SINGLE_POSTS):
        times.append(seconds_of(call, read_batch(kind, 1, turn)))
        if sum(times) > SECONDS_FOR_SINGLE_POSTS and len(times) >= 3:
            break
    return statistics.median(times)


def peak_megabytes(subject):
    who = resource.RUSAGE_CHILDREN if subject.command else resource.RUSAGE_SELF
    return resource.getrusage(who).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def main(name, kind, seconds, up_to, started):
    subject = BY_NAME[name]
    call, smallest = subject.prepare(kind), subject.sizes[0]
    is_new = not read_cells(name, kind)
    if is_new or not subject.command:
        first = seconds_of(call, read_batch(kind, smallest))
        start_up = first if subject.command else time.time() - started
    if is_new:
        took = one_post(call, kind) if smallest == 1 and not subject.command else first
        cell = {"seconds": took, "megabytes": peak_megabytes(subject), "start_up": start_up}
        add_cell(name, kind, size=smallest, **cell)
    while size := next_size(subject, kind, seconds, up_to):
        took = seconds_of(call, read_batch(kind, size))
        add_cell(name, kind, size=size, seconds=took, megabytes=peak_megabytes(subject))


if __name__ == "__main__":
    main(*sys.argv[1:3], *map(float, sys.argv[3:]))
