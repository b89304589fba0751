from sporeform.core.deferred import Array
from sporeform.core.streams import Stream
from sporeform.vision._base import Picture

def draw_window(
    rng: Stream,
    image: Picture,
    scale: tuple[float, float],
    ratio: tuple[float, float],
    attempts: int,
) -> tuple[int, int, int, int]:
    """Return top, left, height and width. If no attempt fits, it is the largest central window."""

def draw_erasure(
    rng: Stream,
    shape: tuple[int, ...],
    scale: tuple[float, float],
    ratio: tuple[float, float],
    attempts: int,
) -> list[int]:
    """Return top, left, height, width and a seed for noise in a (C, H, W) image, or nothing."""

def draw_patches(
    rng: Stream, count: int, height: int, width: int, alpha: float, prob: float
) -> list[list[int]]:
    """Return partner, top, bottom, left and right for each image; the box may be empty."""

def paste_patches(
    images: Array, row_axis: int, patches: list[list[int]]
) -> tuple[Array, Array, Array]:
    """Return the mixed batch, each image's partner, and the share of its own area that it keeps."""
