"""Find the pitch of a voice, and where it starts."""

import math
from collections.abc import Iterator
from typing import Annotated

import numpy as np

from sporeform.audio import _detectors
from sporeform.audio._banks import Bank
from sporeform.audio._base import (
    FLOAT32,
    LONGEST_WINDOW,
    NON_NEGATIVE,
    AudioTensorOperation,
    FloatOperation,
    NonNegative,
    Number,
    Positive,
    Size,
    as_rows,
    single,
    working_type,
)
from sporeform.audio._enums import WindowType
from sporeform.audio._stft import Spectra, Stft, periodic_window
from sporeform.core import rules
from sporeform.core.deferred import Array
from sporeform.core.operation import operation

_MEASURES_AT_ONCE = 16


@operation
class DetectPitchFrequency(FloatOperation):
    """Estimate the pitch in Hz, frame by frame, from normalised cross-correlation.

    The result is float32, and shorter than the number of frames by half of `win_length`.

    Args:
        sample_rate: In Hz.
        frame_time: The length of a frame, in seconds.
        win_length: The number of frames in a running median.
        freq_low, freq_high: The range to search, in Hz.

    Examples:
        >>> tone = np.sin(2 * np.pi * 200 / 16000 * np.arange(2880))
        >>> audio.DetectPitchFrequency(16000)(tone)
        array([200., 200., 200.], dtype=float32)
    """

    sample_rate: Size
    frame_time: Positive = 0.01
    win_length: Size = 30
    freq_low: Positive = 85
    freq_high: Positive = 3400

    def _prepare(self) -> None:
        rate = self.sample_rate
        spans = rate * single(self.frame_time), rate / self.freq_high, rate / self.freq_low
        if max(spans) > LONGEST_WINDOW:
            raise self._error(
                f"a frame or period of {max(spans):g} samples exceeds the limit, {LONGEST_WINDOW}",
                ValueError,
            )
        self._frame, self._shortest, self._longest = (max(math.ceil(single(n)), 1) for n in spans)

    def _apply(self, waveform: Array) -> Array:
        if self._shortest >= self._longest:
            raise self._error(f"no pitch lies between {self.freq_low} and {self.freq_high} Hz")
        leading, frames = waveform.shape[:-1], -(-waveform.shape[-1] // self._frame)
        count = frames - self.win_length // 2
        if count < 0:
            raise self._error(f"{frames} frames are too few for win_length {self.win_length}")
        lags, medians = (
            np.empty((*leading, frames), np.int32),
            np.empty((*leading, count), np.int32),
        )
        if count:
            _detectors.best_lags(
                as_rows(waveform), lags, self._frame, self._shortest + 1, self._longest
            )
            _detectors.running_median(lags, medians, self.win_length, self._longest)
        return np.divide(self.sample_rate, medians, dtype=np.float32)


@operation
class Vad(AudioTensorOperation):
    """Cut silence and quiet noise from the front of a recording, with SoX's voice detector.

    All leading axes count as channels, and a voice in any of them ends the search. Without a
    voice, the result is ``waveform[..., time - kept:]``, where `kept` covers the pre-trigger,
    search and measuring times: 1.1 seconds by default. Times are in seconds, frequencies in Hz.

    Args:
        sample_rate: In Hz.
        trigger_level: The measure of voice that ends the search.
        trigger_time: The time constant that smooths the measure, against short bursts.
        search_time: How far to look back from there for quieter sounds to keep.
        allowed_gap: The longest pause between those.
        pre_trigger_time: How much more to keep before them.
        boot_time: How long the start of the clip counts as noise.
        noise_up_time, noise_down_time: The time constants of the noise estimate, as it rises and
            as it falls. The first must not be the shorter.
        noise_reduction_amount: The multiple of the noise to subtract.
        measure_freq: Measures per second.
        measure_duration: The length of a measure. By default they overlap by half.
        measure_smooth_time: The time constant that smooths the spectra.
        hp_filter_freq, lp_filter_freq: The band of the spectrum to use.
        hp_lifter_freq, lp_lifter_freq: The band of pitches to listen for.

    Examples:
        >>> buzz = np.arange(16000) % 80 / 160
        >>> audio.Vad(16000)(np.concatenate([np.zeros(32000), buzz])).shape
        (17600,)
    """

    sample_rate: Size
    trigger_level: Number = 7.0
    trigger_time: NonNegative = 0.25
    search_time: NonNegative = 1.0
    allowed_gap: NonNegative = 0.25
    pre_trigger_time: NonNegative = 0.0
    boot_time: NonNegative = 0.35
    noise_up_time: NonNegative = 0.1
    noise_down_time: NonNegative = 0.01
    noise_reduction_amount: NonNegative = 1.35
    measure_freq: Positive = 20.0
    measure_duration: Annotated[float | None, rules.OrNone(NON_NEGATIVE)] = None
    measure_smooth_time: NonNegative = 0.4
    hp_filter_freq: Positive = 50.0
    lp_filter_freq: Positive = 6000.0
    hp_lifter_freq: Positive = 150.0
    lp_lifter_freq: Positive = 2000.0

    _elementwise = False

    def _prepare(self) -> None:
        if self.noise_up_time < self.noise_down_time:
            times = f"{self.noise_down_time}, got {self.noise_up_time}"
            raise self._error(
                f"noise_up_time must be at least noise_down_time, {times}", ValueError
            )
        rate, frequency = self.sample_rate, self.measure_freq
        self._width = int(min(rate * (self.measure_duration or 2 / frequency), 2**31) + 0.5)
        self._period = int(min(rate / frequency, 2**31) + 0.5)
        if not (0 < self._width <= LONGEST_WINDOW and self._period):
            raise self._error(
                f"measures must last from 1 to {LONGEST_WINDOW} samples and lie 1 or more apart, "
                f"got {self._width} and {self._period}",
                ValueError,
            )
        self._searched = math.ceil(self.search_time * frequency)
        self._lead = int(self.pre_trigger_time * rate + 0.5) + self._width
        self._boot = int(self.boot_time * frequency - 0.5) + 1
        self._prepare_transforms(max(16, 1 << (self._width - 1).bit_length()))

    def _prepare_transforms(self, size: int) -> None:
        rate = self.sample_rate
        low = max(int(self.hp_filter_freq / rate * size + 0.5), 1)
        high = min(int(self.lp_filter_freq / rate * size + 0.5), size // 2)
        first = math.ceil(min(rate / 2 / self.lp_lifter_freq, size))
        last = math.floor(min(rate / 2 / self.hp_lifter_freq, size // 4))
        self._band, self._usable = range(low, high), low < high and first < last
        if not self._usable:
            return
        self._spectrum = Stft(self._name, _hann(0, self._width, size), self._period, center=False)
        self._cepstrum = Stft(self._name, _hann(low, high, size // 2), size // 2, center=False)
        mean = np.zeros((size // 4 + 1, 1))
        mean[first:last] = 1 / (last - first)
        self._lifter = Bank(mean)

    def _decay(self, seconds: float) -> float:
        """Return the share of a moving average that remains after one measure."""
        measures = seconds * self.measure_freq
        return math.exp(-1 / measures) if measures else 0.0

    def _measures(self, rows: Array) -> Iterator[list[float]]:
        """Yield how voiced each channel is at each step: the log power of its cepstrum's band."""
        total = -(-(rows.shape[1] - self._width) // self._period)
        state = np.zeros((len(rows), 2, len(self._band)), FLOAT32)
        times = self.measure_smooth_time, self.noise_up_time, self.noise_down_time
        smoothing, rise, fall = map(self._decay, times)
        for done in range(0, total, _MEASURES_AT_ONCE):
            count = min(_MEASURES_AT_ONCE, total - done)
            spectra = np.empty((len(rows), self._spectrum.bins, count), working_type(rows))
            self._spectrum.analyse(rows[:, done * self._period :], spectra, 1)
            cleaned = np.zeros((len(rows), count, self._cepstrum.n_fft), FLOAT32)
            _detectors.subtract_noise(
                spectra.astype(FLOAT32, copy=False),
                cleaned,
                state,
                self._band.start,
                done,
                self._boot,
                smoothing,
                rise,
                fall,
                self.noise_reduction_amount,
            )
            power = Spectra(self._cepstrum, cleaned.reshape(len(rows), -1), 2, self._lifter).array()
            yield from np.fmax(21 + np.log(power[:, 0].T + 1e-30), 0).tolist()

    def _look_back(self, newest_first: list[float]) -> int:
        """Return how many measures ago the sound began, counting bursts that follow closely."""
        gap = int(self.allowed_gap * self.measure_freq + 0.5)
        burst = silence = self._searched
        for age, measure in enumerate(newest_first[: self._searched]):
            if measure >= self.trigger_level and age <= burst + gap:
                burst = silence = age
            elif measure == 0 and burst >= silence:
                silence = age
        return max(min(silence, self._searched - 1), 0)

    def _find_start(self, rows: Array) -> int:
        keep = self._decay(self.trigger_time)
        means = [0.0] * len(rows)
        history: list[list[float]] = []
        for step, measures in enumerate(self._measures(rows)):
            history.append(measures)
            means = [
                keep * old + (1 - keep) * new for old, new in zip(means, measures, strict=True)
            ]
            if max(means) >= self.trigger_level:
                first = next(i for i, mean in enumerate(means) if mean >= self.trigger_level)
                # Before the clip lies silence.
                age = max(
                    self._look_back([past[i] for past in reversed(history)] + [0])
                    for i in range(first, len(rows))
                )
                return max(self._width + (step - age) * self._period - self._lead, 0)
        return rows.shape[1] - self._lead - self._searched * self._period

    def _apply(self, waveform: Array) -> Array:
        if not self._usable:
            raise self._error(f"the filter's band or the lifter's is empty in {self!r}")
        start = self._find_start(as_rows(waveform))
        return waveform[..., start:].astype(working_type(waveform), order="C")


def _hann(start: int, stop: int, length: int) -> Array:
    """Return `length` weights: a Hann window from `start` to `stop`, at SoX's scale, and zeros."""
    window = periodic_window(WindowType.HANN, stop - start) * 2 / math.sqrt(stop - start)
    return np.pad(window, (start, length - stop))
