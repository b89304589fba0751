"""Turn a PNG file's inflated rows into samples (ISO 15948, sections 7 and 9)."""

cimport numpy as cnp
from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memset

cnp.import_array()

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


cdef cnp.ndarray with_slack(Py_ssize_t rows, Py_ssize_t width, Py_ssize_t channels):
    """Return an empty uint8 array of that shape, which `SLACK` spare bytes follow."""
    cdef cnp.npy_intp[3] shape = [rows, width, channels]
    cdef cnp.npy_intp size = rows * width * channels + SLACK
    cdef cnp.ndarray memory = cnp.PyArray_EMPTY(1, &size, cnp.NPY_UINT8, 0)
    cdef cnp.ndarray array = cnp.PyArray_SimpleNewFromData(3, shape, cnp.NPY_UINT8, memory.data)
    cnp.set_array_base(array, memory)
    return array


def unfilter(bytes stream, Py_ssize_t start, Py_ssize_t rows, Py_ssize_t groups, Py_ssize_t step):
    cdef Py_ssize_t row_bytes = groups * step
    if min(rows, groups, step, start + 1) < 1 or step > SLACK:
        raise ValueError("expected a size, and pixels of up to 8 bytes")
    if len(stream) < start + rows * (row_bytes + 1):
        raise ValueError("the stream does not hold such rows")
    cdef const uint8_t* src = stream
    cdef const uint8_t* end = src + len(stream)
    cdef cnp.ndarray samples = with_slack(rows, groups, step)
    cdef bytearray scratch = bytearray(2 * (row_bytes + SLACK))
    cdef uint8_t* spare = scratch
    cdef uint8_t* out = <uint8_t*>samples.data
    cdef const uint8_t* up = spare + row_bytes + SLACK
    cdef const uint8_t* row
    cdef bint known = True
    cdef Py_ssize_t _
    with nogil:
        src += start
        for _ in range(rows):
            row = src + 1
            if end - row < row_bytes + SLACK:
                row = <uint8_t*>memcpy(spare, row, row_bytes)
            known &= unfilter_row(src[0], row, up, out, row_bytes, step)
            src, up, out = src + 1 + row_bytes, out, out + row_bytes
    return samples if known else None


def look_up(cnp.ndarray samples, int depth, bytes table, int channels, Py_ssize_t width):
    if not (
        samples.ndim == 3 and cnp.PyArray_ISCARRAY_RO(samples) and depth in (1, 2, 4, 8)
        and 0 < width * depth <= 8 * samples.shape[1] * samples.shape[2] and 0 < channels <= 4
    ):
        raise ValueError("expected contiguous rows of such samples")
    cdef Py_ssize_t rows = samples.shape[0], row_bytes = samples.shape[1] * samples.shape[2], x
    # Four bytes are copied for each pixel, and the next pixel overwrites any excess.
    cdef uint8_t[1024] entries
    memset(entries, 0, 1024)
    memcpy(entries, <const char*>table, min(len(table), 1024))
    cdef cnp.ndarray pixels = with_slack(rows, width, channels)
    cdef uint8_t* target = <uint8_t*>pixels.data
    cdef const uint8_t* row = <uint8_t*>samples.data
    cdef int sample
    cdef Py_ssize_t _
    with nogil:
        for _ in range(rows):
            for x in range(width):
                if depth == 8:
                    sample = row[x]
                else:
                    sample = row[x * depth >> 3] >> (8 - depth - (x * depth & 7)) & (1 << depth) - 1
                memcpy(target, &entries[sample * channels], 4)
                target += channels
            row += row_bytes
    return pixels
