"""What the sources that stream a list of files share: listing, shuffling and sharding."""

import functools
import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from sporeform.core import rules
from sporeform.core.deferred import Array
from sporeform.core.enums import StrChoice
from sporeform.dataset._arguments import NUM_SAMPLES, sharding
from sporeform.dataset._engine.epoch import Epoch
from sporeform.dataset._engine.runs import Run, taken
from sporeform.dataset.sources.base import Source
from sporeform.dataset.stages.ordering import shuffled

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
#: A file's place in the list, its first row to take, and the row to stop at.
Span = tuple[int, int, int]

_ALL_ROWS = 1 << 40
#: A global shuffle holds this many blocks' rows, within these limits.
_SHUFFLE_BLOCKS, _SHUFFLE_ROWS = 64, (10_000, 1 << 18)


class Shuffle(StrChoice):
    """What a file source shuffles: files and rows, only the files, or only each file's rows.

    Examples:
        >>> ds.Shuffle.FILES
        Shuffle.FILES
    """

    GLOBAL = "global"
    FILES = "files"
    INFILE = "infile"


def shuffle_mode(owner: str, shuffle: Any) -> Shuffle | None:
    """Check a ``shuffle`` argument. True and None mean GLOBAL, and False comes back as None."""
    rules.require(owner, "shuffle", shuffle, rules.OrNone(rules.Instance(bool, Shuffle)))
    if isinstance(shuffle, Shuffle):
        return shuffle
    return None if shuffle is False else Shuffle.GLOBAL


def list_files(owner: str, dataset_files: Paths) -> list[str]:
    """Return the sorted, absolute paths of the files that these names and globs stand for."""
    import glob

    rule = rules.Either(rules.FilePath(), rules.Items(rules.FilePath()))
    given = rules.require(owner, "dataset_files", dataset_files, rule)
    paths = []
    for pattern in [given] if isinstance(given, str) else given:
        matches = [pattern] if os.path.isfile(pattern) else glob.glob(pattern, recursive=True)
        files = [os.path.abspath(path) for path in matches if os.path.isfile(path)]
        if not files:
            raise ValueError(f"{owner}: no file matches {pattern!r}")
        paths += files
    return sorted(paths)


class FileSource(Source):
    """Rows read from files, from start to end, in bounded memory.

    A subclass defines `_blocks`, and the `_read` and `_origin` that take its items.
    """

    #: Whether shards are consecutive runs of equally many rows. If not, they get whole files.
    _equal_shards = True
    _sized = False

    def __init__(
        self,
        names: Iterable[str],
        dataset_files: Paths,
        num_samples: int | None,
        workers: int | None,
        shuffle: bool | Shuffle | None,
        num_shards: int | None,
        shard_id: int | None,
    ) -> None:
        super().__init__(names, workers)
        self.dataset_files = list_files(self._name, dataset_files)
        self._limit = rules.require(self._name, "num_samples", num_samples, NUM_SAMPLES) or None
        self._shuffle = shuffle_mode(self._name, shuffle)
        self._shards, self._shard = sharding(self._name, num_shards, shard_id)

    def _blocks(self, path: str) -> Iterator[Array]:
        """Yield one item per row of a file, in arrays that stand for about a megabyte each."""
        raise NotImplementedError

    def _rows_in(self, path: str) -> int:
        return sum(map(len, self._blocks(path)))

    @functools.cached_property
    def _lengths(self) -> list[int]:
        return [self._rows_in(path) for path in self.dataset_files]

    def _spans(self, epoch: Epoch | None) -> list[Span]:
        """Return this shard's parts of the files, in their order for `epoch`, or unshuffled."""
        files = list(range(len(self.dataset_files)))
        by_rows = self._equal_shards and self._shards > 1
        if not by_rows:
            if len(files) < self._shards:
                raise RuntimeError(
                    f"{self._name}: {len(files)} file(s) cannot make {self._shards} shards of "
                    "whole files"
                )
            files = files[self._shard :: self._shards]
        if epoch and self._shuffle in (Shuffle.GLOBAL, Shuffle.FILES):
            order = epoch.stream("files", shared=by_rows).permutation(len(files))
            files = [files[i] for i in order]
        if not by_rows:
            return [(file, 0, _ALL_ROWS) for file in files]
        total = sum(self._lengths)
        missing = -(-total // self._shards)
        start, spans = self._shard * missing % max(total, 1), []
        for file in files * 2:
            stop = min(start + missing, self._lengths[file])
            if start < stop:
                spans.append((file, start, stop))
                missing -= stop - start
            start = max(start - self._lengths[file], 0)
        return spans

    def _count(self) -> int:
        total = sum(min(stop, self._lengths[file]) - at for file, at, stop in self._spans(None))
        return min(total, self._limit or total)

    def _span_runs(self, span: Span, epoch: Epoch) -> Iterator[Run]:
        file, start, stop = span
        position = 0
        for block in self._blocks(self.dataset_files[file]):
            first, last = max(start, position), min(stop, position + len(block))
            if first < last:
                keys = epoch.row_keys(np.arange(first, last) + file * _ALL_ROWS, first)
                yield Run(self, block[first - position : last - position], keys)
            position += len(block)
            if position >= stop:
                return

    def _mixed(self, runs: Iterator[Run], epoch: Epoch, index: int) -> Iterator[Run]:
        if (first := next(runs, None)) is not None:
            size = int(np.clip(len(first) * _SHUFFLE_BLOCKS, *_SHUFFLE_ROWS))
            yield from shuffled(itertools.chain([first], runs), size, epoch.stream("rows", index))

    def _runs(self, epoch: Epoch) -> Iterator[Run]:
        files = (self._span_runs(span, epoch) for span in self._spans(epoch))
        if self._shuffle is Shuffle.INFILE:
            files = (self._mixed(runs, epoch, index) for index, runs in enumerate(files))
        runs = taken(itertools.chain.from_iterable(files), self._limit)
        yield from self._mixed(runs, epoch, 0) if self._shuffle is Shuffle.GLOBAL else runs

    def _settings(self) -> object:
        files = [(os.path.basename(path), os.path.getsize(path)) for path in self.dataset_files]
        return super()._settings(), files, self._limit, self._shuffle, self._shards, self._shard

    def is_shuffled(self) -> bool:
        """Tell whether the order of rows may change from epoch to epoch."""
        return self._shuffle is not None

    def is_sharded(self) -> bool:
        """Tell whether the rows are shared out among several processes."""
        return self._shards > 1
