"""Ask the CPU which builds of the kernels it can run."""

cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GNUC__)
    #define HAS(feature) __builtin_cpu_supports(feature)
    #else
    #define HAS(feature) 0
    #endif
    #define SF_V3 (HAS("avx2") && HAS("fma") && HAS("bmi") && HAS("bmi2"))
    #define SF_V4 (SF_V3 && HAS("avx512bw") && HAS("avx512cd") && HAS("avx512dq") \\
                   && HAS("avx512vl") && HAS("avx512vbmi"))
    """
    bint SF_V3, SF_V4


def levels():
    """Return the variants that this CPU can run, best first."""
    return ["v4", "v3", "baseline"][0 if SF_V4 else 1 if SF_V3 else 2:]
