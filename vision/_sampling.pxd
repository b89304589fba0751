"""Split a warp's row into runs of pixels that lie inside the source, outside it, or on its edge."""

from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memcpy

from sporeform.vision._bicubic cimport Cubic
from sporeform.vision._gathers cimport leading
from sporeform.vision._interpolation cimport (
    SPARE, Picks, Run, as_pillow, bicubic, bicubic_floats, bilinear, bilinear_floats, copy_pixels
)
from sporeform.vision._places cimport ROOM, STRIP, Map
from sporeform.vision._vectors cimport LANES, below, ints, load, prefetch, store


cdef enum Kind:
    BYTES  # OpenCV's arithmetic on uint8; or pixels of any type, if they are only copied
    FLOATS
    PILLOW  # which repeats the edge pixels, where OpenCV blends them with the fill

cdef enum:
    EDGES = 16  # edge pixels sampled at a time


cdef struct Source:
    Kind kind
    int taps  # each way: 1, 2 or 4
    const uint8_t* pixels
    Py_ssize_t stride, size  # the bytes of a row, and of a pixel: at most 16, if `taps` exceeds 1
    int height, width
    const uint8_t* fill  # repeated for a strip, and 16 bytes more
    # A sample is inside if its top left source has a column, a row and an offset below these.
    int lefts, tops, offsets
    Py_ssize_t ahead  # from a pixel's sources to some that later rows will need; 0 if all is cached
    const Cubic* cubic
    Picks picks


cdef inline void find_inside(Source* s) noexcept nogil:
    """Samples whose loads would pass the end, or whose offsets pass int32, count as edges."""
    cdef Py_ssize_t rows = min(s.height, 0x7FFFFFFF // s.stride)
    s.lefts, s.tops = max(s.width - s.taps + 1, 0), max(rows - s.taps + 1, 0)
    s.offsets = max(s.tops * s.stride - s.taps * s.size - 15, 0)


cdef inline void sample_run(const Source* s, Run run, uint8_t* out) noexcept nogil:
    if s.taps == 1:
        copy_pixels(run, out)
    elif s.kind == FLOATS and s.taps == 2:
        bilinear_floats(run, out)
    elif s.kind == FLOATS:
        bicubic_floats(run, s.cubic, out)
    elif s.kind == PILLOW and s.taps == 2:
        as_pillow(run, 2, &s.picks, out)
    elif s.kind == PILLOW:
        as_pillow(run, 4, &s.picks, out)
    elif s.taps == 4:
        bicubic(run, s.cubic, &s.picks, out)
    else:
        bilinear(run, &s.picks, out)


cdef inline Py_ssize_t count_inside(
    const Source* source, const Map* map, Py_ssize_t first, uint32_t* offsets
) noexcept nogil:
    """Count the inside samples from `first` on, and fill whole vectors of offsets that are safe."""
    cdef int bits = map.bits, before = source.taps >> 2, stride = source.stride, size = source.size
    cdef int lefts = source.lefts, tops = source.tops, limit = source.offsets, found
    cdef Py_ssize_t i = 0, count = map.count - first
    cdef ints x, y, inside
    while i < count:
        x = (load(&map.xs[first + i]) >> bits) - before
        y = (load(&map.ys[first + i]) >> bits) - before
        inside = below(x, lefts) & below(y, tops)
        x = (y & inside) * stride + (x & inside) * size
        inside &= below(x, limit)
        store(x & inside, offsets + i)
        found = leading(inside)
        if found < LANES:
            return min(i + found, count)
        i += LANES
    return count


cdef inline Py_ssize_t count_outside(
    const Source* s, const Map* map, Py_ssize_t first
) noexcept nogil:
    cdef int bits = map.bits, after = s.taps >> 1, found
    cdef Py_ssize_t i = first
    while i < map.count:
        found = leading(~(
            below((load(&map.xs[i]) >> bits) + after, s.width + s.taps - 1)
            & below((load(&map.ys[i]) >> bits) + after, s.height + s.taps - 1)
        ))
        if found < LANES:
            return min(i + found, map.count) - first
        i += LANES
    return map.count - first


cdef inline bint is_on_edge(const Source* s, Py_ssize_t left, Py_ssize_t top) noexcept nogil:
    return -s.taps < left < s.width and -s.taps < top < s.height and not (
        0 <= left < s.lefts and 0 <= top < s.tops and top * s.stride + left * s.size < s.offsets
    )


cdef inline void copy_sources(
    const Source* s, Py_ssize_t left, Py_ssize_t top, uint8_t* patch, Py_ssize_t patch_stride
) noexcept nogil:
    """Copy one sample's sources, with stand-ins for those that lie outside."""
    cdef Py_ssize_t row, column, x, y, last = s.height * s.stride - 16, at
    cdef uint8_t* to
    for row in range(s.taps):
        y = min(max(top + row, 0), s.height - 1)
        for column in range(s.taps):
            x = min(max(left + column, 0), s.width - 1)
            at, to = y * s.stride + x * s.size, patch + row * patch_stride + column * s.size
            if at <= last:
                memcpy(to, s.pixels + at, 16)
            else:
                memcpy(to, s.pixels + at, s.size)
            if s.kind != PILLOW and (x != left + column or y != top + row):
                memcpy(to, s.fill, 16)


cdef inline Py_ssize_t sample_edge(
    const Source* s, const Map* map, Py_ssize_t first, Run run, uint8_t* out
) noexcept nogil:
    """Sample some edge pixels from `first` on, through copies of their sources; return how many."""
    cdef uint8_t patches[4][EDGES * 64 + 16]
    cdef uint32_t offsets[EDGES]
    cdef Py_ssize_t i, left, top
    for i in range(EDGES):
        offsets[i] = 0
    run.pixels, run.stride, run.offsets, run.count = patches[0], sizeof(patches[0]), offsets, 0
    for i in range(min(map.count - first, <Py_ssize_t>EDGES)):
        left = (run.xs[i] >> map.bits) - (s.taps >> 2)
        top = (run.ys[i] >> map.bits) - (s.taps >> 2)
        if not is_on_edge(s, left, top):
            break
        run.count += 1
        if s.taps == 1:
            memcpy(out + i * s.size, s.pixels + top * s.stride + left * s.size, s.size)
        else:
            offsets[i] = i * s.taps * s.size
            copy_sources(s, left, top, patches[0] + offsets[i], run.stride)
    if run.count and s.taps > 1:
        sample_run(s, run, out)
    return run.count


cdef inline Run run_from(
    const Source* s, const Map* map, Py_ssize_t i, const uint32_t* offsets
) noexcept nogil:
    return Run(s.pixels, s.stride, s.size, 0, offsets, &map.xs[i], &map.ys[i], &map.fractions[0][i])


cdef inline void sample_row(const Source* s, const Map* map, uint8_t* out) noexcept nogil:
    """Write the strip's current row."""
    cdef uint32_t offsets[ROOM]
    cdef uint8_t buffer[16 * STRIP + SPARE]
    cdef uint8_t* row = out if s.taps == 1 else &buffer[0]
    cdef Py_ssize_t i = 0, k, count, gap = 32 // s.size + 1
    cdef Run run
    while i < map.count:
        count = count_outside(s, map, i)
        if count:
            memcpy(row + i * s.size, s.fill, count * s.size)
        i += count
        i += sample_edge(s, map, i, run_from(s, map, i, NULL), row + i * s.size)
        run = run_from(s, map, i, offsets)
        run.count = count_inside(s, map, i, offsets)
        if run.count:
            k = 0
            while s.ahead and k < run.count:
                prefetch(s.pixels + offsets[k] + s.ahead)
                k += gap
            sample_run(s, run, row + i * s.size)
        i += run.count
    if row != out:
        memcpy(out, row, map.count * s.size)
