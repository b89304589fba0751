"""Decode PNG files (ISO 15948) to the pixels that libpng gives, without its messages on stderr."""

import struct

import numpy as np
from isal import igzip_lib, isal_zlib

from sporeform.core import libs
from sporeform.core.deferred import Array
from sporeform.transforms._strides import dense
from sporeform.vision._formats import ImageReadMode, Undecodable, check_size, damaged, luma
from sporeform.vision._samples import look_up, unfilter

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
_LUMA = (9797, 19234, 3737)
#: Rows are inflated in bands of about this size, which are unfiltered while they are in the cache.
_BAND_BYTES = 2**18
#: No byte of a deflate stream stands for more bytes than this.
_MAX_RATIO = 1032


class _Inflater:
    """Reads a zlib stream that is split into chunks."""

    def __init__(self, chunks: list[memoryview]) -> None:
        self._isal = igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_ZLIB)
        self._chunks, self._fed = chunks, 0

    def read(self, size: int) -> bytes:
        """Return that many bytes, or fewer at the end."""
        isal = self._isal
        parts: list[bytes] = []
        while size and not isal.eof:
            more = self._chunks[self._fed : self._fed + 32] if isal.needs_input or parts else []
            self._fed += len(more)
            parts.append(part := isal.decompress(b"".join(more), size))
            size -= len(part)
            if not part and self._fed == len(self._chunks):
                break
        return b"".join(parts)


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
        try:
            stored = self._stored(self._table(mode))
        except igzip_lib.IsalError:  # type: ignore[misc]
            raise damaged(self._data) from None
        if mode is ImageReadMode.UNCHANGED:
            return self._with_alpha(stored)
        if mode is ImageReadMode.GRAYSCALE and stored.shape[2] > 2:
            return self._grey(stored[..., :3])
        if stored.itemsize == 2:
            stored = dense(stored.view(np.uint8)[..., ::2])
        if stored.shape[2] == 3:
            return stored
        if stored.shape[2] == 4:
            return libs.cv2.cvtColor(stored, libs.cv2.COLOR_RGBA2RGB)
        grey = dense(stored[..., :1])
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
        if self.height * self.width * self._samples * self._depth > 8 * _MAX_RATIO * len(
            self._data
        ):
            raise damaged(self._data)
        stream = _Inflater(self._stream)
        if self._interlaced:
            whole = self._woven(stream, table)
        else:
            whole = self._part(stream, self.height, self.width, table)
        # Reading on checks the sum at the end of the stream.
        stream.read(1)
        return whole

    def _woven(self, stream: _Inflater, table: tuple[bytes, int] | None) -> Array:
        parts = []
        for top, left, down, across in _ADAM7:
            rows, width = len(range(top, self.height, down)), len(range(left, self.width, across))
            if rows and width:
                parts.append(
                    (np.s_[top::down, left::across], self._part(stream, rows, width, table))
                )
        first = parts[0][1]
        whole = np.empty((self.height, self.width, first.shape[2]), first.dtype)
        for where, part in parts:
            whole[where] = part
        return whole

    def _part(
        self, stream: _Inflater, rows: int, width: int, table: tuple[bytes, int] | None
    ) -> Array:
        bits = self._samples * self._depth
        length, step = (width * bits + 7) // 8, (bits + 7) // 8
        samples = np.empty((rows, length // step, step), np.uint8)
        # The kernel takes sixteen rows at once. Each starts with its filter's number.
        band = (_BAND_BYTES // length | 15) + 1
        for top in range(0, rows, band):
            filtered = stream.read(size := min(band, rows - top) * (length + 1))
            if len(filtered) < size or not unfilter(filtered, samples, top):
                raise damaged(self._data)
        if table:
            return look_up(samples, self._depth, *table, width)
        return samples.view(">u2") if self._depth == 16 else samples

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
            mixed = luma(rgb, _LUMA, rounded=wide)
        else:
            full = 65535 if wide else 255
            levels = np.arange(full + 1) / full
            to_linear, from_linear = (
                (full * levels**power + 0.5).astype(np.uint16) for power in (1 / gamma, gamma)
            )
            mixed = from_linear[luma(to_linear[rgb], _LUMA, rounded=True)]
            neutral = (rgb[..., 0] == rgb[..., 1]) & (rgb[..., 1] == rgb[..., 2])
            mixed = np.where(neutral, rgb[..., 0], mixed)
        return (mixed >> 8 if wide else mixed).astype(np.uint8)[..., None]
