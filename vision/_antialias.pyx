# sporeform: cpu-variants
"""Pillow's antialiased resizing of uint8 pixels, bit for bit: both axes, a few rows at a time."""

cimport numpy as cnp
from cpython.mem cimport PyMem_RawCalloc, PyMem_RawFree
from libc.math cimport M_PI, ceil, fabs, sin
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memcpy

from sporeform.core._gil cimport Released, reacquire, release_for
from sporeform.vision._vectors cimport (
    LANES, WINDOW, WINDOWS, dot_pairs, ints, least, load, load_windows, most, narrow, pick,
    pick_words, prefetch, splat, store_windows, widen
)

from sporeform.transforms._strides import copied

cnp.import_array()

cdef enum:
    BITS = 22  # of a weight, after the point
    LOW_BITS = 11  # weights are multiplied in two halves that each fit an int16
    ROWS = 4  # resized in width together, to share the loads of their weights


# One axis. Output pixel i sums `counts[i]` inputs from `firsts[i]` on.
cdef struct Taps:
    Py_ssize_t length, new_length, room, longest
    int32_t* firsts
    int32_t* counts
    int32_t* weights  # `room` for each output pixel


cdef struct Job:
    Taps y, x
    const uint8_t* src
    Py_ssize_t stride, channels
    bint height_first
    const uint8_t** rows  # where each row lies that is summed in height
    # In width, each lane sums one output value, two taps at a time. A window gives `group` pixels.
    Py_ssize_t group, vectors, pairs
    int32_t* tables  # for each vector: picks, then the low and high halves of each pair's weights
    int32_t* starts  # of each window
    # Rows pass through buffers that windows may overshoot: `ROWS` inputs, and a ring of outputs.
    uint8_t* inputs
    uint8_t* ring
    Py_ssize_t in_stride, ring_stride, ring_rows


cdef inline double sinc(double x) noexcept nogil:
    return sin(x * M_PI) / (x * M_PI) if x else 1


cdef inline double response(int radius, double x) noexcept nogil:
    """Evaluate the triangle, Keys's cubic or the Lanczos filter, whose radii are 1, 2 and 3."""
    x = fabs(x)
    if x >= radius:
        return 0
    if radius == 2:
        return (1.5 * x - 2.5) * x * x + 1 if x < 1 else (((x - 5) * x + 8) * x - 4) * -0.5
    return 1 - x if radius == 1 else sinc(x) * sinc(x / 3)


cdef void* find_taps(Taps* t, Py_ssize_t length, Py_ssize_t new_length, int radius) noexcept nogil:
    """Fill `t`, and return the memory to free afterwards, or NULL if there was none."""
    cdef double scale = <double>length / new_length, spread = max(scale, 1.0)
    cdef double reach = radius * spread, shrink = 1 / spread, centre, total, weight
    cdef Py_ssize_t i, k, first, count
    t.length, t.new_length, t.longest = length, new_length, 0
    t.room = 2 * <Py_ssize_t>ceil(reach) + 2
    cdef double* raw = <double*>PyMem_RawCalloc(2 * t.room + (t.room + 2) * new_length, 4)
    if not raw:
        return NULL
    t.firsts = <int32_t*>(raw + t.room)
    t.counts, t.weights = t.firsts + new_length, t.firsts + 2 * new_length
    for i in range(new_length if new_length != length else 0):
        centre, total = (i + 0.5) * scale, 0
        first = max(<Py_ssize_t>(centre - reach + 0.5), 0)
        count = min(<Py_ssize_t>(centre + reach + 0.5), length) - first
        for k in range(count):
            raw[k] = response(radius, (k + first - centre + 0.5) * shrink)
            total += raw[k]
        for k in range(count):
            weight = raw[k] / total * (1 << BITS)
            t.weights[i * t.room + k] = <int32_t>(weight + (-0.5 if weight < 0 else 0.5))
        t.firsts[i], t.counts[i], t.longest = first, count, max(t.longest, count)
    return raw


cdef inline ints to_level(ints total) noexcept nogil:
    """The result has yet to be clipped."""
    return (total + <int>(1 << BITS - 1)) >> <int>BITS


cdef void sum_rows(const Job* job, Py_ssize_t y, Py_ssize_t size, uint8_t* out) noexcept nogil:
    """Make `size` bytes of row `y`, resized in height."""
    cdef Py_ssize_t block, at, k, j, count = job.y.counts[y]
    cdef const uint8_t** rows = job.rows + job.y.firsts[y]
    cdef const int32_t* weights = job.y.weights + y * job.y.room
    cdef ints totals[4]
    cdef int32_t total
    if size < 4 * LANES:
        for at in range(size):
            total = 1 << BITS - 1
            for k in range(count):
                total += rows[k][at] * weights[k]
            out[at] = min(max(total >> BITS, 0), 255)
        return
    for block in range((size + 4 * LANES - 1) // (4 * LANES)):
        at = min(block * 4 * LANES, size - 4 * LANES)
        for j in range(4):
            totals[j] = splat(0)
        for k in range(count):
            for j in range(4):
                totals[j] += widen(rows[k] + at + j * LANES) * splat(weights[k])
        for j in range(4):
            narrow(to_level(totals[j]), out + at + j * LANES)


cdef Py_ssize_t pixels_per_window(const Taps* t, Py_ssize_t channels) noexcept nogil:
    """Return how many output pixels can always pick a pair of inputs each from one window."""
    cdef Py_ssize_t i, group = min(WINDOW // 4 // channels, t.new_length)
    for i in range(t.new_length):
        while (
            t.firsts[min(i + group, t.new_length) - 1] - t.firsts[i] + 2
        ) * channels > WINDOW:
            group -= 1
    return group


cdef void* lay_out(Job* job) noexcept nogil:
    """Place the buffers, and return the memory to free afterwards, or NULL if there was none."""
    job.group = pixels_per_window(&job.x, job.channels)
    job.vectors = (job.x.new_length + job.group * WINDOWS - 1) // (job.group * WINDOWS)
    job.pairs = (job.x.longest + 1) // 2
    job.in_stride = (job.x.length + 2 * job.pairs) * job.channels + WINDOW
    job.ring_stride = (job.x.new_length * job.channels + 8 * LANES + 63) // 64 * 64
    job.ring_rows = ROWS if job.height_first else (job.y.longest + 2 * ROWS - 1) // ROWS * ROWS
    cdef Py_ssize_t table_size = job.vectors * (1 + 2 * job.pairs) * LANES
    cdef void* memory = PyMem_RawCalloc(
        job.ring_rows * job.ring_stride + 4 * (table_size + job.vectors * WINDOWS)
        + sizeof(void*) * job.y.length + ROWS * job.in_stride + 64, 1
    )
    if memory:
        job.ring = <uint8_t*>((<size_t>memory + 63) & ~(<size_t>63))
        job.tables = <int32_t*>(job.ring + job.ring_rows * job.ring_stride)
        job.rows = <const uint8_t**>(job.tables + table_size)
        job.starts = <int32_t*>(job.rows + job.y.length)
        job.inputs = <uint8_t*>(job.starts + job.vectors * WINDOWS)
    return memory


cdef void fill_tables(const Job* job) noexcept nogil:
    cdef Py_ssize_t i, k, j, window, left, group = job.group, channels = job.channels
    cdef Py_ssize_t mask = (1 << LOW_BITS) - 1, per_vector = (1 + 2 * job.pairs) * LANES
    cdef const Taps* t = &job.x
    cdef const int32_t* weights
    cdef int32_t* lanes
    for window in range((t.new_length + group - 1) // group):
        job.starts[window] = t.firsts[window * group] * channels
        lanes = job.tables + window // WINDOWS * per_vector + window % WINDOWS * (WINDOW // 4)
        for i in range(window * group, min((window + 1) * group, t.new_length)):
            weights, left = t.weights + i * t.room, t.firsts[i] * channels - job.starts[window]
            for j in range(channels):
                lanes[0] = (left + j) | (left + j + channels) << 16 | 0x80008000U
                for k in range(job.pairs):
                    lanes[(2 * k + 1) * LANES] = (
                        weights[2 * k] & mask | (weights[2 * k + 1] & mask) << 16
                    )
                    lanes[(2 * k + 2) * LANES] = (
                        weights[2 * k] >> LOW_BITS & 0xFFFF
                        | (weights[2 * k + 1] >> LOW_BITS) * 0x10000
                    )
                lanes += 1


cdef void narrow_rows(const Job* job, uint8_t* out, const uint8_t* coming) noexcept nogil:
    """Resize the inputs in width, into rows of the ring, and fetch the `coming` source rows."""
    cdef Py_ssize_t i, k, j, pairs = job.pairs, channels = job.channels, step = job.group * channels
    cdef Py_ssize_t in_stride = job.in_stride, out_stride = job.ring_stride, stride = job.stride
    cdef const uint8_t* inputs = job.inputs
    cdef const int32_t* starts = job.starts
    cdef const int32_t* lanes = job.tables
    cdef uint8_t low_bytes[4 * LANES]
    cdef ints picks, values
    cdef ints low[ROWS]
    cdef ints high[ROWS]
    for i in range(4 * LANES):
        low_bytes[i] = <uint8_t>(4 * i) % WINDOW
    for i in range(job.vectors):
        picks = load(lanes)
        for j in range(ROWS):
            low[j], high[j] = splat(0), splat(0)
            prefetch(coming + j * stride + starts[0])
        for k in range(pairs):
            for j in range(ROWS):
                values = load_windows(inputs + j * in_stride + 2 * k * channels, starts)
                values = pick_words(values, picks)
                low[j] += dot_pairs(values, load(lanes + (2 * k + 1) * LANES))
                high[j] += dot_pairs(values, load(lanes + (2 * k + 2) * LANES))
        for j in range(ROWS):
            values = to_level(low[j] + (high[j] << <int>LOW_BITS))
            values = pick(least(most(values, splat(0)), splat(255)), load(low_bytes))
            store_windows(values, out + j * out_stride + i * WINDOWS * step, step)
        lanes += (1 + 2 * pairs) * LANES
        starts += WINDOWS


cdef void height_then_width(const Job* job, uint8_t* out) noexcept nogil:
    cdef Py_ssize_t y, j, band, rows, given = job.x.length * job.channels
    cdef Py_ssize_t size = job.x.new_length * job.channels
    for y in range(job.y.length):
        job.rows[y] = job.src + y * job.stride
    if size == given:
        for y in range(job.y.new_length):
            sum_rows(job, y, size, out + y * size)
        return
    fill_tables(job)
    for band in range((job.y.new_length + ROWS - 1) // ROWS):
        y = band * ROWS
        rows = min(<Py_ssize_t>ROWS, job.y.new_length - y)
        for j in range(rows):
            if job.y.new_length == job.y.length:
                memcpy(job.inputs + j * job.in_stride, job.rows[y + j], given)
            else:
                sum_rows(job, y + j, given, job.inputs + j * job.in_stride)
        narrow_rows(job, job.ring, job.src)
        for j in range(rows):
            memcpy(out + (y + j) * size, job.ring + j * job.ring_stride, size)


cdef void width_then_height(const Job* job, uint8_t* out) noexcept nogil:
    cdef Py_ssize_t y, j, made = 0, given = job.x.length * job.channels
    cdef Py_ssize_t size = job.x.new_length * job.channels
    cdef uint8_t* band
    fill_tables(job)
    for y in range(job.y.new_length):
        while made < job.y.firsts[y] + job.y.counts[y]:
            band = job.ring + made % job.ring_rows * job.ring_stride
            for j in range(min(<Py_ssize_t>ROWS, job.y.length - made)):
                memcpy(job.inputs + j * job.in_stride, job.src + (made + j) * job.stride, given)
                job.rows[made + j] = band + j * job.ring_stride
            narrow_rows(job, band, job.src + (made + ROWS) * job.stride)
            made += ROWS
        sum_rows(job, y, size, out + y * size)


def resize(cnp.ndarray src not None, int height, int width, int radius, bint height_first):
    cdef Py_ssize_t channels = src.shape[2] if src.ndim == 3 else 1
    if not (
        cnp.PyArray_TYPE(src) == cnp.NPY_UINT8 and src.ndim in (2, 3) and channels <= 4
        and 0 < cnp.PyArray_SIZE(src) and max(src.shape[0], src.shape[1]) < 2 ** 29
        and min(height, width) > 0 and 1 <= radius <= 3
    ):
        raise ValueError("expected uint8 pixels of up to four channels, a size and a radius")
    if height == src.shape[0] and width == src.shape[1]:
        return copied(src)
    if src.strides[1] != channels or src.strides[src.ndim - 1] != 1:
        src = copied(src)
    cdef cnp.npy_intp[3] extents = [height, width, channels]
    cdef cnp.ndarray out = cnp.PyArray_EMPTY(src.ndim, extents, cnp.NPY_UINT8, 0)
    cdef Job job
    job.src, job.stride, job.channels = <uint8_t*>src.data, src.strides[0], channels
    job.height_first = height_first or height == src.shape[0] or width == src.shape[1]
    cdef Released released = release_for(cnp.PyArray_NBYTES(src) + cnp.PyArray_NBYTES(out))
    cdef void* down = find_taps(&job.y, src.shape[0], height, radius)
    cdef void* across = find_taps(&job.x, src.shape[1], width, radius)
    cdef void* buffers = lay_out(&job) if down and across else NULL
    if buffers and job.height_first:
        height_then_width(&job, <uint8_t*>out.data)
    elif buffers:
        width_then_height(&job, <uint8_t*>out.data)
    PyMem_RawFree(down)
    PyMem_RawFree(across)
    PyMem_RawFree(buffers)
    reacquire(released)
    if not buffers:
        raise MemoryError
    return out
