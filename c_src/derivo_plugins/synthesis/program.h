/* A compiled program, and the machine that runs it. */
#pragma once
#include "derivo_plugins/synthesis/values.h"

enum {
    LANES = 128,     /* cases that run side by side */
    MAX_DEPTH = 150, /* of a program's tree, where a block of any length is one level */
    MAX_OPERANDS = DV_MAX_OUTPUTS
};

/* The `index` of a loop, or of an assignment to a pair. */
typedef union {
    uint32_t index;
    struct {
        uint8_t first, second;
        bool is_pair;
        uint8_t consumer; /* of a generator: PY_ANY and PY_ALL stop it early */
    };
} targets;

/* Of a subtree. */
typedef struct {
    dv_hash hash;
    uint64_t reads; /* the variables that it takes from outside */
    uint32_t place; /* in the store, if it is shared; or else 0 */
} summary;

typedef struct program {
    const dv_node *root; /* NULL if it is too deep, or has too many variables */
    const uint32_t *text;
    uint32_t characters;
    const dv_node *nodes;     /* from its first */
    const summary *summaries; /* of each of those; NULL if it shares nothing */
    uint64_t read, assigned;  /* a bit for each variable */
} program;

/* Operands come before their node, as in the expressions' programs. */
static inline const dv_node *before(const dv_node *node) {
    return node - node->size;
}

static inline int operands_of(const dv_node *node, const dv_node **operands) {
    const dv_node *operand = node - 1;
    for (int at = node->arity - 1; at >= 0; at--, operand = before(operand))
        operands[at] = operand;
    return node->arity;
}

/* Gives the first link of a chain of PY_THEN, and leaves the rest, or NULL. */
static inline const dv_node *next_link(const dv_node **chain) {
    const dv_node *node = *chain;
    *chain = node->op == PY_THEN ? node - 1 : NULL;
    return node->op == PY_THEN ? before(node - 1) : node;
}

static inline bool is_iterator(const dv_node *node) {
    return node->op >= PY_ZIP && node->op <= PY_REVERSED;
}

static inline bool changes_lists(const dv_node *start, const dv_node *end) {
    while (start < end && start->op < PY_SAFE_STORE)
        start++;
    return start < end;
}

static inline uint64_t bit(uint64_t variable) {
    return (uint64_t)1 << variable;
}

/* `nodes` has room for `node_room(length)`, and `characters` for `length` more than that. */
dv_status compile_python(program *program, const dv_examples *examples, const char *text,
                         int64_t length, dv_node *nodes, uint32_t *characters, dv_fault *fault);

static inline int64_t node_room(int64_t length) {
    return 3 * length + 4 * DV_MAX_OUTPUTS;
}

/* Points at the phenotype as Python, which it may have written to the tail of `out`. */
dv_status python_of(dv_rows *out, dv_row phenotype, dv_row *python);

/* A value for each lane, and then a place for one that they all share. */
typedef value column[LANES + 1];

enum { STORE_SLOTS = 1 << 14, STORE_BYTES = 32 << 20 };

/* The results of the expressions that some programs share, on one block of cases. */
typedef struct {
    struct {
        dv_hash hash;
        uint32_t sightings, place;
    } slots[STORE_SLOTS];
    struct result *results[STORE_SLOTS + 1]; /* for each place, or NULL */
    uint32_t slot_mask, places;
    size_t used;
    _Alignas(STEP_BYTES) char memory[STORE_BYTES];
} result_store;

/* The programs' nodes lie end to end from `nodes`, and `summaries` has room for each. */
void plan_sharing(result_store *store, program *programs, int64_t count, const dv_node *nodes,
                  summary *summaries, int64_t inputs);
void forget_results(result_store *store);

/* Lane i has values[i & mask], so a value that all lanes share needs no copies. */
typedef struct {
    const value *values;
    unsigned mask;
} operand;

typedef struct {
    const dv_examples *examples;
    const program *program;
    heap heap;
    int case_count;
    lane cases[LANES];
    lane *lanes;        /* the cases, or one of them while the lanes are a comprehension's items */
    unsigned lane_mask; /* then 0 */
    uint8_t every_lane[LANES];
    operand variables[DV_MAX_VARIABLES];
    uint64_t bound; /* the variables that are sure to have a value here */
    column outputs[DV_MAX_OUTPUTS], storage[DV_MAX_VARIABLES];
    column stack[(MAX_DEPTH + 2) * MAX_OPERANDS];
    result_store store;
    _Alignas(STEP_BYTES) char memory[];
} machine;

/* Leaves each case's ending in `cases`, and what it returned in `outputs`. */
void run_program(machine *machine, const program *program, const int64_t *cases, int count);
