"""Tables of facts about characters, which Python fills in as the characters turn up."""

from libc.stdint cimport uint32_t
from libc.stdlib cimport calloc, free

cdef enum:
    PAGE = 128


cdef class CharTable:
    """Thirty bits for each code point.

    Args:
        describe: Gives the bits for a character. It is asked about a page of neighbours at a time.
    """

    def __cinit__(self, describe):
        self.describe = describe
        # Room for all that four bytes can spell. Pages that are never touched cost no memory.
        self.entries = <uint32_t*>calloc(1 << 21, sizeof(uint32_t))
        if self.entries == NULL:
            raise MemoryError
        self.fill(0)

    def __dealloc__(self):
        free(self.entries)

    cdef uint32_t fill(self, uint32_t code) except 0:
        cdef int first = code - code % PAGE, i
        found = [self.describe(chr(first + i)) for i in range(PAGE)]
        for i in range(PAGE):
            self.entries[first + i] = <uint32_t>found[i] | KNOWN
        return self.entries[code]
