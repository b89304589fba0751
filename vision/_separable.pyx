# sporeform: cpu-variants
"""OpenCV's cubic and area resizing of uint8 pixels, and its linear resizing of float32 ones.

Source rows are resized in width, to four floats a pixel, and then summed into output rows.
"""

cimport numpy as cnp
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.math cimport ceil, floorf, lrintf
from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t
from libc.string cimport memcpy

from sporeform.vision._bicubic cimport cubic_curve
from sporeform.vision._vectors cimport (
    LANES, WINDOW, as_floats, as_ints, dot_pairs, floats, ints, least, load, load_quarters, most,
    pick, pick_words, prefetch, splat, store, store_windows, to_floats
)

from sporeform.transforms._strides import copied

cnp.import_array()

cdef enum Method:
    LINEAR = 1
    CUBIC = 2
    AREA = 3

cdef enum:
    MARGIN = 2  # edge pixels repeated on each side of a source row


# One axis. Output pixel i sums `count` inputs from `firsts[i]` on, which may pass either end.
cdef struct Taps:
    Py_ssize_t length, new_length, count, room
    int32_t* firsts
    float* weights  # `room`, a multiple of four, for each output pixel


cdef struct Job:
    Method method
    Taps y, x
    const uint8_t* src
    Py_ssize_t stride, channels, pixel_bytes, vectors
    uint8_t* line  # a source row with its margins: bytes for CUBIC, and otherwise floats
    Py_ssize_t* starts  # in `line`, for each output pixel
    uint8_t* weights  # for each vector and each four taps: 16 bytes a pixel
    float* rows[4]  # source rows resized in width
    Py_ssize_t held[4]
    float* sums
    uint8_t* packed


cdef void cover(Taps* t, Py_ssize_t i, double scale) noexcept nogil:
    """Weigh the inputs by how much of output pixel `i` they cover."""
    cdef double start = i * scale, end = start + scale, cell = min(scale, t.length - start)
    cdef Py_ssize_t last = min(<Py_ssize_t>end, t.length - 1), k
    cdef Py_ssize_t whole = min(<Py_ssize_t>ceil(start), last)
    cdef Py_ssize_t first = whole - (whole - start > 1e-3), count = last - first
    cdef float* weights = t.weights + i * t.room
    for k in range(count):
        weights[k] = (whole - start if first + k < whole else 1) / cell
    if end - last > 1e-3:
        weights[count] = min(end - last, 1.0, cell) / cell
        count += 1
    t.firsts[i], t.count = first, max(t.count, count)


cdef void find_taps(Taps* t, Method method) noexcept nogil:
    cdef double scale = 1 / (<double>t.new_length / t.length)
    cdef float position, whole
    cdef float* weights
    cdef Py_ssize_t i, k
    t.count = 4 if method == CUBIC else 2 if method == LINEAR else 1
    for i in range(t.new_length):
        if method == AREA:
            cover(t, i, scale)
            continue
        position = (i + 0.5) * scale - 0.5
        whole, weights = floorf(position), t.weights + i * t.room
        t.firsts[i] = <int32_t>whole - (method == CUBIC)
        if method == LINEAR:
            # Both taps stay inside, so that rows need no margins.
            t.firsts[i] = max(min(t.firsts[i], t.length - 2), 0)
            weights[1] = min(max(position - <float>t.firsts[i], 0), 1)
            weights[0] = 1 - weights[1]
        else:
            cubic_curve(position - whole, weights)
            for k in range(4):
                weights[k] = lrintf(weights[k] * 2048)


cdef void lay_out_width(Job* job) noexcept nogil:
    cdef Py_ssize_t i, k, pixel, groups = (job.x.count + 3) // 4
    cdef Py_ssize_t size = job.channels * (1 if job.method == CUBIC else 4)
    cdef const float* weights
    cdef uint8_t* slot
    for i in range(job.vectors * (LANES // 4)):
        pixel = min(i, job.x.new_length - 1)
        job.starts[i] = (MARGIN + job.x.firsts[pixel]) * size
        weights = job.x.weights + pixel * job.x.room
        slot = job.weights + i // (LANES // 4) * groups * 4 * LANES + i % (LANES // 4) * 16
        if job.method == CUBIC:
            for k in range(4):
                (<int16_t*>slot)[k] = <int16_t>weights[k]
        else:
            for k in range(groups):
                memcpy(slot + k * 4 * LANES, weights + 4 * k, 16)


cdef inline ints quarter_picks(int first, int step) noexcept nogil:
    """Return `first`, plus `step` for each group of four lanes before the lane's own."""
    cdef int32_t lanes[LANES]
    cdef int i
    for i in range(LANES):
        lanes[i] = first + i // 4 * step
    return load(lanes)


cdef inline ints nth_lane(int n) noexcept nogil:
    """Return the picks that fill each group of four lanes with its lane `n`."""
    return quarter_picks(0x03020100 + 0x04040404 * n, 0x10101010)


cdef void narrow_bytes(const Job* job, float* out) noexcept nogil:
    cdef int32_t lanes[LANES]
    cdef int i, channels = job.channels
    for i in range(LANES):
        lanes[i] = (i // 4 * 16 + i % 4) * 0x10001 + (channels << 16) | 0x80008000U
    cdef ints near = load(lanes), far = near + channels * 0x20002, pixels, weights, sums
    cdef ints first = nth_lane(0), second = nth_lane(1)
    cdef const Py_ssize_t* starts = job.starts
    cdef const uint8_t* table = job.weights
    cdef const uint8_t* line = job.line
    cdef const uint8_t* places[4]
    cdef Py_ssize_t vector
    for vector in range(job.vectors):
        for i in range(LANES // 4):
            places[i] = line + starts[vector * (LANES // 4) + i]
        pixels = load_quarters(places)
        weights = load(table + vector * 4 * LANES)
        sums = dot_pairs(pick_words(pixels, near), pick(weights, first))
        sums += dot_pairs(pick_words(pixels, far), pick(weights, second))
        store(as_ints(to_floats(sums)), out + vector * LANES)


cdef inline void narrow_floats(
    const Job* job, const uint8_t* line, float* out, Py_ssize_t count, Py_ssize_t ahead
) noexcept nogil:
    cdef Py_ssize_t vector, k, i, size = 4 * job.channels, groups = (count + 3) // 4
    cdef const Py_ssize_t* starts = job.starts
    cdef const uint8_t* table = job.weights
    cdef const uint8_t* places[4]
    cdef ints weights, first = nth_lane(0)
    cdef floats sums
    for vector in range(job.vectors):
        if ahead:
            prefetch(line + starts[vector * (LANES // 4)] + ahead)
        sums = as_floats(splat(0))
        for k in range(count):
            for i in range(LANES // 4):
                places[i] = line + starts[vector * (LANES // 4) + i] + k * size
            weights = load(table + (vector * groups + (k >> 2)) * 4 * LANES)
            weights = pick(weights, first + <int>(k & 3) * 0x04040404)
            sums += as_floats(load_quarters(places)) * as_floats(weights)
        store(as_ints(sums), out + vector * LANES)


cdef const float* narrowed_row(Job* job, Py_ssize_t y) noexcept nogil:
    """Return source row `y`, resized in width. The last four stay valid."""
    y = min(max(y, 0), job.y.length - 1)
    cdef float* out = job.rows[y & 3]
    if job.held[y & 3] == y:
        return out
    job.held[y & 3] = y
    cdef Py_ssize_t i, size = job.channels * (1 if job.method == CUBIC else 4)
    cdef const uint8_t* row = job.src + y * job.stride
    cdef uint8_t* start = job.line + MARGIN * size
    cdef uint8_t* end = start + job.x.length * size
    # The last pixel's load runs on towards the next row, if there is one.
    if job.method == LINEAR and y + 1 < job.y.length and job.x.length >= 4 and (
        job.stride >= end - start
    ):
        narrow_floats(job, row - MARGIN * size, out, 2, job.stride)
        return out
    if job.method == AREA:
        for i in range(job.x.length * job.channels):
            (<float*>start)[i] = row[i]
    else:
        memcpy(start, row, end - start)
    for i in range(size):
        start[i - size] = start[i - 2 * size] = start[i]
        end[i] = end[i + size] = end[i - size]
    if job.method == CUBIC:
        narrow_bytes(job, out)
    # A constant count unrolls the loop.
    elif job.x.count == 2:
        narrow_floats(job, job.line, out, 2, 0)
    elif job.x.count == 3:
        narrow_floats(job, job.line, out, 3, 0)
    else:
        narrow_floats(job, job.line, out, job.x.count, 0)
    return out


cdef inline void sum_rows(
    const Job* job, const float** rows, const float* weights, Py_ssize_t count, bint is_first,
    bint is_last, ints packing
) noexcept nogil:
    """Add `count` weighted rows to the sums, and pack those into pixels after the last."""
    cdef Py_ssize_t vector, k, size = job.pixel_bytes
    cdef floats total
    cdef floats factors[4]
    cdef const float* sources[4]
    cdef float* sums = job.sums
    cdef uint8_t* packed = job.packed
    cdef bint rounds = job.method != LINEAR
    cdef ints values
    for k in range(count):
        factors[k], sources[k] = as_floats(splat((<const int32_t*>weights)[k])), rows[k]
    for vector in range(job.vectors):
        total = as_floats(load(sources[0] + vector * LANES)) * factors[0]
        if not is_first:
            total += as_floats(load(sums + vector * LANES))
        for k in range(1, count):
            total += as_floats(load(sources[k] + vector * LANES)) * factors[k]
        values = as_ints(total)
        if not is_last:
            store(values, sums + vector * LANES)
            continue
        if rounds:
            # Adding 1.5 * 2^23, whose bits these are, rounds half to even.
            values = as_ints(total + as_floats(splat(0x4B400000))) - 0x4B400000
            values = least(most(values, splat(0)), splat(255))
        store_windows(
            pick(values, packing), packed + vector * (LANES // 4) * size, WINDOW // 16 * size
        )


cdef void cubic_row(Job* job, Py_ssize_t y, ints packing) noexcept nogil:
    cdef const float* rows[4]
    cdef float weights[4]
    cdef const float* whole = job.y.weights + y * job.y.room
    cdef Py_ssize_t i, k, lane, values = job.x.new_length * job.channels
    cdef int64_t total
    # OpenCV sums from the bottom up in floats, but a row's last few values in integers.
    for k in range(4):
        rows[3 - k], weights[3 - k] = narrowed_row(job, job.y.firsts[y] + k), whole[k] / (1 << 22)
    sum_rows(job, rows, weights, 4, True, True, packing)
    for i in range(values // 8 * 8, values):
        total, lane = 1 << 21, i // job.channels * 4 + i % job.channels
        for k in range(4):
            total += <int64_t>rows[3 - k][lane] * <int64_t>whole[k]
        job.packed[i] = min(max(total >> 22, 0), 255)


cdef void run(Job* job, uint8_t* out) noexcept nogil:
    cdef Py_ssize_t y, k, i, size = job.pixel_bytes, row_bytes = job.x.new_length * size
    cdef const float* rows[2]
    cdef uint8_t picks[4 * LANES]
    cdef uint8_t at
    for i in range(4 * LANES):
        at = i % WINDOW
        picks[i] = (
            at // <uint8_t>size * 16 + at % <uint8_t>size * (1 if job.method == LINEAR else 4)
        ) % WINDOW
    find_taps(&job.y, job.method)
    find_taps(&job.x, job.method)
    lay_out_width(job)
    cdef Py_ssize_t pairs = (job.y.count + 1) // 2
    cdef uint8_t* spare = job.packed
    cdef bint has_room
    for y in range(job.y.new_length):
        # Stores pass the row's end, so the last rows go through a buffer.
        has_room = (job.y.new_length - 1 - y) * row_bytes >= 8 * LANES
        job.packed = out + y * row_bytes if has_room else spare
        if job.method == CUBIC:
            cubic_row(job, y, load(picks))
        else:
            for k in range(pairs):
                for i in range(2):
                    rows[i] = narrowed_row(job, job.y.firsts[y] + min(2 * k + i, job.y.count - 1))
                sum_rows(
                    job, rows, job.y.weights + y * job.y.room + 2 * k, 2, k == 0, k == pairs - 1,
                    load(picks)
                )
        if not has_room:
            memcpy(out + y * row_bytes, spare, row_bytes)


cdef inline void* reserve(size_t* cursor, Py_ssize_t size) noexcept:
    cursor[0] = (cursor[0] + 63) // 64 * 64 + size
    return <void*>(cursor[0] - size)


cdef size_t lay_out(Job* job, size_t cursor) noexcept:
    """Place the buffers from the address `cursor` on, and return where they end."""
    cdef Py_ssize_t i, pixels = job.vectors * (LANES // 4)
    cdef Taps* t
    for i in range(2):
        t = &job.x if i else &job.y
        t.room = (t.length // t.new_length + 6) // 4 * 4 if job.method == AREA else 4
        t.firsts = <int32_t*>reserve(&cursor, 4 * t.new_length)
        t.weights = <float*>reserve(&cursor, 4 * t.new_length * t.room)
    job.line = <uint8_t*>reserve(&cursor, 16 * (job.x.length + 2 * MARGIN + job.x.room + 1))
    job.starts = <Py_ssize_t*>reserve(&cursor, sizeof(Py_ssize_t) * pixels)
    job.weights = <uint8_t*>reserve(&cursor, 4 * pixels * job.x.room)
    for i in range(4):
        job.rows[i], job.held[i] = <float*>reserve(&cursor, 16 * pixels), -1
    job.sums = <float*>reserve(&cursor, 16 * pixels)
    job.packed = <uint8_t*>reserve(&cursor, 16 * pixels + 4 * LANES)
    return cursor


def resize(cnp.ndarray src not None, int height, int width, int method):
    cdef Job job
    cdef int wanted = cnp.NPY_FLOAT32 if method == LINEAR else cnp.NPY_UINT8
    job.channels = src.shape[2] if src.ndim == 3 else 1
    if not (
        src.ndim in (2, 3) and cnp.PyArray_SIZE(src) and job.channels <= 4
        and 0 < min(height, width) and max(src.shape[0], src.shape[1]) <= 2 ** 24
        and cnp.PyArray_TYPE(src) == wanted
        and cnp.PyArray_ISNOTSWAPPED(src) and LINEAR <= <Method>method and <Method>method <= AREA
    ):
        return None
    # OpenCV has other rules for AREA when it enlarges, or divides evenly.
    if method == AREA and (
        height > src.shape[0] or width > src.shape[1]
        or not (src.shape[0] % height or src.shape[1] % width)
    ):
        return None
    job.pixel_bytes = job.channels * cnp.PyArray_ITEMSIZE(src)
    if src.strides[1] != job.pixel_bytes or src.strides[src.ndim - 1] != cnp.PyArray_ITEMSIZE(src):
        src = copied(src)
    job.method, job.src, job.stride = <Method>method, <uint8_t*>src.data, src.strides[0]
    job.y.length, job.y.new_length = src.shape[0], height
    job.x.length, job.x.new_length = src.shape[1], width
    job.vectors = (job.x.new_length + LANES // 4 - 1) // (LANES // 4)
    cdef cnp.npy_intp[3] extents = [height, width, job.channels]
    cdef cnp.ndarray out = cnp.PyArray_EMPTY(src.ndim, extents, cnp.PyArray_TYPE(src), 0)
    cdef void* memory = PyMem_Calloc(lay_out(&job, 0) + 64, 1)
    if not memory:
        raise MemoryError
    lay_out(&job, <size_t>memory)
    with nogil:
        run(&job, <uint8_t*>out.data)
    PyMem_Free(memory)
    return out
