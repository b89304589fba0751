# sporeform: cpu-variants
"""Blur uint8 pixels in OpenCV's fixed-point arithmetic, using only 16-bit lanes."""

cimport numpy as cnp
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.stdint cimport uint8_t, uint16_t
from libc.string cimport memcpy

from sporeform.core._gil cimport Released, reacquire, release_for
from sporeform.vision._vectors cimport WORDS, narrow_words, widen_words, words

from sporeform.transforms._strides import dense

cnp.import_array()


# Half of a symmetric kernel, from the centre out. The whole sums to 256.
cdef struct Taps:
    const uint16_t* weights
    Py_ssize_t radius


cdef inline Py_ssize_t reflected(Py_ssize_t i, Py_ssize_t length) noexcept nogil:
    """Mirror an index about the edge pixels, as often as it takes."""
    if 0 <= i < length:
        return i
    i = (i if i > 0 else -i) % max(2 * length - 2, 1)
    return i if i < length else 2 * length - 2 - i


cdef inline words at(const uint16_t* values) noexcept nogil:
    return (<const words*>values)[0]


cdef inline void blur_down(
    Taps taps, const uint8_t** rows, Py_ssize_t start, uint16_t* high, uint16_t* low
) noexcept nogil:
    """Sum one vector over `rows`, which points at the centre one; store the two bytes apart."""
    cdef words both, sums = widen_words(rows[0] + start) * taps.weights[0]
    cdef Py_ssize_t tap
    for tap in range(1, taps.radius + 1):
        both = widen_words(rows[-tap] + start) + widen_words(rows[tap] + start)
        sums += both * taps.weights[tap]
    (<words*>(high + start))[0] = sums >> 8
    (<words*>(low + start))[0] = sums & 255


cdef inline void blur_across(
    Taps taps, Py_ssize_t step, const uint16_t* high, const uint16_t* low, uint8_t* out
) noexcept nogil:
    cdef words highs = at(high) * taps.weights[0], lows = at(low) * taps.weights[0]
    cdef Py_ssize_t tap
    for tap in range(1, taps.radius + 1):
        highs += (at(high - tap * step) + at(high + tap * step)) * taps.weights[tap]
        lows += (at(low - tap * step) + at(low + tap * step)) * taps.weights[tap]
    # This equals (256 * highs + lows + 2^15) >> 16, and cannot overflow.
    narrow_words((highs + (lows >> 8) + 128) >> 8, out)


cdef inline void blur_row(
    Taps across, Taps down, const uint8_t** rows, Py_ssize_t width, Py_ssize_t step,
    uint16_t* high, uint16_t* low, uint8_t* out
) noexcept nogil:
    """`rows`, `high` and `low` have room for a radius at either end; the last two, a vector."""
    cdef Py_ssize_t x, i, start, inner, side, size = width * step
    cdef Py_ssize_t vectors = (size + WORDS - 1) // WORDS if size >= WORDS else 0
    cdef uint8_t short_row[WORDS]
    cdef uint16_t total
    # The last vector overlaps the one before it.
    for i in range(vectors):
        blur_down(down, rows, min(i * WORDS, size - WORDS), high, low)
    for i in range(0 if vectors else size):
        total = rows[0][i] * down.weights[0]
        for x in range(1, down.radius + 1):
            total += (rows[-x][i] + rows[x][i]) * down.weights[x]
        high[i], low[i] = total >> 8, total & 255
    for side in range(2 * across.radius):
        x = -1 - side // 2 if side % 2 else width + side // 2
        inner = reflected(x, width) * step
        for i in range(step):
            high[x * step + i], low[x * step + i] = high[inner + i], low[inner + i]
    for i in range(vectors):
        start = min(i * WORDS, size - WORDS)
        blur_across(across, step, high + start, low + start, out + start)
    if not vectors:
        blur_across(across, step, high, low, short_row)
        memcpy(out, short_row, size)


cdef void blur_rows(
    Taps across, Taps down, const uint8_t** rows, Py_ssize_t height, Py_ssize_t width,
    Py_ssize_t step, uint16_t* high, uint16_t* low, uint8_t* out
) noexcept nogil:
    cdef Py_ssize_t _, radius = across.radius if across.radius == down.radius else 0
    for _ in range(height):
        # Constant radii let the compiler unroll the usual small kernels.
        if radius == 1:
            blur_row(
                Taps(across.weights, 1), Taps(down.weights, 1), rows, width, step, high, low, out
            )
        elif radius == 2:
            blur_row(
                Taps(across.weights, 2), Taps(down.weights, 2), rows, width, step, high, low, out
            )
        else:
            blur_row(across, down, rows, width, step, high, low, out)
        rows += 1
        out += width * step


cdef Taps as_taps(cnp.ndarray weights) except *:
    if not (
        cnp.PyArray_TYPE(weights) == cnp.NPY_UINT16 and cnp.PyArray_ISCARRAY_RO(weights)
        and cnp.PyArray_SIZE(weights)
    ):
        raise ValueError("expected contiguous uint16 weights")
    return Taps(<uint16_t*>weights.data, cnp.PyArray_SIZE(weights) - 1)


def blur(
    cnp.ndarray image not None, cnp.ndarray x_weights not None, cnp.ndarray y_weights not None
):
    if cnp.PyArray_TYPE(image) != cnp.NPY_UINT8 or image.ndim < 2 or not cnp.PyArray_SIZE(image):
        raise ValueError("not a uint8 image")
    image = dense(image)
    cdef Taps across = as_taps(x_weights), down = as_taps(y_weights)
    cdef Py_ssize_t y, height = image.shape[0], width = image.shape[1]
    cdef Py_ssize_t step = cnp.PyArray_SIZE(image) // (height * width)
    cdef Py_ssize_t count = height + 2 * down.radius
    cdef Py_ssize_t line = (width + 2 * across.radius) * step + WORDS
    cdef cnp.ndarray out = cnp.PyArray_EMPTY(image.ndim, image.shape, cnp.NPY_UINT8, 0)
    cdef const uint8_t** rows = <const uint8_t**>PyMem_Malloc(count * sizeof(void*) + 4 * line)
    if not rows:
        raise MemoryError
    cdef uint16_t* high = <uint16_t*>(rows + count) + across.radius * step
    cdef uint8_t* target = <uint8_t*>out.data
    for y in range(count):
        rows[y] = <uint8_t*>image.data + reflected(y - down.radius, height) * width * step
    cdef Released released = release_for(height * width * step)
    blur_rows(across, down, rows + down.radius, height, width, step, high, high + line, target)
    reacquire(released)
    PyMem_Free(rows)
    return out
