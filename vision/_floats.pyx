# sporeform: cpu-variants
"""The noise that RandomErasing paints, and the weighted sums that mix a batch."""

cimport numpy as cnp
from cython cimport floating
from libc.math cimport sqrtf
from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from sporeform.core._gil cimport Released, reacquire, release_for
from sporeform.vision._blending cimport blend_by, blend_values
from sporeform.vision._look_ups cimport before_line
from sporeform.vision._steps cimport FUSED_PIXEL

from sporeform.transforms._strides import dense

cnp.import_array()


cdef inline float as_float(uint32_t bits) noexcept nogil:
    cdef float value
    memcpy(&value, &bits, 4)
    return value


cdef inline uint32_t as_bits(float value) noexcept nogil:
    cdef uint32_t bits
    memcpy(&bits, &value, 4)
    return bits


cdef cnp.ndarray contiguous(array, int kind):
    array = dense(array) if isinstance(array, cnp.ndarray) else array
    return cnp.PyArray_FROMANY(array, kind, 0, 0, cnp.NPY_ARRAY_IN_ARRAY | cnp.NPY_ARRAY_FORCECAST)


cdef inline uint32_t scrambled(uint32_t word) noexcept nogil:
    # The finaliser of MurmurHash3.
    word = (word ^ word >> 16) * <uint32_t>0x85EBCA6BU
    word = (word ^ word >> 13) * <uint32_t>0xC2B2AE35U
    return word ^ word >> 16


cdef inline float minus_log(uint32_t word) noexcept nogil:
    """Return -log(u) for the u in (0, 1] that `word` picks, by the series of artanh."""
    cdef uint32_t bits = as_bits(<float><int32_t>(word >> 1 | 1))
    # The mantissa is taken between the square roots of 1/2 and 2.
    cdef int32_t exponent = <int32_t>(bits - <uint32_t>0x3F3504F3) >> 23
    cdef float mantissa = as_float(bits - (<uint32_t>exponent << 23))
    cdef float z = (mantissa - <float>1) / (mantissa + <float>1), square = z * z
    cdef float series = <float>0.4 + square * <float>(2 / 7.0)
    series = <float>2 + square * (<float>(2 / 3.0) + square * series)
    return <float>(31 - exponent) * <float>0.6931471805599453 - z * series


cdef inline float sine(float angle) noexcept nogil:
    """Taylor's series, for angles up to a quarter turn either way."""
    cdef float square = angle * angle, series = <float>(1 / 362880.0) - square / <float>39916800
    series = <float>(1 / 120.0) - square * (<float>(1 / 5040.0) - square * series)
    return angle - angle * square * (<float>(1 / 6.0) - square * series)


def normal_noise(uint64_t seed, Py_ssize_t count):
    cdef cnp.npy_intp size = count + count % 2
    cdef cnp.ndarray out = cnp.PyArray_EMPTY(1, &size, cnp.NPY_FLOAT32, 0)
    cdef float* first = <float*>out.data
    cdef float* second = first + size // 2
    cdef uint32_t low = <uint32_t>seed, high = seed >> 32, word, turn
    cdef float radius, angle, quarter = 1.5707963267948966
    cdef Py_ssize_t i
    with nogil:
        # The Box-Muller transform. The angle covers half a turn; a sign bit gives the other half.
        for i in range(size // 2):
            word = scrambled(scrambled(low + 2 * <uint32_t>i) + high)
            turn = scrambled(scrambled(low + 2 * <uint32_t>i + 1) + high)
            radius = as_float(as_bits(sqrtf(<float>2 * minus_log(word))) ^ turn << 31)
            angle = <float><int32_t>turn * (quarter / <float>2147483648.0)
            first[i] = radius * sine(angle)
            second[i] = radius * sine(quarter - as_float(as_bits(angle) & <uint32_t>0x7FFFFFFF))
    return out[:count]


ctypedef fused given:
    uint8_t
    float
    double


cdef inline void mix_values(
    const given* own, const given* other, floating weight, floating* out, Py_ssize_t count
) noexcept nogil:
    cdef floating rest = 1 - weight
    cdef Py_ssize_t i, head = before_line(out, count * sizeof(floating)) // sizeof(floating)
    for i in range(head):
        out[i] = weight * own[i] + rest * other[i]
    for i in range(head, count):
        out[i] = weight * own[i] + rest * other[i]


def mix_rows(cnp.ndarray own not None, others, partners, weights, cnp.dtype dtype not None):
    cdef int kind = dtype.type_num, read = cnp.PyArray_TYPE(own)
    # These widen exactly, so the loop can do that.
    if not (others is own and kind == cnp.NPY_DOUBLE and read in (cnp.NPY_UINT8, cnp.NPY_FLOAT)):
        read = kind
    cdef cnp.ndarray first = contiguous(own, read)
    cdef cnp.ndarray second = first if others is own else contiguous(others, kind)
    cdef cnp.ndarray rows = contiguous(partners, cnp.NPY_INTP)
    cdef cnp.ndarray shares = contiguous(weights, cnp.NPY_FLOAT64)
    cdef Py_ssize_t i, count = len(first), item = cnp.PyArray_ITEMSIZE(first)
    cdef const cnp.npy_intp* partner = <cnp.npy_intp*>rows.data
    cdef const double* weight = <double*>shares.data
    if not (
        kind in (cnp.NPY_UINT8, cnp.NPY_FLOAT32, cnp.NPY_FLOAT64)
        and cnp.PyArray_SAMESHAPE(first, second)
        and 0 < count == cnp.PyArray_SIZE(rows) == cnp.PyArray_SIZE(shares)
    ):
        raise ValueError("expected uint8 or floats of one shape, and a partner and weight per row")
    for i in range(count):
        if not 0 <= partner[i] < count:
            raise ValueError("a partner lies outside the batch")
    cdef cnp.ndarray out = cnp.PyArray_EMPTY(first.ndim, first.shape, kind, 0)
    cdef Py_ssize_t size = cnp.PyArray_SIZE(first) // count, out_item = cnp.PyArray_ITEMSIZE(out)
    cdef uint8_t* a = <uint8_t*>first.data
    cdef uint8_t* origin = <uint8_t*>second.data
    cdef uint8_t* target = <uint8_t*>out.data
    cdef uint8_t* b
    cdef Released released = release_for(cnp.PyArray_NBYTES(out))
    for i in range(count):
        b = origin + partner[i] * size * item
        if kind == cnp.NPY_UINT8:
            blend_values(blend_by(weight[i], FUSED_PIXEL), a, b, target, size)
        elif kind == cnp.NPY_FLOAT32:
            mix_values(<float*>a, <float*>b, <float>weight[i], <float*>target, size)
        elif item == 1:
            mix_values(a, b, weight[i], <double*>target, size)
        elif item == 4:
            mix_values(<float*>a, <float*>b, weight[i], <double*>target, size)
        else:
            mix_values(<double*>a, <double*>b, weight[i], <double*>target, size)
        a += size * item
        target += size * out_item
    reacquire(released)
    return out
