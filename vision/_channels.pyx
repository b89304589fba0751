# sporeform: cpu-variants
"""Loops between the layouts of uint8 pixels: grey, RGB, and the four bytes that Pillow holds."""

cimport numpy as cnp
from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memset

from sporeform.core._gil cimport Released, reacquire, release_for
from sporeform.vision._blending cimport grey, outer_weights
from sporeform.vision._lanes cimport load_pixels, store_pixels
from sporeform.vision._look_ups cimport before_line
from sporeform.vision._vectors cimport LANES, ints, load, narrow, splat, store

from sporeform.transforms._strides import dense

cnp.import_array()


cdef enum:
    ALPHA = -0x1000000


cdef void drop_fourth(const uint8_t* src, uint8_t* out, Py_ssize_t pixels) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(pixels // LANES):
        store_pixels(load(src + 4 * LANES * i), out + 3 * LANES * i)
    for i in range(pixels // LANES * LANES, pixels):
        memcpy(out + 3 * i, src + 4 * i, 3)


cdef void add_fourth(
    const uint8_t* src, const uint8_t* rgba, uint8_t* out, Py_ssize_t pixels
) noexcept nogil:
    """The fourth bytes are those of `rgba`, or 255 if that is NULL."""
    cdef Py_ssize_t i = 0, head = before_line(out, 4 * pixels) // 4
    while i < pixels:
        if i < head or i > pixels - LANES:
            memcpy(out + 4 * i, src + 3 * i, 3)
            out[4 * i + 3] = rgba[4 * i + 3] if rgba else 255
            i += 1
        while head <= i <= pixels - LANES:
            store(
                load_pixels(src + 3 * i) & ~ALPHA
                | (load(rgba + 4 * i) if rgba else splat(ALPHA)) & ALPHA,
                out + 4 * i,
            )
            i += LANES


cdef inline void grey_vectors(
    const uint8_t* src, int channels, uint8_t* out, int out_channels, Py_ssize_t count, ints weights
) noexcept nogil:
    cdef Py_ssize_t i
    cdef ints level
    for i in range(count):
        level = grey(
            load(src + 4 * LANES * i) if channels == 4 else load_pixels(src + 3 * LANES * i),
            weights,
        )
        if out_channels == 1:
            narrow(level, out + LANES * i)
        else:
            store(level | level << 8 | level << 16 | ALPHA, out + 4 * LANES * i)


cdef void make_grey(
    const uint8_t* src, int channels, uint8_t* out, int out_channels, Py_ssize_t pixels,
    bint pillow, bint blue_first
) noexcept nogil:
    """`channels` is 3 or 4. `out_channels` is 1, or 4 for three equal ones and 255."""
    cdef ints weights = outer_weights(pillow, blue_first)
    cdef Py_ssize_t whole = pixels // LANES * LANES
    cdef uint8_t last[4 * LANES]
    grey_vectors(src, channels, out, out_channels, pixels // LANES, weights)
    memset(last, 0, sizeof(last))
    memcpy(last, src + whole * channels, (pixels - whole) * channels)
    grey_vectors(last, channels, last, out_channels, 1, weights)
    memcpy(out + whole * out_channels, last, (pixels - whole) * out_channels)


cdef void mirror(
    const uint8_t* src, uint8_t* out, Py_ssize_t height, Py_ssize_t width, int channels
) noexcept nogil:
    """Swap left and right. `channels` is 1 or 4."""
    cdef Py_ssize_t _, x
    for _ in range(height):
        for x in range(width if channels == 1 else 0):
            out[x] = src[width - 1 - x]
        for x in range(width if channels == 4 else 0):
            memcpy(out + 4 * x, src + 4 * (width - 1 - x), 4)
        src += width * channels
        out += width * channels


def to_grey(cnp.ndarray image not None, bint blue_first):
    if cnp.PyArray_TYPE(image) != cnp.NPY_UINT8 or image.ndim != 3 or image.shape[2] not in (3, 4):
        raise ValueError("expected uint8 pixels of three or four channels")
    image = dense(image)
    cdef cnp.ndarray out = cnp.PyArray_EMPTY(2, image.shape, cnp.NPY_UINT8, 0)
    cdef Released released = release_for(cnp.PyArray_NBYTES(image))
    make_grey(
        <uint8_t*>image.data, image.shape[2], <uint8_t*>out.data, 1,
        image.shape[0] * image.shape[1], False, blue_first
    )
    reacquire(released)
    return out
