"""CIFAR and MNIST, from the binary files that their authors publish."""

import functools
import math
import os
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from sporeform.core import rules
from sporeform.core.deferred import Array
from sporeform.dataset.samplers import choose_sampler
from sporeform.dataset.sources.base import ArraySource, existing_folder


class _Classic(ArraySource):
    """A small data set, read whole into memory when first needed."""

    _columns: ClassVar[tuple[str, ...]] = ("image", "label")
    #: For each part, in the order in which "all" reads them, a glob of its files.
    _patterns: ClassVar[dict[str, str]]

    def __init__(
        self,
        dataset_dir: str | os.PathLike[str],
        usage: str | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        name = type(self).__name__
        sampler = choose_sampler(name, num_samples, shuffle, sampler, num_shards, shard_id)
        super().__init__(self._columns, num_parallel_workers, sampler)
        self.dataset_dir = existing_folder(name, dataset_dir)
        rule = rules.OrNone(rules.OneOf("train", "test", "all"))
        self.usage = rules.require(name, "usage", usage, rule) or "all"

    def _load(self, path: Path) -> list[Array]:
        """Return one file's columns."""
        raise NotImplementedError

    def _settings(self) -> object:
        return super()._settings(), self.usage

    @functools.cached_property
    def _arrays(self) -> list[Array]:
        patterns = [glob for part, glob in self._patterns.items() if self.usage in (part, "all")]
        paths = [path for glob in patterns for path in sorted(Path(self.dataset_dir).glob(glob))]
        if not paths:
            wanted = " or ".join(patterns)
            raise RuntimeError(f"{self._name}: {self.dataset_dir} holds no file named {wanted}")
        try:
            files = [self._load(path) for path in paths]
        except OSError as error:
            raise RuntimeError(f"{self._name}: {error}") from None
        for path, (images, *_) in zip(paths, files, strict=True):
            if (shape := images.shape[1:]) != (first := files[0][0].shape[1:]):
                message = f"{path} has images of shape {shape}, but {paths[0]} of {first}"
                raise RuntimeError(f"{self._name}: {message}")
        return [np.concatenate(parts) for parts in zip(*files, strict=True)]


class Cifar10Dataset(_Classic):
    """The columns ``image`` (uint8, 32 × 32 × 3) and ``label`` (uint32), from CIFAR-10's files.

    Args:
        dataset_dir: The folder that holds the files.
        usage: "train", "test" or "all", which is the default.

    The other arguments are `ImageFolderDataset`'s.
    """

    _patterns = {"train": "data_batch*.bin", "test": "test_batch*.bin"}

    def _load(self, path: Path) -> list[Array]:
        labels = len(self._columns) - 1
        size = labels + 3 * 32 * 32
        data = np.fromfile(path, np.uint8)
        if not len(data) or len(data) % size:
            raise RuntimeError(
                f"{self._name}: {path} has {len(data)} bytes, not whole records of {size}"
            )
        records = data.reshape(-1, size)
        planes = records[:, labels:].reshape(-1, 3, 32, 32)
        images = np.stack([planes[:, channel] for channel in range(3)], axis=-1)
        return [images, *records[:, :labels].T.astype(np.uint32)]


class Cifar100Dataset(Cifar10Dataset):
    """Like `Cifar10Dataset`, with the columns ``image``, ``coarse_label`` and ``fine_label``."""

    _columns = ("image", "coarse_label", "fine_label")
    _patterns = {"test": "test*.bin", "train": "train*.bin"}


class MnistDataset(_Classic):
    """The columns ``image`` (uint8, 28 × 28 × 1) and ``label`` (uint32), from unpacked IDX files.

    It takes `Cifar10Dataset`'s arguments. With both parts, the test set comes first.
    """

    _patterns = {"test": "t10k-images?idx3-ubyte", "train": "train-images?idx3-ubyte"}

    def _load(self, path: Path) -> list[Array]:
        partner = path.with_name(path.name.replace("images", "labels").replace("idx3", "idx1"))
        images, labels = self._read_idx(path, 3), self._read_idx(partner, 1)
        if len(images) != len(labels):
            raise RuntimeError(
                f"{self._name}: {path} has {len(images)} images, but {partner} {len(labels)} labels"
            )
        return [images[..., None], labels.astype(np.uint32)]

    def _read_idx(self, path: Path, rank: int) -> Array:
        content = path.read_bytes()
        start = 4 + 4 * rank
        shape = [int.from_bytes(content[at : at + 4], "big") for at in range(4, start, 4)]
        if content[:4] != bytes([0, 0, 8, rank]) or len(content) != start + math.prod(shape):
            raise RuntimeError(f"{self._name}: {path} is not a whole IDX file of {rank} axes")
        if 0 in shape:
            raise RuntimeError(f"{self._name}: {path} is empty, with shape {tuple(shape)}")
        return np.frombuffer(content, np.uint8, offset=start).reshape(shape)


class FashionMnistDataset(MnistDataset):
    """Fashion-MNIST, whose files and columns are laid out as `MnistDataset`'s are."""


class KMnistDataset(MnistDataset):
    """Kuzushiji-MNIST, whose files and columns are laid out as `MnistDataset`'s are."""
