import os
import pickle
import tracemalloc

import numpy as np
import pytest
import record_cases as cases

from sporeform import dataset as ds
from sporeform.core import seeding
from sporeform.mindrecord import FileWriter


def read(data):
    return list(data.create_dict_iterator(num_epochs=1, output_numpy=True))


def write(path, rows, files=1):
    writer = cases.small_writer(FileWriter, path, rows[0], files)
    writer.write_raw_data(rows)
    writer.commit()


@pytest.fixture(scope="module")
def nine(tmp_path_factory):
    """The ids 0 to 8 in three files."""
    path = tmp_path_factory.mktemp("records") / "x"
    write(path, [{"id": i, "label": i % 2, "boxes": [i, i]} for i in range(9)], files=3)
    return f"{path}0"


def ids(*arguments, **options):
    return [row["id"].item() for row in read(ds.MindDataset(*arguments, **options))]


@pytest.mark.parametrize("workers", [1, 4])
def test_columns_are_sorted_and_have_their_fields_types(tmp_path, workers):
    cases.unpack_recorded(tmp_path)
    data = ds.MindDataset(tmp_path / "mixed", shuffle=False, num_parallel_workers=workers)
    assert data.get_col_names() == sorted(cases.SCHEMA)
    for found, row in zip(read(data), cases.rows("mixed"), strict=True):
        row |= {"data": np.frombuffer(row["data"], np.uint8), "label": np.int32(row["label"])}
        for name, value in (row | {"score": np.float32(row["score"])}).items():
            np.testing.assert_array_equal(found[name], value, strict=True)
            assert found[name].flags.writeable


def test_chosen_columns_come_in_order_and_batch(nine):
    batches = read(ds.MindDataset(dataset_file=nine, columns_list=["id", "boxes"]).batch(4))
    assert [list(batch) for batch in batches] == [["id", "boxes"]] * 3
    for batch in batches:
        assert batch["boxes"].tolist() == [[[i, i]] for i in batch["id"]]


@pytest.mark.parametrize("before", [b"", b"odd"])
def test_large_float_arrays_are_aligned_and_writable(tmp_path, before):
    values = np.arange(2000) / 3
    write(tmp_path / "x", [{"data": before, "precise": values}] * 2)
    for row in read(ds.MindDataset(tmp_path / "x")):
        np.testing.assert_array_equal(row["precise"], values, strict=True)
        assert row["precise"].flags.behaved


def test_an_epoch_resumes_from_its_state(nine):
    def rows():
        return ds.MindDataset(nine, "id", shuffle=ds.Shuffle.INFILE).create_tuple_iterator()

    first, second = rows(), rows()
    next(first)
    second.load_state_dict(first.state_dict())
    assert [int(i) for (i,) in second] == [int(i) for (i,) in first]


def test_shards_stride_over_all_files(nine):
    assert ids(nine, shuffle=False, num_shards=4, shard_id=1) == [1, 5, 0]
    assert ids([nine[:-1] + "2", nine], shuffle=False, num_samples=4) == [6, 7, 8, 0]


def test_shuffling_covers_rows_files_or_each_files_rows(nine):
    def orders(shuffle):
        data = ds.MindDataset(nine, shuffle=shuffle)
        found = np.array([[row["id"] for row in read(data)] for _ in range(12)])
        assert (np.sort(found) == np.arange(9)).all() and len(np.unique(found, axis=0)) > 2
        return found

    in_place = [0, 0, 0, 1, 1, 1, 2, 2, 2]
    assert (orders(ds.Shuffle.INFILE) // 3 == in_place).all()
    assert (orders(ds.Shuffle.FILES) % 3 == [0, 1, 2] * 3).all()
    assert len(np.unique(orders(None)[:, 0])) > 3


@pytest.mark.parametrize("shuffle", [True, ds.Shuffle.FILES, ds.Shuffle.INFILE])
def test_padded_shards_hold_each_row_once_even_without_a_seed(nine, shuffle):
    seeding.set_seed(None)
    padding = {"padded_sample": {"id": -1, "boxes": np.zeros(4)}, "num_padded": 3}
    shards = [
        read(ds.MindDataset(nine, ["id", "boxes"], None, shuffle, 4, shard, **padding))
        for shard in range(4)
    ]
    rows = sorted(sum(shards, []), key=lambda row: row["id"])
    assert [row["id"] for row in rows] == [-1, -1, -1, *range(9)]
    np.testing.assert_array_equal(rows[0]["boxes"], np.zeros((2, 2), np.int32), strict=True)


def test_a_whole_padded_sample_needs_no_columns_list(nine):
    sample = {"id": -1, "label": 0, "boxes": [0, 0]}
    assert ids(nine, shuffle=False, padded_sample=sample, num_padded=1) == [*range(9), -1]


def test_pk_sampler_finds_its_classes(nine):
    assert [i % 2 for i in ids(nine, sampler=ds.PKSampler(3))] == [0, 0, 0, 1, 1, 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns_list": ["colour"]}, "no column 'colour'"),
        ({"num_padded": 1}, "both padded_sample and num_padded"),
        ({"padded_sample": {"id": 0}, "num_padded": 1}, "padded_sample: field 'label' is missing"),
        (
            {"padded_sample": {"id": 0}, "num_padded": 2, "num_shards": 2, "shard_id": 0}
            | {"columns_list": "id"},
            "9 rows and num_padded=2 do not make 2 equal shards",
        ),
        ({"sampler": [0], "shuffle": False}, "sampler cannot be combined"),
    ],
)
def test_bad_arguments_are_explained(nine, options, message):
    with pytest.raises(RuntimeError, match=message):
        read(ds.MindDataset(nine, **options))


def test_a_missing_file_is_refused_at_once():
    with pytest.raises(ValueError, match="absent.mindrecord"):
        ds.MindDataset("absent.mindrecord")


def test_a_damaged_row_names_its_file(tmp_path):
    write(tmp_path / "x", [{"boxes": [i, i]} for i in range(4)], files=2)
    content = bytearray((tmp_path / "x1").read_bytes())
    content[(1 << 14) + 15] = 200  # The length prefix of the file's second row.
    (tmp_path / "x1").write_bytes(content)
    rows = ds.MindDataset(tmp_path / "x0", shuffle=False).create_tuple_iterator()
    assert [next(rows)[0].tolist() for _ in range(3)] == [[[i, i]] for i in range(3)]
    with pytest.raises(RuntimeError, match="x1, row 1: the row is damaged"):
        next(rows)


def test_a_number_beyond_float32_names_its_row(tmp_path):
    write(path := tmp_path / "x", [{"score": 1.5}])
    sound, damaged = (np.array(number, ">f8").tobytes() for number in (1.5, 1e300))
    path.write_bytes(path.read_bytes().replace(sound, damaged))
    with pytest.raises(RuntimeError, match="row 0: .* does not fit float32"):
        read(ds.MindDataset(path))


def test_it_pickles_and_saves_again(nine, tmp_path):
    data = ds.MindDataset(nine, shuffle=False)
    data.save(tmp_path / "copy")
    again = ds.MindDataset(tmp_path / "copy", shuffle=False)
    np.testing.assert_equal(read(again), read(pickle.loads(pickle.dumps(data))))


def test_few_of_many_files_stay_open(tmp_path, monkeypatch):
    monkeypatch.setattr("sporeform.dataset.records.reader._KEPT_OPEN", 3)
    write(tmp_path / "x", [{"id": i} for i in range(60)], files=20)
    before, data = len(os.listdir("/dev/fd")), ds.MindDataset(tmp_path / "x00")
    assert sorted(row["id"] for row in read(data)) == list(range(60))
    assert len(os.listdir("/dev/fd")) <= before + 3


def test_reading_holds_no_more_than_a_few_rows_payloads(tmp_path):
    write(tmp_path / "x", [{"data": bytes(30_000)}] * 60)
    data = ds.MindDataset([tmp_path / "x"] * 200, num_parallel_workers=1)
    tracemalloc.start()
    try:
        total = sum(row.size for (row,) in data)
        assert tracemalloc.get_traced_memory()[1] < total / 3
    finally:
        tracemalloc.stop()
