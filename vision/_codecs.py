"""Decode whole image files. Each function takes a contiguous 1-D uint8 array of the file's bytes.

All of them raise `Undecodable` for a bad file, and print nothing.
"""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from sporeform.core import libs
from sporeform.core.deferred import Array
from sporeform.core.limits import MAX_SIZE
from sporeform.vision import _jpeg, _quiet
from sporeform.vision._bmp import bmp_pixels
from sporeform.vision._formats import (
    ImageReadMode,
    Undecodable,
    check_size,
    damaged,
    format_of,
    luma,
)
from sporeform.vision._pillow import from_pil, to_pil
from sporeform.vision._png import PngFile
from sporeform.vision._samples import mix_inks
from sporeform.vision._tiff import BITS, TiffFile

if TYPE_CHECKING:
    from PIL.Image import Image

_END_OF_JPEG = b"\xff\xd9"
#: A JPEG marker that has a length and a body, unlike restart markers and stuffed zeros.
_SEGMENT = re.compile(b"\xff([\xc0-\xcf\xda-\xfe])(..)", re.DOTALL)
#: The chunks of a PNG file that later steps may look for in a PIL image's `info`.
_PILLOW_INFO = {b"eXIf", b"iCCP", b"tRNS"}
_START_OF_SCAN, _APP1, _APP14 = 0xDA, 0xE1, 0xEE
# Looking a member up in its enum is slow.
_COLOR = ImageReadMode.COLOR
_ORIENTATION_TAG = 0x0112
#: The weights of red, green and blue in OpenCV's file readers, out of 32768.
_LUMA = (9798, 19234, 3736)


def decode(data: Array, mode: ImageReadMode = ImageReadMode.COLOR) -> Array:
    """Return the stored (H, W, C) pixels of a file, whatever its EXIF orientation."""
    name = format_of(data)
    if name == "JPEG":
        pixels = _baseline_jpeg(data, mode)
        return decode_jpeg(data, mode) if pixels is None else pixels
    if name == "PNG":
        return PngFile(data).pixels(mode)
    if name in ("GIF", "WebP"):
        raise Undecodable(f"this is a {name} file, which only Decode(to_pil=True) reads")
    pixels = None
    if name == "TIFF":
        pixels = (file := TiffFile(data)).pixels()
        if pixels is None and file.is_compressed():
            pixels = _tiff_by_pillow(data)
    elif name == "BMP" and mode is not ImageReadMode.GRAYSCALE:
        pixels = bmp_pixels(data)
    return _by_opencv(data, mode) if pixels is None else _in_mode(pixels, mode)


def decode_to_pil(data: Array) -> "Image":
    """Return any file that Pillow reads as an RGB image."""
    name = format_of(data)
    if name == "JPEG":
        jpeg_size(data)
    elif name == "PNG":
        # Pillow has the last word on a bad file: scripts may have told it to read cut-off ones.
        with suppress(Undecodable):
            if not (file := PngFile(data)).chunks.keys() & _PILLOW_INFO:
                return to_pil(file.pixels(ImageReadMode.COLOR))
    with _opened(data) as image:
        if image.mode.startswith("I;16"):
            # Pillow would clip these samples to 255.
            return libs.Image.fromarray((np.asarray(image) >> 8).astype(np.uint8)).convert("RGB")
        return image.convert("RGB")


def pil_info(data: Array) -> dict[Any, Any]:
    """Return the metadata that Pillow attaches to a file's image."""
    with _opened(data) as image:
        return image.info


def exif_orientation(data: Array) -> int:
    """Return the orientation tag of a JPEG or PNG file. It is 1 if the pixels are upright."""
    name, block = format_of(data), b""
    if name == "PNG":
        block = bytes(PngFile(data).chunks.get(b"eXIf", b""))
    elif name == "JPEG":
        block = _jpeg_metadata(data, _APP1, b"Exif\0\0")
    if not block:
        return 1
    with _quiet.pillow:
        try:
            (tags := libs.Image.Exif()).load(block)
            return int(tags.get(_ORIENTATION_TAG, 1))
        except Exception:
            # The pixels are sound, and viewers too show them as stored when the tags are not.
            return 1


def jpeg_size(data: Array) -> tuple[int, int]:
    """Return the height and width that a JPEG file's header states."""
    return _jpeg_header(data)[:2]


def decode_jpeg(data: Array, mode: ImageReadMode = ImageReadMode.COLOR) -> Array:
    """Return the (H, W, C) pixels of any kind of JPEG file."""
    colours = _jpeg_header(data)[2]
    if colours in ("CMYK", "YCCK"):
        with suppress(ValueError):
            return _in_mode(_from_inks(libs.simplejpeg.decode_jpeg(data, "CMYK"), data), mode)
    elif colours:
        unchanged_grey = mode is ImageReadMode.UNCHANGED and colours == "Gray"
        wanted = "GRAY" if mode is ImageReadMode.GRAYSCALE or unchanged_grey else "RGB"
        try:
            return libs.simplejpeg.decode_jpeg(data, wanted)
        except ValueError:
            if not _has_all_scans(data, 1 if colours == "Gray" else 3):
                raise damaged(data) from None
        # The library stops at any flaw. A file that lacks only its end marker has all its pixels.
        try:
            return libs.simplejpeg.decode_jpeg(data.tobytes() + _END_OF_JPEG, wanted)
        except ValueError as error:
            if "premature end" in str(error).lower():
                raise damaged(data) from None
    return _in_mode(_odd_jpeg(data, mode), mode)


def _baseline_jpeg(data: Array, mode: ImageReadMode) -> Array | None:
    """Decode to RGB without the library, which is faster. Return None where that cannot be done."""
    jpeg = _jpeg.STORE.open(data)
    if not jpeg or mode is not _COLOR and (mode is ImageReadMode.GRAYSCALE or jpeg.is_grey):
        return None
    check_size(jpeg.height, jpeg.width)
    return jpeg.window(0, 0, jpeg.height, jpeg.width)


def _jpeg_header(data: Array) -> tuple[int, int, str | None]:
    """Return the height, the width and the colour space, which is None if only Pillow reads it."""
    try:
        height, width, colours, _ = libs.simplejpeg.decode_jpeg_header(data)
    except (ValueError, KeyError):
        with _opened(data) as image:
            height, width, colours = image.height, image.width, None
    check_size(height, width)
    # Huffman coding spends a bit or more on 64 pixels; libjpeg would paint the missing ones grey.
    if height * width > max(2**22, 512 * len(data)):
        raise Undecodable(f"{len(data)} bytes are too few for a JPEG of {height} by {width} pixels")
    return height, width, colours


def _jpeg_segments(data: Array) -> Iterator[tuple[int, memoryview]]:
    file, start = data.data, 2
    while found := _SEGMENT.search(file, start):
        start = found.end() + max(int.from_bytes(found[2], "big") - 2, 0)
        yield found[1][0], file[found.end() : start]


def _jpeg_metadata(data: Array, wanted: int, prefix: bytes) -> bytes:
    """Return the first such segment among the headers, or nothing."""
    for marker, body in _jpeg_segments(data):
        if marker == _START_OF_SCAN:
            break
        if marker == wanted and bytes(body[: len(prefix)]) == prefix:
            return bytes(body)
    return b""


def _has_all_scans(data: Array, components: int) -> bool:
    """Tell whether each coefficient gets its last bit. If not, the file was cut between scans."""
    finished = 0
    for marker, body in _jpeg_segments(data):
        if marker == _START_OF_SCAN and len(body) >= 6:
            first, last, precision = body[-3:]
            finished += 0 if precision & 15 else body[0] * (last - first + 1)
    return finished >= 64 * components


def _odd_jpeg(data: Array, mode: ImageReadMode) -> Array:
    """Pillow reads rare samplings, and passes over stray bytes between segments."""
    with _opened(data) as image:
        if mode is ImageReadMode.GRAYSCALE:
            image.draft("L", None)
        pixels = np.atleast_3d(from_pil(image))
    # Pillow inverts the stored inks.
    return _from_inks(~pixels, data) if image.mode == "CMYK" else pixels


def _from_inks(stored: Array, data: Array) -> Array:
    return mix_inks(stored, inverted=bool(_jpeg_metadata(data, _APP14, b"Adobe")))


@contextmanager
def _opened(data: Array) -> Iterator["Image"]:
    """Open a file with Pillow, and turn whatever it raises, then or later, into `Undecodable`."""
    bomb = libs.Image.DecompressionBombError
    with _quiet.pillow:
        try:
            image = libs.Image.open(io.BytesIO(data.data))
            check_size(image.height, image.width)
            if image.format == "EPS":
                raise Undecodable("this is a PostScript program, which is not run")
            yield image
        except (Undecodable, MemoryError):
            raise
        except bomb as error:
            raise Undecodable(
                f"over the limit set by PIL.Image.MAX_IMAGE_PIXELS: {error}"
            ) from None
        except Exception:
            raise damaged(data) from None


def _tiff_by_pillow(data: Array) -> Array | None:
    """Return 8-bit grey or RGB pixels; only check others, since OpenCV overlooks damaged strips."""
    opened = False
    try:
        with _opened(data) as image:
            opened = True
            image.load()
            if image.mode in ("L", "RGB") and set(image.tag_v2[BITS]) == {8}:  # type: ignore[attr-defined]
                return np.atleast_3d(from_pil(image))
    except Undecodable:
        # OpenCV reads sample types and sizes that Pillow does not open.
        if opened:
            raise
    return None


def _by_opencv(data: Array, mode: ImageReadMode) -> Array:
    cv2 = libs.cv2
    # IMREAD_UNCHANGED has every bit set.
    flags = (cv2.IMREAD_UNCHANGED, cv2.IMREAD_GRAYSCALE, cv2.IMREAD_COLOR)[mode]
    try:
        with _quiet.opencv:
            pixels = cv2.imdecode(data, flags | cv2.IMREAD_IGNORE_ORIENTATION)
    except cv2.error as error:
        if "CV_IO_MAX_IMAGE" in str(error):
            limits = f"{MAX_SIZE} pixels, or {2**20} on a side"
            raise Undecodable(f"the image is over the limit of {limits}") from None
        pixels = None
    if pixels is None:
        raise damaged(data)
    if pixels.ndim == 2:
        return pixels[..., None]
    if pixels.dtype != np.uint8 or pixels.shape[2] != 3:
        return pixels.take([2, 1, 0, 3][: pixels.shape[2]], axis=2)
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB, pixels)


def _in_mode(pixels: Array, mode: ImageReadMode) -> Array:
    """Convert grey, 8-bit RGB or 8-bit RGBA pixels."""
    if mode is _COLOR and pixels.shape[2] == 3:
        return pixels
    if mode is not ImageReadMode.UNCHANGED and pixels.shape[2] == 4:
        pixels = libs.cv2.cvtColor(pixels, libs.cv2.COLOR_RGBA2RGB)
    if pixels.itemsize == 2 and mode is not ImageReadMode.UNCHANGED:
        pixels = (pixels >> 8).astype(np.uint8)
    if mode is ImageReadMode.COLOR and pixels.shape[2] == 1:
        return libs.cv2.cvtColor(pixels, libs.cv2.COLOR_GRAY2RGB)
    if mode is ImageReadMode.GRAYSCALE and pixels.shape[2] == 3:
        return luma(pixels, _LUMA, rounded=True).astype(np.uint8)[..., None]
    return pixels
