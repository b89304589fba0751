import gzip
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import recorded
import scripts
import tfrecord_cases as cases

from sporeform import dataset as ds


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cases.write_files(tmp_path)


def read(files, shuffle=False, **options):
    data = ds.TFRecordDataset(files, shuffle=shuffle, **options)
    return list(data.create_dict_iterator(num_epochs=1, output_numpy=True))


def labels(files, **options):
    return [row["label"].item() for row in read(files, **options)]


@pytest.mark.parametrize("case", cases.CASES)
def test_rows_equal_mindspores(case):
    expected = {k: v for k, v in recorded.load("tfrecord").items() if k.startswith(f"{case} ")}
    found = cases.read(ds, case)
    assert found.keys() == expected.keys()
    for key, value in found.items():
        np.testing.assert_array_equal(value, expected[key], strict=True)


@pytest.mark.parametrize(("files", "compression"), [("*.tf", None), ("*.gz", "GZIP")])
def test_shuffled_rows_stay_whole_and_are_counted(files, compression):
    assert len(ds.TFRecordDataset(files, compression_type=compression)) == 10
    rows = read(files, ds.Shuffle.GLOBAL, compression_type=compression)
    found = [row["label"].item() for row in rows]
    assert found != sorted(found) == list(range(10))
    assert [row["data"][0] for row in rows] == found


def test_integers_are_converted_to_floats_by_value():
    rows = read("b.tf", schema=cases.schema(ds, ("label", "float32", [])))
    np.testing.assert_array_equal(rows[0]["label"], np.float32(3), strict=True)


def test_the_order_is_the_same_for_any_worker_count():
    assert labels("*.tf", num_parallel_workers=3) == list(range(10))


def test_empty_lists_unpacked_lists_and_empty_files_are_read():
    unpacked = cases.field(3, b"\x08\x05\x08\x06")
    entry = cases.field(1, b"x") + cases.field(2, unpacked)
    last = cases.frame(cases.field(1, cases.field(1, entry)))
    Path("1.tfr").touch()
    Path("2.tfr").write_bytes(cases.frame(cases.example({"x": np.array([], int)})) + last)
    assert [row["x"].tolist() for row in read("*.tfr")] == [[], [5, 6]]
    with pytest.raises(RuntimeError, match="no record in .*1.tfr"):
        read("1.tfr")


def test_joined_gzip_files_are_read_to_the_end():
    Path("both").write_bytes(Path("a.gz").read_bytes() + Path("b.gz").read_bytes())
    assert labels("both", compression_type="GZIP") == list(range(5))


@pytest.mark.parametrize("kept", [5, 40, 3000, -3])
@pytest.mark.parametrize(("name", "kind"), [("a.tf", None), ("a.gz", "GZIP"), ("a.zz", "ZLIB")])
def test_a_cut_off_file_is_named(name, kind, kept):
    content = Path(name).read_bytes()
    Path(name).write_bytes(content[: min(kept, len(content) - 1)])
    with pytest.raises(RuntimeError, match=f"{name}, row .: the file is cut off"):
        read(name, compression_type=kind)


@pytest.mark.parametrize(("at", "row"), [(2, 0), (30, 0), (5000, 1), (-1, 2)])
def test_a_changed_byte_is_named(at, row):
    content = bytearray(Path("a.tf").read_bytes())
    content[at] ^= 1
    Path("a.tf").write_bytes(content)
    with pytest.raises(RuntimeError, match=f"a.tf, row {row}: .*(damaged|not a TFRecord)"):
        read("a.tf")


def test_a_wrong_compression_type_is_explained():
    with pytest.raises(RuntimeError, match="a.gz.*give compression_type"):
        read("a.gz")
    with pytest.raises(RuntimeError, match="a.tf.*cannot be decompressed"):
        read("a.tf", compression_type="GZIP")
    with pytest.raises(ValueError, match="compression_type"):
        read("a.gz", compression_type="BZIP")


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (("colour", "int64"), "a.tf, row 0: the record has no feature 'colour'"),
        (("score", "int64"), "row 0: feature 'score': its float_list cannot be read as Int64"),
        (("ids", "int16"), "row 0: feature 'ids': it has values that int16 cannot hold"),
        (("ids", "int64", [4]), "row 1: feature 'ids': cannot reshape array of size 8"),
        (("data", "string"), "row 0: feature 'data': 'utf-8' codec"),
    ],
)
def test_a_record_that_does_not_fit_the_schema_is_named(column, message):
    with pytest.raises(RuntimeError, match=message):
        read("a.tf", schema=cases.schema(ds, column))


def test_records_of_another_kind_are_named():
    Path("odd").write_bytes(cases.frame(b"\xff\xff"))
    with pytest.raises(RuntimeError, match="odd, row 0: the record is not a tf.train.Example"):
        read("odd")
    cases.write(Path("mixed"), [{"x": np.array([1])}, {"x": np.array([1.5])}])
    with pytest.raises(RuntimeError, match="mixed, row 1: feature 'x': its float_list"):
        read("mixed")


@pytest.mark.parametrize("compression", [None, "GZIP"])
def test_shuffling_large_records_does_not_hold_them_all(compression, monkeypatch):
    monkeypatch.setattr("sporeform.dataset.sources.tf_record._SHUFFLE_BYTES", 1 << 23)
    content = cases.frame(cases.example({"x": [bytes(1 << 20)]})) * 4
    Path("large").write_bytes(gzip.compress(content, 1) if compression else content)
    data = ds.TFRecordDataset(["large"] * 75, compression_type=compression, num_parallel_workers=1)
    tracemalloc.start()
    try:
        total = sum(row.size for (row,) in data)
        assert tracemalloc.get_traced_memory()[1] < total / 2
    finally:
        tracemalloc.stop()


def test_the_c_parser_is_used_where_mindspore_asks_for_pure_python():
    source = """
        import sporeform.dataset as ds
        from sporeform.dataset.records import examples
        assert len(list(ds.TFRecordDataset("a.tf"))) == 3
        assert type(examples._messages()[0]).__module__ == "google._upb._message"
    """
    scripts.code(source, PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION="python")
