"""`skthreat review`."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..utils import counted
from ._asking import ask_for_labels, check_terminal, keys_for
from ._model import load_named_model
from ._output import joined, note
from ._parsing import (
    add_command,
    add_loading,
    add_model,
    add_overwrite,
    add_positive,
    add_reading,
    check_seed,
    reading_options,
)

if TYPE_CHECKING:
    from ..evaluation import ReviewFile
    from ..io import Chunk, Part
    from ..scoring import PostScorer

_EXAMPLES = """
skthreat review ready:threats posts.csv -n 100 -o first.csv --ask
skthreat train first.csv -o threats.skthreat
skthreat review threats.skthreat posts.csv -o second.csv --labelled first.csv
skthreat train first.csv second.csv -o threats.skthreat --overwrite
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
    add(
        "--ask",
        action="store_true",
        help="ask for the labels at the terminal, a key at a time; run it again to go on",
    )
    add(
        "--random-share",
        type=float,
        metavar="SHARE",
        help="the share of the posts to draw at random, for `train` to test on (default: 0.3)",
    )
    add("--seed", type=int, default=0, metavar="N", help="for that draw (default: 0)")
    add_overwrite(parser)
    add_positive(parser)
    add_loading(parser)
    add_reading(parser, labelled=True)


def run(arguments: argparse.Namespace) -> None:
    """Pick the posts that are most worth labelling.

    Most are near the model's threshold and unlike each other, and a first batch
    also holds the likeliest threats. A share is drawn at random, and `train` tests
    on those alone. Fill in the `label` column, or each label's, or use --ask.
    """
    from ..evaluation import ReviewFile
    from ..scoring import PostScorer

    _check_flags(arguments)
    begun = _begun(arguments) if arguments.ask else None
    parts, done = ([], []) if begun else _checked_inputs(arguments)
    model, positive = load_named_model(arguments)
    scorer = PostScorer(model, positive=positive)
    classes = list(map(str, scorer.classes))
    if begun is None:
        if arguments.ask:
            keys_for(classes)  # If there are too many, say so before the long work.
        _write_batch(scorer, parts, done, arguments)
    elif not begun.label_columns or (scorer.multilabel and not begun.labels):
        raise ValueError(
            f"{begun.path} has no column for this model's labels. Go on with the model that it "
            "was made with, or give -o another name."
        )
    else:
        note(f"Going on with {begun.path}. For a new batch, give -o another name.")
    if arguments.ask:
        ask_for_labels(begun or ReviewFile(arguments.output, {}), classes)
    elif scorer.multilabel:
        note(
            f"Write 1 or 0 under each label: {joined(classes)}. A blank cell counts as not judged."
        )
    else:
        note(f"Fill the label column with one of: {joined(classes)}. Blank rows are left out.")


def _check_flags(arguments: argparse.Namespace) -> None:
    from ..evaluation import MAX_PICKS
    from ..io import OUTPUT_ENDINGS

    if not 1 <= arguments.n <= MAX_PICKS:
        raise ValueError(f"-n is from 1 to {MAX_PICKS:,}, not {arguments.n}.")
    if not 0 <= (arguments.random_share or 0) <= 1:
        raise ValueError(f"--random-share is from 0 to 1, not {arguments.random_share:g}.")
    check_seed(arguments.seed)
    if arguments.output in (None, "-"):
        if arguments.ask:
            raise ValueError("--ask needs a file to keep the answers in. Name one with -o.")
    elif Path(arguments.output).suffix.lower() not in OUTPUT_ENDINGS:
        raise ValueError(
            f"Cannot write {arguments.output}. End it in one of {joined(OUTPUT_ENDINGS)}."
        )
    if arguments.ask:
        check_terminal()


def _begun(arguments: argparse.Namespace) -> "ReviewFile | None":
    """Return the output if it is a batch to go on with.

    --overwrite spares one that has answers, since the same command is run again to go on.
    """
    from ..evaluation import ReviewFile

    review = ReviewFile.to_go_on_with(arguments.output, arguments.encoding)
    return review if review and (review.answered.any() or not arguments.overwrite) else None


def _checked_inputs(arguments: argparse.Namespace) -> tuple[list["Part"], list[str]]:
    """Return the parts to choose from and the labelled files, if the output may be written."""
    from ..io import check_output, list_parts

    parts = [part for name in arguments.files for part in list_parts(name)]
    done = [part.path for name in arguments.labelled for part in list_parts(name)]
    if arguments.output not in (None, "-"):
        inputs = [arguments.model, *done, *(part.path for part in parts)]
        check_output(arguments.output, overwrite=arguments.overwrite, inputs=inputs)
    return parts, done


def _write_batch(
    scorer: "PostScorer", parts: list["Part"], done: list[str], arguments: argparse.Namespace
) -> None:
    import numpy as np
    import pandas as pd

    from ..evaluation import RANDOM_SHARE, pick_from_batches, write_for_review
    from ..io import rereadable
    from ..scoring import BATCH_SIZE, LanguageSurvey, batches_of, stated_languages
    from ..utils import progress_bar

    options = reading_options(arguments)
    labelled: list[str] = []
    for file in done:
        with rereadable(file) as name:
            labelled += _labelled(name, options)
    sizes = np.zeros(len(parts), dtype=np.intp)
    survey = LanguageSurvey(scorer.detector, stated_languages(arguments.model))
    with progress_bar("Scoring", 0, " posts") as bar:
        batches = batches_of(_chunks(scorer, parts, options, sizes, bar, survey), BATCH_SIZE)
        found = pick_from_batches(
            scorer,
            (batch.posts for batch in batches),
            arguments.n,
            np.array(labelled, dtype=object),
            random_share=RANDOM_SHARE if arguments.random_share is None else arguments.random_share,
            random_state=arguments.seed,
        )
    survey.warn()
    if not len(found):
        raise ValueError("No post is left to review: all are empty or labelled. Give other posts.")
    sources = np.searchsorted(np.cumsum(sizes), found.index, side="right")
    picks = {
        "text": found["text"].tolist(),
        "source_file": [parts[source].path for source in sources],
        "source_row": found.index.to_numpy() - (np.cumsum(sizes) - sizes)[sources] + 1,
        "picked": found["picked"].tolist(),
    }
    others = scorer.inputs.others
    context = pd.DataFrame(found["others"].tolist(), columns=others) if others else None
    labels = scorer.classes.tolist() if scorer.multilabel else []
    write_for_review(pd.DataFrame(picks), arguments.output, labels, context)
    is_short = len(found) < min(arguments.n, sizes.sum())
    short = "; the others are empty, labelled or near copies" if is_short else ""
    note(f"Picked {len(found):,} of {counted(sizes.sum(), 'post')}{short}.")
    note(f"Drawn at random, for `skthreat train` to test on: {(~found['picked']).sum():,} of them.")


def _chunks(
    scorer: Any, parts: list["Part"], options: dict[str, Any], sizes: Any, bar: Any, survey: Any
) -> Iterator[tuple["Chunk", Any]]:
    """Yield the chunks of all parts, and count each part's posts into `sizes`."""
    from ..scoring import chunks_for

    for number, part in enumerate(parts):
        for chunk, posts in chunks_for(scorer.inputs, part, **options):
            sizes[number] += len(chunk.texts)
            bar.update(len(chunk.texts))
            survey.add(chunk.texts)
            yield chunk, posts


def _labelled(file: str, options: dict[str, Any]) -> list[str]:
    """Return the texts that have a label. A "?" counts too: that post has been looked at."""
    from ..evaluation import ReviewFile, options_if_reviewed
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
    has_label = posts.drop(columns="text").notna().any(axis=1)
    if own is None:
        return posts["text"][has_label].tolist()
    review = ReviewFile(file, own)
    return review.texts[has_label | review.answered].tolist()
