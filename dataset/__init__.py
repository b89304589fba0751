"""Datasets: sources, stages and iterators. This package is also ``mindspore.dataset``."""

from typing import TYPE_CHECKING

from sporeform.core.imports import on_demand
from sporeform.dataset import config, samplers
from sporeform.dataset._dataset import Dataset, zip
from sporeform.dataset.config import ErrorSamplesMode, get_seed, set_seed
from sporeform.dataset.iterators import DictIterator, TupleIterator
from sporeform.dataset.map_dataset import Example, MapDataset, Stack
from sporeform.dataset.samplers import (
    BuiltinSampler,
    DistributedSampler,
    IterSampler,
    PKSampler,
    RandomSampler,
    Sampler,
    SequentialSampler,
    SubsetRandomSampler,
    SubsetSampler,
    WeightedRandomSampler,
)
from sporeform.dataset.schema import Schema
from sporeform.dataset.sources.arrays import NumpySlicesDataset, PaddedDataset, RandomDataset
from sporeform.dataset.sources.classics import (
    Cifar10Dataset,
    Cifar100Dataset,
    FashionMnistDataset,
    KMnistDataset,
    MnistDataset,
)
from sporeform.dataset.sources.csv_file import CSVDataset
from sporeform.dataset.sources.files import Shuffle
from sporeform.dataset.sources.generator import GeneratorDataset
from sporeform.dataset.sources.image_folder import ImageFolderDataset
from sporeform.dataset.sources.text_file import TextFileDataset
from sporeform.dataset.stages import BatchInfo

if TYPE_CHECKING:
    from sporeform import audio, text, transforms, vision
    from sporeform.dataset import engine as engine
    from sporeform.dataset.sources.mind_record import MindDataset
    from sporeform.dataset.sources.tf_record import TFRecordDataset

__all__ = [
    "BatchInfo",
    "BuiltinSampler",
    "CSVDataset",
    "Cifar100Dataset",
    "Cifar10Dataset",
    "Dataset",
    "DictIterator",
    "DistributedSampler",
    "ErrorSamplesMode",
    "Example",
    "FashionMnistDataset",
    "GeneratorDataset",
    "ImageFolderDataset",
    "IterSampler",
    "KMnistDataset",
    "MapDataset",
    "MindDataset",
    "MnistDataset",
    "NumpySlicesDataset",
    "PKSampler",
    "PaddedDataset",
    "RandomDataset",
    "RandomSampler",
    "Sampler",
    "Schema",
    "SequentialSampler",
    "Shuffle",
    "Stack",
    "SubsetRandomSampler",
    "SubsetSampler",
    "TFRecordDataset",
    "TextFileDataset",
    "TupleIterator",
    "WeightedRandomSampler",
    "audio",
    "config",
    "get_seed",
    "samplers",
    "set_seed",
    "text",
    "transforms",
    "vision",
    "zip",
]
if not TYPE_CHECKING:
    __getattr__ = on_demand(
        globals(),
        {name: f"sporeform.{name}" for name in ("audio", "text", "transforms", "vision")}
        | {
            "engine": "sporeform.dataset.engine",
            "MindDataset": "sporeform.dataset.sources.mind_record:MindDataset",
            "TFRecordDataset": "sporeform.dataset.sources.tf_record:TFRecordDataset",
        },
    )
