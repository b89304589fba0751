"""Read the rows of MindRecord files, in any order."""

import copy
import functools
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sporeform.core import rules
from sporeform.dataset._arguments import column_names, positions
from sporeform.dataset.records import _payloads
from sporeform.dataset.records.shard import BLOB, RAW, Shard, stamp

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
PATHS = rules.Either(rules.FilePath(), rules.Items(rules.FilePath()))

#: How many files stay open between reads, and how many more one thread may hold during a read.
_KEPT_OPEN, _HELD_OPEN = 128, 16
#: `FileReader` reads about this much ahead.
_BLOCK_BYTES = 1 << 20


class _Handle:
    """An open file, which closes when neither the cache nor a reading thread refers to it."""

    descriptor = -1

    def __init__(self, path: str, expected: tuple[int, int]) -> None:
        self.descriptor = os.open(path, os.O_RDONLY)
        if stamp(self.descriptor) != expected:
            raise RuntimeError("the file has changed since it was opened; open it again")

    def __del__(self, close: Callable[[int], None] = os.close) -> None:
        if self.descriptor >= 0:
            close(self.descriptor)


class Records:
    """Files with one schema, whose rows are numbered through. Threads may share it.

    Args:
        paths: One path, for that file and its siblings, or a sequence, for exactly those.
    """

    def __init__(self, owner: str, paths: str | Sequence[str]) -> None:
        self._owner, self._paths = owner, paths
        if isinstance(paths, str):
            self.shards = Shard(owner, os.path.abspath(paths)).siblings()
        else:
            self.shards = [Shard(owner, os.path.abspath(path)) for path in paths]
        first = self.shards[0]
        self.fields = first.fields
        for shard in self.shards:
            if (shard.fields.schema, shard.packed) != (self.fields.schema, first.packed):
                raise RuntimeError(
                    f"{owner}: {shard.path} and {first.path} differ in their schema or version"
                )
        #: The number of each file's first row, and then the number of rows.
        self.firsts = np.cumsum([0, *(shard.rows for shard in self.shards)])
        self._open = functools.lru_cache(_KEPT_OPEN)(_Handle)

    def __reduce__(self) -> tuple[Any, ...]:
        return Records, (self._owner, self._paths)

    def __len__(self) -> int:
        return int(self.firsts[-1])

    def select(self, names: Sequence[str] | None) -> tuple[str, ...]:
        """Return `names`, which must be fields, or all fields for None."""
        positions(self._owner, names or (), list(self.fields.schema))
        return tuple(names or self.fields.schema)

    @functools.cached_property
    def spans(self) -> tuple[NDArray[np.int64], NDArray[np.uint32]]:
        """The start and the length of both parts of each row: 24 bytes for a row."""
        starts, lengths = np.empty((len(self), 2), np.int64), np.empty((len(self), 2), np.uint32)
        for first, shard in zip(self.firsts, self.shards, strict=False):
            found = lengths[first : first + shard.rows] = shard.lengths()
            starts[first : first + shard.rows] = shard.starts(found)
        return starts, lengths

    def origin(self, row: int) -> str:
        """Name a row by its file and its number there."""
        file = self.firsts.searchsorted(row, "right") - 1
        return f"{self.shards[file].path}, row {row - self.firsts[file]}"

    def read(self, rows: NDArray[np.int64], names: Sequence[str]) -> dict[str, Any]:
        """Return the named columns: lists of Python scalars, or arrays as `Fields.arrays` does."""
        fields, columns = self.fields, dict[str, Any]()
        try:
            if wanted := [name for name in names if name in fields.raw]:
                columns |= fields.scalars(self._payloads(rows, RAW), wanted)
            if wanted := [name for name in names if name in fields.blob]:
                columns |= fields.arrays(self._payloads(rows, BLOB), wanted, self.shards[0].packed)
        except ValueError as error:
            raise RuntimeError(f"the row is damaged: {error}") from None
        except OSError as error:
            raise RuntimeError(f"cannot read the row: {error.strerror}") from None
        return columns

    def blocks(self) -> Iterator[NDArray[np.int64]]:
        """Yield the numbers of all rows in order, in blocks that take little memory to read."""
        lengths, start = self.spans[1], 0
        while start < len(self):
            ahead = lengths[start : start + 1024].sum(axis=1).cumsum()
            stop = start + max(int(ahead.searchsorted(_BLOCK_BYTES)), 1)
            yield np.arange(start, stop)
            start = stop

    def _payloads(self, rows: NDArray[np.int64], part: int) -> list[NDArray[np.uint8]]:
        starts, lengths = (spans[rows, part] for spans in self.spans)
        files = (self.firsts.searchsorted(rows, "right") - 1).tolist()
        step = len(rows) if len(self.shards) <= _KEPT_OPEN else _HELD_OPEN
        payloads = []
        for at in range(0, len(rows), step):
            some = slice(at, at + step)
            shards = {file: self.shards[file] for file in set(files[some])}
            held = {file: self._open(shard.path, shard.stamp) for file, shard in shards.items()}
            descriptors = [held[file].descriptor for file in files[some]]
            payloads += _payloads.read(descriptors, starts[some], lengths[some])
        return payloads


class FileReader:
    """Reads the rows of MindRecord files in order, as dicts.

    Args:
        file_name: One path, for that file and all that were written with it, or a list of paths.
        num_consumer: Has no effect.
        columns: The fields to read. By default, all.
        operator: Has no effect.

    Examples:
        >>> ds.GeneratorDataset([("spore", 5)], ["word", "length"]).save("words.mindrecord")
        >>> list(FileReader("words.mindrecord").get_next())
        [{'length': 5, 'word': 'spore'}]
    """

    def __init__(
        self,
        file_name: Paths,
        num_consumer: int = 4,
        columns: Sequence[str] | None = None,
        operator: Any = None,
    ) -> None:
        owner = type(self).__name__
        self._records = Records(owner, rules.require(owner, "file_name", file_name, PATHS))
        self._names = self._records.select(columns and column_names(owner, "columns", columns))
        self._rows = self._read_all(self._records, self._names)

    def get_next(self) -> Iterator[dict[str, Any]]:
        """Yield the rows not yet read, with Python numbers and strings, bytes, and arrays."""
        # Unlike `yield from`, this leaves the rows open when a loop over it is broken off.
        for row in self._rows:  # noqa: UP028
            yield row

    def schema(self) -> dict[str, dict[str, Any]]:
        """Return the fields, as `FileWriter.add_schema` takes them."""
        return copy.deepcopy(self._records.fields.schema)

    def len(self) -> int:
        """Return the number of rows."""
        return len(self._records)

    def close(self) -> None:
        """Stop reading, and close the files."""
        self._rows = iter(())
        self._records._open.cache_clear()

    @staticmethod
    def _read_all(records: Records, names: Sequence[str]) -> Iterator[dict[str, Any]]:
        for block in records.blocks():
            try:
                yield from _as_dicts(records, block, names)
            except RuntimeError:
                for row in block:
                    try:
                        yield from _as_dicts(records, row[None], names)
                    except RuntimeError as error:
                        raise RuntimeError(f"FileReader: {records.origin(row)}: {error}") from None


def _as_dicts(
    records: Records, rows: NDArray[np.int64], names: Sequence[str]
) -> list[dict[str, Any]]:
    columns = records.read(rows, names)
    for name in columns:
        if records.fields.schema[name]["type"] == "bytes":
            columns[name] = [value.tobytes() for value in columns[name]]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
