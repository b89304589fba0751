"""MindSpore's names for element types, and their NumPy equivalents."""

from typing import Any

import numpy as np

#: The names that MindSpore has too.
__all__ = [
    "Type",
    "bool_",
    "byte",
    "double",
    "dtype_to_nptype",
    "float16",
    "float32",
    "float64",
    "half",
    "int8",
    "int16",
    "int32",
    "int64",
    "intc",
    "intp",
    "pytype_to_dtype",
    "short",
    "single",
    "string",
    "ubyte",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "uintc",
    "uintp",
    "ushort",
]


class Type:
    """An element type as MindSpore spells it, such as ``mindspore.float32``."""

    def __init__(self, name: str, numpy_type: type) -> None:
        self.name = name
        # NumPy reads this attribute, so `np.dtype(float32)` and `array.astype(float32)` work.
        self.dtype: np.dtype[Any] = np.dtype(numpy_type)
        _BY_NAME[name] = self

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"mindspore.{self.__reduce__()}"

    def __reduce__(self) -> str:
        return "bool_" if self is bool_ else self.name.lower()


_BY_NAME: dict[str, Type] = {}

bool_ = Type("Bool", np.bool_)
int8 = Type("Int8", np.int8)
int16 = Type("Int16", np.int16)
int32 = Type("Int32", np.int32)
int64 = Type("Int64", np.int64)
uint8 = Type("UInt8", np.uint8)
uint16 = Type("UInt16", np.uint16)
uint32 = Type("UInt32", np.uint32)
uint64 = Type("UInt64", np.uint64)
float16 = Type("Float16", np.float16)
float32 = Type("Float32", np.float32)
float64 = Type("Float64", np.float64)
string = Type("String", np.str_)

byte, short, intc, intp = int8, int16, int32, int64
ubyte, ushort, uintc, uintp = uint8, uint16, uint32, uint64
half, single, double = float16, float32, float64


def as_mindspore(value: object) -> Type | None:
    """Return our equal of a MindSpore type, ours or the real package's; None for anything else."""
    if isinstance(value, Type):
        return value
    return _BY_NAME.get(str(value)) if type(value).__module__.startswith("mindspore.") else None


def as_numpy(value: Any) -> np.dtype[Any]:
    """Return the NumPy dtype for a MindSpore type, a NumPy type or the name of one."""
    if value is None:
        raise TypeError("None is not an element type")
    try:
        return np.dtype(as_mindspore(value) or ("U" if value == "string" else value))
    except SyntaxError:
        # NumPy reads a name with commas or brackets as a record's layout.
        raise TypeError(f"{value!r} is not an element type") from None


def from_numpy(dtype: np.dtype[Any]) -> Type:
    """Return the MindSpore type that holds elements of `dtype`."""
    if dtype.kind in "SU":
        return string
    for known in _BY_NAME.values():
        if (known.dtype.kind, known.dtype.itemsize) == (dtype.kind, dtype.itemsize):
            return known
    raise TypeError(f"MindSpore has no element type for {dtype}")


def dtype_to_nptype(type_: Type) -> type:
    """Return NumPy's scalar type for a MindSpore type."""
    return as_numpy(type_).type


def pytype_to_dtype(obj: Any) -> Type:
    """Return the MindSpore type for a NumPy or Python type."""
    return from_numpy(as_numpy(obj))
