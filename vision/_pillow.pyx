# sporeform: cpu-variants
"""Move pixels between PIL images and arrays. Pillow holds RGB in four bytes, and repacks slowly."""

cimport numpy as cnp
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.stdint cimport int64_t, uint8_t, uint32_t

from sporeform.vision._blending cimport grey, grey_total
from sporeform.vision._vectors cimport LANES, SHUFFLES, narrow, shuffle16

import numpy as np

from sporeform.core import libs
from sporeform.transforms._strides import dense

cnp.import_array()


cdef enum:
    WORTH_RELEASING = 16384  # pixels


# The start of the struct in Arrow's C data interface, through which Pillow lends its memory.
cdef struct ArrowArray:
    int64_t length, null_count, offset, n_buffers, n_children
    const uint8_t** buffers
    ArrowArray** children


cdef void drop_fourth(const uint8_t* src, uint8_t* out, Py_ssize_t pixels) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(pixels):
        out[3 * i], out[3 * i + 1], out[3 * i + 2] = src[4 * i], src[4 * i + 1], src[4 * i + 2]


cdef void add_fourth(const uint8_t* src, uint8_t* out, Py_ssize_t pixels) noexcept nogil:
    # Each shuffle reads four bytes past its pixels.
    cdef Py_ssize_t i, k, groups = max(pixels - 2, 0) // 4 if SHUFFLES else 0
    cdef uint8_t[16] picks = [0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 8, 0, 9, 10, 11, 0]
    cdef uint32_t[4] four
    for i in range(groups):
        shuffle16(src + 12 * i, picks, <uint8_t*>four)
        for k in range(4):
            (<uint32_t*>out)[4 * i + k] = four[k] | 0xFF000000U
    for i in range(4 * groups, pixels):
        out[4 * i], out[4 * i + 1], out[4 * i + 2], out[4 * i + 3] = (
            src[3 * i], src[3 * i + 1], src[3 * i + 2], 255
        )


cdef cnp.ndarray repacked(const uint8_t* src, Py_ssize_t height, Py_ssize_t width, int channels):
    """Return pixels of three or four bytes as an array with the other number, `channels`."""
    cdef cnp.npy_intp[3] shape = [height, width, channels]
    cdef cnp.ndarray out = cnp.PyArray_EMPTY(3, shape, cnp.NPY_UINT8, 0)
    cdef uint8_t* target = <uint8_t*>out.data
    cdef void (*repack)(const uint8_t*, uint8_t*, Py_ssize_t) noexcept nogil
    repack = &drop_fourth if channels == 3 else &add_fourth
    if height * width < WORTH_RELEASING:
        repack(src, target, height * width)
    else:
        with nogil:
            repack(src, target, height * width)
    return out


cdef bint is_rgb(cnp.ndarray array) noexcept:
    return cnp.PyArray_TYPE(array) == cnp.NPY_UINT8 and array.ndim == 3 and array.shape[2] == 3


def with_alpha(cnp.ndarray rgb not None):
    if not is_rgb(rgb):
        raise ValueError("expected uint8 RGB")
    rgb = dense(rgb)
    return repacked(<uint8_t*>rgb.data, rgb.shape[0], rgb.shape[1], 4)


def to_grey(cnp.ndarray rgb not None):
    if not is_rgb(rgb):
        raise ValueError("expected uint8 RGB")
    rgb = dense(rgb)
    cdef cnp.ndarray out = cnp.PyArray_EMPTY(2, rgb.shape, cnp.NPY_UINT8, 0)
    cdef const uint8_t* src = <uint8_t*>rgb.data
    cdef uint8_t* target = <uint8_t*>out.data
    cdef Py_ssize_t i, pixels = cnp.PyArray_SIZE(out)
    with nogil:
        for i in range(pixels // LANES):
            narrow(grey(src + 3 * i * LANES, True), target + i * LANES)
        for i in range(pixels // LANES * LANES, pixels):
            target[i] = grey_total(src + 3 * i, 1, True)
    return out


def to_pil(cnp.ndarray array not None):
    if not is_rgb(array):
        return libs.Image.fromarray(dense(array))
    image = libs.Image.new("RGB", (array.shape[1], array.shape[0]), None)
    image.frombytes(with_alpha(array), "raw", "RGBX")
    return image


cdef object lends_memory = None


def from_pil(image):
    global lends_memory
    if lends_memory is None:
        lends_memory = int(libs.Image.__version__.partition(".")[0]) >= 12
    cdef Py_ssize_t width, height
    width, height = image.size
    # With another alignment, which users can set, rows would lie apart.
    if not (
        lends_memory and image.mode == "RGB" and width and height
        and libs.Image.core.get_alignment() == 1
    ):
        return np.array(image)
    try:
        loan = image.__arrow_c_array__()[1]
    except ValueError:  # A large image lies in several blocks.
        return np.array(image)
    cdef ArrowArray* pixels = <ArrowArray*>PyCapsule_GetPointer(loan, "arrow_array")
    if pixels.n_children != 1 or pixels.children[0].length != 4 * height * width:
        return np.array(image)
    return repacked(pixels.children[0].buffers[1], height, width, 3)
