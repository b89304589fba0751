"""One MindRecord file: its header, and where its rows are.

The file starts with a u64 length and a JSON header. Page `p` starts at ``header_size + p *
page_size``. Rows form groups: a group's blob parts fill one BLOB_DATA page, and its raw parts lie
together in a RAW_DATA page.
"""

import contextlib
import itertools
import json
import os
import pathlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sporeform.core import libs
from sporeform.dataset.records.errors import MRMInvalidSchemaError
from sporeform.dataset.records.fields import Fields

#: The bytes of the length before the header, and before each part of a row.
PREFIX = 8
HEADER_SIZES = (1 << 14, 1 << 27)
PAGE_SIZES = (1 << 15, 1 << 28)
#: The two parts of a row, as they are numbered along the last axis of starts and lengths.
RAW, BLOB = 0, 1
_PLACES = ("page_id", "page_size", "start_row_id", "end_row_id")


def stamp(descriptor: int) -> tuple[int, int]:
    """Return what changes when a file is written again."""
    status = os.fstat(descriptor)
    return status.st_size, status.st_mtime_ns


class Shard:
    """A file whose header has been read and checked against its size."""

    def __init__(self, owner: str, path: str) -> None:
        self.owner, self.path = owner, path
        with self._blamed(path), open(path, "rb") as file:
            self.stamp = stamp(file.fileno())
            length = int.from_bytes(file.read(PREFIX), "little")
            if not 0 < length <= min(self.stamp[0] - PREFIX, HEADER_SIZES[1]):
                raise ValueError("it does not start with a whole MindRecord header")
            self.header: dict[str, Any] = json.loads(file.read(length))
            self._parse()

    @contextlib.contextmanager
    def _blamed(self, path: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise RuntimeError(f"{self.owner}: cannot read {path}: {error.strerror}") from None
        except (ValueError, MRMInvalidSchemaError) as error:
            raise RuntimeError(f"{self.owner}: {path} is damaged: {error}") from None
        except (LookupError, TypeError, OverflowError, RecursionError) as error:
            raise RuntimeError(f"{self.owner}: {path} has a damaged header: {error!r}") from None

    def _parse(self) -> None:
        header = self.header
        if header["version"] not in ("2.0", "3.0"):
            raise ValueError(f"its version is {header['version']!r}, not '2.0' or '3.0'")
        #: Whether integer arrays are packed.
        self.packed = header["version"] == "3.0"
        self.fields = Fields(header["schema"][0]["schema"])
        if sorted(header["schema"][0]["blob_fields"]) != self.fields.blob:
            raise ValueError("its blob fields are not those of its schema")
        self.fields.blob = header["schema"][0]["blob_fields"]
        self._addresses = [os.path.basename(name) for name in header["shard_addresses"]]
        self._addresses[header["shard_id"]] = os.path.basename(self.path)
        raws, blobs = {}, {}
        for page in header["page"] or ():
            places = [header["header_size"], header["page_size"], *(page[key] for key in _PLACES)]
            if set(map(type, places)) != {int}:
                raise ValueError("the places of its pages are not integers")
            start = header["header_size"] + page["page_id"] * header["page_size"]
            if not 0 <= page["page_size"] <= min(header["page_size"], PAGE_SIZES[1]) or start < 0:
                raise ValueError(f"page {page['page_id']} has an impossible size or place")
            if page["page_size"] and start + page["page_size"] > self.stamp[0]:
                raise ValueError(f"it is cut off after {self.stamp[0]} bytes")
            if page["page_type"] == "BLOB_DATA":
                rows = page["end_row_id"] - page["start_row_id"]
                if not 0 <= rows * PREFIX <= page["page_size"]:
                    raise ValueError(f"page {page['page_id']} cannot hold its {rows} rows")
                blobs[page["page_type_id"]] = rows, start, page["page_size"]
                continue
            groups = [*(page["row_group_ids"] or ()), {"offset": page["page_size"]}]
            for group, following in itertools.pairwise(groups):
                raws[group["id"]] = start + group["offset"], following["offset"] - group["offset"]
        if any(size and group not in blobs for group, (_, size) in raws.items()):
            raise ValueError("a page is missing from its header")
        filled = [group for group in sorted(blobs) if blobs[group][0]]
        #: For each group: its number, its count of rows, and each part's start and size.
        self.group_ids = np.array(filled, np.int64)
        self.group_rows = np.array([blobs[group][0] for group in filled], np.int64)
        extents = [(raws[group], blobs[group][1:]) for group in filled]
        self._starts, self._sizes = np.array(extents, np.int64).reshape(-1, 2, 2).transpose(2, 0, 1)
        self.rows = int(self.group_rows.sum())

    def siblings(self) -> list["Shard"]:
        """Return all the files that were written with this one, itself included, in order."""
        paths = [os.path.join(os.path.dirname(self.path), name) for name in self._addresses]
        for path in paths:
            if not os.path.exists(path):
                raise RuntimeError(
                    f"{self.owner}: {self.path} was written together with {path}, which is "
                    "missing. To read only some files, or renamed ones, pass them in a list."
                )
        shards = [self if path == self.path else Shard(self.owner, path) for path in paths]
        for shard in shards:
            if shard.header["shard_addresses"] != self.header["shard_addresses"]:
                raise RuntimeError(f"{self.owner}: {shard.path} was not written with {self.path}")
        return shards

    def lengths(self) -> NDArray[np.int64]:
        """Return the length of both parts of each row, prefixes included.

        The index file saves a seek per row. Without one, the pages say the same.
        """
        source = f"{self.path}.db" if os.path.exists(f"{self.path}.db") else self.path
        with self._blamed(source):
            lengths = self._walk() if source == self.path else self._look_up(source)
            if not self._fills_pages(lengths):
                raise ValueError(f"its rows do not match the header of {self.path}")
        return lengths

    def starts(self, lengths: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return where both parts of each row start in the file."""
        before = np.cumsum(lengths, axis=0) - lengths
        return before + np.repeat(self._starts - before[self._firsts], self.group_rows, axis=0)

    @property
    def _firsts(self) -> NDArray[np.int64]:
        return np.cumsum(self.group_rows) - self.group_rows

    def _fills_pages(self, lengths: NDArray[np.int64]) -> bool:
        return (
            len(lengths) == self.rows
            and bool(np.all((lengths >= PREFIX) & (lengths <= PAGE_SIZES[1])))
            and np.array_equal(np.add.reduceat(lengths, self._firsts), self._sizes)
        )

    def _look_up(self, index: str) -> NDArray[np.int64]:
        query = (
            "SELECT PAGE_OFFSET_RAW_END - PAGE_OFFSET_RAW, PAGE_OFFSET_BLOB_END - PAGE_OFFSET_BLOB "
            "FROM INDEXES ORDER BY ROW_ID"
        )
        # An immutable database takes no locks, which network file systems may lack.
        address = f"{pathlib.Path(index).as_uri()}?immutable=1"
        try:
            with contextlib.closing(libs.sqlite3.connect(address, uri=True)) as database:
                values = itertools.chain.from_iterable(database.execute(query))
                return np.fromiter(values, np.int64).reshape(-1, 2)
        except (libs.sqlite3.Error, TypeError) as error:
            raise ValueError(f"{error}. Delete it to read the rows without an index.") from None

    def _walk(self) -> NDArray[np.int64]:
        def walk(part: int) -> Iterator[int]:
            for at, rows in zip(self._starts[:, part].tolist(), self.group_rows, strict=True):
                for _ in range(rows):
                    stated = int.from_bytes(os.pread(file.fileno(), PREFIX, at), "little")
                    if stated > PAGE_SIZES[1]:
                        raise ValueError(f"the row at byte {at} is longer than any page")
                    yield PREFIX + stated
                    at += PREFIX + stated

        with open(self.path, "rb") as file:
            return np.stack([np.fromiter(walk(part), np.int64) for part in (RAW, BLOB)], axis=1)
