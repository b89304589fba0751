"""Blend uint8 pixels with grey or with their neighbours, and turn hues. `out` may be `src`."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t
from libc.string cimport memcpy, memset

from sporeform.vision._lanes cimport (
    load_channel, load_levels, load_pixels, store_levels, store_rgb
)
from sporeform.vision._steps cimport FUSED_BASE, FUSED_PIXEL, PILLOW, PILLOW_13_1, Extent, Rounding
from sporeform.vision._vectors cimport (
    LANES, dot_pairs, every, floats, fma, greater, if_less, ints, lesser, rounded, splat, to_floats,
    truncated
)


cdef enum:
    RUN = 4 * LANES


cdef struct Blend:
    int rounding
    float factor, rest, bias


cdef inline Blend blend_by(double factor, Rounding rounding) noexcept nogil:
    # Far smaller factors already saturate; the limit keeps the sums within int32.
    cdef float single = min(factor, 2.0 ** 21)
    return Blend(rounding, single, 1.0 - single, 0.5 if rounding == PILLOW_13_1 else 0)


cdef inline ints blended(Blend how, floats pixel, floats base) noexcept nogil:
    if how.rounding == FUSED_BASE:
        return rounded(fma(base, every(how.rest), pixel * every(how.factor)))
    if how.rounding == FUSED_PIXEL:
        return rounded(fma(pixel, every(how.factor), base * every(how.rest)))
    return truncated(base + every(how.factor) * (pixel - base) + every(how.bias))


cdef inline void blend_run(
    Blend how, const uint8_t* src, const uint8_t* base, uint8_t* out
) noexcept nogil:
    cdef ints results[4]
    cdef Py_ssize_t i
    for i in range(4):
        results[i] = blended(how, load_levels(src + i * LANES), load_levels(base + i * LANES))
    store_levels(results, out)


cdef inline void blend_values(
    Blend how, const uint8_t* src, const uint8_t* base, uint8_t* out, Py_ssize_t count
) noexcept nogil:
    """Blend `count` values with as many others."""
    cdef Py_ssize_t i, whole = count // RUN * RUN
    cdef uint8_t last[2][RUN]
    for i in range(count // RUN):
        blend_run(how, src + i * RUN, base + i * RUN, out + i * RUN)
    if whole < count:
        memset(last, 0, sizeof(last))
        memcpy(last[0], src + whole, count - whole)
        memcpy(last[1], base + whole, count - whole)
        blend_run(how, last[0], last[1], last[0])
        memcpy(out + whole, last[0], count - whole)


cdef inline ints outer_weights(bint pillow, bint blue_first) noexcept nogil:
    """Return the shares of red and blue in grey, in 65536ths, as `grey` takes them."""
    cdef int red = 19595 if pillow else 19596, blue = 7471 if pillow else 7470
    return splat(blue | red << 16 if blue_first else red | blue << 16)


cdef inline ints grey(ints pixels, ints weights) noexcept nogil:
    """Green's share is 38470 in both libraries. It is too large for int16, so green is doubled."""
    cdef ints green = dot_pairs(pixels >> 7 & 0x1FE, splat(38470 // 2))
    return (dot_pairs(pixels & 0xFF00FF, weights) + green + 32768) >> 16


cdef inline int64_t grey_total(const uint8_t* rgb, Py_ssize_t pixels, bint pillow) noexcept nogil:
    cdef Py_ssize_t i, run
    cdef int64_t total = 0
    cdef ints sums, weights = outer_weights(pillow, False)
    cdef int32_t lanes[LANES]
    cdef uint8_t last[3 * LANES]
    while pixels > 0:
        # Short runs keep the lanes from overflowing. The last is filled up with black.
        run = min(pixels, 1 << 20) // LANES * LANES
        if not run:
            memset(last, 0, sizeof(last))
            memcpy(last, rgb, 3 * pixels)
            rgb, run = last, LANES
        sums = splat(0)
        for i in range(run // LANES):
            sums = sums + grey(load_pixels(rgb + 3 * LANES * i), weights)
        memcpy(lanes, &sums, sizeof(lanes))
        for i in range(LANES):
            total += lanes[i]
        rgb += 3 * run
        pixels -= run
    return total


cdef inline void saturate_lanes(Blend how, const uint8_t* src, uint8_t* out) noexcept nogil:
    cdef floats base = to_floats(grey(load_pixels(src), outer_weights(how.rounding >= PILLOW, 0)))
    cdef floats r = load_channel(src, 0), g = load_channel(src, 1), b = load_channel(src, 2)
    store_rgb(out, blended(how, r, base), blended(how, g, base), blended(how, b, base))


cdef inline void saturate(
    Blend how, const uint8_t* src, uint8_t* out, Py_ssize_t pixels
) noexcept nogil:
    """Blend RGB pixels with their own grey."""
    cdef Py_ssize_t i, whole = pixels // LANES * LANES
    cdef uint8_t last[3 * LANES]
    for i in range(pixels // LANES):
        saturate_lanes(how, src + 3 * LANES * i, out + 3 * LANES * i)
    if whole < pixels:
        memset(last, 0, sizeof(last))
        memcpy(last, src + 3 * whole, 3 * (pixels - whole))
        saturate_lanes(how, last, last)
        memcpy(out + 3 * whole, last, 3 * (pixels - whole))


cdef inline void sharpen(
    Blend how, Extent extent, const uint8_t* src, uint8_t* out, uint8_t* scratch
) noexcept nogil:
    """Blend with a 3x3 smoothing that keeps the outer ring. `scratch` holds five rows."""
    cdef Py_ssize_t y, i, step = extent.channels, size = extent.width * step
    cdef uint16_t* columns = <uint16_t*>scratch
    cdef uint8_t* smooth = scratch + 2 * size
    cdef const uint8_t* above = src
    cdef const uint8_t* row
    cdef const uint8_t* below
    cdef uint16_t total
    for y in range(extent.height):
        row = src + y * size
        if src == out:
            row = <uint8_t*>memcpy(scratch + (3 + y % 2) * size, row, size)
        if y == 0 or y == extent.height - 1:
            blend_values(how, row, row, out + y * size, size)
        else:
            below = src + (y + 1) * size
            for i in range(size):
                columns[i] = above[i] + row[i] + below[i]
            memcpy(smooth, row, size)
            for i in range(step, size - step):
                total = columns[i - step] + columns[i] + columns[i + step] + 4 * row[i] + 6
                smooth[i] = (total * <unsigned>5042) >> 16  # exactly total // 13
            blend_values(how, row, smooth, out + y * size, size)
        above = row


cdef inline floats dimmed(
    floats value, floats saturation, floats share, bint pillow
) noexcept nogil:
    """One channel of an 8-bit HSV colour, from which `share` of the saturation is taken.

    Pillow's result is that of exact arithmetic, so for it `share` is a whole number of 255ths.
    """
    cdef floats unit = every(1 / 255.0)
    share = lesser(greater(share, every(0)), every(255 if pillow else 1))
    if pillow:
        return value - to_floats(rounded(value * saturation * share / every(255 * 255)))
    return value * unit * fma(-(saturation * unit), share, every(1)) * every(255)


cdef inline void turn_lanes(
    const uint8_t* src, uint8_t* out, int shift, bint pillow, bint truncate
) noexcept nogil:
    """Take pixels to 8-bit HSV, add `shift` to the hue, and take them back."""
    cdef floats r = load_channel(src, 0), g = load_channel(src, 1), b = load_channel(src, 2)
    cdef floats top = greater(greater(r, g), b), spread = top - lesser(lesser(r, g), b)
    cdef floats one = every(1), span = greater(spread, one)
    # In sixths of a turn, the hue is centre + (ahead - behind) / spread.
    cdef floats centre = if_less(r, top, if_less(g, top, every(4), every(2)), every(0))
    cdef floats ahead = if_less(r, top, if_less(g, top, r, b), g)
    cdef floats behind = if_less(r, top, if_less(g, top, g, r), b)
    cdef floats h, s, sixth
    cdef ints hue, saturation
    if pillow:
        h = (top - greater(ahead, behind)) / span
        h = if_less(behind, ahead, centre + one - h, centre - one + h)
        h = if_less(spread, one, every(0), h / every(6))
        hue = truncated(if_less(h, every(0), h + one, h) * every(255))
        saturation = truncated(spread / greater(top, one) * every(255))
    else:
        # OpenCV multiplies by reciprocals of 12 fractional bits.
        hue = rounded(every(256 * 4096) / (span * every(6)))
        hue = (truncated(fma(centre, spread, ahead - behind)) * hue + 2048) >> 12
        saturation = rounded(every(255 * 4096) / greater(top, one))
        saturation = (truncated(spread) * saturation + 2048) >> 12
    sixth = every(255 if pillow else 1)
    h = to_floats((hue + shift) & 255) * (every(6) if pillow else every(6) / every(255))
    s = to_floats(saturation)
    r = dimmed(top, s, lesser(h - sixth, every(5) * sixth - h), pillow)
    g = dimmed(top, s, greater(sixth - h, h - every(3) * sixth), pillow)
    b = dimmed(top, s, greater(every(3) * sixth - h, h - every(5) * sixth), pillow)
    if truncate:
        store_rgb(out, truncated(r), truncated(g), truncated(b))
    else:
        store_rgb(out, rounded(r), rounded(g), rounded(b))


cdef inline void turn_hues(
    Extent extent, const uint8_t* src, uint8_t* out, int shift, bint pillow
) noexcept nogil:
    cdef Py_ssize_t y, x, vector, start, count, width = extent.width
    # MindSpore's OpenCV truncates in its vector loop of 32 pixels, and rounds the rest of a row.
    cdef Py_ssize_t truncating = 0 if pillow else width // 32 * 32
    cdef uint8_t last[3 * LANES]
    memset(last, 0, sizeof(last))
    for y in range(extent.height):
        for vector in range((width + LANES - 1) // LANES):
            x = vector * LANES
            start, count = 3 * (y * width + x), 3 * (width - x)
            if count >= 3 * LANES:
                turn_lanes(src + start, out + start, shift, pillow, x < truncating)
            else:
                memcpy(last, src + start, count)
                turn_lanes(last, last, shift, pillow, False)
                memcpy(out + start, last, count)
