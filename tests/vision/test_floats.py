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


def test_mixing_refuses_a_partner_outside_the_batch():
    with pytest.raises(ValueError, match="outside"):
        mix_rows(np.eye(2), np.eye(2), [0, 2], [1, 1], np.dtype(float))
