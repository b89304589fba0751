import numpy as np
from numpy.typing import NDArray

def blur(
    image: NDArray[np.uint8], x_weights: NDArray[np.uint16], y_weights: NDArray[np.uint16]
) -> NDArray[np.uint8]:
    """Filter an HW or HWC image. Each kernel is given from its centre out, in 256ths."""
