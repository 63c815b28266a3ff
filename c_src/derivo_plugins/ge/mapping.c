#include "derivo/codons.h"
#include "derivo_plugins/ge/completion.h"
#include "derivo_plugins/ge/eager.h"

static inline uint32_t number_for(const dv_mapper *mapper, const dv_rule *rule, uint32_t codon) {
    return dv_number_for(mapper->grammar, rule, codon, mapper->codon_bits);
}

/* The remainder by two multiplications (Lemire, Kaser and Kurz 2019), exact for these sizes. */
static inline const dv_decision *decisions_for(const dv_mapper *mapper, uint32_t codon) {
    return mapper->decisions +
           ((codon * mapper->inverse >> 16) * mapper->period >> 48) * mapper->rule_count;
}

void dv_tabulate(dv_mapper *mapper) {
    dv_decision *decision = mapper->decisions;
    mapper->inverse = ((((uint64_t)1 << 48) - 1) / mapper->period + 1) << 16;
    for (uint32_t codon = 0; codon < mapper->period; codon++) {
        for (uint32_t rule = 0; rule < mapper->rule_count; rule++) {
            uint32_t number = number_for(mapper, &mapper->grammar->rules[rule], codon);
            *decision++ = (dv_decision){*dv_production_at(mapper->grammar, number), number};
        }
    }
    for (uint32_t codon = 0; codon < 256; codon++)
        mapper->by_byte[codon] = decisions_for(mapper, codon);
}

/* Reads codons until the walk ends or passes a limit, and returns how many. Each waiting site will
 * take one, so the walk gives up as soon as they outnumber the `room` that is left. */
static DV_INLINE int64_t read_codons(const dv_mapper *mapper, dv_walk *walk, uint32_t *choice,
                                     dv_row codons, uint64_t room, bool tabulated) {
    const uint32_t highest = mapper->limits.height;
    int64_t at = 0;
    for (; at < codons.length && walk->waiting - 1 < room && walk->shape.height <= highest;
         at++, room--) {
        uint32_t codon = dv_get(codons, at), rule = dv_rule_of(walk->site);
        if (tabulated) {
            const dv_decision *decision =
                (codons.width == 1 ? mapper->by_byte[codon] : decisions_for(mapper, codon)) + rule;
            choice[at] = decision->number;
            dv_expand(walk, &decision->production);
        } else {
            choice[at] = number_for(mapper, &mapper->grammar->rules[rule], codon);
            dv_expand(walk, dv_production_at(mapper->grammar, choice[at]));
        }
    }
    return at;
}

static DV_INLINE dv_shape map_genome(const dv_mapper *mapper, const dv_space *space, dv_row genome,
                                     bool tabulated, bool wraps) {
    dv_walk walk = dv_begin(space);
    int64_t used = 0, most = space->limits.nodes;
    if (!wraps) {
        /* With no more room than codons, the compiler can leave out the test of the length. */
        most = genome.length < most ? genome.length : most;
        genome.length = INT64_MAX;
    }
    for (int64_t pass = 0; pass <= (wraps ? mapper->wraps : 0) && genome.length; pass++) {
        int64_t read = read_codons(mapper, &walk, space->choices + used, genome,
                                   (uint64_t)(most - used), tabulated);
        used += read;
        if (read < genome.length)
            break;
    }
    walk.shape.nodes = (uint32_t)used;
    return dv_outcome(&walk, space->limits);
}

/* The usual case has a function, and so the registers, to itself. */
static __attribute__((noinline)) dv_shape map_bytes(const dv_mapper *mapper, const dv_space *space,
                                                    dv_row genome) {
    return map_genome(mapper, space, (dv_row){genome.values, genome.length, 1}, true, false);
}

/* Not inlined, so that the loop has the registers to itself. */
static __attribute__((noinline)) dv_shape map_row(const dv_mapper *mapper, const dv_space *space,
                                                  dv_row genome) {
    if (genome.length > mapper->max_length)
        return (dv_shape){0, 0, 0};
    if (mapper->decisions && genome.width == 1 && !mapper->wraps)
        return map_bytes(mapper, space, genome);
    return mapper->decisions
               ? DV_FOR_EACH_WIDTH(genome, map_genome(mapper, space, genome, true, true))
               : DV_FOR_EACH_WIDTH(genome, map_genome(mapper, space, genome, false, true));
}

static dv_shape map_eagerly(const dv_mapper *mapper, const dv_space *space, dv_tally *tally,
                            dv_row genome) {
    uint64_t length = (uint64_t)genome.length, available = length * (uint64_t)(mapper->wraps + 1);
    uint64_t used = dv_idle_at_start(tally);
    dv_walk walk = dv_begin(space);
    while (used < available && dv_unfinished(&walk, space->limits) &&
           walk.shape.height <= space->limits.height) {
        uint32_t codon = dv_get(genome, (int64_t)(used < length ? used : used % length));
        uint32_t number = number_for(mapper, &space->grammar->rules[dv_rule_of(walk.site)], codon);
        space->choices[walk.shape.nodes] = number;
        dv_expand(&walk, dv_production_at(space->grammar, number));
        used += 1 + dv_idle_after(tally, number);
    }
    bool fits = used <= available && genome.length <= mapper->max_length;
    return fits ? dv_outcome(&walk, space->limits) : (dv_shape){0, 0, 0};
}

/* Maps a genome again that gave no valid tree. */
static __attribute__((noinline)) dv_shape complete(const dv_mapper *mapper, const dv_space *space,
                                                   dv_tally *tally, dv_row genome) {
    uint64_t length = (uint64_t)genome.length, available = length * (uint64_t)(mapper->wraps + 1);
    uint64_t used = mapper->eager ? dv_idle_at_start(tally) : 0;
    dv_completion completion = dv_begin_completion(space->grammar, mapper->endings, space->limits);
    dv_walk walk = dv_begin(space);
    while (dv_unfinished(&walk, space->limits)) {
        uint32_t number = dv_ending(&completion, walk.site);
        if (used < available) {
            uint32_t codon = dv_get(genome, (int64_t)(used < length ? used : used % length));
            number = number_for(mapper, &space->grammar->rules[dv_rule_of(walk.site)], codon);
            number = dv_afford(&completion, walk.site, number);
        }
        space->choices[walk.shape.nodes] = number;
        dv_expand(&walk, dv_production_at(space->grammar, number));
        used += 1 + (mapper->eager ? dv_idle_after(tally, number) : 0);
    }
    return dv_outcome(&walk, space->limits);
}

dv_status dv_map(const void *settings, dv_rows *out, const dv_rows *genomes) {
    const dv_mapper *mapper = settings;
    DV_TRY(dv_reserve(out, genomes->count, 32 * genomes->count));
    dv_tally tally;
    DV_TRY(dv_open_tally(&tally, mapper, mapper->limits.nodes));
    dv_space space;
    dv_status status = dv_open_space(&space, mapper->grammar, mapper->limits);
    for (int64_t index = 0; index < genomes->count && status == DV_OK; index++) {
        dv_row genome = dv_row_at(genomes, index);
        dv_shape shape = DV_USUALLY(!mapper->eager) ? map_row(mapper, &space, genome)
                                                    : map_eagerly(mapper, &space, &tally, genome);
        if (!DV_USUALLY(!mapper->endings) && !shape.height && genome.length <= mapper->max_length)
            shape = complete(mapper, &space, &tally, genome);
        status = dv_append_derivation(out, space.choices, shape);
    }
    dv_close_space(&space);
    free(tally.after);
    return status;
}

dv_status dv_used_codons(int64_t *used, const dv_mapper *mapper, const dv_rows *derivations) {
    dv_tally tally;
    DV_TRY(dv_open_tally_for(&tally, mapper, derivations));
    for (int64_t index = 0; index < derivations->count; index++)
        used[index] = dv_codons_of(&tally, derivations, index);
    free(tally.after);
    return DV_OK;
}

/* Draws the codons from `at` up to `stop`, which choose nothing, and returns `stop`. */
static inline int64_t put_idle(dv_rows *out, const dv_mapper *mapper, int64_t at, int64_t stop,
                               dv_random *random) {
    uint8_t *codons = dv_tail(out);
    for (; at < stop; at++)
        dv_set(codons, out->width, at, dv_random_codon(random, mapper->codon_bits));
    return stop;
}

static dv_status unmap_derivation(dv_rows *out, const dv_mapper *mapper, dv_tally *tally,
                                  const dv_rows *derivations, int64_t index, double tail,
                                  dv_random *random) {
    const dv_grammar *grammar = mapper->grammar;
    dv_row derivation = dv_row_at(derivations, index);
    int64_t used = dv_codons_of(tally, derivations, index);
    int64_t length = dv_length_with_tail(used, tail, mapper->max_length);
    DV_TRY(dv_reserve(out, 1, length));
    uint8_t *codons = dv_tail(out);
    bool eager = mapper->eager && used;
    int64_t at = eager ? put_idle(out, mapper, 0, (int64_t)dv_idle_at_start(tally), random) : 0;
    for (int64_t node = 0; node < derivation.length; node++) {
        uint32_t number = dv_get(derivation, node);
        const dv_rule *rule = &grammar->rules[dv_production_at(grammar, number)->rule];
        dv_set(codons, out->width, at++,
               dv_codon_for(grammar, number, rule, mapper->codon_bits, random));
        if (!DV_USUALLY(!eager))
            at = put_idle(out, mapper, at, at + (int64_t)dv_idle_after(tally, number), random);
    }
    dv_commit(out, put_idle(out, mapper, at, length, random));
    return DV_OK;
}

dv_status dv_unmap(dv_rows *out, const dv_mapper *mapper, const dv_rows *derivations, double tail,
                   uint64_t seed) {
    dv_random random = dv_seeded(seed);
    dv_tally tally;
    dv_status status = dv_open_tally_for(&tally, mapper, derivations);
    for (int64_t index = 0; index < derivations->count && status == DV_OK; index++)
        status = unmap_derivation(out, mapper, &tally, derivations, index, tail, &random);
    free(tally.after);
    return status;
}
