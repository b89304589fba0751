"""Bilinear resizing of uint8 pixels, row by row, in OpenCV's fixed-point arithmetic."""

from libc.math cimport lrintf
from libc.stdint cimport int16_t, int32_t, uint8_t
from libc.string cimport memcpy, memset

from sporeform.vision._plan cimport Axis, Frame, inside, locate, needed
from sporeform.vision._vectors cimport (
    LANES, WINDOW, dot_pairs, ints, load, load_windows, narrow_to_words, pick_words, prefetch
)


cdef struct Resizer:
    const Frame* frame
    const uint8_t* src  # the first needed pixel
    Py_ssize_t stride, first_row, row_bytes, channels
    Py_ssize_t sums  # values per output row, rounded up to whole vectors
    int32_t* lefts  # per output pixel: the byte where its left source pixel starts
    int32_t* windows
    uint8_t* picks
    int16_t* weights
    # When an output's sources lie too far apart for one window, each row's pairs of source pixels
    # are first copied side by side into `pairs`.
    bint sparse
    uint8_t* pairs
    Py_ssize_t whole_pairs  # an even number of pixels, from whose `lefts` eight bytes can be read
    Py_ssize_t ahead  # from a source row to one that a later output row needs
    int16_t* rows[2]  # the last even and the last odd source row, resized in width
    Py_ssize_t held[2]


cdef inline Py_ssize_t resizer_bytes(Py_ssize_t width, Py_ssize_t channels) noexcept nogil:
    """Return the scratch memory that `start_resizing` needs."""
    return 19 * (width * channels + 128)


cdef inline bint lay_out_picks(Resizer* r, Py_ssize_t count) noexcept nogil:
    """Fill `windows` and `picks`; return False if some window is too narrow."""
    cdef Py_ssize_t channels = r.channels, n = 0, pixel, channel
    cdef Py_ssize_t left, right, window = 0, last_window = r.row_bytes - WINDOW
    cdef int32_t* picks = <int32_t*>r.picks
    if not r.sparse and last_window < 0:
        return False
    for pixel in range(count):
        left = 2 * channels * pixel if r.sparse else r.lefts[pixel]
        right = left + channels if r.sparse else min(left + channels, r.row_bytes - channels)
        for channel in range(channels):
            if n % (WINDOW // 4) == 0:
                window = left if r.sparse else min(left, last_window)
                r.windows[n // (WINDOW // 4)] = window
            if right + channel - window >= WINDOW:
                return False
            # A pick of 0x80 gives a zero byte, which widens each value to 16 bits.
            r.picks[4 * n] = left + channel - window
            r.picks[4 * n + 1] = 0x80
            r.picks[4 * n + 2] = right + channel - window
            r.picks[4 * n + 3] = 0x80
            n += 1
    for n in range(n, r.sums):
        picks[n] = 0
        if n % (WINDOW // 4) == 0:
            r.windows[n // (WINDOW // 4)] = 0
    return True


cdef inline void start_resizing(
    Resizer* r, const Frame* frame, const uint8_t* src, Py_ssize_t stride, Py_ssize_t channels,
    uint8_t* scratch
) noexcept nogil:
    """Prepare one frame of at most four channels. `scratch` is aligned to 64 bytes."""
    cdef const Axis* x = &frame.x
    cdef Py_ssize_t first, span, pixel, channel, left
    cdef Py_ssize_t sums = (x.count * channels + 31) // 32 * 32
    cdef float fraction
    cdef int16_t low, high
    first, span = needed(x)
    r.frame, r.src, r.stride, r.channels, r.sums = frame, src, stride, channels, sums
    r.first_row = needed(&frame.y)[0]
    r.row_bytes = span * channels
    r.picks = scratch
    r.weights = <int16_t*>(scratch + 4 * sums)
    r.rows[0] = <int16_t*>(scratch + 8 * sums)
    r.rows[1] = <int16_t*>(scratch + 10 * sums)
    r.lefts = <int32_t*>(scratch + 12 * sums)
    r.windows = <int32_t*>(scratch + 16 * sums)
    r.pairs = scratch + 17 * sums
    r.held[0] = r.held[1] = -1
    memset(r.weights, 0, 4 * sums)
    for pixel in range(x.count):
        left = locate(x, pixel, &fraction)
        if left < 0 or left >= x.length - 1:
            fraction = 0
        r.lefts[pixel] = (inside(x, left) - first) * channels
        low, high = lrintf(<float>(1 - fraction) * 2048), lrintf(fraction * 2048)
        for channel in range(pixel * channels, (pixel + 1) * channels):
            r.weights[2 * channel] = low
            r.weights[2 * channel + 1] = high
    r.sparse = False
    if not lay_out_picks(r, x.count):
        r.sparse = True
        lay_out_picks(r, x.count)
        r.whole_pairs = x.count // 2 * 2
        while r.whole_pairs and r.lefts[r.whole_pairs - 1] + 8 > r.row_bytes:
            r.whole_pairs -= 2


cdef inline void copy_pairs(const Resizer* r, const uint8_t* row) noexcept nogil:
    cdef Py_ssize_t pixel, k, step = 2 * r.channels, whole = r.whole_pairs, ahead = r.ahead
    cdef const int32_t* lefts = r.lefts
    cdef uint8_t* pairs = r.pairs
    for pixel in range(0, whole, 2):
        prefetch(row + lefts[pixel] + ahead)
        for k in range(2):
            memcpy(pairs + step * (pixel + k), row + lefts[pixel + k], 8)
    for pixel in range(whole, r.frame.x.count):
        # A right pixel past the row's end has weight 0.
        for k in range(min(r.row_bytes - lefts[pixel], step)):
            pairs[step * pixel + k] = row[lefts[pixel] + k]


cdef inline const int16_t* narrowed_row(Resizer* r, Py_ssize_t y) noexcept nogil:
    """Return source row `y`, resized in width."""
    cdef int16_t* out = r.rows[y & 1]
    if r.held[y & 1] == y:
        return out
    r.held[y & 1] = y
    cdef const uint8_t* row = r.src + (y - r.first_row) * r.stride
    cdef const uint8_t* coming = row + r.ahead
    cdef const int32_t* windows = r.windows
    cdef const uint8_t* picks = r.picks
    cdef const int16_t* weights = r.weights
    cdef size_t n, block, half
    cdef ints sums[2]
    if r.sparse:
        copy_pairs(r, row)
        row = coming = r.pairs
    for block in range(<size_t>(r.sums // (2 * LANES))):
        for half in range(2):
            n = (2 * block + half) * LANES
            if half == 0 or LANES == 16:
                prefetch(coming + windows[n // (WINDOW // 4)])
            sums[half] = dot_pairs(
                pick_words(load_windows(row, windows + n // (WINDOW // 4)), load(picks + 4 * n)),
                load(weights + 2 * n),
            ) >> 4
        narrow_to_words(sums[0], sums[1], out + 2 * block * LANES)
    return out


cdef inline void resized_row(Resizer* r, Py_ssize_t y, uint8_t* out) noexcept nogil:
    """Write visible row `y` of the frame."""
    cdef float fraction
    cdef const Axis* axis = &r.frame.y
    cdef Py_ssize_t i, top = locate(axis, y, &fraction)
    cdef float unused
    r.ahead = max(locate(axis, y + 1, &unused) - top, 2) * r.stride
    cdef const int16_t* above = narrowed_row(r, inside(axis, top))
    cdef const int16_t* below = above
    if axis.scaled != axis.length:
        below = narrowed_row(r, inside(axis, top + 1))
    cdef int16_t low = lrintf(<float>(1 - fraction) * 2048), high = lrintf(fraction * 2048)
    for i in range(r.frame.x.count * r.channels):
        out[i] = <int16_t>(
            <int16_t>((above[i] * low) >> 16) + <int16_t>((below[i] * high) >> 16) + 2
        ) >> 2
