"""Turn a PNG file's inflated rows into samples (ISO 15948, sections 7 and 9)."""

from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memcpy

import numpy as np

cdef extern from *:
    """
    typedef short png_lanes __attribute__((vector_size(16)));
    typedef unsigned char png_bytes __attribute__((vector_size(8)));
    #define png_less(a, b) ((a) < (b))
    #ifdef __SSE2__
    #include <emmintrin.h>
    #define png_load(p) \\
        ((png_lanes)_mm_unpacklo_epi8(_mm_loadl_epi64((const __m128i*)(p)), _mm_setzero_si128()))
    #define png_store(p, v) \\
        _mm_storel_epi64((__m128i*)(p), _mm_packus_epi16((__m128i)(v), (__m128i)(v)))
    #else
    static inline png_lanes png_load(const unsigned char* p) {
        png_bytes v; memcpy(&v, p, 8); return __builtin_convertvector(v, png_lanes);
    }
    static inline void png_store(unsigned char* p, png_lanes v) {
        png_bytes b = __builtin_convertvector(v, png_bytes); memcpy(p, &b, 8);
    }
    #endif
    """
    # Eight 16-bit lanes, which hold one pixel's bytes and whatever follows them.
    ctypedef int lanes "png_lanes"
    lanes load "png_load"(const uint8_t* eight) nogil
    void store "png_store"(uint8_t* eight, lanes value) nogil
    lanes less "png_less"(lanes a, lanes b) nogil

cdef enum:
    NONE, SUB, UP, AVERAGE, PAETH
    # Loads and stores reach this far past a row's end.
    SLACK = 8


cdef inline lanes choose(lanes mask, lanes yes, lanes no) noexcept nogil:
    return no ^ ((yes ^ no) & mask)


cdef inline lanes paeth(lanes left, lanes above, lanes corner) noexcept nogil:
    """Pick the neighbour nearest to left + above - corner, preferring them in that order."""
    cdef lanes rising = less(left, above)
    cdef lanes low = choose(rising, left, above), high = choose(rising, above, left)
    cdef lanes mirror = corner + corner + corner - above - left
    return choose(less(low, mirror), choose(less(mirror, high), corner, low), high)


cdef bint unfilter_row(
    int method, const uint8_t* src, const uint8_t* up, uint8_t* out,
    Py_ssize_t length, Py_ssize_t step
) noexcept nogil:
    cdef Py_ssize_t x = 0
    cdef lanes left = load(src) & 0, above
    cdef lanes corner = left
    if method == NONE:
        memcpy(out, src, length)
    elif method == UP:
        for x in range(length):
            out[x] = src[x] + up[x]
    elif method == SUB:
        while x < length:
            left = (load(src + x) + left) & 255
            store(out + x, left)
            x += step
    elif method == AVERAGE:
        while x < length:
            left = (load(src + x) + ((left + load(up + x)) >> 1)) & 255
            store(out + x, left)
            x += step
    elif method == PAETH:
        while x < length:
            above = load(up + x)
            left = (load(src + x) + paeth(left, above, corner)) & 255
            store(out + x, left)
            corner = above
            x += step
    return method <= PAETH


def unfilter(const uint8_t[::1] src, Py_ssize_t rows, Py_ssize_t row_bytes, Py_ssize_t step):
    """Undo each row's prediction from the bytes `step` back. Return None for an unknown filter."""
    if min(rows, row_bytes, step) < 1 or step > SLACK or src.shape[0] != rows * (row_bytes + 1):
        raise ValueError("src does not hold such rows")
    samples = np.empty(rows * row_bytes + SLACK, np.uint8)
    cdef uint8_t[::1] out = samples, spare = np.zeros(2 * (row_bytes + SLACK), np.uint8)
    cdef const uint8_t* up = &spare[row_bytes + SLACK]
    cdef const uint8_t* row
    cdef Py_ssize_t y, start
    cdef bint known = True
    with nogil:
        for y in range(rows):
            start = y * (row_bytes + 1)
            row = &src[start + 1]
            if start + 1 + row_bytes + SLACK > src.shape[0]:
                row = <uint8_t*>memcpy(&spare[0], row, row_bytes)
            known &= unfilter_row(src[start], row, up, &out[y * row_bytes], row_bytes, step)
            up = &out[y * row_bytes]
    return samples[:rows * row_bytes].reshape(rows, row_bytes) if known else None


def look_up(const uint8_t[:, ::1] src, int depth, const uint8_t[:, :] table, Py_ssize_t width):
    """Replace each sample of `depth` bits with its row of `table`; one with no row is black."""
    cdef Py_ssize_t rows = src.shape[0], channels = table.shape[1], y, x
    if depth not in (1, 2, 4, 8) or not 0 < width * depth <= 8 * src.shape[1] or channels > 4:
        raise ValueError("src does not hold such samples")
    cdef uint32_t[256] entries
    for y in range(256):
        for x in range(4):
            (<uint8_t*>&entries[y])[x] = table[y, x] if y < table.shape[0] and x < channels else 0
    pixels = np.empty(rows * width * channels + SLACK, np.uint8)
    cdef uint8_t[::1] out = pixels
    cdef uint8_t* target = &out[0]
    cdef const uint8_t* row
    cdef int sample
    with nogil:
        for y in range(rows):
            row = &src[y, 0]
            for x in range(width):
                if depth == 8:
                    sample = row[x]
                else:
                    sample = row[x * depth >> 3] >> (8 - depth - (x * depth & 7)) & (1 << depth) - 1
                memcpy(target, &entries[sample], 4)
                target += channels
    return pixels[:rows * width * channels].reshape(rows, width, channels)
