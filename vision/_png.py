"""Decode PNG files (ISO 15948) to the pixels that libpng gives, without its messages on stderr."""

import struct

import numpy as np
from isal import igzip_lib, isal_zlib

from sporeform.core import libs
from sporeform.core.deferred import Array
from sporeform.vision._formats import ImageReadMode, Undecodable, check_size, damaged
from sporeform.vision._png_rows import look_up, unfilter

_GREY, _RGB, _PALETTE, _GREY_ALPHA, _RGBA = 0, 2, 3, 4, 6
#: The samples per pixel and the allowed bit depths of each colour type.
_LAYOUTS = {
    _GREY: (1, (1, 2, 4, 8, 16)),
    _RGB: (3, (8, 16)),
    _PALETTE: (1, (1, 2, 4, 8)),
    _GREY_ALPHA: (2, (8, 16)),
    _RGBA: (4, (8, 16)),
}
#: Top, left, row step and column step of the seven interlaced passes.
_ADAM7 = [
    (0, 0, 8, 8),
    (0, 4, 8, 8),
    (4, 0, 8, 4),
    (0, 2, 4, 4),
    (2, 0, 4, 2),
    (0, 1, 2, 2),
    (1, 0, 2, 1),
]
_CHUNK_START = struct.Struct(">I4s")
#: libpng's weights of red, green and blue, out of 32768.
_LUMA = np.array([9797, 19234, 3737], np.uint32)


class PngFile:
    """A PNG file whose chunks have been found and checked."""

    def __init__(self, data: Array) -> None:
        self._data = data
        self._stream: list[memoryview] = []
        self.chunks: dict[bytes, memoryview] = {}
        self._find_chunks(data.data)
        if len(header := self.chunks.get(b"IHDR", b"")) != 13:
            raise damaged(data)
        self.width, self.height, self._depth, self._colours, methods, self._interlaced = (
            struct.unpack(">IIBBHB", header)
        )
        self._samples, depths = _LAYOUTS.get(self._colours, (0, ()))
        if self._depth not in depths or methods or self._interlaced > 1:
            raise damaged(data)
        if not self.height * self.width:
            raise Undecodable(f"this PNG file has {self.height} by {self.width} pixels")
        check_size(self.height, self.width)

    def _find_chunks(self, file: memoryview) -> None:
        start = 8
        while start + 12 <= len(file):
            length, name = _CHUNK_START.unpack_from(file, start)
            end = start + 8 + length
            if name == b"IEND":
                return
            checksum = isal_zlib.crc32(file[start + 4 : end]).to_bytes(4, "big")
            if checksum != file[end : end + 4]:
                # Names that start in lower case are for chunks that a reader can do without.
                if not name[:1].islower():
                    raise damaged(self._data)
            elif name == b"IDAT":
                self._stream.append(file[start + 8 : end])
            else:
                self.chunks.setdefault(name, file[start + 8 : end])
            start = end + 4

    def pixels(self, mode: ImageReadMode) -> Array:
        """Return the (H, W, C) image."""
        stored = self._stored(self._table(mode))
        if mode is ImageReadMode.UNCHANGED:
            return self._with_alpha(stored)
        if mode is ImageReadMode.GRAYSCALE and stored.shape[2] > 2:
            return self._grey(stored[..., :3])
        if stored.itemsize == 2:
            stored = np.ascontiguousarray(stored.view(np.uint8)[..., ::2])
        if stored.shape[2] == 3:
            return stored
        if stored.shape[2] == 4:
            return libs.cv2.cvtColor(stored, libs.cv2.COLOR_RGBA2RGB)
        grey = np.ascontiguousarray(stored[..., :1])
        if mode is ImageReadMode.GRAYSCALE:
            return grey
        return libs.cv2.cvtColor(grey, libs.cv2.COLOR_GRAY2RGB)

    def _table(self, mode: ImageReadMode) -> Array | None:
        """Return the pixel for each value of a sample, unless the samples are the pixels."""
        if self._colours != _PALETTE:
            if self._depth >= 8:
                return None
            return np.arange(0, 256, 255 // (2**self._depth - 1), dtype=np.uint8)[:, None]
        palette = np.frombuffer(self.chunks.get(b"PLTE", b""), np.uint8)
        if not len(palette) or len(palette) % 3:
            raise damaged(self._data)
        colours = palette.reshape(-1, 3)
        if mode is not ImageReadMode.UNCHANGED or b"tRNS" not in self.chunks:
            return colours
        alpha = bytes(self.chunks[b"tRNS"]).ljust(len(colours), b"\xff")
        return np.column_stack([colours, np.frombuffer(alpha, np.uint8, len(colours))])

    def _stored(self, table: Array | None) -> Array:
        """Inflate and unfilter the samples. Those of 16 bits stay big-endian."""
        bits = self._samples * self._depth
        passes = []
        for top, left, down, across in _ADAM7 if self._interlaced else [(0, 0, 1, 1)]:
            rows, width = len(range(top, self.height, down)), len(range(left, self.width, across))
            if rows and width:
                where = slice(top, None, down), slice(left, None, across)
                passes.append((where, rows, width, (width * bits + 7) // 8))
        stream = self._inflated(sum(rows * (row_bytes + 1) for _, rows, _, row_bytes in passes))
        whole = None
        for where, rows, width, row_bytes in passes:
            size = rows * (row_bytes + 1)
            part, stream = unfilter(stream[:size], rows, row_bytes, -(-bits // 8)), stream[size:]
            if part is None:
                raise damaged(self._data)
            if table is not None:
                part = look_up(part, self._depth, table, width)
            else:
                part = (part.view(">u2") if self._depth == 16 else part).reshape(rows, width, -1)
            if not self._interlaced:
                return part
            if whole is None:
                whole = np.empty((self.height, self.width, part.shape[2]), part.dtype)
            whole[where] = part
        assert whole is not None
        return whole

    def _inflated(self, size: int) -> memoryview:
        # The buffer grows with what the stream really holds, never with what the header claims.
        inflater = igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_ZLIB)
        try:
            rows = inflater.decompress(b"".join(self._stream), size + 1)
        except igzip_lib.IsalError:  # type: ignore[misc]
            raise damaged(self._data) from None
        if len(rows) < size:
            raise damaged(self._data)
        return memoryview(rows)

    def _with_alpha(self, stored: Array) -> Array:
        """Give native samples, as RGBA if the file has an alpha channel or a transparent colour."""
        stored = stored.astype(stored.dtype.newbyteorder("="), copy=False)
        if self._colours == _GREY_ALPHA:
            return stored.take([0, 0, 0, 1], axis=2)
        if self._colours != _RGB or len(key := self.chunks.get(b"tRNS", b"")) != 6:
            return stored
        opaque = (stored != np.frombuffer(key, ">u2")).any(axis=2)
        return np.dstack([stored, opaque.astype(stored.dtype) * np.iinfo(stored.dtype).max])

    def _grey(self, rgb: Array) -> Array:
        """Mix the channels as libpng does: in linear light, if the file states its gamma."""
        stated = int.from_bytes(self.chunks.get(b"gAMA", b""), "big") / 100_000
        gamma = 0.45455 if b"sRGB" in self.chunks else stated or 1
        wide = rgb.itemsize == 2
        if abs(gamma - 1) <= 0.05:
            mixed = _luma(rgb, rounded=wide)
        else:
            full = 65535 if wide else 255
            levels = np.arange(full + 1) / full
            to_linear, from_linear = (
                (full * levels**power + 0.5).astype(np.uint16) for power in (1 / gamma, gamma)
            )
            mixed = from_linear[_luma(to_linear[rgb], rounded=True)]
            neutral = (rgb[..., 0] == rgb[..., 1]) & (rgb[..., 1] == rgb[..., 2])
            mixed = np.where(neutral, rgb[..., 0], mixed)
        return (mixed >> 8 if wide else mixed).astype(np.uint8)[..., None]


def _luma(rgb: Array, rounded: bool) -> Array:
    total = np.full(rgb.shape[:2], 16384 * rounded, np.uint32)
    for channel, weight in enumerate(_LUMA):
        total += np.multiply(rgb[..., channel], weight, dtype=np.uint32)
    return total >> 15
