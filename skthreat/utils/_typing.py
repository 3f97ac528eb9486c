"""Names for the kinds of array that pass between the parts."""

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Matrix = NDArray[np.float64]
Rows = NDArray[np.intp]
Texts = NDArray[np.object_]
