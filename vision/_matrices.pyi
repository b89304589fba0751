from collections.abc import Sequence
from typing import TypeAlias

Matrix: TypeAlias = tuple[float, ...]

def as_float32(value: float) -> float: ...
def affine_matrix(
    height: int,
    width: int,
    degrees: float,
    right: float,
    down: float,
    scale: float,
    shear_x: float,
    shear_y: float,
) -> Matrix:
    """Turn clockwise, scale and shear (in degrees) about the centre, then shift (in pixels)."""

def rotation_matrix(
    height: int, width: int, degrees: float, center: tuple[float, float] | None, expand: bool
) -> tuple[Matrix, tuple[int, int]]:
    """Turn counter-clockwise about (x, y). Also return the output's height and width."""

def perspective_matrix(
    start: Sequence[Sequence[int]], end: Sequence[Sequence[int]]
) -> Matrix | None:
    """Take four (x, y) points to four others, or return None if the equations have no solution."""

def pillow_inverse(a: float, b: float, c: float, d: float, e: float, f: float) -> Matrix:
    """Return the coefficients by which Pillow moves pixels where this affine matrix does."""

def pillow_rotation(
    height: int, width: int, degrees: float, center: tuple[float, float] | None, expand: bool
) -> tuple[Matrix, tuple[int, int]]:
    """Return the coefficients that ``Image.rotate`` uses, and its output's height and width."""

def pillow_perspective(start: Sequence[Sequence[int]], end: Sequence[Sequence[int]]) -> Matrix:
    """Solve (u, v) = (ax + by + c, dx + ey + f) / (gx + hy + 1) from `end` back to `start`."""
