"""One MindRecord file while it is written, and the SQLite index that MindSpore needs beside it."""

import array
import contextlib
import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from sporeform.core import libs
from sporeform.dataset.records import _payloads
from sporeform.dataset.records.shard import BLOB, PREFIX, RAW, Shard

_PAGE_TYPES = {RAW: "RAW_DATA", BLOB: "BLOB_DATA"}
_SQL_TYPES = {"int": "INTEGER", "flo": "REAL", "str": "TEXT"}
_PLACES = [
    "ROW_ID",
    "PAGE_ID_RAW",
    "PAGE_OFFSET_RAW",
    "PAGE_OFFSET_RAW_END",
    "ROW_GROUP_ID",
    "PAGE_ID_BLOB",
    "PAGE_OFFSET_BLOB",
    "PAGE_OFFSET_BLOB_END",
]
_INDEX_BLOCK_ROWS = 256


class Draft:
    """A file that rows are added to. It has no header until `finish`.

    Args:
        header: The header so far. Its pages are updated.
        lengths: Those of the parts of the rows that the file has already, one after the other.
    """

    def __init__(self, path: str, header: dict[str, Any], lengths: Sequence[int] = ()) -> None:
        self._path, self._header, self._lengths = path, header, array.array("q", lengths)
        self._pages: list[dict[str, Any]] = header["page"] or []
        #: The newest page of each type.
        self._open = {
            part: page
            for page in sorted(self._pages, key=lambda page: page["page_id"])
            for part, kind in _PAGE_TYPES.items()
            if page["page_type"] == kind
        }

    @property
    def rows(self) -> int:
        return len(self._lengths) // 2

    def add(self, rows: Sequence[tuple[bytes, bytes]]) -> None:
        """Append rows, each a raw and a blob payload that fit a page."""
        waiting: tuple[list[bytes], list[bytes]] = [], []
        for row in rows:
            lengths = PREFIX + len(row[RAW]), PREFIX + len(row[BLOB])
            if not (self._fits(RAW, lengths[RAW]) and self._fits(BLOB, lengths[BLOB])):
                self._write(waiting)
                self._start_group(lengths[RAW])
            for part in (RAW, BLOB):
                waiting[part].extend((len(row[part]).to_bytes(PREFIX, "little"), row[part]))
                self._open[part]["page_size"] += lengths[part]
            self._lengths.extend(lengths)
            self._open[BLOB]["end_row_id"] += 1
        self._write(waiting)

    def _fits(self, part: int, length: int) -> bool:
        page = self._open.get(part)
        return page is not None and page["page_size"] + length <= self._header["page_size"]

    def _write(self, waiting: tuple[list[bytes], list[bytes]]) -> None:
        """Write out the pieces that end the open pages."""
        if not waiting[RAW]:
            return
        with open(self._path, "r+b", buffering=1 << 16) as file:
            for part, pieces in enumerate(waiting):
                page = self._open[part]
                start = self._header["header_size"] + page["page_id"] * self._header["page_size"]
                file.seek(start + page["page_size"] - sum(map(len, pieces)))
                file.writelines(pieces)
                pieces.clear()

    def _start_group(self, raw_length: int) -> None:
        blobs = self._start_page(BLOB, self.rows)
        blobs["row_group_ids"].append({"id": 0, "offset": 0})
        raws = self._open[RAW] if self._fits(RAW, raw_length) else self._start_page(RAW, 0)
        raws["row_group_ids"].append({"id": blobs["page_type_id"], "offset": raws["page_size"]})

    def _start_page(self, part: int, row: int) -> dict[str, Any]:
        self._open[part] = {
            "page_id": len(self._pages),
            "shard_id": self._header["shard_id"],
            "page_type": _PAGE_TYPES[part],
            "page_type_id": self._open[part]["page_type_id"] + 1 if part in self._open else 0,
            "start_row_id": row,
            "end_row_id": row,
            "page_size": 0,
            "row_group_ids": [],
        }
        self._pages.append(self._open[part])
        return self._open[part]

    def finish(self, indexed: Sequence[str]) -> None:
        """Write the header, and the index with the fields `indexed`."""
        header = self._header
        header["page"] = self._pages or None
        header["index_fields"] = [{"index_field": name, "schema_id": 0} for name in indexed] or None
        text = json.dumps(header, separators=(",", ":"), sort_keys=True).encode()
        if PREFIX + len(text) > header["header_size"]:
            raise ValueError(
                f"the header needs {PREFIX + len(text)} bytes and has {header['header_size']}; "
                "raise that with set_header_size, or use larger pages"
            )
        with open(self._path, "r+b") as file:
            file.write(len(text).to_bytes(PREFIX, "little") + text)
        self._write_index(Shard("FileWriter", self._path), indexed)

    def _write_index(self, shard: Shard, indexed: Sequence[str]) -> None:
        columns, key = [f"{name} INT NOT NULL" for name in _PLACES], ["ROW_ID"]
        for i, name in enumerate(indexed):
            kind = _SQL_TYPES[shard.fields.schema[name]["type"][:3]]
            columns += [f"INC_{i} INT", f'"{name}_0" {kind}']
            key.append(f"INC_{i}")
        with contextlib.closing(libs.sqlite3.connect(f"{self._path}.db")) as database:
            # A draft needs no journal: it is published whole or not at all.
            database.executescript(
                "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
                "DROP TABLE IF EXISTS INDEXES; DROP TABLE IF EXISTS SHARD_NAME;"
                f"CREATE TABLE INDEXES({', '.join(columns)}, PRIMARY KEY({', '.join(key)}));"
                "CREATE TABLE SHARD_NAME(NAME TEXT NOT NULL);"
            )
            own_name = self._header["shard_addresses"][self._header["shard_id"]]
            database.execute("INSERT INTO SHARD_NAME VALUES(?)", [own_name])
            insert = f"INSERT INTO INDEXES VALUES({', '.join('?' * len(columns))})"
            database.executemany(insert, self._index_rows(shard, indexed))
            database.commit()

    def _index_rows(self, shard: Shard, indexed: Sequence[str]) -> Iterator[tuple[Any, ...]]:
        lengths = np.array(self._lengths, np.int64).reshape(-1, 2)
        starts = shard.starts(lengths)
        pages, offsets = np.divmod(starts - self._header["header_size"], self._header["page_size"])
        raws, blobs = np.stack([pages, offsets, offsets + lengths]).transpose(2, 0, 1)
        places = [np.arange(self.rows), *raws, np.repeat(shard.group_ids, shard.group_rows), *blobs]
        with open(self._path, "rb") as file:
            for first in range(0, self.rows, _INDEX_BLOCK_ROWS):
                block = slice(first, first + _INDEX_BLOCK_ROWS)
                columns = [place[block].tolist() for place in places]
                count, sizes = len(columns[0]), lengths[block, RAW].astype(np.uint32)
                payloads = _payloads.read([file.fileno()] * count, starts[block, RAW], sizes)
                for values in shard.fields.scalars(payloads, indexed).values():
                    columns += [[0] * count, values]
                yield from zip(*columns, strict=True)
