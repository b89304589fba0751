"""How a lazy image is to be computed: what `_lazy` describes and `_render` carries out."""

from libc.math cimport floorf


cdef enum Sampling:
    LINEAR
    NEAREST  # OpenCV's, which takes the pixel under an output pixel's left or top edge
    CENTRAL  # takes the pixel under its centre


# One axis of one frame. Any run of crops, pads and flips around one resize reduces to this:
#
#   source    |-- start --[========= length =========]------|
#   scaled                [-- skip --[== count ==]---]          `scaled` pixels long
#   output               [... at ....[== count ==]......]       dots are fill; then `flipped`
cdef struct Axis:
    Py_ssize_t start, length, scaled, skip, count, at
    bint flipped
    Sampling sampling


cdef struct Frame:
    Axis y, x


cdef enum Scaling:
    UNSCALED
    MULTIPLY  # x * factor
    MULTIPLY_ADD  # x * factor + shift, rounded once
    DIVIDE  # x / factor


# The float32 arithmetic on each value: (scaled - mean[channel]) / std[channel].
cdef struct Arithmetic:
    Scaling scaling
    float factor, shift
    const float* mean  # NULL for none
    const float* std


cdef struct Plan:
    Py_ssize_t height, width, channels, item_bytes
    bint resized, mirrored
    Sampling sampling
    const unsigned char* fill  # one pixel; NULL when no pad was applied
    bint to_float  # whether `arithmetic` applies; the source is then uint8 or float32
    Arithmetic arithmetic
    bint planar
    bint streams  # whether the output is so large that it had better not pass through the cache


cdef inline Py_ssize_t locate(const Axis* axis, Py_ssize_t i, float* fraction) noexcept nogil:
    """Return the source pixel, from -1, left of visible pixel `i`, as OpenCV rounds it."""
    cdef double step = 1.0 / (<double>axis.scaled / axis.length)
    cdef float position = <float>((axis.skip + i + 0.5) * step - 0.5)
    cdef float whole = floorf(position)
    fraction[0] = position - whole
    return <Py_ssize_t>whole


cdef inline Py_ssize_t inside(const Axis* axis, Py_ssize_t i) noexcept nogil:
    return min(max(i, 0), axis.length - 1)


cdef inline Py_ssize_t nearest_to(const Axis* axis, Py_ssize_t i) noexcept nogil:
    """Return the source pixel that visible pixel `i` copies."""
    cdef double step = 1.0 / (<double>axis.scaled / axis.length)
    return inside(axis, <Py_ssize_t>((axis.skip + i + 0.5 * (axis.sampling == CENTRAL)) * step))


cdef inline (Py_ssize_t, Py_ssize_t) needed(const Axis* axis) noexcept nogil:
    """Return the first pixel, counted from `start`, and the number of pixels that are read."""
    cdef float unused
    if axis.count == 0:
        return 0, 1
    if axis.scaled == axis.length:
        return axis.skip, axis.count
    if axis.sampling != LINEAR:
        return nearest_to(axis, 0), nearest_to(axis, axis.count - 1) - nearest_to(axis, 0) + 1
    cdef Py_ssize_t first = inside(axis, locate(axis, 0, &unused))
    return first, inside(axis, locate(axis, axis.count - 1, &unused) + 1) - first + 1
