"""Fill vectors from scattered places, as warps must."""

from libc.stdint cimport uint8_t

from sporeform.vision._vectors cimport ints


cdef extern from *:
    """
    #if SF_LANES == 16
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
