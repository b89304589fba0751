# sporeform: cpu-variants
"""Resampling with one short filter for each output of a period."""

cimport numpy as cnp
from libc.stdint cimport int64_t

from sporeform.audio._buffers cimport aligned, data, extent, precision, require, scratch
from sporeform.audio._signal cimport CONSTANT, Signal, side_by_side, signal, stretch
from sporeform.audio._simd cimport (
    MAX_LANES, at, flush_denormals, full, lanes, restore, round_up, spread, store, transpose, vd,
    vec, vf,
)

cnp.import_array()

cdef enum:
    # How many samples of each lane to take at once, so that they stay in the first-level cache.
    SPAN = 256

# Every `inputs` samples give `outputs`. Of those, this holds the taps of `count` from `first` on.
cdef struct Phases:
    Py_ssize_t inputs, outputs, first, count, taps, batch, room
    const int64_t* starts
    const void* weights


cdef inline void four_phases(
    const Phases* p, Py_ssize_t phase, const vec* x, vec* out
) noexcept nogil:
    cdef const vec* weights = at(<const vec*>p.weights, phase * p.taps)
    cdef vec[4] sums
    cdef Py_ssize_t j, k
    for j in range(4):
        sums[j] = full(x, 0)
    for k in range(p.taps):
        for j in range(4):
            sums[j] = sums[j] + x[p.starts[phase + j] + k] * spread(weights, j * p.taps + k)
    for j in range(4):
        out[j] = sums[j]


cdef void resample_rows(
    const Phases* p, const Signal* src, vec* out, Py_ssize_t length, vec* work
) noexcept nogil:
    """Each lane takes one period of one row, so all lanes use the same taps at the same time."""
    cdef Py_ssize_t width = lanes(out), periods = round_up(length - p.first, p.outputs) // p.outputs
    cdef Py_ssize_t job = 0, jobs, lane, phase, last, start, span, i, group
    cdef Py_ssize_t[MAX_LANES] rows, offsets, wanted
    cdef (vec*)[MAX_LANES] stretches, targets
    cdef vec[MAX_LANES] square
    cdef unsigned mode = flush_denormals()
    while job < src.rows * periods:
        jobs = min(width, src.rows * periods - job)
        for lane in range(jobs):
            rows[lane], i = (job + lane) // periods, (job + lane) % periods
            offsets[lane] = i * p.inputs
            targets[lane] = at(out, rows[lane] * length + i * p.outputs + p.first)
            wanted[lane] = min(length - i * p.outputs, p.outputs) - p.first
        phase = 0
        while phase < min(p.count, length - p.first):
            last, start = min(phase + p.batch, p.count), p.starts[phase]
            span = round_up(p.starts[last - 1] + p.taps - start, width)
            for lane in range(width):
                stretches[lane] = stretches[0] if lane >= jobs else stretch(
                    src, rows[lane], offsets[lane] + start, span, at(work + p.room, lane * span)
                )
            side_by_side(&stretches[0], span, work)
            group = max(width, 4)
            while phase < last:
                for i in range(group // 4):
                    four_phases(p, phase + 4 * i, work - start, &square[4 * i])
                for i in range(group // width):
                    transpose(&square[i * width], &square[i * width])
                    for lane in range(jobs):
                        store(at(targets[lane], phase), square[i * width + lane],
                              wanted[lane] - phase)
                    phase += width
        job += jobs
    restore(mode)


def resample(src, out, starts, weights, Py_ssize_t inputs, Py_ssize_t outputs, Py_ssize_t first):
    """Compute outputs `first` and on of every period: one per row of `weights`, in sixteens.

    `starts` holds the sample that each row's first tap falls on, from the start of the period.
    """
    cdef Signal rows = signal(src, 0, CONSTANT)
    cdef int kind = precision(src)
    cdef Py_ssize_t i, length = extent(out, 1)
    cdef void* target = data(out, kind, rows.rows * length)
    cdef Phases p = Phases(inputs, outputs, first, extent(weights, 2), extent(weights, 1), 0, 0,
                           NULL, NULL)
    p.starts = <const int64_t*>data(starts, cnp.NPY_INT64, p.count)
    p.weights = data(weights, kind, p.count * p.taps)
    require(inputs > 0 and 0 <= first < min(outputs, length) and p.count % MAX_LANES == 0)
    p.batch = round_up(max(SPAN * outputs // inputs, 1), MAX_LANES)
    for i in range(p.count):
        require(i == 0 or p.starts[i - 1] <= p.starts[i])
        p.room = max(p.room, p.starts[i] - p.starts[max(i + 1 - p.batch, 0)])
    p.room = round_up(p.room + p.taps, MAX_LANES)
    memory = scratch(2 * p.room)
    cdef void* work = aligned(memory)
    with nogil:
        if kind == cnp.NPY_FLOAT:
            resample_rows(&p, &rows, <vf*>target, length, <vf*>work)
        else:
            resample_rows(&p, &rows, <vd*>target, length, <vd*>work)
