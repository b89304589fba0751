"""The float32 colour kernels against arithmetic in float64."""

import cv2
import numpy as np
import pytest
from color_cases import photo
from numpy.testing import assert_allclose, assert_array_equal

from sporeform import vision
from sporeform.vision import _float_colors

SIZES = [(1, 1), (1, 70), (70, 1), (2, 2), (3, 16), (17, 33), (75, 131)]


@pytest.fixture(params=SIZES, ids=str)
def image(request):
    return photo(*request.param) / np.float32(255)


def assert_near(actual, expected):
    """Allow a few roundings of float32, for values of about 1."""
    assert (actual.dtype, actual.shape) == (np.float32, expected.shape)
    assert_allclose(actual, expected, rtol=0, atol=5e-7)


def smoothed(image):
    smooth, kernel = image.astype(float), np.array([[1, 1, 1], [1, 5, 1], [1, 1, 1]]) / 13
    smooth[1:-1, 1:-1] = cv2.filter2D(smooth, -1, kernel)[1:-1, 1:-1]
    return smooth


@pytest.mark.parametrize("factor", [0, 0.3, 1, 1.7])
def test_blends_equal_exact_arithmetic(image, factor):
    grey, rgba = image @ [[0.299], [0.587], [0.114]], np.dstack([image, image[::-1, :, 0]])
    for op, pixels, base in [
        (vision.AdjustBrightness, image, 0),
        (vision.AdjustContrast, image, grey.mean()),
        (vision.AdjustSaturation, image, grey),
        *((vision.AdjustSharpness, x, smoothed(x)) for x in (image, image[..., 0], rgba)),
    ]:
        assert_near(op(factor)(pixels), factor * pixels.astype(float) + (1 - factor) * base)


def test_inverting_and_solarizing_equal_numpy(image):
    levels = np.rint(image * 255)
    levels.flat[::7] = np.nan
    inside = (levels >= 40) & (levels <= 120)
    assert_array_equal(vision.Invert()(levels), 255 - levels, strict=True)
    assert_array_equal(vision.Solarize((40, 120))(levels), np.where(inside, 255 - levels, levels))


@pytest.mark.parametrize("gain", [1, 0.01, 300])
@pytest.mark.parametrize("gamma", [0, 1e-3, 0.45, 0.8, 1, 2.2, 9, 1000, 2**24])
def test_gamma_is_accurate_over_the_whole_range_of_floats(gamma, gain):
    special = [0, -0.0, -1, 1, 1e-45, np.inf, -np.inf, np.nan]
    values = np.r_[np.logspace(-44, 38, 3001), np.linspace(0, 2, 3001), special].astype(np.float32)
    with np.errstate(over="ignore"):
        expected = gain * np.maximum(values, 0).astype(float) ** float(np.float32(gamma))
    actual = vision.AdjustGamma(gamma, gain)(values[None])[0]
    # The power magnifies the logarithm's rounding. Results below the normal floats may become 0.
    assert_allclose(actual, expected.clip(0, 1), rtol=3e-7 * min(1 + gamma, 60), atol=1e-35)


def test_the_kernels_refuse_what_would_overrun_memory():
    for kernel, pixels in [
        (_float_colors.brightness, photo()),
        (_float_colors.sharpness, np.zeros((0, 3), np.float32)),
        (_float_colors.saturation, np.zeros((2, 2, 4), np.float32)),
    ]:
        with pytest.raises(ValueError):
            kernel(pixels, 2)
