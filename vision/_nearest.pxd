"""Nearest-neighbour resizing of pixels of any size, row by row."""

from libc.stdint cimport INT32_MAX, int32_t, uint8_t
from libc.string cimport memcpy

from sporeform.vision._plan cimport Axis, Frame, needed, nearest_to
from sporeform.vision._vectors cimport (
    LANES, WINDOW, WINDOWS, load, load_windows, pick, store_windows
)


cdef struct Picker:
    const Axis* y
    const uint8_t* src  # the first needed pixel
    Py_ssize_t stride, first_row, held, count, pixel_bytes
    Py_ssize_t* lefts  # per output pixel: the byte where its source starts
    # Where shuffles pay, each window of a source row gives as many output pixels as it holds.
    Py_ssize_t vectors
    int32_t* starts
    int32_t* targets
    uint8_t* picks
    uint8_t* row  # source row `held`, resized


cdef inline Py_ssize_t picker_bytes(Py_ssize_t width, Py_ssize_t pixel_bytes) noexcept nogil:
    """Return the scratch memory that `start_picking` needs."""
    return (width + 4) * (WINDOW + 16 + pixel_bytes) + 8 * LANES


cdef inline void lay_out_windows(Picker* p, Py_ssize_t last_start) noexcept nogil:
    cdef Py_ssize_t pixel, i, windows = 0, start = 0, filled = WINDOW, size = p.pixel_bytes
    cdef uint8_t* picks = p.picks
    for pixel in range(p.count):
        if filled + size > WINDOW or p.lefts[pixel] + size > start + WINDOW:
            start, filled = min(p.lefts[pixel], last_start), 0
            p.starts[windows], p.targets[windows] = start, pixel * size
            picks = p.picks + windows * WINDOW
            windows += 1
        for i in range(size):
            picks[filled + i] = p.lefts[pixel] + i - start
        filled += size
    p.starts[windows], p.targets[windows] = 0, p.count * size
    p.vectors = (windows + WINDOWS - 1) // WINDOWS


cdef inline void start_picking(
    Picker* p, const Frame* frame, const uint8_t* src, Py_ssize_t stride, Py_ssize_t pixel_bytes,
    uint8_t* scratch
) noexcept nogil:
    """Prepare one frame. `scratch` is aligned to 64 bytes."""
    cdef Py_ssize_t first, span, pixel, room = frame.x.count + 4
    first, span = needed(&frame.x)
    p.y, p.src, p.stride, p.first_row = &frame.y, src, stride, needed(&frame.y)[0]
    p.held, p.count, p.pixel_bytes, p.vectors = -1, frame.x.count, pixel_bytes, 0
    p.picks = scratch
    p.lefts = <Py_ssize_t*>(scratch + room * WINDOW)
    p.starts = <int32_t*>(p.lefts + room)
    p.targets = p.starts + room
    p.row = <uint8_t*>(p.targets + room)
    for pixel in range(p.count):
        p.lefts[pixel] = (nearest_to(&frame.x, pixel) - first) * pixel_bytes
    cdef Py_ssize_t last_start = span * pixel_bytes - WINDOW
    if LANES > 4 and pixel_bytes <= WINDOW and 0 <= last_start < INT32_MAX:
        lay_out_windows(p, last_start)


cdef inline void copy_pixels(Picker p, const uint8_t* row, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(p.count):
        memcpy(p.row + i * size, row + p.lefts[i], size)


cdef inline const uint8_t* picked_row(Picker* picker, Py_ssize_t y) noexcept nogil:
    """Return visible row `y` of the frame."""
    cdef Picker p = picker[0]
    cdef Py_ssize_t vector, i
    picker.held = nearest_to(p.y, y)
    if picker.held == p.held:
        return p.row
    cdef const uint8_t* row = p.src + (picker.held - p.first_row) * p.stride
    for vector in range(p.vectors):
        i = vector * WINDOWS
        store_windows(
            pick(load_windows(row, p.starts + i), load(p.picks + i * WINDOW)),
            p.row + p.targets[i], p.targets[i + 1] - p.targets[i]
        )
    if p.vectors:
        return p.row
    # A constant size turns each copy into a move or two.
    if p.pixel_bytes == 1:
        copy_pixels(p, row, 1)
    elif p.pixel_bytes == 3:
        copy_pixels(p, row, 3)
    else:
        copy_pixels(p, row, p.pixel_bytes)
    return p.row
