"""Cut text into tokens: the base of all such kernels, and those that go by characters."""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.stdlib cimport free
from libc.string cimport memcmp

from sporeform.text._chars cimport CharTable, facts
from sporeform.text._strings cimport (
    BRIEF,
    Buffer,
    Strings,
    add_token,
    grow_spans,
    new_strings,
    read_char,
    start_rows,
    total_size,
)

cpdef enum:
    SPACE = 1
    ALONE = 2
    DIGIT = 4
    # Bits from here up name a script.
    SCRIPT = 8


cdef class Splitter:
    """Base of the kernels that cut a text into tokens, which point into the text."""

    cdef int cut(
        self, const uint8_t* text, Py_ssize_t size, Strings out, Buffer* scratch
    ) except -1 nogil:
        raise NotImplementedError

    cpdef Strings split(self, Strings texts):
        """Cut one text into a sequence, or several into a block. No token at all gives one ''."""
        if texts is None:
            raise TypeError("texts is None")
        cdef Strings out = new_strings(texts)
        cdef int64_t* ends = start_rows(out, texts.count) if texts.shape else NULL
        if texts.count == 1 and texts.spans[0].size < BRIEF:
            self.cut_all(texts, out, ends)
        else:
            with nogil:
                self.cut_all(texts, out, ends)
        out.shape = (out.count,)
        return out

    cdef int cut_all(self, Strings texts, Strings out, int64_t* ends) except -1 nogil:
        cdef Buffer scratch = Buffer(NULL, 0, 0)
        cdef Py_ssize_t i, before
        grow_spans(out, max(total_size(texts) // 4 + texts.count, 40))
        try:
            for i in range(texts.count):
                before = out.count
                self.cut(texts.spans[i].data, texts.spans[i].size, out, &scratch)
                if out.count == before:
                    add_token(out, texts.spans[i].data, 0, 0)
                if ends:
                    ends[i] = out.count
        finally:
            free(scratch.data)
        return 0


@cython.final
cdef class CharSplitter(Splitter):
    """Make a token of each code point."""

    cdef int cut(
        self, const uint8_t* text, Py_ssize_t size, Strings out, Buffer* scratch
    ) except -1 nogil:
        cdef Py_ssize_t at = 0, start
        while at < size:
            start = at
            read_char(text, &at)
            add_token(out, text, start, at)
        return 0


@cython.final
cdef class RunSplitter(Splitter):
    """Cut wherever the bits `mask` of the characters' entries change.

    Characters that have ALONE among those bits are tokens of their own. With `markers`, so are
    [CLS], [unused1] and their like.
    """

    cdef CharTable table
    cdef uint32_t mask
    cdef bint keep_spaces, markers

    def __cinit__(self, CharTable table not None, int mask, bint keep_spaces, bint markers=False):
        self.table, self.mask, self.keep_spaces, self.markers = table, mask, keep_spaces, markers

    cdef int cut(
        self, const uint8_t* text, Py_ssize_t size, Strings out, Buffer* scratch
    ) except -1 nogil:
        cdef const uint32_t* ascii = self.table.entries
        cdef uint32_t mask = self.mask, kind
        cdef Py_ssize_t at = 0, start, after
        cdef bint skip_spaces = not self.keep_spaces
        while at < size:
            start = at
            kind = facts(self.table, read_char(text, &at)) & mask
            if kind & ALONE:
                if text[start] == c"[" and self.markers:
                    at = start + max(self.marker(text + start, size - start), 1)
            else:
                while at < size:
                    if text[at] < 0x80:
                        if ascii[text[at]] & mask != kind:
                            break
                        at += 1
                    else:
                        after = at
                        if facts(self.table, read_char(text, &after)) & mask != kind:
                            break
                        at = after
            if not (kind & SPACE and skip_spaces):
                add_token(out, text, start, at)
            at += skip_spaces & (text[at] == c" ")
        return 0

    cdef Py_ssize_t marker(self, const uint8_t* text, Py_ssize_t size) except -1 nogil:
        cdef Py_ssize_t at = 7
        if size < 9 or memcmp(text, b"[unused", 7):
            return marker_length(text, size)
        while at < size and facts(self.table, read_char(text, &at)) & DIGIT:
            if at < size and text[at] == c"]":
                return at + 1
        return 0
