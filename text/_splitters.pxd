from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcmp

from sporeform.text._strings cimport Buffer, Strings


cdef class Splitter:
    cdef int cut(
        self, const uint8_t* text, Py_ssize_t size, Strings out, Buffer* scratch
    ) except -1 nogil
    cdef int cut_all(self, Strings texts, Strings out, int64_t* ends) except -1 nogil
    cpdef Strings split(self, Strings texts)


cdef inline Py_ssize_t marker_length(const uint8_t* text, Py_ssize_t size) noexcept nogil:
    """Return the length of the BERT marker with which `text` starts, or 0."""
    if size >= 5 and not (
        memcmp(text, b"[CLS]", 5)
        and memcmp(text, b"[SEP]", 5)
        and memcmp(text, b"[UNK]", 5)
        and memcmp(text, b"[PAD]", 5)
    ):
        return 5
    return 6 if size >= 6 and not memcmp(text, b"[MASK]", 6) else 0
