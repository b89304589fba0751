"""Change the sample rate, with a windowed sinc filter."""

import math
from typing import Annotated, Any

import numpy as np

from sporeform.audio import _polyphase
from sporeform.audio._base import (
    AudioTensorOperation,
    Size,
    as_rows,
    single,
    working_type,
)
from sporeform.audio._enums import ResampleMethod
from sporeform.core import limits, rules
from sporeform.core.deferred import Array
from sporeform.core.operation import operation

Rate = Annotated[float, rules.Real(1)]

_KAISER_BETA = 14.769656459379492
# The kernel takes the outputs of a period in groups, and prefers periods that have several.
_GROUP, _GOOD_PERIOD = 16, 128
# The most inputs that one group may read. The kernel holds 128 bytes for each.
_LONGEST_SPAN = 2**19
# Taps are made this many at a time, and kept up to this many bytes.
_TAPS_AT_ONCE, _KEPT_BYTES = 2**18, 2**25


class Resampler:
    """The filters between two rates: one for each output, until their pattern repeats.

    Each holds only the taps inside its window, and is made when a clip first reaches it.

    Args:
        crossings: How many zeros of the sinc lie on each side.
        rolloff: The cutoff, as a share of the lower of the two Nyquist frequencies.
        beta: The shape of a Kaiser window, or None for a Hann window.
    """

    def __init__(
        self,
        owner: str,
        old_rate: int,
        new_rate: int,
        crossings: int = 6,
        rolloff: float = 0.99,
        beta: float | None = None,
    ) -> None:
        self.owner, self.crossings, self.beta = owner, crossings, beta
        self.cutoff = min(new_rate / old_rate, 1) * single(rolloff)
        self.reach = crossings / self.cutoff if self.cutoff else math.inf
        span = 2 * self.reach + _GROUP * old_rate / new_rate
        if span > _LONGEST_SPAN:
            raise ValueError(
                f"{owner}: from {old_rate} to {new_rate} Hz, a filter of width {crossings} and "
                f"rolloff {rolloff} reads {span:.0f} samples at once; the limit is {_LONGEST_SPAN}"
            )
        self.taps = math.ceil(2 * self.reach)
        common = math.gcd(old_rate, new_rate)
        self.batch = max(_TAPS_AT_ONCE // self.taps // _GROUP, 1) * _GROUP
        repeats = max(min(_GOOD_PERIOD, self.batch) // (new_rate // common), 1)
        self.inputs, self.outputs = old_rate // common * repeats, new_rate // common * repeats
        # A long span takes much working memory, which leaves less for keeping taps.
        self._room = _KEPT_BYTES if span < _LONGEST_SPAN / 2 else _KEPT_BYTES // 2
        self._kept: dict[tuple[int, np.dtype[Any]], tuple[Array, Array]] = {}

    def _weights(self, offsets: Array) -> Array:
        """Return the taps of filters whose first lies `offsets` samples from their centre."""
        t = (offsets[:, None] + np.arange(self.taps)) * self.cutoff
        edge = np.clip(t / self.crossings, -1, 1)
        if self.beta is None:
            window = np.cos(edge * (np.pi / 2)) ** 2
        else:
            window = np.i0(self.beta * np.sqrt(1 - edge**2)) / np.i0(self.beta)
        return np.sinc(edge * self.crossings) * window * self.cutoff

    def _filters(self, first: int, dtype: np.dtype[Any]) -> tuple[Array, Array]:
        """Return the starts and the taps for a batch of outputs."""
        if kept := self._kept.get((first, dtype)):
            return kept
        count = min(self.batch, -(-(self.outputs - first) // _GROUP) * _GROUP)
        whole, part = np.divmod(np.arange(first, first + count) * self.inputs, self.outputs)
        centres = part / self.outputs
        starts = np.floor(centres - self.reach).astype(np.int64) + 1
        weights = np.empty((count, self.taps), dtype)
        step = max(_TAPS_AT_ONCE // self.taps, 1)
        for i in range(0, count, step):
            weights[i : i + step] = self._weights((starts - centres)[i : i + step])
        if (first + count) * self.taps * dtype.itemsize <= self._room:
            self._kept[first, dtype] = whole + starts, weights
        return whole + starts, weights

    def count(self, length: int) -> int:
        """Return how many outputs cover `length` inputs."""
        return -(-length * self.outputs // self.inputs)

    def run(self, waveform: Array, length: int) -> Array:
        """Return the first `length` outputs."""
        shape = limits.bounded(self.owner, (*waveform.shape[:-1], length))
        rows, out = as_rows(waveform), np.empty(shape, working_type(waveform))
        for first in range(0, min(self.outputs, length), self.batch):
            filters = self._filters(first, out.dtype)
            _polyphase.resample(rows, out, *filters, self.inputs, self.outputs, first)
        return out


@operation
class Resample(AudioTensorOperation):
    """Change the sample rate. The result has ``ceil(time * new_freq / orig_freq)`` samples.

    Args:
        orig_freq, new_freq: In Hz, truncated to integers. Equal rates leave the input as it is.
        resample_method: The window on the sinc filter.
        lowpass_filter_width: The zeros of the sinc on each side. More give a sharper cutoff.
        rolloff: The cutoff, as a share of half of the lower rate.
        beta: The shape of the Kaiser window. By default about 14.77.

    Examples:
        >>> audio.Resample(44100, 16000)(np.zeros((2, 44100), np.float32)).shape
        (2, 16000)
    """

    orig_freq: Rate = 16000
    new_freq: Rate = 16000
    resample_method: ResampleMethod = ResampleMethod.SINC_INTERPOLATION
    lowpass_filter_width: Size = 6
    rolloff: Annotated[float, rules.Real(0, 1, "(]")] = 0.99
    beta: Annotated[float | None, rules.OrNone(rules.Real(-700, 700))] = None

    def _prepare(self) -> None:
        beta = single(_KAISER_BETA if self.beta is None else self.beta)
        self._resampler = Resampler(
            self._name,
            int(self.orig_freq),
            int(self.new_freq),
            self.lowpass_filter_width,
            self.rolloff,
            beta if self.resample_method is ResampleMethod.KAISER_WINDOW else None,
        )

    def _apply(self, waveform: Array) -> Array:
        resampler = self._resampler
        if resampler.inputs == resampler.outputs:
            return waveform
        return resampler.run(waveform, resampler.count(waveform.shape[-1]))
