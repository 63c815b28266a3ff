/* Fits the numbers in formulas to a table. */
#pragma once
#include "derivo_plugins/expressions/kernels.h"

enum {
    DV_MAX_TERMS = 64,      /* the rest of a longer sum counts as one term */
    DV_MAX_CONSTANTS = 128, /* in one formula; further ones stay as written */
    DV_MAX_ARITY = 8        /* of a primitive */
};

typedef enum {
    DV_UNSCALED,
    DV_SCALE_WHOLE, /* b + w f (Keijzer 2003) */
    DV_SCALE_TERMS  /* b + w1 t1 + w2 t2 + ..., for the terms of the outermost sum */
} dv_scaling;

typedef struct {
    dv_scaling scaling;
    bool logistic;      /* minimise the log loss rather than the squared error */
    bool tunes_numbers; /* those written out; whole exponents stay */
    bool resumes; /* b + w1*(t1) + w2*(t2) + ... starts from that intercept and those weights */
    uint32_t unknowns; /* inputs past the table's, the c[i] of a formula, which are always tuned */
    uint32_t inputs;   /* of the table */
    uint32_t iterations; /* at most */
    double tolerance;    /* stop once a step gains less than this share of the loss */
    int64_t rows;        /* the constants are tuned on this many first rows, the weights on all */
    uint32_t max_size;   /* a formula that would have more nodes once scaled has no value */
    const double *row_weights; /* how much each row's loss counts, or NULL */
} dv_tuning;

/* Copies programs, scaled and with their numbers fitted. One that has no value on some row becomes
 * NaN. Refuses a program that defines functions or folds vectors. */
dv_status dv_tune(dv_rows *out, const dv_rows *programs, const dv_table *table,
                  const dv_tuning *tuning);

/* For each tuned program, how far its deviance per row would rise if each row in turn were left out
 * of the tuning, less the 2 for each number that AIC expects. It is large if a few rows decide some
 * of the numbers. */
dv_status dv_optimism(const dv_rows *programs, const dv_table *table, bool logistic,
                      const double *row_weights, double *excesses);

/* For each program, the width of an interval that holds its value wherever the inputs lie within
 * their bounds (Keijzer 2003). It is infinite if the program may have no value there. */
dv_status dv_spreads(const dv_rows *programs, const double *lows, const double *highs,
                     double *spreads);

/* The same for each of the `inputs` that a program reads, where that one alone has its far bounds.
 * `spreads` has a row for each program, and must start as zeros. */
dv_status dv_far_spreads(const dv_rows *programs, const double *lows, const double *highs,
                         const double *far_lows, const double *far_highs, int64_t inputs,
                         double *spreads);

/* For each program, the least and the greatest slope along one input that it can have within the
 * same bounds. Either may be infinite. */
dv_status dv_slopes(const dv_rows *programs, const double *lows, const double *highs,
                    uint32_t input, double *least, double *greatest);

typedef struct {
    double node, number, input; /* a leaf pays as a node too; a sign is free */
    double weighted_input;      /* for all of `+ w*x` */
} dv_prices;

/* For each program, the sum of the prices of its parts. */
void dv_penalties(const dv_rows *programs, const dv_prices *prices, double *penalties);
