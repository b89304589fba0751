"""The native ways between blocks and rows give what NumPy's do."""

import numpy as np
import pytest
from pipelines import firsts, iterate, numbers

import sporeform.dataset as ds
from sporeform.core.streams import Stream
from sporeform.dataset._engine import _cells

same = lambda ours, theirs: np.testing.assert_array_equal(ours, theirs, strict=True)  # noqa: E731


@pytest.mark.parametrize("text", ["", "a", "é", "孢子", "🍄\ud800", "x" * 511, "x" * 512])
def test_text_becomes_the_array_that_numpy_makes(text):
    same(_cells.text_array(text), np.array(text))


@pytest.mark.parametrize("block", [np.arange(7), np.arange(42.0).reshape(7, 3, 2)[::-1, :, 1]])
def test_row_views_are_read_only_and_outlive_their_block(block):
    rows = _cells.row_views(block[::2], np.array([3, 0]))
    same(np.array(rows), block[[6, 0]])
    assert not any(row.flags.writeable for row in rows)
    for index in -1, 7:
        with pytest.raises(IndexError):
            _cells.row_views(block, np.array([index]))


@pytest.mark.parametrize(
    "rows",
    [
        [np.array(text) for text in ("a", "孢子体", "")],
        [np.array(b"ab"), np.array(b"c")],
        [np.array(True), np.array(False)],
        list(np.zeros((3, 0, 2))),
        list(np.random.default_rng(0).random((3, 171, 67), np.float32)),
    ],
)
def test_rows_that_are_alike_stack(rows):
    same(_cells.stacked(rows), np.array(rows))


@pytest.mark.parametrize(
    "other",
    [np.ones(4), np.ones(3, int), np.ones(3, ">f8"), np.ones(6)[::2], np.ones((3, 1)), [1.0] * 3],
)
def test_other_rows_are_left_to_numpy(other):
    assert _cells.stacked([np.ones(3), other]) is _cells.stacked([other, np.ones(3)]) is None


@pytest.mark.parametrize("value", [None, 0, -0.0, 7])
@pytest.mark.parametrize("shape", [None, [5, None], [3, 3], [None, 4], [2, 2]])
@pytest.mark.parametrize("order", "CF")
def test_padding_equals_numpys(shape, value, order):
    rows = [np.arange(3.0 * n).reshape(n, 3).copy(order) for n in (2, 0, 7)]
    height, width = (n or most for n, most in zip(shape or [None] * 2, (7, 3), strict=True))
    fill = 0 if value is None else value
    expected = [np.pad(row, (0, 9), constant_values=fill)[:height, :width] for row in rows]
    data = ds.GeneratorDataset(rows, "x", shuffle=False)
    ((batch,),) = iterate(data.padded_batch(3, pad_info={"x": (shape, value)}))
    same(batch, np.array(expected))
    assert batch.tobytes() == np.array(expected).tobytes()


def test_words_are_the_bits_of_the_single_draws():
    bulk, single = Stream(5), Stream(5)
    words = np.concatenate([bulk.words(3), bulk.words(0), bulk.words(2)])
    assert [(word >> 11) / 2**53 for word in words.tolist()] == [single.uniform() for _ in words]


@pytest.mark.parametrize(
    "stage",
    [
        lambda data: data.filter(lambda x: x.fill(9) or True),
        lambda data: data.filter(lambda x: True),
        lambda data: data.skip_errors(1),
        lambda data: data.cache(),
        lambda data: data.cache().batch(2),
        lambda data: (data + data).shuffle(4),
        lambda data: data.batch(2, per_batch_map=lambda x, info: [r.__iadd__(1) for r in x]),
        lambda data: data.bucket_batch_by_length("x", [2], [2, 2]),
    ],
)
def test_rows_passed_on_as_views_never_change_their_source(stage):
    source = ds.NumpySlicesDataset({"x": np.ones((4, 3))}, shuffle=False)
    data = stage(source)
    expected = firsts(data)
    for (x,) in iterate(data):
        x += 5
    assert firsts(data) == expected and firsts(source) == [[1.0] * 3] * 4


@pytest.mark.parametrize("stage", [lambda d: d.filter(lambda x: x % 2), lambda d: d.skip_errors(1)])
def test_an_error_after_rows_were_held_names_their_origin(stage):
    data = stage(numbers(20)).map(lambda x: 1 // (x.item() - 7))
    with pytest.raises(RuntimeError, match="row 7 of"):
        firsts(data)


def test_a_shuffled_stream_keeps_its_columns_together():
    data = ds.GeneratorDataset(lambda: ((i, str(i)) for i in range(3000)), ["x", "text"])
    found = [(x.item(), text.item()) for x, text in iterate(data.shuffle(500))]
    assert found != sorted(found) == [(i, str(i)) for i in range(3000)]


def test_columns_end_before_the_first_row_that_fails_or_has_another_width():
    columns, count, error = _cells.by_column(divmod, [(7, 2), (9, 4), (1, 0), (3, 1)])
    assert (columns, count, type(error)) == ([[3, 2], [1, 1]], 2, ZeroDivisionError)
    columns, count, error = _cells.by_column(range, [(2,), (3,)])
    assert (columns, count, str(error)) == ([[0], [1]], 1, "got 3 column(s) after rows of 2")
    assert _cells.by_column(range, []) == ([], 0, None)
