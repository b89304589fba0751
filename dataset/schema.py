"""The names, types and shapes of columns, for files that do not state them."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sporeform.core import dtypes, rules, textfiles
from sporeform.dataset._arguments import NAME, is_shape

_SHAPE = rules.Where(
    rules.Instance(list, tuple), is_shape, "of positive integers, and -1 at most once"
)


class ColumnType(NamedTuple):
    """What a column holds. Without a shape it is 1-D."""

    type: dtypes.Type
    shape: tuple[int, ...] | None


class Schema:
    """The columns to read from TFRecord files.

    Args:
        schema_file: A JSON file with ``"columns"`` as `parse_columns` takes them, and perhaps
            ``"numRows"``, the most rows to read.

    Examples:
        >>> schema = ds.Schema()
        >>> schema.add_column("box", "float32", [-1, 4])
        >>> import json
        >>> json.loads(schema.to_json())["columns"]
        [{'name': 'box', 'type': 'float32', 'rank': 2, 'shape': [-1, 4]}]
    """

    def __init__(self, schema_file: str | os.PathLike[str] | None = None) -> None:
        self.columns: dict[str, ColumnType] = {}
        self.num_rows = 0
        if schema_file is None:
            return
        rule = rules.Where(rules.FilePath(), os.path.isfile, "of a file that exists")
        path = rules.require("Schema", "schema_file", schema_file, rule)
        text = b"".join(block for _, block in textfiles.blocks("Schema", path))
        try:
            self.from_json(json.loads(text))
        except (TypeError, ValueError, RecursionError) as error:
            raise RuntimeError(f"Schema: {path}: {str(error).removeprefix('Schema: ')}") from None

    def add_column(self, name: str, de_type: Any, shape: Sequence[int] | None = None) -> None:
        """Add a column, after the others.

        Args:
            name: The feature to read.
            de_type: The type to cast it to: a MindSpore type or its name, such as "string".
            shape: Its shape, where one extent may be -1 and ``[]`` is a scalar. By default, 1-D.
        """
        if rules.require("Schema", "name", name, NAME) in self.columns:
            raise ValueError(f"Schema: there is a column {name!r} already")
        kind = rules.require("Schema", f"the type of {name!r}", de_type, rules.ElementType())
        rules.require("Schema", f"the shape of {name!r}", shape, rules.OrNone(_SHAPE))
        self.columns[name] = ColumnType(kind, None if shape is None else tuple(shape))

    def parse_columns(self, columns: Mapping[str, Any] | Sequence[Mapping[str, Any]]) -> None:
        """Replace the columns.

        Args:
            columns: A list of dicts with "name", "type" and perhaps "shape" or "rank"; or a dict
                from names to such dicts, which is taken in sorted order.
        """
        entry = rules.Instance(dict)
        if isinstance(columns, Mapping):
            listed = [
                rules.require("Schema", f"column {name!r}", columns[name], entry) | {"name": name}
                for name in sorted(columns)
            ]
        else:
            listed = rules.require("Schema", "columns", columns, rules.Items(entry))
        self.columns = {}
        for column in listed:
            name, rank = column.get("name", ""), column.get("rank", 1)
            if "shape" not in column and rank not in (0, 1):
                raise ValueError(f"Schema: column {name!r} has rank {rank!r}, so it needs a shape")
            self.add_column(name, column.get("type"), column.get("shape", None if rank else ()))

    def from_json(self, json_obj: Mapping[str, Any]) -> None:
        """Take the columns and the number of rows from a schema file's parsed content."""
        rules.require("Schema", "the content", json_obj, rules.Instance(dict))
        self.parse_columns(json_obj.get("columns", ()))
        rows = json_obj.get("numRows", 0)
        self.num_rows = rules.require("Schema", "numRows", rows, rules.Int(0, 2**63 - 1))

    def to_json(self) -> str:
        """Return the text of a schema file."""
        columns = [
            {"name": name, "type": str(kind).lower(), "rank": 1}
            | ({} if shape is None else {"rank": len(shape), "shape": shape})
            for name, (kind, shape) in self.columns.items()
        ]
        limit = {"numRows": self.num_rows} if self.num_rows else {}
        return json.dumps({"columns": columns, **limit}, indent=2)

    def __str__(self) -> str:
        return self.to_json()
