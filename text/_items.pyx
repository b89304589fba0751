"""Move the items of 1-D arrays without decoding them. Text and bytes get the least width.

Settings come before the array, so that `functools.partial` can hold them.
"""

cimport numpy as cnp
from cpython.ref cimport Py_INCREF
from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcpy

from sporeform.text._strings cimport BRIEF, blank_text, load_word

from sporeform.core import limits

cnp.import_array()

cdef extern from "numpy/arrayobject.h":
    object new_empty "PyArray_Empty"(int ndim, cnp.npy_intp* shape, cnp.dtype dtype, int fortran)

cdef Py_ssize_t MAX_SIZE = limits.MAX_SIZE

cdef struct Items:
    const uint8_t* data
    Py_ssize_t count, stride
    # The bytes of each item, and how many of those are more than padding in any of them.
    Py_ssize_t size, used


cdef Items items_of(cnp.ndarray array, Py_ssize_t most) except *:
    if cnp.PyArray_NDIM(array) != 1 or most < 0 or not (
        cnp.PyArray_ISNUMBER(array) or cnp.PyArray_ISSTRING(array)
    ):
        raise ValueError("expected a sequence of numbers, text or bytes")
    cdef Py_ssize_t size = cnp.PyArray_ITEMSIZE(array), end, i
    cdef Items items = Items(
        <uint8_t*>cnp.PyArray_DATA(array), min(cnp.PyArray_DIM(array, 0), most),
        cnp.PyArray_STRIDE(array, 0), size, 0 if cnp.PyArray_ISSTRING(array) else size,
    )
    cdef Py_ssize_t spare = char_size(array) - 1
    cdef const uint8_t* item
    for i in range(items.count):
        if items.used == size:
            break
        item, end = items.data + i * items.stride, size
        while end - 8 >= items.used and not load_word(item + end - 8):
            end -= 8
        while end > items.used and not item[end - 1]:
            end -= 1
        items.used = end + spare & ~spare
    return items


cdef inline Py_ssize_t char_size(cnp.ndarray array) noexcept:
    return 4 if cnp.PyArray_TYPE(array) == cnp.NPY_UNICODE else 1


cdef cnp.ndarray room_for(cnp.ndarray like, Py_ssize_t used, int ndim, cnp.npy_intp* shape):
    if cnp.PyArray_ISSTRING(like):
        return blank_text(cnp.PyArray_TYPE(like), used // char_size(like), ndim, shape)
    Py_INCREF(like.descr)  # The next call steals a reference.
    return <cnp.ndarray>new_empty(ndim, shape, like.descr, 0)


cdef void copy_items(Items items, uint8_t* out, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t i, whole = 0
    if items.stride == items.size == size:
        memcpy(out, items.data, items.count * size)
        return
    # Short items go as 16 bytes, whose excess the next ones overwrite.
    if items.used == size <= 16 and items.stride > 0:
        whole = max(items.count - 16, 0)
    for i in range(whole):
        memcpy(out + i * size, items.data + i * items.stride, 16)
    for i in range(whole, items.count):
        memcpy(out + i * size, items.data + i * items.stride, items.used)


cdef inline void write(Items items, cnp.ndarray out, Py_ssize_t first, Py_ssize_t size) noexcept:
    """Fill places of `size` bytes in `out`, from number `first` on."""
    cdef uint8_t* target = <uint8_t*>cnp.PyArray_DATA(out) + first * size
    if items.count * size < 256 * BRIEF:
        copy_items(items, target, size)
    else:
        with nogil:
            copy_items(items, target, size)


cpdef cnp.ndarray head(Py_ssize_t most, cnp.ndarray items):
    """Return a copy of the first `most` items."""
    if items is None:
        raise TypeError("items is None")
    cdef Items kept = items_of(items, most)
    cdef cnp.npy_intp count = kept.count
    cdef cnp.ndarray out = room_for(items, kept.used, 1, &count)
    write(kept, out, 0, cnp.PyArray_ITEMSIZE(out))
    return out


def joined(cnp.ndarray first not None, cnp.ndarray second not None):
    """Return the strings of `first`, and then those of `second`."""
    if not cnp.PyArray_TYPE(first) == cnp.PyArray_TYPE(second) == cnp.NPY_UNICODE:
        raise ValueError("expected text")
    cdef Items one = items_of(first, cnp.PyArray_SIZE(first))
    cdef Items other = items_of(second, cnp.PyArray_SIZE(second))
    cdef cnp.npy_intp count = one.count + other.count
    cdef cnp.ndarray out = room_for(first, max(one.used, other.used), 1, &count)
    write(one, out, 0, cnp.PyArray_ITEMSIZE(out))
    write(other, out, one.count, cnp.PyArray_ITEMSIZE(out))
    return out


def windows(str owner, Py_ssize_t width, cnp.ndarray items not None):
    """Return a row for each run of `width` neighbours, or an empty sequence if there is none."""
    cdef Items runs = items_of(items, cnp.PyArray_SIZE(items))
    cdef cnp.npy_intp[2] shape = [runs.count - width + 1, width]
    if not 0 < width <= runs.count:
        return head(0, items)
    if shape[0] > MAX_SIZE // width:
        limits.bounded(owner, (shape[0], width))
    if not runs.stride == runs.size == runs.used:
        items = head(runs.count, items)
    cdef Py_ssize_t size = cnp.PyArray_ITEMSIZE(items)
    cdef cnp.ndarray out = room_for(items, size, 2, shape)
    runs = Items(<uint8_t*>cnp.PyArray_DATA(items), shape[0], size, width * size, width * size)
    write(runs, out, 0, runs.size)
    return out


def copy_rows(
    cnp.ndarray values not None, const int64_t[::1] starts, const int64_t[::1] lengths,
    cnp.ndarray out not None,
):
    """Copy as much as fits of each run of `values` to the start of a row of `out`."""
    cdef Py_ssize_t rows, width, i, size = cnp.PyArray_ITEMSIZE(out)
    rows, width = (<object>out).shape
    if not (cnp.PyArray_ISCARRAY_RO(values) and cnp.PyArray_ISCARRAY(out)) or (
        values.dtype != out.dtype or not rows == len(starts) == len(lengths)
    ):
        raise ValueError("values and out do not fit each other")
    for i in range(rows):
        if not 0 <= starts[i] <= starts[i] + lengths[i] <= cnp.PyArray_SIZE(values):
            raise ValueError("a run lies outside the values")
        memcpy(
            cnp.PyArray_BYTES(out) + i * width * size,
            cnp.PyArray_BYTES(values) + starts[i] * size,
            min(lengths[i], width) * size,
        )
