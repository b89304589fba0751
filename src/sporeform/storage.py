"""Save ops as JSON, and load them. ``docs/saving.md`` describes the format."""

import base64
import enum
import functools
import importlib
import json
import math
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from sporeform import text, transforms
from sporeform.core import dtypes, rules
from sporeform.core.operation import TensorOperation, arguments_of
from sporeform.core.plainfiles import write_whole
from sporeform.text._strings import from_list

FORMAT, VERSION = "sporeform.op", 1
#: How deep values may nest. A Compose inside a Compose takes two levels.
MAX_DEPTH = 100

PACKAGES = ["transforms", "vision", "text", "audio"]
_LEGACY = [f"{package}.{kind}_transforms" for package in PACKAGES[:2] for kind in ("c", "py")]
#: The arguments that name a file, whose content is saved in their place.
_FILES = {
    text.JiebaTokenizer: ("hmm_path", "mp_path"),
    text.SentencePieceTokenizer: ("mode",),
}


@functools.cache
def public_classes() -> dict[str, type]:
    """Return the public classes by name. Loading constructs nothing else."""
    found: dict[str, type] = {}
    for path in PACKAGES + _LEGACY:
        module = importlib.import_module(f"sporeform.{path}")
        public = {f"{path}.{name}": getattr(module, name) for name in module.__all__}
        found |= {name: value for name, value in public.items() if isinstance(value, type)}
    return found


def _refusal(value: object) -> TypeError:
    return TypeError(f"{value!r} is code, and only sporeform's own ops and plain data can be saved")


def _name_of(value: object) -> str:
    for name, cls in public_classes().items():
        if cls is type(value) and name.endswith(f".{cls.__name__}"):
            return name
    raise _refusal(value)


def _class_named(name: str, base: type) -> Any:
    if not issubclass(public_classes().get(name, object), base):
        raise ValueError(f"there is no {base.__name__} named {name!r}")
    return public_classes()[name]


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _bytes(encoded: str) -> bytes:
    return base64.b64decode(encoded, validate=True)


def _encode(value: Any, depth: int = 0) -> Any:
    if depth > MAX_DEPTH:
        raise ValueError(f"values nest more than {MAX_DEPTH} deep")
    inner = functools.partial(_encode, depth=depth + 1)
    match value:
        case enum.Enum():
            return {"enum": _name_of(value), "member": value.name}
        case float() if not math.isfinite(value):
            return {"float": str(value)}
        case None | bool() | int() | float() | str():
            return value
        case tuple():
            return list(map(inner, value))
        case list():
            return {"list": list(map(inner, value))}
        case dict():
            return {"dict": [[inner(key), inner(entry)] for key, entry in value.items()]}
        case slice():
            return {"slice": [value.start, value.stop, value.step]}
        case bytes():
            return {"bytes": _base64(value)}
        case dtypes.Type():
            return {"type": value.dtype.name if value is not dtypes.string else "string"}
        case np.ndarray() if not value.dtype.hasobject:
            content = _base64(value.tobytes())
            return {"array": content, "dtype": value.dtype.str, "shape": list(value.shape)}
        case text.Vocab():
            return {"vocab": value.vocab()}
        case text.SentencePieceVocab():
            return {"sentencepiece": _base64(value._trained("save"))}
        case text.Vectors() if value._data:
            words, rows = value._data
            return {"vectors": _name_of(value), "words": words.tolist(), "rows": inner(rows)}
        case TensorOperation():
            return _encode_op(value, inner)
    if value is Ellipsis:
        return {"ellipsis": None}
    if isinstance(value, np.dtype) or isinstance(value, type) and issubclass(value, np.generic):
        return {"dtype": np.dtype(value).str}
    raise _refusal(value)


def _encode_op(op: Any, inner: Callable[[Any], Any]) -> dict[str, Any]:
    saved = {"op": _name_of(op)}
    arguments = {}
    for name in arguments_of(type(op)):
        value = getattr(op, name)
        if name in _FILES.get(type(op), ()) and isinstance(value, str):
            arguments[name] = {"file": _base64(Path(value).read_bytes())}
        else:
            arguments[name] = inner(value)
    extra = {"words": op.user_words} if isinstance(op, text.JiebaTokenizer) else {}
    return {**saved, "arguments": arguments, **extra}


def _decode(value: Any, depth: int = 0) -> Any:
    if depth > MAX_DEPTH:
        raise ValueError(f"values nest more than {MAX_DEPTH} deep")
    inner = functools.partial(_decode, depth=depth + 1)
    match value:
        case None | bool() | int() | float() | str():
            return value
        case list():
            return tuple(map(inner, value))
        case {"op": str(name), "arguments": dict(arguments)}:
            return _decode_op(_class_named(name, TensorOperation), arguments, value, inner)
        case {"enum": str(name), "member": str(member)}:
            return _class_named(name, enum.Enum)[member]
        case {"float": str(spelled)}:
            return float(spelled)
        case {"list": list(items)}:
            return list(map(inner, items))
        case {"dict": list(pairs)}:
            return {inner(key): inner(entry) for key, entry in pairs}
        case {"slice": [start, stop, step]}:
            return slice(start, stop, step)
        case {"ellipsis": None}:
            return ...
        case {"bytes": str(encoded)}:
            return _bytes(encoded)
        case {"type": str(name)}:
            return dtypes.from_numpy(dtypes.as_numpy(name))
        case {"array": str(encoded), "dtype": str(dtype), "shape": list(shape)}:
            return np.frombuffer(_bytes(encoded), dtypes.as_numpy(dtype)).reshape(shape).copy()
        case {"dtype": str(name)}:
            return dtypes.as_numpy(name)
        case {"vocab": dict(ids)}:
            return text.Vocab.from_dict(ids)
        case {"sentencepiece": str(encoded)}:
            vocab = text.SentencePieceVocab()
            vocab._model = _bytes(encoded)
            return vocab
        case {"vectors": str(name), "words": list(words), "rows": rows}:
            vectors, rows = _class_named(name, text.Vectors)(), np.asarray(inner(rows), np.float32)
            if rows.ndim != 2 or not rows.size or len(rows) != len(words):
                raise ValueError(f"{len(words)} words do not fit vectors of shape {rows.shape}")
            vectors._data = from_list(words), rows
            return vectors
    raise ValueError(f"cannot read the value {value!r:.100}")


@functools.cache
def _unpacked() -> "tempfile.TemporaryDirectory[str]":
    """Return the folder for the files that loaded ops read, which lasts as long as the process."""
    return tempfile.TemporaryDirectory(prefix="sporeform-")


def _unpack(content: bytes) -> str:
    import hashlib

    path = os.path.join(_unpacked().name, hashlib.sha256(content).hexdigest())
    write_whole(path, content)
    return path


def _decode_op(
    cls: Any, saved: dict[str, Any], entry: dict[str, Any], inner: Callable[[Any], Any]
) -> Any:
    arguments = {}
    for name, value in saved.items():
        is_file = name in _FILES.get(cls, ())
        if is_file and isinstance(value, dict) and "file" in value:
            arguments[name] = _unpack(_bytes(value["file"]))
            continue
        arguments[name] = inner(value)
        if is_file and isinstance(arguments[name], str | bytes):
            raise ValueError(f"{cls.__name__}'s {name} must hold a file's content, not its path")
    if cls is transforms.Pipeline:
        return functools.reduce(lambda made, step: made.add(*step), arguments["steps"], cls())
    if issubclass(cls, transforms.Slice):
        return cls(*arguments["slices"])
    op = cls(**arguments)
    if isinstance(op, text.JiebaTokenizer):
        op.add_dict(dict(entry["words"]))
    return op


def save(op: TensorOperation, path: str | os.PathLike[str]) -> None:
    """Store an op, a Compose or a Pipeline as JSON, with any vocabulary or dictionary in it.

    The file is written whole or not at all.

    Raises:
        TypeError: If the op is, or holds, a function or a class of your own.

    Examples:
        >>> sporeform.save(vision.Resize(256), "resize.json")
        >>> sporeform.load("resize.json")
        Resize(size=256, interpolation=Inter.BILINEAR)
    """
    path = rules.require("save", "path", path, rules.FilePath())
    try:
        _name_of(op)
        document = {"format": FORMAT, "version": VERSION, "op": _encode(op)}
        write_whole(path, json.dumps(document, indent=1).encode() + b"\n")
    except OSError as error:
        raise RuntimeError(f"save: cannot write {path}: {error.strerror or error}") from None
    except (TypeError, ValueError) as error:
        raise type(error)(f"save: {error}") from None


def load(path: str | os.PathLike[str]) -> Any:
    """Return the op that `save` stored. No code from the file runs, and no other file is read.

    Raises:
        RuntimeError: If the file is damaged, or comes from a newer version of sporeform.

    Examples:
        >>> sporeform.save(transforms.OneHot(3), "labels.json")
        >>> sporeform.load("labels.json")(1)
        array([0, 1, 0])
    """
    path = rules.require("load", "path", path, rules.FilePath())
    try:
        # Given bytes, the library takes a byte order mark, and UTF-16 too.
        document = json.loads(Path(path).read_bytes())
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise ValueError("it is not a file that sporeform.save wrote")
        if document["version"] != VERSION:
            raise ValueError(
                f"it has format version {document['version']!r}, and this sporeform reads up to "
                f"{VERSION}; upgrade sporeform"
            )
        if not isinstance(op := _decode(document["op"]), TensorOperation):
            raise ValueError("it holds no op")
    except KeyError as error:
        raise RuntimeError(f"load: cannot read {path}: {error} is missing or unknown") from None
    except (OSError, OverflowError, RuntimeError, TypeError, ValueError) as error:
        raise RuntimeError(f"load: cannot read {path}: {error}") from None
    return op
