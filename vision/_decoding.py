"""Turn a file's bytes into an image."""

from typing import Any

import numpy as np

from sporeform.core import libs
from sporeform.core.deferred import Array
from sporeform.core.operation import Block, Kind, TensorOperation, operation, shortcut
from sporeform.core.streams import Streams
from sporeform.vision import _jpeg
from sporeform.vision._base import UINT8, ImageTensorOperation
from sporeform.vision._codecs import decode, decode_to_pil, pil_info
from sporeform.vision._encoded import EncodedPil, opened
from sporeform.vision._formats import Undecodable
from sporeform.vision._lazy import LazyImage
from sporeform.vision._pil_picture import PilPicture

_FILES = np.ndarray, bytes, bytearray, memoryview


def file_bytes(op: TensorOperation, value: Any) -> Array:
    """Return a file's content as a contiguous 1-D uint8 array."""
    if type(value) is np.ndarray and value.dtype is UINT8 and value.strides == (1,):
        return value
    if isinstance(value, bytes | bytearray | memoryview):
        return np.frombuffer(value, UINT8)
    array = op._as_array(value)
    if array.dtype.kind == "S" and array.size == 1:
        return np.frombuffer(array.tobytes(), UINT8)
    if array.ndim != 1 or array.dtype != UINT8:
        found = f"{array.dtype} of shape {array.shape}"
        raise op._error(f"takes a file's bytes, or a 1-D uint8 array of them, got {found}")
    return np.ascontiguousarray(array)


class Decoding(ImageTensorOperation):
    """An op that takes a file's bytes, and whose `_apply` gets them as an image yet to decode."""

    _describes = True

    def _from_user(self, value: Any) -> Any:
        if isinstance(value, _FILES) or libs.is_torch(value):
            return value
        raise self._error(f"takes bytes or an array, got {type(value).__name__}", TypeError)

    def _accept(self, value: Any) -> Any:
        return opened(file_bytes(self, value), self._name)

    def _run_block(self, block: Block, rngs: Streams) -> None:
        return None


@operation
class Decode(Decoding):
    """Decode a JPEG, PNG, BMP or TIFF file to (H, W, 3) uint8 RGB.

    The content decides the format. EXIF orientation is ignored, since box and mask labels refer to
    the stored pixels. A damaged or cut-off file raises an error.

    Args:
        to_pil: Whether to return a PIL image. That also reads GIF, WebP and Pillow's other formats.

    Examples:
        >>> import io, PIL.Image
        >>> PIL.Image.new("L", (3, 2)).save(file := io.BytesIO(), "PNG")
        >>> vision.Decode()(file.getvalue()).shape
        (2, 3, 3)
    """

    to_pil: bool = False

    @property
    def _kind(self) -> Kind:  # type: ignore[override]
        return Kind.PYTHON if self.to_pil else Kind.NATIVE

    @shortcut
    def __call__(self, *inputs: Any) -> Any:
        """Spare a small file the description of steps that will not come."""
        if self.to_pil or type(self) is not Decode or len(inputs) != 1:
            return super().__call__(*inputs)
        try:
            pixels = decode(file_bytes(self, self._from_user(inputs[0])))
        except Undecodable as error:
            raise self._error(str(error)) from None
        return pixels if pixels.base is None else pixels.copy()

    def _accept(self, value: Any) -> Any:
        return file_bytes(self, value) if self.to_pil else super()._accept(value)

    def _apply(self, source: Array | LazyImage) -> Any:
        if isinstance(source, LazyImage):
            return source
        try:
            if jpeg := _jpeg.STORE.open(source):
                return PilPicture(LazyImage(EncodedPil(jpeg, self._name)), pil_info(source))
            return decode_to_pil(source)
        except Undecodable as error:
            raise self._error(str(error), ValueError) from None
