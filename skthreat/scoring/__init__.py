"""From a model and a user's files to scored rows, on this machine or on a Dask cluster."""

import lazy_loader

# Describing a model file must not wait for scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
