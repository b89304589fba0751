"""Move text between `Strings` and plain UTF-8: arrays of bytes, and the lines of a corpus."""

cimport numpy as cnp
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.string cimport memchr, memcpy

from sporeform.text._bytes cimport bit_length, equal_bytes
from sporeform.text._strings cimport (
    Strings,
    add_token,
    append,
    blank_text,
    continues,
    convert,
    end_string,
    grow_spans,
    new_strings,
    reserve,
    seal,
)

import numpy as np

cnp.import_array()


def encoded(cnp.ndarray array not None):
    """Return the UTF-8 of a `U` array, or None if this is no array of valid text."""
    cdef Strings texts
    try:
        texts = convert(array)
    except TypeError:
        return None
    if texts is None:
        return None
    cdef Py_ssize_t width = 1, i
    for i in range(texts.count):
        width = max(width, <Py_ssize_t>texts.spans[i].size)
    cdef cnp.ndarray out = blank_text(cnp.NPY_STRING, width, array.ndim, array.shape)
    for i in range(texts.count):
        memcpy(cnp.PyArray_BYTES(out) + i * width, texts.spans[i].data, texts.spans[i].size)
    return out


def decoded(cnp.ndarray array not None):
    """Return the text of an `S` array, or None if this is no array of valid UTF-8."""
    if cnp.PyArray_TYPE(array) != cnp.NPY_STRING:
        return None
    array = cnp.PyArray_GETCONTIGUOUS(array)
    cdef Strings out = new_strings(None)
    cdef Py_ssize_t width = cnp.PyArray_ITEMSIZE(array), size, at, i
    cdef const uint8_t* item
    cdef uint32_t used
    append(&out.text, cnp.PyArray_DATA(array), cnp.PyArray_NBYTES(array))
    try:
        PyUnicode_DecodeUTF8(<const char*>out.text.data, out.text.size, NULL)
    except UnicodeDecodeError:
        return None
    grow_spans(out, cnp.PyArray_SIZE(array))
    for i in range(cnp.PyArray_SIZE(array)):
        item, size, at = out.text.data + i * width, 0, 0
        while at < width:
            used = ~equal_bytes(item + at, 0) & (1U << min(width - at, 16)) - 1
            size += (at + bit_length(used | 1) - size) * (used != 0)
            at += 16
        # Valid as a whole, the bytes may still hold a character that lies in two items.
        if size and continues(item[0]):
            return None
        add_token(out, item, 0, size)
    out.shape = (<object>array).shape
    return out.array()


# A line of a corpus travels as one bytes object: its file's number and its own, then its text.
cdef enum:
    HEADER = 16


def pack_lines(bytes block not None, int64_t file, int64_t first_line):
    """Return a list of the lines that are not empty. Each must end with LF."""
    cdef const char* at = block
    cdef const char* stop = at + len(block)
    cdef const char* end = <const char*>memchr(at, 10, stop - at)
    cdef int64_t[2] origin = [file, first_line]
    cdef list found = []
    while end:
        if end > at:
            line = PyBytes_FromStringAndSize(NULL, HEADER + end - at)
            memcpy(PyBytes_AS_STRING(line), origin, HEADER)
            memcpy(PyBytes_AS_STRING(line) + HEADER, at, end - at)
            found.append(line)
        at = end + 1
        origin[1] += 1
        end = <const char*>memchr(at, 10, stop - at)
    return found


def line_origin(bytes line not None):
    """Return the numbers of a packed line's file and of the line."""
    return np.frombuffer(line, np.int64, 2).tolist()


def unpack_lines(list lines not None):
    """Return the texts of packed lines."""
    cdef Strings out = new_strings(None)
    cdef Py_ssize_t size = 0
    cdef bytes line
    for line in lines:
        if line is None or len(line) < HEADER:
            raise ValueError("this is not a packed line")
        size += len(line)
    reserve(&out.text, size)
    for line in lines:
        append(&out.text, <const char*>line + HEADER, len(line) - HEADER)
        end_string(out, out.text.size - (len(line) - HEADER))
    seal(out)
    out.shape = (out.count,)
    return out
