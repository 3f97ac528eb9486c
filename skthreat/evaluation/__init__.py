"""How good a model is on posts that it has never seen."""

from ._audit import audit, audit_model
from ._fit_and_test import Trial, fit_and_test
from ._near_copies import has_near_copy
from ._rates import Rate
from ._scores import Scores, measure, scores_of
from ._split import copy_groups, split_by_group

__all__ = [
    "Rate",
    "Scores",
    "Trial",
    "audit",
    "audit_model",
    "copy_groups",
    "fit_and_test",
    "has_near_copy",
    "measure",
    "scores_of",
    "split_by_group",
]
