"""scikit-learn estimators that find cyber threats and abuse in social-media posts."""

import lazy_loader

# The public names are listed in __init__.pyi and imported on first use: TensorFlow takes seconds.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
