"""Rotations, affine maps and changes of perspective."""

from collections.abc import Sequence
from typing import Annotated, Any

from sporeform.core import rules
from sporeform.core.operation import Block, Kind, operation
from sporeform.core.streams import Stream, Streams
from sporeform.vision import _geometry as geometry
from sporeform.vision import _pil_warps
from sporeform.vision._base import FILL, Fill, Picture, call_on_pil
from sporeform.vision._geometric import Interpolating
from sporeform.vision._geometry import Matrix
from sporeform.vision._lazy import LazyImage
from sporeform.vision._matrices import (
    affine_matrix,
    as_float32,
    perspective_matrix,
    pillow_inverse,
    pillow_perspective,
    rotation_matrix,
)
from sporeform.vision._pil_picture import PilPicture
from sporeform.vision.utils import Inter

Range = tuple[float, float]
Points = Sequence[Sequence[int]]

_REAL, _ANGLE, _SHARE = rules.Real(), rules.Real(-180, 180), rules.Real(-1, 1)
_POSITIVE = rules.Real(0, ends="(]")
_DEGREES = rules.Either(rules.Real(0), rules.OrderedPair(_REAL))
_CENTER = rules.OrNone(rules.Items(_REAL, (2,), ValueError))
_CORNERS = rules.Items(rules.Items(rules.Int(), (2,)), (4,))
_SHEARS = rules.Where(
    rules.Items(_REAL, (2, 4)),
    lambda ends: ends[0] <= ends[1] and ends[-2] <= ends[-1],
    "the smaller of each pair first",
)


def _either_way(limit: float | Sequence[float]) -> Range:
    return (limit[0], limit[1]) if isinstance(limit, Sequence) else (-limit, limit)


@operation
class Rotate(Interpolating):
    """Turn an image counter-clockwise.

    Args:
        degrees: The angle.
        resample: How pixels are interpolated. AREA means LINEAR.
        expand: Whether to enlarge the output so that it holds an image turned about its middle.
        center: The (x, y) to turn about. By default, the middle.
        fill_value: The value, or RGB triple, where the output shows nothing of the image.

    Examples:
        >>> vision.Rotate(90, expand=True)(np.array([[1, 2, 3]], np.uint8)).tolist()
        [[3], [2], [1]]
    """

    degrees: Annotated[float, _REAL]
    resample: Inter = Inter.NEAREST
    expand: bool = False
    center: Annotated[Range | None, _CENTER] = None
    fill_value: Annotated[Fill, FILL] = 0

    _max_rank = None

    def _prepare(self) -> None:
        self._use(self.resample)

    def _apply(self, image: Picture) -> Picture:
        matrix, size = rotation_matrix(
            image.height, image.width, self.degrees % 360, self.center, self.expand
        )
        return geometry.warp(image, [matrix], size, self._method, self.fill_value, self._error)


class _RandomWarp(Interpolating):
    """An op that makes a matrix of each draw."""

    fill_value: Fill

    _kind = Kind.DUAL

    def _placement(self, image: Picture, draw: Any) -> tuple[Matrix, tuple[int, int]]:
        """Return the matrix, and the output's height and width."""
        raise NotImplementedError

    def _apply(self, image: Picture, draw: Any) -> Picture:
        matrix, size = self._placement(image, draw)
        if type(image) is PilPicture:
            inverse = pillow_inverse(*matrix)
            return _pil_warps.transform(image, inverse, self._method, self.fill_value, self._error)
        return geometry.warp(image, [matrix], size, self._method, self.fill_value, self._error)

    def _run_block(self, block: Block, rngs: Streams) -> Any:
        image = self._accept(block if type(block) is LazyImage else LazyImage(block, True))
        placements = [self._placement(image, self._draw(image, rng)) for rng in rngs.split()]
        matrices, sizes = zip(*placements, strict=True)
        if len(set(sizes)) > 1:
            return None
        return geometry.warp(
            image, list(matrices), sizes[0], self._method, self.fill_value, self._error
        )


@operation
class RandomRotation(_RandomWarp):
    """Turn an image counter-clockwise by a random angle.

    Args:
        degrees: The (lowest, highest) angle, or the largest either way.
        resample: How pixels are interpolated. AREA means LINEAR, and needs an array.
        expand: Whether to enlarge the output so that it holds an image turned about its middle.
        center: The (x, y) to turn about. By default, the middle.
        fill_value: The value, or RGB triple, where the output shows nothing of the image.

    Examples:
        >>> vision.RandomRotation((180, 180))(np.array([[1, 2, 3]], np.uint8))
        array([[3, 2, 1]], dtype=uint8)
    """

    degrees: Annotated[float | Range, _DEGREES]
    resample: Inter = Inter.NEAREST
    expand: bool = False
    center: Annotated[Range | None, _CENTER] = None
    fill_value: Annotated[Fill, FILL] = 0

    __call__ = call_on_pil

    def _prepare(self) -> None:
        self._use(self.resample)
        low, high = self._angles = _either_way(self.degrees)
        if isinstance(self.degrees, Sequence):
            self._angles = low % 360, low % 360 + (high - low)
        if (high - low if isinstance(self.degrees, Sequence) else high) >= 360:
            self._angles = -180, 180

    def _draw(self, image: Picture, rng: Stream) -> float:
        return rng.uniform(*self._angles)

    def _placement(self, image: Picture, degrees: float) -> tuple[Matrix, tuple[int, int]]:
        return rotation_matrix(image.height, image.width, degrees, self.center, self.expand)

    def _apply(self, image: Picture, degrees: float) -> Picture:
        if type(image) is not PilPicture:
            return _RandomWarp._apply(self, image, degrees)
        return _pil_warps.rotate(
            image, degrees, self._method, self.expand, self.center, self.fill_value, self._error
        )


@operation
class Affine(Interpolating):
    """Turn, scale and shear an image about its middle, and then shift it.

    Args:
        degrees: The clockwise angle, from -180 to 180.
        translate: The (x, y) shift, as shares of the width and the height.
        scale: The factor, above 0.
        shear: The (x, y) angles in degrees, or one for x alone.
        resample: How pixels are interpolated. AREA means LINEAR.
        fill_value: The value, or RGB triple, where the output shows nothing of the image.

    Examples:
        >>> vision.Affine(0, (0.25, 0), 1, 0)(np.array([[1, 2, 3, 4]], np.uint8))
        array([[0, 1, 2, 3]], dtype=uint8)
    """

    degrees: Annotated[float, _ANGLE]
    translate: Annotated[Range, rules.Items(_SHARE, (2,))]
    scale: Annotated[float, _POSITIVE]
    shear: Annotated[float | Range, rules.Either(_ANGLE, rules.Items(_ANGLE, (2,)))]
    resample: Inter = Inter.NEAREST
    fill_value: Annotated[Fill, FILL] = 0

    def _prepare(self) -> None:
        self._use(self.resample)
        self._right, self._down = map(as_float32, self.translate)
        self._shear = self.shear if isinstance(self.shear, tuple) else (self.shear, 0)

    def _apply(self, image: Picture) -> Picture:
        height, width = size = image.height, image.width
        right, down = self._right * width, self._down * height
        matrix = affine_matrix(height, width, self.degrees, right, down, self.scale, *self._shear)
        return geometry.warp(image, [matrix], size, self._method, self.fill_value, self._error)


@operation
class RandomAffine(_RandomWarp):
    """Apply `Affine` with random arguments.

    Args:
        degrees: The (lowest, highest) clockwise angle, or the largest either way.
        translate: The shifts, as shares of the width and the height: (lowest x, highest x, lowest
            y, highest y). As in MindSpore, two numbers are the range of x for an array, but for a
            PIL image the largest x and y either way. PIL images shift by whole pixels.
        scale: The (lowest, highest) factor.
        shear: In degrees: the largest x either way, the range of x, or the ranges of x and y.
        resample: How pixels are interpolated. AREA means LINEAR, and needs an array.
        fill_value: The value, or RGB triple, where the output shows nothing of the image.

    Examples:
        >>> vision.RandomAffine(0, translate=(0.5, 0.5))(np.array([[1, 2, 3, 4]], np.uint8))
        array([[0, 0, 1, 2]], dtype=uint8)
    """

    degrees: Annotated[float | Range, _DEGREES]
    translate: Annotated[Sequence[float] | None, rules.OrNone(rules.Items(_SHARE, (2, 4)))] = None
    scale: Annotated[
        Range | None,
        rules.OrNone(
            rules.Where(rules.OrderedPair(rules.Real(0)), lambda ends: ends[1], "not both 0")
        ),
    ] = None
    shear: Annotated[
        float | Sequence[float] | None, rules.OrNone(rules.Either(_POSITIVE, _SHEARS))
    ] = None
    resample: Inter = Inter.NEAREST
    fill_value: Annotated[Fill, FILL] = 0

    _array_error = ValueError

    def _prepare(self) -> None:
        self._use(self.resample)
        self._angles, self._scales = _either_way(self.degrees), self.scale or (1, 1)
        shear = self.shear if isinstance(self.shear, Sequence) else _either_way(self.shear or 0)
        self._shears = (*shear, 0, 0)[:4]
        given = self.translate or (0, 0)
        self._shifts = tuple(map(as_float32, (*given, 0, 0)[:4]))
        self._pil_shifts = given if len(given) == 4 else (-given[0], given[0], -given[1], given[1])

    def _draw(self, image: Picture, rng: Stream) -> tuple[float, ...]:
        uniform, shears = rng.uniform, self._shears
        x_low, x_high, y_low, y_high = self._pil_shifts if image.pillow else self._shifts
        degrees = uniform(*self._angles)
        right, down = uniform(x_low, x_high) * image.width, uniform(y_low, y_high) * image.height
        if image.pillow:
            right, down = round(right), round(down)
        elif x_low > x_high or y_low > y_high:
            raise self._error(f"for an array, translate holds (low, high), got {self.translate}")
        scale = uniform(*self._scales)
        return degrees, right, down, scale, uniform(*shears[:2]), uniform(*shears[2:])

    def _placement(self, image: Picture, draw: Sequence[float]) -> tuple[Matrix, tuple[int, int]]:
        size = image.height, image.width
        return affine_matrix(*size, *draw), size


def _has_three_in_line(points: Points) -> bool:
    a, b, c, d = points
    for (x, y), second, third in (a, b, c), (a, b, d), (a, c, d), (b, c, d):
        if (second[0] - x) * (third[1] - y) == (second[1] - y) * (third[0] - x):
            return True
    return False


_QUADRILATERAL = rules.Where(
    _CORNERS, lambda points: not _has_three_in_line(points), "no three on one line"
)


@operation
class Perspective(Interpolating):
    """Change an image's perspective. Where the output shows nothing of the image, it is black.

    Args:
        start_points: Four (x, y) points in the input.
        end_points: Where they go in the output.
        interpolation: How pixels are interpolated. AREA means LINEAR, and needs an array.

    Examples:
        >>> corners = [(0, 0), (1, 0), (1, 1), (0, 1)]
        >>> turn = vision.Perspective(corners, corners[1:] + corners[:1])
        >>> turn(np.array([[1, 2], [4, 3]], np.uint8)).tolist()
        [[4, 1], [3, 2]]
    """

    start_points: Annotated[Points, _QUADRILATERAL]
    end_points: Annotated[Points, _QUADRILATERAL]
    interpolation: Inter = Inter.BILINEAR

    _kind = Kind.DUAL

    def _prepare(self) -> None:
        self._use(self.interpolation)
        if (matrix := perspective_matrix(self.start_points, self.end_points)) is None:
            points = f"{self.start_points} to {self.end_points}"
            raise self._error(f"taking {points} sends the first pixel to infinity", ValueError)
        self._matrix = matrix
        self._coefficients = pillow_perspective(self.start_points, self.end_points)

    def _apply(self, image: Picture) -> Picture:
        if type(image) is PilPicture:
            return _pil_warps.transform(image, self._coefficients, self._method, None, self._error)
        size = image.height, image.width
        return geometry.warp(image, [self._matrix], size, self._method, 0, self._error)


@operation
class RandomPerspective(Interpolating):
    """Move each corner of a PIL image inwards by a random distance, or leave it as it is.

    Inside `Joint` it works on arrays too.

    Args:
        distortion_scale: The largest move, as a share of half the width and half the height.
        prob: The probability of changing the image.
        interpolation: How pixels are interpolated.

    Examples:
        >>> vision.RandomPerspective()(vision.ToPIL()(np.zeros((4, 6, 3), np.uint8))).size
        (6, 4)
    """

    distortion_scale: Annotated[float, rules.Real(0, 1)] = 0.5
    prob: Annotated[float, rules.PROBABILITY] = 0.5
    interpolation: Inter = Inter.BICUBIC

    _kind = Kind.PYTHON
    _array_error = ValueError
    __call__ = call_on_pil

    def _prepare(self) -> None:
        self._use(self.interpolation)

    @staticmethod
    def _corners(image: Picture) -> Points:
        right, bottom = image.width - 1, image.height - 1
        return (0, 0), (right, 0), (right, bottom), (0, bottom)

    def _draw(self, image: Picture, rng: Stream) -> Points | None:
        """Return where the corners go, clockwise from the top left."""
        if not rng.chance(self.prob):
            return None
        across = int(image.width / 2 * self.distortion_scale)
        down = int(image.height / 2 * self.distortion_scale)
        return [
            (abs(x - rng.integer(0, across)), abs(y - rng.integer(0, down)))
            for x, y in self._corners(image)
        ]

    def _apply(self, image: Picture, moved: Points | None) -> Picture:
        # Corners on one line, as in an image one pixel high, define no perspective.
        if moved is None or _has_three_in_line(moved):
            return image
        corners, size = self._corners(image), (image.height, image.width)
        if type(image) is PilPicture:
            inverse = pillow_perspective(corners, moved)
            return _pil_warps.transform(image, inverse, self._method, None, self._error)
        if (matrix := perspective_matrix(corners, moved)) is None:
            return image
        return geometry.warp(image, [matrix], size, self._method, 0, self._error)
