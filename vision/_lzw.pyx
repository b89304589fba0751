"""Expand the LZW strips of a TIFF file (TIFF 6.0, section 13)."""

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


cdef inline uint32_t read_window(const uint8_t* src) noexcept nogil:
    return <uint32_t>src[0] << 24 | src[1] << 16 | src[2] << 8 | src[3]


cdef bint expand_codes(
    const uint8_t* src, size_t size, uint8_t* out, const uint8_t* end
) noexcept nogil:
    # Each new string is what a code gave and one byte more, so it lies in the output already.
    cdef const uint8_t* strings[MAX_CODES]
    cdef uint32_t lengths[MAX_CODES]
    cdef size_t bit = 0, width = 9, known = FIRST_STRING, widens_at = 512, at, code, length
    cdef uint32_t window
    cdef const uint8_t* string
    for code in range(256):
        strings[code], lengths[code] = &LEVELS[code], 1
    while out < end:
        at = bit >> 3
        if at + 4 <= size:
            window = read_window(src + at)
        elif bit + width <= 8 * size:
            window = <uint32_t>src[at] << 24 | src[at + 1] << 16 | src[size - 1] << 8
        else:
            return False
        code = window << (bit & 7) >> 32 - width
        bit += width
        if code >= known or code >> 1 == CLEAR >> 1:
            if code != CLEAR:
                return False
            width, known, widens_at = 9, FIRST_STRING, 512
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
        if known == widens_at:
            if known == MAX_CODES:
                break
            width += 1
            widens_at = MAX_CODES if width == 12 else 2 * widens_at
    return out == end


def expand(const uint8_t[::1] src, uint8_t[::1] out):
    cdef bint sound
    # Codes of the old style, whose bits run the other way, do not start with CLEAR.
    if src.shape[0] < 2 or src[0] != CLEAR >> 1 or not out.shape[0]:
        return False
    with nogil:
        sound = expand_codes(&src[0], src.shape[0], &out[0], &out[0] + out.shape[0])
    return sound
