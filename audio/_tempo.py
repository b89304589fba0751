"""Change tempo without pitch, and pitch without tempo, with a phase vocoder."""

import math
from typing import Annotated

import numpy as np

from sporeform.audio import _phases
from sporeform.audio._base import (
    AudioTensorOperation,
    ComplexOperation,
    OptionalSize,
    Size,
    WindowLength,
    working_type,
)
from sporeform.audio._copies import as_floats
from sporeform.audio._enums import WindowType
from sporeform.audio._resampling import Resampler
from sporeform.audio._stft import Spectra, Stft
from sporeform.core import limits, rules
from sporeform.core.deferred import Array
from sporeform.core.operation import operation

_MOST_OCTAVES = 10
# The stretched spectrogram is many times the size of the clip, so long rows go one by one.
_SAMPLES_AT_ONCE = 2**17
_SPEED = rules.Real(2.0**-_MOST_OCTAVES)


def _stretched(owner: str, bins: Array, rate: float) -> Array:
    """Play complex bins `rate` times as fast."""
    bins = as_floats(bins)
    if rate == 1:
        return bins
    # MindSpore counts and places the frames in float32.
    frames = math.ceil(np.float32(bins.shape[-2]) / np.float32(rate))
    out = np.empty(limits.bounded(owner, (*bins.shape[:-2], frames, 2)), bins.dtype)
    _phases.stretch(bins, out, rate)
    return out


@operation
class TimeStretch(ComplexOperation):
    """Change the speed of a complex spectrogram, ``(..., freq, time, 2)``, and keep its pitch.

    Args:
        hop_length, n_freq: The distance between frames, and the number of bins. They change the
            summed phases only by whole turns, and so have no effect.
        fixed_rate: The speed, by default 1. The result has ``ceil(time / fixed_rate)`` frames.

    Examples:
        >>> audio.TimeStretch(fixed_rate=1.5)(np.ones((201, 30, 2))).shape
        (201, 20, 2)
    """

    hop_length: OptionalSize = None
    n_freq: Size = 201
    fixed_rate: Annotated[float | None, rules.OrNone(_SPEED)] = None

    _axes = ("freq", "time", "2")

    def _apply(self, bins: Array) -> Array:
        return _stretched(self._name, bins, self.fixed_rate or 1)


@operation
class PhaseVocoder(ComplexOperation):
    """Change the speed of a complex spectrogram, as `TimeStretch` does.

    Args:
        rate: The speed. The result has ``ceil(time / rate)`` frames.
        phase_advance: Each bin's expected change of phase per frame, as ``(freq, 1)`` in the
            input's dtype. It changes the summed phases only by whole turns.

    Examples:
        >>> advance = np.linspace(0, np.pi * 200, 201)[:, None]
        >>> audio.PhaseVocoder(0.5, advance)(np.ones((201, 30, 2))).shape
        (201, 60, 2)
    """

    rate: Annotated[float, _SPEED]
    phase_advance: Annotated[Array, rules.Instance(np.ndarray)]

    _axes = ("freq", "time", "2")

    def _apply(self, bins: Array) -> Array:
        advance, dtype = self.phase_advance, working_type(bins)
        if advance.shape != (bins.shape[-3], 1) or working_type(advance) != dtype:
            raise self._error(
                f"phase_advance must be ({bins.shape[-3]}, 1) of {dtype} for this input, "
                f"got {advance.shape} of {advance.dtype}"
            )
        return _stretched(self._name, bins, self.rate)


@operation
class PitchShift(AudioTensorOperation):
    """Change the pitch of a waveform, and keep its length.

    Args:
        sample_rate: In Hz.
        n_steps: How many steps to go up, or down if negative; at most ten octaves.
        bins_per_octave: The number of steps in an octave.
        n_fft, win_length, window: As for `Spectrogram`.
        hop_length: The distance between frames. By default a quarter of the window.

    Examples:
        >>> tone = np.sin(2 * np.pi * 440 / 16000 * np.arange(16000))
        >>> int(abs(np.fft.rfft(audio.PitchShift(16000, 12)(tone))).argmax())
        880
    """

    sample_rate: Size
    n_steps: Annotated[int, rules.Int()]
    bins_per_octave: Annotated[int, rules.Where(rules.Int(), bool, "other than 0")] = 12
    n_fft: WindowLength = 512
    win_length: OptionalSize = None
    hop_length: OptionalSize = None
    window: WindowType = WindowType.HANN

    def _prepare(self) -> None:
        octaves = self.n_steps / self.bins_per_octave
        if abs(octaves) > _MOST_OCTAVES:
            raise self._error(
                f"shifts {_MOST_OCTAVES} octaves at most, got {octaves:g}", ValueError
            )
        self._rate = 2**-octaves
        frames = self.n_fft, self.win_length, self.hop_length, self.window
        self._stft = Stft.of(self._name, *frames, overlap=4)
        stretched_rate = max(int(self.sample_rate / self._rate), 1)
        self._resampler = Resampler(self._name, stretched_rate, self.sample_rate)

    def _apply(self, waveform: Array) -> Array:
        if waveform.ndim > 1 and waveform.size > _SAMPLES_AT_ONCE:
            return np.stack([self._apply(row) for row in waveform])
        length, resampler = waveform.shape[-1], self._resampler
        bins = _stretched(self._name, Spectra(self._stft, waveform, 0).array(), self._rate)
        stretched = self._stft.invert(bins, max(round(length / self._rate), 1))
        if resampler.inputs == resampler.outputs and stretched.shape == waveform.shape:
            return stretched
        out = resampler.run(stretched, length)
        out[..., resampler.count(stretched.shape[-1]) :] = 0
        return out
