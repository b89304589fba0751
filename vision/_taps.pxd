"""Which inputs each pixel of a resize sums along one axis, and by what weights, as in OpenCV."""

from libc.math cimport ceil, floorf, lrintf
from libc.stdint cimport int32_t

from sporeform.vision._bicubic cimport cubic_curve


cdef enum Method:
    LINEAR = 1
    CUBIC = 2
    AREA = 3


# One axis. Output pixel i sums `count` inputs from `firsts[i]` on, which may pass either end.
cdef struct Taps:
    Py_ssize_t length, new_length, count, room
    int32_t* firsts
    float* weights  # `room`, a multiple of four, for each output pixel


cdef inline void cover(Taps* t, Py_ssize_t i, double scale) noexcept nogil:
    """Weigh the inputs by how much of output pixel `i` they cover."""
    cdef double start = i * scale, end = start + scale, cell = min(scale, t.length - start)
    cdef Py_ssize_t last = min(<Py_ssize_t>end, t.length - 1), k
    cdef Py_ssize_t whole = min(<Py_ssize_t>ceil(start), last)
    cdef Py_ssize_t first = whole - (whole - start > 1e-3), count = last - first
    cdef float* weights = t.weights + i * t.room
    for k in range(count):
        weights[k] = (whole - start if first + k < whole else 1) / cell
    if end - last > 1e-3:
        weights[count] = min(end - last, 1.0, cell) / cell
        count += 1
    t.firsts[i], t.count = first, max(t.count, count)


cdef inline void find_taps(Taps* t, Method method, bint in_integers) noexcept nogil:
    cdef double scale = 1 / (<double>t.new_length / t.length)
    cdef float position, whole
    cdef float* weights
    cdef Py_ssize_t i, k
    t.count = 4 if method == CUBIC else 2 if method == LINEAR else 1
    for i in range(t.new_length):
        if method == AREA:
            cover(t, i, scale)
            continue
        position = (i + 0.5) * scale - 0.5
        whole, weights = floorf(position), t.weights + i * t.room
        t.firsts[i] = <int32_t>whole - (method == CUBIC)
        if method == LINEAR:
            # Both taps stay inside, so that rows need no margins.
            t.firsts[i] = max(min(t.firsts[i], t.length - 2), 0)
            weights[1] = min(max(position - <float>t.firsts[i], 0), 1)
            weights[0] = 1 - weights[1]
        else:
            cubic_curve(position - whole, weights)
            for k in range(4 * in_integers):
                weights[k] = lrintf(weights[k] * 2048)
