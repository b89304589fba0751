# sporeform: cpu-variants
"""Sums over windows that slide along a signal: deltas, correlation, medians and means."""

cimport numpy as cnp
from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from sporeform.audio._buffers cimport aligned, data, extent, precision, require, scratch, size
from sporeform.audio._signal cimport CONSTANT, Signal, load_frames, signal, stretch
from sporeform.audio._simd cimport (
    MAX_LANES, at, flush_denormals, full, get, if_below, lanes, real, restore, root, round_up,
    store, vd, vec, vf,
)

cnp.import_array()

cdef enum:
    BLOCK = 2048


cdef void delta_rows(const Signal* src, vec* out, Py_ssize_t reach, vec* spare) noexcept nogil:
    cdef Py_ssize_t row, block, count, i, k, width = lanes(out)
    cdef vec total, scale = full(out, 3.0 / (reach * (reach + 1.0) * (2 * reach + 1)))
    cdef const vec* x
    for row in range(src.rows):
        for block in range(round_up(src.length, BLOCK) // BLOCK):
            count = min(BLOCK, src.length - block * BLOCK)
            x = stretch(src, row, block * BLOCK - reach, round_up(count, width) + 2 * reach, spare)
            x = at(x, reach)
            for i in range(round_up(count, width) // width):
                total = at(x, 1)[i] - at(x, -1)[i]
                for k in range(2, reach + 1):
                    total = total + (at(x, k)[i] - at(x, -k)[i]) * full(out, k)
                store(out + i, total * scale, count - i * width)
            out = at(out, count)


def deltas(src, out, Py_ssize_t reach, int border):
    """The slope of the line that best fits `reach` samples on each side."""
    cdef Signal rows = signal(src, 0, border)
    cdef int kind = precision(src)
    cdef void* target = data(out, kind, rows.rows * rows.length)
    require(0 < reach < 1 << 30)
    memory = scratch((BLOCK + 2 * reach) // 8 + 1)
    cdef void* spare = aligned(memory)
    with nogil:
        if kind == cnp.NPY_FLOAT:
            delta_rows(&rows, <vf*>target, reach, <vf*>spare)
        else:
            delta_rows(&rows, <vd*>target, reach, <vd*>spare)


cdef inline vec dot(const vec* a, const vec* b, Py_ssize_t count) noexcept nogil:
    cdef vec[4] sums
    cdef Py_ssize_t i, j
    for j in range(4):
        sums[j] = full(a, 0)
    for i in range(count // 4):
        for j in range(4):
            sums[j] = sums[j] + a[4 * i + j] * b[4 * i + j]
    for i in range(count // 4 * 4, count):
        sums[0] = sums[0] + a[i] * b[i]
    return (sums[0] + sums[1]) + (sums[2] + sums[3])


cdef inline vec softened_energy(const vec* x, Py_ssize_t count) noexcept nogil:
    cdef vec norm = root(dot(x, x, count)) + full(x, 1e-9)
    return norm * norm


cdef vec best_lag(
    const vec* x, Py_ssize_t frame, Py_ssize_t shortest, Py_ssize_t longest
) noexcept nogil:
    cdef vec best = full(x, -INFINITY), lag = full(x, shortest), early = best, early_lag = lag
    cdef vec score, energy = softened_energy(x, frame)
    cdef Py_ssize_t k
    for k in range(shortest, longest + 1):
        score = dot(x, x + k, frame) / energy / softened_energy(x + k, frame)
        lag = if_below(best, score, full(x, k), lag)
        best = if_below(best, score, score, best)
        if k == longest // 2:
            early = best
            early_lag = lag
    # Multiples of the period match too, so prefer a short lag that is nearly as good.
    return if_below(best * full(x, 0.99), early, early_lag, lag)


cdef void lag_rows(
    const Signal* src, int32_t* out, Py_ssize_t frames, Py_ssize_t frame, Py_ssize_t shortest,
    Py_ssize_t longest, vec* work,
) noexcept nogil:
    cdef Py_ssize_t tile, first, lane, width = lanes(work), span = frame + longest
    cdef vec lags
    cdef unsigned mode = flush_denormals()
    for tile in range(round_up(src.rows * frames, width) // width):
        first = tile * width
        load_frames(src, first, frames, 0, frame, span, work, work + round_up(span, MAX_LANES))
        lags = best_lag(work, frame, shortest, longest)
        for lane in range(min(width, src.rows * frames - first)):
            out[first + lane] = <int32_t>get(&lags, lane)
    restore(mode)


def best_lags(src, out, Py_ssize_t frame, Py_ssize_t shortest, Py_ssize_t longest):
    """For each frame, find the lag with the highest normalised cross-correlation."""
    cdef Signal rows = signal(src, 0, CONSTANT)
    cdef Py_ssize_t frames = extent(out, 1)
    cdef int32_t* target = <int32_t*>data(out, cnp.NPY_INT32, rows.rows * frames)
    require(0 < frame < 1 << 30 and 0 <= shortest <= longest < 1 << 24)
    memory = scratch(2 * round_up(frame + longest, MAX_LANES))
    cdef void* work = aligned(memory)
    with nogil:
        if rows.kind == cnp.NPY_DOUBLE:
            lag_rows(&rows, target, frames, frame, shortest, longest, <vd*>work)
        else:
            lag_rows(&rows, target, frames, frame, shortest, longest, <vf*>work)


def running_median(src, out, Py_ssize_t window, Py_ssize_t largest):
    """Lower medians of integers up to `largest`, with the first repeated for half a window."""
    cdef Py_ssize_t length = extent(src, 1), rows = size(src) // length, count = extent(out, 1)
    cdef Py_ssize_t row, i, value, median, below, lead = (window - 1) // 2
    cdef const int32_t* x = <const int32_t*>data(src, cnp.NPY_INT32, rows * length)
    cdef int32_t* y = <int32_t*>data(out, cnp.NPY_INT32, rows * count)
    require(window > 0 and count == length + lead - window + 1 and 0 <= largest < 1 << 24)
    for i in range(rows * length):
        require(0 <= x[i] <= largest)
    memory = scratch(largest // 8 + 1)
    cdef int64_t* tally = <int64_t*>aligned(memory)
    with nogil:
        for row in range(rows):
            memset(tally, 0, (largest + 1) * sizeof(int64_t))
            median = below = 0
            for i in range(length + lead):
                value = x[row * length + max(i - lead, 0)]
                tally[value] += 1
                below += value < median
                if i + 1 < window:
                    continue
                while below > lead:
                    median -= 1
                    below -= tally[median]
                while below + tally[median] <= lead:
                    below += tally[median]
                    median += 1
                y[row * count + i + 1 - window] = <int32_t>median
                value = x[row * length + max(i + 1 - window - lead, 0)]
                tally[value] -= 1
                below -= value < median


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
    require(length >= centred and shortest >= 0)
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
