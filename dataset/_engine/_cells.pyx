"""Go between a column's block and its rows' own arrays, without Python's cost for each."""

cimport numpy as cnp
from cpython.object cimport PyTypeObject
from cpython.ref cimport Py_INCREF
from libc.stdint cimport int64_t
from libc.string cimport memcpy, memset

from sporeform.core._calls cimport writable

import numpy as np

cnp.import_array()

cdef extern from "Python.h":
    Py_UCS4* PyUnicode_AsUCS4(object text, Py_UCS4* out, Py_ssize_t length, int null) except NULL

cdef extern from "numpy/arrayobject.h":
    # This takes over a reference to `dtype`.
    cnp.ndarray new_array "PyArray_NewFromDescr"(
        PyTypeObject* kind, cnp.dtype dtype, int ndim, cnp.npy_intp* shape, cnp.npy_intp* strides,
        void* data, int flags, void* owner
    )

cdef enum:
    #: Shorter copies are over before another thread could take the GIL.
    UNLOCKED_BYTES = 131072

cdef struct Span:
    void* data
    size_t size

cdef list TEXT_TYPES = [np.dtype(f"U{max(length, 1)}") for length in range(512)]


cpdef cnp.ndarray text_array(str text):
    """Like `np.array`."""
    cdef Py_ssize_t length = len(text)
    if not 0 < length < len(TEXT_TYPES):
        return np.array(text)
    cdef cnp.dtype dtype = TEXT_TYPES[length]
    Py_INCREF(dtype)
    array = new_array(<PyTypeObject*>cnp.ndarray, dtype, 0, NULL, NULL, NULL, 0, NULL)
    PyUnicode_AsUCS4(text, <Py_UCS4*>cnp.PyArray_DATA(array), length, False)
    return array


def row_views(cnp.ndarray block not None, const int64_t[:] indices):
    """Return read-only views of these rows."""
    cdef list rows = []
    cdef cnp.dtype dtype = block.dtype
    cdef Py_ssize_t i
    for i in range(indices.shape[0]):
        if block.ndim == 0 or not 0 <= indices[i] < block.shape[0]:
            raise IndexError("a row is out of range")
        Py_INCREF(dtype)
        row = new_array(
            <PyTypeObject*>cnp.ndarray, dtype, block.ndim - 1, block.shape + 1, block.strides + 1,
            cnp.PyArray_BYTES(block) + indices[i] * block.strides[0], 0, NULL
        )
        cnp.set_array_base(row, block)
        rows.append(row)
    return rows


def by_column(function, arguments):
    cdef list columns = []
    cdef Py_ssize_t i, count = 0
    cdef tuple row
    try:
        # Not `map`, which would take a StopIteration from users' code for the end of the rows.
        for given in arguments:
            row = tuple(function(*given))
            if not count:
                columns = [[] for _ in row]
            if len(row) != len(columns):
                raise RuntimeError(f"got {len(row)} column(s) after rows of {len(columns)}")
            for i in range(len(row)):
                (<list>columns[i]).append(row[i])
            count += 1
    except Exception as error:
        return columns, count, error
    return columns, count, None


def writables(list values):
    """Return the values, with a copy in place of each read-only array."""
    return [writable(value) for value in values]


cdef inline bint alike(cnp.ndarray row, cnp.ndarray first, int axis) noexcept:
    """Tell whether two rows have one type but for the width of text, and one shape from `axis`."""
    if row.ndim != first.ndim or not cnp.PyArray_ISNOTSWAPPED(row):
        return False
    for i in range(axis, row.ndim):
        if row.shape[i] != first.shape[i]:
            return False
    return cnp.PyArray_TYPE(row) == cnp.PyArray_TYPE(first) and cnp.PyArray_IS_C_CONTIGUOUS(row)


cdef void lay(char* out, size_t room, Span* spans, size_t count, bint zeros) noexcept nogil:
    """Copy each span into its own `room` bytes."""
    cdef size_t i, size
    for i in range(count):
        size = min(spans[i].size, room)
        memcpy(out + i * room, spans[i].data, size)
        if zeros:
            memset(out + i * room + size, 0, room - size)


def stacked(rows, Py_ssize_t length=-1, fill=None):
    """See `_cells.pyi`."""
    cdef tuple held = tuple(rows)
    cdef cnp.ndarray row, first, widest, batch
    cdef Py_ssize_t longest = 0
    cdef bint pads = length >= 0, zeros = fill is None
    if not held or not cnp.PyArray_CheckExact(held[0]):
        return None
    first = widest = held[0]
    if pads and first.ndim == 0 or (<object>first).dtype.kind not in "biufSU":
        return None
    for item in held:
        if not cnp.PyArray_CheckExact(item) or not alike(row := <cnp.ndarray>item, first, pads):
            return None
        if cnp.PyArray_ITEMSIZE(row) != cnp.PyArray_ITEMSIZE(widest):
            if row.ndim:
                return None
            widest = row if cnp.PyArray_ITEMSIZE(row) > cnp.PyArray_ITEMSIZE(widest) else widest
        longest = max(longest, row.shape[0] if pads else 0)
    shape = (<object>first).shape
    shape = (len(held), length or longest, *shape[1:]) if pads else (len(held), *shape)
    batch = np.empty(shape, widest.dtype) if zeros else np.full(shape, fill, widest.dtype)
    cdef char* out = cnp.PyArray_BYTES(batch)
    cdef size_t i, count = len(held), room = cnp.PyArray_NBYTES(batch) // count
    cdef bytearray memory = bytearray(count * sizeof(Span))
    cdef Span* spans = <Span*><char*>memory
    for i in range(count):
        row = <cnp.ndarray>held[i]
        spans[i] = Span(cnp.PyArray_DATA(row), cnp.PyArray_NBYTES(row))
    if count * room < UNLOCKED_BYTES:
        lay(out, room, spans, count, zeros)
    else:
        with nogil:
            lay(out, room, spans, count, zeros)
    return batch


def slide(integer, Py_ssize_t size, Py_ssize_t count):
    """See `_cells.pyi`."""
    order = np.arange(size + count, dtype=np.int64)
    cdef int64_t[::1] slots = order
    cdef Py_ssize_t newcomer, slot
    last = size - 1
    for newcomer in range(size, size + count):
        slot = integer(0, last)
        if not 0 <= slot < size:
            raise IndexError("a draw is out of range")
        slots[newcomer], slots[slot] = slots[slot], newcomer
    return order[:size], order[size:]
