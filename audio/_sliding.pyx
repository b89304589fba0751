# sporeform: cpu-variants
"""Sums over windows that slide along a signal: deltas and means."""

cimport numpy as cnp
from libc.math cimport INFINITY, sqrt

from sporeform.audio._buffers cimport aligned, data, extent, precision, require, scratch, size
from sporeform.audio._signal cimport folded
from sporeform.audio._simd cimport (
    at, full, lanes, load, prefetch, real, round_up, store, until_aligned, vd, vec, vf,
)

cnp.import_array()

cdef enum:
    BLOCK = 4096
    # How many vectors ahead to ask for memory, in rows too long to be in the cache.
    AHEAD = 48


cdef struct Fit:
    Py_ssize_t length, reach
    int border
    double scale


cdef inline void slopes(Fit f, const vec* x, vec* out, Py_ssize_t count) noexcept nogil:
    """Up to four vectors of slopes."""
    cdef vec[4] sums
    cdef vec one = full(x, 1), weight = one
    cdef Py_ssize_t j, k, left
    for j in range(4):
        left = count - j * lanes(x)
        sums[j] = load(at(x, 1) + j, left) - load(at(x, -1) + j, left)
    for k in range(2, f.reach + 1):
        weight = weight + one
        for j in range(4):
            left = count - j * lanes(x)
            sums[j] = sums[j] + (load(at(x, k) + j, left) - load(at(x, -k) + j, left)) * weight
    for j in range(4):
        store(out + j, sums[j] * full(x, f.scale), count - j * lanes(x))


cdef void inner_slopes(Fit f, const vec* src, vec* out, Py_ssize_t count) noexcept nogil:
    """Treat rows as one line, which is right everywhere but near their ends."""
    cdef Py_ssize_t i = f.reach, j, step = 4 * lanes(src)
    cdef Py_ssize_t head = until_aligned(at(out, i))
    slopes(f, at(src, i), at(out, i), min(head, count - f.reach - i))
    i += head
    while i + step <= count - f.reach:
        if f.length > BLOCK:
            for j in range(AHEAD, AHEAD + 4):
                prefetch(at(src, i) + j)
                prefetch(at(out, i) + j)
        slopes(f, at(src, i), at(out, i), step)
        i += step
    slopes(f, at(src, i), at(out, i), count - f.reach - i)


cdef void end_slopes(Fit f, const real* src, real* out, Py_ssize_t rows) noexcept nogil:
    cdef Py_ssize_t t = 0, k, row, first, after, before
    cdef real rise, weight, gain
    while t < f.length:
        for k in range(1, f.reach + 1):
            after = folded(t + k, f.length, f.border).first
            before = folded(t - k, f.length, f.border).first
            weight, gain = k, <real>f.scale if k == f.reach else 1
            for row in range(rows):
                first = row * f.length
                rise = src[first + after] if after < f.length else 0
                rise -= src[first + before] if before >= 0 else 0
                out[first + t] = (rise if k == 1 else out[first + t] + rise * weight) * gain
        t = max(t + 1, f.length - f.reach) if t + 1 == f.reach else t + 1


def deltas(src, out, Py_ssize_t reach, int border):
    """The slope of the line that best fits `reach` samples on each side."""
    cdef int kind = precision(src)
    cdef Py_ssize_t first = 0, count, total = size(src), length = extent(src, 1)
    cdef void* x = data(src, kind, total)
    cdef void* y = data(out, kind, total)
    require(0 < reach < 1 << 24 and x != y)
    cdef Fit f = Fit(length, reach, border, 3.0 / (reach * (reach + 1.0) * (2 * reach + 1)))
    with nogil:
        while first < total:
            count = min(round_up(BLOCK, length), total - first)
            if kind == cnp.NPY_FLOAT:
                inner_slopes(f, at(<vf*>x, first), at(<vf*>y, first), count)
                end_slopes(f, <float*>x + first, <float*>y + first, count // length)
            else:
                inner_slopes(f, at(<vd*>x, first), at(<vd*>y, first), count)
                end_slopes(f, <double*>x + first, <double*>y + first, count // length)
            first += count


# Sums of each feature, and of its square, measured from an origin that keeps them small.
cdef struct Moments:
    Py_ssize_t features
    double* origin
    double* sums
    double* squares
    bint scaled

cdef struct Window:
    Py_ssize_t length, shortest
    bint centred


cdef inline (Py_ssize_t, Py_ssize_t) bounds(
    Window w, Py_ssize_t t, Py_ssize_t frames
) noexcept nogil:
    """The frames that normalise frame `t`, as in Kaldi. Both ends only ever advance."""
    cdef Py_ssize_t start = max(t - (w.length // 2 if w.centred else w.length), 0)
    cdef Py_ssize_t stop = start + w.length if w.centred else max(t + 1, w.shortest)
    return max(start - max(stop - frames, 0), 0), min(stop, frames)


cdef inline void count_frame(Moments m, const real* x, double weight) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(m.features):
        m.sums[i] += weight * (x[i] - m.origin[i])
    for i in range(m.features if m.scaled else 0):
        m.squares[i] += weight * (x[i] - m.origin[i]) * (x[i] - m.origin[i])


cdef void normalise_clip(
    Moments m, const real* src, real* out, Window w, Py_ssize_t frames
) noexcept nogil:
    cdef Py_ssize_t t, i, first, last, start = 0, stop = 0, renew_at = 0, n = m.features
    cdef double share, mean, variance
    for t in range(frames):
        first, last = bounds(w, t, frames)
        # Start afresh once per window, so that rounding errors and outliers are forgotten.
        if first >= renew_at:
            start, stop, renew_at = first, first, last
            for i in range(n):
                m.origin[i], m.sums[i], m.squares[i] = src[t * n + i], 0, 0
        for i in range(stop, last):
            count_frame(m, src + i * n, 1)
        for i in range(start, first):
            count_frame(m, src + i * n, -1)
        start, stop = first, last
        share = 1.0 / (stop - start)
        if not m.scaled:
            for i in range(n):
                out[t * n + i] = <real>(src[t * n + i] - m.origin[i] - m.sums[i] * share)
            continue
        for i in range(n):
            mean = m.sums[i] * share
            variance = m.squares[i] * share - mean * mean
            variance = INFINITY if variance <= 0 else variance
            out[t * n + i] = <real>((src[t * n + i] - m.origin[i] - mean) / sqrt(variance))


def normalise(src, out, Py_ssize_t length, Py_ssize_t shortest, bint centred, bint scaled):
    """Subtract from each frame the mean of a window, and if `scaled` divide by its deviation."""
    cdef int kind = precision(src)
    cdef Py_ssize_t i, n = extent(src, 1), frames = extent(src, 2), clip = frames * n
    cdef Py_ssize_t clips = size(src) // clip
    cdef void* source = data(src, kind, size(src))
    cdef void* target = data(out, kind, size(src))
    cdef Window w = Window(length, shortest, centred)
    require(length >= centred and shortest >= 0 and source != target)
    cdef Py_ssize_t room = round_up(n, 8)
    memory = scratch(3 * room // 8)
    cdef double* work = <double*>aligned(memory)
    cdef Moments m = Moments(n, work, work + room, work + 2 * room, scaled)
    with nogil:
        for i in range(clips):
            if kind == cnp.NPY_FLOAT:
                normalise_clip(m, <float*>source + i * clip, <float*>target + i * clip, w, frames)
            else:
                normalise_clip(m, <double*>source + i * clip, <double*>target + i * clip, w, frames)
