"""Names for the array types that cross module borders."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

Grey: TypeAlias = NDArray[np.uint8]
"""A picture of shape (height, width), C-contiguous, row 0 at the top."""

Records: TypeAlias = NDArray[Any]
"""An array with named fields; the module that makes it defines the dtype."""

Record: TypeAlias = Any
"""One element of `Records`, which is a view: writing a field changes the array."""
