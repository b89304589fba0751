from libc.stdint cimport uint8_t
from libc.string cimport memcmp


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
