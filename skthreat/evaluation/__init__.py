"""How good a model is on posts that it has never seen."""

from ._fit_and_test import Trial, fit_and_test
from ._scores import Rate, Scores, measure
from ._split import copy_groups, split_by_group

__all__ = ["Rate", "Scores", "Trial", "copy_groups", "fit_and_test", "measure", "split_by_group"]
