"""Bicubic samples of uint8 pixels, with the integer weights that OpenCV's warps had until 4.11."""

from libc.math cimport lrintf
from libc.stdint cimport int16_t, int32_t, uint8_t

from sporeform.vision._vectors cimport (
    LANES, WINDOW, dot_pairs, ints, load, load_quarters, nth_of_four, pick_words, splat
)


cdef struct Cubic:
    int16_t weights[32 * 32][16]  # for each fraction of a pixel down and across
    float shares[32 * 32][16]  # the same before rounding, for float32 pixels
    # Each group of four lanes works on one output pixel.
    int32_t tap_picks[4][2][LANES]  # by channel count: pair up the first or the last two taps


cdef inline void cubic_curve(float x, float* out) noexcept nogil:
    """Weigh four neighbours by Keys's cubic for a = -0.75. Literals would make the steps double."""
    cdef float[4] outer = [-0.75, 3.75, -6, 3]
    cdef float steep = 1.25, bend = 2.25, one = 1, far = x + one, near = one - x
    out[0] = ((outer[0] * far + outer[1]) * far + outer[2]) * far + outer[3]
    out[1] = (steep * x - bend) * x * x + one
    out[2] = (steep * near - bend) * near * near + one
    out[3] = one - out[0] - out[1] - out[2]


cdef inline void tabulate(Cubic* cubic) noexcept:
    cdef float[4] down, across
    cdef int code, i, lane, channels, excess, low, high, first
    cdef int16_t* weights
    for code in range(32 * 32):
        cubic_curve((code >> 5) / 32.0, down)
        cubic_curve((code & 31) / 32.0, across)
        weights, excess, low, high = cubic.weights[code], -32768, 10, 10
        for i in range(16):
            cubic.shares[code][i] = down[i >> 2] * across[i & 3]
            weights[i] = min(lrintf(cubic.shares[code][i] * 32768), 32767)
            excess += weights[i]
        # One of the bottom right four makes up for the rounding.
        for i in (11, 14, 15):
            low = i if weights[i] < weights[low] else low
            high = i if weights[i] > weights[high] else high
        weights[high if excess < 0 else low] -= excess
    for lane in range(LANES):
        for channels in range(1, 5):
            for i in range(2):
                first = lane // 4 * 16 % WINDOW + 2 * i * channels + lane % 4
                cubic.tap_picks[channels - 1][i][lane] = (
                    first | (first + channels) << 16 | 0x80008000U
                )


cdef inline ints cubic_sums(
    const Cubic* cubic, Py_ssize_t channels, const uint8_t** corners, Py_ssize_t stride,
    const uint8_t** weights
) noexcept nogil:
    """Interpolate LANES / 4 pixels, unclipped, from four rows of 16 bytes at their `corners`."""
    cdef ints taps, factors = splat(0), total = splat(1 << 14)
    cdef const uint8_t* places[4]
    cdef int row, half, i
    for row in range(4):
        if row % 2 == 0:
            for i in range(LANES // 4):
                places[i] = weights[i] + 8 * row
            factors = load_quarters(places)
        for i in range(LANES // 4):
            places[i] = corners[i] + row * stride
        taps = load_quarters(places)
        for half in range(2):
            total += dot_pairs(
                pick_words(taps, load(cubic.tap_picks[channels - 1][half])),
                nth_of_four(factors, row % 2 * 2 + half),
            )
    return total >> 15
