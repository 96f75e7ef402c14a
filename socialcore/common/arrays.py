"""Names for the kinds of array that cross module boundaries. Shapes are given in docstrings."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[Any]
Indices = NDArray[Any]
Mask = NDArray[np.bool_]
Pixels = NDArray[np.uint8]


def to_pixels(values: Floats) -> Pixels:
    """Round a picture on 0-255 to 8 bits."""
    return values.round().clip(0, 255).astype(np.uint8)
