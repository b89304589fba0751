"""Take over what users' code returns, which that code may go on to change."""

cimport cython
cimport numpy as cnp
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.ref cimport PyObject
from cpython.tuple cimport PyTuple_GET_ITEM
from libc.stdint cimport int64_t
from libc.string cimport memcpy
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec

from sporeform.core._calls cimport read_only

import copy
import operator

from sporeform.dataset._engine._cells import text_array
from sporeform.dataset._engine.rows import as_value

cdef extern from "Python.h":
    Py_ssize_t references "Py_REFCNT"(PyObject*)

cnp.import_array()

# Larger rows stay apart: one that the user keeps would hold on to its whole block.
cdef Py_ssize_t MAX_BLOCK_ROW_BYTES = 4096
# A stream's rows are passed on when they come to this much, while they are still in the cache.
cdef Py_ssize_t PULLED_BYTES = 1 << 21
cdef object END = object()


cdef double now() noexcept:
    cdef timespec time
    clock_gettime(CLOCK_MONOTONIC, &time)
    return time.tv_sec + 1e-9 * time.tv_nsec


cdef bint unshared(PyObject* array) noexcept:
    """Tell whether one reference is the only way to this array's memory."""
    while references(array) == 1 and cnp.PyArray_CheckExact(<object>array):
        if cnp.PyArray_CHKFLAGS(<cnp.ndarray>array, cnp.NPY_ARRAY_OWNDATA):
            return True
        array = cnp.PyArray_BASE(<cnp.ndarray>array)
        if array == NULL:
            break
    return False


def owned(tuple outputs, tuple inputs):
    """Copy those of a function's arrays that it might still refer to, such as a reused buffer."""
    cdef bint alone = references(<PyObject*>outputs) == 1
    cdef list result = None
    cdef PyObject* item
    cdef PyObject* given
    for i in range(len(outputs)):
        item = PyTuple_GET_ITEM(outputs, i)
        if not cnp.PyArray_Check(<object>item) or alone and unshared(item):
            continue
        given = PyTuple_GET_ITEM(inputs, i) if i < len(inputs) else NULL
        if given != NULL and (item == given or cnp.PyArray_BASE(<cnp.ndarray>item) == given):
            continue
        result = result or list(outputs)
        result[i] = (<object>item).copy()
    return outputs if result is None else tuple(result)


@cython.final
cdef class Column:
    """Small values of one shape and type go into a block; at the first that differs, a list."""

    cdef cnp.ndarray block
    cdef list values
    cdef object scalar_type
    cdef Py_ssize_t capacity, row_bytes, listed_bytes
    cdef bint lasting, batched

    cdef bint put(self, Py_ssize_t row, value) except -1:
        """Write `value` into the block, if it fits there as it is."""
        cdef char* out = cnp.PyArray_BYTES(self.block) + row * self.row_bytes
        cdef int overflow = 0, axis
        cdef cnp.ndarray array
        if type(value) is self.scalar_type:
            if type(value) is int:
                (<int64_t*>out)[0] = PyLong_AsLongLongAndOverflow(value, &overflow)
            elif type(value) is float:
                (<double*>out)[0] = value
            else:
                cnp.PyArray_ScalarAsCtype(value, out)
            return not overflow
        if not cnp.PyArray_CheckExact(value):
            return False
        array = <cnp.ndarray>value
        if array.ndim + 1 != self.block.ndim or not cnp.PyArray_EquivArrTypes(array, self.block):
            return False
        for axis in range(array.ndim):
            if array.shape[axis] != self.block.shape[axis + 1]:
                return False
        if cnp.PyArray_IS_C_CONTIGUOUS(array):
            memcpy(out, cnp.PyArray_DATA(array), self.row_bytes)
        else:
            self.block[row] = array
        return True

    cdef start_block(self, value, cnp.ndarray array):
        cdef cnp.npy_intp shape[64]
        shape[0] = self.capacity
        for axis in range(array.ndim):
            shape[axis + 1] = array.shape[axis]
        self.block = cnp.PyArray_EMPTY(array.ndim + 1, shape, cnp.PyArray_TYPE(array), 0)
        self.row_bytes = cnp.PyArray_NBYTES(array)
        plain = type(value) is float or type(value) is int and array.dtype == "int64"
        if plain or type(value) is array.dtype.type:
            self.scalar_type = type(value)

    cdef add(self, Py_ssize_t row, value, bint alone):
        if self.block is not None and self.put(row, value):
            return
        if self.block is None and type(value) is str:
            self.values.append(text_array(value))
            return
        held = value if is_plain(value) else as_value(value)
        # A row that must be copied anyway may as well go where it can serve as part of a batch.
        if row == 0 and suits_block(held, self.batched and held is value and not alone):
            self.start_block(value, held)
        if self.block is not None:
            if self.put(row, held):
                return
            self.values = [self.block[i, ...] for i in range(row)]
            self.block = None
        if isinstance(held, dict):
            held = {k: copy.copy(v) if cnp.PyArray_Check(v) else v for k, v in held.items()}
        elif self.lasting:
            held = read_only(held)
        elif not (alone if held is value else unshared(<PyObject*>held)):
            held = held.copy()
        self.values.append(held)
        if cnp.PyArray_Check(held):
            self.listed_bytes += cnp.PyArray_NBYTES(held)


cdef bint is_plain(value) noexcept:
    """Tell whether `as_value` would surely leave this as it is."""
    if not cnp.PyArray_CheckExact(value) or not cnp.PyArray_ISNOTSWAPPED(<cnp.ndarray>value):
        return False
    return cnp.PyArray_TYPE(<cnp.ndarray>value) <= cnp.NPY_DOUBLE


cdef bint suits_block(value, bint any_size) except -1:
    if not cnp.PyArray_CheckExact(value) or not cnp.PyArray_ISNUMBER(value):
        return False
    any_size = any_size or cnp.PyArray_NBYTES(value) <= MAX_BLOCK_ROW_BYTES
    return any_size and cnp.PyArray_NDIM(value) < 31


@cython.final
cdef class Collector:
    cdef list parts
    cdef tuple names
    cdef Py_ssize_t capacity
    cdef readonly Py_ssize_t size
    cdef readonly object failure

    def __cinit__(self, tuple names, Py_ssize_t capacity, bint lasting=False, bint batched=False):
        cdef Column column
        self.names, self.capacity, self.parts = names, capacity, []
        for _ in names:
            column = Column()
            column.values, column.capacity, column.lasting = [], capacity, lasting
            column.batched = batched and not lasting
            self.parts.append(column)

    cdef add(self, row):
        cdef Py_ssize_t i
        cdef bint alone, several = isinstance(row, (tuple, list))
        cdef Py_ssize_t count = len(row) if several else 1
        if count != len(self.parts):
            raise RuntimeError(f"it has {count} value(s) for columns {list(self.names)}")
        if self.size >= self.capacity:
            raise IndexError("the collector is full")
        if not several:
            alone = unshared(<PyObject*>row)
            (<Column>self.parts[0]).add(self.size, row, alone)
        for i in range(count if several else 0):
            alone = (
                type(row) is tuple
                and references(<PyObject*>row) == 1
                and unshared(PyTuple_GET_ITEM(row, i))
            )
            (<Column>self.parts[i]).add(self.size, row[i], alone)
        self.size += 1

    def fetch(self, get, indices, list streams, holder):
        try:
            for index, stream in zip(indices, streams):
                holder.stream = stream
                self.add(get(index))
        except Exception as error:
            self.failure = error

    def pull(self, rows, double seconds):
        cdef double deadline = now() + seconds
        # A for loop would call `__iter__` again, which may rewind the source.
        while True:
            row = next(rows, END)
            if row is END:
                return True
            try:
                self.add(row)
            except Exception as error:
                self.failure = error
                return False
            if self.size == self.capacity or now() > deadline or self.is_heavy():
                return False

    cdef bint is_heavy(self) noexcept:
        cdef Py_ssize_t total = 0
        for column in self.parts:
            total += (<Column>column).listed_bytes
        return total >= PULLED_BYTES

    def columns(self):
        cdef Column column
        return [
            (column.values if column.block is None else column.block)[:self.size]
            for column in self.parts
        ]


cdef bint is_in_range(indices, Py_ssize_t size) noexcept:
    """Tell whether this is a plain int64 vector of row numbers."""
    if not is_plain(indices):
        return False
    cdef cnp.ndarray array = indices
    if array.ndim != 1 or cnp.PyArray_TYPE(array) != cnp.NPY_INT64:
        return False
    if not cnp.PyArray_ISCARRAY_RO(array):
        return False
    for i in range(array.shape[0]):
        if not 0 <= (<int64_t*>cnp.PyArray_DATA(array))[i] < size:
            return False
    return True


def checked_indices(indices, Py_ssize_t size):
    """Return row numbers as an int64 array, or raise for one that is not in range."""
    if is_in_range(indices, size):
        return indices.copy()
    cdef list listed = list(indices.tolist() if hasattr(indices, "tolist") else indices)
    cdef cnp.npy_intp count = len(listed), i
    cdef cnp.ndarray out = cnp.PyArray_EMPTY(1, &count, cnp.NPY_INT64, 0)
    cdef int overflow = 0
    cdef int64_t index
    for i in range(count):
        item = listed[i]
        if type(item) is bool:
            raise TypeError("an index must be an integer, got bool")
        number = item if type(item) is int else operator.index(item)
        index = PyLong_AsLongLongAndOverflow(number, &overflow)
        if overflow or not 0 <= index < size:
            raise IndexError(f"index {item} is out of range for {size} rows")
        (<int64_t*>cnp.PyArray_DATA(out))[i] = index
    return out
