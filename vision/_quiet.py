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
from typing import Any

from sporeform.core import forking, libs

Undo = Callable[[], object]

_PILLOW_WARNINGS = ("ignore", None, Warning, re.compile(r"PIL\."), 0)


class _Muted:
    """A context that threads share: the first to enter calls `mute`, the last undoes it."""

    def __init__(self, mute: Callable[[], Undo]) -> None:
        self._mute = mute
        self._lock, self._users = forking.lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._undo = self._mute()
            self._users += 1

    def __exit__(self, *failure: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._undo()


def _mute_opencv() -> Undo:
    log: Any = getattr(libs.cv2.utils, "logging", libs.cv2)
    level = log.getLogLevel()
    log.setLogLevel(0)
    return lambda: log.setLogLevel(level)


@functools.cache
def _tiff_handler_setter() -> Callable[[int | None], int | None]:
    """Find the switch of the libtiff that Pillow is linked to, which has no Python name."""
    library = ctypes.CDLL(importlib.import_module("PIL._imaging").__file__)
    if not hasattr(library, "TIFFSetErrorHandler"):
        return lambda handler: None
    return ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)(("TIFFSetErrorHandler", library))


def _mute_pillow() -> Undo:
    handler = _tiff_handler_setter()(None)
    logger = logging.getLogger("PIL.TiffImagePlugin")
    disabled, logger.disabled = logger.disabled, True
    # `catch_warnings` would also undo what other threads do to the filters meanwhile.
    filters: Any = warnings.filters
    filters.insert(0, _PILLOW_WARNINGS)

    def undo() -> None:
        _tiff_handler_setter()(handler)
        logger.disabled = disabled
        if _PILLOW_WARNINGS in filters:
            filters.remove(_PILLOW_WARNINGS)

    return undo


opencv = _Muted(_mute_opencv)
pillow = _Muted(_mute_pillow)
