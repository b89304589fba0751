# sporeform: cpu-variants
"""Pillow's antialiased resizing of uint8 pixels, bit for bit: one pass for each axis."""

cimport numpy as cnp
from cpython.mem cimport PyMem_RawCalloc, PyMem_RawFree
from libc.math cimport M_PI, ceil, fabs, sin
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memcpy

from sporeform.core._gil cimport Released, reacquire, release_for
from sporeform.vision._vectors cimport (
    LANES, WINDOW, WINDOWS, dot_pairs, ints, least, load, load_windows, most, narrow, pick,
    pick_words, splat, store_windows, widen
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


cdef struct Rows:
    uint8_t* first
    Py_ssize_t stride, count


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
    for i in range(new_length):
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


cdef void resize_height(const Taps* t, Rows src, Rows out, Py_ssize_t size) noexcept nogil:
    """Resize rows of `size` bytes."""
    cdef Py_ssize_t y, block, at, k, j, count
    cdef const uint8_t* row
    cdef const int32_t* weights
    cdef uint8_t* target
    cdef ints totals[4]
    cdef int32_t total
    for y in range(out.count):
        row, target = src.first + t.firsts[y] * src.stride, out.first + y * out.stride
        weights, count = t.weights + y * t.room, t.counts[y]
        if size < 4 * LANES:
            for at in range(size):
                total = 1 << BITS - 1
                for k in range(count):
                    total += row[k * src.stride + at] * weights[k]
                target[at] = min(max(total >> BITS, 0), 255)
            continue
        for block in range((size + 4 * LANES - 1) // (4 * LANES)):
            at = min(block * 4 * LANES, size - 4 * LANES)
            for j in range(4):
                totals[j] = splat(0)
            for k in range(count):
                for j in range(4):
                    totals[j] += widen(row + k * src.stride + at + j * LANES) * splat(weights[k])
            for j in range(4):
                narrow(to_level(totals[j]), target + at + j * LANES)


cdef Py_ssize_t pixels_per_window(const Taps* t, Py_ssize_t channels) noexcept nogil:
    """Return how many output pixels can always pick a pair of inputs each from one window."""
    cdef Py_ssize_t i, group = min(WINDOW // 4 // channels, t.new_length)
    for i in range(t.new_length):
        while (
            t.firsts[min(i + group, t.new_length) - 1] - t.firsts[i] + 2
        ) * channels > WINDOW:
            group -= 1
    return group


cdef bint resize_width(const Taps* t, Rows src, Rows out, Py_ssize_t channels) noexcept nogil:
    """Return False if memory ran out. Each lane sums one output value, two taps at a time."""
    cdef Py_ssize_t group = pixels_per_window(t, channels), step = group * channels
    cdef Py_ssize_t vectors = (t.new_length + group * WINDOWS - 1) // (group * WINDOWS)
    cdef Py_ssize_t pairs = (t.longest + 1) // 2, per_vector = (1 + 2 * pairs) * LANES
    # Rows pass through buffers that windows may overshoot.
    cdef Py_ssize_t in_stride = (t.length + 2 * pairs) * channels + WINDOW
    cdef Py_ssize_t out_stride = t.new_length * channels + 8 * LANES
    cdef void* memory = PyMem_RawCalloc(
        4 * vectors * (per_vector + WINDOWS) + ROWS * (in_stride + out_stride) + 64, 1
    )
    if not memory:
        return False
    # For each vector: its picks, then the low and the high halves of each pair's weights.
    cdef int32_t* tables = <int32_t*>((<size_t>memory + 63) & ~(<size_t>63))
    cdef int32_t* starts = tables + vectors * per_vector
    cdef uint8_t* inputs = <uint8_t*>(starts + vectors * WINDOWS)
    cdef uint8_t* outputs = inputs + ROWS * in_stride
    cdef Py_ssize_t i, k, j, window, left, top, mask = (1 << LOW_BITS) - 1
    cdef const int32_t* weights
    cdef int32_t* lanes
    for window in range((t.new_length + group - 1) // group):
        starts[window] = t.firsts[window * group] * channels
        lanes = tables + window // WINDOWS * per_vector + window % WINDOWS * (WINDOW // 4)
        for i in range(window * group, min((window + 1) * group, t.new_length)):
            weights, left = t.weights + i * t.room, t.firsts[i] * channels - starts[window]
            for j in range(channels):
                lanes[0] = (left + j) | (left + j + channels) << 16 | 0x80008000U
                for k in range(pairs):
                    lanes[(2 * k + 1) * LANES] = (
                        weights[2 * k] & mask | (weights[2 * k + 1] & mask) << 16
                    )
                    lanes[(2 * k + 2) * LANES] = (
                        weights[2 * k] >> LOW_BITS & 0xFFFF
                        | (weights[2 * k + 1] >> LOW_BITS) * 0x10000
                    )
                lanes += 1
    cdef uint8_t low_bytes[4 * LANES]
    cdef ints picks, values
    cdef ints low[ROWS]
    cdef ints high[ROWS]
    for i in range(4 * LANES):
        low_bytes[i] = 4 * i % WINDOW
    top = 0
    while top < src.count:
        for j in range(min(<Py_ssize_t>ROWS, src.count - top)):
            memcpy(inputs + j * in_stride, src.first + (top + j) * src.stride, t.length * channels)
        for i in range(vectors):
            lanes = tables + i * per_vector
            picks = load(lanes)
            for j in range(ROWS):
                low[j], high[j] = splat(0), splat(0)
            for k in range(pairs):
                for j in range(ROWS):
                    values = pick_words(
                        load_windows(
                            inputs + j * in_stride + 2 * k * channels, starts + i * WINDOWS
                        ),
                        picks,
                    )
                    low[j] += dot_pairs(values, load(lanes + (2 * k + 1) * LANES))
                    high[j] += dot_pairs(values, load(lanes + (2 * k + 2) * LANES))
            for j in range(ROWS):
                values = to_level(low[j] + (high[j] << <int>LOW_BITS))
                values = pick(least(most(values, splat(0)), splat(255)), load(low_bytes))
                store_windows(values, outputs + j * out_stride + i * WINDOWS * step, step)
        for j in range(min(<Py_ssize_t>ROWS, src.count - top)):
            memcpy(
                out.first + (top + j) * out.stride, outputs + j * out_stride,
                t.new_length * channels
            )
        top += ROWS
    PyMem_RawFree(memory)
    return True


cdef cnp.ndarray resize_axis(cnp.ndarray src, int axis, Py_ssize_t new_length, int radius):
    cdef Py_ssize_t length = src.shape[axis], channels = src.shape[2] if src.ndim == 3 else 1
    cdef cnp.npy_intp[3] extents = [src.shape[0], src.shape[1], channels]
    extents[axis] = new_length
    cdef cnp.ndarray out = cnp.PyArray_EMPTY(src.ndim, extents, cnp.NPY_UINT8, 0)
    cdef Rows given = Rows(<uint8_t*>src.data, src.strides[0], src.shape[0])
    cdef Rows made = Rows(<uint8_t*>out.data, extents[1] * channels, extents[0])
    cdef Taps taps
    cdef Released released = release_for(cnp.PyArray_NBYTES(src) + cnp.PyArray_NBYTES(out))
    cdef void* memory = find_taps(&taps, length, new_length, radius)
    cdef bint done = memory != NULL
    if done and axis:
        done = resize_width(&taps, given, made, channels)
    elif done:
        resize_height(&taps, given, made, made.stride)
    PyMem_RawFree(memory)
    reacquire(released)
    if not done:
        raise MemoryError
    return out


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
    if height_first and height != src.shape[0]:
        src = resize_axis(src, 0, height, radius)
    if width != src.shape[1]:
        src = resize_axis(src, 1, width, radius)
    return src if height == src.shape[0] else resize_axis(src, 0, height, radius)
