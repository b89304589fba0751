"""Where in the source each pixel of a warp lies, rounded at the same steps as in each library.

OpenCV's is the fixed-point arithmetic that it had until 4.11. Later versions place samples in
floating point, and so give other pixels than MindSpore.
"""

from libc.math cimport fabs, floor
from libc.stdint cimport int32_t

from sporeform.vision._gathers cimport (
    DOUBLES, all_doubles, doubles, load_doubles, over, round_into, where_less
)
from sporeform.vision._vectors cimport LANES, floats, ints, load, splat, store


cdef enum:
    STRIP = 512  # output columns done at a time, so that their sources stay in cache
    ROOM = STRIP + 32  # vectors run on past a strip's end
    FRACTION_BITS = 5  # OpenCV interpolates on a grid of 1/32 pixel
    AFFINE_BITS = 10
    PILLOW_BITS = 16

cdef enum Arithmetic:
    OPENCV_AFFINE
    OPENCV_PROJECTIVE
    PILLOW_FIXED
    PILLOW_FLOATING


# One strip of the output.
cdef struct Map:
    Arithmetic arithmetic
    double m[9]  # from output to input
    bint interpolates
    int bits  # of `xs` and `ys`, after the point
    int height, width  # the source's, for Pillow
    int block  # OpenCV sums a projective position from its block's start and the rest
    int left, count
    floats alignment  # of the arrays that follow
    # Each column's share of x, y and the divisor.
    int32_t steps[2][ROOM]
    double terms[3][ROOM]
    # The current row's places. Pillow keeps their fractions apart.
    int32_t xs[ROOM]
    int32_t ys[ROOM]
    double fractions[2][ROOM]


cdef inline int32_t to_fixed(double value) noexcept nogil:
    """Round half to even. The limits leave room to add two results, and also catch NaN."""
    cdef double shifter = 6755399441055744.0
    value *= 1 << AFFINE_BITS
    value = value if value < 1e9 else 1e9
    return <int32_t>(((value if value > -1e9 else -1e9) + shifter) - shifter)


cdef inline long long to_pillows_fixed(double value) noexcept nogil:
    return <long long>floor(value * (1 << PILLOW_BITS) + 0.5)


cdef inline start_opencv_map(Map* map, tuple matrix, bint interpolates, int height, int width):
    """Invert `matrix`, for an output of this size. One that has no inverse becomes all zeros."""
    cdef double a, b, c, d, e, f, g, h, i, k
    map.bits, map.block = FRACTION_BITS * interpolates, min(1024 // min(16, height), width)
    if len(matrix) == 6:
        a, b, c, d, e, f = matrix
        k = a * e - b * d
        k = 1 / k if k else 0
        a, b, d, e = e * k, b * -k, d * -k, a * k
        map.arithmetic, map.m = OPENCV_AFFINE, [a, b, -a * c - b * f, d, e, -d * c - e * f, 0, 0, 1]
        return
    a, b, c, d, e, f, g, h, i = matrix
    k = a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)
    k = 1 / k if k else 0
    map.arithmetic = OPENCV_PROJECTIVE
    map.m = [
        (e * i - f * h) * k, (c * h - b * i) * k, (b * f - c * e) * k,
        (f * g - d * i) * k, (a * i - c * g) * k, (c * d - a * f) * k,
        (d * h - e * g) * k, (b * g - a * h) * k, (a * e - b * d) * k,
    ]


cdef inline bint start_pillow_map(
    Map* map, tuple inverse, bint interpolates, int height, int width
) except -1:
    """Take Pillow's six or eight coefficients. Return False where it has yet other arithmetic."""
    cdef int i
    map.m = [0, 0, 0, 0, 0, 0, 0, 0, 1]
    for i in range(min(len(inverse), 8)):
        map.m[i] = inverse[i]
    map.arithmetic, map.bits, map.interpolates = PILLOW_FLOATING, 0, interpolates
    if interpolates or len(inverse) > 6:
        return True
    map.arithmetic = PILLOW_FIXED
    for i in (0, 3):
        if not fabs(map.m[i]) * width + fabs(map.m[i + 1]) * height + fabs(map.m[i + 2]) < 32000:
            return False
    return map.m[1] != 0 or map.m[3] != 0


cdef inline void start_strip(Map* map, int left, int count) noexcept nogil:
    cdef int i, axis, block = map.block, room = count + LANES
    cdef double slope
    cdef unsigned int step
    map.left, map.count = left, count
    for axis in range(3):
        slope = map.m[3 * axis]
        if map.arithmetic == PILLOW_FLOATING:
            for i in range(room):
                map.terms[axis][i] = slope * (left + i + 0.5)
        elif map.arithmetic == OPENCV_PROJECTIVE:
            for i in range(room):
                map.terms[axis][i] = slope * (left + i - <int>((left + i) / <double>block) * block)
        elif axis < 2 and map.arithmetic == OPENCV_AFFINE:
            for i in range(room):
                map.steps[axis][i] = to_fixed(slope * (left + i))
        elif axis < 2:
            step = <unsigned int>to_pillows_fixed(slope)
            for i in range(room):
                map.steps[axis][i] = step * (left + min(i, count - 1))


cdef inline void place_row(Map* map, int y) noexcept nogil:
    """Fill `xs` and `ys` for row `y` of the strip."""
    if map.arithmetic == OPENCV_PROJECTIVE:
        project_as_opencv(map, y)
    elif map.arithmetic == PILLOW_FLOATING:
        project_as_pillow(map, y + 0.5)
    else:
        shift_steps(map, 0, y, map.xs)
        shift_steps(map, 1, y, map.ys)


cdef inline void shift_steps(const Map* map, int axis, int y, int32_t* out) noexcept nogil:
    cdef const double* m = &map.m[3 * axis]
    cdef int shift = AFFINE_BITS - map.bits, start
    cdef Py_ssize_t i
    if map.arithmetic == OPENCV_AFFINE:
        start = to_fixed(m[1] * y + m[2]) + (1 << shift - 1)
    else:
        shift = PILLOW_BITS
        start = to_pillows_fixed(m[2] + m[0] * 0.5 + m[1] * 0.5) + y * to_pillows_fixed(m[1])
    cdef ints first = splat(start)
    for i in range((map.count + LANES - 1) // LANES):
        store((first + load(&map.steps[axis][i * LANES])) >> shift, out + i * LANES)


cdef inline void project_as_opencv(Map* map, double y) noexcept nogil:
    cdef const double* m = map.m
    cdef Py_ssize_t i = 0, end, start = map.left // map.block * map.block
    cdef doubles across, down, depth, k, unit = all_doubles(1 << map.bits)
    while i < map.count:
        across = all_doubles(m[0] * start + m[1] * y + m[2])
        down = all_doubles(m[3] * start + m[4] * y + m[5])
        depth = all_doubles(m[6] * start + m[7] * y + m[8])
        start += map.block
        end = min(start - map.left, map.count)
        while i < end:
            # On the horizon, OpenCV takes the first pixel.
            k = over(unit, depth + load_doubles(&map.terms[2][i]))
            round_into((across + load_doubles(&map.terms[0][i])) * k, &map.xs[i])
            round_into((down + load_doubles(&map.terms[1][i])) * k, &map.ys[i])
            i += DOUBLES
        i = end


cdef inline void project_as_pillow(Map* map, double y) noexcept nogil:
    cdef const double* m = map.m
    cdef bint divides = m[6] != 0 or m[7] != 0
    cdef Py_ssize_t axis, vector, i
    cdef doubles place, whole, row, offset, end, row_depth = all_doubles(m[7] * y)
    cdef doubles zero = all_doubles(0), one = all_doubles(1), outside = all_doubles(-9)
    cdef doubles half = all_doubles(0.5 * map.interpolates), shifter = all_doubles(1.5 * 2.0 ** 52)
    for axis in range(2):
        row, offset = all_doubles(m[3 * axis + 1] * y), all_doubles(m[3 * axis + 2])
        end = all_doubles(map.height if axis else map.width)
        for vector in range((map.count + DOUBLES - 1) // DOUBLES):
            i = vector * DOUBLES
            place = load_doubles(&map.terms[axis][i]) + row + offset
            if divides:
                place = place / (load_doubles(&map.terms[2][i]) + row_depth + one)
            place = where_less(place, zero, outside, where_less(place, end, place, outside)) - half
            whole = place + shifter - shifter
            whole = whole - where_less(place, whole, one, zero)
            round_into(whole, &map.ys[i] if axis else &map.xs[i])
            (<doubles*>&map.fractions[axis][i])[0] = place - whole
