"""`skthreat train`."""

import argparse
import time
import warnings
from typing import TYPE_CHECKING, Any

from ..utils import counted
from ._labelled import read_labelled
from ._output import joined, note, show
from ._parsing import add_command, add_overwrite, add_positive, add_reading, check_seed
from ._progress import announced
from ._saving import REFIT_BELOW, final_model, save_model, spare_name
from ._scores import describe_scores, describe_split
from ._settings import apply_settings, parse_setting
from ._targets import add_targets, apply_targets, check_targets, describe_targets, labels_of_model

if TYPE_CHECKING:
    import pandas as pd

    from ..evaluation import Trial

_EXAMPLES = """
skthreat train labelled.csv -o threats.skthreat
skthreat train labelled.xlsx -o abuse.skthreat --profile fast --positive hate,offensive
skthreat train labelled.csv -o threats.skthreat --min-precision 0.9 --prevalence 0.05
skthreat train votes.csv -o abuse.skthreat --label-column insult --label-column threat
skthreat train old.csv new.csv -o threats.skthreat --overwrite --threshold 0.8
skthreat train tweets.tsv -o rnn.skthreat --system neighbour-rnn --set classify__epochs=5
"""
_FEWEST_FOR_THE_DETECTOR, _FEWEST_FOR_OTHERS = 10, 50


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

    add_targets(parser)

    add = parser.add_argument_group("the test").add_argument
    add(
        "--split",
        choices=["auto", "time", "groups", "random", "folds"],
        default="auto",
        help="test on the newest posts, on whole groups of near copies, on single posts, which "
        "copies flatter, or on all in five folds (default: time where the files allow it, or else "
        "groups; folds for a quick model with few posts to test on)",
    )
    add("--time-column", metavar="NAME", help="by name or by number from 1")
    add("--author-column", metavar="NAME", help="if its name is unusual")
    add("--day-first", action=argparse.BooleanOptionalAction, help="whether 01/02 is in February")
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
        help="after the test, fit again on all posts (default: after a split by time, for the fast "
        f"profile, and below {REFIT_BELOW:,} posts that may be tested)",
    )


def run(arguments: argparse.Namespace) -> None:
    """Train a model on labelled posts, test it and save it.

    The scores come from posts that are set aside before training, calibration and
    the choice of the threshold: the newest if the files have times, and otherwise
    whole groups of near copies and of one author's posts. Few posts are
    cross-validated, and too few get no scores. Posts that a model picked in
    `skthreat review` are never tested.
    """
    from ..decision import Target
    from ..evaluation import fit_and_test
    from ..exceptions import UnreachableTargetError
    from ..io import check_output, labels_of, list_parts
    from ..pipelines import count_once

    if arguments.output == "-":
        raise ValueError("A model cannot be written to standard output. Give -o a file's name.")
    files = [part.path for name in arguments.files for part in list_parts(name)]
    check_output(arguments.output, overwrite=arguments.overwrite, inputs=files)
    if arguments.split == "folds" and arguments.refit is False:
        raise ValueError("--split folds saves a model of all posts. Leave out --no-refit.")
    model = _make_model(arguments)
    posts = read_labelled(files, arguments)
    texts, labels = posts["text"], labels_of(posts)
    apply_targets(model, arguments, list(labels) if labels.ndim == 2 else None)
    counts = _choose_threat(model, labels, arguments)
    note(f"Read {counted(len(texts), 'post')}: {counts}. To flag: {joined(model.pos_label)}.")
    copies = count_once(texts, Target.read(labels, len(labels))[1]).counts
    if copies.n_copies or copies.n_conflicts:
        note(
            f"Near copies of another post{', counted once' * model.drop_copies}: "
            f"{copies.n_copies:,}. Groups of them with conflicting labels: {copies.n_conflicts:,}."
        )
    n_different = len(texts) - copies.n_copies
    fewest = _FEWEST_FOR_THE_DETECTOR if arguments.system == "detector" else _FEWEST_FOR_OTHERS
    if n_different < fewest:
        warnings.warn(f"A useful model needs {fewest} labelled posts or more.", stacklevel=1)

    when_few = "folds" if _may_cross_validate(model, n_different, arguments) else "skip"
    start = time.perf_counter()
    try:
        with announced("Training"):
            trial = fit_and_test(
                model,
                texts,
                labels,
                times=posts["time"],
                authors=posts["author"],
                split=arguments.split,
                test_fraction=arguments.test_fraction,
                train_only=posts["picked"],
                when_few=when_few,
                random_state=arguments.seed,
            )
    except UnreachableTargetError as error:
        if error.trial is None:
            raise
        spare = spare_name(arguments.output)
        save_model(error.trial.model, spare, arguments, start)
        _show_test(error.trial, posts)
        label = "" if error.label is None else f"{error.label}="
        raise UnreachableTargetError(
            f"{error}\nNothing is written to {arguments.output}. The model is kept as {spare}, "
            "with its usual threshold. To come nearest to the target without training again, "
            f"use it with --threshold {label}{error.threshold:.8g}"
        ) from None
    fitted, verdict = final_model(model, posts, trial, arguments)
    # Before any result, since a closed pipe must not cost the model.
    save_model(fitted, arguments.output, arguments, start)
    _show_test(trial, posts)
    if fitted.targets_ or labels.ndim == 2:
        show(describe_targets(fitted))
    show(verdict)


def _may_cross_validate(model: Any, n_posts: int, arguments: argparse.Namespace) -> bool:
    """Tell whether five more fits are quick, and the user has not asked for the tested model."""
    from ..decision import fits_quickly

    is_quick = arguments.profile == "fast" or fits_quickly(model.steps[-1][1], n_posts)
    return is_quick and arguments.refit is not False


def _choose_threat(model: Any, labels: Any, arguments: argparse.Namespace) -> str:
    """Tell the model which labels flag a post, and return how many posts have each."""
    import numpy as np

    from ..decision import threat_mask
    from ..io import is_shares, threat_labels

    positive = model.pos_label if arguments.positive is None else arguments.positive
    if labels.ndim == 2:
        names = np.array(list(labels), dtype=object)
        threat = threat_mask(positive, names, multilabel=True, by_name=True)
        model.set_params(pos_label=names[threat].tolist())
        if (labels[model.pos_label] >= 0.5).any(axis=1).all():
            warnings.warn(
                "Every post has a label that flags it. If one of them means harmless, name the "
                "others with --positive.",
                stacklevel=1,
            )
        judged = {name: cells.dropna() for name, cells in labels.items()}
        return joined(
            f"{name} ({(cells >= 0.5).sum():,}"
            + (")" if len(cells) == len(labels) else f" of {len(cells):,} judged)")
            for name, cells in judged.items()
        )
    if is_shares(labels):
        model.set_params(pos_label=threat_labels([0, 1], positive))
        return f"shares of votes, of which {(labels >= 0.5).sum():,} are a half or more"
    model.set_params(pos_label=threat_labels(labels, positive))
    return joined(f"{label} ({n:,})" for label, n in labels.value_counts().items())


def _show_test(trial: "Trial", posts: "pd.DataFrame") -> None:
    from ..decision import for_each_head

    if trial.split is None or trial.scores is None:
        return
    model = trial.model
    prevalence, thresholds = model.prevalence, None
    if labels := labels_of_model(model):
        shares = for_each_head(prevalence, model.target_, "--prevalence")
        prevalence = dict(zip(labels, shares, strict=True))
        thresholds = dict(zip(labels, model.threshold_, strict=True))
    show(describe_split(trial.split, posts) + "\n")
    show(describe_scores(trial.scores, prevalence, thresholds, f1_range=True) + "\n")


def _make_model(arguments: argparse.Namespace) -> Any:
    from .. import pipelines

    check_seed(arguments.seed)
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
    check_targets(arguments, model.get_params(deep=False))
    return model
