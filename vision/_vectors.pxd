"""Vectors as wide as the CPU variant allows, for every vision kernel. C's operators work on them.

A vector has `LANES` int32 or float32 lanes, or twice as many of uint16. The headers that need more
build on this one: `_lanes.pxd` for colours, `_gathers.pxd` for resampling, `_jpeg/intrinsics.pxd`.
"""

from libc.stdint cimport int16_t, int32_t, uint8_t


cdef extern from *:
    """
    #include <math.h>
    #include <stddef.h>
    #include <stdint.h>
    #include <string.h>
    #if defined(__AVX512VBMI__)
    #define SF_LANES 16
    #define SF_WINDOW 64
    #define SF_X86(name) _mm512_##name
    #define SF_STREAM _mm512_stream_si512
    #define SF_M(...) ((__m512i)(__VA_ARGS__))
    #elif defined(__AVX2__)
    #define SF_LANES 8
    #define SF_WINDOW 16
    #define SF_X86(name) _mm256_##name
    #define SF_STREAM _mm256_stream_si256
    #define SF_M(...) ((__m256i)(__VA_ARGS__))
    #else
    #define SF_LANES 4
    #define SF_WINDOW 16
    #ifdef __SSE2__
    #define SF_X86(name) _mm_##name
    #define SF_M(...) ((__m128i)(__VA_ARGS__))
    #endif
    #endif
    enum { SF_WINDOWS = 4 * SF_LANES / SF_WINDOW, SF_WORDS = 2 * SF_LANES };
    typedef int32_t sf_ints __attribute__((vector_size(4 * SF_LANES), aligned(1), may_alias));
    typedef uint16_t sf_words __attribute__((vector_size(4 * SF_LANES), aligned(1), may_alias));
    typedef uint32_t sf_uints __attribute__((vector_size(4 * SF_LANES)));
    typedef uint8_t sf_bytes __attribute__((vector_size(4 * SF_LANES)));
    typedef uint8_t sf_half __attribute__((vector_size(2 * SF_LANES), aligned(1), may_alias));
    typedef float sf_floats __attribute__((vector_size(4 * SF_LANES)));
    #define SF_AT(p) ((void *)(p))
    #define SF_EACH for (int i = 0; i < SF_LANES; i++)
    #define SF_BOTH(name, a, b) ((sf_ints)SF_X86(name)(SF_M(a), SF_M(b)))
    #define SF_CHOOSE(mask, x, y) ((y) ^ (((x) ^ (y)) & (mask)))

    #define sf_load(from) (*(const sf_ints *)(from))
    #define sf_store(v, to) (*(sf_ints *)(to) = (v))
    #ifdef __AVX2__
    #define sf_stream(v, to) SF_STREAM(SF_AT(to), SF_M(v))
    #define sf_end_streams() _mm_sfence()
    #else
    #define sf_stream sf_store
    #define sf_end_streams() ((void)0)
    #endif
    #define sf_splat(value) ((sf_ints){0} + (int32_t)(value))
    #define sf_every(value) ((float)(value) - (sf_floats){0})
    #define sf_as_floats(v) ((sf_floats)(v))
    #define sf_as_ints(v) ((sf_ints)(v))
    #define sf_as_words(v) ((sf_words)(v))
    #define sf_to_floats(v) __builtin_convertvector(v, sf_floats)
    #define sf_below(v, limit) ((sf_ints)((sf_uints)(v) < (uint32_t)(limit)))
    #define sf_narrow_words(v, to) (*(sf_half *)(to) = __builtin_convertvector(v, sf_half))

    #ifdef SF_X86
    #include <immintrin.h>
    #define sf_dot_pairs(a, b) SF_BOTH(madd_epi16, a, b)
    #define sf_rounded(v) ((sf_ints)SF_X86(cvtps_epi32)(v))
    #define sf_truncated(v) ((sf_ints)SF_X86(cvttps_epi32)(v))
    #define sf_lesser SF_X86(min_ps)
    #define sf_greater SF_X86(max_ps)
    #else
    #ifdef __AARCH64EL__
    #include <arm_neon.h>
    #define SF_LOW(a, b) vmull_s16(vget_low_s16((int16x8_t)(a)), vget_low_s16((int16x8_t)(b)))
    #define SF_HIGH(a, b) vmull_high_s16((int16x8_t)(a), (int16x8_t)(b))
    #define sf_dot_pairs(a, b) ((sf_ints)vpaddq_s32(SF_LOW(a, b), SF_HIGH(a, b)))
    #else
    static inline sf_ints sf_dot_pairs(sf_ints a, sf_ints b) {
        SF_EACH a[i] = (int16_t)a[i] * (int16_t)b[i] + (a[i] >> 16) * (b[i] >> 16);
        return a;
    }
    #endif
    /* Adding 1.5 * 2^23 rounds half to even. */
    #define sf_rounded(v) sf_truncated((v) + 12582912.0f - 12582912.0f)
    #define sf_truncated(v) __builtin_convertvector(v, sf_ints)
    #define sf_lesser(a, b) sf_if_less(a, b, a, b)
    #define sf_greater(a, b) sf_if_less(b, a, a, b)
    #endif

    #if SF_LANES > 4
    #define sf_least(a, b) SF_BOTH(min_epi32, a, b)
    #define sf_most(a, b) SF_BOTH(max_epi32, a, b)
    #define sf_fma SF_X86(fmadd_ps)
    #define sf_nth_of_four(v, n) ((sf_ints)SF_X86(permutevar_ps)((sf_floats)(v), SF_M(sf_splat(n))))
    #define sf_shuffle16(from, picks, to) _mm_storeu_si128(SF_AT(to), \
        _mm_shuffle_epi8(_mm_loadu_si128(SF_AT(from)), _mm_loadu_si128(SF_AT(picks))))
    #endif

    #if SF_LANES == 16
    #define sf_if_less(a, b, x, y) _mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, b, _CMP_LT_OQ), y, x)
    #define sf_widen(from) ((sf_ints)_mm512_cvtepu8_epi32(_mm_loadu_si128(SF_AT(from))))
    #define sf_widen_words(from) ((sf_words)_mm512_cvtepu8_epi16(_mm256_loadu_si256(SF_AT(from))))
    #define sf_narrow(v, to) \
        _mm_storeu_si128(SF_AT(to), _mm512_cvtusepi32_epi8(SF_M(sf_most(v, sf_splat(0)))))
    #define sf_narrow_to_words(a, b, to) sf_store((sf_ints)_mm512_permutexvar_epi64( \
        _mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), SF_M(SF_BOTH(packs_epi32, a, b))), to)
    #define sf_pick(v, picks) SF_BOTH(permutexvar_epi8, picks, v)
    #define sf_pick_words(v, picks) \
        ((sf_ints)_mm512_maskz_permutexvar_epi8(0x5555555555555555, SF_M(picks), SF_M(v)))
    #define sf_load_quarters(from) ((sf_ints)_mm512_inserti64x4( \
        _mm512_castsi256_si512(_mm256_loadu2_m128i(SF_AT((from)[1]), SF_AT((from)[0]))), \
        _mm256_loadu2_m128i(SF_AT((from)[3]), SF_AT((from)[2])), 1))
    #elif SF_LANES == 8
    #define sf_if_less(a, b, x, y) _mm256_blendv_ps(y, x, _mm256_cmp_ps(a, b, _CMP_LT_OQ))
    #define sf_widen(from) ((sf_ints)_mm256_cvtepu8_epi32(_mm_loadl_epi64(SF_AT(from))))
    #define sf_widen_words(from) ((sf_words)_mm256_cvtepu8_epi16(_mm_loadu_si128(SF_AT(from))))
    static inline __m128i sf_packed(__m256i v) {
        return _mm_packs_epi32(_mm256_castsi256_si128(v), _mm256_extracti128_si256(v, 1));
    }
    #define sf_pick(v, picks) SF_BOTH(shuffle_epi8, v, picks)
    #define sf_pick_words sf_pick
    #define sf_load_quarters(from) \
        ((sf_ints)_mm256_loadu2_m128i(SF_AT((from)[1]), SF_AT((from)[0])))
    #define sf_narrow(v, to) \
        _mm_storel_epi64(SF_AT(to), _mm_packus_epi16(sf_packed(SF_M(v)), _mm_setzero_si128()))
    #define sf_narrow_to_words(a, b, to) \
        sf_store((sf_ints)_mm256_permute4x64_epi64(SF_M(SF_BOTH(packs_epi32, a, b)), 0xD8), to)
    #else
    static inline sf_ints sf_least(sf_ints a, sf_ints b) { return SF_CHOOSE(a < b, a, b); }
    static inline sf_ints sf_most(sf_ints a, sf_ints b) { return SF_CHOOSE(a > b, a, b); }
    static inline sf_floats sf_if_less(sf_floats a, sf_floats b, sf_floats x, sf_floats y) {
        return (sf_floats)SF_CHOOSE(a < b, (sf_ints)x, (sf_ints)y);
    }
    static inline sf_floats sf_fma(sf_floats a, sf_floats b, sf_floats c) {
    #ifdef FP_FAST_FMAF
        SF_EACH a[i] = fmaf(a[i], b[i], c[i]);
        return a;
    #else
        typedef double wide __attribute__((vector_size(32)));
        return __builtin_convertvector(__builtin_convertvector(a, wide)
            * __builtin_convertvector(b, wide) + __builtin_convertvector(c, wide), sf_floats);
    #endif
    }
    #define sf_widen_words(from) __builtin_convertvector(*(const sf_half *)(from), sf_words)
    #ifdef SF_X86
    #define sf_widen(from) SF_BOTH(unpacklo_epi16, \
        SF_BOTH(unpacklo_epi8, _mm_loadu_si32(from), sf_splat(0)), sf_splat(0))
    static inline void sf_narrow(sf_ints v, uint8_t *to) {
        _mm_storeu_si32(to, SF_M(SF_BOTH(packus_epi16, SF_BOTH(packs_epi32, v, v), v)));
    }
    #else
    static inline sf_ints sf_widen(const uint8_t *from) {
        return (sf_ints){from[0], from[1], from[2], from[3]};
    }
    static inline void sf_narrow(sf_ints v, uint8_t *to) {
        v = sf_least(sf_most(v, sf_splat(0)), sf_splat(255));
        SF_EACH to[i] = v[i];
    }
    #endif
    static inline void sf_narrow_to_words(sf_ints a, sf_ints b, int16_t *to) {
        typedef int16_t four __attribute__((vector_size(8), aligned(2), may_alias));
        *(four *)to = __builtin_convertvector(a, four);
        *(four *)(to + 4) = __builtin_convertvector(b, four);
    }
    #ifdef __AARCH64EL__
    #define sf_pick(v, picks) ((sf_ints)vqtbl1q_u8((uint8x16_t)(v), (uint8x16_t)(picks)))
    #define sf_pick_words sf_pick
    #else
    static inline sf_ints sf_pick_words(sf_ints v, sf_ints picks) {
        SF_EACH picks[i] = ((sf_bytes)v)[picks[i] & 15] | ((sf_bytes)v)[picks[i] >> 16 & 15] << 16;
        return picks;
    }
    #define sf_pick(v, picks) (sf_pick_words(v, picks) | sf_pick_words(v, (picks) >> 8) << 8)
    #endif
    #define sf_shuffle16(from, picks, to) sf_store(sf_pick(sf_load(from), sf_load(picks)), to)
    #define sf_load_quarters(from) sf_load((from)[0])
    #define sf_nth_of_four(v, n) sf_splat((v)[n])
    #endif

    #if SF_LANES == 8
    #define sf_load_windows(from, starts) ((sf_ints)_mm256_loadu2_m128i( \
        SF_AT((from) + (starts)[1]), SF_AT((from) + (starts)[0])))
    #define sf_store_windows(v, to, step) \
        _mm256_storeu2_m128i(SF_AT((to) + (step)), SF_AT(to), SF_M(v))
    #else
    #define sf_load_windows(from, starts) sf_load((from) + (starts)[0])
    #define sf_store_windows(v, to, step) ((void)(step), sf_store(v, to))
    #endif
    """
    # Cython needs only to know that these are numbers.
    ctypedef int ints "sf_ints"
    ctypedef float floats "sf_floats"
    ctypedef unsigned short words "sf_words"
    enum:
        LANES "SF_LANES"
        WORDS "SF_WORDS"  # the lanes of `words`
        WINDOW "SF_WINDOW"  # the bytes that one shuffle picks from
        WINDOWS "SF_WINDOWS"  # per vector: 1 or 2
    # Whether the CPU shuffles bytes. If not, the picks below are slow loops.
    const bint SHUFFLES "(SF_LANES > 4)"

    ints load "sf_load"(const void* source) noexcept nogil
    void store "sf_store"(ints v, void* to) noexcept nogil
    # Store past the cache, at a multiple of the vector's size. Other threads need `end_streams`.
    void stream "sf_stream"(ints v, void* to) noexcept nogil
    void end_streams "sf_end_streams"() noexcept nogil
    void prefetch "__builtin_prefetch"(const void* address) noexcept nogil
    ints splat "sf_splat"(int value) noexcept nogil
    floats every "sf_every"(float value) noexcept nogil
    # One byte per lane. `narrow` clips to 0..255; the values for the other two must fit.
    ints widen "sf_widen"(const uint8_t* source) noexcept nogil
    words widen_words "sf_widen_words"(const uint8_t* source) noexcept nogil
    void narrow "sf_narrow"(ints v, uint8_t* to) noexcept nogil
    void narrow_words "sf_narrow_words"(words v, uint8_t* to) noexcept nogil
    void narrow_to_words "sf_narrow_to_words"(ints first, ints second, int16_t* to) noexcept nogil

    floats to_floats "sf_to_floats"(ints v) noexcept nogil
    ints rounded "sf_rounded"(floats v) noexcept nogil
    ints truncated "sf_truncated"(floats v) noexcept nogil
    # These keep the bits.
    floats as_floats "sf_as_floats"(ints v) noexcept nogil
    words as_words "sf_as_words"(ints v) noexcept nogil
    ints as_ints "sf_as_ints"(floats v) noexcept nogil

    ints least "sf_least"(ints a, ints b) noexcept nogil
    ints most "sf_most"(ints a, ints b) noexcept nogil
    # All ones where 0 <= v < limit, and zeros elsewhere.
    ints below "sf_below"(ints v, int limit) noexcept nogil
    # Read each lane as two int16, multiply them by the other's, and add the products.
    ints dot_pairs "sf_dot_pairs"(ints a, ints b) noexcept nogil

    floats lesser "sf_lesser"(floats a, floats b) noexcept nogil
    floats greater "sf_greater"(floats a, floats b) noexcept nogil
    floats if_less "sf_if_less"(floats a, floats b, floats then, floats otherwise) noexcept nogil
    floats fma "sf_fma"(floats a, floats b, floats c) noexcept nogil

    # Each byte of `picks` names a byte of the same window of `v`.
    ints pick "sf_pick"(ints v, ints picks) noexcept nogil
    # Likewise, widened to 16 bits: every second byte of `picks` must be 0x80.
    ints pick_words "sf_pick_words"(ints v, ints picks) noexcept nogil
    # Likewise for 16 bytes in memory, whatever the width.
    void shuffle16 "sf_shuffle16"(const uint8_t* src, const uint8_t* picks, uint8_t* out) nogil
    # Fill each group of four lanes with its lane `n`.
    ints nth_of_four "sf_nth_of_four"(ints v, int n) noexcept nogil
    # Each window has an entry in `starts`, or is stored `step` bytes after the one before.
    ints load_windows "sf_load_windows"(const uint8_t* source, const int32_t* starts) noexcept nogil
    void store_windows "sf_store_windows"(ints v, uint8_t* to, Py_ssize_t step) noexcept nogil
    # Four lanes from each of LANES / 4 places.
    ints load_quarters "sf_load_quarters"(const uint8_t** sources) noexcept nogil
