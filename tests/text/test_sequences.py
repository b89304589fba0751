import itertools

import numpy as np
import pytest

from sporeform import text


def test_pair_loses_items_from_the_longer_and_on_ties_the_second():
    for first, second, most in itertools.product(range(1, 7), range(1, 7), range(9)):
        kept = [first, second]
        while sum(kept) > most:
            kept[kept[0] <= kept[1]] -= 1
        found = text.TruncateSequencePair(most)(np.arange(first), ["a"] * second)
        assert [len(part) for part in found] == kept


def test_results_have_the_least_width_and_their_own_memory():
    assert text.Truncate(1)([["a", "long"], ["b", "c"]]).dtype == "U1"
    windows = text.SlidingWindow(2)(np.array([b"a", b"b", b"c"], "S9"))
    np.testing.assert_array_equal(windows, np.array([[b"a", b"b"], [b"b", b"c"]]), strict=True)
    numbers = np.arange(3)
    assert not np.shares_memory(text.Truncate(9)(numbers), numbers)


@pytest.mark.parametrize(
    "arguments",
    [(0,), ([],), ((1, 2),), ("2",), (2, ["a", 1]), (2, ("a", -1)), (2, ("a",))],
    ids=str,
)
def test_malformed_ngram_arguments_are_value_errors(arguments):
    with pytest.raises(ValueError, match="Ngram"):
        text.Ngram(*arguments)


@pytest.mark.parametrize(
    ("op", "inputs"),
    [
        (text.AddToken(""), [["a"]]),
        (text.SlidingWindow(1, 1), [["a"]]),
        (text.TruncateSequencePair(-1), [[1], [2]]),
        (text.Truncate(1), [[b"a"]]),
    ],
    ids=repr,
)
def test_some_faults_wait_for_the_call(op, inputs):
    with pytest.raises(RuntimeError, match=type(op).__name__):
        op(*inputs)
