import numpy as np
from numpy.typing import NDArray

from sporeform.core.deferred import Array

def standardize(
    frames: Array,
    channels_last: bool,
    mean: NDArray[np.float32],
    std: NDArray[np.float32],
    padded: bool = False,
    halves: bool = False,
) -> Array:
    """Return (frames - mean) / std for (..., H, W, C) or (..., C, H, W), computed in float32.

    Args:
        padded: Whether to append a channel of zeros.
        halves: Whether to round the result to float16.
    """
