from libc.stdint cimport uint16_t


cdef void round_to_halves(const float* src, uint16_t* out, Py_ssize_t count) noexcept nogil
