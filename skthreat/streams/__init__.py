"""Live posts in, alerts out."""

import lazy_loader

# Reading a stream must not wait for scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
