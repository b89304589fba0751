"""Fourier transforms of one frame per lane, in place.

Complex number k is the pair of vectors 2k and 2k + 1. Since lanes never meet, this is the textbook
mixed-radix algorithm, by decimation in frequency, with no shuffles.
"""

from libc.stdint cimport int32_t
from libc.string cimport memset

from sporeform.audio._simd cimport spread, vec

cdef enum:
    MAX_RADIX = 31

cdef struct Plan:
    # The complex transform's length, and that of the passes: longer for Bluestein's algorithm.
    Py_ssize_t points, padded
    # The passes' radices, ending with 0, and where they leave each frequency.
    const int32_t* radices
    const int32_t* scrambled
    const void* roots
    # For Bluestein's algorithm, the chirp and the spectrum to convolve with.
    const void* chirp
    const void* response


cdef inline void rotate(vec* out, vec re, vec im, const vec* table, Py_ssize_t k) noexcept nogil:
    """Store the product of a number and entry `k` of a table."""
    cdef vec c = spread(table, 2 * k), s = spread(table, 2 * k + 1)
    out[0] = re * c - im * s
    out[1] = re * s + im * c


cdef inline void twiddle(vec* out, vec re, vec im, const vec* roots, Py_ssize_t k) noexcept nogil:
    if k:
        rotate(out, re, im, roots, k)
    else:
        out[0] = re
        out[1] = im


cdef inline void butterfly2(vec* x, Py_ssize_t gap, const vec* roots, Py_ssize_t k) noexcept nogil:
    cdef vec re = x[0] - x[gap], im = x[1] - x[gap + 1]
    x[0] = x[0] + x[gap]
    x[1] = x[1] + x[gap + 1]
    twiddle(x + gap, re, im, roots, k)


cdef inline void butterfly4(vec* x, Py_ssize_t gap, const vec* roots, Py_ssize_t k) noexcept nogil:
    cdef vec* b = x + gap
    cdef vec* c = b + gap
    cdef vec* d = c + gap
    cdef vec sum_re = x[0] + c[0], sum_im = x[1] + c[1], re = x[0] - c[0], im = x[1] - c[1]
    cdef vec odd_re = b[0] + d[0], odd_im = b[1] + d[1]
    cdef vec turned_re = b[1] - d[1], turned_im = d[0] - b[0]
    x[0] = sum_re + odd_re
    x[1] = sum_im + odd_im
    twiddle(b, re + turned_re, im + turned_im, roots, k)
    twiddle(c, sum_re - odd_re, sum_im - odd_im, roots, 2 * k)
    twiddle(d, re - turned_re, im - turned_im, roots, 3 * k)


cdef inline void butterfly_odd(
    vec* x, Py_ssize_t gap, const vec* roots, Py_ssize_t k, int radix, const vec* unit
) noexcept nogil:
    """Outputs r and radix - r share their products. `unit` holds the radix's own roots."""
    cdef vec[MAX_RADIX + 1] sums, differences
    cdef vec first_re = x[0], first_im = x[1], re = x[0], im = x[1], turned_re, turned_im
    cdef int r, j, turn
    for j in range(1, radix // 2 + 1):
        sums[2 * j] = x[j * gap] + x[(radix - j) * gap]
        sums[2 * j + 1] = x[j * gap + 1] + x[(radix - j) * gap + 1]
        differences[2 * j] = x[j * gap] - x[(radix - j) * gap]
        differences[2 * j + 1] = x[(radix - j) * gap + 1] - x[j * gap + 1]
        re = re + sums[2 * j]
        im = im + sums[2 * j + 1]
    x[0] = re
    x[1] = im
    for r in range(1, radix // 2 + 1):
        re = first_re + sums[2] * unit[2 * r]
        im = first_im + sums[3] * unit[2 * r]
        turned_re = differences[3] * unit[2 * r + 1]
        turned_im = differences[2] * unit[2 * r + 1]
        turn = r
        for j in range(2, radix // 2 + 1):
            turn += r if turn + r < radix else r - radix
            re = re + sums[2 * j] * unit[2 * turn]
            im = im + sums[2 * j + 1] * unit[2 * turn]
            turned_re = turned_re + differences[2 * j + 1] * unit[2 * turn + 1]
            turned_im = turned_im + differences[2 * j] * unit[2 * turn + 1]
        twiddle(x + r * gap, re + turned_re, im + turned_im, roots, r * k)
        twiddle(x + (radix - r) * gap, re - turned_re, im - turned_im, roots, (radix - r) * k)


cdef inline void one_pass(
    vec* work, Py_ssize_t points, Py_ssize_t span, const vec* roots, int radix
) noexcept nogil:
    cdef vec[2 * MAX_RADIX] unit
    cdef Py_ssize_t block, j, part = span // radix, blocks = points // span
    cdef vec* x
    for j in range(2 * radix):
        unit[j] = spread(roots, j // 2 * 2 * (points // radix) + j % 2)
    for block in range(blocks):
        for j in range(part):
            x = work + 2 * (block * span + j)
            if radix == 4:
                butterfly4(x, 2 * part, roots, j * blocks)
            elif radix == 2:
                butterfly2(x, 2 * part, roots, j * blocks)
            else:
                butterfly_odd(x, 2 * part, roots, j * blocks, radix, &unit[0])


cdef inline void passes(const Plan* plan, vec* work) noexcept nogil:
    cdef const vec* roots = <const vec*>plan.roots
    cdef const int32_t* radix = plan.radices
    cdef Py_ssize_t span = plan.padded
    while radix[0]:
        # Constants let the compiler unroll the common radices.
        if radix[0] == 4:
            one_pass(work, plan.padded, span, roots, 4)
        elif radix[0] == 5:
            one_pass(work, plan.padded, span, roots, 5)
        elif radix[0] == 3:
            one_pass(work, plan.padded, span, roots, 3)
        else:
            one_pass(work, plan.padded, span, roots, radix[0])
        span //= radix[0]
        radix += 1


cdef inline void transform(const Plan* plan, vec* work, vec* spare) noexcept nogil:
    """Transform `work`. Frequency k ends at `scrambled[k]`, or at k after Bluestein's algorithm."""
    cdef const vec* chirp = <const vec*>plan.chirp
    cdef vec* x
    cdef Py_ssize_t k
    if plan.padded == plan.points:
        passes(plan, work)
        return
    for k in range(plan.points):
        rotate(work + 2 * k, work[2 * k], work[2 * k + 1], chirp, k)
    memset(work + 2 * plan.points, 0, 2 * (plan.padded - plan.points) * sizeof(vec))
    passes(plan, work)
    # Conjugating before and after turns the second transform into an inverse.
    for k in range(plan.padded):
        x = work + 2 * plan.scrambled[k]
        rotate(spare + 2 * k, x[0], -x[1], <const vec*>plan.response, k)
    passes(plan, spare)
    for k in range(plan.points):
        x = spare + 2 * plan.scrambled[k]
        rotate(work + 2 * k, x[0], -x[1], chirp, k)


cdef inline void untangle(vec* a, vec* b, const vec* roots, Py_ssize_t k) noexcept nogil:
    """Turn bins k and n/2 - k of n real samples read as n/2 complex ones into twice the true bins.

    On conjugated true bins, the same step prepares the inverse transform.
    """
    cdef vec even_re = a[0] + b[0], even_im = a[1] - b[1]
    cdef vec[2] odd
    rotate(&odd[0], a[1] + b[1], b[0] - a[0], roots, k)
    a[0] = even_re + odd[0]
    a[1] = odd[1] + even_im
    b[0] = even_re - odd[0]
    b[1] = odd[1] - even_im
