# sporeform: cpu-variants
"""The colour steps on float32 pixels, each in one pass, and the conversions to and from HSV."""

cimport numpy as cnp
from cython cimport floating
from libc.float cimport FLT_MIN
from libc.math cimport INFINITY, M_LN2, M_LOG2E, fabs, floor
from libc.stdint cimport uint32_t
from libc.string cimport memcpy, memset

from sporeform.core._gil cimport Released, reacquire, release_for
from sporeform.vision._look_ups cimport before_line
from sporeform.vision._vectors cimport (
    LANES, as_floats, as_ints, every, floats, fma, greater, if_less, ints, lesser, load, rounded,
    store, to_floats
)

from sporeform.transforms._strides import dense

cnp.import_array()


cdef enum:
    VECTORS = 16
    RUN = VECTORS * LANES


cdef enum Action:
    BRIGHTNESS, CONTRAST, SATURATION, SHARPNESS, INVERT, SOLARIZE, GAMMA


cdef inline float grey(float red, float green, float blue) noexcept nogil:
    return <float>0.299 * red + <float>0.587 * green + <float>0.114 * blue


cdef float mean_grey(const float* rgb, Py_ssize_t count) noexcept nogil:
    # The order of the additions is the same for any width of vector.
    cdef double sums[48]
    cdef Py_ssize_t i, start, whole = count // 48 * 48
    memset(sums, 0, sizeof(sums))
    for start in range(0, whole, 48):
        for i in range(48):
            sums[i] += rgb[start + i]
    for i in range(count - whole):
        sums[i] += rgb[whole + i]
    for i in range(3, 48):
        sums[i % 3] += sums[i]
    return (0.299 * sums[0] + 0.587 * sums[1] + 0.114 * sums[2]) / (count // 3)


cdef inline floats within(floats values, float low, float high) noexcept nogil:
    """NaN stays NaN."""
    return lesser(every(high), greater(every(low), values))


cdef inline floats logarithm(floats values, floats* whole) noexcept nogil:
    """Split log2 of positive values into a whole number and the rest, by the series of artanh."""
    cdef floats normal = every(FLT_MIN), one = every(1)
    cdef ints bits = as_ints(if_less(values, normal, to_floats(as_ints(values)), values))
    # The mantissa is taken between the square roots of 1/2 and 2.
    cdef ints exponent = (bits - 0x3F3504F3) >> 23
    cdef floats mantissa = as_floats((bits - 0x3F3504F3 & 0x7FFFFF) + 0x3F3504F3)
    cdef floats z = (mantissa - one) / (mantissa + one), series = every(2 * M_LOG2E / 9)
    cdef int term
    for term in range(4):
        series = fma(series, z * z, every(2 * M_LOG2E / (7 - 2 * term)))
    whole[0] = to_floats(exponent) - if_less(values, normal, every(149), every(0))
    return z * series


cdef inline floats exponential(floats power, floats whole, floats rest) noexcept nogil:
    """Return 2^(power * (whole + rest)) by Taylor's series, or 0 below the normal floats."""
    cdef ints exponent = rounded(within(power * (whole + rest), -127, 126))
    cdef floats x = within(fma(power, rest, fma(power, whole, -to_floats(exponent))), -1, 1)
    cdef double factor = M_LN2 ** 7 / 5040
    cdef floats series = every(factor)
    cdef int n
    for n in range(7):
        factor *= (7 - n) / M_LN2
        series = fma(series, x, every(factor))
    return series * as_floats(exponent + 127 << 23)


cdef void apply_gamma(
    float power, float gain, const float* src, float* out, Py_ssize_t count
) noexcept nogil:
    """Take up to `RUN` values in two passes, whose shorter chains the CPU overlaps better."""
    cdef float last[RUN]
    cdef floats wholes[VECTORS]
    cdef floats rests[VECTORS]
    cdef floats values, result, zero = every(0)
    cdef float* target = out
    cdef Py_ssize_t i, vectors = (count + LANES - 1) // LANES
    if count % LANES:
        memset(last, 0, sizeof(last))
        src = target = <float*>memcpy(last, src, 4 * count)
    for i in range(vectors):
        rests[i] = logarithm(greater(as_floats(load(src + i * LANES)), zero), wholes + i)
    for i in range(vectors):
        values = greater(zero, as_floats(load(src + i * LANES)))
        result = exponential(every(power), wholes[i], rests[i])
        if power:
            # Zero, infinity and NaN are their own powers.
            result = if_less(zero, values, if_less(values, every(INFINITY), result, values), values)
        store(as_ints(within(result * gain, 0, 1)), target + i * LANES)
    if count % LANES:
        memcpy(out, last, 4 * count)


cdef inline float either(bint condition, float then, float otherwise) noexcept nogil:
    """Choose without a branch, which would keep the compiler from vectorising."""
    cdef uint32_t mask = -<uint32_t>condition, first, second
    memcpy(&first, &then, 4)
    memcpy(&second, &otherwise, 4)
    first = first & mask | second & ~mask
    memcpy(&then, &first, 4)
    return then


cdef void map_values(
    Action action, float a, float b, const float* src, float* out, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t i
    cdef float full = 255
    if action == BRIGHTNESS:
        for i in range(count):
            out[i] = src[i] * a
    elif action == CONTRAST:
        for i in range(count):
            out[i] = src[i] * a + b
    elif action == INVERT:
        for i in range(count):
            out[i] = full - src[i]
    elif action == SOLARIZE:
        for i in range(count):
            out[i] = either((src[i] >= a) & (src[i] <= b), full - src[i], src[i])
    else:
        for i in range((count + RUN - 1) // RUN):
            apply_gamma(a, b, src + i * RUN, out + i * RUN, min(count - i * RUN, <Py_ssize_t>RUN))


cdef void saturate(float factor, const float* src, float* out, Py_ssize_t pixels) noexcept nogil:
    cdef Py_ssize_t i
    cdef float red, green, blue, base, rest = <float>1 - factor
    for i in range(pixels):
        red, green, blue = src[3 * i], src[3 * i + 1], src[3 * i + 2]
        base = grey(red, green, blue) * rest
        out[3 * i], out[3 * i + 1], out[3 * i + 2] = (
            red * factor + base, green * factor + base, blue * factor + base
        )


cdef void sharpen(
    float factor, const float* src, float* out, Py_ssize_t height, Py_ssize_t size, Py_ssize_t step
) noexcept nogil:
    """Blend with a 3x3 smoothing that keeps the outer ring. A row has `size` values."""
    cdef Py_ssize_t y, i, edge
    cdef float ring, share = (1.0 - factor) / 13, own = factor + 5 * (1.0 - factor) / 13
    for y in range(height):
        edge = step if 0 < y < height - 1 else size
        for i in range(edge):
            out[i], out[size - 1 - i] = src[i], src[size - 1 - i]
        for i in range(edge, size - edge):
            ring = (src[i - size - step] + src[i - size]) + (src[i - size + step] + src[i - step])
            ring += (src[i + size - step] + src[i + size]) + (src[i + size + step] + src[i + step])
            out[i] = src[i] * own + ring * share
        src += size
        out += size


cdef cnp.ndarray run(Action action, cnp.ndarray image, float a=0, float b=0):
    cdef Py_ssize_t head, count = cnp.PyArray_SIZE(image)
    if cnp.PyArray_TYPE(image) != cnp.NPY_FLOAT32 or image.ndim < 2 or not count or (
        action in (CONTRAST, SATURATION) and image.shape[image.ndim - 1] != 3
    ):
        raise ValueError("expected a float32 image, of the channels that this step takes")
    image = dense(image)
    cdef cnp.ndarray result = cnp.PyArray_EMPTY(image.ndim, image.shape, cnp.NPY_FLOAT32, 0)
    cdef const float* src = <float*>image.data
    cdef float* out = <float*>result.data
    cdef Py_ssize_t height = image.shape[0], width = image.shape[1]
    cdef Released released = release_for(4 * count)
    if action == SATURATION:
        # Since 3 * 11 is 1 modulo 16, this many pixels end on a cache line.
        head = min(before_line(out, 64) // 4 * 11 % 16, count // 3)
        saturate(a, src, out, head)
        saturate(a, src + 3 * head, out + 3 * head, count // 3 - head)
    elif action == SHARPNESS:
        sharpen(a, src, out, height, count // height, count // (height * width))
    else:
        b = mean_grey(src, count) * (<float>1 - a) if action == CONTRAST else b
        head = before_line(out, 4 * count) // 4
        map_values(action, a, b, src, out, head)
        map_values(action, a, b, src + head, out + head, count - head)
    reacquire(released)
    return result


def brightness(cnp.ndarray image not None, float factor):
    return run(BRIGHTNESS, image, factor)


def contrast(cnp.ndarray rgb not None, float factor):
    return run(CONTRAST, rgb, factor)


def saturation(cnp.ndarray rgb not None, float factor):
    return run(SATURATION, rgb, factor)


def sharpness(cnp.ndarray image not None, float factor):
    return run(SHARPNESS, image, factor)


def invert(cnp.ndarray image not None):
    return run(INVERT, image)


def solarize(cnp.ndarray image not None, float low, float high):
    return run(SOLARIZE, image, low, high)


def gamma(cnp.ndarray image not None, float power, float gain):
    return run(GAMMA, image, power, gain)


cdef inline (double, double, double) to_hsv(double red, double green, double blue) noexcept nogil:
    cdef double hue, value = max(red, green, blue), spread = value - min(red, green, blue)
    if spread == 0:
        return 0, 0, value
    hue = (
        green - blue if red == value
        else blue - red + 2 * spread if green == value else red - green + 4 * spread
    ) / (6 * spread)
    return hue + (hue < 0), spread / value if value else 0, value


cdef inline (double, double, double) to_rgb(double hue, double chroma, double value) noexcept nogil:
    cdef double sixths = (hue - floor(hue)) * 6
    return (
        value * (1 - chroma * min(max(2 - fabs(sixths - 3), 0.0), 1.0)),
        value * (1 - chroma * min(max(fabs(sixths - 2) - 1, 0.0), 1.0)),
        value * (1 - chroma * min(max(fabs(sixths - 4) - 1, 0.0), 1.0)),
    )


cdef void convert_triples(
    const floating* src, floating* out, Py_ssize_t groups, Py_ssize_t gap, bint from_hsv
) noexcept nogil:
    cdef Py_ssize_t group, i
    cdef (double, double, double) pixel
    for group in range(groups):
        for i in range(3 * gap * group, 3 * gap * group + gap):
            if from_hsv:
                pixel = to_rgb(src[i], src[i + gap], src[i + 2 * gap])
            else:
                pixel = to_hsv(src[i], src[i + gap], src[i + 2 * gap])
            out[i], out[i + gap], out[i + 2 * gap] = pixel[0], pixel[1], pixel[2]


def convert_hsv(image, Py_ssize_t gap, bint from_hsv, bint wide):
    cdef int kind = cnp.NPY_FLOAT64 if wide else cnp.NPY_FLOAT32
    cdef cnp.ndarray src = dense(cnp.PyArray_FROMANY(image, kind, 0, 0, cnp.NPY_ARRAY_FORCECAST))
    cdef cnp.ndarray out = cnp.PyArray_EMPTY(src.ndim, src.shape, kind, 0)
    cdef Py_ssize_t groups = cnp.PyArray_SIZE(src) // max(3 * gap, 1)
    if gap < 0 or groups * 3 * gap != cnp.PyArray_SIZE(src):
        raise ValueError("the image is not made of such channels")
    with nogil:
        if wide:
            convert_triples(<double*>src.data, <double*>out.data, groups, gap, from_hsv)
        else:
            convert_triples(<float*>src.data, <float*>out.data, groups, gap, from_hsv)
    return out
