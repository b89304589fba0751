from libc.stdint cimport uint8_t


cdef void drop_fourth(const uint8_t* src, uint8_t* out, Py_ssize_t pixels) noexcept nogil
cdef void add_fourth(
    const uint8_t* src, const uint8_t* rgba, uint8_t* out, Py_ssize_t pixels
) noexcept nogil
cdef void make_grey(
    const uint8_t* src, int channels, uint8_t* out, int out_channels, Py_ssize_t pixels,
    bint pillow, bint blue_first
) noexcept nogil
cdef void mirror(
    const uint8_t* src, uint8_t* out, Py_ssize_t height, Py_ssize_t width, int channels
) noexcept nogil
