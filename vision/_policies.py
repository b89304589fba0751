"""Published augmentation policies, which draw from one menu of colour steps and warps."""

import functools
import math
from typing import Annotated, Any

import numpy as np

from sporeform.core import limits, rules
from sporeform.core.deferred import Array
from sporeform.core.operation import Kind, operation
from sporeform.core.streams import Stream
from sporeform.vision import _geometry as geometry
from sporeform.vision._base import FILL, Fill
from sporeform.vision._lazy import LazyImage
from sporeform.vision._matrices import affine_matrix, rotation_matrix
from sporeform.vision._retouched import Retouched
from sporeform.vision._retouching import ONLY_UINT8, ColorOperation
from sporeform.vision._sub_policies import SUB_POLICIES
from sporeform.vision.utils import AutoAugmentPolicy, Inter

#: An op's name and its amount: degrees, pixels, a factor, bits or a threshold.
Step = list[Any]

_BINS = rules.Int(2, rules.FLOAT_EXACT)
_ENHANCEMENTS = ("Brightness", "Color", "Contrast", "Sharpness")
_WARPS = ("ShearX", "ShearY", "TranslateX", "TranslateY", "Rotate")
_MENU = (*_WARPS, *_ENHANCEMENTS, "Posterize", "Solarize", "AutoContrast", "Equalize", "Identity")
_COLOR_STEPS: dict[str, Any] = {
    "Brightness": Retouched.brightness,
    "Color": Retouched.saturation,
    "Contrast": Retouched.contrast,
    "Sharpness": Retouched.sharpness,
    "Posterize": Retouched.posterize,
    "Solarize": lambda image, threshold: image.solarize(threshold, 255),
    "AutoContrast": lambda image, _: image.auto_contrast(),
    "Equalize": lambda image, _: image.equalize(),
    "Invert": lambda image, _: image.invert(),
    "Identity": lambda image, _: image,
}


def _name_limits(
    shear: float, shift: float, turn: float, change: float, lost_bits: int, threshold: int
) -> dict[str, float]:
    """Name the far end of each op's range. That of Solarize runs from there down to 0."""
    limits = dict(zip(_WARPS, (shear, shear, shift, shift, turn), strict=True))
    limits |= dict.fromkeys(_ENHANCEMENTS, change)
    return limits | {"Posterize": lost_bits, "Solarize": threshold}


@functools.lru_cache(4096)
def _amount(name: str, limit: float, level: int, bins: int, negative: bool) -> float:
    """Return an op's amount at one of `bins` levels, in MindSpore's float32 steps."""
    single = np.float32
    size = single(level) * (single(limit) / single(bins - 1))
    if name == "Posterize":
        return int(single(8) - size + single(0.5))
    if name == "Solarize":
        return float(single(limit) - size)
    size = -size if negative else size
    if name in _ENHANCEMENTS:
        return float(single(1) + size)
    if name.startswith("Translate"):
        return int(size)
    return float(size) if name == "Rotate" else math.degrees(size)


class _Policy(ColorOperation):
    interpolation: Inter
    fill_value: Fill

    _kind = Kind.NATIVE
    _min_rank = 3
    _channels = (3,)
    _dtypes = ONLY_UINT8
    _limits = _name_limits(0.3, 150 / 331, 30, 0.9, 4, 255)
    #: Whether the limit of a shift is a share of the image's side. Otherwise it is in pixels.
    _shifts_by_share = True

    def _step(self, image: Retouched, name: str, level: int, bins: int, rng: Stream) -> Step:
        limit = self._limits.get(name)
        if limit is None:
            return [name, 0]
        if self._shifts_by_share and name in ("TranslateX", "TranslateY"):
            limit *= image.shape[name == "TranslateX"]
        return [name, _amount(name, limit, level, bins, rng.chance(0.5))]

    def _apply(self, image: Retouched, steps: list[Step]) -> Retouched:
        for name, amount in steps:
            if step := _COLOR_STEPS.get(name):
                step(image, amount)
            else:
                image.redraw(self._warped, name, amount)
        return image

    def _warped(self, pixels: Array, name: str, amount: float) -> Array:
        size = height, width = pixels.shape[:2]
        if name == "Rotate":
            matrix = rotation_matrix(height, width, amount, None, False)[0]
        else:
            x, y = (amount, 0) if name[-1] == "X" else (0, amount)
            right, down, shear_x, shear_y = (0, 0, x, y) if name[0] == "S" else (x, y, 0, 0)
            matrix = affine_matrix(height, width, 0, right, down, 1, shear_x, shear_y)
        image, method = LazyImage(pixels), self.interpolation
        warped: Any = geometry.warp(image, [matrix], size, method, self.fill_value, self._error)
        return warped.array()

    def _takes_block(self, shape: tuple[int, ...]) -> bool:
        """No warp may fail once other rows have their steps. Large images gain nothing."""
        return self.interpolation not in (Inter.ANTIALIAS, Inter.PILCUBIC) and max(shape) < 4096


@operation
class AutoAugment(_Policy):
    """Apply one of 25 learned pairs of steps to a uint8 RGB image (Cubuk et al., 2019).

    Args:
        policy: The dataset on which they were learned.
        interpolation: How the warps interpolate.
        fill_value: What the warps fill in: a grey level, or an RGB tuple.

    Examples:
        >>> vision.AutoAugment()(np.zeros((8, 12, 3), np.uint8)).shape
        (8, 12, 3)
    """

    policy: AutoAugmentPolicy = AutoAugmentPolicy.IMAGENET
    interpolation: Inter = Inter.NEAREST
    fill_value: Annotated[Fill, FILL] = 0

    _limits = _Policy._limits | {"Solarize": 256}

    def _prepare(self) -> None:
        self._sub_policies = [
            [
                (name, float(prob), int(level[0]) if level else 0)
                for name, prob, *level in map(str.split, line.split(","))
            ]
            for line in SUB_POLICIES[self.policy].strip().splitlines()
        ]

    def _draw(self, image: Retouched, rng: Stream) -> list[Step]:
        steps = self._sub_policies[rng.integer(0, len(self._sub_policies) - 1)]
        return [
            self._step(image, name, level, 10, rng)
            for name, prob, level in steps
            if rng.chance(prob)
        ]


@operation
class RandAugment(_Policy):
    """Apply steps of one strength, drawn from 14, to a uint8 RGB image (Cubuk et al., 2020).

    Args:
        num_ops: How many steps to draw, with replacement.
        magnitude: Their strength, below `num_magnitude_bins`.
        num_magnitude_bins: How many strengths there are.
        interpolation: How the warps interpolate.
        fill_value: What the warps fill in: a grey level, or an RGB tuple.

    Examples:
        >>> vision.RandAugment()(np.zeros((8, 12, 3), np.uint8)).shape
        (8, 12, 3)
    """

    num_ops: Annotated[int, rules.Int(0, limits.MAX_REPEATS)] = 2
    magnitude: Annotated[int, rules.Int(0)] = 9
    num_magnitude_bins: Annotated[int, _BINS] = 31
    interpolation: Inter = Inter.NEAREST
    fill_value: Annotated[Fill, FILL] = 0

    def _prepare(self) -> None:
        if self.magnitude >= self.num_magnitude_bins:
            wanted = f"below num_magnitude_bins ({self.num_magnitude_bins})"
            raise self._error(f"magnitude must be {wanted}, got {self.magnitude}", ValueError)

    def _draw(self, image: Retouched, rng: Stream) -> list[Step]:
        level, bins = self.magnitude, self.num_magnitude_bins
        return [
            self._step(image, _MENU[rng.integer(0, len(_MENU) - 1)], level, bins, rng)
            for _ in range(self.num_ops)
        ]


@operation
class TrivialAugmentWide(_Policy):
    """Apply one of 14 steps, at a random strength, to a uint8 RGB image (Müller and Hutter, 2021).

    Args:
        num_magnitude_bins: How many strengths there are.
        interpolation: How the warps interpolate.
        fill_value: What the warps fill in: a grey level, or an RGB tuple.

    Examples:
        >>> vision.TrivialAugmentWide()(np.zeros((8, 12, 3), np.uint8)).shape
        (8, 12, 3)
    """

    num_magnitude_bins: Annotated[int, _BINS] = 31
    interpolation: Inter = Inter.NEAREST
    fill_value: Annotated[Fill, FILL] = 0

    _limits = _name_limits(0.99, 32, 135, 0.99, 6, 255)
    _shifts_by_share = False

    def _draw(self, image: Retouched, rng: Stream) -> list[Step]:
        name, bins = _MENU[rng.integer(0, len(_MENU) - 1)], self.num_magnitude_bins
        return [self._step(image, name, rng.integer(0, bins - 1), bins, rng)]
