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


WORDS = [f"{'é' * (n % 3)}{'abcdefghi'[: n % 10]}" for n in range(45)]
SEQUENCES = [
    np.array(WORDS),
    np.array(WORDS, "U23"),
    np.array(["", "a"] * 20, "U3"),
    np.array(np.char.encode(WORDS), "S21"),
    *(np.arange(45).astype(dtype) for dtype in (bool, np.uint8, np.float16, np.int32, ">i8")),
]


@pytest.mark.parametrize("step", [1, 2, -1])
@pytest.mark.parametrize("sequence", SEQUENCES, ids=lambda array: array.dtype.str)
def test_arrays_are_rearranged_like_lists(sequence, step):
    array = sequence[::step]
    items, kind = array.tolist(), array.dtype.kind

    def check(actual, expected):
        dtype = kind if kind in "SU" else array.dtype.newbyteorder("=")
        np.testing.assert_array_equal(actual, np.array(expected, dtype), strict=True)

    for n in (1, 3, 20, 99):
        runs = [items[i : i + n] for i in range(len(items) - n + 1)]
        check(text.SlidingWindow(n)(array), runs)
        check(text.TruncateSequencePair(2 * n)(array, array)[1], items[:n])
        if kind != "S":
            check(text.Truncate(n)(array), items[:n])
    for token in ("x", "long" * 9) if kind == "U" else ():
        check(text.AddToken(token)(array), [token, *items])
        check(text.AddToken(token, False)(array), [*items, token])


def test_moving_an_arrays_items_does_not_look_into_them():
    assert text.Truncate(1)(np.array(["\ud800", "a"])).tolist() == ["\ud800"]


@pytest.mark.parametrize(
    "op", [text.AddToken("[CLS]"), text.Truncate(2), text.Ngram([1, 2])], ids=repr
)
def test_a_batch_equals_its_samples_one_by_one(op):
    samples = np.reshape(WORDS, (15, 3))
    np.testing.assert_array_equal(op.batch(samples), np.stack([op(row) for row in samples]))


def test_a_batch_of_numbers_is_truncated():
    numbers = np.arange(60).reshape(20, 3)
    np.testing.assert_array_equal(text.Truncate(2).batch(numbers), numbers[:, :2], strict=True)
