"""A MindRecord schema, and how it turns rows into payloads and back.

A row has two parts. Numbers and strings make the *raw* part, a MessagePack map. Bytes and arrays
make the *blob* part.
"""

import copy
import itertools
import math
import re
import reprlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sporeform.core import libs
from sporeform.core.deferred import Array, as_array
from sporeform.dataset._arguments import is_shape
from sporeform.dataset.records import _payloads
from sporeform.dataset.records.errors import MRMInvalidSchemaError

NUMBERS = {name: np.dtype(name) for name in ("int32", "int64", "float32", "float64")}
_TYPES = (*NUMBERS, "string", "bytes")
#: Float arrays above this size are used where they lie, which beats gathering them into a block.
_VIEWED_BYTES = 1 << 13


def shaped(values: Array, counts: list[int], shape: Sequence[int]) -> Array | list[Array]:
    """Cut `values` into rows of `counts` elements in `shape`: one block, if they are alike."""
    if counts.count(counts[0]) == len(counts):
        return values.reshape(len(counts), *values[: counts[0]].reshape(shape).shape)
    ends = itertools.pairwise([0, *itertools.accumulate(counts)])
    return [values[start:stop].reshape(shape) for start, stop in ends]


def _fault(name: Any, field: Any) -> str | None:
    if not (isinstance(name, str) and re.fullmatch(r"\w+", name, re.ASCII)):
        return "must be named with ASCII letters, digits and underscores"
    if not (isinstance(field, Mapping) and field.keys() <= {"type", "shape"}):
        return "must be a dict with a 'type' and perhaps a 'shape'"
    if field.get("type") not in _TYPES:
        return f"must have one of the types {_TYPES}"
    if "shape" in field and field["type"] not in NUMBERS:
        return "can have a shape only if it holds numbers"
    if "shape" in field and not is_shape(field["shape"]):
        return "must have a shape that lists positive integers, and -1 at most once"
    return None


def exactly(value: Any, dtype: np.dtype[Any]) -> Array:
    """Convert numbers to `dtype`, or raise ValueError if any would change."""
    array = as_array(value)
    if array.dtype == dtype:
        return array
    if array.dtype.kind in "SU":
        raise ValueError("it is text")
    with np.errstate(all="ignore"):
        cast = array.astype(dtype)
        # The first test sees a change of sign, the second a large integer that was rounded.
        kept = (cast == array) & (cast.astype(array.dtype) == array)
    if not np.all(kept | (np.isnan(cast) & np.isnan(array))):
        raise ValueError(f"its {array.dtype} values would change; convert them with astype")
    return cast


def _scalar(value: Any, kind: str) -> Any:
    if kind == "string":
        value = value if type(value) is str else as_array(value).item()
        if not isinstance(value, str):
            raise ValueError("it is not a str")
        value.encode()  # Lone surrogates fail here, where the field is known.
        return value
    if type(value) is int and kind[0] == "i" and abs(value) < 2**31:
        return value
    if kind[0] == "i":
        return exactly(value, NUMBERS[kind]).item()
    # The file holds a double for either float type.
    number = value if type(value) is float else exactly(value, NUMBERS["float64"]).item()
    if kind == "float32" and float(np.finfo(np.float32).max) < abs(number) < math.inf:
        raise ValueError("it is too large")
    return number


def _blob(value: Any, field: Mapping[str, Any]) -> bytes:
    if field["type"] != "bytes":
        array = exactly(value, NUMBERS[field["type"]]).reshape(field["shape"]).ravel()
        if array.dtype.kind == "i":
            return _payloads.pack_integers(array.astype(np.int64, copy=False))
        return array.tobytes()
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    array = as_array(value)
    if (array.dtype == np.uint8 and array.ndim == 1) or (
        array.dtype.kind == "S" and array.size == 1
    ):
        return array.tobytes()
    raise ValueError("it is neither bytes nor a 1-D array of uint8")


class Fields:
    """The fields of a file's rows.

    Args:
        schema: Maps each name to ``{"type": ...}``, with a ``"shape"`` for an array.
    """

    def __init__(self, schema: Any) -> None:
        if not isinstance(schema, Mapping) or not schema:
            raise MRMInvalidSchemaError(f"a schema must be a dict of fields, got {schema!r}")
        for name, field in schema.items():
            if fault := _fault(name, field):
                raise MRMInvalidSchemaError(f"field {name!r} {fault}, got {field!r}")
        self.schema = {name: copy.deepcopy(dict(schema[name])) for name in sorted(schema)}
        self.blob = [n for n, f in self.schema.items() if "shape" in f or f["type"] == "bytes"]
        self.raw = [name for name in self.schema if name not in self.blob]

    def convert(self, row: Any, name: str) -> Any:
        """Return one field of a user's row as it is stored: a Python scalar, or a blob's bytes."""
        field = self.schema[name]
        if name not in row:
            raise ValueError(f"field {name!r} is missing")
        try:
            if name in self.blob:
                return _blob(row[name], field)
            return _scalar(row[name], field["type"])
        except (TypeError, ValueError) as error:
            got = reprlib.repr(row[name])
            raise ValueError(f"field {name!r} is {field}, got {got}: {error}") from None

    def encode(self, row: Any) -> tuple[bytes, bytes]:
        """Return a row's raw and blob payloads. Neither is ever empty for lack of fields."""
        if not isinstance(row, Mapping):
            raise ValueError(f"it must be a dict, got {reprlib.repr(row)}")
        raw = libs.msgpack.packb({name: self.convert(row, name) for name in self.raw} or {"id": 0})
        parts = [self.convert(row, name) for name in self.blob] or [bytes(4)]
        if len(parts) == 1:
            return raw, parts[0]
        return raw, b"".join(x for part in parts for x in (len(part).to_bytes(8, "big"), part))

    def scalars(self, payloads: list[Array], names: Sequence[str]) -> dict[str, list[Any]]:
        """Return the Python values of the named raw fields."""
        try:
            maps = list(map(libs.msgpack.unpackb, payloads))
            columns = {name: [row[name] for row in maps] for name in names}
        except (ValueError, TypeError, LookupError) as error:
            raise ValueError(f"its fields cannot be unpacked ({error!r})") from None
        for name, column in columns.items():
            kind = self.schema[name]["type"]
            if not set(map(type, column)) <= ({str} if kind == "string" else {int, float}):
                raise ValueError(f"field {name!r} does not hold a value of type {kind}")
        return columns

    def arrays(
        self, blobs: list[Array], names: Sequence[str], packed: bool
    ) -> dict[str, Array | list[Array]]:
        """Return the named blob fields, bytes as uint8. `packed` applies to integer arrays."""
        bounds = dict(zip(self.blob, _payloads.field_bounds(blobs, len(self.blob)), strict=True))
        columns: dict[str, Array | list[Array]] = {}
        for name in names:
            field = self.schema[name]
            if field["type"] == "bytes":
                columns[name] = _views(blobs, bounds[name])
                continue
            dtype = NUMBERS[field["type"]]
            if dtype.kind == "f" and bounds[name][0, 1] - bounds[name][0, 0] > _VIEWED_BYTES:
                rows = (row.view(dtype) for row in _views(blobs, bounds[name]))
                columns[name] = [np.require(row, None, "A").reshape(field["shape"]) for row in rows]
            else:
                found = _payloads.numbers(blobs, bounds[name], dtype, packed and dtype.kind == "i")
                columns[name] = shaped(*found, field["shape"])
        return columns


def _views(blobs: list[Array], bounds: Array) -> list[Array]:
    return [blob[start:stop] for blob, (start, stop) in zip(blobs, bounds.tolist(), strict=True)]
