#include "derivo/grow.h"
#include "derivo_plugins/cfggp/kernels.h"

enum { NO_NODE = -1, ANY_RULE = -1, BLIND_TRIES = 8 };

typedef enum { LEAF = 1, INNER = 2, EITHER = LEAF | INNER } node_kind;

typedef struct {
    dv_space space;
    dv_targets targets;
    bool keep_fitting;
    dv_random random;
} breeder;

static inline bool is_target(const breeder *breeder, dv_row tree, int64_t node, int64_t rule,
                             node_kind kind) {
    const dv_production *production = dv_production_at(breeder->space.grammar, dv_get(tree, node));
    const bool *allowed = breeder->targets.rules;
    bool suits =
        rule == ANY_RULE ? !allowed || allowed[production->rule] : production->rule == rule;
    return suits & ((kind & (production->arity ? INNER : LEAF)) != 0);
}

/* A uniform target. Targets are usually common, so a few blind tries come before a full scan. */
static int64_t draw_of_kind(breeder *breeder, dv_row tree, int64_t rule, node_kind kind) {
    for (int try = 0; tree.length && try < BLIND_TRIES; try++) {
        int64_t node = dv_below(&breeder->random, (uint64_t)tree.length);
        if (is_target(breeder, tree, node, rule, kind))
            return node;
    }
    int64_t count = 0;
    for (int64_t node = 0; node < tree.length; node++)
        count += is_target(breeder, tree, node, rule, kind);
    if (!count)
        return NO_NODE;
    int64_t node = -1;
    for (int64_t skip = dv_below(&breeder->random, (uint64_t)count); skip >= 0;)
        skip -= is_target(breeder, tree, ++node, rule, kind);
    return node;
}

static int64_t draw_node(breeder *breeder, dv_row tree, int64_t rule) {
    if (breeder->targets.inner_probability >= 0) {
        bool inner = dv_chance(&breeder->random, breeder->targets.inner_probability);
        int64_t node = draw_of_kind(breeder, tree, rule, inner ? INNER : LEAF);
        if (node != NO_NODE)
            return node;
    }
    return draw_of_kind(breeder, tree, rule, EITHER);
}

static dv_row subtree_at(const breeder *breeder, dv_row tree, int64_t node) {
    return dv_row_slice(tree, node, dv_subtree_end(breeder->space.grammar, tree, node));
}

/* Appends the tree with a graft in place of `cut` nodes from `node`. `fits` tells of the limits. */
static dv_status append_grafted(dv_rows *out, const dv_space *space, dv_row tree, int64_t node,
                                int64_t cut, dv_row graft, bool *fits) {
    dv_row parts[] = {dv_row_slice(tree, 0, node), graft,
                      dv_row_slice(tree, node + cut, tree.length)};
    *fits = tree.length - cut + graft.length <= space->limits.nodes;
    if (!*fits)
        return DV_OK;
    DV_TRY(dv_append(out, parts, 3));
    dv_walk walk = dv_follow(space, dv_row_at(out, out->count - 1));
    out->shapes[out->count - 1] = dv_outcome(&walk, space->limits);
    *fits = out->shapes[out->count - 1].height != 0;
    return DV_OK;
}

/* A child that passes a limit gives way to its parent. */
static dv_status graft_or_copy(dv_rows *out, const dv_space *space, const dv_rows *parents,
                               int64_t node, int64_t cut, dv_row graft) {
    int64_t index = out->count;
    bool fits;
    DV_TRY(append_grafted(out, space, dv_row_at(parents, index), node, cut, graft, &fits));
    if (fits)
        return DV_OK;
    out->count = index;
    return dv_append_copy(out, parents, index);
}

static dv_status cross(dv_rows *out, breeder *breeder, const dv_rows *parents, bool *done) {
    dv_row mother = dv_row_at(parents, out->count), father = dv_row_at(parents, out->count + 1);
    const dv_space *space = &breeder->space;
    int64_t here = draw_node(breeder, mother, ANY_RULE);
    if (here == NO_NODE)
        return DV_OK;
    uint32_t rule = dv_production_at(space->grammar, dv_get(mother, here))->rule;
    int64_t there = draw_node(breeder, father, rule);
    if (there == NO_NODE)
        return DV_OK;
    dv_row hers = subtree_at(breeder, mother, here), his = subtree_at(breeder, father, there);
    if ((*done = breeder->keep_fitting)) {
        DV_TRY(graft_or_copy(out, space, parents, here, hers.length, his));
        return graft_or_copy(out, space, parents, there, his.length, hers);
    }
    DV_TRY(append_grafted(out, space, mother, here, hers.length, his, done));
    return *done ? append_grafted(out, space, father, there, his.length, hers, done) : DV_OK;
}

static dv_status mutate(dv_rows *out, breeder *breeder, dv_row tree, uint32_t headroom,
                        bool *done) {
    const dv_space *space = &breeder->space;
    int64_t node = draw_node(breeder, tree, ANY_RULE);
    if (node == NO_NODE || tree.length > space->limits.nodes)
        return DV_OK;
    dv_site site = dv_follow(space, dv_row_slice(tree, 0, node)).site;
    uint32_t lowest = dv_depth_of(site) + space->grammar->rules[dv_rule_of(site)].min_height;
    if (lowest > space->limits.height)
        return DV_OK;
    uint32_t height = space->limits.height;
    height = height - lowest > headroom ? lowest + headroom : height;
    dv_shape shape = dv_grow(space, dv_begin_at(space, site), height, false, &breeder->random);
    if (!shape.height)
        return DV_OK;
    return append_grafted(out, space, tree, node, subtree_at(breeder, tree, node).length,
                          (dv_row){(const uint8_t *)space->choices, shape.nodes, sizeof(uint32_t)},
                          done);
}

/* Varies each group of one or two parents, and copies the groups that stay as they are. */
static dv_status breed(dv_rows *out, breeder *breeder, const dv_rows *parents, int64_t group,
                       double probability, uint32_t headroom) {
    DV_TRY(dv_reserve(out, parents->count, parents->offsets[parents->count] * 9 / 8));
    for (int64_t first = 0; first < parents->count; first += group) {
        bool done = false;
        if (first + group <= parents->count && dv_chance(&breeder->random, probability)) {
            dv_row tree = dv_row_at(parents, first);
            DV_TRY(group == 1 ? mutate(out, breeder, tree, headroom, &done)
                              : cross(out, breeder, parents, &done));
        }
        if (done)
            continue;
        out->count = first;
        while (out->count < first + group && out->count < parents->count)
            DV_TRY(dv_append_copy(out, parents, out->count));
    }
    return DV_OK;
}

dv_status dv_vary_subtrees(const void *settings, dv_rows *out, const dv_rows *parents,
                           const dv_rows *trees, dv_generator *generator) {
    (void)trees;
    const dv_grafting *how = settings;
    breeder breeder = {.targets = how->targets,
                       .keep_fitting = how->keep_fitting,
                       .random = dv_seeded(dv_seed_from(generator))};
    DV_TRY(dv_open_space(&breeder.space, how->grammar, how->limits));
    dv_status status = breed(out, &breeder, parents, how->parents, how->probability, how->headroom);
    dv_close_space(&breeder.space);
    return status;
}
