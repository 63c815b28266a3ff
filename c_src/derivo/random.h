/* SplitMix64 (Steele, Lea and Flood, 2014). A kernel seeds one from its caller's generator. */
#pragma once
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} dv_random;

static inline uint64_t dv_mix(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebu;
    return bits ^ (bits >> 31);
}

/* Neighbouring seeds give unrelated streams. */
static inline dv_random dv_seeded(uint64_t seed) {
    return (dv_random){dv_mix(seed)};
}

static inline uint64_t dv_bits(dv_random *random) {
    return dv_mix(random->state += 0x9e3779b97f4a7c15u);
}

static inline double dv_share_of(uint64_t bits) {
    return (double)(int64_t)(bits >> 11) * 0x1p-53;
}

/* In [0, 1). */
static inline double dv_uniform(dv_random *random) {
    return dv_share_of(dv_bits(random));
}

/* In [0, bound), for a bound up to 2^32: the top word of 64 random bits times the bound. */
static inline uint32_t dv_below(dv_random *random, uint64_t bound) {
    uint64_t bits = dv_bits(random);
    return (uint32_t)(((bits >> 32) * bound + ((bits & UINT32_MAX) * bound >> 32)) >> 32);
}

static inline bool dv_chance(dv_random *random, double probability) {
    return dv_uniform(random) < probability;
}

/* What `dv_gap` needs of the chance that each place mutates. */
static inline double dv_gap_scale(double rate) {
    return rate > 0 ? 1 / log1p(-rate) : -INFINITY;
}

/* The number of places that pass unchanged before the next mutation: a geometric draw. */
static inline int64_t dv_gap_of(uint64_t bits, double scale) {
    double gap = log(1 - dv_share_of(bits)) * scale;
    return gap < 0x1p60 ? (int64_t)gap : (int64_t)1 << 60;
}

static inline int64_t dv_gap(dv_random *random, double scale) {
    return dv_gap_of(dv_bits(random), scale);
}

/* The first of `count` rising totals that exceeds the target, or else the last. */
static inline int64_t dv_first_above(const double *totals, int64_t count, double target) {
    int64_t low = 0;
    while (count > 1) {
        int64_t half = count / 2;
        low += totals[low + half - 1] <= target ? half : 0;
        count -= half;
    }
    return low;
}
