from libc.stdint cimport uint32_t

cdef enum:
    # Set in every entry that has been filled. The facts take the lower bits.
    KNOWN = 1 << 30


cdef class CharTable:
    cdef uint32_t* entries
    cdef object describe
    cdef uint32_t fill(self, uint32_t code) except 0


cdef inline uint32_t facts(CharTable table, uint32_t code) except 0 nogil:
    """Return a character's entry. Those of ASCII may be read from `entries` directly."""
    cdef uint32_t entry = table.entries[code]
    if entry:
        return entry
    with gil:
        return table.fill(code)
