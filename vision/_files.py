"""Read, encode and write image files, and measure images."""

import os
from typing import Any

import numpy as np

from sporeform.core import libs, rules
from sporeform.core.deferred import Array, as_array
from sporeform.core.plainfiles import plain_file, write_whole
from sporeform.transforms._strides import dense
from sporeform.vision import _codecs
from sporeform.vision._formats import ImageReadMode, Undecodable

FileName = str | os.PathLike[str]

_PATH, _MODE = rules.FilePath(), rules.Instance(ImageReadMode)
_QUALITY, _LEVEL = rules.Int(1, 100), rules.Int(0, 9)
#: For each EXIF orientation: whether to swap the axes, then the steps down and across.
_UPRIGHT = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}
#: The longest side that libjpeg and libpng write.
_MAX_SIDES = {".jpg": 65_500, ".png": 1_000_000}


def read_file(filename: FileName) -> Array:
    """Return a file's bytes as a 1-D uint8 array.

    Args:
        filename: The file to read.

    Examples:
        >>> vision.write_file("two.bin", np.array([1, 2], np.uint8))
        >>> vision.read_file("two.bin")
        array([1, 2], dtype=uint8)
    """
    return _read("read_file", filename)


def read_image(filename: FileName, mode: ImageReadMode = ImageReadMode.UNCHANGED) -> Array:
    """Read a JPEG, PNG, BMP or TIFF file as an (H, W, C) array. The content decides the format.

    Args:
        filename: The file to read.
        mode: UNCHANGED gives grey, RGB or RGBA at the file's depth, and ignores EXIF orientation as
            `Decode` does. GRAYSCALE and COLOR give uint8, and turn the picture upright.

    Examples:
        >>> vision.write_png("grey.png", np.zeros((2, 4), np.uint8))
        >>> vision.read_image("grey.png").shape
        (2, 4, 1)
        >>> vision.read_image("grey.png", vision.ImageReadMode.COLOR).shape
        (2, 4, 3)
    """
    rules.require("read_image", "mode", mode, _MODE)
    data = _read("read_image", filename)
    try:
        pixels = _codecs.decode(data, mode)
    except Undecodable as error:
        raise RuntimeError(f"read_image: {os.fsdecode(filename)}: {error}") from None
    if mode is ImageReadMode.UNCHANGED or not (
        turn := _UPRIGHT.get(_codecs.exif_orientation(data))
    ):
        return pixels
    swapped, down, across = turn
    if swapped:
        pixels = np.atleast_3d(libs.cv2.transpose(pixels))
    if down == across == 1:
        return pixels
    return np.atleast_3d(libs.cv2.flip(pixels, -1 if down == across else int(across < 0)))


def write_file(filename: FileName, data: Any) -> None:
    """Write bytes to a file that only its owner can read. It appears whole or not at all.

    Args:
        filename: The file to create or replace. Its folder must exist.
        data: A 1-D uint8 array or tensor.

    Examples:
        >>> vision.write_file("black.png", vision.encode_png(np.zeros((2, 2), np.uint8)))
    """
    array = _array("write_file", "data", data)
    if array.ndim != 1 or array.dtype != np.uint8:
        found = f"{array.dtype} of shape {array.shape}"
        raise RuntimeError(f"write_file: data must be a 1-D uint8 array, got {found}")
    _write("write_file", filename, np.ascontiguousarray(array))


def encode_jpeg(image: Any, quality: int = 75) -> Array:
    """Return an image as the bytes of a JPEG file, in a 1-D uint8 array.

    Args:
        image: uint8 pixels of shape (H, W), (H, W, 1) or (H, W, 3).
        quality: From 1 to 100.

    Examples:
        >>> vision.Decode()(vision.encode_jpeg(np.zeros((2, 4), np.uint8))).shape
        (2, 4, 3)
    """
    return _jpeg("encode_jpeg", image, quality)


def write_jpeg(filename: FileName, image: Any, quality: int = 75) -> None:
    """Write the result of `encode_jpeg` as `write_file` does.

    Args:
        filename: The file to create or replace.
        image: uint8 pixels of shape (H, W), (H, W, 1) or (H, W, 3).
        quality: From 1 to 100.

    Examples:
        >>> vision.write_jpeg("black.jpg", np.zeros((8, 8, 3), np.uint8), quality=90)
    """
    _write("write_jpeg", filename, _jpeg("write_jpeg", image, quality))


def encode_png(image: Any, compression_level: int = 6) -> Array:
    """Return an image as the bytes of a PNG file, in a 1-D uint8 array.

    Args:
        image: uint8 pixels of shape (H, W), (H, W, 1) or (H, W, 3).
        compression_level: From 0, for none, to 9.

    Examples:
        >>> vision.Decode()(vision.encode_png(np.array([[7]], np.uint8)))
        array([[[7, 7, 7]]], dtype=uint8)
    """
    return _png("encode_png", image, compression_level)


def write_png(filename: FileName, image: Any, compression_level: int = 6) -> None:
    """Write the result of `encode_png` as `write_file` does.

    Args:
        filename: The file to create or replace.
        image: uint8 pixels of shape (H, W), (H, W, 1) or (H, W, 3).
        compression_level: From 0, for none, to 9.

    Examples:
        >>> vision.write_png("black.png", np.zeros((8, 8, 3), np.uint8))
    """
    _write("write_png", filename, _png("write_png", image, compression_level))


def get_image_size(image: Any) -> list[int]:
    """Return [height, width].

    Args:
        image: An array of shape (H, W) or (..., H, W, C), or a PIL image.

    Examples:
        >>> vision.get_image_size(np.zeros((4, 6, 3)))
        [4, 6]
    """
    return list(_shape("get_image_size", image)[:2])


def get_image_num_channels(image: Any) -> int:
    """Return the number of channels.

    Args:
        image: An array of shape (H, W) or (..., H, W, C), or a PIL image.

    Examples:
        >>> vision.get_image_num_channels(np.zeros((4, 6)))
        1
    """
    return _shape("get_image_num_channels", image)[2]


def _shape(owner: str, image: Any) -> tuple[int, ...]:
    if libs.is_pil(image):
        return image.height, image.width, len(image.getbands())
    shape = _array(owner, "image", image).shape
    if len(shape) < 2:
        raise RuntimeError(f"{owner}: image must have 2 or more axes, got shape {shape}")
    return shape[-3:] if len(shape) > 2 else (*shape, 1)


def _array(owner: str, name: str, value: Any) -> Array:
    if not (isinstance(value, np.ndarray) or hasattr(value, "asnumpy") or libs.is_torch(value)):
        raise TypeError(f"{owner}: {name} must be an array or a tensor, got {type(value).__name__}")
    return value if type(value) is np.ndarray else as_array(value)


def _setting(owner: str, name: str, value: Any, rule: rules.Rule) -> None:
    """Check an encoder's setting. Here MindSpore's error for the wrong range is RuntimeError."""
    try:
        rules.require(owner, name, value, rule)
    except ValueError as error:
        raise RuntimeError(str(error)) from None


def _encoded(owner: str, image: Any, suffix: str, settings: list[int]) -> Array:
    array, max_side = _array(owner, "image", image), _MAX_SIDES[suffix]
    if array.dtype != np.uint8 or array.ndim < 2 or array.shape[2:] not in ((), (1,), (3,)):
        found = f"{array.dtype} of shape {array.shape}"
        raise RuntimeError(f"{owner}: image must be uint8 with 1 or 3 channels, last, got {found}")
    if not array.size or max(array.shape) > max_side:
        raise RuntimeError(f"{owner}: each side must be 1 to {max_side} long, got {array.shape}")
    bgr = dense(array[..., ::-1] if array.ndim == 3 else array)
    return libs.cv2.imencode(suffix, bgr, settings)[1].ravel()


def _jpeg(owner: str, image: Any, quality: int) -> Array:
    _setting(owner, "quality", quality, _QUALITY)
    return _encoded(owner, image, ".jpg", [libs.cv2.IMWRITE_JPEG_QUALITY, quality])


def _png(owner: str, image: Any, level: int) -> Array:
    _setting(owner, "compression_level", level, _LEVEL)
    strategy = [libs.cv2.IMWRITE_PNG_STRATEGY, libs.cv2.IMWRITE_PNG_STRATEGY_RLE]
    return _encoded(owner, image, ".png", [libs.cv2.IMWRITE_PNG_COMPRESSION, level, *strategy])


def _failure(owner: str, verb: str, path: str, error: Exception) -> RuntimeError:
    reason = getattr(error, "strerror", None) or error
    return RuntimeError(f"{owner}: cannot {verb} {path!r}: {reason}")


def _read(owner: str, filename: FileName) -> Array:
    path = rules.require(owner, "filename", filename, _PATH)
    try:
        data = np.empty(plain_file(os.stat(path)).st_size, np.uint8)
        handle, done = os.open(path, os.O_RDONLY), 0
        try:
            while done < len(data) and (count := os.readv(handle, [data.data[done:]])):
                done += count
        finally:
            os.close(handle)
    except (OSError, ValueError) as error:
        raise _failure(owner, "read", path, error) from None
    return data if done == len(data) else data[:done]


def _write(owner: str, filename: FileName, data: Array) -> None:
    path = rules.require(owner, "filename", filename, _PATH)
    try:
        write_whole(path, data.data, 0o600)
    except (OSError, ValueError) as error:
        raise _failure(owner, "write", path, error) from None
