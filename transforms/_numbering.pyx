"""The loops behind OneHot and Unique."""

cimport numpy as cnp
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy

from sporeform.transforms._strides import dense

cnp.import_array()

ctypedef fused bits:
    uint8_t
    uint16_t
    uint32_t
    uint64_t

cdef extern from "numpy/arrayobject.h":
    int PyArray_SETITEM(cnp.ndarray array, char* slot, object value) except -1

cdef int CONVERTED = cnp.NPY_ARRAY_IN_ARRAY | cnp.NPY_ARRAY_FORCECAST


def mark_classes(cnp.ndarray labels, cnp.ndarray out, Py_ssize_t classes, value):
    """Set `value` at each label's place in its row of `out`.

    Return the position of the first label that has no place, or -1.
    """
    cdef cnp.ndarray wide = cnp.PyArray_FROMANY(labels, cnp.NPY_INT64, 0, 0, CONVERTED)
    cdef const int64_t* label = <const int64_t*>wide.data
    cdef Py_ssize_t count = cnp.PyArray_SIZE(wide), size = cnp.PyArray_ITEMSIZE(out), i
    if not (
        cnp.PyArray_ISCARRAY(out) and cnp.PyArray_ISNUMBER(out)
        and cnp.PyArray_SIZE(out) == count * classes
    ):
        raise ValueError("out must hold one contiguous row of numbers per label")
    for i in range(count):
        if not 0 <= label[i] < classes:
            return i
        if i:
            memcpy(out.data + (i * classes + label[i]) * size, out.data + label[0] * size, size)
        else:
            PyArray_SETITEM(out, out.data + label[0] * size, value)
    return -1


cdef inline uint64_t home(uint64_t key, int order) noexcept nogil:
    """Hash to `order` bits. The folds spread floats, whose low bits are often all zero."""
    key = (key ^ key >> 32) * 0x9E3779B97F4A7C15ULL
    return (key ^ key >> 29) * 0xBF58476D1CE4E5B9ULL >> (64 - order)


cdef struct Slot:
    uint64_t key
    Py_ssize_t number  # counted from 1; 0 marks a free slot


cdef inline Slot* find(Slot* table, int order, uint64_t key) noexcept nogil:
    cdef uint64_t at = home(key, order)
    while table[at].number and table[at].key != key:
        at = (at + 1) & ((1ULL << order) - 1)
    return &table[at]


cdef Slot* doubled(Slot* table, int order) noexcept nogil:
    """Replace a table of 2 ** `order` slots with one twice the size; NULL if memory runs out."""
    cdef Slot* larger = <Slot*>calloc(2ULL << order, sizeof(Slot))
    cdef size_t i
    if larger:
        for i in range(1ULL << order):
            if table[i].number:
                find(larger, order + 1, table[i].key)[0] = table[i]
    free(table)
    return larger


cdef Py_ssize_t number(
    const bits* src, Py_ssize_t length, uint64_t infinity,
    bits* values, int32_t* positions, int32_t* counts
) noexcept nogil:
    """Return how many values are distinct, or -1. `infinity` is 0 for integers, or its bits."""
    cdef Py_ssize_t found = 0, position, i
    cdef int order = 8
    cdef bits used = 0
    for i in range(length if sizeof(bits) > 1 else 0):
        used |= src[i]
    # Small keys, as labels and ids are, each have a slot of their own.
    cdef bint hashes = used >= <uint64_t>max(length, 256)
    while not hashes and <uint64_t>used >> order:
        order += 1
    cdef Slot* table = <Slot*>calloc(1ULL << order, sizeof(Slot))
    cdef Slot* slot
    cdef uint64_t key, magnitude
    for i in range(length):
        if table != NULL and hashes and found >> (order - 1):
            table = doubled(table, order)
            order += 1
        if not table:
            return -1
        key = src[i]
        magnitude = key & ((1ULL << (8 * sizeof(bits) - 1)) - 1)
        position = found
        if not infinity or magnitude <= infinity:
            # Minus zero equals zero.
            key = 0 if infinity and not magnitude else key
            slot = find(table, order, key) if hashes else &table[key]
            if not slot.number:
                slot[0] = Slot(key, found + 1)
            position = slot.number - 1
        if position == found:
            values[found], counts[found] = src[i], 0
            found += 1
        positions[i] = position
        counts[position] += 1
    free(table)
    return found


def number_distinct(cnp.ndarray array):
    """Return the distinct values in first-seen order, each element's position there, and counts."""
    cdef int kind = cnp.PyArray_TYPE(array), size = cnp.PyArray_ITEMSIZE(array)
    cdef cnp.npy_intp length = cnp.PyArray_SIZE(array), room = length, found
    if not cnp.PyArray_ISNUMBER(array) or size not in (1, 2, 4, 8) or length >> 31:
        raise ValueError("expected under 2 ** 31 numbers of up to 64 bits")
    if size < 4 and kind != cnp.NPY_FLOAT16:
        room = min(length, 1 << 8 * size)
    array = cnp.PyArray_FROMANY(dense(array), kind, 0, 0, CONVERTED)
    cdef cnp.ndarray values = cnp.PyArray_EMPTY(1, &room, kind, 0)
    cdef cnp.ndarray positions = cnp.PyArray_EMPTY(1, &length, cnp.NPY_INT32, 0)
    cdef cnp.ndarray counts = cnp.PyArray_EMPTY(1, &room, cnp.NPY_INT32, 0)
    cdef uint64_t infinity = (
        0x7C00ULL if kind == cnp.NPY_FLOAT16 else 0x7F800000ULL if kind == cnp.NPY_FLOAT32
        else 0x7FF0000000000000ULL if kind == cnp.NPY_FLOAT64 else 0
    )
    cdef char* src = array.data
    cdef char* out = values.data
    cdef int32_t* at = <int32_t*>positions.data
    cdef int32_t* tally = <int32_t*>counts.data
    with nogil:
        if size == 1:
            found = number(<uint8_t*>src, length, 0, <uint8_t*>out, at, tally)
        elif size == 2:
            found = number(<uint16_t*>src, length, infinity, <uint16_t*>out, at, tally)
        elif size == 4:
            found = number(<uint32_t*>src, length, infinity, <uint32_t*>out, at, tally)
        else:
            found = number(<uint64_t*>src, length, infinity, <uint64_t*>out, at, tally)
    if found < 0:
        raise MemoryError
    return values[:found].copy(), positions, counts[:found].copy()
