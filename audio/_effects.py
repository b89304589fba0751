"""Guitar-pedal effects, after those of SoX. All clamp their result to ±1."""

import functools
import math
from typing import Annotated

import numpy as np

from sporeform.audio import _pointwise
from sporeform.audio._base import FullScaleOperation, from_decibels, single
from sporeform.audio._copies import as_floats, computed
from sporeform.audio._delay_lines import sweep
from sporeform.audio._enums import Interpolation, Modulation
from sporeform.audio._filters import normalised
from sporeform.audio._levels import Percentage
from sporeform.audio._recursive import linear_filter
from sporeform.core import rules
from sporeform.core.deferred import Array
from sporeform.core.operation import operation

# An oscillator's table holds up to ten seconds.
SampleRate = Annotated[int, rules.Int(1, 1_000_000)]

_DC_BLOCKER = normalised(([1, -1], [1, -0.995]))
_MOST_CHANNELS = 4


def _oscillation(sinusoidal: bool, period: int, turns: float, low: int, high: int) -> Array:
    """Return one cycle between `low` and `high`, starting `turns` after it rises past midway."""
    phase = (np.arange(period) + int(turns * period + 0.5)) % period / period
    if sinusoidal:
        level = (np.sin(2 * np.pi * phase) + 1) / 2
    else:
        level = np.interp(phase, [0, 0.25, 0.75, 1], [0.5, 1, 0, 0.5])
    return level * (high - low) + low


@operation
class Overdrive(FullScaleOperation):
    """Distort, as an overdriven amplifier does.

    Args:
        gain: In decibels, from 0 to 100.
        color: The amount of even harmonics, from 0 to 100.

    Examples:
        >>> audio.Overdrive()(np.array([0.5, -0.5])).round(3)
        array([ 0.75 , -0.753])
    """

    gain: Percentage = 20.0
    color: Percentage = 20.0

    def _prepare(self) -> None:
        self._drive = from_decibels(self.gain), single(self.color) / 200

    def _apply(self, waveform: Array) -> Array:
        waveform = as_floats(waveform)
        out = computed(_pointwise.saturate, waveform, *self._drive)
        linear_filter(out, out, *_DC_BLOCKER, False, False)
        _pointwise.mix(waveform, out, 0.5, 0.75)
        return out


@operation
class Phaser(FullScaleOperation):
    """Feed the waveform back through a short delay that sweeps up and down.

    Args:
        sample_rate: In Hz.
        gain_in: The ratio applied to the input, from 0 to 1.
        gain_out: The ratio applied to the output.
        delay_ms: The longest delay: at least one sample, and at most 5 ms.
        decay: The ratio fed back, from 0 to 0.99.
        mod_speed: Sweeps per second, from 0.1 to 2.
        sinusoidal: Whether the sweep is a sine instead of a triangle.

    Examples:
        >>> audio.Phaser(16000)(np.array([1.0, 0, 0])).round(3)
        array([0.296, 0.118, 0.047])
    """

    sample_rate: SampleRate
    gain_in: Annotated[float, rules.Real(0, 1)] = 0.4
    gain_out: Annotated[float, rules.Real(0, 1e9)] = 0.74
    delay_ms: Annotated[float, rules.Real(0, 5)] = 3.0
    decay: Annotated[float, rules.Real(0, 0.99)] = 0.4
    mod_speed: Annotated[float, rules.Real(0.1, 2)] = 0.5
    sinusoidal: bool = True

    def _prepare(self) -> None:
        self._longest = int(single(self.delay_ms) * 0.001 * self.sample_rate + 0.5)
        self._gains = [single(gain) for gain in (self.gain_in, self.gain_out, self.decay)]
        if not self._longest:
            raise self._error(
                f"delay_ms must last a sample or more, got {self.delay_ms}", ValueError
            )

    @functools.cached_property
    def _delays(self) -> Array:
        period = int(single(self.sample_rate / single(self.mod_speed)) + 0.5)
        ahead = _oscillation(self.sinusoidal, period, 0.25, 1, self._longest)
        return (self._longest + 1 - np.floor(ahead + 0.5)).astype(np.float32)

    def _apply(self, waveform: Array) -> Array:
        return computed(sweep, waveform, self._delays, self._longest, *self._gains)


@operation
class Flanger(FullScaleOperation):
    """Mix the waveform with a copy whose delay sweeps up and down.

    The input is ``(..., channel, time)``, with at most four channels. Its dtype is kept.

    Args:
        sample_rate: In Hz.
        delay: The shortest delay, from 0 to 30 ms.
        depth: How much longer the delay gets, from 0 to 10 ms.
        regen: The percentage fed back, from -95 to 95.
        width: The level of the copy, as a percentage of the original's.
        speed: Sweeps per second, from 0.1 to 10.
        phase: How far each channel leads the one before, as a percentage of a sweep.
        modulation: The shape of the sweep.
        interpolation: How to read between samples.

    Examples:
        >>> audio.Flanger(1000, delay=2, width=100)(np.array([[1.0, 0, 0]])).round(3)
        array([[0.5, 0. , 0.5]])
    """

    sample_rate: SampleRate
    delay: Annotated[float, rules.Real(0, 30)] = 0.0
    depth: Annotated[float, rules.Real(0, 10)] = 2.0
    regen: Annotated[float, rules.Real(-95, 95)] = 0.0
    width: Percentage = 71.0
    speed: Annotated[float, rules.Real(0.1, 10)] = 0.5
    phase: Percentage = 25.0
    modulation: Modulation = Modulation.SINUSOIDAL
    interpolation: Interpolation = Interpolation.LINEAR

    _axes = ("channel", "time")

    def _prepare(self) -> None:
        feedback, width = single(self.regen) / 100, single(self.width) / 100
        self._gains = 1 / (1 + width), width / (1 + width) * (1 - abs(feedback)), feedback
        self._shortest, self._longest = (
            math.floor(milliseconds / 1000 * self.sample_rate + 0.5)
            for milliseconds in (self.delay, self.delay + self.depth)
        )
        self._period = max(int(single(self.sample_rate / single(self.speed))), 1)
        lead = self._period * single(self.phase) / 100
        self._starts = (np.arange(_MOST_CHANNELS) * lead + 0.5).astype(np.int64)

    @functools.cached_property
    def _delays(self) -> Array:
        sinusoidal = self.modulation is Modulation.SINUSOIDAL
        delays = _oscillation(sinusoidal, self._period, 0.75, self._shortest, self._longest)
        return delays.astype(np.float32)

    def _apply(self, waveform: Array) -> Array:
        channels = waveform.shape[-2]
        if channels > _MOST_CHANNELS:
            raise self._error(
                f"takes at most {_MOST_CHANNELS} channels, got shape {waveform.shape}"
            )
        settings = (
            *self._gains,
            self._starts[:channels],
            self.interpolation is Interpolation.QUADRATIC,
        )
        out = computed(sweep, waveform, self._delays, self._longest, *settings)
        return out.astype(waveform.dtype.type, copy=False)
