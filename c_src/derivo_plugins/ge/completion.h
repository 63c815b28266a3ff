/* Completion: a choice stands only if the tree can still be finished within the limits. Otherwise,
 * and once the codons have run out, a rule takes the first production of its lowest tree. */
#pragma once
#include "derivo/walk.h"

typedef struct {
    const dv_grammar *grammar;
    const uint32_t (*endings)[2]; /* by rule: that production, and the choice nodes of that tree */
    uint32_t max_height;
    int64_t spare; /* nodes that the limit leaves if every open site ends at once */
} dv_completion;

typedef struct {
    int64_t nodes;
    uint32_t height;
} dv_extent;

/* Of the lowest trees below a production. */
static inline dv_extent dv_lowest_below(const dv_completion *completion,
                                        const dv_production *production) {
    const dv_grammar *grammar = completion->grammar;
    dv_extent extent = {0, production->height};
    for (uint32_t child = 0; child < production->arity; child++) {
        dv_site site = grammar->sites[production->children + child];
        uint32_t height = dv_depth_of(site) + grammar->rules[dv_rule_of(site)].min_height;
        extent.nodes += completion->endings[dv_rule_of(site)][1];
        extent.height = height > extent.height ? height : extent.height;
    }
    return extent;
}

static inline dv_completion dv_begin_completion(const dv_grammar *grammar,
                                                const uint32_t (*endings)[2], dv_limits limits) {
    dv_completion completion = {grammar, endings, limits.height, limits.nodes};
    completion.spare -= dv_lowest_below(&completion, &grammar->root).nodes;
    return completion;
}

static inline uint32_t dv_ending(const dv_completion *completion, dv_site site) {
    return completion->endings[dv_rule_of(site)][0];
}

/* The chosen production if there is room for it, which it then takes up, or else the ending. */
static inline uint32_t dv_afford(dv_completion *completion, dv_site site, uint32_t number) {
    dv_extent below = dv_lowest_below(completion, dv_production_at(completion->grammar, number));
    int64_t more = 1 + below.nodes - completion->endings[dv_rule_of(site)][1];
    bool too_high = (uint64_t)dv_depth_of(site) + below.height > completion->max_height;
    if (too_high || (more > 0 && more > completion->spare))
        return dv_ending(completion, site);
    completion->spare -= more;
    return number;
}
