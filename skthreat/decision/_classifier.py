"""What every classifier here does with its logits."""

from typing import Any

from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ..utils import Matrix
from ._rule import DecisionRule
from ._target import Target


class TargetClassifierMixin(ClassifierMixin):
    """For a classifier with `target_`, and `_logits(X)` with a column for each class or label."""

    target_: Target

    def _logits(self, X: Any) -> NDArray[Any]:
        raise NotImplementedError

    @property
    def classes_(self) -> NDArray[Any]:
        """The sorted classes, or the labels in the order of their columns."""
        return self.target_.classes_for_scikit_learn

    def predict_proba(self, X: Any) -> Matrix:
        """Return the probability of each class or label.

        Parameters
        ----------
        X : as for `fit`
            The posts.

        Returns
        -------
        ndarray of shape (n_posts, n_classes)
            In the order of `classes_`. Those of several labels need not sum to 1.
        """
        check_is_fitted(self, "target_")
        return self.target_.probabilities(self._logits(X))

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each post's most probable class, or a 0 or 1 for each label.

        Parameters
        ----------
        X : as for `fit`
            The posts.

        Returns
        -------
        ndarray of shape (n_posts,) or (n_posts, n_labels)
        """
        probabilities = self.predict_proba(X)
        return DecisionRule(self.target_).decide(probabilities)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags
