"""The inner loops of the warps. Each samples a run of pixels whose sources all lie in memory.

They read up to 16 bytes past a row of sources. All but `copy_pixels` work on whole vectors of
places, and write up to `SPARE` bytes past the run.
"""

from libc.stdint cimport int32_t, uint8_t, uint32_t
from libc.string cimport memcpy

from sporeform.vision._bicubic cimport Cubic, cubic_sums
from sporeform.vision._gathers cimport (
    dot_bytes, load_neighbours, multiply_high, pack_words, quad, twice
)
from sporeform.vision._places cimport ROOM
from sporeform.vision._vectors cimport (
    LANES, SHUFFLES, WINDOW, as_words, ints, load, narrow, pick, store, store_windows, words
)


cdef enum:
    SPARE = 128


cdef struct Run:
    const uint8_t* pixels
    Py_ssize_t stride, size, count  # `size` is a pixel's bytes
    const uint32_t* offsets  # of each sample's top left source
    const int32_t* xs
    const int32_t* ys
    const double* fractions  # Pillow's: those of y lie `ROOM` after those of x


# Shuffles for uint8 pixels of one size.
cdef struct Picks:
    uint8_t packing[4 * LANES]  # each lane's first `size` bytes
    uint8_t pairing[4 * LANES]  # for `load_neighbours`


cdef inline void lay_out_picks(Picks* picks, uint8_t size) noexcept nogil:
    cdef uint8_t i, at
    for i in range(4 * LANES):
        at = i % WINDOW
        picks.packing[i] = (at * (255 // size + 1) >> 8) * (4 - size) + at & WINDOW - 1
        picks.pairing[i] = (at & ~7) + (at >> 1 & 3) + (at & 1) * size


cdef inline void store_pixels(ints v, ints packing, Py_ssize_t size, uint8_t* out) noexcept nogil:
    """Write the first `size` bytes of each lane."""
    cdef uint8_t lanes[4 * LANES]
    cdef int i
    if SHUFFLES:
        store_windows(pick(v, packing), out, WINDOW // 4 * size)
        return
    store(v, lanes)
    for i in range(LANES):
        memcpy(out + i * size, lanes + 4 * i, 4)


cdef inline void copy_each(Run r, uint8_t* out, Py_ssize_t size, Py_ssize_t moved) noexcept nogil:
    """Move `moved` bytes for each pixel but the last. The next overwrites any that are spare."""
    cdef Py_ssize_t i = 0, k
    while i + 4 < r.count:
        for k in range(4):
            memcpy(out + (i + k) * size, r.pixels + r.offsets[i + k], moved)
        i += 4
    for i in range(i, r.count):
        memcpy(out + i * size, r.pixels + r.offsets[i], size)


cdef inline void copy_pixels(Run r, uint8_t* out) noexcept nogil:
    # A constant size turns each copy into one move.
    if r.size == 1:
        copy_each(r, out, 1, 1)
    elif r.size == 2:
        copy_each(r, out, 2, 2)
    elif r.size == 3:
        copy_each(r, out, 3, 4)
    elif r.size == 4:
        copy_each(r, out, 4, 4)
    elif r.size == 8:
        copy_each(r, out, 8, 8)
    elif r.size == 12:
        copy_each(r, out, 12, 16)
    else:
        copy_each(r, out, r.size, r.size)


cdef inline void bilinear(Run r, const Picks* picks, uint8_t* out) noexcept nogil:
    """Each pixel takes four words, so a vector of places is done in two halves."""
    cdef ints pairing = load(picks.pairing), packing = load(picks.packing), across, down, weights
    cdef words top, rise
    cdef words[2] halves
    cdef const uint8_t* lower = r.pixels + r.stride
    cdef const uint32_t* offsets
    cdef Py_ssize_t vector, i
    cdef int half
    for vector in range((r.count + LANES - 1) // LANES):
        i = vector * LANES
        # The bytes 32 - f and f, twice over, where f is the fraction of x.
        across = load(r.xs + i) & 31
        across = across | across << 16
        across = (across << 8) - across + 0x200020
        down = load(r.ys + i) & 31
        down = down << 10 | down << 26
        for half in range(2):
            offsets, weights = r.offsets + i + 2 * half, twice(across, half)
            top = dot_bytes(load_neighbours(r.pixels, offsets, r.size, pairing), weights)
            rise = dot_bytes(load_neighbours(lower, offsets, r.size, pairing), weights) - top
            # This equals (32 * top + rise * fraction + 512) >> 10, and stays within 16 bits.
            halves[half] = (top + multiply_high(rise + rise, as_words(twice(down, half))) + 16) >> 5
        store_pixels(pack_words(halves[0], halves[1]), packing, r.size, out + i * r.size)


cdef inline Py_ssize_t fraction_code(Run r, Py_ssize_t i) noexcept nogil:
    return (r.ys[i] & 31) * 32 + (r.xs[i] & 31)


cdef inline void bicubic(
    Run r, const Cubic* cubic, const Picks* picks, uint8_t* out
) noexcept nogil:
    cdef uint8_t pixels[4 * ROOM]
    cdef int32_t codes[ROOM]
    cdef const uint8_t* corners[4]
    cdef const uint8_t* weights[4]
    cdef Py_ssize_t group, i, k, vectors = (r.count + LANES - 1) // LANES
    for i in range(vectors * LANES):
        codes[i] = fraction_code(r, i)
    for group in range(4 * vectors):
        for k in range(LANES // 4):
            i = group * (LANES // 4) + k
            corners[k], weights[k] = r.pixels + r.offsets[i], <uint8_t*>cubic.weights[codes[i]]
        narrow(cubic_sums(cubic, r.size, corners, r.stride, weights), pixels + group * LANES)
    for i in range(vectors):
        store_pixels(
            load(pixels + 4 * i * LANES), load(picks.packing), r.size, out + i * LANES * r.size
        )


cdef inline quad pixel_at(const uint8_t* place) noexcept nogil:
    """Read four channels. In the output, the next pixel overwrites any that are spare."""
    return (<const quad*>place)[0]


cdef inline void bilinear_floats(Run r, uint8_t* out) noexcept nogil:
    cdef float weights[4][ROOM]
    cdef float right, lower, one = 1, step = 1.0 / 32
    cdef const uint8_t* corner
    cdef Py_ssize_t i
    for i in range(r.count):
        right, lower = (r.xs[i] & 31) * step, (r.ys[i] & 31) * step
        weights[0][i], weights[1][i] = (one - lower) * (one - right), (one - lower) * right
        weights[2][i], weights[3][i] = lower * (one - right), lower * right
    for i in range(r.count):
        corner = r.pixels + r.offsets[i]
        (<quad*>(out + i * r.size))[0] = (
            pixel_at(corner) * weights[0][i] + pixel_at(corner + r.size) * weights[1][i]
            + pixel_at(corner + r.stride) * weights[2][i]
            + pixel_at(corner + r.stride + r.size) * weights[3][i]
        )


cdef inline void bicubic_floats(Run r, const Cubic* cubic, uint8_t* out) noexcept nogil:
    cdef quad[4] rows
    cdef const float* weights
    cdef const uint8_t* row
    cdef Py_ssize_t i, y
    for i in range(r.count):
        for y in range(4):
            row = r.pixels + r.offsets[i] + y * r.stride
            weights = &cubic.shares[fraction_code(r, i)][4 * y]
            rows[y] = (
                pixel_at(row) * weights[0] + pixel_at(row + r.size) * weights[1]
                + pixel_at(row + 2 * r.size) * weights[2] + pixel_at(row + 3 * r.size) * weights[3]
            )
        (<quad*>(out + i * r.size))[0] = rows[0] + rows[1] + rows[2] + rows[3]


ctypedef fused level:
    int
    double


cdef inline double curve(int taps, level a, level b, level c, level d, double t) noexcept nogil:
    """Go a share `t` from a to b or, with four taps, from b to c by Keys's cubic for a = -1."""
    if taps == 2:
        return a + (b - a) * t
    return b + t * ((c - a) + t * ((2 * (a - b) + c - d) + t * (b - a - c + d)))


cdef inline void line_up(
    Run r, Py_ssize_t first, Py_ssize_t count, int taps, int groups, uint32_t[4][4][64] out
) noexcept nogil:
    """Copy the sources of up to 64 samples: by row, group of four bytes, and sample."""
    cdef Py_ssize_t i, y, k
    for i in range(count):
        for y in range(taps):
            for k in range(groups):
                memcpy(&out[y][k][i], r.pixels + r.offsets[first + i] + y * r.stride + 4 * k, 4)


cdef inline void as_pillow(Run r, int taps, const Picks* picks, uint8_t* out) noexcept nogil:
    """Interpolate in float64, and truncate. Sources are first lined up, so that loops vectorise."""
    cdef uint32_t sources[4][4][64]
    cdef int32_t pixels[64]
    cdef int[4] levels = [0, 0, 0, 0]
    cdef double[4] rows = [0, 0, 0, 0]
    cdef Py_ssize_t done = 0, count, i
    cdef int y, k, channel, at, value, size = r.size
    while done < r.count:
        # Whole vectors leave the loops no slow ends.
        count = min((r.count - done + LANES - 1) // LANES * LANES, 64)
        if size == 1:
            line_up(r, done, count, taps, 1, sources)
        elif size == 3:
            line_up(r, done, count, taps, (3 * taps + 3) // 4, sources)
        else:
            line_up(r, done, count, taps, taps, sources)
        for i in range(64):
            pixels[i] = 0
        for channel in range(size):
            for i in range(count):
                for y in range(taps):
                    for k in range(taps):
                        at = k * size + channel
                        levels[k] = sources[y][at >> 2][i] >> 8 * (at & 3) & 255
                    rows[y] = curve(
                        taps, levels[0], levels[1], levels[2], levels[3], r.fractions[done + i]
                    )
                value = <int>curve(
                    taps, rows[0], rows[1], rows[2], rows[3], r.fractions[ROOM + done + i]
                )
                pixels[i] |= <uint32_t>min(max(value, 0), 255) << 8 * channel
        for i in range(count // LANES):
            store_pixels(
                load(pixels + i * LANES), load(picks.packing), size, out + (done + i * LANES) * size
            )
        done += count
