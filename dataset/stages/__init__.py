"""The datasets that `Dataset`'s methods return."""

from sporeform.dataset.stages.batching import Batch
from sporeform.dataset.stages.columns import Project
from sporeform.dataset.stages.mapping import Map
from sporeform.dataset.stages.ordering import Repeat, Shuffle

__all__ = ["Batch", "Map", "Project", "Repeat", "Shuffle"]
