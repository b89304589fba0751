"""The colour steps that `_retouched` records and `_steps` carries out on uint8 pixels."""

from libc.stdint cimport uint8_t


cdef enum Action:
    # These map each value on its own, so a run of them becomes one table per channel.
    BRIGHTNESS  # values: factor
    SOLARIZE  # lowest and highest value to invert
    POSTERIZE  # bits
    LOOK_UP  # `table`
    SHIFT  # one offset per channel
    # So do these, once they have measured the image.
    CONTRAST  # factor
    AUTO_CONTRAST  # cutoff; `table` marks the values to ignore, if any
    EQUALIZE
    # These mix channels or neighbours.
    SATURATION  # factor
    SHARPNESS  # factor
    HUE  # 256ths of a turn


# How factor * pixel + (1 - factor) * base is computed. OpenCV rounds one product, and fuses the
# other with the sum; which one depends on the order in which MindSpore passes them.
cdef enum Rounding:
    FUSED_BASE
    FUSED_PIXEL
    # These also select Pillow's grey, hue and tables. From 13.1 on, its blends round.
    PILLOW
    PILLOW_13_1


cdef struct Step:
    Action action
    Rounding rounding
    double values[3]
    const uint8_t* table


cdef struct Extent:
    Py_ssize_t height, width, channels


cdef Py_ssize_t scratch_bytes(Extent extent) noexcept nogil
cdef void run_steps(
    const Step* steps, Py_ssize_t count, Extent extent, const uint8_t* src, uint8_t* out,
    uint8_t* scratch
) noexcept nogil
