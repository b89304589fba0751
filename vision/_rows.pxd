"""Copy, repeat and mirror rows of pixels."""

from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memcpy

from sporeform.vision._vectors cimport (
    LANES, SHUFFLES, WINDOW, WINDOWS, ints, load, load_windows, pick, prefetch, shuffle16, store,
    store_windows
)


cdef struct Mirror:
    Py_ssize_t pixel_bytes
    uint8_t picks[16]  # reverses the whole pixels at the end of 16 bytes
    uint8_t last_picks[16]  # reverses those at the start, and puts them at the end
    Py_ssize_t step
    uint8_t wide_picks[64]  # like `picks`, for each window of a whole vector
    Py_ssize_t wide_step


cdef inline void repeat(uint8_t* buffer, Py_ssize_t filled, Py_ssize_t size) noexcept nogil:
    """Repeat the first `filled` bytes of `buffer` until there are `size`."""
    while filled < size:
        memcpy(buffer + filled, buffer, min(filled, size - filled))
        filled *= 2


cdef inline void start_mirroring(Mirror* m, Py_ssize_t pixel_bytes) noexcept nogil:
    cdef Py_ssize_t i, pixel
    m.pixel_bytes = pixel_bytes
    m.wide_step = WINDOW // m.pixel_bytes * m.pixel_bytes if LANES > 4 else 0
    for pixel in range(m.wide_step // m.pixel_bytes):
        for i in range(m.pixel_bytes):
            m.wide_picks[pixel * m.pixel_bytes + i] = WINDOW - (pixel + 1) * m.pixel_bytes + i
    repeat(m.wide_picks, WINDOW, 4 * LANES)
    m.step = 16 // m.pixel_bytes * m.pixel_bytes if SHUFFLES else 0
    for i in range(16):
        m.picks[i] = (16 - (i // m.pixel_bytes + 1) * m.pixel_bytes + i % m.pixel_bytes) & 15
        m.last_picks[(i - m.step) & 15] = (m.picks[i] + m.step) & 15


cdef inline void copy_long_row(
    const uint8_t* src, Py_ssize_t stride, uint8_t* out, Py_ssize_t out_stride, Py_ssize_t size
) noexcept nogil:
    """Copy a cache line or more with aligned stores, and ask for the rows that come next."""
    cdef Py_ssize_t k, at = 64 - <size_t>out % 64
    memcpy(out, src, 64)
    while at + 64 < size:
        prefetch(src + stride + at)
        prefetch(out + out_stride + at)
        for k in range(16 // LANES):
            store(load(src + at + 4 * LANES * k), out + at + 4 * LANES * k)
        at += 64
    memcpy(out + size - 64, src + size - 64, 64)


cdef inline void copy_row(const uint8_t* src, uint8_t* out, Py_ssize_t size) noexcept nogil:
    """For a thumbnail's row, two overlapping moves cost less than a call."""
    if 64 <= size <= 128:
        memcpy(out, src, 64)
        memcpy(out + size - 64, src + size - 64, 64)
    else:
        memcpy(out, src, size)


cdef inline void mirror_row(
    const Mirror* m, const uint8_t* src, uint8_t* out, Py_ssize_t size
) noexcept nogil:
    """Copy `size` bytes of pixels in reverse order."""
    cdef Py_ssize_t i, done = 0, stop = size, step = m.step, pixel = m.pixel_bytes
    cdef Py_ssize_t wide_step = m.wide_step
    cdef uint8_t picks[16]
    cdef ints wide_picks = load(m.wide_picks)
    cdef int32_t[2] starts = [0, -wide_step]
    while LANES > 4 and wide_step and done + 4 * LANES <= size:
        # The CPU does not foresee the jump from this row's start to the next one's end.
        prefetch(src + size + done)
        store_windows(
            pick(load_windows(src + size - done - WINDOW, starts), wide_picks), out + done,
            wide_step
        )
        done += WINDOWS * wide_step
    if step and size >= 16:
        memcpy(picks, m.picks, 16)
        while done + 16 < size:
            shuffle16(src + size - done - 16, picks, out + done)
            done += step
        shuffle16(src, m.last_picks, out + size - 16)
        if step == 16:
            return
        # The last shuffle's spare bytes fell on one pixel.
        stop = size - step
        done = stop - pixel
    while done < stop:
        if pixel == 3:
            memcpy(out + done, src + size - done - 3, 3)
        elif pixel > 4:
            memcpy(out + done, src + size - done - pixel, pixel)
        else:
            for i in range(pixel):
                out[done + i] = src[size - done - pixel + i]
        done += pixel
