"""Unicode normalisation (Standard Annex 15), driven by tables that `_unicode` supplies."""

cimport cython
cimport numpy as cnp
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_KIND
from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memchr, memcpy, memset

from sporeform.text._chars cimport KNOWN, CharTable, facts
from sporeform.text._splitters cimport marker_length
from sporeform.text._strings cimport (
    BRIEF,
    Buffer,
    Strings,
    append,
    append_string,
    blank_text,
    end_string,
    load_start,
    read_char,
    reserve,
    seal,
    shaped_like,
    total_size,
    unpadded_length,
    write_char,
)

cnp.import_array()

cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)

# Bytes are UTF-8, and give UTF-8. The others are a str's code points, and give a `U` array's.
ctypedef fused unit:
    uint8_t
    uint16_t
    uint32_t

ctypedef fused narrow_or_wide:
    uint8_t
    uint32_t

# What a character turns into, if that is not one other. Its code points follow, then its UTF-8.
cdef struct Record:
    uint8_t count, size, last_rank, unused

cpdef enum:
    # A rank is a combining class, or one of these: the character gives nothing, or may compose with
    # one before it. Those of rank 0 never interact with what precedes them.
    VANISHES = 254
    COMPOSES = 255

cdef enum:
    # An entry holds a code point, or with SEVERAL a record's place in the pool, and then a rank.
    RANK_SHIFT = 21
    POOL = 1 << RANK_SHIFT
    SEVERAL = 1 << 29
    # A surrogate has the record at place 0.
    NO_CHARACTER = KNOWN | SEVERAL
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


cdef inline uint32_t rank_of(uint32_t entry) noexcept nogil:
    return entry >> RANK_SHIFT & 255


cdef inline uint32_t read(const unit* text, Py_ssize_t* at) noexcept nogil:
    if unit is uint8_t:
        return read_char(text, at)
    else:
        at[0] += 1
        # NumPy can make a str of any numbers.
        return text[at[0] - 1] % POOL


cdef inline int write(const unit* like, uint8_t* out, uint32_t code) noexcept nogil:
    """Store a code point in the form that text `like` this gives, and return its bytes."""
    if unit is uint8_t:
        return write_char(out, code)
    else:
        (<uint32_t*>out)[0] = code
        return 4


cdef inline bint is_ascii_block(const unit* text, Py_ssize_t size) noexcept nogil:
    """Tell whether 16 units may be read, and all of them that are among `size` are ASCII."""
    cdef unit seen = 0
    cdef int i
    if unit is uint8_t:
        return not (load_start(text, size) | load_start(text + 8, size - 8)) & 0x8080808080808080ULL
    else:
        if size < 16:
            return False
        for i in range(16):
            seen |= text[i]
        return seen < 0x80


@cython.final
cdef class Normalizer:
    """Map each character, put combining marks in order, and compose if there is a `composer`.

    Args:
        alone: Gives a character's result when it stands alone, and the ranks of its two ends. Of
            ASCII it may only lower the case, and turn control characters into spaces.
        decomposed: Gives the same for its decomposition, with its own combining class as rank.
    """

    cdef CharTable results, parts
    cdef Composer composer
    cdef uint8_t* pool
    cdef Py_ssize_t used
    cdef bint lowers, blanks

    def __cinit__(self, alone, decomposed, Composer composer):
        # The pool never moves, since other threads read it while it grows.
        self.pool, self.used = <uint8_t*>calloc(POOL, 1), sizeof(Record)
        if self.pool == NULL:
            raise MemoryError
        self.lowers, self.blanks = alone("A")[0] == "a", alone("\t")[0] == " "
        self.composer = composer
        self.results = CharTable(lambda given: self.entry(given, alone(given)))
        self.parts = CharTable(lambda given: self.entry(given, decomposed(given)))

    def __dealloc__(self):
        free(self.pool)

    cdef entry(self, str given, tuple described):
        cdef str result = described[0]
        cdef uint32_t first_rank = described[1], last_rank = described[2], code
        if 0xD800 <= ord(given) <= 0xDFFF:
            return SEVERAL
        if len(result) == 1:
            return ord(result) | first_rank << RANK_SHIFT
        cdef bytes encoded = result.encode()
        cdef Py_ssize_t place = self.used, end = place + sizeof(Record)
        if end + 8 * len(result) + 32 > POOL:
            raise MemoryError
        (<Record*>(self.pool + place))[0] = Record(len(result), len(encoded), last_rank, 0)
        for code in result:
            end += write(&code, self.pool + end, code)
        memcpy(self.pool + end, <const char*>encoded, len(encoded))
        self.used = (end + len(encoded) + 3) // 4 * 4
        return place | first_rank << RANK_SHIFT | SEVERAL

    cdef inline const Record* record(self, uint32_t entry) noexcept nogil:
        return <Record*>(self.pool + entry % POOL)

    def apply(self, Strings texts not None, bint keep_markers=False):
        """Normalise every string. `keep_markers` leaves [CLS] and its like as they are."""
        cdef Strings out = shaped_like(texts)
        cdef Buffer scratch = Buffer(NULL, 0, 0)
        cdef Py_ssize_t size = total_size(texts)
        try:
            reserve(&out.text, size + 80)
            if size < BRIEF:
                self.run_all(texts, keep_markers, out, &scratch)
            else:
                with nogil:
                    self.run_all(texts, keep_markers, out, &scratch)
        finally:
            free(scratch.data)
        return out

    cdef int run_all(
        self, Strings texts, bint keep_markers, Strings out, Buffer* scratch
    ) except -1 nogil:
        cdef Py_ssize_t i, begin, length
        cdef const uint8_t* text
        cdef const uint8_t* end
        cdef const uint8_t* bracket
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
                    run(self, text, bracket - text, &out.text, scratch)
                    append(&out.text, bracket, length)
                    text = bracket + length
                bracket += 1
            run(self, text, end - text, &out.text, scratch)
            end_string(out, begin)
        seal(out)
        return 0

    def apply_to_str(self, str text not None):
        """Return the result as a 0-d array without going through UTF-8, or None if it cannot."""
        cdef Py_ssize_t length = unpadded_length(text)
        cdef const void* data = PyUnicode_DATA(text)
        cdef cnp.ndarray out
        if PyUnicode_IS_ASCII(text):
            out = blank_text(cnp.NPY_UNICODE, length, 0, NULL)
            map_ascii(self, <const uint8_t*>data, length, <uint32_t*>cnp.PyArray_DATA(out))
            return out
        if PyUnicode_KIND(text) == 2:
            return from_codes(self, <const uint16_t*>data, length)
        return from_codes(self, <const uint32_t*>data, length) if PyUnicode_KIND(text) > 2 else None

    cdef inline int add_parts(self, Buffer* parts, uint32_t code) except -1 nogil:
        """Append a decomposition's code points, each with its combining class as its top byte."""
        cdef uint32_t entry = facts(self.parts, code), only = entry % POOL
        cdef const uint32_t* codes = &only
        cdef Py_ssize_t count = 1, i
        if entry & SEVERAL:
            codes, count = <uint32_t*>(self.record(entry) + 1), self.record(entry).count
        for i in range(count):
            code = codes[i] | rank_of(facts(self.parts, codes[i])) << 24
            append(parts, &code, 4)
        return 0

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


cdef inline void map_ascii(
    Normalizer form, const unit* text, Py_ssize_t size, narrow_or_wide* out
) noexcept nogil:
    cdef uint8_t shift = 32 if form.lowers else 0, lowest = 32 if form.blanks else 0
    cdef uint8_t delete = 127 if form.blanks else 32, byte
    cdef Py_ssize_t i
    for i in range(size):
        byte = <uint8_t>text[i] if <uint8_t>text[i] > lowest else lowest
        byte = 32 if byte == delete else byte
        out[i] = <uint8_t>(byte + (shift if <uint8_t>(byte - 65) < 26 else 0))


cdef inline int put(Normalizer form, const unit* like, uint32_t entry, Buffer* out) except -1 nogil:
    """Append the result that `entry` stands for."""
    cdef const Record* record = form.record(entry)
    cdef int size
    if not entry & SEVERAL:
        size = write(like, reserve(out, 4), entry % POOL)
        out.size += size
        return 0
    if unit is uint8_t:
        return append_string(out, <uint8_t*>(record + 1) + 4 * record.count, record.size)
    else:
        return append_string(out, <uint8_t*>(record + 1), 4 * record.count)


cdef from_codes(Normalizer form, const unit* text, Py_ssize_t length):
    cdef cnp.ndarray out = blank_text(cnp.NPY_UNICODE, length, 0, NULL)
    cdef Buffer codes = Buffer(NULL, 0, 0), scratch = Buffer(NULL, 0, 0)
    if map_each(form, text, length, <uint32_t*>cnp.PyArray_DATA(out)):
        return out
    # Once they outgrow the cache, four bytes for each character cost more than UTF-8 does.
    if length > 1 << 18:
        return None
    try:
        reserve(&codes, 4 * length + 64)
        if not run(form, text, length, &codes, &scratch):
            return None
        out = blank_text(cnp.NPY_UNICODE, codes.size // 4, 0, NULL)
        memcpy(cnp.PyArray_DATA(out), codes.data, codes.size)
    finally:
        free(codes.data)
        free(scratch.data)
    return out


cdef bint map_each(
    Normalizer form, const unit* text, Py_ssize_t size, uint32_t* out
) noexcept nogil:
    """Give up unless each character is known to give one other, and all marks are in order."""
    cdef const uint32_t* entries = form.results.entries
    cdef uint32_t[65] found
    cdef uint32_t seen, wrong = 0
    cdef Py_ssize_t at = 0, count, i
    cdef int rank
    found[0] = KNOWN
    while at < size and not wrong:
        count, seen = min(size - at, 64), 0
        for i in range(count):
            found[i + 1] = entries[text[at + i] % POOL]
        for i in range(count):
            out[at + i] = found[i + 1] % POOL
            seen |= found[i + 1] ^ KNOWN
        wrong = seen & (KNOWN | SEVERAL)
        for i in range(count if rank_of(seen) else 0):
            rank = rank_of(found[i + 1])
            wrong |= (rank == COMPOSES) | (0 < rank) & (rank < <int>rank_of(found[i]))
        at, found[0] = at + count, found[count]
    return not wrong


cdef int run(
    Normalizer form, const unit* text, Py_ssize_t size, Buffer* out, Buffer* scratch
) except -1 nogil:
    """Append the normalised text, and return whether it held only characters."""
    cdef const uint32_t* entries = form.results.entries
    # The last character of rank 0 begins at `starter`, and its result at `written`.
    cdef Py_ssize_t at = 0, starter = 0, written = out.size, before, stop
    cdef Py_ssize_t step = 1 if unit is uint8_t else 4
    cdef uint32_t code, entry = 0, rank, last_rank = 0
    cdef uint8_t* target
    while at < size:
        stop = at
        while stop < size and is_ascii_block(text + stop, min(size - stop, 16)):
            stop += 16
        if stop > at:
            if unit is uint8_t:
                map_ascii(form, text + at, stop - at, reserve(out, stop - at))
            else:
                map_ascii(form, text + at, stop - at, <uint32_t*>reserve(out, 4 * (stop - at)))
            stop = min(stop, size)
            out.size += step * (stop - at)
            at, starter, written, last_rank = stop, stop - 1, out.size - step, 0
        stop, target = min(size, at + 16), reserve(out, 64)
        while at < stop:
            before = at
            code = read(text, &at)
            entry = entries[code]
            if entry >> RANK_SHIFT == KNOWN >> RANK_SHIFT:
                starter, written, last_rank = before, target - out.data, 0
                target += write(text, target, entry % POOL)
                continue
            out.size, entry = target - out.data, facts(form.results, code)
            rank = rank_of(entry)
            if entry == NO_CHARACTER:
                return False
            if rank == COMPOSES or 0 < rank < last_rank:
                out.size, last_rank = written, 0
                at = cluster(form, text, starter, size, out, scratch)
            else:
                if not rank:
                    starter, written = before, out.size
                if rank != VANISHES:
                    last_rank = form.record(entry).last_rank if entry & SEVERAL else rank
                    put(form, text, entry, out)
            target = reserve(out, 64)
        out.size = target - out.data
    return True


cdef Py_ssize_t cluster(
    Normalizer form, const unit* text, Py_ssize_t at, Py_ssize_t size, Buffer* out, Buffer* scratch
) except -1 nogil:
    """Write the character at `at` and those of any rank after it, and return where they end."""
    cdef Py_ssize_t first = at, after, count, i = 0, k
    cdef uint32_t code
    scratch.size = 0
    while at < size:
        after = at
        code = read(text, &after)
        if at > first and not rank_of(facts(form.results, code)):
            break
        form.add_parts(scratch, code)
        at = after
    count = scratch.size // 4
    reserve(scratch, scratch.size)
    cdef uint32_t* parts = <uint32_t*>scratch.data
    while i < count:
        k = i
        while k < count and parts[k] >> 24:
            k += 1
        if k - i > 1:
            sort_marks(parts + i, k - i, parts + count)
        i = k + 1
    if form.composer is not None:
        count = form.compose(parts, count)
    for i in range(count):
        put(form, text, facts(form.results, parts[i] & 0xFFFFFF), out)
    return at
