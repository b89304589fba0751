"""Strings as spans of UTF-8, the form in which text passes from one op to the next."""

cimport cython
cimport numpy as cnp
from cpython.ref cimport Py_INCREF
from cpython.unicode cimport (
    PyUnicode_DATA,
    PyUnicode_DecodeUTF8,
    PyUnicode_GET_LENGTH,
    PyUnicode_KIND,
    PyUnicode_READ,
)
from libc.stdint cimport INT32_MAX, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport free, realloc
from libc.string cimport memcpy, memset

from sporeform.text._bytes cimport bit_length, equal_bytes, narrow_codes, widen_words

import numpy as np

from sporeform.core.deferred import Deferred

cnp.import_array()

ctypedef fused unit:
    uint8_t
    uint16_t
    uint32_t

cdef extern from "numpy/arrayobject.h":
    object new_zeros "PyArray_Zeros"(int ndim, cnp.npy_intp* shape, cnp.dtype dtype, int fortran)

cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)

cdef enum:
    USUAL_WIDTHS = 4096
    # How many characters are encoded in one way.
    RUN = 128

# The `U` and the `S` type of each width, once it has been needed.
cdef list TEXT_TYPES = [None] * (2 * USUAL_WIDTHS)


cdef int grow(Buffer* buffer, Py_ssize_t more) except -1 nogil:
    cdef Py_ssize_t capacity = max(buffer.size + more + SLACK, 2 * buffer.capacity, 256)
    cdef uint8_t* data = <uint8_t*>realloc(buffer.data, capacity)
    if data == NULL:
        raise MemoryError()
    buffer.data, buffer.capacity = data, capacity
    return 0


cdef int grow_spans(Strings out, Py_ssize_t more) except -1 nogil:
    cdef Py_ssize_t capacity = max(out.count + more, 2 * out.capacity, 1)
    cdef Span* spans = <Span*>realloc(out.spans, capacity * sizeof(Span))
    if spans == NULL:
        raise MemoryError()
    out.spans, out.capacity = spans, capacity
    return 0


cdef int end_string(Strings out, Py_ssize_t begin) except -1 nogil:
    """Make a string of what was appended to `out.text` since `begin`. Call `seal` at the end."""
    reserve(&out.text, 0)
    if out.text.size - begin > INT32_MAX:
        raise RuntimeError("one string may hold at most 2 GiB of UTF-8")
    return add_span(out, Span(NULL, out.text.size - begin, 0, 0, -1))


cdef void seal(Strings out) noexcept nogil:
    """Point the spans into `out.text`, which will move no more."""
    cdef const uint8_t* data = out.text.data
    cdef Py_ssize_t i
    for i in range(out.count):
        out.spans[i].data = data
        data += out.spans[i].size


cdef Py_ssize_t total_size(Strings texts) noexcept nogil:
    cdef Py_ssize_t size = 0, i
    for i in range(texts.count):
        size += texts.spans[i].size
    return size


cdef Strings new_strings(object owner):
    cdef Strings out = Strings.__new__(Strings)
    out.owner = owner
    return out


cdef Strings shaped_like(Strings source):
    """Start the result of an op that turns each string into one other."""
    cdef Strings out = new_strings(None)
    out.shape, out.row_ends = source.shape, source.row_ends
    grow_spans(out, source.count)
    return out


cdef Py_ssize_t rows_of(Strings source, const int64_t** ends, int64_t* only_end) noexcept:
    """Count the sequences and point `ends` at where they stop. Without `row_ends` there is one."""
    if source.row_ends is None:
        only_end[0], ends[0] = source.count, only_end
        return 1
    ends[0] = <int64_t*>cnp.PyArray_DATA(source.row_ends)
    return cnp.PyArray_SIZE(source.row_ends)


cdef int64_t* start_rows(Strings out, Py_ssize_t rows) except NULL:
    """Make `out` a block of sequences, and return the ends to fill in."""
    cdef cnp.npy_intp length = rows
    out.row_ends = cnp.PyArray_EMPTY(1, &length, cnp.NPY_INT64, 0)
    return <int64_t*>cnp.PyArray_DATA(out.row_ends)


cdef inline Py_ssize_t encode_short(const unit* codes, int length, uint8_t* out) noexcept nogil:
    """Write up to `RUN` characters of under 16 bits, and return their size.

    Spaces and accents come at random, so neither loop branches, and the first runs on vectors.
    """
    cdef uint16_t[RUN] heads, tails, sizes
    cdef uint16_t code, two, three, last
    cdef Py_ssize_t size = 0
    cdef int i
    for i in range(length):
        code = codes[i]
        two, three, last = -(code >= 0x80), -(code >= 0x800), 0x80 | code & 63
        tails[i], sizes[i] = last, 1 - two - three
        heads[i] = code & ~two | (0xC0 | code >> 6 | last << 8) & two & ~three | (
            0x80E0 | code >> 12 | code << 2 & 0x3F00
        ) & three
    for i in range(length):
        out[size], out[size + 1], out[size + 2] = heads[i] & 255, heads[i] >> 8, tails[i]
        size += sizes[i]
    return size


cdef int encode(const unit* codes, Py_ssize_t length, Strings out) except -1 nogil:
    """Add one string to `out`."""
    cdef Py_ssize_t begin = out.text.size, step, size, i
    cdef unit seen, surrogates
    cdef uint8_t* target
    while length:
        step, seen, surrogates = min(length, RUN), 0, 0
        for i in range(step):
            seen |= codes[i]
            surrogates |= <unit>(codes[i] >> 11) == 0x1B
        target, size = reserve(&out.text, 4 * step), step
        if seen < 0x80:
            for i in range(step):
                target[i] = codes[i]
        elif seen < 0x10000 and not surrogates:
            size = encode_short(codes, step, target)
        else:
            size = 0
            for i in range(step):
                if codes[i] >> 11 == 0x1B or codes[i] > 0x10FFFF:
                    with gil:
                        raise TypeError(f"the text holds U+{codes[i]:04X}, which is no character")
                size += write_char(target + size, codes[i])
        out.text.size += size
        codes, length = codes + step, length - step
    return end_string(out, begin)


cdef Py_ssize_t unpadded_length(str text) noexcept:
    """As in a NumPy array, NULs at the end of a string are padding."""
    cdef Py_ssize_t length = PyUnicode_GET_LENGTH(text)
    while length and not PyUnicode_READ(PyUnicode_KIND(text), PyUnicode_DATA(text), length - 1):
        length -= 1
    return length


cdef int add_str(Strings out, text, bint as_numpy) except -1:
    cdef Py_ssize_t length = unpadded_length(<str>text) if as_numpy else PyUnicode_GET_LENGTH(text)
    if PyUnicode_IS_ASCII(text):
        append(&out.text, PyUnicode_DATA(text), length)
        return end_string(out, out.text.size - length)
    if length > 256:
        reserve(&out.text, min(4 * length, length + 8192))
    if PyUnicode_KIND(text) == 1:
        return encode(<const uint8_t*>PyUnicode_DATA(text), length, out)
    if PyUnicode_KIND(text) == 2:
        return encode(<const uint16_t*>PyUnicode_DATA(text), length, out)
    return encode(<const uint32_t*>PyUnicode_DATA(text), length, out)


cdef inline int add_item(
    Strings out, const uint32_t* codes, Py_ssize_t width, const uint32_t* end
) except -1 nogil:
    """Add an item of a `U` array that stops at `end`. No branch depends on an ASCII length."""
    cdef uint8_t* target = reserve(&out.text, width)
    cdef uint32_t[16] last
    cdef uint32_t inside, used, wide = 0
    cdef Py_ssize_t at = 0, length = 0, reached
    cdef const uint32_t* source
    while at < width:
        source, inside = codes + at, (1U << min(width - at, 16)) - 1
        if end - source < 16:
            memset(last, 0, sizeof(last))
            source = <uint32_t*>memcpy(last, source, 4 * (end - source))
        used = narrow_codes(source, target + at) & inside
        wide |= used
        used |= ~equal_bytes(target + at, 0) & inside
        reached = at + bit_length(used | 1)
        length += (reached - length) * (used != 0)
        at += 16
    if wide:
        return encode(codes, length, out)
    out.text.size += length
    return add_span(out, Span(NULL, length, 0, 0, -1))


cdef int add_items(
    Strings out, const uint32_t* codes, Py_ssize_t count, Py_ssize_t width
) except -1 nogil:
    cdef Py_ssize_t i
    grow_spans(out, count)
    for i in range(count):
        add_item(out, codes + i * width, width, codes + count * width)
    seal(out)
    return 0


cdef Strings from_array(cnp.ndarray array):
    cdef Strings out = new_strings(None)
    cdef Py_ssize_t count = cnp.PyArray_SIZE(array), width = cnp.PyArray_ITEMSIZE(array) // 4
    out.shape = (count,) if cnp.PyArray_NDIM(array) == 1 else (<object>array).shape
    if cnp.PyArray_ISBYTESWAPPED(array):
        array = array.astype(array.dtype.newbyteorder("="))
    if not cnp.PyArray_ISCARRAY_RO(array):
        array = cnp.PyArray_NewCopy(array, cnp.NPY_CORDER)
    cdef const uint32_t* codes = <const uint32_t*>cnp.PyArray_DATA(array)
    if count * width < 16 * BRIEF:
        add_items(out, codes, count, width)
    else:
        with nogil:
            add_items(out, codes, count, width)
    return out


def from_list(list texts, Strings like=None, bint as_numpy=False):
    """Hold Python strings as a 1-D array, or in the shape of `like`."""
    if like is not None and like.count != len(texts):
        raise ValueError("texts and like differ in length")
    cdef Strings out = new_strings(None) if like is None else shaped_like(like)
    if like is None:
        out.shape = (len(texts),)
        grow_spans(out, len(texts))
    for text in texts:
        if not isinstance(text, str):
            raise TypeError(f"expected a str, got {text!r} ({type(text).__name__})")
        add_str(out, text, as_numpy)
    seal(out)
    return out


cpdef Strings convert(value):
    """Return a str, a flat list of them or a `U` array as `Strings`; otherwise None."""
    cdef Strings out
    if type(value) is Strings:
        return value
    if isinstance(value, str):
        out = new_strings(None)
        out.shape = ()
        add_str(out, value, True)
        seal(out)
        return out
    if cnp.PyArray_CheckExact(value) and cnp.PyArray_TYPE(value) == cnp.NPY_UNICODE:
        return from_array(value)
    if type(value) is list and value:
        for item in <list>value:
            if type(item) is not str:
                return None
        return from_list(value, None, True)
    return None


cdef cnp.ndarray blank_text(int kind, Py_ssize_t width, int ndim, cnp.npy_intp* shape):
    """Return empty strings or bytes, by the type number `kind`, with room for `width` or 1."""
    cdef Py_ssize_t place = 2 * width + (kind == cnp.NPY_STRING)
    dtype = TEXT_TYPES[place] if width < USUAL_WIDTHS else None
    if dtype is None:
        dtype = np.dtype(("US"[place % 2], max(width, 1)))
        if width < USUAL_WIDTHS:
            TEXT_TYPES[place] = dtype
    Py_INCREF(dtype)  # The next call steals a reference.
    return <cnp.ndarray>new_zeros(ndim, shape, <cnp.dtype>dtype, 0)


cdef bint copy_codes(const unit* codes, Py_ssize_t length, uint32_t* out) noexcept nogil:
    """Return whether all are characters."""
    cdef Py_ssize_t i
    cdef unit surrogates = 0
    for i in range(length):
        out[i] = codes[i]
        surrogates |= <unit>(codes[i] >> 11) == 0x1B
    return not surrogates


cdef spread(str text, bint apart):
    """Return `text` as a 0-d array, or `apart` as one of its characters; None for surrogates."""
    cdef cnp.npy_intp length = unpadded_length(text), count = max(length, 1)
    cdef cnp.ndarray out = blank_text(cnp.NPY_UNICODE, 1 if apart else length, apart, &count)
    cdef uint32_t* codes = <uint32_t*>cnp.PyArray_DATA(out)
    cdef bint valid
    if PyUnicode_KIND(text) == 1:
        valid = copy_codes(<const uint8_t*>PyUnicode_DATA(text), length, codes)
    elif PyUnicode_KIND(text) == 2:
        valid = copy_codes(<const uint16_t*>PyUnicode_DATA(text), length, codes)
    else:
        valid = copy_codes(<const uint32_t*>PyUnicode_DATA(text), length, codes)
    return out if valid else None


def characters(str text not None):
    """Return an array of the characters, or None if `text` holds a surrogate."""
    return spread(text, True)


def concatenate(list parts):
    """Copy the strings of all parts into one 1-D array, which keeps none of them alive."""
    cdef Strings out = new_strings(None), part
    cdef Py_ssize_t i
    for part in parts:
        if part is None:
            raise TypeError("a part is None")
        with nogil:
            for i in range(part.count):
                append(&out.text, part.spans[i].data, part.spans[i].size)
                end_string(out, out.text.size - part.spans[i].size)
    seal(out)
    out.shape = (out.count,)
    return out


cdef inline uint64_t continuations(uint64_t word) noexcept nogil:
    """Return 1 in each byte that continues a character."""
    return (word & ~(word << 1)) >> 7 & 0x0101010101010101ULL


cdef inline Py_ssize_t count_chars(const Span* span) noexcept nogil:
    cdef uint32_t found = 0, i
    cdef uint64_t marks
    if span.size <= 16:
        marks = continuations(load_start(span.data, span.size))
        marks += continuations(load_start(span.data + 8, <Py_ssize_t>span.size - 8))
        return span.size - (marks * 0x0101010101010101ULL >> 56)
    for i in range(span.size):
        found += not continues(span.data[i])
    return found


cdef Py_ssize_t widest(const Span* spans, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t width = 1, i
    for i in range(count):
        width = max(width, count_chars(spans + i))
    return width


cdef void decode_all(
    const Span* spans, Py_ssize_t count, uint32_t* out, Py_ssize_t width
) noexcept nogil:
    """Fill rows of zeros. Wide stores may spill zeros into later rows, but never past all."""
    cdef const uint32_t* end = out + count * width
    cdef const uint8_t* data
    cdef uint32_t* target
    cdef Py_ssize_t i, at, size, stop
    cdef uint64_t low, high
    if width == 1:
        for i in range(count):
            at = 0
            out[i] = read_char(spans[i].data, &at) if spans[i].size else 0
        return
    for i in range(count):
        data, size, target, at = spans[i].data, spans[i].size, out + i * width, 0
        while at < size:
            stop = min(size, at + 16)
            low, high = load_start(data + at, stop - at), load_start(data + at + 8, stop - at - 8)
            if end - target >= 16 and not (low | high) & 0x8080808080808080ULL:
                widen_words(low, high, target)
                at, target = stop, target + 16
                continue
            while at < stop and target < end:
                target[0] = read_char(data, &at)
                target += 1
            at = max(at, stop)


cdef cnp.ndarray to_array(const Span* spans, cnp.npy_intp count, int ndim):
    """Build a `U` array of the least width, with 0 or 1 axes."""
    cdef Py_ssize_t width = widest(spans, count)
    cdef cnp.ndarray out = blank_text(cnp.NPY_UNICODE, width, ndim, &count)
    if count * width < 16 * BRIEF:
        decode_all(spans, count, <uint32_t*>cnp.PyArray_DATA(out), width)
    else:
        with nogil:
            decode_all(spans, count, <uint32_t*>cnp.PyArray_DATA(out), width)
    return out


@cython.no_gc
cdef class Storage:
    """The memory behind `Strings`."""

    def __dealloc__(self):
        free(self.spans)
        free(self.text.data)


@cython.no_gc
cdef class Strings(Storage, Deferred):
    """An array of strings that never changes.

    With `row_ends` it is a block of sequences of any lengths, laid end to end, and `shape` is flat.
    """

    cpdef array(self):
        if self.row_ends is not None:
            if np.ptp(np.diff(self.row_ends, prepend=0)):
                raise RuntimeError("the rows differ in length")
            shape = len(self.row_ends), self.count // len(self.row_ends)
            return to_array(self.spans, self.count, 1).reshape(shape)
        out = to_array(self.spans, self.count, len(self.shape) > 0)
        return out if len(self.shape) < 2 else out.reshape(self.shape)

    def resolve(self):
        return self.array()

    def rows(self):
        cdef const int64_t* ends
        cdef int64_t only_end, begin = 0
        cdef Py_ssize_t i
        if self.row_ends is None:
            if len(self.shape) == 1:
                return [to_array(self.spans + i, 1, 0) for i in range(self.count)]
            if len(self.shape) == 2:
                return self.in_rows().rows()
            return [convert(row).array() for row in self.array()]
        found = []
        for i in range(rows_of(self, &ends, &only_end)):
            found.append(to_array(self.spans + begin, ends[i] - begin, 1))
            begin = ends[i]
        return found

    def in_rows(self, ends=None):
        """Return the block of sequences that stop at `ends`; by default, a 2-D array's rows."""
        cdef Strings out = new_strings(self)
        if ends is None:
            rows, length = self.shape
            ends = np.arange(1, rows + 1) * length
        elif (np.diff(ends, prepend=0) < 0).any() or ends[len(ends) - 1] != self.count:
            raise ValueError("the ends do not fit the strings")
        grow_spans(out, self.count)
        memcpy(out.spans, self.spans, self.count * sizeof(Span))
        out.count, out.shape, out.table = self.count, (self.count,), self.table
        out.row_ends = np.array(ends, np.int64)
        return out

    def tolist(self):
        """Return Python strings, in a flat list."""
        return [
            PyUnicode_DecodeUTF8(<const char*>span.data, span.size, NULL)
            for span in self.spans[:self.count]
        ]

    def with_offsets(self):
        """Return these tokens, the bytes at which they start, and those before which they end."""
        cdef cnp.npy_intp count = self.count, i
        cdef cnp.ndarray starts = cnp.PyArray_EMPTY(1, &count, cnp.NPY_UINT32, 0)
        cdef cnp.ndarray limits = cnp.PyArray_EMPTY(1, &count, cnp.NPY_UINT32, 0)
        for i in range(count):
            (<uint32_t*>cnp.PyArray_DATA(starts))[i] = self.spans[i].start
            (<uint32_t*>cnp.PyArray_DATA(limits))[i] = self.spans[i].limit
        return self, starts, limits

    def __reduce__(self):
        if self.row_ends is not None:
            raise TypeError("a block of sequences cannot be pickled")
        return _restore, (self.tolist(), self.shape)


def _restore(list texts, tuple shape):
    cdef Strings out = from_list(texts)
    out.shape = shape
    return out
