import contextlib
import gc
import itertools
import os
import sqlite3

import numpy as np
import pytest
import record_cases as cases
import recorded
import scripts

from sporeform import mindrecord
from sporeform.mindrecord import FileReader, FileWriter

#: Three rows of every field, written by sporeform 0.1.0 and checked with MindSpore.
KEPT = recorded.FOLDER / "sporeform-0.1.0.mindrecord"


def read(path):
    return list(FileReader(path).get_next())


def write_ids(path, ids, files=1, **options):
    writer = cases.small_writer(FileWriter, path, ["id"], files, **options)
    writer.write_raw_data([{"id": i} for i in ids])
    return writer


def ids(path):
    return [row["id"] for row in read(path)]


def query(path, sql):
    with contextlib.closing(sqlite3.connect(f"{path}.db")) as database:
        return database.execute(sql).fetchall()


@pytest.mark.parametrize("case", cases.CASES)
def test_rows_come_back_from_files_named_as_mindspore_names_them(tmp_path, case):
    cases.assert_rows(read(cases.write(FileWriter, tmp_path, case)), case)
    theirs = {name for name in recorded.load("mindrecord") if name.startswith(case)}
    assert set(os.listdir(tmp_path)) == theirs


def test_pages_and_index_equal_mindspores(tmp_path):
    cases.unpack_recorded(tmp_path)
    (tmp_path / "ours").mkdir()
    cases.write(FileWriter, tmp_path / "ours", "one_array")
    ours, theirs = tmp_path / "ours/one_array", tmp_path / "one_array"
    assert ours.read_bytes()[1 << 14 :] == theirs.read_bytes()[1 << 14 :]
    for sql in ("SELECT * FROM INDEXES", "SELECT * FROM SHARD_NAME", "PRAGMA table_info(INDEXES)"):
        assert query(ours, sql) == query(theirs, sql)


def test_the_first_versions_file_is_still_read_and_written(tmp_path):
    expected = [cases.row(i) for i in range(3)]
    np.testing.assert_equal(read(KEPT), expected)
    writer = cases.small_writer(FileWriter, tmp_path / KEPT.name, cases.SCHEMA)
    writer.write_raw_data(expected)
    writer.commit()
    assert (tmp_path / KEPT.name).read_bytes() == KEPT.read_bytes()


def test_small_calls_fill_the_files_evenly(tmp_path):
    writer = write_ids(tmp_path / "x", range(4), files=3)
    for i in range(4, 9):
        writer.write_raw_data([{"id": i}])
    writer.commit()
    assert [ids([tmp_path / f"x{i}"]) for i in range(3)] == [[0, 1, 6], [2, 4, 7], [3, 5, 8]]


def test_only_chosen_fields_are_indexed(tmp_path):
    writer = cases.small_writer(FileWriter, tmp_path / "x", ["id", "label", "data"])
    with pytest.raises(mindrecord.MRMDefineIndexError, match="got 'data'"):
        writer.add_index(["data"])
    writer.add_index(["label"])
    writer.write_raw_data([cases.row(2)])
    writer.commit()
    assert query(tmp_path / "x", "SELECT * FROM INDEXES")[0][8:] == (0, 1)


@pytest.mark.parametrize(
    ("name", "given", "stored"),
    [
        ("label", np.uint8(3), 3),
        ("label", 3.0, 3),
        ("score", 2, 2.0),
        ("name", np.str_("a"), "a"),
        ("data", np.array([1, 0], np.uint8), b"\1\0"),
        ("data", b"", b""),
        ("boxes", [1, 2], np.array([[1, 2]], np.int32)),
        ("boxes", [], np.zeros((0, 2), np.int32)),
        ("features", np.array([[0.5, np.nan], [1, 2]]).T, np.float32([[0.5, 1], [np.nan, 2]])),
    ],
)
def test_values_are_converted_if_nothing_is_lost(tmp_path, name, given, stored):
    writer = cases.small_writer(FileWriter, tmp_path / "x", [name])
    writer.write_raw_data([{name: given, "unknown": None}])
    writer.commit()
    np.testing.assert_array_equal(read(tmp_path / "x")[0][name], stored, strict=True)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("label", 2**31),
        ("label", 1.5),
        ("label", "1"),
        ("label", None),
        ("id", 2**63),
        ("score", 1e300),
        ("weight", 2**53 + 1),
        ("name", 1),
        ("name", "\ud800"),
        ("data", "text"),
        ("boxes", [1, 2, 3]),
        ("boxes", [[1, 2], [3]]),
        ("features", np.full((2, 2), 0.1)),
    ],
)
def test_a_bad_value_names_its_row_and_field_and_adds_nothing(tmp_path, name, value):
    writer = cases.small_writer(FileWriter, tmp_path / "x", cases.SCHEMA)
    writer.write_raw_data([cases.row(0)])
    with pytest.raises(RuntimeError, match=f"x: row 2: field '{name}'"):
        writer.write_raw_data([cases.row(1), cases.row(2) | {name: value}])
    writer.commit()
    assert len(read(tmp_path / "x")) == 1


def test_a_missing_field_and_an_oversized_row_are_refused(tmp_path):
    writer = cases.small_writer(FileWriter, tmp_path / "x", ["data"])
    with pytest.raises(RuntimeError, match="row 0: field 'data' is missing"):
        writer.write_raw_data([{}])
    with pytest.raises(RuntimeError, match="row 0 needs 40008 bytes.*set_page_size"):
        writer.write_raw_data([{"data": bytes(40_000)}])


@pytest.mark.parametrize(
    "schema",
    [
        {},
        {"a-b": {"type": "int32"}},
        {"a": "int32"},
        {"a": {"type": "uint8"}},
        {"a": {"type": "string", "shape": [2]}},
        {"a": {"type": "int32", "shape": [-1, -1]}},
    ],
)
def test_bad_schemas_are_refused(tmp_path, schema):
    with pytest.raises(mindrecord.MRMInvalidSchemaError):
        FileWriter(tmp_path / "x").add_schema(schema)


def test_misuse_is_explained(tmp_path):
    with pytest.raises(mindrecord.ParamValueError, match="shard_num"):
        FileWriter(tmp_path / "x", 0)
    with pytest.raises(RuntimeError, match="call add_schema first"):
        FileWriter(tmp_path / "x").write_raw_data([{"id": 1}])
    with pytest.raises(RuntimeError, match="absent/x: cannot write"):
        write_ids(tmp_path / "absent/x", [1])
    writer = write_ids(tmp_path / "x", [1])
    with pytest.raises(RuntimeError, match="page_size must be set before"):
        writer.set_page_size(1 << 20)
    writer.commit()
    with pytest.raises(RuntimeError, match="it was committed"):
        writer.write_raw_data([{"id": 2}])


def test_files_are_replaced_only_on_request_and_only_by_commit(tmp_path):
    write_ids(tmp_path / "x", [1]).commit()
    with pytest.raises(RuntimeError, match="x exists.*overwrite=True"):
        write_ids(tmp_path / "x", [2])
    writer = write_ids(tmp_path / "x", [2], overwrite=True)
    assert ids(tmp_path / "x") == [1]
    writer.commit()
    assert ids(tmp_path / "x") == [2]


def test_an_abandoned_writer_leaves_nothing(tmp_path):
    write_ids(tmp_path / "x", [1])
    gc.collect()
    assert not os.listdir(tmp_path)


def test_an_interrupted_write_cannot_be_committed(tmp_path, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    writer = write_ids(tmp_path / "x", [1])
    monkeypatch.setattr("sporeform.dataset.records.draft.Draft._write", interrupt)
    with pytest.raises(KeyboardInterrupt):
        writer.write_raw_data([{"id": 2}])
    with pytest.raises(RuntimeError, match="failed or was interrupted"):
        writer.commit()


@pytest.mark.parametrize("step", range(7))
def test_an_interrupted_commit_leaves_all_old_or_all_new_files(tmp_path, monkeypatch, step):
    def replace(source, target, real=os.replace, calls=itertools.count()):  # noqa: B008
        if next(calls) == step:
            raise KeyboardInterrupt
        real(source, target)

    write_ids(tmp_path / "x", [1, 2], files=2).commit()
    writer = write_ids(tmp_path / "x", [3, 4, 5], files=2, overwrite=True)
    monkeypatch.setattr(os, "replace", replace)
    with pytest.raises(KeyboardInterrupt):
        writer.commit()
    assert ids(tmp_path / "x0") == ([1, 2] if step <= 3 else [3, 4, 5])
    assert sorted(os.listdir(tmp_path)) == ["x0", "x0.db", "x1", "x1.db"]


@pytest.mark.parametrize("step", range(3))
def test_a_killed_commit_leaves_the_old_or_the_new_file(tmp_path, step):
    write_ids(tmp_path / "x", [1]).commit()
    source = f"""
        import itertools, os
        from sporeform.mindrecord import FileWriter
        writer = FileWriter.open_for_append("x")
        writer.write_raw_data([{{"id": 2}}])
        calls, real = itertools.count(), os.replace
        os.replace = lambda *paths: os._exit(9) if next(calls) == {step} else real(*paths)
        writer.commit()
    """
    scripts.code(source, cwd=tmp_path, status=9)
    assert ids(tmp_path / "x") == ([1] if step <= 1 else [1, 2])


def test_a_header_that_outgrows_its_space_is_refused(tmp_path):
    writer = cases.small_writer(FileWriter, tmp_path / "x", ["data"])
    writer.write_raw_data([{"data": bytes(20_000)}] * 120)
    with pytest.raises(RuntimeError, match="set_header_size"):
        writer.commit()
    assert not (tmp_path / "x").exists()
