# sporeform: cpu-variants
"""Affine and perspective warps, in the fixed-point arithmetic that OpenCV had until 4.11.

Later versions place samples in floating point, and so give other pixels than MindSpore.
"""

cimport numpy as cnp
from libc.stdint cimport int16_t, int32_t, uint8_t, uint16_t
from libc.string cimport memcpy

from sporeform.vision._bicubic cimport Cubic, cubic_sums, tabulate
from sporeform.vision._vectors cimport (
    LANES, WINDOW, any_set, below, dot_pairs, gather, ints, least, load, narrow, pick, shift_down,
    splat, store_windows
)

cnp.import_array()

cdef enum:
    STRIP = 256  # output columns done at a time, so that their sources stay in cache
    FRACTION_BITS = 5  # interpolated samples lie on a grid of 1/32 pixel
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
    Py_ssize_t count, padded_count
    int32_t x_steps[STRIP]
    int32_t y_steps[STRIP]
    double starts[STRIP]
    double rests[STRIP]
    int32_t xs[STRIP]  # the positions for the current row
    int32_t ys[STRIP]


cdef struct Source:
    const uint8_t* pixels
    const uint8_t* fill
    Py_ssize_t stride, pixel_bytes
    int degree  # of the interpolation: 0, 1 or 3
    int height, width
    int32_t last_word  # the last offset from which four bytes can be read
    int32_t fill_word
    uint8_t fill_row[16]
    uint8_t packing[4 * LANES]  # picks each lane's first `pixel_bytes`


cdef inline int32_t to_fixed(double value) noexcept nogil:
    """Round half to even. The limits leave room to add two results, and also catch NaN."""
    cdef double shifter = 6755399441055744.0
    value = value if value < 1e9 else 1e9
    value = value if value > -1e9 else -1e9
    return <int32_t>((value + shifter) - shifter)


cdef start_map(Map* map, tuple matrix, int bits, Py_ssize_t height, Py_ssize_t width):
    """Invert `matrix`. One that has no inverse becomes all zeros, as in OpenCV."""
    cdef double a, b, c, d, e, f, g, h, i, k
    map.bits, map.projective = bits, len(matrix) == 9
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


cdef void start_strip(Map* map, int left, Py_ssize_t count) noexcept nogil:
    cdef int i, block = map.block
    map.count, map.padded_count = count, (count + LANES - 1) // LANES * LANES
    if map.projective:
        for i in range(map.padded_count):
            map.rests[i] = (left + i) % block
            map.starts[i] = left + i - map.rests[i]
    else:
        for i in range(map.padded_count):
            map.x_steps[i] = to_fixed(map.m[0] * (left + i) * (1 << AFFINE_BITS))
            map.y_steps[i] = to_fixed(map.m[3] * (left + i) * (1 << AFFINE_BITS))


cdef inline void map_row(Map* map, Py_ssize_t y) noexcept nogil:
    cdef const double* m = map.m
    cdef int shift = AFFINE_BITS - map.bits
    cdef int32_t x0, y0
    cdef Py_ssize_t i
    if map.projective:
        project_row(map, y)
        return
    x0 = to_fixed((m[1] * y + m[2]) * (1 << AFFINE_BITS)) + (1 << shift - 1)
    y0 = to_fixed((m[4] * y + m[5]) * (1 << AFFINE_BITS)) + (1 << shift - 1)
    for i in range(map.padded_count):
        map.xs[i] = (x0 + map.x_steps[i]) >> shift
        map.ys[i] = (y0 + map.y_steps[i]) >> shift


cdef void project_row(Map* map, double y) noexcept nogil:
    cdef double[9] m
    cdef double start, rest, k, unit = 1 << map.bits
    cdef Py_ssize_t i
    memcpy(m, map.m, sizeof(m))
    for i in range(map.padded_count):
        start, rest = map.starts[i], map.rests[i]
        k = m[6] * start + m[7] * y + m[8] + m[6] * rest
        # On the horizon, OpenCV takes the first pixel.
        k = (unit if k else 0) / (k + (0.0 if k else 1.0))
        map.xs[i] = to_fixed((m[0] * start + m[1] * y + m[2] + m[0] * rest) * k)
        map.ys[i] = to_fixed((m[3] * start + m[4] * y + m[5] + m[3] * rest) * k)


cdef inline ints fetch(const Source* s, ints offsets, ints inside) noexcept nogil:
    """Return the pixel at each offset, or the fill, in the low bytes of a lane."""
    cdef ints wanted = offsets & inside
    cdef ints safe = least(wanted, splat(s.last_word))
    cdef ints found = shift_down(gather(s.pixels, safe), (wanted - safe) << 3)
    return (found & inside) | (splat(s.fill_word) & ~inside)


cdef inline ints nearest(const Source* s, ints x, ints y) noexcept nogil:
    cdef ints inside = below(x, s.width) & below(y, s.height)
    if not any_set(inside):
        return splat(s.fill_word)
    return fetch(s, (y & inside) * <int>s.stride + (x & inside) * <int>s.pixel_bytes, inside)


cdef inline ints bilinear(const Source* s, ints fine_x, ints fine_y) noexcept nogil:
    cdef ints x = fine_x >> <int>FRACTION_BITS, y = fine_y >> <int>FRACTION_BITS
    cdef ints near = below(x + 1, s.width + 1) & below(y + 1, s.height + 1)
    if not any_set(near):
        return splat(s.fill_word)
    cdef int right = s.pixel_bytes, down = s.stride
    cdef ints at = (y & near) * down + (x & near) * right
    cdef ints left_in = below(x, s.width), right_in = below(x + 1, s.width)
    cdef ints top_in = below(y, s.height), bottom_in = below(y + 1, s.height)
    cdef ints a = fetch(s, at, left_in & top_in), b = fetch(s, at + right, right_in & top_in)
    cdef ints c = fetch(s, at + down, left_in & bottom_in)
    cdef ints d = fetch(s, at + down + right, right_in & bottom_in)
    cdef ints across = fine_x & 31, lower = fine_y & 31
    cdef ints row_weights = (32 - lower) | (lower << 16)
    cdef ints out = blend(a, b, c, d, across, row_weights)
    if right > 1:
        out |= blend(a >> 8, b >> 8, c >> 8, d >> 8, across, row_weights) << 8
    return out


cdef inline ints blend(
    ints a, ints b, ints c, ints d, ints across, ints row_weights
) noexcept nogil:
    """Interpolate bytes 0 and 2 of the corners a, b (above) and c, d (below)."""
    cdef ints top = (a & 0xFF00FF) * (32 - across) + (b & 0xFF00FF) * across
    cdef ints bottom = (c & 0xFF00FF) * (32 - across) + (d & 0xFF00FF) * across
    cdef ints first = dot_pairs((top & 0xFFFF) | (bottom << 16), row_weights)
    cdef ints third = dot_pairs((top >> 16) | (bottom & ~0xFFFF), row_weights)
    return ((first + 512) >> 10) | ((third + 512) >> 10 << 16)


cdef void copy_patch(const Source* s, int left, int top, uint8_t* patch) noexcept nogil:
    """Copy four by four pixels, some of which lie outside, into rows of 16 bytes."""
    cdef Py_ssize_t y, i, first = max(-left, 0) * s.pixel_bytes
    cdef const uint8_t* row
    for y in range(4):
        memcpy(patch + 16 * y, s.fill_row, 16)
        if 0 <= top + y < s.height:
            row = s.pixels + (top + y) * s.stride + left * s.pixel_bytes
            for i in range(first, min(s.width - left, 4) * s.pixel_bytes):
                patch[16 * y + i] = row[i]


cdef void bicubic_row(const Source* s, const Map* map, uint8_t* out) noexcept nogil:
    """Write a row of pixels, four bytes apart."""
    cdef uint8_t patches[4][64]
    cdef const uint8_t* corners[4]
    cdef const uint8_t* weights[4]
    cdef Py_ssize_t strides[4]
    cdef Py_ssize_t group, i, at, stride = s.stride, size = s.pixel_bytes
    cdef Py_ssize_t last_corner = s.last_word - 12 - 3 * stride
    cdef int x, y, left, top, width = s.width, height = s.height
    cdef unsigned int lefts = max(width - 3, 0), tops = max(height - 3, 0)
    for group in range(map.padded_count // (LANES // 4)):
        for i in range(LANES // 4):
            x, y = map.xs[group * (LANES // 4) + i], map.ys[group * (LANES // 4) + i]
            left, top = (x >> FRACTION_BITS) - 1, (y >> FRACTION_BITS) - 1
            weights[i] = <uint8_t*>CUBIC.weights[(y & 31) * 32 + (x & 31)]
            at = top * stride + left * size
            if <unsigned int>left < lefts and <unsigned int>top < tops and at <= last_corner:
                corners[i], strides[i] = s.pixels + at, stride
            elif -4 < left < width and -4 < top < height:
                copy_patch(s, left, top, patches[i])
                corners[i], strides[i] = patches[i], 16
            else:
                corners[i], strides[i] = &s.fill_row[0], 0
        narrow(cubic_sums(&CUBIC, size, corners, strides, weights), out + group * LANES)


cdef void sample_words(const Source* source, const Map* map, uint8_t* out) noexcept nogil:
    """Write a row of pixels that have at most four bytes."""
    cdef Source s = source[0]
    cdef uint8_t spare[8 * LANES]
    cdef Py_ssize_t vector, i, size = map.count * s.pixel_bytes, done
    cdef Py_ssize_t step = WINDOW // 4 * s.pixel_bytes
    cdef ints pixels, packing = load(source.packing)
    cdef uint8_t cubic[4 * STRIP]
    if s.degree == 3:
        bicubic_row(source, map, cubic)
    for vector in range(map.padded_count // LANES):
        i = vector * LANES
        if s.degree == 3:
            pixels = load(cubic + 4 * i)
        elif s.degree:
            pixels = bilinear(&s, load(&map.xs[i]), load(&map.ys[i]))
        else:
            pixels = nearest(&s, load(&map.xs[i]), load(&map.ys[i]))
        done = i * s.pixel_bytes
        if done + 4 * LANES <= size:
            store_windows(pick(pixels, packing), out + done, step)
        else:
            store_windows(pick(pixels, packing), spare, step)
            memcpy(out + done, spare, min(size - done, LANES * s.pixel_bytes))


cdef inline void copy_nearest(
    const Source* s, const Map* map, uint8_t* out, Py_ssize_t size
) noexcept nogil:
    cdef Py_ssize_t i
    cdef const uint8_t* pixel
    for i in range(map.count):
        pixel = s.fill
        if 0 <= map.xs[i] < s.width and 0 <= map.ys[i] < s.height:
            pixel = s.pixels + map.ys[i] * s.stride + map.xs[i] * size
        memcpy(out + i * size, pixel, size)


cdef void warp_frame(
    const Source* s, Map* map, uint8_t* out, Py_ssize_t height, Py_ssize_t width
) noexcept nogil:
    cdef Py_ssize_t strip, y
    cdef uint8_t* row
    for strip in range((width + STRIP - 1) // STRIP):
        start_strip(map, strip * STRIP, min(<Py_ssize_t>STRIP, width - strip * STRIP))
        for y in range(height):
            map_row(map, y)
            row = out + (y * width + strip * STRIP) * s.pixel_bytes
            if s.last_word >= 0:
                sample_words(s, map, row)
            # A constant size turns each copy into a move or two.
            elif s.pixel_bytes == 8:
                copy_nearest(s, map, row, 8)
            elif s.pixel_bytes == 12:
                copy_nearest(s, map, row, 12)
            else:
                copy_nearest(s, map, row, s.pixel_bytes)


cdef check_size(Py_ssize_t height, Py_ssize_t width):
    if not (0 < height <= LONGEST_SIDE and 0 < width <= LONGEST_SIDE):
        raise ValueError(f"takes up to {<int>LONGEST_SIDE} pixels a side, got {height} by {width}")


def warp(
    cnp.ndarray src, int row_axis, list matrices, Py_ssize_t height, Py_ssize_t width,
    int degree, bytes fill
):
    cdef Py_ssize_t i, frames = 1, frame_bytes
    cdef cnp.npy_intp[64] extents
    cdef Source s
    cdef Map map
    if not 0 <= row_axis <= src.ndim - 2 or not cnp.PyArray_ISNUMBER(src):
        raise ValueError("not an image")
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
    frame_bytes = s.height * s.stride
    s.last_word = frame_bytes - 4 if s.pixel_bytes <= 4 and frame_bytes < 2 ** 31 - 2 ** 18 else -1
    s.degree = degree
    if degree and (s.last_word < 0 or cnp.PyArray_ITEMSIZE(src) != 1 or src.dtype.kind == "i"):
        return None
    if s.last_word >= 0:
        s.fill_word = 0
        memcpy(&s.fill_word, s.fill, s.pixel_bytes)
        for i in range(16):
            s.fill_row[i] = s.fill[<uint8_t>i % <uint8_t>s.pixel_bytes]
        for i in range(4 * LANES):
            s.packing[i] = (
                <uint8_t>(i % WINDOW) // <uint8_t>s.pixel_bytes * (4 - s.pixel_bytes) + i
            ) % WINDOW
    src = cnp.PyArray_GETCONTIGUOUS(src)
    extents[row_axis], extents[row_axis + 1] = height, width
    cdef cnp.ndarray out = cnp.PyArray_EMPTY(src.ndim, extents, cnp.PyArray_TYPE(src), 0)
    cdef uint8_t* target
    for i in range(frames):
        start_map(&map, matrices[i % len(matrices)], FRACTION_BITS * (degree != 0), height, width)
        s.pixels = <uint8_t*>src.data + i * frame_bytes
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
                map_row(&map, y)
                pairs = <int16_t*>whole.data + 2 * (y * width + strip * STRIP)
                codes = <uint16_t*>fractions.data + y * width + strip * STRIP
                for i in range(map.count):
                    pairs[2 * i] = min(max(map.xs[i] >> FRACTION_BITS, -32768), 32767)
                    pairs[2 * i + 1] = min(max(map.ys[i] >> FRACTION_BITS, -32768), 32767)
                    codes[i] = (map.ys[i] & 31) * 32 + (map.xs[i] & 31)
    return whole, fractions
