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

/* A subtree, with the shape that it would have as a whole tree. */
typedef struct {
    dv_row nodes;
    dv_shape shape;
} subtree;

/* A subtree in its place. */
typedef struct {
    int64_t parent, node;
    dv_site site;
    uint32_t height_before; /* of the nodes that precede it */
    subtree own;
} cut;

static DV_INLINE cut cut_in(const dv_space *space, dv_row tree, int64_t parent, int64_t node) {
    const dv_grammar grammar = *space->grammar;
    dv_walk before = dv_follow(space, dv_row_slice(tree, 0, node)), own = dv_begin_at(space, 0);
    for (int64_t at = node; own.waiting; at++)
        dv_expand(&own, dv_production_at(&grammar, dv_get(tree, at)));
    dv_row nodes = dv_row_slice(tree, node, node + own.shape.nodes);
    return (cut){parent, node, before.site, before.shape.height, {nodes, own.shape}};
}

static cut cut_at(const dv_space *space, const dv_rows *parents, int64_t parent, int64_t node) {
    dv_row tree = dv_row_at(parents, parent);
    return DV_FOR_EACH_WIDTH(tree, cut_in(space, tree, parent, node));
}

/* Appends the parent with a graft in place of the cut. `fits` tells of the limits. */
static dv_status append_grafted(dv_rows *out, const dv_space *space, const dv_rows *parents,
                                const cut *cut, subtree graft, bool *fits) {
    dv_row tree = dv_row_at(parents, cut->parent);
    dv_shape old = parents->shapes[cut->parent], lost = cut->own.shape;
    uint32_t depth = dv_depth_of(cut->site), reach = depth + graft.shape.height;
    dv_shape shape = {reach > old.height ? reach : old.height,
                      old.nodes - lost.nodes + graft.shape.nodes,
                      old.inner - lost.inner + graft.shape.inner};
    if (!(*fits = shape.nodes <= space->limits.nodes))
        return DV_OK;
    dv_row parts[] = {dv_row_slice(tree, 0, cut->node), graft.nodes,
                      dv_row_slice(tree, cut->node + lost.nodes, tree.length)};
    DV_TRY(dv_append(out, parts, 3));
    /* Only a child that may have lost its parent's one deepest branch has to be measured. */
    if ((reach < old.height) & (cut->height_before < old.height) &
        (depth + lost.height == old.height)) {
        shape.height = reach > cut->height_before ? reach : cut->height_before;
        if (parts[2].length)
            shape.height = dv_follow(space, dv_row_at(out, out->count - 1)).shape.height;
    }
    out->shapes[out->count - 1] = shape;
    *fits = shape.height <= space->limits.height;
    return DV_OK;
}

/* A child that passes a limit gives way to its parent. */
static dv_status graft_or_copy(dv_rows *out, const dv_space *space, const dv_rows *parents,
                               const cut *cut, subtree graft) {
    bool fits;
    DV_TRY(append_grafted(out, space, parents, cut, graft, &fits));
    if (fits)
        return DV_OK;
    out->count = cut->parent;
    return dv_append_copy(out, parents, cut->parent);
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
    cut hers = cut_at(space, parents, out->count, here);
    cut his = cut_at(space, parents, out->count + 1, there);
    if ((*done = breeder->keep_fitting)) {
        DV_TRY(graft_or_copy(out, space, parents, &hers, his.own));
        return graft_or_copy(out, space, parents, &his, hers.own);
    }
    DV_TRY(append_grafted(out, space, parents, &hers, his.own, done));
    return *done ? append_grafted(out, space, parents, &his, hers.own, done) : DV_OK;
}

static dv_status mutate(dv_rows *out, breeder *breeder, const dv_rows *parents, uint32_t headroom,
                        bool *done) {
    const dv_space *space = &breeder->space;
    dv_row tree = dv_row_at(parents, out->count);
    int64_t node = draw_node(breeder, tree, ANY_RULE);
    if (node == NO_NODE || tree.length > space->limits.nodes)
        return DV_OK;
    cut cut = cut_at(space, parents, out->count, node);
    uint32_t depth = dv_depth_of(cut.site), height = space->limits.height;
    uint32_t lowest = depth + space->grammar->rules[dv_rule_of(cut.site)].min_height;
    if (lowest > height)
        return DV_OK;
    height = height - lowest > headroom ? lowest + headroom : height;
    dv_shape shape = dv_grow(space, dv_begin_at(space, cut.site), height, false, &breeder->random);
    if (!shape.height)
        return DV_OK;
    shape.height -= depth;
    dv_row nodes = {(const uint8_t *)space->choices, shape.nodes, sizeof(uint32_t)};
    return append_grafted(out, space, parents, &cut, (subtree){nodes, shape}, done);
}

/* Varies each group of one or two parents, and copies the groups that stay as they are. */
static dv_status breed(dv_rows *out, breeder *breeder, const dv_rows *parents, int64_t group,
                       double probability, uint32_t headroom) {
    DV_TRY(dv_reserve(out, parents->count, parents->offsets[parents->count] * 9 / 8));
    for (int64_t first = 0; first < parents->count; first += group) {
        bool done = false;
        if (first + group <= parents->count && dv_chance(&breeder->random, probability)) {
            DV_TRY(group == 1 ? mutate(out, breeder, parents, headroom, &done)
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
    /* Parents that were made under wider limits are walked too. */
    dv_limits room = how->limits;
    int64_t longest = dv_longest_row(parents);
    room.nodes = longest > room.nodes ? (uint32_t)longest : room.nodes;
    DV_TRY(dv_open_space(&breeder.space, how->grammar, room));
    breeder.space.limits = how->limits;
    dv_status status = breed(out, &breeder, parents, how->parents, how->probability, how->headroom);
    dv_close_space(&breeder.space);
    return status;
}
