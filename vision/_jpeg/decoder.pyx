# sporeform: cpu-variants
"""Decode a window of a baseline JPEG: choose the MCUs, and take them through the four parts."""

cimport cython
cimport numpy as cnp
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.stdint cimport int16_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, malloc
from libc.string cimport memcpy, memset

from sporeform.vision._jpeg.intrinsics cimport EXACT_BUFFERS, HAS_VECTORS
from sporeform.vision._sources cimport Box, Decoder

cnp.import_array()

include "headers.pxi"
include "reconstruction.pxi"
include "entropy.pxi"
include "index.pxi"

cdef enum:
    BAND_BYTES = 262144  # samples are turned into pixels while they are still in the cache
    KEPT_BYTES = 16777216  # a larger buffer is freed after use
    # What is wanted from a row of MCUs. The lower luma blocks are `UPPER_LUMA << 1`.
    UPPER_LUMA = 1
    CHROMA = 4


cdef struct Buffer:
    void *start
    size_t size


cdef enum:  # the buffers
    DATA, STARTS, MARKS, WANTED, COEFFICIENTS, SAMPLES, SUMS, CHROMA_ROWS, LAST_ROW, BUFFERS


# One call's working memory. It is reused, because fresh pages cost as much as the decoding.
cdef struct Workspace:
    Machine machine
    Code codes[4]
    Step skips[2][2 * LOOKUP_SIZE]  # of the AC codes
    bint has_skips[4]
    Buffer buffers[<int>BUFFERS]
    Workspace *next_idle


cdef Workspace *idle = NULL  # guarded by the GIL


cdef struct Window:
    const Header *header
    Stream stream
    Index index
    Plane planes[3]
    int top, left, height, width
    const char *rows  # which are needed; NULL for all
    int first_column, end_column  # in MCUs
    uint8_t *wanted  # for each row of MCUs
    uint8_t *out


# MCUs from a seek point on, for one lane.
cdef struct Job:
    Lane lane
    Point point
    int first, skipped, count  # the first `skipped` of them only lead up to the window
    int16_t *blocks


cdef void *reserve(Workspace *work, int which, size_t size) except NULL nogil:
    cdef Buffer *buffer = &work.buffers[which]
    if buffer.size < size or (EXACT_BUFFERS and buffer.size != size):
        free(buffer.start)
        buffer.start = malloc(size)
        buffer.size = size if buffer.start else 0
        if not buffer.start:
            with gil:
                raise MemoryError
    return buffer.start


cdef Workspace *borrow_workspace() except NULL:
    global idle
    cdef Workspace *work = idle if idle else <Workspace *>calloc(1, sizeof(Workspace))
    if not work:
        raise MemoryError
    idle = work.next_idle
    return work


cdef void return_workspace(Workspace *work) noexcept:
    global idle
    cdef int i
    for i in range(BUFFERS):
        if work.buffers[i].size > KEPT_BYTES:
            free(work.buffers[i].start)
            work.buffers[i] = Buffer(NULL, 0)
    work.next_idle, idle = idle, work


cdef int open_scan(Window *window, Workspace *work, bint indexed) except -1 nogil:
    """Prepare the stream and the tables, and the index if there is none. Return 0 to decline."""
    cdef const Header *header = window.header
    cdef int i, table
    cdef bint worth_skips = True
    window.stream.data = <uint8_t *>reserve(work, DATA, header.scan_bytes + PADDING)
    window.stream.starts = <uint32_t *>reserve(work, STARTS, 4 * (header.intervals + 1))
    if not unstuff(header, &window.stream):
        return False
    for i in range(4):
        if header.has_huffman[i] and prepare_code(&work.codes[i], header.huffman[i], i < 2):
            work.has_skips[i] = False
            worth_skips = header.scan_bytes >= SKIPS_PAY_FROM
    if indexed:
        return True
    prepare_machine(&work.machine, header, work.codes, sizeof(uint32_t))
    for i in range(header.blocks if worth_skips else 0):
        table = header.ac_of[i]
        if not work.has_skips[table]:
            prepare_skips(work.skips[table - 2], &work.codes[table])
            work.has_skips[table] = True
        use_skips(&work.machine, i, work.skips[table - 2])
    cdef uint32_t *marks = <uint32_t *>reserve(work, MARKS, 4 * LANES * MAX_MARKS)
    return build_index(&window.index, header, &window.stream, &work.machine, marks)


cdef int choose_mcus(Window *window, Workspace *work) except -1 nogil:
    """Find the MCUs that the window needs, with the neighbours that upsampling reads."""
    cdef const Header *header = window.header
    cdef int i, y, dx = header.shift_x, dy = header.shift_y
    cdef int mcus_high = header.mcus // header.mcus_wide
    window.first_column = max(window.left - dx, 0) >> 3 + dx
    window.end_column = (min(window.left + window.width + dx, header.width) - 1 >> 3 + dx) + 1
    window.wanted = <uint8_t *>reserve(work, WANTED, mcus_high)
    memset(window.wanted, 0, mcus_high)
    for i in range(window.height):
        if window.rows and not window.rows[i]:
            continue
        y = window.top + i
        window.wanted[y >> 3 + dy] |= UPPER_LUMA << (y >> 3 & dy)
        window.wanted[max(y - dy, 0) >> 3 + dy] |= CHROMA
        window.wanted[min(y + dy, header.height - 1) >> 3 + dy] |= CHROMA
    return 0


cdef int prepare_planes(Window *window, Workspace *work) except -1 nogil:
    """Make room for a band of samples, and return how many rows of MCUs it holds."""
    cdef const Header *header = window.header
    cdef int c, dx, dy, ring = 2, columns = window.end_column - window.first_column
    cdef Py_ssize_t row_bytes = 64 * header.blocks * columns
    while 2 * ring * row_bytes <= BAND_BYTES:
        ring *= 2
    # Upsampling reads one sample before a row, and whole runs after it.
    cdef uint8_t *samples = <uint8_t *>reserve(work, SAMPLES, ring * row_bytes + 3 * RUN) + RUN
    cdef Plane *plane
    for c in range(header.components):
        dx, dy = 0 if c else header.shift_x, 0 if c else header.shift_y
        plane = &window.planes[c]
        plane.samples, plane.left = samples, window.first_column << 3 + dx
        plane.stride, plane.mask = columns << 3 + dx, (ring << 3 + dy) - 1
        set_quantizer(plane, header.quantizers[c])
        samples += plane.stride * (plane.mask + 1)
    return ring


cdef bint start_job(Job *job, const Window *window, int *next_mcu, int end_row) noexcept nogil:
    """Start on the first wanted MCU from `next_mcu` on. Return False if none is above `end_row`."""
    cdef int wide = window.header.mcus_wide, row = next_mcu[0] // wide, column = next_mcu[0] % wide
    cdef int end
    while row < end_row and (column >= window.end_column or not window.wanted[row]):
        row, column = row + 1, 0
    if row >= end_row:
        return False
    cdef int mcu = row * wide + max(column, window.first_column)
    job.first = seek(&job.point, window.header, &window.stream, &window.index, mcu, &end)
    next_mcu[0] = end = min(end, end_row * wide)
    # Stop after the last wanted MCU before the next seek point.
    row = (end - 1 - window.first_column) // wide
    while not window.wanted[row]:
        row -= 1
    job.skipped = mcu - job.first
    job.count = min(end, row * wide + window.end_column) - job.first
    cdef size_t size = 128 * job.count * window.header.blocks
    memset(job.blocks, 0, size)
    job.lane = Lane(1, job.point.position, 0, <char *>job.blocks, <size_t>job.blocks + size)
    return True


cdef bint finish_job(const Job *job, const Window *window) noexcept nogil:
    """Add up the DC differences, and turn the wanted blocks into samples."""
    cdef const Header *header = window.header
    cdef int16_t *sources[4 * MAX_SPACING + PARTS]
    cdef uint8_t *targets[4 * MAX_SPACING + PARTS]
    cdef int16_t *block
    cdef const Plane *plane
    cdef int c, mcu, row, column, x, y, dx, dy, dc, count, wanted, i, offset = 0
    for c in range(header.components):
        dx, dy = 0 if c else header.shift_x, 0 if c else header.shift_y
        plane = &window.planes[c]
        dc, count = job.point.dc[c], 0
        row, column = job.first // header.mcus_wide, job.first % header.mcus_wide
        for mcu in range(job.count):
            wanted = 0
            if mcu >= job.skipped and window.first_column <= column < window.end_column:
                wanted = window.wanted[row]
            block = job.blocks + 64 * (mcu * header.blocks + offset)
            for i in range(1 << dx + dy):
                dc += block[0]
                block[0] = <int16_t>dc
                y, x = 8 * ((row << dy) + (i >> 1)), 8 * ((column << dx) + (i & 1))
                if wanted & (CHROMA if c else UPPER_LUMA << (i >> 1)):
                    sources[count] = block
                    targets[count] = sample_at(plane, y, x)
                    count += 1
                block += 64
            column += 1
            if column == header.mcus_wide:
                row, column = row + 1, 0
        if count and not inverse_dct(plane, sources, targets, count):
            return False
        offset += 1 << dx + dy
    return True


cdef int decode_band(const Window *window, Workspace *work, int row, int end_row) except -1 nogil:
    """Fill the planes for some rows of MCUs. Return 0 to decline."""
    cdef const Header *header = window.header
    cdef Job jobs[LANES]
    cdef Lane *lanes[LANES]
    cdef size_t each = 64 * (window.index.spacing * header.blocks + 2)
    cdef int16_t *blocks = <int16_t *>reserve(work, COEFFICIENTS, 2 * LANES * each + 64)
    cdef int i, active = 0, next_mcu = row * header.mcus_wide
    blocks += (-<size_t>blocks & 63) // 2
    for i in range(LANES):
        jobs[active].blocks = blocks + i * each
        active += start_job(&jobs[active], window, &next_mcu, end_row)
    while active:
        for i in range(LANES):
            lanes[i] = &jobs[i if i < active else 0].lane
        if not decode_lanes(
            lanes, &work.machine, window.stream.data, window.stream.starts[header.intervals]
        ):
            return False
        for i in reversed(range(active)):
            if <size_t>jobs[i].lane.out >= jobs[i].lane.stop:
                if not finish_job(&jobs[i], window):
                    return False
                if not start_job(&jobs[i], window, &next_mcu, end_row):
                    active -= 1
                    jobs[i] = jobs[active]
    return True


cdef int write_row(const Window *window, Workspace *work, Py_ssize_t nth) except -1 nogil:
    cdef int c, y = window.top + nth, left = window.left, width = window.width
    cdef Py_ssize_t room = whole_runs(width) + 2 * RUN
    cdef const uint8_t *luma = sample_at(&window.planes[0], y, left)
    cdef const uint8_t *chroma[2]
    cdef uint16_t *sums = <uint16_t *>reserve(work, SUMS, 2 * room)
    cdef uint8_t *upsampled = <uint8_t *>reserve(work, CHROMA_ROWS, 2 * room)
    cdef uint8_t *target = window.out + 3 * nth * width
    # Whole runs spill into the rows below, which are written later. The last rows have none.
    cdef bint spills = whole_runs(width) > (window.height - nth) * width
    cdef uint8_t *out = <uint8_t *>reserve(work, LAST_ROW, 3 * room) if spills else target
    if window.header.components == 1:
        interleave(luma, luma, luma, out, whole_runs(width))
    else:
        for c in range(2):
            chroma[c] = upsample(
                window.header, &window.planes[1 + c], y, left, width, sums, upsampled + c * room
            )
        convert_colors(luma, chroma[0], chroma[1], out, width)
    if spills:
        memcpy(target, out, 3 * width)
    return 0


cdef int decode_window(Window *window, Workspace *work) except -1 nogil:
    """Write the pixels, band by band. Return 0 to decline."""
    cdef const Header *header = window.header
    cdef int dy = header.shift_y, bottom = header.height - 1, done = 0, end_row
    cdef int row = max(window.top - dy, 0) >> 3 + dy
    choose_mcus(window, work)
    prepare_machine(&work.machine, header, work.codes, 64 * sizeof(int16_t))
    # Upsampling reads the last row of the band before, so that one stays.
    cdef int band = prepare_planes(window, work) - dy
    while done < window.height:
        end_row = min(row + band, header.mcus // header.mcus_wide)
        if not decode_band(window, work, row, end_row):
            return False
        while done < window.height and min(window.top + done + dy, bottom) >> 3 + dy < end_row:
            if not window.rows or window.rows[done]:
                write_row(window, work, done)
            done += 1
        row = end_row
    return True


@cython.final
cdef class Jpeg(Decoder):
    """A file whose headers this decoder accepts. `parse` makes one."""

    cdef readonly cnp.ndarray data
    cdef readonly bytes index
    cdef Header header
    cdef Index layout
    cdef bint is_indexed, is_declined
    cdef object keep

    @property
    def height(self):
        return self.header.height

    @property
    def width(self):
        return self.header.width

    @property
    def is_grey(self):
        return self.header.components == 1

    def use_index(self, bytes index, Py_ssize_t index_bytes, keep=None):
        plan_index(&self.layout, &self.header, index_bytes)
        cdef Py_ssize_t size = self.layout.count * sizeof(uint64_t)
        self.is_indexed, self.keep = index is not None, keep
        self.index = index if self.is_indexed else PyBytes_FromStringAndSize(NULL, size)
        self.layout.points = <uint64_t *>PyBytes_AS_STRING(self.index)
        self.is_declined = len(self.index) != size
        return self

    cdef bint holds(self, Box box) noexcept:
        return (
            0 <= box.top and 0 < box.height <= self.header.height - box.top
            and 0 <= box.left and 0 < box.width <= self.header.width - box.left
        )

    cdef void *borrow(self) except NULL:
        return borrow_workspace()

    cdef void give_back(self, void *work) noexcept:
        return_workspace(<Workspace *>work)

    cdef int fill(self, void *work, Box box, const char *rows, uint8_t *out) except -1 nogil:
        cdef Window window
        window.header, window.index, window.rows, window.out = &self.header, self.layout, rows, out
        window.top, window.left, window.height, window.width = (
            box.top, box.left, box.height, box.width
        )
        self.is_declined = self.is_declined or not (
            open_scan(&window, <Workspace *>work, self.is_indexed)
            and decode_window(&window, <Workspace *>work)
        )
        self.is_indexed = True
        return not self.is_declined

    cdef finish(self):
        keep, self.keep = self.keep, None
        if keep is not None:
            keep(self.index)


def parse(cnp.ndarray data not None):
    """Return a `Jpeg` for a file's bytes, or None if the file is left to the library."""
    if not cnp.PyArray_IS_C_CONTIGUOUS(data):
        raise ValueError("expected a contiguous array")
    if not HAS_VECTORS:
        return None
    cdef Jpeg jpeg = Jpeg.__new__(Jpeg)
    # Until `use_index`, there is nowhere to build one.
    jpeg.data, jpeg.is_declined = data, True
    if read_header(&jpeg.header, <const uint8_t *>data.data, cnp.PyArray_NBYTES(data)):
        return jpeg
