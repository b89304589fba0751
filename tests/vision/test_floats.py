"""The float kernels, and the copies to and from PIL images."""

import numpy as np
import pytest
from color_cases import photo
from numpy.testing import assert_array_equal
from PIL import Image
from scipy import stats

from sporeform.vision._floats import mix_rows, normal_noise
from sporeform.vision._pillow import from_pil, to_pil


def test_noise_is_normal_and_independent():
    noise, other = normal_noise(7, 400_001), normal_noise(8 << 32, 400_001)
    assert noise.shape == (400_001,) and stats.kstest(noise, "norm").pvalue > 0.001
    assert stats.binomtest(int((abs(noise) > 3.5).sum()), noise.size, 4.65e-4).pvalue > 0.001
    for first, second in [(noise, other), (noise[1:], noise[:-1]), np.split(noise[:-1], 2)]:
        assert stats.pearsonr(first, second).pvalue > 0.001
        assert stats.pearsonr(first**2, second**2).pvalue > 0.001


def test_mixing_refuses_a_partner_outside_the_batch():
    with pytest.raises(ValueError, match="outside"):
        mix_rows(np.eye(2), np.eye(2), [0, 2], [1, 1], np.dtype(float))


@pytest.mark.parametrize("size", [(1, 1), (7, 33), (130, 131), (0, 4)])
def test_pixels_survive_the_trip_through_pillow(size):
    for pixels in (photo(*size), photo(*size)[::-1, ::-1], photo(*size, 4), photo(*size)[..., 0]):
        image = to_pil(pixels)
        assert image == Image.fromarray(pixels)
        assert_array_equal(from_pil(image), np.array(image), strict=True)


@pytest.mark.parametrize(("setting", "value"), [("alignment", 64), ("block_size", 4096)])
def test_images_that_pillow_stores_with_gaps_are_read_correctly(setting, value):
    before = getattr(Image.core, f"get_{setting}")()
    getattr(Image.core, f"set_{setting}")(value)
    try:
        assert_array_equal(from_pil(Image.fromarray(photo(70, 33))), photo(70, 33))
    finally:
        getattr(Image.core, f"set_{setting}")(before)
