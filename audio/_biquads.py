"""Second-order filters that are designed from a frequency. All clamp their result to ±1.

Most designs are those of Robert Bristow-Johnson's Audio EQ Cookbook; the rest follow SoX.
"""

import cmath
import math
from typing import Annotated

import numpy as np

from sporeform.audio._base import Number, from_decibels, single
from sporeform.audio._filters import Design, Filter
from sporeform.core import rules
from sporeform.core.operation import operation

SampleRate = Annotated[int, rules.Where(rules.Int(), bool, "other than 0")]
Quality = Annotated[float, rules.Real(0, 1, "(]")]

# For each rate: the shelf's frequency, slope and gain.
_DEEMPHASIS = {44100: (5283, 0.4845, -9.477), 48000: (5356, 0.479, -9.62)}
# For each rate: two zeros, then two poles.
_RIAA = {
    44100: (-0.2014898, 0.9233820, 0.7083149, 0.9924091),
    48000: (-0.1766069, 0.9321590, 0.7396325, 0.9931330),
    88200: (-0.1168735, 0.9648312, 0.8590646, 0.9964002),
    96000: (-0.1141486, 0.9676817, 0.8699137, 0.9966946),
}


class _Designed(Filter):
    sample_rate: int

    def _prepare(self) -> None:
        try:
            b, a = self._coefficients
            usable = np.isfinite([*b, *a]).all() and abs(a[2]) <= 1 + 1e-9
        except (ArithmeticError, ValueError):
            usable = False
        if not usable:
            raise self._error(
                f"{self!r} is not a stable filter. Its frequency must lie between 0 and half of "
                f"the sample rate, {self.sample_rate / 2:g} Hz, and any gain must be moderate",
                ValueError,
            )

    def _angle(self, frequency: float) -> float:
        return 2 * math.pi * single(frequency) / self.sample_rate

    def _poles(self, frequency: float, quality: float) -> tuple[float, float, list[float]]:
        """Return the cookbook's cosine and alpha, and the denominator that most designs share."""
        cosine = math.cos(self._angle(frequency))
        alpha = math.sin(self._angle(frequency)) / 2 / single(quality)
        return cosine, alpha, [1 + alpha, -2 * cosine, 1 - alpha]

    def _shelf(self, frequency: float, quality: float, gain: float, treble: bool) -> Design:
        cosine, alpha, _ = self._poles(frequency, quality)
        height = from_decibels(gain / 2)
        # A treble shelf is a bass shelf, mirrored about a quarter of the sample rate.
        side = -1 if treble else 1
        up, down, width = height + 1, height - 1, 2 * math.sqrt(height) * alpha
        top, bottom = up - side * down * cosine, up + side * down * cosine
        b = [top + width, 2 * (side * down - up * cosine), top - width]
        a = [bottom + width, -2 * (side * down + up * cosine), bottom - width]
        return [height * weight for weight in b], a


@operation
class LowpassBiquad(_Designed):
    """Pass the frequencies below a cutoff.

    Args:
        sample_rate: In Hz.
        cutoff_freq: In Hz.
        Q: The quality factor, in (0, 1]. A higher one gives a sharper corner.

    Examples:
        >>> audio.LowpassBiquad(16000, 4000, Q=0.5)(np.array([1.0, 0, 0])).round(3)
        array([0.25, 0.5 , 0.25])
    """

    sample_rate: SampleRate
    cutoff_freq: Number
    Q: Quality = 0.707

    def _design(self) -> Design:
        cosine, _, a = self._poles(self.cutoff_freq, self.Q)
        return [(1 - cosine) / 2, 1 - cosine, (1 - cosine) / 2], a


@operation
class HighpassBiquad(_Designed):
    """Pass the frequencies above a cutoff.

    Args:
        sample_rate: In Hz.
        cutoff_freq: In Hz.
        Q: The quality factor, in (0, 1]. A higher one gives a sharper corner.

    Examples:
        >>> audio.HighpassBiquad(16000, 4000, Q=0.5)(np.array([1.0, 0, 0])).round(3)
        array([ 0.25, -0.5 ,  0.25])
    """

    sample_rate: SampleRate
    cutoff_freq: Number
    Q: Quality = 0.707

    def _design(self) -> Design:
        cosine, _, a = self._poles(self.cutoff_freq, self.Q)
        return [(1 + cosine) / 2, -1 - cosine, (1 + cosine) / 2], a


@operation
class AllpassBiquad(_Designed):
    """Shift the phase around a frequency, and change no amplitude.

    Args:
        sample_rate: In Hz.
        central_freq: In Hz.
        Q: The quality factor, in (0, 1]. A higher one narrows the shift.

    Examples:
        >>> audio.AllpassBiquad(16000, 2000)(np.array([1.0, 0, 0])).round(3)
        array([ 0.333, -0.629,  0.296])
    """

    sample_rate: SampleRate
    central_freq: Number
    Q: Quality = 0.707

    def _design(self) -> Design:
        *_, a = self._poles(self.central_freq, self.Q)
        return a[::-1], a


@operation
class BandpassBiquad(_Designed):
    """Pass a band of frequencies.

    Args:
        sample_rate: In Hz.
        central_freq: In Hz.
        Q: The quality factor, in (0, 1]. A higher one narrows the band.
        const_skirt_gain: Whether the gain at the centre is `Q` instead of 1.

    Examples:
        >>> audio.BandpassBiquad(16000, 2000)(np.array([1.0, 0, 0])).round(3)
        array([ 0.333,  0.314, -0.148])
    """

    sample_rate: SampleRate
    central_freq: Number
    Q: Quality = 0.707
    const_skirt_gain: bool = False

    def _design(self) -> Design:
        _, alpha, a = self._poles(self.central_freq, self.Q)
        gain = alpha * single(self.Q) if self.const_skirt_gain else alpha
        return [gain, 0, -gain], a


@operation
class BandrejectBiquad(_Designed):
    """Remove a band of frequencies.

    Args:
        sample_rate: In Hz.
        central_freq: In Hz.
        Q: The quality factor, in (0, 1]. A higher one narrows the band.

    Examples:
        >>> audio.BandrejectBiquad(16000, 2000)(np.array([1.0, 0, 0])).round(3)
        array([ 0.667, -0.314,  0.148])
    """

    sample_rate: SampleRate
    central_freq: Number
    Q: Quality = 0.707

    def _design(self) -> Design:
        cosine, _, a = self._poles(self.central_freq, self.Q)
        return [1, -2 * cosine, 1], a


@operation
class BandBiquad(_Designed):
    """Pass a band of frequencies through a resonator with two poles and no zeros.

    Args:
        sample_rate: In Hz.
        central_freq: In Hz.
        Q: The quality factor, in (0, 1]. A higher one narrows the band.
        noise: Whether to keep the level of noise, such as percussion, instead of that of a tone.

    Examples:
        >>> audio.BandBiquad(16000, 2000)(np.array([1.0, 0, 0])).round(3)
        array([0.531, 0.372, 0.086])
    """

    sample_rate: SampleRate
    central_freq: Number
    Q: Quality = 0.707
    noise: bool = False

    def _design(self) -> Design:
        angle = self._angle(self.central_freq)
        a2 = math.exp(-angle / single(self.Q))
        a1 = -4 * a2 / (1 + a2) * math.cos(angle)
        if self.noise:
            gain = math.sqrt(((1 + a2) ** 2 - a1**2) * (1 - a2) / (1 + a2))
        else:
            gain = math.sqrt(1 + a1 * math.cos(angle) / (1 + a2)) * (1 - a2)
        return [gain, 0, 0], [1, a1, a2]


@operation
class EqualizerBiquad(_Designed):
    """Boost or cut a band of frequencies.

    Args:
        sample_rate: In Hz.
        center_freq: In Hz.
        gain: At the centre, in decibels.
        Q: The quality factor, in (0, 1]. A higher one narrows the band.

    Examples:
        >>> audio.EqualizerBiquad(16000, 2000, -6)(np.array([1.0, 0, 0])).round(3)
        array([ 0.794, -0.171,  0.1  ])
    """

    sample_rate: SampleRate
    center_freq: Number
    gain: Number
    Q: Quality = 0.707

    def _design(self) -> Design:
        cosine, alpha, _ = self._poles(self.center_freq, self.Q)
        height = from_decibels(self.gain / 2)
        b, a = ([1 + width, -2 * cosine, 1 - width] for width in (alpha * height, alpha / height))
        return b, a


@operation
class BassBiquad(_Designed):
    """Boost or cut the low frequencies with a shelf.

    Args:
        sample_rate: In Hz.
        gain: At 0 Hz, in decibels.
        central_freq: The middle of the slope, in Hz.
        Q: The quality factor, in (0, 1]. A higher one gives a steeper slope.

    Examples:
        >>> audio.BassBiquad(16000, 20)(np.full(2000, 0.05))[-1:].round(3)
        array([0.5])
    """

    sample_rate: SampleRate
    gain: Number
    central_freq: Number = 100.0
    Q: Quality = 0.707

    def _design(self) -> Design:
        return self._shelf(self.central_freq, self.Q, self.gain, treble=False)


@operation
class TrebleBiquad(_Designed):
    """Boost or cut the high frequencies with a shelf.

    Args:
        sample_rate: In Hz.
        gain: At half of the sample rate, in decibels.
        central_freq: The middle of the slope, in Hz.
        Q: The quality factor, in (0, 1]. A higher one gives a steeper slope.

    Examples:
        >>> audio.TrebleBiquad(16000, -20)(np.tile([1.0, -1.0], 100))[-2:].round(3)
        array([ 0.1, -0.1])
    """

    sample_rate: SampleRate
    gain: Number
    central_freq: Number = 3000
    Q: Quality = 0.707

    def _design(self) -> Design:
        return self._shelf(self.central_freq, self.Q, self.gain, treble=True)


@operation
class DeemphBiquad(_Designed):
    """Undo the treble emphasis of a compact disc or a digital audio tape.

    Args:
        sample_rate: 44100 or 48000.

    Examples:
        >>> audio.DeemphBiquad(44100)(np.array([1.0, 0, 0])).round(3)
        array([0.46 , 0.201, 0.124])
    """

    sample_rate: Annotated[int, rules.OneOf(*_DEEMPHASIS)]

    def _design(self) -> Design:
        frequency, slope, gain = _DEEMPHASIS[self.sample_rate]
        height = from_decibels(gain / 2)
        quality = ((height + 1 / height) * (1 / slope - 1) + 2) ** -0.5
        return self._shelf(frequency, quality, gain, treble=True)


@operation
class RiaaBiquad(_Designed):
    """Apply the playback curve for vinyl records, with no gain at 1 kHz.

    Args:
        sample_rate: 44100, 48000, 88200 or 96000.

    Examples:
        >>> audio.RiaaBiquad(44100)(np.array([1.0, 0, 0])).round(3)
        array([0.238, 0.233, 0.185])
    """

    sample_rate: Annotated[int, rules.OneOf(*_RIAA)]

    def _design(self) -> Design:
        roots = _RIAA[self.sample_rate]
        b, a = np.poly(roots[:2]), np.poly(roots[2:])
        z = cmath.exp(1j * self._angle(1000))
        return list(b * abs(np.polyval(a, z) / np.polyval(b, z))), list(a)
