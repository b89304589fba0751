import json
import multiprocessing
import random
import runpy
from pathlib import Path

import numpy as np
import pytest
import torch
import torch_jobs
from torch_jobs import epoch, loader, numbers

import sporeform.dataset as ds
from sporeform import vision
from sporeform.core import seeding


def crops():
    data = ds.NumpySlicesDataset({"image": np.arange(11 * 64, dtype=np.int32).reshape(11, 8, 8)})
    return data.map(vision.RandomCrop(1)).batch(2)


def flat(batches):
    return [x for batch in batches for x in np.ravel(batch).tolist()]


def test_it_is_an_iterable_dataset_with_a_length():
    rows = crops().to_torch()
    assert isinstance(rows, torch.utils.data.IterableDataset)
    assert len(rows) == len(loader(rows, 2)) == len(list(rows)) == 6


def test_tensors_share_the_batchs_memory_and_are_never_overwritten():
    data = ds.NumpySlicesDataset(np.arange(20.0)[:, None].repeat(20_000, 1), shuffle=False)
    held = [tensor for (tensor,) in data.batch(2).to_torch()]
    assert torch.cat(held)[:, -1].tolist() == list(range(20))
    # Only storage that PyTorch has borrowed cannot be resized.
    assert not any(tensor.untyped_storage().resizable() for tensor in held)


def test_text_dicts_and_reversed_views_come_through():
    source = [("spore", {"n": np.arange(2)}, np.arange(3))]
    data = ds.GeneratorDataset(source, ["word", "facts", "x"]).map(lambda x: x[::-1], "x")
    ((words, facts, x),) = torch.utils.data.DataLoader(data.to_torch())
    assert (list(words), facts["n"].tolist(), x.tolist()) == (["spore"], [[0, 1]], [[2, 1, 0]])


@pytest.mark.parametrize(
    "wrap",
    [
        lambda rows: rows,
        lambda rows: loader(rows, 2),
        lambda rows: loader(rows, 2, "spawn", persistent_workers=True),
    ],
    ids=["direct", "fork", "spawn"],
)
def test_with_a_seed_the_epochs_equal_the_datasets_own(wrap):
    rows, data = wrap(crops().to_torch()), crops()
    expected = [epoch(data) for _ in range(3)]
    assert epoch(rows) == expected[0] != expected[1]
    next(iter(rows))
    assert epoch(rows) == expected[2]


def test_set_epoch_resumes():
    rows = crops().to_torch()
    _, second = epoch(rows), epoch(rows)
    rows.set_epoch(1)
    assert epoch(loader(rows, 2)) == second


@pytest.mark.parametrize("workers", [0, 2])
def test_without_a_seed_the_epochs_follow_torchs(workers):
    seeding.set_seed(None)
    rows = torch.utils.data.DataLoader(crops().to_torch(), None, num_workers=workers)
    torch.manual_seed(3)
    first, second = epoch(rows), epoch(rows)
    torch.manual_seed(3)
    assert epoch(rows) == first != second


def lines():
    Path("lines.txt").write_text("".join(f"{i}\n" for i in range(21)))
    return ds.TextFileDataset("lines.txt").map(lambda line: int(line))


PIPELINES = {
    "shuffled": lambda: numbers(21).shuffle(5),
    "joined": lambda: numbers(9) + numbers(12).map(lambda x: x + 9),
    "file": lines,
    "filtered": lambda: numbers(30).filter(lambda x: x < 21),
    "generator": lambda: ds.GeneratorDataset(
        lambda: iter(random.SystemRandom().sample(range(21), 21)), "x"
    ),
    "torch sampler": lambda: numbers(21, sampler=torch.utils.data.RandomSampler(range(21))),
    "processes": lambda: ds.GeneratorDataset(range(21), "x", num_parallel_workers=2),
}


@pytest.mark.parametrize("name", PIPELINES)
def test_workers_give_each_row_once(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    seeding.set_seed(None)
    assert sorted(flat(epoch(loader(PIPELINES[name]().batch(2).to_torch(), 2)))) == list(range(21))


def test_workers_compute_only_their_own_rows():
    calls = torch.zeros(2, dtype=torch.int64).share_memory_()

    def count(x):
        calls[torch.utils.data.get_worker_info().id] += 1
        return x

    epoch(loader(numbers(20).map(count, num_parallel_workers=1).batch(2).to_torch(), 2))
    assert calls.tolist() == [10, 10]


def test_ranks_get_equal_shares_of_each_epoch(tmp_path):
    fork = multiprocessing.get_context("fork")
    ranks = [fork.Process(target=torch_jobs.run_rank, args=(rank, tmp_path)) for rank in (0, 1)]
    for process in ranks:
        process.start()
    for process in ranks:
        process.join(120)
        process.kill()
    one, other = (json.loads((tmp_path / f"{rank}.json").read_text()) for rank in (0, 1))
    assert sorted(flat(one.pop("whole")[1])) == list(range(21))
    for name, (length, *epochs) in one.items():
        assert length == other[name][0] == 3, name
        assert epochs[0] != epochs[1], name
        for mine, theirs in zip(epochs, other[name][1:], strict=True):
            assert list(map(len, mine)) == list(map(len, theirs)) == [4, 4, 3], name
            assert set(flat(mine + theirs)) == set(range(21)), name


def test_the_examples_loss_falls(capsys):
    runpy.run_path(Path(__file__).parents[2] / "examples" / "train_torch.py")["main"]()
    losses = [float(line.split()[-1]) for line in capsys.readouterr().out.splitlines()]
    assert losses[-1] < losses[0] / 4
