"""`skthreat review`."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._model import load_named_model
from ._output import counted, joined, note
from ._parsing import (
    add_command,
    add_loading,
    add_model,
    add_overwrite,
    add_positive,
    add_reading,
    reading_options,
)

if TYPE_CHECKING:
    from ..io import Chunk, Part

_EXAMPLES = """
skthreat review threats.skthreat export.jsonl -n 200 -o to_label.csv
skthreat train first.csv to_label.csv -o threats.skthreat --overwrite
skthreat review threats.skthreat export.jsonl -o more.csv --labelled to_label.csv
"""


def register(commands: Any) -> None:
    parser = add_command(commands, "review", run, "MODEL FILE [FILE ...] [options]", _EXAMPLES)
    add = parser.add_argument
    add_model(parser)
    add("files", nargs="+", metavar="FILE", help="posts, a folder of partitions, or - for a pipe")
    add("-n", type=int, default=200, metavar="N", help="how many posts to pick (default: 200)")
    add(
        "-o",
        "--output",
        metavar="OUT",
        help="a .csv, .jsonl or .parquet file (default: CSV on standard output)",
    )
    add(
        "--labelled",
        action="append",
        default=[],
        metavar="FILE",
        help="leave out the posts that have a label here, and their near copies; may be repeated",
    )
    add_overwrite(parser)
    add_positive(parser)
    add_loading(parser)
    add_reading(parser, labelled=True)


def run(arguments: argparse.Namespace) -> None:
    """Pick the posts that are most worth labelling.

    They are near the model's threshold and unlike each other. Fill in the `label`
    column, or each label's, then give the file to `train` beside the first one.
    """
    import numpy as np
    import pandas as pd

    from ..evaluation import MAX_PICKS, pick_from_batches, write_for_review
    from ..io import list_parts
    from ..scoring import BATCH_SIZE, PostScorer, batches_of
    from ..utils import progress_bar

    if not 1 <= arguments.n <= MAX_PICKS:
        raise ValueError(f"-n is from 1 to {MAX_PICKS:,}, not {arguments.n}.")
    parts = [part for name in arguments.files for part in list_parts(name)]
    done = [part.path for name in arguments.labelled for part in list_parts(name)]
    _check_output(arguments, [arguments.model, *done, *(part.path for part in parts)])
    options = reading_options(arguments)
    labelled = np.array([text for file in done for text in _labelled(file, options)], dtype=object)
    model, positive = load_named_model(arguments)
    scorer = PostScorer(model, positive=positive)

    sizes = np.zeros(len(parts), dtype=np.intp)
    with progress_bar("Scoring", 0, " posts") as bar:
        batches = batches_of(_chunks(scorer, parts, options, sizes, bar), BATCH_SIZE)
        found = pick_from_batches(scorer, (batch.posts for batch in batches), arguments.n, labelled)
    texts = found["text"]
    if not len(texts):
        raise ValueError("No post is left to review: all are empty or labelled. Give other posts.")
    sources = np.searchsorted(np.cumsum(sizes), texts.index, side="right")
    picks = {
        "text": texts.tolist(),
        "source_file": [parts[source].path for source in sources],
        "source_row": texts.index.to_numpy() - (np.cumsum(sizes) - sizes)[sources] + 1,
    }
    context = pd.DataFrame(found["others"].tolist(), columns=scorer.inputs.others)
    labels = scorer.classes.tolist() if scorer.multilabel else []
    write_for_review(pd.DataFrame(picks), arguments.output, labels, context)
    is_short = len(texts) < min(arguments.n, sizes.sum())
    short = "; the others are empty, labelled or near copies" if is_short else ""
    note(f"Picked {len(texts):,} of {counted(sizes.sum(), 'post')}{short}.")
    if labels:
        note(f"Write 1 or 0 under each label: {joined(labels)}. A blank cell counts as not judged.")
    else:
        classes = joined(scorer.classes)
        note(f"Fill the label column with one of: {classes}. Blank rows are left out.")


def _check_output(arguments: argparse.Namespace, inputs: list[str]) -> None:
    from ..io import OUTPUT_ENDINGS, check_output

    if arguments.output not in (None, "-"):
        check_output(arguments.output, overwrite=arguments.overwrite, inputs=inputs)
        if Path(arguments.output).suffix.lower() not in OUTPUT_ENDINGS:
            raise ValueError(
                f"Cannot write {arguments.output}. End it in one of {joined(OUTPUT_ENDINGS)}."
            )


def _chunks(
    scorer: Any, parts: list["Part"], options: dict[str, Any], sizes: Any, bar: Any
) -> Iterator[tuple["Chunk", Any]]:
    """Yield the chunks of all parts, and count each part's posts into `sizes`."""
    from ..scoring import chunks_for

    for number, part in enumerate(parts):
        for chunk, posts in chunks_for(scorer.inputs, part, **options):
            sizes[number] += len(chunk.texts)
            bar.update(len(chunk.texts))
            yield chunk, posts


def _labelled(file: str, options: dict[str, Any]) -> list[str]:
    """Return the texts that have a label. A "?" counts too: that post has been looked at."""
    from ..evaluation import options_if_reviewed, unguarded
    from ..io import Options, ReadError, Source, read_roles

    def read(options: dict[str, Any]) -> Any:
        # Not read_posts, which would stop at ambiguous dates that are of no use here.
        return read_roles(file, Source(file, Options(**options)), ["label"])[0]

    own = options_if_reviewed(file, options)
    try:
        posts = read(options if own is None else own)
    except ReadError as error:
        try:  # The flags may describe only the posts to choose from.
            posts = read({"label_column": options.get("label_column")})
        except ReadError:
            raise error from None
    if list(posts) == ["text"]:
        raise ValueError(f"{file} has no labels. Name their column with --label-column.")
    texts = posts["text"][posts.drop(columns="text").notna().any(axis=1)]
    return (texts if own is None else unguarded(texts)).tolist()
