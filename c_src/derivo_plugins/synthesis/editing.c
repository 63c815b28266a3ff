/* Small edits of a derivation tree, which keep most of what lies below the edited node. */
#include "derivo/grow.h"
#include "derivo_plugins/synthesis/kernels.h"

enum { TRIES = 8, WIDTH = sizeof(uint32_t) };

typedef struct editor {
    dv_space space;
    dv_random random;
    uint32_t headroom;
    uint32_t *graft; /* has room for two whole trees */
    int64_t length;
} editor;

static uint32_t rule_at(const editor *editor, dv_row tree, int64_t node) {
    return dv_production_at(editor->space.grammar, dv_get(tree, node))->rule;
}

static dv_row subtree_at(const editor *editor, dv_row tree, int64_t node) {
    return dv_row_slice(tree, node, dv_subtree_end(editor->space.grammar, tree, node));
}

static void put(editor *editor, dv_row nodes) {
    for (int64_t at = 0; at < nodes.length; at++)
        editor->graft[editor->length++] = dv_get(nodes, at);
}

/* A random tree for the same rule. It is empty if it passed a limit. */
static dv_row grow_like(editor *editor, dv_row old) {
    const dv_space *space = &editor->space;
    uint32_t rule = rule_at(editor, old, 0);
    uint32_t height = space->grammar->rules[rule].min_height + editor->headroom;
    dv_shape shape = dv_grow(space, dv_begin_at(space, rule), height, false, &editor->random);
    return (dv_row){(const uint8_t *)space->choices, shape.nodes, WIDTH};
}

/* A random node below the root that has the root's rule, or 0. */
static int64_t draw_kin(editor *editor, dv_row tree) {
    int64_t chosen = 0;
    for (int64_t node = 1, met = 0; node < tree.length; node++)
        if (rule_at(editor, tree, node) == rule_at(editor, tree, 0) &&
            !dv_below(&editor->random, (uint64_t)++met))
            chosen = node;
    return chosen;
}

/* Each edit writes the graft, and says whether it could. */

/* `a + b` becomes `a`. */
static bool hoist(editor *editor, dv_row old) {
    int64_t node = draw_kin(editor, old);
    if (node)
        put(editor, subtree_at(editor, old, node));
    return node;
}

/* `a` becomes `a + b`. */
static bool wrap(editor *editor, dv_row old) {
    dv_row outer = grow_like(editor, old);
    int64_t node = draw_kin(editor, outer);
    if (!node)
        return false;
    put(editor, dv_row_slice(outer, 0, node));
    put(editor, old);
    put(editor, dv_row_slice(outer, node + subtree_at(editor, outer, node).length, outer.length));
    return true;
}

/* `a + b` becomes `a * b`: a new root takes over those children that suit it, in order. */
static bool reroot(editor *editor, dv_row old) {
    dv_row fresh = grow_like(editor, old);
    if (!fresh.length || dv_get(fresh, 0) == dv_get(old, 0))
        return false;
    put(editor, dv_row_slice(fresh, 0, 1));
    int64_t unused = 1;
    for (int64_t child = 1; child < fresh.length;
         child += subtree_at(editor, fresh, child).length) {
        int64_t heir = unused;
        while (heir < old.length && rule_at(editor, old, heir) != rule_at(editor, fresh, child))
            heir += subtree_at(editor, old, heir).length;
        dv_row taken =
            subtree_at(editor, heir < old.length ? old : fresh, heir < old.length ? heir : child);
        put(editor, taken);
        unused = heir < old.length ? heir + taken.length : unused;
    }
    return unused > 1;
}

static bool regrow(editor *editor, dv_row old) {
    put(editor, grow_like(editor, old));
    return editor->length && (editor->length > 1 || *editor->graft != dv_get(old, 0));
}

/* Appends nothing if no edit was found that keeps within the limits. */
static dv_status edit(dv_rows *out, editor *editor, dv_row tree) {
    static bool (*const edits[])(struct editor *, dv_row) = {regrow, regrow, wrap,   wrap,
                                                             wrap,   reroot, reroot, hoist};
    const dv_space *space = &editor->space;
    bool (*chosen)(struct editor *, dv_row) =
        edits[dv_below(&editor->random, sizeof edits / sizeof *edits)];
    for (int try = 0; try < TRIES; try++) {
        int64_t node = dv_below(&editor->random, (uint64_t)tree.length);
        dv_row old = subtree_at(editor, tree, node);
        editor->length = 0;
        if (!chosen(editor, old) || tree.length - old.length + editor->length > space->limits.nodes)
            continue;
        dv_row parts[] = {dv_row_slice(tree, 0, node),
                          {(const uint8_t *)editor->graft, editor->length, WIDTH},
                          dv_row_slice(tree, node + old.length, tree.length)};
        DV_TRY(dv_append(out, parts, 3));
        dv_walk walk = dv_follow(space, dv_row_at(out, out->count - 1));
        if ((out->shapes[out->count - 1] = dv_outcome(&walk, space->limits)).height)
            break;
        out->count--;
    }
    return DV_OK;
}

dv_status dv_edit_trees(const void *settings, dv_rows *out, const dv_rows *parents,
                        const dv_rows *trees, dv_generator *generator) {
    (void)trees;
    const dv_editing *how = settings;
    editor editor = {.random = dv_seeded(dv_seed_from(generator)), .headroom = how->headroom};
    DV_TRY(dv_open_space(&editor.space, how->grammar, how->limits));
    editor.graft = malloc(2 * (size_t)how->limits.nodes * WIDTH);
    dv_status status = editor.graft ? DV_OK : DV_NO_MEMORY;
    for (int64_t index = 0; status == DV_OK && index < parents->count; index++) {
        dv_row tree = dv_row_at(parents, index);
        if (tree.length && tree.length <= how->limits.nodes &&
            dv_chance(&editor.random, how->probability))
            status = edit(out, &editor, tree);
        if (status == DV_OK && out->count == index)
            status = dv_append_copy(out, parents, index);
    }
    free(editor.graft);
    dv_close_space(&editor.space);
    return status;
}
