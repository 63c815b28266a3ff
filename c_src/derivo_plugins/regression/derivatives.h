/* The derivatives of the operations on real numbers. */
#pragma once
#include "derivo_plugins/regression/tuner.h"

typedef double value;
#include "derivo_plugins/expressions/reals.h"

/* One line of the table below: the derivative of the value v by one of the operands a and b. */
#define SLOPE(formula)                                                                             \
    DV_SIMD for (int64_t row = 0; row < count; row++) {                                            \
        const double a = first[row], b = second[row], v = values[row];                             \
        (void)a, (void)b, (void)v;                                                                 \
        out[row] = above[row] * (formula);                                                         \
    }                                                                                              \
    break

/* The chain rule: from the derivative by a node's values to that by its operand number `which`. */
static DV_INLINE void differentiate(const dv_node *node, int which, double *out,
                                    const double *above, const double *values,
                                    const double *const *operands, int64_t count) {
    const double *first = operands[0], *second = operands[node->arity > 1];
    const double ln2 = 0.6931471805599453, ln10 = 2.302585092994046;
    if (node->op == DV_IF) {
        first = operands[node->index];
        double taken = which == !node->index, otherwise = which == 2;
        do {
            SLOPE(a != 0 ? taken : otherwise);
        } while (false);
    } else if (which == 0) {
        switch ((dv_op)node->op) {
        case DV_ADD:
        case DV_SUBTRACT:
        case DV_MODULO: SLOPE(1);
        case DV_MULTIPLY: SLOPE(b);
        case DV_DIVIDE: SLOPE(1 / b);
        case DV_NEGATE: SLOPE(-1);
        case DV_ABS: SLOPE(copysign(1.0, a));
        case DV_MIN:
        case DV_MAX: SLOPE(v == a ? 1.0 : 0.0);
        case DV_SQUARE: SLOPE(2 * a);
        case DV_SQRT: SLOPE(0.5 / v);
        case DV_PSQRT: SLOPE(copysign(0.5, a) / v);
        case DV_PDIV: SLOPE(b == 0 ? 0 : 1 / b);
        case DV_AQ: SLOPE(1 / sqrt(1 + b * b));
        case DV_POWER:
        case DV_PPOW: SLOPE(b * v / a);
        case DV_SIN: SLOPE(cos(a));
        case DV_COS: SLOPE(-sin(a));
        case DV_TAN: SLOPE(1 + v * v);
        case DV_TANH: SLOPE(1 - v * v);
        case DV_EXP: SLOPE(v);
        case DV_SIGMOID: SLOPE(v * (1 - v));
        case DV_LOG:
        case DV_RLOG: SLOPE(1 / a);
        case DV_LOG2: SLOPE(1 / (a * ln2));
        case DV_LOG10: SLOPE(1 / (a * ln10));
        case DV_PLOG: SLOPE(copysign(1.0, a) / (1 + fabs(a)));
        case DV_PLOG2: SLOPE(a > 0 ? 1 / (a * ln2) : 0);
        case DV_ZLOG: SLOPE(a > 0 ? 1 / a : 0);
        case DV_PINV: SLOPE(a == 0 ? 0 : -v * v);
        default: SLOPE(0);
        }
    } else {
        switch ((dv_op)node->op) {
        case DV_ADD: SLOPE(1);
        case DV_SUBTRACT: SLOPE(-1);
        case DV_MULTIPLY: SLOPE(a);
        case DV_DIVIDE:
        case DV_PDIV: SLOPE(-v / b);
        case DV_MIN:
        case DV_MAX: SLOPE(v == a ? 0.0 : 1.0);
        case DV_AQ: SLOPE(-v * b / (1 + b * b));
        case DV_MODULO: SLOPE((v - a) / b);
        case DV_POWER:
        case DV_PPOW: SLOPE(v * log(fabs(a)));
        default: SLOPE(0);
        }
    }
}

/* The same for a user's function, by a forward difference. */
static void differentiate_primitive(dv_callback callback, const dv_node *node, int which,
                                    double *out, const double *above, const double *values,
                                    const double **operands, int64_t count) {
    const double *operand = operands[which];
    double nudged[ROWS] = {0};
    for (int64_t row = 0; row < count; row++)
        nudged[row] = operand[row] + 1e-7 * (operand[row] == 0 ? 1 : operand[row]);
    operands[which] = nudged;
    callback(node, out, operands, count);
    operands[which] = operand;
    for (int64_t row = 0; row < count; row++)
        out[row] = above[row] * (out[row] - values[row]) / (nudged[row] - operand[row]);
}
