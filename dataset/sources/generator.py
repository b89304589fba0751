"""Rows from Python objects."""

import itertools
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np

from sporeform.core.deferred import Array
from sporeform.core.operation import Values
from sporeform.dataset._arguments import Names, column_names
from sporeform.dataset._engine.epoch import Epoch
from sporeform.dataset._engine.rows import Rows, as_value, each
from sporeform.dataset._engine.runs import Run, row_error
from sporeform.dataset.samplers import choose_sampler
from sporeform.dataset.sources.base import IndexedSource, streamed


class GeneratorDataset(IndexedSource):
    """Rows from a Python object.

    Args:
        source: An object with ``__getitem__`` and ``__len__``, which is shuffled by default; or an
            iterable or a generator function, which is read in order, anew in each epoch. A row is
            a tuple or list with one value per column, or a bare value.
        column_names: The names of the columns.

    The other arguments are `ImageFolderDataset`'s.

    Examples:
        >>> data = ds.GeneratorDataset(lambda: ((i, i * i) for i in range(3)), ["x", "square"])
        >>> [row["square"].item() for row in data.create_dict_iterator(output_numpy=True)]
        [0, 1, 4]
    """

    def __init__(
        self,
        source: Any,
        column_names: Names,
        column_types: Any = None,
        schema: Any = None,
        num_samples: int | None = None,
        num_parallel_workers: int = 1,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        python_multiprocessing: bool = True,
        max_rowsize: int = 6,
    ) -> None:
        name = type(self).__name__
        sampler = choose_sampler(
            name, num_samples, shuffle, sampler, num_shards, shard_id, ValueError
        )
        super().__init__(
            _checked(name, "column_names", column_names), num_parallel_workers, sampler
        )
        self.source = source
        self._indexed = hasattr(source, "__getitem__")
        self._turn = threading.Lock()
        if self._indexed and not hasattr(source, "__len__"):
            raise RuntimeError(f"{name}: a source with __getitem__ needs __len__")
        if not self._indexed and not (callable(source) or hasattr(source, "__iter__")):
            raise TypeError(f"{name}: source must be indexable, iterable or callable")
        if not self._indexed and num_shards is not None:
            raise ValueError(f"{name}: only a source with __getitem__ can be sharded")

    def _length(self) -> int:
        return len(self.source) if hasattr(self.source, "__len__") else sum(1 for _ in self._open())

    def _open(self) -> Iterator[Any]:
        source = self.source
        rows = source if hasattr(source, "__iter__") else source()
        return itertools.islice(rows, self.sampler.num_samples or None)

    def _convert(self, row: Any) -> Values:
        """Copy a row now, since sources may reuse their arrays."""
        row = row if isinstance(row, tuple | list) else (row,)
        if len(row) != len(self._column_names):
            raise RuntimeError(f"it has {len(row)} value(s) for columns {list(self._column_names)}")
        return tuple(as_value(v.copy() if isinstance(v, np.ndarray) else v) for v in row)

    def _fetch(self, indices: Array | None) -> Iterator[tuple[Any, Values]]:
        index: Any = 0
        try:
            if indices is None:
                for row in self._open():
                    yield index, self._convert(row)
                    index += 1
                return
            for index in indices:
                with self._turn:
                    row = self._convert(self.source[index])
                yield index, row
        except Exception as error:
            raise row_error(self._origin((index,)), error) from error

    def _runs(self, epoch: Epoch) -> Iterator[Run]:
        indices = self._indices(epoch) if self._indexed else None
        yield from streamed(self, self._fetch(indices), epoch)

    def _read(self, items: Array) -> Rows:
        return each(lambda item: item[1], items)

    def _origin(self, item: Any) -> str:
        return super()._origin(item[0])


_checked = column_names
