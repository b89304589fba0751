"""Take uint8 values through tables of 256 levels."""

from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memset

from sporeform.vision._lanes cimport choose, looked_up, lowered, raised
from sporeform.vision._vectors cimport LANES, SHUFFLES, ints, load, pick, splat, store


cdef enum:
    BYTES = 4 * LANES
    # Fewer values than this are looked up sooner than a line is fitted.
    WORTH_FITTING = 32768


# AVX2 shuffles 16 levels at a time, so a table costs it 35 instructions. One that follows a rising
# line, as those of brightness and contrast do, costs 16 in this form. Level 16 * high + low gives
#
#     clipped(above[high] + rise[low] - below[high])
#
# or 1 more, where bit high % 8 of exact[high // 8][low] is clear. Each row stands twice.
cdef enum:
    ABOVE, BELOW, RISE, EXACT
    ROW = 32


cdef inline uint8_t clipped(int value) noexcept nogil:
    return min(max(value, 0), 255)


cdef inline Py_ssize_t before_line(const void* out, Py_ssize_t count) noexcept nogil:
    """Count the bytes before the next cache line. Stores that straddle two are much slower."""
    return min(<Py_ssize_t>(-<size_t>out & 63), count)


cdef inline bint fit_line(const uint8_t* table, uint8_t* line) noexcept nogil:
    """Put `table` into the form above, and tell whether that holds all of it."""
    cdef int high, low, start, error, errors = 0
    cdef uint8_t rise[16]
    cdef const uint8_t* row
    memset(rise, 255, 16)
    memset(line, 0, 256)
    for high in range(16):
        row = table + 16 * high
        for low in range(16 if row[0] and row[15] < 255 else 0):
            rise[low] = min(rise[low], <uint8_t>(row[low] - row[0]))
    for high in range(16):
        row, start = table + 16 * high, 255
        for low in range(16):
            start = min(start, row[low] - rise[low] if row[low] < 255 else 255)
        line[ABOVE * ROW + high], line[BELOW * ROW + high] = clipped(start), clipped(-start)
        for low in range(16):
            error = row[low] - clipped(start + rise[low])
            line[(EXACT + high // 8) * ROW + low] |= (error == 0) << high % 8
            errors |= error
    memcpy(line + RISE * ROW, rise, 16)
    for high in range(EXACT + 2):
        memcpy(line + high * ROW + 16, line + high * ROW, 16)
    return 0 <= errors <= 1


cdef inline ints mapped(const uint8_t* table, bint is_line, ints levels) noexcept nogil:
    if not is_line:
        return looked_up(table, levels)
    cdef uint8_t[32] bits = [1, 2, 4, 8, 16, 32, 64, 128] * 4
    cdef ints high = levels >> 4 & 0x0F0F0F0F, low = levels & 0x0F0F0F0F
    cdef ints near = lowered(
        raised(pick(load(table + ABOVE * ROW), high), pick(load(table + RISE * ROW), low)),
        pick(load(table + BELOW * ROW), high),
    )
    # AVX2 picks 0 where the top bit is set.
    cdef ints exact = pick(load(table + EXACT * ROW), levels) | pick(
        load(table + (EXACT + 1) * ROW), levels ^ splat(<int>0x80808080U)
    )
    return near + lowered(splat(0x01010101), exact & pick(load(bits), high))


cdef inline void map_vectors(
    const uint8_t* tables, bint by_channel, bint is_line, const uint8_t* src, uint8_t* out,
    Py_ssize_t threes
) noexcept nogil:
    """Map `threes` times three vectors."""
    cdef uint8_t thirds[BYTES + 2]
    cdef ints masks[3]
    cdef ints values[3]
    cdef ints planes[3]
    cdef Py_ssize_t _, i, step = BYTES % 3
    for i in range(BYTES + 2):
        thirds[i] = 255 if i % 3 == 2 else 0
    # Vector n has channel c at the bytes of masks[(c + 2 * step * n) % 3]. At each byte the three
    # vectors have three different channels, so blends are enough to sort them.
    masks[0], masks[1], masks[2] = load(thirds + 2), load(thirds + 1), load(thirds)
    for _ in range(threes):
        for i in range(3):
            values[i] = load(src + i * BYTES)
        for i in range(3):
            planes[i] = choose(
                masks[i], values[0], choose(masks[(i + 2 * step) % 3], values[1], values[2])
            ) if by_channel else values[i]
            planes[i] = mapped(tables + 256 * i * by_channel, is_line, planes[i])
        for i in range(3):
            values[i] = choose(
                masks[2 * step * i % 3], planes[0],
                choose(masks[(1 + 2 * step * i) % 3], planes[1], planes[2]),
            ) if by_channel else planes[i]
            store(values[i], out + i * BYTES)
        src += 3 * BYTES
        out += 3 * BYTES


cdef inline void map_singly(
    const uint8_t* tables, Py_ssize_t gap, const uint8_t* src, uint8_t* out, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t i, whole = count // 3 * 3
    for i in range(0, whole, 3):
        out[i], out[i + 1], out[i + 2] = (
            tables[src[i]], tables[gap + src[i + 1]], tables[2 * gap + src[i + 2]]
        )
    for i in range(whole, count):
        out[i] = tables[i % 3 * gap + src[i]]


cdef inline void look_up(
    const uint8_t* tables, bint by_channel, const uint8_t* src, uint8_t* out, Py_ssize_t count
) noexcept nogil:
    """Take `count` values through one table, or through three in turn. `out` may be `src`."""
    cdef Py_ssize_t i, gap = 256 * by_channel, head = before_line(out, count)
    cdef Py_ssize_t threes = (count - head) // (3 * BYTES) if SHUFFLES else 0
    cdef bint is_line = LANES == 8 and count >= WORTH_FITTING
    # The tables as they take turns after the head. The compiler can tell that `out` lies elsewhere.
    cdef uint8_t turned[768]
    cdef uint8_t lines[768]
    for i in range(3 if by_channel else 1):
        memcpy(turned + 256 * i, tables + (head + i) % 3 * gap, 256)
        is_line = is_line and fit_line(turned + 256 * i, lines + 256 * i)
    map_singly(tables, gap, src, out, head)
    src, out, count = src + head, out + head, count - head
    # Each call is compiled for its own constants.
    if is_line and by_channel:
        map_vectors(lines, True, True, src, out, threes)
    elif is_line:
        map_vectors(lines, False, True, src, out, threes)
    elif by_channel:
        map_vectors(turned, True, False, src, out, threes)
    else:
        map_vectors(turned, False, False, src, out, threes)
    i = 3 * BYTES * threes
    map_singly(turned, gap, src + i, out + i, count - i)
