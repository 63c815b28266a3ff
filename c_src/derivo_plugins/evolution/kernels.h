/* The bookkeeping of select, vary and replace. Offspring stay in the rows in which they were bred.
 */
#pragma once
#include "derivo/kernels.h"

/* The parents of a generation have the places from 0, and its offspring those that follow. */
typedef struct {
    dv_search search; /* its `population` holds the parents */
    dv_individuals young;
    dv_rows *spare, *dealt; /* for genomes */
    int64_t *homes;         /* the search's: the row of the parent in each place */

    /* A step without an address is left to Python. A decoder is not needed for trees. */
    dv_kernel selection, decoder, replacement;
    const dv_kernel *operators;
    int64_t operator_count;
    dv_generator *generator;

    int64_t brood, offspring; /* of each step, of each generation */
    int64_t *places;          /* of the present members */
    double *costs;            /* of the same */
    int64_t *chosen;          /* the present brood's parents, as members */
    int64_t *picked;          /* the present batch's parents, as rows */

    int64_t *elders, elder_count; /* the members that outlived the latest generation */

    int64_t due;     /* offspring that the generation has yet to plan */
    int64_t planned; /* offspring in the present brood */
    int64_t bred;    /* those of them that have been added */
} dv_evolution;

dv_status dv_load(dv_evolution *evolution, dv_rows *genomes, dv_rows *derivations);

/* Fills `out` with the individuals in those places. */
dv_status dv_copy_out(const dv_evolution *evolution, dv_individuals out, const int64_t *places,
                      int64_t count);

/* Starts a brood of at most `most`, and selects if it can. Parents come in pairs. */
dv_status dv_plan_brood(dv_evolution *evolution, int64_t most);

/* Makes the next batch, in the search's `asked`. Unless it is NULL, `order` deals the batch's
 * parents out: each operator acts alone, on those up to its stop, and the rest are copied. */
dv_status dv_breed(dv_evolution *evolution, const int64_t *order, const int64_t *stops);

dv_status dv_add_offspring(dv_evolution *evolution, dv_individuals batch);

/* Lets the finished brood compete. Without a kernel, `kept` numbers it after the members. */
dv_status dv_replace(dv_evolution *evolution, const int64_t *kept);

/* Makes the members the parents of the next generation. */
dv_status dv_settle(dv_evolution *evolution);

dv_status dv_ask(dv_search *search, int64_t most);
dv_status dv_tell(dv_search *search);
