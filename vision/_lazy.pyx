"""An image that records crops, pads, flips, a resize and arithmetic, and computes them together."""

cimport cython
cimport numpy as cnp
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.stdint cimport int64_t
from libc.string cimport memset

from sporeform.vision._plan cimport (
    CENTRAL, DIVIDE, LINEAR, MULTIPLY, MULTIPLY_ADD, NEAREST, UNSCALED, Arithmetic, Axis, Frame,
    Plan, Sampling
)
from sporeform.vision._sources cimport has_dense_rows, render_each, render_stack, window_of

import numpy as np

from sporeform.core.deferred import Deferred, Gather, split_rows
from sporeform.transforms._strides import dense

cnp.import_array()

cdef object UINT8 = np.dtype(np.uint8), FLOAT32 = np.dtype(np.float32)
# A block of rows this large would only flush the cache, and with it Python's code and data.
cdef Py_ssize_t STREAMED_BYTES = 12 << 20
cdef dict SAMPLINGS = {"linear": LINEAR, "nearest": NEAREST, "central": CENTRAL}


@cython.freelist(8)
@cython.no_gc
cdef class PerFrame:
    """An argument that is one integer for all frames, or an array with one for each."""

    cdef cnp.ndarray values
    cdef int64_t single

    cdef inline int64_t at(self, Py_ssize_t i) noexcept:
        return self.single if self.values is None else (<int64_t*>self.values.data)[i]


cdef inline void reframe(Axis* axis, Py_ssize_t old, Py_ssize_t offset, Py_ssize_t new) noexcept:
    """Of an output `old` long, keep `new` pixels from `offset`; any beyond its ends are fill."""
    axis.at -= old - offset - new if axis.flipped else offset
    if axis.at < 0:
        axis.skip -= axis.at
        axis.count += axis.at
        axis.at = 0
    axis.count = min(axis.count, new - axis.at)
    if axis.count <= 0:
        axis.skip = axis.count = axis.at = 0


cdef inline void stretch(
    Axis* axis, Py_ssize_t offset, Py_ssize_t length, Py_ssize_t new, Sampling sampling
) noexcept:
    axis[0] = Axis(axis.start + axis.skip + offset, length, new, 0, new, 0, False, sampling)


cdef const float* floats(cnp.ndarray values, Py_ssize_t count) except NULL:
    if not (
        cnp.PyArray_TYPE(values) == cnp.NPY_FLOAT32 and cnp.PyArray_ISCARRAY_RO(values)
        and cnp.PyArray_SIZE(values) == count
    ):
        raise ValueError(f"expected {count} contiguous float32 values")
    return <const float*>values.data


cdef class Recipe:
    """See `LazyImage`."""

    cdef object source  # an array, an EncodedImage, or a list of one of these for each frame
    cdef cnp.ndarray indices  # which of the source's frames, if not all
    cdef tuple lead  # the shape of the axes before height
    cdef Py_ssize_t frames
    cdef bint has_channel_axis, flipped, owns_source, is_strided
    cdef readonly bint is_block
    cdef object source_dtype, fill, mean, std
    cdef Plan plan
    cdef Frame shared
    cdef Frame* each  # one per frame, once their draws differ

    def __init__(self, source, bint is_block=False, bint owns_source=False):
        self.is_block = is_block
        self.restart(source)
        self.owns_source |= owns_source

    def __dealloc__(self):
        PyMem_Free(self.each)

    cdef restart(self, source):
        """Forget every step, and start from `source`."""
        cdef cnp.ndarray array, indices = None
        cdef int rank, i
        cdef Plan plan
        memset(&plan, 0, sizeof(Plan))
        self.owns_source = self.is_strided = False
        if type(source) is Gather and source.store.ndim in (3, 4):
            source, indices = source.store, np.ascontiguousarray(source.indices, np.int64)
            if len(indices) and not 0 <= indices.min() <= indices.max() < len(source):
                raise IndexError("a row lies outside its store")
        elif isinstance(source, Deferred):
            source, self.owns_source = source.array(), True
        if isinstance(source, cnp.ndarray):
            array = source
            rank = array.ndim - self.is_block
            if rank < 2 or not cnp.PyArray_SIZE(array) or not (
                cnp.PyArray_ISNUMBER(array) and cnp.PyArray_ITEMSIZE(array) <= 8
            ):
                raise ValueError("not an image")
            self.has_channel_axis = rank > 2
            i = array.ndim - 2 - self.has_channel_axis
            plan.height, plan.width = array.shape[i], array.shape[i + 1]
            plan.channels = array.shape[i + 2] if rank > 2 else 1
            plan.item_bytes = cnp.PyArray_ITEMSIZE(array)
            # Of a single frame, only what is read gets copied, unless just the rows lie apart.
            if i > 0 or not cnp.PyArray_ISALIGNED(array):
                source = dense(array)
            self.is_strided = i == 0 and not has_dense_rows(source)
            self.lead = () if i == 0 else source.shape[:i] if indices is None else (len(indices),)
            self.source_dtype = <object>cnp.PyArray_DESCR(array)
        else:
            plan.height, plan.width, plan.channels = source.height, source.width, 3
            plan.item_bytes = 1
            self.has_channel_axis, self.lead, self.source_dtype = True, (), UINT8
        self.frames = 1
        for extent in self.lead:
            self.frames *= extent
        plan.arithmetic.factor = 1
        self.source, self.indices, self.plan = source, indices, plan
        self.flipped, self.fill = False, None
        self.shared.y = Axis(0, plan.height, plan.height, 0, plan.height, 0, False, LINEAR)
        self.shared.x = Axis(0, plan.width, plan.width, 0, plan.width, 0, False, LINEAR)
        PyMem_Free(self.each)
        self.each = NULL

    cpdef settle(self):
        """Compute the steps so far, for a next step that cannot join them."""
        self.restart(self.array())
        self.owns_source = True
        return self

    cdef PerFrame per_frame(self, value):
        cdef PerFrame found = PerFrame.__new__(PerFrame)
        if not isinstance(value, cnp.ndarray):
            found.single = value
            return found
        found.values = cnp.PyArray_FROMANY(value, cnp.NPY_INT64, 1, 1, cnp.NPY_ARRAY_IN_ARRAY)
        if found.values.shape[0] != self.frames:
            raise ValueError("expected one value per frame")
        self.allow_different_frames()
        return found

    cdef allow_different_frames(self):
        cdef Py_ssize_t i
        if not self.each:
            self.each = <Frame*>PyMem_Malloc(self.frames * sizeof(Frame))
            if not self.each:
                raise MemoryError
            for i in range(self.frames):
                self.each[i] = self.shared

    cdef inline Frame* frame(self, Py_ssize_t i) noexcept nogil:
        return &self.each[i] if self.each else &self.shared

    cdef inline Py_ssize_t distinct_frames(self) noexcept:
        return self.frames if self.each else 1

    cdef check_inside(self, PerFrame top, PerFrame left, PerFrame height, PerFrame width):
        cdef Py_ssize_t i
        for i in range(self.distinct_frames()):
            if not (
                0 <= top.at(i) and 0 < height.at(i) <= self.plan.height - top.at(i)
                and 0 <= left.at(i) and 0 < width.at(i) <= self.plan.width - left.at(i)
            ):
                raise ValueError("the window lies outside the image")

    @property
    def height(self):
        return self.plan.height

    @property
    def width(self):
        return self.plan.width

    @property
    def channels(self):
        return self.plan.channels

    @property
    def planar(self):
        return self.plan.planar

    @property
    def dtype(self):
        return FLOAT32 if self.plan.to_float else self.source_dtype

    @property
    def ndim(self):
        return len(self.lead) - self.is_block + 2 + self.has_channel_axis

    @property
    def row_axis(self):
        return len(self.lead)

    @property
    def shape(self):
        return self.full_shape()[self.is_block:]

    @property
    def can_resize(self):
        return (
            not self.plan.to_float and self.plan.channels <= 4
            and cnp.PyDataType_ISUNSIGNED(self.source_dtype) and self.plan.item_bytes == 1
        )

    cdef tuple full_shape(self):
        cdef tuple size = (self.plan.height, self.plan.width)
        if not self.has_channel_axis:
            return self.lead + size
        cdef tuple channels = (self.plan.channels,)
        return self.lead + (channels + size if self.plan.planar else size + channels)

    def crop(self, top, left, Py_ssize_t height, Py_ssize_t width):
        cdef PerFrame tops = self.per_frame(top), lefts = self.per_frame(left)
        cdef Py_ssize_t i
        self.check_inside(tops, lefts, self.per_frame(height), self.per_frame(width))
        for i in range(self.distinct_frames()):
            reframe(&self.frame(i).y, self.plan.height, tops.at(i), height)
            reframe(&self.frame(i).x, self.plan.width, lefts.at(i), width)
        self.plan.height, self.plan.width = height, width
        return self

    def pad(self, int left, int top, int right, int bottom, bytes fill not None):
        cdef Py_ssize_t i
        if self.plan.to_float or self.fill is not None:
            self.settle()
        if min(left, top, right, bottom) < 0 or (
            len(fill) != self.plan.channels * self.plan.item_bytes
        ):
            raise ValueError("expected margins from 0 up, and one pixel of fill")
        cdef Py_ssize_t height = self.plan.height + top + bottom
        cdef Py_ssize_t width = self.plan.width + left + right
        self.fill, self.plan.fill = fill, fill
        for i in range(self.distinct_frames()):
            reframe(&self.frame(i).y, self.plan.height, -top, height)
            reframe(&self.frame(i).x, self.plan.width, -left, width)
        self.plan.height, self.plan.width = height, width
        return self

    def flip(self, horizontally, vertically):
        cdef PerFrame across = self.per_frame(horizontally), down = self.per_frame(vertically)
        cdef Py_ssize_t i
        for i in range(self.distinct_frames()):
            self.frame(i).x.flipped ^= across.at(i) != 0
            self.frame(i).y.flipped ^= down.at(i) != 0
            self.flipped |= across.at(i) or down.at(i)
            self.plan.mirrored |= across.at(i) != 0
        return self

    def resize(self, top, left, height, width, int new_height, int new_width, how="linear"):
        cdef Sampling sampling = SAMPLINGS[how]
        if sampling == LINEAR and not self.can_resize or min(new_height, new_width) < 1:
            raise ValueError("expected uint8 pixels of up to four channels, and a size")
        # OpenCV's rounding is not symmetric, so even a flip must come first.
        if self.plan.resized or self.flipped or self.fill is not None:
            self.settle()
        cdef PerFrame tops = self.per_frame(top), lefts = self.per_frame(left)
        cdef PerFrame heights = self.per_frame(height), widths = self.per_frame(width)
        cdef Py_ssize_t i
        self.check_inside(tops, lefts, heights, widths)
        for i in range(self.distinct_frames()):
            stretch(&self.frame(i).y, tops.at(i), heights.at(i), new_height, sampling)
            stretch(&self.frame(i).x, lefts.at(i), widths.at(i), new_width, sampling)
        self.plan.height, self.plan.width, self.plan.resized = new_height, new_width, True
        self.plan.sampling = sampling
        return self

    cdef start_arithmetic(self, bint taken):
        """Make room for a step of float32 arithmetic, whose place may be `taken`."""
        cdef bint planar = self.plan.planar
        if taken or not (self.source_dtype == UINT8 or self.source_dtype == FLOAT32):
            self.plan.planar = False
            self.restart(self.array().astype(FLOAT32, copy=False))
            self.plan.planar = planar
        self.plan.to_float = True

    def scale(self, float factor, float shift=0, bint divide=False):
        cdef Arithmetic* arithmetic = &self.plan.arithmetic
        self.start_arithmetic(arithmetic.scaling != UNSCALED or arithmetic.mean != NULL)
        arithmetic.scaling = DIVIDE if divide else MULTIPLY_ADD if shift else MULTIPLY
        arithmetic.factor, arithmetic.shift = factor, shift
        return self

    def standardize(self, mean, std):
        cdef const float* means = floats(mean, self.plan.channels)
        cdef const float* stds = floats(std, self.plan.channels)
        self.start_arithmetic(self.plan.arithmetic.mean != NULL)
        self.mean, self.std = mean, std
        self.plan.arithmetic.mean, self.plan.arithmetic.std = means, stds
        return self

    def to_planar(self):
        self.plan.planar = self.has_channel_axis = True
        return self

    def cast(self, dtype):
        if dtype == FLOAT32:
            self.start_arithmetic(False)
        return self if dtype == self.dtype else None

    def layout(self):
        return self.full_shape(), self.dtype

    cpdef cnp.ndarray array(self):
        cdef cnp.npy_intp[64] extents
        cdef tuple shape = self.full_shape()
        cdef Py_ssize_t i
        if self.needs_window() and self.only_crops():
            window = window_of(self.source, self.frame(0))
            return window if cnp.PyArray_CHKFLAGS(window, cnp.NPY_ARRAY_OWNDATA) else window.copy()
        if self.owns_source and self.only_crops() and self.is_whole():
            self.owns_source = False
            if cnp.PyArray_ISCARRAY(self.source):
                return self.source
        for i in range(len(shape)):
            extents[i] = shape[i]
        cdef cnp.ndarray out = cnp.PyArray_EMPTY(len(shape), extents, self.type_number(), 0)
        self.render(out)
        return out

    def resolve(self):
        return self.array()

    def pixels(self):
        if not (
            isinstance(self.source, cnp.ndarray) and self.indices is None and not self.each
            and self.only_crops()
        ):
            return self.array()
        cdef Py_ssize_t top = self.shared.y.skip, left = self.shared.x.skip
        if self.is_whole():
            return self.source
        window = (..., slice(top, top + self.plan.height), slice(left, left + self.plan.width))
        return self.source[window + (slice(None),) if self.has_channel_axis else window]

    def write(self, cnp.ndarray out):
        if not (
            cnp.PyArray_ISCARRAY(out) and (<object>out).shape == self.full_shape()
            and out.dtype == self.dtype
        ):
            raise ValueError("out does not have the image's layout")
        self.render(out)

    cdef inline int type_number(self) noexcept:
        return cnp.NPY_FLOAT32 if self.plan.to_float else (<cnp.dtype>self.source_dtype).type_num

    cdef inline bint needs_window(self) noexcept:
        return self.is_strided or not isinstance(self.source, (cnp.ndarray, list))

    cdef inline bint is_whole(self) noexcept:
        return self.plan.height == self.shared.y.length and self.plan.width == self.shared.x.length

    cdef inline bint only_crops(self) noexcept:
        return self.fill is None and not (
            self.plan.resized or self.plan.to_float or self.plan.planar or self.flipped
        )

    cdef render(self, cnp.ndarray out):
        self.plan.streams = self.is_block and cnp.PyArray_NBYTES(out) >= STREAMED_BYTES
        if self.needs_window():
            render_each(&self.plan, self.frame(0), [self.source], out)
        elif type(self.source) is list:
            render_each(&self.plan, self.each, self.source, out)
        else:
            render_stack(
                &self.plan, self.frame(0), self.each != NULL, self.frames, self.source,
                len(self.lead), self.indices, out
            )

    @property
    def is_joined(self):
        return type(self.source) is list

    cdef Recipe with_same_steps(self, source):
        cdef Recipe other = Recipe.__new__(type(self))
        other.source, other.lead, other.frames, other.plan = source, (), 1, self.plan
        other.has_channel_axis, other.flipped = self.has_channel_axis, self.flipped
        other.source_dtype, other.fill = self.source_dtype, self.fill
        other.mean, other.std = self.mean, self.std
        return other

    cdef bint joins(self, Recipe other) except -1:
        """Tell whether these single frames differ only in their sources and their `Frame`."""
        cdef Plan* a = &self.plan
        cdef Plan* b = &other.plan
        return (
            not (other.lead or other.is_block or other.is_strided or other.each)
            and a.height == b.height and a.width == b.width and a.channels == b.channels
            and a.resized == b.resized and a.sampling == b.sampling and a.planar == b.planar
            and a.to_float == b.to_float and a.arithmetic.scaling == b.arithmetic.scaling
            and a.arithmetic.factor == b.arithmetic.factor
            and a.arithmetic.shift == b.arithmetic.shift
            and a.arithmetic.mean == b.arithmetic.mean and a.arithmetic.std == b.arithmetic.std
            and self.has_channel_axis == other.has_channel_axis
            and self.source_dtype is other.source_dtype and self.fill == other.fill
        )

    def joined(self, list rows):
        cdef Recipe row
        cdef Py_ssize_t i
        for value in rows:
            if type(value) is not type(self) or not self.joins(value):
                return None
        cdef Recipe block = self.with_same_steps([(<Recipe>value).source for value in rows])
        block.lead, block.frames, block.is_block = (len(rows),), len(rows), True
        block.allow_different_frames()
        for i in range(block.frames):
            row = rows[i]
            block.each[i] = row.shared
            block.flipped |= row.flipped
            block.plan.mirrored |= row.plan.mirrored
        return block

    def rows(self):
        if not self.is_joined:
            return split_rows(self.array())
        cdef Recipe row
        cdef list rows = []
        for i in range(self.frames):
            rows.append(row := self.with_same_steps(self.source[i]))
            row.shared = self.each[i]
            row.plan.mirrored = row.shared.x.flipped
            row.flipped = row.shared.x.flipped or row.shared.y.flipped
        return rows


class LazyImage(Recipe, Deferred):
    """An HW or ...HWC image with steps still to apply; `_lazy.pyi` lists them."""

    __slots__ = ()
    pillow = False
