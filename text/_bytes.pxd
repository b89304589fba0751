"""Test sixteen bytes at once. Each answer has one bit for each, the lowest for the first."""

from libc.stdint cimport uint8_t, uint32_t

cdef extern from *:
    """
    #include <stdint.h>
    #ifdef __SSE2__
    #include <emmintrin.h>
    #define LOAD_16(address) _mm_loadu_si128((const __m128i*)(address))
    static inline uint32_t equal_bytes(const uint8_t* data, uint8_t byte) {
        return _mm_movemask_epi8(_mm_cmpeq_epi8(LOAD_16(data), _mm_set1_epi8(byte)));
    }
    static inline uint32_t narrow_codes(const uint32_t* codes, uint8_t* out) {
        __m128i low = _mm_packs_epi32(LOAD_16(codes), LOAD_16(codes + 4));
        __m128i high = _mm_packs_epi32(LOAD_16(codes + 8), LOAD_16(codes + 12));
        __m128i bytes = _mm_packus_epi16(low, high);
        _mm_storeu_si128((__m128i*)out, bytes);
        return _mm_movemask_epi8(_mm_or_si128(bytes, _mm_packs_epi16(low, high)));
    }
    #else
    static inline uint32_t equal_bytes(const uint8_t* data, uint8_t byte) {
        uint32_t found = 0;
        for (int i = 0; i < 16; i++) found |= (uint32_t)(data[i] == byte) << i;
        return found;
    }
    static inline uint32_t narrow_codes(const uint32_t* codes, uint8_t* out) {
        uint32_t found = 0;
        for (int i = 0; i < 16; i++) {
            out[i] = (uint8_t)codes[i];
            found |= (uint32_t)(codes[i] > 127) << i;
        }
        return found;
    }
    #endif
    #ifdef __GNUC__
    #define prefetch(address) __builtin_prefetch(address)
    #define bit_length(bits) (32 - __builtin_clz(bits))
    #else
    #define prefetch(address) ((void)0)
    static inline int bit_length(uint32_t bits) { return bits ? 1 + bit_length(bits >> 1) : 0; }
    #endif
    """
    uint32_t equal_bytes(const uint8_t* data, uint8_t byte) noexcept nogil
    # Store code points as bytes, and tell which of them are not ASCII, and so have been spoilt.
    uint32_t narrow_codes(const uint32_t* codes, uint8_t* out) noexcept nogil
    # Of bits that are not all 0.
    int bit_length(uint32_t bits) noexcept nogil
    void prefetch(const void* address) noexcept nogil
