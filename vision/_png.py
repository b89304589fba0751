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
        start, last = 8, len(file) - 12
        while start <= last:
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

    def _table(self, mode: ImageReadMode) -> tuple[bytes, int] | None:
        """Return a pixel for each value of a sample, and its length, unless samples are pixels."""
        if self._colours != _PALETTE:
            grey_step = 255 // (2**self._depth - 1)
            return (bytes(range(0, 256, grey_step)), 1) if self._depth < 8 else None
        palette = bytes(self.chunks.get(b"PLTE", b""))
        if not palette or len(palette) % 3:
            raise damaged(self._data)
        if mode is not ImageReadMode.UNCHANGED or b"tRNS" not in self.chunks:
            return palette, 3
        colours = np.frombuffer(palette, np.uint8).reshape(-1, 3)
        alpha = bytes(self.chunks[b"tRNS"]).ljust(len(colours), b"\xff")
        return np.column_stack([colours, np.frombuffer(alpha, np.uint8, len(colours))]).tobytes(), 4

    def _stored(self, table: tuple[bytes, int] | None) -> Array:
        """Inflate and unfilter the samples. Those of 16 bits stay big-endian."""
        if not self._interlaced:
            stream = self._inflated(self._size(self.height, self.width))
            return self._part(stream, 0, self.height, self.width, table)
        passes, size = [], 0
        for top, left, down, across in _ADAM7:
            rows, width = len(range(top, self.height, down)), len(range(left, self.width, across))
            if rows and width:
                passes.append((np.s_[top::down, left::across], (size, rows, width)))
                size += self._size(rows, width)
        stream = self._inflated(size)
        parts = [(where, self._part(stream, *place, table)) for where, place in passes]
        first = parts[0][1]
        whole = np.empty((self.height, self.width, first.shape[2]), first.dtype)
        for where, part in parts:
            whole[where] = part
        return whole

    def _size(self, rows: int, width: int) -> int:
        """Count the inflated bytes of such rows, each of which starts with its filter's number."""
        return rows * (1 + (width * self._samples * self._depth + 7) // 8)

    def _part(
        self, stream: bytes, start: int, rows: int, width: int, table: tuple[bytes, int] | None
    ) -> Array:
        if self._depth < 8:
            samples = unfilter(stream, start, rows, self._size(1, width) - 1, 1)
        else:
            samples = unfilter(stream, start, rows, width, self._samples * self._depth // 8)
        if samples is None:
            raise damaged(self._data)
        if table:
            return look_up(samples, self._depth, *table, width)
        return samples.view(">u2") if self._depth == 16 else samples

    def _inflated(self, size: int) -> bytes:
        # The buffer grows with what the stream really holds, never with what the header claims.
        inflater = igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_ZLIB)
        try:
            rows = inflater.decompress(b"".join(self._stream), size + 1)
        except igzip_lib.IsalError:  # type: ignore[misc]
            raise damaged(self._data) from None
        if len(rows) < size:
            raise damaged(self._data)
        return rows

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
        chunk = self.chunks.get(b"gAMA", b"")
        stated = int.from_bytes(chunk, "big") / 100_000 if len(chunk) == 4 else 0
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
