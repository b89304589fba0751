# sporeform: cpu-variants
"""Compute a lazy image in one pass, a band of rows at a time, so that each band stays in cache."""

from libc.math cimport fmaf
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from sporeform.vision._bilinear cimport Resizer, resized_row, resizer_bytes, start_resizing
from sporeform.vision._nearest cimport Picker, picked_row, picker_bytes, start_picking
from sporeform.vision._plan cimport DIVIDE, LINEAR, MULTIPLY_ADD, Arithmetic, Frame, Plan
from sporeform.vision._vectors cimport (
    LANES, SHUFFLES, WINDOW, WINDOWS, ints, load, load_windows, pick, prefetch, shuffle16, store,
    store_windows
)


ctypedef fused number:
    uint8_t
    float

ctypedef fused item:
    uint8_t
    uint16_t
    uint32_t
    uint64_t

cdef enum:
    BAND_BYTES = 8192
    TILE_VALUES = 768


# The head of the scratch memory, which `start_rendering` lays out once for all frames.
cdef struct Scratch:
    Py_ssize_t pixel_bytes, row_bytes, band_rows, tile
    uint8_t* band
    uint8_t* planes
    uint8_t* row
    uint8_t* fill_row
    float* means  # each channel's mean, repeated to `tile` values
    float* stds
    uint8_t* resizer
    uint8_t mirror[16]  # reverses the whole pixels at the end of 16 bytes
    uint8_t mirror_last[16]  # reverses those at the start, and puts them at the end
    Py_ssize_t mirror_bytes
    uint8_t wide_mirror[64]  # like `mirror`, for each window of a whole vector
    Py_ssize_t wide_mirror_bytes


cdef inline uint8_t* reserve(size_t* cursor, Py_ssize_t size) noexcept nogil:
    cdef size_t start = (cursor[0] + 63) & ~(<size_t>63)
    cursor[0] = start + size
    return <uint8_t*>start


cdef size_t lay_out(const Plan* plan, Scratch* s, size_t cursor) noexcept nogil:
    """Place the buffers from the address `cursor` on, and return where they end."""
    s.pixel_bytes = plan.channels * plan.item_bytes
    s.row_bytes = plan.width * s.pixel_bytes
    s.band_rows = min(max(BAND_BYTES // s.row_bytes, 1), plan.height)
    s.tile = min(max(TILE_VALUES // plan.channels, 1), s.band_rows * plan.width) * plan.channels
    s.band = reserve(&cursor, s.band_rows * s.row_bytes)
    s.planes = reserve(&cursor, s.band_rows * s.row_bytes)
    s.row = reserve(&cursor, s.row_bytes)
    s.fill_row = reserve(&cursor, s.band_rows * s.row_bytes if plan.fill else 0)
    s.means = <float*>reserve(&cursor, 4 * s.tile)
    s.stds = <float*>reserve(&cursor, 4 * s.tile)
    s.resizer = reserve(
        &cursor,
        0 if not plan.resized else resizer_bytes(plan.width, plan.channels)
        if plan.sampling == LINEAR else picker_bytes(plan.width, s.pixel_bytes)
    )
    return cursor


cdef Py_ssize_t scratch_bytes(const Plan* plan) noexcept nogil:
    cdef Scratch s
    return lay_out(plan, &s, sizeof(Scratch)) + 64


cdef void repeat(uint8_t* buffer, Py_ssize_t filled, Py_ssize_t size) noexcept nogil:
    """Repeat the first `filled` bytes of `buffer` until there are `size`."""
    while filled < size:
        memcpy(buffer + filled, buffer, min(filled, size - filled))
        filled *= 2


cdef void start_rendering(const Plan* plan, unsigned char* scratch) noexcept nogil:
    cdef Scratch* s = <Scratch*>scratch
    cdef Py_ssize_t i
    lay_out(plan, s, <size_t>scratch + sizeof(Scratch))
    if plan.fill:
        memcpy(s.fill_row, plan.fill, s.pixel_bytes)
        repeat(s.fill_row, s.pixel_bytes, s.band_rows * s.row_bytes)
    if plan.to_float and not plan.planar:
        for i in range(plan.channels):
            s.means[i] = plan.arithmetic.mean[i] if plan.arithmetic.mean else 0
            s.stds[i] = plan.arithmetic.std[i] if plan.arithmetic.mean else 1
        repeat(<uint8_t*>s.means, 4 * plan.channels, 4 * s.tile)
        repeat(<uint8_t*>s.stds, 4 * plan.channels, 4 * s.tile)
    if plan.mirrored:
        start_mirroring(s)


cdef void start_mirroring(Scratch* s) noexcept nogil:
    cdef Py_ssize_t i, pixel
    s.wide_mirror_bytes = WINDOW // s.pixel_bytes * s.pixel_bytes if LANES > 4 else 0
    for pixel in range(s.wide_mirror_bytes // s.pixel_bytes):
        for i in range(s.pixel_bytes):
            s.wide_mirror[pixel * s.pixel_bytes + i] = WINDOW - (pixel + 1) * s.pixel_bytes + i
    repeat(s.wide_mirror, WINDOW, 4 * LANES)
    s.mirror_bytes = 16 // s.pixel_bytes * s.pixel_bytes if SHUFFLES else 0
    for i in range(16):
        s.mirror[i] = (16 - (i // s.pixel_bytes + 1) * s.pixel_bytes + i % s.pixel_bytes) & 15
        s.mirror_last[(i - s.mirror_bytes) & 15] = (s.mirror[i] + s.mirror_bytes) & 15


cdef inline void copy_row(const uint8_t* src, uint8_t* out, Py_ssize_t size) noexcept nogil:
    """For a thumbnail's row, two overlapping moves cost less than a call."""
    if 64 <= size <= 128:
        memcpy(out, src, 64)
        memcpy(out + size - 64, src + size - 64, 64)
    else:
        memcpy(out, src, size)


cdef inline void mirror_row(
    const Scratch* s, const uint8_t* src, uint8_t* out, Py_ssize_t size
) noexcept nogil:
    """Copy `size` bytes of pixels in reverse order."""
    cdef Py_ssize_t i, done = 0, stop = size, step = s.mirror_bytes, pixel = s.pixel_bytes
    cdef Py_ssize_t wide_step = s.wide_mirror_bytes
    cdef uint8_t picks[16]
    cdef ints wide_picks = load(s.wide_mirror)
    cdef int32_t[2] starts = [0, -wide_step]
    while LANES > 4 and wide_step and done + 4 * LANES <= size:
        # The CPU does not foresee the jump from this row's start to the next one's end.
        prefetch(src + size + done)
        store_windows(
            pick(load_windows(src + size - done - WINDOW, starts), wide_picks), out + done,
            wide_step
        )
        done += WINDOWS * wide_step
    if step and size >= 16:
        memcpy(picks, s.mirror, 16)
        while done + 16 < size:
            shuffle16(src + size - done - 16, picks, out + done)
            done += step
        shuffle16(src, s.mirror_last, out + size - 16)
        if step == 16:
            return
        # The last shuffle's spare bytes fell on one pixel.
        stop = size - step
        done = stop - pixel
    while done < stop:
        if pixel == 3:
            memcpy(out + done, src + size - done - 3, 3)
        elif pixel > 4:
            memcpy(out + done, src + size - done - pixel, pixel)
        else:
            for i in range(pixel):
                out[done + i] = src[size - done - pixel + i]
        done += pixel


cdef void swap_rows(
    const uint8_t* src, Py_ssize_t stride, uint8_t* out, Py_ssize_t rows, Py_ssize_t size
) noexcept nogil:
    """Copy rows of a vector or more upside down. Two at a time keep more of memory in flight."""
    cdef Py_ssize_t top, bottom, vector, at
    for top in range((rows + 1) // 2):
        bottom = rows - 1 - top
        for vector in range((size + 4 * LANES - 1) // (4 * LANES)):
            at = min(vector * 4 * LANES, size - 4 * LANES)
            prefetch(src + (bottom - 1) * stride + at)
            prefetch(out + (bottom - 1) * size + at)
            store(load(src + bottom * stride + at), out + top * size + at)
            store(load(src + top * stride + at), out + bottom * size + at)


cdef inline void split_by(
    const item* src, item* out, Py_ssize_t plane, Py_ssize_t count, Py_ssize_t channels
) noexcept nogil:
    cdef Py_ssize_t i, channel
    # Constant strides let the compiler use vector shuffles.
    if channels == 3:
        for i in range(count):
            out[i], out[plane + i], out[2 * plane + i] = src[3 * i], src[3 * i + 1], src[3 * i + 2]
    elif channels == 4 and sizeof(item) <= 4:
        for channel in range(4):
            for i in range(count):
                out[channel * plane + i] = src[4 * i + channel]
    else:
        for channel in range(channels):
            for i in range(count):
                out[channel * plane + i] = src[channels * i + channel]


cdef void split_planes(
    const Plan* plan, const uint8_t* src, uint8_t* out, Py_ssize_t plane, Py_ssize_t count
) noexcept nogil:
    """Turn `count` pixels into planes that start `plane` items apart."""
    if plan.channels == 1:
        memcpy(out, src, count * plan.item_bytes)
    elif plan.item_bytes == 1:
        split_by(src, out, plane, count, plan.channels)
    elif plan.item_bytes == 2:
        split_by(<const uint16_t*>src, <uint16_t*>out, plane, count, plan.channels)
    elif plan.item_bytes == 4:
        split_by(<const uint32_t*>src, <uint32_t*>out, plane, count, plan.channels)
    else:
        split_by(<const uint64_t*>src, <uint64_t*>out, plane, count, plan.channels)


cdef inline float scaled(Arithmetic a, float value) noexcept nogil:
    if a.scaling == MULTIPLY_ADD:
        return fmaf(value, a.factor, a.shift)
    return value / a.factor if a.scaling == DIVIDE else value * a.factor


cdef void convert_alike(
    Arithmetic a, float mean, float std, const number* src, float* out, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t i
    if a.mean:
        for i in range(count):
            out[i] = (scaled(a, src[i]) - mean) / std
    else:
        for i in range(count):
            out[i] = scaled(a, src[i])


cdef void convert_plane(
    const Arithmetic* arithmetic, Py_ssize_t channel, const unsigned char* src,
    Py_ssize_t item_bytes, float* out, Py_ssize_t count
) noexcept nogil:
    """Apply one channel's arithmetic to uint8 or float32 values."""
    cdef float mean = arithmetic.mean[channel] if arithmetic.mean else 0
    cdef float std = arithmetic.std[channel] if arithmetic.mean else 1
    if item_bytes == 1:
        convert_alike(arithmetic[0], mean, std, src, out, count)
    else:
        convert_alike(arithmetic[0], mean, std, <const float*>src, out, count)


cdef void convert_pixels(
    Arithmetic a, const Scratch* s, const number* src, float* out, Py_ssize_t count
) noexcept nogil:
    """Apply the arithmetic to `count` values of interleaved channels."""
    cdef const float* means = s.means
    cdef const float* stds = s.stds
    cdef Py_ssize_t i, tile = s.tile
    while count > 0:
        for i in range(min(tile, count)):
            out[i] = (scaled(a, src[i]) - means[i]) / stds[i]
        src += tile
        out += tile
        count -= tile


cdef void emit(
    const Plan* plan, const Scratch* s, const uint8_t* band, uint8_t* out, Py_ssize_t first,
    Py_ssize_t count
) noexcept nogil:
    """Write `count` pixels, from pixel `first` of the frame on, in the output's type and layout."""
    cdef Py_ssize_t channel, plane = plan.height * plan.width, values = count * plan.channels
    cdef float* floats = <float*>out + first * (1 if plan.planar else plan.channels)
    if not plan.to_float:
        split_planes(plan, band, out + first * plan.item_bytes, plane, count)
    elif plan.planar:
        if plan.channels > 1:
            split_planes(plan, band, s.planes, count, count)
            band = s.planes
        for channel in range(plan.channels):
            convert_plane(
                &plan.arithmetic, channel, band + channel * count * plan.item_bytes,
                plan.item_bytes, floats + channel * plane, count
            )
    elif not plan.arithmetic.mean:
        convert_plane(&plan.arithmetic, 0, band, plan.item_bytes, floats, values)
    elif plan.item_bytes == 1:
        convert_pixels(plan.arithmetic, s, band, floats, values)
    else:
        convert_pixels(plan.arithmetic, s, <const float*>band, floats, values)


cdef void render_frame(
    const Plan* plan, const Frame* frame, const unsigned char* src, Py_ssize_t stride,
    unsigned char* out, unsigned char* scratch, const unsigned char* coming, Py_ssize_t coming_bytes
) noexcept nogil:
    """Render one frame into `out`. `src` points at the first source pixel that is needed.

    `coming` is memory to fetch meanwhile: small shuffled frames end before the CPU would notice
    that they are being read. It is asked for row by row, since a burst would stall.
    """
    cdef const Scratch* s = <const Scratch*>scratch
    cdef Frame f = frame[0]
    cdef Resizer resizer
    cdef Picker picker
    cdef bint resizes = f.y.scaled != f.y.length or f.x.scaled != f.x.length
    cdef bint padded = f.y.count < plan.height or f.x.count < plan.width
    cdef bint emits = plan.to_float or plan.planar
    cdef bint as_stored = stride == s.row_bytes and not (
        resizes or padded or f.y.flipped or f.x.flipped
    )
    cdef Py_ssize_t left = plan.width - f.x.at - f.x.count if f.x.flipped else f.x.at
    cdef Py_ssize_t visible = f.x.count * s.pixel_bytes, top = 0, rows, y, shown
    cdef uint8_t* band
    cdef uint8_t* target
    cdef const uint8_t* row
    cdef Py_ssize_t asked = 0, share = coming_bytes // plan.height + 1
    while as_stored and asked < coming_bytes:
        prefetch(coming + asked)
        asked += 64
    if as_stored and not emits:
        memcpy(out, src, plan.height * stride)
        return
    if f.y.flipped and s.row_bytes >= 1024 and not (resizes or padded or emits or f.x.flipped):
        swap_rows(src, stride, out, plan.height, s.row_bytes)
        return
    if not f.y.count:
        visible = 0
    resizes = resizes and visible
    # Short rows are sooner filled whole, and then overwritten.
    cdef bint by_margins = padded and visible >= 1024
    cdef bint blends = resizes and plan.sampling == LINEAR
    memset(&resizer, 0, sizeof(Resizer))
    memset(&picker, 0, sizeof(Picker))
    if blends:
        start_resizing(&resizer, &f, src, stride, plan.channels, s.resizer)
    elif resizes:
        start_picking(&picker, &f, src, stride, s.pixel_bytes, s.resizer)
    while top < plan.height:
        rows = min(s.band_rows, plan.height - top)
        band = s.band if emits else out + top * s.row_bytes
        if padded and not by_margins:
            memcpy(band, s.fill_row, rows * s.row_bytes)
        for y in range(top, top if as_stored or not visible else top + rows):
            while coming_bytes and asked < (y + 1) * share:
                prefetch(coming + asked)
                asked += 64
            shown = (plan.height - 1 - y if f.y.flipped else y) - f.y.at
            target = band + (y - top) * s.row_bytes
            if not 0 <= shown < f.y.count:
                if by_margins:
                    memcpy(target, s.fill_row, s.row_bytes)
                continue
            if by_margins:
                memcpy(target, s.fill_row, left * s.pixel_bytes)
            target += left * s.pixel_bytes
            row = src + shown * stride
            if blends:
                row = s.row
                resized_row(&resizer, shown, s.row if f.x.flipped else target)
            elif resizes:
                row = picked_row(&picker, shown)
            if f.x.flipped:
                mirror_row(s, row, target, visible)
            elif not blends:
                copy_row(row, target, visible)
            if by_margins:
                memcpy(target + visible, s.fill_row, s.row_bytes - visible - left * s.pixel_bytes)
        if emits:
            row = band
            if as_stored:
                row = src + top * stride
            emit(plan, s, row, out, top * plan.width, rows * plan.width)
        top += rows
