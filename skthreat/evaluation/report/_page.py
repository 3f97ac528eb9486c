"""What the page's templates need beyond the report's own tables."""

import math
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...inspection import LONGEST_POST, Explanation, explain, render
from ...scoring import PostScorer
from ...utils import percent, progress_bar, with_texts
from ._bootstrap import N_RESAMPLES

if TYPE_CHECKING:
    from ._report import Report

_MOST_GROUPS = 50


def render_page(report: "Report", title: str, n_mistakes: int) -> str:
    return render(
        f"evaluation/report/templates/{'labels' if report.by_label else 'report'}.html",
        report=report,
        title=title,
        is_two_sided=lambda part: bool(part.scores.recall.total and part.scores.false_alarms.total),
        calibration_error=_calibration_error,
        audits={name: _largest_groups(table) for name, table in report.audits.items()},
        explained=[
            _worst_mistakes(own, n_mistakes) for own in report.by_label.values() or [report]
        ],
        shows_posts=n_mistakes > 0,
        n_resamples=N_RESAMPLES,
        percent=partial(percent, missing="–"),
        known=lambda value: not math.isnan(value),
        count="{:,}".format,
    )


def _calibration_error(bins: pd.DataFrame) -> float:
    return (bins["posts"] * bins["score"] - bins["threats"]).abs().sum() / bins["posts"].sum()


def _largest_groups(table: pd.DataFrame) -> pd.DataFrame:
    """Return as many groups as a reader can take in, the worst served first."""
    largest = table.nlargest(_MOST_GROUPS, "posts")
    # Not the rate of both together, in which many threats found would hide the false alarms.
    worse = largest[["miss_rate", "false_alarm_rate"]].max(axis=1).to_numpy()
    return largest.iloc[(-worse).argsort(kind="stable")]


def _worst_mistakes(report: "Report", n: int) -> list[tuple[Any, Explanation, Any]]:
    """Return each with its explanation, and with its worst sentence if it has several."""
    different = report.mistakes.drop_duplicates(["copy_group", "missed"])
    worst, explained = different.groupby("missed").head(n), []
    scorer = PostScorer(report.model, positive=report.threats)
    with progress_bar("Explaining", len(worst), "post") as bar:
        for post in worst.itertuples():
            text = post.text.strip()[:LONGEST_POST]
            row: Any = np.array([text], dtype=object)
            if report.posts is not None:
                row = with_texts(report.posts.loc[[post.Index]], scorer.inputs.text_column, row)
            (sentence,) = scorer.worst_sentences(row).itertuples()
            why = explain(report.model, text if report.posts is None else row, label=report.threats)
            explained.append((post, why, None if sentence.text == text else sentence))
            bar.update()
    return explained
