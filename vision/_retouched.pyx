"""A uint8 image that records colour steps, and computes them together without the GIL."""

cimport numpy as cnp
from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Malloc
from libc.math cimport ceil, floor
from libc.stdint cimport uint8_t

from sporeform.vision._steps cimport (
    AUTO_CONTRAST, BRIGHTNESS, CONTRAST, EQUALIZE, FUSED_BASE, FUSED_PIXEL, HUE, LOOK_UP, PILLOW,
    POSTERIZE, SATURATION, SHARPNESS, SHIFT, SOLARIZE, Action, Extent, Step, run_steps,
    scratch_bytes
)

import numpy as np

from sporeform.core.deferred import Deferred
from sporeform.vision._pillow import to_pil

from sporeform.transforms._strides import dense

cnp.import_array()

cdef object UINT8 = np.dtype(np.uint8)

cdef enum:
    # A frame with more steps than this is computed so far.
    MAX_STEPS = 12
    # Below this many bytes, giving up the GIL costs more than it frees.
    WORTH_RELEASING = 16384


cdef struct Steps:
    Py_ssize_t count
    Step items[MAX_STEPS]


cdef class Retouching:
    """See `Retouched`."""

    cdef cnp.ndarray source
    cdef Extent extent
    cdef Py_ssize_t frames
    cdef Steps* steps  # one list per frame
    cdef list tables  # keeps the steps' tables alive
    cdef readonly bint is_block
    cdef public bint pillow
    cdef public Py_ssize_t row

    def __cinit__(self, cnp.ndarray source not None, bint is_block=False, bint pillow=False):
        cdef int rank = source.ndim - is_block
        if cnp.PyArray_TYPE(source) != cnp.NPY_UINT8 or rank < 2 or not cnp.PyArray_SIZE(source):
            raise ValueError("not a uint8 image")
        self.source = dense(source)
        self.is_block, self.pillow, self.row = is_block, pillow, -1
        self.frames = source.shape[0] if is_block else 1
        self.extent.channels = source.shape[source.ndim - 1] if rank > 2 else 1
        self.extent.width = source.shape[source.ndim - 1 - (rank > 2)]
        self.extent.height = cnp.PyArray_SIZE(source) // (
            self.frames * self.extent.width * self.extent.channels
        )
        self.steps = <Steps*>PyMem_Calloc(self.frames, sizeof(Steps))
        if not self.steps:
            raise MemoryError

    def __dealloc__(self):
        PyMem_Free(self.steps)

    @property
    def shape(self):
        return (<object>self.source).shape[self.is_block:]

    cdef add(
        self, Action action, double a=0, double b=0, double c=0, bytes table=None,
        bint fuse_pixel=False
    ):
        """Add a step to the chosen row, or to all."""
        cdef Step step
        cdef Py_ssize_t frame, channels = self.extent.channels
        if channels != 3 and (
            action == SHIFT or channels != 1 and action >= CONTRAST and action != SHARPNESS
        ):
            raise ValueError(f"this step cannot take {channels} channel(s)")
        if self.row >= self.frames or table is not None and len(table) != 256:
            raise ValueError("expected a row of the block, and 256 levels in a table")
        if channels == 1 and (action == SATURATION or action == HUE):
            return self
        step.action, step.table = action, NULL
        step.rounding = PILLOW if self.pillow else FUSED_PIXEL if fuse_pixel else FUSED_BASE
        step.values[0], step.values[1], step.values[2] = a, b, c
        if table is not None:
            step.table = table
            if self.tables is None:
                self.tables = []
            self.tables.append(table)
        for frame in range(max(self.row, 0), self.frames if self.row < 0 else self.row + 1):
            if self.steps[frame].count == MAX_STEPS:
                self.settle()
            self.steps[frame].items[self.steps[frame].count] = step
            self.steps[frame].count += 1
        return self

    cdef settle(self):
        cdef Py_ssize_t frame
        self.source = self.array()
        for frame in range(self.frames):
            self.steps[frame].count = 0

    def brightness(self, double factor):
        return self.add(BRIGHTNESS, factor)

    def contrast(self, double factor):
        return self.add(CONTRAST, factor)

    def saturation(self, double factor, bint fuse_pixel=False):
        return self.add(SATURATION, factor, 0, 0, None, fuse_pixel)

    def sharpness(self, double factor):
        return self.add(SHARPNESS, factor, 0, 0, None, True)

    def hue(self, double turns):
        return self.add(HUE, <int>(turns * 255 if self.pillow else <float>turns * 255.0) & 255)

    def invert(self):
        return self.add(SOLARIZE, 0, 255)

    def solarize(self, double low, double high):
        low, high = max(ceil(low), 0), min(floor(high), 255)
        return self.add(SOLARIZE, low, high) if low <= high else self

    def posterize(self, int bits):
        return self.add(POSTERIZE, min(max(bits, 0), 8))

    def look_up(self, bytes table not None):
        return self.add(LOOK_UP, 0, 0, 0, table)

    def shift(self, double red, double green, double blue):
        return self.add(SHIFT, red, green, blue)

    def auto_contrast(self, double cutoff=0, bytes ignored=None):
        return self.add(AUTO_CONTRAST, cutoff, 0, 0, ignored)

    def equalize(self):
        return self.add(EQUALIZE)

    def layout(self):
        return (<object>self.source).shape, UINT8

    def pixels(self):
        return self.array() if self.is_block or self.steps[0].count else self.source

    cpdef cnp.ndarray array(self):
        cdef cnp.ndarray out = cnp.PyArray_EMPTY(
            self.source.ndim, self.source.shape, cnp.NPY_UINT8, 0
        )
        self.render(out)
        return out

    def resolve(self):
        if not self.pillow:
            return self.array()
        image = to_pil(self.pixels())
        # Pillow copies RGB pixels, but would share the memory of grey ones, as read-only.
        return image if self.extent.channels == 3 else image.copy()

    def plain(self):
        self.pillow = False
        return self

    def write(self, cnp.ndarray out not None):
        if not (
            cnp.PyArray_ISCARRAY(out) and cnp.PyArray_SAMESHAPE(out, self.source)
            and cnp.PyArray_TYPE(out) == cnp.NPY_UINT8
        ):
            raise ValueError("out does not have the image's layout")
        self.render(out)

    cdef render(self, cnp.ndarray out):
        cdef uint8_t* scratch = <uint8_t*>PyMem_Malloc(scratch_bytes(self.extent))
        cdef const uint8_t* src = <uint8_t*>self.source.data
        cdef uint8_t* target = <uint8_t*>out.data
        if not scratch:
            raise MemoryError
        if cnp.PyArray_SIZE(out) < WORTH_RELEASING:
            self.render_frames(src, target, scratch)
        else:
            with nogil:
                self.render_frames(src, target, scratch)
        PyMem_Free(scratch)

    cdef void render_frames(
        self, const uint8_t* src, uint8_t* out, uint8_t* scratch
    ) noexcept nogil:
        cdef Py_ssize_t i, size = self.extent.height * self.extent.width * self.extent.channels
        for i in range(self.frames):
            run_steps(
                self.steps[i].items, self.steps[i].count, self.extent, src + i * size,
                out + i * size, scratch
            )


class Retouched(Retouching, Deferred):
    """A uint8 image with colour steps still to apply; `_retouched.pyi` lists them."""

    __slots__ = ()
