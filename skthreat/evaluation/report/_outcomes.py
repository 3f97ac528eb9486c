"""What a model made of each labelled post."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...utils import Mask, Matrix, Rows
from .._cells import Cells
from .._scores import Scores, scores_of, scores_of_cells

SIDES = np.array(["harmless", "threat"], dtype=object)


@dataclass(frozen=True)
class Outcomes:
    """Each post's true and predicted class, as an index into `classes`, and its score.

    With `cells`, the classes say whether it has any label that flags it.
    """

    classes: NDArray[Any]
    threat: NDArray[np.bool_]
    truth: Rows
    predicted: Rows
    score: Matrix
    cells: Cells | None = None

    @classmethod
    def by_side(cls, real: Mask, flagged: Mask, score: Matrix) -> "Outcomes":
        codes = real.astype(np.intp), flagged.astype(np.intp)
        return cls(SIDES, np.array([False, True]), *codes, score)

    def each_label(self) -> Iterator[tuple[Any, Mask, "Outcomes"]]:
        """Yield each label, the posts that are judged for it, and their outcomes."""
        if (cells := self.cells) is not None:
            for column, label in enumerate(cells.labels.tolist()):
                own = cells[judged := cells.judged[:, column], column]
                if judged.any():
                    yield label, judged, self.by_side(own.real, own.predicted, own.score)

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
        return replace(self, **kept, cells=None if self.cells is None else self.cells[rows])

    def scores(self) -> Scores:
        if self.cells is not None:
            return scores_of_cells(self.cells)
        scores = scores_of(self.truth, self.predicted, self.score, np.flatnonzero(self.threat))
        by_class = scores.by_class.set_axis(self.classes[scores.by_class.index])
        if self.has_both_sides:
            return replace(scores, by_class=by_class)
        # With one side missing, these say more about the file than about the model.
        unknown = dict.fromkeys(["macro_f1", "mcc", "average_precision"], np.nan)
        return replace(scores, by_class=by_class, **unknown)  # type: ignore[arg-type]
