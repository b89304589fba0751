"""Image files in memory, whose pixels are decoded when they are asked for."""

import io

import numpy as np

from sporeform.core import libs
from sporeform.core.deferred import Array

#: Far above any camera's, and 3 GiB as RGB.
MAX_PIXELS = 2**30
_SIGNATURES = {
    b"\xff\xd8\xff": "JPEG",
    b"\x89PNG": "PNG",
    b"BM": "BMP",
    b"II*\0": "TIFF",
    b"MM\0*": "TIFF",
    b"GIF8": "GIF",
    b"RIFF": "WebP",
}
_END_OF_JPEG = b"\xff\xd9"


class EncodedImage:
    """A file's bytes, as the source of a `LazyImage`.

    Args:
        data: A contiguous 1-D uint8 array.
        owner: The op that errors name.
    """

    def __init__(self, data: Array, owner: str) -> None:
        self.data, self.owner = data, owner
        self._pixels: Array | None = None
        head = data[:16].tobytes()
        kind = next((k for start, k in _SIGNATURES.items() if head.startswith(start)), None)
        if kind in ("GIF", "WebP"):
            raise self._error(f"this is a {kind} file, which only Decode(to_pil=True) reads")
        if kind == "JPEG":
            self.height, self.width = self._jpeg_size()
            if self.height * self.width > MAX_PIXELS:
                raise self._error(f"{self.height} by {self.width} is over {MAX_PIXELS} pixels")
            return
        if len(data):
            flags = libs.cv2.IMREAD_COLOR | libs.cv2.IMREAD_IGNORE_ORIENTATION
            self._pixels = libs.cv2.imdecode(data, flags)
        if self._pixels is None:
            what = f"a damaged or cut-off {kind} file" if kind else "no image"
            raise self._error(f"these {len(data)} bytes are {what}; they start with {head!r}")
        libs.cv2.cvtColor(self._pixels, libs.cv2.COLOR_BGR2RGB, self._pixels)
        self.height, self.width = self._pixels.shape[:2]

    def window(self, top: int, left: int, height: int, width: int) -> Array:
        """Return those RGB pixels. Rows may lie apart in memory."""
        pixels = self._decode_jpeg() if self._pixels is None else self._pixels
        return pixels[top : top + height, left : left + width]

    def _error(self, message: str) -> RuntimeError:
        return RuntimeError(f"{self.owner}: {message}")

    def _jpeg_size(self) -> tuple[int, int]:
        try:
            height, width, self._colours, _ = libs.simplejpeg.decode_jpeg_header(self.data)
        except (ValueError, KeyError):
            self._pixels = self._decode_odd_jpeg()
            height, width = self._pixels.shape[:2]
        return height, width

    def _decode_jpeg(self) -> Array:
        if self._colours in ("CMYK", "YCCK"):
            return self._decode_odd_jpeg()
        try:
            return libs.simplejpeg.decode_jpeg(self.data)
        except ValueError:
            pass
        # The library stops at any flaw. A file that lacks only its end marker has all its pixels.
        try:
            return libs.simplejpeg.decode_jpeg(self.data.tobytes() + _END_OF_JPEG)
        except ValueError as error:
            if "premature end" in str(error).lower():
                raise self._error("this JPEG file is damaged or cut off") from None
        return self._decode_odd_jpeg()

    def _decode_odd_jpeg(self) -> Array:
        """Pillow reads CMYK and rare samplings, and passes over stray bytes between segments."""
        try:
            image = libs.Image.open(io.BytesIO(self.data.tobytes()), formats=["JPEG"])
            pixels = np.asarray(image if image.mode == "CMYK" else image.convert("RGB"))
        except (OSError, SyntaxError, ValueError, libs.Image.DecompressionBombError):
            raise self._error("this JPEG file is damaged or cut off") from None
        if image.mode != "CMYK":
            return pixels
        # Pillow inverts the inks, as files with an Adobe marker need.
        light = (~pixels if "adobe" in image.info else pixels).astype(np.uint16)
        return (light[..., :3] * light[..., 3:] // 255).astype(np.uint8)
