"""The vector wrappers that only resampling needs: scattered loads, weighing, and float64 lanes."""

from libc.stdint cimport int32_t, uint8_t

from sporeform.vision._vectors cimport ints, words


cdef extern from *:
    """
    enum { SF_DOUBLES = SF_LANES / 2 };
    typedef double sf_doubles __attribute__((vector_size(4 * SF_LANES), aligned(8), may_alias));
    typedef int64_t sf_longs __attribute__((vector_size(4 * SF_LANES)));
    typedef int16_t sf_shorts __attribute__((vector_size(4 * SF_LANES)));
    typedef int32_t sf_few __attribute__((vector_size(2 * SF_LANES), aligned(4), may_alias));
    typedef float sf_quad __attribute__((vector_size(16), aligned(1), may_alias));
    #define sf_doubles_at(from) (*(sf_doubles *)(from))
    #define sf_all_doubles(value) ((double)(value) - (sf_doubles){0})
    #define sf_where_less(a, b, x, y) \
        ((sf_doubles)SF_CHOOSE((sf_longs)((a) < (b)), (sf_longs)(x), (sf_longs)(y)))
    #define sf_over(a, b) ((sf_doubles)((sf_longs)((a) / (b)) & (sf_longs)((b) != 0)))

    #if SF_LANES > 4
    #define sf_round_into(v, to) (*(sf_few *)(to) = (sf_few)SF_X86(cvtpd_epi32)(v))
    #define sf_dot_bytes(a, b) ((sf_words)SF_BOTH(maddubs_epi16, a, b))
    #define sf_twice(v, half) \
        ((half) ? SF_BOTH(unpackhi_epi32, v, v) : SF_BOTH(unpacklo_epi32, v, v))
    static inline sf_ints sf_load_neighbours(
        const uint8_t *from, const uint32_t *at, int size, sf_ints picks
    ) {
    #define SF_EIGHT(i) _mm_loadl_epi64(SF_AT(from + at[i]))
    #if SF_LANES == 16
        __m512i v = _mm512_castsi128_si512(SF_EIGHT(0));
        for (int i = 1; i < 8; i++)
            v = _mm512_mask_broadcastq_epi64(v, 1 << i, SF_EIGHT(i / 2 * 4 + i % 2));
    #else
    #define SF_SPREAD(i) _mm256_broadcastq_epi64(SF_EIGHT(i))
        __m256i v = _mm256_blend_epi32(_mm256_blend_epi32(SF_SPREAD(0), SF_SPREAD(1), 0x0C),
                                       _mm256_blend_epi32(SF_SPREAD(4), SF_SPREAD(5), 0xC0), 0xF0);
    #endif
        return sf_pick(v, picks);
    }
    #else
    static inline void sf_round_into(sf_doubles v, int32_t *to) {
        for (int i = 0; i < 2; i++) to[i] = fabs(v[i]) < 2e9 ? lrint(v[i]) : INT32_MIN;
    }
    static inline sf_words sf_dot_bytes(sf_ints a, sf_ints b) {
        sf_words x = (sf_words)a, y = (sf_words)b;
        return (x & 255) * (y & 255) + (x >> 8) * (y >> 8);
    }
    static inline sf_ints sf_twice(sf_ints v, int half) {
        return (sf_ints){v[2 * half], v[2 * half], v[2 * half + 1], v[2 * half + 1]};
    }
    static inline sf_ints sf_load_neighbours(
        const uint8_t *from, const uint32_t *at, int size, sf_ints picks
    ) {
        int32_t w[4];
        SF_EACH memcpy(&w[i], from + at[i % 2] + i / 2 * size, 4);
        sf_few left = {w[0], w[1]}, right = {w[2], w[3]};
        return (sf_ints)(sf_widen_words(&left) | sf_widen_words(&right) << 8);
    }
    #endif

    #ifdef SF_X86
    #define sf_multiply_high(a, b) ((sf_words)SF_BOTH(mulhi_epi16, a, b))
    #define sf_pack_words(a, b) SF_BOTH(packus_epi16, a, b)
    #else
    static inline sf_words sf_multiply_high(sf_words a, sf_words b) {
        for (int i = 0; i < 8; i++) a[i] = ((sf_shorts)a)[i] * ((sf_shorts)b)[i] >> 16;
        return a;
    }
    static inline sf_ints sf_pack_words(sf_words a, sf_words b) {
        sf_half both[2];
        sf_narrow_words(a, both), sf_narrow_words(b, both + 1);
        return sf_load(both);
    }
    #endif

    static inline void sf_load_two_quarters(const uint8_t **from, int step, sf_ints *out) {
    #if SF_LANES == 16
    #define SF_TWO(i) _mm512_inserti64x4(_mm512_castsi256_si512( \
        _mm256_loadu_si256(SF_AT(from[i]))), _mm256_loadu_si256(SF_AT(from[i + 1])), 1)
        sf_ints picks = {0, 1, 2, 3, 8, 9, 10, 11, 16, 17, 18, 19, 24, 25, 26, 27};
        __m512i low = SF_TWO(0), high = SF_TWO(2);
        out[0] = (sf_ints)_mm512_permutex2var_epi32(low, SF_M(picks), high);
        out[1] = (sf_ints)_mm512_permutex2var_epi32(low, SF_M(picks + step / 4), high);
    #else
        const uint8_t *next[2] = {from[0] + step, from[SF_LANES / 8] + step};
        out[0] = sf_load_quarters(from), out[1] = sf_load_quarters(next);
    #endif
    }

    #if SF_LANES == 16
    #define sf_signs(v) _mm512_movepi32_mask(SF_M(v))
    #elif defined(SF_X86)
    #define sf_signs(v) SF_X86(movemask_ps)((sf_floats)(v))
    #else
    #define sf_signs(v) (((v)[0] & 1) | ((v)[1] & 2) | ((v)[2] & 4) | ((v)[3] & 8))
    #endif
    #define sf_leading(v) __builtin_ctz(~(unsigned)sf_signs(v))
    """
    # How many lanes in a row, from the first, are all ones. The others must be zero.
    int leading "sf_leading"(ints v) noexcept nogil

    # Of each four lanes, repeat the first two or, if `half` is 1, the last two.
    ints twice "sf_twice"(ints v, int half) noexcept nogil
    # For the first two of each four offsets: four bytes, interleaved with the four that lie `size`
    # further on. `picks` must do that to each run of eight bytes.
    ints load_neighbours "sf_load_neighbours"(
        const uint8_t* source, const unsigned int* offsets, int size, ints picks
    ) noexcept nogil
    # `load_quarters` from the sources, and from up to 16 bytes further on. It reads 32 from each.
    void load_two_quarters "sf_load_two_quarters"(
        const uint8_t** sources, int step, ints* out
    ) noexcept nogil
    # Weigh each pair of bytes into a word. Weights must be below 128, and sums below 2^15.
    words dot_bytes "sf_dot_bytes"(ints values, ints weights) noexcept nogil
    # The upper half of the signed product.
    words multiply_high "sf_multiply_high"(words a, words b) noexcept nogil
    # Narrow words of 0..255 to bytes: eight from `a`, then eight from `b`, and so on.
    ints pack_words "sf_pack_words"(words a, words b) noexcept nogil

    # Four floats, whatever the width: one pixel.
    ctypedef float quad "sf_quad"

    ctypedef double doubles "sf_doubles"
    enum:
        DOUBLES "SF_DOUBLES"
    doubles load_doubles "sf_doubles_at"(const double* source) noexcept nogil
    doubles all_doubles "sf_all_doubles"(double value) noexcept nogil
    doubles where_less "sf_where_less"(doubles a, doubles b, doubles x, doubles y) noexcept nogil
    # a / b, or 0 where b is 0.
    doubles over "sf_over"(doubles a, doubles b) noexcept nogil
    # Round half to even. NaN and what does not fit become the least int32.
    void round_into "sf_round_into"(doubles v, int32_t* to) noexcept nogil
