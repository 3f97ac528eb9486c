from ._explain import explain as explain
from ._explain import explain_labels as explain_labels
from ._explanation import Explanation as Explanation
from ._features import explain_features as explain_features
from ._plot._convergence import ConvergenceDisplay as ConvergenceDisplay
from ._plot._selection import SelectionDisplay as SelectionDisplay
from ._plot._training import TrainingCurveDisplay as TrainingCurveDisplay
from ._plot._weights import ExplanationDisplay as ExplanationDisplay
from ._plot._word_cloud import WordCloudDisplay as WordCloudDisplay

# isort: split
# For the other subpackages, and not in the manual.
from ._explain import LONGEST_POST as LONGEST_POST
from ._explanation import page_of as page_of
from ._html import render as render
from ._target import scorer_of as scorer_of
