"""An image that records rectangles to fill, and fills them where it is finally written."""

cimport numpy as cnp
from libc.string cimport memcpy, memset

from sporeform.core.deferred import Deferred
from sporeform.transforms._strides import copied, copy_into

cnp.import_array()


cdef void fill_rows(
    char* out, Py_ssize_t stride, Py_ssize_t rows, Py_ssize_t size, const char* unit,
    Py_ssize_t unit_bytes
) noexcept:
    """Fill `size` bytes of each row with copies of `unit`, or with zeros if that is NULL."""
    cdef Py_ssize_t y, done = unit_bytes
    if not unit:
        for y in range(rows):
            memset(out + y * stride, 0, size)
        return
    memcpy(out, unit, unit_bytes)
    while done < size:
        memcpy(out + done, out, min(done, size - done))
        done *= 2
    for y in range(1, rows):
        memcpy(out + y * stride, out, size)


cdef class Painting:
    """See `Painted`."""

    cdef readonly object source, dtype
    cdef readonly tuple shape
    cdef tuple whole_shape
    cdef list patches
    cdef bint is_block
    cdef public Py_ssize_t row

    def __cinit__(self, source, tuple shape not None, dtype, bint is_block=False):
        self.source, self.whole_shape, self.dtype, self.is_block = source, shape, dtype, is_block
        self.shape = shape[1:] if is_block else shape
        self.patches = []

    def paint(
        self, bint channels_last, Py_ssize_t top, Py_ssize_t left, Py_ssize_t height,
        Py_ssize_t width, cnp.ndarray value=None
    ):
        cdef Py_ssize_t rows = self.whole_shape[0] if self.is_block else 1
        if len(self.shape) != 3 or not 0 <= self.row < rows:
            raise ValueError("expected an image with three axes, and a row of the block")
        cdef Py_ssize_t bottom = min(top + height, <Py_ssize_t>self.shape[1 - channels_last])
        cdef Py_ssize_t right = min(left + width, <Py_ssize_t>self.shape[2 - channels_last])
        top, left = max(top, 0), max(left, 0)
        if value is not None and not (
            value.dtype == self.dtype and cnp.PyArray_ISCARRAY_RO(value) and (
                value.ndim != 1 or value.shape[0] in (1, self.shape[2 * channels_last])
            )
        ):
            raise ValueError("expected contiguous values of the image's type, one or one a channel")
        if top < bottom and left < right:
            self.patches.append((self.row, channels_last, top, bottom, left, right, value))
        return self

    cpdef cnp.ndarray finish(self, cnp.ndarray out):
        cdef Py_ssize_t row, top, bottom, left, right, plane, pixel, count
        cdef bint channels_last, is_direct = cnp.PyArray_ISCARRAY(out)
        cdef cnp.ndarray value
        cdef const cnp.npy_intp* shape = out.shape + self.is_block
        cdef const char* unit
        if (<object>out).shape != self.whole_shape or out.dtype != self.dtype:
            raise ValueError("out does not have the image's layout")
        cdef Py_ssize_t item = cnp.PyArray_ITEMSIZE(out)
        for row, channels_last, top, bottom, left, right, value in self.patches:
            if not is_direct or value is not None and value.ndim != 1:
                image = out[row] if self.is_block else out
                image = image.transpose(2, 0, 1) if channels_last else image
                image[:, top:bottom, left:right] = (
                    0 if value is None else value[:, None, None] if value.ndim == 1 else value
                )
                continue
            count = 0 if value is None else value.shape[0]
            pixel = item * shape[2] if channels_last else item
            for plane in range(1 if channels_last else shape[0]):
                unit = value.data + plane % count * item if count else NULL
                fill_rows(
                    out.data + (row * shape[0] + plane) * shape[1] * shape[2] * item
                    + (top * shape[2 - channels_last] + left) * pixel,
                    shape[2 - channels_last] * pixel, bottom - top, (right - left) * pixel, unit,
                    count * item if channels_last else item
                )
        return out

    def layout(self):
        return self.whole_shape, self.dtype

    cpdef cnp.ndarray array(self):
        if isinstance(self.source, cnp.ndarray):
            return self.finish(copied(self.source))
        return self.finish(self.source.array())

    def resolve(self):
        return self.array()

    def write(self, cnp.ndarray out not None):
        if isinstance(self.source, cnp.ndarray):
            copy_into(self.source, out)
        else:
            self.source.write(out)
        self.finish(out)


class Painted(Painting, Deferred):
    """An image or a block with rectangles still to fill; see `_painted.pyi`."""

    __slots__ = ()
