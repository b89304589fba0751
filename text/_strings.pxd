cimport numpy as cnp
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

cdef enum:
    # This many bytes past the end of any string may be read, so that kernels can load whole words.
    SLACK = 16
    # Handing over the GIL would take longer than the work on fewer bytes than this.
    BRIEF = 256

cdef struct Buffer:
    uint8_t* data
    Py_ssize_t size
    Py_ssize_t capacity

cdef struct Span:
    const uint8_t* data
    uint32_t size
    # Where a token lay in its text, in bytes.
    uint32_t start
    uint32_t limit
    # Its id in `Strings.table`, or -1 if that is not known.
    int32_t id


cdef class Storage:
    cdef Span* spans
    cdef readonly Py_ssize_t count
    cdef Py_ssize_t capacity
    cdef Buffer text
    # Whatever else the spans point into.
    cdef object owner


cdef class Strings(Storage):
    cdef readonly tuple shape
    cdef readonly cnp.ndarray row_ends
    cdef object table
    cpdef array(self)


cdef int grow(Buffer* buffer, Py_ssize_t more) except -1 nogil
cdef int grow_spans(Strings out, Py_ssize_t more) except -1 nogil
cdef int end_string(Strings out, Py_ssize_t begin) except -1 nogil
cdef void seal(Strings out) noexcept nogil
cdef Py_ssize_t total_size(Strings texts) noexcept nogil
cpdef Strings convert(value)
cdef Py_ssize_t unpadded_length(str text) noexcept
cdef cnp.ndarray blank_text(int kind, Py_ssize_t width, int ndim, cnp.npy_intp* shape)
cdef spread(str text, bint apart)
cdef Strings new_strings(object owner)
cdef Strings shaped_like(Strings source)
cdef Py_ssize_t rows_of(Strings source, const int64_t** ends, int64_t* only_end) noexcept
cdef int64_t* start_rows(Strings out, Py_ssize_t rows) except NULL


cdef inline uint8_t* reserve(Buffer* buffer, Py_ssize_t more) except NULL nogil:
    """Make room for `more` bytes, and return where they go."""
    if buffer.size + more + SLACK > buffer.capacity:
        grow(buffer, more)
    return buffer.data + buffer.size


cdef inline int append(Buffer* buffer, const void* data, Py_ssize_t size) except -1 nogil:
    memcpy(reserve(buffer, size), data, size)
    buffer.size += size
    return 0


cdef inline int append_string(Buffer* buffer, const uint8_t* data, Py_ssize_t size) except -1 nogil:
    """Append part of a string, whose slack lets a short copy have a fixed length."""
    if size > SLACK:
        return append(buffer, data, size)
    memcpy(reserve(buffer, size), data, SLACK)
    buffer.size += size
    return 0


cdef inline int add_span(Strings out, Span span) except -1 nogil:
    if out.count == out.capacity:
        grow_spans(out, 1)
    out.spans[out.count] = span
    out.count += 1
    return 0


cdef inline int add_token(
    Strings out, const uint8_t* text, Py_ssize_t start, Py_ssize_t limit
) except -1 nogil:
    return add_span(out, Span(text + start, limit - start, start, limit, -1))


cdef inline uint64_t load_word(const uint8_t* data) noexcept nogil:
    cdef uint64_t word
    memcpy(&word, data, 8)
    return word


cdef inline uint64_t load_start(const uint8_t* data, Py_ssize_t size) noexcept nogil:
    """Load a word, with zeros in place of all but the first `size` bytes, from -8 to 16."""
    cdef const char* keep = (
        b"\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff"
        b"\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"
    )
    return load_word(data) & load_word(<const uint8_t*>keep + 16 - size)


cdef inline bint continues(uint8_t byte) noexcept nogil:
    return byte & 0xC0 == 0x80


cdef inline uint32_t read_char(const uint8_t* text, Py_ssize_t* at) noexcept nogil:
    """Decode the code point at byte `at`, and move past it."""
    cdef const uint8_t* p = text + at[0]
    if p[0] < 0x80:
        at[0] += 1
        return p[0]
    if p[0] < 0xE0:
        at[0] += 2
        return (p[0] & 31) << 6 | p[1] & 63
    if p[0] < 0xF0:
        at[0] += 3
        return (p[0] & 15) << 12 | (p[1] & 63) << 6 | p[2] & 63
    at[0] += 4
    return (p[0] & 7) << 18 | (p[1] & 63) << 12 | (p[2] & 63) << 6 | p[3] & 63


cdef inline int write_char(uint8_t* out, uint32_t code) noexcept nogil:
    """Encode a code point, and return its length."""
    if code < 0x80:
        out[0] = code
        return 1
    if code < 0x800:
        out[0], out[1] = 0xC0 | code >> 6, 0x80 | code & 63
        return 2
    if code < 0x10000:
        out[0], out[1], out[2] = 0xE0 | code >> 12, 0x80 | code >> 6 & 63, 0x80 | code & 63
        return 3
    out[0], out[1] = 0xF0 | code >> 18, 0x80 | code >> 12 & 63
    out[2], out[3] = 0x80 | code >> 6 & 63, 0x80 | code & 63
    return 4
