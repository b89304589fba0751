"""Run a list of ops on an image together with its masks, boxes and keypoints."""

import dataclasses
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np

from sporeform.core import libs, rules
from sporeform.core.chain import TRANSFORMS, Chain, Container, Transform, as_operation, leaves
from sporeform.core.operation import TensorOperation, Values, operation
from sporeform.core.streams import Stream
from sporeform.transforms import Compose, RandomApply, RandomChoice, RandomOrder, TypeCast
from sporeform.vision._base import NUMERIC_DTYPES, LazyImageOperation
from sporeform.vision._blur import GaussianBlur
from sporeform.vision._choosing import RandomSelectSubpolicy, UniformAugment
from sporeform.vision._color_spaces import ConvertColor
from sporeform.vision._coordinates import Coordinates
from sporeform.vision._decoding import Decoding
from sporeform.vision._erasing import CutOut, Erase, RandomErasing
from sporeform.vision._geometric import GeometricOperation
from sporeform.vision._lazy import LazyImage
from sporeform.vision._numeric import HWC2CHW, Normalize, NormalizePad, Rescale, ToTensor
from sporeform.vision._patches import Splitting
from sporeform.vision._policies import AutoAugment, RandAugment, TrivialAugmentWide
from sporeform.vision._retouching import ColorOperation
from sporeform.vision._scene import Scene
from sporeform.vision.utils import Border, Inter

_KINDS = ("image", "mask", "boxes", "keypoints")
_TARGETS = rules.Where(
    rules.Items(rules.OneOf(*_KINDS)), lambda kinds: "image" in kinds, 'with at least one "image"'
)
_CHANNELS_FIRST = (HWC2CHW, ToTensor)
#: The ops that are known to leave every pixel in its place.
_ON_VALUES = (
    *(ColorOperation, ConvertColor, GaussianBlur, CutOut, Erase, RandomErasing),
    *(Normalize, NormalizePad, Rescale, TypeCast, *_CHANNELS_FIRST),
)
_POLICIES = (AutoAugment, RandAugment, TrivialAugmentWide)
_LISTS = (Compose, RandomApply, RandomChoice, RandomOrder, UniformAugment)


class _OnImages(Container):
    """An op that changes a scene's images alone, with one draw for all of them."""

    def __init__(self, op: TensorOperation) -> None:
        self.op = op

    def _members(self) -> Sequence[Transform]:
        return (self.op,)

    def _run(self, values: Values, rng: Stream) -> Values:
        scene = values[0]
        scene.images = [self.op._run((image,), rng.fork(0))[0] for image in scene.images]
        return values


@operation
class Joint(Container, LazyImageOperation):
    """Run ops on an image and its masks, boxes and keypoints, with one draw for all of them.

    Crops, flips, pads, resizes, rotations, affine maps and perspectives move every target. Colour
    ops, erasing and normalising change images only. Other ops are refused.

    Args:
        ops: The ops, in order. `RandomApply`, `RandomChoice` and the like may hold them.
        targets: What each argument or column is, in any order and number. An "image" or a "mask"
            is (H, W) or (H, W, C). "boxes" is (N, 4) and "keypoints" is (N, 2), x before y; further
            columns, such as labels, are carried along.
        mask_fill: What masks hold where the output shows nothing of the input.
        box_format: "xywh", "xyxy", "cxcywh" (centre and size), or "yolo" (the same, as shares of
            the image's width and height).
        min_size: A box is dropped if it ends up narrower or lower than so many pixels.
        min_visibility: A box is dropped if less than this share of its area is left.
        drop_keypoints: Whether to drop those that leave the image. Otherwise every row stays.

    Examples:
        >>> joint = vision.Joint([vision.HorizontalFlip(), vision.Invert()])
        >>> image, mask = np.zeros((1, 4, 3), np.uint8), np.array([[7, 0, 0, 0]])
        >>> image, mask, boxes, points = joint(image, mask, [[0, 0, 1, 1, 7]], [[0, 0]])
        >>> mask.tolist(), boxes.tolist(), points.tolist()
        ([[0, 0, 0, 7]], [[3.0, 0.0, 1.0, 1.0, 7.0]], [[3.0, 0.0]])
    """

    ops: Annotated[Sequence[Transform], TRANSFORMS]
    targets: Annotated[Sequence[str], _TARGETS] = _KINDS
    mask_fill: Annotated[int, rules.Int()] = 0
    box_format: Annotated[str, rules.OneOf("xywh", "xyxy", "cxcywh", "yolo")] = "xywh"
    min_size: Annotated[float, rules.Real(0)] = 1
    min_visibility: Annotated[float, rules.Real(0, 1)] = 0
    drop_keypoints: bool = False

    _dtypes = NUMERIC_DTYPES

    def _prepare(self) -> None:
        self._chain = Chain(map(self._adapted, self.ops))
        self._first_image = self.targets.index("image")
        self._check_order(self.ops)

    def _check_order(self, ops: Sequence[Transform]) -> None:
        transposer = None
        for op in leaves(ops):
            if transposer and isinstance(op, GeometricOperation):
                raise self._refusal(op, f"it needs channels last, so put it before {transposer}")
            transposer = op._name if isinstance(op, _CHANNELS_FIRST) else transposer

    def _members(self) -> Sequence[Transform]:
        return self.ops

    def _refusal(self, op: TensorOperation, reason: str) -> Exception:
        return self._error(f"cannot take {op._name}: {reason}", ValueError)

    def _adapted(self, transform: Transform) -> TensorOperation:
        """Return an op that does to a `Scene` what `transform` should."""
        op = as_operation(transform)
        if isinstance(op, RandomOrder):
            self._check_order([op, op])
        if isinstance(op, _LISTS):
            return dataclasses.replace(op, transforms=list(map(self._adapted, op.transforms)))
        if isinstance(op, RandomSelectSubpolicy):
            policy = [[(self._adapted(one), prob) for one, prob in steps] for steps in op.policy]
            return dataclasses.replace(op, policy=policy)
        if isinstance(op, _POLICIES):
            raise self._refusal(op, "its shears, shifts and turns would move the image alone")
        if isinstance(op, _ON_VALUES):
            return _OnImages(op)
        if not isinstance(op, GeometricOperation) or isinstance(op, Decoding | Splitting):
            raise self._refusal(op, "it has no known meaning for the targets; run it outside Joint")
        if op._columns == 2:
            raise self._refusal(op, f"use {op._name.removesuffix('WithBBox')}")
        if getattr(op, "_method", None) is Inter.ANTIALIAS:
            raise self._refusal(op, "Inter.ANTIALIAS needs a PIL image, and Joint works on arrays")
        mirrors = getattr(op, "padding_mode", None) in (Border.REFLECT, Border.SYMMETRIC)
        if mirrors and {"boxes", "keypoints"} & set(self.targets):
            raise self._refusal(op, "its mirrored padding would show objects that have no label")
        return op

    def _from_user(self, value: Any) -> Any:
        return value if libs.is_pil(value) else self._as_array(value)

    def _run(self, values: Values, rng: Stream) -> Values:
        if len(values) != len(self.targets):
            raise self._error(f"takes one column for each of {self.targets}, got {len(values)}")
        first = self._accept(values[self._first_image])
        layers: dict[str, list[Any]] = {"image": [first], "mask": []}
        coordinates = []
        for place, (kind, value) in enumerate(zip(self.targets, values, strict=True)):
            if kind not in layers:
                coordinates.append(self._coordinates(kind, value, first))
            elif place != self._first_image:
                layers[kind].append(self._layer(kind, value, first))
        scene = Scene(layers["image"], coordinates, layers["mask"], self.mask_fill)
        self._chain.run((scene,), rng)
        images, masks, rows = iter(scene.images), iter(scene.masks), iter(coordinates)
        outputs = []
        for kind in self.targets:
            if kind == "boxes":
                outputs.append(next(rows).array(True, self.min_size, self.min_visibility))
            elif kind == "keypoints":
                outputs.append(next(rows).array(self.drop_keypoints))
            else:
                outputs.append(next(images if kind == "image" else masks))
        return tuple(outputs)

    def _layer(self, kind: str, value: Any, first: LazyImage) -> LazyImage:
        layer = self._accept(value)
        if layer.height != first.height or layer.width != first.width:
            found = f"{first.shape} and {layer.shape}"
            raise self._error(f"the image and each {kind} must be as high and wide, got {found}")
        if kind == "mask" and self.mask_fill and not _holds(layer.dtype, self.mask_fill):
            raise self._error(f"mask_fill {self.mask_fill} does not fit in a mask of {layer.dtype}")
        return layer

    def _coordinates(self, kind: str, value: Any, image: LazyImage) -> Coordinates:
        rows, layout = self._as_array(value), self.box_format if kind == "boxes" else "xy"
        if rows.dtype.kind not in "iuf":
            raise self._error(f"{kind} must be numbers, got {rows.dtype}")
        try:
            coordinates = Coordinates(rows, layout, image.height, image.width)
        except ValueError as error:
            raise self._error(f"{kind} {error}") from None
        # This clips what reaches beyond the image from the start.
        coordinates.move(1, 1, 0, 0, image.height, image.width)
        return coordinates

    def _run_block(self, block: Any, rngs: Any) -> None:
        return None


def _holds(dtype: np.dtype[Any], value: int) -> bool:
    if dtype.kind == "b":
        return value in (0, 1)
    limits = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
    return int(limits.min) <= value <= int(limits.max)
