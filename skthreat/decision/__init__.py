"""What comes after a classifier: what y means, calibration, and the rule that decides."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
