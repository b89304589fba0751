"""The datasets that `Dataset`'s methods return."""

from sporeform.dataset.stages.batching import Batch, BatchInfo, BatchSize, ListBatch
from sporeform.dataset.stages.bucketing import Buckets
from sporeform.dataset.stages.caching import Cache
from sporeform.dataset.stages.columns import Project, Rename
from sporeform.dataset.stages.combining import DATASETS, Concat, FlatMap, Zip
from sporeform.dataset.stages.filtering import Filter
from sporeform.dataset.stages.mapping import Map
from sporeform.dataset.stages.ordering import Repeat, Shuffle
from sporeform.dataset.stages.padding import PadInfo
from sporeform.dataset.stages.selecting import Skip, SkipErrors, Take
from sporeform.dataset.stages.splitting import Part, split_sizes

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
