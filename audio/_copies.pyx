# sporeform: cpu-variants
"""Copies of arrays: as dense floats, and with one run of each row changed."""

cimport numpy as cnp
from libc.stdint cimport int16_t
from libc.string cimport memcpy

from sporeform.audio._buffers cimport blank, data, precision, require, size
from sporeform.audio._signal cimport gather
from sporeform.audio._simd cimport (
    MAX_LANES, at, full, lanes, load, load_pairs, round_up, sample_bytes, store, transpose, vd,
    vec, vf,
)

cnp.import_array()

cdef enum:
    # How many columns to turn at once, so that their lines stay in the first-level cache.
    STRIP = 128
    # Likewise, how many samples to copy before changing some of them.
    BLOCK = 4096

# The source's columns are contiguous, and so are the target's rows. Steps count samples.
cdef struct Plane:
    Py_ssize_t rows, columns, column_step, row_step

# In every `period` samples, `count` from `start` on are multiplied by `gains`, or else overwritten.
cdef struct Runs:
    Py_ssize_t period, start, count
    const void* gains
    double value


cdef inline void turn_square(
    Plane p, const vec* src, vec* out, Py_ssize_t rows, Py_ssize_t columns
) noexcept nogil:
    cdef vec[MAX_LANES] square
    cdef Py_ssize_t lane
    for lane in range(lanes(src)):
        square[lane] = load(at(src, min(lane, columns - 1) * p.column_step), rows)
    transpose(&square[0], &square[0])
    for lane in range(lanes(src)):
        if lane < rows:
            store(at(out, lane * p.row_step), square[lane], columns)


cdef void turn(Plane p, const vec* src, vec* out) noexcept nogil:
    cdef Py_ssize_t strip, i, j, row, column, width = lanes(src)
    cdef vec left, right
    cdef const vec* x
    cdef vec* y
    if p.rows == p.column_step == 2:
        for j in range(round_up(p.columns, width) // width):
            load_pairs(src + 2 * j, p.columns - j * width, &left, &right)
            store(out + j, left, p.columns - j * width)
            store(at(out, p.row_step) + j, right, p.columns - j * width)
        return
    for strip in range(round_up(p.columns, STRIP) // STRIP):
        for i in range(round_up(p.rows, width) // width):
            for j in range(round_up(min(STRIP, p.columns - strip * STRIP), width) // width):
                row, column = i * width, strip * STRIP + j * width
                x, y = at(src, column * p.column_step + row), at(out, row * p.row_step + column)
                if row + width <= p.rows and column + width <= p.columns:
                    turn_square(p, x, y, width, width)
                else:
                    turn_square(p, x, y, p.rows - row, p.columns - column)


cdef dense(cnp.ndarray array):
    """Copy to C order. Where another axis than the last is contiguous, squares are transposed."""
    cdef int i, last = cnp.PyArray_NDIM(array) - 1, axis = last - 1
    cdef Py_ssize_t item = cnp.PyArray_ITEMSIZE(array), plane, rest
    cdef cnp.npy_intp* shape = cnp.PyArray_DIMS(array)
    cdef cnp.npy_intp* steps = cnp.PyArray_STRIDES(array)
    while axis >= 0 and (steps[axis] != item or shape[axis] < 2):
        axis -= 1
    if axis < 0 or item > 8 or steps[last] % item or not size(array):
        return cnp.PyArray_NewCopy(array, cnp.NPY_CORDER)
    cdef cnp.ndarray out = blank(array, 0)
    cdef cnp.npy_intp* out_steps = cnp.PyArray_STRIDES(out)
    cdef Plane p = Plane(shape[axis], shape[last], steps[last] // item, out_steps[axis] // item)
    cdef Py_ssize_t planes = size(array) // (p.rows * p.columns)
    cdef char* source
    cdef char* target
    with nogil:
        for plane in range(planes):
            source, target, rest = cnp.PyArray_BYTES(array), cnp.PyArray_BYTES(out), plane
            for i in range(last - 1, -1, -1):
                if i != axis:
                    source += rest % shape[i] * steps[i]
                    target += rest % shape[i] * out_steps[i]
                    rest //= shape[i]
            if item == 4:
                turn(p, <vf*>source, <vf*>target)
            else:
                turn(p, <vd*>source, <vd*>target)
    return out


cdef from_int16(cnp.ndarray array):
    cdef Py_ssize_t count = size(array)
    out = cnp.PyArray_EMPTY(array.ndim, array.shape, cnp.NPY_FLOAT, 0)
    cdef const int16_t* source = <const int16_t*>data(array, cnp.NPY_INT16, count)
    cdef vf* target = <vf*>data(out, cnp.NPY_FLOAT, count)
    with nogil:
        gather(source, 1, target, count)
    return out


cpdef cnp.ndarray as_floats(cnp.ndarray array):
    """Return a contiguous float64 array for float64, and a float32 one for other numbers."""
    cdef int kind = precision(array), last = cnp.PyArray_NDIM(array) - 1
    if cnp.PyArray_TYPE(array) == cnp.NPY_INT16 and cnp.PyArray_ISCARRAY_RO(array):
        return from_int16(array)
    if cnp.PyArray_TYPE(array) != kind or not cnp.PyArray_ISBEHAVED_RO(array):
        return cnp.PyArray_FROMANY(
            array, kind, 0, 0, cnp.NPY_ARRAY_IN_ARRAY | cnp.NPY_ARRAY_FORCECAST
        )
    if cnp.PyArray_IS_C_CONTIGUOUS(array):
        return array
    if array.shape[last] == 2 and array.strides[last] == cnp.PyArray_ITEMSIZE(array):
        pairs = array.view("F" if kind == cnp.NPY_FLOAT else "D")[..., 0]
        return dense(pairs)[..., None].view(array.dtype)
    return dense(array)


def computed(kernel, cnp.ndarray value, *settings):
    """Return the `out` of ``kernel(src, out, *settings)``, which has the shape of `value`.

    If `value` must be copied to make `src`, that copy is `out` too.
    """
    cdef cnp.ndarray src = as_floats(value)
    out = blank(src, 0) if cnp.PyArray_DATA(src) == cnp.PyArray_DATA(value) else src
    kernel(src, out, *settings)
    return out


cdef inline void edit_run(Runs r, vec* x) noexcept nogil:
    cdef const vec* gains = <const vec*>r.gains
    cdef Py_ssize_t i, whole = r.count // lanes(x), left = r.count % lanes(x)
    cdef vec value = full(x, r.value)
    for i in range(whole):
        x[i] = x[i] * gains[i] if gains else value
    store(x + whole, load(x + whole, left) * load(gains + whole, left) if gains else value, left)


cdef void edit_runs(Runs r, const vec* src, vec* out, Py_ssize_t total) noexcept nogil:
    cdef Py_ssize_t first = 0, stop, block = round_up(BLOCK, r.period)
    while first < total:
        stop = min(first + block, total)
        if src != out:
            memcpy(at(out, first), at(src, first), (stop - first) * sample_bytes(out))
        while first < stop:
            edit_run(r, at(out, first + r.start))
            first += r.period


cdef edit(Runs r, src, out):
    cdef int kind = precision(src)
    cdef Py_ssize_t total = size(src)
    cdef void* source = data(src, kind, total)
    cdef void* target = data(out, kind, total)
    require(r.period > 0 and total % r.period == 0 and 0 <= r.count <= r.period)
    require(0 <= r.start <= r.period - r.count)
    with nogil:
        if kind == cnp.NPY_FLOAT:
            edit_runs(r, <vf*>source, <vf*>target, total)
        else:
            edit_runs(r, <vd*>source, <vd*>target, total)


def fill_runs(src, out, Py_ssize_t period, Py_ssize_t start, Py_ssize_t count, double value):
    """Copy, but in every `period` samples overwrite `count` from `start` on."""
    edit(Runs(period, start, count, NULL, value), src, out)


def scale_runs(src, out, Py_ssize_t period, Py_ssize_t start, gains):
    """Copy, but in every `period` samples multiply those from `start` on by `gains`."""
    edit(Runs(period, start, size(gains), data(gains, precision(src), size(gains)), 0), src, out)
