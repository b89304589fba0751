"""The base class of all datasets: the methods that users call."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from sporeform.core import seeding
from sporeform.core.chain import Transform
from sporeform.dataset._arguments import Names
from sporeform.dataset._engine.epoch import Epoch
from sporeform.dataset._engine.runs import Run
from sporeform.dataset.iterators import DictIterator, TupleIterator

if TYPE_CHECKING:
    from sporeform import text


class Dataset:
    """A description of rows with named columns. Each stage returns a new dataset.

    A subclass defines `_names`, `_runs` and `_count`.
    """

    #: The datasets that this one reads.
    children: Sequence["Dataset"] = ()
    #: How many threads compute this dataset's runs.
    _workers = 1
    #: The setting of the seed that the epochs so far were made under, and their number.
    _epochs = (0, 0)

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

    @property
    def _depth(self) -> int:
        return 1 + max((child._depth for child in self.children), default=0)

    def _next_epoch(self) -> tuple[int | None, int]:
        """Return the seed, and the index of the epoch that starts now."""
        seed = seeding.current
        index = self._epochs[1] if self._epochs[0] == seed.setting else 0
        self._epochs = seed.setting, index + 1
        return seed.value, index

    def map(
        self,
        operations: Transform | Sequence[Transform],
        input_columns: Names | None = None,
        output_columns: Names | None = None,
        column_order: Names | None = None,
        num_parallel_workers: int | None = None,
        **kwargs: Any,
    ) -> "Dataset":
        """Apply ops and functions, in order, to each row.

        Args:
            operations: An op or a function, or a list of them. A function gets one array per
                column, and returns a tuple for several.
            input_columns: The columns to pass. By default, the first.
            output_columns: The names of the results. By default, those of the inputs.
            column_order: The columns to keep afterwards, in order. By default, all.
            num_parallel_workers: How many threads may work. With 1, functions see rows in order.
            **kwargs: MindSpore's further settings.

        Examples:
            >>> data = ds.GeneratorDataset([1, 2], "x", shuffle=False).map(lambda x: 10 * x)
            >>> [x.item() for x, in data.create_tuple_iterator(output_numpy=True)]
            [10, 20]
        """
        mapped = stages.Map(self, operations, input_columns, output_columns, num_parallel_workers)
        return mapped if column_order is None else stages.Project(mapped, column_order)

    def batch(
        self,
        batch_size: int,
        drop_remainder: bool = False,
        num_parallel_workers: int | None = None,
        **kwargs: Any,
    ) -> "Dataset":
        """Stack consecutive rows, which must agree in shape and type.

        Args:
            batch_size: The number of rows in a batch.
            drop_remainder: Whether to leave out a last, shorter batch.
            num_parallel_workers: How many threads may work, if more than for earlier stages.

        Examples:
            >>> data = ds.GeneratorDataset([1, 2, 3], "x", shuffle=False).batch(2)
            >>> [x.tolist() for x, in data.create_tuple_iterator(output_numpy=True)]
            [[1, 2], [3]]
        """
        return stages.Batch(self, batch_size, drop_remainder, num_parallel_workers, **kwargs)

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
        return TupleIterator(dataset, self._next_epoch, num_epochs, output_numpy)

    def create_dict_iterator(
        self, num_epochs: int = -1, output_numpy: bool = False, do_copy: bool = True
    ) -> DictIterator:
        """Like `create_tuple_iterator`, but each row is a dict from column name to value."""
        return DictIterator(self, self._next_epoch, num_epochs, output_numpy)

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
        return self._count()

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
        self._parent, self.children, self._workers = parent, (parent,), parent._workers

    def _names(self) -> tuple[str, ...]:
        return self._parent._names()

    def _count(self) -> int:
        return self._parent._count()


# The stages derive from the classes above.
from sporeform.dataset import stages  # noqa: E402
