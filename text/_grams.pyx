"""Rearrange sequences of tokens, and join their neighbours."""

cimport numpy as cnp
from libc.stdint cimport int64_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from sporeform.text._strings cimport (
    Buffer,
    Span,
    Strings,
    add_span,
    append,
    append_string,
    end_string,
    grow_spans,
    new_strings,
    read_char,
    rows_of,
    seal,
    start_rows,
)
from sporeform.text._words cimport Slot, WordTable

cnp.import_array()


def reframe(Strings tokens not None, Py_ssize_t most, Strings extra=None, bint first=False):
    """Keep `most` tokens of each sequence, and put those of `extra` first or last.

    The sequences are the rows of a block, or lie along the last axis.
    """
    cdef Strings out = new_strings((tokens, extra))
    cdef const int64_t* ends
    cdef int64_t only_end
    cdef Py_ssize_t rows = rows_of(tokens, &ends, &only_end), row, begin = 0, length = 0, i
    cdef Py_ssize_t added = 0 if extra is None else extra.count
    cdef int64_t* new_ends = NULL
    if most < 0 or not tokens.shape:
        raise ValueError("there is no sequence to keep")
    if tokens.row_ends is None:
        length = tokens.shape[len(tokens.shape) - 1]
        out.shape = (*tokens.shape[:len(tokens.shape) - 1], min(length, most) + added)
        for i in range(len(tokens.shape) - 1):
            rows *= tokens.shape[i]
    else:
        new_ends = start_rows(out, rows)
    with nogil:
        grow_spans(out, min(tokens.count, rows * min(most, tokens.count)) + rows * added)
        for row in range(rows):
            if new_ends:
                length = ends[row] - begin
            for i in range(added if first else 0):
                add_span(out, extra.spans[i])
            for i in range(begin, begin + min(length, most)):
                add_span(out, tokens.spans[i])
            for i in range(0 if first else added):
                add_span(out, extra.spans[i])
            begin += length
            if new_ends:
                new_ends[row] = out.count
    out.table = tokens.table
    if new_ends:
        out.shape = (out.count,)
    return out


def ngrams(
    Strings tokens not None, tuple sizes not None, Strings glue not None, Py_ssize_t most_left,
    Py_ssize_t most_right,
):
    """Join each sequence's runs of each size. `glue` is the two pads and the separator."""
    if glue.count != 3 or min(most_left, most_right) < 0:
        raise ValueError("expected two pads and a separator")
    cdef Strings out = new_strings(None)
    cdef const int64_t* ends
    cdef int64_t only_end
    cdef Py_ssize_t rows = rows_of(tokens, &ends, &only_end), row, begin = 0, length
    cdef int64_t* new_ends = NULL if tokens.row_ends is None else start_rows(out, rows)
    cdef Buffer lengths = Buffer(NULL, 0, 0)
    cdef Py_ssize_t n, left, count, i, k, mark
    cdef const Span* part
    try:
        for n in sizes:
            append(&lengths, &n, sizeof(n))
        with nogil:
            for row in range(rows):
                length = ends[row] - begin
                for n in (<Py_ssize_t*>lengths.data)[:lengths.size // sizeof(n)]:
                    left = min(most_left, n - 1)
                    count = left + length + min(most_right, n - 1) - n + 1
                    if count < 1:
                        end_string(out, out.text.size)
                    for i in range(-left, count - left):
                        mark = out.text.size
                        for k in range(i, i + n):
                            if k > i:
                                append_string(&out.text, glue.spans[2].data, glue.spans[2].size)
                            if 0 <= k < length:
                                part = tokens.spans + begin + k
                            else:
                                part = glue.spans + (k >= 0)
                            append_string(&out.text, part.data, part.size)
                        end_string(out, mark)
                begin += length
                if new_ends:
                    new_ends[row] = out.count
            seal(out)
    finally:
        free(lengths.data)
    out.shape = (out.count,)
    return out


cdef bint differ(const float* one, const float* other, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(width):
        if one[i] != other[i]:
            return True
    return False


cdef class Embedder:
    """Give words the rows of `matrix` that `table` names, or `unknown`."""

    cdef WordTable table
    cdef tuple arrays
    cdef const float* matrix
    cdef const float* unknown
    cdef Py_ssize_t rows, width
    cdef bint lower

    def __cinit__(
        self, WordTable table not None, cnp.ndarray matrix not None, cnp.ndarray unknown not None,
        bint lower,
    ):
        self.table, self.arrays, self.lower = table, (matrix, unknown), lower
        self.rows, self.width = (<object>matrix).shape
        for array in self.arrays:
            if array.dtype != "f4" or not array.flags.c_contiguous or unknown.size != self.width:
                raise ValueError("expected contiguous float32 arrays of one width")
        self.matrix = <float*>cnp.PyArray_DATA(matrix)
        self.unknown = <float*>cnp.PyArray_DATA(unknown)

    def embed(self, Strings words not None):
        """Return a row for each word."""
        cdef cnp.npy_intp[2] shape = [words.count, self.width]
        cdef cnp.ndarray out = cnp.PyArray_EMPTY(2, shape, cnp.NPY_FLOAT32, 0)
        cdef float* rows = <float*>cnp.PyArray_DATA(out)
        cdef Buffer word = Buffer(NULL, 0, 0), key = Buffer(NULL, 0, 0)
        cdef Py_ssize_t i, k
        try:
            with nogil:
                for i in range(words.count):
                    word.size = 0
                    append_string(&word, words.spans[i].data, words.spans[i].size)
                    for k in range(word.size if self.lower else 0):
                        word.data[k] += 32 * (c"A" <= word.data[k] <= c"Z")
                    self.write(&word, rows + i * self.width, &key)
        finally:
            free(word.data)
            free(key.data)
        return out

    cdef const float* row(self, const Buffer* word) noexcept nogil:
        cdef const Slot* slot = self.table.get(word.data, word.size)
        return self.matrix + slot.id * self.width if slot and slot.id < self.rows else self.unknown

    cdef int write(self, const Buffer* word, float* out, Buffer* key) except -1 nogil:
        memcpy(out, self.row(word), 4 * self.width)
        return 0


cdef class GramEmbedder(Embedder):
    """Give words the mean of the rows for their runs of 2, 3 and 4 characters."""

    cdef int write(self, const Buffer* word, float* out, Buffer* key) except -1 nogil:
        # Position -1 is the symbol #BEGIN#, and the word's size is #END#.
        cdef Py_ssize_t n, start, end, taken, i, hits = 0
        cdef const float* row
        memset(out, 0, 4 * self.width)
        for n in range(2, 5):
            start = -1
            while start < word.size:
                end, taken = max(start, 0), start < 0
                while taken < n and end < word.size:
                    read_char(word.data, &end)
                    taken += 1
                if taken + 1 < n:
                    break
                key.size = 0
                append(key, b"0gram-#BEGIN#", 13 if start < 0 else 6)
                key.data[0] += n
                append_string(key, word.data + max(start, 0), end - max(start, 0))
                append(key, b"#END#", 5 if taken < n else 0)
                row = self.row(key)
                if row != self.unknown and differ(row, self.unknown, self.width):
                    hits += 1
                    for i in range(self.width):
                        out[i] += row[i]
                if start < 0:
                    start = 0
                else:
                    read_char(word.data, &start)
        for i in range(self.width):
            out[i] = out[i] / <float>hits if hits else self.unknown[i]
        return 0


def copy_rows(
    cnp.ndarray values not None, const int64_t[::1] starts, const int64_t[::1] lengths,
    cnp.ndarray out not None,
):
    """Copy as much as fits of each run of `values` to the start of a row of `out`."""
    cdef Py_ssize_t rows, width, i, size = cnp.PyArray_ITEMSIZE(out)
    rows, width = (<object>out).shape
    if not (cnp.PyArray_ISCARRAY_RO(values) and cnp.PyArray_ISCARRAY(out)) or (
        values.dtype != out.dtype or not rows == len(starts) == len(lengths)
    ):
        raise ValueError("values and out do not fit each other")
    for i in range(rows):
        if not 0 <= starts[i] <= starts[i] + lengths[i] <= cnp.PyArray_SIZE(values):
            raise ValueError("a run lies outside the values")
        memcpy(
            cnp.PyArray_BYTES(out) + i * width * size,
            cnp.PyArray_BYTES(values) + starts[i] * size,
            min(lengths[i], width) * size,
        )
