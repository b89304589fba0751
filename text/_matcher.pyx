"""A backtracking matcher over UTF-8, for the programs that `_programs` compiles."""

cimport cython
from libc.stdint cimport int32_t, uint8_t, uint32_t
from libc.stdlib cimport free

from sporeform.text._chars cimport CharTable, facts
from sporeform.text._strings cimport (
    Buffer,
    Span,
    Splitter,
    Strings,
    add_token,
    append,
    append_string,
    continues,
    end_string,
    new_strings,
    read_char,
    reserve,
    seal,
    shaped_like,
)

# A step is one of these and three operands. A set is a mask of bits in the table of characters,
# and a target counts from the step itself.
cpdef enum:
    ONE  # set
    RUN  # set, least, most: as many as possible, giving them back one by one
    HOLD  # set, least, most: as many as possible, for good
    FORK  # first target, second target
    JUMP  # target
    SAVE  # slot
    AGAIN  # the first slot of the group whose text must come again
    AHEAD  # target, whether the steps from here to their ACCEPT must match
    ATOMIC  # target
    BEHIND  # set, whether the character before must be in it
    BOUNDARY  # word characters, characters that are passed over, whether there must be one
    START
    END
    ACCEPT

cpdef enum:
    MOST_GROUPS = 31

cdef struct Step:
    int32_t kind, a, b, c

# Where to go on after a failure. A negative step restores a slot to `at` instead.
cdef struct Choice:
    int32_t step
    int32_t at
    int32_t lowest

cdef struct Search:
    const uint8_t* text
    Py_ssize_t size
    Buffer* choices
    long long steps_left
    int32_t[2 * MOST_GROUPS + 2] slots


cdef inline void begin(
    Search* search, const uint8_t* text, Py_ssize_t size, Buffer* choices
) noexcept nogil:
    search.text, search.size, search.choices = text, size, choices
    search.steps_left = 50_000_000 + 1000LL * size


cdef inline int remember(
    Search* search, Py_ssize_t step, Py_ssize_t at, Py_ssize_t lowest
) except -1 nogil:
    cdef Choice choice = Choice(step, at, lowest)
    return append(search.choices, &choice, sizeof(Choice))


cdef inline Py_ssize_t back(const uint8_t* text, Py_ssize_t at) noexcept nogil:
    at -= 1
    while at and continues(text[at]):
        at -= 1
    return at


@cython.final
cdef class Matcher:
    """Run a program.

    Args:
        steps: Four 32-bit integers for each step.
        first: The set of characters with which a match can start; 0 if it can be empty.
        leading: A set such that, if no match starts at one of its characters, none starts in the
            rest of their run.
    """

    cdef bytes store
    cdef const Step* steps
    cdef CharTable table
    cdef uint32_t first, leading
    cdef int groups

    def __cinit__(self, bytes steps not None, CharTable table not None, int groups, first, leading):
        if not 0 <= groups <= MOST_GROUPS:
            raise ValueError("too many groups")
        self.store, self.steps = steps, <const Step*><const char*>steps
        self.table, self.groups, self.first, self.leading = table, groups, first, leading

    cdef inline Py_ssize_t take(
        self, const Search* search, Py_ssize_t at, uint32_t mask
    ) except -2 nogil:
        """Return the position after the character at `at` if that is in the set, or else -1."""
        if at >= search.size:
            return -1
        if search.text[at] < 0x80:
            return at + 1 if self.table.entries[search.text[at]] & mask else -1
        cdef uint32_t code = read_char(search.text, &at)
        return at if facts(self.table, code) & mask else -1

    cdef inline int at_boundary(
        self, const Search* search, Py_ssize_t at, const Step* step
    ) except -1 nogil:
        if self.take(search, at, step.b) >= 0:
            return False
        cdef bint differs = self.take(search, at, step.a) >= 0
        while at:
            at = back(search.text, at)
            if self.take(search, at, step.b) < 0:
                return differs != (self.take(search, at, step.a) >= 0)
        return differs

    cdef Py_ssize_t run(self, Search* search, Py_ssize_t index, Py_ssize_t at) except -2 nogil:
        """Follow the steps from `index`, and return where the match ends, or -1."""
        cdef Py_ssize_t floor = search.choices.size, count, after, lowest
        cdef const Step* step
        cdef Choice* choice
        while True:
            step = self.steps + index
            index += 1
            if step.kind == ONE:
                at = self.take(search, at, step.a)
            elif step.kind == RUN or step.kind == HOLD:
                count, lowest = 0, at
                while count < step.c:
                    after = self.take(search, at, step.a)
                    if after < 0:
                        break
                    at, count = after, count + 1
                    lowest = at if count == step.b else lowest
                search.steps_left -= count
                if count < step.b:
                    at = -1
                elif step.kind == RUN and at > lowest:
                    remember(search, index, at, lowest)
            elif step.kind == ACCEPT:
                search.choices.size = floor
                return at
            elif step.kind == FORK:
                remember(search, index - 1 + step.b, at, -1)
                index += step.a - 1
            elif step.kind == JUMP:
                index += step.a - 1
            elif step.kind == SAVE:
                remember(search, -step.a, search.slots[step.a], -1)
                search.slots[step.a] = at
            elif step.kind == AGAIN:
                lowest = search.slots[step.a]
                count = search.slots[step.a + 1] - lowest
                after = 0
                while after < min(count, search.size - at) and (
                    search.text[lowest + after] == search.text[at + after]
                ):
                    after += 1
                search.steps_left -= after
                at = at + count if after == count else -1
            elif step.kind == AHEAD:
                at = at if (self.run(search, index, at) >= 0) == step.b else -1
                index += step.a - 1
            elif step.kind == ATOMIC:
                at = self.run(search, index, at)
                index += step.a - 1
            elif step.kind == BEHIND:
                after = self.take(search, back(search.text, at), step.a) if at else -1
                at = at if (after >= 0) == step.b else -1
            elif step.kind == BOUNDARY:
                at = at if self.at_boundary(search, at, step) == step.c else -1
            elif at != (0 if step.kind == START else search.size):
                at = -1
            while at < 0:
                search.steps_left -= 1
                if search.steps_left < 0:
                    raise OverflowError("the pattern backtracks too much on this text")
                if search.choices.size == floor:
                    return -1
                choice = <Choice*>(search.choices.data + search.choices.size) - 1
                if choice.step < 0:
                    search.slots[-choice.step] = choice.at
                else:
                    if choice.lowest >= 0:
                        choice.at = back(search.text, choice.at)
                    index, at = choice.step, choice.at
                if choice.lowest < 0 or choice.at <= choice.lowest:
                    search.choices.size -= sizeof(Choice)

    cdef inline void clear(self, Search* search) noexcept nogil:
        """Mark every group as unmatched, by ending it before it starts."""
        cdef Py_ssize_t group
        for group in range(1, self.groups + 1):
            search.slots[2 * group], search.slots[2 * group + 1] = 0, -1

    cdef inline int find(self, Search* search, Py_ssize_t at) except -1 nogil:
        """Look for a match from `at` on, and leave its groups in the slots."""
        cdef const uint32_t* ascii = self.table.entries
        cdef const uint8_t* text = search.text
        cdef uint32_t first = self.first
        cdef Py_ssize_t end
        self.clear(search)
        while at <= search.size:
            while first and at < search.size and text[at] < 0x80 and not ascii[text[at]] & first:
                at += 1
            if not first or self.take(search, at, first) >= 0:
                end = self.run(search, 0, at)
                if end >= 0:
                    search.slots[0], search.slots[1] = at, end
                    return True
                while self.leading and self.take(search, at, self.leading) >= 0:
                    read_char(text, &at)
            read_char(text, &at)
        return False

    cdef inline int find_next(self, Search* search) except -1 nogil:
        """Look after the last match. As in ICU, none starts where an empty one did."""
        cdef Py_ssize_t at = search.slots[1]
        if at == search.slots[0]:
            read_char(search.text, &at)
        return self.find(search, at)

    def replace(
        self, Strings texts not None, Strings literals not None, bytes groups not None, bint every
    ):
        """Replace matches by the literals, with one of `groups` between each two."""
        if literals.count != len(groups) + 1 or max(groups, default=0) > self.groups:
            raise ValueError("the replacement does not fit the pattern")
        cdef Strings out = shaped_like(texts)
        cdef const uint8_t* numbers = groups
        cdef Buffer choices = Buffer(NULL, 0, 0)
        cdef Search search
        cdef Py_ssize_t i, k, mark, copied, size
        cdef const int32_t* group
        cdef bint found
        try:
            with nogil:
                for i in range(texts.count):
                    begin(&search, texts.spans[i].data, texts.spans[i].size, &choices)
                    reserve(&out.text, search.size)
                    mark, copied, found = out.text.size, 0, self.find(&search, 0)
                    while found:
                        append_string(&out.text, search.text + copied, search.slots[0] - copied)
                        for k in range(literals.count):
                            if k:
                                group = search.slots + 2 * numbers[k - 1]
                                size = max(group[1] - group[0], 0)
                                append_string(&out.text, search.text + group[0], size)
                            append_string(&out.text, literals.spans[k].data, literals.spans[k].size)
                        copied = search.slots[1]
                        found = every and self.find_next(&search)
                    append_string(&out.text, search.text + copied, search.size - copied)
                    end_string(out, mark)
                seal(out)
        finally:
            free(choices.data)
        return out


@cython.final
cdef class PatternSplitter(Splitter):
    """Cut at the matches of `delimiter`, keeping those at whose start `keep` matches."""

    cdef Matcher delimiter, keep

    def __cinit__(self, Matcher delimiter not None, Matcher keep):
        self.delimiter, self.keep = delimiter, keep

    cdef int cut(
        self, const uint8_t* text, Py_ssize_t size, Strings out, Buffer* scratch
    ) except -1 nogil:
        cdef Search search, inner
        cdef Py_ssize_t done = 0, start
        begin(&search, text, size, scratch)
        cdef bint found = self.delimiter.find(&search, 0)
        while found:
            start = search.slots[0]
            if start > done:
                add_token(out, text, done, start)
            done = search.slots[1]
            if self.keep is not None and done > start:
                begin(&inner, text + start, done - start, scratch)
                self.keep.clear(&inner)
                if self.keep.run(&inner, 0, 0) >= 0:
                    add_token(out, text, start, done)
            found = self.delimiter.find_next(&search)
        return add_token(out, text, done, size) if done < size else 0


cdef inline Py_ssize_t advance(const Span* text, Py_ssize_t at, Py_ssize_t chars) noexcept:
    while chars > 0 and at < text.size:
        read_char(text.data, &at)
        chars -= 1
    return at


def between(Strings texts not None, matches, keep):
    """Cut one string as `PatternSplitter` does, at Python's matches and with a Python `keep`."""
    if texts.count != 1:
        raise ValueError("expected one string")
    cdef Strings out = new_strings(texts)
    cdef const Span* text = texts.spans
    cdef Py_ssize_t done = 0, chars_done = 0, first, last, start
    for found in matches:
        first, last = found.span()
        start = advance(text, done, first - chars_done)
        if start > done:
            add_token(out, text.data, done, start)
        done, chars_done = advance(text, start, last - first), last
        if done > start and keep is not None and keep(found[0]):
            add_token(out, text.data, start, done)
    if done < text.size:
        add_token(out, text.data, done, text.size)
    if not out.count:
        add_token(out, text.data, 0, 0)
    out.shape = (out.count,)
    return out
