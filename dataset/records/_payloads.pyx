"""Read the parts of MindRecord rows, and code their arrays.

A packed integer array is a big-endian u32 count, then two bits per value (the first value in the
top bits) that give its width as 1, 2, 4 or 8 bytes, then the values, signed and little-endian.
"""

import os

import numpy as np

cimport numpy as cnp
from libc.errno cimport EINTR, errno
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy
from posix.uio cimport iovec, preadv

cnp.import_array()

ctypedef fused integer:
    int32_t
    int64_t

cdef enum:
    PREFIX = 8
    #: How many parts are read for each release of the GIL.
    BURST = 64


cdef inline uint64_t big_endian(const uint8_t *src, int size) noexcept nogil:
    cdef uint64_t value = 0
    for i in range(size):
        value = value << 8 | src[i]
    return value


cdef inline uint8_t *content(cnp.ndarray payload) except NULL:
    if payload is None or payload.ndim != 1 or not cnp.PyArray_IS_C_CONTIGUOUS(payload):
        raise TypeError("a payload must be a contiguous vector")
    if cnp.PyArray_TYPE(payload) != cnp.NPY_UINT8:
        raise TypeError("a payload must hold uint8")
    return <uint8_t *>cnp.PyArray_DATA(payload)


cdef int read_part(int descriptor, int64_t start, iovec payload) noexcept nogil:
    """Return 0, an `errno`, or -1 if the file does not hold a part of this length there."""
    cdef uint64_t stated = 0
    cdef iovec[2] pieces
    pieces[0].iov_base, pieces[0].iov_len, pieces[1] = &stated, PREFIX, payload
    cdef Py_ssize_t got = preadv(descriptor, pieces, 2, start)
    while got < 0 and errno == EINTR:
        got = preadv(descriptor, pieces, 2, start)
    if got < 0:
        return errno
    return 0 if <size_t>got == PREFIX + payload.iov_len and stated == payload.iov_len else -1


def read(list descriptors, const int64_t[:] starts, const uint32_t[:] lengths):
    """Return the payload of each part. A part is a u64 length and a payload; `lengths` has both."""
    cdef Py_ssize_t i, first, burst, count = len(descriptors)
    cdef int[BURST] files
    cdef iovec[BURST] targets
    cdef int status = 0
    cdef cnp.npy_intp size
    if starts.shape[0] != count or lengths.shape[0] != count:
        raise ValueError("descriptors, starts and lengths differ in length")
    payloads = []
    for first in range(0, count, BURST):
        burst = min(BURST, count - first)
        for i in range(burst):
            if lengths[first + i] < PREFIX:
                raise ValueError("a part is shorter than its length prefix")
            files[i], targets[i].iov_len = descriptors[first + i], lengths[first + i] - PREFIX
            size = targets[i].iov_len
            payloads.append(cnp.PyArray_EMPTY(1, &size, cnp.NPY_UINT8, 0))
            targets[i].iov_base = content(payloads[first + i])
        with nogil:
            for i in range(burst):
                status = read_part(files[i], starts[first + i], targets[i])
                if status:
                    break
        if status > 0:
            raise OSError(status, os.strerror(status))
        if status:
            raise ValueError("its length is not the one that the index gives")
    return payloads


def field_bounds(list blobs, Py_ssize_t fields):
    """Return where each field starts and ends in each blob, with shape (fields, blobs, 2)."""
    result = np.empty((fields, len(blobs), 2), np.int64)
    cdef int64_t[:, :, ::1] bounds = result
    cdef Py_ssize_t row, field, at, size
    cdef uint64_t length
    cdef const uint8_t *src
    for row in range(bounds.shape[1]):
        src, size, at = content(blobs[row]), len(blobs[row]), 0
        for field in range(fields):
            # A lone field has no length before it.
            length = size
            if fields > 1:
                at += PREFIX
                if at <= size:
                    length = big_endian(src + at - PREFIX, PREFIX)
                if at > size or length > <uint64_t>(size - at):
                    raise ValueError("a field runs past the end of the row")
            bounds[field, row, 0], bounds[field, row, 1] = at, at + length
            at += length
        if at != size:
            raise ValueError("the row is longer than its fields")
    return result


cdef bint unpack(
    const uint8_t *src, Py_ssize_t size, Py_ssize_t count, integer *out
) noexcept nogil:
    """Unpack `count` values, and tell whether they fill exactly `size` bytes and fit `out`."""
    cdef Py_ssize_t i, width, at = 4 + (count + 3) // 4
    cdef uint64_t bits, tail, lost = 0
    cdef int64_t value
    for i in range(count):
        width = 1 << (src[4 + (i >> 2)] >> (6 - 2 * (i & 3)) & 3)
        if at + 8 <= size:
            memcpy(&bits, src + at, 8)
        elif at + width <= size:
            tail = 0
            memcpy(&tail, src + at, width)
            bits = tail
        else:
            return False
        value = <int64_t>(bits << (64 - 8 * width)) >> (64 - 8 * width)
        out[i] = <integer>value
        lost |= value ^ <integer>value
        at += width
    return at == size and not lost


def numbers(list blobs, const int64_t[:, ::1] bounds, dtype, bint packed):
    """Return one field's values in all blobs, end to end, and how many each blob has."""
    cdef Py_ssize_t row, size, count, at = 0, itemsize = dtype.itemsize
    cdef const uint8_t *src
    cdef bint whole = True
    if bounds.shape[0] != len(blobs) or bounds.shape[1] != 2 or itemsize not in (4, 8):
        raise ValueError("takes two bounds for each blob, and a type of 4 or 8 bytes")
    counts = []
    for row in range(len(blobs)):
        if not 0 <= bounds[row, 0] <= bounds[row, 1] <= len(blobs[row]):
            raise ValueError("a field runs past the end of the row")
        src, size = content(blobs[row]) + bounds[row, 0], bounds[row, 1] - bounds[row, 0]
        if packed:
            count = big_endian(src, 4) if size >= 4 else 0
            whole = size >= 4 + (count + 3) // 4 + count
        else:
            count, whole = size // itemsize, size % itemsize == 0
        if not whole:
            raise ValueError("an array is cut short")
        counts.append(count)
    cdef Py_ssize_t total = sum(counts)
    # The spare element gives an empty result an address.
    values = np.empty(total + 1, dtype)
    cdef uint8_t[::1] out = values.view(np.uint8)
    for row in range(len(counts)):
        src, size = content(blobs[row]) + bounds[row, 0], bounds[row, 1] - bounds[row, 0]
        count = counts[row]
        if not packed:
            memcpy(&out[at], src, size)
        elif itemsize == 4:
            whole = unpack(src, size, count, <int32_t *>&out[at])
        else:
            whole = unpack(src, size, count, <int64_t *>&out[at])
        if not whole:
            raise ValueError("the widths in an integer array do not match its size or type")
        at += count * itemsize
    return values[:total], counts


def pack_integers(const int64_t[::1] values):
    """Return the packed form of `values`."""
    cdef Py_ssize_t i, count = values.shape[0], at = 4 + (count + 3) // 4
    cdef int64_t value
    cdef int code
    packed = bytearray(at + 8 * count)
    packed[:4] = (<object>count).to_bytes(4, "big")
    cdef uint8_t *out = packed
    for i in range(count):
        value = values[i]
        code = (value != <int8_t>value) + (value != <int16_t>value) + (value != <int32_t>value)
        out[4 + (i >> 2)] |= code << (6 - 2 * (i & 3))
        memcpy(out + at, &value, 8)
        at += 1 << code
    return (<char *>out)[:at]
