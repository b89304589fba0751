"""The methods of `Dataset` that run it."""

import os
from typing import TYPE_CHECKING, Any

from sporeform.core import rules
from sporeform.dataset._arguments import Names
from sporeform.dataset._queries import Queries
from sporeform.dataset.iterators import DictIterator, TupleIterator

if TYPE_CHECKING:
    from sporeform import text
    from sporeform.bridges.pytorch import TorchDataset


class Outputs(Queries):
    """Where rows can go: to iterators, other libraries, files, vocabularies and the profiler.

    `Dataset` is the only subclass. Methods that need it to be one take ``self: Any``.
    """

    def create_tuple_iterator(
        self: Any,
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

    def __iter__(self) -> TupleIterator:
        return self.create_tuple_iterator(num_epochs=1)

    def reset(self) -> None:
        """Do nothing: each new iterator starts the next epoch by itself."""

    def to_torch(self: Any, shard: bool = True) -> "TorchDataset":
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

    def to_ray(self: Any, **options: Any) -> Any:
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

    def profile(self: Any, seconds: float = 2) -> None:
        """Print the time of each stage and op, what fused, and the bottleneck.

        It runs on this thread for one epoch, or about `seconds`, and uses up no epoch or draw.

        Examples:
            >>> ds.NumpySlicesDataset([1, 2]).map(abs).profile()
            Timed 2 × row on one thread: ...
            Bottleneck: ...
        """
        from sporeform.dataset._profiling import report

        print(report(self, rules.require("profile", "seconds", seconds, rules.Real(0))))
