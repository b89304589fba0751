"""The base class of all datasets: the methods that users call."""

import builtins
import functools
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from sporeform.core import rules, seeding
from sporeform.core.chain import Transform
from sporeform.core.deferred import Array
from sporeform.core.operation import Values
from sporeform.dataset import config
from sporeform.dataset._arguments import FUNCTION, Names
from sporeform.dataset._engine.epoch import Epoch
from sporeform.dataset._engine.global_random import without_loan
from sporeform.dataset._engine.hosting import computed
from sporeform.dataset._engine.runs import Run
from sporeform.dataset.iterators import DictIterator, TupleIterator

if TYPE_CHECKING:
    from sporeform import text
    from sporeform.bridges.pytorch import TorchDataset

_ESTIMATE_ROWS = 16


class Dataset:
    """A description of rows with named columns. Each stage returns a new dataset.

    A subclass defines `_names`, `_runs` and `_count`.
    """

    #: The datasets that this one reads.
    children: Sequence["Dataset"] = ()
    #: How many threads compute this dataset's runs.
    _workers = 1
    #: Whether an epoch never ends, and whether its size is known without reading rows.
    _endless, _sized = False, True
    #: Whether this stage itself changes the order of rows from epoch to epoch.
    _shuffles = False
    #: How many of its input's next rows each row holds; 0 if there is no such rule.
    _stride = 0
    #: The setting of the seed under which it was last iterated, and the coming epoch.
    _epochs: tuple[int, int | None, int] = (-1, None, 0)
    _rows_run: int | None = None

    def _names(self) -> tuple[str, ...]:
        """Return the column names. An unknown column in a stage is a RuntimeError here."""
        raise NotImplementedError

    def _runs(self, epoch: Epoch) -> Iterator[Run]:
        """Yield one epoch's rows, doing as little of their work as possible."""
        raise NotImplementedError

    def _count(self) -> int:
        """Return the number of rows in an epoch, without using one up."""
        raise NotImplementedError

    def _settings(self) -> object:
        """Return the arguments that decide this dataset's rows, to tell pipelines apart."""
        return None

    def _ops_seen(self, column: str) -> Counter[str]:
        """Count the ops of each class that have made `column`, so that later ones draw anew."""
        return self.children[0]._ops_seen(column) if self.children else Counter()

    def _start(self, epoch: Epoch) -> None:
        """Set up what must exist before the epoch's threads do."""

    @functools.cached_property
    def _depth(self) -> int:
        return 1 + max((child._depth for child in self.children), default=0)

    def _nodes(self) -> Iterator["Dataset"]:
        """Yield every dataset of the pipeline, each after its inputs."""
        for child in self.children:
            yield from child._nodes()
        yield self

    def _coming_epoch(self) -> tuple[int | None, int]:
        """Return the seed and the index of the next epoch. Setting the seed starts over."""
        seed = seeding.current
        return self._epochs[1:] if self._epochs[0] == seed.setting else (seed.value, 0)

    def _set_coming_epoch(self, seed: int | None, index: int) -> None:
        self._epochs = seeding.current.setting, seed, index

    def _count_by_running(self) -> int:
        # Before Python 3.12, `cached_property` would hold a lock that users' code may need.
        if self._rows_run is None:
            self._names()
            runs = self._runs(Epoch.for_query()._replace(once=self._endless))
            self._rows_run = sum(map(len, runs))
        return self._rows_run

    def _peek(self, count: int) -> list[Values]:
        """Return the first rows of an epoch that does not count."""
        self._names()
        epoch, found = Epoch.for_query(inline=True), []
        for _, rows in computed(self._runs(epoch), 1, epoch):
            found += rows.tuples()
            if len(found) == count:
                break
        return found

    @functools.cached_property
    def _first_layout(self) -> list[tuple[tuple[int, ...], np.dtype[Any]]]:
        arrays = (np.asarray(value) for row in self._peek(1) for value in row)
        return [
            (a.shape, np.dtype(a.dtype.kind) if a.dtype.kind in "SU" else a.dtype) for a in arrays
        ]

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

    def profile(self, seconds: float = 2) -> None:
        """Print the time of each stage and op, what fused, and the bottleneck.

        It runs on this thread for one epoch, or about `seconds`, and uses up no epoch or draw.

        Examples:
            >>> ds.NumpySlicesDataset([1, 2]).map(abs).profile()
            Timed 2 × row on one thread: ...
            Bottleneck: ...
        """
        from sporeform.dataset._profiling import report

        print(report(self, rules.require("profile", "seconds", seconds, rules.Real(0))))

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
        result = rules.require("apply", "apply_func", apply_func, FUNCTION)(self)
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

    def build_vocab(
        self,
        columns: str | list[str] | None = None,
        freq_range: tuple[int | None, int | None] | None = None,
        top_k: int | None = None,
        special_tokens: list[str] | None = None,
        special_first: bool = True,
    ) -> "text.Vocab":
        """Number this dataset's tokens, as ``text.Vocab.from_dataset`` does.

        Examples:
            >>> ds.GeneratorDataset(["b", "a", "b"], "word").build_vocab().vocab()
            {'b': 0, 'a': 1}
        """
        from sporeform.text import Vocab

        return Vocab.from_dataset(self, columns, freq_range, top_k, special_tokens, special_first)

    def build_sentencepiece_vocab(
        self,
        columns: list[str],
        vocab_size: int,
        character_coverage: float,
        model_type: "text.SentencePieceModel",
        params: dict[str, str],
    ) -> "text.SentencePieceVocab":
        """Train a model on this dataset, as ``text.SentencePieceVocab.from_dataset`` does."""
        from sporeform.text import SentencePieceVocab

        return SentencePieceVocab.from_dataset(
            self, columns, vocab_size, character_coverage, model_type, params
        )

    def create_tuple_iterator(
        self,
        columns: Names | None = None,
        num_epochs: int = -1,
        output_numpy: bool = False,
        do_copy: bool = True,
    ) -> TupleIterator:
        """Return an iterator over rows as lists. Each ``for`` loop over it takes one epoch.

        Args:
            columns: The columns to give, in order. By default, all.
            num_epochs: How many epochs it may give; -1 for any number.
            output_numpy: Whether to give NumPy arrays instead of Tensors.
            do_copy: Has no effect: a row is never overwritten while you hold it.
        """
        dataset = self if columns is None else self.project(columns)
        return TupleIterator(dataset, self, num_epochs, output_numpy)

    def create_dict_iterator(
        self, num_epochs: int = -1, output_numpy: bool = False, do_copy: bool = True
    ) -> DictIterator:
        """Like `create_tuple_iterator`, but each row is a dict from column name to value."""
        return DictIterator(self, self, num_epochs, output_numpy)

    def to_torch(self, shard: bool = True) -> "TorchDataset":
        """Return a PyTorch ``IterableDataset``, whose rows are tuples of tensors.

        A DataLoader's workers share the rows out. It needs ``sporeform[torch]``.

        Args:
            shard: Whether the ranks of ``torch.distributed`` also do, if the source has no shards.

        Examples:
            >>> list(ds.NumpySlicesDataset([7, 7]).batch(2).to_torch())  # doctest: +SKIP
            [(tensor([7, 7]),)]
        """
        from sporeform.bridges.pytorch import TorchDataset

        return TorchDataset(self, rules.require("to_torch", "shard", shard, rules.FLAG))

    def to_ray(self, **options: Any) -> Any:
        """Return the next epoch as a ``ray.data.Dataset``, whose workers read and map the rows.

        It needs ``sporeform[ray]``.

        Args:
            options: For ``ray.data.read_datasource``, such as ``override_num_blocks``.

        Raises:
            ValueError: If the source is not random-access, or a stage cannot be distributed.

        Examples:
            >>> ds.NumpySlicesDataset({"x": [-7]}).map(abs).to_ray().take()  # doctest: +SKIP
            [{'x': 7}]
        """
        from sporeform.bridges.ray_data import to_ray

        return to_ray(self, options)

    def save(
        self, file_name: str | os.PathLike[str], num_files: int = 1, file_type: str = "mindrecord"
    ) -> None:
        """Store one epoch as MindRecord files, which appear only when all rows are written.

        Numbers widen to int32, int64, float32 or float64, except that 1-D uint8 is stored as
        bytes. In column names, each character but an ASCII letter or digit becomes "_".

        Args:
            file_name: A path that does not exist yet.
            num_files: How many files share the rows. Each of several has its number appended.
            file_type: Only "mindrecord".

        Examples:
            >>> ds.GeneratorDataset([1, 2, 3], "x").save("numbers.mindrecord")
            >>> sporeform.mindrecord.FileReader("numbers.mindrecord").len()
            3
        """
        from sporeform.dataset.records.saving import save

        rows = self.create_tuple_iterator(num_epochs=1, output_numpy=True)
        save(rows, self._names(), file_name, num_files, file_type)

    def get_dataset_size(self) -> int:
        """Return the number of rows, or batches, in an epoch."""
        return without_loan(self._count)

    def get_batch_size(self) -> int:
        """Return the size of the last `batch`: 1 if there is none, -1 if a function decides."""
        return self.children[0].get_batch_size() if self.children else 1

    def get_repeat_count(self) -> int:
        """Return the count of the last `repeat`: 1 if there is none, -1 if it is endless."""
        return self.children[0].get_repeat_count() if self.children else 1

    def output_shapes(self, estimate: bool = False) -> list[list[int | None]]:
        """Return the shapes of the first row's columns.

        Args:
            estimate: Whether to look at a few more rows, and give None for extents that vary.

        Examples:
            >>> ds.NumpySlicesDataset([[1], [2, 3]]).output_shapes(estimate=True)
            [[None]]
        """
        if not rules.require("output_shapes", "estimate", estimate, rules.FLAG):
            return [list(shape) for shape, _ in self._first_layout]
        shapes = []
        for column in builtins.zip(*self._peek(_ESTIMATE_ROWS), strict=True):
            if len(set(map(np.ndim, column))) > 1:
                raise RuntimeError("output_shapes: the rows of a column differ in rank")
            extents = builtins.zip(*map(np.shape, column), strict=True)
            shapes.append([found[0] if len(set(found)) == 1 else None for found in extents])
        return shapes

    def output_types(self) -> list[np.dtype[Any]]:
        """Return the NumPy types of the first row's columns."""
        return [dtype for _, dtype in self._first_layout]

    def num_classes(self) -> int | None:
        """Return the source's number of classes, or None if it does not know it."""
        return self.children[0].num_classes() if self.children else None

    def get_class_indexing(self) -> dict[str, int]:
        """Return the source's label for each class name, if it has names."""
        return self.children[0].get_class_indexing() if self.children else {}

    def is_shuffled(self) -> bool:
        """Tell whether the order of rows may change from epoch to epoch."""
        return self._shuffles or any(child.is_shuffled() for child in self.children)

    def is_sharded(self) -> bool:
        """Tell whether the rows are shared out among several processes."""
        return any(child.is_sharded() for child in self.children)

    def reset(self) -> None:
        """Do nothing: each new iterator starts the next epoch by itself."""

    def get_col_names(self) -> list[str]:
        """Return the names of the columns."""
        return list(self._names())

    def __iter__(self) -> TupleIterator:
        return self.create_tuple_iterator(num_epochs=1)

    def __len__(self) -> int:
        return self.get_dataset_size()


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
