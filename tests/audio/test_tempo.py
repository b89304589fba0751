import numpy as np
import pytest

from sporeform import audio


@pytest.mark.parametrize(("rate", "steps"), [(16000, 12), (16000, 1), (44100, -5), (16000, 0)])
def test_pitch_shift_moves_a_tone_to_the_end_of_a_long_clip(rate, steps):
    tone = np.sin(2 * np.pi * 440 / rate * np.arange(3 * rate), dtype=np.float32)
    shifted = audio.PitchShift(rate, steps)(tone)
    assert shifted.shape == tone.shape
    assert abs(np.fft.rfft(shifted[-rate:])).argmax() == round(440 * 2 ** (steps / 12))
    assert shifted[-rate:].std() > 0.3


@pytest.mark.parametrize(("rate", "steps"), [(16000, 1), (44100, -5)])
def test_pitch_shift_needs_little_memory(working_memory, rate, steps):
    assert working_memory(audio.PitchShift(rate, steps), np.ones(16000, np.float32)) < 30e6


def test_time_stretch_at_rate_one_changes_nothing():
    bins = np.random.default_rng(0).normal(size=(201, 30, 2))
    np.testing.assert_array_equal(audio.TimeStretch()(bins), bins, strict=True)


def test_phases_do_not_drift_in_float32():
    turning = np.exp(2.9j * np.arange(20000))
    bins = np.stack([turning.real, turning.imag], -1)[None].astype(np.float32)
    np.testing.assert_allclose(audio.TimeStretch(fixed_rate=2)(bins), bins[:, :10000], atol=1e-4)
