cimport cython
from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t

from sporeform.text._strings cimport Strings

cdef struct Slot:
    # The first 16 bytes of the word, padded with zeros, which settle most comparisons.
    uint64_t low
    uint64_t high
    const uint8_t* data
    uint32_t size
    int32_t id


@cython.final
cdef class WordTable:
    cdef Strings words
    cdef void* memory
    cdef Slot* slots
    cdef uint8_t* tags
    cdef int shift
    cdef Py_ssize_t longest
    # For each hash of four bytes, the size of the longest word that starts so; 255 for any more.
    cdef uint8_t[1 << 15] reach
    cdef const Slot* get(self, const uint8_t* data, Py_ssize_t size) noexcept nogil
