"""Decision trees. scikit-learn follows their indices without looking, so skops trusts none."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..utils import tree_class

_LEAF = -1


def is_tree(value: object) -> bool:
    return (type(value).__module__, type(value).__name__) == ("sklearn.tree._tree", "Tree")


def split_tree(tree: Any) -> list[Any]:
    state = tree.__getstate__()
    return [tree.n_features, tree.n_classes, state["max_depth"], state["nodes"], state["values"]]


def join_tree(
    n_features: int, n_classes: Any, max_depth: int, nodes: NDArray[Any], values: NDArray[Any]
) -> Any:
    leaves = nodes["left_child"] == _LEAF
    check_nodes(leaves, nodes["left_child"], nodes["right_child"], nodes["feature"], n_features)
    if values.shape != (len(nodes), len(n_classes), n_classes.max()) or n_classes.min() < 1:
        raise ValueError("a tree's values do not match its nodes")
    tree = tree_class()(n_features, n_classes, len(n_classes))
    tree.__setstate__(
        {"max_depth": max_depth, "node_count": len(nodes), "nodes": nodes, "values": values}
    )
    return tree


def check_nodes(
    leaves: NDArray[Any], left: Any, right: Any, features: Any, n_features: int
) -> None:
    """Refuse a tree in which a walk could leave the nodes or the features, or never end."""
    splits = np.flatnonzero(leaves == 0)
    children, used = np.stack([left[splits], right[splits]]), features[splits]
    if (
        not len(leaves)
        or ((children <= splits) | (children >= len(leaves))).any()
        or ((used < 0) | (used >= n_features)).any()
    ):
        raise ValueError("a tree points outside its nodes or its features")
