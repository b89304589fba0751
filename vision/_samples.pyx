# sporeform: cpu-variants
"""Turn the samples that image files store into pixels: predictions, palettes and inks.

PNG predicts a byte from those to its left and above (ISO 15948, section 9), so no two bytes of a
row can be done at once. Instead each lane of a vector takes a row, one pixel behind the row above:

    time     0  1  2  3
    lane 0   a0 a1 a2 a3    b1 needs b0 and a1, which are one pixel old, and a0, which is two
    lane 1      b0 b1 b2
"""

cimport numpy as cnp
from libc.stdint cimport uint8_t, uint16_t
from libc.string cimport memcpy, memset

cnp.import_array()

cdef extern from *:
    """
    typedef unsigned char png_lanes __attribute__((vector_size(16)));
    #define png_at_most(a, b) ((png_lanes)((a) <= (b)))
    #ifdef __SSE2__
    #include <emmintrin.h>
    #define PNG_BOTH(name, a, b) ((png_lanes)_mm_##name((__m128i)(a), (__m128i)(b)))
    #define png_least(a, b) PNG_BOTH(min_epu8, a, b)
    #define png_most(a, b) PNG_BOTH(max_epu8, a, b)
    #define png_zip(a, b, high) \\
        ((high) ? PNG_BOTH(unpackhi_epi8, a, b) : PNG_BOTH(unpacklo_epi8, a, b))
    #define png_push(v, first) \\
        PNG_BOTH(or_si128, _mm_slli_si128((__m128i)(v), 1), _mm_cvtsi32_si128(first))
    #else
    #define PNG_EACH(x) ({ png_lanes all; for (int n = 0; n < 16; n++) all[n] = (x); all; })
    #define png_least(a, b) ((b) ^ (((a) ^ (b)) & png_at_most(a, b)))
    #define png_most(a, b) ((a) ^ (b) ^ png_least(a, b))
    #define png_zip(a, b, high) PNG_EACH((n & 1 ? (b) : (a))[n / 2 + 8 * (high)])
    #define png_push(v, first) PNG_EACH(n ? (v)[n - 1] : (first))
    #endif
    """
    # Sixteen unsigned bytes. C's operators work on them.
    ctypedef int lanes "png_lanes"
    lanes at_most "png_at_most"(lanes a, lanes b) nogil
    lanes least "png_least"(lanes a, lanes b) nogil
    lanes most "png_most"(lanes a, lanes b) nogil
    # Interleave the low or the high halves.
    lanes zip8 "png_zip"(lanes a, lanes b, int high) nogil
    # Move each byte to the next lane.
    lanes push "png_push"(lanes v, uint8_t first) nogil

cdef enum:
    NONE, SUB, UP, AVERAGE, PAETH
cdef enum:
    LANES = 16


# For each lane, all ones if its row's filter reads that neighbour, and if it takes their mean.
cdef struct Filters:
    lanes left, above, corner, mean


cdef inline lanes choose(lanes mask, lanes yes, lanes no) noexcept nogil:
    return no ^ ((yes ^ no) & mask)


cdef inline lanes distance(lanes a, lanes b) noexcept nogil:
    return most(a, b) - least(a, b)


cdef inline lanes predict(
    const Filters* uses, lanes left, lanes above, lanes corner
) noexcept nogil:
    """Paeth's is the first neighbour that is nearest to left + above - corner.

    With zeros for the neighbours that they do not read, it serves as NONE, SUB and UP too.
    """
    left, above, corner = left & uses.left, above & uses.above, corner & uses.corner
    cdef lanes to_left = distance(above, corner), to_above = distance(left, corner)
    cdef lanes nearest = least(to_left, to_above)
    # The corner can win only if it lies between the other two.
    cdef lanes is_between = at_most(left, corner) ^ at_most(above, corner)
    cdef lanes corner_wins = is_between & ~at_most(nearest, distance(to_left, to_above))
    cdef lanes side = choose(at_most(to_left, to_above), left, above)
    cdef lanes mean = (left & above) + ((left ^ above) >> 1)
    return choose(uses.mean, mean, choose(corner_wins, corner, side))


cdef inline void transpose(lanes* tile) noexcept nogil:
    cdef lanes before[LANES]
    cdef int _, i
    for _ in range(4):
        for i in range(LANES):
            before[i] = tile[i]
        for i in range(LANES // 2):
            tile[2 * i] = zip8(before[i], before[i + LANES // 2], 0)
            tile[2 * i + 1] = zip8(before[i], before[i + LANES // 2], 1)


cdef inline void load(lanes* v, const uint8_t* row, Py_ssize_t x, Py_ssize_t length) noexcept nogil:
    """Read a row from byte `x` on, with zeros outside it."""
    cdef Py_ssize_t start = max(x, 0), end = min(x + LANES, length)
    if end - start == LANES:
        memcpy(v, row + x, LANES)
        return
    memset(v, 0, LANES)
    if start < end:
        memcpy(<uint8_t*>v + (start - x), row + start, end - start)


cdef inline void store(lanes* v, uint8_t* row, Py_ssize_t x, Py_ssize_t length) noexcept nogil:
    cdef Py_ssize_t start = max(x, 0), end = min(x + LANES, length)
    if end - start == LANES:
        memcpy(row + x, v, LANES)
    elif start < end:
        memcpy(row + start, <uint8_t*>v + (start - x), end - start)


cdef bint unfilter_band(
    const uint8_t* src, uint8_t* out, bint is_top, Py_ssize_t rows, Py_ssize_t length,
    Py_ssize_t step
) noexcept nogil:
    """Do up to `LANES` rows of `length` bytes, each of which follows its filter's number."""
    cdef Filters uses
    cdef lanes tile[LANES]
    cdef lanes done[LANES]  # the latest results, and the bytes above them
    cdef lanes aboves[LANES]
    cdef lanes row_above, left
    cdef Py_ssize_t y, i, t, nth, last
    cdef uint8_t method, highest = NONE
    memset(&uses, 0, sizeof(uses))
    for y in range(rows):
        method = src[y * (length + 1)]
        highest = max(highest, method)
        (<uint8_t*>&uses.left)[y] = -(method not in (NONE, UP))
        (<uint8_t*>&uses.above)[y] = -(method not in (NONE, SUB))
        (<uint8_t*>&uses.corner)[y] = -(method == PAETH)
        (<uint8_t*>&uses.mean)[y] = -(method == AVERAGE)
    if highest == NONE:
        for y in range(rows):
            memcpy(out + y * length, src + y * (length + 1) + 1, length)
        return True
    memset(done, 0, sizeof(done))
    memset(aboves, 0, sizeof(aboves))
    memset(tile, 0, sizeof(tile))
    for nth in range((length + (rows - 1) * step + LANES - 1) // LANES):
        t = nth * LANES
        load(&row_above, out if is_top else out - length, t, 0 if is_top else length)
        for y in range(rows):
            load(tile + y, src + y * (length + 1) + 1, t - y * step, length)
        transpose(tile)
        for i in range(LANES):
            last = i - step & LANES - 1
            left = done[last]
            aboves[i] = push(left, (<uint8_t*>&row_above)[i])
            tile[i] = tile[i] + predict(&uses, left, aboves[i], aboves[last])
            done[i] = tile[i]
        transpose(tile)
        for y in range(rows):
            store(tile + y, out + y * length, t - y * step, length)
    return highest <= PAETH


cdef uint8_t* start_of(cnp.ndarray samples) except NULL:
    if samples.ndim != 3 or cnp.PyArray_TYPE(samples) != cnp.NPY_UINT8:
        raise ValueError("expected uint8 samples with three axes")
    if not cnp.PyArray_ISCARRAY(samples) or not cnp.PyArray_SIZE(samples):
        raise ValueError("expected some samples, contiguous and writable")
    return <uint8_t*>samples.data


def unfilter(bytes stream not None, cnp.ndarray samples not None, Py_ssize_t top):
    cdef uint8_t* out = start_of(samples)
    cdef const uint8_t* src = stream
    cdef Py_ssize_t step = samples.shape[2], length = samples.shape[1] * step
    cdef Py_ssize_t y = 0, rows = len(stream) // (length + 1)
    cdef bint known = True
    if step >= LANES or not 0 <= top <= samples.shape[0] - rows:
        raise ValueError("the rows do not fit these samples")
    with nogil:
        while known and y < rows:
            known = unfilter_band(
                src + y * (length + 1), out + (top + y) * length, top + y == 0,
                min(rows - y, LANES), length, step
            )
            y += LANES
    return known


cdef inline void add_up_row(uint8_t* row, Py_ssize_t length, Py_ssize_t step) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(step, length):
        row[i] += row[i - step]


def add_up(cnp.ndarray samples not None):
    cdef uint8_t* first = start_of(samples)
    cdef Py_ssize_t y, step = samples.shape[2], length = samples.shape[1] * step
    with nogil:
        for y in range(samples.shape[0]):
            # A constant keeps the sums in registers.
            if step == 3:
                add_up_row(first + y * length, length, 3)
            else:
                add_up_row(first + y * length, length, step)


def weigh_by_alpha(cnp.ndarray samples not None):
    cdef uint8_t* rgba = start_of(samples)
    cdef Py_ssize_t i, c, count = cnp.PyArray_SIZE(samples) // 4
    with nogil:
        for i in range(count):
            for c in range(3):
                rgba[4 * i + c] = <unsigned short>(rgba[4 * i + c] * rgba[4 * i + 3] + 127) // 255


cdef cnp.ndarray new_pixels(Py_ssize_t height, Py_ssize_t width, Py_ssize_t channels):
    cdef cnp.npy_intp[3] shape = [height, width, channels]
    return cnp.PyArray_EMPTY(3, shape, cnp.NPY_UINT8, 0)


cdef inline Py_ssize_t sample_at(const uint8_t* row, Py_ssize_t x, int depth) noexcept nogil:
    if depth == 8:
        return row[x]
    return row[x * depth >> 3] >> (8 - depth - (x * depth & 7)) & (1 << depth) - 1


def look_up(
    cnp.ndarray samples not None, int depth, bytes table not None, int channels, Py_ssize_t width
):
    cdef const uint8_t* row = start_of(samples)
    cdef Py_ssize_t _, x, rows = samples.shape[0], length = samples.shape[1] * samples.shape[2]
    if depth not in (1, 2, 4, 8) or not 0 < width <= 8 * length // depth or not 0 < channels <= 4:
        raise ValueError("the rows do not hold such samples")
    cdef uint8_t[1024] entries
    memset(entries, 0, 1024)
    memcpy(entries, <const char*>table, min(len(table), 1024))
    cdef cnp.ndarray pixels = new_pixels(rows, width, channels)
    cdef uint8_t* out = <uint8_t*>pixels.data
    # Four bytes are copied for each of these pixels, and the next ones overwrite any excess.
    cdef Py_ssize_t inner = max(width - 3 // channels, 0)
    with nogil:
        for _ in range(rows):
            for x in range(inner):
                memcpy(out + x * channels, &entries[sample_at(row, x, depth) * channels], 4)
            for x in range(inner, width):
                memcpy(out + x * channels, &entries[sample_at(row, x, depth) * channels], channels)
            row, out = row + length, out + width * channels
    return pixels


def mix_inks(cnp.ndarray cmyk not None, bint inverted):
    cdef const uint8_t* src = start_of(cmyk)
    if cmyk.shape[2] != 4:
        raise ValueError("expected four inks")
    cdef cnp.ndarray pixels = new_pixels(cmyk.shape[0], cmyk.shape[1], 3)
    cdef uint8_t* out = <uint8_t*>pixels.data
    cdef uint8_t flip = 0 if inverted else 255
    cdef uint16_t light, full = 255
    cdef Py_ssize_t i, c, count = cmyk.shape[0] * cmyk.shape[1]
    with nogil:
        for i in range(count):
            for c in range(3):
                light = <uint8_t>(src[4 * i + c] ^ flip) * <uint8_t>(src[4 * i + 3] ^ flip)
                out[3 * i + c] = light // full
    return pixels
