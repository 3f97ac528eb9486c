"""Fitted state stays plain values; what is derived from them is rebuilt on first use."""

from functools import cached_property
from typing import Any


class DropsDerivedState:
    """Leaves an estimator's cached properties out of pickles and copies."""

    def _drop_derived(self) -> None:
        for name in self._derived_names():
            del vars(self)[name]

    def __getstate__(self) -> dict[str, Any]:
        state: Any = super().__getstate__()
        derived = self._derived_names()
        return {name: value for name, value in state.items() if name not in derived}

    def _derived_names(self) -> list[str]:
        kind = type(self)
        return [name for name in vars(self) if isinstance(getattr(kind, name, 0), cached_property)]
