import collections
import random

import numpy as np
import pytest
from pipelines import firsts, iterate, numbers

import sporeform.dataset as ds
from sporeform.core import seeding


def picked(sampler, count=10):
    data = numbers(count, sampler=sampler)
    size, found = len(data), firsts(data)
    assert size == len(found)
    return found


@pytest.mark.parametrize(
    ("sampler", "expected"),
    [
        (ds.SequentialSampler(8, 5), [8, 9]),
        (ds.SequentialSampler(0, 0), list(range(10))),
        (ds.SubsetSampler(np.array([3, 1, 2]), 2), [3, 1]),
        (ds.SubsetSampler([0] * 12), [0] * 12),
        ([3, 1, 2], [3, 1, 2]),
        (range(7, 9), [7, 8]),
        (iter([3, 1]), [3, 1]),
        (4, [4]),
    ],
)
def test_fixed_samplers(sampler, expected):
    assert picked(sampler) == expected


@pytest.mark.parametrize(
    ("offset", "expected"),
    [
        (-1, [[0, 4, 8], [1, 5, 9], [2, 6, 0], [3, 7, 1]]),
        (0, [[0, 4, 8], [1, 5, 9], [2, 6], [3, 7]]),
        (1, [[3, 7], [0, 4, 8], [1, 5, 9], [2, 6]]),
        (3, [[1, 5, 9], [2, 6], [3, 7], [0, 4, 8]]),
    ],
)
def test_shards_match_mindspore(offset, expected):
    assert [picked(ds.DistributedSampler(4, k, False, offset=offset)) for k in range(4)] == expected


def test_unseeded_shards_agree_on_a_new_order_in_each_epoch():
    seeding.set_seed(None)
    shards = [numbers(40, shuffle=True, num_shards=2, shard_id=k) for k in range(2)]
    epochs = [firsts(shards[0]) + firsts(shards[1]) for _ in range(2)]
    assert sorted(epochs[0]) == sorted(epochs[1]) == list(range(40))
    assert epochs[0] != epochs[1]


def test_unseeded_shards_agree_on_their_childs_order():
    seeding.set_seed(None)
    found = []
    for shard in range(2):
        sampler = ds.DistributedSampler(2, shard, False)
        sampler.add_child(ds.RandomSampler())
        assert isinstance(sampler.get_child(), ds.RandomSampler)
        found += picked(sampler, 40)
    assert sorted(found) == list(range(40))


@pytest.mark.parametrize(("count", "wanted"), [(8, 8), (100_000, 50)])
def test_num_samples_draws_without_replacement(count, wanted):
    assert len(set(firsts(numbers(count, shuffle=True, num_samples=wanted)))) == wanted


def test_replacement_repeats_rows_but_is_capped():
    found = picked(ds.RandomSampler(True, 500), 50)
    assert len(set(found)) < len(found) == 50


def test_a_new_iterator_starts_the_next_epoch_and_seeding_starts_over():
    data = numbers(20, shuffle=True)
    first, second = firsts(data), firsts(data)
    ds.config.set_seed(0)
    iterator = iterate(data)
    assert first != second
    assert [firsts(iterator), firsts(iterator)] == [first, second]


def test_subset_random_sampler_permutes_its_indices():
    found = picked(ds.SubsetRandomSampler(range(5, 25)), 30)
    assert found != sorted(found) == list(range(5, 25))


def test_weights_set_the_chances():
    counts = collections.Counter(picked(ds.WeightedRandomSampler([1, 0, 3]), 4000))
    assert counts.keys() == {0, 2}
    assert counts[2] / 4000 == pytest.approx(0.75, abs=0.03)


def test_weights_without_replacement():
    data = numbers(3, sampler=ds.WeightedRandomSampler(np.array([1, 0, 3]), replacement=False))
    epochs = [firsts(data) for _ in range(100)]
    assert {tuple(epoch) for epoch in epochs} == {(0, 2, 1), (2, 0, 1)}
    assert epochs.count([2, 0, 1]) / 100 == pytest.approx(0.75, abs=0.15)


@pytest.mark.parametrize("kind", [ds.NumpySlicesDataset, ds.GeneratorDataset])
def test_pk_sampler_takes_k_of_each_class(kind):
    columns = np.arange(6), np.array([2, 0, 0, 1, 0, 2])
    data = columns if kind is ds.NumpySlicesDataset else list(zip(*columns, strict=True))
    found = firsts(kind(data, ["x", "label"], sampler=ds.PKSampler(3)))
    assert [set(found[i : i + 3]) for i in (0, 3, 6)] == [{1, 2, 4}, {3}, {0, 5}]


def test_use_sampler_replaces_and_add_sampler_stacks():
    top = ds.SequentialSampler(1, 2)
    used, added = numbers(sampler=[9, 7, 5, 3]), numbers(sampler=[9, 7, 5, 3])
    assert len(added) == 4
    added.add_sampler(top)
    used.use_sampler(top)
    assert (firsts(used), firsts(added), len(added)) == ([1, 2], [7, 5], 2)


def test_a_query_moves_no_user_sampler_on():
    class Rotating(ds.Sampler):
        def __init__(self):
            self.turn, self.rng = 0, random.Random(1)

        def __iter__(self):
            self.turn += 1
            return iter([self.turn, self.rng.randrange(self.dataset_size), np.random.randint(99)])

    asked, plain = numbers(99, sampler=Rotating()), numbers(99, sampler=Rotating())
    assert (len(asked), asked.output_shapes()) == (3, [[]])
    epochs = [firsts(asked), firsts(asked)]
    assert epochs == [firsts(plain), firsts(plain)]
    assert [epoch[0] for epoch in epochs] == [1, 2]


@pytest.mark.parametrize(
    "sampler",
    [
        [10],
        ds.SubsetSampler([-1]),
        [0.5],
        ds.SequentialSampler(10),
        ds.WeightedRandomSampler([1] * 11),
        ds.WeightedRandomSampler([0, 0]),
        ds.WeightedRandomSampler([-1, 2]),
        ds.WeightedRandomSampler([1, 2], replacement=False),
        ds.PKSampler(2),
        ds.Sampler(),
    ],
)
def test_a_sampler_that_does_not_fit_raises_on_iterating(sampler):
    data = numbers(sampler=sampler)
    with pytest.raises(RuntimeError):
        firsts(data)


@pytest.mark.parametrize(
    ("make", "error"),
    [
        (lambda: ds.RandomSampler(1), TypeError),
        (lambda: ds.RandomSampler(num_samples=-1), ValueError),
        (lambda: ds.SubsetSampler([1.5]), TypeError),
        (lambda: ds.DistributedSampler(2, 2), ValueError),
        (lambda: ds.PKSampler(2, 2), NotImplementedError),
        (lambda: numbers().use_sampler(None), TypeError),
        (lambda: numbers(sampler=[1], shuffle=True), ValueError),
        (lambda: numbers(num_shards=2), ValueError),
        (lambda: ds.ImageFolderDataset(".", sampler=[1], num_samples=1), RuntimeError),
        (lambda: ds.ImageFolderDataset(".", num_shards=2), RuntimeError),
    ],
)
def test_bad_arguments(make, error):
    with pytest.raises(error):
        make()
