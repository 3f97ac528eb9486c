from ._explain import explain as explain
from ._explanation import Explanation as Explanation
from ._features import explain_features as explain_features
from ._plot._convergence import ConvergenceDisplay as ConvergenceDisplay
from ._plot._selection import SelectionDisplay as SelectionDisplay
from ._plot._training import TrainingCurveDisplay as TrainingCurveDisplay
from ._plot._weights import ExplanationDisplay as ExplanationDisplay
from ._plot._word_cloud import WordCloudDisplay as WordCloudDisplay
