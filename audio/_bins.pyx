# sporeform: cpu-variants
"""Loops over the bins of a spectrogram: filter banks, the phase vocoder and noise tracking."""

cimport numpy as cnp
from libc.stdint cimport int32_t

from sporeform.audio._bands cimport Bank, bank_of, weigh
from sporeform.audio._buffers cimport aligned, data, extent, precision, require, scratch, size
from sporeform.audio._elementary cimport absolute, signed_as, tiny
from sporeform.audio._simd cimport (
    at, at_least, flush_denormals, full, get, if_below, lanes, load, prefetch, real, restore, root,
    round_up, spread, store, vd, vec, vf,
)

cnp.import_array()

cdef enum:
    BLOCK = 2048
    SMOOTH_STEPS = 6


cdef void weigh_clips(
    const Bank* bank, const vec* src, vec* out, Py_ssize_t clips, Py_ssize_t bins, Py_ssize_t frames
) noexcept nogil:
    cdef Py_ssize_t clip, block, k, i, count, width = lanes(src)
    cdef const vec* x
    cdef vec* y
    cdef unsigned mode = flush_denormals()
    for clip in range(clips):
        for block in range(round_up(frames, BLOCK) // BLOCK):
            count = min(BLOCK, frames - block * BLOCK)
            x = at(src, clip * bins * frames + block * BLOCK)
            for k in range(bank.filters):
                y = at(out, (clip * bank.filters + k) * frames + block * BLOCK)
                for i in range(count // width):
                    y[i] = weigh(bank, k, x + i, frames, width)
                if count < width:
                    store(y, weigh(bank, k, x, frames, count), count)
                elif count % width:
                    at(y, count - width)[0] = weigh(bank, k, at(x, count - width), frames, width)
    restore(mode)


def apply_bank(src, out, bands, weights):
    """Sum the bins of each frame in a filter bank."""
    cdef int kind = precision(src)
    cdef Py_ssize_t frames = extent(src, 1), bins = extent(src, 2)
    cdef Py_ssize_t clips = size(src) // (bins * frames)
    cdef Bank bank = bank_of(bands, weights, kind, bins)
    cdef void* source = data(src, kind, size(src))
    cdef void* target = data(out, kind, clips * bank.filters * frames)
    with nogil:
        if kind == cnp.NPY_FLOAT:
            weigh_clips(&bank, <vf*>source, <vf*>target, clips, bins, frames)
        else:
            weigh_clips(&bank, <vd*>source, <vd*>target, clips, bins, frames)


# Triangular filters, seen from the bins: bin k lies in filters `lower[k]` and `lower[k] + 1`.
cdef struct Triangles:
    Py_ssize_t bins, filters, sweeps
    const int32_t* lower
    # For each bin: its two weights, then the reciprocals of their sum and of their squares' sum.
    const void* weights
    double loss_tolerance, change_tolerance


cdef inline void project(const Triangles* t, const vec* x, vec* sums) noexcept nogil:
    cdef const vec* w = <const vec*>t.weights
    cdef Py_ssize_t k
    for k in range(t.filters + 1):
        sums[k] = full(x, 0)
    for k in range(t.bins):
        sums[t.lower[k]] = sums[t.lower[k]] + x[k] * spread(w, 4 * k)
        sums[t.lower[k] + 1] = sums[t.lower[k] + 1] + x[k] * spread(w, 4 * k + 1)


cdef inline vec gathered(const Triangles* t, const vec* values, Py_ssize_t k) noexcept nogil:
    cdef const vec* w = <const vec*>t.weights
    return values[t.lower[k]] * spread(w, 4 * k) + values[t.lower[k] + 1] * spread(w, 4 * k + 1)


cdef inline vec energy(const vec* values, Py_ssize_t count) noexcept nogil:
    cdef vec total = full(values, 0)
    cdef Py_ssize_t k
    for k in range(count):
        total = total + values[k] * values[k]
    return total


cdef void solve(const Triangles* t, const vec* goal, vec* x, vec* error) noexcept nogil:
    """Find non-negative bins whose filter outputs are closest to `goal`, a frame per lane."""
    cdef const vec* w = <const vec*>t.weights
    cdef vec zero = full(x, 0), active = full(x, 1), total = energy(goal, t.filters)
    cdef vec moved, step, loss, previous = total + total
    cdef Py_ssize_t _, k, i, offset
    cdef bint unfinished
    # Richardson-Lucy steps give a smooth start, which fits quiet bands as well as loud ones.
    for k in range(t.bins):
        x[k] = active
    for _ in range(SMOOTH_STEPS):
        project(t, x, error)
        for k in range(t.filters):
            error[k] = at_least(goal[k], zero) / at_least(error[k], full(x, 1e-30))
        for k in range(t.bins):
            x[k] = x[k] * gathered(t, error, k) * spread(w, 4 * k + 2)
    project(t, x, error)
    for k in range(t.filters):
        error[k] = goal[k] - error[k]
    # Then coordinate descent. Each lane stops by itself, so that its neighbours do not matter.
    for _ in range(t.sweeps):
        loss = energy(error, t.filters)
        active = if_below(total * full(x, t.loss_tolerance), loss, active, zero)
        active = if_below(total * full(x, t.change_tolerance), previous - loss, active, zero)
        previous = loss
        unfinished = False
        for i in range(lanes(x)):
            unfinished |= get(&active, i) != 0
        if not unfinished:
            break
        # Bins far apart share no filter, so their steps need not wait for each other.
        for offset in range(16):
            for k in range(offset * 7 % 16, t.bins, 16):
                moved = x[k] + gathered(t, error, k) * (spread(w, 4 * k + 3) * active)
                moved = at_least(moved, zero)
                step = moved - x[k]
                x[k] = moved
                error[t.lower[k]] = error[t.lower[k]] - step * spread(w, 4 * k)
                error[t.lower[k] + 1] = error[t.lower[k] + 1] - step * spread(w, 4 * k + 1)


cdef void solve_clips(
    const Triangles* t, const vec* src, vec* out, Py_ssize_t clips, Py_ssize_t frames, vec* goal
) noexcept nogil:
    cdef vec* x = goal + t.filters
    cdef vec peak
    cdef Py_ssize_t clip, tile, first, k, width = lanes(src)
    cdef unsigned mode = flush_denormals()
    for clip in range(clips):
        for tile in range(round_up(frames, width) // width):
            first = tile * width
            peak = tiny(full(src, 0))
            for k in range(t.filters):
                goal[k] = load(at(src, (clip * t.filters + k) * frames + first), frames - first)
                peak = at_least(peak, absolute(goal[k]))
            for k in range(t.filters):
                goal[k] = goal[k] / peak
            solve(t, goal, x, x + t.bins)
            for k in range(t.bins):
                prefetch(at(out, (clip * t.bins + k) * frames + first) + 2)
                store(at(out, (clip * t.bins + k) * frames + first), x[k] * peak, frames - first)
    restore(mode)


def invert_bank(src, out, lower, weights, Py_ssize_t sweeps, double enough, double least_gain):
    """Undo a bank of triangular filters by non-negative least squares.

    A frame is done when its squared error, as a share of its energy, falls to `enough`, or when a
    sweep takes no more than `least_gain` off that share.
    """
    cdef int kind = precision(src)
    cdef Py_ssize_t k, frames = extent(src, 1), filters = extent(src, 2), bins = extent(lower, 1)
    cdef Py_ssize_t clips = size(src) // (filters * frames)
    cdef void* source = data(src, kind, size(src))
    cdef void* target = data(out, kind, clips * bins * frames)
    cdef Triangles t = Triangles(bins, filters, sweeps, NULL, NULL, enough, least_gain)
    t.lower = <const int32_t*>data(lower, cnp.NPY_INT32, bins)
    t.weights = data(weights, kind, 4 * bins)
    for k in range(bins):
        require(0 <= t.lower[k] < filters)
    memory = scratch(2 * filters + bins + 1)
    cdef void* work = aligned(memory)
    with nogil:
        if kind == cnp.NPY_FLOAT:
            solve_clips(&t, <vf*>source, <vf*>target, clips, frames, <vf*>work)
        else:
            solve_clips(&t, <vd*>source, <vd*>target, clips, frames, <vd*>work)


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
