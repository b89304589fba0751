from typing import Any

import numpy as np

from sporeform.core.deferred import Array

def cast(array: Array, dtype: np.dtype[Any]) -> Array | None:
    """Turn uint8, float16 or float32 into another of those floats. For other types, return None."""
