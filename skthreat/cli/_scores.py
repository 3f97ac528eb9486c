"""A model's held-out scores, laid out for a reader."""

import math
from typing import TYPE_CHECKING

from ._output import counted, table

if TYPE_CHECKING:
    from ..evaluation import Rate, Scores


def describe_scores(scores: "Scores") -> str:
    overall = [
        ("", "%", "95 % range", ""),
        _rate("Precision", scores.precision, "flagged posts are threats"),
        _rate("Recall", scores.recall, "threats are flagged"),
        _rate("False alarms", scores.false_alarms, "harmless posts are flagged"),
        _rate("Accuracy", scores.accuracy, "posts get their own class"),
        ("Macro-F1", _percent(scores.macro_f1), "", ""),
        ("Average precision", _percent(scores.average_precision), "", ""),
    ]
    by_class = [("Class", "Precision", "Recall", "F1", "Posts")] + [
        (label, _percent(precision), _percent(recall), _percent(f1), f"{posts:,}")
        for label, precision, recall, f1, posts in scores.by_class.itertuples()
    ]
    return (
        f"Held-out scores on {counted(scores.accuracy.total, 'post')}. Training, calibration and "
        f"the threshold saw neither them nor a copy.\n\n{table(overall)}\n\n{table(by_class)}"
    )


def _rate(name: str, rate: "Rate", meaning: str) -> tuple[str, str, str, str]:
    low, high = (f"{100 * end:.0f}" for end in rate.interval)
    count = f"{rate.hits:,} of {rate.total:,} {meaning}"
    return name, _percent(rate.value), f"{low} to {high}", count


def _percent(share: float) -> str:
    return "-" if math.isnan(share) else f"{100 * share:.1f}"
