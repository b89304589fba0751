"""Image files in memory, whose pixels are decoded when they are asked for."""

from sporeform.core.deferred import Array
from sporeform.vision import _codecs
from sporeform.vision._formats import Undecodable, format_of


class EncodedImage:
    """A file's bytes, as the source of a `LazyImage`.

    Args:
        data: A contiguous 1-D uint8 array.
        owner: The op that errors name.
    """

    def __init__(self, data: Array, owner: str) -> None:
        self.data, self.owner = data, owner
        self._pixels: Array | None = None
        try:
            if format_of(data) == "JPEG":
                self.height, self.width = _codecs.jpeg_size(data)
            else:
                self._pixels = _codecs.decode(data)
                self.height, self.width = self._pixels.shape[:2]
        except Undecodable as error:
            raise self._error(error) from None

    def window(self, top: int, left: int, height: int, width: int) -> Array:
        """Return those RGB pixels. Rows may lie apart in memory."""
        try:
            pixels = _codecs.decode_jpeg(self.data) if self._pixels is None else self._pixels
        except Undecodable as error:
            raise self._error(error) from None
        return pixels[top : top + height, left : left + width]

    def _error(self, cause: Undecodable) -> RuntimeError:
        return RuntimeError(f"{self.owner}: {cause}")
