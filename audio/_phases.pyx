# sporeform: cpu-variants
"""The magnitudes and phases of complex bins: take them apart, replace them, and stretch them."""

cimport numpy as cnp

from sporeform.audio._buffers cimport (
    aligned, blank, data, extent, precision, require, scratch, size,
)
from sporeform.audio._elementary cimport angle, raised, signed_as
from sporeform.audio._simd cimport (
    at, full, if_below, lanes, like, load, load_pairs, real, root, round_up, store, store_pairs,
    until_aligned, vd, vec, vf,
)

from sporeform.audio._copies import as_floats

cnp.import_array()


cdef inline void polar_vector(
    const vec* src, vec* norms, vec* angles, Py_ssize_t first, Py_ssize_t count, double power
) noexcept nogil:
    cdef vec re, im
    load_pairs(at(src, 2 * first), count, &re, &im)
    if norms:
        store(at(norms, first), raised(re * re + im * im, power / 2), count)
    if angles:
        store(at(angles, first), angle(re, im), count)


cdef void polar_parts(
    const vec* src, vec* norms, vec* angles, Py_ssize_t count, double power
) noexcept nogil:
    cdef Py_ssize_t first = min(until_aligned(norms if norms else angles), count)
    polar_vector(src, norms, angles, 0, first, power)
    # Plain magnitudes are so cheap that tests in the loop would show.
    while power == 1 and norms and not angles and first + lanes(src) <= count:
        polar_vector(src, norms, <vec*>NULL, first, lanes(src), 1)
        first += lanes(src)
    while first < count:
        polar_vector(src, norms, angles, first, count - first, power)
        first += lanes(src)


cdef tuple split(cnp.ndarray src, power, bint with_angles):
    require(extent(src, 1) == 2)
    cdef int kind = precision(src)
    cdef Py_ssize_t count = size(src) // 2
    cdef double exponent = power or 0
    norms = None if power is None else blank(src, 1)
    angles = blank(src, 1) if with_angles else None
    cdef void* source = data(src, kind, 2 * count)
    cdef void* first = NULL if norms is None else data(norms, kind, count)
    cdef void* second = NULL if angles is None else data(angles, kind, count)
    with nogil:
        if kind == cnp.NPY_FLOAT:
            polar_parts(<vf*>source, <vf*>first, <vf*>second, count, exponent)
        else:
            polar_parts(<vd*>source, <vd*>first, <vd*>second, count, exponent)
    return (angles,) if norms is None else (norms,) if angles is None else (norms, angles)


def polar(cnp.ndarray pairs not None, power, bint with_angles):
    """Return the magnitudes to a `power`, unless that is None, and then the angles if wanted."""
    if cnp.PyArray_IS_C_CONTIGUOUS(pairs):
        return split(as_floats(pairs), power, with_angles)
    # The results are half the size of the pairs, so it is they that are put in order.
    axes = range(pairs.ndim - 1)
    order = sorted(axes, key=(<object>pairs).strides.__getitem__, reverse=True)
    parts = split(as_floats(pairs.transpose(*order, -1)), power, with_angles)
    back = [order.index(axis) for axis in axes]
    return tuple([as_floats(part.transpose(back)) for part in parts])


cdef void rephase_bins(
    const vec* magnitudes, const vec* latest, vec* previous, Py_ssize_t count, double momentum
) noexcept nogil:
    cdef Py_ssize_t i, left
    cdef vec re, im, old_re, old_im, gain, weight = full(latest, momentum)
    for i in range(round_up(count, lanes(latest)) // lanes(latest)):
        left = count - i * lanes(latest)
        load_pairs(latest + 2 * i, left, &re, &im)
        load_pairs(previous + 2 * i, left, &old_re, &old_im)
        re = re - old_re * weight
        im = im - old_im * weight
        gain = like(re, 1) / (root(re * re + im * im) + like(re, 1e-16))
        old_re = load(magnitudes + i, left)
        store_pairs(previous + 2 * i, re * gain * old_re, im * gain * old_re, left)


def rephase(magnitudes, latest, previous, double momentum):
    """Give `magnitudes` the phases of `latest - momentum * previous`, and store in `previous`."""
    cdef int kind = precision(magnitudes)
    cdef Py_ssize_t count = size(magnitudes)
    cdef void* source = data(magnitudes, kind, count)
    cdef void* new = data(latest, kind, 2 * count)
    cdef void* old = data(previous, kind, 2 * count)
    with nogil:
        if kind == cnp.NPY_FLOAT:
            rephase_bins(<vf*>source, <vf*>new, <vf*>old, count, momentum)
        else:
            rephase_bins(<vd*>source, <vd*>new, <vd*>old, count, momentum)


cdef void stretch_bin(
    const real* src, real* out, Py_ssize_t frames, Py_ssize_t count, float rate, double* work
) noexcept nogil:
    """Stretch one bin's frames.

    The vocoder adds up wrapped differences of phase. Whole turns do not matter, so multiplying unit
    numbers does the same with no trigonometry, and the expected advance cancels out.
    """
    cdef Py_ssize_t t, i, room = round_up(frames + 2, 8)
    cdef double* norms = work
    cdef double* cosines = work + room
    cdef double* sines = work + 2 * room
    cdef double re, im, turn_re, turn_im, fraction, norm
    cdef vd x, y, length, zero = full(<vd*>work, 0), one = full(<vd*>work, 1)
    cdef float position
    for t in range(frames):
        cosines[t], sines[t] = src[2 * t], src[2 * t + 1]
    for t in range(frames, room):
        cosines[t] = sines[t] = 0
    for i in range(room // lanes(&x)):
        x = (<vd*>cosines)[i]
        y = (<vd*>sines)[i]
        (<vd*>norms)[i] = length = root(x * x + y * y)
        length = one / length
        (<vd*>cosines)[i] = if_below(zero, (<vd*>norms)[i], x * length, signed_as(one, x))
        (<vd*>sines)[i] = if_below(zero, (<vd*>norms)[i], y * length, zero)
    re, im = cosines[0], sines[0]
    for t in range(count):
        position = t * rate
        i = min(<Py_ssize_t>position, frames)
        fraction = position - i
        norm = fraction * norms[i + 1] + (1 - fraction) * norms[i]
        out[2 * t], out[2 * t + 1] = <real>(norm * re), <real>(norm * im)
        turn_re = cosines[i + 1] * cosines[i] + sines[i + 1] * sines[i]
        turn_im = sines[i + 1] * cosines[i] - cosines[i + 1] * sines[i]
        re, im = re * turn_re - im * turn_im, re * turn_im + im * turn_re


def stretch(src, out, float rate):
    """The phase vocoder: frame t of `out` is taken from position `t * rate` of `src`."""
    cdef int kind = precision(src)
    cdef Py_ssize_t k, frames = extent(src, 2), count = extent(out, 2)
    cdef Py_ssize_t bins = size(src) // (2 * frames), m = 2 * frames, n = 2 * count
    cdef void* x = data(src, kind, bins * m)
    cdef void* y = data(out, kind, bins * n)
    require(0 < rate * count < 2.0**62)
    memory = scratch(3 * (frames // 8 + 2))
    cdef double* work = <double*>aligned(memory)
    with nogil:
        for k in range(bins):
            if kind == cnp.NPY_FLOAT:
                stretch_bin(<float*>x + k * m, <float*>y + k * n, frames, count, rate, work)
            else:
                stretch_bin(<double*>x + k * m, <double*>y + k * n, frames, count, rate, work)
