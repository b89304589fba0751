"""Put a pipeline's stages on top of other rows."""

import copy
from collections.abc import Iterable

from sporeform.dataset import Dataset


def peeled(dataset: Dataset, kinds: tuple[type, ...]) -> tuple[Dataset, list[Dataset]]:
    """Take off the last stages that are of these kinds. Return the rest, and those in order."""
    stages: list[Dataset] = []
    while isinstance(dataset, kinds):
        stages.insert(0, dataset)
        dataset = dataset.children[0]
    return dataset, stages


def grafted(base: Dataset, stages: Iterable[Dataset]) -> Dataset:
    """Return copies of `stages` that read `base`, and draw as they did in their own pipeline."""
    for stage in stages:
        twin = copy.copy(stage)
        twin.children, vars(twin)["_depth"] = (base,), stage._depth
        base = twin
    return base
