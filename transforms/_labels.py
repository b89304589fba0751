"""Encode labels and ids."""

from typing import Annotated

import numpy as np

from sporeform.core import limits, rules
from sporeform.core.deferred import Array
from sporeform.core.operation import Block, TensorOperation, Values, operation
from sporeform.core.streams import Streams
from sporeform.transforms._numbering import mark_classes, number_distinct


@operation
class OneHot(TensorOperation):
    """Turn each integer label into a row that is 1 for its class and 0 for the others.

    Axes of length 1 are dropped, so one label gives shape (C,), and N labels give (N, C).

    Args:
        num_classes: The number of classes, C. Labels run from 0 to C - 1.
        smoothing_rate: The share of the 1 that is spread over all classes. Above 0 the result is
            float64; otherwise it has the labels' type.

    Examples:
        >>> transforms.OneHot(3)(1)
        array([0, 1, 0])
        >>> transforms.OneHot(2, smoothing_rate=0.2)([0, 1])
        array([[0.9, 0.1],
               [0.1, 0.9]])
    """

    num_classes: Annotated[int, rules.Int(1)]
    smoothing_rate: Annotated[float, rules.PROBABILITY] = 0.0

    def _prepare(self) -> None:
        self._class_axis = (self.num_classes,) if self.num_classes > 1 else ()

    def _apply(self, labels: Array) -> Array:
        return self._encoded(labels, self._squeezed(labels.shape))

    def _run_block(self, block: Block, rngs: Streams) -> Block | None:
        labels = self._accept(block)
        return self._encoded(labels, (len(labels), *self._squeezed(labels.shape[1:])))

    def _squeezed(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        long = shape if 1 not in shape else tuple(length for length in shape if length != 1)
        if len(long) > 1:
            raise self._error(f"takes one label or a list of them, got shape {shape}")
        return long

    def _encoded(self, labels: Array, shape: tuple[int, ...]) -> Array:
        if labels.dtype.kind not in "iu":
            raise self._error(f"takes integer labels, got {labels.dtype}")
        if labels.size * self.num_classes > limits.MAX_SIZE:
            raise self._error(limits.too_large(shape + self._class_axis))
        if self.smoothing_rate:
            off = self.smoothing_rate / self.num_classes
            out = np.empty(shape + self._class_axis)
            out.fill(off)
            on: float = 1 - self.smoothing_rate + off
        else:
            out, on = np.zeros(shape + self._class_axis, labels.dtype), 1
        stray = mark_classes(labels, out, self.num_classes, on)
        if stray >= 0:
            raise self._error(f"label {labels.flat[stray]} is not in 0 to {self.num_classes - 1}")
        return out


class Unique(TensorOperation):
    """Find the distinct numbers in an array, in the order in which they first occur.

    One column becomes three: those numbers, the position among them of each element of the
    flattened input, and how often each occurs. The last two are int32. No NaN equals another.

    Examples:
        >>> values, positions, counts = transforms.Unique()([7, 5, 7])
        >>> values.tolist(), positions.tolist(), counts.tolist()
        ([7, 5], [0, 1, 0], [2, 1])
    """

    def _apply(self, array: Array) -> Values:
        if array.dtype.kind not in "iuf" or array.itemsize > 8:
            raise self._error(f"takes integers or floats of up to 64 bits, got {array.dtype}")
        if array.size > rules.INT32_MAX:
            raise self._error(f"takes up to {rules.INT32_MAX} elements, got {array.size}")
        return number_distinct(array)
