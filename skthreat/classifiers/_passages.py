"""A linear model's worst passage of each post, from running sums over its tokens.

Harmless text dilutes a linear score, so each sentence and each short run of tokens is scored as if
it stood alone. Runs need no punctuation, which an opponent can leave out.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..utils import Mask, Matrix, Rows
from ._ngram_features import Block, length_factor
from ._tokens import Tokens
from ._windows import threat_odds

# A passage is likelier than a whole post to look bad by chance, so it must be worse by a margin.
# Margins are in standard deviations of the training posts' log-odds.
_SENTENCE_MARGIN, _SHORTEST_SENTENCE = 0.4, 3
_RUNS = [(6, 2, 0.7), (12, 2, 0.45)]  # Tokens, stride and margin.
# They grow with the logarithm of a post's length past so many tokens, as it has more passages.
_MARGIN_GROWTH, _USUAL_LENGTH = 0.03, 20


class Evidence(NamedTuple):
    """One block's units: what each adds to the logits, and to the squared norm."""

    block: Block
    logits: Matrix
    squares: NDArray[np.float32]
    typical_norm: float


class Worst(NamedTuple):
    """For each post and head: the log-odds of its worst part, less the margin, and its tokens."""

    odds: Matrix
    starts: Rows
    stops: Rows


def worst_passages(
    tokens: Tokens,
    evidence: Sequence[Evidence],
    whole: Matrix,
    intercept: Matrix,
    threat: Mask | None,
    spread: Matrix,
) -> Worst:
    """`whole` holds the posts' own logits, and `threat` is as for `threat_odds`."""
    sizes = np.bincount(tokens.posts, minlength=len(whole))
    firsts = np.cumsum(sizes) - sizes
    kinds = zip(*_spans(tokens, firsts, sizes), strict=True)
    posts, starts, stops, margins = map(np.concatenate, kinds)
    if is_pair := threat is not None and len(threat) == 2:
        # One column of differences is half the work.
        evidence = [part._replace(logits=threat_odds(part.logits, threat)) for part in evidence]
        intercept = threat_odds(intercept[np.newaxis], threat)[0]
    fresh = _is_no_repeat(tokens)
    logits = intercept + sum(_span_logits(part, fresh, starts, stops) for part in evidence)
    margins += _MARGIN_GROWTH * np.log(np.maximum(sizes / _USUAL_LENGTH, 1))[posts]
    odds = (logits if is_pair else threat_odds(logits, threat)) - np.outer(margins, spread)

    best = threat_odds(whole, threat).copy()
    spans = np.tile(np.array([firsts, firsts + sizes])[..., np.newaxis], best.shape[1])
    rows, heads = np.nonzero(odds > best[posts])
    cells = posts[rows], heads
    np.maximum.at(best, cells, odds[rows, heads])
    won = odds[rows, heads] == best[cells]
    spans[:, posts[rows[won]], heads[won]] = starts[rows[won]], stops[rows[won]]
    return Worst(best, *spans)


def _spans(tokens: Tokens, firsts: Rows, sizes: Rows) -> Iterator[tuple[Rows, Rows, Rows, Matrix]]:
    """Yield passages' posts, first tokens, ends and margins."""
    stops = np.flatnonzero(tokens.sentence_ends()) + 1
    starts, posts = np.append(0, stops)[:-1], tokens.posts[stops - 1]
    kept = (stops - starts >= _SHORTEST_SENTENCE) & (stops - starts < sizes[posts])
    yield posts[kept], starts[kept], stops[kept], np.full(kept.sum(), _SENTENCE_MARGIN)
    for width, stride, margin in _RUNS:
        counts = np.where(sizes > width, -(-(sizes - width) // stride) + 1, 0)
        posts = np.repeat(np.arange(len(sizes)), counts)
        within = np.arange(len(posts)) - (np.cumsum(counts) - counts)[posts]
        starts = firsts[posts] + np.minimum(within * stride, sizes[posts] - width)
        yield posts, starts, starts + width, np.full(len(posts), margin)


def _is_no_repeat(tokens: Tokens) -> Mask:
    """In training a repeat counts logarithmically, and sums would count "@user @user" in full."""
    fresh = np.ones(len(tokens.words), dtype=bool)
    for gap in (1, 2):
        words, posts = tokens.words, tokens.posts
        fresh[gap:] &= (words[gap:] != words[:-gap]) | (posts[gap:] != posts[:-gap])
    return fresh


def _span_logits(evidence: Evidence, fresh: Mask, starts: Rows, stops: Rows) -> Matrix:
    # The last row, of zeros, is for the tokens that have no unit.
    table = np.pad(np.column_stack([evidence.logits, evidence.squares]), ((0, 1), (0, 0)))
    block, sums = evidence.block, np.zeros((len(fresh) + 1, table.shape[1]))
    table.take(np.where(fresh, block.words, -1), axis=0, out=sums[1:], mode="wrap")
    pairs = None if block.pairs is None else table.take(np.where(fresh, block.pairs, -1), axis=0)
    if pairs is not None:
        sums[1:] += pairs
    np.cumsum(sums, axis=0, out=sums)
    totals = sums.take(stops, axis=0) - sums.take(starts, axis=0)
    if pairs is not None:
        totals -= pairs.take(stops - 1, axis=0)  # It reaches past the passage.
    # The differences of large sums leave a trace where there is no feature at all.
    norms = np.sqrt(np.maximum(totals[:, -1:], 1e-3))
    return totals[:, :-1] * length_factor(norms, evidence.typical_norm)
