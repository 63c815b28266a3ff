/* The operations on real numbers, for the floating-point type `value`. */
#pragma once
#include "derivo/vector.h"
#include "derivo_plugins/expressions/program.h"

#include <tgmath.h>

/* glibc has vector forms of these, but declares them only under -ffast-math. */
#if DV_HAS_LIBMVEC
#define VECTOR_FORM(name)                                                                          \
    __attribute__((simd("notinbranch"))) extern __typeof__(name) name;                             \
    __attribute__((simd("notinbranch"))) extern __typeof__(name##f) name##f
VECTOR_FORM(sin);
VECTOR_FORM(cos);
VECTOR_FORM(exp);
VECTOR_FORM(log);
VECTOR_FORM(pow);
/* These came with glibc 2.35. They are weak, so one build loads without them and uses them if it
 * can. */
#define WEAK(name)                                                                                 \
    __asm__(".weak _ZGVbN2v_" #name ", _ZGVdN4v_" #name ", _ZGVbN4v_" #name "f, _ZGVdN8v_" #name   \
            "f")
#define NEWER_VECTOR_FORM(name)                                                                    \
    VECTOR_FORM(name);                                                                             \
    WEAK(name)
NEWER_VECTOR_FORM(tan);
NEWER_VECTOR_FORM(tanh);
NEWER_VECTOR_FORM(log2);
NEWER_VECTOR_FORM(log10);
extern void newer_form(void) __asm__("_ZGVbN2v_tanh") __attribute__((weak));
#define HAS_NEWER_FORMS (newer_form != NULL)
#else
#define HAS_NEWER_FORMS true
#endif

enum { BLOCK = 4096 / sizeof(value) };
#define NO_VALUE NAN

static inline value literal(double number) {
    return (value)number;
}

static inline value floored_remainder(value dividend, value divisor) {
    value rest = fmod(dividend, divisor);
    return rest != 0 && (rest < 0) != (divisor < 0) ? rest + divisor : rest;
}

/* One line of the table below: the value of each row, in terms of its operands a and b. */
#define EACH_ROW(formula)                                                                          \
    DV_SIMD for (int64_t row = 0; row < count; row++) {                                            \
        const value a = first[row], b = second[row];                                               \
        (void)a, (void)b;                                                                          \
        out[row] = (formula);                                                                      \
    }                                                                                              \
    break

/* Without the newer forms, one row at a time. The compiler must not see that, or it would join
 * them. */
#define EACH_ROW_IF_NEWER(formula)                                                                 \
    for (volatile int64_t step = HAS_NEWER_FORMS ? count : 1, done = 0; done < count;              \
         done += step) {                                                                           \
        const int64_t start = done, stop = start + step;                                           \
        DV_SIMD for (int64_t row = start; row < stop; row++) {                                     \
            const value a = first[row];                                                            \
            out[row] = (formula);                                                                  \
        }                                                                                          \
    }                                                                                              \
    break

static DV_INLINE void operate(const dv_node *node, value *out, const value *const *operands,
                              int64_t count) {
    const value *first = operands[0], *second = operands[node->arity > 1], one = 1, zero = 0;
    switch ((dv_op)node->op) {
    case DV_ADD: EACH_ROW(a + b);
    case DV_SUBTRACT: EACH_ROW(a - b);
    case DV_MULTIPLY: EACH_ROW(a * b);
    case DV_DIVIDE: EACH_ROW(a / b);
    case DV_NEGATE: EACH_ROW(-a);
    case DV_ABS: EACH_ROW(fabs(a));
    case DV_MIN: EACH_ROW(((a < b) | (a != a)) ? a : b);
    case DV_MAX: EACH_ROW(((a > b) | (a != a)) ? a : b);
    case DV_SQUARE: EACH_ROW(a * a);
    case DV_SQRT: EACH_ROW(sqrt(a));
    case DV_PSQRT: EACH_ROW(sqrt(fabs(a)));
    case DV_PDIV: EACH_ROW(b == 0 ? one : a / b);
    case DV_AQ: EACH_ROW(a / sqrt(1 + b * b));
    case DV_LESS: EACH_ROW(a < b ? one : zero);
    case DV_LESS_EQUAL: EACH_ROW(a <= b ? one : zero);
    case DV_GREATER: EACH_ROW(a > b ? one : zero);
    case DV_GREATER_EQUAL: EACH_ROW(a >= b ? one : zero);
    case DV_EQUAL: EACH_ROW(a == b ? one : zero);
    case DV_UNEQUAL: EACH_ROW(a != b ? one : zero);
    case DV_AND: EACH_ROW(((a != 0) & (b != 0)) ? one : zero);
    case DV_OR: EACH_ROW(((a != 0) | (b != 0)) ? one : zero);
    case DV_XOR: EACH_ROW(((a != 0) ^ (b != 0)) ? one : zero);
    case DV_NAND: EACH_ROW(((a != 0) & (b != 0)) ? zero : one);
    case DV_NOR: EACH_ROW(((a != 0) | (b != 0)) ? zero : one);
    case DV_NOT: EACH_ROW(a == 0 ? one : zero);
    case DV_MODULO: EACH_ROW(floored_remainder(a, b));
    case DV_POWER: EACH_ROW(pow(a, b));
    case DV_PPOW: EACH_ROW(pow(fabs(a), b));
    case DV_SIN: EACH_ROW(sin(a));
    case DV_COS: EACH_ROW(cos(a));
    case DV_TAN: EACH_ROW_IF_NEWER(tan(a));
    case DV_TANH: EACH_ROW_IF_NEWER(tanh(a));
    case DV_EXP: EACH_ROW(exp(a));
    case DV_SIGMOID: EACH_ROW(1 / (1 + exp(-a)));
    case DV_LOG: EACH_ROW(log(a));
    case DV_LOG2: EACH_ROW_IF_NEWER(log2(a));
    case DV_LOG10: EACH_ROW_IF_NEWER(log10(a));
    case DV_PLOG: EACH_ROW(log(1 + fabs(a)));
    case DV_RLOG: EACH_ROW(log(a == 0 ? (value)2.718281828459045 : fabs(a)));
    case DV_PLOG2: EACH_ROW_IF_NEWER(log2(a <= 0 ? 2 * one : a));
    case DV_ZLOG: EACH_ROW(log(a <= 0 ? one : a));
    case DV_PINV: EACH_ROW(one / (a == 0 ? one : a));
    case DV_IF: {
        const value *otherwise = operands[2];
        first = operands[node->index], second = operands[!node->index];
        EACH_ROW(a != 0 ? b : otherwise[row]);
    }
    default: EACH_ROW(NO_VALUE);
    }
}

static DV_INLINE value log_loss(value odds, value target) {
    return log(1 + exp(-fabs(odds))) + (odds > 0 ? odds : 0) - target * odds;
}

/* A value that is not finite names no class, and spoils the sum as it does any other loss. */
DV_VECTORISED static double class_loss(const value *values, const value *target, int64_t count,
                                       dv_loss loss) {
    double sums[DV_LANES] = {0}, total = 0;
    for (int64_t row = 0; row < count; row += DV_LANES) {
        value losses[DV_LANES];
        const value *a = values + row, *b = target + row;
        if (loss == DV_LOG_LOSS) {
            DV_SIMD for (int lane = 0; lane < DV_LANES; lane++) {
                losses[lane] = log_loss(a[lane], b[lane]);
            }
        } else {
            for (int lane = 0; lane < DV_LANES; lane++) {
                bool wrong = loss == DV_WRONG_SIDE ? (a[lane] > 0) != (b[lane] > 0.5f)
                                                   : fabs(a[lane] - b[lane]) >= 0.5f;
                losses[lane] = wrong + 0 * a[lane];
            }
        }
        for (int lane = 0; lane < DV_LANES; lane++)
            sums[lane] += row + lane < count ? losses[lane] : 0;
    }
    for (int lane = 0; lane < DV_LANES; lane++)
        total += sums[lane];
    return total;
}

/* Sums go lane by lane in a fixed order, so every build adds in the same way. */
static DV_INLINE double block_loss(const dv_table *table, const value *values, int64_t first,
                                   int64_t count, dv_loss loss) {
    enum { SUMS = 2 * DV_LANES };
    const value *target = (const value *)table->target + first;
    if (loss >= DV_LOG_LOSS)
        return class_loss(values, target, count, loss);
    typedef double quad __attribute__((vector_size(4 * sizeof(double))));
    quad sums[SUMS / 4] = {{0}, {0}, {0}, {0}};
    int64_t row = 0;
    for (; row + SUMS <= count; row += SUMS) {
        for (int part = 0; part < SUMS / 4; part++) {
            const value *a = values + row + 4 * part, *b = target + row + 4 * part;
            quad error = {a[0] - b[0], a[1] - b[1], a[2] - b[2], a[3] - b[3]};
            sums[part] += loss == DV_SQUARED_ERROR ? error * error
                                                   : (quad){fabs(error[0]), fabs(error[1]),
                                                            fabs(error[2]), fabs(error[3])};
        }
    }
    quad sum = (sums[0] + sums[2]) + (sums[1] + sums[3]);
    double total = (sum[0] + sum[2]) + (sum[1] + sum[3]);
    for (; row < count; row++) {
        double error = values[row] - target[row];
        total += loss == DV_SQUARED_ERROR ? error * error : fabs(error);
    }
    return total;
}
