"""Rows that are in memory already, or made up."""

import copy
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sporeform.core import rules, seeding
from sporeform.core.deferred import Array, Gather, as_array
from sporeform.core.operation import Values
from sporeform.core.streams import Stream
from sporeform.dataset import _arguments
from sporeform.dataset._arguments import Names
from sporeform.dataset._engine.rows import Column, Rows, as_value, each, lent
from sporeform.dataset._engine.runs import objects
from sporeform.dataset.samplers import SequentialSampler, choose_sampler
from sporeform.dataset.sources.base import ArraySource, IndexedSource


def _as_column(owner: str, name: str, data: Any) -> Array:
    """Copy a column into one array, or into an array of objects if its rows are irregular."""
    try:
        array = as_array(data)
    except TypeError:
        try:
            return objects(copy.deepcopy(as_value(row)) for row in data)
        except TypeError as error:
            raise TypeError(f"{owner}: column {name!r}: {error}") from None
    if not array.ndim:
        raise ValueError(f"{owner}: column {name!r} has no axis to slice")
    keep = isinstance(data, np.memmap | list)
    return np.ascontiguousarray(array) if keep else array.copy()


class _InMemory(ArraySource):
    """A subclass calls `_hold`."""

    def _hold(self, data: list[Array]) -> None:
        self._data, self._regular = data, all(array.dtype != object for array in data)

    @property
    def _arrays(self) -> list[Array]:
        return self._data

    def _read(self, items: Array) -> Rows:
        columns: list[Column] = [
            list(map(lent, array[items])) if array.dtype == object else Gather(array, items)
            for array in self._data
        ]
        return Rows(columns, len(items))


class NumpySlicesDataset(_InMemory):
    """One row for each position along the first axis of some arrays. It shuffles by default.

    Args:
        data: An array or a list for one column, or a tuple or dict of them for several. It is
            copied, unless it is a `numpy.memmap`.
        column_names: By default the dict's keys, or ``column_0``, ``column_1`` and so on.

    The other arguments are `ImageFolderDataset`'s.

    Examples:
        >>> data = ds.NumpySlicesDataset({"x": [[1, 2], [3, 4]], "y": [0, 1]}, shuffle=False)
        >>> [(x.tolist(), y.item()) for x, y in data.create_tuple_iterator(output_numpy=True)]
        [([1, 2], 0), ([3, 4], 1)]
    """

    def __init__(
        self,
        data: Any,
        column_names: Names | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int = 1,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
    ) -> None:
        name = type(self).__name__
        rules.require(name, "data", data, rules.Instance(list, tuple, dict, np.ndarray))
        columns = data if isinstance(data, tuple) else [data]
        names: Any = [f"column_{i}" for i in range(len(columns))]
        if isinstance(data, dict):
            names, columns = list(data), list(data.values())
        if not columns:
            raise ValueError(f"{name}: data is empty")
        names = _arguments.column_names(name, "column_names", column_names or names)
        if len(names) != len(columns):
            raise ValueError(f"{name}: got {len(names)} name(s) for {len(columns)} column(s)")
        order = num_samples, shuffle, sampler, num_shards, shard_id
        super().__init__(names, num_parallel_workers, choose_sampler(name, *order, ValueError))
        self._hold([_as_column(name, *pair) for pair in zip(names, columns, strict=True)])
        lengths = [len(column) for column in self._data]
        if min(lengths) != max(lengths) or not lengths[0]:
            raise ValueError(f"{name}: columns must be equally long and not empty, got {lengths}")


class PaddedDataset(_InMemory):
    """The given rows, in order. Add it to a dataset with ``+``, so that shards come out equal.

    Args:
        padded_samples: A list of dicts from column name to value.

    Examples:
        >>> len(ds.NumpySlicesDataset({"x": [1, 2, 3]})), len(ds.PaddedDataset([{"x": -1}]))
        (3, 1)
    """

    def __init__(self, padded_samples: Sequence[Mapping[str, Any]]) -> None:
        name = type(self).__name__
        rows = rules.require(name, "padded_samples", padded_samples, rules.Items(_DICT))
        names = _arguments.column_names(name, "the keys of a sample", list(rows[0]))
        if any(row.keys() != rows[0].keys() for row in rows):
            raise ValueError(f"{name}: all samples must have the keys {list(names)}")
        super().__init__(names, 1, SequentialSampler())
        self._hold([objects(copy.deepcopy(as_value(row[key])) for row in rows) for key in names])


class RandomDataset(IndexedSource):
    """Rows of random numbers, which stay the same from epoch to epoch.

    Args:
        total_rows: How many rows there are. By default the schema's number, or else a random one.
        schema: A `Schema`, or the path of its JSON file. An extent of -1 is drawn for each row.
            By default, a few columns of random types and shapes, named ``c0``, ``c1`` and so on.
        columns_list: The schema's columns to give. By default, all.

    The other arguments are `ImageFolderDataset`'s.

    Examples:
        >>> len(ds.RandomDataset(total_rows=5))
        5
    """

    def __init__(
        self,
        total_rows: int | None = None,
        schema: Any = None,
        columns_list: Names | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        cache: Any = None,
        shuffle: bool | None = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
    ) -> None:
        name = type(self).__name__
        rng = seeding.eager_stream()
        self._key = rng.key
        rules.require(name, "total_rows", total_rows, rules.OrNone(rules.Int(0)))
        if schema is None:
            layouts = {f"c{i}": _random_layout(rng) for i in range(rng.integer(1, 4))}
        else:
            layouts, schema_rows = read_schema(name, schema)
            total_rows = total_rows or schema_rows
        names = _arguments.column_names(name, "columns_list", columns_list or list(layouts))
        _arguments.positions(name, names, list(layouts))
        sampler = choose_sampler(name, num_samples, shuffle, None, num_shards, shard_id)
        super().__init__(names, num_parallel_workers, sampler)
        self._layouts = [layouts[column] for column in names]
        self._total = total_rows or rng.integer(1, 1024)

    def _length(self) -> int:
        return self._total

    def _read(self, items: Array) -> Rows:
        return each(self._row, items.tolist())

    def _row(self, index: int) -> Values:
        rng = Stream(self._key).fork(index)
        return tuple([_random_array(rng.spawn(), *layout) for layout in self._layouts])


#: A column's type, and its shape if that is known.
Layout = tuple[np.dtype[Any], Sequence[int] | None]
_DICT = rules.Instance(dict)
_MAX_EXTENT = 32


def read_schema(owner: str, schema: Any) -> tuple[dict[str, Layout], int]:
    """Return the columns and the number of rows of a `Schema`, or of its JSON file."""
    from sporeform.dataset.schema import Schema

    if not isinstance(schema, Schema):
        schema = Schema(rules.require(owner, "schema", schema, rules.FilePath()))
    layouts = {name: (kind.dtype, shape) for name, (kind, shape) in schema.columns.items()}
    return layouts, schema.num_rows


def _random_layout(rng: Stream) -> Layout:
    kind = ["?", "i1", "u1", "i2", "i4", "i8", "f4", "f8"][rng.integer(0, 7)]
    return np.dtype(kind), [rng.integer(1, _MAX_EXTENT) for _ in range(rng.integer(1, 3))]


def _random_array(rng: Stream, dtype: np.dtype[Any], shape: Sequence[int] | None) -> Array:
    extents = [-1] if shape is None else shape
    size = [rng.integer(1, _MAX_EXTENT - 1) if extent < 0 else extent for extent in extents]
    count = math.prod(size)
    if dtype.kind in "iu":
        return rng.words(-(-count * dtype.itemsize // 8)).view(dtype)[:count].reshape(size)
    numbers = (rng.words(count) >> np.uint64(11)) * 2.0**-53
    return (numbers < 0.5 if dtype.kind == "b" else numbers).astype(dtype).reshape(size)
