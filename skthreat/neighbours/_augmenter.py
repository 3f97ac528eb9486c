"""Each post beside the training posts that share most of its words."""

from functools import cached_property
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted

from ..utils import (
    DropsDerivedState,
    Interval,
    Kept,
    Rows,
    StrOptions,
    TextInputMixin,
    Texts,
    check_texts,
    distinct,
    draw_seed,
    fit_context,
    neighbour_columns,
    own_generator,
)
from ._cosine import CosineIndex
from ._jaccard import JaccardIndex
from ._nearest import Similarities


class JaccardNeighbourAugmenter(DropsDerivedState, TextInputMixin, TransformerMixin, BaseEstimator):
    """Give each post the training posts with which it shares most words.

    Similarity is Jaccard's, over the sets of words between spaces, so clean the posts first. The
    search is exact: a post gets the pool posts with the highest similarity above zero, and ties go
    to the earlier one. Labels are never used. In scripts without spaces, such as Chinese and Thai,
    each pair of adjacent letters counts as a word.

    The fitted step **holds the text of its training posts**, and so does a file it is saved in.

    Parameters
    ----------
    n_neighbours : int, default=32
        Neighbours for each post; 0 gives a table of the posts alone.
    similarity : {"jaccard", "cosine"}, default="jaccard"
        "cosine" weighs each word by its rarity in the pool, as in TF-IDF, and ignores punctuation.
        It finds posts on the same matter more often, and is slower.
    n_candidates : int or None, default=None
        Search only this many pool posts, drawn from the seed and the post's own words. 127 stands
        in for the paper's batches of 128. `n_neighbours` leaves nothing to choose, and so gives
        random neighbours: those of the drawn posts that share any word. The drawn posts are
        ranked by Jaccard's similarity, whatever `similarity` is.
    random_state : int, RandomState or None, default=None
        Seeds the draw of candidates.

    Attributes
    ----------
    pool_ : ndarray of str
        The training posts.

    See Also
    --------
    HybridRNNClassifier, BertClassifier, BertEmbedder : Read the neighbour table.
    near_duplicate_groups : Finds the copies among posts.

    Examples
    --------
    >>> from skthreat import JaccardNeighbourAugmenter
    >>> pool = ["go away now", "go home now", "nice day"]
    >>> augmenter = JaccardNeighbourAugmenter(n_neighbours=2).fit(pool)
    >>> augmenter.transform(["go away now"]).to_numpy().tolist()
    [['go away now', 'go home now', '']]
    >>> augmenter.kneighbors(["go away now"])
    (array([[0, 1]]), array([[1. , 0.5]]))
    """

    _parameter_constraints = {
        "n_neighbours": [Interval(Integral, 0, None, closed="left")],
        "similarity": [StrOptions({"jaccard", "cosine"})],
        "n_candidates": [Interval(Integral, 0, None, closed="left"), None],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        *,
        n_neighbours: int = 32,
        similarity: str = "jaccard",
        n_candidates: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_neighbours = n_neighbours
        self.similarity = similarity
        self.n_candidates = n_candidates
        self.random_state = random_state

    @fit_context(prefer_skip_nested_validation=True)
    def fit(self, X: Any, y: object = None) -> Self:
        """Store the posts as the pool.

        Parameters
        ----------
        X : texts of shape (n_posts,)
            The training posts.
        y : None
            Ignored.

        Returns
        -------
        self : JaccardNeighbourAugmenter
        """
        self._drop_derived()
        self.pool_ = check_texts(X)
        self.seed_ = draw_seed(own_generator(self.random_state))
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        """Return each post beside its neighbours, nearest first.

        A post never gets one with the very same words, and so never itself.

        Parameters
        ----------
        X : texts of shape (n_posts,)
            The posts.

        Returns
        -------
        DataFrame of shape (n_posts, 1 + n_neighbours)
            The columns `post`, `neighbour_1`, ..., with "" where there is no neighbour.
        """
        texts = check_texts(X)
        indices, _ = self._search(texts, self.n_neighbours, twins=False)
        # Index -1, no neighbour, picks the "" at the end.
        cells = np.column_stack([texts, np.append(self.pool_, "")[indices]])
        index = X.index if isinstance(X, pd.Series | pd.DataFrame) else None
        # As objects, the cells share the pool's strings instead of copying each one.
        return pd.DataFrame(cells, index, self.get_feature_names_out(), dtype=object)

    def kneighbors(self, X: Any, n_neighbours: int | None = None) -> tuple[Rows, Similarities]:
        """Find each post's nearest training posts, exact matches included.

        Parameters
        ----------
        X : texts of shape (n_posts,)
            The posts.
        n_neighbours : int or None, default=None
            How many; None takes the step's own setting.

        Returns
        -------
        indices : ndarray of shape (n_posts, n_neighbours)
            Into `pool_`, nearest first; -1 for a place that no post fills.
        similarities : ndarray of shape (n_posts, n_neighbours)
            0 for such a place.
        """
        k = self.n_neighbours if n_neighbours is None else n_neighbours
        check_scalar(k, "n_neighbours", Integral, min_val=0)
        return self._search(check_texts(X), k, twins=True)

    def get_feature_names_out(self, input_features: object = None) -> Texts:
        """Return the neighbour table's columns.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        ndarray of str
        """
        check_is_fitted(self)
        return np.array(neighbour_columns(self.n_neighbours), dtype=object)

    def training_data(self) -> list[Kept]:
        """Say what the fitted step keeps of its training posts.

        Returns
        -------
        list of Kept
        """
        return [Kept("text", f"the full text of {len(self.pool_):,} training posts")]

    def _search(self, texts: Texts, k: int, twins: bool) -> tuple[Rows, Similarities]:
        check_is_fitted(self)
        queries, rows = distinct(texts)
        if self.similarity == "cosine" and self.n_candidates is None:
            indices, similarities = self._cosine_index.search(queries, k, twins=twins)
        else:
            indices, similarities = self._index.search(
                queries, k, twins=twins, n_candidates=self.n_candidates, seed=self.seed_
            )
        return indices[rows], similarities[rows]

    @cached_property
    def _index(self) -> JaccardIndex:
        return JaccardIndex(self.pool_)

    @cached_property
    def _cosine_index(self) -> CosineIndex:
        return CosineIndex(self.pool_)
