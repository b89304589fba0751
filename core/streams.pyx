"""Counter-based random streams: word n of a stream depends only on its key and on n."""

cimport cython
cimport numpy as cnp
from libc.math cimport M_PI, cos, exp, log, sqrt
from libc.stdint cimport int64_t, uint64_t

import numpy as np

cnp.import_array()

cdef uint64_t GOLDEN = 0x9E3779B97F4A7C15ULL


cdef inline uint64_t mix(uint64_t z) noexcept nogil:
    # The SplitMix64 finaliser (Steele, Lea and Flood, 2014).
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ULL
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL
    return z ^ (z >> 31)


cdef inline uint64_t child(uint64_t key, uint64_t salt) noexcept nogil:
    return mix(key ^ mix(salt + GOLDEN))


cdef inline double unit(uint64_t key, uint64_t n) noexcept nogil:
    """Draw n of a stream, uniform in [0, 1)."""
    return (mix(key + n * GOLDEN) >> 11) * (1.0 / 9007199254740992.0)


cdef inline int64_t between(double u, int64_t low, int64_t high) noexcept nogil:
    return low + <int64_t>(u * (high - low + 1))


@cython.final
@cython.freelist(16)
@cython.no_gc
cdef class Stream:
    """The draws of one op on one row."""

    def __init__(self, uint64_t key, tape=None):
        """A `tape` is called in place of each op's `_draw`, from this stream and its forks."""
        self.key, self.tape = key, tape

    def draw(self, op, *values):
        """Return an op's draw for these inputs. Every draw passes here, to be recorded."""
        return op._draw(*values, self) if self.tape is None else self.tape(op, values, self)

    cdef draw_for(self, op, value):
        return op._draw(value, self) if self.tape is None else self.draw(op, value)

    cdef double next(self) noexcept:
        self.count += 1
        return unit(self.key, self.count)

    cpdef Stream fork(self, uint64_t salt):
        """Return the independent stream named `salt`, whatever has been drawn from this one."""
        cdef Stream other = Stream.__new__(Stream)
        other.key, other.tape = child(self.key, salt), self.tape
        return other

    def spawn(self):
        """Return a new independent stream on each call."""
        self.count += 1
        return self.fork(~self.count)

    cpdef double uniform(self, double low=0.0, double high=1.0) noexcept:
        """Draw a float from `low` up to `high`."""
        return low + (high - low) * self.next()

    cpdef int64_t integer(self, int64_t low, int64_t high) noexcept:
        """Draw an integer from `low` to `high`, both included."""
        return between(self.next(), low, high)

    def chance(self, double probability):
        """Draw True with the given probability."""
        return self.next() < probability

    cpdef double normal(self, double mean=0.0, double deviation=1.0) noexcept:
        """Draw from a Gaussian, by the Box-Muller transform."""
        cdef double radius = sqrt(-2 * log(1 - self.next()))
        return mean + deviation * radius * cos(2 * M_PI * self.next())

    cdef double log_gamma(self, double shape) noexcept:
        """Draw the logarithm of a gamma variate (Marsaglia and Tsang, 2000)."""
        if shape < 1:
            return self.log_gamma(shape + 1) + log(1 - self.next()) / max(shape, 1e-300)
        cdef double x, cube, base = shape - 1.0 / 3
        while True:
            x = self.normal()
            cube = (1 + x / sqrt(9 * base)) ** 3
            if cube > 0 and log(1 - self.next()) < x * x / 2 + base * (1 - cube + log(cube)):
                return log(base * cube)

    def beta(self, double alpha):
        """Draw from Beta(alpha, alpha). Logarithms keep a small alpha from giving 0/0."""
        if not 0 < alpha < 1e15:
            raise ValueError("alpha must be above 0 and below 1e15")
        cdef double own = self.log_gamma(alpha)
        return 1 / (1 + exp(self.log_gamma(alpha) - own))

    def permutation(self, Py_ssize_t length):
        """Draw an order of 0 to `length` - 1, as an int64 array."""
        cdef cnp.npy_intp size = length
        cdef cnp.ndarray order = cnp.PyArray_EMPTY(1, &size, cnp.NPY_INT64, 0)
        cdef int64_t* slots = <int64_t*>cnp.PyArray_DATA(order)
        cdef int64_t i, j
        for i in range(length):
            slots[i] = i
            j = between(self.next(), 0, i)
            slots[i], slots[j] = slots[j], slots[i]
        return order

    def words(self, cnp.npy_intp count):
        """Draw `count` times 64 bits, as a uint64 array."""
        cdef cnp.ndarray out = cnp.PyArray_EMPTY(1, &count, cnp.NPY_UINT64, 0)
        cdef uint64_t* words = <uint64_t*>cnp.PyArray_DATA(out)
        cdef uint64_t start = self.key + self.count * GOLDEN
        cdef Py_ssize_t i
        for i in range(count):
            words[i] = mix(start + (i + 1) * GOLDEN)
        self.count += count
        return out

    def numpy(self):
        """Return a NumPy generator for bulk draws and other distributions; this is slower."""
        return np.random.Generator(np.random.Philox(key=self.spawn().key))

    def row_keys(self, const int64_t[:] indices, uint64_t first_position):
        """Return one key per row, from its index in the source and its position in the epoch."""
        keys = np.empty(indices.shape[0], np.uint64)
        cdef uint64_t[::1] out = keys
        cdef Py_ssize_t i
        for i in range(indices.shape[0]):
            out[i] = child(child(self.key, indices[i]), first_position + i)
        return keys


@cython.final
cdef class Streams:
    """The streams of many rows. Each draw is an array of what each row's `Stream` would draw."""

    cdef cnp.ndarray keys
    cdef const uint64_t* key
    cdef cnp.npy_intp rows
    cdef uint64_t count

    def __cinit__(self, keys):
        self.keys = cnp.PyArray_FROMANY(keys, cnp.NPY_UINT64, 1, 1, cnp.NPY_ARRAY_IN_ARRAY)
        self.key = <const uint64_t*>cnp.PyArray_DATA(self.keys)
        self.rows = cnp.PyArray_DIM(self.keys, 0)

    cdef inline cnp.ndarray empty(self, int kind):
        return cnp.PyArray_EMPTY(1, &self.rows, kind, 0)

    def split(self):
        """Return each row's own stream, from its start."""
        cdef list streams = [Stream.__new__(Stream) for _ in range(self.rows)]
        cdef Py_ssize_t i
        for i in range(self.rows):
            (<Stream>streams[i]).key = self.key[i]
        return streams

    def fork(self, uint64_t salt):
        cdef cnp.ndarray keys = self.empty(cnp.NPY_UINT64)
        cdef Py_ssize_t i
        for i in range(self.rows):
            (<uint64_t*>cnp.PyArray_DATA(keys))[i] = child(self.key[i], salt)
        return Streams(keys)

    def integer(self, int64_t low, int64_t high):
        cdef cnp.ndarray out = self.empty(cnp.NPY_INT64)
        cdef Py_ssize_t i
        self.count += 1
        for i in range(self.rows):
            (<int64_t*>cnp.PyArray_DATA(out))[i] = between(unit(self.key[i], self.count), low, high)
        return out

    def chance(self, double probability):
        cdef cnp.ndarray out = self.empty(cnp.NPY_BOOL)
        cdef Py_ssize_t i
        self.count += 1
        for i in range(self.rows):
            (<cnp.npy_bool*>cnp.PyArray_DATA(out))[i] = unit(self.key[i], self.count) < probability
        return out
