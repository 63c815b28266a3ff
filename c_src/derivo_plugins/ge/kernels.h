/* Grammatical evolution: the mapping between codons and derivations, and operators on codons. */
#pragma once
#include "derivo/kernels.h"

/* What one codon makes of one rule. Its sites are short: the place of their rule among a codon's
 * decisions, in bytes, plus 2^16 for each edge. */
typedef struct {
    uint32_t sites[4]; /* the last three children, last first, and then the height as a site */
    int32_t growth;    /* of the waiting sites */
    uint32_t number;
    uint32_t nodes, inner; /* that it adds */
} dv_decision;

enum { DV_STRIDE = 8 }; /* codons that are looked up between two checks of a genome */

typedef struct {
    const dv_grammar *grammar;
    dv_limits limits;
    int64_t codon_bits, wraps, max_length;
    bool eager;                   /* a rule with one production uses a codon too */
    const uint32_t (*endings)[2]; /* as in completion.h, or NULL to leave a genome invalid */
    /* Where the codons' choices repeat with a short period, a table holds them all: lanes.h. */
    dv_decision *decisions; /* [codon % period][rule_count + 1], or NULL */
    dv_decision root;
    uint64_t period, rule_count;
    uint64_t inverse;                /* 2^64 / period, rounded up to 48 bits */
    const dv_decision *by_byte[256]; /* the decisions of each small codon */
} dv_mapper;

void dv_tabulate(dv_mapper *mapper);

/* Its settings are a dv_mapper. */
dv_status dv_map(const void *settings, dv_rows *out, const dv_rows *genomes);

/* The codons that the mapping reads to make each derivation; 0 for an invalid one. */
dv_status dv_used_codons(int64_t *used, const dv_mapper *mapper, const dv_rows *derivations);

/* Draws codons that map to each derivation, then `tail` times as many unused ones. */
dv_status dv_unmap(dv_rows *out, const dv_mapper *mapper, const dv_rows *derivations, double tail,
                   uint64_t seed);

dv_status dv_random_genomes(dv_rows *out, int64_t count, int64_t shortest, int64_t longest,
                            int64_t codon_bits, uint64_t seed);

typedef struct {
    const dv_mapper *mapper;
    double probability;
    bool fixed;
    bool within_used; /* cut only among the codons that were read, and let tails be trimmed */
    double max_tail; /* unused codons that a parent passes on, for each used one; may be infinite */
    dv_kernel decoder; /* for genomes that come without their trees */
} dv_crossing;

/* Crosses neighbours. Its settings are a dv_crossing. */
dv_status dv_one_point_crossover(const void *settings, dv_rows *out, const dv_rows *genomes,
                                 const dv_rows *trees, const int64_t *picked, int64_t count,
                                 dv_generator *generator);

typedef struct {
    double probability;
    double rate; /* of redrawing each codon, or of flipping each bit */
    int64_t codon_bits;
    bool bitwise;
    uint8_t gaps[4096]; /* by the first bits of a draw: its dv_gap, or 255 if they leave it open */
} dv_mutating;

void dv_tabulate_gaps(dv_mutating *how);

/* In place. Its settings are a dv_mutating. */
dv_status dv_mutate_codons(const void *settings, dv_rows *out, const dv_rows *genomes,
                           const dv_rows *trees, dv_generator *generator);

typedef struct {
    const dv_mapper *mapper;
    double probability;
    double rate, events; /* a codon's chance is rate + events / the codons that are exposed */
    int64_t codon_bits;
    bool within_used; /* a valid genome exposes only the codons that were read */
    dv_kernel decoder;
} dv_redrawing;

/* The same, with a chance of its own for each genome. Its settings are a dv_redrawing. */
dv_status dv_redraw_codons(const void *settings, dv_rows *out, const dv_rows *genomes,
                           const dv_rows *trees, dv_generator *generator);
