# sporeform: cpu-variants
"""Pad an image with its own pixels."""

cimport numpy as cnp
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.stdint cimport uint8_t
from libc.string cimport memcpy

from sporeform.vision._rows cimport Mirror, copy_row, mirror_row, start_mirroring

from sporeform.transforms._strides import dense

cnp.import_array()

cdef enum Mode:
    EDGE
    REFLECT
    SYMMETRIC

cdef dict MODES = {"edge": EDGE, "reflect": REFLECT, "symmetric": SYMMETRIC}


cdef inline Py_ssize_t source_of(Py_ssize_t i, Py_ssize_t length, Mode mode) noexcept nogil:
    """Return the pixel that shows at position `i`, which may lie outside the image."""
    if mode == EDGE or length == 1 or 0 <= i < length:
        return min(max(i, 0), length - 1)
    cdef Py_ssize_t period = 2 * length - 2 * (mode == REFLECT)
    i = (i % period + period) % period
    return i if i < length else period - i - (mode == SYMMETRIC)


cdef inline void copy_pixels(
    Py_ssize_t size, const uint8_t* row, const Py_ssize_t* offsets, uint8_t* out, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        memcpy(out + size * i, row + offsets[i], size)


cdef inline void fill_margin(
    const Mirror* mirror, const uint8_t* row, const Py_ssize_t* offsets, uint8_t* out,
    Py_ssize_t count
) noexcept nogil:
    """Copy the pixels at `offsets`, each of which is a neighbour of the one before or the same."""
    cdef Py_ssize_t size = mirror.pixel_bytes
    if count * size >= 16 and offsets[0] - offsets[count - 1] == (count - 1) * size:
        mirror_row(mirror, row + offsets[count - 1], out, count * size)
    elif size == 1:
        copy_pixels(1, row, offsets, out, count)
    elif size == 3:
        copy_pixels(3, row, offsets, out, count)
    elif size == 12:
        copy_pixels(12, row, offsets, out, count)
    else:
        copy_pixels(size, row, offsets, out, count)


def extend(cnp.ndarray src not None, int row_axis, tuple margins, str mode):
    cdef Py_ssize_t left, top, right, bottom, i, y, frames = 1
    cdef Py_ssize_t pixel = cnp.PyArray_ITEMSIZE(src)
    cdef cnp.npy_intp[64] extents
    cdef Mode how = MODES[mode]
    left, top, right, bottom = margins
    if not (
        0 <= row_axis <= src.ndim - 2 and cnp.PyArray_ISNUMBER(src) and cnp.PyArray_SIZE(src)
        and min(left, top, right, bottom) >= 0 and max(left, top, right, bottom) < 2 ** 31
    ):
        raise ValueError("expected an image, and margins from 0 up")
    for i in range(src.ndim):
        extents[i] = src.shape[i]
        frames *= src.shape[i] if i < row_axis else 1
        pixel *= src.shape[i] if i > row_axis + 1 else 1
    cdef Py_ssize_t height = extents[row_axis], width = extents[row_axis + 1]
    extents[row_axis] += top + bottom
    extents[row_axis + 1] += left + right
    src = dense(src)
    cdef cnp.ndarray out = cnp.PyArray_EMPTY(src.ndim, extents, cnp.PyArray_TYPE(src), 0)
    cdef Py_ssize_t* offsets = <Py_ssize_t*>PyMem_Malloc((left + right) * sizeof(Py_ssize_t))
    if not offsets:
        raise MemoryError
    cdef const uint8_t* first = <uint8_t*>src.data
    cdef uint8_t* target = <uint8_t*>out.data
    cdef const uint8_t* row
    cdef Mirror mirror
    with nogil:
        start_mirroring(&mirror, pixel)
        for i in range(left + right):
            offsets[i] = source_of(i - left + (width if i >= left else 0), width, how) * pixel
        for i in range(frames):
            for y in range(-top, height + bottom):
                row = first + (i * height + source_of(y, height, how)) * width * pixel
                fill_margin(&mirror, row, offsets, target, left)
                copy_row(row, target + left * pixel, width * pixel)
                fill_margin(&mirror, row, offsets + left, target + (left + width) * pixel, right)
                target += (left + width + right) * pixel
    PyMem_Free(offsets)
    return out
