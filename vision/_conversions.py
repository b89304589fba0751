"""Convert between arrays, PIL images and element types."""

from typing import TYPE_CHECKING, Any

import numpy as np

from sporeform.core import libs
from sporeform.core.deferred import Deferred
from sporeform.core.operation import Block, PyTensorOperation
from sporeform.transforms import TypeCast
from sporeform.transforms._strides import dense
from sporeform.vision._base import UINT8
from sporeform.vision._pillow import from_pil
from sporeform.vision._retouched import Retouched

if TYPE_CHECKING:
    from PIL.Image import Image


def without_pillow(value: Any) -> Any:
    """Turn a PIL image, or a deferred value that stands for one, into its array."""
    if isinstance(value, Deferred):
        return value.plain()
    return from_pil(value) if libs.is_pil(value) else value


class ToType(TypeCast):
    """The same as `transforms.TypeCast`.

    Args:
        data_type: A MindSpore type, a NumPy type or the name of one.

    Examples:
        >>> vision.ToType(np.float32)(np.array([[1, 2]], np.uint8))
        array([[1., 2.]], dtype=float32)
    """


class ToNumpy(PyTensorOperation):
    """Turn a PIL image into an array, so that the next ops give OpenCV's pixels.

    Examples:
        >>> vision.ToNumpy()(vision.ToPIL()(np.array([[1, 2]], np.uint8)))
        array([[1, 2]], dtype=uint8)
    """

    _extends = (Deferred,)

    def _apply(self, image: Any) -> Block:
        image = without_pillow(image)
        return image if isinstance(image, Deferred) else self._as_array(image)


class ToPIL(PyTensorOperation):
    """Turn an array into a PIL image, so that the next ops give Pillow's pixels.

    It takes (H, W) or (H, W, 1) of any type that Pillow has, or two to four channels of uint8.

    Examples:
        >>> vision.ToPIL()(np.zeros((4, 6, 3), np.uint8)).size
        (6, 4)
    """

    def _apply(self, image: Any) -> "Image | Retouched":
        if libs.is_pil(image):
            return image
        if not isinstance(image, np.ndarray):
            found = type(image).__name__
            raise self._error(f"takes an array or a PIL image, got {found}", TypeError)
        if image.ndim not in (2, 3) or image.shape[2:] > (4,):
            wanted = "(H, W), or (H, W, C) with up to 4 channels"
            raise self._error(f"takes {wanted}, got shape {image.shape}", ValueError)
        if image.shape[2:] == (3,) and image.dtype == UINT8 and image.size:
            # The next ops may never need Pillow itself.
            return Retouched(image, False, True)
        try:
            return libs.Image.fromarray(dense(image[..., 0] if image.shape[2:] == (1,) else image))
        except TypeError:
            found = f"{image.dtype} of shape {image.shape}"
            raise self._error(f"Pillow has no mode for {found}", TypeError) from None
