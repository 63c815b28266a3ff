/* Proves examples from facts and function-free clauses, in Prolog's order. */
#pragma once
#include "derivo/kernels.h"

/* A clause is its length in words, its head, the literals of its body, and DV_END. A literal is
 * its kind, a number, its arity and its arguments. An argument is a constant from 0, DV_ANYTHING,
 * or variable v as DV_FIRST_VARIABLE - v. */
typedef enum {
    DV_END,
    DV_CALL,    /* the number is the predicate's */
    DV_UNIFY,   /* = */
    DV_COMPARE, /* bits 0 to 2 of the number allow <, = and > */
    DV_NEGATED = 4
} dv_literal_kind;
enum { DV_ANYTHING = -1, DV_FIRST_VARIABLE = -2 };
enum { DV_MAX_DEPTH = 3000 }; /* literals in one proof */

/* A predicate's facts. */
typedef struct {
    int64_t count;
    const int32_t *rows;
    const int32_t *keys, *order; /* for each argument: its values, rising, and their rows */
} dv_relation;

typedef struct {
    const dv_relation *relations;
    const int32_t *rules;  /* clauses, and then a length of 0 */
    const double *numbers; /* of each constant, or NaN */
    int64_t variables;     /* in any clause */
    int64_t steps;         /* for one example */
} dv_knowledge;

/* `goals` holds a literal and DV_END for each example, and a program is as `rules` is. A program
 * that passes a limit, or compares what is no number, is not `sound`, and wrong everywhere. */
dv_status dv_prove_examples(uint8_t *wrong, bool *sound, const dv_knowledge *knowledge,
                            const int32_t *programs, int64_t program_count, const int32_t *goals,
                            const bool *positive, int64_t example_count);
