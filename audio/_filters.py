"""Filters that are given by their coefficients."""

import functools
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np

from sporeform.audio._base import FloatOperation, Number, single
from sporeform.audio._copies import computed
from sporeform.audio._recursive import linear_filter
from sporeform.core import rules
from sporeform.core.deferred import Array
from sporeform.core.operation import operation

#: The numerator and the denominator of a transfer function.
Design = tuple[Sequence[float], Sequence[float]]


class _Weights(rules.Items):
    """An empty list passes, because MindSpore refuses it only at the first call."""

    def check(self, value: Any) -> Any:
        return () if isinstance(value, list | tuple) and not value else super().check(value)


Coefficients = Annotated[Sequence[float], _Weights(rules.Real())]


def normalised(design: Design) -> tuple[Array, Array]:
    """Put a design in the kernel's form: divided by a[0], with no needless zeros at the end."""
    b, a = (np.trim_zeros(np.array([w / design[1][0] for w in side]), "b") for side in design)
    return np.append(b, [0.0] * (3 - len(b))), np.append(a, [0.0] * (3 - len(a)))


class Filter(FloatOperation):
    """Base of the linear filters. They start from rest, and return float16 for float16."""

    def _design(self) -> Design:
        raise NotImplementedError

    @functools.cached_property
    def _coefficients(self) -> tuple[Array, Array]:
        return normalised(self._design())

    def _filter(self, waveform: Array) -> Array:
        return computed(linear_filter, waveform, *self._coefficients, True, False)

    def _apply(self, waveform: Array) -> Array:
        out = self._filter(waveform)
        if waveform.itemsize != 2:
            return out
        with np.errstate(over="ignore"):
            return out.astype(np.float16)


@operation
class Biquad(Filter):
    """Apply a second-order filter, and clamp the result to ±1.

    Args:
        b0, b1, b2: The weights of the current input and the two before it.
        a0, a1, a2: The weights of the outputs likewise. `a0` must not be 0.

    Examples:
        >>> audio.Biquad(1, 0, 0, 1, -0.5, 0)(np.array([1.0, 0, 0]))
        array([1.  , 0.5 , 0.25])
    """

    b0: Number
    b1: Number
    b2: Number
    a0: Annotated[float, rules.Where(rules.Real(), single, "other than 0")]
    a1: Number
    a2: Number

    _takes_lists = True

    def _design(self) -> Design:
        weights = [single(w) for w in (self.b0, self.b1, self.b2, self.a0, self.a1, self.a2)]
        return weights[:3], weights[3:]


@operation
class LFilter(Filter):
    """Apply a filter of any order, given by its difference equation.

    Args:
        a_coeffs: The weights of the outputs, newest first. The first must not be 0.
        b_coeffs: As many weights of the inputs.
        clamp: Whether to clamp the result to ±1. Feedback uses the unclamped values.

    Examples:
        >>> audio.LFilter([1, -1], [1, 0], clamp=False)(np.ones(4))
        array([1., 2., 3., 4.])
    """

    a_coeffs: Coefficients
    b_coeffs: Coefficients
    clamp: bool = True

    def _prepare(self) -> None:
        if len(self.a_coeffs) != len(self.b_coeffs):
            lengths = f"{len(self.a_coeffs)} and {len(self.b_coeffs)}"
            raise self._error(f"a_coeffs and b_coeffs differ in length: {lengths}", ValueError)

    def _design(self) -> Design:
        if not self.a_coeffs or not single(self.a_coeffs[0]):
            raise self._error(f"a_coeffs must start with a non-zero weight, got {self.a_coeffs}")
        return [*map(single, self.b_coeffs)], [*map(single, self.a_coeffs)]

    def _filter(self, waveform: Array) -> Array:
        return computed(linear_filter, waveform, *self._coefficients, self.clamp, False)


@operation
class Filtfilt(LFilter):
    """Apply a filter forwards and then backwards, so that it delays nothing.

    The ends are not padded.

    Args:
        a_coeffs: The weights of the outputs, newest first. The first must not be 0.
        b_coeffs: As many weights of the inputs.
        clamp: Whether to clamp the result of the second pass to ±1.

    Examples:
        >>> audio.Filtfilt([1, 0], [0.5, 0.5])(np.array([0.0, 1, 0]))
        array([0.25, 0.5 , 0.25])
    """

    def _filter(self, waveform: Array) -> Array:
        out = computed(linear_filter, waveform, *self._coefficients, False, False)
        linear_filter(out, out, *self._coefficients, self.clamp, True)
        return out
