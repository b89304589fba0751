cimport cython
from libc.stdint cimport int64_t, uint64_t


@cython.final
cdef class Stream:
    cdef readonly uint64_t key
    cdef uint64_t count
    cdef object tape

    cdef draw_for(self, op, value)
    cdef double next(self) noexcept
    cpdef Stream fork(self, uint64_t salt)
    cpdef double uniform(self, double low=*, double high=*) noexcept
    cpdef int64_t integer(self, int64_t low, int64_t high) noexcept
    cpdef double normal(self, double mean=*, double deviation=*) noexcept
    cdef double log_gamma(self, double shape) noexcept
