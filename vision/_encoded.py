"""Image files in memory, whose pixels are decoded when they are asked for."""

from typing import TYPE_CHECKING

from sporeform.core.deferred import Array, Deferred
from sporeform.vision import _codecs, _jpeg
from sporeform.vision._formats import Undecodable, check_size, format_of
from sporeform.vision._lazy import LazyImage
from sporeform.vision._pillow import from_pil, to_pil

if TYPE_CHECKING:
    from PIL.Image import Image


class EncodedImage:
    """A file's bytes, as the source of a `LazyImage`.

    Args:
        data: A contiguous 1-D uint8 array.
        owner: The op that errors name.
    """

    __slots__ = ("_jpeg", "_pixels", "data", "height", "owner", "width")

    def __init__(self, data: Array, owner: str) -> None:
        self.data, self.owner = data, owner
        self._pixels: Array | None = None
        self._jpeg = jpeg = _jpeg.parse(data)
        try:
            if jpeg:
                self.height, self.width = jpeg.height, jpeg.width
                check_size(self.height, self.width)
            elif format_of(data) == "JPEG":
                self.height, self.width = _codecs.jpeg_size(data)
            else:
                self._pixels = _codecs.decode(data)
                self.height, self.width = self._pixels.shape[:2]
        except Undecodable as error:
            raise self._error(error) from None

    def window(
        self, top: int, left: int, height: int, width: int, rows: bytes | None = None
    ) -> Array:
        """Return those RGB pixels. They are the caller's own, unless the array is a view.

        Args:
            rows: One byte for each row of the window. A zero says that it will not be read.
        """
        pixels = _jpeg.decode(self._jpeg, top, left, height, width, rows) if self._jpeg else None
        if pixels is not None:
            return pixels
        try:
            pixels = _codecs.decode_jpeg(self.data) if self._pixels is None else self._pixels
        except Undecodable as error:
            raise self._error(error) from None
        return pixels[top : top + height, left : left + width]

    def _error(self, cause: Undecodable) -> RuntimeError:
        return RuntimeError(f"{self.owner}: {cause}")


class EncodedPil(Deferred):
    """The PIL image in a baseline JPEG file. A crop that follows decodes only its own window."""

    __slots__ = ("_info", "_jpeg", "height", "owner", "width")
    pillow = True

    def __init__(self, jpeg: _jpeg.Jpeg, owner: str) -> None:
        self._jpeg, self.owner = jpeg, owner
        self.height, self.width = jpeg.height, jpeg.width
        self._info = _codecs.pil_info(jpeg.data)

    def array(self) -> Array:
        pixels = _jpeg.decode(self._jpeg, 0, 0, self.height, self.width)
        return from_pil(self._by_pillow()) if pixels is None else pixels

    def plain(self) -> Deferred:
        return LazyImage(self.array())

    def resolve(self) -> "Image":
        return self.crop((0, 0, self.width, self.height))

    def crop(self, box: tuple[int, int, int, int]) -> "Image":
        """Do as `PIL.Image.Image.crop`, for a box that overlaps the image."""
        left, top = max(box[0], 0), max(box[1], 0)
        right, bottom = min(box[2], self.width), min(box[3], self.height)
        pixels = _jpeg.decode(self._jpeg, top, left, bottom - top, right - left)
        if pixels is None:
            return self._by_pillow().crop(box)
        image = to_pil(pixels)
        image.info = self._info.copy()
        if box == (left, top, right, bottom):
            return image
        return image.crop((box[0] - left, box[1] - top, box[2] - left, box[3] - top))

    def _by_pillow(self) -> "Image":
        try:
            return _codecs.decode_to_pil(self._jpeg.data)
        except Undecodable as error:
            raise ValueError(f"{self.owner}: {error}") from None
