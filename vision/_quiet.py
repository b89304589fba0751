"""Keep the decoding libraries from writing to stderr, since we raise their faults instead.

Their switches are global, so each is turned off only while some thread is decoding, and then set
back to what it was.
"""

import ctypes
import functools
import importlib
import logging
import re
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from sporeform.core import forking, libs

_PILLOW_WARNINGS = ("ignore", None, Warning, re.compile(r"PIL\."), 0)


class _Muted:
    """A context that threads share: the first to enter calls `mute`, the last undoes it."""

    def __init__(self, mute: Callable[[ExitStack], None]) -> None:
        self._mute, self._undo = mute, ExitStack()
        self._lock, self._users = forking.lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._mute(self._undo)
            self._users += 1

    def __exit__(self, *failure: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._undo.close()


def _mute_opencv(undo: ExitStack) -> None:
    log: Any = getattr(libs.cv2.utils, "logging", libs.cv2)
    undo.callback(log.setLogLevel, log.getLogLevel())
    log.setLogLevel(0)


@functools.cache
def _tiff_handler_setter() -> Callable[[int | None], int | None] | None:
    """Find the switch of the libtiff that Pillow is linked to, which has no Python name."""
    library = ctypes.CDLL(importlib.import_module("PIL._imaging").__file__)
    setter = getattr(library, "TIFFSetErrorHandler", None)
    if setter is not None:
        setter.argtypes, setter.restype = [ctypes.c_void_p], ctypes.c_void_p
    return setter


def _mute_pillow(undo: ExitStack) -> None:
    if set_handler := _tiff_handler_setter():
        undo.callback(set_handler, set_handler(None))
    logger = logging.getLogger("PIL.TiffImagePlugin")
    undo.callback(setattr, logger, "disabled", logger.disabled)
    logger.disabled = True
    # `catch_warnings` would also undo what other threads do to the filters meanwhile.
    filters: Any = warnings.filters
    filters.insert(0, _PILLOW_WARNINGS)
    undo.callback(lambda: _PILLOW_WARNINGS in filters and filters.remove(_PILLOW_WARNINGS))


opencv = _Muted(_mute_opencv)
pillow = _Muted(_mute_pillow)
