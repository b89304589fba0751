"""Samplers choose which rows of a source an epoch takes, and in what order."""

import copy
import itertools
import random
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sporeform.core import rules
from sporeform.core.deferred import Array
from sporeform.dataset._arguments import NUM_SAMPLES, one_shot, sharding
from sporeform.dataset._engine.epoch import Epoch
from sporeform.dataset._engine.global_random import Borrower
from sporeform.dataset._engine.runs import row_error

Indices = NDArray[np.int64]


class Candidates(NamedTuple):
    """The rows to choose from."""

    size: int
    #: Returns one column's value for every row.
    column: Callable[[str], Array]


class BuiltinSampler:
    """Base class of all samplers. One of ours defines `_pick`."""

    # Users' subclasses often skip `__init__`.
    num_samples: int | None = None
    child_sampler: "BuiltinSampler | None" = None
    #: Whether epochs may differ in their order, and whether other processes take other rows.
    _shuffles, _shards = True, False

    def __init__(self, num_samples: int | None = None) -> None:
        self.num_samples = self._require("num_samples", num_samples, NUM_SAMPLES)

    def _require(self, name: str, value: Any, rule: rules.Rule) -> Any:
        return rules.require(type(self).__name__, name, value, rule)

    def _error(self, message: str) -> RuntimeError:
        return RuntimeError(f"{type(self).__name__}: {message}")

    def _pick(self, rows: Candidates, epoch: Epoch) -> Indices:
        """Return positions among `rows`. Any beyond `num_samples` are dropped."""
        raise NotImplementedError

    def _wanted(self, available: int) -> int:
        return min(self.num_samples or available, available)

    def _indices(self, rows: Candidates, epoch: Epoch) -> Indices:
        """Return the indices that this sampler and its children give in `epoch`."""
        if self.child_sampler is None:
            return self._pick(rows, epoch)[: self.num_samples or None]
        inner = epoch.branch("child")
        if self._shards:
            inner = inner._replace(order=inner.shared)
        given = self.child_sampler._indices(rows, inner)
        among = Candidates(len(given), lambda name: rows.column(name)[given])
        return given[self._pick(among, epoch)[: self.num_samples or None]]

    def _lineage(self) -> list["BuiltinSampler"]:
        return [self, *(self.child_sampler._lineage() if self.child_sampler else ())]

    def _within(self, indices: Indices, size: int) -> Indices:
        outside = indices[(indices < 0) | (indices >= size)]
        if len(outside):
            raise self._error(f"index {outside[0]} is out of range for {size} rows")
        return indices

    def add_child(self, sampler: "BuiltinSampler") -> None:
        """Choose among the rows that `sampler` gives, instead of among all.

        Examples:
            >>> sampler = ds.SequentialSampler(1, 2)
            >>> sampler.add_child(ds.SubsetSampler([9, 7, 5, 3]))
            >>> data = ds.GeneratorDataset(range(10), "x", sampler=sampler)
            >>> [x.item() for x, in data.create_tuple_iterator(output_numpy=True)]
            [7, 5]
        """
        child = as_sampler("add_child", sampler)
        if self.child_sampler is not None:
            raise self._error("it has a child already")
        if self in child._lineage():
            raise self._error("it cannot be its own child")
        self.child_sampler = child

    def get_child(self) -> "BuiltinSampler | None":
        """Return the sampler that `add_child` was given, if any."""
        return self.child_sampler

    def get_num_samples(self) -> int | None:
        """Return the most rows that it gives, or None if only the source limits them."""
        child = self.child_sampler.get_num_samples() if self.child_sampler else None
        return min(filter(None, [self.num_samples, child]), default=None)

    def is_shuffled(self) -> bool:
        """Tell whether the order may change from epoch to epoch."""
        return any(sampler._shuffles for sampler in self._lineage())

    def is_sharded(self) -> bool:
        """Tell whether the rows are shared out among several processes."""
        return any(sampler._shards for sampler in self._lineage())


class SequentialSampler(BuiltinSampler):
    """Take rows in storage order.

    Args:
        start_index: The first row. By default, 0.
        num_samples: The most rows to take. None or 0 means all.

    Examples:
        >>> data = ds.GeneratorDataset(range(10), "x", sampler=ds.SequentialSampler(8, 5))
        >>> [x.item() for x, in data.create_tuple_iterator(output_numpy=True)]
        [8, 9]
    """

    _shuffles = False

    def __init__(self, start_index: int | None = None, num_samples: int | None = None) -> None:
        super().__init__(num_samples)
        self.start_index: int = self._require("start_index", start_index, NUM_SAMPLES) or 0

    def _pick(self, rows: Candidates, epoch: Epoch) -> Indices:
        start = self.start_index
        if start and start >= rows.size:
            raise self._error(f"start_index {start} is out of range for {rows.size} rows")
        return np.arange(start, start + self._wanted(rows.size - start), dtype=np.int64)


class RandomSampler(BuiltinSampler):
    """Take rows in a new random order in each epoch.

    Args:
        replacement: Whether a row may come more than once.
        num_samples: The most rows to take. An epoch is never longer than the source.

    Examples:
        >>> len(ds.GeneratorDataset(range(10), "x", sampler=ds.RandomSampler(num_samples=4)))
        4
    """

    def __init__(self, replacement: bool = False, num_samples: int | None = None) -> None:
        super().__init__(num_samples)
        self.replacement = self._require("replacement", replacement, rules.FLAG)

    def _pick(self, rows: Candidates, epoch: Epoch) -> Indices:
        rng, count = epoch.stream("order"), self._wanted(rows.size)
        # A few rows of a huge source need no order for all the others.
        if count and (self.replacement or count < rows.size >> 10):
            return rng.numpy().choice(rows.size, count, self.replacement)
        return rng.permutation(rows.size)


class DistributedSampler(BuiltinSampler):
    """Take every `num_shards`-th row of one order, which all processes agree on without a seed.

    Shards wrap around to the first rows, so that all are equally long.

    Args:
        num_shards: How many processes share the rows.
        shard_id: Which of them this is.
        shuffle: Whether each epoch has a new order.
        num_samples: The most rows to take, per shard.
        offset: If 0 or more, the shard that gets the first row; shards then do not wrap around.

    Examples:
        >>> data = ds.GeneratorDataset(range(10), "x", sampler=ds.DistributedSampler(4, 2, False))
        >>> [x.item() for x, in data.create_tuple_iterator(output_numpy=True)]
        [2, 6, 0]
    """

    def __init__(
        self,
        num_shards: int,
        shard_id: int,
        shuffle: bool = True,
        num_samples: int | None = None,
        offset: int = -1,
    ) -> None:
        super().__init__(num_samples)
        self.num_shards: int = self._require("num_shards", num_shards, rules.Int(1))
        self.shard_id: int = self._require("shard_id", shard_id, rules.Int(0, num_shards - 1))
        self.shuffle = self._shuffles = self._require("shuffle", shuffle, rules.FLAG)
        self.offset: int = self._require("offset", offset, rules.Int(-1, num_shards))
        self._shards = num_shards > 1

    def _pick(self, rows: Candidates, epoch: Epoch) -> Indices:
        step = self.num_shards
        if self.offset < 0:
            first, count = self.shard_id, -(-rows.size // step)
        else:
            first = (self.shard_id - self.offset) % step
            count = len(range(first, rows.size, step))
        taken = (np.arange(self._wanted(count), dtype=np.int64) * step + first) % max(rows.size, 1)
        if not self.shuffle:
            return taken
        return epoch.stream("order", shared=self._shards).permutation(rows.size)[taken]


def _vector(owner: str, name: str, given: Any, kinds: str, wanted: str) -> Array:
    """Convert one number, or any iterable of them, to a 1-D array."""
    if hasattr(given, "asnumpy"):
        given = given.asnumpy()
    elif isinstance(given, Iterable) and not isinstance(given, np.ndarray):
        given = list(given)
    array = np.array(given, ndmin=1)
    if array.ndim != 1 or (array.size and array.dtype.kind not in kinds):
        raise TypeError(f"{owner}: {name} must be {wanted}, got {array.dtype} {array.shape}")
    return array


class SubsetSampler(BuiltinSampler):
    """Take the given rows, in the given order.

    Args:
        indices: Any iterable of row numbers.
        num_samples: The most rows to take.

    Examples:
        >>> data = ds.GeneratorDataset(range(10), "x", sampler=ds.SubsetSampler([7, 2]))
        >>> [x.item() for x, in data.create_tuple_iterator(output_numpy=True)]
        [7, 2]
    """

    _shuffles = False

    def __init__(self, indices: Iterable[int], num_samples: int | None = None) -> None:
        super().__init__(num_samples)
        self.indices = _vector(type(self).__name__, "indices", indices, "iu", "integers")

    def _pick(self, rows: Candidates, epoch: Epoch) -> Indices:
        indices = self._within(np.asarray(self.indices, np.int64), rows.size)
        if not self._shuffles:
            return indices
        return indices[epoch.stream("order").permutation(len(indices))]

    def get_num_samples(self) -> int:
        """Return the most rows that it gives."""
        return self._wanted(len(self.indices))


class SubsetRandomSampler(SubsetSampler):
    """Like `SubsetSampler`, but in a new random order in each epoch.

    Examples:
        >>> data = ds.GeneratorDataset(range(10), "x", sampler=ds.SubsetRandomSampler([7, 2]))
        >>> sorted(x.item() for x, in data.create_tuple_iterator(output_numpy=True))
        [2, 7]
    """

    _shuffles = True


class WeightedRandomSampler(BuiltinSampler):
    """Draw rows with chances in proportion to their weights.

    Args:
        weights: One for each row. Rows beyond the last weight are never drawn.
        num_samples: The most rows to take. An epoch is never longer than the source.
        replacement: Whether a row may come more than once. If not, rows of weight 0 come last.

    Examples:
        >>> data = ds.GeneratorDataset(range(3), "x", sampler=ds.WeightedRandomSampler([0, 5, 0]))
        >>> [x.item() for x, in data.create_tuple_iterator(output_numpy=True)]
        [1, 1, 1]
    """

    def __init__(
        self, weights: Iterable[float], num_samples: int | None = None, replacement: bool = True
    ) -> None:
        super().__init__(num_samples)
        self.weights = _vector(type(self).__name__, "weights", weights, "biuf", "numbers")
        self.replacement = self._require("replacement", replacement, rules.FLAG)

    def _pick(self, rows: Candidates, epoch: Epoch) -> Indices:
        weights, count = np.asarray(self.weights, np.float64), self._wanted(rows.size)
        if not (np.isfinite(weights).all() and weights.any() and weights.min() >= 0):
            raise self._error("weights must be finite, none negative, and not all 0")
        if len(weights) > rows.size:
            raise self._error(f"there are {len(weights)} weights for {rows.size} rows")
        rng, weights = epoch.stream("order").numpy(), weights / weights.max()
        if self.replacement:
            return rng.choice(len(weights), count, p=weights / weights.sum())
        if count > len(weights):
            raise self._error(f"{len(weights)} weights cannot give {count} different rows")
        # Rows arrive after exponential waits (Efraimidis and Spirakis, 2006).
        return np.argsort(-weights / rng.exponential(size=len(weights)), kind="stable")


class PKSampler(BuiltinSampler):
    """Take `num_val` random rows of each class. A smaller class repeats its rows.

    Args:
        num_val: The number of rows per class.
        num_class: Must be None, which means all classes.
        shuffle: Whether the classes come in random order.
        class_column: The column that holds the classes.
        num_samples: The most rows to take.

    Examples:
        >>> data = ds.NumpySlicesDataset({"label": [1, 0, 1, 1]}, sampler=ds.PKSampler(2))
        >>> [label.item() for label, in data.create_tuple_iterator(output_numpy=True)]
        [0, 0, 1, 1]
    """

    def __init__(
        self,
        num_val: int,
        num_class: int | None = None,
        shuffle: bool = False,
        class_column: str = "label",
        num_samples: int | None = None,
    ) -> None:
        super().__init__(num_samples)
        if num_class is not None:
            raise NotImplementedError(f"PKSampler: num_class must be None, got {num_class!r}")
        self.num_val: int = self._require("num_val", num_val, rules.Int(1))
        self.shuffle = self._require("shuffle", shuffle, rules.FLAG)
        self.class_column = self._require("class_column", class_column, rules.Instance(str))

    def _pick(self, rows: Candidates, epoch: Epoch) -> Indices:
        labels, rng = rows.column(self.class_column), epoch.stream("order")
        if labels.size != rows.size:
            raise self._error(f"column {self.class_column!r} must hold one value per row")
        mixed = rng.permutation(rows.size)
        labels = labels.reshape(-1)[mixed]
        by_class = mixed[np.argsort(labels, kind="stable")]
        counts = np.unique(labels, return_counts=True)[1][:, None]
        taken = by_class[counts.cumsum(axis=0) - counts + np.arange(self.num_val) % counts]
        return (taken[rng.permutation(len(taken))] if self.shuffle else taken).reshape(-1)


class Sampler(BuiltinSampler):
    """Base class of your own samplers. Define ``__iter__``, which is called for each epoch.

    It can read ``self.dataset_size``, the number of rows to choose from.

    Args:
        num_samples: The most rows to take.

    Examples:
        >>> class Even(ds.Sampler):
        ...     def __iter__(self):
        ...         return iter(range(0, self.dataset_size, 2))
        >>> data = ds.GeneratorDataset(range(5), "x", sampler=Even())
        >>> [x.item() for x, in data.create_tuple_iterator(output_numpy=True)]
        [0, 2, 4]
    """

    dataset_size = 0

    def __iter__(self) -> Iterator[int]:
        raise NotImplementedError(f"{type(self).__name__} must define __iter__")

    def reset(self) -> None:
        """Called after each epoch's indices have been taken. Override it to change any state."""

    def _iterable(self) -> Any:
        return self

    def _pick(self, rows: Candidates, epoch: Epoch) -> Indices:
        self.dataset_size = rows.size
        given = _stand_in(self._iterable()) if epoch.scope.query else self._iterable()

        def take() -> list[int]:
            indices = list(itertools.islice(given, self.num_samples or None))
            if isinstance(given, Sampler):
                given.reset()
            return indices

        name, key = type(given).__name__, epoch.stream("order").key
        try:
            drawn = Borrower(True).call(key, take) if epoch.seeded else take()
            indices = _vector(name, "its indices", drawn, "iu", "integers")
        except Exception as error:
            raise row_error(f"the sampler {name}", error) from error
        return self._within(indices.astype(np.int64), rows.size)


def _stand_in(sampler: Any) -> Any:
    """Copy a user's sampler, so that a query moves none of its counters or generators on."""
    twin = copy.copy(sampler)
    stateful = random.Random, np.random.RandomState, np.random.Generator
    for name, value in getattr(twin, "__dict__", {}).items():
        if isinstance(value, list | dict) or (type(value) is np.ndarray and value.ndim == 1):
            vars(twin)[name] = copy.copy(value)
        elif isinstance(value, stateful) and not isinstance(value, random.SystemRandom):
            vars(twin)[name] = copy.deepcopy(value)
    return twin


class IterSampler(Sampler):
    """Any iterable of indices, as a sampler. It is iterated again for each epoch.

    Examples:
        >>> len(ds.GeneratorDataset(range(5), "x", sampler=ds.IterSampler([3, 1])))
        2
    """

    def __init__(self, sampler: Iterable[int], num_samples: int | None = None) -> None:
        super().__init__(num_samples)
        if one_shot(sampler):
            sampler = list(itertools.islice(sampler, num_samples or None))
        self.sampler = sampler
        self._shuffles = not isinstance(sampler, list | tuple | range | np.ndarray)

    def _iterable(self) -> Any:
        return self.sampler


def as_sampler(owner: str, sampler: Any, num_samples: int | None = None) -> BuiltinSampler:
    """Check a ``sampler`` argument, which may also be an iterable of indices, or one index."""
    if isinstance(sampler, BuiltinSampler):
        return sampler
    if isinstance(sampler, int | np.integer):
        return SubsetSampler([sampler], num_samples)  # type: ignore[list-item]
    if isinstance(sampler, str) or not isinstance(sampler, Iterable):
        raise TypeError(f"{owner}: sampler must be a sampler or an iterable, got {sampler!r}")
    return IterSampler(sampler, num_samples)


def choose_sampler(
    owner: str,
    num_samples: int | None,
    shuffle: bool | None,
    sampler: Any,
    num_shards: int | None,
    shard_id: int | None,
    conflict: type[Exception] = RuntimeError,
) -> BuiltinSampler:
    """Return the sampler that a source's arguments describe.

    Args:
        conflict: The exception for arguments that contradict each other.
    """
    rules.require(owner, "num_samples", num_samples, NUM_SAMPLES)
    rules.require(owner, "shuffle", shuffle, rules.OrNone(rules.FLAG))
    if sampler is not None:
        others = {"shuffle": shuffle, "num_shards": num_shards, "shard_id": shard_id}
        if isinstance(sampler, BuiltinSampler) or conflict is RuntimeError:
            others["num_samples"] = num_samples
        if given := [name for name, value in others.items() if value is not None]:
            raise conflict(f"{owner}: sampler cannot be combined with {' or '.join(given)}")
        return as_sampler(owner, sampler, num_samples)
    shards, shard = sharding(owner, num_shards, shard_id, conflict)
    if num_shards is not None:
        return DistributedSampler(shards, shard, shuffle is not False, num_samples)
    if shuffle is False:
        return SequentialSampler(0, num_samples)
    return RandomSampler(False, num_samples)
