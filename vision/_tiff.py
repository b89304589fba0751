"""Read a TIFF file's first directory, and the pixels of the usual LZW file."""

import struct

import numpy as np

from sporeform.core.deferred import Array
from sporeform.core.limits import MAX_SIZE
from sporeform.vision._lzw import expand_strip

BITS, _COMPRESSION, _COLOURS, _SAMPLES, _PREDICTOR = 258, 259, 262, 277, 317
_WIDTH, _HEIGHT, _STRIP_STARTS, _STRIP_ROWS, _STRIP_SIZES = 256, 257, 273, 278, 279
#: Fill order, orientation, planar layout, tile width, extra samples and sample format.
_PLAIN_IF_ONE = frozenset({266, 274, 284, 322, 338, 339})
_INTEGER_CODES = {3: "H", 4: "I"}
_UNCOMPRESSED, _LZW = (1,), (5,)
#: The bits, the number and the meaning of the samples of 8-bit grey and RGB pixels.
_CHANNELS: dict[object, int] = {((8,), (1,), (1,)): 1, ((8, 8, 8), (3,), (2,)): 3}
#: No code of 12 bits stands for more than 4096 bytes.
_MAX_RATIO = 4096


class TiffFile:
    """A TIFF file. One whose directory is damaged, or is BigTIFF's, seems to have no tags."""

    def __init__(self, data: Array) -> None:
        self._data, self._file = data, data.data
        self._order = order = "<" if self._file[0] == ord("I") else ">"
        try:
            version, start = struct.unpack_from(order + "HI", self._file, 2)
            (count,) = struct.unpack_from(order + "H", self._file, start)
            table = self._file[start + 2 : start + 2 + 12 * count * (version == 42)]
            self._entries = {row[0]: row for row in struct.iter_unpack(order + "HHI4s", table)}
        except struct.error:
            self._entries = {}

    def _values(self, tag: int, default: int = 1) -> tuple[int, ...]:
        """Return a tag's integers, or nothing if it holds something else."""
        if tag not in self._entries:
            return (default,)
        _, kind, count, field = self._entries[tag]
        try:
            layout = f"{self._order}{count}{_INTEGER_CODES[kind]}"
            if struct.calcsize(layout) <= 4:
                return struct.unpack_from(layout, field)
            return struct.unpack_from(layout, self._file, *struct.unpack(self._order + "I", field))
        except (KeyError, struct.error):
            return ()

    def is_compressed(self) -> bool:
        """Return False only if the file says that it is not."""
        return self._values(_COMPRESSION, 0) != _UNCOMPRESSED

    def lzw_pixels(self) -> Array | None:
        """Return the (H, W, C) image, or None unless it is 8-bit grey or RGB in sound strips."""
        values = self._values
        channels = _CHANNELS.get((values(BITS), values(_SAMPLES), values(_COLOURS, 0)))
        if not channels or values(_COMPRESSION) != _LZW:
            return None
        if any(set(values(tag)) != {1} for tag in _PLAIN_IF_ONE.intersection(self._entries)):
            return None
        try:
            (height,), (width,) = values(_HEIGHT, 0), values(_WIDTH, 0)
            (rows,), (predictor,) = values(_STRIP_ROWS, height), values(_PREDICTOR)
            tops, sizes = range(0, height, rows), values(_STRIP_SIZES, 0)
            strips = list(zip(tops, values(_STRIP_STARTS, 0), sizes, strict=True))
        except ValueError:
            return None
        stored, most = sum(sizes), min(MAX_SIZE, _MAX_RATIO * len(self._data))
        if not 0 < height * width <= most or stored > len(self._data) or predictor not in (1, 2):
            return None
        pixels = np.empty((height, width, channels), np.uint8)
        for top, start, size in strips:
            codes = self._data[start : start + size]
            if len(codes) < size or not expand_strip(
                codes, pixels[top : top + rows], predictor == 2
            ):
                return None
        return pixels
