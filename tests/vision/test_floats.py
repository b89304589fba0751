"""The kernels for noise and for mixing."""

import numpy as np
import pytest
from scipy import stats

from sporeform.vision._floats import mix_rows, normal_noise


def test_noise_is_normal_and_independent():
    noise, other = normal_noise(7, 400_001), normal_noise(8 << 32, 400_001)
    assert noise.shape == (400_001,) and stats.kstest(noise, "norm").pvalue > 0.001
    assert stats.binomtest(int((abs(noise) > 3.5).sum()), noise.size, 4.65e-4).pvalue > 0.001
    for first, second in [(noise, other), (noise[1:], noise[:-1]), np.split(noise[:-1], 2)]:
        assert stats.pearsonr(first, second).pvalue > 0.001
        assert stats.pearsonr(first**2, second**2).pvalue > 0.001


@pytest.mark.parametrize("given", ["u1", "i2", "f4", "f8"])
@pytest.mark.parametrize("dtype", ["u1", "f4", "f8"])
def test_mixing_equals_arithmetic_on_the_cast_rows(given, dtype):
    """With these weights no product is rounded."""
    rows = np.random.default_rng(0).integers(0, 256, (3, 205)).astype(given)
    partners, weights = [2, 0, 2], np.array([0.25, 0.625, 1])
    exact = weights[:, None] * rows + (1 - weights[:, None]) * rows[partners]
    expected = (np.rint(exact) if dtype == "u1" else exact).astype(dtype)
    for others in (rows, rows.astype(float)):
        actual = mix_rows(rows, others, partners, weights, np.dtype(dtype))
        np.testing.assert_array_equal(actual, expected, strict=True)


def test_mixing_refuses_a_partner_outside_the_batch():
    with pytest.raises(ValueError, match="outside"):
        mix_rows(np.eye(2), np.eye(2), [0, 2], [1, 1], np.dtype(float))
