"""Find the pixels that a lazy image reads, in arrays or in files, and take them to `_render`."""

cimport numpy as cnp
from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Malloc
from cpython.ref cimport PyObject
from libc.stdint cimport int64_t
from libc.string cimport memset

from sporeform.core._gil cimport Released, reacquire, release_for
from sporeform.vision._plan cimport LINEAR, Axis, inside, locate, needed
from sporeform.vision._render cimport render_frame, scratch_bytes, start_rendering

from sporeform.transforms._strides import copied

cnp.import_array()


cdef class Decoder:
    """A file whose RGB windows can be decoded without the GIL, one call at a time."""

    cdef void* borrow(self) except NULL:
        """Return working memory, which any files of this class may share."""
        raise NotImplementedError

    cdef void give_back(self, void* work) noexcept:
        pass

    cdef int fill(
        self, void* work, Box box, const char* rows, unsigned char* out
    ) except -1 nogil:
        """Write the pixels of a window that it `holds`, or return 0 to decline the file."""
        return 0

    cdef finish(self):
        """Follow a `fill` that succeeded."""

    cdef bint holds(self, Box box) noexcept:
        return False

    def window(self, int top, int left, int height, int width, bytes rows=None):
        cdef Box box = Box(top, left, height, width)
        if not self.holds(box) or rows is not None and len(rows) != height:
            raise ValueError("expected a window inside the image, and a byte for each of its rows")
        cdef cnp.npy_intp[3] shape = [height, width, 3]
        cdef cnp.ndarray pixels = cnp.PyArray_EMPTY(3, shape, cnp.NPY_UINT8, 0)
        cdef const char* flags = NULL if rows is None else <const char*>rows
        cdef void* work = self.borrow()
        cdef bint done
        try:
            with nogil:
                done = self.fill(work, box, flags, <unsigned char*>pixels.data)
        finally:
            self.give_back(work)
        if done:
            self.finish()
            return pixels


cdef inline Box box_of(const Frame* frame) noexcept nogil:
    """Return the part of its source that a frame reads."""
    cdef Box box
    box.top, box.height = needed(&frame.y)
    box.left, box.width = needed(&frame.x)
    box.top += frame.y.start
    box.left += frame.x.start
    return box


cdef bint mark_rows(const Axis* axis, char* flags) noexcept nogil:
    """Flag the rows of the box that are read, if a strong reduction passes over some."""
    if axis.length <= 2 * axis.scaled or not axis.count or axis.sampling != LINEAR:
        return False
    cdef Py_ssize_t first, count, i, above
    cdef float unused
    first, count = needed(axis)
    memset(flags, 0, count)
    for i in range(axis.count):
        above = locate(axis, i, &unused)
        flags[inside(axis, above) - first] = flags[inside(axis, above + 1) - first] = 1
    return True


cdef bint has_dense_rows(cnp.ndarray frame) noexcept:
    """Tell whether an HW or HWC array can be read in place: only its rows may lie apart."""
    cdef Py_ssize_t item = cnp.PyArray_ITEMSIZE(frame)
    return cnp.PyArray_IS_C_CONTIGUOUS(frame) or (
        frame.strides[frame.ndim - 1] == item
        and frame.strides[1] == item * (frame.shape[2] if frame.ndim > 2 else 1)
    )


cdef cnp.ndarray window_of(source, const Frame* frame):
    """Return what a frame reads of a strided array or an encoded image, with dense rows."""
    cdef Box box = box_of(frame)
    if isinstance(source, cnp.ndarray):
        return copied(source[box.top : box.top + box.height, box.left : box.left + box.width])
    cdef bytearray flags = bytearray(box.height)
    rows = bytes(flags) if mark_rows(&frame.y, flags) else None
    cdef cnp.ndarray pixels = source.window(box.top, box.left, box.height, box.width, rows)
    if (<object>pixels).shape != (box.height, box.width, 3) or not has_dense_rows(pixels):
        raise ValueError("the decoder returned another window")
    return pixels


cdef void* zeroed(Py_ssize_t size) except NULL:
    cdef void* memory = PyMem_Calloc(size, 1)
    if not memory:
        raise MemoryError
    return memory


cdef cnp.ndarray room(Py_ssize_t size):
    """Return uninitialised bytes. As an array's, they come from the engine's reused memory."""
    cdef cnp.npy_intp length = size
    return cnp.PyArray_EMPTY(1, &length, cnp.NPY_UINT8, 0)


cdef struct Stack:
    const unsigned char* data
    const int64_t* indices
    Py_ssize_t count, frame_stride, row_stride


cdef void render_frames(
    const Plan* plan, const Frame* frames, bint differ, Stack stack, unsigned char* out,
    Py_ssize_t frame_bytes, unsigned char* scratch
) noexcept nogil:
    cdef Py_ssize_t i, coming
    cdef bint is_small = stack.indices != NULL and stack.frame_stride <= 8192
    cdef const unsigned char* first
    cdef Box box
    start_rendering(plan, scratch)
    for i in range(stack.count):
        box = box_of(frames + i * differ)
        first = stack.data + (stack.indices[i] if stack.indices else i) * stack.frame_stride
        first += box.top * stack.row_stride + box.left * plan.channels * plan.item_bytes
        coming = stack.indices[i + 1] if is_small and i + 1 < stack.count else 0
        render_frame(
            plan, frames + i * differ, first, stack.row_stride, out + i * frame_bytes, scratch,
            stack.data + coming * stack.frame_stride, stack.frame_stride * is_small
        )


cdef render_stack(
    const Plan* plan, const Frame* frames, bint differ, Py_ssize_t count, cnp.ndarray array,
    Py_ssize_t row_axis, cnp.ndarray indices, cnp.ndarray out
):
    """Render one frame with dense rows, or `count` frames of a contiguous array."""
    cdef Py_ssize_t size = cnp.PyArray_NBYTES(out), row_stride = array.strides[0]
    if row_axis:
        row_stride = array.shape[row_axis + 1] * plan.channels * plan.item_bytes
    cdef const int64_t* chosen = NULL if indices is None else <int64_t*>indices.data
    cdef Stack stack = Stack(
        <unsigned char*>array.data, chosen, count, array.shape[row_axis] * row_stride, row_stride
    )
    cdef unsigned char* target = <unsigned char*>out.data
    cdef unsigned char* scratch = <unsigned char*>PyMem_Malloc(scratch_bytes(plan))
    if not scratch:
        raise MemoryError
    cdef Released released = release_for(size)
    render_frames(plan, frames, differ, stack, target, size // count, scratch)
    reacquire(released)
    PyMem_Free(scratch)


# One frame's source: pixels that exist, from the box's corner on, or a decoder.
cdef struct Part:
    const unsigned char* first
    Py_ssize_t stride
    PyObject* decoder
    bint done


cdef int render_parts(
    const Plan* plan, const Frame* frames, Part* parts, Py_ssize_t count, unsigned char* out,
    Py_ssize_t frame_bytes, unsigned char* scratch, void* work, unsigned char* window
) except -1 nogil:
    """Render the parts that can be. A decoded window is used while it is still in the cache."""
    cdef Py_ssize_t i
    cdef Box box
    cdef char* flags
    cdef Part* part
    start_rendering(plan, scratch)
    for i in range(count):
        part, box = parts + i, box_of(frames + i)
        if part.decoder:
            flags = <char*>window + 3 * box.height * box.width
            if (<Decoder>part.decoder).fill(
                work, box, flags if mark_rows(&frames[i].y, flags) else NULL, window
            ):
                part.first, part.stride = window, 3 * box.width
        if part.first:
            render_frame(
                plan, frames + i, part.first, part.stride, out + i * frame_bytes, scratch, NULL, 0
            )
            part.done = True
    return 0


cdef render_each(const Plan* plan, const Frame* frames, list sources, cnp.ndarray out):
    """Render one frame from each array or encoded image, giving up the GIL once if they allow."""
    cdef Py_ssize_t i, count = len(sources), largest = 0, size = cnp.PyArray_NBYTES(out) // count
    cdef unsigned char* target = <unsigned char*>out.data
    cdef cnp.ndarray pixels, window, scratch = room(scratch_bytes(plan))
    cdef Decoder lender = None
    cdef list decoders = []
    cdef void* work = NULL
    cdef Box box
    cdef Part* parts = <Part*>zeroed(count * sizeof(Part))
    try:
        for i in range(count):
            source, box = sources[i], box_of(frames + i)
            if isinstance(source, cnp.ndarray):
                pixels = source
                if has_dense_rows(pixels):
                    parts[i].stride = pixels.strides[0]
                    parts[i].first = <unsigned char*>pixels.data + (
                        box.top * pixels.strides[0] + box.left * plan.channels * plan.item_bytes
                    )
            elif isinstance(decoder := source.decoder, Decoder) and (<Decoder>decoder).holds(box):
                decoders.append(lender := decoder)
                parts[i].decoder = <PyObject*>decoder
                largest = max(largest, box.height * (3 * box.width + 1))
        window, work = room(largest), NULL if lender is None else lender.borrow()
        with nogil:
            render_parts(
                plan, frames, parts, count, target, size, <unsigned char*>scratch.data, work,
                <unsigned char*>window.data
            )
        for i in range(count):
            if not parts[i].done:
                pixels = window_of(sources[i], frames + i)
                parts[i] = Part(<unsigned char*>pixels.data, pixels.strides[0], NULL, False)
                with nogil:
                    render_parts(
                        plan, frames + i, parts + i, 1, target + i * size, size,
                        <unsigned char*>scratch.data, NULL, NULL
                    )
            elif parts[i].decoder:
                (<Decoder>parts[i].decoder).finish()
    finally:
        PyMem_Free(parts)
        if work:
            lender.give_back(work)
