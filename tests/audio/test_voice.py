import audio_cases as cases
import numpy as np
import pytest

from sporeform import audio

SPEECH = cases.given("waveform", "speech")[0]


@pytest.mark.parametrize("lead", [24000, 160000])
def test_vad_cuts_just_before_the_voice_in_any_channel(lead):
    clip = np.random.default_rng(0).normal(0, 1e-3, (2, lead + len(SPEECH))).astype(np.float32)
    clip[1, lead:] += SPEECH
    trimmed = audio.Vad(16000)(clip)
    assert len(SPEECH) - 1600 <= trimmed.shape[1] <= len(SPEECH) + 3200
    np.testing.assert_array_equal(trimmed, clip[:, -trimmed.shape[1] :])


@pytest.mark.parametrize(("length", "kept"), [(16000, 1600), (48000, 17600), (5000, 5000)])
def test_vad_without_a_voice_keeps_the_slice_that_mindspore_does(length, kept):
    assert audio.Vad(16000)(np.zeros(length, np.float32)).shape == (kept,)


def test_pitch_of_silence_is_the_shortest_lag():
    np.testing.assert_allclose(audio.DetectPitchFrequency(16000)(np.zeros(16000)), 16000 / 6)


@pytest.mark.parametrize("window", [2, 5, 30])
def test_pitch_is_smoothed_by_the_lower_median_of_lags(window):
    raw = audio.DetectPitchFrequency(16000, win_length=1)(SPEECH)
    runs = np.lib.stride_tricks.sliding_window_view(
        np.pad(raw, ((window - 1) // 2, 0), "edge"), window
    )
    smooth = audio.DetectPitchFrequency(16000, win_length=window)(SPEECH)
    np.testing.assert_array_equal(smooth, np.sort(runs)[:, window // 2])
