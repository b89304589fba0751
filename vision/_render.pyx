# sporeform: cpu-variants
"""Compute a lazy image in one pass, a band of rows at a time, so that each band stays in cache."""

from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memset

from sporeform.vision._bilinear cimport Resizer, resized_row, resizer_bytes, start_resizing
from sporeform.vision._nearest cimport Picker, picked_row, picker_bytes, start_picking
from sporeform.vision._plan cimport LINEAR, Frame, Plan
from sporeform.vision._rows cimport (
    Mirror, copy_long_row, copy_row, mirror_row, repeat, start_mirroring
)
from sporeform.vision._values cimport Converter, converter_bytes, emit, start_converting
from sporeform.vision._vectors cimport end_streams, prefetch


cdef enum:
    BAND_BYTES = 8192


# The head of the scratch memory, which `start_rendering` lays out once for all frames.
cdef struct Scratch:
    Py_ssize_t pixel_bytes, row_bytes, band_rows
    uint8_t* band
    uint8_t* row
    uint8_t* fill_row
    uint8_t* resizer
    uint8_t* converting
    Converter converter
    Mirror mirror


cdef inline uint8_t* reserve(size_t* cursor, Py_ssize_t size) noexcept nogil:
    cdef size_t start = (cursor[0] + 63) & ~(<size_t>63)
    cursor[0] = start + size
    return <uint8_t*>start


cdef size_t lay_out(const Plan* plan, Scratch* s, size_t cursor) noexcept nogil:
    """Place the buffers from the address `cursor` on, and return where they end."""
    s.pixel_bytes = plan.channels * plan.item_bytes
    s.row_bytes = plan.width * s.pixel_bytes
    s.band_rows = min(max(BAND_BYTES // s.row_bytes, 1), plan.height)
    s.band = reserve(&cursor, s.band_rows * s.row_bytes)
    s.row = reserve(&cursor, s.row_bytes)
    s.fill_row = reserve(&cursor, s.band_rows * s.row_bytes if plan.fill else 0)
    s.converting = reserve(&cursor, converter_bytes(plan, s.band_rows * plan.width))
    s.resizer = reserve(
        &cursor,
        0 if not plan.resized else resizer_bytes(plan.width, plan.channels)
        if plan.sampling == LINEAR else picker_bytes(plan.width, s.pixel_bytes)
    )
    return cursor


cdef Py_ssize_t scratch_bytes(const Plan* plan) noexcept nogil:
    cdef Scratch s
    return lay_out(plan, &s, sizeof(Scratch)) + 64


cdef void start_rendering(const Plan* plan, unsigned char* scratch) noexcept nogil:
    cdef Scratch* s = <Scratch*>scratch
    lay_out(plan, s, <size_t>scratch + sizeof(Scratch))
    if plan.fill:
        memcpy(s.fill_row, plan.fill, s.pixel_bytes)
        repeat(s.fill_row, s.pixel_bytes, s.band_rows * s.row_bytes)
    if plan.to_float:
        start_converting(&s.converter, plan, s.band_rows * plan.width, s.converting)
    if plan.mirrored:
        start_mirroring(&s.mirror, s.pixel_bytes)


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
    cdef Py_ssize_t visible = f.x.count * s.pixel_bytes, top = 0, rows, y, shown, step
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
    if s.row_bytes >= 256 and not (resizes or padded or emits or f.x.flipped):
        # Even for a flip, the source is read forwards: that keeps more of it in flight.
        out += (plan.height - 1) * s.row_bytes if f.y.flipped else 0
        step = -s.row_bytes if f.y.flipped else s.row_bytes
        for y in range(plan.height):
            copy_long_row(src + y * stride, stride, out + y * step, step, s.row_bytes)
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
                mirror_row(&s.mirror, row, target, visible)
            elif not blends:
                copy_row(row, target, visible)
            if by_margins:
                memcpy(target + visible, s.fill_row, s.row_bytes - visible - left * s.pixel_bytes)
        if emits:
            row = band
            if as_stored:
                row = src + top * stride
            emit(plan, &s.converter, row, out, top * plan.width, rows * plan.width)
        top += rows
    if plan.streams:
        end_streams()
