"""Delay lines whose length follows an oscillator. Each row starts from silence."""

cimport numpy as cnp
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from sporeform.audio._buffers cimport aligned, data, extent, precision, require, scratch, size
from sporeform.audio._simd cimport flush_denormals, real, restore

cnp.import_array()

# The past is kept in a ring of `mask + 1` samples, so that no delay can reach outside it.
cdef struct Line:
    Py_ssize_t rows, length, period, mask
    const float* delays
    void* ring
    double dry, wet, feedback


cdef inline real clamped(real x) noexcept nogil:
    x = -1 if x < -1 else x
    return 1 if x > 1 else x


cdef void phase_rows(Line line, const real* src, real* out) noexcept nogil:
    cdef real* ring = <real*>line.ring
    cdef real dry = <real>line.dry, wet = <real>line.wet, feedback = <real>line.feedback, value
    cdef Py_ssize_t row, i, step
    cdef unsigned mode = flush_denormals()
    for row in range(line.rows):
        memset(ring, 0, (line.mask + 1) * sizeof(real))
        step = 0
        for i in range(row * line.length, (row + 1) * line.length):
            value = src[i] * dry + ring[(i - <int32_t>line.delays[step]) & line.mask]
            ring[i & line.mask] = value * feedback
            out[i] = clamped(value * wet)
            step = step + 1 if step + 1 < line.period else 0
    restore(mode)


cdef void flange_rows(
    Line line, const real* src, real* out, const int64_t* starts, Py_ssize_t channels,
    bint quadratic,
) noexcept nogil:
    cdef real* ring = <real*>line.ring
    cdef real dry = <real>line.dry, wet = <real>line.wet, feedback = <real>line.feedback
    cdef real delayed, fraction, near, slope, far
    cdef Py_ssize_t row, i, step
    cdef int32_t whole
    cdef unsigned mode = flush_denormals()
    for row in range(line.rows):
        memset(ring, 0, (line.mask + 1) * sizeof(real))
        step, delayed = <size_t>starts[row % channels] % line.period, 0
        for i in range(row * line.length, (row + 1) * line.length):
            # Without feedback, a sample need not wait for the one before it.
            ring[i & line.mask] = src[i] + delayed * feedback if feedback != 0 else src[i]
            whole = <int32_t>line.delays[step]
            fraction = line.delays[step] - whole
            near = ring[(i - whole) & line.mask]
            slope = ring[(i - whole - 1) & line.mask] - near
            if quadratic:
                far = (ring[(i - whole - 2) & line.mask] - near) / 2
                slope = (far - slope) * fraction + (slope + slope - far)
            delayed = near + slope * fraction
            out[i] = clamped(src[i] * dry + delayed * wet)
            step = step + 1 if step + 1 < line.period else 0
    restore(mode)


def sweep(
    src, out, delays, Py_ssize_t longest, double dry, double wet, double feedback,
    starts=None, bint quadratic=False,
):
    """Apply a phaser, or a flanger if `starts` gives each channel's place in the cycle.

    `delays` is one cycle of the oscillator, in samples, and `longest` is its maximum.
    """
    cdef int kind = precision(src)
    cdef Py_ssize_t length = extent(src, 1), rows = size(src) // length, period = extent(delays, 1)
    cdef void* source = data(src, kind, rows * length)
    cdef void* target = data(out, kind, rows * length)
    cdef Py_ssize_t channels = 0 if starts is None else extent(starts, 1), slots = 8
    cdef int64_t* first = <int64_t*>data(starts, cnp.NPY_INT64, channels) if channels else NULL
    require(longest < 1 << 30)
    while slots < longest + 3:
        slots *= 2
    memory = scratch(slots // 8)
    cdef const float* cycle = <const float*>data(delays, cnp.NPY_FLOAT, period)
    cdef void* ring = aligned(memory)
    cdef Line line = Line(rows, length, period, slots - 1, cycle, ring, dry, wet, feedback)
    with nogil:
        if channels and kind == cnp.NPY_FLOAT:
            flange_rows(line, <float*>source, <float*>target, first, channels, quadratic)
        elif channels:
            flange_rows(line, <double*>source, <double*>target, first, channels, quadratic)
        elif kind == cnp.NPY_FLOAT:
            phase_rows(line, <float*>source, <float*>target)
        else:
            phase_rows(line, <double*>source, <double*>target)
