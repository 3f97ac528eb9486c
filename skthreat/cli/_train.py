"""`skthreat train`."""

import argparse
import time
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._output import counted, joined, note, show
from ._parsing import add_command, add_overwrite, add_positive, add_reading, reading_options
from ._scores import describe_scores
from ._settings import apply_settings, parse_setting

if TYPE_CHECKING:
    import pandas as pd

_EXAMPLES = """
skthreat train labelled.csv -o threats.skthreat
skthreat train labelled.xlsx -o abuse.skthreat --profile fast --positive hate,offensive
skthreat train old.csv new.csv -o threats.skthreat --overwrite --set threshold=0.8
skthreat train tweets.tsv -o rnn.skthreat --system neighbour-rnn --set classify__epochs=5
"""
_FEW_POSTS = 50
# Below this, every post counts, and a second fit of a network is short.
_REFIT_BELOW = 1000


def register(commands: Any) -> None:
    parser = add_command(commands, "train", run, "FILE [FILE ...] -o MODEL [options]", _EXAMPLES)
    add = parser.add_argument
    add(
        "files", nargs="+", metavar="FILE", help="labelled posts, a folder of them, or - for a pipe"
    )
    add("-o", "--output", required=True, metavar="MODEL", help="the model file to write")
    add_overwrite(parser)
    add_positive(parser)
    add_reading(parser, labelled=True)

    add = parser.add_argument_group("the model").add_argument
    systems = ["detector", "id-bert-bitcn", "neighbour-rnn"]
    add("--system", choices=systems, default="detector", help="(default: detector)")
    add("--profile", help="of the detector: fast (no download), balanced (default) or accurate")
    add("--paper", action="store_true", help="give another system its published settings")
    add(
        "--set",
        action="append",
        default=[],
        type=parse_setting,
        metavar="NAME=VALUE",
        help="a setting of the pipeline or, as step__param, of a step; may be repeated",
    )
    add("--seed", type=int, default=0, metavar="N", help="for the test and the model (default: 0)")
    add(
        "--no-frozen-weights",
        action="store_false",
        dest="frozen_weights",
        help="leave an untrained encoder's weights out of the file; loading then fetches them",
    )

    add = parser.add_argument_group("the test").add_argument
    add(
        "--test-fraction",
        type=float,
        metavar="SHARE",
        help="the share of posts to test on, 0 for no test (default: 0.2, falling to 0.1 from "
        "2,500 to 5,000 posts)",
    )
    add(
        "--refit",
        action=argparse.BooleanOptionalAction,
        help="after the test, fit again on all posts (default: for the fast profile, and below "
        f"{_REFIT_BELOW:,} posts)",
    )


def run(arguments: argparse.Namespace) -> None:
    """Train a model on labelled posts, test it and save it.

    The scores come from posts that are set aside, with their copies, before
    training, calibration and the choice of the threshold.
    """
    from ..evaluation import fit_and_test
    from ..io import check_output, list_parts, threat_labels
    from ..persistence import save

    if arguments.output == "-":
        raise ValueError("A model cannot be written to standard output. Give -o a file's name.")
    files = [part.path for name in arguments.files for part in list_parts(name)]
    check_output(arguments.output, overwrite=arguments.overwrite, inputs=files)
    model = _make_model(arguments)
    texts, labels = _read(files, arguments)
    positive = model.pos_label if arguments.positive is None else arguments.positive
    model.set_params(pos_label=threat_labels(labels, positive))
    counts = joined(f"{label} ({n:,})" for label, n in labels.value_counts().items())
    note(f"Read {counted(len(texts), 'post')}: {counts}. To flag: {joined(model.pos_label)}.")
    if len(texts) < _FEW_POSTS:
        warnings.warn(f"A useful model needs {_FEW_POSTS} labelled posts or more.", stacklevel=1)

    note("Training...")
    start = time.perf_counter()
    fitted, test, scores = fit_and_test(
        model, texts, labels, test_fraction=arguments.test_fraction, random_state=arguments.seed
    )
    refit = arguments.refit
    if refit is None:
        refit = arguments.profile == "fast" or len(texts) < _REFIT_BELOW
    if scores is None:
        verdict = f"The saved model was fitted on all {len(texts):,} posts, and not tested."
    elif refit:
        note("Training again, on all posts...")
        fitted = model.fit(texts, labels)
        verdict = f"The saved model was then fitted again, on all {len(texts):,} posts."
    else:
        verdict = (
            f"The saved model is the tested one, fitted on the other {len(texts) - len(test):,} "
            "posts; --refit fits it on all."
        )
    # Before any result, since a closed pipe must not cost the model.
    save(fitted, arguments.output, frozen_weights=arguments.frozen_weights)
    megabytes = Path(arguments.output).stat().st_size / 1e6
    note(f"Saved {arguments.output} ({megabytes:.1f} MB) in {time.perf_counter() - start:.0f} s.")
    if scores is not None:
        show(
            f"Held-out scores on {counted(len(test), 'post')}. Training, calibration and the "
            f"threshold saw neither them nor a copy.\n\n{describe_scores(scores)}\n"
        )
    show(verdict)


def _make_model(arguments: argparse.Namespace) -> Any:
    from .. import pipelines

    if not 0 <= arguments.seed < 2**32:
        raise ValueError(f"--seed is from 0 to {2**32 - 1}, not {arguments.seed}.")
    settings = {"random_state": arguments.seed}
    if arguments.system == "detector":
        if arguments.paper:
            raise ValueError("--paper is for --system id-bert-bitcn or neighbour-rnn.")
        if arguments.profile is not None:
            settings["profile"] = arguments.profile
        model = pipelines.make_detector(**settings)
    elif arguments.profile is not None:
        raise ValueError(f"--profile is for the detector; leave it out for {arguments.system}.")
    else:
        make = getattr(pipelines, f"make_{arguments.system.replace('-', '_')}")
        model = make(paper=arguments.paper, **settings)
    apply_settings(model, arguments.set)
    return model


def _read(files: list[str], arguments: argparse.Namespace) -> tuple["pd.Series", "pd.Series"]:
    import pandas as pd

    from ..io import read_training_posts, tidy_labels

    options = {"positive": arguments.positive, **reading_options(arguments)}
    posts = pd.concat([read_training_posts(file, **options) for file in files])
    # Two files may spell one class in two ways.
    labels = tidy_labels(posts["label"])
    if labels.nunique() < 2:
        raise ValueError(
            f"Every post has the label {joined(labels[:1])}. Training needs both threats and "
            "harmless posts: add some, or choose another column with --label-column."
        )
    return posts["text"], labels
