import numpy as np
import pytest

from sporeform import audio

NOISE = np.random.default_rng(0).normal(size=(2, 900, 5))
PRECISIONS = pytest.mark.parametrize(("dtype", "error"), [(np.float32, 4e-7), (np.float64, 2e-15)])


@PRECISIONS
def test_decibels_are_accurate_over_the_whole_range(dtype, error):
    x = np.logspace(-36, 38, 5000)[None].astype(dtype)
    actual = audio.AmplitudeToDB(amin=1e-37, top_db=1000)(x)
    np.testing.assert_allclose(actual, 10 * np.log10(x.astype(float)), rtol=error, atol=error)


@PRECISIONS
def test_db_to_amplitude_is_accurate_over_the_whole_range(dtype, error):
    x = np.linspace(-300, 300, 5001).astype(dtype)
    # Rounding the exponent alone costs as many units in the last place as its size.
    np.testing.assert_allclose(
        audio.DBToAmplitude(1, 1)(x), 10 ** (x.astype(float) / 10), rtol=20 * error
    )
    extremes = np.array([-1e9, -np.inf, 1e9, np.nan], dtype)
    np.testing.assert_array_equal(audio.DBToAmplitude(1, 1)(extremes), [0, 0, np.inf, np.nan])


@PRECISIONS
def test_angle_matches_numpy_with_signed_zeros(dtype, error):
    corners = [(re, im) for re in (0.0, -0.0, 1, -1, np.nan) for im in (0.0, -0.0, 1, -1, np.nan)]
    pairs = np.concatenate([NOISE.reshape(-1, 2), corners]).astype(dtype)
    np.testing.assert_allclose(
        audio.Angle()(pairs), np.arctan2(pairs[:, 1], pairs[:, 0]), rtol=error
    )


@pytest.mark.parametrize("power", [0, 0.3, 1, 2, 3])
def test_complex_norm_takes_any_power(power):
    pairs = np.concatenate([NOISE.reshape(-1, 2), [[0, 0]]])
    np.testing.assert_allclose(
        audio.ComplexNorm(power)(pairs), np.hypot(*pairs.T) ** power, rtol=1e-13
    )


def test_silence_is_exactly_minus_100_decibels():
    assert (audio.AmplitudeToDB()(np.zeros((3, 50), np.float32)) == -100).all()


def test_amin_is_the_floor():
    np.testing.assert_allclose(audio.AmplitudeToDB(amin=1e-3)(np.array([[0, 1e-5]])), [[-30, -30]])


def test_the_last_three_axes_share_one_floor():
    levels = np.array([[1, 1e-9], [1e-3, 1e-9]]).reshape(2, 2, 1, 1)
    np.testing.assert_allclose(audio.AmplitudeToDB(top_db=40)(levels).ravel(), [0, -40, -30, -70])


def test_nan_decibels_stay_where_they_are():
    np.testing.assert_array_equal(
        audio.AmplitudeToDB()(np.array([[1, np.nan, 0]])), [[0, np.nan, -80]]
    )


@pytest.mark.parametrize("length", [1, 3, 8, 9, 16, 83, 4500])
@pytest.mark.parametrize("border", audio.BorderType)
def test_deltas_pad_as_numpy_does(border, length):
    x = np.resize(NOISE, (min(NOISE.size // length, 300), length))
    expected = [np.correlate(np.pad(row, 4, border.value), np.arange(-4, 5)) / 60 for row in x]
    np.testing.assert_allclose(audio.ComputeDeltas(9, border)(x), expected, atol=1e-14)


@pytest.mark.parametrize("level", [0, -100, 0.1, 1e6])
def test_constant_features_normalise_to_zero(level):
    assert not audio.SlidingWindowCmn(norm_vars=True)(np.full((1, 50, 5), level, np.float32)).any()


def test_features_that_become_constant_normalise_to_zero():
    features = np.concatenate([NOISE * 30, np.full_like(NOISE, -100.1)], 1).astype(np.float32)
    normalised = audio.SlidingWindowCmn(50, 10, norm_vars=True)(features)
    np.testing.assert_allclose(normalised[:, 950:], 0, atol=1e-5)


def test_variance_is_stable_under_a_large_offset():
    op = audio.SlidingWindowCmn(50, center=True, norm_vars=True)
    np.testing.assert_allclose(op(NOISE + 1e8), op(NOISE), atol=1e-6)


def test_a_single_frame_is_squeezed():
    assert audio.SlidingWindowCmn()(np.ones((1, 7))).shape == (7,)
