"""The values that JSON lacks, each taken apart into simpler ones and put together again."""

from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse, stats
from sklearn.utils import Bunch

from ._trees import is_tree, join_tree, split_tree

_SPARSE = {
    kind.__name__: kind
    for kind in (sparse.csr_array, sparse.csr_matrix, sparse.csc_array, sparse.csc_matrix)
}
_NUMBERS = {np.dtype(code).name: np.dtype(code).type for code in "?bBhHiIqQlLefd"}
_DISTRIBUTIONS = {
    name: getattr(stats, name)
    for name in ("beta", "expon", "gamma", "lognorm", "loguniform", "norm", "randint", "uniform")
}


class Kind(NamedTuple):
    """`join(*split(value))` equals `value`. A `shared` value with two owners stays one."""

    matches: Callable[[Any], bool]
    split: Callable[[Any], Any]
    join: Callable[..., Any]
    shared: bool = False


def is_tensor(value: Any) -> bool:
    """Whether safetensors can hold `value` as it is."""
    return _is_array(value, "biuf") and value.dtype.itemsize <= 8


def _is_array(value: Any, kinds: str) -> bool:
    return type(value) in (np.ndarray, np.memmap) and value.dtype.kind in kinds


def _exactly(*kinds: type) -> Callable[[Any], bool]:
    return lambda value: type(value) in kinds


def _collection(kind: type, order: Callable[[Any], list[Any]] = list) -> Kind:
    return Kind(_exactly(kind), order, lambda *items: kind(items))


def _mapping(kind: type, join: Callable[..., Any]) -> Kind:
    return Kind(_exactly(kind), lambda value: [list(pair) for pair in value.items()], join)


def _sorted(values: Any) -> list[Any]:
    # A set's own order changes from one process to the next, and with it the file would.
    return sorted(values, key=repr)


def _join_objects(shape: list[int], items: list[Any]) -> NDArray[np.object_]:
    return np.fromiter(items, dtype=object, count=len(items)).reshape(shape)


def _split_raw(array: NDArray[Any]) -> list[Any]:
    return [array.dtype.str, list(array.shape), array.tobytes()]


def _join_raw(dtype: str, shape: list[int], content: bytes) -> NDArray[Any]:
    # frombuffer refuses a dtype with objects, whose bytes would be pointers.
    return np.frombuffer(content, dtype).reshape(shape).copy()


def _split_sparse(matrix: Any) -> list[Any]:
    return [type(matrix).__name__, matrix.shape, matrix.data, matrix.indices, matrix.indptr]


def _join_sparse(kind: str, shape: tuple[int, ...], data: Any, indices: Any, starts: Any) -> Any:
    matrix = _SPARSE[kind]((data, indices, starts), shape=shape)
    # Compiled code follows the indices without looking.
    matrix.check_format(full_check=True)
    return matrix


def _join_random_state(state: tuple[Any, ...]) -> np.random.RandomState:
    if not 0 <= state[2] <= len(state[1]) == 624:
        raise ValueError("a RandomState's position lies outside its state")
    generator = np.random.RandomState(0)
    generator.set_state(state)
    return generator


def _is_distribution(value: Any) -> bool:
    families = [type(family) for family in _DISTRIBUTIONS.values()]
    return isinstance(value, stats.distributions.rv_frozen) and type(value.dist) in families


# Files hold the keys and the order of each kind's parts: add to them, but change none.
KINDS = {
    "float": Kind(_exactly(float), lambda value: [repr(value)], float),
    "tuple": _collection(tuple),
    "set": _collection(set, _sorted),
    "frozenset": _collection(frozenset, _sorted),
    "dict": _mapping(dict, lambda *pairs: dict(pairs)),
    "ordered_dict": _mapping(OrderedDict, lambda *pairs: OrderedDict(pairs)),
    "bunch": _mapping(Bunch, lambda *pairs: Bunch(**dict(pairs))),
    "slice": Kind(_exactly(slice), lambda value: [value.start, value.stop, value.step], slice),
    "path": Kind(lambda value: isinstance(value, PurePath), lambda path: [path.as_posix()], Path),
    "bytes": Kind(
        _exactly(bytes), lambda value: [np.frombuffer(value, np.uint8)], np.ndarray.tobytes
    ),
    "number": Kind(
        lambda value: isinstance(value, np.generic) and value.dtype.name in _NUMBERS,
        lambda value: [value.dtype.name, value.item()],
        lambda dtype, item: _NUMBERS[dtype](item),
    ),
    "scalar": Kind(
        lambda value: isinstance(value, np.generic) and value.dtype.kind in "USMm",
        lambda value: [np.array([value])],
        lambda array: array[0],
    ),
    "objects": Kind(
        lambda value: _is_array(value, "O"),
        lambda array: [list(array.shape), array.ravel().tolist()],
        _join_objects,
    ),
    "strings": Kind(
        lambda value: _is_array(value, "T"),
        lambda array: [array.astype(object)],
        lambda array: array.astype("T"),
    ),
    "raw": Kind(lambda value: _is_array(value, "USMm"), _split_raw, _join_raw),
    "masked": Kind(
        _exactly(np.ma.MaskedArray),
        # The cells under the mask may hold whatever was in memory.
        lambda array: [array.filled(np.zeros((), array.dtype)), np.ma.getmaskarray(array)],
        lambda data, mask: np.ma.MaskedArray(data, mask),
    ),
    "sparse": Kind(_exactly(*_SPARSE.values()), _split_sparse, _join_sparse),
    "index": Kind(
        lambda value: isinstance(value, pd.Index),
        lambda index: [index.to_numpy()],
        lambda values: pd.Index(values),
    ),
    "series": Kind(
        _exactly(pd.Series),
        lambda value: [value.to_numpy(), value.index],
        lambda values, index: pd.Series(values, index),
    ),
    # Steps that share one generator draw other numbers than steps with a copy each.
    "random_state": Kind(
        _exactly(np.random.RandomState),
        lambda value: [value.get_state()],
        _join_random_state,
        shared=True,
    ),
    "distribution": Kind(
        _is_distribution,
        lambda value: [value.dist.name, value.args, value.kwds],
        lambda name, args, keywords: _DISTRIBUTIONS[name](*args, **keywords),
    ),
    "tree": Kind(is_tree, split_tree, join_tree),
}
