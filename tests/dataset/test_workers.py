"""Users' code on threads and in processes."""

import itertools
import os
import random
import signal
import threading
import tracemalloc
import weakref

import numpy as np
import pytest
from pipelines import Logged, firsts, iterate, numbers, rows

import sporeform.dataset as ds
from sporeform import vision
from sporeform.core import seeding
from sporeform.dataset._engine import global_random, parcels

MODES = [(1, False), (2, False), (2, True), (64, True)]
OLD_THREADS = weakref.WeakSet()
FORKED = {"num_parallel_workers": 2, "python_multiprocessing": True}


def options(workers, forks):
    return {"num_parallel_workers": workers, "python_multiprocessing": forks}


class Dice(Logged):
    def __getitem__(self, index):
        return np.random.rand(), random.random()


def is_gone(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return True
    return False


def join_threads():
    for thread in threading.enumerate():
        if thread.name == "sporeform" and thread not in OLD_THREADS:
            thread.join(5)


@pytest.fixture(autouse=True)
def note_old_threads():
    """Other tests may have left iterators alive."""
    OLD_THREADS.update(threading.enumerate())


def two_epochs(data):
    return rows(data) + rows(data)


@pytest.mark.parametrize("seed", [None, 3])
@pytest.mark.parametrize("mode", MODES[:3])
def test_no_two_rows_or_epochs_share_a_draw(seed, mode):
    seeding.set_seed(seed)
    data = ds.GeneratorDataset(Dice(16), ["a", "b"], **options(*mode))
    assert len(set(np.ravel(two_epochs(data)))) == 64


def test_a_seed_gives_the_same_rows_for_any_workers():
    image = np.arange(64, dtype=np.uint8).reshape(8, 8)

    def run(mode):
        ds.config.set_seed(5)
        data = ds.GeneratorDataset(Dice(16), ["a", "b"], **options(*mode))
        data = data.map(lambda a: a + np.random.randn() + random.random(), **options(*mode))
        data = data.map(lambda b: b + vision.RandomCrop(2)(image), "b", **options(*mode))
        data = data.filter(lambda a, b: random.random() < 0.8, num_parallel_workers=mode[0])
        data = data.batch(
            3,
            per_batch_map=lambda a, info: np.array(a) * np.random.rand(),
            input_columns="a",
            **options(*mode),
        )
        return two_epochs(data), np.random.rand()

    first, *others = map(run, MODES)
    assert all(other == first for other in others)


def test_two_functions_draw_independently():
    data = numbers().zip(numbers(name="y"))
    data = data.map(lambda x: np.random.rand(), "x").map(lambda y: np.random.rand(), "y")
    assert len(set(np.ravel(rows(data)))) == 20


@pytest.mark.parametrize("seed", [None, 3])
def test_queries_use_up_no_draw(seed):
    seeding.set_seed(seed)
    data = ds.GeneratorDataset(lambda: (np.random.rand() for _ in range(4)), "x")
    data = data.filter(lambda x: random.random() < 2)
    before = np.random.get_state()[1].tolist(), np.random.get_state()[2], random.getstate()
    assert (len(data), data.output_shapes()) == (4, [[]])
    assert (
        np.random.get_state()[1].tolist(),
        np.random.get_state()[2],
        random.getstate(),
    ) == before


@pytest.mark.skipif(ds.config._worker_count("test", 2) < 2, reason="needs two cores")
def test_functions_that_wait_for_each_other_do_not_hang(monkeypatch):
    monkeypatch.setitem(global_random._PATIENCE_SECONDS, None, 0.05)
    monkeypatch.setattr(global_random._shared, "patience", 0.05)
    barrier = threading.Barrier(2, timeout=10)
    assert sorted(firsts(numbers(2).map(lambda x: barrier.wait(), num_parallel_workers=2))) == [
        0,
        1,
    ]


def test_a_function_with_one_worker_sees_rows_in_order():
    counter = itertools.count()
    data = numbers(2000).map(abs, num_parallel_workers=4)
    data = data.map(lambda x: x - next(counter), num_parallel_workers=1).batch(50)
    assert not np.any(firsts(data))


@pytest.mark.parametrize("mode", [(1, False), (2, True)])
def test_a_function_may_reuse_its_buffer(mode):
    buffer = np.zeros(2)

    def fill(x):
        buffer[:] = x
        return buffer

    assert firsts(numbers(200).map(fill, **options(*mode))) == [[i, i] for i in range(200)]


@pytest.mark.parametrize("shared", [1 << 26, 1 << 20])
def test_large_rows_cross_in_both_directions(shared, monkeypatch):
    monkeypatch.setattr(parcels, "_SHARED_BYTES", shared)
    items = [np.random.default_rng(i).random((300, 250 + 50 * i)) for i in range(8)]
    data = ds.GeneratorDataset(items, "x", shuffle=False).map(lambda x: (-x).T, **FORKED)
    found = [x for (x,) in iterate(data)]
    for array, item in zip(found, items, strict=True):
        np.testing.assert_array_equal(array, -item.T, strict=True)
        assert array.flags.writeable


@pytest.mark.parametrize("batch", [None, 1, 3])
@pytest.mark.parametrize("every", [1, 7])
def test_large_rows_that_are_held_are_never_overwritten(batch, every):
    data = numbers(90).map(lambda x: np.full((99, 51), x, np.int32), **FORKED)
    data = data.batch(batch) if batch else data
    held = [x[..., 1:] for (x,) in itertools.islice(iterate(data), 0, None, every)]
    rows(data)
    expected = np.arange(90).reshape(-1, batch or 1)[::every]
    assert [np.unique(x).tolist() for x in held] == expected.tolist()
    assert all(x.flags.writeable and x.flags.aligned for x in held)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_process_that_the_user_forks_shares_no_batch():
    data = numbers(8).map(lambda x: np.full((99, 51), x, np.int32), **FORKED).batch(4)
    (first,), _ = iterate(data)
    if not (child := os.fork()):
        first[...] = -1
        os._exit(0)
    os.waitpid(child, 0)
    assert np.unique(first).tolist() == [0, 1, 2, 3]


def test_an_exception_in_a_process_arrives_with_its_traceback():
    iterator = iterate(ds.GeneratorDataset(Logged(bad=[5]), "x", shuffle=False, **FORKED))
    assert firsts(itertools.islice(iterator, 5)) == list(range(5))
    with pytest.raises(RuntimeError, match=r"(?s)row 5 .*__getitem__.*ValueError: no row 5"):
        next(iterator)


@pytest.mark.parametrize(
    ("die", "message"),
    [(lambda: os.kill(os.getpid(), signal.SIGKILL), "SIGKILL"), (lambda: os._exit(7), "code 7")],
)
@pytest.mark.parametrize("where", ["source", "map"])
def test_a_dead_worker_raises_and_leaves_no_process(die, message, where):
    main = os.getpid()

    class Mortal(Logged):
        def __getitem__(self, index):
            return die() if index == 5 and os.getpid() != main else os.getpid()

    if where == "source":
        data = ds.GeneratorDataset(Mortal(), "x", shuffle=False, **FORKED)
    else:
        data = numbers().map(Mortal().__getitem__, **FORKED)
    iterator = iterate(data)
    pids = [worker.pid for pool in start(iterator) for worker in pool._workers]
    with pytest.raises(RuntimeError, match=message):
        rows(iterator)
    assert pids and all(map(is_gone, pids))


def start(iterator):
    iterator._executor = iterator._begin()
    return list(iterator._scope.pools.values())


@pytest.mark.parametrize("ending", ["exhaust", "drop", "stop"])
def test_processes_end_with_their_epoch(ending):
    iterator = iterate(numbers(500).map(lambda x: os.getpid(), **FORKED))
    pids = set(firsts(itertools.islice(iterator, 5)))
    assert os.getpid() not in pids
    if ending == "drop":
        del iterator
    else:
        rows(iterator) if ending == "exhaust" else iterator.stop()
    assert all(map(is_gone, pids))


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="needs /proc")
def test_epochs_leave_no_files_or_threads_behind():
    def census():
        join_threads()
        return len(os.listdir("/proc/self/fd")), threading.active_count()

    data = ds.GeneratorDataset(Logged(), "x", **FORKED).filter(bool).batch(4)
    rows(data)
    files, threads = census()
    for _ in range(5):
        rows(data)
        next(iterate(data))
    assert census()[0] <= files and census()[1] <= threads


def test_memory_levels_off_over_epochs():
    images = list(np.zeros((32, 256, 256, 3), np.uint8))
    data = ds.GeneratorDataset(images, "image").map(vision.Resize(224)).batch(4)

    def after(epochs):
        for _ in range(epochs):
            assert sum(1 for _ in data.create_dict_iterator()) == 8
            next(data.create_dict_iterator())
        join_threads()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        early = after(2)
        assert after(18) - early < 1_000_000
    finally:
        tracemalloc.stop()


def test_sources_with_one_worker_keep_their_order_when_their_rows_are_mixed():
    sources = Logged(1500), Logged(1500)
    first, second = (ds.GeneratorDataset(source, "x") for source in sources)
    data = (first + second.map(lambda x: x + 1500)).shuffle(3000).map(abs, None, None, None, 4)
    found = sum(firsts(data.batch(7)), [])
    assert sources[0].read == [x for x in found if x < 1500]
    assert sources[1].read == [x - 1500 for x in found if x >= 1500]


def test_mixed_rows_end_at_the_first_that_fails():
    def mixed(bad):
        first, second = (ds.GeneratorDataset(Logged(300, bad), "x") for _ in range(2))
        return (first + second).shuffle(600)

    whole, found = firsts(mixed([])), []
    with pytest.raises(RuntimeError, match="no row 7"):
        found.extend(x.item() for (x,) in iterate(mixed([7])))
    assert found == whole[: whole.index(7)]
