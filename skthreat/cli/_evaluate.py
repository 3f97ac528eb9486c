"""`skthreat evaluate`."""

import argparse
import math
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..utils import counted, percent
from ._model import load_named_model
from ._output import joined, note, show, table
from ._parsing import (
    add_command,
    add_loading,
    add_model,
    add_overwrite,
    add_positive,
    add_reading,
    reading_options,
)
from ._scores import describe_audit, describe_scores
from ._targets import add_by_label, add_threshold, by_label, labels_of_model

if TYPE_CHECKING:
    from ..evaluation.report import Report

_EXAMPLES = """
skthreat evaluate threats.skthreat test.csv
skthreat evaluate threats.skthreat test.csv --train labelled.csv --report report.html
skthreat evaluate threats.skthreat test.csv --prevalence 0.01 --group-by source
skthreat evaluate hf:unitary/toxic-bert comments.csv --threat-label rude,hateful
skthreat evaluate abuse.skthreat test.csv --label-column insult --label-column threat
"""
_RESAMPLED = {"macro_f1": "macro-F1", "mcc": "MCC", "average_precision": "average precision"}


def register(commands: Any) -> None:
    parser = add_command(commands, "evaluate", run, "MODEL FILE [options]", _EXAMPLES)
    add = parser.add_argument
    add_model(parser)
    add("file", metavar="FILE", help="labelled posts, a folder of them, or - for a pipe")
    add("--report", metavar="PAGE", help="also write a page with curves and the worst mistakes")
    add_overwrite(parser)
    add(
        "--mistakes",
        type=int,
        metavar="N",
        help="of each kind on the page; with 0 it holds no post (default: 5, or 2 for each label)",
    )
    add(
        "--group-by",
        action="extend",
        nargs="+",
        default=[],
        metavar="COLUMN",
        help="count the errors for each value of these columns",
    )
    add(
        "--train",
        action="append",
        default=[],
        metavar="FILE",
        help="the training posts, to score without their near copies; may be repeated",
    )
    meaning = "the share of threats in live posts, for the precision to expect there"
    add_by_label(add, "--prevalence", meaning)
    add_threshold(add)
    add_positive(parser)
    add(
        "--threat-label",
        action="append",
        metavar="LABEL",
        help="the label in FILE that is the threat, if its labels are not the model's classes",
    )
    add_loading(parser)
    add_reading(parser, labelled=True)


def run(arguments: argparse.Namespace) -> None:
    """Measure a model on labelled posts that it has not seen.

    Prints its scores, and how far near copies flatter them. --report adds one
    page with curves, other thresholds, and the worst mistakes explained.
    """
    from ..evaluation.report import evaluate, read_with_groups, scorer_to_evaluate
    from ..io import check_output, list_parts
    from ..scoring import LanguageSurvey, stated_languages
    from ..utils import cell_text

    if (arguments.mistakes or 0) < 0:
        raise ValueError(f"--mistakes is 0 or more, not {arguments.mistakes}.")
    if [arguments.file, *arguments.train].count("-") > 1:
        raise ValueError("Only one input can be a pipe. Give the others as files.")
    tested = list_parts(arguments.file)
    training = [part for name in arguments.train for part in list_parts(name)]
    if arguments.report not in (None, "-"):
        files = [part.path for part in [*tested, *training]]
        inputs = [arguments.model, *files]
        check_output(arguments.report, overwrite=arguments.overwrite, inputs=inputs)
    options = reading_options(arguments)
    model, positive = load_named_model(arguments)
    scorer, own = scorer_to_evaluate(model, positive), labels_of_model(model)
    texts, labels, groups = read_with_groups(
        arguments.file, group_by=arguments.group_by, model=scorer, **options
    )
    survey = LanguageSurvey(scorer.detector, stated_languages(arguments.model))
    survey.add(scorer.inputs.texts(scorer.inputs.checked(texts)))
    survey.warn()
    options["model_text_column"] = cell_text(scorer.inputs.text_column)
    chunks = (chunk for part in training for chunk in part.chunks(**options))
    train_texts = [text for chunk in chunks for text in chunk.texts]
    report = evaluate(
        model,
        texts,
        labels,
        groups=groups,
        train_texts=train_texts if training else None,
        prevalence=by_label(arguments, "prevalence", own),
        threshold=by_label(arguments, "threshold", own),
        positive=positive,
        threat_label=arguments.threat_label,
    )

    # Without folders, which the page's readers need not learn.
    source = "piped posts" if arguments.file == "-" else Path(arguments.file).name
    page = {"title": f"{Path(arguments.model).name} on {source}", "n_mistakes": arguments.mistakes}
    if arguments.report == "-":
        sys.stdout.buffer.write(report.to_html(**page).encode())
        return
    if arguments.report is not None:  # Before any result, since a closed pipe must not cost it.
        report.save(arguments.report, overwrite=arguments.overwrite, **page)
        note(f"Wrote {arguments.report}.")
    show("\n\n".join(_paragraphs(report)))


def _paragraphs(report: "Report") -> Iterator[str]:
    n_posts = counted(report.scores.accuracy.total, "post")
    threshold = "" if report.threshold is None else f", from a score of {report.threshold:.3f}"
    heading = f"Scores on {n_posts}. To flag: {joined(report.threats)}{threshold}."
    yield "\n".join([heading, *report.remarks])
    parts = report.by_label.items()
    thresholds = {label: part.threshold for label, part in parts}
    prevalences = {label: part.prevalence for label, part in parts}
    yield describe_scores(report.scores, prevalences or None, thresholds)
    if len(resampled := report.intervals.loc[list(_RESAMPLED)].dropna()):
        ranges = (
            f"{_RESAMPLED[name]} {percent(low)} to {percent(high)}"
            for name, _, low, high in resampled.itertuples()
        )
        yield f"95 % ranges: {', '.join(ranges)}."
    if report.prevalence is not None:
        value, low, high = report.intervals.loc["live_precision"]
        if not math.isnan(value):
            yield (
                f"Where {100 * report.prevalence:g} % of posts are threats, expect a precision of "
                f"{percent(value)} % ({percent(low)} to {percent(high)})."
            )
    yield from _duplicates(report)
    yield from map(describe_audit, report.audits.values())


def _duplicates(report: "Report") -> Iterator[str]:
    found = report.duplicates
    seen = (
        "not looked for; give --train"
        if found.n_in_training is None
        else f"{found.n_in_training:,}"
    )
    yield f"Near copies of an earlier post: {found.n_repeats:,}. Of a training post: {seen}."
    if found.n_in_training == report.scores.accuracy.total:
        yield "The model has seen every one, so these scores say nothing about new posts."
    subsets = {
        "All posts": report.scores,
        "One of each group": found.scores_once,
        "With no copy in training": found.scores_unseen,
    }
    rows: list[tuple[str, ...]] = [("", "Posts", "Precision", "Recall", "False alarms", "Macro-F1")]
    for name, scores in subsets.items():
        if scores is not None:
            rates = scores.precision.value, scores.recall.value, scores.false_alarms.value
            shares = map(percent, (*rates, scores.macro_f1))
            rows.append((name, f"{scores.accuracy.total:,}", *shares))
    if len(rows) > 2:
        yield table(rows)
