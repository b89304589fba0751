"""Rows from TFRecord files."""

import contextlib
import functools
import itertools
import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from sporeform.core import rules
from sporeform.core.deferred import Array
from sporeform.dataset._arguments import Names, column_names, positions
from sporeform.dataset._engine.epoch import Epoch
from sporeform.dataset._engine.rows import Rows, each, values
from sporeform.dataset._engine.runs import Run, objects, row_error
from sporeform.dataset.records import examples, frames
from sporeform.dataset.schema import ColumnType, Schema
from sporeform.dataset.sources.files import FileSource, Paths, Shuffle
from sporeform.dataset.stages.ordering import shuffled

_COMPRESSION = rules.OrNone(rules.OneOf("", "GZIP", "ZLIB"))
_LARGE_BYTES, _SHUFFLE_BYTES = 1 << 13, 1 << 27


class TFRecordDataset(FileSource):
    """One column for each feature of the ``tf.train.Example`` records in TFRecord files.

    Args:
        dataset_files: Paths or globs. The files are read in sorted order.
        schema: A `Schema` or the path of its file. Without one, the columns are the first record's
            features, sorted by name: 1-D int64, float32, or uint8 for bytes.
        columns_list: The columns to read, in order.
        num_samples: The most rows to take, per shard. By default, the schema's ``numRows``, or all.
        num_parallel_workers: How many threads may work.
        shuffle: A `Shuffle`, or False.
        num_shards: How many processes share the rows.
        shard_id: Which of them this is.
        shard_equal_rows: Whether shards are equally long runs of rows, and not whole files.
        cache: Has no effect.
        compression_type: "GZIP" or "ZLIB", if the files are compressed.

    Examples:
        >>> record = "0e00000000000000c5e5693f0a0c0a0a0a017812051a030a010798993925"
        >>> np.frombuffer(bytes.fromhex(record), np.uint8).tofile("seven.tfrecord")
        >>> [row["x"].tolist() for row in ds.TFRecordDataset("*.tfrecord").create_dict_iterator()]
        [[7]]
    """

    def __init__(
        self,
        dataset_files: Paths,
        schema: Schema | str | os.PathLike[str] | None = None,
        columns_list: Names | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | Shuffle = Shuffle.GLOBAL,
        num_shards: int | None = None,
        shard_id: int | None = None,
        shard_equal_rows: bool = False,
        cache: Any = None,
        compression_type: str | None = None,
    ) -> None:
        name = type(self).__name__
        chosen = column_names(name, "columns_list", columns_list) if columns_list else ()
        super().__init__(
            chosen, dataset_files, num_samples, num_parallel_workers, shuffle, num_shards, shard_id
        )
        schema = schema if isinstance(schema, Schema) else Schema(schema or None)
        self._declared, self._limit = dict(schema.columns), self._limit or schema.num_rows or None
        self._equal_shards = rules.require(name, "shard_equal_rows", shard_equal_rows, rules.FLAG)
        self._compressed = bool(
            rules.require(name, "compression_type", compression_type, _COMPRESSION)
        )

    @functools.cached_property
    def _columns(self) -> dict[str, ColumnType]:
        columns = self._declared or self._infer()
        positions(self._name, self._column_names, list(columns))
        return {name: columns[name] for name in self._column_names or columns}

    def _infer(self) -> dict[str, ColumnType]:
        for path in self.dataset_files:
            for block in self._blocks(path):
                try:
                    if columns := examples.infer(*examples.features(*frames.payloads(block[:1]))):
                        return columns
                    raise RuntimeError("the record has no features")
                except RuntimeError as error:
                    raise row_error(self._origin(block[0]), error) from None
        raise RuntimeError(f"{self._name}: there is no record in {', '.join(self.dataset_files)}")

    def _names(self) -> tuple[str, ...]:
        return tuple(self._columns)

    def _settings(self) -> object:
        return super()._settings(), self._equal_shards

    def _blocks(self, path: str) -> Iterator[Array]:
        return map(objects, frames.blocks(self._name, path, self._compressed))

    def _mixed(self, runs: Iterator[Run], epoch: Epoch, index: int) -> Iterator[Run]:
        """Records from a compressed file wait in memory, so large ones get a shorter buffer."""
        if (first := next(runs, None)) is None:
            return iter(())
        runs = itertools.chain([first], runs)
        if self._compressed and len(first.items[0][2]) > _LARGE_BYTES:
            size = _SHUFFLE_BYTES * len(first) // sum(len(item[2]) for item in first.items)
            return shuffled(runs, int(np.clip(size, 2, 10_000)), epoch.stream("rows", index))
        return super()._mixed(runs, epoch, index)

    def _origin(self, item: frames.Frame) -> str:
        return f"{item[0]}, row {item[1]}"

    def _read_block(self, items: Array) -> Rows:
        pieces = []
        for payloads in frames.payloads(items):
            found = examples.features(payloads)
            pieces.append([examples.column(found, *column) for column in self._columns.items()])
        if len(pieces) == 1:
            return Rows([*pieces[0]], len(items))
        columns = zip(*pieces, strict=True)
        return Rows([[x for part in parts for x in values(part)] for parts in columns], len(items))

    def _read(self, items: Array) -> Rows:
        # Reading the rows singly finds the one at fault, and raises this again.
        with contextlib.suppress(RuntimeError, OSError):
            return self._read_block(items)
        return each(lambda item: self._read_block(item).tuples()[0], items[:, None])
