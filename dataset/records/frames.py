"""The framing of TFRecord files.

A record is a u64 length, the checksum of that length, a payload, and the payload's checksum.
"""

import io
import os
import struct
from collections.abc import Iterable, Iterator
from typing import Any

from sporeform.core import libs

#: A record's file and number there; its payload, or else where that is; the payload's checksum.
Frame = tuple[str, int, bytes | tuple[int, int], bytes]

_HEADER = struct.Struct("<QI")
_MAX_PAYLOAD = 2**31 - 1  # Protocol buffers can be no longer.
#: Longer payloads stay in an uncompressed file until they are wanted, so shuffling holds none.
_CARRIED_BYTES = 1 << 13
_BLOCK_BYTES, _PIECE_BYTES = 1 << 20, 1 << 18
#: A longer record gets memory as its bytes arrive, and not for what its header claims.
_TRUSTED_BYTES = 1 << 24
#: A frame takes about this much memory besides its payload.
_FRAME_BYTES = 256


def _unmasked(stored: int) -> int:
    """Return the CRC-32C that a stored checksum stands for."""
    rotated = stored - 0xA282EAD8 & 0xFFFFFFFF
    return (rotated >> 17 | rotated << 15) & 0xFFFFFFFF


class _Inflated(io.RawIOBase):
    """The content of a file of gzip or zlib streams."""

    def __init__(self, file: io.RawIOBase) -> None:
        self._file, self._waiting = file, b""
        self._stream: Any = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            given = self._waiting or self._file.read(1 << 16) or b""
            if not given and self._stream is None:
                return 0
            if self._stream is None:
                window = 31 if given[0] == 0x1F else 15
                self._stream = libs.isal_zlib.decompressobj(window)
            try:
                found = self._stream.decompress(given, len(buffer))
            except libs.isal_zlib.error as error:  # type: ignore[misc]
                raise ValueError(f"it cannot be decompressed ({error})") from None
            self._waiting = self._stream.unconsumed_tail
            if self._stream.eof:
                self._waiting, self._stream = self._stream.unused_data, None
            elif not (given or found):
                raise ValueError("the file is cut off")
            if found:
                buffer[: len(found)] = found
                return len(found)


def blocks(owner: str, path: str, compressed: bool) -> Iterator[list[Frame]]:
    """Yield a file's frames, in lists that stand for about a megabyte each."""
    block: list[Frame] = []
    crc, number, weight, fault = libs.crc32.iscsi, 0, 0, None
    try:
        with open(path, "rb", buffering=0) as raw:
            size = os.fstat(raw.fileno()).st_size
            file = (
                io.BufferedReader(_Inflated(raw), 1 << 16) if compressed else io.BufferedReader(raw)
            )
            while header := file.read(_HEADER.size):
                length, stored = _HEADER.unpack(header.ljust(_HEADER.size))
                if crc(header[:8]) != _unmasked(stored):
                    raise ValueError(_explain(header, number))
                if length > _MAX_PAYLOAD:
                    raise ValueError(f"a record of {length} bytes is over the limit of 2 GiB")
                payload: bytes | tuple[int, int]
                if compressed or length <= _CARRIED_BYTES:
                    payload = file.read(length) if length <= _TRUSTED_BYTES else _read(file, length)
                else:
                    payload = file.tell(), length
                    file.seek(min(payload[0] + length, size))
                if len(checksum := file.read(4)) < 4:
                    raise ValueError("the file is cut off")
                block.append((path, number, payload, checksum))
                number += 1
                if (weight := weight + length + _FRAME_BYTES) >= _BLOCK_BYTES:
                    yield block
                    block, weight = [], 0
    except (OSError, ValueError) as error:
        fault = RuntimeError(f"{owner}: {path}, row {number}: {error}")
    if block:
        yield block
    if fault:
        raise fault


def _read(file: io.BufferedIOBase, length: int) -> bytes:
    content = io.BytesIO()
    while content.write(file.read(min(length - content.tell(), _TRUSTED_BYTES))):
        pass
    return content.getvalue()


def _explain(header: bytes, number: int) -> str:
    if len(header) < _HEADER.size:
        return "the file is cut off"
    if number:
        return "the record's length is damaged"
    return "this is not a TFRecord file; if it is a compressed one, give compression_type"


def payloads(frames: Iterable[Frame]) -> Iterator[list[bytes]]:
    """Yield the frames' payloads, checked, in lists small enough to be parsed within the cache."""
    crc, size = libs.crc32.iscsi, 0
    found: list[bytes] = []
    for path, _, content, checksum in frames:
        if isinstance(content, tuple):
            content = _read_at(path, *content)
        if crc(content) != _unmasked(int.from_bytes(checksum, "little")):
            raise RuntimeError("the record is damaged: its checksum does not match")
        found.append(content)
        if (size := size + len(content)) >= _PIECE_BYTES:
            yield found
            found, size = [], 0
    if found:
        yield found


def _read_at(path: str, start: int, length: int) -> bytes:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return os.pread(descriptor, length, start)
    finally:
        os.close(descriptor)
