"""A uint8 image that records colour steps, and computes them together without the GIL."""

cimport numpy as cnp
from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Malloc
from libc.math cimport ceil, floor
from libc.stdint cimport uint8_t

from sporeform.core._gil cimport Released, reacquire, release_for
from sporeform.vision._steps cimport (
    AUTO_CONTRAST, BRIGHTNESS, CONTRAST, EQUALIZE, FUSED_BASE, FUSED_PIXEL, HUE, LOOK_UP, PILLOW,
    PILLOW_13_1, POSTERIZE, SATURATION, SHARPNESS, SHIFT, SOLARIZE, Action, Extent, Step, run_steps,
    scratch_bytes
)

import numpy as np

from sporeform.core.deferred import Deferred
from sporeform.vision._pillow import from_pil, loaded, pillow_version, to_pil

from sporeform.transforms._strides import dense

cnp.import_array()

cdef object UINT8 = np.dtype(np.uint8)

cdef enum:
    # A frame with more steps than this is computed so far.
    MAX_STEPS = 12


cdef struct Steps:
    const uint8_t* start  # the pixels that the steps start from, if not the source's
    Py_ssize_t count
    Step items[MAX_STEPS]


cdef class Retouching:
    """See `Retouched`."""

    cdef cnp.ndarray source
    cdef object picture  # a PIL image that stands in for `source` until its pixels are needed
    cdef bint owns_source
    cdef tuple whole_shape
    cdef Extent extent
    cdef Py_ssize_t frames
    cdef Steps* steps  # one list per frame
    cdef list kept  # keeps the steps' tables and starts alive
    cdef readonly bint is_block
    cdef public bint pillow
    cdef public Py_ssize_t row

    def __cinit__(self, source, bint is_block=False, bint pillow=False, bint owns_source=False):
        cdef tuple shape
        if isinstance(source, cnp.ndarray):
            self.source, shape = dense(source), source.shape
            self.owns_source = owns_source or self.source is not source
            is_image = cnp.PyArray_TYPE(self.source) == cnp.NPY_UINT8
        else:
            (width, height), mode = loaded(source).size, source.mode
            self.picture, shape = source, (height, width) if mode == "L" else (height, width, 3)
            is_image = mode in ("L", "RGB") and not is_block
        cdef Py_ssize_t axis, rank = len(shape) - is_block
        if not is_image or rank < 2 or 0 in shape:
            raise ValueError("not a uint8 image")
        self.whole_shape, self.is_block, self.pillow, self.row = shape, is_block, pillow, -1
        self.frames = shape[0] if is_block else 1
        self.extent.channels = shape[len(shape) - 1] if rank > 2 else 1
        self.extent.width, self.extent.height = shape[len(shape) - 1 - (rank > 2)], 1
        for axis in range(is_block, len(shape) - 1 - (rank > 2)):
            self.extent.height *= <Py_ssize_t>shape[axis]
        self.steps = <Steps*>PyMem_Calloc(self.frames, sizeof(Steps))
        if not self.steps:
            raise MemoryError

    def __dealloc__(self):
        PyMem_Free(self.steps)

    @property
    def shape(self):
        return self.whole_shape[1:] if self.is_block else self.whole_shape

    cdef cnp.ndarray read(self):
        if self.picture is not None:
            pixels = from_pil(self.picture)
            if pixels.shape != self.whole_shape or pixels.dtype != UINT8:
                raise ValueError("the PIL image has changed since it was given")
            self.source, self.picture, self.owns_source = pixels, None, True
        return self.source

    cdef keep(self, value):
        if self.kept is None:
            self.kept = []
        self.kept.append(value)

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
        step.rounding = FUSED_PIXEL if fuse_pixel else FUSED_BASE
        if self.pillow:
            step.rounding = PILLOW_13_1 if pillow_version() >= 1301 else PILLOW
        step.values[0], step.values[1], step.values[2] = a, b, c
        if table is not None:
            step.table = table
            self.keep(table)
        for frame in range(max(self.row, 0), self.frames if self.row < 0 else self.row + 1):
            if self.steps[frame].count == MAX_STEPS:
                self.settle()
            self.steps[frame].items[self.steps[frame].count] = step
            self.steps[frame].count += 1
        return self

    cdef settle(self):
        """Compute the steps so far, into a source of its own."""
        cdef cnp.ndarray out = self.read()
        cdef Py_ssize_t frame
        if not self.owns_source:
            out = cnp.PyArray_EMPTY(out.ndim, out.shape, cnp.NPY_UINT8, 0)
        if out is not self.source or self.has_steps():
            self.render(out, 0, self.frames)
        self.source, self.owns_source = out, True
        for frame in range(self.frames):
            self.steps[frame].start, self.steps[frame].count = NULL, 0

    cdef bint has_steps(self) noexcept:
        cdef Py_ssize_t frame
        for frame in range(self.frames):
            if self.steps[frame].count or self.steps[frame].start:
                return True
        return False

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

    def redraw(self, change, *arguments):
        if not self.is_block:
            self.source = self.checked(change(self.pixels(), *arguments))
            self.owns_source = True
            return self
        if not 0 <= self.row < self.frames:
            raise ValueError("expected a row of the block")
        cdef Steps* steps = self.steps + self.row
        cdef cnp.ndarray frame = self.source[self.row]
        if steps.count or steps.start:
            frame = cnp.PyArray_EMPTY(frame.ndim, frame.shape, cnp.NPY_UINT8, 0)
            self.render(frame, self.row, 1)
        self.keep(frame := self.checked(change(frame, *arguments)))
        steps.start, steps.count = <uint8_t*>frame.data, 0
        return self

    cdef cnp.ndarray checked(self, cnp.ndarray frame):
        if (<object>frame).shape != self.shape or cnp.PyArray_TYPE(frame) != cnp.NPY_UINT8:
            raise ValueError("expected uint8 pixels of the same shape")
        return dense(frame)

    def layout(self):
        return self.whole_shape, UINT8

    cpdef cnp.ndarray pixels(self):
        if self.has_steps():
            self.settle()
        self.read()
        self.owns_source = False
        return self.source

    cpdef cnp.ndarray array(self):
        self.settle()
        return self.pixels()

    def resolve(self):
        if not self.pillow:
            return self.array()
        if self.picture is not None and not self.has_steps():
            return self.picture.copy()
        return to_pil(self.pixels())

    def plain(self):
        self.pillow = False
        return self

    def write(self, cnp.ndarray out not None):
        if not (
            cnp.PyArray_ISCARRAY(out) and cnp.PyArray_SAMESHAPE(out, self.read())
            and cnp.PyArray_TYPE(out) == cnp.NPY_UINT8
        ):
            raise ValueError("out does not have the image's layout")
        self.render(out, 0, self.frames)

    cdef render(self, cnp.ndarray out, Py_ssize_t first, Py_ssize_t count):
        cdef Py_ssize_t i, size = cnp.PyArray_SIZE(out) // count
        cdef const Steps* steps
        cdef const uint8_t* src = <uint8_t*>self.read().data
        cdef uint8_t* target = <uint8_t*>out.data
        cdef uint8_t* scratch = <uint8_t*>PyMem_Malloc(scratch_bytes(self.extent))
        if not scratch:
            raise MemoryError
        cdef Released released = release_for(size * count)
        for i in range(count):
            steps = self.steps + first + i
            run_steps(
                steps.items, steps.count, self.extent,
                steps.start if steps.start else src + (first + i) * size, target + i * size, scratch
            )
        reacquire(released)
        PyMem_Free(scratch)


class Retouched(Retouching, Deferred):
    """A uint8 image with colour steps still to apply; `_retouched.pyi` lists them."""

    __slots__ = ()
