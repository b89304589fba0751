"""Vectors of float32 or float64, as wide as the CPU variant allows.

Cython sees them as scalars and passes their arithmetic on to C. A `vec*` may point at any sample:
indexing it steps by whole vectors, and `at` steps by samples. No kernel adds across lanes, so
results do not depend on the width.
"""

cdef extern from *:
    """
    #if defined(__SSE2__)
    #include <immintrin.h>
    #define SF_FLUSH() ({ unsigned mode = _mm_getcsr(); _mm_setcsr(mode | 0x8040); mode; })
    #define SF_RESTORE(mode) _mm_setcsr(mode)
    #else
    #define SF_FLUSH() 0u
    #define SF_RESTORE(mode) ((void)(mode))
    #endif

    #define SF_1(f, n, k) f(0, n, k)
    #define SF_2(f, n, k) SF_1(f, n, k), f(1, n, k)
    #define SF_4(f, n, k) SF_2(f, n, k), f(2, n, k), f(3, n, k)
    #define SF_8(f, n, k) SF_4(f, n, k), f(4, n, k), f(5, n, k), f(6, n, k), f(7, n, k)
    #define SF_16(f, n, k) SF_8(f, n, k), f(8, n, k), f(9, n, k), f(10, n, k), f(11, n, k), \\
        f(12, n, k), f(13, n, k), f(14, n, k), f(15, n, k)
    #if defined(__AVX512F__)
    #define SF_BYTES 64
    #define SF_EACH_F(f, k) SF_16(f, 16, k)
    #define SF_EACH_D(f, k) SF_8(f, 8, k)
    #define SF_X86(name) _mm512_##name
    #elif defined(__AVX2__)
    #define SF_BYTES 32
    #define SF_EACH_F(f, k) SF_8(f, 8, k)
    #define SF_EACH_D(f, k) SF_4(f, 4, k)
    #define SF_X86(name) _mm256_##name
    #else
    #define SF_BYTES 16
    #define SF_EACH_F(f, k) SF_4(f, 4, k)
    #define SF_EACH_D(f, k) SF_2(f, 2, k)
    #define SF_X86(name) _mm_##name
    #endif
    typedef float sf_vf __attribute__((vector_size(SF_BYTES), aligned(4), may_alias));
    typedef double sf_vd __attribute__((vector_size(SF_BYTES), aligned(4), may_alias));
    typedef int sf_vi __attribute__((vector_size(SF_BYTES)));
    typedef long long sf_vl __attribute__((vector_size(SF_BYTES)));

    #define SF_INTS(a) __typeof__(_Generic((a)[0], float: (sf_vi){0}, double: (sf_vl){0}))
    #define SF_BITS(a) ((SF_INTS(a))(a))
    #define SF_AS(a, bits) ((__typeof__(a))(bits))
    #define SF_LIKE(a, value) ((__typeof__((a)[0]))(value) - (__typeof__(a)){0})
    #define SF_LESS(a, b) ((SF_INTS(a))((a) < (b)))
    #define SF_BELOW(a, b, x, y) \\
        SF_AS(a, (SF_LESS(a, b) & SF_BITS(x)) | (~SF_LESS(a, b) & SF_BITS(y)))
    #define SF_AND(a, b) SF_AS(a, SF_BITS(a) & SF_BITS(b))
    #define SF_XOR(a, b) SF_AS(a, SF_BITS(a) ^ SF_BITS(b))
    #define SF_SHIFT(a, n) SF_AS(a, (n) > 0 ? SF_BITS(a) << ((n) & 63) : SF_BITS(a) >> (-(n) & 63))
    #define SF_TRUNCATE(a) SF_AS(a, __builtin_convertvector(a, SF_INTS(a)))

    #if defined(__AVX512F__)
    #define SF_MASK(n) ((__mmask16)((1u << (n) / 4) - 1))
    #define SF_READ(v, p, n) (*(v) = SF_AS(*(v), _mm512_maskz_loadu_ps(SF_MASK(n), p)))
    #define SF_WRITE(p, v, n) _mm512_mask_storeu_ps(p, SF_MASK(n), (__m512)*(v))
    #elif defined(__AVX2__)
    #define SF_MASK(n) ((__m256i)((sf_vi){0, 4, 8, 12, 16, 20, 24, 28} < (int)(n)))
    #define SF_READ(v, p, n) (*(v) = SF_AS(*(v), _mm256_maskload_ps((float*)(p), SF_MASK(n))))
    #define SF_WRITE(p, v, n) _mm256_maskstore_ps((float*)(p), SF_MASK(n), (__m256)*(v))
    #else
    #define SF_READ __builtin_memcpy
    #define SF_WRITE __builtin_memcpy
    #endif

    #if defined(__clang__)
    #define SF_SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
    #else
    #define SF_SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (SF_INTS(a)){__VA_ARGS__})
    #endif
    #define SF_ZIP(i, n, k) (i / 2 + i % 2 * n + k * n / 2)
    #define SF_UNZIP(i, n, k) (2 * i + k)
    #define SF_PICK(each, f, a, b, k) \\
        ((k) ? SF_SHUFFLE(a, b, each(f, 1)) : SF_SHUFFLE(a, b, each(f, 0)))
    #define SF_ZIP_F(a, b, k) SF_PICK(SF_EACH_F, SF_ZIP, a, b, k)
    #define SF_ZIP_D(a, b, k) SF_PICK(SF_EACH_D, SF_ZIP, a, b, k)
    #define SF_UNZIP_F(a, b, k) SF_PICK(SF_EACH_F, SF_UNZIP, a, b, k)
    #define SF_UNZIP_D(a, b, k) SF_PICK(SF_EACH_D, SF_UNZIP, a, b, k)

    #if defined(__SSE2__)
    #define SF_SQRT_F SF_X86(sqrt_ps)
    #define SF_SQRT_D SF_X86(sqrt_pd)
    #define SF_MAX_F SF_X86(max_ps)
    #define SF_MAX_D SF_X86(max_pd)
    #define SF_MIN_F SF_X86(min_ps)
    #define SF_MIN_D SF_X86(min_pd)
    #else
    #define SF_ROOT(i, n, a) __builtin_sqrt((a)[i])
    #define SF_SQRT_F(a) ((sf_vf){SF_EACH_F(SF_ROOT, a)})
    #define SF_SQRT_D(a) ((sf_vd){SF_EACH_D(SF_ROOT, a)})
    #define SF_MAX_F(a, b) SF_BELOW(b, a, a, b)
    #define SF_MIN_F(a, b) SF_BELOW(a, b, a, b)
    #define SF_MAX_D SF_MAX_F
    #define SF_MIN_D SF_MIN_F
    #endif
    """
    ctypedef float vf "sf_vf"
    ctypedef double vd "sf_vd"
    enum: VECTOR_BYTES "SF_BYTES"

cdef extern from * nogil:
    # Treat denormal numbers as zero on this thread, until `restore` is given the result.
    unsigned flush_denormals "SF_FLUSH"()
    void restore "SF_RESTORE"(unsigned)
    void prefetch "__builtin_prefetch"(const void*)
    # Copy the first bytes of a vector.
    void SF_READ(void*, const void*, Py_ssize_t)
    void SF_WRITE(void*, const void*, Py_ssize_t)
    # These macros take either kind of vector; the functions below give them their types.
    double SF_LIKE(double, double)
    double SF_BELOW(double, double, double, double)
    double SF_AND(double, double)
    double SF_XOR(double, double)
    double SF_SHIFT(double, int)
    vf truncated_to_int32 "SF_TRUNCATE"(vf)
    vf SF_ZIP_F(vf, vf, int)
    vd SF_ZIP_D(vd, vd, int)
    vf SF_UNZIP_F(vf, vf, int)
    vd SF_UNZIP_D(vd, vd, int)
    vf SF_SQRT_F(vf)
    vd SF_SQRT_D(vd)
    vf SF_MAX_F(vf, vf)
    vd SF_MAX_D(vd, vd)
    vf SF_MIN_F(vf, vf)
    vd SF_MIN_D(vd, vd)

ctypedef fused vec:
    vf
    vd

ctypedef fused real:
    float
    double

cdef enum:
    MAX_LANES = 16


cdef inline Py_ssize_t sample_bytes(const vec* p) noexcept nogil:
    return 4 if vec is vf else 8


cdef inline Py_ssize_t lanes(const vec* p) noexcept nogil:
    return VECTOR_BYTES // (4 if vec is vf else 8)


cdef inline Py_ssize_t round_up(Py_ssize_t count, Py_ssize_t unit) noexcept nogil:
    return (count + unit - 1) // unit * unit


cdef inline Py_ssize_t until_aligned(const vec* p) noexcept nogil:
    """The samples before the next aligned vector. One that straddles two lines costs double."""
    return <Py_ssize_t>(-<size_t>p % VECTOR_BYTES) // sample_bytes(p)


cdef inline vec* at(const vec* p, Py_ssize_t i) noexcept nogil:
    return <vec*>(<char*>p + i * (4 if vec is vf else 8))


cdef inline double get(const vec* p, Py_ssize_t i) noexcept nogil:
    if vec is vf:
        return (<const float*>p)[i]
    else:
        return (<const double*>p)[i]


cdef inline void put(vec* p, Py_ssize_t i, double value) noexcept nogil:
    if vec is vf:
        (<float*>p)[i] = <float>value
    else:
        (<double*>p)[i] = value


cdef inline vec like(vec kind, double value) noexcept nogil:
    """`value` in every lane of a vector of the same type as `kind`."""
    return SF_LIKE(kind, value)


cdef inline vec full(const vec* kind, double value) noexcept nogil:
    return SF_LIKE(kind[0], value)


cdef inline vec spread(const vec* p, Py_ssize_t i) noexcept nogil:
    """Sample `i` in every lane."""
    return SF_LIKE(p[0], get(p, i))


cdef inline vec load(const vec* p, Py_ssize_t count) noexcept nogil:
    """Read a vector, of which only `count` samples need exist; the rest are zero."""
    if count >= lanes(p):
        return p[0]
    cdef vec part = full(p, 0)
    if count > 0:
        SF_READ(&part, p, count * sample_bytes(p))
    return part


cdef inline void store(vec* p, vec value, Py_ssize_t count) noexcept nogil:
    """Write at most `count` samples."""
    cdef vec part
    if count >= lanes(p):
        p[0] = value
    elif count > 0:
        part = value
        SF_WRITE(p, &part, count * sample_bytes(p))


cdef inline vec if_below(vec a, vec b, vec then, vec otherwise) noexcept nogil:
    return SF_BELOW(a, b, then, otherwise)


cdef inline vec bits_and(vec a, vec b) noexcept nogil:
    return SF_AND(a, b)


cdef inline vec bits_xor(vec a, vec b) noexcept nogil:
    return SF_XOR(a, b)


cdef inline vec bits_left(vec a, int count) noexcept nogil:
    """Shift each lane's bits; a negative count shifts right."""
    return SF_SHIFT(a, count)


cdef inline vec root(vec a) noexcept nogil:
    if vec is vf:
        return SF_SQRT_F(a)
    else:
        return SF_SQRT_D(a)


cdef inline vec at_least(vec a, vec low) noexcept nogil:
    """The larger of the two. If either is NaN, the result is `a`."""
    if vec is vf:
        return SF_MAX_F(low, a)
    else:
        return SF_MAX_D(low, a)


cdef inline vec at_most(vec a, vec high) noexcept nogil:
    if vec is vf:
        return SF_MIN_F(high, a)
    else:
        return SF_MIN_D(high, a)


cdef inline vec zipped(vec a, vec b, int half) noexcept nogil:
    """The first or second half of a0 b0 a1 b1 ..."""
    if vec is vf:
        return SF_ZIP_F(a, b, half)
    else:
        return SF_ZIP_D(a, b, half)


cdef inline vec unzipped(vec a, vec b, int odd) noexcept nogil:
    """The even or odd samples of `a` followed by `b`."""
    if vec is vf:
        return SF_UNZIP_F(a, b, odd)
    else:
        return SF_UNZIP_D(a, b, odd)


cdef inline void load_pairs(const vec* p, Py_ssize_t count, vec* re, vec* im) noexcept nogil:
    """Read at most `count` complex numbers."""
    cdef vec a = load(p, 2 * count), b = load(p + 1, 2 * count - lanes(p))
    re[0] = unzipped(a, b, 0)
    im[0] = unzipped(a, b, 1)


cdef inline void store_pairs(vec* p, vec re, vec im, Py_ssize_t count) noexcept nogil:
    store(p, zipped(re, im, 0), 2 * count)
    store(p + 1, zipped(re, im, 1), 2 * count - lanes(p))


cdef inline void riffle(const vec* src, vec* out) noexcept nogil:
    cdef Py_ssize_t i, half = lanes(src) // 2
    for i in range(half):
        out[2 * i] = zipped(src[i], src[i + half], 0)
        out[2 * i + 1] = zipped(src[i], src[i + half], 1)


cdef inline void transpose(const vec* src, vec* out) noexcept nogil:
    """Transpose a square of `lanes` vectors, by one riffle per bit of the lane number."""
    cdef vec[MAX_LANES] a, b
    cdef vec* last = &b[0]
    cdef Py_ssize_t i
    riffle(src, &b[0])
    if lanes(src) >= 4:
        last = &a[0]
        riffle(&b[0], last)
    if lanes(src) >= 8:
        last = &b[0]
        riffle(&a[0], last)
    if lanes(src) == 16:
        last = &a[0]
        riffle(&b[0], last)
    for i in range(lanes(src)):
        out[i] = last[i]
