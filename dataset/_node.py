"""What sources and stages define, and iterators rely on."""

import functools
from collections import Counter
from collections.abc import Iterator, Sequence

from sporeform.core import seeding
from sporeform.dataset._engine.epoch import Epoch
from sporeform.dataset._engine.runs import Run


class Node:
    """One dataset in a pipeline's tree. A subclass defines `_names`, `_runs` and `_count`."""

    #: The datasets that this one reads.
    children: Sequence["Node"] = ()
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

    def _nodes(self) -> Iterator["Node"]:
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
