from sporeform.core.deferred import Array

def warp(
    src: Array,
    row_axis: int,
    matrices: list[tuple[float, ...]],
    height: int,
    width: int,
    degree: int,
    fill: bytes,
    pillow: bool = False,
) -> Array | None:
    """Warp the frames of `src` to that size, by one matrix or one for each.

    A matrix has six or nine numbers, and takes input to output. `fill` is one pixel. `degree` is 0
    for nearest, 1 for bilinear or 3 for bicubic; the last two give None unless a pixel is up to
    four unsigned bytes or float32 values.

    With `pillow`, a matrix is Pillow's six or eight coefficients, which take output to input, and
    the pixels are Pillow's. The result is None where that has arithmetic which the kernel lacks.
    """

def sample_grid(matrix: tuple[float, ...], height: int, width: int) -> tuple[Array, Array]:
    """Return where each output pixel comes from, as the two fixed-point maps of `cv2.remap`."""
