"""Number words: in a dict, in a hash table, and by WordPiece on top of that."""

cimport cython
cimport numpy as cnp
from cpython.unicode cimport PyUnicode_KIND
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t, uintptr_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcmp

from sporeform.text._bytes cimport prefetch
from sporeform.text._strings cimport (
    BRIEF,
    Span,
    Strings,
    add_span,
    continues,
    grow_spans,
    load_start,
    load_word,
    new_strings,
    rows_of,
    start_rows,
)

import numpy as np

cnp.import_array()

cdef enum:
    AHEAD = 12


def numbered(list words not None):
    """Map words to their positions. Return None unless all are valid strings, and differ."""
    cdef dict ids = {}
    cdef Py_ssize_t position
    for position, word in enumerate(words):
        if not isinstance(word, str):
            return None
        try:
            if PyUnicode_KIND(word) > 1:
                word.encode()
        except UnicodeEncodeError:
            return None
        ids[word] = position
    return ids if len(ids) == len(words) else None


def translated(list keys not None, type kind, dict mapping not None, otherwise):
    """Look up the keys that have this very type. `otherwise` is asked about those not found."""
    return [
        found if type(key) is kind and (found := mapping.get(key)) is not None else otherwise(key)
        for key in keys
    ]


cdef inline uint64_t make_key(const uint8_t* data, Py_ssize_t size, Slot* key) noexcept nogil:
    """Fill in the start of a slot, and return the word's hash, whose top bits are the best."""
    cdef Py_ssize_t at = 16
    key.low = load_start(data, min(size, 16))
    key.high = load_start(data + 8, min(size, 16) - 8)
    cdef uint64_t value = (key.low + size) * 0x9E3779B97F4A7C15ULL
    value = (value ^ value >> 32 ^ key.high) * 0xD6E8FEB86659FD93ULL
    while at < size:
        value = (value ^ value >> 32 ^ load_word(data + min(at, size - 8))) * 0xD6E8FEB86659FD93ULL
        at += 8
    return value


cdef inline Py_ssize_t probe(
    WordTable table, const uint8_t* data, Py_ssize_t size, Slot* key, uint8_t* tag
) noexcept nogil:
    """Return the word's place, or the free one that it would take, whose tag is 0."""
    cdef uint64_t value = make_key(data, size, key)
    cdef Py_ssize_t at = value >> table.shift
    cdef const Slot* slot
    # The tags are small enough to stay in cache, and answer nearly every miss.
    tag[0] = <uint8_t>(value >> 24) | 1
    while table.tags[at]:
        slot = table.slots + at
        if table.tags[at] == tag[0] and not (
            slot.low ^ key.low | slot.high ^ key.high | slot.size ^ <uint64_t>size
        ):
            if size <= 16 or not memcmp(slot.data, data, size):
                break
        at = (at + 1) & (~0ULL >> table.shift)
    return at


cdef inline const Slot* find(WordTable table, const uint8_t* data, Py_ssize_t size) noexcept nogil:
    cdef Slot key
    cdef uint8_t tag
    cdef Py_ssize_t at = probe(table, data, size, &key, &tag)
    return table.slots + at if table.tags[at] else NULL


cdef inline uint8_t* reach_of(WordTable table, const uint8_t* data) noexcept nogil:
    return table.reach + (load_start(data, 4) * 0x9E3779B97F4A7C15ULL >> 49)


cdef inline Py_ssize_t longest_at(WordTable table, const uint8_t* data) noexcept nogil:
    """Return a size that no word exceeds with which `data` starts."""
    cdef Py_ssize_t reach = reach_of(table, data)[0]
    return table.longest if reach == 255 else max(reach, 3)


cdef inline void fetch_ahead(WordTable table, Strings words, Py_ssize_t i) noexcept nogil:
    """When word `i` is next, start loading the slots of the words after it."""
    cdef Slot key
    cdef Py_ssize_t k, at
    for k in range(i + AHEAD if i else 0, min(i + AHEAD + 1, words.count)):
        at = make_key(words.spans[k].data, words.spans[k].size, &key) >> table.shift
        prefetch(table.tags + at)
        prefetch(table.slots + at)


cdef int find_all(
    WordTable table, Strings tokens, int32_t unknown, bint strict, int32_t* ids
) except -1 nogil:
    cdef bint has_ids = tokens.table is table
    cdef const Slot* slot
    cdef Py_ssize_t i
    for i in range(tokens.count):
        if has_ids and tokens.spans[i].id >= 0:
            ids[i] = tokens.spans[i].id
            continue
        slot = find(table, tokens.spans[i].data, tokens.spans[i].size)
        ids[i] = slot.id if slot else unknown
        if strict and not slot:
            with gil:
                raise KeyError(tokens.spans[i].data[:tokens.spans[i].size].decode())
    return 0


@cython.final
cdef class WordTable:
    """Find the ids of words. Of equal words the first counts.

    Args:
        ids: One for each word. By default, its position.
        prefix: Take only the words that start with this, and find them by the rest.
    """

    def __cinit__(self, Strings words not None, ids=None, bytes prefix not None=b""):
        cdef cnp.ndarray numbers = np.array(np.arange(words.count) if ids is None else ids, "i4")
        if cnp.PyArray_SIZE(numbers) != words.count:
            raise ValueError("words and ids differ in length")
        cdef Py_ssize_t skip = len(prefix), count = 0, capacity = 2, i, at
        cdef const char* start = prefix
        cdef Span word
        cdef Slot key
        cdef uint8_t tag
        cdef uint8_t* reach
        for word in words.spans[:words.count]:
            count += word.size >= skip and not memcmp(word.data, start, skip)
        self.words, self.shift = words, 63
        # A sparse table has fewer collisions, which is worth its memory only while it is small.
        while capacity < max(2 * count, min(8 * count, 1 << 17)):
            capacity, self.shift = 2 * capacity, self.shift - 1
        self.memory = calloc(capacity + 2, sizeof(Slot) + 1)
        if self.memory == NULL:
            raise MemoryError
        self.slots = <Slot*>((<uintptr_t>self.memory + 31) // 32 * 32)
        self.tags = <uint8_t*>(self.slots + capacity)
        for i in range(words.count):
            word = words.spans[i]
            if word.size < skip or memcmp(word.data, start, skip):
                continue
            key.data, key.size = word.data + skip, word.size - skip
            key.id = (<int32_t*>cnp.PyArray_DATA(numbers))[i]
            at = probe(self, key.data, key.size, &key, &tag)
            if not self.tags[at]:
                self.slots[at], self.tags[at] = key, tag
                self.longest = max(self.longest, <Py_ssize_t>key.size)
                reach = reach_of(self, key.data)
                reach[0] = max(reach[0], min(key.size, 255U))

    def __dealloc__(self):
        free(self.memory)

    cdef const Slot* get(self, const uint8_t* data, Py_ssize_t size) noexcept nogil:
        return find(self, data, size)

    def ids(self, Strings tokens not None, int32_t unknown, bint strict=False):
        """Return the tokens' ids as a flat array, with `unknown` for those that have none.

        Raises:
            KeyError: With the first of those, if `strict`.
        """
        cdef cnp.npy_intp count = tokens.count
        cdef cnp.ndarray out = cnp.PyArray_EMPTY(1, &count, cnp.NPY_INT32, 0)
        cdef int32_t* ids = <int32_t*>cnp.PyArray_DATA(out)
        if count < BRIEF:
            find_all(self, tokens, unknown, strict, ids)
        else:
            with nogil:
                find_all(self, tokens, unknown, strict, ids)
        return out


@cython.final
cdef class WordPiece:
    """Cut words into the longest pieces that `table` holds, noting their ids for a later lookup.

    Args:
        ids: The ids that `table` was given.
        prefix: What marks the later pieces of a word.
        unknown: One string, which replaces a word that cannot be cut, unless it is empty.
    """

    cdef WordTable table, tails
    cdef Strings unknown
    cdef Span stand_in
    cdef Py_ssize_t prefix_size, most_bytes

    def __cinit__(
        self, WordTable table not None, ids, bytes prefix not None, Py_ssize_t most_bytes,
        Strings unknown not None,
    ):
        if unknown.count != 1:
            raise ValueError("unknown must be one string")
        self.table, self.tails = table, WordTable(table.words, ids, prefix)
        self.prefix_size, self.most_bytes, self.unknown = len(prefix), most_bytes, unknown
        self.stand_in = unknown.spans[0]
        self.stand_in.id = table.ids(unknown, -1)[0]

    def split(self, Strings words not None, bint absolute):
        """Cut each sequence of words. Offsets count from each word's start unless `absolute`."""
        cdef Strings out = new_strings((words, self))
        cdef const int64_t* ends
        cdef int64_t only_end
        cdef Py_ssize_t rows = rows_of(words, &ends, &only_end), row, before, i = 0
        cdef int64_t* new_ends = NULL if words.row_ends is None else start_rows(out, rows)
        cdef const Span* word
        with nogil:
            grow_spans(out, words.count + words.count // 4 + 8)
            for row in range(rows):
                before = out.count
                while i < ends[row]:
                    fetch_ahead(self.table, words, i)
                    word = words.spans + i
                    self.cut(word.data, word.size, word.start if absolute else 0, out)
                    i += 1
                if out.count == before:
                    add_span(out, Span(self.stand_in.data, 0, 0, 0, -1))
                if new_ends:
                    new_ends[row] = out.count
        out.shape, out.table = (out.count,), self.table
        return out

    cdef inline int cut(
        self, const uint8_t* word, Py_ssize_t size, uint32_t start, Strings out
    ) except -1 nogil:
        cdef Py_ssize_t before = out.count, at = 0, end, skip
        cdef const Slot* slot = NULL
        cdef Span piece, unknown = self.stand_in
        if 0 < size <= self.most_bytes:
            slot = find(self.table, word, size)
            if slot:
                return add_span(out, Span(word, size, start, start + size, slot.id))
        while at < size <= self.most_bytes:
            if at:
                end = min(size, at + longest_at(self.tails, word + at))
            else:
                end = min(size - 1, longest_at(self.table, word))
            slot = NULL
            while end > at:
                if end == size or not continues(word[end]):
                    if at:
                        slot = find(self.tails, word + at, end - at)
                    else:
                        slot = find(self.table, word, end)
                    if slot:
                        break
                end -= 1
            if not slot:
                break
            skip = self.prefix_size if at else 0
            piece = Span(slot.data - skip, slot.size + skip, start + at, start + end, slot.id)
            add_span(out, piece)
            at = end
        if at == size:
            return 0
        out.count = before
        if not unknown.size:
            unknown = Span(word, size, 0, 0, -1)
        # MindSpore ends an over-long word after the length of what stands for it.
        unknown.start = start
        unknown.limit = start + (unknown.size if size > self.most_bytes else size)
        return add_span(out, unknown)
