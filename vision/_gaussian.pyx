# sporeform: cpu-variants
"""Blur uint8 pixels in OpenCV's fixed-point arithmetic, using only 16-bit lanes."""

cimport numpy as cnp
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.stdint cimport uint8_t, uint16_t

cnp.import_array()

cdef enum:
    CHUNK = 64  # values whose sums stay in registers
    WORTH_RELEASING = 16384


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


cdef inline void blur_down(
    Taps taps, const uint8_t** rows, Py_ssize_t start, Py_ssize_t count, uint16_t* high,
    uint16_t* low
) noexcept nogil:
    """Sum over `rows`, which points at the centre one; store each sum's two bytes apart."""
    cdef uint16_t sums[CHUNK]
    cdef uint16_t weight = taps.weights[0]
    cdef const uint8_t* above = rows[0] + start
    cdef const uint8_t* below
    cdef Py_ssize_t i, tap
    for i in range(count):
        sums[i] = weight * above[i]
    for tap in range(1, taps.radius + 1):
        weight, above, below = taps.weights[tap], rows[-tap] + start, rows[tap] + start
        for i in range(count):
            sums[i] += weight * <uint16_t>(above[i] + below[i])
    for i in range(count):
        high[start + i] = sums[i] >> 8
    for i in range(count):
        low[start + i] = sums[i] & 255


cdef inline void blur_across(
    Taps taps, Py_ssize_t step, const uint16_t* high, const uint16_t* low, Py_ssize_t count,
    uint8_t* out
) noexcept nogil:
    cdef uint16_t highs[CHUNK]
    cdef uint16_t lows[CHUNK]
    cdef uint16_t weight = taps.weights[0]
    cdef Py_ssize_t i, tap, reach
    for i in range(count):
        highs[i], lows[i] = weight * high[i], weight * low[i]
    for tap in range(1, taps.radius + 1):
        weight, reach = taps.weights[tap], tap * step
        for i in range(count):
            highs[i] += weight * <uint16_t>(high[i - reach] + high[i + reach])
            lows[i] += weight * <uint16_t>(low[i - reach] + low[i + reach])
    for i in range(count):
        # This equals (256 * highs + lows + 2^15) >> 16, and cannot overflow.
        out[i] = <uint16_t>(highs[i] + (lows[i] >> 8) + 128) >> 8


cdef void blur_rows(
    Taps across, Taps down, const uint8_t** rows, Py_ssize_t height, Py_ssize_t width,
    Py_ssize_t step, uint16_t* high, uint16_t* low, uint8_t* out
) noexcept nogil:
    """`rows`, `high` and `low` all have room for a radius at either end."""
    cdef Py_ssize_t y, x, i, start, inner, side, size = width * step
    cdef Py_ssize_t chunks = (size + CHUNK - 1) // CHUNK if size >= CHUNK else 0
    for y in range(height):
        # The last chunk overlaps the one before it.
        for i in range(chunks):
            blur_down(down, rows + y, min(i * CHUNK, size - CHUNK), CHUNK, high, low)
        if not chunks:
            blur_down(down, rows + y, 0, size, high, low)
        for side in range(2 * across.radius):
            x = -1 - side // 2 if side % 2 else width + side // 2
            inner = reflected(x, width) * step
            for i in range(step):
                high[x * step + i], low[x * step + i] = high[inner + i], low[inner + i]
        for i in range(chunks):
            start = min(i * CHUNK, size - CHUNK)
            blur_across(across, step, high + start, low + start, CHUNK, out + y * size + start)
        if not chunks:
            blur_across(across, step, high, low, size, out + y * size)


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
    image = cnp.PyArray_GETCONTIGUOUS(image)
    cdef Taps across = as_taps(x_weights), down = as_taps(y_weights)
    cdef Py_ssize_t y, height = image.shape[0], width = image.shape[1]
    cdef Py_ssize_t step = cnp.PyArray_SIZE(image) // (height * width)
    cdef Py_ssize_t count = height + 2 * down.radius, line = (width + 2 * across.radius) * step
    cdef cnp.ndarray out = cnp.PyArray_EMPTY(image.ndim, image.shape, cnp.NPY_UINT8, 0)
    cdef const uint8_t** rows = <const uint8_t**>PyMem_Malloc(count * sizeof(void*) + 4 * line)
    if not rows:
        raise MemoryError
    cdef uint16_t* high = <uint16_t*>(rows + count) + across.radius * step
    cdef uint8_t* target = <uint8_t*>out.data
    for y in range(count):
        rows[y] = <uint8_t*>image.data + reflected(y - down.radius, height) * width * step
    if height * width * step < WORTH_RELEASING:
        blur_rows(across, down, rows + down.radius, height, width, step, high, high + line, target)
    else:
        with nogil:
            blur_rows(
                across, down, rows + down.radius, height, width, step, high, high + line, target
            )
    PyMem_Free(rows)
    return out
