# sporeform: cpu-variants
"""Formulas that take one sample at a time. `out` may be `src`."""

cimport numpy as cnp
from libc.math cimport M_LN10, M_PI, fabs, log, log1p

from sporeform.audio._buffers cimport data, extent, precision, require, size
from sporeform.audio._elementary cimport (
    absolute, clamp, exponential, logarithm, nearest, raised, signed_as, sine_of_turns,
)
from sporeform.audio._simd cimport (
    at, at_least, at_most, full, get, if_below, lanes, like, load, put, round_up, store,
    truncated_to_int32, until_aligned, vd, vec, vf,
)

cnp.import_array()

cdef enum Formula:
    SCALE, SHIFT, CONTRAST, SATURATE, MIX, QUANTISE, COMPRESS, EXPAND, DECIBELS, LOG, EXP, POWER

cdef enum:
    BLOCK = 1024

cdef struct Settings:
    Formula formula
    double a, b, c, d


cdef void whole_vectors(Settings s, const vec* src, vec* out, Py_ssize_t count) noexcept nogil:
    """The functions at the end of this file say what each formula's settings mean."""
    cdef vec a = full(src, s.a), b = full(src, s.b), c = full(src, s.c), d = full(src, s.d)
    cdef vec one = full(src, 1), half = full(src, 0.5), x, y
    cdef Py_ssize_t i
    if s.formula == SCALE:
        for i in range(count):
            out[i] = clamp(src[i] * a, b)
    elif s.formula == SHIFT:
        for i in range(count):
            x = signed_as(src[i], a)
            y = at_most((x - b) * c + b + absolute(a), b)
            out[i] = signed_as(if_below(b, x, y, clamp(x + absolute(a), one)), a)
    elif s.formula == CONTRAST:
        for i in range(count):
            out[i] = sine_of_turns(src[i] * like(a, 0.25) + a * sine_of_turns(src[i]))
    elif s.formula == SATURATE:
        for i in range(count):
            x = clamp(src[i] * a + b, one)
            out[i] = x - x * x * x * like(x, 1.0 / 3)
    elif s.formula == MIX:
        for i in range(count):
            out[i] = clamp(src[i] * a + out[i] * b, one)
    elif s.formula == QUANTISE:
        for i in range(count):
            x = src[i] * a + out[i]
            y = nearest(absolute(x))
            out[i] = signed_as(if_below(absolute(x) - y, half, y, y + one), x) * b
    elif s.formula == COMPRESS:
        for i in range(count):
            x = signed_as(logarithm(one + a * absolute(src[i])) / b, src[i])
            # NaN becomes the lowest code that there is.
            x = at_most(at_least(-c, (x + one) * half * a + half), c)
            if vec is vf:
                out[i] = truncated_to_int32(x)
            else:
                out[i] = x
    elif s.formula == EXPAND:
        for i in range(count):
            x = src[i] / a
            x = x + x - one
            out[i] = signed_as((exponential(absolute(x) * b) - one) * c, x)
    elif s.formula == DECIBELS:
        for i in range(count):
            x = src[i]
            # The floor is exact, and NaN stays NaN.
            out[i] = if_below(c, x, at_least(logarithm(x) * a - b, d), at_least(x - c + d, d))
    elif s.formula == LOG:
        for i in range(count):
            out[i] = logarithm(src[i] + a)
    elif s.formula == EXP:
        for i in range(count):
            out[i] = exponential(src[i] * a) * b
    else:
        for i in range(count):
            out[i] = raised(src[i], s.a)


cdef void part_of_one(Settings s, const vec* src, vec* out, Py_ssize_t count) noexcept nogil:
    cdef vec x, y
    if count:
        x = load(src, count)
        y = load(out, count)
        whole_vectors(s, &x, &y, 1)
        store(out, y, count)


cdef void samples(Settings s, const vec* src, vec* out, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t head = min(until_aligned(out), count)
    cdef Py_ssize_t whole = (count - head) // lanes(src), left = (count - head) % lanes(src)
    part_of_one(s, src, out, head)
    whole_vectors(s, at(src, head), at(out, head), whole)
    part_of_one(s, at(src, count - left), at(out, count - left), left)


cdef run(Settings s, src, out, int out_kind=-1):
    cdef int kind = precision(src)
    cdef Py_ssize_t count = size(src)
    cdef void* source = data(src, kind, count)
    cdef void* target = data(out, kind if out_kind < 0 else out_kind, count)
    with nogil:
        if kind == cnp.NPY_FLOAT:
            samples(s, <vf*>source, <vf*>target, count)
        else:
            samples(s, <vd*>source, <vd*>target, count)


cdef double largest(const vec* src, Py_ssize_t count, double floor) noexcept nogil:
    """The maximum of `floor` and the samples that are not NaN."""
    cdef vec even = full(src, floor), odd = even
    cdef Py_ssize_t i, pairs = count // (2 * lanes(src))
    for i in range(pairs):
        even = at_least(even, src[2 * i])
        odd = at_least(odd, src[2 * i + 1])
    even = at_least(even, odd)
    for i in range(lanes(src)):
        floor = max(floor, get(&even, i))
    for i in range(2 * pairs * lanes(src), count):
        if get(src, i) > floor:
            floor = get(src, i)
    return floor


cdef void decibel_groups(
    Settings s, const vec* src, vec* out, Py_ssize_t groups, Py_ssize_t count, double top_db
) noexcept nogil:
    cdef Py_ssize_t i
    cdef double peak
    for i in range(groups):
        peak = largest(at(src, i * count), count, s.c)
        s.d = max(s.a * log(s.c), s.a * log(peak) - top_db) - s.b
        samples(s, at(src, i * count), at(out, i * count), count)


cdef void dither_rows(
    const vec* src, vec* out, Py_ssize_t rows, Py_ssize_t length, double offset, double triangle
) noexcept nogil:
    cdef Settings s = Settings(QUANTISE, 32766, 1.0 / 32768, 0, 0)
    cdef Py_ssize_t row, block, first
    cdef int i, count
    cdef double ramp, step = 2.0 / length
    for row in range(rows):
        for block in range(round_up(length, BLOCK) // BLOCK):
            first, count = row * length + block * BLOCK, <int>min(BLOCK, length - block * BLOCK)
            # A window of one sample is its own peak.
            ramp = block * BLOCK * step - (length > 1)
            for i in range(count):
                put(out, first + i, offset + triangle * (1 - fabs(ramp + i * step)))
            samples(s, at(src, first), at(out, first), count)


def scale(src, out, double gain, double limit):
    """Multiply by `gain`, and clamp to plus or minus `limit`."""
    run(Settings(SCALE, gain, limit, 0, 0), src, out)


def shift(src, out, double offset, double threshold, double slope):
    """Add `offset` and clamp. Samples beyond `threshold` on its side are limited by `slope`."""
    run(Settings(SHIFT, offset, threshold, slope, 0), src, out)


def contrast(src, out, double amount):
    """sin(t + amount * sin(4t)), where t is the sample times pi / 2."""
    run(Settings(CONTRAST, amount / (2 * M_PI), 0, 0, 0), src, out)


def saturate(src, out, double gain, double bias):
    """Amplify, add `bias`, and clip softly with a cubic."""
    run(Settings(SATURATE, gain, bias, 0, 0), src, out)


def mix(src, out, double src_gain, double out_gain):
    """Replace `out` by its clamped, weighted sum with `src`."""
    run(Settings(MIX, src_gain, out_gain, 0, 0), src, out)


def mu_law_encode(src, out, double mu):
    """Compand to int32 codes."""
    cdef Settings s = Settings(COMPRESS, mu, log1p(mu), 2.0**31 - 128, 0)
    if precision(src) == cnp.NPY_FLOAT:
        run(s, src, out, cnp.NPY_INT32)
    else:
        codes = cnp.PyArray_NewCopy(src, cnp.NPY_CORDER)
        run(s, codes, codes)
        out[...] = codes


def mu_law_decode(src, out, double mu):
    run(Settings(EXPAND, mu, log1p(mu), 1 / mu, 0), src, out)


def log_of_sum(src, out, double offset):
    """ln(sample + offset), for positive sums."""
    run(Settings(LOG, offset, 0, 0, 0), src, out)


def power_of_ten(src, out, double factor, double gain):
    """gain * 10 ** (factor * sample)."""
    run(Settings(EXP, factor * M_LN10, gain, 0, 0), src, out)


def power(src, out, double exponent):
    """Raise non-negative samples to a power."""
    run(Settings(POWER, exponent, 0, 0, 0), src, out)


def decibels(
    src, out, Py_ssize_t group, double multiplier, double amin, double reference, double top_db
):
    """Convert to decibels, at most `top_db` below the peak of each `group` samples."""
    cdef int kind = precision(src)
    cdef Py_ssize_t count = size(src)
    cdef void* source = data(src, kind, count)
    cdef void* target = data(out, kind, count)
    cdef double factor = multiplier / M_LN10
    cdef Settings s = Settings(DECIBELS, factor, factor * log(reference), amin, 0)
    require(group > 0 and count % group == 0)
    with nogil:
        if kind == cnp.NPY_FLOAT:
            decibel_groups(s, <vf*>source, <vf*>target, count // group, group, top_db)
        else:
            decibel_groups(s, <vd*>source, <vd*>target, count // group, group, top_db)


def dither(src, out, double offset, double triangle):
    """Round to 16 bits, after adding `offset` steps and a triangle as long as each row.

    Here `out` cannot be `src`.
    """
    cdef int kind = precision(src)
    cdef Py_ssize_t length = extent(src, 1), rows = size(src) // length
    cdef void* source = data(src, kind, rows * length)
    cdef void* target = data(out, kind, rows * length)
    require(source != target)
    with nogil:
        if kind == cnp.NPY_FLOAT:
            dither_rows(<vf*>source, <vf*>target, rows, length, offset, triangle)
        else:
            dither_rows(<vd*>source, <vd*>target, rows, length, offset, triangle)
