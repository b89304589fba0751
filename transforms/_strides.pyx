# sporeform: cpu-variants
"""Copy an array of any strides into C order.

NumPy loops over the last axis, which in an image is only a pixel long. Here the axes are counted in
bytes and merged where they can be, and what is left is moved by units, shuffles or tiles.
"""

cimport numpy as cnp
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memset

from sporeform.core._gil cimport Released, reacquire, release_for

cnp.import_array()


cdef extern from *:
    """
    #include <string.h>
    typedef uint8_t sf_line __attribute__((vector_size(16)));
    #ifdef __SSE2__
    #include <immintrin.h>
    #define SF_ZIP(half, bits, a, b) (sf_line)_mm_unpack##half##_epi##bits((__m128i)a, (__m128i)b)
    #define SF_ZIPS(half) (unit == 1 ? SF_ZIP(half, 8, a, b) : unit == 2 ? SF_ZIP(half, 16, a, b) \
        : unit == 4 ? SF_ZIP(half, 32, a, b) : SF_ZIP(half, 64, a, b))
    #endif
    static inline sf_line sf_zip(sf_line a, sf_line b, int unit, int high) {
    #ifdef __SSE2__
        return high ? SF_ZIPS(hi) : SF_ZIPS(lo);
    #else
        sf_line out;
        for (int i = 0; i < 16; i++)
            out[i] = (i / unit % 2 ? b : a)[8 * high + i / unit / 2 * unit + i % unit];
        return out;
    #endif
    }

    #if defined(__AVX512VBMI__)
    enum { SF_VECTOR = 64, SF_WINDOW = 64, SF_SHUFFLES = 1 };
    typedef __m512i sf_vector;
    #define sf_pick_into(v, from, picks) _mm512_mask_permutexvar_epi8( \
        v, ~_mm512_movepi8_mask(picks), picks, _mm512_loadu_si512(from))
    #elif defined(__AVX2__)
    enum { SF_VECTOR = 32, SF_WINDOW = 16, SF_SHUFFLES = 1 };
    typedef __m256i sf_vector;
    #define sf_pick_into(v, from, picks) ((v) | _mm256_shuffle_epi8( \
        _mm256_broadcastsi128_si256(_mm_loadu_si128((void *)(from))), picks))
    #else
    enum { SF_VECTOR = 16, SF_WINDOW = 16, SF_SHUFFLES = 0 };
    typedef sf_line sf_vector;
    #define sf_pick_into(v, from, picks) ((void)(from), (v))
    #endif
    #define sf_blank() ((sf_vector){0})
    """
    # Cython needs only to know that these are values: of 16 bytes, and of `VECTOR`.
    ctypedef int line "sf_line"
    ctypedef int vector "sf_vector"
    enum:
        VECTOR "SF_VECTOR"
        WINDOW "SF_WINDOW"  # the bytes that one shuffle picks from
    const bint SHUFFLES "SF_SHUFFLES"
    # Take turns between the units of `a` and of `b`, in their low or their high halves.
    line zipped "sf_zip"(line a, line b, int unit, bint high) noexcept nogil
    vector blank "sf_blank"() noexcept nogil
    # Fill blank bytes of `v` from a window. Each of `picks` names a byte of it, or is `NO_PICK`.
    vector pick_into "sf_pick_into"(vector v, const uint8_t* source, vector picks) noexcept nogil


cdef enum:
    NO_PICK = 0x80
    MOST_WINDOWS = 8
    WIDEST_PIXEL = 32

cdef struct Axis:
    Py_ssize_t length, stride, out_stride

ctypedef void (*Mover)(const Job* job, const uint8_t* src, uint8_t* out) noexcept nogil

cdef struct Job:
    Axis axes[66]  # innermost first; axes[0] is a unit of adjacent bytes
    int rank
    Mover move
    int along  # `move` copies this axis and those inside it, which make a pixel
    Py_ssize_t* offsets  # of each unit of a pixel
    # A group of pixels fills one vector, from `windows` places.
    Py_ssize_t group, windows
    Py_ssize_t starts[MOST_WINDOWS]
    uint8_t picks[MOST_WINDOWS][64]
    const uint8_t* end  # of the source; no window may pass it


cdef inline void move_units_of(
    Py_ssize_t unit, const Job* job, const uint8_t* src, uint8_t* out, Py_ssize_t count
) noexcept nogil:
    cdef Axis axis = job.axes[job.along]
    cdef Py_ssize_t i, part
    cdef const uint8_t* first
    for part in range(axis.out_stride // unit):
        first = src + job.offsets[part]
        for i in range(count):
            memcpy(out + part * unit + i * axis.out_stride, first + i * axis.stride, unit)


cdef void move_some(
    const Job* job, const uint8_t* src, uint8_t* out, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t unit = job.axes[0].length
    # A constant size makes each copy one or two moves.
    if unit == 1:
        move_units_of(1, job, src, out, count)
    elif unit == 2:
        move_units_of(2, job, src, out, count)
    elif unit == 3:
        move_units_of(3, job, src, out, count)
    elif unit == 4:
        move_units_of(4, job, src, out, count)
    elif unit == 8:
        move_units_of(8, job, src, out, count)
    elif unit == 12:
        move_units_of(12, job, src, out, count)
    else:
        move_units_of(unit, job, src, out, count)


cdef void move_units(const Job* job, const uint8_t* src, uint8_t* out) noexcept nogil:
    move_some(job, src, out, job.axes[job.along].length)


cdef inline vector picked(
    int windows, const uint8_t* src, const Py_ssize_t* starts, const vector* picks
) noexcept nogil:
    cdef vector v = blank()
    cdef int i
    for i in range(windows):
        v = pick_into(v, src + starts[i], picks[i])
    return v


cdef inline void shuffle_from(
    int windows, const Job* job, const uint8_t* src, uint8_t* out
) noexcept nogil:
    cdef Axis axis = job.axes[job.along]
    cdef Py_ssize_t step = job.group * axis.stride, out_step = job.group * axis.out_stride
    cdef const uint8_t* last = job.end - WINDOW - job.starts[windows - 1]
    cdef const uint8_t* final = src + axis.length * axis.stride - step
    cdef uint8_t* out_end = out + axis.length * axis.out_stride
    # Copies that no store can alias stay in registers.
    cdef Py_ssize_t starts[MOST_WINDOWS]
    cdef vector picks[MOST_WINDOWS]
    cdef vector v, spare
    cdef int i
    for i in range(windows):
        starts[i] = job.starts[i]
        memcpy(&picks[i], job.picks[i], VECTOR)
    while True:
        while out <= out_end - VECTOR and src <= last:
            v = picked(windows, src, starts, picks)
            memcpy(out, &v, VECTOR)
            src, out = src + step, out + out_step
        if out == out_end:
            return
        if out > out_end - out_step:
            src, out = final, out_end - out_step
        if src <= last:
            spare = picked(windows, src, starts, picks)
            memcpy(out, &spare, out_step)
        else:
            move_some(job, src, out, job.group)
        src, out = src + step, out + out_step


cdef void shuffle(const Job* job, const uint8_t* src, uint8_t* out) noexcept nogil:
    if job.windows == 1:
        shuffle_from(1, job, src, out)
    elif job.windows == 2:
        shuffle_from(2, job, src, out)
    elif job.windows == 3:
        shuffle_from(3, job, src, out)
    elif job.windows == 4:
        shuffle_from(4, job, src, out)
    else:
        shuffle_from(job.windows, job, src, out)


cdef bint plan_shuffles(Job* job) noexcept nogil:
    """Cover the bytes of a group with windows, and tell whether that saves moves."""
    cdef Axis axis = job.axes[job.along]
    cdef Py_ssize_t places[64]
    cdef Py_ssize_t i, part, byte, start, count = 0, unit = job.axes[0].length
    cdef Py_ssize_t parts = axis.out_stride // unit, covered = PY_SSIZE_T_MAX
    job.group = min(VECTOR // axis.out_stride, axis.length)
    for i in range(job.group):
        for part in range(parts):
            for byte in range(unit):
                places[count] = i * axis.stride + job.offsets[part] + byte
                count += 1
    job.windows = 0
    while True:
        start = covered
        for i in range(count):
            start = min(start, places[i])
        if start == covered or job.windows == MOST_WINDOWS:
            return start == covered and job.windows < job.group * parts
        job.starts[job.windows] = start
        memset(job.picks[job.windows], NO_PICK, VECTOR)
        for i in range(count):
            if places[i] < start + WINDOW:
                job.picks[job.windows][i], places[i] = places[i] - start, covered
        job.windows += 1


cdef inline void transpose_tile(
    int unit, const uint8_t* src, const Py_ssize_t* offsets, uint8_t* out, Py_ssize_t stride
) noexcept nogil:
    cdef line lines[16]
    cdef line mixed[16]
    cdef int i, _, side = 16 // unit
    for i in range(side):
        memcpy(&lines[i], src + offsets[i], 16)
    for _ in range(4 if unit == 1 else 3 if unit == 2 else 2 if unit == 4 else 1):
        for i in range(side):
            mixed[i] = zipped(lines[i // 2], lines[(i + side) // 2], unit, i % 2)
        for i in range(side):
            lines[i] = mixed[i]
    for i in range(side):
        memcpy(out + i * stride, &lines[i], 16)


cdef inline void transpose_by(
    int unit, const Job* job, const uint8_t* src, uint8_t* out
) noexcept nogil:
    cdef Axis axis = job.axes[job.along]
    cdef Py_ssize_t side = 16 // unit, width = axis.out_stride // unit, band, column, tile, x, y
    cdef Py_ssize_t tiles = (axis.length + side - 1) // side
    if axis.stride < 0:
        src += (axis.length - 1) * axis.stride
        out += (axis.length - 1) * axis.out_stride
        axis.out_stride *= -1
    # Four tiles use up the cache lines that they read. The last tiles overlap the ones before.
    for band in range((tiles + 3) // 4):
        for column in range((width + side - 1) // side):
            x = min(column * side, width - side)
            for tile in range(4 * band, min(4 * band + 4, tiles)):
                y = min(tile * side, axis.length - side)
                transpose_tile(
                    unit, src + y * unit, job.offsets + x, out + y * axis.out_stride + x * unit,
                    axis.out_stride
                )


cdef void transpose(const Job* job, const uint8_t* src, uint8_t* out) noexcept nogil:
    if job.axes[0].length == 1:
        transpose_by(1, job, src, out)
    elif job.axes[0].length == 2:
        transpose_by(2, job, src, out)
    elif job.axes[0].length == 4:
        transpose_by(4, job, src, out)
    else:
        transpose_by(8, job, src, out)


cdef void walk(const Job* job, int axis, const uint8_t* src, uint8_t* out) noexcept nogil:
    cdef Py_ssize_t i
    if axis == job.along:
        job.move(job, src, out)
        return
    for i in range(job.axes[axis].length):
        walk(job, axis - 1, src + i * job.axes[axis].stride, out + i * job.axes[axis].out_stride)


cdef void merge_axes(Job* job, cnp.ndarray src) noexcept:
    cdef Axis* inner = job.axes
    cdef Py_ssize_t length, stride
    cdef int i
    inner[0] = Axis(cnp.PyArray_ITEMSIZE(src), 1, 1)
    job.end = <uint8_t*>src.data + inner.length
    for i in range(src.ndim - 1, -1, -1):
        length, stride = src.shape[i], src.strides[i]
        job.end += max((length - 1) * stride, 0)
        if stride == inner.length * inner.stride:
            inner.length *= length
        elif length > 1:
            inner[1] = Axis(length, stride, inner.length * inner.out_stride)
            inner += 1
    if inner == job.axes:
        inner += 1
        inner[0] = Axis(1, 0, job.axes[0].length)
    job.rank = inner - job.axes + 1


cdef int choose_mover(Job* job) except -1:
    cdef Py_ssize_t unit = job.axes[0].length, count = 1, j, k
    cdef Axis axis
    cdef int i
    job.move, job.along = move_units, 1
    for i in range(2, job.rank):
        axis = job.axes[i]
        if axis.out_stride <= WIDEST_PIXEL:
            job.along = i
        elif unit in (1, 2, 4, 8) and axis.stride in (unit, -unit) and axis.length >= 16:
            job.move, job.along = transpose, i
            break
    job.offsets = <Py_ssize_t*>PyMem_Malloc(
        job.axes[job.along].out_stride // unit * sizeof(Py_ssize_t)
    )
    if not job.offsets:
        raise MemoryError
    job.offsets[0] = 0
    for i in range(1, job.along):
        for j in range(1, job.axes[i].length):
            for k in range(count):
                job.offsets[j * count + k] = job.offsets[k] + j * job.axes[i].stride
        count *= job.axes[i].length
    if SHUFFLES and job.axes[job.along].out_stride <= WIDEST_PIXEL and plan_shuffles(job):
        job.move = shuffle
    return 0


def copy_into(cnp.ndarray src not None, cnp.ndarray out not None):
    if not (
        cnp.PyArray_ISCARRAY(out) and cnp.PyArray_SAMESHAPE(src, out)
        and cnp.PyArray_EquivArrTypes(src, out) and cnp.PyArray_ISNUMBER(src)
    ):
        raise ValueError("expected an array of numbers, and a contiguous one like it")
    if cnp.PyArray_SIZE(src):
        move_all(src, <uint8_t*>out.data)


cdef move_all(cnp.ndarray src, uint8_t* out):
    cdef Job job
    merge_axes(&job, src)
    choose_mover(&job)
    cdef Released released = release_for(cnp.PyArray_NBYTES(src))
    walk(&job, job.rank - 1, <uint8_t*>src.data, out)
    reacquire(released)
    PyMem_Free(job.offsets)


def copied(cnp.ndarray array not None):
    if cnp.PyArray_IS_C_CONTIGUOUS(array) or not (
        cnp.PyArray_ISNUMBER(array) and cnp.PyArray_ISNOTSWAPPED(array)
    ):
        return cnp.PyArray_NewCopy(array, cnp.NPY_CORDER)
    cdef cnp.ndarray out = cnp.PyArray_EMPTY(array.ndim, array.shape, cnp.PyArray_TYPE(array), 0)
    move_all(array, <uint8_t*>out.data)
    return out


def dense(cnp.ndarray array not None):
    return array if cnp.PyArray_CHKFLAGS(array, cnp.NPY_ARRAY_CARRAY_RO) else copied(array)
