#include "derivo_plugins/standard/tall.h"

enum { OVERSIZED_TRIES = 50 };

void dv_find_tallest(dv_tallest *tallest, uint16_t *whole, const dv_grammar *grammar,
                     uint32_t least, uint32_t highest) {
    for (uint32_t left = 1; left <= highest; left++) {
        /* Backwards, as a range is no lower than its production, and ranges come last. */
        for (int64_t number = tallest->rules; number--;) {
            const dv_rule *rule = &grammar->rules[number];
            const dv_offer *offers = grammar->offers + rule->all.start;
            uint32_t most = rule->first >= grammar->listed;
            for (uint32_t at = 0; at < rule->all.count && offers[at].min_height <= left; at++) {
                const dv_production *production = dv_production_at(grammar, offers[at].production);
                uint32_t height = dv_tallest_under(grammar, tallest, production, left);
                most = height > most ? height : most;
            }
            tallest->heights[left * tallest->rules + number] = (uint16_t)most;
        }
        if (left >= least)
            whole[left] = (uint16_t)dv_tallest_under(grammar, tallest, &grammar->root, left);
    }
}

/* Adds the row to the set, and says whether it was new. */
static bool remember(dv_nursery *nursery, dv_row row) {
    uint64_t key = dv_hash_row(row).low | 1, mask = (uint64_t)nursery->seen_slots - 1;
    uint64_t slot = key >> 1 & mask;
    for (; nursery->seen[slot]; slot = (slot + 1) & mask)
        if (nursery->seen[slot] == key)
            return false;
    nursery->seen[slot] = key;
    return true;
}

static dv_shape follow_recipe(dv_draft *draft, const dv_nursery *nursery, dv_recipe recipe,
                              dv_random *random) {
    if (recipe.growth == DV_PI_GROW)
        return dv_pi_grow(draft, recipe.extent, random);
    if (recipe.growth == DV_PTC2)
        return dv_ptc2(draft, recipe.extent, nursery->min_nodes, random);
    const dv_space *space = draft->space;
    return dv_grow(space, dv_begin(space), recipe.extent, recipe.growth == DV_FULL, random);
}

static dv_status grow_tree(dv_rows *out, dv_draft *draft, dv_nursery *nursery, dv_random *random) {
    dv_recipe *recipe = &nursery->recipes[out->count % nursery->recipe_count];
    uint32_t duplicates = 0, oversized = 0, highest = nursery->highest;
    for (;;) {
        dv_shape shape = follow_recipe(draft, nursery, *recipe, random);
        if (shape.height && shape.height < nursery->min_height)
            shape = dv_grow_tall(draft, &nursery->tallest, nursery->min_height, recipe->extent,
                                 recipe->growth == DV_FULL, random);
        if (!shape.height) {
            if (++oversized < OVERSIZED_TRIES)
                continue;
            if (recipe->extent <= nursery->lowest)
                return DV_TREE_TOO_LARGE;
            highest = --recipe->extent;
            oversized = 0;
            continue;
        }
        DV_TRY(dv_append_derivation(out, draft->space->choices, shape));
        if (!nursery->seen || remember(nursery, dv_row_at(out, out->count - 1)))
            return DV_OK;
        if (++duplicates >= nursery->patience) {
            if (recipe->extent >= highest)
                return DV_OK; /* the language may have no more trees to give */
            recipe->extent++;
            duplicates = 0;
        }
        out->count--;
    }
}

dv_status dv_grow_trees(dv_rows *out, const dv_grammar *grammar, dv_limits limits,
                        dv_nursery *nursery, int64_t count, int64_t budget, uint64_t seed) {
    dv_random random = dv_seeded(seed);
    int64_t made = out->offsets[out->count], enough = made + budget;
    /* Asking now for most of what the rest will need refuses a hopeless population at once. */
    if (out->count >= nursery->recipe_count)
        DV_TRY(dv_reserve(out, 0, made / out->count * (count - out->count) / 4 * 3));
    dv_space space;
    dv_draft draft;
    DV_TRY(dv_open_space(&space, grammar, limits));
    dv_status status = dv_open_draft(&draft, &space);
    while (status == DV_OK && out->count < count && out->offsets[out->count] < enough)
        status = grow_tree(out, &draft, nursery, &random);
    dv_close_draft(&draft);
    dv_close_space(&space);
    return status;
}
