/* Dynamic structured GE. A genome is a row of production numbers. Each number tells its rule, so a
 * nonterminal's list is simply that rule's numbers in the order in which they stand. */
#pragma once
#include "derivo/kernels.h"

typedef struct {
    const dv_grammar *grammar;
    dv_limits limits;
    uint32_t rule_count;
    uint32_t height; /* drawn genes end the tree within it, or else as soon as they can */
    uint32_t ample;  /* with this much height left, every production can finish */
} dv_gene_mapper;

typedef struct {
    const dv_gene_mapper *mapper;
    double probability, rate;
} dv_gene_variation;

/* The mapping's settings are a dv_gene_mapper, and the operators' a dv_gene_variation.
 * All give DV_REFUSED for a gene that is no production. */

/* A genome whose list runs out is invalid. The operators below leave none such. */
dv_status dv_map_genes(const void *settings, dv_rows *out, const dv_rows *genomes);

/* Neighbours swap the whole list of each rule with even chance. */
dv_status dv_cross_genes(const void *settings, dv_rows *out, const dv_rows *genomes,
                         const dv_rows *trees, dv_generator *generator);

/* Each gene that the mapping reads becomes another production with probability `rate`. */
dv_status dv_mutate_genes(const void *settings, dv_rows *out, const dv_rows *genomes,
                          const dv_rows *trees, dv_generator *generator);
