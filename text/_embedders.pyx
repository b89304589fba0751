"""Give words their rows of a matrix."""

cimport numpy as cnp
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from sporeform.text._strings cimport Buffer, Strings, append, append_string, read_char
from sporeform.text._words cimport Slot, WordTable

cnp.import_array()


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
