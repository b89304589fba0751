"""Rows of CSV files."""

import functools
import io
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from sporeform.core import rules, textfiles
from sporeform.core.deferred import Array
from sporeform.core.operation import Values
from sporeform.dataset import _arguments
from sporeform.dataset._engine._cells import text_array
from sporeform.dataset._engine.rows import Column, Rows, each
from sporeform.dataset._engine.runs import objects
from sporeform.dataset.sources.files import FileSource, Paths, Shuffle

#: A file's path, the number of the line on which a row ends, and then the row's fields. Being
#: flat, it costs the garbage collector nothing while it waits in a shuffle's buffer.
Record = tuple[Any, ...]

#: Parsed rows take several times the memory of their text.
_BLOCK_BYTES = 1 << 17
_DELIMITER = rules.Where(
    rules.Instance(str), lambda d: len(d) == 1 and d not in '"\r\n', "one character and no quote"
)


def _converted(kind: type, fields: Sequence[str]) -> Column:
    if kind is str:
        return list(map(text_array, fields))
    numbers = np.fromiter(map(float, fields), np.float64, len(fields))
    with np.errstate(over="raise", invalid="raise" if kind is int else "ignore"):
        cast = numbers.astype(np.int32 if kind is int else np.float32)
    # Spreadsheets may write whole numbers as 1.0. Every int32 is exact as a float.
    if kind is int and (cast != numbers).any():
        raise ValueError
    return cast


class CSVDataset(FileSource):
    """One scalar for each field of UTF-8 CSV files, which are streamed. Blank rows are skipped.

    Args:
        dataset_files: A path or a glob, or a list of them. The files are taken in sorted order.
        field_delim: The character between fields.
        column_defaults: An int, float or str for each column, which makes it int32, float32 or
            text. It gives only the type: an empty number is an error. By default all are text.
        column_names: The names of the columns. By default, each file's first line holds them.

    The other arguments are `TextFileDataset`'s.

    Examples:
        >>> with open("pets.csv", "w") as file:
        ...     print("name,age", '"Rex, Jr.",3', sep="\\n", file=file)
        >>> data = ds.CSVDataset("pets.csv", column_defaults=["", 0])
        >>> [(a.item(), b.item()) for a, b in data.create_tuple_iterator(output_numpy=True)]
        [('Rex, Jr.', 3)]
    """

    def __init__(
        self,
        dataset_files: Paths,
        field_delim: str | None = ",",
        column_defaults: Sequence[int | float | str] | None = None,
        column_names: Sequence[str] | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | Shuffle | None = Shuffle.GLOBAL,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        name = type(self).__name__
        names = _arguments.column_names(name, "column_names", column_names) if column_names else ()
        order = shuffle, num_shards, shard_id
        super().__init__(names, dataset_files, num_samples, num_parallel_workers, *order)
        rules.require(name, "field_delim", field_delim, rules.OrNone(_DELIMITER))
        self._delimiter = field_delim or ","
        rule = rules.OrNone(rules.Items(rules.Instance(int, float, str)))
        self._kinds = [
            next(kind for kind in (int, float, str) if isinstance(default, kind))
            for default in rules.require(name, "column_defaults", column_defaults or None, rule)
            or ()
        ]

    def _settings(self) -> object:
        return super()._settings(), self._delimiter, [kind.__name__ for kind in self._kinds]

    def _parsed(self, path: str) -> Iterator[list[Record]]:
        """Yield a file's rows, header included, a block of text at a time."""
        import csv

        blocks = line = 0
        records: list[Record] = []

        def lines() -> Iterator[Iterator[str]]:
            nonlocal blocks
            for _, block in textfiles.blocks(self._name, path, _BLOCK_BYTES):
                blocks += 1
                yield map(bytes.decode, io.BytesIO(block))

        text = itertools.chain.from_iterable(lines())
        reader = csv.reader(text, delimiter=self._delimiter, strict=True)
        try:
            for fields in reader:
                line = reader.line_num
                # Spreadsheets save a blank row as delimiters alone.
                if any(fields) if len(fields) != 1 else not fields[0].isspace():
                    if blocks > 1 and records:
                        yield records
                        blocks, records = 1, []
                    records.append((path, line, *fields))
        except csv.Error as error:
            raise textfiles.error(self._name, path, line + 1, f"not valid CSV: {error}") from None
        if records:
            yield records

    @functools.cached_property
    def _header(self) -> tuple[str, ...]:
        first = next((rows[0] for path in self.dataset_files for rows in self._parsed(path)), None)
        if first is None:
            raise RuntimeError(f"{self._name}: {self.dataset_files[0]} has no line of column names")
        path, line, *names = first
        if len(set(names)) < len(names):
            message = f"column names must differ, got {names}; remove any title above them"
            raise textfiles.error(self._name, path, line, message)
        if len(names) == 1 and (others := sorted(set(names[0]) & set(",;\t") - {self._delimiter})):
            message = f"{names[0]!r} would be one column; give field_delim={others[0]!r}"
            raise textfiles.error(self._name, path, line, message)
        return tuple(names)

    def _names(self) -> tuple[str, ...]:
        names = self._column_names or self._header
        if len(self._kinds) > len(names):
            raise RuntimeError(
                f"{self._name}: there are {len(self._kinds)} column_defaults for the columns "
                f"{list(names)} of {self.dataset_files[0]}; is field_delim right, and is there "
                "no title above the names?"
            )
        return names

    def _blocks(self, path: str) -> Iterator[Array]:
        for index, records in enumerate(self._parsed(path)):
            if not index and not self._column_names:
                _, line, *names = records.pop(0)
                if tuple(names) != self._header:
                    message = f"the columns are {names}, but earlier {list(self._header)}"
                    raise textfiles.error(self._name, path, line, message)
            yield objects(records)

    def _columns(self, records: list[Record]) -> list[Column]:
        names = self._names()
        if lengths := set(map(len, records)) - {2 + len(names)}:
            raise RuntimeError(
                f"{self._name}: it has {lengths.pop() - 2} field(s) for columns {list(names)}, "
                f"with field_delim {self._delimiter!r}; is that right, and no title above the "
                "names?"
            )
        columns = []
        kinds = itertools.chain(self._kinds, itertools.repeat(str))
        _, _, *texts = zip(*records, strict=True)
        for name, kind, fields in zip(names, kinds, texts, strict=False):
            try:
                columns.append(_converted(kind, fields))
            except (ValueError, FloatingPointError):
                raise RuntimeError(
                    f"{self._name}: column {name!r} is {kind.__name__}32, got {fields[0]!r}"
                ) from None
        return columns

    def _row(self, record: Record) -> Values:
        return Rows(self._columns([record]), 1).tuples()[0]

    def _read(self, items: Array) -> Rows:
        rows = items.tolist()
        try:
            return Rows(self._columns(rows), len(rows))
        except RuntimeError:
            # Converting the rows singly finds the one at fault.
            return each(self._row, rows)

    def _origin(self, item: Record) -> str:
        return f"{item[0]}, line {item[1]}"
