"""Write MindRecord files."""

import contextlib
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sporeform.core import libs, rules
from sporeform.dataset.records import errors
from sporeform.dataset.records.draft import Draft
from sporeform.dataset.records.fields import Fields
from sporeform.dataset.records.shard import HEADER_SIZES, PAGE_SIZES, PREFIX, Shard
from sporeform.dataset.records.staging import Staging

MAX_FILES = 1000
_FILE = rules.Where(rules.FilePath(), os.path.basename, "of a file")


def _require(name: str, value: Any, rule: rules.Rule, error: type = errors.ParamValueError) -> Any:
    try:
        return rules.require("FileWriter", name, value, rule)
    except (TypeError, ValueError) as failure:
        raise error(str(failure)) from None


class FileWriter:
    """Writes rows into MindRecord files, which appear, or replace others, only on `commit`.

    Args:
        file_name: The file's path. With several files, each has its number appended.
        shard_num: How many files share the rows.
        overwrite: Whether existing files may be replaced.

    Examples:
        >>> writer = FileWriter("words.mindrecord")
        >>> writer.add_schema({"word": {"type": "string"}, "ids": {"type": "int32", "shape": [-1]}})
        0
        >>> writer.write_raw_data([{"word": "spore", "ids": [7, 300]}])
        >>> writer.commit()
    """

    def __init__(
        self, file_name: str | os.PathLike[str], shard_num: int = 1, overwrite: bool = False
    ) -> None:
        path = os.path.abspath(_require("file_name", file_name, _FILE))
        count = _require("shard_num", shard_num, rules.Int(1, MAX_FILES))
        self._overwrite = _require("overwrite", overwrite, rules.FLAG)
        width = len(str(count - 1))
        self._paths = [path] if count == 1 else [f"{path}{i:0{width}}" for i in range(count)]
        self._header: dict[str, Any] = {"header_size": 1 << 24, "page_size": 1 << 25}
        self._fields: Fields | None = None
        self._indexed: list[str] = []
        self._drafts: list[Draft] = []
        #: Why nothing more can be written.
        self._closed: str | None = None

    @classmethod
    def open_for_append(cls, file_name: str | os.PathLike[str]) -> "FileWriter":
        """Return a writer that adds rows to this file and its siblings, by way of a copy."""
        path = os.path.abspath(_require("file_name", file_name, _FILE))
        shards = Shard("FileWriter", path).siblings()
        writer = cls(path, overwrite=True)
        writer._paths = [shard.path for shard in shards]
        writer._header, writer._fields = shards[0].header, shards[0].fields
        writer._indexed = [entry["index_field"] for entry in writer._header["index_fields"] or ()]
        if not shards[0].packed:
            raise writer._error("rows cannot be added to a file of version 2.0")
        with writer._writing():
            writer._staging = Staging(writer._targets)
            for shard in shards:
                copy = shutil.copyfile(shard.path, writer._staging.draft(shard.path))
                header = shard.header | {"shard_addresses": writer._addresses}
                writer._drafts.append(Draft(copy, header, shard.lengths().ravel().tolist()))
        return writer

    def add_schema(self, content: Mapping[str, Mapping[str, Any]], desc: str | None = None) -> int:
        """Declare the fields, and return the schema's number, which is 0.

        Args:
            content: Maps each name to ``{"type": T}``, where T is "int32", "int64", "float32",
                "float64", "string" or "bytes". An array of numbers adds a ``"shape"``, in which
                one extent may be -1.
            desc: A description to store.
        """
        if self._fields:
            raise self._error("it has a schema already")
        desc = _require("desc", desc, rules.OrNone(rules.Instance(str))) or ""
        self._fields = fields = Fields(content)
        entry = {"desc": desc, "schema": fields.schema, "blob_fields": fields.blob}
        self._header["schema"] = [entry]
        return 0

    def add_index(self, index_fields: Sequence[str]) -> None:
        """Choose the numbers and strings that MindSpore can search by. By default, all of them."""
        rule = rules.Items(rules.Instance(str))
        for name in _require("index_fields", index_fields, rule, errors.ParamTypeError):
            if name not in self._declared.raw:
                raise errors.MRMDefineIndexError(
                    f"FileWriter: only the fields {self._declared.raw} can be indexed, got {name!r}"
                )
        self._indexed = list(dict.fromkeys([*self._indexed, *index_fields]))

    def set_header_size(self, header_size: int) -> None:
        """Set the bytes kept for each file's header: 16 KiB to 128 MiB, by default 16 MiB."""
        self._set_size("header_size", header_size, HEADER_SIZES)

    def set_page_size(self, page_size: int) -> None:
        """Set the bytes in a page, which a row must fit: 32 KiB to 256 MiB, by default 32 MiB."""
        self._set_size("page_size", page_size, PAGE_SIZES)

    def write_raw_data(
        self, raw_data: Sequence[Mapping[str, Any]], parallel_writer: bool = False
    ) -> None:
        """Add rows, in one consecutive run for each file. If any row is refused, none is added.

        Args:
            raw_data: A list of dicts. Values are converted to their field's type if that loses
                nothing, and keys that are not in the schema are ignored.
            parallel_writer: Has no effect.
        """
        _require("raw_data", raw_data, rules.Instance(list, tuple), errors.ParamTypeError)
        self._start()
        written = sum(draft.rows for draft in self._drafts)
        rows = [self._encode(row, written + i) for i, row in enumerate(raw_data)]
        share, extra = divmod(len(rows), len(self._drafts))
        shortest = set(sorted(self._drafts, key=lambda draft: draft.rows)[:extra])
        start = 0
        with self._writing():
            for draft in self._drafts:
                stop = start + share + (draft in shortest)
                draft.add(rows[start:stop])
                start = stop

    def commit(self) -> None:
        """Finish the files and their indexes, and put them in place."""
        if self._closed == _COMMITTED:
            return
        self._start()
        self._refuse_to_replace()
        # SQLite's column names ignore case, and the index has columns named INC_0 and up.
        columns = {name.lower(): name for name in self._indexed or self._declared.raw}
        with self._writing():
            for draft in self._drafts:
                draft.finish([name for column, name in columns.items() if column != "inc"])
            self._staging.publish()
        self._closed = _COMMITTED

    @property
    def _declared(self) -> Fields:
        if self._fields is None:
            raise self._error("call add_schema first")
        return self._fields

    @property
    def _targets(self) -> list[str]:
        return [path + ending for ending in ("", ".db") for path in self._paths]

    @property
    def _addresses(self) -> list[str]:
        return [os.path.basename(path) for path in self._paths]

    def _error(self, message: str) -> RuntimeError:
        return RuntimeError(f"FileWriter: {self._paths[0]}: {message}")

    def _set_size(self, name: str, size: int, limits: tuple[int, int]) -> None:
        if self._drafts:
            raise self._error(f"{name} must be set before the first row is written")
        rule = rules.Where(rules.Int(*limits), lambda size: size % 4 == 0, "and a multiple of 4")
        self._header[name] = _require(name, size, rule)

    def _refuse_to_replace(self) -> None:
        for target in filter(os.path.lexists, self._targets):
            if os.path.isdir(target):
                raise RuntimeError(f"FileWriter: {target} is a folder")
            if not self._overwrite:
                raise RuntimeError(
                    f"{target} exists; delete it, or use a FileWriter with overwrite=True"
                )

    def _start(self) -> None:
        if self._closed:
            raise self._error(self._closed)
        if self._declared and self._drafts:
            return
        self._refuse_to_replace()
        common = self._header | {"shard_addresses": self._addresses}
        common |= {"version": "3.0", "statistics": None, "compression_size": 0, "page": None}
        with self._writing():
            self._staging = Staging(self._targets)
            for number, path in enumerate(map(self._staging.draft, self._paths)):
                open(path, "xb").close()
                self._drafts.append(Draft(path, common | {"shard_id": number}))

    def _encode(self, row: Mapping[str, Any], number: int) -> tuple[bytes, bytes]:
        try:
            payloads = self._declared.encode(row)
        except ValueError as error:
            raise self._error(f"row {number}: {error}") from None
        if (needed := PREFIX + max(map(len, payloads))) > self._header["page_size"]:
            raise self._error(
                f"row {number} needs {needed} bytes and a page has {self._header['page_size']}; "
                "raise that with set_page_size"
            )
        return payloads

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        """Stay closed if the block does not end, since the drafts may then lack rows."""
        self._closed = "an earlier write failed or was interrupted; start again with a new writer"
        try:
            yield
        except (OSError, ValueError, libs.sqlite3.Error) as error:
            # The disk may be full of the drafts.
            if hasattr(self, "_staging"):
                self._staging.discard()
            raise self._error(f"cannot write: {error}") from error
        self._closed = None


_COMMITTED = "it was committed; use open_for_append to add rows"
