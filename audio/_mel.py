"""Mel spectrograms and their inverse."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np

from sporeform.audio import _filter_banks
from sporeform.audio._banks import Bank, triangles
from sporeform.audio._base import (
    NON_NEGATIVE,
    POSITIVE,
    AudioTensorOperation,
    Count,
    Number,
    OptionalSize,
    PerType,
    Positive,
    Size,
    WindowLength,
)
from sporeform.audio._copies import as_floats
from sporeform.audio._enums import BorderType, MelType, NormType, WindowType
from sporeform.audio._spectra import Framed
from sporeform.audio._stft import Spectra
from sporeform.core import rules
from sporeform.core.deferred import Array
from sporeform.core.operation import operation

TopFrequency = Annotated[float | None, rules.OrNone(POSITIVE)]
TopFrequencyOrZero = Annotated[float | None, rules.OrNone(NON_NEGATIVE)]
Options = Annotated[Mapping[str, Any] | None, rules.OrNone(rules.Instance(dict))]

# Frames that can be matched take a few sweeps. The others stop improving long before this.
_MOST_SWEEPS = 200


class _MelBank(AudioTensorOperation):
    n_stft: int
    n_mels: int
    sample_rate: int
    f_min: float
    f_max: float | None
    norm: NormType
    mel_type: MelType

    _axes = ("freq", "time")

    def _matrix(self) -> Array:
        shape = self.n_stft, self.f_min, self.f_max, self.n_mels, self.sample_rate
        return triangles(self._name, *shape, self.norm, self.mel_type)

    def _input_and_output(self, value: Array, name: str, rows: int) -> tuple[Array, Array]:
        if value.shape[-2] != getattr(self, name):
            raise self._error(f"{name} is {getattr(self, name)}, but the input is {value.shape}")
        value = as_floats(value)
        return value, np.empty((*value.shape[:-2], rows, value.shape[-1]), value.dtype)


@operation
class MelScale(_MelBank):
    """Turn ``(..., n_stft, time)`` into ``(..., n_mels, time)`` with triangular filters.

    Args:
        n_mels: The number of filters.
        sample_rate: In Hz.
        f_min, f_max: The range that they cover, in Hz. By default up to ``sample_rate // 2``.
        n_stft: The number of bins in the input.
        norm: Whether the filters have equal area or equal height.
        mel_type: The formula for the scale.

    Examples:
        >>> audio.MelScale(40)(np.ones((201, 7))).shape
        (40, 7)
    """

    n_mels: Size = 128
    sample_rate: Size = 16000
    f_min: Number = 0.0
    f_max: TopFrequency = None
    n_stft: Size = 201
    norm: NormType = NormType.NONE
    mel_type: MelType = MelType.HTK

    _extends = (Spectra,)

    def _prepare(self) -> None:
        self._bank = Bank(self._matrix())

    def _apply(self, value: Array | Spectra) -> Array | Spectra:
        if isinstance(value, Spectra):
            return value.through(self._bank) or self._apply(value.array())
        src, out = self._input_and_output(value, "n_stft", self.n_mels)
        _filter_banks.apply_bank(src, out, self._bank.bands, self._bank.weights[src.dtype])
        return out


@operation
class InverseMelScale(_MelBank):
    """Find a non-negative ``(..., n_stft, time)`` whose mel spectrogram is closest to the input.

    An input with two axes gains a third in front. The result is not random.

    Args:
        n_stft, n_mels, sample_rate, f_min, f_max, norm, mel_type: As for `MelScale`.
        max_iter: The most sweeps of coordinate descent. No frame gets more than 200.
        tolerance_loss: A frame is done when its squared error is this share of its energy.
        tolerance_change: It is also done when a sweep improves that share by no more than this.
        sgdargs: Has no effect, because the solver needs no learning rate.

    Examples:
        >>> audio.InverseMelScale(201, 40)(np.ones((40, 7))).shape
        (1, 201, 7)
    """

    n_stft: Size
    n_mels: Size = 128
    sample_rate: Size = 16000
    f_min: Number = 0.0
    f_max: TopFrequency = None
    max_iter: Size = 100000
    tolerance_loss: Positive = 1e-5
    tolerance_change: Positive = 1e-8
    sgdargs: Options = None
    norm: NormType = NormType.NONE
    mel_type: MelType = MelType.HTK

    _elementwise = False

    def _prepare(self) -> None:
        for name, value in (self.sgdargs or {}).items():
            rules.require(self._name, name, value, NON_NEGATIVE)
        matrix = np.pad(self._matrix().astype(np.float64), ((0, 0), (0, 1)))
        self._lower = (matrix != 0).argmax(1).astype(np.int32)
        weights = np.take_along_axis(matrix, self._lower[:, None] + [0, 1], 1)
        sums = np.stack([weights.sum(1), (weights**2).sum(1)], 1)
        reciprocals = np.divide(1, sums, out=np.zeros_like(sums), where=sums > 1e-30)
        self._weights = PerType(np.hstack([weights, reciprocals]).astype)

    def _apply(self, mels: Array) -> Array:
        src, out = self._input_and_output(mels, "n_mels", self.n_stft)
        limits = min(self.max_iter, _MOST_SWEEPS), self.tolerance_loss, self.tolerance_change
        _filter_banks.invert_bank(src, out, self._lower, self._weights[src.dtype], *limits)
        return out[None] if out.ndim == 2 else out


@operation
class MelSpectrogram(Framed):
    """Turn ``(..., time)`` into ``(..., n_mels, time)``: `Spectrogram`, then `MelScale`.

    Args:
        sample_rate, f_min, f_max, n_mels, norm: As for `MelScale`.
        n_fft, win_length, hop_length, pad, window, power, normalized, center, pad_mode: As for
            `Spectrogram`.
        onesided: Has no effect.
        mel_scale: The formula for the scale.

    Examples:
        >>> audio.MelSpectrogram(16000, 400, 400, 160, n_mels=80)(np.zeros(16000)).shape
        (80, 101)
    """

    sample_rate: Size = 16000
    n_fft: WindowLength = 400
    win_length: OptionalSize = None
    hop_length: OptionalSize = None
    f_min: Number = 0.0
    f_max: TopFrequencyOrZero = None
    pad: Count = 0
    n_mels: Size = 128
    window: WindowType = WindowType.HANN
    power: Positive = 2.0
    normalized: bool = False
    center: bool = True
    pad_mode: BorderType = BorderType.REFLECT
    onesided: bool = True
    norm: NormType = NormType.NONE
    mel_scale: MelType = MelType.HTK

    def _prepare(self) -> None:
        super()._prepare()
        shape = self._stft.bins, self.f_min, self.f_max, self.n_mels, self.sample_rate
        self._bank = Bank(triangles(self._name, *shape, self.norm, self.mel_scale))

    def _apply(self, waveform: Array) -> Spectra:
        if (length := waveform.shape[-1]) + 2 * self.pad <= self.n_fft // 2:
            raise self._error(f"{length} samples are too few for n_fft {self.n_fft}")
        return Spectra(self._stft, waveform, self.power, self._bank)
