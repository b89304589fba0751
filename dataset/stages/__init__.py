"""The datasets that `Dataset`'s methods return."""

from sporeform.dataset.stages.batching import Batch, BatchInfo, BatchSize, Buckets, ListBatch
from sporeform.dataset.stages.caching import Cache
from sporeform.dataset.stages.columns import Project, Rename
from sporeform.dataset.stages.combining import DATASETS, Concat, FlatMap, Zip
from sporeform.dataset.stages.mapping import Map
from sporeform.dataset.stages.ordering import Repeat, Shuffle
from sporeform.dataset.stages.padding import PadInfo
from sporeform.dataset.stages.selecting import Filter, Part, Skip, SkipErrors, Take, split_sizes

__all__ = [
    "DATASETS",
    "Batch",
    "BatchInfo",
    "BatchSize",
    "Buckets",
    "Cache",
    "Concat",
    "Filter",
    "FlatMap",
    "ListBatch",
    "Map",
    "PadInfo",
    "Part",
    "Project",
    "Rename",
    "Repeat",
    "Shuffle",
    "Skip",
    "SkipErrors",
    "Take",
    "Zip",
    "split_sizes",
]
