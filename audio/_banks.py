"""Filter banks and the cosine transform, as matrices and in the kernels' banded form."""

import logging
import math

import numpy as np

from sporeform.audio._base import NON_NEGATIVE, POSITIVE, PerType, single
from sporeform.audio._enums import MelType, NormMode, NormType
from sporeform.audio._filter_banks import fill_cosines
from sporeform.core import rules
from sporeform.core.deferred import Array

_MOST_WEIGHTS = 2**26
_SIZE = rules.Int(1)
_NEIGHBOURS = np.array([[0], [1]])
# Slaney's scale is linear up to 1 kHz, which is 15 mels, and then grows 6.4 times in 27 mels.
_SLANEY_GROWTH = math.log(6.4) / 27


class Bank:
    """The columns of a (bins, filters) matrix, without the zeros at their ends."""

    def __init__(self, matrix: Array) -> None:
        self.bins, self.filters = matrix.shape
        used = matrix != 0
        first = used.argmax(0)
        counts = np.where(used.any(0), self.bins - used[::-1].argmax(0) - first, 0)
        self.bands = np.stack([first, counts, counts.cumsum() - counts], 1).astype(np.int64)
        runs = [matrix[start : start + count, i] for i, (start, count, _) in enumerate(self.bands)]
        self.weights = PerType(np.concatenate(runs).astype)


def _check_size(owner: str, rows: int, columns: int) -> None:
    if rows * columns > _MOST_WEIGHTS:
        raise ValueError(f"{owner}: {rows} by {columns} weights exceed the limit, {_MOST_WEIGHTS}")


def _to_mels(hertz: float, mel_type: MelType) -> float:
    if mel_type is MelType.HTK:
        return 2595 * math.log10(1 + hertz / 700)
    return hertz * 0.015 if hertz < 1000 else 15 + math.log(hertz / 1000) / _SLANEY_GROWTH


def _to_hertz(mels: Array, mel_type: MelType) -> Array:
    if mel_type is MelType.HTK:
        return 700 * (10 ** (mels / 2595) - 1)
    return np.where(mels < 15, mels / 0.015, 1000 * np.exp(_SLANEY_GROWTH * (mels - 15)))


def triangles(
    owner: str,
    bins: int,
    f_min: float,
    f_max: float | None,
    filters: int,
    sample_rate: int,
    norm: NormType = NormType.NONE,
    mel_type: MelType | None = None,
) -> Array:
    """Return (bins, filters) triangular filters, evenly spaced in mels or else in hertz."""
    low, high = single(f_min), single(f_max or sample_rate // 2)
    if not -700 < low < high - 1e-3:
        raise ValueError(f"{owner}: f_min must be above -700 and below {high:g}, got {f_min}")
    _check_size(owner, bins, filters)
    if mel_type is None:
        corners = np.linspace(low, high, filters + 2)
    else:
        mels = np.linspace(_to_mels(low, mel_type), _to_mels(high, mel_type), filters + 2)
        corners = _to_hertz(mels, mel_type)
        corners[[0, -1]] = low, high
    hertz = np.linspace(0, sample_rate / 2, bins)
    # A bin in a span between two corners lies where one filter falls and where the next one rises.
    span = corners[1:-1].searchsorted(hertz, "right")
    below, above = corners[span], corners[span + 1]
    columns = span + _NEIGHBOURS
    weights = np.maximum(np.array([above - hertz, hertz - below]) / (above - below), 0)
    if norm is NormType.SLANEY:
        weights *= (2 / (corners[2:] - corners[:-2])).take(columns - 1, mode="clip")
    # The first column and the last belong to no filter.
    matrix = np.zeros((bins, filters + 2), np.float32)
    matrix[np.arange(bins), columns] = weights
    sums = np.bincount(columns.ravel(), weights.ravel())[1 : filters + 1]
    if empty := filters - np.count_nonzero(sums):
        message = "%s: %d of %d filters are all zero, because they fall between the %d bins"
        logging.getLogger("sporeform").warning(message, owner, empty, filters, bins)
    return matrix[:, 1:-1].copy()


def cosines(owner: str, coefficients: int, points: int, norm: NormMode) -> Array:
    """Return the (points, coefficients) matrix of a type 2 cosine transform."""
    _check_size(owner, points, coefficients)
    matrix = np.empty((points, coefficients), np.float32)
    gains = (2, 2) if norm is NormMode.NONE else (math.sqrt(1 / points), math.sqrt(2 / points))
    fill_cosines(matrix, *gains)
    return matrix


def _require_sizes(owner: str, **sizes: int) -> None:
    for name, value in sizes.items():
        rules.require(owner, name, value, _SIZE)


def _require_range(owner: str, f_min: float, f_max: float) -> None:
    rules.require(owner, "f_min", f_min, NON_NEGATIVE)
    rules.require(owner, "f_max", f_max, POSITIVE)


def melscale_fbanks(
    n_freqs: int,
    f_min: float,
    f_max: float,
    n_mels: int,
    sample_rate: int,
    norm: NormType = NormType.NONE,
    mel_type: MelType = MelType.HTK,
) -> Array:
    """Return triangular filters spaced evenly in mels, as float32 ``(n_freqs, n_mels)``.

    Args:
        n_freqs: The number of bins, which run from 0 to half of the sample rate.
        f_min, f_max: The range that the filters cover, in Hz.
        n_mels: The number of filters.
        sample_rate: In Hz.
        norm: Whether the filters have equal area or equal height.
        mel_type: The formula for the scale.

    Examples:
        >>> audio.melscale_fbanks(201, 0, 8000, 40, 16000).shape
        (201, 40)
    """
    owner = "melscale_fbanks"
    _require_sizes(owner, n_freqs=n_freqs, n_mels=n_mels, sample_rate=sample_rate)
    _require_range(owner, f_min, f_max)
    rules.require(owner, "norm", norm, rules.Instance(NormType))
    rules.require(owner, "mel_type", mel_type, rules.Instance(MelType))
    return triangles(owner, n_freqs, f_min, f_max, n_mels, sample_rate, norm, mel_type)


def linear_fbanks(
    n_freqs: int, f_min: float, f_max: float, n_filter: int, sample_rate: int
) -> Array:
    """Return triangular filters spaced evenly in hertz, as float32 ``(n_freqs, n_filter)``.

    Args:
        n_freqs: The number of bins, which run from 0 to half of the sample rate.
        f_min, f_max: The range that the filters cover, in Hz.
        n_filter: The number of filters.
        sample_rate: In Hz.

    Examples:
        >>> audio.linear_fbanks(5, 0, 8000, 1, 16000).T
        array([[0. , 0.5, 1. , 0.5, 0. ]], dtype=float32)
    """
    owner = "linear_fbanks"
    _require_sizes(owner, n_freqs=n_freqs, n_filter=n_filter, sample_rate=sample_rate)
    _require_range(owner, f_min, f_max)
    return triangles(owner, n_freqs, f_min, f_max, n_filter, sample_rate)


def create_dct(n_mfcc: int, n_mels: int, norm: NormMode = NormMode.NONE) -> Array:
    """Return the matrix of a type 2 cosine transform, as float32 ``(n_mels, n_mfcc)``.

    Args:
        n_mfcc: The number of coefficients.
        n_mels: The number of points.
        norm: Whether the columns have length 1.

    Examples:
        >>> audio.create_dct(1, 4, audio.NormMode.ORTHO).T
        array([[0.5, 0.5, 0.5, 0.5]], dtype=float32)
    """
    _require_sizes("create_dct", n_mfcc=n_mfcc, n_mels=n_mels)
    rules.require("create_dct", "norm", norm, rules.Instance(NormMode))
    return cosines("create_dct", n_mfcc, n_mels, norm)
