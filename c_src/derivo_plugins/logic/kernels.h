/* Derivation under logic grammars. A row lists, in leftmost order, the number of each clause used
 * and the result of each goal. Unification gives back everything else. */
#pragma once
#include "derivo/kernels.h"

/* A term is words in prefix order. The low two bits of its first word are its kind. A variable's
 * number fills the rest; for the others come the arity and the bytes in the name, and then follow
 * the name, padded with zeros to whole words, and the arguments. */
typedef enum { DV_VARIABLE, DV_ATOM, DV_NUMERAL } dv_term_kind;
enum { DV_ARITY_SHIFT = 2, DV_NAME_SHIFT = 12, DV_MAX_ARITY = 1023, DV_MAX_NAME = 1048575 };
enum { DV_MAX_WORDS = 1048576 }; /* in one row */
enum { DV_MAX_TREE = 131072 };   /* nonterminals in one tree */

typedef enum {
    DV_ITEM_END,
    DV_ITEM_TERMINAL,       /* `number` is 1 if no separator comes before it */
    DV_ITEM_NONTERMINAL,    /* `number` is its rule in the skeleton */
    DV_ITEM_RANDOM,         /* its result is a numeral */
    DV_ITEM_RANDOM_BETWEEN, /* likewise */
    DV_ITEM_MEMBER,         /* its result is a place in the list, and the element */
    DV_ITEM_COMPARISON,     /* bits 0 to 2 of `number` allow <, = and >; it has no result */
    DV_ITEM_GOAL            /* Python's; its result is the whole goal, as it came out true */
} dv_item_kind;

typedef struct {
    uint32_t kind, term, number;
    uint32_t terminals; /* in a row from here, which the solver steps over without a branch */
} dv_item;

typedef struct {
    uint32_t head, body, variables;
} dv_clause;

typedef struct {
    /* A rule for each nonterminal as it is written, and a production for each clause that may
     * unify with it. Its heights are lower bounds. */
    const dv_grammar *skeleton;
    const uint32_t *clause_of; /* each production; they rise within a rule */
    const dv_clause *clauses;
    const dv_item *items; /* the start symbol and an end, and then the clauses' bodies */
    const uint32_t *words;
    uint32_t clause_count, start_variables;
    uint32_t separator; /* a term */
    bool antecedents;   /* terminals are literals, and a full stop ends each clause */
} dv_logic;

typedef enum { DV_GOAL_FALSE, DV_GOAL_TRUE, DV_GOAL_RAISED, DV_GOAL_TOO_LARGE } dv_answer;

/* Overwrites the goal with its result. Sets `by_chance` if asking again may give another. */
typedef dv_answer (*dv_asker)(uint32_t *goal, int64_t length, int64_t room, bool *by_chance);

typedef struct {
    dv_asker ask;
    uint32_t blamed; /* the item behind DV_REFUSED */
    dv_limits limits;
    uint64_t seed;
} dv_session;

/* Checks rows. One that passes a limit becomes an invalid individual, and unless `strict` so does
 * one that is no derivation. */
dv_status dv_logic_measure(dv_rows *out, const dv_logic *logic, dv_session *session,
                           const dv_rows *rows, bool strict);

/* Grows trees. Those with too many nodes are invalid. Stops early if it finds no tree. */
dv_status dv_logic_grow(dv_rows *out, const dv_logic *logic, dv_session *session, int64_t count,
                        uint32_t height, bool full);

dv_status dv_logic_write(dv_rows *out, const dv_logic *logic, dv_session *session,
                         const dv_rows *derivations, const int64_t *indices, int64_t count);

/* Each of two neighbours gets a subtree of the other. */
dv_status dv_logic_cross(dv_rows *out, const dv_logic *logic, dv_session *session,
                         const dv_rows *parents, double probability);

/* A new subtree is at most `headroom` higher than the lowest one, or else as high as the old. */
dv_status dv_logic_mutate(dv_rows *out, const dv_logic *logic, dv_session *session,
                          const dv_rows *parents, double probability, uint32_t headroom);
