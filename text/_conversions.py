"""Turn text into numbers, and bytes into text and back."""

from typing import Annotated, Any

import numpy as np

from sporeform.core import dtypes, rules
from sporeform.core.deferred import Array
from sporeform.core.operation import Block, operation
from sporeform.text import _encoded, _parsing
from sporeform.text._base import StringOperation
from sporeform.text._calls import shaped_like
from sporeform.text._strings import Strings

_UTF8 = ("utf8", "utf-8")


class _NumberType(rules.MindSporeType):
    wanted = "a MindSpore type for numbers, such as mindspore.int32"

    def check(self, value: Any) -> Any:
        if (found := super().check(value)) in (dtypes.bool_, dtypes.string):
            raise TypeError
        return found


@operation
class ToNumber(StringOperation):
    """Read each string as a decimal number. Anything else in it, but for blanks, is an error.

    Args:
        data_type: The MindSpore type of the result. An integer type drops fractions.

    Examples:
        >>> from sporeform.core.dtypes import int32  # mindspore.int32
        >>> text.ToNumber(int32)([" 12", "-3.9", "1e3"])
        array([  12,   -3, 1000], dtype=int32)
    """

    data_type: Annotated[Any, _NumberType()]

    _elementwise = True

    def _prepare(self) -> None:
        dtype = self.data_type.dtype
        self._read: Any
        if dtype.kind == "f":
            # The limits are where rounding leaves the range. MindSpore lets float16 underflow.
            limits = np.finfo(dtype)
            smallest = np.finfo(np.promote_types(dtype, np.float32)).smallest_normal
            largest = float(limits.max) * (1 + float(limits.eps) / 4)
            self._read, self._limits = _parsing.reals, (float(smallest) * (1 - 2**-25), largest)
        else:
            self._read, self._limits = (
                _parsing.integers,
                (-np.iinfo(dtype).min, np.iinfo(dtype).max),
            )

    def _apply(self, texts: Strings) -> Block:
        try:
            values = self._read(texts, *self._limits)
        except _parsing.Malformed as error:
            position, reason = error.args
            found = texts.tolist()[position][:80]
            raise self._error(f"{found!r} {reason} for {self.data_type}") from None
        return shaped_like(texts, values.astype(self.data_type.dtype, copy=False))


def _require_array(owner: str, array: Any, kind: str, wrong_type: type[Exception]) -> None:
    if not isinstance(array, np.ndarray):
        raise wrong_type(f"{owner}: the input must be a NumPy array, got {type(array).__name__}")
    if array.dtype.kind not in (kind, "O"):
        wanted = "bytes" if kind == "S" else "text"
        raise TypeError(f"{owner}: the input must hold {wanted}, got an array of {array.dtype}")


def to_str(array: Array, encoding: str = "utf8") -> Array:
    """Decode an array of bytes. An array of text is returned as a copy.

    Args:
        array: The array.
        encoding: The name of a Python codec.

    Examples:
        >>> text.to_str(np.array([b"caf\\xc3\\xa9"])).tolist()
        ['café']
    """
    # Scripts from when MindSpore's ops gave bytes call this on their results.
    if isinstance(array, np.ndarray) and array.dtype.kind == "U":
        return array.copy()
    _require_array("to_str", array, "S", TypeError)
    if encoding in _UTF8 and (out := _encoded.decoded(array)) is not None:
        return out
    return np.array([item.decode(encoding) for item in array.ravel().tolist()], "U").reshape(
        array.shape
    )


def to_bytes(array: Array, encoding: str = "utf8") -> Array:
    """Encode an array of text.

    Args:
        array: The array.
        encoding: The name of a Python codec.

    Examples:
        >>> text.to_bytes(np.array(["café"])).tolist()
        [b'caf\\xc3\\xa9']
    """
    _require_array("to_bytes", array, "U", ValueError)
    if encoding in _UTF8 and (out := _encoded.encoded(array)) is not None:
        return out
    return np.array([item.encode(encoding) for item in array.ravel().tolist()], "S").reshape(
        array.shape
    )
