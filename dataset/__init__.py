"""Datasets: sources, stages and iterators. This package is also ``mindspore.dataset``."""

from typing import TYPE_CHECKING

from sporeform.core.imports import on_demand
from sporeform.dataset import config
from sporeform.dataset._dataset import Dataset
from sporeform.dataset.sources.classics import Cifar10Dataset, Cifar100Dataset, MnistDataset
from sporeform.dataset.sources.generator import GeneratorDataset
from sporeform.dataset.sources.image_folder import ImageFolderDataset

if TYPE_CHECKING:
    from sporeform import audio, text, transforms, vision

__all__ = [
    "Cifar10Dataset",
    "Cifar100Dataset",
    "Dataset",
    "GeneratorDataset",
    "ImageFolderDataset",
    "MnistDataset",
    "audio",
    "config",
    "text",
    "transforms",
    "vision",
]
__getattr__ = on_demand(
    globals(), {name: f"sporeform.{name}" for name in ("audio", "text", "transforms", "vision")}
)
