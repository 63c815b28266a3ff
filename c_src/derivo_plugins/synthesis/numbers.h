/* Python's arithmetic, on integers of 64 bits and finite floats. */
#pragma once
#include "derivo_plugins/synthesis/values.h"

#include <stdio.h>

static DV_INLINE value real(lane *lane, double number) {
    return isfinite(number) ? (value){.type = DV_FLOAT, .real = number} : unheld(lane);
}

/* Python compares and divides large integers exactly, so those are not converted. */
static DV_INLINE double real_of(lane *lane, value a) {
    if (a.type == DV_FLOAT)
        return a.real;
    if (!is_integer(a))
        raised(lane);
    else if (a.integer > EXACT_IN_FLOAT || a.integer < -EXACT_IN_FLOAT)
        unheld(lane);
    else
        return (double)a.integer;
    return 1;
}

static inline value truncated(lane *lane, double number) {
    return fabs(number) < 0x1p63 ? integer((int64_t)number) : unheld(lane);
}

static DV_INLINE value add_numbers(lane *lane, value a, value b) {
    int64_t sum;
    if (DV_USUALLY(are_integers(a, b)))
        return __builtin_add_overflow(a.integer, b.integer, &sum) ? unheld(lane) : integer(sum);
    return real(lane, real_of(lane, a) + real_of(lane, b));
}

static DV_INLINE value subtract(lane *lane, value a, value b) {
    int64_t rest;
    if (DV_USUALLY(are_integers(a, b)))
        return __builtin_sub_overflow(a.integer, b.integer, &rest) ? unheld(lane) : integer(rest);
    return real(lane, real_of(lane, a) - real_of(lane, b));
}

static DV_INLINE value multiply_numbers(lane *lane, value a, value b) {
    int64_t whole;
    if (DV_USUALLY(are_integers(a, b)))
        return __builtin_mul_overflow(a.integer, b.integer, &whole) ? unheld(lane) : integer(whole);
    return real(lane, real_of(lane, a) * real_of(lane, b));
}

static inline value divide(lane *lane, value a, value b) {
    double dividend = real_of(lane, a), divisor = real_of(lane, b);
    return divisor == 0 ? raised(lane) : real(lane, dividend / divisor);
}

static inline value negate(lane *lane, value a) {
    return a.type == DV_FLOAT ? real(lane, -a.real) : subtract(lane, integer(0), a);
}

static inline value plus(lane *lane, value a) {
    return is_integer(a) ? integer(a.integer) : a.type == DV_FLOAT ? a : raised(lane);
}

static inline value absolute(lane *lane, value a) {
    if (DV_USUALLY(is_integer(a) && a.integer != INT64_MIN))
        return integer(llabs(a.integer));
    return real(lane, fabs(real_of(lane, a)));
}

static value divide_reals_whole(lane *lane, value a, value b, bool wants_rest) {
    double dividend = real_of(lane, a), divisor = real_of(lane, b);
    if (divisor == 0)
        return raised(lane);
    double rest = fmod(dividend, divisor);
    bool wraps = rest != 0 && (rest < 0) != (divisor < 0);
    if (wants_rest)
        return real(lane, wraps ? rest + divisor : rest != 0 ? rest : copysign(0, divisor));
    double quotient = (dividend - rest) / divisor - wraps, whole = floor(quotient);
    if (quotient == 0)
        return real(lane, copysign(0, dividend / divisor));
    return real(lane, quotient - whole > 0.5 ? whole + 1 : whole);
}

static DV_INLINE value floor_divide(lane *lane, value a, value b) {
    if (!are_integers(a, b))
        return divide_reals_whole(lane, a, b, false);
    if (b.integer == 0 || b.integer == -1)
        return b.integer ? negate(lane, a) : raised(lane);
    int64_t rest = a.integer % b.integer;
    return integer(a.integer / b.integer - ((rest != 0) & ((rest ^ b.integer) < 0)));
}

static DV_INLINE value modulo(lane *lane, value a, value b) {
    if (!are_integers(a, b)) /* of a string, it would format */
        return a.type == DV_STR ? unheld(lane) : divide_reals_whole(lane, a, b, true);
    if (b.integer == 0 || b.integer == -1)
        return b.integer ? integer(0) : raised(lane);
    int64_t rest = a.integer % b.integer;
    return integer(rest + (b.integer & -(int64_t)((rest != 0) & ((rest ^ b.integer) < 0))));
}

static inline value power(lane *lane, value a, value b) {
    if (are_integers(a, b) && b.integer >= 0) {
        value result = integer(1);
        for (int64_t bits = b.integer; bits; bits /= 2) {
            result = bits & 1 ? multiply_numbers(lane, result, a) : result;
            a = bits > 1 ? multiply_numbers(lane, a, a) : a;
        }
        return result;
    }
    double base = real_of(lane, a), exponent = real_of(lane, b);
    return base == 0 && exponent < 0 ? raised(lane) : real(lane, pow(base, exponent));
}

static inline value bitwise(lane *lane, value a, value b, dv_python_op op) {
    if (!are_integers(a, b))
        return raised(lane);
    int64_t both = a.integer & b.integer, either = a.integer | b.integer;
    int64_t bits = op == PY_BIT_AND ? both : op == PY_BIT_OR ? either : either ^ both;
    return (value){.type = a.type | b.type, .integer = bits};
}

/* `rounding` is ceil, floor, trunc or rint. */
static inline value to_whole(lane *lane, value a, double (*rounding)(double)) {
    return is_integer(a) ? integer(a.integer) : truncated(lane, rounding(real_of(lane, a)));
}

static inline value round_to(lane *lane, value a, value decimals) {
    enum { MOST_DECIMALS = 30, COST = 50 };
    if (is_omitted(decimals))
        return to_whole(lane, a, rint);
    if (!is_number(a) || !is_integer(decimals))
        return raised(lane);
    if (decimals.integer < 0 || decimals.integer > MOST_DECIMALS)
        return unheld(lane);
    if (is_integer(a) || fabs(a.real) >= 0x1p53 || !spend(lane, COST))
        return plus(lane, a);
    char digits[MOST_DECIMALS + 32]; /* Python too rounds the exact decimal expansion */
    snprintf(digits, sizeof digits, "%.*f", (int)decimals.integer, a.real);
    return real(lane, strtod(digits, NULL));
}

static inline value square_root(lane *lane, value a) {
    double number = real_of(lane, a);
    return number < 0 ? raised(lane) : real(lane, sqrt(number));
}

static inline value common_divisor(lane *lane, value a, value b) {
    if (!are_integers(a, b))
        return raised(lane);
    while (is_running(lane) && b.integer) {
        value rest = modulo(lane, a, b);
        a = b, b = rest;
    }
    return absolute(lane, a);
}
