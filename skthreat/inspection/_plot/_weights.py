"""An explanation as a bar chart."""

from typing import Any, Self

import numpy as np

from .._explain import explain
from .._explanation import Explanation
from ._axes import one_axes, plain, pyplot


class ExplanationDisplay:
    """The strongest weights of an explanation, over words or features.

    Parameters
    ----------
    explanation : Explanation
        From `explain` or `explain_features`.

    Attributes
    ----------
    bars_ : matplotlib BarContainer
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from skthreat import make_detector
    >>> from skthreat.datasets import load_sample
    >>> from skthreat.inspection import ExplanationDisplay
    >>> posts = load_sample()
    >>> detector = make_detector("fast", pos_label="threat").fit(posts["text"], posts["label"])
    >>> display = ExplanationDisplay.from_estimator(detector, "Heads up: ransomware again")
    >>> display.ax_.get_yticklabels()[0].get_text()
    'ransomware'
    """

    def __init__(self, explanation: Explanation) -> None:
        self.explanation = explanation

    @classmethod
    def from_estimator(
        cls, estimator: Any, text: str, *, n: int = 10, ax: Any = None, **explain_settings: Any
    ) -> Self:
        """Explain one post and draw it. The settings go to `explain`."""
        pyplot()  # A missing extra fails before the work.
        return cls(explain(estimator, text, **explain_settings)).plot(ax, n=n)

    def plot(self, ax: Any = None, *, n: int = 10) -> Self:
        """Draw the `n` strongest weights on `ax`, or on a new figure."""
        self.ax_ = one_axes(ax)
        self.figure_ = self.ax_.figure
        weights = self.explanation.strongest(n)
        places = np.arange(len(weights))
        colours = ["tab:orange" if weight > 0 else "tab:blue" for weight in weights]
        self.bars_ = self.ax_.barh(places, weights, color=colours)
        self.ax_.set_yticks(places, [plain(name) for name in weights.index])
        self.ax_.yaxis.set_inverted(True)
        self.ax_.axvline(0, color="0.3", linewidth=0.8)
        labels = " or ".join(map(plain, self.explanation.labels))
        title = f"Score for {labels}: {self.explanation.score:.3f}"
        self.ax_.set(title=title, xlabel="Weight, in log-odds")
        return self
