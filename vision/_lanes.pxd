"""Vectors of 32-bit lanes: 16 with AVX-512, 8 with AVX2, else plain numbers.

C's operators work on them lane by lane. Loads and stores touch exactly `LANES` values or pixels.
"""

from libc.stdint cimport uint8_t, uint64_t


cdef extern from *:
    """
    #include <math.h>
    #include <stdint.h>
    #define SF_AT(p) ((void *)(p))
    #if defined(__AVX512VBMI__)
    #include <immintrin.h>
    enum { SF_LANES = 16 };
    typedef __v16si sf_ints;
    typedef __m512 sf_floats;
    #define SF_OP(name) _mm512_##name
    #define SF_RAW(...) ((__m512i)(__VA_ARGS__))
    #define SF_EACH(f) {f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7), \
                        f(8), f(9), f(10), f(11), f(12), f(13), f(14), f(15)}
    #define SF_PIXEL(i) 3 * i
    #define SF_PACKED(i) i / 4 * 16 + i % 4, i / 4 * 16 + i % 4 + 4, i / 4 * 16 + i % 4 + 8
    #define sf_load(p) sf_to_floats(_mm512_cvtepu8_epi32(_mm_loadu_si128(SF_AT(p))))
    #define sf_store(p, v) _mm_storeu_si128(SF_AT(p), \
        _mm512_cvtusepi32_epi8(_mm512_max_epi32(SF_RAW(v), _mm512_setzero_si512())))
    #define sf_load_channel(p, c) sf_to_floats(_mm512_maskz_permutexvar_epi8( \
        0x1111111111111111, SF_RAW((sf_ints)SF_EACH(SF_PIXEL) + (c)), _mm512_inserti32x4( \
            _mm512_castsi256_si512(_mm256_loadu_si256(SF_AT(p))), \
            _mm_loadu_si128(SF_AT((p) + 32)), 2)))
    static inline void sf_store_rgb(uint8_t *p, sf_ints r, sf_ints g, sf_ints b) {
        __m512i bytes = _mm512_permutexvar_epi8(SF_RAW((__v64qi)SF_EACH(SF_PACKED)),
            _mm512_packus_epi16(_mm512_packs_epi32(SF_RAW(r), SF_RAW(g)),
                                _mm512_packs_epi32(SF_RAW(b), SF_RAW(b))));
        _mm256_storeu_si256(SF_AT(p), _mm512_castsi512_si256(bytes));
        _mm_storeu_si128(SF_AT(p + 32), _mm512_extracti32x4_epi32(bytes, 2));
    }
    #define sf_if_less(a, b, x, y) _mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, b, _CMP_LT_OQ), y, x)
    #elif defined(__AVX2__) && defined(__FMA__)
    #include <immintrin.h>
    enum { SF_LANES = 8 };
    typedef __v8si sf_ints;
    typedef __m256 sf_floats;
    #define SF_OP(name) _mm256_##name
    #define SF_RAW(...) ((__m256i)(__VA_ARGS__))
    #define sf_load(p) sf_to_floats(_mm256_cvtepu8_epi32(_mm_loadl_epi64(SF_AT(p))))
    static inline void sf_store(uint8_t *p, sf_ints v) {
        __m128i words = _mm_packs_epi32(_mm256_castsi256_si128(SF_RAW(v)),
                                        _mm256_extracti128_si256(SF_RAW(v), 1));
        _mm_storel_epi64(SF_AT(p), _mm_packus_epi16(words, words));
    }
    #define sf_load_channel(p, c) sf_to_floats(_mm256_shuffle_epi8( \
        _mm256_loadu2_m128i(SF_AT((p) + 8), SF_AT(p)), \
        SF_RAW((sf_ints){0, 3, 6, 9, 4, 7, 10, 13} + ((c) - 256))))
    static inline void sf_store_rgb(uint8_t *p, sf_ints r, sf_ints g, sf_ints b) {
        __m256i bytes = _mm256_permutevar8x32_epi32(_mm256_shuffle_epi8(
            _mm256_packus_epi16(_mm256_packs_epi32(SF_RAW(r), SF_RAW(g)),
                                _mm256_packs_epi32(SF_RAW(b), SF_RAW(b))),
            _mm256_broadcastsi128_si256(
                _mm_setr_epi8(0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11, 0, 0, 0, 0))),
            _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 0, 0));
        _mm_storeu_si128(SF_AT(p), _mm256_castsi256_si128(bytes));
        _mm_storel_epi64(SF_AT(p + 16), _mm256_extracti128_si256(bytes, 1));
    }
    #define sf_if_less(a, b, x, y) _mm256_blendv_ps(y, x, _mm256_cmp_ps(a, b, _CMP_LT_OQ))
    #endif

    #ifdef SF_OP
    #define sf_all(x) SF_OP(set1_ps)(x)
    #define sf_to_floats(v) SF_OP(cvtepi32_ps)(SF_RAW(v))
    #define sf_rounded(v) ((sf_ints)SF_OP(cvtps_epi32)(v))
    #define sf_truncated(v) ((sf_ints)SF_OP(cvttps_epi32)(v))
    #define sf_fma SF_OP(fmadd_ps)
    #define sf_least SF_OP(min_ps)
    #define sf_most SF_OP(max_ps)
    #else
    enum { SF_LANES = 1 };
    typedef int32_t sf_ints;
    typedef float sf_floats;
    #define sf_load(p) ((float)*(p))
    #define sf_load_channel(p, c) ((float)(p)[c])
    static inline void sf_store(uint8_t *p, int32_t v) { *p = v < 0 ? 0 : v > 255 ? 255 : v; }
    #define sf_store_rgb(p, r, g, b) (sf_store(p, r), sf_store((p) + 1, g), sf_store((p) + 2, b))
    #define sf_if_less(a, b, x, y) ((a) < (b) ? (x) : (y))
    #define sf_all(x) ((float)(x))
    #define sf_to_floats(v) ((float)(v))
    /* Adding 1.5 * 2^23 rounds half to even, in a form that compilers vectorise. */
    #define sf_rounded(v) ((int32_t)((v) + 12582912.0f - 12582912.0f))
    #define sf_truncated(v) ((int32_t)(v))
    #ifdef FP_FAST_FMAF
    #define sf_fma fmaf
    #else
    #define sf_fma(a, b, c) ((float)((double)(a) * (b) + (c)))
    #endif
    static inline float sf_least(float a, float b) { return a < b ? a : b; }
    static inline float sf_most(float a, float b) { return a > b ? a : b; }
    #endif

    #if defined(__AVX512VBMI__)
    enum { SF_LOOKS_UP = 3 };
    static inline __m512i sf_picked(const uint8_t *table, __m512i v) {
        const __m512i_u *t = (const __m512i_u *)table;
        return _mm512_mask_blend_epi8(_mm512_movepi8_mask(v),
            _mm512_permutex2var_epi8(t[0], v, t[1]), _mm512_permutex2var_epi8(t[2], v, t[3]));
    }
    #define sf_look_up(table, src, out) \
        _mm512_storeu_si512(out, sf_picked(table, _mm512_loadu_si512(src)))
    static inline void sf_look_up3(const uint8_t *tables, uint64_t second, uint64_t third,
                                   const uint8_t *src, uint8_t *out) {
        __m512i v = _mm512_loadu_si512(src);
        _mm512_storeu_si512(out, _mm512_mask_blend_epi8(third, _mm512_mask_blend_epi8(second,
            sf_picked(tables, v), sf_picked(tables + 256, v)), sf_picked(tables + 512, v)));
    }
    #elif defined(__AVX2__)
    #include <immintrin.h>
    enum { SF_LOOKS_UP = 1 };
    /* A shuffle picks from 16 levels, or gives 0 if the top bit is set; blends pick the 16. */
    #define SF_ROW(i, v) _mm256_shuffle_epi8( \
        _mm256_broadcastsi128_si256(_mm_loadu_si128(SF_AT(table + 16 * (i)))), v)
    #define SF_PAIR(i) (SF_ROW(i, v) | SF_ROW(i + 8, v ^ _mm256_set1_epi8(-128)))
    #define SF_BY(bit, a, b) _mm256_blendv_epi8(a, b, _mm256_slli_epi16(v, 7 - bit))
    #define SF_QUAD(i) \
        SF_BY(5, SF_BY(4, SF_PAIR(i), SF_PAIR(i + 1)), SF_BY(4, SF_PAIR(i + 2), SF_PAIR(i + 3)))
    static inline void sf_look_up(const uint8_t *table, const uint8_t *src, uint8_t *out) {
        for (int half = 0; half < 64; half += 32) {
            __m256i v = _mm256_loadu_si256(SF_AT(src + half));
            _mm256_storeu_si256(SF_AT(out + half), SF_BY(6, SF_QUAD(0), SF_QUAD(4)));
        }
    }
    #else
    enum { SF_LOOKS_UP = 0 };
    #define sf_look_up(table, src, out)
    #endif
    #ifndef __AVX512VBMI__
    #define sf_look_up3(tables, second, third, src, out) (void)((second) | (third))
    #endif
    """
    enum:
        LANES "SF_LANES"
    ctypedef int ints "sf_ints"
    ctypedef float floats "sf_floats"

    floats load "sf_load"(const uint8_t* values) noexcept nogil
    floats load_channel "sf_load_channel"(const uint8_t* rgb, int channel) noexcept nogil
    # The stores clip to 0..255.
    void store "sf_store"(uint8_t* values, ints v) noexcept nogil
    void store_rgb "sf_store_rgb"(uint8_t* rgb, ints r, ints g, ints b) noexcept nogil
    floats every "sf_all"(float value) noexcept nogil
    floats to_floats "sf_to_floats"(ints v) noexcept nogil
    ints rounded "sf_rounded"(floats v) noexcept nogil
    ints truncated "sf_truncated"(floats v) noexcept nogil
    floats fma "sf_fma"(floats a, floats b, floats c) noexcept nogil
    floats least "sf_least"(floats a, floats b) noexcept nogil
    floats most "sf_most"(floats a, floats b) noexcept nogil
    floats if_less "sf_if_less"(floats a, floats b, floats then, floats otherwise) noexcept nogil

    # These take 64 bytes through a table of 256, or through three such tables, where the masks mark
    # the bytes for the second and the third. Each exists if `LOOKS_UP` is that many tables or more.
    const int LOOKS_UP "SF_LOOKS_UP"
    void look_up64 "sf_look_up"(const uint8_t* table, const uint8_t* src, uint8_t* out) nogil
    void look_up64_by3 "sf_look_up3"(
        const uint8_t* tables, uint64_t second, uint64_t third, const uint8_t* src, uint8_t* out
    ) nogil
