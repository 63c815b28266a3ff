/* One machine checks, grows and regrows trees. It works as Prolog does, depth first and from the
 * left. It follows a script, but for one subtree in which it chooses at random and backtracks. */
#pragma once
#include "derivo/grow.h"
#include "derivo_plugins/logic/terms.h"

enum { FUEL = 1 << 24 };

/* A nonterminal of the tree. Node 0 stands above the start symbol. */
typedef struct {
    const dv_item *item;
    uint32_t parent, frame;
    uint32_t height;     /* edges from the root to its children */
    uint32_t start, end; /* of its subtree in the row */
    uint32_t choices;    /* choice nodes up to and with this one */
} node;

/* All that backtracking restores, but for the store. */
typedef struct {
    const dv_item *item;
    uint32_t node, node_count;
    uint32_t written, read; /* words of the row and of the script */
    dv_shape shape;
    bool growing;
} position;

typedef struct {
    position at;
    uint32_t variables, bound;
    uint32_t tries, left;    /* alternatives tried, and not yet tried */
    uint32_t first;          /* the alternative tried first */
    uint32_t pool, pool_end; /* where the others are listed, from the second try on */
} choice;

/* The node to grow anew, and how. */
typedef struct {
    uint32_t node;   /* 0 for none */
    uint32_t resume; /* where the script goes on after it */
    uint32_t height; /* from the root */
    bool full;
    int64_t patience; /* times to backtrack */
    bool skims;       /* the script is known to be sound, and only its nodes are wanted */
} hole;

typedef enum {
    DERIVED,
    IMPOSSIBLE, /* every alternative failed */
    UNLUCKY,    /* another attempt may succeed */
    OVERSIZED,
    FAULTY /* the session says where */
} outcome;

typedef struct {
    const dv_logic *logic;
    dv_session *session;
    dv_random random;
    const uint32_t *script;
    int64_t script_length;
    hole hole;
    position at;
    uint32_t choice_count;
    bool by_chance, faulty;
    store store;
    uint32_t row[DV_MAX_WORDS], pool[DV_MAX_WORDS];
    node nodes[DV_MAX_TREE];
    choice choices[DV_MAX_TREE];
} solver;

/* Most of its memory is never touched. Free it with free. */
solver *new_solver(const dv_logic *logic, dv_session *session);

/* If it derives a tree, the solver holds its row, its nodes and their bindings. */
outcome solve(solver *solver, dv_row script, hole hole);

static inline outcome follow(solver *solver, dv_row script) {
    return solve(solver, script, (hole){0});
}

/* Each gives a goal its result, by drawing one or from the script, and says whether it holds. */
bool draw_result(solver *solver, choice *choice);
bool take_member(solver *solver, uint32_t place);
bool follow_result(solver *solver);

/* Goes past a comparison, if it holds. */
bool compare(solver *solver);

uint32_t count_members(solver *solver);

/* The term of the item that the solver has come to. */
static inline term current_term(const solver *solver) {
    return (term){solver->logic->words + solver->at.item->term,
                  solver->nodes[solver->at.node].frame};
}

/* Appends the solver's tree, or else an invalid individual. */
static inline dv_status append_tree(dv_rows *out, const solver *solver, bool valid) {
    dv_row row = {(const uint8_t *)solver->row, valid ? solver->at.written : 0, sizeof(uint32_t)};
    DV_TRY(dv_append(out, &row, 1));
    out->shapes[out->count - 1] = valid ? solver->at.shape : (dv_shape){0, 0, 0};
    return DV_OK;
}
