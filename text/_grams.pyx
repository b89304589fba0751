"""Rearrange sequences of tokens, and join their neighbours."""

from libc.stdint cimport int64_t
from libc.stdlib cimport free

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
    rows_of,
    seal,
    start_rows,
)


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
