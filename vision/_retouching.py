"""The base of the colour ops."""

from typing import Any, ClassVar, TypeAlias

import numpy as np

from sporeform.core import libs
from sporeform.core.deferred import Deferred, as_array
from sporeform.core.operation import Block, Kind
from sporeform.core.streams import Stream, Streams
from sporeform.transforms._strides import dense
from sporeform.vision._base import FLOAT32, UINT8, ImageTensorOperation
from sporeform.vision._retouched import Retouched
from sporeform.vision._stepwise import FloatImage, PillowImage, WideImage

ONLY_UINT8 = frozenset({UINT8})
#: What OpenCV converts between colour spaces, and what it filters.
COLOR_DTYPES = frozenset(map(np.dtype, ["u1", "u2", "f4"]))
FILTER_DTYPES = COLOR_DTYPES | set(map(np.dtype, ["?", "i2", "f8"]))

_NATIVE, _PYTHON = Kind.NATIVE, Kind.PYTHON

#: A `Retouched`, `WideImage` or `PillowImage`, which all have the same steps. An op's `_dtypes` and
#: `_kind` say which can come.
Colors: TypeAlias = Any


class ColorOperation(ImageTensorOperation):
    """An op whose `_apply` gets `Colors`, and adds steps to them.

    A subclass whose `_kind` is NATIVE converts PIL images, and one of kind PYTHON refuses arrays.
    """

    _kind: ClassVar[Kind] = Kind.DUAL

    def _accept(self, value: Any) -> Any:
        kind, given = self._kind, type(value)
        if given is Retouched and not value.pillow and kind is not _PYTHON:
            self._check(value.shape, UINT8)
            return value
        picture = None if given is np.ndarray or kind is _NATIVE else self._as_pil(value)
        if picture is not None:
            return picture
        if kind is _PYTHON:
            raise self._error("needs a PIL image, got an array; add ToPIL", TypeError)
        if given is Retouched:
            return self._accept(value.plain())
        if given is np.ndarray and value.dtype is UINT8:
            self._check(value.shape, UINT8)
            return Retouched(value)
        pixels = super()._accept(value)
        if pixels.dtype == UINT8:
            return Retouched(pixels, False, False, isinstance(value, Deferred))
        return (FloatImage if pixels.dtype == FLOAT32 else WideImage)(dense(pixels))

    def _as_pil(self, value: Any) -> Colors | None:
        if isinstance(value, Deferred):
            if not getattr(value, "pillow", False):
                return None
            if type(value) is Retouched:
                return value
            # Only the modes L and RGB are held as pixels; they need not pass through Pillow.
            if value.layout():
                return Retouched(value.array(), False, True, True)
            value = value.resolve()
        elif not libs.is_pil(value):
            return None
        if 0 in value.size:
            raise self._error(f"takes a non-empty image, got one of size {value.size}")
        if value.mode in ("L", "RGB"):
            return Retouched(value, False, True)
        return PillowImage(value, self._error)

    def _takes_block(self, shape: tuple[int, ...]) -> bool:
        """Tell whether `_apply` can add its steps to a block of images of this shape."""
        return True

    def _run_block(self, block: Block, rngs: Streams) -> Block | None:
        layout = block.layout() if isinstance(block, Deferred) else (block.shape, block.dtype)
        if layout is None or layout[1] != UINT8 or not self._takes_block(layout[0][1:]):
            return None
        if type(block) is not Retouched:
            if getattr(block, "pillow", False):
                return None
            block = Retouched(as_array(block), True, False, isinstance(block, Deferred))
        image = self._accept(block)
        if not self._random:
            return self._apply(image)
        for image.row, rng in enumerate(rngs.split()):
            self._apply(image, self._draw(image, rng))
        image.row = -1
        return image


class Sometimes(ColorOperation):
    """Comes before a plain colour op among a class's bases, to apply it with probability `prob`."""

    prob: float

    _kind = Kind.NATIVE

    def _draw(self, image: Colors, rng: Stream) -> bool:
        return rng.chance(self.prob)

    def _apply(self, image: Colors, applied: bool = True) -> Colors:
        return super()._apply(image) if applied else image
