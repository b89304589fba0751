import collections
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sporeform import transforms


def test_smoothing_marks_every_row():
    assert_allclose(transforms.OneHot(3, 0.3)([0, 1]), [[0.8, 0.1, 0.1], [0.1, 0.8, 0.1]])


@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "u8", "f2", "f4", "f8"])
def test_unique_numbers_a_long_vector_in_first_seen_order(dtype):
    numbers = np.random.default_rng(0).integers(-3000, 3000, 20_000).astype(dtype)
    seen = Counter(numbers.tolist())
    values, positions, counts = transforms.Unique()(numbers)
    assert values.tolist() == list(seen) and counts.tolist() == list(seen.values())
    assert_array_equal(values[positions], numbers, strict=True)


def test_every_nan_is_distinct_even_beyond_the_count_of_bit_patterns():
    values, _, counts = transforms.Unique()(np.full(70_000, np.nan, np.float16))
    assert len(values) == 70_000 and counts.max() == 1


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.int32, np.uint64])
@pytest.mark.parametrize("bounds", [(0, 256), (0, 513), (0, 30000), (-5, 5)])
def test_unique_numbers_small_and_large_keys_alike(dtype, bounds):
    array = np.random.default_rng(0).integers(*bounds, 2000).astype(dtype)
    values, positions, counts = transforms.Unique()(array)
    expected = collections.Counter(array.tolist())
    assert list(zip(values.tolist(), counts.tolist(), strict=True)) == list(expected.items())
    assert np.array_equal(values[positions], array)
