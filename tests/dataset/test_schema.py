import json

import pytest

from sporeform import dataset as ds
from sporeform.core import dtypes


def test_columns_keep_their_order_through_a_file_saved_on_windows(tmp_path):
    schema = ds.Schema()
    schema.add_column("z", dtypes.uint8, [-1, 3])
    schema.add_column("a", "string")
    schema.add_column("m", "bool", [])
    (tmp_path / "s.json").write_text(schema.to_json(), "utf-8-sig", newline="\r\n")
    assert list(ds.Schema(tmp_path / "s.json").columns.items()) == list(schema.columns.items())


def test_columns_in_an_object_are_sorted():
    schema = ds.Schema()
    schema.parse_columns({"b": {"type": "int8", "rank": 0}, "a": {"type": "int8", "shape": [2]}})
    assert list(schema.columns.items()) == [("a", (dtypes.int8, (2,))), ("b", (dtypes.int8, ()))]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("{", "line 2"),
        ([], "must be a dict"),
        ({}, "columns must be"),
        ({"columns": {"a": {"type": "colour"}}}, "the type of 'a'"),
        ({"columns": {"a": {"type": "int8", "rank": 2}}}, "needs a shape"),
        ({"columns": [{"name": "a", "type": "int8", "shape": [-1, -1]}]}, "the shape of 'a'"),
        ({"columns": [{"name": "a", "type": "int8"}] * 2}, "a column 'a' already"),
        ({"columns": {"a": {"type": "int8"}}, "numRows": "9"}, "numRows"),
    ],
)
def test_a_bad_file_is_named(tmp_path, content, message):
    (tmp_path / "s.json").write_text(content if isinstance(content, str) else json.dumps(content))
    with pytest.raises(RuntimeError, match=f"s.json: .*{message}"):
        ds.Schema(tmp_path / "s.json")
