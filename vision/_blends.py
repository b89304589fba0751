"""Ops that adjust contrast, saturation, sharpness and hue."""

import itertools
from typing import Annotated, Any

from sporeform.core import rules
from sporeform.core.operation import Kind, operation
from sporeform.core.streams import Stream
from sporeform.vision._retouching import (
    COLOR_DTYPES,
    FILTER_DTYPES,
    ONLY_UINT8,
    ColorOperation,
    Colors,
)
from sporeform.vision._stepwise import WideImage
from sporeform.vision._tones import FACTOR

Range = tuple[float, float]

_TURN = rules.Real(-0.5, 0.5)
_DEGREES = rules.OrderedPair(FACTOR, ValueError)
_FACTOR_SPREAD = rules.Either(FACTOR, rules.OrderedPair(FACTOR))
_TURN_SPREAD = rules.Either(rules.Real(0, 0.5), rules.OrderedPair(_TURN))


class _OnRgb(ColorOperation):
    _min_rank = 3
    _channels = (3,)
    _dtypes = COLOR_DTYPES


@operation
class AdjustContrast(_OnRgb):
    """Blend an RGB image with its mean grey. Floats are not clipped.

    Args:
        contrast_factor: 0 gives flat grey, 1 changes nothing, and 2 doubles the contrast.

    Examples:
        >>> vision.AdjustContrast(2)(np.array([[[90] * 3, [110] * 3]], np.uint8))[..., 0]
        array([[ 80, 120]], dtype=uint8)
    """

    contrast_factor: Annotated[float, FACTOR]

    def _apply(self, image: Colors) -> Colors:
        return image.contrast(self.contrast_factor)


@operation
class AdjustSaturation(_OnRgb):
    """Blend each RGB pixel with its own grey. Floats are not clipped.

    Args:
        saturation_factor: 0 gives grey, 1 changes nothing, and 2 doubles the saturation.

    Examples:
        >>> vision.AdjustSaturation(0)(np.array([[[255, 0, 0]]], np.uint8))
        array([[[76, 76, 76]]], dtype=uint8)
    """

    saturation_factor: Annotated[float, FACTOR]

    def _apply(self, image: Colors) -> Colors:
        return image.saturation(self.saturation_factor)


@operation
class RandomColor(_OnRgb):
    """Adjust the saturation by a random factor.

    Args:
        degrees: The range of the factor, as in `AdjustSaturation`.

    Examples:
        >>> vision.RandomColor((0, 0))(np.array([[[255, 0, 0]]], np.uint8))
        array([[[76, 76, 76]]], dtype=uint8)
    """

    degrees: Annotated[Range, _DEGREES] = (0.1, 1.9)

    def _draw(self, image: Colors, rng: Stream) -> float:
        return rng.uniform(*self.degrees)

    def _apply(self, image: Colors, factor: float) -> Colors:
        # On arrays, MindSpore takes a factor within half a level of 0 or 1 as exactly that.
        if factor < 1.5 and abs(factor - round(factor)) < 0.00195 and not image.pillow:
            factor = round(factor)
        return image.saturation(factor, True)


@operation
class AdjustHue(_OnRgb):
    """Turn the hues of a uint8 RGB image. Going through 8-bit HSV changes it a little even at 0.

    Args:
        hue_factor: The fraction of a full turn, from -0.5 to 0.5.

    Examples:
        >>> vision.AdjustHue(1 / 3)(np.array([[[255, 0, 0]]], np.uint8))
        array([[[  0, 255,   0]]], dtype=uint8)
    """

    hue_factor: Annotated[float, _TURN]

    _dtypes = ONLY_UINT8

    def _apply(self, image: Colors) -> Colors:
        return image.hue(self.hue_factor)


@operation
class AdjustSharpness(ColorOperation):
    """Blend an image with a smoothed copy. The result is an array.

    Args:
        sharpness_factor: 0 gives the smoothed copy, 1 changes nothing, and more sharpens.

    Examples:
        >>> vision.AdjustSharpness(0)(np.pad([[130]], 1).astype(np.uint8))[1]
        array([ 0, 50,  0], dtype=uint8)
    """

    sharpness_factor: Annotated[float, FACTOR]

    _kind = Kind.NATIVE
    _dtypes = FILTER_DTYPES

    def _apply(self, image: Colors) -> Colors:
        return image.sharpness(self.sharpness_factor)


@operation
class RandomAdjustSharpness(ColorOperation):
    """Apply `AdjustSharpness`, or not. The result is an array.

    Args:
        degree: The factor.
        prob: The probability of applying it.

    Examples:
        >>> vision.RandomAdjustSharpness(0, prob=1)(np.pad([[130]], 1).astype(np.uint8))[1]
        array([ 0, 50,  0], dtype=uint8)
    """

    degree: Annotated[float, FACTOR]
    prob: Annotated[float, rules.PROBABILITY] = 0.5

    _kind = Kind.NATIVE
    _dtypes = FILTER_DTYPES

    def _draw(self, image: Colors, rng: Stream) -> bool:
        return rng.chance(self.prob)

    def _apply(self, image: Colors, applied: bool) -> Colors:
        return image.sharpness(self.degree) if applied else image


@operation
class RandomSharpness(ColorOperation):
    """Adjust the sharpness by a random factor.

    Args:
        degrees: The range of the factor, as in `AdjustSharpness`.

    Examples:
        >>> vision.RandomSharpness((0, 0))(np.pad([[130]], 1).astype(np.uint8))[1]
        array([ 0, 50,  0], dtype=uint8)
    """

    degrees: Annotated[Range, _DEGREES] = (0.1, 1.9)

    _dtypes = FILTER_DTYPES

    def _draw(self, image: Colors, rng: Stream) -> float:
        return rng.uniform(*self.degrees)

    def _apply(self, image: Colors, factor: float) -> Colors:
        return image.sharpness(factor)


@operation
class RandomColorAdjust(_OnRgb):
    """Adjust brightness, contrast, saturation and hue by random amounts, in a random order.

    Args:
        brightness: The range of the factor. A number v means from max(0, 1 - v) to 1 + v.
        contrast: Likewise.
        saturation: Likewise.
        hue: The range of the turn, within ±0.5. A number v means ±v. It needs uint8 pixels.

    Examples:
        >>> vision.RandomColorAdjust(brightness=(2, 2))(np.array([[[1, 2, 3]]], np.uint8))
        array([[[2, 4, 6]]], dtype=uint8)
    """

    brightness: Annotated[float | Range, _FACTOR_SPREAD] = (1, 1)
    contrast: Annotated[float | Range, _FACTOR_SPREAD] = (1, 1)
    saturation: Annotated[float | Range, _FACTOR_SPREAD] = (1, 1)
    hue: Annotated[float | Range, _TURN_SPREAD] = (0, 0)

    def _prepare(self) -> None:
        steps: list[tuple[Any, ...]] = []
        turns_hue = False
        for name, neutral in [("brightness", 1), ("contrast", 1), ("saturation", 1), ("hue", 0)]:
            ends = getattr(self, name)
            if not isinstance(ends, tuple):
                ends = (max(0, 1 - ends), 1 + ends) if neutral else (-ends, ends)
            if ends != (neutral, neutral):
                steps.append((name, *ends))
                turns_hue = name == "hue"
        self._turns_hue = turns_hue
        self._orders = list(itertools.permutations(steps))
        # On PIL images MindSpore always goes through HSV and back, which changes them a little.
        self._pillow_orders = list(
            itertools.permutations(steps + [("hue", 0, 0)] * (not turns_hue))
        )

    def _draw(self, image: Colors, rng: Stream) -> list[list[Any]]:
        orders = self._pillow_orders if image.pillow else self._orders
        order = orders[rng.integer(0, len(orders) - 1)]
        return [[name, rng.uniform(low, high)] for name, low, high in order]

    def _apply(self, image: Colors, steps: list[list[Any]]) -> Colors:
        if self._turns_hue and isinstance(image, WideImage):
            raise self._error(f"hue needs pixels of uint8, got {image.pixels.dtype}")
        for name, amount in steps:
            getattr(image, name)(amount)
        return image
