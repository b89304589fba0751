from libc.stdint cimport uint8_t

from sporeform.vision._plan cimport Arithmetic, Plan


# The arithmetic of one call. Each table has a value per channel, repeated to `tile` values.
cdef struct Converter:
    Arithmetic arithmetic
    Py_ssize_t item_bytes, tile
    float* means
    float* stds
    # The two parts of 1 / std. Their products stand in for the division if `multiplies`.
    float* highs
    float* lows
    bint multiplies, streams
    uint8_t* planes  # room for a band, and a vector more


cdef Py_ssize_t converter_bytes(const Plan* plan, Py_ssize_t band_pixels) noexcept nogil
cdef void start_converting(
    Converter* converter, const Plan* plan, Py_ssize_t band_pixels, uint8_t* memory
) noexcept nogil
cdef void emit(
    const Plan* plan, const Converter* converter, const uint8_t* band, uint8_t* out,
    Py_ssize_t first, Py_ssize_t count
) noexcept nogil
