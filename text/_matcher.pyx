"""A backtracking matcher over UTF-8, for the programs that `_programs` compiles."""

cimport cython
from libc.stdint cimport int32_t, uint8_t, uint32_t
from libc.stdlib cimport free

from sporeform.text._bytes cimport bit_length, equal_bytes
from sporeform.text._chars cimport KNOWN, CharTable, facts
from sporeform.text._splitters cimport Splitter
from sporeform.text._strings cimport (
    BRIEF,
    Buffer,
    Span,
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
    spread,
    total_size,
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
    BACK  # how many characters to go back
    BOUNDARY  # word characters, the others that are passed over, whether there must be one
    START
    END
    ACCEPT

cpdef enum:
    MOST_GROUPS = 31

cdef struct Step:
    int32_t kind, a, b, c
    # The set that the next character must be in for this step to lead to a match; 0 if unknown.
    uint32_t first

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


cdef inline Py_ssize_t skip_to(const Search* search, Py_ssize_t at, Span prefix) noexcept nogil:
    """Return the next place that has the two ends of `prefix`, or the end of the text."""
    cdef uint32_t found
    while at + prefix.size <= search.size:
        found = equal_bytes(search.text + at, prefix.data[0])
        found &= equal_bytes(search.text + at + prefix.size - 1, prefix.data[prefix.size - 1])
        if found:
            return min(at + bit_length(found & -found) - 1, search.size)
        at += 16
    return search.size


@cython.final
cdef class Matcher:
    """Run a program.

    Args:
        steps: Five 32-bit integers for each step.
        prefix: The text with which every match starts.
        leading: A set such that, if no match starts at one of its characters, none starts in the
            rest of their run.
    """

    cdef tuple stores
    cdef const Step* steps
    cdef str prefix_text
    cdef Span prefix
    cdef CharTable table
    cdef uint32_t leading
    cdef int groups

    def __cinit__(
        self, bytes steps not None, CharTable table not None, int groups, str prefix not None,
        leading,
    ):
        if not 0 <= groups <= MOST_GROUPS:
            raise ValueError("too many groups")
        cdef bytes encoded = prefix.encode(errors="surrogatepass")
        self.stores, self.steps = (steps, encoded), <const Step*><const char*>steps
        self.prefix_text, self.prefix = prefix, Span(encoded, len(encoded), 0, 0, -1)
        self.table, self.groups, self.leading = table, groups, leading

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

    cdef inline int may_match(
        self, const Search* search, Py_ssize_t index, Py_ssize_t at
    ) except -1 nogil:
        return not self.steps[index].first or self.take(search, at, self.steps[index].first) >= 0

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
                if self.may_match(search, index - 1 + step.a, at):
                    remember(search, index - 1 + step.b, at, -1)
                    index += step.a - 1
                else:
                    index += step.b - 1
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
            elif step.kind == BACK:
                count = step.a
                while count and at:
                    at, count = back(search.text, at), count - 1
                search.steps_left -= step.a - count
                at = -1 if count else at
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
                    while 0 <= choice.lowest < choice.at:
                        choice.at = back(search.text, choice.at)
                        if self.may_match(search, choice.step, choice.at):
                            break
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
        cdef const uint32_t* entries = self.table.entries
        cdef const uint8_t* text = search.text
        cdef uint32_t first = self.steps[0].first
        cdef Py_ssize_t size = search.size, after, end
        self.clear(search)
        while at <= size:
            if self.prefix.size:
                at = skip_to(search, at, self.prefix)
            while first and at < size:
                after = at
                # A character that is not in the table yet stops the scan too.
                if (entries[read_char(text, &after)] ^ KNOWN) & (first | KNOWN):
                    break
                at = after
            end = self.run(search, 0, at)
            if end >= 0:
                search.slots[0], search.slots[1] = at, end
                return True
            after = self.take(search, at, self.leading)
            if after < 0:
                read_char(text, &at)
            while after >= 0:
                at, after = after, self.take(search, after, self.leading)
        return False

    cdef inline int find_next(self, Search* search) except -1 nogil:
        """Look after the last match. As in ICU, none starts where an empty one did."""
        cdef Py_ssize_t at = search.slots[1]
        if at == search.slots[0]:
            read_char(search.text, &at)
        return self.find(search, at)

    def if_plainly_absent(self, str text not None):
        """Return `text` as a 0-d array if no match can start in it, or else None."""
        cdef uint32_t first = self.steps[0].first
        cdef Py_UCS4 code
        if self.prefix.size or not first:
            return None if self.prefix_text in text else spread(text, False)
        for code in text:
            if facts(self.table, <uint32_t>code & 0x1FFFFF) & first:
                return None
        return spread(text, False)

    def replace(
        self, Strings literals not None, bytes groups not None, bint every, Strings texts not None
    ):
        """Replace matches by the literals, with one of `groups` between each two.

        For one string without a match, the result is `texts` itself.
        """
        cdef uint8_t number, highest = 0
        for number in groups:
            highest = max(highest, number)
        if literals.count != len(groups) + 1 or highest > self.groups:
            raise ValueError("the replacement does not fit the pattern")
        cdef Strings out = shaped_like(texts)
        cdef const uint8_t* numbers = groups
        cdef Buffer choices = Buffer(NULL, 0, 0)
        cdef bint changed
        try:
            if total_size(texts) < BRIEF:
                changed = self.replace_all(texts, literals, numbers, every, out, &choices)
            else:
                with nogil:
                    changed = self.replace_all(texts, literals, numbers, every, out, &choices)
        finally:
            free(choices.data)
        return out if changed else texts

    cdef int replace_all(
        self, Strings texts, Strings literals, const uint8_t* groups, bint every, Strings out,
        Buffer* choices,
    ) except -1 nogil:
        cdef Search search
        cdef Py_ssize_t i, k, mark, copied, size
        cdef const int32_t* group
        cdef bint found
        for i in range(texts.count):
            begin(&search, texts.spans[i].data, texts.spans[i].size, choices)
            mark, copied, found = out.text.size, 0, self.find(&search, 0)
            if not found and texts.count == 1:
                return False
            reserve(&out.text, search.size)
            while found:
                append_string(&out.text, search.text + copied, search.slots[0] - copied)
                for k in range(literals.count):
                    if k:
                        group = search.slots + 2 * groups[k - 1]
                        size = max(group[1] - group[0], 0)
                        append_string(&out.text, search.text + group[0], size)
                    append_string(&out.text, literals.spans[k].data, literals.spans[k].size)
                copied = search.slots[1]
                found = every and self.find_next(&search)
            append_string(&out.text, search.text + copied, search.size - copied)
            end_string(out, mark)
        seal(out)
        return True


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
