"""A filter bank that keeps only each filter's run of non-zero weights."""

cimport numpy as cnp
from libc.stdint cimport int64_t

from sporeform.audio._buffers cimport data, extent, require, size
from sporeform.audio._simd cimport at, full, load, spread, vec

cdef struct Band:
    int64_t first_bin, bins, first_weight

cdef struct Bank:
    Py_ssize_t filters
    const Band* bands
    const void* weights


cdef inline Bank bank_of(
    cnp.ndarray bands, cnp.ndarray weights, int kind, Py_ssize_t bins
) except *:
    cdef Bank bank
    cdef Band band
    cdef Py_ssize_t i, count = size(weights)
    bank.filters = extent(bands, 2)
    bank.bands = <const Band*>data(bands, cnp.NPY_INT64, 3 * bank.filters)
    bank.weights = data(weights, kind, count)
    for i in range(bank.filters):
        band = bank.bands[i]
        require(0 <= band.first_bin <= bins - band.bins and band.bins >= 0)
        require(0 <= band.first_weight <= count - band.bins)
    return bank


cdef inline vec weigh(
    const Bank* bank, Py_ssize_t index, const vec* bins, Py_ssize_t stride, Py_ssize_t frames
) noexcept nogil:
    """One filter's output for up to a vector of frames, whose bins lie `stride` samples apart."""
    cdef Band band = bank.bands[index]
    cdef vec total = full(bins, 0)
    cdef Py_ssize_t k
    for k in range(band.bins):
        total = total + (
            load(at(bins, (band.first_bin + k) * stride), frames)
            * spread(<const vec*>bank.weights, band.first_weight + k)
        )
    return total
