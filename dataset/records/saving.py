"""Store a dataset's rows as MindRecord files."""

import os
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from sporeform.core import rules
from sporeform.dataset.records.writer import MAX_FILES, FileWriter

#: Rows are written when they come to this much, counting `_ROW_BYTES` extra for each.
_CHUNK_BYTES, _ROW_BYTES = 1 << 24, 1 << 10


def _field(name: str, value: Any) -> dict[str, Any]:
    """Describe a column by its first value. Its first axis may vary from row to row."""
    if not isinstance(value, np.ndarray) or (value.dtype.kind in "SU" and value.size != 1):
        raise RuntimeError(
            f"save: column {name!r} must hold numbers or one string in a row, got {value!r}"
        )
    dtype = value.dtype
    if dtype.kind == "U":
        return {"type": "string"}
    if dtype.kind == "S" or (dtype == np.uint8 and value.ndim == 1):
        return {"type": "bytes"}
    narrow, wide = ("float32", "float64") if dtype.kind == "f" else ("int32", "int64")
    kind = narrow if np.can_cast(dtype, narrow) else wide
    return {"type": kind, "shape": [-1, *value.shape[1:]]} if value.ndim else {"type": kind}


def save(
    rows: Iterable[Sequence[Any]],
    columns: Sequence[str],
    file_name: str | os.PathLike[str],
    num_files: int,
    file_type: str,
) -> None:
    """See `Dataset.save`."""
    rules.require("save", "file_type", file_type, rules.OneOf("mindrecord"))
    rules.require("save", "num_files", num_files, rules.Int(1, MAX_FILES))
    writer = FileWriter(rules.require("save", "file_name", file_name, rules.FilePath()), num_files)
    names = [re.sub(r"\W", "_", column, flags=re.ASCII) for column in columns]
    if len(set(names)) < len(names):
        raise RuntimeError(f"save: the columns {list(columns)} would be stored as {names}")
    schema: dict[str, dict[str, Any]] = {}
    waiting, size = [], 0
    for number, values in enumerate(rows):
        row = dict(zip(names, values, strict=True))
        fields = {name: _field(name, value) for name, value in row.items()}
        if not schema:
            writer.add_schema(schema := fields)
            # Find out now, and not a chunk later, if the files cannot be created.
            writer.write_raw_data([])
        for name, field in fields.items():
            # The writer would reshape it in silence.
            if field.get("shape") != schema[name].get("shape"):
                raise RuntimeError(
                    f"save: column {name!r} is {schema[name]} in row 0 and {field} in row "
                    f"{number}; only its first axis may vary"
                )
        waiting.append(row)
        size += _ROW_BYTES + sum(value.nbytes for value in values)
        if size >= _CHUNK_BYTES:
            writer.write_raw_data(waiting)
            waiting, size = [], 0
    if not schema:
        raise RuntimeError(f"save: the dataset has no rows to store in {file_name}")
    writer.write_raw_data(waiting)
    writer.commit()
