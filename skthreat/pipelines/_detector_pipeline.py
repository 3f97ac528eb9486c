"""The one place for what comes after a classifier: calibration, the threshold and the threat."""

from copy import copy
from dataclasses import replace
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from imblearn.pipeline import Pipeline
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.metrics import accuracy_score
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from ..classifiers import CascadeClassifier
from ..decision import (
    TARGETS,
    Calibrator,
    DecisionRule,
    HeldOutScores,
    OperatingPoint,
    Params,
    Target,
    Truth,
    draw_folds,
    fit_steps,
    fits_quickly,
    for_each_head,
    hold_out,
    logits_of,
    smaller_sides,
    too_few_held_out,
)
from ..utils import (
    Interval,
    Mask,
    Matrix,
    OwnsItsSteps,
    Rows,
    StrOptions,
    check_params,
    constraints_of,
    count_rows,
    find_text_column,
    fit_context,
    is_texts,
    own_generator,
    pass_through,
    split_pipeline,
)
from ._identity_swapper import IdentitySwapper
from ._training_rows import TrainingRows

# From here on, cross-validation would add little to the held-out rows.
_ENOUGH_ROWS = 5000
_CHEAP_FOLDS, _COSTLY_FOLDS = 5, 3
_PICKED = "picked"


class DetectorPipeline(OwnsItsSteps, Pipeline):
    """A pipeline that ends in a classifier, with calibrated scores and a tuned threshold.

    `fit` counts each group of near copies once. It sets raw rows aside before any step, so that no
    sampler or supervised encoder has seen them. Steps whose `fit` takes `X_val` and `y_val` stop
    early on those rows. The pipeline then calibrates on them and picks the threshold with the best
    expected macro-F1. Where they would be under 30, or hold under 5 threats or harmless posts, or
    where few posts leave an encoder frozen, it cross-validates instead. Scores never depend on a
    threshold that is set after `fit`.

    Parameters
    ----------
    steps : list of (name, estimator)
        As for imbalanced-learn's `Pipeline`. The last needs `predict_proba` or `decision_function`.
    pos_label : label, list of labels or None, default=None
        The labels that are the threat. None means 1 or True where the labels are 0 and 1 or
        booleans, and otherwise leaves the threat unknown. With a table of labels, these are the
        ones that flag a post; None is all of them but for identities and such as "non-toxic".
    threshold : "auto", float or dict, default="auto"
        A post is predicted as a threat from this score up. A number needs a known threat, and
        goes before the three settings below. All four can be changed without fitting again, by
        `set_params`. With a table of labels, each of the four may be a dict by label.
    min_precision, min_recall : float, dict or None, default=None
        Choose the threshold that finds the most threats at this precision, or raises the fewest
        false alarms at this recall, with a margin for chance. A target that the held-out rows do
        not support is a `ValueError` that says what they do; the model is fitted all the same.
    prevalence : float, dict or None, default=None
        The share of threats among the posts to come, if it is not that in training. It moves the
        automatic threshold and what precision is expected, but not the scores.
    augment : IdentitySwapper or None, default=None
        Adds copies of the raw training rows, once the held-out ones are set aside. A copy has its
        row's `sample_weight`. It is passed over where X holds no posts.
    drop_copies : bool, default=True
        Whether to keep one post from each group of near copies, for each label that it has. Exact
        copies first take the label that most of them have.
    text_column : str or None, default=None
        Where X is a table, the column in which to find copies and swap identities. None takes one
        with a name such as "text", or else the one with the most different texts.
    validation_fraction : float, default=0.1
        The share of each class that is set aside. With 0, nothing is calibrated.
    refit : bool or "fast", default=False
        Whether to fit the steps again on all rows after calibrating. This suits cheap, stable
        models; a network trained again would no longer match its calibration. "fast" fits again
        only the fast tier of a final `CascadeClassifier`, if there is one. With True, a target
        is judged on five-fold cross-validated scores, unless 5,000 rows are held out.
    random_state : int, RandomState or None, default=None
        Chooses the held-out rows.
    memory : str, joblib.Memory or None, default=None
        Caches the fitted transformers.
    verbose : bool, default=False
        Whether to print each step's time.

    Attributes
    ----------
    threat_ : ndarray of bool, or None
        Which of `classes_` are the threat; None if that is unknown.
    threshold_ : float, ndarray or None
        The threshold in use, or one for each label; None if the threat is unknown.
    rule_ : DecisionRule
        What turns `predict_proba` into `threat_score` and `predict`.
    targets_ : dict
        The `min_precision`, `min_recall` and `prevalence` that chose the threshold.
    held_out_ : HeldOutScores, list of them, or None
        The counts behind `threshold_table`, or each label's; None if the threat is unknown.
    calibration_ : Calibrator
        The scale and offsets applied to the classifier's logits. A cascade calibrates itself.
    copies_ : CopyCounts
        `n_copies`, the posts left out as near copies, and `n_conflicts`, the groups of near copies
        whose labels differ.
    text_column_ : str or None
        The column of the posts, where X is a table.

    See Also
    --------
    make_detector : The recommended steps.
    skthreat.scoring.as_detector : The same decisions from any fitted model.

    Examples
    --------
    >>> from sklearn.feature_extraction.text import TfidfVectorizer
    >>> from sklearn.linear_model import LogisticRegression
    >>> from skthreat import DetectorPipeline
    >>> steps = [("words", TfidfVectorizer()), ("classify", LogisticRegression())]
    >>> posts, labels = ["you fool", "nice day"], ["abuse", "ok"]
    >>> model = DetectorPipeline(steps, pos_label="abuse").fit(posts, labels)
    >>> model.threat_score(["fool", "nice"]) > model.threshold_
    array([ True, False])
    """

    _parameter_constraints = {
        **constraints_of(Pipeline),
        "pos_label": "no_validation",
        "threshold": [
            StrOptions({"auto"}),
            Interval(Real, 0, 1, closed="both"),
            dict,
            "array-like",
        ],
        **{name: [Interval(Real, 0, 1, closed="neither"), dict, None] for name in TARGETS},
        "augment": [IdentitySwapper, None],
        "drop_copies": ["boolean"],
        "text_column": "no_validation",
        "validation_fraction": [Interval(Real, 0, 1, closed="left")],
        "refit": ["boolean", StrOptions({"fast"})],
        "random_state": ["random_state"],
    }
    transform_input = None
    # Under metadata routing it is a consumer, since it hands each step only some of the rows.
    __metadata_request__fit = __metadata_request__score = {"sample_weight": True}
    get_metadata_routing = BaseEstimator.get_metadata_routing

    def __init__(
        self,
        steps: list[tuple[str, Any]],
        *,
        pos_label: Any = None,
        threshold: Any = "auto",
        min_precision: Any = None,
        min_recall: Any = None,
        prevalence: Any = None,
        augment: IdentitySwapper | None = None,
        drop_copies: bool = True,
        text_column: Any = None,
        validation_fraction: float = 0.1,
        refit: bool | str = False,
        random_state: Any = None,
        memory: Any = None,
        verbose: bool = False,
    ) -> None:
        self.steps = steps
        self.pos_label = pos_label
        self.threshold = threshold
        self.min_precision = min_precision
        self.min_recall = min_recall
        self.prevalence = prevalence
        self.augment = augment
        self.drop_copies = drop_copies
        self.text_column = text_column
        self.validation_fraction = validation_fraction
        self.refit = refit
        self.random_state = random_state
        self.memory = memory
        self.verbose = verbose

    @fit_context(prefer_skip_nested_validation=False)
    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        X_val: Any = None,
        y_val: Any = None,
        picked: Any = None,
        **params: Any,
    ) -> Self:
        """Fit the steps, calibrate, and choose the threshold.

        Parameters
        ----------
        X : texts, or what the first step takes
            The posts.
        y : array-like of shape (n_posts,) or (n_posts, n_labels)
            Each post's class or share of votes. In a table of labels, a cell is 0, 1, a share, or
            missing where the post was not judged.
        sample_weight : array-like of shape (n_posts,) or None, default=None
            For the classifier and for calibration.
        groups : array-like of shape (n_posts,) or None, default=None
            Posts with one value, such as an author, are held out together or not at all.
        X_val, y_val : like X and y, or None, default=None
            Rows to stop early and calibrate on, in place of a share of X. They are not trained on.
        picked : array-like of bool, or None, default=None
            Posts that are no fair sample, such as those from `pick_for_review`. They count toward
            neither `threshold_table` nor a wanted precision, recall or prevalence.
        **params
            For the steps' `fit`, as `step__name`.

        Returns
        -------
        self : DetectorPipeline
        """
        last = self.steps[-1][1]
        if not hasattr(last, "predict_proba") and not hasattr(last, "decision_function"):
            raise TypeError(
                "The last step must be a classifier with predict_proba or decision_function, "
                f"not {last!r}."
            )
        if (X_val is None) != (y_val is None):
            raise ValueError("X_val and y_val go together. Pass both, or neither.")
        target, truth = Target.read(y, count_rows(X), self.pos_label)
        has_targets = bool(self._operating_point.targets(target))
        column = find_text_column(X, self.text_column)
        if picked is not None:
            # Among the parameters it follows its rows. No step gets it.
            params[_PICKED] = picked = np.asarray(picked)
            if picked.shape != (len(truth),) or picked.dtype != bool:
                raise ValueError("picked must hold True or False for each post.")
        rows = TrainingRows.of(target, column, X, truth, sample_weight, groups, params)
        rows, self.copies_ = rows.counted_once(self.drop_copies)
        if X_val is None:
            splits = [(rows[train], rows[held]) for train, held in self._splits(rows, has_targets)]
        else:
            held_truth = target.encode(y_val, count_rows(X_val), "y_val")
            given = TrainingRows.of(target, column, X_val, held_truth)
            if not smaller_sides(target, held_truth).any():
                raise ValueError("y_val must hold both threats and harmless posts to calibrate on.")
            splits = [(rows, given.counted_once(self.drop_copies)[0])]
        picks = (held.params.get(_PICKED, np.zeros(len(held.truth), bool)) for _, held in splits)
        is_picked = np.concatenate([np.zeros(0, bool), *picks])
        if has_targets and is_picked.all():  # Also if no row is held out.
            raise too_few_held_out()

        self.__dict__.pop("rule_", None)  # Until the end, a fit that fails leaves no stale rule.
        self.target_, self.text_column_ = target, column
        logits = self._fit_and_validate(rows, splits)
        weighted = np.concatenate([rows.truth[:0], *(held.weighted for _, held in splits)])
        self._calibrate(logits, weighted, is_picked)
        return self

    def _splits(self, rows: TrainingRows, has_targets: bool) -> list[tuple[Rows, Rows]]:
        """Return one hold-out or, where that would say too little, folds."""
        if not self.validation_fraction:
            return []
        target, rng = rows.target, own_generator(self.random_state)
        train, held = hold_out(target, rows.truth, self.validation_fraction, rng, rows.groups)
        is_quick = fits_quickly(self.steps[-1][1], len(np.unique(rows.sources)))
        is_cheap = is_quick or (self.refit and self.refit != "fast")
        if (
            len(held)
            and not is_quick
            and not (has_targets and is_cheap and len(held) < _ENOUGH_ROWS)
        ):
            return [(train, held)]
        n_folds = _CHEAP_FOLDS if is_cheap else _COSTLY_FOLDS
        folds = draw_folds(target, rows.truth, rows.groups, n_folds, rng, steady=is_quick)
        return folds if len(folds) > 1 else []

    def _fit_and_validate(
        self, rows: TrainingRows, splits: list[tuple[TrainingRows, TrainingRows]]
    ) -> list[Matrix]:
        """Leave the steps fitted, and return each tier's logits for all the held-out rows."""
        if len(splits) != 1:
            twins = (clone(self)._fit_rows(train)._tier_logits(held) for train, held in splits)
            logits = list(map(np.concatenate, zip(*twins, strict=True)))
            self._fit_rows(rows)
            return logits
        ((train, held),) = splits
        logits = self._fit_rows(train, held)._tier_logits(held)
        if self.refit and train is not rows:
            steps, last = split_pipeline(self)
            if self.refit != "fast":
                self._fit_rows(rows)
            elif isinstance(last, CascadeClassifier):
                rows = rows.augmented(self.augment)
                X, y = pass_through(steps, rows.X), rows.target.decode(rows.truth)
                last.refit_fast(X, y, rows.params.get("sample_weight"), sources=rows.sources)
        return logits

    def _fit_rows(self, rows: TrainingRows, held: TrainingRows | None = None) -> Self:
        rows, target = rows.augmented(self.augment), rows.target
        optional: Params = {} if target.threat is None else {"pos_label": target.threats}
        if is_texts(rows.X) or rows.text_column is not None:
            optional["sources"] = rows.sources
        if held is not None:
            optional |= {"X_val": held.X, "y_val": target.decode(held.truth)}
        params = {name: value for name, value in rows.params.items() if name != _PICKED}
        fit_steps(self, rows.X, target.decode(rows.truth), optional, params)
        reached = self.steps[-1][1].classes_
        if not target.multilabel and len(reached) != len(target.classes):
            raise ValueError(
                f"Of the classes {target.classes.tolist()}, only {reached.tolist()} reached the "
                "classifier: a sampler or weights of zero removed the others."
            )
        return self

    def _tier_logits(self, rows: TrainingRows) -> list[Matrix]:
        steps, last = split_pipeline(self)
        X = pass_through(steps, rows.X)
        is_cascade = isinstance(last, CascadeClassifier)
        return last.tier_logits(X) if is_cascade else [logits_of(last, X, rows.target)]

    def _calibrate(self, logits: list[Matrix], weighted: Truth, picked: Mask) -> None:
        """Picked posts help to calibrate: they were chosen by their text, and not their label."""
        target, (_, last) = self.target_, split_pipeline(self)
        cascade = last if isinstance(last, CascadeClassifier) and logits else None
        logits = logits or [np.empty((0, len(target.classes)))]
        if cascade is None:
            self.calibration_ = Calibrator.fit(target, logits, weighted)
        else:
            self.calibration_ = Calibrator.average(target)
            cascade.calibrate(logits, weighted)

        def held_out() -> Matrix:
            found = (
                cascade.calibrated_logits(None, logits) if cascade else self.calibration_(logits)
            )
            probabilities = target.probabilities(found)
            self.held_out_: Any = None
            if target.threat is not None:
                sides = target.sides(weighted).swapaxes(0, 1) * ~picked[:, np.newaxis]
                counts = list(map(HeldOutScores.of, target.scores(probabilities).T, sides))
                self.held_out_ = counts if target.multilabel else counts[0]
            return probabilities

        rule = DecisionRule.tuned(target, held_out(), weighted.sum(axis=2))
        if cascade is None and isinstance(last, CascadeClassifier):
            rule = last.rule_  # It may have held out rows of its own.
        self._set_rule(rule if rule.threat is None else rule.at(rule.thresholds), {})
        self.tuned_threshold_ = self.threshold_
        wanted = self._operating_point
        if cascade and (not isinstance(wanted.threshold, str) or wanted.targets(target)):
            nearest = wanted.choose(self.rule_, self._counts, or_nearest=True)
            cascade.widen_band(nearest.thresholds, logits)
            held_out()
        # Last, so that a target out of reach leaves a model that works.
        self._choose_rule()

    @property
    def _operating_point(self) -> OperatingPoint:
        return OperatingPoint(*(getattr(self, name) for name in OperatingPoint._fields))

    @property
    def _counts(self) -> list[HeldOutScores]:
        return self.held_out_ if self.target_.multilabel else [self.held_out_]

    def _choose_rule(self) -> None:
        wanted, usual = self._operating_point, replace(self.rule_, threshold=self.tuned_threshold_)
        self._set_rule(wanted.choose(usual, self._counts), wanted.targets(self.target_))

    def _set_rule(self, rule: DecisionRule, targets: dict[str, Any]) -> None:
        self.rule_, self.threshold_, self.targets_ = rule, copy(rule.threshold), targets

    def set_params(self, **params: Any) -> Self:
        """Change settings. On a fitted detector, the threshold follows at once.

        Parameters
        ----------
        **params
            The pipeline's settings, or a step's as `step__name`.

        Returns
        -------
        self : DetectorPipeline

        Raises
        ------
        ValueError
            If a fitted detector cannot take the threshold or the target. It then keeps its own.
        """
        before = self._operating_point._asdict()
        super().set_params(**params)
        if self.__sklearn_is_fitted__() and before.keys() & params.keys():
            try:
                check_params(self)
                self._choose_rule()
            except ValueError:
                super().set_params(**before)
                raise
        return self

    @property
    def classes_(self) -> NDArray[Any]:
        """The sorted classes, or the labels in the order of their columns."""
        return self.target_.classes_for_scikit_learn

    @property
    def threat_(self) -> Mask | None:
        """Which of `classes_` are the threat; None if that is unknown."""
        return self.target_.threat

    def threshold_table(self) -> pd.DataFrame:
        """Return each threshold's held-out `precision`, `recall` and `false_alarms`.

        Returns
        -------
        DataFrame
            By threshold and, with a table of labels, first by label. The precision is that at
            `prevalence`, if it is set.
        """
        check_is_fitted(self)
        shares = for_each_head(self.prevalence, self.target_, "prevalence")
        parts = zip(self.target_.classes.tolist(), self._counts, shares, strict=False)
        tables = {label: counts.table(share) for label, counts, share in parts if counts}
        if not tables:
            raise too_few_held_out()
        return (
            pd.concat(tables, names=["label"]) if self.target_.multilabel else tables.popitem()[1]
        )

    def predict_proba(self, X: Any) -> Matrix:
        """Return calibrated probabilities, which the threshold does not change.

        Parameters
        ----------
        X : as for `fit`
            The posts.

        Returns
        -------
        ndarray of shape (n_posts, n_classes)
            In the order of `classes_`.
        """
        check_is_fitted(self)
        steps, last = split_pipeline(self)
        X = pass_through(steps, X)
        is_cascade = isinstance(last, CascadeClassifier)
        logits = last.calibrated_logits(X) if is_cascade else logits_of(last, X, self.target_)
        return self.target_.probabilities(self.calibration_([logits]))

    def predict_log_proba(self, X: Any) -> Matrix:
        """Return the logarithms of `predict_proba`.

        Parameters
        ----------
        X : as for `fit`
            The posts.

        Returns
        -------
        ndarray of shape (n_posts, n_classes)
        """
        return np.log(self.predict_proba(X))

    def threat_score(self, X: Any) -> Matrix:
        """Return each post's summed probability of the threat's classes, or its highest label's.

        Parameters
        ----------
        X : as for `fit`
            The posts.

        Returns
        -------
        ndarray of shape (n_posts,)
            From 0 to 1.

        Raises
        ------
        ValueError
            If the threat is unknown; name it with `pos_label`.
        """
        probabilities = self.predict_proba(X)
        return self.rule_.score(probabilities)

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each post's class, or a 0 or 1 for each label, by the threshold.

        Parameters
        ----------
        X : as for `fit`
            The posts.

        Returns
        -------
        ndarray of shape (n_posts,) or (n_posts, n_labels)
        """
        return self.decide(self.predict_proba(X))

    def decide(self, probabilities: Matrix) -> NDArray[Any]:
        """Return the labels for the output of `predict_proba`, without scoring the posts again.

        Parameters
        ----------
        probabilities : ndarray of shape (n_posts, n_classes)
            As from `predict_proba`.

        Returns
        -------
        ndarray of shape (n_posts,) or (n_posts, n_labels)
            As from `predict`.
        """
        return self.rule_.decide(probabilities)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return the accuracy of `predict`, as every scikit-learn classifier does.

        Parameters
        ----------
        X : as for `fit`
            The posts.
        y : array-like of shape (n_posts,) or (n_posts, n_labels)
            Their classes, or a 0 or 1 for each label. A post is right only if all of its labels
            are.
        sample_weight : array-like of shape (n_posts,) or None, default=None
            How much each post counts.

        Returns
        -------
        float

        See Also
        --------
        skthreat.evaluation.ThreatScorer : Scores that tell more where threats are rare.
        """
        return accuracy_score(y, self.predict(X), sample_weight=sample_weight)

    # The classifier's own values know nothing of calibration or the threshold.
    decision_function = available_if(lambda _: False)(Pipeline.decision_function)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Pipeline(self.steps, memory=self.memory, verbose=self.verbose)[index]
        return super().__getitem__(index)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "rule_")
