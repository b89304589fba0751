from collections.abc import Sequence
from typing import Any

import numpy as np

from sporeform.core.deferred import Array

def normal_noise(seed: int, count: int) -> Array:
    """Return standard normal float32 values, which depend only on the arguments."""

def mix_rows(
    own: Array,
    others: Array,
    partners: Sequence[int] | Array,
    weights: Sequence[float] | Array,
    dtype: np.dtype[Any],
) -> Array:
    """Return rows ``weights[i] * own[i] + (1 - weights[i]) * others[partners[i]]``.

    Both arrays are first cast to `dtype`, which is uint8 (rounded), float32 or float64.
    """
