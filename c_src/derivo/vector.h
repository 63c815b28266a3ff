/* Vector instructions, chosen when the module loads so that one build runs on any processor. */
#pragma once

#if defined(DV_X86_GLIBC) && defined(__GNUC__) && !defined(__clang__)
#define DV_VECTORISED __attribute__((target_clones("avx2", "default")))
#define DV_HAS_LIBMVEC 1
#else
#define DV_VECTORISED
#define DV_HAS_LIBMVEC 0
#endif

/* A helper gets the vector instructions of its caller only by being part of it. */
#define DV_INLINE inline __attribute__((always_inline))

/* The loop that follows may run several iterations at once. */
#define DV_SIMD _Pragma("omp simd")

/* The short loop that follows is written out, so that what it indexes can stay in registers. */
#define DV_UNROLLED _Pragma("GCC unroll 8")
