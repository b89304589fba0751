# sporeform: cpu-variants
"""The common casts that NumPy runs without wide vectors."""

cimport numpy as cnp
from libc.stdint cimport int32_t, uint8_t, uint32_t

from sporeform.core._gil cimport Released, reacquire, release_for

from sporeform.transforms._strides import dense

cnp.import_array()

cdef extern from *:
    """
    #ifdef __F16C__
    #include <immintrin.h>
    #endif
    #ifdef __AVX512F__
    enum { SF_HALVES = 16 };
    #define sf_round_group(src, out) \\
        _mm256_storeu_si256((void *)(out), _mm512_cvtps_ph(_mm512_loadu_ps(src), 0))
    #define sf_widen_group(src, out) \\
        _mm512_storeu_ps(out, _mm512_cvtph_ps(_mm256_loadu_si256((void *)(src))))
    #elif defined(__F16C__)
    enum { SF_HALVES = 8 };
    #define sf_round_group(src, out) \\
        _mm_storeu_si128((void *)(out), _mm256_cvtps_ph(_mm256_loadu_ps(src), 0))
    #define sf_widen_group(src, out) \\
        _mm256_storeu_ps(out, _mm256_cvtph_ps(_mm_loadu_si128((void *)(src))))
    #else
    enum { SF_HALVES = 1 };
    #define sf_round_group(src, out)
    #define sf_widen_group(src, out)
    #endif
    """
    const int HALVES "SF_HALVES"  # how many the CPU converts at once, if it can
    void round_group "sf_round_group"(const float* src, uint16_t* out) nogil
    void widen_group "sf_widen_group"(const uint16_t* src, float* out) nogil

cdef enum:
    BAND = 2048  # values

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


cdef inline float half_value(uint16_t half) noexcept nogil:
    cdef Word word
    cdef int32_t size = half & 0x7FFF
    word.value = size * <float>(1 / 16777216.0)
    if size >= 0x400:
        word.bits = (size << 13) + ((112 if size < 0x7C00 else 224) << 23) | (size > 0x7C00) << 22
    word.bits |= <uint32_t>(half & 0x8000) << 16
    return word.value


cdef void round_to_halves(const float* src, uint16_t* out, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i, groups = count // HALVES if HALVES > 1 else 0
    for i in range(groups):
        round_group(src + HALVES * i, out + HALVES * i)
    for i in range(HALVES * groups, count):
        out[i] = half_bits(src[i])


cdef void widen_halves(const uint16_t* src, float* out, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i, groups = count // HALVES if HALVES > 1 else 0
    for i in range(groups):
        widen_group(src + HALVES * i, out + HALVES * i)
    for i in range(HALVES * groups, count):
        out[i] = half_value(src[i])


cdef void widen_bytes(const uint8_t* src, float* out, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        out[i] = src[i]


cdef void convert(
    const char* src, Py_ssize_t size, char* out, Py_ssize_t new_size, Py_ssize_t count
) noexcept nogil:
    """The types go by their sizes: uint8, float16 and float32."""
    cdef float[BAND] band
    cdef Py_ssize_t done = 0
    if size == 4:
        round_to_halves(<float*>src, <uint16_t*>out, count)
    elif size == 2:
        widen_halves(<uint16_t*>src, <float*>out, count)
    elif new_size == 4:
        widen_bytes(<uint8_t*>src, <float*>out, count)
    else:
        while done < count:
            widen_bytes(<uint8_t*>src + done, band, min(BAND, count - done))
            round_to_halves(band, <uint16_t*>out + done, min(BAND, count - done))
            done += BAND


def cast(cnp.ndarray array not None, cnp.dtype dtype not None):
    cdef int kind = cnp.PyArray_TYPE(array), new_kind = dtype.type_num
    if kind == new_kind or not (
        kind in (cnp.NPY_UINT8, cnp.NPY_FLOAT16, cnp.NPY_FLOAT32)
        and new_kind in (cnp.NPY_FLOAT16, cnp.NPY_FLOAT32) and cnp.PyArray_ISNOTSWAPPED(array)
    ):
        return None
    array = dense(array)
    cdef cnp.ndarray out = cnp.PyArray_EMPTY(array.ndim, array.shape, new_kind, 0)
    cdef Py_ssize_t size = cnp.PyArray_ITEMSIZE(array), new_size = cnp.PyArray_ITEMSIZE(out)
    cdef Py_ssize_t count = cnp.PyArray_SIZE(array)
    # A store that straddles two cache lines costs as much as two.
    cdef Py_ssize_t head = min(<Py_ssize_t>(-<size_t>out.data % 64) // new_size, count)
    cdef Released released = release_for(count * new_size)
    convert(array.data, size, out.data, new_size, head)
    convert(array.data + head * size, size, out.data + head * new_size, new_size, count - head)
    reacquire(released)
    return out
