import copy
import inspect
import pickle

import numpy as np
import pytest
from pipelines import Logged, firsts, iterate, numbers, rows

import sporeform.dataset as ds
from sporeform import vision
from sporeform.core import seeding


def abcd():
    return ds.NumpySlicesDataset(dict(zip("abcd", [[1], [2], [3], [4]], strict=True)))


def ragged():
    lengths = (1, 5, 2, 6, 3, 9, 1)
    return ds.GeneratorDataset(lambda: ((np.arange(1, n + 1), n) for n in lengths), ["x", "n"])


def counted(data):
    """The first column, having checked that the size is known beforehand."""
    size, found = len(data), firsts(data)
    assert size == len(found)
    return found


def named(data):
    return data.get_col_names(), rows(data)[0]


def test_map_places_its_outputs():
    assert named(abcd().map(lambda d, b: (-d, -b), ["d", "b"], ["p", "q"])) == (
        list("aqcp"),
        [1, -2, 3, -4],
    )
    assert named(abcd().map(lambda c: (c, -c), "c", ["p", "q"])) == (
        list("pqabd"),
        [3, -3, 1, 2, 4],
    )
    assert named(abcd().map(np.add, ["a", "b"], "s", ["d", "s"])) == (["d", "s"], [4, 3])


def test_map_has_a_real_signature():
    kinds = {p.kind for p in inspect.signature(ds.Dataset.map).parameters.values()}
    assert kinds == {inspect.Parameter.POSITIONAL_OR_KEYWORD}


def test_rename_keeps_positions_and_may_swap():
    assert named(abcd().rename(["a", "c"], ["c", "a"])) == (list("cbad"), [1, 2, 3, 4])


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda d: d.take(2), [0, 1]),
        (lambda d: d.take(), [0, 1, 2]),
        (lambda d: d.take(9), [0, 1, 2]),
        (lambda d: d.skip(9), []),
        (lambda d: d.repeat(2).skip(2).take(3), [2, 0, 1]),
        (lambda d: d.repeat().skip(4).take(4), [1, 2, 0, 1]),
        (lambda d: d.repeat().take(5).filter(bool), [1, 2, 1]),
        (lambda d: d.repeat(2).batch(2), [[0, 1], [2, 0], [1, 2]]),
        (lambda d: d.batch(2).repeat(2), [[0, 1], [2], [0, 1], [2]]),
        (lambda d: d.batch(4, True), []),
        (lambda d: d.filter(lambda x: x != 1).repeat(2), [0, 2, 0, 2]),
        (lambda d: (d + d.skip(2) + d.map(np.negative)).batch(4), [[0, 1, 2, 2], [0, -1, -2]]),
        (lambda d: d.concat([d, d]).skip(7), [1, 2]),
        (lambda d: d.repeat().zip(numbers(5, "y")), [0, 1, 2, 0, 1]),
        (lambda d: d.flat_map(lambda x: numbers(x + 1, "y")), [0, 0, 1, 0, 1, 2]),
        (lambda d: d.apply(lambda same: same.skip(1)), [1, 2]),
        (lambda d: d.repeat(2).batch(lambda i: i.get_batch_num() + 2), [[0, 1], [2, 0, 1], [2]]),
        (lambda d: d.repeat(2).batch(lambda i: i.get_batch_num() + 2, True), [[0, 1], [2, 0, 1]]),
    ],
)
@pytest.mark.parametrize("stream", [False, True])
def test_rows_and_size_of_stages(make, expected, stream):
    source = ds.GeneratorDataset(lambda: range(3), "x") if stream else numbers(3)
    assert counted(make(source)) == expected


def test_an_endless_repeat_reports_one_pass():
    endless = numbers(3).repeat()
    assert (len(endless), len(endless.filter(bool)), endless.get_repeat_count()) == (3, 2, -1)


def test_skipped_rows_are_not_read():
    source = Logged()
    data = ds.GeneratorDataset(source, "x", shuffle=False).map(abs, num_parallel_workers=1)
    assert firsts(data.batch(2).skip(2).take(1)) == [[4, 5]] == [source.read]


def test_zip_aligns_runs_of_any_length_and_names_a_failing_row():
    left = ds.GeneratorDataset(lambda: range(3000), "x").batch(2)
    assert rows(ds.zip((left, numbers(2000, "y")))) == [
        [[2 * i, 2 * i + 1], i] for i in range(1500)
    ]
    with pytest.raises(RuntimeError, match="row 4 of GeneratorDataset"):
        rows(numbers().zip(ds.GeneratorDataset(Logged(bad=[4]), "y")))


@pytest.mark.parametrize("seed", [None, 1])
def test_only_a_seed_keeps_zipped_shuffles_in_step(seed):
    seeding.set_seed(seed)
    pairs = rows(numbers(30, shuffle=True).zip(numbers(30, "y", shuffle=True)))
    assert all(x == y for x, y in pairs) == (seed is not None)


def test_a_sum_of_many_datasets_stays_flat():
    total = numbers(1)
    for _ in range(1200):
        total += numbers(1)
    assert counted(total) == [0] * 1201


def test_concat_shards_as_mindspore_does():
    def shard(sampler):
        data = numbers(5) + ds.PaddedDataset([{"x": np.array(-1)}] * 2)
        data.use_sampler(sampler)
        return counted(data)

    expected = [[0, 3, -1], [1, 4], [2, -1]]
    assert [shard(ds.DistributedSampler(3, k, False)) for k in range(3)] == expected
    mixed = shard(ds.RandomSampler())
    assert mixed != [0, 1, 2, 3, 4, -1, -1] and sorted(mixed) == [-1, -1, 0, 1, 2, 3, 4]
    assert {x for k in range(2) for x in shard(ds.DistributedSampler(2, k))} == set(mixed)


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [
        ([0.33, 0.33, 0.34], [4, 3, 3]),
        ([0.25, 0.25, 0.5], [3, 2, 5]),
        ([0.35, 0.35, 0.3], [3, 4, 3]),
    ],
)
@pytest.mark.parametrize("after", [lambda d: d, lambda d: d.map(abs)])
def test_split_rounds_as_mindspore_does(sizes, expected, after):
    parts = list(map(counted, after(numbers()).split(sizes, randomize=False)))
    assert list(map(len, parts)) == expected
    assert sum(parts, []) == list(range(10))


@pytest.mark.parametrize("after", [lambda d: d, lambda d: d.map(abs), lambda d: d.shuffle(5)])
@pytest.mark.parametrize("randomize", [False, True])
def test_parts_of_shuffled_data_never_overlap(after, randomize):
    seeding.set_seed(None)
    train, test = after(numbers(40, shuffle=True)).split([30, 10], randomize)
    first, second = firsts(train), firsts(train)
    assert first != second and set(first) == set(second)
    assert sorted(first + firsts(test)) == list(range(40))


def test_a_part_draws_anew_in_each_epoch_and_takes_a_sampler():
    part = numbers().map(lambda x: np.random.rand()).split([5, 5])[0]
    assert not set(firsts(part)) & set(firsts(part))
    part = numbers().split([6, 4])[0]
    members = firsts(part)
    part.use_sampler(ds.DistributedSampler(2, 1, False))
    assert firsts(part) == members[1::2]


def test_per_batch_map_gets_ragged_lists_and_may_return_any_array():
    def join(x, info):
        assert type(x) is list
        return np.concatenate(x)

    data = ragged().batch(2, per_batch_map=join, input_columns="x")
    assert rows(data)[0] == [[1, 1, 2, 3, 4, 5], [1, 5]]


def test_per_batch_map_keeps_the_order_of_untouched_columns():
    data = abcd().batch(1, False, None, lambda c, _: (c, [-c[0]]), "c", ["p", "q"])
    assert named(data) == (list("pqabd"), [[3], [-3], [1], [2], [4]])


def test_batch_info_counts_batches_per_pass_and_epochs_per_iterator():
    def note(x, info):
        return np.array([info.get_epoch_num(), info.get_batch_num()])

    iterator = iterate(numbers(4).batch(2, per_batch_map=note).repeat(2))
    assert firsts(iterator) == [[0, 0], [0, 1]] * 2
    assert firsts(iterator) == [[1, 0], [1, 1]] * 2


@pytest.mark.parametrize(
    ("pad_info", "expected"),
    [
        ({}, [[1, 0, 0, 0, 0], [1, 2, 3, 4, 5]]),
        ({"x": None}, [[1, 0, 0, 0, 0], [1, 2, 3, 4, 5]]),
        ({"x": ([None], 7.5)}, [[1, 7, 7, 7, 7], [1, 2, 3, 4, 5]]),
        ({"x": ([2], -1)}, [[1, -1], [1, 2]]),
    ],
)
def test_padding(pad_info, expected):
    for data in ragged().padded_batch(2, pad_info=pad_info), ragged().batch(2, pad_info=pad_info):
        assert rows(data)[0] == [expected, [1, 5]]


def test_padding_of_text_and_of_several_axes():
    items = [(["a"], np.ones((1, 3), np.uint8)), (["b", "cc"], np.ones((2, 1), np.uint8))]
    data = ds.GeneratorDataset(items, ["t", "m"], shuffle=False)
    ((text, matrix),) = iterate(data.batch(2, pad_info={"t": (None, "<pad>"), "m": ([None, 2], 9)}))
    assert text.tolist() == [["a", "<pad>"], ["b", "cc"]]
    expected = np.array([[[1, 1], [9, 9]], [[1, 9], [1, 9]]], np.uint8)
    np.testing.assert_array_equal(matrix, expected, strict=True)


def test_buckets_match_mindspore():
    data = ragged().bucket_batch_by_length(["x"], [3, 6], [2, 2, 2])
    assert [n for _, n in rows(data)] == [[1, 2], [5, 3], [6, 9], [1]]
    assert counted(data)[0] == [[1, 0], [1, 2]]
    data = ragged().bucket_batch_by_length(
        ["n"], [3, 10], [2, 3, 2], lambda n: n, {"x": ([None], -1)}, True, True
    )
    assert [np.shape(x) for x in counted(data)] == [(2, 2), (3, 9)]


def test_filter_does_no_deferred_work_for_rejected_rows():
    def source():
        yield np.frombuffer(jpeg, np.uint8), True
        yield np.frombuffer(jpeg[:-300], np.uint8), False

    import simplejpeg

    jpeg = simplejpeg.encode_jpeg(np.random.default_rng(0).integers(0, 255, (32, 32, 3), np.uint8))
    data = ds.GeneratorDataset(source, ["image", "good"]).map(vision.Decode())
    assert [image.shape for image, _ in iterate(data.filter(bool, "good"))] == [(32, 32, 3)]


def test_queries():
    data = ragged().map(lambda n: str(n), "n").padded_batch(2, pad_info={}).repeat(2).repeat(3)
    assert (data.get_batch_size(), data.get_repeat_count(), len(data)) == (2, 3, 24)
    assert (data.output_shapes(), data.output_shapes(True)) == ([[2, 5], [2]], [[None] * 2, [None]])
    assert data.output_types() == [np.int64, np.dtype("U")]
    assert (data.num_classes(), data.get_class_indexing(), data.reset()) == (None, {}, None)
    assert numbers().batch(lambda info: 1).get_batch_size() == -1
    assert numbers().skip(20).output_shapes() == []


def test_queries_use_up_no_epoch_and_read_one_row():
    source = Logged(50)
    asked, plain = (ds.GeneratorDataset(s, "x").shuffle(4) for s in (source, Logged(50)))
    assert (len(asked), asked.output_shapes(), asked.output_types()) == (50, [[]], [np.int64])
    assert len(source.read) == 1
    assert firsts(asked) == firsts(plain)


def test_class_queries_pass_through_stages(tmp_path):
    for name in "ba":
        (tmp_path / name).mkdir()
    data = ds.ImageFolderDataset(tmp_path).batch(2)
    assert (data.num_classes(), data.get_class_indexing()) == (2, {"a": 0, "b": 1})


def test_datasets_copy_and_pickle():
    data = ds.GeneratorDataset(Logged(4), "x", shuffle=False).map(abs, None, None, None, 1).batch(2)
    expected = firsts(data)
    assert firsts(copy.deepcopy(data)) == firsts(pickle.loads(pickle.dumps(data))) == expected


@pytest.mark.parametrize(
    ("make", "error"),
    [
        (lambda d: d.batch("2"), TypeError),
        (lambda d: d.batch(0), ValueError),
        (lambda d: d.batch(2, per_batch_map=lambda x: x), ValueError),
        (lambda d: d.batch(2, False, 1, lambda x, y, info: x, ["x"]), ValueError),
        (lambda d: d.batch(2, input_columns="x"), ValueError),
        (lambda d: d.batch(2, pad_info={"x": ([0], 1)}), ValueError),
        (lambda d: d.map(3), ValueError),
        (lambda d: d.map(abs, num_parallel_workers=0), ValueError),
        (lambda d: d.take(0), ValueError),
        (lambda d: d.skip(-1), ValueError),
        (lambda d: d.filter(3), TypeError),
        (lambda d: d.rename("x", ["a", "b"]), ValueError),
        (lambda d: ds.zip((d,)), ValueError),
        (lambda d: d + 1, TypeError),
        (lambda d: d.apply(len), TypeError),
        (lambda d: d.flat_map(abs), TypeError),
        (lambda d: d.split([7, 2]), RuntimeError),
        (lambda d: d.split([0.99, 0.01]), RuntimeError),
        (lambda d: d.split([0.7, 0.2]), ValueError),
        (lambda d: d.split([10, 0]), ValueError),
        (lambda d: numbers(num_shards=2, shard_id=0).split([3, 2]), RuntimeError),
        (lambda d: d.bucket_batch_by_length(["x"], [3], [2]), ValueError),
        (lambda d: d.bucket_batch_by_length(["x", "y"], [3], [2, 2]), ValueError),
    ],
)
def test_errors_at_the_call(make, error):
    with pytest.raises(error):
        make(numbers())


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda d: d.map(abs, "x", "n"), "would replace another column"),
        (lambda d: d.rename("x", "n"), "would replace another column"),
        (lambda d: d.filter(bool, "z"), "no column 'z'"),
        (lambda d: d.filter(lambda x, n: x > 1), "must return one value"),
        (lambda d: d.zip(d), "names must differ"),
        (lambda d: d + d.project(["n", "x"]), "columns must agree"),
        (lambda d: d + d.map(np.float32, "n"), "'n' is .* in one dataset"),
        (lambda d: d.padded_batch(2), "must agree in shape"),
        (lambda d: d.batch(2, pad_info={"x": ([2, 2], 0)}), "axes"),
        (lambda d: d.batch(2, pad_info={"x": ([2], "a")}), "value to pad with"),
        (lambda d: d.batch(2, pad_info={"z": None}), "no column 'z'"),
        (lambda d: d.batch(lambda info: 0), "result of batch_size"),
        (lambda d: d.batch(2, per_batch_map=lambda x, n, _: n), "got 1 column"),
        (lambda d: d.batch(2, per_batch_map=lambda x, n, _: (n, n[:1])), "list of 1 for 2"),
        (lambda d: d.map(lambda x: x[4]).batch(2, pad_info={}), "(?s)row 0 .*IndexError"),
        (
            lambda d: d.bucket_batch_by_length("x", [3], [9, 2], None, {"x": ([None], 0)}, True),
            "last bucket",
        ),
    ],
)
def test_errors_on_iterating(make, message):
    data = make(ragged())
    with pytest.raises(RuntimeError, match=message):
        rows(data)
