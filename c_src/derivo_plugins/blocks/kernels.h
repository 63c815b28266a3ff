/* Crossover of codons at the edges of blocks: the runs of codons that each derive a subtree. */
#pragma once
#include "derivo/kernels.h"

enum { DV_MERITS = 65536 };

typedef struct {
    const dv_grammar *grammar;
    double probability;
    bool tails; /* all that follows a block goes with it */
    int64_t max_length;
    double *merits; /* of blocks, by a hash of their subtrees; NULL if all weigh the same */
} dv_block_crossing;

/* Moves the merit of each tree's blocks towards that tree's standing. */
dv_status dv_weigh_blocks(const dv_block_crossing *crossing, const dv_rows *trees,
                          const double *standings);

/* Each of two neighbours gets a block of the other's, in place of one of the same nonterminal. */
dv_status dv_cross_blocks(dv_rows *out, const dv_block_crossing *crossing, const dv_rows *genomes,
                          const dv_rows *trees, uint64_t seed);
