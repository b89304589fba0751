import itertools

import numpy as np
import pytest

from sporeform import transforms


@pytest.mark.parametrize("part", [slice(1, None), slice(None), slice(None, None, -1)])
def test_open_ended_slice_acts_as_in_python(part):
    assert transforms.Slice(part)([1, 2, 3]).tolist() == [1, 2, 3][part]


def test_changing_one_duplicate_leaves_the_other():
    def clear_first(first, second):
        first[:] = 0
        return first, second

    first, second = transforms.Compose([transforms.Duplicate(), clear_first])([1, 2])
    assert (first.tolist(), second.tolist()) == ([0, 0], [1, 2])


def test_concatenate_puts_each_row_of_a_block_between_its_ends():
    op = transforms.Concatenate(0, np.array([7]), np.array([8, 9]))
    assert op._run_block(np.array([[1], [2]]), None).tolist() == [[7, 1, 8, 9], [7, 2, 8, 9]]


def test_concatenate_puts_bytes_around_text():
    op = transforms.Concatenate(prepend=np.array([b"[CLS]"]), append=np.array(["é".encode()]))
    assert op(["a"]).tolist() == ["[CLS]", "a", "é"]
    assert op.batch(np.array([["a"], ["b"]]))[1].tolist() == ["[CLS]", "b", "é"]


def test_any_short_list_picks_as_in_numpy():
    array = np.arange(5)
    for count in (1, 2, 3):
        for indices in map(list, itertools.product(range(-5, 5), repeat=count)):
            assert transforms.Slice(indices)(array).tolist() == array[indices].tolist()
