"""The one place that imports Dask, which is an extra."""

from ..utils import needs_extra

with needs_extra("dask", "Scoring on a cluster"):
    import dask
    import distributed

__all__ = ["dask", "distributed"]
