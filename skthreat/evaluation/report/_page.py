"""What the page's templates need beyond the report's own tables."""

import math
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from ...inspection import LONGEST_POST, Explanation, explain, render
from ...utils import percent, progress_bar
from ._bootstrap import N_RESAMPLES

if TYPE_CHECKING:
    from ._report import Report

_MOST_GROUPS = 50


def render_page(report: "Report", title: str, n_mistakes: int) -> str:
    bins = report.calibration
    return render(
        "evaluation/report/templates/report.html",
        report=report,
        title=title,
        two_sided=bool(report.scores.recall.total and report.scores.false_alarms.total),
        calibration_error=(bins["posts"] * bins["score"] - bins["threats"]).abs().sum()
        / bins["posts"].sum(),
        audits={name: _largest_groups(table) for name, table in report.audits.items()},
        worst=_worst_mistakes(report, n_mistakes),
        shows_posts=n_mistakes > 0,
        n_resamples=N_RESAMPLES,
        percent=partial(percent, missing="–"),
        known=lambda value: not math.isnan(value),
        count="{:,}".format,
    )


def _largest_groups(table: pd.DataFrame) -> pd.DataFrame:
    """Return as many groups as a reader can take in, the worst served first."""
    largest = table.nlargest(_MOST_GROUPS, "posts")
    # Not the rate of both together, in which many threats found would hide the false alarms.
    worse = largest[["miss_rate", "false_alarm_rate"]].max(axis=1).to_numpy()
    return largest.iloc[(-worse).argsort(kind="stable")]


def _worst_mistakes(report: "Report", n: int) -> list[tuple[Any, Explanation]]:
    different = report.mistakes.drop_duplicates(["copy_group", "missed"])
    worst, explained = different.groupby("missed").head(n), []
    with progress_bar("Explaining", len(worst), "post") as bar:
        for post in worst.itertuples():
            text = post.text.strip()[:LONGEST_POST]
            explained.append((post, explain(report.model, text, label=report.threats)))
            bar.update()
    return explained
