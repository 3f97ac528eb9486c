"""scikit-learn estimators that find cyber threats and abuse in social-media posts."""

from pathlib import Path as _Path

import lazy_loader

# The public names are listed in __init__.pyi and imported on first use: TensorFlow takes seconds.
__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
# Without the subpackages, or `import *` would replace a program's own `io` and `text`.
__all__ = [name for name in _names if not _Path(__file__).with_name(name).is_dir()]
