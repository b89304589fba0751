"""Work on sixteen bytes at once. The answer of a test has a bit for each, from the lowest."""

from libc.stdint cimport uint8_t, uint32_t, uint64_t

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
    static inline void widen_words(uint64_t low, uint64_t high, uint32_t* out) {
        __m128i zero = _mm_setzero_si128();
        __m128i first = _mm_unpacklo_epi8(_mm_set_epi64x(0, low), zero);
        __m128i second = _mm_unpacklo_epi8(_mm_set_epi64x(0, high), zero);
        _mm_storeu_si128((__m128i*)out, _mm_unpacklo_epi16(first, zero));
        _mm_storeu_si128((__m128i*)out + 1, _mm_unpackhi_epi16(first, zero));
        _mm_storeu_si128((__m128i*)out + 2, _mm_unpacklo_epi16(second, zero));
        _mm_storeu_si128((__m128i*)out + 3, _mm_unpackhi_epi16(second, zero));
    }
    #else
    static inline void widen_words(uint64_t low, uint64_t high, uint32_t* out) {
        uint64_t words[2] = {low, high};
        for (int i = 0; i < 16; i++) out[i] = ((const unsigned char*)words)[i];
    }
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
    # Store the bytes of two words as code points.
    void widen_words(uint64_t low, uint64_t high, uint32_t* out) noexcept nogil
    # Of bits that are not all 0.
    int bit_length(uint32_t bits) noexcept nogil
    void prefetch(const void* address) noexcept nogil
