"""Image files in memory, whose pixels are decoded when they are asked for."""

from sporeform.core.deferred import Array
from sporeform.vision import _codecs, _jpeg
from sporeform.vision._formats import Undecodable, check_size, format_of
from sporeform.vision._pillow import from_pil


class EncodedImage:
    """A file's bytes, as the source of a `LazyImage`.

    Args:
        data: A contiguous 1-D uint8 array.
        owner: The op that errors name.
    """

    __slots__ = ("_pixels", "data", "decoder", "height", "owner", "width")

    def __init__(self, data: Array, owner: str) -> None:
        self.data, self.owner = data, owner
        self._pixels: Array | None = None
        self.decoder = jpeg = _jpeg.STORE.open(data)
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
        pixels = self.decoder.window(top, left, height, width, rows) if self.decoder else None
        if pixels is not None:
            return pixels
        try:
            if (pixels := self._pixels) is None:
                pixels = (_codecs.decode_jpeg if self.decoder else _codecs.decode)(self.data)
        except Undecodable as error:
            raise self._error(error) from None
        if (height, width) == (self.height, self.width):
            self._pixels = None
            return pixels
        return pixels[top : top + height, left : left + width]

    def _error(self, cause: Undecodable) -> RuntimeError:
        return RuntimeError(f"{self.owner}: {cause}")


class EncodedPil:
    """A baseline JPEG file, as the source of a `LazyImage` with the pixels that Pillow decodes."""

    __slots__ = ("decoder", "height", "owner", "width")

    def __init__(self, jpeg: _jpeg.Jpeg, owner: str) -> None:
        self.decoder, self.owner = jpeg, owner
        self.height, self.width = jpeg.height, jpeg.width

    def window(
        self, top: int, left: int, height: int, width: int, rows: bytes | None = None
    ) -> Array:
        """Do as `EncodedImage.window`, but leave a flawed file to Pillow."""
        pixels = self.decoder.window(top, left, height, width, rows)
        if pixels is not None:
            return pixels
        try:
            image = _codecs.decode_to_pil(self.decoder.data)
        except Undecodable as error:
            raise ValueError(f"{self.owner}: {error}") from None
        return from_pil(image.crop((left, top, left + width, top + height)))
