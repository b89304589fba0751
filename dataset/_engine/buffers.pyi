from typing import Any

import numpy as np

from sporeform.core.deferred import Array

class Reservation:
    """While one of these exists, idle memory may pass 64 MB, to hold a few large batches."""

def empty(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """Like `np.empty`. The memory is reused once the array is gone, with all of its views."""

def serve_this_thread() -> None:
    """Supply every array that this thread makes from now on."""
