"""Move pixels between PIL images and arrays, through Pillow's own memory where it lends that.

Pillow holds L in one byte, and RGB and RGBA in four. Its own conversions pass through `bytes`.
"""

cimport numpy as cnp
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcpy

from sporeform.core._gil cimport Released, reacquire, release_for
from sporeform.vision._channels cimport add_fourth, drop_fourth, make_grey, mirror

import numpy as np

from sporeform.core import libs
from sporeform.transforms._strides import dense

cnp.import_array()

cdef dict CHANNELS = {"L": 1, "RGB": 3, "RGBA": 4}
cdef int known_version = 0
cdef object Image = None


cdef enum:
    # An image that Pillow cannot lend whole is read in bands of about this many pixels.
    BAND = 131072
    # Pillow's own loops finish fewer pixels than this sooner than two images are borrowed.
    WORTH_BORROWING = 2048
    # The values of Pillow's `Transpose`.
    FLIP_LEFT_RIGHT = 0
    FLIP_TOP_BOTTOM = 1


# The start of the struct in Arrow's C data interface, through which Pillow lends its memory.
cdef struct ArrowArray:
    int64_t length, null_count, offset, n_buffers, n_children
    uint8_t** buffers
    ArrowArray** children


cpdef int pillow_version() except -1:
    global known_version
    if not known_version:
        major, minor = libs.Image.__version__.split(".")[:2]
        known_version = 100 * int(major) + int(minor)
    return known_version


cpdef loaded(image):
    global Image
    if Image is None:
        Image = libs.Image.Image
    if type(image) is not Image:
        image.load()
    return image


cdef object borrow(image, Py_ssize_t size, uint8_t** memory):
    """Point `memory` at a loaded image's `size` bytes. Return what keeps them alive, or None."""
    # Version 12 does not notice when an alignment, which users can set, has moved the rows apart.
    if not size or pillow_version() < 1200 or (
        pillow_version() < 1300 and libs.Image.core.get_alignment() != 1
    ):
        return None
    try:
        loan = image.im.__arrow_c_array__()
    except ValueError:  # A large image lies in several blocks.
        return None
    cdef ArrowArray* values = <ArrowArray*>PyCapsule_GetPointer(loan, "arrow_array")
    values = values.children[0] if values.n_children else values
    if values.length != size or values.n_buffers != 2 or values.offset:
        return None
    memory[0] = values.buffers[1]
    return loan


cdef object borrow_given(image, Py_ssize_t size, uint8_t** memory):
    """Likewise for a user's loaded image. Version 12 crashes on one that wraps foreign memory."""
    if pillow_version() < 1300 and (image.readonly or image.mode != "RGB"):
        return None
    return borrow(image, size, memory)


cdef void unpack(const uint8_t* src, uint8_t* out, Py_ssize_t pixels, int channels) noexcept:
    cdef Released released = release_for(pixels * channels)
    if channels == 3:
        drop_fourth(src, out, pixels)
    else:
        memcpy(out, src, pixels * channels)
    reacquire(released)


cdef cnp.ndarray read(image, int channels):
    """Return the pixels of an L, RGB or RGBA image. Three channels leave out any alpha."""
    cdef Py_ssize_t top, rows, width, height, stored = 1 if channels == 1 else 4
    width, height = image.size
    cdef cnp.npy_intp[3] shape = [height, width, channels]
    cdef cnp.ndarray out = cnp.PyArray_EMPTY(2 + (channels > 1), shape, cnp.NPY_UINT8, 0)
    cdef uint8_t* memory
    if (loan := borrow_given(image, height * width * stored, &memory)) is not None:
        unpack(memory, <uint8_t*>out.data, height * width, channels)
        return out
    rows = BAND // max(width, 1) + 1
    for top in range(0, height if width else 0, rows):
        rows = min(rows, height - top)
        band = image.crop((0, top, width, top + rows))
        if (loan := borrow(band, rows * width * stored, &memory)) is not None:
            unpack(memory, <uint8_t*>out.data + top * width * channels, rows * width, channels)
        else:
            pixels = np.asarray(band)
            out[top : top + rows] = pixels[..., :3] if channels == 3 else pixels
    return out


def from_pil(image):
    channels = CHANNELS.get(loaded(image).mode)
    return np.array(image) if channels is None else read(image, channels)


def colours_of(image):
    return read(image if loaded(image).mode in ("RGB", "RGBA") else image.convert("RGB"), 3)


def to_pil(cnp.ndarray array not None, alpha_of=None):
    array = dense(array)
    cdef bint is_grey = array.ndim == 2
    if cnp.PyArray_TYPE(array) != cnp.NPY_UINT8 or not (
        is_grey or array.ndim == 3 and array.shape[2] == 3
    ):
        return libs.Image.fromarray(array)
    cdef Py_ssize_t pixels = array.shape[0] * array.shape[1], size = pixels * (1 if is_grey else 4)
    cdef uint8_t* memory = NULL
    cdef uint8_t* rgba = NULL
    mode = "L" if is_grey else "RGB" if alpha_of is None else "RGBA"
    image = libs.Image.new(mode, (array.shape[1], array.shape[0]), None)
    loan = borrow(image, size, &memory)
    alpha_loan = None if alpha_of is None else borrow_given(loaded(alpha_of), size, &rgba)
    cdef cnp.ndarray spare = np.empty(size, np.uint8) if loan is None else None
    memory = <uint8_t*>spare.data if loan is None else memory
    cdef Released released = release_for(size)
    if is_grey:
        memcpy(memory, array.data, size)
    else:
        add_fourth(<uint8_t*>array.data, rgba, memory, pixels)
    reacquire(released)
    if loan is None:
        image.frombytes(spare, "raw", "RGBX" if mode == "RGB" else mode)
    if alpha_of is not None and alpha_loan is None:
        image.putalpha(alpha_of.getchannel("A"))
    return image


def grey_of(image, int channels):
    cdef Py_ssize_t width, height
    width, height = loaded(image).size
    cdef Py_ssize_t pixels = width * height, stored = 1 if channels == 1 else 4
    cdef uint8_t* src
    cdef uint8_t* out
    cdef Released released
    if pixels * stored >= WORTH_BORROWING and image.mode in ("RGB", "RGBA"):
        grey = libs.Image.new("L" if channels == 1 else "RGB", image.size, None)
        loans = borrow_given(image, 4 * pixels, &src), borrow(grey, stored * pixels, &out)
        if None not in loans:
            released = release_for(4 * pixels)
            make_grey(src, 4, out, stored, pixels, True, False)
            reacquire(released)
            return grey
    grey = image.convert("L")
    return grey if channels == 1 else grey.convert("RGB")


def mirrored(image, bint horizontally):
    if not horizontally:
        return image.transpose(FLIP_TOP_BOTTOM)
    cdef Py_ssize_t width, height
    width, height = loaded(image).size
    cdef Py_ssize_t stored, pixels = width * height
    cdef uint8_t* src
    cdef uint8_t* out
    cdef Released released
    if pixels >= WORTH_BORROWING and (mode := image.mode) in CHANNELS:
        result, stored = libs.Image.new(mode, image.size, None), 1 if mode == "L" else 4
        loans = borrow_given(image, stored * pixels, &src), borrow(result, stored * pixels, &out)
        if None not in loans:
            released = release_for(stored * pixels)
            mirror(src, out, height, width, stored)
            reacquire(released)
            result.info = image.info.copy()
            return result
    return image.transpose(FLIP_LEFT_RIGHT)
