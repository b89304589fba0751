import json
import os
import pickle
import shutil

import numpy as np
import pytest
import record_cases as cases

from sporeform.dataset.records import _payloads
from sporeform.dataset.records.reader import FileReader, Records


@pytest.fixture
def folder(tmp_path):
    cases.unpack_recorded(tmp_path)
    return tmp_path


def read(path, **options):
    return list(FileReader(path, **options).get_next())


def patch(path, at, content):
    with open(path, "r+b") as file:
        file.seek(at)
        file.write(content)


def edit_header(path, change):
    content = path.read_bytes()
    header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
    change(header)
    text = json.dumps(header).encode()
    patch(path, 0, len(text).to_bytes(8, "little") + text)


@pytest.mark.parametrize("indexed", [True, False])
@pytest.mark.parametrize("case", cases.CASES)
def test_reads_what_mindspore_wrote_with_or_without_the_index(folder, case, indexed):
    for index in () if indexed else folder.glob("*.db"):
        index.unlink()
    cases.assert_rows(read(cases.first_file(folder, case)), case)


def test_gives_its_schema_length_and_chosen_columns(folder):
    reader = FileReader(folder / "mixed", columns=["label", "boxes"])
    assert (reader.schema(), reader.len()) == (cases.SCHEMA, 60)
    assert next(reader.get_next()).keys() == {"label", "boxes"}
    assert len(list(reader.get_next())) == 59
    with pytest.raises(RuntimeError, match="no column 'colour'"):
        FileReader(folder / "mixed", columns=["colour"])


def test_a_list_opens_exactly_its_files_in_order(folder):
    rows = read([folder / "one_file_each07", folder / "one_file_each02"])
    assert [row["id"] - 2**40 for row in rows] == [7, 2]


def test_a_renamed_file_is_the_one_that_is_read(folder):
    for ending in ("", ".db"):
        shutil.copy(folder / f"one_array{ending}", folder / f"other{ending}")
    os.replace(folder / "scalars", folder / "one_array")
    cases.assert_rows(read(folder / "other"), "one_array")
    cases.assert_rows(read([folder / "other"]), "one_array")


def test_a_missing_or_foreign_sibling_is_named(folder):
    os.replace(folder / "appended1", folder / "one_file_each03")
    with pytest.raises(RuntimeError, match="together with .*appended1, which is missing"):
        read(folder / "appended0")
    with pytest.raises(RuntimeError, match="one_file_each03 was not written with"):
        read(folder / "one_file_each00")


def test_listed_files_must_share_a_schema(folder):
    with pytest.raises(RuntimeError, match="scalars and .*mixed differ in their schema"):
        read([folder / "mixed", folder / "scalars"])


@pytest.mark.parametrize("kept", [0, 5, 100, 1 << 14, 100_000, -1])
def test_a_cut_off_file_is_refused_on_opening(folder, kept):
    (folder / "mixed").write_bytes((folder / "mixed").read_bytes()[:kept])
    with pytest.raises(RuntimeError, match="mixed is damaged"):
        FileReader(folder / "mixed")


@pytest.mark.parametrize(
    "change",
    [
        lambda header: header.pop("page_size"),
        lambda header: header.update(version="9.0"),
        lambda header: header.update(page=[1]),
        lambda header: header.update(page_size=2**40) or header["page"][0].update(page_id="text"),
        lambda header: header.update(schema=[]),
        lambda header: header.update(shard_id=4),
        lambda header: header["page"].pop(0),
        lambda header: header["page"].pop(1),
        lambda header: header["page"][0].update(end_row_id=2**40),
        lambda header: header["page"][0].update(end_row_id=1),
        lambda header: header["schema"][0]["schema"]["id"].update(type="int128"),
    ],
)
def test_a_damaged_header_names_the_file(folder, change):
    edit_header(folder / "mixed", change)
    with pytest.raises(RuntimeError, match="FileReader: .*mixed.* damaged"):
        read(folder / "mixed")


@pytest.mark.parametrize("source", ["scalars.db", "one_array"])
def test_a_wrong_or_damaged_index_is_named(folder, source):
    shutil.copy(folder / source, folder / "mixed.db")
    with pytest.raises(RuntimeError, match=r"mixed\.db is damaged"):
        read(folder / "mixed")


def test_the_rows_before_a_damaged_one_are_given(folder):
    start = Records("test", str(folder / "mixed")).spans[0][3, 1]
    patch(folder / "mixed", start + 8, b"\xff" * 8)
    rows = FileReader(folder / "mixed").get_next()
    assert [next(rows)["label"] for _ in range(3)] == [-1, 0, 1]
    with pytest.raises(RuntimeError, match="mixed, row 3: the row is damaged"):
        next(rows)


def test_any_changed_byte_gives_rows_or_an_error_that_names_the_file(folder):
    path, rng, refused = folder / "mixed", np.random.default_rng(0), 0
    whole, starts = path.read_bytes(), Records("test", str(path)).spans[0]
    places = [*rng.integers(0, 2000, 100), *(starts[0] + rng.integers(0, 90, (100, 2))).ravel()]
    for at in places:
        patch(path, at, rng.bytes(1))
        try:
            assert len(read(path)) == 60
        except RuntimeError as error:
            assert str(path) in str(error)
            refused += 1
        patch(path, at, whole[at : at + 1])
    assert refused > 100


def test_a_file_that_changes_after_opening_is_not_misread(folder):
    reader = FileReader(folder / "scalars")
    os.utime(folder / "scalars", (0, 0))
    with pytest.raises(RuntimeError, match="scalars, row 0: the file has changed"):
        next(reader.get_next())


def test_records_pickle_after_reading(folder):
    records = Records("test", str(folder / "scalars"))
    before = records.read(np.array([4]), ["label"])
    assert pickle.loads(pickle.dumps(records)).read(np.array([4]), ["label"]) == before


def test_integers_are_packed_in_the_narrowest_width():
    assert _payloads.pack_integers(np.array([1, 300])).hex() == "00000002" + "10" + "012c01"


@pytest.mark.parametrize("blob", ["", "ffffffff00", "00000002100102", "000000010001ff"])
def test_packed_integers_must_fill_their_field(blob):
    blobs = [np.frombuffer(bytes.fromhex(blob), np.uint8)]
    with pytest.raises(ValueError, match="cut short|do not match"):
        _payloads.numbers(blobs, _payloads.field_bounds(blobs, 1)[0], np.dtype("i8"), True)
