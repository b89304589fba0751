# Walk a whole scan, to check every code and to note seek points.
#
# A seek point is 64 bits: a position (28), and the three DC predictions there (12 each). One is
# kept for every `spacing` MCUs, counted from the start of each restart interval.
#
# The walk keeps four lanes busy although it has no seek points yet. Each lane starts on a guess,
# at the start of its piece of the stream, and notes where its blocks end. Huffman codes fall into
# step by themselves, so the guess soon becomes right. The pieces are then joined in order: from the
# true position, MCUs are walked singly until one starts where one of the lane's does. From there on
# the lane read the same bits in the same state, and its notes are exact.

from libc.stdint cimport int16_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from sporeform.vision._jpeg.intrinsics cimport unlikely

cdef enum:
    MAX_SPACING = 256
    MIN_POINTS = 12  # to keep the lanes busy on a file that is too small for its index to be kept
    MAX_PIECE_BITS = 262144
    MAX_MARKS = 131080  # of one piece: a block takes two bits or more, and a round may overrun
    # One lookup skips several symbols, if all but the last cover at most this many coefficients.
    MAX_LEAD = 7
    SKIPS_PAY_FROM = 8192  # bytes of a scan, if its codes are new and their tables must be built


cdef struct Index:
    uint64_t *points
    int spacing, per_interval, count


cdef struct Point:
    size_t position
    int dc[3]


cdef struct Piece:
    Lane lane
    int interval
    uint32_t *marks  # the lane's start, then the end of each block
    size_t trusted  # the position after its last bad code


cdef struct Walk:
    const Header *header
    const Machine *machine
    const Stream *stream
    Index *index
    Point point  # the true position
    int left, until_point, points  # MCUs left in the interval and before a point; points noted


cdef void plan_index(Index *index, const Header *header, Py_ssize_t max_bytes) noexcept nogil:
    """Choose the closest spacing that fits. Multiples of four fill the inverse DCT's vectors."""
    cdef Py_ssize_t points = max(max_bytes // 8, MIN_POINTS)
    cdef int last = header.mcus - (header.intervals - 1) * header.interval
    index.spacing = min(((header.mcus - 1) // points | 3) + 1, MAX_SPACING)
    index.per_interval = (header.interval - 1) // index.spacing
    index.count = (header.intervals - 1) * index.per_interval + (last - 1) // index.spacing


cdef int seek(
    Point *point, const Header *header, const Stream *stream, const Index *index, int mcu, int *end
) noexcept nogil:
    """Find the last point at or before `mcu`. Return its MCU, and set `end` to the next one's."""
    cdef int interval = mcu // header.interval, nth = mcu % header.interval // index.spacing
    cdef int c, first = interval * header.interval + nth * index.spacing
    cdef uint64_t packed = <uint64_t>stream.starts[interval] << 36
    if nth:
        packed = index.points[interval * index.per_interval + nth - 1]
    point.position = packed >> 36
    for c in range(3):
        point.dc[c] = <int64_t>(packed << 52 - 12 * c) >> 52
    end[0] = min(first + index.spacing, (interval + 1) * header.interval)
    return first


cdef void prepare_skips(Step *skips, const Code *code) noexcept nogil:
    """Build tables that step over as many AC symbols as `n` bits show, at `skips + (1 << n)`.

    Each table extends the smaller ones. `bias` holds the advance before the last symbol.
    """
    cdef int n, length, i, span, place
    cdef Step step
    cdef Step *out
    memset(skips, 0, 2 * LOOKUP_SIZE * sizeof(Step))
    for n in range(1, LOOKUP_BITS + 1):
        out, place = skips + (1 << n), 16
        for length in range(1, n + 1):
            span = 1 << n - length
            for i in range(place, place + code.definition[length - 1]):
                step = describe(False, code.definition[i], length, 0)
                step.bias = 0
                if 0 < step.bits < n and step.advance <= MAX_LEAD:
                    join_steps(out, span, step, skips + (1 << n - step.bits), 1 << n - step.bits)
                elif step.bits <= MAX_STEP_BITS:
                    fill_steps(out, span, step)
                out += span
            place += code.definition[length - 1]


cdef inline void join_steps(
    Step *out, Py_ssize_t span, Step first, const Step *rest, Py_ssize_t count
) noexcept nogil:
    """Fill `span` entries with `first` followed by each of `count` others, over and over."""
    cdef Py_ssize_t i
    cdef uint8_t bits, advance, lead, joins
    for i in range(count):
        bits, advance, lead = rest[i].bits, rest[i].advance, <uint8_t>rest[i].bias + first.advance
        joins = -((bits > 0) & (<uint8_t>(first.bits + bits) <= MAX_STEP_BITS) & (lead <= MAX_LEAD))
        out[i].bits = first.bits + (bits & joins)
        out[i].advance = first.advance + (advance & joins)
        out[i].bias = lead & joins
    while count < span:
        memcpy(out + count, out, count * sizeof(Step))
        count *= 2


cdef void use_skips(Machine *machine, int block, const Step *skips) noexcept nogil:
    """Let `block` skip symbols wherever no lookup can run on into the next block."""
    cdef Py_ssize_t k
    for k in range(1, 64 - MAX_LEAD):
        machine.steps[128 * block + k] = skips + LOOKUP_SIZE


cdef inline void walk_step(
    Lane *lane, Piece *piece, const Machine *machine, const uint8_t *data
) noexcept nogil:
    cdef const Step *entry = machine.steps[lane.state] + (lane.bits >> 64 - LOOKUP_BITS)
    cdef size_t bits = entry.bits, advance = entry.advance
    cdef Search found
    if unlikely(bits == 0):
        found = search(code_at(machine, lane.state), peek(data, lane.position))
        lane.position += found.skip
        bits, advance = found.step.bits, found.step.advance
        if bits == 0:
            # An interval ends with up to seven bits of filling. There, taking eight bits is
            # enough: it puts this block's end beyond the stop.
            bits, advance = 8, END_OF_BLOCK
            if lane.position + 8 <= piece.lane.stop:
                piece.trusted = lane.position + 8
        lane.bits = peek(data, lane.position)
    lane.state = machine.origin[lane.state] + advance
    lane.position += bits
    lane.bits <<= bits
    (<uint32_t *>lane.out)[0] = lane.position
    lane.out += machine.stride[lane.state]


cdef void walk_lanes(Piece **pieces, const Machine *machine, const uint8_t *data) noexcept nogil:
    """Mark the ends of blocks until a lane reaches its stop. A piece may be listed twice."""
    cdef Lane a = pieces[0].lane, b = pieces[1].lane, c = pieces[2].lane, d = pieces[3].lane
    cdef int _step
    while a.position < a.stop and b.position < b.stop:
        if c.position >= c.stop or d.position >= d.stop:
            break
        a.bits, b.bits = peek(data, a.position), peek(data, b.position)
        c.bits, d.bits = peek(data, c.position), peek(data, d.position)
        for _step in range(3):
            walk_step(&a, pieces[0], machine, data)
            walk_step(&b, pieces[1], machine, data)
            walk_step(&c, pieces[2], machine, data)
            walk_step(&d, pieces[3], machine, data)
    pieces[0].lane, pieces[1].lane, pieces[2].lane, pieces[3].lane = a, b, c, d


cdef void start_piece(Piece *piece, uint32_t *marks, size_t start, size_t stop) noexcept nogil:
    piece.marks = marks
    marks[0] = piece.trusted = piece.lane.position = start
    piece.lane.state, piece.lane.stop, piece.lane.out = 0, stop, <char *>(marks + 1)


cdef inline bint accept_mcu(Walk *walk, const uint32_t *marks) noexcept nogil:
    """Move the true position over an MCU whose blocks start at `marks`."""
    cdef int block, c
    cdef uint64_t bits, packed
    cdef const Code *code
    cdef Search found
    if walk.until_point == 0:
        packed = <uint64_t>marks[0] << 36
        for c in range(3):
            if not -2048 <= walk.point.dc[c] < 2048:
                return False
            packed |= <uint64_t>(walk.point.dc[c] & 0xFFF) << 12 * c
        walk.index.points[walk.points] = packed
        walk.points += 1
        walk.until_point = walk.index.spacing
    for block in range(walk.header.blocks):
        code, bits = walk.machine.codes[2 * block], peek(walk.stream.data, marks[block])
        found.step = code.steps[bits >> 64 - LOOKUP_BITS]
        if unlikely(found.step.bits == 0):
            found = search(code, bits)
            bits <<= found.skip
        c = walk.header.component_of[block]
        walk.point.dc[c] += value_of(bits, found.step.bits, found.step.bias)
    walk.point.position = marks[walk.header.blocks]
    walk.until_point -= 1
    walk.left -= 1
    return True


cdef bint walk_mcu(Walk *walk, size_t end) noexcept nogil:
    """Walk one MCU from the true position. It must be sound, and finish by `end`."""
    cdef uint32_t marks[MAX_BLOCKS + 1]
    cdef Piece piece
    start_piece(&piece, marks, walk.point.position, end)
    cdef Lane lane = piece.lane
    while lane.out <= <char *>(marks + walk.header.blocks):
        lane.bits = peek(walk.stream.data, lane.position)
        walk_step(&lane, &piece, walk.machine, walk.stream.data)
    return piece.trusted == marks[0] and lane.position <= end and accept_mcu(walk, marks)


cdef bint join_piece(Walk *walk, const Piece *piece) noexcept nogil:
    """Move the true position through a piece. Return False if the stream is unsound."""
    cdef int blocks = walk.header.blocks
    cdef size_t start = walk.stream.starts[piece.interval]
    cdef size_t end = walk.stream.starts[piece.interval + 1]
    cdef const uint32_t *marks = piece.marks
    if marks[0] == start:
        memset(&walk.point, 0, sizeof(Point))
        walk.point.position, walk.until_point = start, walk.index.spacing
        walk.left = min(
            walk.header.interval, walk.header.mcus - piece.interval * walk.header.interval
        )
    while walk.left and <char *>(marks + blocks) < piece.lane.out:
        if marks[blocks] > piece.lane.stop:
            break
        if marks[0] > walk.point.position:
            if not walk_mcu(walk, end):
                return False
            continue
        if marks[0] == walk.point.position and marks[0] >= piece.trusted:
            if not accept_mcu(walk, marks):
                return False
        marks += blocks
    if piece.lane.stop < end:
        return True
    while walk.left:
        if not walk_mcu(walk, end):
            return False
    return end - walk.point.position < 8


cdef bint walk_pieces(Walk *walk, Piece *pieces, int count) noexcept nogil:
    cdef Piece *busy[LANES]
    cdef int i, active
    while True:
        active = 0
        for i in range(count):
            if pieces[i].lane.position < pieces[i].lane.stop:
                busy[active] = pieces + i
                active += 1
        if not active:
            break
        for i in range(active, LANES):
            busy[i] = busy[0]
        walk_lanes(busy, walk.machine, walk.stream.data)
    for i in range(count):
        if not join_piece(walk, pieces + i):
            return False
    return True


cdef bint build_index(
    Index *index, const Header *header, const Stream *stream, const Machine *machine,
    uint32_t *marks
) noexcept nogil:
    """Fill `index`, or return False if the scan is unsound. `marks` has MAX_MARKS for each lane."""
    cdef Walk walk
    cdef Piece pieces[LANES]
    cdef size_t start, stop, end, total = stream.starts[header.intervals]
    cdef size_t piece_bits = total // (LANES * (total // (LANES * MAX_PIECE_BITS) + 1)) + 1
    cdef int interval, count = 0
    walk.header, walk.machine, walk.stream, walk.index = header, machine, stream, index
    walk.points = 0
    for interval in range(header.intervals):
        start, end = stream.starts[interval], stream.starts[interval + 1]
        if start == end:
            return False
        while start < end:
            stop = start + (end - start) // ((end - start - 1) // piece_bits + 1)
            start_piece(pieces + count, marks + count * MAX_MARKS, start, stop)
            pieces[count].interval = interval
            start, count = stop, count + 1
            if count == LANES or stop == total:
                if not walk_pieces(&walk, pieces, count):
                    return False
                count = 0
    return True
