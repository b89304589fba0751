"""Cut text into tokens: the base of all such kernels, and those that go by characters."""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.stdlib cimport free
from libc.string cimport memcmp

from sporeform.text._chars cimport CharTable, facts
from sporeform.text._strings cimport (
    BRIEF,
    Buffer,
    Span,
    Strings,
    add_token,
    convert,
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

cdef enum:
    STRETCH = 512

cdef extern from *:
    # Added to the place of a cut if what follows is no token.
    const uint32_t DROPPED "0x80000000U"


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

    def split_str(self, str text not None):
        """Cut a str, or return None if it holds a surrogate."""
        try:
            return self.split(convert(text))
        except TypeError:
            return None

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
        # Words end at random, so neither listing the cuts nor making the tokens branches.
        cdef uint32_t[STRETCH + 1] cuts
        cdef uint32_t mask = self.mask, dropped = 0 if self.keep_spaces else SPACE
        cdef uint32_t opening = c"[" if self.markers else DROPPED
        cdef uint32_t code, kind, previous = ALONE, last = DROPPED, start, limit
        cdef Py_ssize_t at = 0, here, stop, count, kept, i
        while at < size:
            stop, count = min(size, at + STRETCH), 0
            while at < stop:
                here = at
                code = read_char(text, &at)
                kind = facts(self.table, code) & mask
                if code == opening:
                    at = here + max(self.marker(text + here, size - here), 1)
                cuts[count] = here | (kind & dropped) * DROPPED
                count += (kind ^ previous | kind & ALONE) != 0
                previous = kind
            cuts[count] = size
            count += at >= size
            if out.count + count > out.capacity:
                grow_spans(out, count)
            kept = out.count
            for i in range(count):
                start, limit = last % DROPPED, cuts[i] % DROPPED
                out.spans[kept] = Span(text + start, limit - start, start, limit, -1)
                kept += last < DROPPED
                last = cuts[i]
            out.count = kept
        return 0

    cdef Py_ssize_t marker(self, const uint8_t* text, Py_ssize_t size) except -1 nogil:
        cdef Py_ssize_t at = 7
        if size < 9 or memcmp(text, b"[unused", 7):
            return marker_length(text, size)
        while at < size and facts(self.table, read_char(text, &at)) & DIGIT:
            if at < size and text[at] == c"]":
                return at + 1
        return 0
