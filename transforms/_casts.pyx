# sporeform: cpu-variants
"""The common casts that NumPy runs without wide vectors."""

cimport numpy as cnp
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t

cnp.import_array()

cdef extern from *:
    """
    #ifdef __F16C__
    #include <immintrin.h>
    #define HAS_HALVES 1
    #define eight_halves(src, out) \\
        _mm_storeu_si128((__m128i*)(out), _mm256_cvtps_ph(_mm256_loadu_ps(src), 0))
    #else
    #define HAS_HALVES 0
    #define eight_halves(src, out)
    #endif
    """
    bint HAS_HALVES
    void eight_halves(const float* src, uint16_t* out) nogil

cdef int CONVERTED = cnp.NPY_ARRAY_IN_ARRAY | cnp.NPY_ARRAY_FORCECAST

cdef union Word:
    float value
    uint32_t bits


cdef inline uint16_t half_bits(float value) noexcept nogil:
    """Round a float32 to the nearest float16, half to even."""
    cdef Word word
    word.value = value
    cdef uint32_t bits = word.bits
    cdef int32_t size = bits & <uint32_t>0x7FFFFFFF
    # Adding 0.5 makes the float unit round a small value to float16's smallest step.
    word.bits = size
    word.value += <float>0.5
    cdef int32_t small = word.bits - <uint32_t>0x3F000000
    cdef int32_t usual = (size - (112 << 23) + 0xFFF + (size >> 13 & 1)) >> 13
    cdef int32_t is_small = -<int32_t>(size < 113 << 23)
    cdef int32_t half = min(small & is_small | usual & ~is_small, <int32_t>0x7C00)
    return bits >> 16 & 0x8000 | half | (size > <int32_t>0x7F800000) << 9


def to_float16(array):
    cdef cnp.ndarray values = cnp.PyArray_FROMANY(array, cnp.NPY_FLOAT32, 0, 0, CONVERTED)
    cdef cnp.ndarray out = cnp.PyArray_EMPTY(values.ndim, values.shape, cnp.NPY_FLOAT16, 0)
    cdef const float* src = <float*>values.data
    cdef uint16_t* target = <uint16_t*>out.data
    cdef Py_ssize_t i, count = cnp.PyArray_SIZE(values), groups = count // 8 if HAS_HALVES else 0
    with nogil:
        for i in range(groups):
            eight_halves(src + 8 * i, target + 8 * i)
        for i in range(8 * groups, count):
            target[i] = half_bits(src[i])
    return out


def bytes_to_float32(array):
    cdef cnp.ndarray values = cnp.PyArray_FROMANY(array, cnp.NPY_UINT8, 0, 0, CONVERTED)
    cdef cnp.ndarray out = cnp.PyArray_EMPTY(values.ndim, values.shape, cnp.NPY_FLOAT32, 0)
    cdef const uint8_t* src = <uint8_t*>values.data
    cdef float* target = <float*>out.data
    cdef Py_ssize_t i, count = cnp.PyArray_SIZE(values)
    # A store that straddles two cache lines costs as much as two.
    cdef Py_ssize_t head = min(count, <Py_ssize_t>(-<size_t>target % 64 // 4))
    with nogil:
        for i in range(head):
            target[i] = src[i]
        for i in range(head, count):
            target[i] = src[i]
    return out
