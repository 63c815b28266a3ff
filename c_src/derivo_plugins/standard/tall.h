/* Growing a tree that must reach a height. */
#pragma once
#include "derivo_plugins/standard/any_order.h"
#include "derivo_plugins/standard/kernels.h"

/* The height of the tallest tree under a production that fits the height left. */
static inline uint32_t dv_tallest_under(const dv_grammar *grammar, const dv_tallest *tallest,
                                        const dv_production *production, uint32_t left) {
    uint32_t height = production->height;
    for (uint32_t child = 0; child < production->arity; child++) {
        dv_site site = grammar->sites[production->children + child];
        uint32_t depth = dv_depth_of(site);
        uint32_t below = tallest->heights[(left - depth) * tallest->rules + dv_rule_of(site)];
        height = depth + below > height ? depth + below : height;
    }
    return height;
}

static inline bool dv_can_reach(const dv_tallest *tallest, dv_site site, uint32_t low,
                                uint32_t high) {
    uint32_t depth = dv_depth_of(site);
    return depth + tallest->heights[(high - depth) * tallest->rules + dv_rule_of(site)] >= low;
}

/* Draws by weight among the productions that fit, and that can be `needed` high. */
static inline uint32_t dv_draw_tall(const dv_grammar *grammar, const dv_tallest *tallest,
                                    const dv_rule *rule, uint32_t needed, uint32_t left,
                                    dv_random *random) {
    uint32_t number = dv_draw_production(grammar, rule, left, false, random);
    const dv_offer *offers = grammar->offers + rule->all.start;
    const double *totals = grammar->running_weights + rule->all.start;
    double total = 0;
    for (uint32_t at = 0; at < rule->all.count && offers[at].min_height <= left; at++) {
        const dv_production *production = dv_production_at(grammar, offers[at].production);
        if (dv_tallest_under(grammar, tallest, production, left) < needed)
            continue;
        double weight = totals[at] - (at ? totals[at - 1] : 0);
        if (dv_uniform(random) * (total += weight) <= weight)
            number = offers[at].production;
    }
    return number;
}

/* Grows in random order. The last open nonterminal that can reach `low` must stay able to. */
static inline dv_shape dv_grow_tall(dv_draft *draft, const dv_tallest *tallest, uint32_t low,
                                    uint32_t high, bool full, dv_random *random) {
    const dv_grammar *grammar = draft->space->grammar;
    uint32_t seen = 1, able = 0;
    for (dv_draft_begin(draft); dv_draft_unfinished(draft);) {
        for (; seen < draft->node_count; seen++)
            able += dv_can_reach(tallest, draft->nodes[seen].site, low, high);
        uint32_t place = dv_below(random, draft->open_count);
        dv_site site = dv_draft_site(draft, place);
        const dv_rule *rule = dv_rule_at(draft, site);
        uint32_t depth = dv_depth_of(site), left = high - depth;
        bool last = dv_can_reach(tallest, site, low, high) && !--able;
        dv_draft_expand(draft, place,
                        last && draft->shape.height < low && depth < low
                            ? dv_draw_tall(grammar, tallest, rule, low - depth, left, random)
                            : dv_draw_production(grammar, rule, left, full, random));
    }
    return draft->shape.height < low ? (dv_shape){0, 0, 0} : dv_draft_finish(draft);
}
