"""The float32 arithmetic's fast paths against NumPy's division, bit for bit."""

import numpy as np
import pytest

from sporeform import transforms, vision

SIZES = [(1, 1), (3, 5), (17, 23), (31, 67), (2, 3001)]


def assert_same_bits(actual, expected):
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    assert actual.tobytes() == expected.tobytes()


@pytest.mark.parametrize("channels", [1, 2, 3, 4, 7])
@pytest.mark.parametrize("size", SIZES)
def test_normalize_gives_the_true_quotient(size, channels):
    rng = np.random.default_rng(channels)
    for _ in range(10):
        image = rng.integers(0, 256, (*size, channels), np.uint8)
        mean, std = rng.uniform(0.01, 1, (2, channels)).astype(np.float32)
        normalize = vision.Normalize(mean.tolist(), std.tolist())
        planar = vision.Normalize(mean.tolist(), std.tolist(), is_hwc=False)
        assert_same_bits(normalize(image), (image - mean) / std)
        assert_same_bits(planar(image.transpose(2, 0, 1)), normalize(image).transpose(2, 0, 1))
        expected = (image * np.float32(1 / 255) - mean) / std
        fused = transforms.Compose([vision.ToTensor(), planar])(image)
        assert_same_bits(fused[0] if type(fused) is tuple else fused, expected.transpose(2, 0, 1))


def test_a_std_without_a_finite_reciprocal_is_still_divided_by():
    image = np.full((40, 40, 1), 9, np.uint8)
    assert_same_bits(vision.Normalize([9], [1e-40])(image), np.zeros((40, 40, 1), np.float32))


def test_rescale_keeps_the_sign_of_zero():
    assert np.signbit(vision.Rescale(-1, 0)(np.zeros((9, 9), np.uint8))).all()


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("result", ["float32", "float16"])
def test_normalize_pad_appends_zeros_in_either_layout(dtype, channels, result):
    rng = np.random.default_rng(0)
    mean, std = rng.uniform(1, 99, (2, channels)).astype(np.float32)
    for size in SIZES:
        image = rng.integers(0, 256, (*size, channels)).astype(dtype)
        expected = np.dstack([(image - mean) / std, np.zeros(size, np.float32)]).astype(result)
        for is_hwc, axes in [(True, (0, 1, 2)), (False, (2, 0, 1))]:
            op = vision.NormalizePad(mean.tolist(), std.tolist(), result, is_hwc)
            assert_same_bits(op(image.transpose(axes)), expected.transpose(axes))
