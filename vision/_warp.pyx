# sporeform: cpu-variants
"""Affine and perspective warps, in the fixed-point arithmetic that OpenCV had until 4.11.

Later versions place samples in floating point, and so give other pixels than MindSpore.
"""

cimport numpy as cnp
from libc.math cimport INFINITY, copysign, fabs
from libc.stdint cimport int16_t, int32_t, uint8_t, uint16_t
from libc.string cimport memcpy

from sporeform.vision._bicubic cimport Cubic, tabulate
from sporeform.vision._sampling cimport (
    FRACTION_BITS, STRIP, Places, Source, copy_nearest, sample_floats, sample_tiles, sample_words
)
from sporeform.vision._vectors cimport LANES, WINDOW, ints, load, store

from sporeform.transforms._strides import dense

cnp.import_array()

cdef enum:
    AFFINE_BITS = 10
    LONGEST_SIDE = 32766

cdef Cubic CUBIC
tabulate(&CUBIC)


# Where one strip of the output comes from.
cdef struct Map:
    double m[9]  # from output to input
    bint projective
    int bits  # of `xs` and `ys`, after the point
    Py_ssize_t block  # OpenCV sums a projective position from its block's start and the rest
    bint tiled  # whether each vector holds four by four pixels, rather than a run of one row
    Py_ssize_t count, vectors
    int32_t x_steps[4 * STRIP]
    int32_t y_steps[4 * STRIP]
    double starts[4 * STRIP]
    double rests[4 * STRIP]
    int32_t xs[4 * STRIP]  # the positions for the current row or rows
    int32_t ys[4 * STRIP]


cdef inline int32_t rounded(double value) noexcept nogil:
    """Round half to even."""
    cdef double shifter = 6755399441055744.0
    return <int32_t>((value + shifter) - shifter)


cdef inline int32_t to_fixed(double value) noexcept nogil:
    """The limits leave room to add two results, and also catch NaN."""
    value = value if value < 1e9 else 1e9
    return rounded(value if value > -1e9 else -1e9)


cdef inline int32_t to_place(double value) noexcept nogil:
    """Like `to_fixed`, but NaN gives either limit. GCC vectorises this form without AVX-512."""
    return rounded(value if fabs(value) < 1e9 else copysign(1e9, value))


cdef start_map(Map* map, tuple matrix, int bits, Py_ssize_t height, Py_ssize_t width):
    """Invert `matrix`. One that has no inverse becomes all zeros, as in OpenCV."""
    cdef double a, b, c, d, e, f, g, h, i, k
    map.bits, map.projective, map.tiled = bits, len(matrix) == 9, False
    map.block = min(1024 // min(16, height), width)
    if not map.projective:
        a, b, c, d, e, f = matrix
        k = a * e - b * d
        k = 1 / k if k else 0
        a, b, d, e = e * k, b * -k, d * -k, a * k
        map.m = [a, b, -a * c - b * f, d, e, -d * c - e * f, 0, 0, 1]
        return
    a, b, c, d, e, f, g, h, i = matrix
    k = a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)
    k = 1 / k if k else 0
    map.m = [
        (e * i - f * h) * k, (c * h - b * i) * k, (b * f - c * e) * k,
        (f * g - d * i) * k, (a * i - c * g) * k, (c * d - a * f) * k,
        (d * h - e * g) * k, (b * g - a * h) * k, (a * e - b * d) * k,
    ]


cdef void start_strip(Map* map, int left, int count) noexcept nogil:
    cdef int i, x, block = map.block, per_vector = 4 if map.tiled else LANES
    cdef int tile_mask = -1 if map.tiled else 0
    map.count, map.vectors = count, (count + per_vector - 1) // per_vector
    cdef double x_step = map.m[0], y_step = map.m[3]
    for i in range(map.vectors * LANES):
        x = left + ((i >> 4 << 2) + (i & 3) & tile_mask | i & ~tile_mask)
        if map.projective:
            map.starts[i] = <int>(x / <double>block) * block
            map.rests[i] = x - map.starts[i]
        else:
            map.x_steps[i] = to_fixed(x_step * x * (1 << AFFINE_BITS))
            map.y_steps[i] = to_fixed(y_step * x * (1 << AFFINE_BITS))


cdef inline Places places_of(Map* map, int y) noexcept nogil:
    """Find the sources of row `y` of the strip or, if it is tiled, of the four rows from there."""
    cdef double[LANES] rows
    cdef int lane
    for lane in range(LANES):
        rows[lane] = y + (lane >> 2) * map.tiled
    if map.projective:
        project(map, rows)
    else:
        shift_steps(map, map.m[1], map.m[2], rows, map.x_steps, map.xs)
        shift_steps(map, map.m[4], map.m[5], rows, map.y_steps, map.ys)
    return Places(&map.xs[0], &map.ys[0], map.count)


cdef inline void shift_steps(
    const Map* map, double slope, double offset, const double* rows, const int32_t* steps,
    int32_t* out
) noexcept nogil:
    cdef int32_t[LANES] firsts
    cdef int shift = AFFINE_BITS - map.bits
    cdef Py_ssize_t i
    for i in range(LANES):
        firsts[i] = to_fixed((slope * rows[i] + offset) * (1 << AFFINE_BITS)) + (1 << shift - 1)
    cdef ints first = load(firsts)
    for i in range(map.vectors):
        store((first + load(steps + i * LANES)) >> shift, out + i * LANES)


cdef void project(Map* map, const double* given_rows) noexcept nogil:
    cdef double[9] m
    cdef double[LANES] rows
    cdef double start, rest, y, k, unit = 1 << map.bits
    cdef Py_ssize_t vector, lane, i
    memcpy(m, map.m, sizeof(m))
    memcpy(rows, given_rows, sizeof(rows))
    for vector in range(map.vectors):
        for lane in range(LANES):
            i = vector * LANES + lane
            start, rest, y = map.starts[i], map.rests[i], rows[lane]
            k = m[6] * start + m[7] * y + m[8] + m[6] * rest
            # On the horizon, OpenCV takes the first pixel.
            k = unit / (k if k else copysign(INFINITY, k))
            map.xs[i] = to_place((m[0] * start + m[1] * y + m[2] + m[0] * rest) * k)
            map.ys[i] = to_place((m[3] * start + m[4] * y + m[5] + m[3] * rest) * k)


cdef void sample(const Source* s, Places places, uint8_t* out) noexcept nogil:
    if s.is_float:
        sample_floats(s, places, out)
    elif s.last_word >= 0:
        sample_words(s, places, out)
    # A constant size turns each copy into a move or two.
    elif s.pixel_bytes == 8:
        copy_nearest(s, places, out, 8)
    elif s.pixel_bytes == 12:
        copy_nearest(s, places, out, 12)
    else:
        copy_nearest(s, places, out, s.pixel_bytes)


cdef void sample_four_rows(
    const Source* s, Places places, uint8_t* out, Py_ssize_t stride
) noexcept nogil:
    # Each call is compiled for its own constants.
    if s.pixel_bytes == 3 and s.degree:
        sample_tiles(s, places, out, stride, 3, 1)
    elif s.pixel_bytes == 3:
        sample_tiles(s, places, out, stride, 3, 0)
    else:
        sample_tiles(s, places, out, stride, s.pixel_bytes, s.degree)


cdef void warp_frame(const Source* s, Map* map, uint8_t* out, int height, int width) noexcept nogil:
    cdef int strip, band, y
    cdef Py_ssize_t stride = width * s.pixel_bytes
    map.tiled = LANES == 16 and height >= 4 and s.last_word >= 0 and s.degree < 3 and not s.is_float
    for strip in range((width + STRIP - 1) // STRIP):
        start_strip(map, strip * STRIP, min(<int>STRIP, width - strip * STRIP))
        if LANES == 16 and map.tiled:
            for band in range((height + 3) // 4):
                y = min(4 * band, height - 4)
                sample_four_rows(s, places_of(map, y), out + y * stride, stride)
        else:
            for y in range(height):
                sample(s, places_of(map, y), out + y * stride)
        out += STRIP * s.pixel_bytes


cdef check_size(Py_ssize_t height, Py_ssize_t width):
    if not (0 < height <= LONGEST_SIDE and 0 < width <= LONGEST_SIDE):
        raise ValueError(f"takes up to {<int>LONGEST_SIDE} pixels a side, got {height} by {width}")


def warp(
    cnp.ndarray src, int row_axis, list matrices, Py_ssize_t height, Py_ssize_t width,
    int degree, bytes fill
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
    check_size(height, width)
    check_size(src.shape[row_axis], src.shape[row_axis + 1])
    s.height, s.width = src.shape[row_axis], src.shape[row_axis + 1]
    s.pixel_bytes = cnp.PyArray_ITEMSIZE(src)
    for i in range(src.ndim):
        extents[i] = src.shape[i]
        frames *= src.shape[i] if i < row_axis else 1
        s.pixel_bytes *= src.shape[i] if i > row_axis + 1 else 1
    if len(fill) != s.pixel_bytes or len(matrices) not in (1, frames):
        raise ValueError("expected one pixel of fill, and one matrix or one for each frame")
    s.fill, s.stride = fill, s.width * s.pixel_bytes
    s.frame_bytes, s.cubic, s.last_word = s.height * s.stride, &CUBIC, -1
    if s.pixel_bytes <= 4 and s.frame_bytes < 2 ** 31 - 2 ** 18:
        s.last_word = s.frame_bytes - 4
    s.degree = degree
    s.is_float = degree == 1 and cnp.PyArray_TYPE(src) == cnp.NPY_FLOAT32 and s.pixel_bytes <= 16
    if degree and not s.is_float and (
        s.last_word < 0 or cnp.PyArray_TYPE(src) not in (cnp.NPY_UINT8, cnp.NPY_BOOL)
    ):
        return None
    memcpy(s.fill_row, s.fill, min(s.pixel_bytes, 16))
    if s.last_word >= 0:
        s.fill_word, s.pair_limit = 0, max(s.last_word - s.stride - 3, 0)
        memcpy(&s.fill_word, s.fill, s.pixel_bytes)
        for i in range(16):
            s.fill_row[i] = s.fill[<uint8_t>i % <uint8_t>s.pixel_bytes]
        for i in range(4 * LANES):
            s.packing[i] = (
                <uint8_t>(i % WINDOW) // <uint8_t>s.pixel_bytes * (4 - s.pixel_bytes) + i
            ) % WINDOW
    src = dense(src)
    extents[row_axis], extents[row_axis + 1] = height, width
    cdef cnp.ndarray out = cnp.PyArray_EMPTY(src.ndim, extents, cnp.PyArray_TYPE(src), 0)
    cdef uint8_t* target
    for i in range(frames):
        start_map(&map, matrices[i % len(matrices)], FRACTION_BITS * (degree != 0), height, width)
        s.pixels = <uint8_t*>src.data + i * s.frame_bytes
        target = <uint8_t*>out.data + i * height * width * s.pixel_bytes
        # Small frames are done sooner than the GIL could be taken back.
        if height * width < 8192:
            warp_frame(&s, &map, target, height, width)
        else:
            with nogil:
                warp_frame(&s, &map, target, height, width)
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
    start_map(&map, matrix, FRACTION_BITS, height, width)
    with nogil:
        for strip in range((width + STRIP - 1) // STRIP):
            start_strip(&map, strip * STRIP, min(<Py_ssize_t>STRIP, width - strip * STRIP))
            for y in range(height):
                places_of(&map, y)
                pairs = <int16_t*>whole.data + 2 * (y * width + strip * STRIP)
                codes = <uint16_t*>fractions.data + y * width + strip * STRIP
                for i in range(map.count):
                    pairs[2 * i] = min(max(map.xs[i] >> FRACTION_BITS, -32768), 32767)
                    pairs[2 * i + 1] = min(max(map.ys[i] >> FRACTION_BITS, -32768), 32767)
                    codes[i] = (map.ys[i] & 31) * 32 + (map.xs[i] & 31)
    return whole, fractions
