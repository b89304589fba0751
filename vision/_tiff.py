"""Read a TIFF file's first directory, and the pixels of the usual files."""

import struct
from collections.abc import Callable

import numpy as np
from isal import igzip_lib

from sporeform.core.deferred import Array
from sporeform.core.limits import MAX_SIZE
from sporeform.vision import _lzw
from sporeform.vision._samples import add_up, weigh_by_alpha

BITS, _COMPRESSION, _COLOURS, _SAMPLES, _PREDICTOR = 258, 259, 262, 277, 317
_WIDTH, _HEIGHT, _STRIP_STARTS, _STRIP_ROWS, _STRIP_SIZES = 256, 257, 273, 278, 279
#: Fill order, orientation, planar layout, tile width and sample format.
_PLAIN_IF_ONE = frozenset({266, 274, 284, 322, 339})
_EXTRA_SAMPLES, _STRAIGHT_ALPHA = 338, 2
_SHORT, _LONG = 3, 4
_UNCOMPRESSED = (1,)
#: The bits, the number and the meanings of the samples of grey, RGB and RGBA; and their bytes.
_PIXEL_BYTES: dict[object, int] = {
    ((8,), (1,), (1,), (0,)): 1,
    ((16,), (1,), (1,), (0,)): 2,
    ((8, 8, 8), (3,), (2,), (0,)): 3,
    ((8, 8, 8, 8), (4,), (2,), (_STRAIGHT_ALPHA,)): 4,
}
#: No byte of a strip stands for more bytes than this.
_MAX_RATIO = 4096


def _copy(src: Array, out: Array) -> bool:
    if is_whole := len(src) == len(out):
        out[:] = src
    return is_whole


def _inflate(src: Array, out: Array) -> bool:
    inflater = igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_ZLIB)
    try:
        content = inflater.decompress(src.data, len(out) + 1)
    except igzip_lib.IsalError:  # type: ignore[misc]
        return False
    return inflater.eof and _copy(np.frombuffer(content, np.uint8), out)


#: By compression: what fills a strip's bytes, or returns False.
_EXPANDERS: dict[object, Callable[[Array, Array], bool]] = {
    _UNCOMPRESSED: _copy,
    (5,): _lzw.expand,
    (8,): _inflate,
    (32946,): _inflate,
}


class TiffFile:
    """A TIFF file. One whose directory is damaged, or is BigTIFF's, seems to have no tags."""

    def __init__(self, data: Array) -> None:
        self._data, self._file = data, data.data
        self._order = order = "<" if self._file[0] == ord("I") else ">"
        try:
            version, start = struct.unpack_from(order + "HI", self._file, 2)
            (count,) = struct.unpack_from(order + "H", self._file, start)
            table = self._file[start + 2 : start + 2 + 12 * count * (version == 42)]
            self._entries = {row[0]: row for row in struct.iter_unpack(order + "HHII", table)}
        except struct.error:
            self._entries = {}

    def _values(self, tag: int, default: int = 1) -> tuple[int, ...]:
        """Return a tag's integers, or nothing if it holds something else."""
        if tag not in self._entries:
            return (default,)
        _, kind, count, field = self._entries[tag]
        if kind == _SHORT and count <= 2:
            low, high = field & 0xFFFF, field >> 16
            return ((low, high) if self._order == "<" else (high, low))[:count]
        if kind == _LONG and count == 1:
            return (field,)
        try:
            layout = f"{self._order}{count}{'H' if kind == _SHORT else 'I'}"
            return struct.unpack_from(layout, self._file, field) if kind in (_SHORT, _LONG) else ()
        except struct.error:
            return ()

    def is_compressed(self) -> bool:
        """Return False only if the file says that it is not."""
        return self._values(_COMPRESSION, 0) != _UNCOMPRESSED

    def pixels(self) -> Array | None:
        """Return the (H, W, C) image, or None unless it is grey or 8-bit colour in sound strips."""
        values, data = self._values, self._data
        meanings = values(_COLOURS, 0), values(_EXTRA_SAMPLES, 0)
        step = _PIXEL_BYTES.get((values(BITS), values(_SAMPLES), *meanings))
        if not step or not (expand := _EXPANDERS.get(values(_COMPRESSION))):
            return None
        for tag in _PLAIN_IF_ONE.intersection(self._entries):
            if set(values(tag)) != {1}:
                return None
        try:
            (height,), (width,) = values(_HEIGHT, 0), values(_WIDTH, 0)
            (rows,), (predictor,) = values(_STRIP_ROWS, height), values(_PREDICTOR)
            tops, sizes = range(0, height, rows), values(_STRIP_SIZES, 0)
            strips = list(zip(tops, values(_STRIP_STARTS, 0), sizes, strict=True))
        except ValueError:
            return None
        if not 0 < height * width <= min(MAX_SIZE, _MAX_RATIO * len(data)):
            return None
        if sum(sizes) > len(data) or predictor not in ((1,) if expand is _copy else (1, 2)):
            return None
        pixels = np.empty((height, width, step), np.uint8)
        for top, start, size in strips:
            stored, strip = data[start : start + size], pixels[top : top + rows]
            if len(stored) < size or not expand(stored, strip.ravel()):
                return None
            if predictor == 2 and step != 2:
                add_up(strip)
        if step == 4:
            weigh_by_alpha(pixels)
        if step != 2:
            return pixels
        wide = pixels.view(self._order + "u2").astype(np.uint16, copy=False)
        return wide.cumsum(1, np.uint16) if predictor == 2 else wide
