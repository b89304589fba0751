"""Lines of text files."""

from collections.abc import Iterator
from typing import Any

from sporeform.core import textfiles
from sporeform.core.deferred import Array
from sporeform.dataset._engine.rows import Rows
from sporeform.dataset._engine.runs import objects
from sporeform.dataset.sources.files import FileSource, Paths, Shuffle


class TextFileDataset(FileSource):
    """One string, in the column ``text``, for each line of UTF-8 files that is not empty.

    The files are streamed, so they may be larger than memory.

    Args:
        dataset_files: A path or a glob, or a list of them. The files are taken in sorted order.
        num_samples: How many rows to take at most, in each shard.
        num_parallel_workers: How many threads may work.
        shuffle: False, or a member of `Shuffle`.
        num_shards: Into how many equal runs of consecutive lines to divide the rows.
        shard_id: Which of those to read.
        cache: Has no effect.

    Examples:
        >>> with open("lines.txt", "w") as file:
        ...     print("one", "", "two", sep="\\n", file=file)
        >>> data = ds.TextFileDataset("lines.txt", shuffle=False)
        >>> [line.item() for line, in data.create_tuple_iterator(output_numpy=True)]
        ['one', 'two']
    """

    def __init__(
        self,
        dataset_files: Paths,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | Shuffle | None = Shuffle.GLOBAL,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        super().__init__(
            ["text"],
            dataset_files,
            num_samples,
            num_parallel_workers,
            shuffle,
            num_shards,
            shard_id,
        )
        self._numbers = {path: number for number, path in enumerate(self.dataset_files)}

    # The text package is imported when first used, so that other pipelines do not wait for it.
    def _blocks(self, path: str) -> Iterator[Array]:
        from sporeform.text._encoded import pack_lines

        for first_line, block in textfiles.blocks(self._name, path):
            yield objects(pack_lines(block, self._numbers[path], first_line))

    def _read(self, items: Array) -> Rows:
        from sporeform.text._encoded import unpack_lines

        return Rows([unpack_lines(items.tolist())], len(items))

    def _origin(self, item: bytes) -> str:
        from sporeform.text._encoded import line_origin

        file, line = line_origin(item)
        return f"{self.dataset_files[file]}, line {line}"
