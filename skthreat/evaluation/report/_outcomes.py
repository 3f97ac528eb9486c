"""What a model made of each labelled post."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...utils import Matrix, Rows
from .._scores import Scores, scores_of


@dataclass(frozen=True)
class Outcomes:
    """Each post's true and predicted class, as an index into `classes`, and its score."""

    classes: NDArray[Any]
    threat: NDArray[np.bool_]
    truth: Rows
    predicted: Rows
    score: Matrix

    @property
    def real(self) -> NDArray[np.bool_]:
        return self.threat[self.truth]

    @property
    def flagged(self) -> NDArray[np.bool_]:
        return self.threat[self.predicted]

    @property
    def has_both_sides(self) -> bool:
        return bool(self.real.any() and not self.real.all())

    def __getitem__(self, rows: Any) -> "Outcomes":
        kept = {name: getattr(self, name)[rows] for name in ("truth", "predicted", "score")}
        return replace(self, **kept)

    def scores(self) -> Scores:
        scores = scores_of(self.truth, self.predicted, self.score, np.flatnonzero(self.threat))
        by_class = scores.by_class.set_axis(self.classes[scores.by_class.index])
        if self.has_both_sides:
            return replace(scores, by_class=by_class)
        # With one side missing, these say more about the file than about the model.
        unknown = dict.fromkeys(["macro_f1", "mcc", "average_precision"], np.nan)
        return replace(scores, by_class=by_class, **unknown)  # type: ignore[arg-type]
