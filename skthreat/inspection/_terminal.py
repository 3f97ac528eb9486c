"""An explanation as text for a terminal."""

from typing import TYPE_CHECKING

from ..utils import printable, printable_line

if TYPE_CHECKING:
    from ._explanation import Explanation

_BAR = 20
_WIDEST_WORD = 40
# Pale to deep, among a terminal's 256 colours: orange raises the score and blue lowers it.
_RAISING, _LOWERING = (223, 216, 209), (195, 153, 111)
_FAINTEST = 0.1


def describe(explanation: "Explanation", n: int, colour: bool) -> str:
    scale = explanation.scale if colour else float("inf")
    post = "".join(_shaded(piece, weight / scale) for piece, weight in explanation.pieces())
    labels = " or ".join(map(printable_line, explanation.labels))
    lines = [
        f"Prediction: {printable_line(explanation.prediction)}. "
        f"Score for {labels}: {explanation.score:.3f}.",
        "",
        # The bar keeps a post's own lines from passing for ours.
        *(f"| {line}" for line in post.strip().split("\n")),
        "",
    ]
    for word, weight in explanation.strongest(n).items():
        bar = ("+" if weight > 0 else "-") * round(_BAR * abs(weight) / explanation.scale)
        shown = printable_line(word)
        shown = shown if len(shown) <= _WIDEST_WORD else shown[: _WIDEST_WORD - 3] + "..."
        lines.append(f"{weight:+6.2f}  {bar:<{_BAR}}  {shown}")
    if not len(explanation.strongest(n)):
        lines.append(f"No {explanation.weights.index.name} moves the score.")
    passages = f" of {explanation.n_passages} passages" if explanation.n_passages > 1 else ""
    lines += [
        "",
        f"Weights are log-odds, from {explanation.n_samples:,} samples{passages}; "
        f"they fit the model with an R2 of {explanation.fidelity:.2f}.",
    ]
    if explanation.neighbours:
        lines += ["", "Nearest training posts, by their share of words in common:"]
        lines += [f"{share:6.2f}  {printable_line(text)}" for text, share in explanation.neighbours]
    return "\n".join(lines)


def _shaded(piece: str, strength: float) -> str:
    text = printable(piece.replace("\r\n", "\n"))
    if abs(strength) < _FAINTEST:
        return text
    shades = _RAISING if strength > 0 else _LOWERING
    shade = shades[min(int(abs(strength) * len(shades)), len(shades) - 1)]
    return f"\x1b[38;5;16;48;5;{shade}m{text}\x1b[0m"
