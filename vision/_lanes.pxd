"""Move levels and RGB pixels between memory and vectors, and take bytes through tables.

Loads and stores touch exactly `LANES` values or pixels.
"""

from libc.stdint cimport uint8_t, uint64_t

from sporeform.vision._vectors cimport floats, ints


cdef extern from *:
    """
    #define sf_load_levels(p) sf_to_floats(sf_widen(p))
    #if SF_LANES == 16
    #define SF_LIST(f) {f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7), \
                        f(8), f(9), f(10), f(11), f(12), f(13), f(14), f(15)}
    #define SF_PIXEL(i) 3 * i
    #define SF_PACKED(i) i / 4 * 16 + i % 4, i / 4 * 16 + i % 4 + 4, i / 4 * 16 + i % 4 + 8
    #define sf_load_channel(p, c) sf_to_floats((sf_ints)_mm512_maskz_permutexvar_epi8( \
        0x1111111111111111, SF_M((sf_ints)SF_LIST(SF_PIXEL) + (c)), _mm512_inserti32x4( \
            _mm512_castsi256_si512(_mm256_loadu_si256(SF_AT(p))), \
            _mm_loadu_si128(SF_AT((p) + 32)), 2)))
    static inline void sf_store_rgb(uint8_t *p, sf_ints r, sf_ints g, sf_ints b) {
        __m512i bytes = _mm512_permutexvar_epi8(SF_M((__v64qi)SF_LIST(SF_PACKED)),
            _mm512_packus_epi16(_mm512_packs_epi32(SF_M(r), SF_M(g)),
                                _mm512_packs_epi32(SF_M(b), SF_M(b))));
        _mm256_storeu_si256(SF_AT(p), _mm512_castsi512_si256(bytes));
        _mm_storeu_si128(SF_AT(p + 32), _mm512_extracti32x4_epi32(bytes, 2));
    }
    #elif SF_LANES == 8
    #define sf_load_channel(p, c) sf_to_floats(sf_pick( \
        _mm256_loadu2_m128i(SF_AT((p) + 8), SF_AT(p)), \
        ((sf_ints){0, 3, 6, 9, 4, 7, 10, 13} + ((c) - 256))))
    static inline void sf_store_rgb(uint8_t *p, sf_ints r, sf_ints g, sf_ints b) {
        __m256i bytes = _mm256_permutevar8x32_epi32(_mm256_shuffle_epi8(
            _mm256_packus_epi16(_mm256_packs_epi32(SF_M(r), SF_M(g)),
                                _mm256_packs_epi32(SF_M(b), SF_M(b))),
            _mm256_broadcastsi128_si256(
                _mm_setr_epi8(0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11, 0, 0, 0, 0))),
            _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 0, 0));
        _mm_storeu_si128(SF_AT(p), _mm256_castsi256_si128(bytes));
        _mm_storel_epi64(SF_AT(p + 16), _mm256_extracti128_si256(bytes, 1));
    }
    #else
    static inline sf_floats sf_load_channel(const uint8_t *p, int c) {
        int32_t w[4];
        SF_EACH memcpy(&w[i], p + (i < 3 ? 3 * i : 8), 4);
        sf_ints pixels = {w[0], w[1], w[2], w[3] >> 8};
        return sf_to_floats(pixels >> 8 * c & 255);
    }
    static inline void sf_store_rgb(uint8_t *p, sf_ints r, sf_ints g, sf_ints b) {
        uint8_t planes[3][4];
        sf_narrow(r, planes[0]), sf_narrow(g, planes[1]), sf_narrow(b, planes[2]);
        for (int i = 0; i < 12; i++) p[i] = planes[i % 3][i / 3];
    }
    #endif

    #if SF_LANES == 16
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
    #elif SF_LANES == 8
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
    #if SF_LANES < 16
    #define sf_look_up3(tables, second, third, src, out) (void)((second) | (third))
    #endif
    """
    floats load_levels "sf_load_levels"(const uint8_t* values) noexcept nogil
    floats load_channel "sf_load_channel"(const uint8_t* rgb, int channel) noexcept nogil
    # This clips to 0..255.
    void store_rgb "sf_store_rgb"(uint8_t* rgb, ints r, ints g, ints b) noexcept nogil

    # These take 64 bytes through a table of 256, or through three such tables, where the masks mark
    # the bytes for the second and the third. Each exists if `LOOKS_UP` is that many tables or more.
    const int LOOKS_UP "SF_LOOKS_UP"
    void look_up64 "sf_look_up"(const uint8_t* table, const uint8_t* src, uint8_t* out) nogil
    void look_up64_by3 "sf_look_up3"(
        const uint8_t* tables, uint64_t second, uint64_t third, const uint8_t* src, uint8_t* out
    ) nogil
