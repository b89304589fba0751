cimport numpy as cnp

from sporeform.vision._plan cimport Frame, Plan


cdef struct Box:
    Py_ssize_t top, left, height, width


cdef class Decoder:
    cdef void* borrow(self) except NULL
    cdef void give_back(self, void* work) noexcept
    cdef int fill(
        self, void* work, Box box, const char* rows, unsigned char* out
    ) except -1 nogil
    cdef finish(self)
    cdef bint holds(self, Box box) noexcept


cdef cnp.ndarray window_of(source, const Frame* frame)
cdef render_stack(
    const Plan* plan, const Frame* frames, bint differ, Py_ssize_t count, cnp.ndarray array,
    Py_ssize_t row_axis, cnp.ndarray indices, cnp.ndarray out
)
cdef render_each(const Plan* plan, const Frame* frames, list sources, cnp.ndarray out)
cdef bint has_dense_rows(cnp.ndarray frame) noexcept
