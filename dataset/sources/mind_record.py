"""Rows from MindRecord files."""

import contextlib
import functools
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from sporeform.core import rules
from sporeform.core.deferred import Array
from sporeform.core.operation import Values
from sporeform.dataset._arguments import Names, column_names
from sporeform.dataset._engine._cells import text_array
from sporeform.dataset._engine.epoch import Epoch
from sporeform.dataset._engine.rows import Column, Rows, each, values
from sporeform.dataset._engine.runs import Run
from sporeform.dataset.records.fields import NUMBERS, Fields
from sporeform.dataset.records.reader import Records
from sporeform.dataset.samplers import BuiltinSampler, Candidates, Indices, choose_sampler
from sporeform.dataset.sources.base import IndexedSource
from sporeform.dataset.sources.files import Paths, Shuffle, shuffle_mode

_FILE = rules.Where(rules.FilePath(), os.path.isfile, "of a file that exists")


class _ByFile(BuiltinSampler):
    """Shuffle the files, or the rows of each. Padding comes after the last file."""

    def __init__(self, source: "MindDataset", mode: Shuffle) -> None:
        super().__init__()
        self._source, self.mode = source, mode

    def _pick(self, rows: Candidates, epoch: Epoch) -> Indices:
        rng = epoch.stream("order")
        *files, padding = np.split(np.arange(rows.size), self._source._records.firsts[1:])
        if self.mode is Shuffle.FILES:
            files = [files[i] for i in rng.permutation(len(files))]
        else:
            files = [file[rng.permutation(len(file))] for file in files]
        return np.concatenate([*files, padding])


def _as_column(found: Any, field: Mapping[str, Any]) -> Column:
    if field["type"] == "string":
        return list(map(text_array, found))
    return found if "shape" in field or field["type"] == "bytes" else _numbers(found, field["type"])


def _numbers(found: list[Any], kind: str) -> Array:
    try:
        with np.errstate(over="raise"):
            return np.array(found, NUMBERS[kind])
    except (ArithmeticError, ValueError):
        raise RuntimeError(f"the row is damaged: a number does not fit {kind}") from None


class MindDataset(IndexedSource):
    """One column for each field of MindRecord files. A bytes field is 1-D uint8.

    Args:
        dataset_files: One path, for that file and all that were written with it, or a list of
            paths, for exactly those.
        columns_list: The fields to read, in order. By default all, sorted by name.
        shuffle: Also takes a `Shuffle`, to shuffle only the files or only each file's rows.
        padded_sample: A row, as `FileWriter` takes them, to append before sharding.
        num_padded: How many times to append it, so that the shards are equal without repeats.
        dataset_file: The name of `dataset_files` in MindSpore 1.x.

    The other arguments are `ImageFolderDataset`'s.

    Examples:
        >>> ds.GeneratorDataset([4, 5, 6], "x", shuffle=False).save("numbers.mindrecord")
        >>> data = ds.MindDataset("numbers.mindrecord", shuffle=False, num_shards=2, shard_id=1,
        ...                       padded_sample={"x": -1}, num_padded=1)
        >>> [x.item() for x, in data]
        [5, -1]
    """

    def __init__(
        self,
        dataset_files: Paths | None = None,
        columns_list: Names | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | Shuffle | None = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        sampler: Any = None,
        padded_sample: Mapping[str, Any] | None = None,
        num_padded: int | None = None,
        num_samples: int | None = None,
        cache: Any = None,
        *,
        dataset_file: Paths | None = None,
    ) -> None:
        name = type(self).__name__
        mode = shuffle_mode(name, shuffle)
        everywhere = None if shuffle is None else mode is Shuffle.GLOBAL
        sampler = choose_sampler(name, num_samples, everywhere, sampler, num_shards, shard_id)
        if mode is Shuffle.FILES or mode is Shuffle.INFILE:
            sampler.add_child(_ByFile(self, mode))
        chosen = column_names(name, "columns_list", columns_list) if columns_list else ()
        super().__init__(chosen, num_parallel_workers, sampler)
        if dataset_files is not None and dataset_file is not None:
            raise TypeError(f"{name}: give either dataset_files or dataset_file")
        given = dataset_files if dataset_file is None else dataset_file
        if isinstance(given, list | tuple) and given:
            self.dataset_files: str | list[str] = [self._existing(path) for path in given]
        else:
            self.dataset_files = self._existing(given)
        if (padded_sample is None) != (num_padded is None):
            raise RuntimeError(f"{name}: give both padded_sample and num_padded, or neither")
        rules.require(name, "padded_sample", padded_sample, rules.OrNone(rules.Instance(dict)))
        self._padded = rules.require(name, "num_padded", num_padded or 0, rules.Int(0))
        self._sample, self._shards = dict(padded_sample or {}), num_shards or 1

    def _existing(self, path: Any) -> str:
        return os.path.abspath(rules.require(self._name, "dataset_files", path, _FILE))

    @functools.cached_property
    def _records(self) -> Records:
        return Records(self._name, self.dataset_files)

    @functools.cached_property
    def _fields(self) -> dict[str, dict[str, Any]]:
        schema = self._records.fields.schema
        return {name: schema[name] for name in self._records.select(self._column_names)}

    @functools.cached_property
    def _padding(self) -> list[Column]:
        """The padded sample's columns, as they would come from a file."""
        fields = Fields(self._fields)
        try:
            raw, blob = ([np.frombuffer(part, np.uint8)] for part in fields.encode(self._sample))
        except ValueError as error:
            raise RuntimeError(f"{self._name}: padded_sample: {error}") from None
        found = fields.scalars(raw, fields.raw) | (
            fields.arrays(blob, fields.blob, packed=True) if fields.blob else {}
        )
        return [_as_column(found[name], field) for name, field in self._fields.items()]

    def _names(self) -> tuple[str, ...]:
        return tuple(self._fields)

    def _length(self) -> int:
        length = len(self._records) + self._padded
        if self._padded and self._padding and length % self._shards:
            raise RuntimeError(
                f"{self._name}: {len(self._records)} rows and num_padded={self._padded} do not "
                f"make {self._shards} equal shards"
            )
        return length

    def _column(self, name: str) -> Array:
        records = self._records
        if records.select([name])[0] not in records.fields.raw:
            return super()._column(name)
        found = [x for block in records.blocks() for x in records.read(block, [name])[name]]
        return np.array(found + [self._sample.get(name)] * self._padded)

    def _stored(self, indices: Indices, epoch: Epoch) -> Run:
        # Load the rows' places once, here, and not on each thread that first needs them.
        _ = self._records.spans
        return super()._stored(indices, epoch)

    def _origin(self, item: int) -> str:
        return self._records.origin(item) if item < len(self._records) else "the padded sample"

    def _read_block(self, items: Array) -> Rows:
        found = self._records.read(items, self._names())
        return Rows([_as_column(found[n], field) for n, field in self._fields.items()], len(items))

    def _read_row(self, item: Array) -> Values:
        if item[0] < len(self._records):
            return self._read_block(item).tuples()[0]
        return tuple(np.array(values(column)[0]) for column in self._padding)

    def _read(self, items: Array) -> Rows:
        if items.max() < len(self._records):
            # Reading the rows singly finds the one at fault, and raises this again.
            with contextlib.suppress(RuntimeError):
                return self._read_block(items)
        return each(self._read_row, items[:, None])
