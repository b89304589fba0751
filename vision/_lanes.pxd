"""Move levels and RGB pixels between memory and vectors, and take bytes through tables.

Loads and stores touch exactly `LANES` values or pixels for each vector.
"""

from libc.stdint cimport uint8_t

from sporeform.vision._vectors cimport floats, ints


cdef extern from *:
    """
    #define sf_load_levels(p) sf_to_floats(sf_widen(p))
    #if SF_LANES == 16
    #define SF_LIST(f) {f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7), \
                        f(8), f(9), f(10), f(11), f(12), f(13), f(14), f(15)}
    #define SF_PIXEL(i) 3 * i
    #define SF_PACKED(i) i / 4 * 16 + i % 4, i / 4 * 16 + i % 4 + 4, i / 4 * 16 + i % 4 + 8
    #define SF_THREE(i) 4 * i, 4 * i + 1, 4 * i + 2
    #define SF_LOAD_RGB(p) _mm512_inserti32x4(_mm512_castsi256_si512( \
        _mm256_loadu_si256(SF_AT(p))), _mm_loadu_si128(SF_AT((p) + 32)), 2)
    #define sf_load_channel(p, c) sf_to_floats((sf_ints)_mm512_maskz_permutexvar_epi8( \
        0x1111111111111111, SF_M((sf_ints)SF_LIST(SF_PIXEL) + (c)), SF_LOAD_RGB(p)))
    #define sf_load_pixels(p) \
        sf_pick(SF_LOAD_RGB(p), ((sf_ints)SF_LIST(SF_PIXEL) * 0x10101 + 0x20100))
    static inline void sf_store_picked(sf_ints v, sf_bytes picks, uint8_t *p) {
        __m512i bytes = SF_M(sf_pick(v, picks));
        _mm256_storeu_si256(SF_AT(p), _mm512_castsi512_si256(bytes));
        _mm_storeu_si128(SF_AT(p + 32), _mm512_extracti32x4_epi32(bytes, 2));
    }
    #define SF_PACKED_ORDER (sf_bytes)SF_LIST(SF_PACKED)
    #define sf_store_pixels(v, p) sf_store_picked(v, (sf_bytes)SF_LIST(SF_THREE), p)
    #elif SF_LANES == 8
    #define SF_LOAD_RGB(p) _mm256_loadu2_m128i(SF_AT((p) + 8), SF_AT(p))
    #define SF_STARTS ((sf_ints){0, 3, 6, 9, 4, 7, 10, 13})
    #define SF_TWICE(...) ((sf_bytes){__VA_ARGS__, 0, 0, 0, 0, __VA_ARGS__})
    #define sf_load_channel(p, c) sf_to_floats(sf_pick(SF_LOAD_RGB(p), SF_STARTS + ((c) - 256)))
    #define sf_load_pixels(p) sf_pick(SF_LOAD_RGB(p), SF_STARTS * 0x10101 + 0x20100)
    static inline void sf_store_picked(sf_ints v, sf_bytes picks, uint8_t *p) {
        __m256i bytes = _mm256_permutevar8x32_epi32(
            SF_M(sf_pick(v, picks)), _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 0, 0));
        _mm_storeu_si128(SF_AT(p), _mm256_castsi256_si128(bytes));
        _mm_storel_epi64(SF_AT(p + 16), _mm256_extracti128_si256(bytes, 1));
    }
    #define SF_PACKED_ORDER SF_TWICE(0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11)
    #define sf_store_pixels(v, p) \
        sf_store_picked(v, SF_TWICE(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14), p)
    #else
    static inline sf_ints sf_load_pixels(const uint8_t *p) {
        int32_t w[4];
        SF_EACH memcpy(&w[i], p + (i < 3 ? 3 * i : 8), 4);
        return (sf_ints){w[0], w[1], w[2], w[3] >> 8};
    }
    #define sf_load_channel(p, c) sf_to_floats(sf_load_pixels(p) >> 8 * (c) & 255)
    static inline void sf_store_pixels(sf_ints v, uint8_t *p) {
        SF_EACH { int32_t pixel = v[i]; memcpy(p + 3 * i, &pixel, i < 3 ? 4 : 3); }
    }
    static inline void sf_store_rgb(uint8_t *p, sf_ints r, sf_ints g, sf_ints b) {
        uint8_t planes[3][4];
        sf_narrow(r, planes[0]), sf_narrow(g, planes[1]), sf_narrow(b, planes[2]);
        for (int i = 0; i < 12; i++) p[i] = planes[i % 3][i / 3];
    }
    #endif
    #if SF_LANES == 16
    #define SF_QUARTER(i) i % 4 * 4 + i / 4
    #define SF_IN_ORDER(v) SF_BOTH(permutexvar_epi32, ((sf_ints)SF_LIST(SF_QUARTER)), v)
    #elif SF_LANES == 8
    #define SF_IN_ORDER(v) SF_BOTH(permutevar8x32_epi32, v, ((sf_ints){0, 4, 1, 5, 2, 6, 3, 7}))
    #else
    #define SF_IN_ORDER(v) (v)
    #endif
    static inline void sf_store_levels(const sf_ints *v, uint8_t *p) {
    #ifdef SF_X86
        sf_ints first = SF_BOTH(packs_epi32, v[0], v[1]), last = SF_BOTH(packs_epi32, v[2], v[3]);
        sf_store(SF_IN_ORDER(SF_BOTH(packus_epi16, first, last)), p);
    #else
        for (int i = 0; i < 4; i++) sf_narrow(v[i], p + 4 * i);
    #endif
    }
    #if SF_LANES > 4
    static inline void sf_store_rgb(uint8_t *p, sf_ints r, sf_ints g, sf_ints b) {
        sf_ints first = SF_BOTH(packs_epi32, r, g), last = SF_BOTH(packs_epi32, b, b);
        sf_store_picked(SF_BOTH(packus_epi16, first, last), SF_PACKED_ORDER, p);
    }
    #endif

    #if SF_LANES == 16
    static inline sf_ints sf_looked_up(const uint8_t *table, sf_ints levels) {
        const __m512i_u *t = (const __m512i_u *)table, v = SF_M(levels);
        return (sf_ints)_mm512_mask_blend_epi8(_mm512_movepi8_mask(v),
            _mm512_permutex2var_epi8(t[0], v, t[1]), _mm512_permutex2var_epi8(t[2], v, t[3]));
    }
    #define sf_choose(mask, x, y) \
        ((sf_ints)_mm512_ternarylogic_epi32(SF_M(mask), SF_M(x), SF_M(y), 0xCA))
    #elif SF_LANES == 8
    #define sf_choose(mask, x, y) ((sf_ints)_mm256_blendv_epi8(SF_M(y), SF_M(x), SF_M(mask)))
    /* A shuffle picks from 16 levels, or gives 0 if the top bit is set; blends pick the 16. */
    #define SF_ROW(i, v) \
        sf_pick(_mm256_broadcastsi128_si256(_mm_loadu_si128(SF_AT(table + 16 * (i)))), v)
    #define SF_PAIR(i) (SF_ROW(i, v) | SF_ROW(i + 8, v ^ sf_splat(0x80808080)))
    #define SF_BY(bit, a, b) sf_choose(_mm256_slli_epi16(SF_M(v), 7 - bit), b, a)
    #define SF_QUAD(i) \
        SF_BY(5, SF_BY(4, SF_PAIR(i), SF_PAIR(i + 1)), SF_BY(4, SF_PAIR(i + 2), SF_PAIR(i + 3)))
    static inline sf_ints sf_looked_up(const uint8_t *table, sf_ints v) {
        return SF_BY(6, SF_QUAD(0), SF_QUAD(4));
    }
    #else
    #define sf_choose SF_CHOOSE
    static inline sf_ints sf_looked_up(const uint8_t *table, sf_ints levels) {
        sf_bytes v = (sf_bytes)levels;
        for (int i = 0; i < 16; i++) v[i] = table[v[i]];
        return (sf_ints)v;
    }
    #endif
    #ifdef SF_X86
    #define sf_raised(a, b) SF_BOTH(adds_epu8, a, b)
    #define sf_lowered(a, b) SF_BOTH(subs_epu8, a, b)
    #else
    #define sf_raised(a, b) (~sf_lowered(~(a), b))
    static inline sf_ints sf_lowered(sf_ints a, sf_ints b) {
        return (sf_ints)((sf_bytes)a - (sf_bytes)b) & (sf_ints)((sf_bytes)a > (sf_bytes)b);
    }
    #endif
    """
    floats load_levels "sf_load_levels"(const uint8_t* values) noexcept nogil
    floats load_channel "sf_load_channel"(const uint8_t* rgb, int channel) noexcept nogil
    # These clip to 0..255. The first stores four vectors.
    void store_levels "sf_store_levels"(const ints* vectors, uint8_t* values) noexcept nogil
    void store_rgb "sf_store_rgb"(uint8_t* rgb, ints r, ints g, ints b) noexcept nogil
    # One pixel per lane, in its three low bytes. The fourth is undefined, and is not stored.
    ints load_pixels "sf_load_pixels"(const uint8_t* rgb) noexcept nogil
    void store_pixels "sf_store_pixels"(ints pixels, uint8_t* rgb) noexcept nogil

    # These work on each byte. A table has 256 entries, and a mask's bytes are 0 or 255.
    ints looked_up "sf_looked_up"(const uint8_t* table, ints levels) noexcept nogil
    ints choose "sf_choose"(ints mask, ints then, ints otherwise) noexcept nogil
    # Add and subtract, clipping to 0..255.
    ints raised "sf_raised"(ints a, ints b) noexcept nogil
    ints lowered "sf_lowered"(ints a, ints b) noexcept nogil
