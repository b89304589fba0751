"""``mindspore.common``: element types, the tensor and the seed."""

from sporeform.core import dtypes as dtype  # noqa: F401
from sporeform.core import rules, seeding
from sporeform.core.dtypes import *  # noqa: F403
from sporeform.core.tensor import Tensor as Tensor


def set_seed(seed: int) -> None:
    """Seed datasets, ops, `random` and `numpy.random`, as ``dataset.config.set_seed`` does."""
    seeding.set_seed(rules.require("set_seed", "seed", seed, rules.Int(0, 2**32 - 1)))


def get_seed() -> int | None:
    """Return the seed, or None if none was set."""
    return seeding.current.value
