# sporeform: cpu-variants
"""Carry out a list of colour steps on one uint8 frame, in as few passes as they allow."""

from libc.math cimport rint, rintf
from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcpy, memset

from sporeform.vision._blending cimport (
    blend_by, blend_values, grey_total, saturate, sharpen, turn_hues
)
from sporeform.vision._look_ups cimport before_line, clipped, look_up
from sporeform.vision._tables cimport (
    count_levels, find_ranges, level_evenly, stretch_levels, trimmed_range
)


# A frame on its way: `pixels` with `tables` still to apply.
cdef struct Work:
    Extent extent
    Py_ssize_t size
    const uint8_t* pixels
    uint8_t* out
    int pending  # how many tables are in use: 0, 1 for all channels, or 3
    uint8_t tables[768]


cdef Py_ssize_t scratch_bytes(Extent extent) noexcept nogil:
    return 5 * extent.width * extent.channels


cdef void need_tables(Work* work, int count) noexcept nogil:
    cdef int level
    if not work.pending:
        for level in range(256):
            work.tables[level] = level
    if count == 3 and work.pending < 3:
        memcpy(work.tables + 256, work.tables, 256)
        memcpy(work.tables + 512, work.tables, 256)
    work.pending = max(work.pending, count)


cdef void apply_tables(Work* work) noexcept nogil:
    if work.pending:
        look_up(work.tables, work.pending == 3, work.pixels, work.out, work.size)
        work.pixels, work.pending = work.out, 0


cdef void map_bits(
    const Step* step, const uint8_t* src, uint8_t* out, Py_ssize_t count
) noexcept nogil:
    """Solarize or posterize."""
    cdef Py_ssize_t i, head = before_line(out, count)
    cdef uint8_t low = <int>step.values[0], span = <int>step.values[1] - low, kept, place, flipped
    if 0 < head < count:
        map_bits(step, src, out, head)
        src, out, count = src + head, out + head, count - head
    if step.action == POSTERIZE:
        kept = 0xFF00 >> low
        for i in range(count):
            out[i] = src[i] & kept
    elif span == 255:
        for i in range(count):
            out[i] = ~src[i]
    else:
        for i in range(count):
            place = src[i] - low
            flipped = 255 if min(place, span) == place else 0
            out[i] = src[i] ^ flipped


cdef int mean_grey(const Work* work, bint pillow) noexcept nogil:
    cdef Py_ssize_t i, pixels = work.extent.height * work.extent.width
    cdef int64_t total = 0
    if work.extent.channels == 3:
        total = grey_total(work.pixels, pixels, pillow)
    else:
        for i in range(pixels):
            total += work.pixels[i]
    return <int>(total / <double>pixels + 0.5 if pillow else rint(total / <double>pixels))


cdef void fit_tables(Work* work, const Step* step) noexcept nogil:
    """Start each channel's table from its histogram, or from its range where that is enough."""
    cdef int64_t counts[768]
    cdef int lows[3]
    cdef int highs[3]
    cdef int channel, channels = work.extent.channels
    cdef bint pillow = step.rounding >= PILLOW
    cdef bint counted = step.action == EQUALIZE or step.values[0] or step.table
    need_tables(work, channels)
    if counted:
        count_levels(work.pixels, work.size, channels, counts)
    else:
        find_ranges(work.pixels, work.size, channels, lows, highs)
    for channel in range(channels):
        if step.action == EQUALIZE:
            level_evenly(
                work.tables + 256 * channel, counts + 256 * channel, work.size // channels, pillow
            )
            continue
        if counted:
            lows[channel], highs[channel] = trimmed_range(
                counts + 256 * channel, step.values[0], step.table
            )
        stretch_levels(work.tables + 256 * channel, lows[channel], highs[channel], step.rounding)


cdef void extend_tables(Work* work, const Step* step) noexcept nogil:
    """Apply a step that maps each value on its own to the tables, in place of the pixels."""
    cdef uint8_t base[768]
    cdef uint8_t* tables = work.tables
    cdef bint pillow = step.rounding >= PILLOW
    cdef float shifted
    cdef int i
    need_tables(work, 3 if step.action == SHIFT else 1)
    cdef int count = 256 * work.pending
    if step.action == BRIGHTNESS or step.action == CONTRAST:
        memset(base, mean_grey(work, pillow) if step.action == CONTRAST else 0, count)
        blend_values(blend_by(step.values[0], step.rounding), tables, base, tables, count)
    elif step.action == LOOK_UP:
        look_up(step.table, False, tables, tables, count)
    elif step.action == SHIFT:
        for i in range(count):
            shifted = tables[i] + <float>min(max(step.values[i // 256], -256.0), 256.0)
            tables[i] = clipped(<int>(shifted if pillow else rintf(shifted)))
    else:
        map_bits(step, tables, tables, count)


cdef void run_steps(
    const Step* steps, Py_ssize_t count, Extent extent, const uint8_t* src, uint8_t* out,
    uint8_t* scratch
) noexcept nogil:
    """The steps must suit the frame's channels; `_retouched` sees to that."""
    cdef Work work
    cdef const Step* step
    cdef Py_ssize_t i, pixels = extent.height * extent.width
    cdef bint alone
    work.extent, work.size, work.pending = extent, pixels * extent.channels, 0
    work.pixels, work.out = src, out
    for i in range(count):
        step = steps + i
        if step.action >= CONTRAST:
            apply_tables(&work)
        alone = not work.pending and (i + 1 == count or steps[i + 1].action >= CONTRAST)
        if step.action == SATURATION:
            saturate(blend_by(step.values[0], step.rounding), work.pixels, out, pixels)
        elif step.action == SHARPNESS:
            sharpen(blend_by(step.values[0], step.rounding), extent, work.pixels, out, scratch)
        elif step.action == HUE:
            turn_hues(extent, work.pixels, out, <int>step.values[0], step.rounding >= PILLOW)
        elif step.action == AUTO_CONTRAST or step.action == EQUALIZE:
            fit_tables(&work, step)
        elif alone and (step.action == SOLARIZE or step.action == POSTERIZE):
            map_bits(step, work.pixels, out, work.size)
        else:
            extend_tables(&work, step)
        if not work.pending:
            work.pixels = out
    apply_tables(&work)
    if work.pixels != out:
        memcpy(out, src, work.size)
