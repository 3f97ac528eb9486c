"""Classifiers of posts and of their features."""

import lazy_loader

# Two of them import TensorFlow, which the others must not wait for.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
