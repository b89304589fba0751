"""Ops that change each sample's level."""

import functools
import math
from collections.abc import Callable
from typing import Annotated

import numpy as np

from sporeform.audio import _pointwise
from sporeform.audio._base import (
    NON_NEGATIVE,
    POSITIVE,
    AudioTensorOperation,
    Count,
    FullScaleOperation,
    Number,
    from_decibels,
    single,
    working_type,
)
from sporeform.audio._copies import as_floats, computed, scale_runs
from sporeform.audio._enums import DensityFunction, FadeShape, GainType
from sporeform.core import rules
from sporeform.core.deferred import Array
from sporeform.core.operation import operation
from sporeform.core.streams import Stream

Percentage = Annotated[float, rules.Real(0, 100)]
Channels = Annotated[int, rules.Int(2)]

_FADES: dict[FadeShape, Callable[[Array], Array]] = {
    FadeShape.LINEAR: lambda t: t,
    FadeShape.QUARTER_SINE: lambda t: np.sin(t * np.pi / 2),
    FadeShape.HALF_SINE: lambda t: (1 - np.cos(t * np.pi)) / 2,
    FadeShape.LOGARITHMIC: lambda t: np.log10(0.1 + t) + 1,
    FadeShape.EXPONENTIAL: lambda t: 2 ** (t - 1) * t,
}
_SAMPLES_ADDED = {DensityFunction.TPDF: 0, DensityFunction.RPDF: 1, DensityFunction.GPDF: 7}


@operation
class Gain(AudioTensorOperation):
    """Amplify or attenuate, without clamping.

    Args:
        gain_db: In decibels.

    Examples:
        >>> audio.Gain(20)(np.array([0.5, -0.25]))
        array([ 5. , -2.5])
    """

    gain_db: Number = 1.0

    def _prepare(self) -> None:
        self._ratio = from_decibels(self.gain_db)

    def _apply(self, waveform: Array) -> Array:
        return computed(_pointwise.scale, waveform, self._ratio, math.inf)


@operation
class Vol(FullScaleOperation):
    """Change the volume, and clamp the result to ±1.

    Args:
        gain: A ratio of amplitudes, a ratio of powers, or decibels.
        gain_type: Which of the three.

    Examples:
        >>> audio.Vol(3)(np.array([0.5, -0.25]))
        array([ 1.  , -0.75])
    """

    gain: Number
    gain_type: GainType = GainType.AMPLITUDE

    def _prepare(self) -> None:
        if self.gain_type is GainType.DB:
            self._ratio = from_decibels(self.gain)
        elif self.gain_type is GainType.POWER:
            self._ratio = math.sqrt(single(rules.require(self._name, "gain", self.gain, POSITIVE)))
        else:
            self._ratio = single(rules.require(self._name, "gain", self.gain, NON_NEGATIVE))

    def _apply(self, waveform: Array) -> Array:
        return computed(_pointwise.scale, waveform, self._ratio, 1)


@operation
class Contrast(FullScaleOperation):
    """Make a waveform sound louder, by a curve like a compressor's.

    Args:
        enhancement_amount: From 0 to 100. Even 0 bends the curve.

    Examples:
        >>> audio.Contrast()(np.array([0.25, 1.0])).round(3)
        array([0.473, 1.   ])
    """

    enhancement_amount: Percentage = 75.0

    def _apply(self, waveform: Array) -> Array:
        return computed(_pointwise.contrast, waveform, self.enhancement_amount / 750)


@operation
class DCShift(FullScaleOperation):
    """Add a constant, and clamp the result to ±1.

    Args:
        shift: From -2 to 2.
        limiter_gain: A small number, such as 0.05, that holds peaks back before they clip. None, 0
            and the value of `shift` all mean no limiter.

    Examples:
        >>> audio.DCShift(0.5)(np.array([0.25, 0.75]))
        array([0.75, 1.  ])
    """

    shift: Annotated[float, rules.Real(-2, 2)]
    limiter_gain: Annotated[float | None, rules.OrNone(rules.Real())] = None

    def _prepare(self) -> None:
        shift, gain = single(self.shift), single(self.limiter_gain or 0)
        self._settings = shift, math.inf, 0.0
        if shift and gain not in (0, shift):
            room = abs(shift) - gain
            self._settings = shift, 1 - room, gain / room if room else math.inf

    def _apply(self, waveform: Array) -> Array:
        return computed(_pointwise.shift, waveform, *self._settings)


@operation
class Fade(AudioTensorOperation):
    """Fade in and out. Where the two overlap, they multiply.

    Args:
        fade_in_len, fade_out_len: In samples.
        fade_shape: The curve.

    Examples:
        >>> audio.Fade(3, 2)(np.ones(6))
        array([0. , 0.5, 1. , 1. , 1. , 0. ])
    """

    fade_in_len: Count = 0
    fade_out_len: Count = 0
    fade_shape: FadeShape = FadeShape.LINEAR

    @functools.cached_property
    def _ramps(self) -> dict[str, list[Array]]:
        times = np.linspace(0, 1, self.fade_in_len), np.linspace(1, 0, self.fade_out_len)
        ramps = [_FADES[self.fade_shape](t).clip(0, 1) for t in times]
        return {"d": ramps, "f": [ramp.astype(np.float32) for ramp in ramps]}

    def _apply(self, waveform: Array) -> Array:
        longer, length = max(self.fade_in_len, self.fade_out_len), waveform.shape[-1]
        if longer > length:
            raise self._error(f"a fade of {longer} samples is longer than the clip, of {length}")
        if not longer:
            return waveform
        rising, falling = self._ramps[working_type(waveform).char]
        out = computed(scale_runs, waveform, length, 0, rising)
        scale_runs(out, out, length, length - self.fade_out_len, falling)
        return out


@operation
class Dither(AudioTensorOperation):
    """Round to the levels of 16-bit audio, after adding less than a level of dither.

    Args:
        density_function: TPDF adds a triangle as long as the clip, and is not random. RPDF adds a
            randomly chosen sample, in levels, and GPDF the sum of seven.
        noise_shaping: Whether to add each sample's rounding error to the next sample.

    Examples:
        >>> audio.Dither()(np.array([0.5, 0.25, 0.1, 0.0])) * 32768
        array([1.6383e+04, 8.1920e+03, 3.2780e+03, 1.0000e+00])
    """

    density_function: DensityFunction = DensityFunction.TPDF
    noise_shaping: bool = False

    def _draw(self, waveform: Array, rng: Stream) -> list[int]:
        count = _SAMPLES_ADDED[self.density_function]
        return [rng.integer(0, waveform.size - 1) for _ in range(count)]

    def _apply(self, waveform: Array, chosen: list[int]) -> Array:
        offset = sum(float(waveform.flat[i]) for i in chosen)
        out = computed(_pointwise.dither, as_floats(waveform), offset, not chosen)
        if self.noise_shaping:
            out[..., 1:] += np.subtract(out[..., :-1], waveform[..., :-1], dtype=out.dtype)
        return out


@operation
class MuLawEncoding(FullScaleOperation):
    """Compand samples within ±1 to int32 codes.

    Args:
        quantization_channels: The number of codes.

    Examples:
        >>> audio.MuLawEncoding()(np.array([-1.0, 0.0, 0.5]))
        array([  0, 128, 239], dtype=int32)
    """

    quantization_channels: Channels = 256

    def _apply(self, waveform: Array) -> Array:
        out = np.empty(waveform.shape, np.int32)
        _pointwise.mu_law_encode(as_floats(waveform), out, self.quantization_channels - 1)
        return out


@operation
class MuLawDecoding(AudioTensorOperation):
    """Expand the codes of `MuLawEncoding` to samples within ±1.

    Args:
        quantization_channels: The number of codes.

    Examples:
        >>> audio.MuLawDecoding()(np.array([0, 239])).round(2)
        array([-1. ,  0.5], dtype=float32)
    """

    quantization_channels: Channels = 256

    def _apply(self, codes: Array) -> Array:
        return computed(_pointwise.mu_law_decode, codes, self.quantization_channels - 1)
