import threading
import time

import numpy as np
import pytest
from pipelines import Logged, firsts, iterate, numbers, rows

import sporeform.dataset as ds
from sporeform import transforms, vision


@pytest.mark.parametrize(
    "before",
    [lambda d: d, lambda d: d.map(abs, num_parallel_workers=1).shuffle(4), lambda d: d.take(99)],
)
def test_rows_are_computed_once_and_shuffled_anew(before):
    source = Logged(30)
    data = before(ds.GeneratorDataset(source, "x")).cache()
    first, second = firsts(data), firsts(data)
    assert first != second
    assert sorted(first) == sorted(second) == sorted(source.read) == list(range(30))


def test_a_stream_in_fixed_order_is_not_read_again():
    source = Logged(6)
    data = ds.GeneratorDataset(lambda: map(source.__getitem__, range(6)), "x")
    data = data.filter(bool).batch(2).cache()
    assert firsts(data) == firsts(data) == [[1, 2], [3, 4], [5]]
    assert len(source.read) == 6


def test_an_unfinished_epoch_and_a_new_sampler_lose_no_rows():
    source = numbers(3000)
    data = source.cache()
    next(iterate(data))
    assert firsts(data) == firsts(data) == list(range(3000))
    source.use_sampler([5, 4])
    assert firsts(data) == [5, 4]


def test_inputs_of_a_concatenation_and_files_are_kept_apart(tmp_path):
    data = (numbers(3, shuffle=True) + numbers(3).map(lambda x: x + 3)).shuffle(6).cache()
    for name, text in ("a", "x\n0\n1\n2\n"), ("b", "x\n3\n4\n5\n"):
        (tmp_path / name).write_text(text)
    table = ds.CSVDataset(tmp_path / "*", column_defaults=[0]).cache()
    for _ in range(4):
        assert sorted(firsts(data)) == sorted(firsts(table)) == list(range(6))


def test_later_draws_are_fresh_and_do_not_depend_on_the_budget():
    images = np.random.default_rng(0).integers(0, 255, (12, 16, 16, 3), np.uint8)

    def epochs(budget):
        data = ds.NumpySlicesDataset(images, shuffle=False).map(vision.Resize(12)).cache(budget)
        data = data.map(vision.RandomCrop(4)).batch(4)
        return [rows(data) for _ in range(3)]

    whole = epochs(None)
    assert whole[0] != whole[1] != whole[2]
    assert whole == epochs(0) == epochs(4000)


def test_the_budget_holds():
    source = Logged(20)
    data = ds.GeneratorDataset(source, "x").map(lambda x: np.full(10_000, x, np.uint8))
    data = data.cache(55_000)
    for _ in range(2):
        assert sorted(x[0] for x in firsts(data)) == list(range(20))
    assert len(source.read) == 20 + 15


def test_neither_functions_nor_the_consumer_can_spoil_kept_rows():
    data = ds.GeneratorDataset([(np.zeros(2), {"a": np.zeros(2)})], ["x", "d"]).cache()
    for reader in data, data.map(lambda x: x.__imul__(1)), data:
        ((x, entries),) = iterate(reader)
        assert not x.any() and not entries["a"].any()
        x += 1
        entries["a"] += 1


def test_a_failing_row_is_named_and_can_be_skipped():
    data = ds.GeneratorDataset(Logged(5, [2]), "x", shuffle=False).cache()
    assert firsts(data.skip_errors(1)) == firsts(data.skip_errors(1)) == [0, 1, 3, 4]
    with pytest.raises(RuntimeError, match="row 2 of"):
        rows(data)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda d: d.map(vision.RandomCrop(2)).map(abs), "RandomCrop is random"),
        (lambda d: d.map(transforms.Compose([abs, vision.RandomCrop(2)])), "RandomCrop"),
        (lambda d: d.map(transforms.RandomApply([abs])), "RandomApply"),
        (lambda d: d.shuffle(4).batch(2), "shuffled rows"),
        (lambda d: d.repeat(), "without end"),
    ],
)
def test_what_would_freeze_is_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make(numbers()).cache()


def test_a_stream_that_is_abandoned_is_not_taken_for_whole():
    stopped = threading.Event()

    def source():
        for index in range(3000):
            time.sleep(0 if stopped.is_set() else 0.003)
            yield index

    data = ds.GeneratorDataset(source, "x").filter(lambda x: x % 2999 == 0).cache()
    before, iterator = set(threading.enumerate()), iterate(data)
    next(iterator)
    iterator.stop()
    for thread in set(threading.enumerate()) - before:
        thread.join(2)
        assert not thread.is_alive()
    stopped.set()
    assert firsts(data) == [0, 2999]
