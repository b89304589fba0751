# sporeform: cpu-variants
"""The loops of the pitch detector and the voice detector."""

cimport numpy as cnp
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from sporeform.audio._buffers cimport aligned, data, extent, require, scratch, size
from sporeform.audio._signal cimport CONSTANT, Signal, load_frames, signal
from sporeform.audio._simd cimport (
    MAX_LANES, at, at_least, flush_denormals, full, get, if_below, lanes, load, restore, root,
    round_up, store, vd, vec, vf,
)

cnp.import_array()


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


def subtract_noise(
    src, out, state, Py_ssize_t first_bin, Py_ssize_t elapsed, Py_ssize_t boot,
    float smoothing, float rise, float fall, float amount,
):
    """Smooth magnitudes over time, follow their noise floor, and keep what stands above it.

    `src` is (channels, bins, frames) and `out` is (channels, frames, bins), both float32. `state`
    holds each channel's smoothed magnitudes and floors, from `first_bin` on. `elapsed` frames came
    before these; during the first `boot`, everything counts as noise.
    """
    cdef Py_ssize_t frames = extent(src, 1), rows = extent(src, 2), channels = extent(src, 3)
    cdef Py_ssize_t channel, t, k, bins = extent(state, 1), columns = extent(out, 1), left
    cdef const float* x = <const float*>data(src, cnp.NPY_FLOAT, channels * rows * frames)
    cdef float* y = <float*>data(out, cnp.NPY_FLOAT, channels * frames * columns)
    cdef float* states = <float*>data(state, cnp.NPY_FLOAT, channels * 2 * bins)
    cdef vf* smooth
    cdef vf* floors
    cdef vf* line
    cdef vf keep, level, floor, hold, one = full(<vf*>x, 1), zero = full(<vf*>x, 0)
    cdef bint booting
    require(0 <= first_bin <= min(rows, columns) - bins)
    with nogil:
        for channel in range(channels):
            smooth = <vf*>(states + 2 * channel * bins)
            floors = at(smooth, bins)
            for t in range(frames):
                line = <vf*>(y + (channel * frames + t) * columns + first_bin)
                for k in range(bins):
                    (<float*>line)[k] = x[(channel * rows + first_bin + k) * frames + t]
                booting = elapsed + t < boot
                keep = full(line, 1 - 1.0 / (elapsed + t + 1) if booting else smoothing)
                for k in range(round_up(bins, lanes(line)) // lanes(line)):
                    left = bins - k * lanes(line)
                    level = load(smooth + k, left) * keep + load(line + k, left) * (one - keep)
                    store(smooth + k, level, left)
                    level = level * level
                    floor = load(floors + k, left)
                    hold = if_below(floor, level, full(line, rise), full(line, fall))
                    floor = level if booting else floor * hold + level * (one - hold)
                    store(floors + k, floor, left)
                    store(line + k, root(at_least(level - floor * full(line, amount), zero)), left)
