"""Scoring files of any length into one output."""

import os
import sys
import warnings
from collections.abc import Generator, Iterable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..io import (
    AHEAD_CHARACTERS,
    CHUNK_SIZE,
    MAY_GAIN_COLUMNS,
    Part,
    ReadWarning,
    check_output,
    is_pipe,
    is_redirected,
    list_parts,
    write_rows,
)
from ..utils import flag, progress_bar
from ._batches import Batch, batches_of, chunks_for
from ._scorer import PostScorer, Results, as_scorer
from ._survey import LanguageSurvey

# An encoder's batch holds posts of one length, and a cascade sends it only a share of the posts.
BATCH_SIZE = 32_768

PathName = str | os.PathLike[str]


class _Totals(NamedTuple):
    n_posts: int
    n_flagged: int


class Tally(_Totals):
    """What a run scored.

    Attributes
    ----------
    n_posts : int
        The rows written.
    n_flagged : int
        Those that the model flags.
    by_label : dict
        The posts that were given each class or label. It is no part of the tuple.
    """

    by_label: dict[Any, int]


def score_files(
    model: Any,
    inputs: PathName | Sequence[PathName],
    output: PathName | None = None,
    *,
    overwrite: bool = False,
    batch_size: int | None = None,
    scheduler: str | None = None,
    languages: Sequence[str] | None = None,
    **options: Any,
) -> Tally:
    """Write every row of the inputs, in order and in constant memory, with the model's results.

    Parameters
    ----------
    model : PostScorer or estimator
        A `PostScorer`, or anything that one takes.
    inputs : str, path or a list of them
        Files, folders of partitions, or "-" for standard input.
    output : str, path or None, default=None
        As for `write_rows`: a file, which appears only when complete, or standard output.
    overwrite : bool, default=False
        Whether an existing output may be replaced. An input never is.
    batch_size : int or None, default=None
        About how many posts the model, or a worker, gets at once. None is 32,768.
    scheduler : str or None, default=None
        The address of a Dask scheduler whose workers do the scoring. This process still reads and
        writes, so they need no access to the files.
    languages : list of str or None, default=None
        Those that the model knows, such as ["en"]. None finds them from its vocabulary. There is a
        warning if a fifth of the posts are in others.
    **options
        As for `read_posts`.

    Returns
    -------
    Tally

    See Also
    --------
    PostScorer : The result columns, and the same for posts in memory.

    Examples
    --------
    >>> from skthreat import make_detector
    >>> from skthreat.datasets import load_sample
    >>> posts, folder = load_sample(), getfixture("tmp_path")
    >>> detector = make_detector("fast", pos_label="threat").fit(posts["text"], posts["label"])
    >>> _ = (folder / "new.txt").write_text("Attackers exploit a flaw\\nLunch in the park\\n")
    >>> score_files(detector, folder / "new.txt", folder / "scored.csv")
    Tally(n_posts=2, n_flagged=1)
    """
    scorer = as_scorer(model)
    size = BATCH_SIZE if batch_size is None else batch_size
    if size < 1:
        raise ValueError(f"{flag('batch_size')} must be at least 1, not {size}.")
    names = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    listings = [list_parts(name) for name in names]
    parts = [part for listing in listings for part in listing]
    to_file = output not in (None, "-")
    if output is not None and to_file:
        check_output(output, overwrite=overwrite, inputs=[part.path for part in parts])
    header, has_file = None, not all(is_pipe(part.path) for part in parts)
    if to_file and len(names) > 1:  # An input with no posts fails here, and not after hours.
        _header_of([first for first, *_ in listings], scorer, options)
    elif not to_file and (len(parts) > 1 or (has_file and is_redirected())):
        header = _header_of(parts, scorer, options, whole=is_redirected())
    options |= {"chunk_size": min(size, CHUNK_SIZE)}
    chunks = (chunk for part in parts for chunk in chunks_for(scorer.inputs, part, **options))

    survey = LanguageSurvey(scorer.detector, languages)
    n_posts = n_flagged = 0
    counts = np.zeros(len(scorer.classes), dtype=int)
    with ExitStack() as stack:
        writer = stack.enter_context(write_rows(output))
        scored = stack.enter_context(closing(_scored(scorer, batches_of(chunks, size), scheduler)))
        bar = stack.enter_context(progress_bar("Scoring", 0, " posts"))
        for batch, results in scored:
            if header is not None:
                # Standard output's header is fixed by the first table that it gets.
                if is_pipe(parts[0].path):
                    header.attrs[MAY_GAIN_COLUMNS] |= batch.tables[0].attrs.get(
                        MAY_GAIN_COLUMNS, False
                    )
                columns = header.columns.union(batch.tables[0].columns, sort=False)
                batch.tables.insert(0, header.reindex(columns=columns))
                header = None
            for rows, share in batch.split(results):
                writer.write(rows, share)
            survey.add(scorer.inputs.texts(batch.posts))
            n_posts += len(batch.posts)
            counts += scorer.predicted(results).sum(axis=0)
            n_flagged += int(scorer.flagged(results).sum())
            if to_file or not sys.stdout.isatty():  # A bar would be drawn among the rows.
                bar.update(len(batch.posts))
    survey.warn()
    tally = Tally(n_posts, n_flagged)
    tally.by_label = dict(zip(scorer.classes.tolist(), counts.tolist(), strict=True))
    return tally


def _scored(
    scorer: PostScorer, batches: Iterable[Batch], scheduler: str | None
) -> Generator[tuple[Batch, Results], None, None]:
    if scheduler is None:
        yield from ((batch, scorer(batch.posts)) for batch in batches)
    else:
        from ._cluster import score_on_cluster

        yield from score_on_cluster(scorer, batches, scheduler)


def _header_of(
    parts: list[Part], scorer: PostScorer, options: dict[str, Any], *, whole: bool = False
) -> pd.DataFrame:
    """Return an empty table with the files' first columns, marked if more may come.

    With `whole`, JSON is read to its end, since any line may bring a field. Otherwise the files
    share one bound on reading ahead, so that a large folder starts at once.
    """
    names: dict[str, None] = {}
    files = [part for part in parts if not is_pipe(part.path)]
    may_gain, room = any(is_pipe(part.path) for part in parts[1:]), AHEAD_CHARACTERS
    with warnings.catch_warnings(action="ignore", category=ReadWarning):  # They will come again.
        for part in files:
            for chunk, _ in chunks_for(
                scorer.inputs, part, **options, read_ahead=whole or room > 0
            ):
                if MAY_GAIN_COLUMNS in chunk.rows.attrs:
                    room -= Path(part.path).stat().st_size
                names |= dict.fromkeys(chunk.rows)
                goes_on = chunk.rows.attrs.get(MAY_GAIN_COLUMNS, False)
                if not (whole and goes_on):
                    may_gain |= goes_on
                    break
    header = pd.DataFrame(columns=list(names), dtype=object)
    header.attrs[MAY_GAIN_COLUMNS] = may_gain
    return header
