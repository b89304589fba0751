"""Open users' text files: UTF-8, where a leading byte order mark and CR before LF are not data."""

import codecs
from collections.abc import Iterator

BLOCK_BYTES = 1 << 20


def error(owner: str, path: str, line: int, message: str) -> RuntimeError:
    """Return the exception for a fault in line number `line`, counted from 1."""
    return RuntimeError(f"{owner}: {path}, line {line}: {message}")


def blocks(owner: str, path: str, size: int = BLOCK_BYTES) -> Iterator[tuple[int, bytes]]:
    """Yield runs of whole lines of about `size` bytes, each with the number of its first line.

    Every run is valid UTF-8, and each of its lines ends with a bare LF.

    Raises:
        RuntimeError: If the file cannot be read or is not UTF-8. The message starts with `owner`.
    """
    line = 1
    try:
        with open(path, "rb") as file:
            while block := file.read(size) + file.readline():
                if line == 1:
                    block = block.removeprefix(codecs.BOM_UTF8)
                    # In a file without any LF, CR is what ends the lines.
                    block = block if b"\n" in block else block.replace(b"\r", b"\n")
                if not block:
                    return
                if not block.endswith(b"\n"):
                    block += b"\n"
                if b"\r" in block:
                    block = block.replace(b"\r\n", b"\n")
                _check_encoding(owner, path, line, block)
                yield line, block
                line += block.count(b"\n")
    except OSError as failure:
        raise RuntimeError(f"{owner}: cannot read {path}: {failure.strerror}") from None


def lines(owner: str, path: str) -> Iterator[tuple[int, str]]:
    """Yield every line, blank ones too, with its number and without its ending."""
    for first, block in blocks(owner, path):
        yield from enumerate(block.decode().split("\n")[:-1], first)


def _check_encoding(owner: str, path: str, first_line: int, block: bytes) -> None:
    try:
        if not block.isascii():
            block.decode()
    except UnicodeDecodeError as failure:
        line = first_line + block.count(b"\n", 0, failure.start)
        message = f"byte {block[failure.start]:#04x} is not UTF-8; save the file as UTF-8"
        raise error(owner, path, line, message) from None
