"""Build tables of 256 levels from an image's statistics."""

from libc.math cimport floor, lrintf
from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.string cimport memset

from sporeform.vision._look_ups cimport clipped
from sporeform.vision._steps cimport PILLOW, PILLOW_13_1, Rounding


cdef inline void count_levels(
    const uint8_t* src, Py_ssize_t count, Py_ssize_t channels, int64_t* counts
) noexcept nogil:
    """Fill one histogram of 256 per channel, of which there are one or three."""
    # Neighbours are often equal. Taking turns between tables keeps them from waiting on each other.
    cdef uint32_t partial[6][264]
    cdef Py_ssize_t i, turn, run, whole
    memset(counts, 0, channels * 256 * sizeof(int64_t))
    while count > 0:
        memset(partial, 0, sizeof(partial))
        run = min(count, 6 << 24)
        whole = run // 6 * 6
        for i in range(0, whole, 6):
            for turn in range(6):
                partial[turn][src[i + turn]] += 1
        for i in range(whole, run):
            partial[i - whole][src[i]] += 1
        for turn in range(6):
            for i in range(256):
                counts[turn % channels * 256 + i] += partial[turn][i]
        src += run
        count -= run


cdef inline void find_ranges(
    const uint8_t* src, Py_ssize_t count, Py_ssize_t channels, int* lows, int* highs
) noexcept nogil:
    """Find the lowest and highest value in each of one or three channels."""
    cdef uint8_t low[192]
    cdef uint8_t high[192]
    cdef uint8_t lowest, highest
    cdef Py_ssize_t i, start, channel, whole = count // 192 * 192
    memset(low, 255, 192)
    memset(high, 0, 192)
    for start in range(0, whole, 192):
        for i in range(192):
            low[i], high[i] = min(low[i], src[start + i]), max(high[i], src[start + i])
    for i in range(count - whole):
        low[i], high[i] = min(low[i], src[whole + i]), max(high[i], src[whole + i])
    for channel in range(channels):
        lowest, highest = 255, 0
        for i in range(192 // channels):
            lowest = min(lowest, low[channel + i * channels])
            highest = max(highest, high[channel + i * channels])
        lows[channel], highs[channel] = lowest, highest


cdef inline (int, int) trimmed_range(
    int64_t* counts, double cutoff, const uint8_t* ignored
) noexcept nogil:
    """Return the range left after dropping the ignored levels and `cutoff` percent at each end."""
    cdef int64_t total = 0, cut, below = 0, above = 0
    cdef int level, low = 0, high = 255
    for level in range(256):
        if ignored and ignored[level]:
            counts[level] = 0
        total += counts[level]
    cut = <int64_t>floor(total * cutoff / 100)
    while low < 255 and below + counts[low] <= cut:
        below += counts[low]
        low += 1
    while high > 0 and above + counts[high] <= cut:
        above += counts[high]
        high -= 1
    return low, high


cdef inline void stretch_levels(uint8_t* table, int low, int high, Rounding how) noexcept nogil:
    """Map `low` to 0 and `high` to 255, or leave `table` alone if there is no range."""
    cdef int level
    if high <= low:
        return
    cdef double scale = 255.0 / (high - low)
    cdef float narrow = scale
    cdef float span = high - low, ratio
    if how == PILLOW_13_1:
        for level in range(256):
            # This equals a division of integers, for which there is no vector instruction.
            ratio = <float>((level - low) * 255) / span
            table[level] = clipped(<int>ratio)
    elif how == PILLOW:
        for level in range(256):
            table[level] = clipped(<int>(level * scale - low * scale))
    else:
        for level in range(256):
            table[level] = clipped(<int>(<float>level * narrow - <float>low * narrow))


cdef inline void level_evenly(
    uint8_t* table, const int64_t* counts, int64_t total, bint pillow
) noexcept nogil:
    """Flatten a histogram of `total` values, or leave `table` alone if that cannot be done."""
    cdef int level, low = 0, high = 255
    cdef int64_t step, running = 0
    cdef float scale
    while not counts[low]:
        low += 1
    while not counts[high]:
        high -= 1
    if pillow:
        step = (total - counts[high]) // 255
        for level in range(256 if step else 0):
            table[level] = <uint8_t>min((running + step // 2) / <double>step, 255.0)
            running += counts[level]
    elif low < high:
        scale = <float>255 / <float>(total - counts[low])
        table[low] = 0
        for level in range(low + 1, high + 1):
            running += counts[level]
            table[level] = clipped(lrintf(<float>running * scale))
