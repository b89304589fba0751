"""Expand the LZW strips of a TIFF file (TIFF 6.0, sections 13 and 14)."""

from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memmove

cdef enum:
    CLEAR = 256
    FIRST_STRING = 258
    MAX_CODES = 4098
    SHORT = 8  # bytes that are copied in one move

cdef uint8_t LEVELS[256 + SHORT]
cdef int level
for level in range(256):
    LEVELS[level] = level


cdef bint expand_codes(
    const uint8_t* src, size_t size, uint8_t* out, const uint8_t* end
) noexcept nogil:
    # Each new string is what a code gave and one byte more, so it lies in the output already.
    cdef const uint8_t* strings[MAX_CODES]
    cdef uint32_t lengths[MAX_CODES]
    cdef size_t bit = 0, width = 9, known = FIRST_STRING, at, code, length
    cdef uint32_t window
    cdef const uint8_t* string
    for code in range(256):
        strings[code], lengths[code] = &LEVELS[code], 1
    while out < end:
        if bit + width > 8 * size or known == MAX_CODES:
            return False
        at = bit >> 3
        window = src[at] << 16 | src[at + 1] << 8 | src[min(at + 2, size - 1)]
        code = window << 8 + (bit & 7) >> 32 - width
        bit += width
        if code >= known or code >> 1 == CLEAR >> 1:
            if code != CLEAR:
                return False
            width, known = 9, FIRST_STRING
            continue
        string, length = strings[code], lengths[code]
        if length <= SHORT and end - out >= SHORT:
            memmove(out, string, SHORT)
        elif length <= <size_t>(end - out):
            memmove(out, string, length)
        else:
            return False
        # The newest string's last byte has only now been written.
        if code == known - 1:
            out[length - 1] = out[0]
        strings[known], lengths[known] = out, length + 1
        out += length
        known += 1
        if known == <size_t>1 << width and width < 12:
            width += 1
    return True


cdef inline void add_up(uint8_t* row, Py_ssize_t size, Py_ssize_t channels) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(channels, size):
        row[i] += row[i - channels]


def expand_strip(const uint8_t[::1] src, uint8_t[:, :, ::1] out, bint differenced):
    cdef Py_ssize_t y, rows = out.shape[0], channels = out.shape[2], size = out.shape[1] * channels
    cdef bint sound
    # Codes of the old style, whose bits run the other way, do not start with CLEAR.
    if src.shape[0] < 2 or src[0] != CLEAR >> 1 or not rows * size:
        return False
    cdef uint8_t* first = &out[0, 0, 0]
    with nogil:
        sound = expand_codes(&src[0], src.shape[0], first, first + rows * size)
        for y in range(rows if sound and differenced else 0):
            # A constant keeps the three sums in registers.
            if channels == 3:
                add_up(first + y * size, size, 3)
            else:
                add_up(first + y * size, size, channels)
    return sound
