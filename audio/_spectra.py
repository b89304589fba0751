"""Spectrograms, and the ways back to a waveform."""

from typing import Annotated

import numpy as np

from sporeform.audio import _phases, _pointwise
from sporeform.audio._banks import Bank
from sporeform.audio._base import (
    AudioTensorOperation,
    ComplexOperation,
    Count,
    NonNegative,
    OptionalCount,
    OptionalSize,
    Positive,
    WindowLength,
    single,
)
from sporeform.audio._copies import as_floats, computed
from sporeform.audio._enums import BorderType, WindowType
from sporeform.audio._stft import Spectra, Stft
from sporeform.core import limits
from sporeform.core.deferred import Array
from sporeform.core.operation import operation
from sporeform.core.streams import Stream

# Griffin-Lim refines short clips together, as long as they stay in the cache.
_BINS_AT_ONCE = 2**15


class Framed(AudioTensorOperation):
    """Base of the ops that have all of `Spectrogram`'s arguments for cutting frames."""

    n_fft: int
    win_length: int | None
    hop_length: int | None
    window: WindowType
    normalized: bool
    center: bool
    pad_mode: BorderType
    pad: int

    def _prepare(self) -> None:
        frames = self.n_fft, self.win_length, self.hop_length, self.window
        self._stft = Stft.of(
            self._name,
            *frames,
            self.normalized,
            center=self.center,
            pad_mode=self.pad_mode,
            pad=self.pad,
        )


@operation
class Spectrogram(Framed):
    """Turn ``(..., time)`` into ``(..., freq, time)`` by a short-time Fourier transform.

    Args:
        n_fft: The length of a frame, which gives ``n_fft // 2 + 1`` bins.
        win_length: The length of the window, which is centred in the frame. By default `n_fft`.
        hop_length: The distance between frames. By default half of the window.
        pad: Zeros to add at both ends.
        window: The window's shape.
        power: The exponent of the magnitude. 0 gives complex bins, ``(..., freq, time, 2)``.
        normalized: Whether to divide by the window's Euclidean norm.
        center: Whether to extend both ends by half a frame, so that frame t is centred on hop t.
        pad_mode: How to extend them.
        onesided: Whether to leave out the negative frequencies.

    Examples:
        >>> audio.Spectrogram()(np.zeros((2, 16000), np.float32)).shape
        (2, 201, 81)
    """

    n_fft: WindowLength = 400
    win_length: OptionalSize = None
    hop_length: OptionalSize = None
    pad: Count = 0
    window: WindowType = WindowType.HANN
    power: NonNegative = 2.0
    normalized: bool = False
    center: bool = True
    pad_mode: BorderType = BorderType.REFLECT
    onesided: bool = True

    _takes_lists = True

    def _apply(self, waveform: Array) -> Spectra:
        return Spectra(self._stft, waveform, self.power, None, self.onesided)


@operation
class SpectralCentroid(AudioTensorOperation):
    """Find each frame's mean frequency in Hz, weighted by magnitude, as ``(..., 1, time)``.

    Silent frames give 0.

    Args:
        sample_rate: In Hz.
        n_fft, win_length, hop_length, pad, window: As for `Spectrogram`.

    Examples:
        >>> tone = np.sin(2 * np.pi * 1000 / 16000 * np.arange(1000))
        >>> audio.SpectralCentroid(16000)(tone)[:, 2:4].round()
        array([[1000., 1000.]])
    """

    sample_rate: Count
    n_fft: WindowLength = 400
    win_length: OptionalSize = None
    hop_length: OptionalSize = None
    pad: Count = 0
    window: WindowType = WindowType.HANN

    _takes_lists = True

    def _prepare(self) -> None:
        frames = self.n_fft, self.win_length, self.hop_length, self.window
        self._stft = Stft.of(self._name, *frames, pad=self.pad)
        hertz = np.linspace(0, self.sample_rate // 2, self._stft.bins)
        self._moments = Bank(np.stack([hertz, np.ones_like(hertz)], 1))

    def _apply(self, waveform: Array) -> Array:
        moments = Spectra(self._stft, waveform, 1, self._moments).array()
        totals = moments[..., 1:, :]
        with np.errstate(invalid="ignore"):
            return moments[..., :1, :] / (totals + (totals == 0))


@operation
class InverseSpectrogram(Framed, ComplexOperation):
    """Turn complex ``(..., freq, time, 2)`` back into ``(..., time)``.

    Args:
        length: The number of samples, filled out with zeros. By default, a hop per frame but one.
        n_fft: As for `Spectrogram`, and even.
        win_length, hop_length, window, normalized, center, onesided: As for `Spectrogram`.
        pad: The zeros that `Spectrogram` added. They are removed only if `length` is given.
        pad_mode: Has no effect.

    Examples:
        >>> waveform = np.sin(np.arange(1000.0))
        >>> np.allclose(audio.InverseSpectrogram()(audio.Spectrogram(power=0)(waveform)), waveform)
        True
    """

    length: OptionalCount = None
    n_fft: WindowLength = 400
    win_length: OptionalSize = None
    hop_length: OptionalSize = None
    pad: Count = 0
    window: WindowType = WindowType.HANN
    normalized: bool = False
    center: bool = True
    pad_mode: BorderType = BorderType.REFLECT
    onesided: bool = True

    _axes = ("freq", "time", "2")

    def _apply(self, bins: Array) -> Array:
        if self.n_fft % 2:
            raise self._error(f"n_fft must be even, got {self.n_fft}")
        wanted = self._stft.bins if self.onesided else self.n_fft
        if bins.shape[-3] != wanted:
            raise self._error(f"n_fft {self.n_fft} needs {wanted} bins, got shape {bins.shape}")
        return self._stft.invert(as_floats(bins), self.length, self.pad if self.length else 0)


@operation
class GriffinLim(AudioTensorOperation):
    """Estimate a waveform from a spectrogram without phases, by the fast Griffin-Lim algorithm.

    Args:
        n_fft, win_length, hop_length: As for `Spectrogram`.
        n_iter: The number of refinements.
        window_type: The window's shape.
        power: The exponent of the magnitudes in the input.
        momentum: From 0, which is the original algorithm, to below 1.
        length: The number of samples, above `n_fft`. By default, a hop per frame but one.
        rand_init: Whether to start from random phases instead of zeros.

    Examples:
        >>> audio.GriffinLim()(audio.Spectrogram()(np.sin(np.arange(1000.0)))).shape
        (1000,)
    """

    n_fft: WindowLength = 400
    n_iter: Annotated[int, limits.REPEATS] = 32
    win_length: OptionalCount = None
    hop_length: OptionalCount = None
    window_type: WindowType = WindowType.HANN
    power: Positive = 2.0
    momentum: NonNegative = 0.99
    length: OptionalCount = None
    rand_init: bool = True

    _axes = ("freq", "time")

    def _prepare(self) -> None:
        self._stft = Stft.of(
            self._name, self.n_fft, self.win_length, self.hop_length, self.window_type
        )
        self._inertia = single(self.momentum) / (1 + 2 * single(self.momentum))

    def _draw(self, spectrogram: Array, rng: Stream) -> int | None:
        """Draw the seed of the starting phases, which are too many to list."""
        return rng.integer(0, 2**52) if self.rand_init else None

    def _apply(self, spectrogram: Array, seed: int | None) -> Array:
        if self.momentum >= 1:
            raise self._error(f"momentum must be below 1, got {self.momentum}")
        if self.length and self.length <= self.n_fft:
            raise self._error(f"length must be above n_fft, {self.n_fft}, got {self.length}")
        *leading, bins, frames = spectrogram.shape
        if bins != self._stft.bins:
            raise self._error(f"n_fft {self.n_fft} needs {self._stft.bins} bins, got {bins}")
        if (lowest := spectrogram.min()) < 0:
            raise self._error(f"magnitudes cannot be negative, got {lowest}; are they decibels?")
        generator = None if seed is None else np.random.default_rng(seed)
        clips, step = spectrogram.reshape(-1, bins, frames), _BINS_AT_ONCE // (bins * frames) + 1
        parts = [self._recover(clips[i : i + step], generator) for i in range(0, len(clips), step)]
        return np.concatenate(parts).reshape(*leading, -1)

    def _recover(self, spectrogram: Array, generator: "np.random.Generator | None") -> Array:
        stft = self._stft
        magnitudes = computed(_pointwise.power, spectrogram, 1 / self.power)
        bins = np.zeros((*magnitudes.shape, 2), magnitudes.dtype)
        previous = np.zeros_like(bins)
        if generator is None:
            bins[..., 0] = magnitudes
        else:
            generator.random(out=bins, dtype=bins.dtype)
            for part in np.moveaxis(bins, -1, 0):
                part *= magnitudes
        # A length that gives other frames than the input's only cuts or fills out the result.
        frames = magnitudes.shape[-1]
        length = self.length if self.length and stft.count_frames(self.length) == frames else None
        for _ in range(self.n_iter):
            stft.analyse(stft.invert(bins, length), bins, 0)
            _phases.rephase(magnitudes, bins, previous, self._inertia)
            bins, previous = previous, bins
        return stft.invert(bins, self.length)
