/* Position-independent GE. A 32-bit codon is a pair: its high bits pick the open nonterminal to
 * expand, and its low `rule_bits` pick the production. */
#pragma once
#include "derivo/kernels.h"

typedef struct {
    const dv_grammar *grammar;
    dv_limits limits;
    int64_t rule_bits, wraps, max_length;
    bool shuffled; /* encode in a random order; otherwise every order codon is 0, the leftmost */
    const uint32_t (*endings)[2]; /* as in GE's completion.h, or NULL to leave a genome invalid */
} dv_pair_mapper;

/* Its settings are a dv_pair_mapper. */
dv_status dv_map_pairs(const void *settings, dv_rows *out, const dv_rows *genomes);

/* Draws codons that make each derivation, then `tail` times as many more. */
dv_status dv_unmap_pairs(dv_rows *out, const dv_pair_mapper *mapper, const dv_rows *derivations,
                         double tail, uint64_t seed);
