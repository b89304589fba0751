"""Mel spectrograms, their inverse, and cepstra."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np

from sporeform.audio import _bins, _pointwise
from sporeform.audio._banks import Bank, cosines, triangles
from sporeform.audio._base import (
    NON_NEGATIVE,
    POSITIVE,
    AudioTensorOperation,
    Count,
    NonNegative,
    Number,
    OptionalSize,
    PerType,
    Positive,
    Size,
    WindowLength,
)
from sporeform.audio._enums import BorderType, MelType, NormMode, NormType, WindowType
from sporeform.audio._features import AmplitudeToDB
from sporeform.audio._pointwise import as_floats
from sporeform.audio._spectra import Framed, Spectrogram
from sporeform.audio._stft import Spectra
from sporeform.core import rules
from sporeform.core.deferred import Array
from sporeform.core.operation import operation

TopFrequency = Annotated[float | None, rules.OrNone(POSITIVE)]
TopFrequencyOrZero = Annotated[float | None, rules.OrNone(NON_NEGATIVE)]
Options = Annotated[Mapping[str, Any] | None, rules.OrNone(rules.Instance(dict))]
DctType = Annotated[int, rules.OneOf(2)]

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
        _bins.apply_bank(src, out, self._bank.bands, self._bank.weights[src.dtype])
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
        _bins.invert_bank(src, out, self._lower, self._weights[src.dtype], *limits)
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


@functools.cache
def _named(kind: type, name: str) -> type:
    """Return a subclass whose errors carry the name of the op that it is a part of."""
    return type(name, (kind,), {})


class _Cepstrum(AudioTensorOperation):
    """Base of the ops that take the cosine transform of the logarithm of a filter bank's output."""

    # The floor of the decibels is shared by whatever lies on the third axis from the end.
    _elementwise = False
    _decibels = AmplitudeToDB()
    _cosines: Array
    _fault: str | None

    def _part(self, kind: Any, options: Mapping[str, Any] | None, **fixed: Any) -> Any:
        """Make the op that `options` describe. As in MindSpore, other keys are ignored."""
        known = {field.name for field in dataclasses.fields(kind)}
        given = {name: value for name, value in (options or {}).items() if name in known}
        return _named(kind, self._name)(**given | fixed)

    def _find_fault(self, part: Framed, name: str, limit: str) -> str | None:
        """Word what MindSpore refuses only at the first call."""
        if part.pad_mode is BorderType.EDGE:
            return "pad_mode cannot be BorderType.EDGE"
        count, most = getattr(self, name), getattr(part, limit)
        return f"{name} must be at most {limit}, {most}, got {count}" if count > most else None

    def _cepstrum(self, spectra: Spectra, natural_log: bool) -> Array:
        if self._fault:
            raise self._error(self._fault)
        if natural_log:
            levels = spectra.array()
            _pointwise.log_of_sum(levels, levels, 1e-6)
        else:
            levels = self._decibels._apply(spectra)
        with np.errstate(all="ignore"):
            return (self._cosines @ levels).astype(np.float32, copy=False)


@operation
class MFCC(_Cepstrum):
    """Turn ``(..., time)`` into mel-frequency cepstra, float32 ``(..., n_mfcc, time)``.

    Args:
        sample_rate: In Hz.
        n_mfcc: The number of coefficients, at most that of mel filters.
        dct_type: Only 2.
        norm: Whether the cosine transform is orthonormal.
        log_mels: Whether to take ``ln(x + 1e-6)`` instead of `AmplitudeToDB`'s decibels.
        melkwargs: Any arguments of `MelSpectrogram` but the sample rate.

    Examples:
        >>> audio.MFCC(n_mfcc=13, melkwargs={"n_mels": 40})(np.zeros(16000)).shape
        (13, 81)
    """

    sample_rate: Size = 16000
    n_mfcc: Size = 40
    dct_type: DctType = 2
    norm: NormMode = NormMode.ORTHO
    log_mels: bool = False
    melkwargs: Options = None

    def _prepare(self) -> None:
        self._mel = self._part(MelSpectrogram, self.melkwargs, sample_rate=self.sample_rate)
        self._fault = self._find_fault(self._mel, "n_mfcc", "n_mels")
        self._cosines = cosines(self._name, self.n_mfcc, self._mel.n_mels, self.norm).T.copy()

    def _apply(self, waveform: Array) -> Array:
        return self._cepstrum(self._mel._apply(waveform), self.log_mels)


@operation
class LFCC(_Cepstrum):
    """Turn ``(..., time)`` into linear-frequency cepstra, float32 ``(..., n_lfcc, time)``.

    Args:
        sample_rate: In Hz.
        n_filter: The number of triangular filters.
        n_lfcc: The number of coefficients, at most `n_fft`.
        f_min, f_max: The range that the filters cover, in Hz. By default up to half of the rate.
        dct_type: Only 2.
        norm: Whether the cosine transform is orthonormal.
        log_lf: Whether to take ``ln(x + 1e-6)`` instead of `AmplitudeToDB`'s decibels.
        speckwargs: Any arguments of `Spectrogram`.

    Examples:
        >>> audio.LFCC(n_lfcc=13, speckwargs={"n_fft": 512})(np.zeros(16000)).shape
        (13, 63)
    """

    sample_rate: Size = 16000
    n_filter: Size = 128
    n_lfcc: Size = 40
    f_min: NonNegative = 0.0
    f_max: TopFrequencyOrZero = None
    dct_type: DctType = 2
    norm: NormMode = NormMode.ORTHO
    log_lf: bool = False
    speckwargs: Options = None

    def _prepare(self) -> None:
        part = self._part(Spectrogram, self.speckwargs)
        self._stft, self._power = (
            part._stft,
            rules.require(self._name, "power", part.power, POSITIVE),
        )
        self._fault = self._find_fault(part, "n_lfcc", "n_fft")
        shape = self._stft.bins, self.f_min, self.f_max, self.n_filter, self.sample_rate
        self._bank = Bank(triangles(self._name, *shape))
        self._cosines = cosines(self._name, self.n_lfcc, self.n_filter, self.norm).T.copy()

    def _apply(self, waveform: Array) -> Array:
        return self._cepstrum(Spectra(self._stft, waveform, self._power, self._bank), self.log_lf)
