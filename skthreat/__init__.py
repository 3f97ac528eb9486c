"""scikit-learn estimators that find cyber threats and abuse in social-media posts."""

import pkgutil as _pkgutil

import lazy_loader

# The public names are listed in __init__.pyi and imported on first use: TensorFlow takes seconds.
__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
# Without the subpackages, or `import *` would replace a program's own `io` and `text`.
__all__ = sorted(set(_names) - {module.name for module in _pkgutil.iter_modules(__path__)})
