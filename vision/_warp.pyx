# sporeform: cpu-variants
"""Affine and perspective warps, with OpenCV's pixels or with Pillow's."""

cimport numpy as cnp
from libc.math cimport fabs
from libc.stdint cimport int16_t, uint8_t, uint16_t
from libc.string cimport memset

from sporeform.core._gil cimport Released, reacquire, release_for
from sporeform.vision._bicubic cimport Cubic, tabulate
from sporeform.vision._interpolation cimport lay_out_picks
from sporeform.vision._places cimport (
    FRACTION_BITS, STRIP, Map, place_row, start_opencv_map, start_pillow_map, start_strip
)
from sporeform.vision._sampling cimport BYTES, FLOATS, PILLOW, Source, find_inside, sample_row
from sporeform.vision._vectors cimport prefetch

from sporeform.transforms._strides import dense

cnp.import_array()

cdef enum:
    LONGEST_SIDE = 32766
    CACHED_BYTES = 1 << 19
    ROWS_AHEAD = 8

cdef Cubic CUBIC
tabulate(&CUBIC)


cdef Py_ssize_t way_ahead(const Source* s, const Map* map) noexcept nogil:
    """Estimate how far the sources move in `ROWS_AHEAD` rows."""
    cdef double right = ROWS_AHEAD * map.m[1] / map.m[8], down = ROWS_AHEAD * map.m[4] / map.m[8]
    if s.height * s.stride < CACHED_BYTES or not fabs(right) + fabs(down) < LONGEST_SIDE:
        return 0
    return <Py_ssize_t>right * s.size + <Py_ssize_t>down * s.stride


cdef void warp_frame(Source* s, Map* map, uint8_t* out, int height, int width) noexcept nogil:
    cdef Py_ssize_t strip, y, line, stride = width * s.size
    cdef Py_ssize_t strips = (width + STRIP - 1) // STRIP
    s.ahead = way_ahead(s, map)
    for strip in range(strips):
        start_strip(map, strip * STRIP, min(<Py_ssize_t>STRIP, width - strip * STRIP))
        for y in range(height):
            if strips > 1:
                for line in range(map.count * s.size // 64 + 1):
                    prefetch(out + (y + 2) * stride + 64 * line)
            place_row(map, y)
            sample_row(s, map, out + y * stride)
        out += STRIP * s.size


cdef check_size(Py_ssize_t height, Py_ssize_t width):
    if not (0 < height <= LONGEST_SIDE and 0 < width <= LONGEST_SIDE):
        raise ValueError(f"takes up to {<int>LONGEST_SIDE} pixels a side, got {height} by {width}")


def warp(
    cnp.ndarray src, int row_axis, list matrices, Py_ssize_t height, Py_ssize_t width,
    int degree, bytes fill, bint pillow=False
):
    cdef Py_ssize_t i, frames = 1
    cdef cnp.npy_intp[64] extents
    cdef Source s
    cdef Map map
    if not (
        0 <= row_axis <= src.ndim - 2 and cnp.PyArray_ISNUMBER(src) and cnp.PyArray_SIZE(src)
        and degree in (0, 1, 3)
    ):
        raise ValueError("expected an image and a degree")
    if pillow and max(height, width, src.shape[row_axis], src.shape[row_axis + 1]) > LONGEST_SIDE:
        return None
    check_size(height, width)
    check_size(src.shape[row_axis], src.shape[row_axis + 1])
    map.height = s.height = src.shape[row_axis]
    map.width = s.width = src.shape[row_axis + 1]
    s.size = cnp.PyArray_ITEMSIZE(src)
    for i in range(src.ndim):
        extents[i] = src.shape[i]
        frames *= src.shape[i] if i < row_axis else 1
        s.size *= src.shape[i] if i > row_axis + 1 else 1
    if len(fill) != s.size or len(matrices) not in (1, frames):
        raise ValueError("expected one pixel of fill, and one matrix or one for each frame")
    s.kind = PILLOW if pillow else FLOATS if cnp.PyArray_TYPE(src) == cnp.NPY_FLOAT32 else BYTES
    if degree and not (
        s.size <= 16 if s.kind == FLOATS
        else s.size <= 4 and cnp.PyArray_TYPE(src) in (cnp.NPY_UINT8, cnp.NPY_BOOL)
    ):
        return None
    fill *= min(width, <Py_ssize_t>STRIP) + 16
    if pillow:
        # Vectors read on past the last place, and must not meet denormal numbers there.
        memset(map.fractions, 0, sizeof(map.fractions))
    s.fill, s.stride, s.taps, s.cubic = fill, s.width * s.size, degree + 1, &CUBIC
    find_inside(&s)
    if degree and s.kind != FLOATS:
        lay_out_picks(&s.picks, s.size)
    src = dense(src)
    extents[row_axis], extents[row_axis + 1] = height, width
    cdef cnp.ndarray out = cnp.PyArray_EMPTY(src.ndim, extents, cnp.PyArray_TYPE(src), 0)
    cdef uint8_t* target
    cdef Released released
    for i in range(frames):
        if not pillow:
            start_opencv_map(&map, matrices[i % len(matrices)], degree != 0, height, width)
        elif not start_pillow_map(&map, matrices[i % len(matrices)], degree != 0, height, width):
            return None
        s.pixels = <uint8_t*>src.data + i * s.height * s.stride
        target = <uint8_t*>out.data + i * height * width * s.size
        released = release_for(height * width * s.size)
        warp_frame(&s, &map, target, height, width)
        reacquire(released)
    return out


def sample_grid(tuple matrix, Py_ssize_t height, Py_ssize_t width):
    check_size(height, width)
    cdef cnp.npy_intp[3] extents = [height, width, 2]
    cdef cnp.ndarray whole = cnp.PyArray_EMPTY(3, extents, cnp.NPY_INT16, 0)
    cdef cnp.ndarray fractions = cnp.PyArray_EMPTY(2, extents, cnp.NPY_UINT16, 0)
    cdef Py_ssize_t strip, y, i
    cdef int16_t* pairs
    cdef uint16_t* codes
    cdef Map map
    start_opencv_map(&map, matrix, True, height, width)
    with nogil:
        for strip in range((width + STRIP - 1) // STRIP):
            start_strip(&map, strip * STRIP, min(<Py_ssize_t>STRIP, width - strip * STRIP))
            for y in range(height):
                place_row(&map, y)
                pairs = <int16_t*>whole.data + 2 * (y * width + strip * STRIP)
                codes = <uint16_t*>fractions.data + y * width + strip * STRIP
                for i in range(map.count):
                    pairs[2 * i] = min(max(map.xs[i] >> FRACTION_BITS, -32768), 32767)
                    pairs[2 * i + 1] = min(max(map.ys[i] >> FRACTION_BITS, -32768), 32767)
                    codes[i] = (map.ys[i] & 31) * 32 + (map.xs[i] & 31)
    return whole, fractions
