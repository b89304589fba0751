"""Turn the payloads of TFRecord files, which are ``tf.train.Example`` messages, into columns."""

import functools
import itertools
import operator
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from sporeform.core import dtypes
from sporeform.core.deferred import Array
from sporeform.dataset.records.fields import shaped
from sporeform.dataset.schema import ColumnType

#: The lists that a feature may hold, in the order of their field numbers, with their types.
_LISTS = {"bytes_list": dtypes.uint8, "float_list": dtypes.float32, "int64_list": dtypes.int64}
#: A serialised feature starts with its list's field number and wire type.
_KINDS = {bytes([number << 3 | 2]): kind for number, kind in enumerate(_LISTS, 1)}


@functools.cache
def _messages() -> tuple[Any, Any]:
    """Return the classes of an example and of a feature.

    They read TensorFlow's messages, but an example leaves its features as bytes. So only the wanted
    ones are parsed, and those of many rows can be merged into one list.
    """
    # Importing MindSpore switches protobuf's public classes to pure Python, which is up to 300
    # times slower. So ask its C implementation directly.
    from google._upb import _message as upb
    from google.protobuf import descriptor_pb2

    field = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="example.proto", syntax="proto3")

    def message(within: Any, name: str, repeated: bool = False, **fields: Any) -> Any:
        added = within.add(name=name)
        label = field.LABEL_REPEATED if repeated else field.LABEL_OPTIONAL
        for number, (key, kind) in enumerate(fields.items(), 1):
            typed = {"type": kind}
            if isinstance(kind, str):
                typed = {"type": field.TYPE_MESSAGE, "type_name": kind}
            added.field.add(name=key, number=number, label=label, **typed)
        return added

    kinds = field.TYPE_BYTES, field.TYPE_FLOAT, field.TYPE_INT64
    for name, kind in zip(_LISTS, kinds, strict=True):
        message(file.message_type, name.title(), repeated=True, value=kind)
    message(file.message_type, "Feature", False, **{name: name.title() for name in _LISTS})
    entries = message(file.message_type, "Features", True, feature="FeatureEntry").nested_type
    entry = message(entries, "FeatureEntry", key=field.TYPE_STRING, value=field.TYPE_BYTES)
    entry.options.map_entry = True
    message(file.message_type, "Example", features="Features")
    types = upb.DescriptorPool().AddSerializedFile(file.SerializeToString()).message_types_by_name
    example, feature = (
        upb.MessageMeta(name, (), {"DESCRIPTOR": types[name]}) for name in ("Example", "Feature")
    )
    return example, feature


def features(payloads: Iterable[bytes]) -> list[Mapping[str, bytes]]:
    """Return each example's features, not yet parsed."""
    try:
        return [example.features.feature for example in map(_messages()[0].FromString, payloads)]
    except DecodeError:
        raise RuntimeError("the record is not a tf.train.Example") from None


def infer(example: Mapping[str, bytes]) -> dict[str, ColumnType]:
    """Return the columns that one example suggests, sorted by name."""
    kinds = {name: _KINDS.get(example[name][:1], "bytes_list") for name in sorted(example)}
    return {name: ColumnType(_LISTS[kind], None) for name, kind in kinds.items()}


def _readable(dtype: np.dtype[Any]) -> list[str]:
    """Return the kinds of list that can give `dtype`."""
    if dtype.kind in "Uf":
        return ["bytes_list"] if dtype.kind == "U" else ["float_list", "int64_list"]
    return ["int64_list", "bytes_list"] if dtype.char in "bB" else ["int64_list"]


def column(
    examples: list[Mapping[str, bytes]], name: str, wanted: ColumnType
) -> Array | list[Array]:
    """Return one feature of all examples: one block, if its rows are numbers and alike."""
    parts: list[Any] = [example.get(name) for example in examples]
    if None in parts:
        held = sorted(examples[parts.index(None)])
        raise RuntimeError(f"the record has no feature {name!r}, only {held}")
    dtype, shape = wanted.type.dtype, (-1,) if wanted.shape is None else wanted.shape
    readable = _readable(dtype)
    kind = _KINDS.get(next(filter(None, parts), b"")[:1], readable[0])
    merged = _messages()[1](**{kind: {}})
    values = getattr(merged, kind).value
    # An untouched list is a placeholder, which would not follow the merges.
    values.extend(())
    try:
        ends = [0, *[len(values) for _ in map(merged.MergeFromString, parts)]]
        if kind not in readable or len(merged.ListFields()) > 1:
            raise ValueError(f"its {kind} cannot be read as {wanted.type}")
        if kind == "bytes_list":
            rows = (values[start:stop] for start, stop in itertools.pairwise(ends))
            return [_from_strings(row, dtype).reshape(shape) for row in rows]
        counts = list(map(operator.sub, ends[1:], ends))
        return shaped(_cast(np.array(values, _LISTS[kind].dtype), dtype), counts, shape)
    except (DecodeError, ValueError) as error:
        raise RuntimeError(f"feature {name!r}: {error}") from None


def _cast(stored: Array, dtype: np.dtype[Any]) -> Array:
    cast = stored.astype(dtype, copy=False)
    # uint64 is stored in the bits of int64, and so comes back equal.
    if dtype.kind != "f" and cast is not stored and (cast.astype(np.int64) != stored).any():
        raise ValueError(f"it has values that {dtype} cannot hold")
    return cast


def _from_strings(strings: list[bytes], dtype: np.dtype[Any]) -> Array:
    """Decode the strings, or else pad them with spaces to the longest and take their bytes."""
    if dtype.kind == "U":
        return np.array([string.decode() for string in strings], str)
    width = max(map(len, strings), default=0)
    return np.frombuffer(bytearray().join([string.ljust(width) for string in strings]), dtype)
