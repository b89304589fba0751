import os

import numpy as np
import pytest

from sporeform import dataset as ds
from sporeform.mindrecord import FileReader


def rows_of(*values, name="x"):
    return ds.GeneratorDataset([(value,) for value in values], [name], shuffle=False)


@pytest.mark.parametrize(
    ("value", "field"),
    [
        (np.array(True), {"type": "int32"}),
        (np.array(3, np.uint32), {"type": "int64"}),
        (np.ones((2, 3), np.uint8), {"type": "int32", "shape": [-1, 3]}),
        (np.ones(2, np.uint64), {"type": "int64", "shape": [-1]}),
        (np.ones(2, np.float16), {"type": "float32", "shape": [-1]}),
        (np.ones((1, 2)), {"type": "float64", "shape": [-1, 2]}),
        ("孢子", {"type": "string"}),
        (b"ab", {"type": "bytes"}),
    ],
)
def test_columns_get_mindspores_field_types_and_names(tmp_path, value, field):
    rows_of(value, name="a-b/c").save(tmp_path / "x")
    reader = FileReader(tmp_path / "x")
    assert reader.schema() == {"a_b_c": field}
    np.testing.assert_array_equal(next(reader.get_next())["a_b_c"], value)


def test_encoded_files_are_stored_as_bytes(tmp_path):
    rows_of(np.uint8([1, 0]), np.uint8([2])).save(tmp_path / "x", num_files=2)
    assert list(FileReader(tmp_path / "x0").get_next()) == [{"x": b"\1\0"}, {"x": b"\2"}]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([], "no rows"),
        ([np.array(["a", "b"])], "'x' must hold numbers or one string"),
        ([np.ones((2, 3)), np.ones((3, 2))], "row 1; only its first axis may vary"),
        ([1, 1.5], "row 1: field 'x'"),
        ([1, None], "NoneType"),
    ],
)
def test_a_failure_leaves_no_file(tmp_path, values, message):
    with pytest.raises(RuntimeError, match=message):
        rows_of(*values).save(tmp_path / "x")
    assert not [name for name in os.listdir(tmp_path) if not name.startswith(".")]


def test_an_existing_file_is_kept(tmp_path):
    (tmp_path / "x").write_text("notes")
    with pytest.raises(RuntimeError, match="x exists"):
        rows_of(1).save(tmp_path / "x")
    assert (tmp_path / "x").read_text() == "notes"
