"""Take the place of a real MindSpore's ``mindspore.dataset``."""

import contextlib
import functools
import importlib
import inspect
import sys
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

import numpy as np

from sporeform import dataset
from sporeform.core import seeding
from sporeform.dataset import iterators
from sporeform.dropin import aliases

#: MindSpore imports this module late (2.10 and 2.7 name it so), and it must see the real datasets.
_LATE_READERS = (
    "mindspore.graph._pijit.pijit_func_white_list",
    "mindspore._extends.pijit.pijit_func_white_list",
)


def install() -> None:
    """Make ``mindspore.dataset`` sporeform's, even though MindSpore is installed.

    Call it before importing anything from ``mindspore.dataset``. Iterators then yield MindSpore's
    Tensors, and the names that sporeform lacks stay MindSpore's. Without MindSpore, or when called
    again, it does nothing.
    """
    mindspore = importlib.import_module("mindspore")
    if any(isinstance(finder, aliases.Aliases) for finder in sys.meta_path):
        return
    for name in _LATE_READERS:
        with contextlib.suppress(ModuleNotFoundError):
            importlib.import_module(name)
            break
    real = {
        name: module
        for name, module in list(sys.modules.items())
        if aliases.target(name, aliases.DATASET)
    }
    real["mindspore.dataset.config"] = real["mindspore.dataset"].config
    for name in real:
        sys.modules.pop(name, None)
    sys.meta_path.insert(0, aliases.Aliases(aliases.DATASET, real))
    importlib.import_module("mindspore.dataset")
    iterators.make_tensor = mindspore.Tensor.from_numpy
    _share_seed(real["mindspore.dataset.config"])
    _allow_sinking(real["mindspore.dataset"])
    _accept_our_arguments(real["mindspore.dataset"])


def _share_seed(config: ModuleType) -> None:
    """``mindspore.set_seed`` now calls our `set_seed`, but its own readers need the seed too."""
    ours = dataset.config.set_seed

    @functools.wraps(ours)
    def set_seed(seed: int) -> None:
        config.set_seed(seed)
        ours(seed)

    if seeding.current.value is not None:
        set_seed(seeding.current.value)
    elif config.get_seed() != seeding.DEFAULT_SEED:
        ours(config.get_seed())
    dataset.config.set_seed = set_seed


def _allow_sinking(real: ModuleType) -> None:
    """Only MindSpore's own datasets can feed a device's queue, so put one of them around ours."""

    def device_que(self: dataset.Dataset, *args: Any, **kwargs: Any) -> Any:
        feed = real.GeneratorDataset(_Epochs(self), self.get_col_names(), shuffle=False)
        return feed.device_que(*args, **kwargs)

    added = {"device_que": device_que, "input_indexs": (), "get_init_step": lambda self: 0}
    for name, value in added.items():
        if not hasattr(dataset.Dataset, name):
            setattr(dataset.Dataset, name, value)


class _Epochs:
    """A dataset as the source of a real GeneratorDataset: each loop is a new epoch."""

    def __init__(self, data: dataset.Dataset) -> None:
        self._data = data

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        return map(tuple, self._data.create_tuple_iterator(num_epochs=1, output_numpy=True))

    def __len__(self) -> int:
        return self._data.get_dataset_size()

    def __deepcopy__(self, memo: object) -> "_Epochs":
        # A copy would count its epochs from the start again.
        return self


def _accept_our_arguments(real: ModuleType) -> None:
    """A script gives our samplers and `Shuffle` also to the readers that stay MindSpore's."""

    def theirs(value: Any) -> Any:
        kind = type(value)
        if kind is dataset.Shuffle:
            return real.Shuffle[value.name]
        # Users' own samplers are iterables, which MindSpore takes as they are.
        if not isinstance(value, dataset.BuiltinSampler) or isinstance(value, dataset.Sampler):
            return value
        kind = next(base for base in kind.__mro__ if base.__module__.startswith("sporeform."))
        fields = {name: getattr(value, name, None) for name in inspect.signature(kind).parameters}
        plain = {k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in fields.items()}
        sampler = getattr(real, kind.__name__)(**plain)
        if value.child_sampler:
            sampler.add_child(theirs(value.child_sampler))
        return sampler

    def converting(construct: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(construct)
        def convert(*args: Any, **kwargs: Any) -> None:
            construct(*map(theirs, args), **{key: theirs(value) for key, value in kwargs.items()})

        return convert

    for name, reader in vars(real).items():
        if name.endswith("Dataset") and name not in dataset.__all__ and isinstance(reader, type):
            reader.__init__ = converting(reader.__init__)  # type: ignore[misc]
