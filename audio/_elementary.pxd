"""Elementary functions on vectors, to within a few units in the last place.

Each reduces its argument, then sums as many terms of a Taylor series as the precision needs.
"""

from libc.float cimport DBL_MIN, FLT_MIN
from libc.math cimport INFINITY, M_LN2, M_LOG2E, M_PI, M_SQRT2

from sporeform.audio._simd cimport (
    at_least, at_most, bits_and, bits_left, bits_xor, if_below, like, root, vec, vf,
)


cdef inline vec tiny(vec kind) noexcept nogil:
    return like(kind, FLT_MIN if vec is vf else DBL_MIN)


cdef inline vec first_without_fraction(vec kind) noexcept nogil:
    """The power of two from which on the last bit counts ones."""
    return like(kind, 2.0**23 if vec is vf else 2.0**52)


cdef inline vec signed_as(vec x, vec model) noexcept nogil:
    """`x`, negated where `model` has its sign bit set."""
    return bits_xor(x, bits_and(model, like(x, -0.0)))


cdef inline vec absolute(vec x) noexcept nogil:
    return signed_as(x, x)


cdef inline vec clamp(vec x, vec limit) noexcept nogil:
    return at_most(at_least(x, -limit), limit)


cdef inline vec nearest(vec x) noexcept nogil:
    """Round to an integer, halves to even."""
    cdef vec big = first_without_fraction(x), size = absolute(x)
    return signed_as(if_below(size, big, (size + big) - big, size), x)


cdef inline vec odd_series(vec z, int terms) noexcept nogil:
    """1 + z / 3 + z^2 / 5 + ..."""
    cdef vec total = like(z, 1.0 / (2 * terms - 1))
    cdef int k
    for k in range(terms - 2, -1, -1):
        total = total * z + like(z, 1.0 / (2 * k + 1))
    return total


cdef inline vec logarithm(vec x) noexcept nogil:
    """The natural logarithm of a normal, positive number. Infinity and NaN pass through."""
    cdef vec one = like(x, 1), big = first_without_fraction(x), infinity = like(x, INFINITY)
    cdef vec scale = bits_and(x, infinity)
    cdef vec m = bits_xor(bits_xor(x, scale), one)
    cdef vec exponent = bits_xor(bits_left(scale, -23 if vec is vf else -52), big)
    cdef vec over = if_below(like(x, M_SQRT2), m, one, like(x, 0))
    exponent = exponent - (big + like(x, 127 if vec is vf else 1023)) + over
    cdef vec s = (m - (one + over)) / (m + (one + over))
    s = (s + s) * odd_series(s * s, 5 if vec is vf else 11)
    return if_below(x, infinity, exponent * like(x, M_LN2) + s, x)


cdef inline vec exponential(vec x) noexcept nogil:
    cdef int k, bias = 127 if vec is vf else 1023
    cdef vec one = like(x, 1), total = one, shift = first_without_fraction(x) + like(x, bias)
    x = at_most(at_least(x, like(x, -bias * M_LN2)), like(x, (bias + 1) * M_LN2))
    cdef vec biased = x * like(x, M_LOG2E) + shift
    cdef vec twos = biased - shift
    # ln 2 in two parts, of which the first multiplies exactly.
    x = x - twos * like(x, 0.693359375) + twos * like(x, 2.1219444005469058e-4)
    for k in range(7 if vec is vf else 13, 0, -1):
        total = one + total * (x * like(x, 1.0 / k))
    return total * bits_left(biased, 23 if vec is vf else 52)


cdef inline vec sine_of_turns(vec turns) noexcept nogil:
    cdef vec one = like(turns, 1), total = one
    cdef int k
    turns = turns - nearest(turns)
    cdef vec x = at_most(absolute(turns), like(one, 0.5) - absolute(turns)) * like(one, 2 * M_PI)
    for k in range(6 if vec is vf else 10, 0, -1):
        total = one - total * (x * x * like(x, 1.0 / (2 * k * (2 * k + 1))))
    return signed_as(x * total, turns)


cdef inline vec angle(vec re, vec im) noexcept nogil:
    cdef vec x = absolute(re), y = absolute(im), zero = like(x, 0)
    cdef vec low = if_below(x, y, x, y), high = if_below(x, y, y, x)
    cdef vec edge = high * like(x, M_SQRT2 - 1)
    cdef vec t = if_below(edge, low, low + high, high)
    t = if_below(edge, low, low - high, low) / if_below(zero, t, t, t + like(x, 1))
    t = t * odd_series(-t * t, 8 if vec is vf else 18)
    t = t + if_below(edge, low, like(x, M_PI / 4), zero)
    t = if_below(x, y, like(x, M_PI / 2) - t, t)
    return signed_as(if_below(signed_as(like(x, 1), re), zero, like(x, M_PI) - t, t), im)


cdef inline vec raised(vec x, double exponent) noexcept nogil:
    """A power of a non-negative number."""
    if exponent == 1:
        return x
    if exponent == 0.5:
        return root(x)
    if exponent == 0:
        return like(x, 1)
    return if_below(x, tiny(x), like(x, 0), exponential(logarithm(x) * like(x, exponent)))
