/* The numbers that random goals draw: evenly spaced decimals, kept as the text that they print. */
#pragma once
#include "derivo/decimal.h"
#include "derivo_plugins/logic/terms.h"

enum { MAX_DECIMALS = 40, NUMERAL_WORDS = 16, ENOUGH_STEPS = 1000000000 };
#define MAX_UNITS 1000000000000000000

/* From `low` to `high` units of the last decimal. */
typedef struct {
    int64_t low, high;
    uint32_t decimals;
} grid;

static inline uint32_t decimals_of(term numeral) {
    const char *point = memchr(name_of(numeral), '.', name_length(numeral));
    return point ? (uint32_t)(name_of(numeral) + name_length(numeral) - point - 1) : 0;
}

/* The signed digit that stands for that power of ten. */
static inline int digit_of(term numeral, int64_t power) {
    const char *name = name_of(numeral), *point = memchr(name, '.', name_length(numeral));
    int64_t length = name_length(numeral), negative = length && *name == '-';
    int64_t at = (point ? point - name : length) - power - (power >= 0);
    return at < negative || at >= length ? 0 : (name[at] - '0') * (negative ? -1 : 1);
}

/* -1, 0 or 1, exactly. */
static inline int order_of(term left, term right) {
    int64_t most = name_length(left) + name_length(right);
    for (int64_t power = most; power > -most; power--) {
        int difference = digit_of(left, power) - digit_of(right, power);
        if (difference)
            return difference < 0 ? -1 : 1;
    }
    return 0;
}

/* Rounds up or down to whole units. False for anything but a numeral of at most 18 digits. */
static inline bool read_units(term numeral, uint32_t decimals, bool up, int64_t *units) {
    if (kind_of(numeral) != DV_NUMERAL || !name_length(numeral))
        return false;
    const char *at = name_of(numeral), *end = at + name_length(numeral);
    bool negative = *at == '-', fraction = false, inexact = false;
    *units = 0;
    for (at += negative; at < end || decimals; at += at < end) {
        int digit = at < end ? *at - '0' : 0;
        if (at < end && *at == '.' && !fraction) {
            fraction = true;
        } else if (digit < 0 || digit > 9) {
            return false;
        } else if (fraction && !decimals) {
            inexact |= digit > 0;
        } else if (*units >= MAX_UNITS / 10) {
            return false;
        } else {
            *units = *units * 10 + digit;
            decimals -= fraction || at == end;
        }
    }
    *units += inexact && up != negative;
    *units = negative ? -*units : *units;
    return true;
}

static inline bool read_grid(term low, term high, uint32_t decimals, grid *out) {
    grid found = {.decimals = decimals};
    if (decimals > MAX_DECIMALS || !read_units(low, decimals, true, &found.low) ||
        !read_units(high, decimals, false, &found.high))
        return false;
    *out = found;
    return true;
}

/* With as many decimals as the ends have; or, if `fine`, with enough to pass for real numbers. */
static inline bool grid_between(term low, term high, bool fine, grid *out) {
    uint32_t written = decimals_of(low) > decimals_of(high) ? decimals_of(low) : decimals_of(high);
    if (!read_grid(low, high, fine ? 1 : written, out))
        return false;
    for (int64_t steps; fine && (steps = out->high - out->low) < ENOUGH_STEPS;) {
        uint32_t more = 1;
        for (steps = steps > 0 ? steps * 10 : ENOUGH_STEPS; steps < ENOUGH_STEPS; steps *= 10)
            more++;
        while (more && !read_grid(low, high, out->decimals + more, out))
            more--;
        fine = more > 0;
    }
    return true;
}

static inline bool is_on_grid(term numeral, grid grid, bool fine) {
    int64_t floor, ceiling;
    return (fine || decimals_of(numeral) == grid.decimals) &&
           read_units(numeral, grid.decimals, false, &floor) &&
           read_units(numeral, grid.decimals, true, &ceiling) && floor >= grid.low &&
           ceiling <= grid.high;
}

/* Fills up to NUMERAL_WORDS. A `fine` number loses its last zeros, as it would in Python. */
static inline void draw_numeral(uint32_t *out, grid grid, bool fine, dv_random *random) {
    int64_t units = grid.low + (int64_t)(dv_bits(random) % (uint64_t)(grid.high - grid.low + 1));
    for (; fine && grid.decimals > 1 && units % 10 == 0; grid.decimals--)
        units /= 10;
    char digits[4 * (NUMERAL_WORDS - 1)], *end = digits + sizeof digits;
    const char *start = dv_put_decimal(end, units, grid.decimals);
    memset(out, 0, NUMERAL_WORDS * sizeof *out);
    out[0] = DV_NUMERAL | (uint32_t)(end - start) << DV_NAME_SHIFT;
    memcpy(out + 1, start, (size_t)(end - start));
}
