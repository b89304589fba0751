"""Blur an image."""

from typing import Annotated

import numpy as np

from sporeform.core import libs, rules
from sporeform.core.deferred import Array
from sporeform.core.operation import operation
from sporeform.vision._base import UINT8, ImageTensorOperation, Size, pair
from sporeform.vision._gaussian import blur
from sporeform.vision._retouching import FILTER_DTYPES
from sporeform.vision._stepwise import for_filtering

_LENGTH = rules.Where(rules.Int(1, 4095), lambda length: length % 2, "odd")
_SIGMA = rules.Real(0)


def _fixed_point_weights(length: int, sigma: float) -> Array:
    """Return a Gaussian in 256ths, from its centre out, rounded as OpenCV does."""
    bell = np.exp(-0.5 * ((np.arange(length) - length // 2) / sigma) ** 2)
    # Rounding the running sum carries each weight's error over to the next one inwards.
    outer = np.diff(np.rint(np.cumsum(bell / bell.sum() * 256)[: length // 2]), prepend=0)
    return np.array([256 - 2 * outer.sum(), *outer[::-1]], np.uint16)


@operation
class GaussianBlur(ImageTensorOperation):
    """Blur with a Gaussian, mirroring the image about its edge pixels. The result is an array.

    Args:
        kernel_size: An odd number of pixels up to 4095, or (width, height).
        sigma: The standard deviation, or (along x, along y). None or 0 means 0.15 times that
            axis's kernel size, plus 0.35.

    Examples:
        >>> vision.GaussianBlur(3)(np.array([[0, 0, 100, 0, 0]], np.uint8))
        array([[ 0, 24, 52, 24,  0]], dtype=uint8)
    """

    kernel_size: Annotated[Size, rules.Either(_LENGTH, rules.Items(_LENGTH, (2,)))]
    sigma: Annotated[
        float | tuple[float, float] | None,
        rules.OrNone(rules.Either(_SIGMA, rules.Items(_SIGMA, (2,)))),
    ] = None

    _dtypes = FILTER_DTYPES

    def _prepare(self) -> None:
        self._size = pair(self.kernel_size)
        given = np.full(2, self.sigma or 0, np.float32)
        default = np.array(self._size, np.float32) * np.float32(0.15) + np.float32(0.35)
        self._sigmas = np.where(given > 0, given, default).tolist()
        self._weights = list(map(_fixed_point_weights, self._size, self._sigmas))

    def _apply(self, image: Array) -> Array:
        image = for_filtering(image)
        if image.dtype == UINT8:
            return blur(image, *self._weights)
        x, y = self._sigmas
        return libs.cv2.GaussianBlur(image, self._size, x, sigmaY=y).reshape(image.shape)
