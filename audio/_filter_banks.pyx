# sporeform: cpu-variants
"""Apply a filter bank to a spectrogram, undo one, and make the cosine transform's matrix."""

cimport numpy as cnp
from libc.math cimport M_PI, cos, sin
from libc.stdint cimport int32_t
from libc.string cimport memset

from sporeform.audio._bands cimport Bank, bank_of, weigh
from sporeform.audio._buffers cimport aligned, data, extent, precision, require, scratch, size
from sporeform.audio._elementary cimport absolute, tiny
from sporeform.audio._simd cimport (
    at, at_least, flush_denormals, full, get, if_below, lanes, load, prefetch, restore, round_up,
    spread, store, vd, vec, vf,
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


cdef void exchange(
    vec* clips, Py_ssize_t rows, Py_ssize_t frames, Py_ssize_t first, Py_ssize_t last, vec* tile,
    bint inward,
) noexcept nogil:
    """Copy frames `first` to `last`, counted across clips, into the lanes of `tile` or back."""
    cdef Py_ssize_t k, count, frame = first
    cdef vec* x
    while frame < last:
        count = min(last - frame, frames - frame % frames)
        x = at(clips, frame // frames * rows * frames + frame % frames)
        for k in range(rows):
            prefetch(x + 2)
            if inward:
                store(at(tile + k, frame - first), load(x, count), count)
            else:
                store(x, load(at(tile + k, frame - first), count), count)
            x = at(x, frames)
        frame += count


cdef void solve_clips(
    const Triangles* t, vec* src, vec* out, Py_ssize_t clips, Py_ssize_t frames, vec* goal
) noexcept nogil:
    cdef vec* x = goal + t.filters
    cdef vec peak
    cdef Py_ssize_t tile, first, last, k, width = lanes(src)
    cdef unsigned mode = flush_denormals()
    for tile in range(round_up(clips * frames, width) // width):
        first, last = tile * width, min((tile + 1) * width, clips * frames)
        memset(goal, 0, t.filters * sizeof(vec))
        exchange(src, t.filters, frames, first, last, goal, True)
        peak = tiny(full(src, 0))
        for k in range(t.filters):
            peak = at_least(peak, absolute(goal[k]))
        for k in range(t.filters):
            goal[k] = goal[k] / peak
        solve(t, goal, x, x + t.bins)
        for k in range(t.bins):
            x[k] = x[k] * peak
        exchange(out, t.bins, frames, first, last, x, False)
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


def fill_cosines(out, double first_gain, double gain):
    """Fill float32 (points, coefficients) with a type 2 cosine transform, by repeated rotation."""
    cdef Py_ssize_t i, k, points = extent(out, 2), count = extent(out, 1)
    cdef float* matrix = <float*>data(out, cnp.NPY_FLOAT, points * count)
    cdef double re, im, turn_re, turn_im
    with nogil:
        for i in range(points):
            turn_re, turn_im = cos(M_PI / points * (i + 0.5)), sin(M_PI / points * (i + 0.5))
            matrix[i * count], re, im = <float>first_gain, gain, 0
            for k in range(1, count):
                re, im = re * turn_re - im * turn_im, re * turn_im + im * turn_re
                matrix[i * count + k] = <float>re
