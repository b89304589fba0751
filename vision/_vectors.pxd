"""Vectors of int32, as wide as the CPU variant allows. C's arithmetic operators work on them."""

from libc.stdint cimport int16_t, int32_t, uint8_t


cdef extern from *:
    """
    #include <stddef.h>
    #include <string.h>
    #ifdef __AVX2__
    #include <immintrin.h>
    #elif defined(__SSE2__)
    #include <emmintrin.h>
    #endif
    #if defined(__AVX512VBMI__)
    enum { SF_LANES = 16, SF_WINDOW = 64 };
    #elif defined(__AVX2__)
    enum { SF_LANES = 8, SF_WINDOW = 16 };
    #else
    enum { SF_LANES = 4, SF_WINDOW = 16 };
    #endif
    enum { SF_WINDOWS = 4 * SF_LANES / SF_WINDOW };
    typedef int32_t sf_ints __attribute__((vector_size(4 * SF_LANES), aligned(1), may_alias));
    typedef uint32_t sf_uints __attribute__((vector_size(4 * SF_LANES)));
    typedef uint8_t sf_bytes __attribute__((vector_size(4 * SF_LANES)));
    typedef float sf_floats __attribute__((vector_size(4 * SF_LANES)));
    #define SF_EACH for (int i = 0; i < SF_LANES; i++)

    #define sf_load(from) (*(const sf_ints *)(from))
    #define sf_store(v, to) (*(sf_ints *)(to) = (v))
    #define sf_splat(value) ((sf_ints){0} + (int32_t)(value))
    #define sf_as_floats(v) ((sf_floats)(v))
    #define sf_as_ints(v) ((sf_ints)(v))
    #define sf_to_floats(v) __builtin_convertvector(v, sf_floats)
    #define sf_below(v, limit) ((sf_ints)((sf_uints)(v) < (uint32_t)(limit)))
    #define sf_shift_down(v, bits) ((sf_ints)((sf_uints)(v) >> (sf_uints)(bits)))

    #if defined(__AVX512VBMI__)
    #define SF_M(v) ((__m512i)(v))
    #define sf_least(a, b) ((sf_ints)_mm512_min_epi32(SF_M(a), SF_M(b)))
    #define sf_most(a, b) ((sf_ints)_mm512_max_epi32(SF_M(a), SF_M(b)))
    #define sf_any(v) (_mm512_test_epi32_mask(SF_M(v), SF_M(v)) != 0)
    #define sf_dot_pairs(a, b) ((sf_ints)_mm512_madd_epi16(SF_M(a), SF_M(b)))
    #define sf_widen(from) ((sf_ints)_mm512_cvtepu8_epi32(_mm_loadu_si128((void *)(from))))
    #define sf_narrow(v, to) _mm_storeu_si128((void *)(to), _mm512_cvtepi32_epi8(SF_M(v)))
    #define sf_narrow_to_words(v, to) \
        _mm256_storeu_si256((void *)(to), _mm512_cvtepi32_epi16(SF_M(v)))
    #define sf_pick(v, picks) ((sf_ints)_mm512_permutexvar_epi8(SF_M(picks), SF_M(v)))
    #define sf_load_quarters(from) ((sf_ints)_mm512_inserti64x4( \
        _mm512_castsi256_si512(_mm256_loadu2_m128i((void *)(from)[1], (void *)(from)[0])), \
        _mm256_loadu2_m128i((void *)(from)[3], (void *)(from)[2]), 1))
    #define sf_pick_words(v, picks) \
        ((sf_ints)_mm512_maskz_permutexvar_epi8(0x5555555555555555, SF_M(picks), SF_M(v)))
    #define sf_load_windows(from, starts) sf_load((from) + (starts)[0])
    #define sf_store_windows(v, to, step) ((void)(step), sf_store(v, to))
    #elif defined(__AVX2__)
    #define SF_M(v) ((__m256i)(v))
    #define sf_least(a, b) ((sf_ints)_mm256_min_epi32(SF_M(a), SF_M(b)))
    #define sf_most(a, b) ((sf_ints)_mm256_max_epi32(SF_M(a), SF_M(b)))
    #define sf_any(v) (!_mm256_testz_si256(SF_M(v), SF_M(v)))
    #define sf_dot_pairs(a, b) ((sf_ints)_mm256_madd_epi16(SF_M(a), SF_M(b)))
    #define sf_widen(from) ((sf_ints)_mm256_cvtepu8_epi32(_mm_loadl_epi64((void *)(from))))
    static inline __m128i sf_words(__m256i v) {
        return _mm_packs_epi32(_mm256_castsi256_si128(v), _mm256_extracti128_si256(v, 1));
    }
    #define sf_narrow(v, to) \
        _mm_storel_epi64((void *)(to), _mm_packus_epi16(sf_words(SF_M(v)), _mm_setzero_si128()))
    #define sf_narrow_to_words(v, to) _mm_storeu_si128((void *)(to), sf_words(SF_M(v)))
    #define sf_pick(v, picks) ((sf_ints)_mm256_shuffle_epi8(SF_M(v), SF_M(picks)))
    #define sf_pick_words sf_pick
    #define sf_load_quarters(from) \
        ((sf_ints)_mm256_loadu2_m128i((void *)(from)[1], (void *)(from)[0]))
    #define sf_load_windows(from, starts) ((sf_ints)_mm256_loadu2_m128i( \
        (void *)((from) + (starts)[1]), (void *)((from) + (starts)[0])))
    #define sf_store_windows(v, to, step) \
        _mm256_storeu2_m128i((void *)((to) + (step)), (void *)(to), SF_M(v))
    #else
    #define sf_least(a, b) ((b) ^ (((a) ^ (b)) & ((a) < (b))))
    #define sf_most(a, b) ((b) ^ (((a) ^ (b)) & ((a) > (b))))
    static inline int sf_any(sf_ints v) { return (v[0] | v[1] | v[2] | v[3]) != 0; }
    #ifdef __SSE2__
    #define sf_dot_pairs(a, b) ((sf_ints)_mm_madd_epi16((__m128i)(a), (__m128i)(b)))
    #else
    static inline sf_ints sf_dot_pairs(sf_ints a, sf_ints b) {
        SF_EACH a[i] = (int16_t)a[i] * (int16_t)b[i] + (a[i] >> 16) * (b[i] >> 16);
        return a;
    }
    #endif
    static inline sf_ints sf_widen(const uint8_t *from) {
        return (sf_ints){from[0], from[1], from[2], from[3]};
    }
    static inline void sf_narrow(sf_ints v, uint8_t *to) { SF_EACH to[i] = v[i]; }
    static inline void sf_narrow_to_words(sf_ints v, int16_t *to) { SF_EACH to[i] = v[i]; }
    static inline sf_ints sf_pick(sf_ints v, sf_ints picks) {
        sf_bytes out = {0};
        for (int i = 0; i < 16; i++) out[i] = ((sf_bytes)v)[((sf_bytes)picks)[i] & 15];
        return (sf_ints)out;
    }
    #define sf_load_quarters(from) sf_load((from)[0])
    static inline sf_ints sf_pick_words(sf_ints v, sf_ints picks) {
        SF_EACH picks[i] = ((sf_bytes)v)[picks[i] & 15] | ((sf_bytes)v)[picks[i] >> 16 & 15] << 16;
        return picks;
    }
    #define sf_load_windows(from, starts) sf_load((from) + (starts)[0])
    #define sf_store_windows(v, to, step) ((void)(step), sf_store(v, to))
    #endif

    #if defined(__AVX512VBMI__)
    #define sf_gather(from, offsets) ((sf_ints)_mm512_i32gather_epi32(SF_M(offsets), from, 1))
    static inline void sf_gather_pairs(const uint8_t *from, sf_ints at, sf_ints *a, sf_ints *b) {
        __m512i low = _mm512_i32gather_epi64(_mm512_castsi512_si256(SF_M(at)), from, 1);
        __m512i high = _mm512_i32gather_epi64(_mm512_extracti64x4_epi64(SF_M(at), 1), from, 1);
        sf_ints even = {0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30};
        *a = (sf_ints)_mm512_permutex2var_epi32(low, SF_M(even), high);
        *b = (sf_ints)_mm512_permutex2var_epi32(low, SF_M(even + 1), high);
    }
    #define SF_TWO_ROWS(row) _mm512_inserti64x4(_mm512_castsi256_si512(_mm256_loadu_si256( \
        (void *)(row))), _mm256_loadu_si256((void *)((row) + stride)), 1)
    static inline sf_ints sf_pick_from_patch(const uint8_t *from, ptrdiff_t stride, sf_ints picks) {
        const uint8_t *lower = from + 4 * stride;
        __m512i p = SF_M(picks);
        return (sf_ints)_mm512_mask_blend_epi8(_mm512_movepi8_mask(p),
            _mm512_permutex2var_epi8(SF_TWO_ROWS(from), p, SF_TWO_ROWS(from + 2 * stride)),
            _mm512_permutex2var_epi8(SF_TWO_ROWS(lower), p, SF_TWO_ROWS(lower + 2 * stride)));
    }
    static inline void sf_store_quarters(sf_ints v, uint8_t *to, ptrdiff_t stride) {
        _mm_storeu_si128((void *)to, _mm512_castsi512_si128(SF_M(v)));
        _mm_storeu_si128((void *)(to + stride), _mm512_extracti32x4_epi32(SF_M(v), 1));
        _mm_storeu_si128((void *)(to + 2 * stride), _mm512_extracti32x4_epi32(SF_M(v), 2));
        _mm_storeu_si128((void *)(to + 3 * stride), _mm512_extracti32x4_epi32(SF_M(v), 3));
    }
    #define sf_dot_bytes(a, b) ((sf_ints)_mm512_maddubs_epi16(SF_M(a), SF_M(b)))
    #else
    static inline sf_ints sf_pick_from_patch(const uint8_t *from, ptrdiff_t stride, sf_ints picks) {
        sf_bytes p = (sf_bytes)picks;
        for (int i = 0; i < 4 * SF_LANES; i++) p[i] = from[p[i] / 32 * stride + p[i] % 32];
        return (sf_ints)p;
    }
    static inline void sf_store_quarters(sf_ints v, uint8_t *to, ptrdiff_t stride) {
        for (int i = 0; i < SF_LANES / 4; i++) memcpy(to + i * stride, (char *)&v + 16 * i, 16);
    }
    #define sf_dot_bytes(a, b) \
        (((a) & 0xFF00FF) * ((b) & 255) + ((a) >> 8 & 0xFF00FF) * ((b) >> 8 & 255))
    static inline sf_ints sf_gather(const uint8_t *from, sf_ints offsets) {
        SF_EACH { int32_t value; memcpy(&value, from + offsets[i], 4); offsets[i] = value; }
        return offsets;
    }
    #define sf_gather_pairs(from, at, a, b) \
        (*(a) = sf_gather(from, at), *(b) = sf_gather((from) + 4, at))
    #endif
    """
    # Cython needs only to know that these are numbers.
    ctypedef int ints "sf_ints"
    ctypedef float floats "sf_floats"
    enum:
        LANES "SF_LANES"
        WINDOW "SF_WINDOW"  # the bytes that one shuffle picks from
        WINDOWS "SF_WINDOWS"  # per vector: 1 or 2

    ints load "sf_load"(const void* source) noexcept nogil
    void store "sf_store"(ints v, void* to) noexcept nogil
    ints splat "sf_splat"(int value) noexcept nogil
    floats to_floats "sf_to_floats"(ints v) noexcept nogil
    # These two keep the bits.
    floats as_floats "sf_as_floats"(ints v) noexcept nogil
    ints as_ints "sf_as_ints"(floats v) noexcept nogil
    # All ones where 0 <= v < limit, and zeros elsewhere.
    ints below "sf_below"(ints v, int limit) noexcept nogil
    # Shift each lane by its own count, bringing in zeros.
    ints shift_down "sf_shift_down"(ints v, ints bits) noexcept nogil
    ints least "sf_least"(ints a, ints b) noexcept nogil
    ints most "sf_most"(ints a, ints b) noexcept nogil
    bint any_set "sf_any"(ints v) noexcept nogil
    # Read each lane as two int16, multiply them by the other's, and add the products.
    ints dot_pairs "sf_dot_pairs"(ints a, ints b) noexcept nogil
    # One byte per lane. The values to narrow must lie in 0..255.
    ints widen "sf_widen"(const uint8_t* source) noexcept nogil
    void narrow "sf_narrow"(ints v, uint8_t* to) noexcept nogil
    void narrow_to_words "sf_narrow_to_words"(ints v, int16_t* to) noexcept nogil
    # Each byte of `picks` names a byte of the same window of `v`.
    ints pick "sf_pick"(ints v, ints picks) noexcept nogil
    # Likewise, widened to 16 bits: every second byte of `picks` must be 0x80.
    ints pick_words "sf_pick_words"(ints v, ints picks) noexcept nogil
    # Each window has an entry in `starts`, or is stored `step` bytes after the one before.
    ints load_windows "sf_load_windows"(const uint8_t* source, const int32_t* starts) noexcept nogil
    void store_windows "sf_store_windows"(ints v, uint8_t* to, Py_ssize_t step) noexcept nogil
    void prefetch "__builtin_prefetch"(const void* address) noexcept nogil
    # Four lanes from each of LANES / 4 places.
    ints load_quarters "sf_load_quarters"(const uint8_t** sources) noexcept nogil
    void store_quarters "sf_store_quarters"(ints v, uint8_t* to, Py_ssize_t stride) noexcept nogil
    # Four bytes from each offset.
    ints gather "sf_gather"(const uint8_t* source, ints offsets) noexcept nogil
    # Each byte of `picks` names one in eight rows of 32 bytes. This is fast only with 16 lanes.
    ints pick_from_patch "sf_pick_from_patch"(
        const uint8_t* source, Py_ssize_t stride, ints picks
    ) noexcept nogil
    # Weigh each pair of bytes into an int16. A lane's two pairs of weights are equal, and small.
    ints dot_bytes "sf_dot_bytes"(ints values, ints weights) noexcept nogil
    # Eight bytes from each offset: the first four, and the last four.
    void gather_pairs "sf_gather_pairs"(
        const uint8_t* source, ints offsets, ints* first, ints* last
    ) noexcept nogil
