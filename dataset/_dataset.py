"""The base class of all datasets, with the methods that add a stage."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sporeform.core import rules, seeding
from sporeform.core.chain import Transform
from sporeform.core.deferred import Array
from sporeform.dataset import config
from sporeform.dataset._arguments import Names
from sporeform.dataset._outputs import Outputs


class Dataset(Outputs):
    """A description of rows with named columns. Each stage returns a new dataset."""

    children: Sequence["Dataset"]

    def _parts_at(self, chosen: list[Array], seed: int) -> list["Dataset"]:
        """Return the datasets of the rows at these positions, in the order that `seed` gives."""
        return [stages.Part(self, places, seed) for places in chosen]

    def map(
        self,
        operations: Transform | Sequence[Transform],
        input_columns: Names | None = None,
        output_columns: Names | None = None,
        column_order: Names | None = None,
        num_parallel_workers: int | None = None,
        python_multiprocessing: bool = False,
        max_rowsize: int | Sequence[int] | None = 16,
        cache: Any = None,
        callbacks: None = None,
        offload: bool | None = None,
    ) -> "Dataset":
        """Apply ops and functions, in order, to each row.

        Args:
            operations: An op or a function, or a list of them. A function gets one array per
                column, and returns a tuple for several.
            input_columns: The columns to pass. By default, the first.
            output_columns: The names of the results. By default, those of the inputs.
            column_order: The columns to keep afterwards, in order. By default, all.
            num_parallel_workers: How many workers may run. With 1, functions see rows in order.
            python_multiprocessing: Whether functions run in processes, instead of threads.
            max_rowsize: Has no effect, and nor have `cache` and `offload`.
            callbacks: Not supported.

        Examples:
            >>> data = ds.GeneratorDataset([1, 2], "x", shuffle=False).map(lambda x: 10 * x)
            >>> [x.item() for x, in data.create_tuple_iterator(output_numpy=True)]
            [10, 20]
        """
        if callbacks:
            raise NotImplementedError("map: callbacks are not supported")
        workers = num_parallel_workers, python_multiprocessing
        mapped = stages.Map(self, operations, input_columns, output_columns, *workers)
        return mapped if column_order is None else mapped.project(column_order)

    def batch(
        self,
        batch_size: "stages.BatchSize",
        drop_remainder: bool = False,
        num_parallel_workers: int | None = None,
        per_batch_map: Callable[..., Any] | None = None,
        input_columns: Names | None = None,
        output_columns: Names | None = None,
        column_order: Names | None = None,
        pad_info: "stages.PadInfo | None" = None,
        python_multiprocessing: bool = False,
        max_rowsize: int | Sequence[int] | None = 16,
    ) -> "Dataset":
        """Stack consecutive rows, which must agree in shape and type.

        Args:
            batch_size: The number of rows in a batch, or a function from a `BatchInfo` to it.
            drop_remainder: Whether to leave out a last, shorter batch.
            num_parallel_workers: How many workers may run, if more than for earlier stages.
            per_batch_map: Runs before stacking. It gets a list of rows for each input column, then
                a `BatchInfo`. For each output it returns such a list, or the finished array.
            input_columns: The columns to pass to it. By default, all.
            pad_info: As for `padded_batch`.

        The other arguments are `map`'s, for `per_batch_map`.

        Examples:
            >>> data = ds.GeneratorDataset([1, 2, 3], "x", shuffle=False).batch(2)
            >>> [x.tolist() for x, in data.create_tuple_iterator(output_numpy=True)]
            [[1, 2], [3]]
        """
        basics = self, batch_size, drop_remainder, num_parallel_workers
        extras = per_batch_map, input_columns, output_columns, pad_info
        if all(extra is None for extra in extras):
            batched = stages.Batch(*basics)
        else:
            batched = stages.ListBatch(*basics, *extras, python_multiprocessing)
        return batched if column_order is None else batched.project(column_order)

    def padded_batch(
        self,
        batch_size: "stages.BatchSize",
        drop_remainder: bool = False,
        num_parallel_workers: int | None = None,
        pad_info: "stages.PadInfo | None" = None,
    ) -> "Dataset":
        """Like `batch`, but first pad rows at the end of each axis.

        Args:
            pad_info: Maps each column to pad to ``(shape, value)``. A shape or extent of None is
                the batch's largest, and a smaller one truncates. ``{}`` pads all with zeros.

        Examples:
            >>> data = ds.NumpySlicesDataset({"x": [[1], [2, 3]]}, shuffle=False)
            >>> [x.asnumpy().tolist() for x, in data.padded_batch(2, pad_info={"x": ([3], -1)})]
            [[[1, -1, -1], [2, 3, -1]]]
        """
        return self.batch(batch_size, drop_remainder, num_parallel_workers, pad_info=pad_info)

    def bucket_batch_by_length(
        self,
        column_names: Names,
        bucket_boundaries: Sequence[int],
        bucket_batch_sizes: Sequence[int],
        element_length_function: Callable[..., int] | None = None,
        pad_info: "stages.PadInfo | None" = None,
        pad_to_bucket_boundary: bool = False,
        drop_remainder: bool = False,
    ) -> "Dataset":
        """Batch rows of similar length together, and pad them.

        Args:
            column_names: The columns that give a row's length.
            bucket_boundaries: The rising lengths at which each further bucket starts.
            bucket_batch_sizes: The batch size of each bucket; one more than the boundaries.
            element_length_function: By default, the length is the one column's first extent.
            pad_info: As for `padded_batch`. By default, all columns are padded with zeros.
            pad_to_bucket_boundary: Whether an extent of None is the bucket's greatest length.
            drop_remainder: Whether to leave out each bucket's last, shorter batch.

        Examples:
            >>> data = ds.NumpySlicesDataset({"x": [[1], [2, 3, 4], [5, 6]]}, shuffle=False)
            >>> [x.asnumpy().tolist() for x, in data.bucket_batch_by_length(["x"], [3], [2, 2])]
            [[[1, 0], [5, 6]], [[2, 3, 4]]]
        """
        buckets = column_names, bucket_boundaries, bucket_batch_sizes, element_length_function
        return stages.Buckets(self, *buckets, pad_info, pad_to_bucket_boundary, drop_remainder)

    def filter(
        self,
        predicate: Callable[..., Any],
        input_columns: Names | None = None,
        num_parallel_workers: int | None = None,
    ) -> "Dataset":
        """Keep the rows for which `predicate` is true of `input_columns`, by default of all.

        Examples:
            >>> len(ds.NumpySlicesDataset([1, 2, 3]).filter(lambda x: x > 1))
            2
        """
        return stages.Filter(self, predicate, input_columns, num_parallel_workers)

    def take(self, count: int = -1) -> "Dataset":
        """Keep the first `count` rows, or all for -1."""
        return stages.Take(self, count)

    def skip(self, count: int) -> "Dataset":
        """Leave out the first `count` rows. A random-access source does not read them."""
        return stages.Skip(self, count)

    def skip_errors(self, limit: int) -> "Dataset":
        """Leave out up to `limit` failing rows per epoch, and log each one's origin and cause.

        The size stays that of the input. Put it before `batch`, or it leaves out whole batches.

        Examples:
            >>> data = ds.NumpySlicesDataset(["1", "?"]).map(lambda x: int(x)).skip_errors(1)
            >>> [x.item() for x, in data.create_tuple_iterator(output_numpy=True)]
            [1]
        """
        return stages.SkipErrors(self, limit)

    def cache(self, max_bytes: int | None = None) -> "Dataset":
        """Keep the rows so far in memory. Their order, and later random ops, stay fresh.

        Args:
            max_bytes: The budget; rows that do not fit are computed each time. By default, a
                quarter of the machine's or the container's memory, and at most 4 GiB.

        Raises:
            ValueError: After a random op, or after a batch of shuffled rows.

        Examples:
            >>> calls = []
            >>> data = ds.NumpySlicesDataset([1, 2]).map(lambda x: calls.append(x) or x).cache()
            >>> len(list(data) + list(data)), len(calls)
            (4, 2)
        """
        return stages.Cache(self, max_bytes)

    def split(self, sizes: Sequence[float], randomize: bool = True) -> tuple["Dataset", ...]:
        """Divide the rows into parts that never overlap, in any epoch or process.

        Args:
            sizes: The number of rows in each part, or its share of them.
            randomize: Whether rows are dealt at random, by the current seed, instead of in order.

        Examples:
            >>> [len(part) for part in ds.NumpySlicesDataset(np.arange(10)).split([0.8, 0.2])]
            [8, 2]
        """
        rules.require("split", "randomize", randomize, rules.FLAG)
        if self.is_sharded():
            raise RuntimeError("split: the dataset is sharded; split it first, then use_sampler")
        total, seed = self._count(), config.get_seed()
        ends = np.cumsum(stages.split_sizes(sizes, total))
        order = seeding.root_stream(seed).permutation(total) if randomize else np.arange(total)
        return tuple(self._parts_at(np.split(order, ends[:-1]), seed))

    def zip(self, datasets: "Dataset | Sequence[Dataset]") -> "Dataset":
        """Put the columns of one or more other datasets after these, up to the shortest's end."""
        return stages.Zip([self, *_several("zip", datasets)])

    def concat(self, datasets: "Dataset | Sequence[Dataset]") -> "stages.Concat":
        """Go on with the rows of one or more datasets that have the same columns, as ``+`` does."""
        return stages.Concat([self, *_several("concat", datasets)])

    __add__ = concat

    def flat_map(self, func: Callable[..., "Dataset"]) -> "Dataset":
        """Replace each row by the rows of the dataset that `func` makes of its columns.

        Examples:
            >>> len(ds.NumpySlicesDataset([[1, 2], [3, 4]]).flat_map(ds.NumpySlicesDataset))
            4
        """
        return stages.FlatMap(self, func)

    def apply(self, apply_func: Callable[["Dataset"], "Dataset"]) -> "Dataset":
        """Return ``apply_func(self)``, which must be a dataset."""
        result = rules.require("apply", "apply_func", apply_func, rules.FUNCTION)(self)
        return rules.require("apply", "its result", result, rules.Instance(Dataset))

    def rename(self, input_columns: Names, output_columns: Names) -> "Dataset":
        """Give columns new names. They keep their positions."""
        return stages.Rename(self, input_columns, output_columns)

    def shuffle(self, buffer_size: int) -> "Dataset":
        """Draw each row at random from a sliding buffer of `buffer_size` rows."""
        return stages.Shuffle(self, buffer_size)

    def repeat(self, count: int | None = None) -> "Dataset":
        """Go through the rows `count` times in each epoch, or without end for None or -1."""
        return stages.Repeat(self, count)

    def project(self, columns: Names) -> "Dataset":
        """Keep only these columns, in this order."""
        return stages.Project(self, columns)


class Stage(Dataset):
    """A dataset made from one other, with its columns and size unless a subclass says otherwise."""

    def __init__(self, parent: Dataset) -> None:
        self.children, self._workers, self._endless = (parent,), parent._workers, parent._endless
        self._sized = self._sized and parent._sized

    @property
    def _parent(self) -> Dataset:
        return self.children[0]

    def _names(self) -> tuple[str, ...]:
        return self._parent._names()

    def _count(self) -> int:
        return self._parent._count()


def _several(owner: str, datasets: Dataset | Sequence[Dataset]) -> Sequence[Dataset]:
    listed = [datasets] if isinstance(datasets, Dataset) else datasets
    return rules.require(owner, "datasets", listed, stages.DATASETS)


def zip(datasets: Sequence[Dataset]) -> Dataset:
    """Put the columns of two or more datasets side by side, up to the shortest's end.

    Examples:
        >>> x, y = ds.NumpySlicesDataset({"x": [1, 2]}), ds.NumpySlicesDataset({"y": [3]})
        >>> ds.zip((x, y)).get_col_names(), len(ds.zip((x, y)))
        (['x', 'y'], 1)
    """
    rule = rules.Where(stages.DATASETS, lambda given: len(given) > 1, "at least two")
    return stages.Zip(rules.require("zip", "datasets", datasets, rule))


# The stages derive from the classes above.
from sporeform.dataset import stages  # noqa: E402
