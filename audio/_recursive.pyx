# sporeform: cpu-variants
"""Linear filters with feedback. They compute in float64, and `out` may be `src`."""

cimport numpy as cnp
from libc.math cimport INFINITY
from libc.string cimport memmove, memset

from sporeform.audio._buffers cimport aligned, data, extent, precision, require, scratch, size
from sporeform.audio._elementary cimport clamp
from sporeform.audio._simd cimport (
    MAX_LANES, VECTOR_BYTES, at, flush_denormals, full, lanes, real, restore, round_up, spread,
    transpose, vd,
)

cnp.import_array()

cdef enum:
    SEGMENT = 64
    TILE = 512

cdef struct Filter:
    # Both sets of coefficients are divided by a[0], and have at least three entries.
    const double* b
    const double* a
    Py_ssize_t inputs, outputs
    double limit
    bint backward

# A biquad's output over a segment of silence, and its state after, from each unit state.
cdef struct Ringing:
    double[2][SEGMENT] output
    double[2][2] state


cdef void find_ringing(const double* a, Ringing* ringing) noexcept nogil:
    cdef Py_ssize_t unit, i
    cdef double y, first, second
    for unit in range(2):
        first, second = 1 - unit, unit
        for i in range(SEGMENT):
            y = ringing.output[unit][i] = first
            first, second = second - a[1] * y, -a[2] * y
        ringing.state[unit][0], ringing.state[unit][1] = first, second


cdef void biquad_segments(
    const Filter* f, const Ringing* ringing, vd* x, double* state
) noexcept nogil:
    """Filter one segment per lane from rest, then add the ringing that each inherits.

    One long recursion would wait for every product; these short ones run side by side.
    """
    cdef const vd* b = <const vd*>f.b
    cdef const vd* a = <const vd*>f.a
    cdef vd b0 = spread(b, 0), b1 = spread(b, 1), b2 = spread(b, 2)
    cdef vd a1 = spread(a, 1), a2 = spread(a, 2), limit = full(x, f.limit)
    cdef vd x1 = full(x, 0), x2 = x1, y1 = x1, y2 = x1, y
    cdef vd[MAX_LANES] square
    cdef vd[2] ends
    cdef Py_ssize_t i, lane, width = lanes(x), vectors = SEGMENT // width
    cdef double first = state[0], second = state[1]
    for i in range(vectors):
        for lane in range(width):
            square[lane] = x[lane * vectors + i]
        transpose(&square[0], &square[0])
        for lane in range(width):
            y = b0 * square[lane] + b1 * x1 + b2 * x2 - a2 * y2 - a1 * y1
            x2 = x1
            x1 = square[lane]
            y2 = y1
            y1 = y
            square[lane] = y
        transpose(&square[0], &square[0])
        for lane in range(width):
            x[lane * vectors + i] = square[lane]
    ends[0] = b1 * x1 + b2 * x2 - a2 * y2 - a1 * y1
    ends[1] = b2 * x1 - a2 * y1
    for lane in range(width):
        for i in range(vectors):
            y = full(x, first) * (<const vd*>&ringing.output[0][0])[i]
            y = y + full(x, second) * (<const vd*>&ringing.output[1][0])[i]
            x[lane * vectors + i] = clamp(x[lane * vectors + i] + y, limit)
        first, second = (
            (<double*>&ends[0])[lane] + first * ringing.state[0][0] + second * ringing.state[1][0],
            (<double*>&ends[1])[lane] + first * ringing.state[0][1] + second * ringing.state[1][1],
        )
    state[0], state[1] = first, second


cdef void direct_form(const Filter* f, double* x, double* y, Py_ssize_t count) noexcept nogil:
    """Filter a tile of `x` in place, at any order. `x` and `y` are preceded by their histories."""
    cdef Py_ssize_t i, j, k
    cdef vd[4] sums
    cdef vd* wide = <vd*>x
    cdef double total, y1 = (y - 1)[0], y2 = (y - 2)[0], a1 = f.a[1], a2 = f.a[2]
    for i in range(TILE // (4 * lanes(wide))):
        for j in range(4):
            sums[j] = full(wide, 0)
        for k in range(f.inputs):
            for j in range(4):
                sums[j] = sums[j] + at(wide, -k)[4 * i + j] * spread(<const vd*>f.b, k)
        for j in range(4):
            (<vd*>y)[4 * i + j] = sums[j]
    if a1 != 0 or a2 != 0 or f.outputs > 3:
        for i in range(count):
            total = y[i]
            for k in range(f.outputs - 1, 2, -1):
                total -= f.a[k] * y[i - k]
            y1, y2 = total - a2 * y2 - a1 * y1, y1
            y[i] = y1
    memmove(x - f.inputs, x - f.inputs + TILE, f.inputs * sizeof(double))
    for i in range(TILE // lanes(wide)):
        wide[i] = clamp((<vd*>y)[i], full(wide, f.limit))
    memmove(y - f.outputs, y - f.outputs + TILE, f.outputs * sizeof(double))


cdef void filter_rows(
    const Filter* f, const real* src, real* out, Py_ssize_t rows, Py_ssize_t length,
    double* work, Py_ssize_t history,
) noexcept nogil:
    cdef double* x = work + history
    cdef double* y = x + TILE + history
    cdef double[2] state
    cdef Ringing ringing
    cdef Py_ssize_t row, tile, i, first, count, group = SEGMENT * VECTOR_BYTES // 8
    cdef unsigned mode = flush_denormals()
    find_ringing(f.a, &ringing)
    for row in range(rows):
        state[0] = state[1] = 0
        memset(x - history, 0, history * sizeof(double))
        memset(y - history, 0, history * sizeof(double))
        for tile in range(round_up(length, TILE) // TILE):
            count = min(TILE, length - tile * TILE)
            if f.backward:
                first = (row + 1) * length - 1 - tile * TILE
                for i in range(count):
                    x[i] = src[first - i]
            else:
                first = row * length + tile * TILE
                for i in range(count):
                    x[i] = src[first + i]
            memset(x + count, 0, (TILE - count) * sizeof(double))
            if f.inputs == f.outputs == 3:
                for i in range(round_up(count, group) // group):
                    biquad_segments(f, &ringing, <vd*>(x + i * group), &state[0])
            else:
                direct_form(f, x, y, count)
            if f.backward:
                for i in range(count):
                    out[first - i] = <real>x[i]
            else:
                for i in range(count):
                    out[first + i] = <real>x[i]
    restore(mode)


def linear_filter(src, out, b, a, bint clamped, bint backward):
    """Filter each row from rest. `b` and `a` are float64 arrays of 3 or more, and `a[0]` is 1."""
    cdef int kind = precision(src)
    cdef Py_ssize_t length = extent(src, 1), rows = size(src) // length
    cdef void* source = data(src, kind, rows * length)
    cdef void* target = data(out, kind, rows * length)
    cdef Filter f
    f.inputs, f.outputs = size(b), size(a)
    f.limit, f.backward = 1 if clamped else INFINITY, backward
    f.b = <const double*>data(b, cnp.NPY_DOUBLE, f.inputs)
    f.a = <const double*>data(a, cnp.NPY_DOUBLE, f.outputs)
    require(f.inputs >= 3 and f.outputs >= 3)
    cdef Py_ssize_t history = round_up(max(f.inputs, f.outputs), 8)
    memory = scratch((history + TILE) // 4)
    cdef double* work = <double*>aligned(memory)
    with nogil:
        if kind == cnp.NPY_FLOAT:
            filter_rows(&f, <float*>source, <float*>target, rows, length, work, history)
        else:
            filter_rows(&f, <double*>source, <double*>target, rows, length, work, history)
