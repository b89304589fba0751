"""What the audio ops share: the checks on their input, and the limits on their arguments."""

from collections.abc import Callable
from ctypes import c_float
from typing import Annotated, Any, ClassVar, TypeVar

import numpy as np

from sporeform.audio._copies import as_floats
from sporeform.audio._enums import BorderType
from sporeform.core import libs, rules
from sporeform.core.deferred import Array, Deferred
from sporeform.core.operation import Block, TensorOperation
from sporeform.core.streams import Streams

POSITIVE = rules.Real(0, ends="(]")
NON_NEGATIVE = rules.Real(0)
#: The longest window, filter or lag, in samples. Kernels hold 32 of them in working memory.
LONGEST_WINDOW = 2**18

Number = Annotated[float, rules.Real()]
Positive = Annotated[float, POSITIVE]
NonNegative = Annotated[float, NON_NEGATIVE]
Count = Annotated[int, rules.Int(0)]
Size = Annotated[int, rules.Int(1)]
OptionalCount = Annotated[int | None, rules.OrNone(rules.Int(0))]
OptionalSize = Annotated[int | None, rules.OrNone(rules.Int(1))]
WindowLength = Annotated[int, rules.Int(1, LONGEST_WINDOW)]

#: The kernels' numbers for the borders.
BORDERS = {border: number for number, border in enumerate(BorderType)}

FLOAT32, FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)
_READ_IN_PLACE = frozenset((FLOAT32, FLOAT64, np.dtype(np.int16), np.dtype(np.int32)))
_Table = TypeVar("_Table")


def single(value: float) -> float:
    """Round to float32, as MindSpore does with every real argument."""
    return c_float(value).value


def from_decibels(level: float) -> float:
    """Return the ratio of amplitudes for a gain in decibels."""
    return 10 ** min(single(level) / 20, 300)


def working_type(array: Array) -> np.dtype[Any]:
    return FLOAT64 if array.dtype.char == "d" else FLOAT32


def as_rows(waveform: Array) -> Array:
    """Flatten the leading axes for the kernels that cast and gather as they read."""
    if waveform.dtype not in _READ_IN_PLACE or not waveform.flags.aligned:
        waveform = as_floats(waveform)
    return waveform if waveform.ndim == 2 else waveform.reshape(-1, waveform.shape[-1])


class PerType(dict[np.dtype[Any], _Table]):
    """Tables that are made once for each working type, when first needed."""

    def __init__(self, make: Callable[[np.dtype[Any]], _Table]) -> None:
        self.make = make

    def __missing__(self, dtype: np.dtype[Any]) -> _Table:
        return self.setdefault(dtype, self.make(dtype))


class AudioTensorOperation(TensorOperation):
    """Base class of the audio ops.

    They keep float64, and cast other numbers to float32 without scaling them.

    Examples:
        >>> isinstance(audio.Gain(), audio.AudioTensorOperation)
        True
    """

    #: The names of the last axes. Any others are kept, and treated one by one.
    _axes: ClassVar[tuple[str, ...]] = ("time",)
    _takes_lists: ClassVar[bool] = False
    _elementwise = True

    def _from_user(self, value: Any) -> Any:
        if isinstance(value, np.ndarray) or (self._takes_lists and isinstance(value, list)):
            return value
        if libs.is_torch(value):
            return self._as_array(value)
        raise self._error(f"the input must be a NumPy array, got {type(value).__name__}", TypeError)

    def _accept(self, value: Any) -> Any:
        if type(value) is not np.ndarray:
            if isinstance(value, self._extends):
                return value
            value = self._as_array(value)
        if value.ndim < len(self._axes) or not value.size:
            raise self._shape_error(value)
        if value.dtype.kind != "f":
            if self._as_array(value).dtype.kind in "SU":
                raise self._error(f"the input must be numbers, got text ({value.dtype})")
            self._check_integers(value)
        return value

    def _shape_error(self, value: Array) -> Exception:
        wanted = ", ".join(("...", *self._axes))
        return self._error(f"the input must be a non-empty ({wanted}), got shape {value.shape}")

    def _check_integers(self, value: Array) -> None:
        """Refuse integer input that the op would spoil."""

    def _run_block(self, block: Block, rngs: Streams) -> Block | None:
        if self._random or not self._elementwise:
            return None
        layout = block.layout() if isinstance(block, Deferred) else (block.shape,)
        # The axis that counts rows must not stand in for one that the rows lack.
        if layout is None or len(layout[0]) <= len(self._axes):
            return None
        return super()._run_block(block, rngs)


class FullScaleOperation(AudioTensorOperation):
    """Base of the ops that take ±1 to be the loudest sample."""

    def _check_integers(self, value: Array) -> None:
        low, high = int(value.min()), int(value.max())
        if low < -1 or high > 1:
            raise self._error(
                f"samples must lie within ±1, got {value.dtype} from {low} to {high}. Scale them "
                "first: for 16-bit audio, waveform.astype(np.float32) / 32768"
            )


class FloatOperation(AudioTensorOperation):
    """Base of the ops that take no integers."""

    def _check_integers(self, value: Array) -> None:
        raise self._error(f"the input must be float16, float32 or float64, got {value.dtype}")


class ComplexOperation(AudioTensorOperation):
    """Base of the ops on complex numbers, which are pairs along the last axis."""

    _axes: ClassVar[tuple[str, ...]] = ("2",)

    def _accept(self, value: Any) -> Any:
        value = AudioTensorOperation._accept(self, value)
        if value.shape[-1] != 2:
            raise self._shape_error(value)
        return value
