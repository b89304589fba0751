"""What the image ops share: the inputs that they accept, and their common arguments."""

from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import numpy as np

from sporeform.core import libs, rules
from sporeform.core.deferred import Array, Deferred
from sporeform.core.operation import Block, Kind, TensorOperation, shortcut
from sporeform.core.streams import Streams
from sporeform.vision._lazy import LazyImage
from sporeform.vision._pillow import from_pil

if TYPE_CHECKING:
    from sporeform.vision._pil_picture import PilPicture
    from sporeform.vision._scene import Scene

#: What a geometric op works on. All have `height`, `width`, `pillow`, `crop` and `flip`.
Picture: TypeAlias = "LazyImage | PilPicture | Scene"
Size = int | tuple[int, ...]
Fill = int | tuple[int, int, int]

EXTENT = rules.Int(1, rules.FLOAT_EXACT)
SIZE = rules.Either(EXTENT, rules.Items(EXTENT, (2,)))
FILL = rules.Either(rules.Int(0, 255), rules.Items(rules.Int(0, 255), (3,), kinds=(tuple,)))

_NATIVE = Kind.NATIVE

UINT8 = np.dtype(np.uint8)
FLOAT32 = np.dtype(np.float32)
#: The element types that OpenCV, and so most of MindSpore's image ops, can hold.
CV_DTYPES = frozenset(map(np.dtype, ["?", "u1", "i1", "u2", "i2", "i4", "f2", "f4", "f8"]))
NUMERIC_DTYPES = CV_DTYPES | set(map(np.dtype, ["u4", "i8", "u8"]))


def pair(size: Size) -> tuple[int, int]:
    """Return (height, width), where one number means a square."""
    return (size, size) if isinstance(size, int) else (size[0], size[-1])


@shortcut
def call_on_pil(op: Any, *inputs: Any) -> Any:
    """A ``__call__`` that hands a non-empty PIL image straight to the op's `_on_pil`."""
    image = inputs[0] if len(inputs) == 1 and type(inputs[0]) is not np.ndarray else None
    if image is not None and op._kind is not _NATIVE and libs.is_pil(image) and 0 not in image.size:
        return op._on_pil(image)
    return TensorOperation.__call__(op, *inputs)


class ImageTensorOperation(TensorOperation):
    """Base class of the image ops.

    A subclass declares the arrays that it takes, channels last. Its `_apply` gets such an array or,
    unless its `_kind` is NATIVE, a PIL image.
    """

    _min_rank: ClassVar[int] = 2
    #: None allows any axes before height, each frame being treated alike.
    _max_rank: ClassVar[int | None] = 3
    _channels: ClassVar[tuple[int, ...] | None] = None
    _dtypes: ClassVar[frozenset[np.dtype[Any]]] = CV_DTYPES

    def _from_user(self, value: Any) -> Any:
        if isinstance(value, np.ndarray) or libs.is_pil(value):
            return value
        if libs.is_torch(value):
            return self._as_array(value)
        raise self._error(f"takes an array or a PIL image, got {type(value).__name__}", TypeError)

    def _accept(self, value: Any) -> Any:
        if type(value) is not np.ndarray:
            if self._kind is not Kind.NATIVE:
                value = value.resolve() if isinstance(value, Deferred) else value
                if libs.is_pil(value):
                    return value
        elif value.dtype in self._dtypes:
            self._check(value.shape, value.dtype)
            return value
        array = self._as_array(from_pil(value) if libs.is_pil(value) else value)
        self._check(array.shape, array.dtype)
        return array

    def _check(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        """Raise unless this op takes such an array."""
        rank = len(shape)
        if not self._min_rank <= rank <= (self._max_rank or rank) or 0 in shape:
            layouts = ["(H, W)"] * (self._min_rank == 2)
            layouts.append("(H, W, C)" if self._max_rank else "(..., H, W, C)")
            raise self._error(f"takes a non-empty {' or '.join(layouts)} image, got shape {shape}")
        if self._channels and (shape[-1] if rank > 2 else 1) not in self._channels:
            wanted = " or ".join(map(str, self._channels))
            raise self._error(f"takes {wanted} channel(s), last, got shape {shape}")
        if dtype not in self._dtypes:
            wanted = ", ".join(sorted(known.name for known in self._dtypes))
            raise self._error(f"takes pixels of {wanted}, got {dtype}")


class LazyImageOperation(ImageTensorOperation):
    """An op whose `_apply` gets a `LazyImage` in place of an array, and adds a step to it."""

    _describes = True
    #: Whether the op also extends an image that was made planar. Otherwise that is computed first,
    #: and its axes are read as HWC like any other array's.
    _takes_planar: ClassVar[bool] = False
    #: Whether `_draw` also works on `Streams`: it branches on nothing that it drew.
    _draws_in_bulk: ClassVar[bool] = False

    def _accept(self, value: Any) -> Any:
        if getattr(value, "pillow", False) and self._kind is Kind.NATIVE:
            value = value.plain()
        if type(value) is not LazyImage:
            value = super()._accept(value)
            return LazyImage(value) if type(value) is np.ndarray else value
        if value.planar and not self._takes_planar:
            value.settle()
        self._check(value.shape, value.dtype)
        return value

    def _takes_block(self, image: LazyImage) -> bool:
        """Tell whether `_apply` can treat all of this block's rows in one call."""
        return True

    def _run_block(self, block: Block, rngs: Streams) -> Block | None:
        image = self._accept(block if type(block) is LazyImage else LazyImage(block, True))
        if image.ndim > 3 or not self._takes_block(image):
            return None
        if not self._random:
            return self._apply(image)
        if self._draws_in_bulk:
            return self._apply(image, self._draw(image, rngs))
        draws: Array = np.array([self._draw(image, rng) for rng in rngs.split()])
        return self._apply(image, draws.T)
