"""Ops on spectrograms and features: decibels, parts of complex numbers, deltas and means."""

import math
from typing import Annotated

import numpy as np

from sporeform.audio import _phases, _pointwise, _sliding
from sporeform.audio._base import (
    BORDERS,
    LONGEST_WINDOW,
    AudioTensorOperation,
    ComplexOperation,
    Count,
    NonNegative,
    Number,
    Positive,
    single,
)
from sporeform.audio._copies import as_floats, computed
from sporeform.audio._enums import BorderType, ScaleType
from sporeform.audio._stft import Spectra
from sporeform.core import rules
from sporeform.core.deferred import Array
from sporeform.core.operation import operation

_SMALLEST = float(np.finfo(np.float32).tiny)


@operation
class AmplitudeToDB(AudioTensorOperation):
    """Convert a spectrogram to decibels.

    Args:
        stype: Whether the input is power or magnitude.
        ref_value: The input that gives 0 dB.
        amin: Smaller inputs count as this.
        top_db: How far the result may fall below its maximum over the last three axes. Channels
            therefore share one floor, and so do the clips of a ``(batch, freq, time)`` array.

    Examples:
        >>> audio.AmplitudeToDB()(np.array([[100.0, 1.0, 0.0]])).round(3)
        array([[ 20.,   0., -60.]])
    """

    stype: ScaleType = ScaleType.POWER
    ref_value: Positive = 1.0
    amin: Positive = 1e-10
    top_db: Positive = 80.0

    _axes = ("freq", "time")
    _extends = (Spectra,)
    _elementwise = False

    def _prepare(self) -> None:
        multiplier, amin = 10 if self.stype is ScaleType.POWER else 20, max(self.amin, _SMALLEST)
        self._settings = multiplier, amin, max(amin, single(self.ref_value)), single(self.top_db)

    def _convert(self, src: Array, out: Array) -> None:
        _pointwise.decibels(src, out, math.prod(src.shape[-3:]), *self._settings)

    def _apply(self, value: Array | Spectra) -> Array:
        if not isinstance(value, Spectra):
            return computed(self._convert, value)
        out = value.array()
        self._convert(out, out)
        return out


@operation
class DBToAmplitude(AudioTensorOperation):
    """Convert decibels back to power or magnitude.

    Args:
        ref: The result for 0 dB.
        power: 1 for power, 0.5 for magnitude.

    Examples:
        >>> audio.DBToAmplitude(1, 0.5)(np.array([0.0, 20.0])).round(3)
        array([ 1., 10.])
    """

    ref: Number
    power: Number

    def _prepare(self) -> None:
        self._settings = single(self.power) / 10, single(self.ref)

    def _apply(self, decibels: Array) -> Array:
        return computed(_pointwise.power_of_ten, decibels, *self._settings)


@operation
class Angle(ComplexOperation):
    """Take the angles of complex numbers, ``(..., 2)``, in radians.

    Examples:
        >>> audio.Angle()(np.array([[1.0, 0.0], [0.0, 1.0]])).round(3)
        array([0.   , 1.571])
    """

    def _apply(self, pairs: Array) -> Array:
        return _phases.polar(pairs, None, True)[0]


@operation
class ComplexNorm(ComplexOperation):
    """Take the magnitudes of complex numbers, ``(..., 2)``.

    Args:
        power: The exponent of the magnitude.

    Examples:
        >>> audio.ComplexNorm()(np.array([[3.0, 4.0]]))
        array([5.])
    """

    power: NonNegative = 1.0

    def _apply(self, pairs: Array) -> Array:
        return _phases.polar(pairs, self.power, False)[0]


@operation
class Magphase(ComplexOperation):
    """Split complex numbers, ``(..., 2)``, into two columns: magnitudes and angles.

    Args:
        power: The exponent of the magnitude.

    Examples:
        >>> audio.Magphase()(np.array([[2.0, 0.0]]))
        (array([2.]), array([0.]))
    """

    power: NonNegative = 1.0

    _elementwise = False

    def _apply(self, pairs: Array) -> tuple[Array, ...]:
        return _phases.polar(pairs, self.power, True)


@operation
class ComputeDeltas(AudioTensorOperation):
    """Find the slope over time of each feature in ``(..., freq, time)``.

    Args:
        win_length: The number of frames to fit, 3 or more. An even one acts as the odd one below.
        pad_mode: How to extend the ends.

    Examples:
        >>> audio.ComputeDeltas(3)(np.array([[0.0, 1, 2, 3]]))
        array([[0.5, 1. , 1. , 0.5]])
    """

    win_length: Annotated[int, rules.Int(3, LONGEST_WINDOW)] = 5
    pad_mode: BorderType = BorderType.EDGE

    _axes = ("freq", "time")

    def _apply(self, features: Array) -> Array:
        reach = (self.win_length - 1) // 2
        return computed(_sliding.deltas, as_floats(features), reach, BORDERS[self.pad_mode])


@operation
class SlidingWindowCmn(AudioTensorOperation):
    """Subtract a moving mean from each feature of ``(..., time, feature)``, as Kaldi does.

    An input of shape ``(1, n)`` comes back as ``(n,)``.

    Args:
        cmn_window: The number of frames to average.
        min_cmn_window: The least number at the start, unless the window is centred.
        center: Whether the window is centred on each frame instead of ending there.
        norm_vars: Whether to divide by the standard deviation too. Constant features give 0.

    Examples:
        >>> audio.SlidingWindowCmn()(np.array([[1.0, 5], [3, 5]]))
        array([[-1.,  0.],
               [ 1.,  0.]])
    """

    cmn_window: Count = 600
    min_cmn_window: Count = 100
    center: bool = False
    norm_vars: bool = False

    _axes = ("time", "feature")
    _elementwise = False

    def _prepare(self) -> None:
        if self.center and not self.cmn_window:
            raise self._error("a centred cmn_window must be 1 or more, got 0", ValueError)

    def _apply(self, features: Array) -> Array:
        settings = self.cmn_window, self.min_cmn_window, self.center, self.norm_vars
        out = computed(_sliding.normalise, as_floats(features), *settings)
        return out[0] if out.shape[:-1] == (1,) else out
