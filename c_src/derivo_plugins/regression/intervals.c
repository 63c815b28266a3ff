/* Interval arithmetic, to find the formulas that may have a pole or turn round between or near
 * the rows. */
#include "derivo_plugins/expressions/program.h"
#include "derivo_plugins/regression/kernels.h"

#include <float.h>
#include <math.h>

typedef struct {
    double low, high;
} interval;

static const interval ANYTHING = {-INFINITY, INFINITY};

static interval hull(double a, double b, double c, double d) {
    return (interval){fmin(fmin(a, b), fmin(c, d)), fmax(fmax(a, b), fmax(c, d))};
}

static interval magnitude(interval a) {
    return (interval){fmax(0, fmax(a.low, -a.high)), fmax(-a.low, a.high)};
}

static interval product(interval a, interval b) {
    return hull(a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high);
}

static interval rising(double (*function)(double), interval a) {
    return (interval){function(a.low), function(a.high)};
}

/* Of the cosine, whose peaks lie at the even multiples of pi. */
static interval wave(interval a, double phase) {
    const double pi = 3.141592653589793;
    double low = (a.low - phase * pi) / pi, high = (a.high - phase * pi) / pi;
    bool peaks = floor(high / 2) >= ceil(low / 2);
    bool dips = floor((high - 1) / 2) >= ceil((low - 1) / 2);
    double left = cos(low * pi), right = cos(high * pi);
    return (interval){dips ? -1 : fmin(left, right), peaks ? 1 : fmax(left, right)};
}

static interval power(interval a, interval b) {
    bool natural = b.low == b.high && b.low > 0 && b.low == floor(b.low);
    if (natural && fmod(b.low, 2) == 0)
        a = magnitude(a);
    if (!natural && a.low <= 0)
        return ANYTHING;
    return hull(pow(a.low, b.low), pow(a.low, b.high), pow(a.high, b.low), pow(a.high, b.high));
}

/* Knows the operations of the grammar that is built from a table's columns. */
static interval operate(dv_op op, interval a, interval b) {
    switch (op) {
    case DV_ADD: return (interval){a.low + b.low, a.high + b.high};
    case DV_SUBTRACT: return (interval){a.low - b.high, a.high - b.low};
    case DV_MULTIPLY: return product(a, b);
    case DV_DIVIDE:
        return b.low > 0 || b.high < 0 ? product(a, (interval){1 / b.high, 1 / b.low}) : ANYTHING;
    case DV_NEGATE: return (interval){-a.high, -a.low};
    case DV_ABS: return magnitude(a);
    case DV_SQUARE: return product(magnitude(a), magnitude(a));
    case DV_POWER: return power(a, b);
    case DV_SQRT: return rising(sqrt, a);
    case DV_EXP: return rising(exp, a);
    case DV_LOG: return rising(log, a);
    case DV_TANH: return rising(tanh, a);
    case DV_SIN: return wave(a, 0.5);
    case DV_COS: return wave(a, 0);
    default: return ANYTHING;
    }
}

static bool is_zero(interval a) {
    return a.low == 0 && a.high == 0;
}

/* The derivative of an operation by its first or its second operand, given its value v. */
static interval partial(dv_op op, bool second, interval a, interval b, interval v) {
    const interval one = {1, 1}, minus = {-1, -1}, half = {0.5, 0.5};
    switch (op) {
    case DV_ADD: return one;
    case DV_SUBTRACT: return second ? minus : one;
    case DV_MULTIPLY: return second ? a : b;
    case DV_DIVIDE: return operate(DV_DIVIDE, second ? product(minus, v) : one, b);
    case DV_NEGATE: return minus;
    case DV_ABS: return (interval){a.low >= 0 ? 1 : -1, a.high <= 0 ? -1 : 1};
    case DV_SQUARE: return operate(DV_ADD, a, a);
    case DV_POWER:
        return second ? product(v, rising(log, a))
                      : product(b, power(a, operate(DV_SUBTRACT, b, one)));
    case DV_SQRT: return v.low > 0 ? operate(DV_DIVIDE, half, v) : (interval){0, DBL_MAX};
    case DV_EXP: return v;
    case DV_LOG: return operate(DV_DIVIDE, one, a);
    case DV_TANH: return operate(DV_SUBTRACT, one, operate(DV_SQUARE, v, v));
    case DV_SIN: return wave(a, 0);
    case DV_COS: return product(minus, wave(a, 0.5));
    default: return ANYTHING;
    }
}

static bool is_finite(interval a) {
    return isfinite(a.high - a.low);
}

typedef struct {
    interval value, slope;
} enclosure;

/* The chain rule. An operand that does not depend on the input has no say, whatever its value. */
static interval slope_of(const dv_node *node, const enclosure *operands, interval value) {
    interval total = {0, 0}, a = operands[0].value, b = operands[node->arity - 1].value;
    for (int which = 0; which < node->arity; which++) {
        if (is_zero(operands[which].slope))
            continue;
        interval own = partial((dv_op)node->op, which, a, b, value);
        if (!is_finite(value) || !is_finite(own) || !is_finite(operands[which].slope))
            return ANYTHING;
        total = operate(DV_ADD, total, product(own, operands[which].slope));
    }
    return total;
}

/* Where the inputs may lie. One is singled out: it has a range of its own, and slopes are along it.
 */
typedef struct {
    const double *lows, *highs;
    uint32_t input;
    interval range;
} region;

static enclosure enclose(const dv_node *root, region where, enclosure *stack) {
    enclosure *top = stack;
    for (const dv_node *node = dv_first_node(root); node <= root; node++, top++) {
        top -= node->arity;
        if (node->op == DV_NUMBER) {
            *top = (enclosure){{node->number, node->number}, {0, 0}};
        } else if (node->op == DV_INPUT) {
            interval usual = {where.lows[node->index], where.highs[node->index]};
            *top = node->index == where.input ? (enclosure){where.range, {1, 1}}
                                              : (enclosure){usual, {0, 0}};
        } else if (node->op < DV_ADD && node->op != DV_IF) {
            return (enclosure){ANYTHING, ANYTHING};
        } else {
            interval a = top[0].value, b = top[node->arity - 1].value;
            interval value =
                is_finite(a) && is_finite(b) ? operate((dv_op)node->op, a, b) : ANYTHING;
            *top = (enclosure){is_finite(value) ? value : ANYTHING, slope_of(node, top, value)};
        }
    }
    return *stack;
}

static dv_status enclose_one(const dv_rows *programs, int64_t index, region where, enclosure *out) {
    enclosure *stack = calloc(dv_header(programs, index)->needs.stack + 1, sizeof *stack);
    if (!stack)
        return DV_NO_MEMORY;
    *out = enclose(dv_root(programs, index), where, stack);
    free(stack);
    return DV_OK;
}

static dv_status spread(const dv_rows *programs, int64_t index, region where, double *out) {
    enclosure found;
    DV_TRY(enclose_one(programs, index, where, &found));
    *out = is_finite(found.value) ? found.value.high - found.value.low : INFINITY;
    return DV_OK;
}

dv_status dv_spreads(const dv_rows *programs, const double *lows, const double *highs,
                     double *spreads) {
    for (int64_t index = 0; index < programs->count; index++)
        DV_TRY(
            spread(programs, index, (region){lows, highs, UINT32_MAX, ANYTHING}, spreads + index));
    return DV_OK;
}

dv_status dv_far_spreads(const dv_rows *programs, const double *lows, const double *highs,
                         const double *far_lows, const double *far_highs, int64_t inputs,
                         double *spreads) {
    for (int64_t index = 0; index < programs->count; index++, spreads += inputs) {
        const dv_node *root = dv_root(programs, index);
        for (const dv_node *node = dv_first_node(root); node <= root; node++) {
            if (node->op != DV_INPUT || spreads[node->index] != 0)
                continue;
            interval far = {far_lows[node->index], far_highs[node->index]};
            DV_TRY(spread(programs, index, (region){lows, highs, node->index, far},
                          spreads + node->index));
        }
    }
    return DV_OK;
}

dv_status dv_slopes(const dv_rows *programs, const double *lows, const double *highs,
                    uint32_t input, double *least, double *greatest) {
    for (int64_t index = 0; index < programs->count; index++) {
        enclosure found;
        DV_TRY(enclose_one(programs, index,
                           (region){lows, highs, input, {lows[input], highs[input]}}, &found));
        least[index] = found.slope.low, greatest[index] = found.slope.high;
    }
    return DV_OK;
}
