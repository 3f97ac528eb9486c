"""Everything that a labelled file tells about a model, as tables and as one page."""

from ._duplicates import Duplicates
from ._evaluate import evaluate
from ._reading import read_with_groups
from ._report import Report

# isort: split
# For the other subpackages, and not in the manual.
from ._evaluate import scorer_to_evaluate as scorer_to_evaluate

__all__ = ["Duplicates", "Report", "evaluate", "read_with_groups"]
