"""Model files that are safe to share: no pickle, and loading runs no code from the file."""

import lazy_loader

# Reading a manifest must not wait for scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
