"""``transforms.py_transforms``: one-hot encoding, and ways to combine Python ops."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np

from sporeform import transforms
from sporeform.core import rules
from sporeform.core.chain import TRANSFORMS, Transform
from sporeform.core.deferred import Array
from sporeform.core.operation import PyTensorOperation, TensorOperation, operation
from sporeform.legacy._adapting import Native, Python, defined_in
from sporeform.transforms import not_random

_Members = Annotated[
    Sequence[Transform],
    rules.Where(
        TRANSFORMS,
        lambda members: not any(isinstance(member, Native) for member in members),
        "and none from c_transforms",
    ),
]


class _General(Python):
    _home = "transforms.py_transforms"

    def _from_user(self, value: Any) -> Any:
        return value


class OneHotOp(_General, transforms.OneHot, use="transforms.OneHot"):
    """Give an array of integer labels a last axis that is 1 for each one's class, as float64.

    Unlike `transforms.OneHot`, it takes any shape and drops no axis.

    Args:
        num_classes: The number of classes.
        smoothing_rate: The share of the 1 that is spread over all classes.

    Examples:
        >>> transforms.py_transforms.OneHotOp(3)(np.array([1]))
        array([[0., 1., 0.]])
    """

    def _prepare(self) -> None:
        self._class_axis = (self.num_classes,)

    def _from_user(self, value: Any) -> Any:
        if not isinstance(value, np.ndarray):
            raise self._error(f"takes an array of integers, got {type(value).__name__}")
        return value

    def _squeezed(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape

    def _encoded(self, labels: Array, shape: tuple[int, ...]) -> Array:
        return super()._encoded(labels, shape).astype(np.float64, copy=False)


class Compose(_General, transforms.Compose):
    """Run ops and functions one after another. A direct call always returns a tuple.

    Args:
        transforms: The ops and functions, in order.

    Examples:
        >>> transforms.py_transforms.Compose([abs, str])(-1)
        ('1',)
    """


@operation
class RandomApply(_General, transforms.RandomApply):
    """Run a whole list of Python ops and functions, or none of them.

    Args:
        transforms: The ops and functions, in order.
        prob: The probability of running them.

    Examples:
        >>> transforms.py_transforms.RandomApply([abs], prob=1)(-1)
        1
    """

    transforms: _Members


@operation
class RandomChoice(_General, transforms.RandomChoice):
    """Run one of several Python ops or functions, each as likely as the others.

    Args:
        transforms: What to choose from.

    Examples:
        >>> transforms.py_transforms.RandomChoice([min, max])([1, 2]) in (1, 2)
        True
    """

    transforms: _Members


@operation
class RandomOrder(_General, transforms.RandomOrder):
    """Run Python ops and functions in an order that is shuffled for each call.

    Args:
        transforms: What to run.

    Examples:
        >>> transforms.py_transforms.RandomOrder([abs, round])(-1.2)
        1
    """

    transforms: _Members


__all__ = ["PyTensorOperation", "TensorOperation", "not_random"]
__all__ += defined_in(globals())
