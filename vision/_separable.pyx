# sporeform: cpu-variants
"""OpenCV's cubic and area resizing of uint8 and float32 pixels, and its linear resizing of float32.

Source rows are resized in width, to four floats a pixel, and then summed into output rows. Four
rows of a grey image are mostly resized together, as if they were the channels of one.
"""

cimport numpy as cnp
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t
from libc.string cimport memcpy

from sporeform.core._gil cimport Released, reacquire, release_for
from sporeform.vision._gathers cimport load_two_quarters
from sporeform.vision._taps cimport AREA, CUBIC, LINEAR, Method, Taps, find_taps
from sporeform.vision._vectors cimport (
    LANES, WINDOW, as_floats, as_ints, dot_pairs, every, floats, if_less, ints, least, load,
    load_quarters, most, nth_of_four, pick, pick_words, prefetch, rounded, splat, store,
    store_windows, to_floats
)

from sporeform.transforms._strides import copied

cnp.import_array()

cdef enum:
    MARGIN = 2  # edge pixels repeated on each side of a source row


cdef struct Job:
    Method method
    Taps y, x
    const uint8_t* src
    Py_ssize_t stride, channels, item_bytes
    bint in_integers  # CUBIC on uint8; the rest is done in floats
    bint by_fours  # whether four grey rows make up `line`, and `rows` hold one float a pixel
    Py_ssize_t line_size, vectors  # the bytes of a pixel in `line`; the vectors of it, once resized
    uint8_t* line  # a source row with its margins
    Py_ssize_t* starts  # in `line`, for each output pixel
    uint8_t* weights  # for each vector and each four taps: 16 bytes a pixel
    float* rows[8]  # source rows resized in width
    Py_ssize_t held[8]
    float* fours
    float* sums
    uint8_t* packed

ctypedef fused source:
    uint8_t
    float

ctypedef fused target:
    uint8_t
    float


cdef void lay_out_width(Job* job) noexcept nogil:
    cdef Py_ssize_t i, k, pixel, groups = (job.x.count + 3) // 4
    cdef const float* weights
    cdef uint8_t* slot
    for i in range(job.vectors * (LANES // 4)):
        pixel = min(i, job.x.new_length - 1)
        job.starts[i] = (MARGIN + job.x.firsts[pixel]) * job.line_size
        weights = job.x.weights + pixel * job.x.room
        slot = job.weights + i // (LANES // 4) * groups * 4 * LANES + i % (LANES // 4) * 16
        if job.in_integers:
            for k in range(4):
                (<int16_t*>slot)[k] = <int16_t>weights[k]
        else:
            for k in range(groups):
                memcpy(slot + k * 4 * LANES, weights + 4 * k, 16)


cdef void narrow_bytes(const Job* job, float* out) noexcept nogil:
    cdef int32_t lanes[LANES]
    cdef int i, channels = job.line_size
    for i in range(LANES):
        lanes[i] = (i // 4 * 16 % WINDOW + i % 4) * 0x10001 + (channels << 16) | 0x80008000U
    cdef ints near = load(lanes), far = near + channels * 0x20002, pixels, weights, sums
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
        sums = dot_pairs(pick_words(pixels, near), nth_of_four(weights, 0))
        sums += dot_pairs(pick_words(pixels, far), nth_of_four(weights, 1))
        store(as_ints(to_floats(sums)), out + vector * LANES)


cdef inline floats weighed(ints values, ints weights, int tap, bint guard) noexcept nogil:
    """With `guard`, a tap of weight 0 adds nothing, even where it falls on a NaN."""
    cdef floats weight = as_floats(nth_of_four(weights, tap)), term = as_floats(values) * weight
    if guard:
        return if_less(every(0), weight, term, every(0))
    return term


cdef inline void narrow_floats(
    const Job* job, const uint8_t* line, float* out, Py_ssize_t count, Py_ssize_t ahead, bint guard
) noexcept nogil:
    cdef Py_ssize_t vector, pair, k, i, size = job.line_size, groups = (count + 3) // 4
    cdef const Py_ssize_t* starts = job.starts
    cdef const uint8_t* table = job.weights
    cdef const uint8_t* places[4]
    cdef ints values[2]
    cdef ints weights
    cdef floats term, sums = every(0)
    for vector in range(job.vectors):
        prefetch(line + starts[vector * (LANES // 4)] + ahead)
        for pair in range((count + 1) // 2):
            k = 2 * pair
            for i in range(LANES // 4):
                places[i] = line + starts[vector * (LANES // 4) + i] + k * size
            load_two_quarters(places, size, values)
            weights = load(table + (vector * groups + (k >> 2)) * 4 * LANES)
            term = weighed(values[0], weights, k & 3, guard)
            if k:
                term += sums
            sums = term
            if k + 1 < count:
                sums += weighed(values[1], weights, (k & 3) + 1, guard)
        store(as_ints(sums), out + vector * LANES)


cdef inline void copy_values(const Job* job, const source** rows, target* out) noexcept nogil:
    cdef const source* row = rows[0]
    cdef const source* second = rows[1]
    cdef const source* third = rows[2]
    cdef const source* fourth = rows[3]
    cdef Py_ssize_t i
    if job.by_fours:
        for i in range(job.x.length):
            out[4 * i], out[4 * i + 1] = <target>row[i], <target>second[i]
            out[4 * i + 2], out[4 * i + 3] = <target>third[i], <target>fourth[i]
    elif source is target:
        memcpy(out, row, job.x.length * job.line_size)
    else:
        for i in range(job.x.length * job.channels):
            out[i] = <target>row[i]


cdef void fill_line(const Job* job, Py_ssize_t y) noexcept nogil:
    cdef Py_ssize_t i, size = job.line_size
    cdef uint8_t* start = job.line + MARGIN * size
    cdef uint8_t* end = start + job.x.length * size
    cdef const uint8_t* rows[4]
    for i in range(4):
        rows[i] = job.src + min(y + i, job.y.length - 1) * job.stride
    if job.in_integers:
        copy_values(job, &rows[0], start)
    elif job.item_bytes == 1:
        copy_values(job, &rows[0], <float*>start)
    else:
        copy_values(job, <const float**>rows, <float*>start)
    for i in range(0 if job.method == AREA else size):
        start[i - size] = start[i - 2 * size] = start[i]
        end[i] = end[i + size] = end[i - size]


cdef void narrow_row(const Job* job, Py_ssize_t y, float* out) noexcept nogil:
    cdef const uint8_t* line = job.line
    cdef Py_ssize_t ahead = 0, size = job.line_size
    # Floats are read in place, if the last pixel's loads can run on into the next row.
    if job.item_bytes == 4 and job.method != CUBIC and not job.by_fours and (
        y + 1 < job.y.length and job.stride >= max(job.x.length, job.x.count + 8) * size
    ):
        line, ahead = job.src + y * job.stride - MARGIN * size, job.stride
    else:
        fill_line(job, y)
        ahead = (job.src + (y + 1) * job.stride - line) * (job.item_bytes == 4)
    # A constant count unrolls the loop.
    if job.in_integers:
        narrow_bytes(job, out)
    elif job.method == AREA and job.item_bytes == 4:
        narrow_floats(job, line, out, job.x.count, ahead, True)
    elif job.x.count == 2:
        narrow_floats(job, line, out, 2, ahead, False)
    elif job.x.count == 3:
        narrow_floats(job, line, out, 3, ahead, False)
    elif job.x.count == 4:
        narrow_floats(job, line, out, 4, ahead, False)
    else:
        narrow_floats(job, line, out, job.x.count, ahead, False)


cdef const float* narrowed_row(Job* job, Py_ssize_t y) noexcept nogil:
    """Return source row `y`, resized in width. The last four stay valid."""
    y = min(max(y, 0), job.y.length - 1)
    cdef Py_ssize_t i, slot = y & (7 if job.by_fours else 3), first = slot & 4
    cdef const float* fours = job.fours
    cdef float* rows[4]
    if job.held[slot] == y:
        return job.rows[slot]
    if not job.by_fours:
        job.held[slot] = y
        narrow_row(job, y, job.rows[slot])
        return job.rows[slot]
    narrow_row(job, y & ~3, job.fours)
    for i in range(4):
        job.held[first + i], rows[i] = (y & ~3) + i, job.rows[first + i]
    for i in range(job.x.new_length):
        rows[0][i], rows[1][i], rows[2][i], rows[3][i] = (
            fours[4 * i], fours[4 * i + 1], fours[4 * i + 2], fours[4 * i + 3]
        )
    return job.rows[slot]


cdef inline Py_ssize_t quarter_bytes(const Job* job) noexcept nogil:
    """Count the bytes of output that four lanes of `rows` give."""
    return (4 if job.by_fours else job.channels) * job.item_bytes


cdef inline void sum_rows(
    const Job* job, const float** rows, const float* weights, Py_ssize_t count, bint is_first,
    bint is_last, ints packing
) noexcept nogil:
    """Add `count` weighted rows to the sums, and pack those into pixels after the last."""
    cdef Py_ssize_t vector, k, size = quarter_bytes(job)
    cdef floats total
    cdef floats factors[4]
    cdef const float* sources[4]
    cdef float* sums = job.sums
    cdef uint8_t* packed = job.packed
    cdef bint rounds = job.item_bytes == 1
    cdef ints values
    for k in range(count):
        factors[k], sources[k] = every(weights[k]), rows[k]
    for vector in range((job.vectors + 3) // 4 if job.by_fours else job.vectors):
        total = as_floats(load(sources[0] + vector * LANES)) * factors[0]
        if not is_first:
            total += as_floats(load(sums + vector * LANES))
        for k in range(1, count):
            total += as_floats(load(sources[k] + vector * LANES)) * factors[k]
        values = as_ints(total)
        if not is_last:
            store(values, sums + vector * LANES)
            continue
        prefetch(packed + vector * (LANES // 4) * size + 1024)
        if rounds:
            values = least(most(rounded(total), splat(0)), splat(255))
        if rounds or LANES == 16:
            values = pick(values, packing)
        store_windows(values, packed + vector * (LANES // 4) * size, WINDOW // 16 * size)


cdef void cubic_row(Job* job, Py_ssize_t y, ints packing) noexcept nogil:
    cdef const float* rows[4]
    cdef float weights[4]
    cdef const float* given = job.y.weights + y * job.y.room
    cdef Py_ssize_t i, k, lane, values = job.x.new_length * job.channels
    cdef int64_t total
    cdef float part
    # OpenCV sums from the bottom up in floats, but a row's last few values from the top, and
    # those of uint8 in integers.
    for k in range(4):
        rows[3 - k] = narrowed_row(job, job.y.firsts[y] + k)
        weights[3 - k] = given[k] / (1 << 22 * job.in_integers)
    sum_rows(job, rows, weights, 4, True, True, packing)
    for i in range(values & (~7 if job.in_integers else ~3), values):
        total, part = 1 << 21, 0
        lane = i if job.by_fours else i // job.channels * 4 + i % job.channels
        if job.in_integers:
            for k in range(4):
                total += <int64_t>rows[3 - k][lane] * <int64_t>given[k]
            job.packed[i] = min(max(total >> 22, 0), 255)
        else:
            for k in range(4):
                part += rows[3 - k][lane] * given[k]
            (<float*>job.packed)[i] = part


cdef void summed_row(Job* job, Py_ssize_t y, ints packing) noexcept nogil:
    cdef const float* rows[2]
    cdef const float* weights = job.y.weights + y * job.y.room
    cdef Py_ssize_t k, count = job.y.count
    while job.method == AREA and count > 1 and not weights[count - 1]:
        count -= 1
    for k in range(0, count, 2):
        rows[0] = narrowed_row(job, job.y.firsts[y] + k)
        if k + 1 == count:
            sum_rows(job, rows, weights + k, 1, k == 0, True, packing)
        else:
            rows[1] = narrowed_row(job, job.y.firsts[y] + k + 1)
            sum_rows(job, rows, weights + k, 2, k == 0, k + 2 == count, packing)


cdef void run(Job* job, uint8_t* out) noexcept nogil:
    cdef Py_ssize_t y, i, row_bytes = job.x.new_length * job.channels * job.item_bytes
    cdef uint8_t picks[4 * LANES]
    cdef uint8_t at, size = quarter_bytes(job)
    for i in range(4 * LANES):
        at = i % WINDOW
        picks[i] = (at // size * 16 + at % size * (4 if job.item_bytes == 1 else 1)) % WINDOW
    find_taps(&job.y, job.method, job.in_integers)
    find_taps(&job.x, job.method, job.in_integers)
    lay_out_width(job)
    cdef uint8_t* spare = job.packed
    cdef bint has_room
    for y in range(job.y.new_length):
        # Stores pass the row's end, so the last rows go through a buffer.
        has_room = (job.y.new_length - 1 - y) * row_bytes >= 8 * LANES
        job.packed = out + y * row_bytes if has_room else spare
        if job.method == CUBIC:
            cubic_row(job, y, load(picks))
        else:
            summed_row(job, y, load(picks))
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
    for i in range(8 if job.by_fours else 4):
        job.rows[i], job.held[i] = <float*>reserve(&cursor, 16 * pixels), -1
    job.fours = <float*>reserve(&cursor, 16 * pixels * job.by_fours)
    job.sums = <float*>reserve(&cursor, 16 * pixels)
    job.packed = <uint8_t*>reserve(&cursor, 16 * pixels + 4 * LANES)
    return cursor


def resize(cnp.ndarray src not None, int height, int width, int method):
    cdef Job job
    cdef int kind = cnp.PyArray_TYPE(src)
    job.channels = src.shape[2] if src.ndim == 3 else 1
    if not (
        src.ndim in (2, 3) and cnp.PyArray_SIZE(src) and job.channels <= 4
        and 0 < min(height, width) and max(src.shape[0], src.shape[1]) <= 2 ** 24
        and (kind == cnp.NPY_FLOAT32 or kind == cnp.NPY_UINT8 and method != LINEAR)
        and cnp.PyArray_ISNOTSWAPPED(src) and LINEAR <= <Method>method and <Method>method <= AREA
    ):
        return None
    # OpenCV has other rules for AREA when it enlarges, or divides evenly.
    if method == AREA and (
        height > src.shape[0] or width > src.shape[1]
        or not (src.shape[0] % height or src.shape[1] % width)
    ):
        return None
    job.item_bytes = cnp.PyArray_ITEMSIZE(src)
    job.in_integers = method == CUBIC and kind == cnp.NPY_UINT8
    # A strong reduction passes over most rows, except by AREA.
    job.by_fours = job.channels == 1 and (method == AREA or src.shape[0] <= 2.0 * method * height)
    job.line_size = (4 if job.by_fours else job.channels) * (1 if job.in_integers else 4)
    if src.strides[1] != job.channels * job.item_bytes or (
        src.strides[src.ndim - 1] != job.item_bytes
    ):
        src = copied(src)
    job.method, job.src, job.stride = <Method>method, <uint8_t*>src.data, src.strides[0]
    job.y.length, job.y.new_length = src.shape[0], height
    job.x.length, job.x.new_length = src.shape[1], width
    job.vectors = (job.x.new_length + LANES // 4 - 1) // (LANES // 4)
    cdef cnp.npy_intp[3] extents = [height, width, job.channels]
    cdef cnp.ndarray out = cnp.PyArray_EMPTY(src.ndim, extents, kind, 0)
    cdef void* memory = PyMem_Calloc(lay_out(&job, 0) + 64, 1)
    if not memory:
        raise MemoryError
    lay_out(&job, <size_t>memory)
    cdef Released released = release_for(cnp.PyArray_NBYTES(src) + cnp.PyArray_NBYTES(out))
    run(&job, <uint8_t*>out.data)
    reacquire(released)
    PyMem_Free(memory)
    return out
