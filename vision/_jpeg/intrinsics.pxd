# Thin wrappers of what C cannot say. A Vector is 1, 2 or 4 parts of 128 bits, and every operation
# works on each part alone. Operators act on 32-bit integers, and `*16` functions on 16-bit ones.

from libc.stdint cimport int16_t, uint8_t, uint64_t

from sporeform.vision._vectors cimport ints


cdef extern from *:
    """
    static inline uint64_t load_big_endian(const uint8_t *p) {
        uint64_t word;
        memcpy(&word, p, 8);
        return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? word : __builtin_bswap64(word);
    }

    #ifdef __SANITIZE_ADDRESS__
    #define EXACT_BUFFERS 1
    #else
    #define EXACT_BUFFERS 0
    #endif

    #define PARTS (SF_LANES / 4)
    /* Unlike `sf_ints`, these are aligned and alias nothing. */
    typedef int32_t Vector __attribute__((vector_size(16 * PARTS)));
    typedef uint16_t Words __attribute__((vector_size(16 * PARTS)));
    typedef int16_t SignedWords __attribute__((vector_size(16 * PARTS)));
    #define add16(a, b) (Vector)((Words)(a) + (Words)(b))
    #define halve16(a) (Vector)((SignedWords)(a) >> 1)
    #define multiply16(a, b) (Vector)((Words)(a) * (Words)(b))

    #ifdef SF_X86
    #define multiply_high16(a, b) SF_BOTH(mulhi_epi16, a, b)
    #define narrow32(a, b) SF_BOTH(packs_epi32, a, b)
    #define narrow16(a, b) SF_BOTH(packus_epi16, a, b)
    #define zip8(a, b, high) \\
        ((high) ? SF_BOTH(unpackhi_epi8, a, b) : SF_BOTH(unpacklo_epi8, a, b))
    #define zip32(a, b, high) \\
        ((high) ? SF_BOTH(unpackhi_epi32, a, b) : SF_BOTH(unpacklo_epi32, a, b))
    #elif defined(__AARCH64EL__)
    #define multiply_high16(a, b) \\
        (Vector)vuzp2q_s16((int16x8_t)SF_LOW(a, b), (int16x8_t)SF_HIGH(a, b))
    #define narrow32(a, b) (Vector)vqmovn_high_s32(vqmovn_s32((int32x4_t)(a)), (int32x4_t)(b))
    #define narrow16(a, b) (Vector)vqmovun_high_s16(vqmovun_s16((int16x8_t)(a)), (int16x8_t)(b))
    #define ZIP(name, type, a, b, high) (Vector)((high) ? \\
        vzip2q_##name((type)(a), (type)(b)) : vzip1q_##name((type)(a), (type)(b)))
    #define zip8(a, b, high) ZIP(u8, uint8x16_t, a, b, high)
    #define zip32(a, b, high) ZIP(s32, int32x4_t, a, b, high)
    #else
    /* Without vector instructions the library is faster, so it gets every file. */
    #define HAS_VECTORS 0
    #define multiply_high16(a, b) (a)
    #define narrow32(a, b) (a)
    #define narrow16(a, b) (a)
    #define zip8(a, b, high) (a)
    #define zip32(a, b, high) (a)
    #endif
    #ifndef HAS_VECTORS
    #define HAS_VECTORS 1
    #endif

    static inline Vector load_parts(int16_t *const *p, int offset) {
    #define PART(i) _mm_loadu_si128((const __m128i *)(p[i] + offset))
    #if PARTS == 4
        __m512i v = _mm512_inserti32x4(_mm512_castsi128_si512(PART(0)), PART(1), 1);
        return (Vector)_mm512_inserti32x4(_mm512_inserti32x4(v, PART(2), 2), PART(3), 3);
    #elif PARTS == 2
        return (Vector)_mm256_set_m128i(PART(1), PART(0));
    #else
        Vector v;
        memcpy(&v, p[0] + offset, 16);
        return v;
    #endif
    }
    """
    ctypedef ints Vector
    enum: PARTS
    const bint HAS_VECTORS
    # Under AddressSanitizer no buffer is larger than was asked for, so that every overrun shows.
    const bint EXACT_BUFFERS

    bint unlikely(bint condition) nogil
    int trailing_zeros "__builtin_ctzll"(uint64_t word) nogil
    uint64_t load_big_endian(const uint8_t *src) nogil

    Vector splat "sf_splat"(int value) nogil
    # Part `i` comes from `sources[i] + offset`.
    Vector load_parts(int16_t **sources, int offset) nogil
    Vector add16(Vector a, Vector b) nogil
    Vector halve16(Vector a) nogil
    Vector multiply16(Vector a, Vector b) nogil
    Vector multiply_high16(Vector a, Vector b) nogil
    # Multiply, and add neighbouring products into 32 bits.
    Vector dot16 "sf_dot_pairs"(Vector a, Vector b) nogil
    # `a` and then `b`, saturated: to signed 16 bits, and to unsigned 8 bits.
    Vector narrow32(Vector a, Vector b) nogil
    Vector narrow16(Vector a, Vector b) nogil
    # Interleave the low or the high halves.
    Vector zip8(Vector a, Vector b, bint high) nogil
    Vector zip32(Vector a, Vector b, bint high) nogil
