/* Tree initialisation, selection and replacement. */
#pragma once
#include "derivo/kernels.h"

typedef enum { DV_GROW, DV_FULL, DV_PI_GROW, DV_PTC2 } dv_growth;

/* One kind of initial tree. Its extent moves when it proves too tight or too generous. */
typedef struct {
    uint32_t extent; /* a height; for PTC2, choice nodes */
    dv_growth growth;
} dv_recipe;

/* For each height left, from 0, and each rule: the height of its tallest tree that fits. */
typedef struct {
    uint16_t *heights;
    int64_t rules;
} dv_tallest;

/* Fills the table up to `highest`, and likewise `whole` for the start symbol. Both come zeroed.
 * `least` is the height of the grammar's lowest tree. */
void dv_find_tallest(dv_tallest *tallest, uint16_t *whole, const dv_grammar *grammar,
                     uint32_t least, uint32_t highest);

typedef struct {
    dv_recipe *recipes; /* used in turn */
    int64_t recipe_count;
    uint32_t lowest;           /* oversized trees are tried lower, down to this extent */
    uint32_t highest;          /* duplicates are tried higher, up to this extent */
    uint32_t patience;         /* duplicates in a row that raise the extent */
    uint64_t *seen;            /* an open-addressed set of hashes, or NULL to allow duplicates */
    int64_t seen_slots;        /* a power of two, above the number of trees */
    const uint32_t *min_nodes; /* for PTC2, the size of each rule's smallest tree */
    uint32_t min_height;       /* that every tree must reach, or 0 */
    dv_tallest tallest;        /* needed only with that */
} dv_nursery;

/* Grows trees until `out` has `count` rows or has gained `budget` values. */
dv_status dv_grow_trees(dv_rows *out, const dv_grammar *grammar, dv_limits limits,
                        dv_nursery *nursery, int64_t count, int64_t budget, uint64_t seed);

/* Fitness is a cost in all of these: lower is better. */

/* Its settings are the size, an int64_t. */
dv_status dv_tournament(const void *settings, int64_t *winners, int64_t count,
                        const double *fitness, int64_t population, dv_generator *generator);

/* Draws in proportion to 1 / (1 + cost - floor); evenly if every cost is infinite. Its setting is
 * the highest that the floor may be. */
dv_status dv_roulette(const void *settings, int64_t *winners, int64_t count, const double *fitness,
                      int64_t population, dv_generator *generator);

/* Individuals with the same errors are one kind. */
typedef struct {
    int64_t kinds, cases;
    /* errors[case * kinds + kind]; or NULL where a kind just passes or fails, as `passing` says */
    const double *errors;
    const double *epsilons; /* for each case */
    const int64_t *copies;  /* of each kind */
    /* An index, or NULL. For each case: */
    const int64_t *orders;   /* the kinds by rising error */
    const uint64_t *passing; /* a bit for each kind within epsilon of the first of them */
    const int64_t *passes;   /* how many those are */
} dv_contest;

/* Fills `passing` from the row of `words` that `rows` names for each kind, whose bytes hold its
 * failures from the highest bit down. Where every kind fails a case, all pass it. `passing` has 64
 * * words rows. */
void dv_passing(uint64_t *passing, const uint64_t *failures, const int64_t *rows, int64_t kinds,
                int64_t words);

/* Counts the runs of equal rows in that order. `edges` gets where each starts, and then `count`. */
int64_t dv_find_kinds(int64_t *edges, const uint8_t *rows, int64_t bytes, const int64_t *order,
                      int64_t count);

/* Filters the kinds on the cases in random order. A kind passes within the case's epsilon of the
 * best that is left. Among those left at the end, a kind wins in proportion to its copies. `picks`
 * comes with each selection's first case, and leaves with its winner; equal neighbours share the
 * first filtering. The index changes only the time taken. */
dv_status dv_lexicase(const dv_contest *contest, int64_t *picks, int64_t count, uint64_t seed);

/* The front, from 0, of each row of objectives. The rows come in lexicographic order. With
 * `demote_copies`, a row is dominated by the equal ones before it. */
dv_status dv_fronts(const double *objectives, int64_t count, int64_t columns, bool demote_copies,
                    int64_t *fronts);

/* Adds one objective's part of the crowding distance. `order` sorts its values. */
dv_status dv_crowd(const double *values, const int64_t *order, const int64_t *fronts, int64_t count,
                   double *distances);

/* Adds the best parents to the offspring and drops the worst of all, until as many remain as there
 * were parents. Offspring win ties, and survivors keep their order. The settings are the number of
 * parents to add, an int64_t, which grows if that is needed to fill the population. */
dv_status dv_keep_elite(const void *settings, dv_turnover *turnover);

typedef struct {
    double key;
    int64_t place, member;
} dv_entry;

/* The same with all the parents added, in time that does not grow with the population. Its
 * settings are room for a dv_entry for each member. */
dv_status dv_drop_worst(const void *settings, dv_turnover *turnover);
