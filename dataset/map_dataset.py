"""Fetch and transform whole batches by index, as libtorch's datasets do."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from sporeform.core import rules, seeding
from sporeform.dataset._engine._intake import checked_indices
from sporeform.dataset._engine.collation import stack
from sporeform.dataset._engine.epoch import Epoch
from sporeform.dataset._engine.rows import compute_all
from sporeform.dataset.sources.base import ArraySource, IndexedSource, Source


class Example(NamedTuple):
    """A row's first column, and its second. With none that is None, and with more a tuple.

    Examples:
        >>> ds.Example([1, 2], 0).target
        0
    """

    data: Any
    target: Any = None


def _example(columns: Sequence[Any]) -> Example:
    return Example(*columns) if len(columns) < 3 else Example(columns[0], tuple(columns[1:]))


def _stacked(name: str, rows: Sequence[Any]) -> Any:
    if all(isinstance(row, tuple) for row in rows):
        return tuple(_stacked(name, column) for column in zip(*rows, strict=True))
    return None if all(row is None for row in rows) else stack(name, rows)


class Stack:
    """Collate a list of examples into one `Example` of stacked arrays.

    Examples:
        >>> ds.Stack()([ds.Example([1, 2], 0), ds.Example([3, 4], 1)]).data.shape
        (2, 2)
    """

    def __call__(self, examples: Sequence[Example]) -> Example:
        if not len(examples):
            raise ValueError("Stack: there are no examples to stack")
        data, targets = zip(*examples, strict=True)
        return Example(_stacked("data", data), _stacked("target", targets))

    def __repr__(self) -> str:
        return "Stack()"


class MapDataset:
    """A source, and a transform of the examples that are fetched from it together.

    Args:
        source: A source such as `MnistDataset`, or another MapDataset. Indices count its rows in
            storage order, whatever its sampler.
        transform: A function of a list of `Example`, or of the inner MapDataset's result.

    Examples:
        >>> source = ds.NumpySlicesDataset(([[1, 2], [3, 4], [5, 6]], [7, 8, 9]))
        >>> ds.MapDataset(source, ds.Stack()).get_batch([2, 0]).target
        array([9, 7])
    """

    is_stateful = False

    def __init__(self, source: "Source | MapDataset", transform: Callable[[Any], Any]) -> None:
        rule = rules.Instance(Source, MapDataset)
        self._source = rules.require("MapDataset", "source", source, rule)
        self._transform = rules.require("MapDataset", "transform", transform, rules.FUNCTION)
        self._gathers = type(transform) is Stack and isinstance(source, ArraySource)

    def dataset(self) -> "Source | MapDataset":
        """Return the source."""
        return self._source

    def transform(self) -> Callable[[Any], Any]:
        """Return the transform."""
        return self._transform

    def size(self) -> int | None:
        """Return the number of stored rows, or None if the source is a stream."""
        source = self._source
        if isinstance(source, MapDataset):
            return source.size()
        return source._length() if isinstance(source, IndexedSource) and source._indexed else None

    def get_batch(self, *indices: Any) -> Any:
        """Return the transform of these rows, given as one sequence or as separate arguments.

        Raises:
            IndexError: If an index is negative or too large.
        """
        source: Any = self._source
        if isinstance(source, MapDataset):
            return self._transform(source.get_batch(*indices))
        single = len(indices) == 1 and isinstance(indices[0], Iterable)
        wanted = indices[0] if single and getattr(indices[0], "shape", None) != () else indices
        if (size := self.size()) is None:
            raise TypeError(f"MapDataset: this {source._name} is a stream, and has no indices")
        chosen = checked_indices(wanted, size)
        if self._gathers and len(chosen) and source._regular:
            return _example([array.take(chosen, 0) for array in source._arrays])
        if not len(chosen):
            return self._transform([])
        # Like a direct call of an op, each call draws anew.
        epoch = Epoch.for_query()._replace(draws=seeding.eager_stream(), seeded=False)
        rows = source._stored(chosen, epoch).then(compute_all).evaluate()
        if rows.failure:
            raise rows.failure
        return self._transform(list(map(_example, rows.tuples())))
