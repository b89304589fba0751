"""Read the pixels of the usual BMP file."""

import struct

import numpy as np

from sporeform.core.deferred import Array
from sporeform.transforms._strides import copied
from sporeform.vision._formats import check_size

#: Where the pixels start; the header's size, the width, the height, the bits and the compression.
_HEADER = struct.Struct("<10xIIii2xHI")


def bmp_pixels(data: Array) -> Array | None:
    """Return the (H, W, 3) image, or None unless the file is whole, uncompressed and of 24 bits."""
    if len(data) < _HEADER.size:
        return None
    start, header_bytes, width, height, bits, compression = _HEADER.unpack_from(data.data)
    rows, stride = abs(height), (3 * width + 3) // 4 * 4
    if header_bytes not in (40, 108, 124) or bits != 24 or compression:
        return None
    if min(rows, width) < 1 or start + rows * stride > len(data):
        return None
    check_size(rows, width)
    bgr: Array = np.ndarray((rows, width, 3), np.uint8, data, start, (stride, 3, 1))
    # The bottom row comes first, unless the height is negative.
    return copied(bgr[:: -1 if height > 0 else 1, :, ::-1])
