# sporeform: cpu-variants
"""Give a band of pixels its final type and layout: the float32 arithmetic, and planes."""

cimport numpy as cnp
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.math cimport fmaf
from libc.stdint cimport int32_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy, memset

from sporeform.transforms._casts cimport round_to_halves
from sporeform.vision._plan cimport DIVIDE, MULTIPLY_ADD, UNSCALED
from sporeform.vision._rows cimport repeat
from sporeform.vision._vectors cimport (
    LANES, SHUFFLES, WINDOW, WINDOWS, as_floats, as_ints, every, floats, fma, ints, load,
    load_windows, pick, store, stream, to_floats, widen
)

from sporeform.transforms._strides import dense

cnp.import_array()

ctypedef fused number:
    uint8_t
    float

ctypedef fused item:
    uint8_t
    uint16_t
    uint32_t
    uint64_t

cdef enum:
    GROUP = 3 * LANES  # values, which make whole pixels of up to four channels
    TILE_VALUES = 768
    BAND_VALUES = 3072
    WORTH_CHECKING = 512  # pixels

# Byte i of three windows of RGB is a byte of channel c in just one of them: `OWNS[(c - w) % 3]`
# marks those of window w. `SORTS[c]` puts the bytes so merged in order.
cdef uint8_t[3][64] OWNS, SORTS
cdef uint8_t[256] LEVELS
cdef int _i, _c
for _i in range(256):
    LEVELS[_i] = _i
for _c in range(3):
    for _i in range(64):
        OWNS[_c][_i] = 255 if _i % WINDOW % 3 == _c else 0
        SORTS[_c][_i] = (3 * _i + _c) % WINDOW


cdef void split_rgb(
    const uint8_t* src, uint8_t* out, Py_ssize_t plane, Py_ssize_t count
) noexcept nogil:
    """Split a vector of pixels or more. The last vector overlaps the one before."""
    cdef int32_t[2] starts = [0, 3 * WINDOW]
    cdef ints[3] owns, sorts, windows
    cdef Py_ssize_t vector, at, c
    for c in range(3):
        owns[c], sorts[c] = load(OWNS[c]), load(SORTS[c])
    for vector in range((count + 4 * LANES - 1) // (4 * LANES)):
        at = min(vector * 4 * LANES, count - 4 * LANES)
        for c in range(3):
            windows[c] = load_windows(src + 3 * at + c * WINDOW, starts)
        for c in range(3):
            store(
                pick(
                    windows[0] & owns[c] | windows[1] & owns[(c + 2) % 3]
                    | windows[2] & owns[(c + 1) % 3],
                    sorts[c]
                ),
                out + c * plane + at
            )


cdef inline void split_by(
    const item* src, item* out, Py_ssize_t plane, Py_ssize_t count, Py_ssize_t channels
) noexcept nogil:
    cdef Py_ssize_t i, channel
    # Constant strides let the compiler use vector shuffles.
    if channels == 3:
        for i in range(count):
            out[i], out[plane + i], out[2 * plane + i] = src[3 * i], src[3 * i + 1], src[3 * i + 2]
    elif channels == 4 and sizeof(item) <= 4:
        for channel in range(4):
            for i in range(count):
                out[channel * plane + i] = src[4 * i + channel]
    else:
        for channel in range(channels):
            for i in range(count):
                out[channel * plane + i] = src[channels * i + channel]


cdef void split_planes(
    const Plan* plan, const uint8_t* src, uint8_t* out, Py_ssize_t plane, Py_ssize_t count
) noexcept nogil:
    """Turn `count` pixels into planes that start `plane` items apart."""
    if plan.channels == 1:
        memcpy(out, src, count * plan.item_bytes)
    elif SHUFFLES and plan.item_bytes == 1 and plan.channels == 3 and count >= 4 * LANES:
        split_rgb(src, out, plane, count)
    elif plan.item_bytes == 1:
        split_by(src, out, plane, count, plan.channels)
    elif plan.item_bytes == 2:
        split_by(<const uint16_t*>src, <uint16_t*>out, plane, count, plan.channels)
    elif plan.item_bytes == 4:
        split_by(<const uint32_t*>src, <uint32_t*>out, plane, count, plan.channels)
    else:
        split_by(<const uint64_t*>src, <uint64_t*>out, plane, count, plan.channels)


cdef inline float scaled(Arithmetic a, float value) noexcept nogil:
    if a.scaling == MULTIPLY_ADD:
        return fmaf(value, a.factor, a.shift)
    return value / a.factor if a.scaling == DIVIDE else value * a.factor


cdef inline void compute(
    const Converter* c, Py_ssize_t entry, bint alike, const number* src, float* out,
    Py_ssize_t count
) noexcept nogil:
    """Apply the tables from `entry` on or, if `alike`, that one entry to every value."""
    cdef Arithmetic a = c.arithmetic
    cdef const float* means = c.means + entry
    cdef const float* stds = c.stds + entry
    cdef float mean = means[0], std = stds[0], value
    cdef Py_ssize_t i
    if not a.mean:
        for i in range(count):
            out[i] = scaled(a, src[i])
    else:
        for i in range(count):
            value = scaled(a, src[i]) - (mean if alike else means[i])
            out[i] = value / (std if alike else stds[i])


cdef inline floats entries(const float* table, Py_ssize_t vector, bint alike) noexcept nogil:
    return every(table[0]) if alike else as_floats(load(table + vector * LANES))


cdef inline void multiply(
    const Converter* c, Py_ssize_t entry, bint alike, const uint8_t* src, float* out,
    Py_ssize_t count, bint streams
) noexcept nogil:
    """Do as `compute` on a group or more, without dividing. The last overlaps the one before."""
    cdef Arithmetic a = c.arithmetic
    cdef floats[3] means, highs, lows
    cdef floats v, factor = every(a.factor)
    # Adding minus zero changes nothing.
    cdef floats shift = every(a.shift if a.scaling == MULTIPLY_ADD else -0.0)
    cdef Py_ssize_t group, at, k
    for k in range(3):
        means[k] = entries(c.means + entry, k, alike)
        highs[k] = entries(c.highs + entry, k, alike)
        lows[k] = entries(c.lows + entry, k, alike)
    for group in range((count + GROUP - 1) // GROUP):
        at = min(group * GROUP, count - GROUP)
        for k in range(3):
            v = to_floats(widen(src + at + k * LANES))
            v = v if a.scaling == UNSCALED else fma(v, factor, shift)
            v = fma(v - means[k], highs[k], (v - means[k]) * lows[k]) if a.mean else v
            if streams:
                stream(as_ints(v), out + at + k * LANES)
            else:
                store(as_ints(v), out + at + k * LANES)


cdef void convert_alike(
    const Converter* c, Py_ssize_t channel, const uint8_t* src, float* out, Py_ssize_t count
) noexcept nogil:
    """Apply one channel's arithmetic to uint8 or float32 values."""
    # Only whole cache lines are streamed.
    cdef Py_ssize_t first = -<size_t>out % 64 // 4, end = count - (count - first) % 16
    if SHUFFLES and c.streams and end - first >= GROUP:
        compute(c, channel, True, src, out, first)
        multiply(c, channel, True, src + first, out + first, end - first, True)
        compute(c, channel, True, src + end, out + end, count - end)
    elif SHUFFLES and c.multiplies and count >= GROUP:
        multiply(c, channel, True, src, out, count, False)
    elif c.item_bytes == 1:
        compute(c, channel, True, src, out, count)
    else:
        compute(c, channel, True, <const float*>src, out, count)


cdef void convert_pixels(
    const Converter* c, const uint8_t* src, float* out, Py_ssize_t count
) noexcept nogil:
    """Apply the arithmetic to `count` values of interleaved channels."""
    cdef Py_ssize_t done = 0
    if SHUFFLES and c.multiplies and count >= GROUP:
        multiply(c, 0, False, src, out, count, False)
        return
    while done < count:
        if c.item_bytes == 1:
            compute(c, 0, False, src + done, out + done, min(c.tile, count - done))
        else:
            compute(c, 0, False, <const float*>src + done, out + done, min(c.tile, count - done))
        done += c.tile


cdef bint can_multiply(Converter* c, Py_ssize_t channels) noexcept nogil:
    """Tell whether `multiply` gives the quotient's bits for all bytes, as it nearly always does."""
    cdef float[256] quotients, products
    cdef Py_ssize_t channel
    for channel in range(channels):
        c.multiplies = False
        convert_alike(c, channel, LEVELS, quotients, 256)
        c.multiplies = True
        convert_alike(c, channel, LEVELS, products, 256)
        if memcmp(quotients, products, sizeof(products)):
            return False
    return True


cdef inline Py_ssize_t tile_of(const Plan* plan, Py_ssize_t band_pixels) noexcept nogil:
    if plan.planar or not plan.arithmetic.mean:
        return plan.channels
    return min(max(TILE_VALUES // plan.channels, 1), band_pixels) * plan.channels


cdef Py_ssize_t converter_bytes(const Plan* plan, Py_ssize_t band_pixels) noexcept nogil:
    return 16 * tile_of(plan, band_pixels) + 128 + band_pixels * plan.channels * plan.item_bytes


cdef void start_converting(
    Converter* c, const Plan* plan, Py_ssize_t band_pixels, uint8_t* memory
) noexcept nogil:
    cdef Arithmetic a = plan.arithmetic
    cdef Py_ssize_t i, tile = tile_of(plan, band_pixels)
    cdef float* tables = <float*>memory
    c[0] = Converter(
        a, plan.item_bytes, tile, tables, tables + tile, tables + 2 * tile, tables + 3 * tile,
        False, False, memory + (16 * tile + 63) // 64 * 64
    )
    for i in range(plan.channels):
        c.means[i], c.stds[i] = a.mean[i] if a.mean else 0, a.std[i] if a.mean else 1
        c.highs[i] = 1.0 / c.stds[i]
        c.lows[i] = 1.0 / c.stds[i] - c.highs[i]
    if SHUFFLES and plan.item_bytes == 1 and a.scaling != DIVIDE:
        c.multiplies = not a.mean or (
            plan.height * plan.width >= WORTH_CHECKING and (plan.planar or plan.channels <= 4)
            and can_multiply(c, plan.channels)
        )
    c.streams = c.multiplies and plan.streams
    for i in range(4 if c.multiplies else 2):
        repeat(<uint8_t*>(tables + i * tile), 4 * plan.channels, 4 * tile)


cdef void emit(
    const Plan* plan, const Converter* c, const uint8_t* band, uint8_t* out, Py_ssize_t first,
    Py_ssize_t count
) noexcept nogil:
    """Write `count` pixels, from pixel `first` of the frame on, in the output's type and layout."""
    cdef Py_ssize_t channel, plane = plan.height * plan.width, values = count * plan.channels
    cdef float* target = <float*>out + first * (1 if plan.planar else plan.channels)
    if not plan.to_float:
        split_planes(plan, band, out + first * plan.item_bytes, plane, count)
    elif plan.channels == 1 or not (plan.planar or plan.arithmetic.mean):
        convert_alike(c, 0, band, target, values)
    elif plan.planar:
        split_planes(plan, band, c.planes, count, count)
        for channel in range(plan.channels):
            convert_alike(
                c, channel, c.planes + channel * count * plan.item_bytes, target + channel * plane,
                count
            )
    else:
        convert_pixels(c, band, target, values)


# Lengthens pixels of `size` bytes with zeros. A window holds `each` new ones; 0 if not evenly.
cdef struct Spreader:
    Py_ssize_t size, new_size, each
    uint8_t picks[64]
    uint8_t kept[64]


cdef void start_spreading(Spreader* s, Py_ssize_t size, Py_ssize_t new_size) noexcept nogil:
    cdef Py_ssize_t i
    s.size, s.new_size = size, new_size
    s.each = WINDOW // new_size if SHUFFLES and WINDOW % new_size == 0 else 0
    for i in range(4 * LANES):
        s.picks[i] = i % WINDOW // new_size * size + i % new_size
        s.kept[i] = 255 if i % new_size < size else 0


cdef void spread(
    const Spreader* s, const uint8_t* src, uint8_t* out, Py_ssize_t count, Py_ssize_t readable
) noexcept nogil:
    """Lengthen `count` of the `readable` pixels. Up to a vector more may be written."""
    cdef Py_ssize_t i = 0, size = s.size, new_size = s.new_size, step = WINDOWS * s.each
    cdef int32_t[2] starts = [0, s.each * size]
    cdef ints picks = load(s.picks), kept = load(s.kept)
    while step and i < count and i * size + 4 * LANES <= readable * size:
        store(pick(load_windows(src + i * size, starts), picks) & kept, out + i * new_size)
        i += step
    for i in range(i, count):
        memcpy(out + i * new_size, src + i * size, size)
        memset(out + i * new_size + size, 0, new_size - size)


cdef void standardize_run(
    const Plan* plan, const Converter* c, Py_ssize_t channel, bint padded, const uint8_t* src,
    uint8_t* out, float* unrounded, Py_ssize_t band
) noexcept nogil:
    """Convert one plane, or else every pixel. With `unrounded`, the output is float16."""
    cdef Py_ssize_t count, left = plan.width, values = 1 if plan.planar else plan.channels
    cdef Py_ssize_t size = (values - (padded and not plan.planar)) * plan.item_bytes
    cdef float* target
    cdef Spreader spreader
    spreader.size = spreader.new_size = spreader.each = 0
    if padded and not plan.planar:
        start_spreading(&spreader, size, size + plan.item_bytes)
    while left:
        count, target = min(band, left), unrounded if unrounded else <float*>out
        if plan.planar:
            convert_alike(c, channel, src, target, count)
        elif padded:
            spread(&spreader, src, c.planes, count, left)
            convert_pixels(c, c.planes, target, count * values)
        else:
            convert_pixels(c, src, target, count * values)
        if unrounded:
            round_to_halves(unrounded, <uint16_t*>out, count * values)
        src, left = src + count * size, left - count
        out += count * values * (2 if unrounded else 4)


def standardize(
    cnp.ndarray frames not None, bint channels_last, mean, std, bint padded=False, bint halves=False
):
    cdef int axis = frames.ndim - (1 if channels_last else 3)
    if frames.ndim < 3 or not cnp.PyArray_SIZE(frames) or not (
        frames.shape[axis] == len(mean) == len(std)
    ):
        raise ValueError("expected frames, and a mean and a std for each channel")
    cdef bint is_bytes = cnp.PyArray_TYPE(frames) == cnp.NPY_UINT8
    frames = dense(frames) if is_bytes else dense(frames).astype("f4", copy=False)
    cdef cnp.npy_intp[64] extents
    memcpy(extents, frames.shape, frames.ndim * sizeof(cnp.npy_intp))
    cdef Py_ssize_t i, given = extents[axis], pixels = cnp.PyArray_SIZE(frames) // given
    extents[axis] += padded
    cdef cnp.ndarray out = cnp.PyArray_EMPTY(
        frames.ndim, extents, cnp.NPY_FLOAT16 if halves else cnp.NPY_FLOAT32, 0
    )
    cdef Plan plan
    memset(&plan, 0, sizeof(Plan))
    plan.width = pixels if channels_last else extents[axis + 1] * extents[axis + 2]
    plan.height, plan.channels = pixels // plan.width, extents[axis]
    plan.item_bytes, plan.planar = 1 if is_bytes else 4, not channels_last
    # The mean and the std of each channel, the added one's being 0 and 1; then a band of floats.
    cdef cnp.npy_intp band = min(max(BAND_VALUES // plan.channels, 1), plan.width)
    cdef cnp.npy_intp size = (2 + band) * plan.channels
    cdef cnp.ndarray held = cnp.PyArray_EMPTY(1, &size, cnp.NPY_FLOAT32, 0)
    cdef float* means = <float*>held.data
    cdef float* stds = means + plan.channels
    for i in range(plan.channels):
        means[i], stds[i] = mean[i] if i < given else 0, std[i] if i < given else 1
    plan.arithmetic = Arithmetic(UNSCALED, 1, 0, means, stds)
    cdef uint8_t* memory = <uint8_t*>PyMem_Malloc(converter_bytes(&plan, band))
    if not memory:
        raise MemoryError
    cdef Converter c
    cdef const uint8_t* src = <uint8_t*>frames.data
    cdef Py_ssize_t runs = 1 if channels_last else plan.height * plan.channels
    cdef Py_ssize_t run_bytes = cnp.PyArray_NBYTES(out) // runs
    with nogil:
        start_converting(&c, &plan, band, memory)
        for i in range(runs):
            if i % plan.channels == given:
                memset(out.data + i * run_bytes, 0, run_bytes)
                continue
            standardize_run(
                &plan, &c, i % plan.channels, padded, src, <uint8_t*>out.data + i * run_bytes,
                stds + plan.channels if halves else NULL, band
            )
            src += plan.width * plan.item_bytes
    PyMem_Free(memory)
    return out
