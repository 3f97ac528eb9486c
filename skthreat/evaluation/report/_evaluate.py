"""Scoring labelled posts once, and drawing every table of the report from that."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ...decision import at_prevalence, check_share
from ...io import ReadError, tidy_labels
from ...neighbours import near_duplicate_groups
from ...scoring import PostScorer
from ...utils import Rows, check_texts, flag, own_generator, unwrapped
from .._audit import audit
from ._bootstrap import bootstrap, with_intervals
from ._curves import calibration_table, precision_recall_curve, threshold_table
from ._duplicates import find_duplicates
from ._labels import match_labels, usable_rows
from ._outcomes import Outcomes
from ._report import Report


def evaluate(
    model: Any,
    texts: Any,
    labels: ArrayLike,
    *,
    groups: Any = None,
    train_texts: Any = None,
    prevalence: float | None = None,
    threshold: float | None = None,
    positive: Any = None,
    threat_label: Any = None,
    random_state: Any = 0,
) -> Report:
    """Find out how good a fitted model is on labelled posts.

    Labels are matched to the model's classes in any spelling. If they are other classes, each must
    be plainly a threat or plainly harmless, and only those two sides are compared. Rows with no
    text, no label or one such as "Undecided" are left out with a warning.

    Parameters
    ----------
    model : estimator
        Anything that `PostScorer` takes.
    texts : texts of shape (n_posts,)
        Posts that the model has not seen.
    labels : array-like of shape (n_posts,)
        Their classes.
    groups : DataFrame, Series, dict of columns or None, default=None
        Columns by whose values to count the errors, such as a language or an identity.
    train_texts : texts or None, default=None
        The model's training posts, to find near copies of them and to score without those.
    prevalence : float or None, default=None
        The share of threats where the model will be used, for the precision to expect there.
        None takes the model's own, if it has one.
    threshold : float or None, default=None
        The score from which a post is flagged. None leaves that to the model.
    positive : label, list of labels or None, default=None
        The model's classes that are the threat, if it does not know them.
    threat_label : label, list of labels or None, default=None
        Those of `labels` that are the threat, if that is not plain.
    random_state : int, RandomState or None, default=0
        Seeds the bootstrap.

    Returns
    -------
    Report

    Examples
    --------
    >>> from skthreat import make_detector
    >>> from skthreat.datasets import load_sample
    >>> from skthreat.evaluation.report import evaluate
    >>> old, new = load_sample()[:300], load_sample()[300:]
    >>> detector = make_detector("fast", pos_label="threat").fit(old["text"], old["label"])
    >>> report = evaluate(detector, new["text"], new["label"], train_texts=old["text"])
    >>> list(report.intervals), report.duplicates.n_in_training
    (['value', 'low', 'high'], 0)
    >>> report.save(getfixture("tmp_path") / "report.html")
    """
    model, texts = unwrapped(model), check_texts(texts)
    check_share(prevalence, flag("prevalence"))
    scorer = _scorer(model, positive, threshold)
    rule = scorer.detector.rule
    if prevalence is None and scorer.detector.is_tuned:
        prevalence = scorer.detector.classifier.prevalence
    train_texts = None if train_texts is None else check_texts(train_texts)
    given, columns = (
        tidy_labels(_column(labels, "labels", len(texts))),
        _columns(groups, len(texts)),
    )
    rows = usable_rows(texts, given, scorer, threat_label)
    texts, given = texts[rows], tidy_labels(given.iloc[rows])
    truth = match_labels(given, scorer, threat_label, rule.target.multilabel)

    results = scorer(texts)
    predicted = truth.codes_of_predictions(results["prediction"], scorer)
    wanted = truth.codes_of_labels(given)
    outcomes = Outcomes(truth.classes, truth.threat, wanted, predicted, results["score"])
    copies, scores = near_duplicate_groups(texts), outcomes.scores()
    intervals = bootstrap(outcomes, scores, copies, own_generator(random_state))
    scores, remarks = with_intervals(scores, intervals), [truth.remark()]
    if not outcomes.has_both_sides:
        prevalence = None
        remarks.append(_one_side_remark(outcomes))
    elif prevalence is not None:
        share = outcomes.real.mean()
        intervals.loc["live_precision"] = at_prevalence(
            intervals.loc["precision"], share, prevalence
        )
    threshold = threshold if rule.target.multilabel else rule.threshold
    return Report(
        model=model,
        threats=scorer.threats,
        threshold=threshold,
        prevalence=prevalence,
        remarks=[remark for remark in remarks if remark],
        scores=scores,
        intervals=intervals,
        confusion=_confusion(outcomes),
        thresholds=threshold_table(outcomes, threshold, prevalence),
        curve=precision_recall_curve(outcomes, prevalence),
        calibration=calibration_table(outcomes),
        duplicates=find_duplicates(texts, outcomes, copies, train_texts),
        audits={
            name: audit(outcomes.real, outcomes.flagged, column.iloc[rows].rename(name))
            for name, column in columns.items()
        },
        mistakes=_mistakes(outcomes, copies, rows, texts, given, results["prediction"]),
    )


def _scorer(model: Any, positive: Any, threshold: float | None) -> PostScorer:
    try:
        return PostScorer(model, positive=positive, threshold=threshold)
    except ReadError as error:
        other = f"Those are the model's; name the file's own with {flag('threat_label')}."
        raise ReadError(f"{error} {other}") from None


def _column(values: Any, name: str, n_posts: int) -> pd.Series:
    if isinstance(values, str) or len(values) != n_posts or getattr(values, "ndim", 1) != 1:
        raise ValueError(f"{name} must be one column, with a value for each of {n_posts:,} posts.")
    return pd.Series(values.tolist() if hasattr(values, "tolist") else list(values), dtype=object)


def _columns(groups: Any, n_posts: int) -> dict[str, pd.Series]:
    if groups is None:
        return {}
    if not isinstance(groups, Mapping) and not hasattr(groups, "columns"):
        groups = {getattr(groups, "name", None) or "group": groups}
    names = getattr(groups, "columns", groups)
    return {str(name): _column(groups[name], "Each of groups", n_posts) for name in names}


def _one_side_remark(outcomes: Outcomes) -> str:
    held, told = ("a threat", "recall") if outcomes.real.any() else ("harmless", "false alarms")
    return f"Every post is {held}, so these posts measure the model's {told} and nothing else."


def _confusion(outcomes: Outcomes) -> pd.DataFrame:
    n = len(outcomes.classes)
    counts = np.bincount(outcomes.truth * n + outcomes.predicted, minlength=n * n).reshape(n, n)
    sides = (pd.Index(outcomes.classes, name=name) for name in ("label", "prediction"))
    return pd.DataFrame(counts, *sides)


def _mistakes(
    outcomes: Outcomes, copies: Rows, rows: Rows, texts: Any, labels: pd.Series, predictions: Any
) -> pd.DataFrame:
    """Return the false alarms and the missed threats, the surest first."""
    columns = {
        "text": pd.Series(texts, dtype=object),
        "label": labels.to_numpy(),
        "prediction": predictions,
        "score": outcomes.score,
        "missed": outcomes.real,
        "copy_group": copies,
    }
    wrong = np.flatnonzero(outcomes.real != outcomes.flagged)
    order = np.argsort(-np.abs(outcomes.score - outcomes.real)[wrong], kind="stable")
    return pd.DataFrame(columns).set_axis(rows).iloc[wrong[order]]
