"""Large libraries, imported when first used: ``libs.cv2.resize(...)``."""

import sys
from typing import TYPE_CHECKING, Any, TypeGuard

from sporeform.core import forking
from sporeform.core.imports import on_demand

if TYPE_CHECKING:
    import sqlite3 as sqlite3

    import cv2 as cv2
    import msgpack as msgpack
    import simplejpeg as simplejpeg
    from fastcrc import crc32 as crc32
    from isal import isal_zlib as isal_zlib
    from PIL import Image as Image
    from PIL import ImageEnhance as ImageEnhance
    from PIL import ImageOps as ImageOps

_load = on_demand(
    globals(),
    {
        "crc32": "fastcrc.crc32",
        "cv2": "cv2",
        "isal_zlib": "isal.isal_zlib",
        "msgpack": "msgpack",
        "simplejpeg": "simplejpeg",
        "sqlite3": "sqlite3",
        "Image": "PIL.Image",
        "ImageEnhance": "PIL.ImageEnhance",
        "ImageOps": "PIL.ImageOps",
    },
)


def __getattr__(name: str) -> Any:
    try:
        with forking.importing:
            return _load(name)
    except ImportError as error:
        if name != "cv2":
            raise
        raise ImportError(
            f"OpenCV did not load ({error}). It needs libGL, which slim containers lack: run "
            "'apt-get install libgl1 libglib2.0-0', or replace the package opencv-python with "
            "opencv-python-headless."
        ) from error


def is_pil(value: object) -> TypeGuard["Image.Image"]:
    """Tell whether `value` is a PIL image, without importing Pillow."""
    # Another thread may be half-way through importing the module.
    return isinstance(value, getattr(sys.modules.get("PIL.Image"), "Image", ()))


def is_torch(value: object) -> bool:
    """Tell whether `value` is a PyTorch tensor, without importing PyTorch."""
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))
