import numpy as np
import pytest
from scipy import fft

from sporeform import audio


def test_empty_filters_are_logged(caplog):
    audio.MelScale()
    assert "MelScale: 4 of 128 filters are all zero" in caplog.text


@pytest.mark.parametrize(("bins", "filters"), [(1, 1), (9, 1), (9, 40), (257, 23)])
@pytest.mark.parametrize(("low", "high"), [(0, 4000), (500, 1000), (3000, 9000), (5000, 6000)])
def test_filters_are_triangles_between_their_corners(bins, filters, low, high):
    hertz, corners = np.linspace(0, 4000, bins), np.linspace(low, high, filters + 2)
    expected = [np.interp(hertz, corners[i : i + 3], [0, 1, 0]) for i in range(filters)]
    actual = audio.linear_fbanks(bins, low, high, filters, 8000)
    np.testing.assert_allclose(actual.T, expected, atol=1e-7)


@pytest.mark.parametrize("points", [1, 23, 1009])
@pytest.mark.parametrize("norm", [None, "ortho"])
def test_cosine_matrix_matches_scipy(points, norm):
    actual = audio.create_dct(points, points, audio.NormMode(norm or "none"))
    np.testing.assert_allclose(actual, fft.dct(np.eye(points), norm=norm), rtol=1e-7, atol=1e-11)
