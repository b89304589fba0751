"""What the readers of all image formats share."""

import numpy as np

from sporeform.core.deferred import Array
from sporeform.core.enums import IntChoice
from sporeform.core.limits import MAX_SIZE

_SIGNATURES = {
    b"\xff\xd8\xff": "JPEG",
    b"\x89PNG": "PNG",
    b"BM": "BMP",
    b"II*\0": "TIFF",
    b"MM\0*": "TIFF",
    b"II+\0": "TIFF",
    b"MM\0+": "TIFF",
    b"GIF8": "GIF",
}


class ImageReadMode(IntChoice):
    """What `read_image` returns: the file's own channels and depth, 8-bit grey, or 8-bit RGB.

    Examples:
        >>> vision.ImageReadMode(2)
        ImageReadMode.COLOR
    """

    UNCHANGED = 0
    GRAYSCALE = 1
    COLOR = 2


class Undecodable(Exception):
    """Bytes that give no image. Whoever catches it adds the name of the op or the file."""


def format_of(data: Array) -> str | None:
    """Name the format of a file from its first bytes."""
    head = data[:12].tobytes()
    name = _SIGNATURES.get(head[:4]) or _SIGNATURES.get(head[:3]) or _SIGNATURES.get(head[:2])
    return name or ("WebP" if head[8:] == b"WEBP" else None)


def damaged(data: Array) -> Undecodable:
    """Return the exception for a file that a decoder gave up on."""
    if name := format_of(data):
        return Undecodable(f"this {name} file is damaged or cut off")
    if not len(data):
        return Undecodable("the file is empty")
    head = data[:16].tobytes()
    return Undecodable(f"these {len(data)} bytes are no image; they start with {head!r}")


def check_size(height: int, width: int) -> None:
    """Refuse a header's claim before any memory is spent on it."""
    if height * width > MAX_SIZE:
        raise Undecodable(f"{height} by {width} is over the limit of {MAX_SIZE} pixels")


def luma(rgb: Array, weights: tuple[int, int, int], rounded: bool) -> Array:
    """Mix the channels with weights out of 32768, into (H, W) uint32."""
    total = np.full(rgb.shape[:2], 16384 * rounded, np.uint32)
    for channel, weight in enumerate(weights):
        total += np.multiply(rgb[..., channel], weight, dtype=np.uint32)
    return total >> 15
