# Read a JPEG's headers (ITU-T T.81, annex B). Only plain baseline files pass: whatever the library
# would treat specially, warn about or refuse is declined here, and so left to the library.

from libc.stdint cimport uint8_t
from libc.string cimport memcmp, memcpy, memset

cdef enum:
    SOF0 = 0xC0
    SOF1 = 0xC1
    DHT = 0xC4
    RST0 = 0xD0
    SOI = 0xD8
    EOI = 0xD9
    SOS = 0xDA
    DQT = 0xDB
    DRI = 0xDD
    APP0 = 0xE0
    APP14 = 0xEE
    APP15 = 0xEF
    COM = 0xFE
    MAX_SIDE = 65500  # the library's limit
    MAX_BLOCKS = 6  # in one MCU
    MAX_SCAN_BYTES = 33554431  # a seek point has 28 bits for its position


# The tables are copies, so they stay as they were checked even if the file's buffer is reused.
cdef struct Header:
    int height, width, components
    int shift_x, shift_y  # 1 where chroma has half the resolution
    int mcus_wide, mcus, blocks  # `blocks` counts those of one MCU
    int interval, intervals  # MCUs from one restart to the next, and the number of such runs
    uint8_t component_of[MAX_BLOCKS]
    uint8_t dc_of[MAX_BLOCKS]  # each block's Huffman tables, as indices into `huffman`
    uint8_t ac_of[MAX_BLOCKS]
    uint8_t huffman[4][272]  # DC 0, DC 1, AC 0, AC 1: 16 counts, then the symbols
    bint has_huffman[4]
    uint8_t quantizers[3][64]  # for each component, 64 steps in zigzag order
    const uint8_t *scan
    Py_ssize_t scan_bytes  # up to the end of the file


cdef inline int read_u16(const uint8_t *src) noexcept nogil:
    return src[0] << 8 | src[1]


cdef int huffman_bytes(const uint8_t *counts) noexcept nogil:
    """Return the size of a Huffman table's definition, or 0 if its counts make no valid code."""
    cdef int length, symbols = 0, unused = 1
    for length in range(16):
        symbols += counts[length]
        unused = 2 * unused - counts[length]
        if unused < 1:  # the code of all ones is reserved
            return 0
    return 16 + symbols if symbols <= 256 else 0


cdef bint read_huffman_tables(Header *header, const uint8_t *src, int size) noexcept nogil:
    cdef int i, used
    while size >= 17:
        used = 1 + huffman_bytes(src + 1)
        if src[0] & 0xEE or used == 1 or used > size:
            return False
        if src[0] < 16:
            for i in range(17, used):
                if src[i] > 15:
                    return False
        i = src[0] >> 3 | src[0] & 1
        memcpy(header.huffman[i], src + 1, used - 1)
        header.has_huffman[i] = True
        src += used
        size -= used
    return size == 0


cdef bint read_quantizers(const uint8_t **tables, const uint8_t *src, int size) noexcept nogil:
    while size >= 65 and src[0] < 4:
        tables[src[0]] = src + 1
        src += 65
        size -= 65
    return size == 0


cdef bint read_frame(Header *header, const uint8_t *src, int size) noexcept nogil:
    cdef int mcus_high
    if size < 6 or src[0] != 8 or src[5] not in (1, 3) or size != 6 + 3 * src[5]:
        return False
    header.height, header.width, header.components = read_u16(src + 1), read_u16(src + 3), src[5]
    if not (0 < header.height <= MAX_SIDE and 0 < header.width <= MAX_SIDE):
        return False
    if src[7] not in (0x11, 0x21, 0x22):
        return False
    if header.components == 3:
        if src[10] != 0x11 or src[13] != 0x11:
            return False
        # The components' names must differ, and must not say that they are R, G and B.
        if src[6] == src[9] or src[6] == src[12] or src[9] == src[12] or src[6] == ord("R"):
            return False
        header.shift_x, header.shift_y = src[7] != 0x11, src[7] == 0x22
    header.blocks = (1 << header.shift_x + header.shift_y) + header.components - 1
    header.mcus_wide = (header.width - 1 >> 3 + header.shift_x) + 1
    mcus_high = (header.height - 1 >> 3 + header.shift_y) + 1
    header.mcus = header.mcus_wide * mcus_high
    return True


cdef bint read_scan(
    Header *header, const uint8_t *frame, const uint8_t **quantizers, const uint8_t *src, int size
) noexcept nogil:
    """Accept one scan that holds every coefficient of every component, in the frame's order."""
    cdef int block, component, tables, quantizer
    if size != 4 + 2 * header.components or src[0] != header.components:
        return False
    if memcmp(src + size - 3, b"\x00\x3f\x00", 3):
        return False
    for block in range(header.blocks):
        component = max(0, block + header.components - header.blocks)
        tables, quantizer = src[2 + 2 * component], frame[8 + 3 * component]
        if src[1 + 2 * component] != frame[6 + 3 * component] or tables & 0xEE or quantizer > 3:
            return False
        header.component_of[block] = component
        header.dc_of[block], header.ac_of[block] = tables >> 4, 2 + (tables & 1)
        if not header.has_huffman[header.dc_of[block]] or not quantizers[quantizer]:
            return False
        if not header.has_huffman[header.ac_of[block]]:
            return False
        memcpy(header.quantizers[component], quantizers[quantizer], 64)
    if not 0 < header.interval < header.mcus:
        header.interval = header.mcus
    header.intervals = (header.mcus - 1) // header.interval + 1
    return True


cdef bint is_harmless(int marker, const uint8_t *src, int size) noexcept nogil:
    """Tell whether a segment is metadata that leaves the colours as YCbCr or grey."""
    if marker == APP0 and size >= 6 and not memcmp(src, b"JFIF\0", 5):
        return src[5] == 1  # the major version
    if marker == APP14 and size >= 12 and not memcmp(src, b"Adobe", 5):
        return src[11] == 1  # the colour transform
    return APP0 <= marker <= APP15 or marker == COM


cdef bint read_header(Header *header, const uint8_t *src, Py_ssize_t left) noexcept nogil:
    """Fill `header` from a file of `left` bytes. Return False to decline the file."""
    cdef const uint8_t *quantizers[4]
    cdef const uint8_t *frame = NULL
    cdef int marker = SOI, size = 2
    cdef bint ok = left >= 2 and src[0] == 0xFF and src[1] == SOI
    memset(header, 0, sizeof(Header))
    memset(quantizers, 0, sizeof(quantizers))
    while ok and marker != SOS:
        src += size
        left -= size
        if left < 4 or src[0] != 0xFF:
            return False
        marker, size = src[1], read_u16(src + 2) - 2
        src += 4
        left -= 4
        if not 0 <= size <= left:
            return False
        if marker == SOF0 or marker == SOF1:
            ok = frame == NULL and read_frame(header, src, size)
            frame = src
        elif marker == DHT:
            ok = read_huffman_tables(header, src, size)
        elif marker == DQT:
            ok = read_quantizers(quantizers, src, size)
        elif marker == DRI and size == 2:
            header.interval = read_u16(src)
        elif marker == SOS:
            ok = frame != NULL and read_scan(header, frame, quantizers, src, size)
        else:
            ok = is_harmless(marker, src, size)
    if not ok:
        return False
    header.scan, header.scan_bytes = src + size, left - size
    # A block takes two bits or more, so memory stays in proportion to the file.
    return header.mcus * header.blocks // 4 <= header.scan_bytes <= MAX_SCAN_BYTES
