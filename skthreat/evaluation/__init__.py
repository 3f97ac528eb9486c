"""How good a model is on posts that it has never seen."""

from .._operating_point import UnreachableTargetError
from ._audit import audit, audit_model
from ._choose_split import Split
from ._fit_and_test import Trial, fit_and_test
from ._near_copies import has_near_copy
from ._rates import Rate
from ._review import pick_for_review
from ._scorer import ThreatScorer
from ._scores import Scores, measure, scores_of
from ._split import split_by_group, split_by_time

__all__ = [
    "Rate",
    "Scores",
    "Split",
    "ThreatScorer",
    "Trial",
    "UnreachableTargetError",
    "audit",
    "audit_model",
    "fit_and_test",
    "has_near_copy",
    "measure",
    "pick_for_review",
    "scores_of",
    "split_by_group",
    "split_by_time",
]
