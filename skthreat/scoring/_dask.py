"""The one place that imports Dask, which is an extra."""

try:
    import dask
    import distributed
except ImportError as error:
    raise ImportError(
        'Scoring on a cluster needs the extra "dask". Install it: pip install "skthreat[dask]"'
    ) from error

__all__ = ["dask", "distributed"]
