import numpy as np
import pytest
from numpy.testing import assert_array_equal

from sporeform import transforms
from sporeform.transforms import Relational


@pytest.mark.parametrize(
    ("operator", "constant", "array", "expected"),
    [
        (Relational.GE, 1.5, [1, 2], [False, True]),
        (Relational.EQ, 256, np.zeros(1, np.uint8), [False]),
        (Relational.GT, -1, np.array([0, 2**64 - 1], np.uint64), [True, True]),
        (Relational.LT, 2**63, [2**63 - 1], [True]),
        (Relational.EQ, 2**24 + 1, np.array([2**24], np.float32), [False]),
        (Relational.EQ, 1e6, np.array([np.inf], np.float16), [False]),
        (Relational.EQ, 2, [True], [False]),
        (Relational.NE, float("nan"), [0], [True]),
    ],
)
def test_mask_compares_by_value(operator, constant, array, expected):
    assert transforms.Mask(operator, constant)(array).tolist() == expected


def test_pad_value_is_exact():
    assert transforms.PadEnd([2], 2**24 + 1)([0]).tolist() == [0, 2**24 + 1]


def test_none_in_pad_shape_keeps_that_axis():
    assert transforms.PadEnd([None, 2])([[1], [2], [3]]).tolist() == [[1, 0], [2, 0], [3, 0]]


def test_one_fill_serves_every_type():
    fill = transforms.Fill(1.5)
    for expected in (np.array([1.5], np.float16), np.array([1]), np.array([True])):
        assert_array_equal(fill(np.zeros_like(expected)), expected, strict=True)


@pytest.mark.parametrize("value", [None, 7])
def test_pad_end_fills_every_margin_of_a_large_array(value):
    array = np.random.default_rng(0).random((90, 70, 33), np.float32)
    expected = np.pad(array[:, :69], [(0, 3), (0, 0), (0, 1)], constant_values=value or 0)
    assert np.array_equal(transforms.PadEnd([93, 69, 34], value)(array), expected)
