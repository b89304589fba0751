# Huffman decoding (T.81, annex F).
#
# A symbol's length is known only once it is decoded, so one stream keeps a CPU waiting. Four
# lanes, each at its own place in the scan, therefore take turns. A mispredicted branch would stall
# all four, so the ends of blocks are handled by a state machine: state `128 * block + k` means
# that `k` coefficients of that block of the MCU are done, and any `k` from 64 up ends the block.

from libc.stdint cimport int16_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memchr, memcmp, memcpy, memset

from sporeform.vision._jpeg.intrinsics cimport load_big_endian, trailing_zeros, unlikely

cdef enum:
    LANES = 4
    LOOKUP_BITS = 11
    LOOKUP_SIZE = 2048
    STATES = 768  # 128 for each of MAX_BLOCKS
    END_OF_BLOCK = 64  # as an advance
    # A refill gives 57 bits, which must last for the three steps of a round.
    MAX_STEP_BITS = 19
    MAX_ROUND_BITS = 81  # three codes of 16 bits, each with a value of 11
    # Zeros after the stream: more than the longest MCU, which is as far as any lane overruns.
    PADDING = 2048


# What to do for the symbol that the next bits start with.
cdef struct Step:
    uint8_t bits  # of the code and its value; 0 if the lookup table cannot tell
    uint8_t advance  # in coefficients
    int16_t bias  # adding this to those bits gives the coefficient


cdef struct Code:
    Step steps[LOOKUP_SIZE]
    uint8_t definition[272]  # as in the file
    bint is_dc
    int limit[17]  # 16 bits that are below `limit[n]` start with a code of at most n bits
    int offset[17]  # from a code of n bits to its symbol's place in `definition`


cdef struct Machine:
    # For each state:
    const Step *steps[STATES]  # the next symbol's lookup table
    Py_ssize_t stride[STATES]  # bytes by which the output moves on; 0 inside a block
    uint16_t origin[STATES]  # the state to which the next advance is added
    uint8_t slot[STATES]  # where in its block the last coefficient goes
    const Code *codes[2 * MAX_BLOCKS]  # for each block, DC and AC


# A scan without its markers and stuffed bytes. Positions count bits.
cdef struct Stream:
    uint8_t *data
    uint32_t *starts  # of each restart interval, and then the end


cdef struct Lane:
    uint64_t bits  # those at `position`, from the top down
    size_t position, state
    char *out
    size_t stop  # when walking, a position; when decoding, the address at which `out` ends


cdef bint unstuff(const Header *header, Stream *stream) noexcept nogil:
    """Fill `stream`. Decline unless the restart markers are in order and the image then ends."""
    cdef const uint8_t *src = header.scan
    cdef const uint8_t *end = src + header.scan_bytes
    cdef const uint8_t *found
    cdef uint8_t *out = stream.data
    cdef int interval = 0
    stream.starts[0] = 0
    while True:
        found = <const uint8_t *>memchr(src, 0xFF, end - src)
        if found == NULL or found + 1 == end:
            return False
        memcpy(out, src, found + 1 - src)
        out += found - src
        src = found + 2
        if found[1] == 0:
            out += 1
            continue
        interval += 1
        stream.starts[interval] = 8 * (out - stream.data)
        if interval == header.intervals:
            memset(out, 0, PADDING)
            return found[1] == EOI
        if found[1] != RST0 + (interval - 1) % 8:
            return False


cdef inline Step describe(bint is_dc, int symbol, int length, int code) noexcept nogil:
    """Return a symbol's step. `code` holds `length` bits and one more, the value's sign."""
    cdef int size = symbol & 15, run = symbol >> 4
    cdef Step step
    step.bits, step.advance = length + size, run + 1
    step.bias = <int16_t>(-(code >> 1 << size) - (0 if code & 1 else (1 << size) - 1))
    if size > 10 + is_dc or (size == 0 and 0 < run < 15):
        step.bits = 0  # not in baseline files
    elif symbol == 0 and not is_dc:
        step.advance = END_OF_BLOCK
    return step


cdef bint prepare_code(Code *code, const uint8_t *definition, bint is_dc) noexcept nogil:
    """Build a code's tables, unless they are those of the last file. Tell whether they changed."""
    cdef int size = huffman_bytes(definition), word = 0, place = 16
    cdef int length, sign, i, span, filled = 0
    cdef Step step
    if not memcmp(code.definition, definition, size):
        return False
    memcpy(code.definition, definition, size)
    code.is_dc = is_dc
    for length in range(1, 17):
        code.offset[length] = place - word
        if length < LOOKUP_BITS:
            span = LOOKUP_SIZE >> length + 1
            for i in range(definition[length - 1]):
                for sign in range(2):
                    step = describe(is_dc, definition[place + i], length, 2 * (word + i) + sign)
                    if step.bits > MAX_STEP_BITS:
                        step.bits = 0
                    fill_steps(code.steps + filled, span, step)
                    filled += span
        word += definition[length - 1]
        place += definition[length - 1]
        code.limit[length] = word << 16 - length
        word *= 2
    memset(code.steps + filled, 0, (LOOKUP_SIZE - filled) * sizeof(Step))
    return True


cdef inline void fill_steps(Step *out, Py_ssize_t count, Step step) noexcept nogil:
    cdef Py_ssize_t i
    cdef uint32_t packed
    memcpy(&packed, &step, 4)  # as one word, the loop is vectorised
    for i in range(count):
        memcpy(out + i, &packed, 4)


cdef void prepare_machine(
    Machine *machine, const Header *header, const Code *codes, int block_bytes
) noexcept nogil:
    """Link the states of an MCU. Each finished block moves the output on by `block_bytes`."""
    cdef Py_ssize_t block, following, k, first
    cdef const Step *dc
    cdef const Step *ac
    for block in range(header.blocks):
        first, following = 128 * block, (block + 1) % header.blocks
        machine.codes[2 * block] = codes + header.dc_of[block]
        machine.codes[2 * block + 1] = codes + header.ac_of[block]
        ac = &codes[header.ac_of[block]].steps[0]
        dc = &codes[header.dc_of[following]].steps[0]
        for k in range(first, first + 64):
            machine.steps[k], machine.steps[k + 64] = ac, dc
            machine.origin[k], machine.origin[k + 64] = k, 128 * following
            machine.stride[k], machine.stride[k + 64] = 0, block_bytes
        machine.steps[first] = &codes[header.dc_of[block]].steps[0]
        # Ends of blocks write a zero to the last slot. So do runs that go too far, with their
        # value: the library reads them that way too, without a warning.
        memcpy(machine.slot + first + 1, SLOTS, 64)
        memset(machine.slot + first + 65, SLOTS[63], 63)


cdef inline uint64_t peek(const uint8_t *data, size_t position) noexcept nogil:
    """Return at least 57 bits, from the top down."""
    return load_big_endian(data + (position >> 3)) << (position & 7)


cdef struct Search:
    Step step  # `bits` is 0 for a bad code
    int skip


cdef Search search(const Code *code, uint64_t bits) noexcept nogil:
    """Decode any symbol. Its step applies after `skip` bits, so that it is a short one."""
    cdef int length = 1, top = bits >> 48, symbol
    cdef Search found
    found.step, found.skip = Step(0, 0, 0), 0
    if top < code.limit[16]:
        if top >= code.limit[LOOKUP_BITS - 1]:
            length = LOOKUP_BITS
        while top >= code.limit[length]:
            length += 1
        symbol = code.definition[code.offset[length] + (top >> 16 - length)]
        found.step = describe(code.is_dc, symbol, 1, bits >> 63 - length & 3)
        found.skip = length - 1
    return found


cdef inline const Code *code_at(const Machine *machine, size_t state) noexcept nogil:
    cdef size_t origin = machine.origin[state]
    return machine.codes[2 * (origin >> 7) + (origin & 127 != 0)]


cdef inline int16_t value_of(uint64_t bits, uint32_t count, int16_t bias) noexcept nogil:
    return <int16_t>((bits >> (-count & 63u)) + bias)


cdef inline void refill(Lane *lane, const uint8_t *data) noexcept nogil:
    # A one below the data rises as bits are used, which saves counting them at every step.
    lane.position += trailing_zeros(lane.bits)
    lane.bits = peek(data, lane.position) | 1


cdef inline void decode_step(
    Lane *lane, const Machine *machine, const uint8_t *data
) noexcept nogil:
    cdef const Step *entry = machine.steps[lane.state] + (lane.bits >> 64 - LOOKUP_BITS)
    cdef size_t bits = entry.bits, advance = entry.advance
    cdef int16_t bias = entry.bias
    cdef Search found
    if unlikely(bits == 0):
        refill(lane, data)
        found = search(code_at(machine, lane.state), lane.bits)
        lane.position += found.skip
        refill(lane, data)
        bits, advance, bias = found.step.bits, found.step.advance, found.step.bias
        if bits == 0:  # the walk has seen every code, so this lane is past its last block
            bits, advance = 1, END_OF_BLOCK
    lane.state = machine.origin[lane.state] + advance
    (<int16_t *>lane.out)[machine.slot[lane.state]] = value_of(lane.bits, bits, bias)
    lane.out += machine.stride[lane.state]
    lane.bits <<= bits


cdef bint decode_lanes(
    Lane **lanes, const Machine *machine, const uint8_t *data, size_t end
) noexcept nogil:
    """Write coefficients into zeroed blocks until a lane is done; it may write two blocks more.

    A lane may be listed twice. Return False if one leaves the stream, which has `end` bits.
    """
    cdef Lane a = lanes[0][0], b = lanes[1][0], c = lanes[2][0], d = lanes[3][0]
    cdef size_t furthest = max(a.position, b.position, c.position, d.position)
    cdef int _round, _step
    if furthest > end + MAX_ROUND_BITS:
        return False
    for _round in range(4 * PADDING // MAX_ROUND_BITS):
        refill(&a, data)
        refill(&b, data)
        refill(&c, data)
        refill(&d, data)
        for _step in range(3):
            decode_step(&a, machine, data)
            decode_step(&b, machine, data)
            decode_step(&c, machine, data)
            decode_step(&d, machine, data)
        if <size_t>a.out >= a.stop or <size_t>b.out >= b.stop:
            break
        if <size_t>c.out >= c.stop or <size_t>d.out >= d.stop:
            break
    lanes[0][0], lanes[1][0], lanes[2][0], lanes[3][0] = a, b, c, d
    return True
