"""Ops that write a constant into an array, or compare with one."""

import math
from typing import Annotated, Any

import numpy as np

from sporeform.core import dtypes, limits, rules
from sporeform.core.deferred import Array, Deferred
from sporeform.core.enums import IntChoice
from sporeform.core.operation import Block, TensorOperation, operation
from sporeform.core.streams import Streams
from sporeform.transforms._strides import dense

Constant = str | bytes | bool | int | float

CONSTANT = rules.Where(
    rules.Instance(str, bytes, bool, int, float),
    lambda value: not isinstance(value, int) or -(2**63) <= value < 2**64,
    "and within 64 bits if an integer",
)
#: From this many bytes, `PadEnd` does not fill the part that it overwrites, if that is most.
_WORTH_SPARING = 1 << 17


class Relational(IntChoice):
    """The comparison that `Mask` makes: ==, !=, >, >=, < or <=.

    Examples:
        >>> transforms.Mask(transforms.Relational.LT, 2)([1, 2])
        array([ True, False])
    """

    EQ = 0
    NE = 1
    GT = 2
    GE = 3
    LT = 4
    LE = 5


_COMPARISONS = (np.equal, np.not_equal, np.greater, np.greater_equal, np.less, np.less_equal)


def _cast(number: float, dtype: np.dtype[Any]) -> Array:
    with np.errstate(over="ignore", invalid="ignore"):
        return np.array(number).astype(dtype)


class _Filling(TensorOperation):
    def _prepare(self) -> None:
        self._elements: dict[np.dtype[Any], Array] = {}

    def _filled(self, shape: tuple[int, ...], dtype: np.dtype[Any], value: Constant) -> Array:
        """Return an array of `value`, cast as C does. Text gets the width that it needs."""
        element = self._elements.get(dtype)
        if element is None:
            element = self._elements[dtype] = self._element(dtype, value)
        out = np.empty(shape, element.dtype)
        out.fill(element)
        return out

    def _element(self, dtype: np.dtype[Any], value: Constant) -> Array:
        if isinstance(value, str | bytes):
            text = np.array(value)
            if text.dtype.kind == dtype.kind:
                return text.astype(np.promote_types(text.dtype, dtype))
        elif dtype.kind in "bf" or (dtype.kind in "iu" and math.isfinite(value)):
            return _cast(value, dtype)
        raise self._error(f"an array of {dtype} cannot hold {value!r}")


@operation
class Fill(_Filling):
    """Set every element to one value, keeping the shape and type.

    Args:
        fill_value: A number, which is cast to the input's type, or text for an array of text.

    Examples:
        >>> transforms.Fill(7)(np.zeros(3, np.uint8))
        array([7, 7, 7], dtype=uint8)
    """

    fill_value: Annotated[Constant, CONSTANT]

    _elementwise = True

    def _apply(self, array: Array) -> Array:
        return self._filled(array.shape, array.dtype, self.fill_value)


@operation
class PadEnd(_Filling):
    """Pad or cut the end of each axis to a given length. A scalar stays as it is.

    Args:
        pad_shape: One length per axis. None leaves that axis alone.
        pad_value: What the padding holds. By default, zero or empty text.

    Examples:
        >>> transforms.PadEnd([1, 3], -1)([[1, 2], [3, 4]])
        array([[ 1,  2, -1]])
    """

    pad_shape: Annotated[
        list[int | None] | tuple[int | None, ...], rules.Items(rules.OrNone(rules.Int(1)))
    ]
    pad_value: Annotated[Constant | None, rules.OrNone(CONSTANT)] = None

    def _apply(self, array: Array) -> Array:
        return self._padded(array, ())

    def _run_block(self, block: Block, rngs: Streams) -> Block | None:
        length, *others = self.pad_shape
        if length and not others and isinstance(block, Deferred):
            padded = block.pad_end(length, self._blank)
            if padded is not None:
                return padded
        return self._padded(self._accept(block), (None,))

    def _blank(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
        limits.bounded(self._name, shape)
        if self.pad_value is None:
            return np.zeros(shape, dtype)
        return self._filled(shape, dtype, self.pad_value)

    def _padded(self, array: Array, rows: tuple[None, ...]) -> Array:
        if array.ndim == len(rows):
            return array
        wanted = (*rows, *self.pad_shape)
        if array.ndim != len(wanted):
            raise self._error(
                f"pad_shape {list(self.pad_shape)} needs as many axes, got shape {array.shape}"
            )
        shape, kept = [], []
        for length, new_length in zip(array.shape, wanted, strict=True):
            shape.append(new_length := new_length or length)
            kept.append(slice(length if length < new_length else new_length))
        part = dense(array[window := tuple(kept)])
        if part.nbytes < _WORTH_SPARING or 8 * part.size < 7 * math.prod(shape):
            out = self._blank(tuple(shape), array.dtype)
        else:
            blank = self._blank((), array.dtype)
            out = np.empty(limits.bounded(self._name, tuple(shape)), blank.dtype)
            for axis, length in enumerate(part.shape):
                out[(*kept[:axis], slice(length, None))] = blank
        out[window] = part
        return out


@operation
class Mask(TensorOperation):
    """Compare every element with a constant.

    Numbers are compared by value, except that a float constant is first rounded to a float input's
    precision, so that 0.1 equals float32 0.1.

    Args:
        operator: The comparison, with the element on its left.
        constant: A number, or text for an array of text.
        dtype: The MindSpore type of the result.

    Examples:
        >>> transforms.Mask(transforms.Relational.GE, 1.5)([1, 2, 3])
        array([False,  True,  True])
    """

    operator: Relational
    constant: Annotated[Constant, CONSTANT]
    dtype: Annotated[
        Any, rules.Where(rules.MindSporeType(), lambda kind: kind is not dtypes.string, "not text")
    ] = dtypes.bool_

    _elementwise = True

    def _prepare(self) -> None:
        self._compare = _COMPARISONS[self.operator]
        self._operands: dict[np.dtype[Any], tuple[Any, np.dtype[Any]]] = {}

    def _operand(self, dtype: np.dtype[Any]) -> tuple[Any, np.dtype[Any]]:
        """Return the constant, and the type in which comparing with it loses nothing."""
        constant = self.constant
        if isinstance(constant, str | bytes) != (dtype.kind in "SU"):
            raise self._error(f"cannot compare an array of {dtype} with {constant!r}")
        if isinstance(constant, str):
            return constant.encode() if dtype.kind == "S" else constant, dtype
        if isinstance(constant, bytes):
            return constant.decode(
                errors="surrogateescape"
            ) if dtype.kind == "U" else constant, dtype
        narrowed = _cast(constant, dtype)
        rounded = dtype.kind == "f" and isinstance(constant, float) and np.isfinite(narrowed)
        if rounded or narrowed.item() == constant:
            return narrowed, dtype
        wide = np.dtype(np.longdouble if dtype.itemsize == 8 else np.float64)
        return _cast(constant, wide), wide

    def _apply(self, array: Array) -> Array:
        found = self._operands.get(array.dtype)
        if found is None:
            found = self._operands[array.dtype] = self._operand(array.dtype)
        constant, common = found
        mask = self._compare(dense(array).astype(common, copy=False), constant)
        return np.asarray(mask, self.dtype.dtype)
