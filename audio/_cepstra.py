"""Cepstra: the cosine transform of the logarithm of a filter bank's output."""

import dataclasses
import functools
import math
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np

from sporeform.audio import _pointwise
from sporeform.audio._banks import Bank, cosines, triangles
from sporeform.audio._base import (
    POSITIVE,
    AudioTensorOperation,
    NonNegative,
    Size,
)
from sporeform.audio._enums import BorderType, NormMode
from sporeform.audio._features import AmplitudeToDB
from sporeform.audio._mel import MelSpectrogram, Options, TopFrequencyOrZero
from sporeform.audio._spectra import Framed, Spectrogram
from sporeform.audio._stft import Spectra
from sporeform.core import rules
from sporeform.core.deferred import Array
from sporeform.core.operation import operation

DctType = Annotated[int, rules.OneOf(2)]

# More of a bank's output than this is never held at once, but made in blocks.
_MOST_LEVELS, _BLOCK_LEVELS = 2**23, 2**17
# OpenBLAS shares a product of more multiplications than this among threads. Those wait for each
# other by spinning, which takes many times as long when a pipeline already fills the cores.
_ONE_THREAD_WORK = 2**18


def _product(matrix: Array, levels: Array) -> Array:
    """Return ``matrix @ levels``, as a stack of products of a few frames each."""
    frames, step = levels.shape[-1], max(_ONE_THREAD_WORK // matrix.size // 16, 1) * 16
    if frames <= step:
        return matrix @ levels
    out = np.empty((*levels.shape[:-2], len(matrix), frames), np.result_type(matrix, levels))
    whole = frames - frames % step

    def pieces(array: Array) -> Array:
        return array[..., :whole].reshape(*array.shape[:-1], -1, step).swapaxes(-2, -3)

    np.matmul(matrix, pieces(levels), out=pieces(out))
    np.matmul(matrix, levels[..., whole:], out=out[..., whole:])
    return out


@functools.cache
def _named(kind: type, name: str) -> type:
    """Return a subclass whose errors carry the name of the op that it is a part of."""
    return type(name, (kind,), {})


class _Cepstrum(AudioTensorOperation):
    """Base of the cepstra, which differ in their filters."""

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
        if math.prod(spectra.shape) <= _MOST_LEVELS:
            return self._of_levels(spectra.array(), natural_log)
        *leading, _, frames = spectra.shape
        step = max(_BLOCK_LEVELS // math.prod(spectra.shape[:-1]), 16)
        blocks = [(first, min(step, frames - first)) for first in range(0, frames, step)]
        # The floor follows from the peaks of whole clips, so a first pass finds those, and each
        # block carries them in an extra frame.
        peaks, axes = np.zeros(()), tuple(range(-len(spectra.shape), 0))[-3:]
        for first, count in () if natural_log else blocks:
            peaks = np.fmax(
                peaks, np.fmax.reduce(spectra.frames(first, count), axes, keepdims=True)
            )
        out = np.empty((*leading, len(self._cosines), frames), np.float32)
        for first, count in blocks:
            levels = spectra.frames(first, count + 1)
            levels[..., count:] = peaks
            out[..., first : first + count] = self._of_levels(levels, natural_log)[..., :count]
        return out

    def _of_levels(self, levels: Array, natural_log: bool) -> Array:
        if natural_log:
            _pointwise.log_of_sum(levels, levels, 1e-6)
        else:
            self._decibels._convert(levels, levels)
        with np.errstate(all="ignore"):
            return _product(self._cosines, levels).astype(np.float32, copy=False)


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
