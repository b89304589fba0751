"""Write a file whole or not at all."""

import contextlib
import os
import stat
from collections.abc import Iterator
from typing import BinaryIO

#: A glob for the drafts that a killed process leaves behind.
DRAFTS = "." + "[0-9a-f]" * 16


def plain_file(status: os.stat_result) -> os.stat_result:
    """Refuse pipes, which could block, and devices, which writing would replace."""
    if not stat.S_ISREG(status.st_mode):
        raise OSError("it is not a plain file")
    return status


def _open_draft(path: str, mode: int) -> tuple[int, str, str]:
    """Return a new hidden file's handle and path, and the path that it is to take."""
    try:
        if stat.S_ISLNK((status := os.lstat(path)).st_mode):
            status = os.stat(path := os.path.realpath(path))
        if not plain_file(status).st_mode & 0o222:
            raise OSError("it is read-only")
    except FileNotFoundError:
        pass
    draft = f"{path[: path.rfind(os.sep) + 1]}.{os.urandom(8).hex()}"
    return os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), draft, path


@contextlib.contextmanager
def whole_file(path: str, mode: int = 0o666) -> Iterator[BinaryIO]:
    """Open a hidden draft, and then rename it to `path`, or to the file that `path` links to."""
    handle, draft, path = _open_draft(path, mode)
    try:
        with open(handle, "wb") as file:
            yield file
        os.replace(draft, path)
    except BaseException:
        os.unlink(draft)
        raise


def write_whole(path: str, content: bytes | memoryview, mode: int = 0o666) -> None:
    """Make `content` the whole of a `whole_file`. A file object would add half to the time."""
    handle, draft, path = _open_draft(path, mode)
    try:
        try:
            while content:
                content = memoryview(content).cast("B")[os.write(handle, content) :]
        finally:
            os.close(handle)
        os.replace(draft, path)
    except BaseException:
        os.unlink(draft)
        raise
