# sporeform: cpu-variants
"""The short-time Fourier transform and its inverse, a vector of frames at a time."""

cimport cython
cimport numpy as cnp
from libc.stdint cimport int32_t
from libc.string cimport memset

from sporeform.audio._bands cimport Bank, bank_of, weigh
from sporeform.audio._buffers cimport aligned, data, extent, precision, require, scratch, size
from sporeform.audio._elementary cimport raised
from sporeform.audio._fft cimport MAX_RADIX, Plan, transform, untangle
from sporeform.audio._signal cimport Signal, load_frames, signal
from sporeform.audio._simd cimport (
    MAX_LANES, at, flush_denormals, full, get, if_below, lanes, load, load_pairs, prefetch, put,
    restore, round_up, sample_bytes, spread, store, store_pairs, transpose, vd, vec, vf,
)

cnp.import_array()

LARGEST_RADIX = MAX_RADIX

cdef struct Frames:
    Plan plan
    Py_ssize_t length, hop, room
    const void* window
    # The roots of unity for `untangle`, and where each bin lies after a transform.
    const void* roots
    const int32_t* place

# Frame t of each row starts at sample `start + t * hop`.
cdef struct Grid:
    Py_ssize_t rows, bins, frames, start


cdef void spectra(const Frames* f, vec* work, vec* spare) noexcept nogil:
    """Turn frames into bins 0 to length / 2, each at its `place`."""
    cdef const vec* window = <const vec*>f.window
    cdef Py_ssize_t k, half = f.length // 2
    if f.length % 2:
        for k in range(f.length - 1, -1, -1):
            work[2 * k] = work[k] * spread(window, k)
            work[2 * k + 1] = full(work, 0)
        transform(&f.plan, work, spare)
        return
    for k in range(f.length):
        work[k] = work[k] * (spread(window, k) * full(work, 0.5))
    transform(&f.plan, work, spare)
    work[2 * half] = work[0]
    work[2 * half + 1] = work[1]
    for k in range(half // 2 + 1):
        untangle(work + 2 * f.place[k], work + 2 * f.place[half - k], <const vec*>f.roots, k)


cdef inline void store_bins(
    const Frames* f, Grid grid, const vec* work, vec* out, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t k
    cdef const vec* x
    for k in range(grid.bins):
        x = work + 2 * f.place[min(k, f.length - k)]
        prefetch(out + 3)
        prefetch(out + 4)
        store_pairs(out, x[0], x[1] if 2 * k <= f.length else -x[1], count)
        out = at(out, 2 * grid.frames)


cdef inline void store_powers(
    const Frames* f, Grid grid, const Bank* bank, const vec* powers, vec* out, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(grid.bins):
        prefetch(out + 2)
        if bank.filters:
            store(out, weigh(bank, k, powers, lanes(out), lanes(out)), count)
        else:
            store(out, powers[min(k, f.length - k)], count)
        out = at(out, grid.frames)


cdef void analyse_rows(
    const Frames* f, const Signal* src, Grid grid, double power, const Bank* bank,
    vec* out, vec* work,
) noexcept nogil:
    """Frames fill the lanes across the ends of rows, so that short clips waste none."""
    cdef vec* spare = work + f.room
    cdef vec* x
    cdef Py_ssize_t tile, lane, row = 0, t = 0, k, count, width = lanes(out)
    cdef unsigned mode = flush_denormals()
    for tile in range(round_up(grid.rows * grid.frames, width) // width):
        load_frames(src, tile * width, grid.frames, grid.start, f.hop, f.length, work, spare)
        spectra(f, work, spare)
        for k in range(f.length // 2 + 1 if power else 0):
            x = work + 2 * f.place[k]
            spare[k] = raised(x[0] * x[0] + x[1] * x[1], power / 2)
        lane = 0
        while lane < width and row < grid.rows:
            count, k = min(width - lane, grid.frames - t), row * grid.bins * grid.frames + t
            if power:
                store_powers(f, grid, bank, at(spare, lane), at(out, k), count)
            else:
                store_bins(f, grid, at(work, lane), at(out, 2 * k), count)
            lane += count
            t += count
            if t == grid.frames:
                row, t = row + 1, 0
    restore(mode)


cdef void waveforms(const Frames* f, vec* work, vec* out) noexcept nogil:
    """Turn conjugated bins 0 to length / 2 into windowed frames, times their length."""
    cdef const vec* window = <const vec*>f.window
    cdef Py_ssize_t k, half = f.length // 2
    work[1] = full(work, 0)
    if f.length % 2:
        for k in range(1, half + 1):
            work[2 * (f.length - k)] = work[2 * k]
            work[2 * (f.length - k) + 1] = -work[2 * k + 1]
        transform(&f.plan, work, out)
        for k in range(f.length):
            out[k] = work[2 * f.place[k]] * spread(window, k)
        return
    work[2 * half + 1] = full(work, 0)
    for k in range(half // 2 + 1):
        untangle(work + 2 * k, work + 2 * (half - k), <const vec*>f.roots, k)
    transform(&f.plan, work, out)
    for k in range(half):
        out[2 * k] = work[2 * f.place[k]] * spread(window, 2 * k)
        out[2 * k + 1] = -work[2 * f.place[k] + 1] * spread(window, 2 * k + 1)


cdef void overlap_add(
    const Frames* f, vec* frames, Py_ssize_t count, Py_ssize_t start, vec* out, Py_ssize_t length
) noexcept nogil:
    """Add the frames in the first `count` lanes to `out`, in order, as far as they lie in it."""
    cdef Py_ssize_t lane, i, j, first, width = lanes(out)
    cdef Py_ssize_t squares = round_up(f.length, width) // width
    for i in range(squares):
        transpose(frames + i * width, frames + i * width)
    for lane in range(min(count, width)):
        for i in range(squares):
            first = start + lane * f.hop + i * width
            if 0 <= first <= length - width and (i + 1) * width <= f.length:
                at(out, first)[0] = at(out, first)[0] + frames[i * width + lane]
                continue
            for j in range(max(-first, 0), min(width, f.length - i * width, length - first)):
                put(out, first + j, get(out, first + j) + get(frames + i * width + lane, j))


cdef void level(
    const Frames* f, Grid grid, Py_ssize_t first_hop, Py_ssize_t last_hop,
    vec* out, Py_ssize_t length, vec* gains,
) noexcept nogil:
    """Divide these hops of `out` by the frame length and the overlapping windows' energy."""
    cdef const vec* window = <const vec*>f.window
    cdef Py_ssize_t hop, i, j, start, count, width = lanes(out), span = min(f.hop, f.length)
    cdef Py_ssize_t low, high, known_low = -1, known_high = -1
    cdef vec energy, part, one = full(out, 1)
    for hop in range(first_hop, last_hop):
        # Parts `low` to `high` of the window fall on this hop. Only near the ends does that vary.
        low, high = max(hop - grid.frames + 1, 0), min(hop, (f.length - 1) // f.hop)
        if low != known_low or high != known_high:
            known_low, known_high = low, high
            for i in range(round_up(span, width) // width):
                energy = full(out, 0)
                for j in range(low, high + 1):
                    part = load(at(window, j * f.hop) + i, f.length - j * f.hop - i * width)
                    energy = energy + part * part
                gains[i] = one / (if_below(full(out, 0), energy, energy, one) * full(out, f.length))
        start = grid.start + hop * f.hop
        i, count = max(-start, 0), min(span, length - start)
        while i + width <= count:
            at(out, start + i)[0] = at(out, start + i)[0] * at(gains, i)[0]
            i += width
        for j in range(i, count):
            put(out, start + j, get(out, start + j) * get(gains, j))


cdef void synthesise_rows(
    const Frames* f, const vec* src, Grid grid, vec* out, Py_ssize_t length, vec* work
) noexcept nogil:
    cdef vec* spare = work + f.room
    cdef const vec* source
    cdef Py_ssize_t row, tile, t, k, left, cleared, reach, width = lanes(out)
    cdef Py_ssize_t hops = grid.frames + (f.length - 1) // f.hop
    cdef unsigned mode = flush_denormals()
    memset(spare, 0, f.room * sizeof(vec))
    for row in range(grid.rows):
        cleared = 0
        for tile in range(round_up(grid.frames, width) // width):
            t = tile * width
            left = grid.frames - t
            for k in range(f.length // 2 + 1):
                source = at(src, 2 * ((row * grid.bins + k) * grid.frames + t))
                prefetch(source + 3)
                prefetch(source + 4)
                load_pairs(source, left, work + 2 * k, work + 2 * k + 1)
                work[2 * k + 1] = -work[2 * k + 1]
            waveforms(f, work, spare)
            reach = length if left <= width else grid.start + (t + width) * f.hop + f.length
            reach = max(min(reach, length), cleared)
            memset(at(out, cleared), 0, (reach - cleared) * sample_bytes(out))
            cleared = reach
            overlap_add(f, spare, left, grid.start + t * f.hop, out, length)
            level(f, grid, t, hops if left <= width else t + width, out, length, work)
        out = at(out, length)
    restore(mode)


@cython.final
cdef class Transform:
    """Windowed transforms of one length and precision, from the tables of `_stft.fft_tables`."""

    cdef Frames f
    cdef int kind
    cdef tuple tables

    def __cinit__(self, window, Py_ssize_t hop, radices, scrambled, place, roots, real, bluestein):
        cdef Plan* plan = &self.f.plan
        cdef Py_ssize_t k, product = 1, length = size(window), padded = size(scrambled)
        cdef Py_ssize_t points = length if length % 2 else length // 2, count = size(radices)
        cdef int kind = precision(window)
        self.kind, self.tables = kind, (window, radices, scrambled, place, roots, real, bluestein)
        self.f.length, self.f.hop, self.f.room = length, hop, round_up(2 * padded + 2, MAX_LANES)
        self.f.window = data(window, kind, length)
        self.f.roots = data(real, kind, 2 * (length // 4 + 1))
        self.f.place = <const int32_t*>data(place, cnp.NPY_INT32, points + 1)
        plan.points, plan.padded = points, padded
        plan.radices = <const int32_t*>data(radices, cnp.NPY_INT32, count)
        plan.scrambled = <const int32_t*>data(scrambled, cnp.NPY_INT32, padded)
        plan.roots = data(roots, kind, 2 * padded)
        if padded != points:
            plan.chirp = data(bluestein[0], kind, 2 * points)
            plan.response = data(bluestein[1], kind, 2 * padded)
        require(hop > 0 and 0 < points <= padded and count > 0 and plan.radices[count - 1] == 0)
        for k in range(count - 1):
            product *= plan.radices[k]
            require(2 <= plan.radices[k] <= MAX_RADIX and product <= padded)
        require(product == padded)
        for k in range(padded):
            require(0 <= plan.scrambled[k] < padded)
        for k in range(points + 1):
            require(0 <= self.f.place[k] <= points)

    def analyse(
        self, src, out, Py_ssize_t start, Py_ssize_t zeros, int border, double power,
        bands=None, weights=None,
    ):
        """Fill `out` with magnitudes to a power, their sums in a bank, or for power 0 the bins."""
        cdef Signal rows = signal(src, zeros, border)
        cdef int pairs = power == 0
        cdef Grid grid = Grid(rows.rows, extent(out, 2 + pairs), extent(out, 1 + pairs), start)
        cdef Bank bank = Bank(0, NULL, NULL)
        if bands is not None:
            bank = bank_of(bands, weights, self.kind, self.f.length // 2 + 1)
            require(not pairs and grid.bins == bank.filters)
        else:
            require(grid.bins <= self.f.length)
        require(precision(src) == self.kind)
        cdef void* target = data(out, self.kind, grid.rows * grid.bins * grid.frames << pairs)
        memory = scratch(2 * self.f.room)
        cdef void* work = aligned(memory)
        with nogil:
            if self.kind == cnp.NPY_FLOAT:
                analyse_rows(&self.f, &rows, grid, power, &bank, <vf*>target, <vf*>work)
            else:
                analyse_rows(&self.f, &rows, grid, power, &bank, <vd*>target, <vd*>work)

    def synthesise(self, src, out, Py_ssize_t start):
        """Fill `out` with the waveforms whose frames are closest to the complex bins in `src`."""
        cdef Py_ssize_t length = extent(out, 1)
        cdef Grid grid = Grid(size(out) // length, extent(src, 3), extent(src, 2), start)
        require(grid.bins > self.f.length // 2)
        cdef void* source = data(src, self.kind, grid.rows * grid.bins * grid.frames * 2)
        cdef void* target = data(out, self.kind, size(out))
        memory = scratch(2 * self.f.room)
        cdef void* work = aligned(memory)
        with nogil:
            if self.kind == cnp.NPY_FLOAT:
                synthesise_rows(&self.f, <vf*>source, grid, <vf*>target, length, <vf*>work)
            else:
                synthesise_rows(&self.f, <vd*>source, grid, <vd*>target, length, <vd*>work)
