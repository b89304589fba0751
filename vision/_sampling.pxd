"""Read an image at the fixed-point positions that a warp gives, with a constant border."""

from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memcpy

from sporeform.vision._bicubic cimport Cubic, cubic_sums
from sporeform.vision._gathers cimport (
    dot_bytes, gather, gather_pairs, pick_from_patch, store_quarters
)
from sporeform.vision._vectors cimport (
    LANES, WINDOW, any_set, below, dot_pairs, ints, least, load, narrow, pick, prefetch, shift_down,
    splat, store, store_windows
)


cdef enum:
    STRIP = 256  # output columns done at a time, so that their sources stay in cache
    FRACTION_BITS = 5  # interpolated samples lie on a grid of 1/32 pixel


# Where the pixels of an output row come from. The arrays run on to a whole number of vectors.
cdef struct Places:
    const int32_t* xs
    const int32_t* ys
    Py_ssize_t count


cdef struct Source:
    const uint8_t* pixels
    const uint8_t* fill
    Py_ssize_t stride, pixel_bytes
    int degree  # of the interpolation: 0, 1 or 3
    bint is_float  # whether float32 pixels are interpolated
    const Cubic* cubic
    int height, width
    Py_ssize_t frame_bytes
    int32_t last_word  # the last offset from which four bytes can be read; -1 for wider pixels
    int32_t pair_limit  # below this offset, eight bytes can be read there and one row down
    int32_t fill_word
    uint8_t fill_row[16]
    uint8_t packing[4 * LANES]  # picks each lane's first `pixel_bytes`


cdef inline ints fetch(const Source* s, ints offsets, ints inside) noexcept nogil:
    """Return the pixel at each offset, or the fill, in the low bytes of a lane."""
    cdef ints wanted = offsets & inside
    cdef ints safe = least(wanted, splat(s.last_word))
    cdef ints found = shift_down(gather(s.pixels, safe), (wanted - safe) << 3)
    return (found & inside) | (splat(s.fill_word) & ~inside)


cdef inline ints nearest(const Source* s, ints x, ints y) noexcept nogil:
    cdef ints inside = below(x, s.width) & below(y, s.height)
    if not any_set(inside):
        return splat(s.fill_word)
    return fetch(s, (y & inside) * <int>s.stride + (x & inside) * <int>s.pixel_bytes, inside)


cdef inline ints bilinear(const Source* s, ints fine_x, ints fine_y) noexcept nogil:
    cdef ints x = fine_x >> <int>FRACTION_BITS, y = fine_y >> <int>FRACTION_BITS
    cdef ints near = below(x + 1, s.width + 1) & below(y + 1, s.height + 1)
    if not any_set(near):
        return splat(s.fill_word)
    cdef int right = s.pixel_bytes, down = s.stride
    cdef ints at = (y & near) * down + (x & near) * right
    cdef ints a, b, c, d, left_in, right_in, top_in, bottom_in
    if any_set(~(below(x, s.width - 1) & below(y, s.height - 1) & below(at, s.pair_limit))):
        left_in, right_in = below(x, s.width), below(x + 1, s.width)
        top_in, bottom_in = below(y, s.height), below(y + 1, s.height)
        a, b = fetch(s, at, left_in & top_in), fetch(s, at + right, right_in & top_in)
        c = fetch(s, at + down, left_in & bottom_in)
        d = fetch(s, at + down + right, right_in & bottom_in)
    elif right <= 2:
        a, c = gather(s.pixels, at), gather(s.pixels + down, at)
        b = a >> <int>(8 * right)
        d = c >> <int>(8 * right)
    else:
        gather_pairs(s.pixels, at, &a, &b)
        gather_pairs(s.pixels + down, at, &c, &d)
        if right == 3:
            b = b << 8 | a >> 24 & 255
            d = d << 8 | c >> 24 & 255
    cdef ints across = fine_x & 31, lower = fine_y & 31
    cdef ints row_weights = (32 - lower) | (lower << 16)
    cdef ints out = blend(a, b, c, d, across, row_weights)
    if right > 1:
        out |= blend(a >> 8, b >> 8, c >> 8, d >> 8, across, row_weights) << 8
    return out


cdef inline ints blend(
    ints a, ints b, ints c, ints d, ints across, ints row_weights
) noexcept nogil:
    """Interpolate bytes 0 and 2 of the corners a, b (above) and c, d (below)."""
    cdef ints top = (a & 0xFF00FF) * (32 - across) + (b & 0xFF00FF) * across
    cdef ints bottom = (c & 0xFF00FF) * (32 - across) + (d & 0xFF00FF) * across
    cdef ints first = dot_pairs((top & 0xFFFF) | (bottom << 16), row_weights)
    cdef ints third = dot_pairs((top >> 16) | (bottom & ~0xFFFF), row_weights)
    return ((first + 512) >> 10) | ((third + 512) >> 10 << 16)


cdef inline void copy_patch(const Source* s, int left, int top, uint8_t* patch) noexcept nogil:
    """Copy four by four pixels, some of which lie outside, into rows of 16 bytes."""
    cdef Py_ssize_t y, i, first = max(-left, 0) * s.pixel_bytes
    cdef const uint8_t* row
    for y in range(4):
        memcpy(patch + 16 * y, s.fill_row, 16)
        if 0 <= top + y < s.height:
            row = s.pixels + (top + y) * s.stride + left * s.pixel_bytes
            for i in range(first, min(s.width - left, 4) * s.pixel_bytes):
                patch[16 * y + i] = row[i]


cdef inline void bicubic_row(const Source* s, Places places, uint8_t* out) noexcept nogil:
    """Write a row of pixels, four bytes apart."""
    cdef uint8_t patches[4][64]
    cdef const uint8_t* corners[4]
    cdef const uint8_t* weights[4]
    cdef Py_ssize_t strides[4]
    cdef Py_ssize_t group, i, at, stride = s.stride, size = s.pixel_bytes
    cdef Py_ssize_t last_corner = s.last_word - 12 - 3 * stride
    cdef int x, y, left, top, width = s.width, height = s.height
    cdef unsigned int lefts = max(width - 3, 0), tops = max(height - 3, 0)
    for group in range((places.count + LANES - 1) // LANES * 4):
        for i in range(LANES // 4):
            x, y = places.xs[group * (LANES // 4) + i], places.ys[group * (LANES // 4) + i]
            left, top = (x >> FRACTION_BITS) - 1, (y >> FRACTION_BITS) - 1
            weights[i] = <uint8_t*>s.cubic.weights[(y & 31) * 32 + (x & 31)]
            at = top * stride + left * size
            if <unsigned int>left < lefts and <unsigned int>top < tops and at <= last_corner:
                corners[i], strides[i] = s.pixels + at, stride
            elif -4 < left < width and -4 < top < height:
                copy_patch(s, left, top, patches[i])
                corners[i], strides[i] = patches[i], 16
            else:
                corners[i] = <uint8_t*>s.fill_row
                strides[i] = 0
        narrow(cubic_sums(s.cubic, size, corners, strides, weights), out + group * LANES)


cdef inline void sample_words(const Source* source, Places places, uint8_t* out) noexcept nogil:
    """Write a row of pixels that have at most four bytes."""
    cdef Source s = source[0]
    cdef uint8_t spare[8 * LANES]
    cdef Py_ssize_t vector, i, size = places.count * s.pixel_bytes, done
    cdef Py_ssize_t step = WINDOW // 4 * s.pixel_bytes
    cdef ints pixels, packing = load(source.packing)
    cdef uint8_t cubic[4 * STRIP]
    if s.degree == 3:
        bicubic_row(source, places, cubic)
    for vector in range((places.count + LANES - 1) // LANES):
        i = vector * LANES
        if s.degree == 3:
            pixels = load(cubic + 4 * i)
        elif s.degree:
            pixels = bilinear(&s, load(&places.xs[i]), load(&places.ys[i]))
        else:
            pixels = nearest(&s, load(&places.xs[i]), load(&places.ys[i]))
        done = i * s.pixel_bytes
        if LANES == 4 and done + 4 * LANES <= size:
            # Without a shuffle of bytes, each pixel overwrites what the one before has to spare.
            store(pixels, spare)
            for i in range(LANES):
                memcpy(out + done + i * s.pixel_bytes, spare + 4 * i, 4)
        elif done + 4 * LANES <= size:
            store_windows(pick(pixels, packing), out + done, step)
        else:
            store_windows(pick(pixels, packing), spare, step)
            memcpy(out + done, spare, min(size - done, LANES * s.pixel_bytes))


cdef inline void copy_nearest(
    const Source* s, Places places, uint8_t* out, Py_ssize_t size
) noexcept nogil:
    cdef Py_ssize_t i
    cdef const uint8_t* pixel
    for i in range(places.count):
        pixel = s.fill
        if 0 <= places.xs[i] < s.width and 0 <= places.ys[i] < s.height:
            pixel = s.pixels + places.ys[i] * s.stride + places.xs[i] * size
        memcpy(out + i * size, pixel, size)


cdef inline ints from_patch(
    const uint8_t* patch, Py_ssize_t stride, int size, ints at, ints fine_x, ints fine_y
) noexcept nogil:
    """Do as `bilinear`, for pixels whose first corner lies `at` bytes into a patch."""
    cdef ints across = ((fine_x & 31) * 255 + 32) * 0x10001, down = (fine_y & 31) * 0xFFFF + 32
    cdef ints corners = at * 0x01010101 + (size * 0x01000100 + 0x20200000), out = splat(0), four
    cdef int channel
    for channel in range(size):
        four = pick_from_patch(patch, stride, corners + channel * 0x01010101)
        out |= (dot_pairs(dot_bytes(four, across), down) + 512) >> 10 << <int>(8 * channel)
    return out


cdef inline Py_ssize_t least_corner(const int32_t* tile) noexcept nogil:
    """Return the lane of the corner with the least value."""
    return 3 * (tile[3] < tile[0]) + 12 * (tile[12] < tile[0])


cdef inline void sample_tiles(
    const Source* source, Places places, uint8_t* out, Py_ssize_t out_stride, int size, int degree
) noexcept nogil:
    """Write four rows, whose places come in tiles of 16 lanes, with `size` bytes a pixel.

    Four by four pixels mostly come from one small patch, and a shuffle beats a gather.
    """
    cdef Source s = source[0]
    cdef uint8_t rows[4][4 * STRIP + 16]
    cdef uint8_t picks[64]
    cdef Py_ssize_t tile, row, at, last_patch = s.frame_bytes - 7 * s.stride - 32
    cdef int bits = FRACTION_BITS * degree, left, top
    cdef ints fine_x, fine_y, x, y, fits, pixels
    for row in range(4):
        memcpy(picks + 16 * row, source.packing + 4 * size * row, 16)
    cdef ints packing = load(picks)
    cdef const int32_t* lefts = places.xs + least_corner(places.xs)
    cdef const int32_t* tops = places.ys + least_corner(places.ys)
    # The way from one tile's patch to that of the tile 12 rows down.
    cdef Py_ssize_t ahead = 4 * (
        (<Py_ssize_t>places.ys[12] - places.ys[0] >> bits) * s.stride
        + (<Py_ssize_t>places.xs[12] - places.xs[0] >> bits) * size
    )
    for tile in range((places.count + 3) // 4):
        fine_x, fine_y = load(places.xs + 16 * tile), load(places.ys + 16 * tile)
        left = max(lefts[16 * tile] >> bits, 0)
        top = max(min(tops[16 * tile] >> bits, s.height - 8), 0)
        at, x, y = top * s.stride + <Py_ssize_t>left * size, splat(left), splat(top)
        x = (fine_x >> bits) - x
        y = (fine_y >> bits) - y
        fits = below(x, max(min(32 // size, s.width - left) - degree, 0)) & below(y, 8 - degree)
        if at > last_patch or any_set(~fits):
            if degree:
                pixels = bilinear(&s, fine_x, fine_y)
            else:
                pixels = nearest(&s, fine_x, fine_y)
        else:
            prefetch(s.pixels + at + ahead + s.stride)
            prefetch(s.pixels + at + ahead + 4 * s.stride)
            x = (y << 5) + x * size
            if degree:
                pixels = from_patch(s.pixels + at, s.stride, size, x, fine_x, fine_y)
            else:
                pixels = pick_from_patch(s.pixels + at, s.stride, x * 0x01010101 + 0x03020100)
        store_quarters(pick(pixels, packing), rows[0] + 4 * tile * size, sizeof(rows[0]))
    for row in range(4):
        memcpy(out + row * out_stride, rows[row], places.count * size)


cdef inline void blend_floats(
    const uint8_t** corners, const float* weights, float* out, Py_ssize_t count
) noexcept nogil:
    """The four corners' weights lie `STRIP` apart."""
    cdef float[4] sums
    cdef Py_ssize_t i
    for i in range(count):
        sums[i] = (
            (<const float*>corners[0])[i] * weights[0]
            + (<const float*>corners[1])[i] * weights[STRIP]
            + (<const float*>corners[2])[i] * weights[2 * STRIP]
            + (<const float*>corners[3])[i] * weights[3 * STRIP]
        )
    memcpy(out, sums, 4 * count)


cdef inline void sample_floats(const Source* source, Places places, uint8_t* out) noexcept nogil:
    """Write a row of bilinear samples of up to four float32 channels."""
    cdef Source s = source[0]
    cdef uint8_t row[16 * STRIP]
    cdef const uint8_t* corners[4]
    cdef Py_ssize_t i, k, at, size = s.pixel_bytes, last = s.frame_bytes - s.stride - size - 16
    cdef int x, y
    cdef float weights[4 * STRIP]
    cdef float right, lower, one = 1, step = 1.0 / 32
    for i in range(places.count):
        right, lower = (places.xs[i] & 31) * step, (places.ys[i] & 31) * step
        weights[i], weights[STRIP + i] = (one - lower) * (one - right), (one - lower) * right
        weights[2 * STRIP + i], weights[3 * STRIP + i] = lower * (one - right), lower * right
    for i in range(places.count):
        x, y = places.xs[i] >> FRACTION_BITS, places.ys[i] >> FRACTION_BITS
        at = y * s.stride + x * size
        prefetch(out + i * size)
        if 0 <= x < s.width - 1 and 0 <= y < s.height - 1 and at <= last:
            for k in range(4):
                corners[k] = s.pixels + at + (k >> 1) * s.stride + (k & 1) * size
            prefetch(corners[2] + 4 * s.stride + 64)
            # Four channels make one vector; the next pixel overwrites any that are spare.
            blend_floats(corners, &weights[i], <float*>(row + i * size), 4)
        elif -1 <= x < s.width and -1 <= y < s.height:
            for k in range(4):
                corners[k] = s.fill
                if 0 <= x + (k & 1) < s.width and 0 <= y + (k >> 1) < s.height:
                    corners[k] = s.pixels + at + (k >> 1) * s.stride + (k & 1) * size
            blend_floats(corners, &weights[i], <float*>(row + i * size), size // 4)
        else:
            memcpy(row + i * size, source.fill_row, 16)
    memcpy(out, row, places.count * size)
