"""Read stretches of a waveform as if it had been cast and padded, without copying all of it."""

cimport numpy as cnp
from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.stdint cimport int16_t, int32_t
from libc.string cimport memset

from sporeform.audio._buffers cimport extent, require
from sporeform.audio._simd cimport (
    MAX_LANES, at, lanes, round_up, sample_bytes, transpose, vec, vf,
)

# In the order of BorderType's members.
cdef enum:
    CONSTANT, EDGE, REFLECT, SYMMETRIC

# Each row has `zeros` zeros at both ends, and goes on from there as `border` says.
cdef struct Signal:
    const char* data
    Py_ssize_t rows, length, row_bytes, step_bytes, zeros
    int kind, border

# `count` positions that repeat those from `first` on, `step` apart. Outside the row lies silence.
cdef struct Run:
    Py_ssize_t first, step, count

ctypedef fused stored:
    int16_t
    int32_t
    float
    double


cdef inline Signal signal(cnp.ndarray rows, Py_ssize_t zeros, int border) except *:
    cdef Signal s
    s.rows, s.length = extent(rows, 2), extent(rows, 1)
    s.kind, s.zeros, s.border = cnp.PyArray_TYPE(rows), zeros, border
    require(cnp.PyArray_NDIM(rows) == 2 and cnp.PyArray_ISALIGNED(rows) and zeros >= 0)
    require(s.kind in (cnp.NPY_FLOAT, cnp.NPY_DOUBLE, cnp.NPY_INT16, cnp.NPY_INT32))
    s.data = <const char*>cnp.PyArray_DATA(rows)
    s.row_bytes, s.step_bytes = cnp.PyArray_STRIDE(rows, 0), cnp.PyArray_STRIDE(rows, 1)
    return s


cdef inline Run folded(Py_ssize_t i, Py_ssize_t length, int border) noexcept nogil:
    """What a row holds from position `i` on, which may lie beyond either end."""
    if border == CONSTANT:
        return Run(i, 1, PY_SSIZE_T_MAX)
    if 0 <= i < length:
        return Run(i, 1, length - i)
    if border == EDGE or length == 1:
        return Run(0, 0, -i) if i < 0 else Run(length - 1, 0, PY_SSIZE_T_MAX)
    cdef Py_ssize_t repeat = border == SYMMETRIC, period = 2 * (length - 1 + repeat)
    i %= period
    i += period if i < 0 else 0
    return Run(i, 1, length - i) if i < length else Run(period - repeat - i, -1, period - i)


cdef inline void gather(
    const stored* src, Py_ssize_t step, vec* out, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        if vec is vf:
            (<float*>out)[i] = <float>src[i * step]
        else:
            (<double*>out)[i] = src[i * step]


cdef inline void cast(
    const stored* src, Py_ssize_t step_bytes, vec* out, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t step = step_bytes // <Py_ssize_t>sizeof(stored)
    # Constants let the compiler use vectors: for mono, for stereo and for a reflection.
    if step == 1:
        gather(src, 1, out, count)
    elif step == 2:
        gather(src, 2, out, count)
    elif step == -1:
        gather(src, -1, out, count)
    else:
        gather(src, step, out, count)


cdef inline void copy(
    int kind, const char* src, Py_ssize_t step_bytes, vec* out, Py_ssize_t count
) noexcept nogil:
    if vec is not vf:
        cast(<const double*>src, step_bytes, out, count if kind == cnp.NPY_DOUBLE else 0)
    elif kind == cnp.NPY_INT16:
        cast(<const int16_t*>src, step_bytes, out, count)
    elif kind == cnp.NPY_INT32:
        cast(<const int32_t*>src, step_bytes, out, count)
    else:
        cast(<const float*>src, step_bytes, out, count)


cdef inline void assemble(
    const Signal* s, const char* row, Py_ssize_t start, Py_ssize_t count, vec* out
) noexcept nogil:
    cdef Py_ssize_t first, ahead, taken
    cdef Run run
    while count > 0:
        run = folded(start + s.zeros, s.length + 2 * s.zeros, s.border)
        first, taken = run.first - s.zeros, min(run.count, count)
        # Seen in the run's direction, the samples lie from 0 to `length`.
        ahead = first if run.step >= 0 else s.length - 1 - first
        if run.step and ahead < s.length:
            taken = min(taken, -ahead if ahead < 0 else s.length - ahead)
        if 0 <= first < s.length:
            copy(s.kind, row + first * s.step_bytes, run.step * s.step_bytes, out, taken)
        else:
            memset(out, 0, taken * sample_bytes(out))
        start, count, out = start + taken, count - taken, at(out, taken)


cdef inline vec* stretch(
    const Signal* s, Py_ssize_t row, Py_ssize_t start, Py_ssize_t count, vec* spare
) noexcept nogil:
    """Point at `count` samples from `start` on: in place if possible, otherwise in `spare`."""
    cdef const char* first = s.data + row * s.row_bytes
    if (
        s.kind == <int>(cnp.NPY_FLOAT if sample_bytes(spare) == 4 else cnp.NPY_DOUBLE)
        and s.step_bytes == sample_bytes(spare)
        and 0 <= start <= s.length - count
    ):
        return at(<vec*>first, start)
    assemble(s, first, start, count, spare)
    return spare


cdef inline void side_by_side(vec** stretches, Py_ssize_t count, vec* out) noexcept nogil:
    """Put sample i of each stretch in its lane of `out[i]`. `count` is a multiple of the lanes."""
    cdef vec[MAX_LANES] square
    cdef Py_ssize_t i, lane, width = lanes(out)
    for i in range(count // width):
        for lane in range(width):
            square[lane] = stretches[lane][i]
        transpose(&square[0], out + i * width)


cdef inline void load_frames(
    const Signal* s, Py_ssize_t first, Py_ssize_t frames, Py_ssize_t start, Py_ssize_t hop,
    Py_ssize_t length, vec* out, vec* spare,
) noexcept nogil:
    """Load a frame per lane, from number `first` on, counting `frames` in each row in turn.

    Both buffers hold `length` vectors, rounded up to MAX_LANES.
    """
    cdef (vec*)[MAX_LANES] stretches
    cdef Py_ssize_t lane, row = first // frames, t = first % frames
    cdef Py_ssize_t count = round_up(length, lanes(out))
    for lane in range(lanes(out)):
        if row < s.rows:
            stretches[lane] = stretch(s, row, start + t * hop, count, at(spare, lane * count))
        else:
            stretches[lane] = stretches[0]
        t += 1
        if t == frames:
            row, t = row + 1, 0
    side_by_side(&stretches[0], count, out)
