"""Unicode normalisation (Standard Annex 15), driven by tables that `_unicode` supplies."""

cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memchr, memcpy, memset

from sporeform.text._chars cimport CharTable, facts
from sporeform.text._splitters cimport marker_length
from sporeform.text._strings cimport (
    Buffer,
    Strings,
    append,
    append_string,
    eight_ascii,
    end_string,
    read_char,
    reserve,
    seal,
    shaped_like,
    write_char,
)

cdef enum:
    # A character's entry: whether it can interact with the one before, whether it changes when it
    # stands alone, and where its record lies in the pool. A record is two lengths, the result for
    # the character alone, and its decomposition. Record 0 stands for the character itself.
    JOINS = 1 << 29
    CHANGES = 1 << 28
    POOL = 1 << 24
    # Hangul syllables compose by arithmetic.
    SYLLABLES = 0xAC00
    LEADS = 0x1100
    VOWELS = 0x1161
    TAILS = 0x11A7


@cython.final
cdef class Composer:
    """The pairs of characters that compose, given as sorted (first, second, composite) triples."""

    cdef bytes store
    cdef const uint64_t* triples
    cdef Py_ssize_t count

    def __cinit__(self, triples):
        cdef Buffer packed = Buffer(NULL, 0, 0)
        cdef uint64_t triple
        try:
            for first, second, composite in triples:
                triple = first << 42 | second << 21 | composite
                append(&packed, &triple, 8)
            self.store = packed.data[:packed.size]
        finally:
            free(packed.data)
        self.triples, self.count = <const uint64_t*><const char*>self.store, len(self.store) // 8

    cdef uint32_t compose(self, uint32_t first, uint32_t second) noexcept nogil:
        """Return the composite, or 0."""
        cdef uint64_t key = <uint64_t>first << 21 | second
        cdef Py_ssize_t low = 0, count = self.count, half
        if LEADS <= first < LEADS + 19 and VOWELS <= second < VOWELS + 21:
            return SYLLABLES + ((first - LEADS) * 21 + second - VOWELS) * 28
        if SYLLABLES <= first < SYLLABLES + 11172 and TAILS < second < TAILS + 28:
            return 0 if (first - SYLLABLES) % 28 else first + second - TAILS
        while count > 1:
            half = count // 2
            low += half if self.triples[low + half] >> 21 <= key else 0
            count -= half
        return self.triples[low] & 0x1FFFFF if count and self.triples[low] >> 21 == key else 0


cdef void sort_marks(uint32_t* marks, Py_ssize_t count, uint32_t* spare) noexcept nogil:
    """Sort stably by the combining class, which is the top byte, in linear time."""
    cdef Py_ssize_t[257] places
    cdef Py_ssize_t i, k
    if count < 16:
        for i in range(1, count):
            k = i
            while k and marks[k - 1] >> 24 > marks[k] >> 24:
                marks[k - 1], marks[k] = marks[k], marks[k - 1]
                k -= 1
        return
    memset(places, 0, sizeof(places))
    for i in range(count):
        places[(marks[i] >> 24) + 1] += 1
    for k in range(256):
        places[k + 1] += places[k]
    for i in range(count):
        spare[places[marks[i] >> 24]] = marks[i]
        places[marks[i] >> 24] += 1
    memcpy(marks, spare, 4 * count)


@cython.final
cdef class Normalizer:
    """Map each character, put combining marks in order, and compose if there is a `composer`.

    Args:
        describe: Gives a character's result when it stands alone, its decomposition, and whether
            it can interact with the character before it. Of ASCII it may only lower the case, and
            turn control characters into spaces.
        classes: Combining classes.
    """

    cdef CharTable table, classes
    cdef Composer composer
    cdef object describe
    cdef uint8_t* pool
    cdef Py_ssize_t used
    cdef bint lowers, blanks

    def __cinit__(self, describe, CharTable classes not None, Composer composer):
        self.describe, self.classes, self.composer = describe, classes, composer
        # The pool never moves, since other threads read it while it grows.
        self.pool, self.used = <uint8_t*>calloc(POOL, 1), 1
        if self.pool == NULL:
            raise MemoryError
        self.lowers, self.blanks = describe("A")[0] == "a", describe("\t")[0] == " "
        self.table = CharTable(self._entry)

    def __dealloc__(self):
        free(self.pool)

    def _entry(self, str char):
        alone, parts, joins = self.describe(char)
        cdef uint32_t entry = (JOINS if joins else 0) | (CHANGES if alone != char else 0)
        if alone == char == parts:
            return entry
        alone, parts = alone.encode(), parts.encode()
        cdef bytes record = bytes([len(alone), len(parts)]) + alone + parts
        if self.used + len(record) + 16 > POOL:
            raise MemoryError
        memcpy(self.pool + self.used, <const char*>record, len(record))
        entry |= self.used
        self.used += len(record)
        return entry

    def apply(self, Strings texts not None, bint keep_markers=False):
        """Normalise every string. `keep_markers` leaves [CLS] and its like as they are."""
        cdef Strings out = shaped_like(texts)
        cdef Buffer scratch = Buffer(NULL, 0, 0)
        cdef Py_ssize_t i, begin, length, size = 0
        cdef const uint8_t* text
        cdef const uint8_t* end
        cdef const uint8_t* bracket
        try:
            with nogil:
                for i in range(texts.count):
                    size += texts.spans[i].size
                reserve(&out.text, size)
                for i in range(texts.count):
                    begin = out.text.size
                    text = bracket = texts.spans[i].data
                    end = text + texts.spans[i].size
                    while keep_markers:
                        bracket = <const uint8_t*>memchr(bracket, c"[", end - bracket)
                        if bracket == NULL:
                            break
                        length = marker_length(bracket, end - bracket)
                        if length:
                            self.run(text, bracket - text, &out.text, &scratch)
                            append(&out.text, bracket, length)
                            text = bracket + length
                        bracket += 1
                    self.run(text, end - text, &out.text, &scratch)
                    end_string(out, begin)
                seal(out)
        finally:
            free(scratch.data)
        return out

    cdef int run(
        self, const uint8_t* text, Py_ssize_t size, Buffer* out, Buffer* scratch
    ) except -1 nogil:
        # Text from `copied` to `at` is unchanged and not yet written. The last character began at
        # `last`, and `last_size` bytes were written for it if it lies before `copied`.
        cdef Py_ssize_t at = 0, copied = 0, last = 0, last_size = 0, after
        cdef uint32_t entry
        cdef const uint8_t* record
        while at < size:
            after = at
            if text[at] < 0x80:
                while after + 8 <= size and eight_ascii(text + after):
                    after += 8
                while after < size and text[after] < 0x80:
                    after += 1
                if self.lowers or self.blanks:
                    append_string(out, text + copied, at - copied)
                    self.map_ascii(text + at, after - at, reserve(out, after - at))
                    out.size += after - at
                    copied, last_size = after, 1
                last, at = after - 1, after
                continue
            entry = facts(self.table, read_char(text, &after))
            if entry & JOINS:
                if last < copied:
                    out.size -= last_size
                else:
                    append_string(out, text + copied, last - copied)
                after = copied = self.cluster(text, last, size, out, scratch)
            elif entry & CHANGES:
                append_string(out, text + copied, at - copied)
                record = self.pool + entry % POOL
                append_string(out, record + 2, record[0])
                copied, last_size = after, record[0]
            last, at = at, after
        return append_string(out, text + copied, size - copied)

    cdef void map_ascii(self, const uint8_t* text, Py_ssize_t size, uint8_t* out) noexcept nogil:
        cdef uint8_t shift = 32 if self.lowers else 0, lowest = 32 if self.blanks else 0
        cdef uint8_t delete = 127 if self.blanks else 32, byte
        cdef Py_ssize_t i
        for i in range(size):
            byte = text[i] if text[i] > lowest else lowest
            byte = 32 if byte == delete else byte
            out[i] = byte + (shift if <uint8_t>(byte - 65) < 26 else 0)

    cdef Py_ssize_t cluster(
        self, const uint8_t* text, Py_ssize_t at, Py_ssize_t size, Buffer* out, Buffer* scratch
    ) except -1 nogil:
        """Write the character at `at` and those that join it, and return where they end."""
        cdef Py_ssize_t first = at, after, k, count, i
        cdef uint32_t code, entry
        cdef const uint8_t* record
        scratch.size = 0
        while at < size:
            after = at
            code = read_char(text, &after)
            entry = facts(self.table, code)
            if at > first and not entry & JOINS:
                break
            at, record, k = after, self.pool + entry % POOL, 0
            if record == self.pool:
                self.add_part(scratch, code)
            while record != self.pool and k < record[1]:
                self.add_part(scratch, read_char(record + 2 + record[0], &k))
        count = scratch.size // 4
        reserve(scratch, scratch.size)
        cdef uint32_t* parts = <uint32_t*>scratch.data
        i = 0
        while i < count:
            k = i
            while k < count and parts[k] >> 24:
                k += 1
            sort_marks(parts + i, k - i, parts + count)
            i = k + 1
        if self.composer is not None:
            count = self.compose(parts, count)
        for i in range(count):
            code = parts[i] & 0xFFFFFF
            entry = facts(self.table, code)
            if entry & CHANGES:
                record = self.pool + entry % POOL
                append_string(out, record + 2, record[0])
            else:
                k = write_char(reserve(out, 4), code)
                out.size += k
        return at

    cdef inline int add_part(self, Buffer* parts, uint32_t code) except -1 nogil:
        code |= facts(self.classes, code) << 24 & 0xFF000000U
        return append(parts, &code, 4)

    cdef Py_ssize_t compose(self, uint32_t* parts, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t kept = 0, starter = -1, i
        cdef uint32_t composite
        for i in range(count):
            if starter >= 0 and (starter == kept - 1 or parts[kept - 1] >> 24 < parts[i] >> 24):
                composite = self.composer.compose(parts[starter], parts[i] & 0xFFFFFF)
                if composite:
                    parts[starter] = composite
                    continue
            if not parts[i] >> 24:
                starter = kept
            parts[kept] = parts[i]
            kept += 1
        return kept
