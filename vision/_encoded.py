"""Image files in memory, whose pixels are decoded when they are asked for."""

from dataclasses import dataclass

from sporeform.core.deferred import Array
from sporeform.vision import _codecs, _jpeg
from sporeform.vision._formats import Undecodable, check_size, format_of
from sporeform.vision._lazy import LazyImage
from sporeform.vision._pillow import from_pil


def opened(data: Array, owner: str) -> LazyImage:
    """Return a file's RGB image. Only a JPEG file waits to be decoded.

    Args:
        data: A contiguous 1-D uint8 array.
        owner: The op that errors name.
    """
    try:
        if jpeg := _jpeg.STORE.open(data):
            check_size(height := jpeg.height, width := jpeg.width)
        elif format_of(data) == "JPEG":
            height, width = _codecs.jpeg_size(data)
        else:
            return LazyImage(_codecs.decode(data), False, True)
    except Undecodable as error:
        raise RuntimeError(f"{owner}: {error}") from None
    return LazyImage(EncodedImage(data, jpeg, height, width, owner))


@dataclass(slots=True, eq=False)
class EncodedImage:
    """A JPEG file, as the source of a `LazyImage`. Without a `decoder`, the library reads it."""

    data: Array
    decoder: _jpeg.Jpeg | None
    height: int
    width: int
    owner: str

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
            pixels = _codecs.decode_jpeg(self.data)
        except Undecodable as error:
            raise RuntimeError(f"{self.owner}: {error}") from None
        if (height, width) == (self.height, self.width):
            return pixels
        return pixels[top : top + height, left : left + width]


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
