"""Odd inputs and extreme arguments, derived from a valid call of an op."""

import dataclasses
import enum

import numpy as np

from sporeform.core.operation import arguments_of

DTYPES = [*"?BbHhIiQqefd", ">u2", ">f4", ">f8", "U3", "S3", "c8", "O"]
EXTENTS = [0, 1, 1, 2, 3, 3, 4, 5, 17, 33, 70]
NUMBERS = [0, 1, -1, 2, 3, 255, 256, 2**24, 2**31 - 1, 2**31, 2**64, -(2**31)]
NUMBERS += [0.0, 0.5, 1.0, -0.5, 1e-30, 1e-7, 360.0, 1e7, 1e38, float("nan"), float("inf")]
TEXTS = ["", " ", "a\0b", "\ud800", "é天😀" * 40, "[CLS] ##", "1e999", "-0", "\r\n", "(" * 50]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def odd_shape(rng, shape):
    shape = [pick(rng, EXTENTS) if rng.random() < 0.4 else extent for extent in shape]
    change = rng.integers(8)
    if change == 0 and shape:
        shape.pop(rng.integers(len(shape)))
    elif change == 1:
        shape.insert(rng.integers(len(shape) + 1), pick(rng, EXTENTS[:7]))
    return shape


def odd_array(rng, like):
    """Return an array with some of `like`'s traits, in an odd layout."""
    if like.dtype.kind == "U" and rng.random() < 0.7:
        return np.resize([pick(rng, TEXTS) for _ in range(5)], odd_shape(rng, like.shape))
    shape = odd_shape(rng, like.shape)
    dtype = np.dtype(pick(rng, DTYPES) if rng.random() < 0.4 else like.dtype)
    if like.dtype == dtype and rng.random() < 0.5:
        array = np.resize(like, shape)
    else:
        array = np.asarray(rng.integers(0, pick(rng, [2, 9, 256]), shape)).astype(dtype)
    if dtype.kind == "f" and array.size and rng.random() < 0.4:
        array.flat[rng.integers(array.size, size=3)] = pick(rng, [np.nan, np.inf, -np.inf, -6e4])
    layout = rng.integers(7) if array.ndim and dtype.kind != "O" else None
    if layout == 0:
        return np.flip(array, rng.integers(array.ndim))
    if layout == 1:
        return np.asfortranarray(array)
    if layout == 2:
        return np.repeat(array, 2, -1)[..., ::2]
    if layout == 3:
        return np.broadcast_to(array[:1], array.shape)
    if layout == 4:
        return np.frombuffer(b"\0" + array.tobytes(), dtype, offset=1).reshape(shape)
    return array


def odd_inputs(rng, inputs):
    from PIL import Image

    def odd(value):
        if isinstance(value, Image.Image) and rng.random() < 0.7:
            size = pick(rng, EXTENTS), pick(rng, EXTENTS)
            return Image.new(pick(rng, ["RGB", "RGB", "L", "RGBA", "P", "1", "F", "I;16"]), size, 1)
        if isinstance(value, bytes):
            content = np.frombuffer(value, np.uint8).copy()
            content[rng.integers(len(content), size=2)] = rng.integers(256, size=2)
            return content[: pick(rng, [None, None, rng.integers(len(content))])]
        return odd_array(rng, np.asarray(value)) if rng.random() < 0.85 else value

    return [odd(value) for value in inputs]


def odd_argument(rng, value):
    if isinstance(value, enum.Enum):
        return pick(rng, list(type(value)))
    if isinstance(value, bool):
        return not value
    if isinstance(value, tuple | list):
        return type(value)(odd_argument(rng, v) if rng.random() < 0.6 else v for v in value)
    if isinstance(value, np.ndarray):
        return odd_array(rng, value)
    if isinstance(value, str):
        return pick(rng, TEXTS)
    return pick(rng, NUMBERS) if value is None or isinstance(value, int | float) else value


def odd_arguments(rng, op):
    """Return an op's arguments, one or two of them replaced."""
    if not dataclasses.is_dataclass(op) or not (names := list(arguments_of(type(op)))):
        return {}
    arguments = {name: getattr(op, name) for name in names}
    for name in (pick(rng, names) for _ in range(rng.integers(1, 3))):
        arguments[name] = odd_argument(rng, arguments[name])
    return arguments
