/* Whigham's operators on serialised trees of choice nodes. Invalid individuals pass through. */
#pragma once
#include "derivo/kernels.h"

/* Where an operator may act. */
typedef struct {
    const bool *rules; /* one flag for each rule, or NULL for all */
    double
        inner_probability; /* of preferring an inner node to a leaf; negative for no preference */
} dv_targets;

typedef struct {
    const dv_grammar *grammar;
    dv_limits limits;
    dv_targets targets;
    double probability;
    int64_t parents;   /* 2 crosses neighbours, and 1 mutates */
    uint32_t headroom; /* of a new subtree, over the lowest one for its nonterminal */
    bool keep_fitting; /* a child within the limits stays although its sibling is not */
} dv_grafting;

/* Its settings are a dv_grafting. */
dv_status dv_vary_subtrees(const void *settings, dv_rows *out, const dv_rows *parents,
                           const dv_rows *trees, dv_generator *generator);
