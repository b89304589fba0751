import numpy as np
import pytest

from sporeform import audio

RAMP = np.linspace(-1, 1, 2001)
PRECISIONS = [(np.float32, 5e-7), (np.float64, 2e-15)]


@pytest.mark.parametrize(("dtype", "error"), PRECISIONS)
def test_contrast_follows_its_formula(dtype, error):
    x = RAMP.astype(dtype)
    t = x.astype(float) * np.pi / 2
    np.testing.assert_allclose(audio.Contrast()(x), np.sin(t + 0.1 * np.sin(4 * t)), atol=error)


def test_mu_law_codes_survive_a_round_trip():
    codes = np.arange(256, dtype=np.int32)
    np.testing.assert_array_equal(
        audio.MuLawEncoding()(audio.MuLawDecoding()(codes)), codes, strict=True
    )


def test_mu_law_encoding_does_not_clamp():
    assert audio.MuLawEncoding()(np.float32([-2])).tolist() == [-15]


def test_dc_shift_limits_negative_peaks_as_it_does_positive_ones():
    np.testing.assert_allclose(audio.DCShift(-0.5, 0.05)(np.array([-0.9])), [-0.55], rtol=1e-7)
    np.testing.assert_array_equal(audio.DCShift(-0.5, 0.05)(-RAMP), -audio.DCShift(0.5, 0.05)(RAMP))


@pytest.mark.parametrize("limiter_gain", [None, 0, 0.5])
def test_dc_shift_without_a_limiter_only_clamps(limiter_gain):
    np.testing.assert_array_equal(
        audio.DCShift(0.5, limiter_gain)(RAMP), np.clip(RAMP + 0.5, -1, 1)
    )


def test_logarithmic_fade_never_amplifies():
    faded = audio.Fade(3, 3, audio.FadeShape.LOGARITHMIC)(np.ones(6))
    middle = np.log10(0.6) + 1
    np.testing.assert_allclose(faded, [0, middle, 1, 1, middle, 0], atol=1e-12)


@pytest.mark.parametrize("op", [audio.Fade(), audio.Resample(8000, 8000)])
def test_ops_with_nothing_to_do_keep_the_dtype(op):
    samples = np.arange(5, dtype=np.int16)
    np.testing.assert_array_equal(op(samples), samples, strict=True)


@pytest.mark.parametrize(("name", "count"), [("RPDF", 1), ("GPDF", 7)])
def test_random_dither_adds_samples_of_the_clip(name, count):
    op = audio.Dither(audio.DensityFunction(name))
    assert op(np.full(9, 2.0)).tolist() == [(2 * 32766 + 2 * count) / 32768] * 9
    assert len({op(RAMP * 100)[1000] for _ in range(20)}) > 10


def test_dither_rounds_halves_away_from_zero():
    # The triangle adds 0, 0.5, 1 and 0.5 steps.
    assert (audio.Dither()(np.array([0, 0, 0, -0.5])) * 32768).tolist() == [0, 1, 1, -16383]
