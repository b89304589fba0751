import numpy as np
import pytest
from scipy import signal

from sporeform import audio

NOISE = np.random.default_rng(0).uniform(-1, 1, (3, 5000))


def rounded(design):
    return [np.float32(side).tolist() for side in design]


@pytest.mark.parametrize("length", [1, 63, 64, 65, 513, 5000])
@pytest.mark.parametrize("order", [1, 2, 3, 8])
def test_lfilter_and_filtfilt_match_scipy(order, length):
    (b, a), x = rounded(signal.butter(order, 0.3)), NOISE[:, :length]
    forward = signal.lfilter(b, a, x)
    np.testing.assert_allclose(audio.LFilter(a, b, clamp=False)(x), forward, atol=1e-12)
    both = signal.lfilter(b, a, forward[:, ::-1])[:, ::-1]
    np.testing.assert_allclose(audio.Filtfilt(a, b, clamp=False)(x), both, atol=1e-12)


def test_a_filter_longer_than_a_tile_matches_scipy():
    b, a = rounded([NOISE[0, :700] / 50, [1, *[0] * 698, 0.5]])
    np.testing.assert_allclose(
        audio.LFilter(a, b, False)(NOISE), signal.lfilter(b, a, NOISE), atol=1e-12
    )


def test_float32_is_accurate_at_very_low_corners():
    (b, a), x = rounded(signal.butter(2, 20 / 24000, "high")), np.float32(NOISE / 2)
    expected = signal.lfilter(b, a, x.astype(float))
    np.testing.assert_allclose(audio.Biquad(*b, *a)(x), expected, atol=1e-7)


def test_feedback_is_not_clamped():
    assert audio.LFilter([1, -0.5], [1, 0])(np.array([8.0, 0, 0, 0, 0])).tolist() == [
        1,
        1,
        1,
        1,
        0.5,
    ]


def test_nan_spoils_only_what_follows_it():
    x = NOISE.copy()
    x[0, 100] = np.nan
    spoiled = np.isnan(audio.LowpassBiquad(16000, 1000)(x))
    assert spoiled[0, 100:].all() and spoiled.sum() == 4900


def test_float16_is_filtered_at_full_precision():
    op, x = audio.LowpassBiquad(16000, 100), NOISE.astype(np.float16)
    np.testing.assert_array_equal(op(x), op(x.astype(np.float32)).astype(np.float16), strict=True)


def test_a_cutoff_above_nyquist_is_refused():
    with pytest.raises(ValueError, match="LowpassBiquad: .*cutoff_freq=9000.* 8000 Hz"):
        audio.LowpassBiquad(16000, 9000)


def test_a_decay_skips_denormals_and_leaves_the_thread_as_it_was():
    impulse = np.float32(np.arange(4000) == 0)
    tail = abs(audio.LowpassBiquad(16000, 1000)(impulse))
    assert tail[-1] == 0
    assert np.float32(1e-38) / np.float32(4) > 0
