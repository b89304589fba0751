# sporeform: cpu-variants
"""Copies of arrays: as dense floats, and with one run of each row changed."""

cimport numpy as cnp
from libc.stdint cimport int16_t
from libc.string cimport memcpy

from sporeform.audio._buffers cimport blank, data, extent, precision, require, size
from sporeform.audio._signal cimport gather
from sporeform.audio._simd cimport (
    at, full, lanes, load, load_pairs, round_up, sample_bytes, store, vd, vec, vf,
)

from sporeform.transforms._strides import dense

cnp.import_array()

cdef enum:
    # How many samples to copy before changing some, so that they are in the first-level cache.
    BLOCK = 4096

# In every `period` samples, `count` from `start` on are multiplied by `gains`, or else overwritten.
cdef struct Runs:
    Py_ssize_t period, start, count
    const void* gains
    double value


cdef void unzip(const vec* src, vec* out, Py_ssize_t length) noexcept nogil:
    cdef Py_ssize_t i, count
    cdef vec left, right
    for i in range(round_up(length, lanes(src)) // lanes(src)):
        count = length - i * lanes(src)
        load_pairs(src + 2 * i, count, &left, &right)
        store(out + i, left, count)
        store(at(out, length) + i, right, count)


cdef from_stereo(cnp.ndarray array):
    """Separate interleaved channels in one pass, where `dense` takes one for each."""
    cdef int kind = precision(array)
    cdef Py_ssize_t length = extent(array, 1)
    out = blank(array, 0)
    cdef void* source = cnp.PyArray_DATA(array)
    cdef void* target = data(out, kind, 2 * length)
    with nogil:
        if kind == cnp.NPY_FLOAT:
            unzip(<vf*>source, <vf*>target, length)
        else:
            unzip(<vd*>source, <vd*>target, length)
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
    cdef int kind = precision(array)
    if cnp.PyArray_TYPE(array) == cnp.NPY_INT16 and cnp.PyArray_ISCARRAY_RO(array):
        return from_int16(array)
    if cnp.PyArray_TYPE(array) != kind or not cnp.PyArray_ISBEHAVED_RO(array):
        return cnp.PyArray_FROMANY(
            array, kind, 0, 0, cnp.NPY_ARRAY_IN_ARRAY | cnp.NPY_ARRAY_FORCECAST
        )
    if cnp.PyArray_IS_C_CONTIGUOUS(array):
        return array
    if array.ndim == 2 and array.shape[0] == 2 and cnp.PyArray_IS_F_CONTIGUOUS(array):
        return from_stereo(array)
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
