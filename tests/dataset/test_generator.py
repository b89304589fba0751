import itertools
import threading
import time

import numpy as np
import pytest
from PIL import Image
from pipelines import Logged, firsts, iterate, numbers, rows

import sporeform.dataset as ds
from sporeform.core import dtypes
from sporeform.core.tensor import Tensor
from sporeform.dataset.sources import streams


def both_kinds(items, names="x", **options):
    yield ds.GeneratorDataset(items, names, shuffle=False, **options)
    yield ds.GeneratorDataset(lambda: iter(items), names, **options)


@pytest.mark.parametrize(
    "value",
    [1, 2**63, 1.5, True, "ab", b"ab", np.float32(2), np.uint8(3), [[1, 2]], Tensor([1.5])]
    + [np.arange(12).reshape(3, 4)[::-1, ::2], np.arange(3, dtype=">i4"), np.zeros((0, 4))]
    + [np.arange(3000).reshape(2, -1).T, Image.new("RGB", (3, 2), "red")],
    ids=lambda value: type(value).__name__,
)
def test_values_convert_as_numpy_would(value):
    expected = np.array(value)
    expected = expected.astype(expected.dtype.newbyteorder("="))
    for data in both_kinds([(value,)] * 7):
        found = [x for (x,) in iterate(data)]
        assert len(found) == 7
        for array in found:
            np.testing.assert_array_equal(array, expected, strict=True)
            assert array.flags.writeable


def test_rows_may_change_type_and_shape():
    items = [1, 2, 2.5, np.int8(1), np.arange(2), np.arange(3), "a", 2**63, 4] * 5
    for data in both_kinds(items):
        for (found,), item in zip(iterate(data), items, strict=True):
            np.testing.assert_array_equal(found, np.array(item), strict=True)


def test_dicts_pass_through_and_batch_by_key():
    for data in both_kinds([{"a": i, "b": np.arange(2)} for i in range(2)]):
        ((batch,),) = iterate(data.batch(2))
        assert (batch["a"].tolist(), batch["b"].shape) == ([0, 1], (2, 2))


@pytest.mark.parametrize("bad", [(None,), (1j,), ([[1], [1, 2]],), [1, 2]])
def test_a_bad_row_raises_after_the_rows_before_it(bad):
    for data in both_kinds([0, 1, 2, bad, 4]):
        iterator = iterate(data)
        assert firsts(itertools.islice(iterator, 3)) == [0, 1, 2]
        with pytest.raises(RuntimeError, match="row 3 of GeneratorDataset"):
            next(iterator)


@pytest.mark.parametrize("width", [2, 5000])
@pytest.mark.parametrize("wrap", [lambda b: b, lambda b: (b[:],), lambda b: [b], Tensor.from_numpy])
def test_a_source_may_reuse_its_buffer(width, wrap):
    buffer = np.zeros(width)

    def source():
        row = wrap(buffer)
        for i in range(40):
            buffer[:] = i
            yield row

    assert [row[0] for row in firsts(ds.GeneratorDataset(source, "x"))] == list(range(40))


@pytest.mark.parametrize("width", [2, 5000])
def test_a_function_cannot_spoil_the_source(width):
    items = [np.zeros(width) for _ in range(3)]
    for data in both_kinds(items):
        assert {x[0] for x in firsts(data.map(lambda x: x.__iadd__(1)))} == {1}
    assert not np.any(items)


def test_random_access_wins_gets_int64_and_shuffles():
    class Both(Logged):
        def __getitem__(self, index):
            assert type(index) is np.int64
            return index

        def __iter__(self):
            raise AssertionError

    found = firsts(ds.GeneratorDataset(Both(20), "x"))
    assert found != sorted(found) == list(range(20))


def test_column_types_check_and_do_not_cast():
    for data in both_kinds([1, 2], column_types=[dtypes.int64]):
        assert firsts(data) == [1, 2]
    for data in both_kinds([1, 2.5], column_types=[np.int64]):
        with pytest.raises(RuntimeError, match="row 1 .*float64"):
            firsts(data)


def test_an_exception_arrives_with_its_traceback():
    def source():
        yield 1
        raise KeyError("gone")

    with pytest.raises(RuntimeError, match=r"(?s)row 1 .*in source.*KeyError: 'gone'"):
        firsts(ds.GeneratorDataset(source, "x"))


def test_a_wrong_len_fails():
    class Short:
        def __len__(self):
            return 3

        def __iter__(self):
            yield 1

    with pytest.raises(RuntimeError, match="__len__ is 3, but it gave 1"):
        firsts(ds.GeneratorDataset(Short(), "x"))


def test_endless_streams_can_be_cut():
    assert firsts(ds.GeneratorDataset(itertools.count, "x", num_samples=3)) == [0, 1, 2]
    assert len(ds.GeneratorDataset(itertools.count, "x").take(4)) == 4
    data = ds.GeneratorDataset(lambda: iter(range(3)), "x").repeat().take(5)
    assert (firsts(data), len(data)) == ([0, 1, 2, 0, 1], 5)


def test_streams_survive_shuffling_and_batching():
    data = ds.GeneratorDataset(lambda: ((i, [i, -i]) for i in range(3000)), ["x", "y"])
    batches = rows(data.shuffle(100).batch(7))
    assert sorted(x for batch, _ in batches for x in batch) == list(range(3000))
    assert all(y == [[i, -i] for i in x] for x, y in batches)


@pytest.mark.parametrize(
    ("source", "options", "error"),
    [
        (3, {}, TypeError),
        (itertools.count, {"sampler": [0]}, ValueError),
        (itertools.count, {"num_shards": 2, "shard_id": 0}, ValueError),
        ([1], {"column_names": None}, ValueError),
        ([1], {"num_parallel_workers": 0}, ValueError),
        ([1], {"column_types": [np.int8, np.int8]}, ValueError),
    ],
)
def test_bad_arguments(source, options, error):
    with pytest.raises(error):
        ds.GeneratorDataset(source, **{"column_names": "x", **options})


class Crowded:
    """Notes whether two threads are ever inside at once."""

    def __init__(self, count=60):
        self.count, self.position = count, 0
        self.inside, self.overlaps = threading.Lock(), 0

    def visit(self, value):
        alone = self.inside.acquire(blocking=False)
        self.overlaps += not alone
        time.sleep(0.0003)
        if alone:
            self.inside.release()
        return value


class Indexed(Crowded):
    def __len__(self):
        return self.visit(self.count)

    def __getitem__(self, index):
        return self.visit(index)


class Fresh(Crowded):
    def __iter__(self):
        return (self.visit(i) for i in range(self.count))


class Onward(Crowded):
    def __iter__(self):
        return self

    def __next__(self):
        if self.position == self.count:
            self.position = 0
            raise StopIteration
        self.position = self.visit(self.position + 1)
        return self.position - 1


class Rewinding(Onward):
    def __iter__(self):
        self.position = self.visit(0)
        return self


@pytest.mark.parametrize("kind", [Indexed, Fresh, Rewinding])
def test_an_old_iterators_prefetch_neither_overlaps_nor_steals(kind):
    source, old = kind(), []
    for _ in range(3):
        data = ds.GeneratorDataset(source, "x", shuffle=False).map(abs, num_parallel_workers=4)
        old.append(iterate(data))
        next(old[-1])
        assert firsts(data) == list(range(60))
    assert source.overlaps == 0


def test_one_worker_reads_in_order_beside_parallel_stages():
    source = Logged(3000)
    data = ds.GeneratorDataset(source, "x", shuffle=False).map(abs, num_parallel_workers=4)
    assert len(rows(data.batch(64))) == 47
    assert source.read == list(range(3000))


@pytest.mark.parametrize(
    "make", [Onward, Rewinding, lambda: iter(range(60)), lambda: (i for i in range(60))]
)
def test_queries_lose_no_rows_of_a_source_that_is_its_own_iterator(make):
    data = ds.GeneratorDataset(make(), "x")
    assert (data.output_shapes(), len(data)) == ([[]], 60)
    assert firsts(data) == firsts(data) == list(range(60))
    assert firsts(data.repeat(2)) == list(range(60)) * 2

    iterator = iterate(data := ds.GeneratorDataset(make(), "x"))
    head = firsts(itertools.islice(iterator, 2))
    assert (len(data), data.output_types(), len(data.filter(bool))) == (60, [np.int64], 59)
    assert head + firsts(iterator) == list(range(60))


def test_an_iterator_that_cannot_rewind_goes_on_after_the_last_row_given():
    data = ds.GeneratorDataset(Onward(), "x")
    assert firsts(itertools.islice(iterate(data.batch(2)), 2)) == [[0, 1], [2, 3]]
    assert firsts(data.take(3)) == [4, 5, 6]
    assert firsts(data.batch(50, drop_remainder=True)) == [list(range(7, 57))]
    assert firsts(data) == list(range(60))


def test_only_recent_rows_of_such_a_source_are_kept(monkeypatch):
    monkeypatch.setattr(streams, "_KEPT_BYTES", 500)
    for kind in (Onward, Rewinding):
        data = ds.GeneratorDataset(kind(), "x")
        assert len(data) == 60
        assert firsts(data) == firsts(data) == list(range(60))
        assert data._stream._gate.tape.start > 0


def test_two_passes_at_once_over_one_position_raise():
    data = ds.GeneratorDataset(Rewinding(), "x")
    with pytest.raises(RuntimeError, match="two passes at once"):
        rows(data.zip(data.rename("x", "y")))


def test_a_source_may_iterate_another_dataset():
    inner = numbers(5).map(lambda x: x + np.random.rand())

    def source():
        for (x,) in iterate(inner):
            yield x + np.random.rand()

    data = ds.GeneratorDataset(source, "x")
    first = firsts(data)
    ds.config.set_seed(0)
    assert firsts(data) == first
