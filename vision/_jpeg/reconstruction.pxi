# From coefficients to RGB, with the roundings of libjpeg's accurate integer path: the inverse DCT
# of Loeffler, Ligtenberg and Moschytz in 13-bit constants, triangle upsampling of chroma, and
# JFIF's colour conversion in fixed point.

from libc.stdint cimport int16_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy, memset

from sporeform.vision._jpeg.intrinsics cimport (
    PARTS,
    Vector,
    add16,
    dot16,
    halve16,
    load_parts,
    multiply16,
    multiply_high16,
    narrow16,
    narrow32,
    splat,
    zip8,
    zip32,
)
from sporeform.vision._vectors cimport load, pick

cdef enum:
    # Rows are worked on in whole runs of this many pixels, so buffers have as much to spare.
    RUN = 64

# Where each coefficient, in zigzag order, lies in a block. The transform takes frequencies in the
# pairs (0, 4), (2, 6), (1, 3) and (5, 7); 128 bits hold one pair of rows, of four columns.
cdef uint8_t SLOTS[64]


cdef void lay_out_slots() noexcept:
    cdef int diagonal, i, row, column, k = 0
    cdef int[8] place = [0, 4, 2, 5, 1, 6, 3, 7]
    for diagonal in range(15):
        for i in range(max(0, diagonal - 7), min(diagonal, 7) + 1):
            row = i if diagonal % 2 else diagonal - i
            row, column = place[row], place[diagonal - row]
            SLOTS[k] = column // 4 * 32 + row // 2 * 8 + column % 4 * 2 + row % 2
            k += 1


lay_out_slots()


# One component's samples for some rows of MCUs. Image row `y` is at `y & mask`.
cdef struct Plane:
    uint8_t *samples
    Py_ssize_t stride, mask
    int left  # the image column of its first sample
    int16_t quantizer[8][8 * PARTS]  # in the order of SLOTS, repeated for each part


cdef void set_quantizer(Plane *plane, const uint8_t *steps) noexcept nogil:
    cdef int k, part
    for k in range(64):
        for part in range(PARTS):
            plane.quantizer[SLOTS[k] >> 3][8 * part + (SLOTS[k] & 7)] = steps[k]


cdef inline uint8_t *sample_at(const Plane *plane, int y, int x) noexcept nogil:
    return plane.samples + (y & plane.mask) * plane.stride + (x - plane.left)


cdef inline Vector weigh(Vector pairs, int first, int second) noexcept nogil:
    return dot16(pairs, splat(<uint32_t>second << 16 | <uint16_t>first))


cdef inline void transform(const Vector *pairs, Vector *out, int offset, int shift) noexcept nogil:
    """Eight-point inverse DCT. It rounds only at its end, so its factors are multiplied out."""
    cdef Vector total = weigh(pairs[0], 8192, 8192) + splat(offset + (1 << shift - 1))
    cdef Vector difference = weigh(pairs[0], 8192, -8192) + splat(offset + (1 << shift - 1))
    cdef Vector outer = weigh(pairs[1], 10703, 4433), inner = weigh(pairs[1], 4433, -10704)
    cdef Vector even[4]
    cdef Vector odd[4]
    cdef int i
    even[0], even[1] = total + outer, difference + inner
    even[3], even[2] = total - outer, difference - inner
    odd[0] = weigh(pairs[2], 11363, 9633) + weigh(pairs[3], 6437, 2260)
    odd[1] = weigh(pairs[2], 9633, -2259) + weigh(pairs[3], -11362, -6436)
    odd[2] = weigh(pairs[2], 6437, -11362) + weigh(pairs[3], 2261, 9633)
    odd[3] = weigh(pairs[2], 2260, -6436) + weigh(pairs[3], 9633, -11363)
    for i in range(4):
        out[i] = even[i] + odd[i] >> shift
        out[7 - i] = even[i] - odd[i] >> shift


cdef inline void shuffle32(Vector *v) noexcept nogil:
    """Riffle four vectors. Doing it twice transposes 4 by 4 elements."""
    v[0], v[1], v[2], v[3] = (
        zip32(v[0], v[2], 0), zip32(v[0], v[2], 1), zip32(v[1], v[3], 0), zip32(v[1], v[3], 1)
    )


cdef inline void shuffle8(Vector *v) noexcept nogil:
    """The same for bytes. Doing it three times transposes 8 by 8."""
    v[0], v[1], v[2], v[3] = (
        zip8(v[0], v[2], 0), zip8(v[0], v[2], 1), zip8(v[1], v[3], 0), zip8(v[1], v[3], 1)
    )


cdef bint inverse_dct(
    const Plane *plane, int16_t **blocks, uint8_t **targets, Py_ssize_t count
) noexcept nogil:
    """Turn blocks into samples, one block in each part of a vector. The lists need PARTS to spare.

    Return False if a coefficient is beyond ±4096 or a sample beyond ±512. No picture gives those,
    and there the library's result depends on where its own arithmetic overflows.
    """
    cdef Vector v[8]
    cdef Vector wide[16]
    cdef Vector quantizer, large = splat(0), bright = splat(0)
    cdef Py_ssize_t i, part, group, first, stride = plane.stride
    cdef uint32_t flags[4 * PARTS]
    cdef uint8_t *target
    for i in range(count, count + PARTS - 1):
        blocks[i], targets[i] = blocks[count - 1], targets[count - 1]
    for group in range((count + PARTS - 1) // PARTS):
        first = group * PARTS
        for i in range(8):
            memcpy(&quantizer, plane.quantizer[i], sizeof(Vector))
            v[i] = load_parts(blocks + first, 8 * i)
            large |= add16(multiply_high16(v[i], quantizer << 4), splat(0x10001))
            v[i] = multiply16(v[i], quantizer)
        transform(v, wide, 0, 11)
        transform(v + 4, wide + 8, 0, 11)
        for i in range(8):
            v[i] = narrow32(wide[i], wide[8 + i])
        for i in range(2):
            shuffle32(v)
            shuffle32(v + 4)
        transform(v, wide, 128 << 18, 18)
        transform(v + 4, wide + 8, 128 << 18, 18)
        for i in range(8):
            v[i] = narrow32(wide[i], wide[8 + i])
            bright |= add16(v[i], splat(384 * 0x10001))
        for i in range(4):
            v[i] = narrow16(v[2 * i], v[2 * i + 1])
        for i in range(3):
            shuffle8(v)
        for part in range(PARTS):
            target = targets[first + part]
            for i in range(8):
                memcpy(target + i * stride, <char *>&v[i >> 1] + 16 * part + 8 * (i & 1), 8)
    large = large & splat(~0x10001) | bright & splat(~0x3FF03FF)
    memcpy(flags, &large, sizeof(Vector))
    for i in range(1, 4 * PARTS):
        flags[0] |= flags[i]
    return flags[0] == 0


cdef inline Py_ssize_t whole_runs(Py_ssize_t count) noexcept nogil:
    return count + RUN - 1 & -RUN


cdef const uint8_t *upsample(
    const Header *header, const Plane *plane, int y, int left, int width,
    uint16_t *sums, uint8_t *out
) noexcept nogil:
    """Return chroma for `width` pixels of image row `y`, using `sums` and `out` if need be."""
    if not header.shift_x:
        return sample_at(plane, y, left)
    cdef int first = left >> 1, last = header.width - 1 >> 1, row = y >> header.shift_y, other = row
    cdef Py_ssize_t i, count = (left + width + 1 >> 1) - first
    cdef uint16_t even_bias = 4, odd_bias = 8
    if header.shift_y:
        other = min(max(row + (1 if y & 1 else -1), 0), header.height - 1 >> 1)
        even_bias, odd_bias = 8, 7
    cdef const uint8_t *near = sample_at(plane, row, first - 1)
    cdef const uint8_t *far = sample_at(plane, other, first - 1)
    if last < 2:  # the library does not interpolate images this narrow
        for i in range(2 * count):
            out[i] = near[1 + i // 2]
        return out + (left & 1)
    for i in range(whole_runs(count + 2)):
        sums[i] = 3 * near[i] + far[i]
    if first == 0:
        sums[0] = sums[1]
    if first + count > last:
        sums[count + 1] = sums[count]
    for i in range(whole_runs(count)):
        out[2 * i] = <uint16_t>(3 * sums[i + 1] + sums[i] + even_bias) >> 4
        out[2 * i + 1] = <uint16_t>(3 * sums[i + 1] + sums[i + 2] + odd_bias) >> 4
    return out + (left & 1)


# For each third of 16 RGB pixels, and each channel: which of its samples each byte is. AVX2
# picks a zero for 128.
cdef uint8_t PICKS[3][3][16 * PARTS]


cdef void lay_out_picks() noexcept:
    cdef int i, part
    memset(PICKS, 128, sizeof(PICKS))
    for i in range(48):
        for part in range(PARTS):
            PICKS[i // 16][i % 3][16 * part + i % 16] = i // 3


lay_out_picks()


cdef inline void interleave(
    const uint8_t *red, const uint8_t *green, const uint8_t *blue, uint8_t *out, Py_ssize_t count
) noexcept nogil:
    """Write whole runs of pixels. With AVX2, what the compiler makes of the plain loop is slow."""
    cdef Py_ssize_t i, third, part
    cdef Vector v
    if PARTS != 2:
        for i in range(count):
            out[3 * i], out[3 * i + 1], out[3 * i + 2] = red[i], green[i], blue[i]
        return
    for i in range(count // 32):
        for third in range(3):
            v = (
                pick(load(red + 32 * i), load(PICKS[third][0]))
                | pick(load(green + 32 * i), load(PICKS[third][1]))
                | pick(load(blue + 32 * i), load(PICKS[third][2]))
            )
            for part in range(PARTS):
                memcpy(out + 96 * i + 48 * part + 16 * third, <char *>&v + 16 * part, 16)


cdef inline Vector every16(int value) noexcept nogil:
    return splat(<uint16_t>value * 0x10001u)


cdef inline Vector scale(Vector samples, int weight) noexcept nogil:
    """Return (samples - 128) * weight / 16384, rounded, in 16 bits."""
    cdef Vector eightfold = add16(samples << 3, every16(-1024))
    return halve16(add16(multiply_high16(eightfold, every16(weight)), every16(1)))


cdef inline void convert_run(
    const uint8_t *luma, const uint8_t *blue, const uint8_t *red, uint8_t *out
) noexcept nogil:
    """Use JFIF's 1.402, -0.34414, -0.71414 and 1.772. They round every input as libjpeg's do."""
    cdef Vector rgb[3][4]
    cdef Vector halves[3][2]
    cdef Vector green[2]
    cdef Vector y, cb, cr, pairs
    cdef Py_ssize_t i, half, k, at
    for i in range(4 // PARTS):
        at = i * sizeof(Vector)
        for half in range(2):
            y = zip8(load(luma + at), splat(0), half)
            cb, cr = zip8(load(blue + at), splat(0), half), zip8(load(red + at), splat(0), half)
            for k in range(2):
                pairs = zip8(zip8(load(blue + at), load(red + at), half), splat(0), k)
                green[k] = weigh(pairs, -11277, -23401) + splat(16384 + 128 * (11277 + 23401)) >> 15
            halves[0][half] = add16(y, scale(cr, 22970))
            halves[1][half] = add16(y, narrow32(green[0], green[1]))
            halves[2][half] = add16(y, scale(cb, 29033))
        for k in range(3):
            rgb[k][i] = narrow16(halves[k][0], halves[k][1])
    interleave(<uint8_t *>rgb[0], <uint8_t *>rgb[1], <uint8_t *>rgb[2], out, RUN)


cdef void convert_colors(
    const uint8_t *luma, const uint8_t *blue, const uint8_t *red, uint8_t *out, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t run
    for run in range(whole_runs(count) // RUN):
        convert_run(luma + run * RUN, blue + run * RUN, red + run * RUN, out + 3 * run * RUN)
