import numpy as np
import pytest
from numpy.testing import assert_array_equal

from sporeform import transforms

to_float16 = transforms.TypeCast(np.float16)


def test_the_cast_to_float16_equals_numpys():
    # Every sign, exponent and rounding bit, with the remaining bits empty, nearly so, and full.
    bits = (np.arange(2**20, dtype=np.uint32) << 12)[:, None] + np.uint32([0, 1, 4095])
    with np.errstate(all="ignore"):
        assert_array_equal(to_float16(bits.view("f4")), bits.view("f4").astype("f2"), strict=True)


@pytest.mark.parametrize("length", [1, 7, 17, 256])
def test_short_and_strided_arrays_are_cast_whole(length):
    levels = np.arange(length, dtype=np.uint8)[::-1]
    floats = transforms.TypeCast(np.float32)(levels)
    assert_array_equal(floats, levels.astype(np.float32), strict=True)
    assert_array_equal(to_float16(floats[::-1]), np.arange(length, dtype=np.float16), strict=True)


def test_the_cast_from_float16_equals_numpys():
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    widen = transforms.TypeCast(np.float32)
    with np.errstate(invalid="ignore"):
        expected = halves.astype(np.float32)
    assert_array_equal(widen(halves), expected, strict=True)
    # Seven values are too few for a vector.
    assert b"".join(widen(few).tobytes() for few in halves[2:].reshape(-1, 7)) == (
        widen(halves[2:]).tobytes()
    )


@pytest.mark.parametrize("length", [1, 17, 2049, 20001])
def test_bytes_become_float16(length):
    levels = np.arange(length).astype(np.uint8)
    assert_array_equal(to_float16(levels), levels.astype(np.float16), strict=True)
