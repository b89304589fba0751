"""Ops that map each pixel value on its own. On uint8, a run of them is one table look-up."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np

from sporeform.core import rules
from sporeform.core.deferred import resolved
from sporeform.core.operation import Kind, operation
from sporeform.core.streams import Stream
from sporeform.vision._base import CV_DTYPES, UINT8
from sporeform.vision._pillow import colours_of
from sporeform.vision._retouched import Retouched
from sporeform.vision._retouching import ONLY_UINT8, ColorOperation, Colors, Sometimes
from sporeform.vision._stepwise import WideImage

FACTOR = rules.Real(0)
_LEVEL = rules.Int(0, 255)
_NO_LEVELS = rules.Items(_LEVEL, (0,))
_THRESHOLD = rules.Real(0, 255)
_BITS = rules.Int(1, 8)


@operation
class AdjustBrightness(ColorOperation):
    """Multiply the pixels by a factor. Integers are rounded and clipped; floats are not.

    Args:
        brightness_factor: 0 gives black, and 1 changes nothing.

    Examples:
        >>> vision.AdjustBrightness(1.5)(np.array([[10, 200]], np.uint8))
        array([[ 15, 255]], dtype=uint8)
    """

    brightness_factor: Annotated[float, FACTOR]

    _channels = (1, 3)

    def _apply(self, image: Colors) -> Colors:
        return image.brightness(self.brightness_factor)


def _gamma_table(gamma: float, gain: float) -> bytes:
    levels = 255.999 * gain * (np.arange(256) / 255) ** gamma
    return levels.clip(0, 255).astype(np.uint8).tobytes()


@operation
class AdjustGamma(ColorOperation):
    """Compute ``gain * pixel ** gamma``, on a scale from 0 to 1, and clip to that scale.

    uint8 pixels run from 0 to 255. Floats must run from 0 to 1, and give float32.

    Args:
        gamma: Above 1 darkens the shadows, and below 1 lightens them.
        gain: The factor.

    Examples:
        >>> vision.AdjustGamma(2)(np.array([[0, 128, 255]], np.uint8))
        array([[  0,  64, 255]], dtype=uint8)
    """

    gamma: Annotated[float, FACTOR]
    gain: Annotated[float, rules.Real()] = 1

    _max_rank = None
    _channels = (1, 3)
    _dtypes = frozenset(dtype for dtype in CV_DTYPES if dtype == UINT8 or dtype.kind == "f")

    def _prepare(self) -> None:
        self._pillow_table = _gamma_table(self.gamma, self.gain)
        self._table = _gamma_table(*np.array([self.gamma, self.gain], np.float32).tolist())

    def _apply(self, image: Colors) -> Colors:
        if isinstance(image, WideImage):
            return image.gamma(self.gamma, self.gain)
        return image.look_up(self._pillow_table if image.pillow else self._table)


@operation
class AutoContrast(ColorOperation):
    """Stretch each channel of a uint8 image to the full range. A flat channel stays as it is.

    Args:
        cutoff: The percentage of pixels to let clip at each end, below 50.
        ignore: Values, such as a background's, that do not count towards the range.

    Examples:
        >>> vision.AutoContrast()(np.array([[10, 27, 61]], np.uint8))
        array([[  0,  85, 255]], dtype=uint8)
    """

    cutoff: Annotated[float, rules.Real(0, 50, "[)")] = 0.0
    ignore: Annotated[
        int | Sequence[int] | None,
        rules.OrNone(rules.Either(_LEVEL, _NO_LEVELS, rules.Items(_LEVEL))),
    ] = None

    _channels = (1, 3)
    _dtypes = ONLY_UINT8

    def _prepare(self) -> None:
        levels = [self.ignore] if isinstance(self.ignore, int) else self.ignore
        self._ignored = bytes(level in levels for level in range(256)) if levels else None

    def _apply(self, image: Colors) -> Colors:
        return image.auto_contrast(self.cutoff, self._ignored)


@operation
class RandomAutoContrast(Sometimes, AutoContrast):
    """Apply `AutoContrast`, or not. The result is an array.

    Args:
        cutoff: The percentage of pixels to let clip at each end, below 50.
        ignore: Values that do not count towards the range.
        prob: The probability of applying it.

    Examples:
        >>> vision.RandomAutoContrast(prob=1)(np.array([[10, 61]], np.uint8))
        array([[  0, 255]], dtype=uint8)
    """

    prob: Annotated[float, rules.PROBABILITY] = 0.5


class Equalize(ColorOperation):
    """Flatten the histogram of each channel of a uint8 image.

    Examples:
        >>> vision.Equalize()(np.array([[1, 2, 3, 200]], np.uint8))
        array([[  0,  85, 170, 255]], dtype=uint8)
    """

    _channels = (1, 3)
    _dtypes = ONLY_UINT8

    def _apply(self, image: Colors) -> Colors:
        return image.equalize()


@operation
class RandomEqualize(Sometimes, Equalize):
    """Apply `Equalize`, or not. The result is an array.

    Args:
        prob: The probability of applying it.

    Examples:
        >>> vision.RandomEqualize(1)(np.array([[1, 2]], np.uint8))
        array([[  0, 255]], dtype=uint8)
    """

    prob: Annotated[float, rules.PROBABILITY] = 0.5


class Invert(ColorOperation):
    """Compute ``255 - image``, whatever the type of the pixels. Arrays need three channels.

    Examples:
        >>> vision.Invert()(np.array([[[0, 55, 255]]], np.uint8))
        array([[[255, 200,   0]]], dtype=uint8)
    """

    _min_rank = 3
    _channels = (3,)

    def _apply(self, image: Colors) -> Colors:
        return image.invert()


@operation
class RandomInvert(Sometimes, Invert):
    """Apply `Invert`, or not. The result is an array.

    Args:
        prob: The probability of applying it.

    Examples:
        >>> vision.RandomInvert(1)(np.array([[[0, 55, 255]]], np.uint8))
        array([[[255, 200,   0]]], dtype=uint8)
    """

    prob: Annotated[float, rules.PROBABILITY] = 0.5


def _solarize(image: Colors, low: float, high: float) -> Colors:
    # MindSpore reads equal ends as "this value and above".
    return image.solarize(low, np.inf if low == high else high)


@operation
class Solarize(ColorOperation):
    """Replace the values inside a band by 255 minus the value. The result is an array.

    Args:
        threshold: The band's (low, high) ends, both included. One number, or two equal ones, means
            that value and all above it.

    Examples:
        >>> vision.Solarize((10, 20))(np.array([[9, 10, 20, 21]], np.uint8))
        array([[  9, 245, 235,  21]], dtype=uint8)
    """

    threshold: Annotated[
        float | tuple[float, float], rules.Either(_THRESHOLD, rules.OrderedPair(_THRESHOLD))
    ]

    _kind = Kind.NATIVE
    _channels = (1, 3)

    def _prepare(self) -> None:
        self._band = np.full(2, self.threshold, np.float32).tolist()

    def _apply(self, image: Colors) -> Colors:
        return _solarize(image, *self._band)


@operation
class RandomSolarize(ColorOperation):
    """Apply `Solarize` with a band whose two ends are drawn at random.

    Args:
        threshold: Inclusive limits for both ends.

    Examples:
        >>> vision.RandomSolarize((100, 100))(np.array([[99, 100, 255]], np.uint8))
        array([[ 99, 155,   0]], dtype=uint8)
    """

    threshold: Annotated[tuple[int, int], rules.OrderedPair(_LEVEL, ValueError)] = (0, 255)

    _kind = Kind.NATIVE
    _channels = (1, 3)

    def _draw(self, image: Colors, rng: Stream) -> list[int]:
        return sorted((rng.integer(*self.threshold), rng.integer(*self.threshold)))

    def _apply(self, image: Colors, band: list[int]) -> Colors:
        return _solarize(image, *band)


@operation
class Posterize(ColorOperation):
    """Keep the highest bits of each uint8 value. The result is an array.

    Args:
        bits: How many to keep, from 0 to 8.

    Examples:
        >>> vision.Posterize(2)(np.array([[63, 64, 255]], np.uint8))
        array([[  0,  64, 192]], dtype=uint8)
    """

    bits: Annotated[int, rules.Int(0, 8)]

    _kind = Kind.NATIVE
    _dtypes = ONLY_UINT8

    def _apply(self, image: Retouched) -> Retouched:
        return image.posterize(self.bits)


@operation
class RandomPosterize(ColorOperation):
    """Apply `Posterize` with a random number of bits.

    Args:
        bits: Inclusive limits from 1 to 8, or one number for both.

    Examples:
        >>> vision.RandomPosterize(1)(np.array([[127, 255]], np.uint8))
        array([[  0, 128]], dtype=uint8)
    """

    bits: Annotated[int | tuple[int, int], rules.Either(_BITS, rules.OrderedPair(_BITS))] = (8, 8)

    _kind = Kind.NATIVE
    _dtypes = ONLY_UINT8

    def _draw(self, image: Retouched, rng: Stream) -> int:
        return self.bits if isinstance(self.bits, int) else rng.integer(*self.bits)

    def _apply(self, image: Retouched, bits: int) -> Retouched:
        return image.posterize(bits)


@operation
class RandomLighting(ColorOperation):
    """Add one random colour to a uint8 RGB image, along the principal axes of ImageNet's colours.

    This is AlexNet's lighting noise (Krizhevsky et al., 2012). A PIL image becomes RGB.

    Args:
        alpha: The standard deviation of each axis's weight.

    Examples:
        >>> vision.RandomLighting(0.1)(np.zeros((4, 6, 3), np.uint8)).shape
        (4, 6, 3)
    """

    alpha: Annotated[float, FACTOR] = 0.05

    _min_rank = 3
    _channels = (3,)
    _dtypes = ONLY_UINT8

    def _accept(self, value: Any) -> Any:
        image = super()._accept(value)
        if type(image) is Retouched and len(image.shape) == 3:
            return image
        return Retouched(colours_of(resolved(image)), False, True, True)

    def _draw(self, image: Retouched, rng: Stream) -> list[float]:
        return [rng.normal(0, self.alpha), rng.normal(0, self.alpha), rng.normal(0, self.alpha)]

    def _apply(self, image: Retouched, weights: list[float]) -> Retouched:
        first, second, third = 55.46 * weights[0], 4.794 * weights[1], 1.148 * weights[2]
        return image.shift(
            -0.5675 * first + 0.7192 * second + 0.4009 * third,
            -0.5808 * first - 0.0045 * second - 0.8140 * third,
            -0.5836 * first - 0.6948 * second + 0.4203 * third,
        )
