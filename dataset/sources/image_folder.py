"""Image files in one folder per class."""

import functools
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sporeform.core import rules
from sporeform.core.deferred import Array
from sporeform.core.operation import Values
from sporeform.dataset._engine.rows import Rows, each
from sporeform.dataset.samplers import choose_sampler
from sporeform.dataset.sources._whole_files import read_files
from sporeform.dataset.sources.base import IndexedSource, existing_folder


def _visible(folder: str) -> tuple[list[str], list[str]]:
    """Return the names of a folder's folders and of its files, in byte order and none hidden."""
    folders: list[str] = []
    files: list[str] = []
    with os.scandir(folder) as entries:
        for entry in entries:
            if (name := entry.name)[0] != ".":
                (folders if entry.is_dir() else files).append(name)
    for names in folders, files:
        names.sort(key=None if "".join(names).isascii() else os.fsencode)
    return folders, files


class ImageFolderDataset(IndexedSource):
    """The columns ``image`` and ``label`` (int32), from one folder of files per class.

    Folders and files are sorted by their bytes, and hidden ones are skipped.

    Args:
        dataset_dir: The folder that holds the class folders.
        num_samples: The most rows to take, per shard.
        num_parallel_workers: How many threads may work.
        shuffle: Whether each epoch has a new order. By default it has.
        sampler: Chooses the rows, in place of the other arguments that do.
        extensions: The endings of the files to take, such as ``[".jpg"]``, in any letter case.
        class_indexing: The folders to take, each with its label. By default all, from 0 up.
        decode: Whether ``image`` is RGB pixels. Otherwise it is the file's bytes, as uint8.
        num_shards: How many processes share the rows.
        shard_id: Which of them this is.
        cache: Has no effect.
        decrypt: A function from a file's path to its decrypted bytes.

    Examples:
        >>> import os, PIL.Image
        >>> os.makedirs("pets/cat")
        >>> PIL.Image.new("RGB", (6, 4)).save("pets/cat/1.png")
        >>> [image.shape for image, label in ds.ImageFolderDataset("pets", decode=True)]
        [(4, 6, 3)]
    """

    def __init__(
        self,
        dataset_dir: str | os.PathLike[str],
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Any = None,
        extensions: Sequence[str] | None = None,
        class_indexing: Mapping[str, int] | None = None,
        decode: bool = False,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
        decrypt: Any = None,
    ) -> None:
        name = type(self).__name__
        sampler = choose_sampler(name, num_samples, shuffle, sampler, num_shards, shard_id)
        super().__init__(("image", "label"), num_parallel_workers, sampler)
        self.dataset_dir = existing_folder(name, dataset_dir)
        rules.require(name, "extensions", extensions, rules.OrNone(rules.Instance(list, tuple)))
        self._extensions = {
            rules.require(name, "each extension", ending, rules.Instance(str)).lower()
            for ending in extensions or ()
        }
        rules.require(name, "class_indexing", class_indexing, rules.OrNone(rules.Instance(dict)))
        self._labels = {
            folder: rules.require(name, f"class_indexing[{folder!r}]", label, rules.Int())
            for folder, label in (class_indexing or {}).items()
        }
        if decrypt is not None and not callable(decrypt):
            raise TypeError(f"{name}: decrypt must be a function, got {decrypt!r}")
        self._decrypt, self._decode = decrypt, None
        if rules.require(name, "decode", decode, rules.FLAG):
            from sporeform.vision import Decode

            self._decode = Decode()

    @functools.cached_property
    def _classes(self) -> dict[str, int]:
        folders = _visible(self.dataset_dir)[0]
        labels = self._labels or {folder: label for label, folder in enumerate(folders)}
        return {folder: labels[folder] for folder in folders if folder in labels}

    def _wanted(self, names: list[str]) -> list[str]:
        if not (endings := self._extensions):
            return names
        return [
            name for name in names if "." in name and name[name.rfind(".") :].lower() in endings
        ]

    @functools.cached_property
    def _files(self) -> tuple[list[str], Array]:
        """Return each row's path and label."""
        paths: list[str] = []
        counts = []
        for folder in self._classes:
            prefix = os.path.join(self.dataset_dir, folder, "")
            nested, names = map(self._wanted, _visible(prefix))
            if nested:
                raise RuntimeError(
                    f"{self._name}: {prefix}{nested[0]} is a folder inside a class folder"
                )
            paths += [prefix + name for name in names]
            counts.append(len(names))
        if not paths:
            ending = f" ending in {sorted(self._extensions)}" if self._extensions else ""
            raise RuntimeError(
                f"{self._name}: no class folder of {self.dataset_dir} holds a file{ending}"
            )
        return paths, np.repeat(np.array(list(self._classes.values()), np.int32), counts)

    def _length(self) -> int:
        return len(self._files[0])

    def _column(self, name: str) -> Array:
        return self._files[1] if name == "label" else super()._column(name)

    def _settings(self) -> object:
        return super()._settings(), os.path.basename(self.dataset_dir), self._classes, self._decode

    def get_class_indexing(self) -> dict[str, int]:
        """Return the label of each class folder."""
        return dict(self._labels or self._classes)

    def num_classes(self) -> int:
        """Return the number of class folders."""
        return len(self.get_class_indexing())

    def _origin(self, item: int) -> str:
        return self._files[0][item]

    def _image(self, path: str, data: Array | None) -> Values:
        if self._decrypt:
            data = np.frombuffer(self._decrypt(path), np.uint8)
        elif data is None:
            with open(path, "rb") as file:
                data = np.frombuffer(file.read(), np.uint8)
        return (self._decode._accept(data) if self._decode else data,)

    def _read(self, items: Array) -> Rows:
        paths = list(map(self._files[0].__getitem__, items.tolist()))
        contents = [None] * len(paths) if self._decrypt else read_files(paths)
        if self._decode or any(data is None for data in contents):
            images = each(self._image, paths, contents)
        else:
            images = Rows([contents], len(paths))
        return images._replace(columns=[*images.columns, self._files[1][items[: images.size]]])
