#include "derivo/codons.h"
#include "derivo/gather.h"
#include "derivo_plugins/ge/completion.h"
#include "derivo_plugins/ge/eager.h"
#include "derivo_plugins/ge/lanes.h"

static inline uint32_t number_for(const dv_mapper *mapper, const dv_rule *rule, uint32_t codon) {
    return dv_number_for(mapper->grammar, rule, codon, mapper->codon_bits);
}

static dv_decision decision_of(const dv_grammar *grammar, const dv_production *production,
                               uint32_t number) {
    uint32_t arity = production->arity;
    dv_decision decision = {
        {0, 0, 0, production->height * EDGE}, (int32_t)arity - 1, number, 1, arity > 0};
    for (uint32_t child = 0; child < arity && child < 3; child++)
        decision.sites[child] = short_site(grammar->sites[production->children + child]);
    return decision;
}

void dv_tabulate(dv_mapper *mapper) {
    const dv_grammar *grammar = mapper->grammar;
    dv_decision *decision = mapper->decisions;
    mapper->inverse = ((((uint64_t)1 << 48) - 1) / mapper->period + 1) << 16;
    for (uint32_t codon = 0; codon < mapper->period; codon++) {
        for (uint32_t rule = 0; rule < mapper->rule_count; rule++) {
            uint32_t number = number_for(mapper, &grammar->rules[rule], codon);
            *decision++ = decision_of(grammar, dv_production_at(grammar, number), number);
        }
        *decision++ = (dv_decision){.sites = {short_site(mapper->rule_count)}};
    }
    for (uint32_t codon = 0; codon < 256; codon++)
        mapper->by_byte[codon] = decisions_for(mapper, codon);
    mapper->root = decision_of(grammar, &grammar->root, 0);
    mapper->root.nodes = mapper->root.inner = 0;
}

/* Reads codons until the walk ends or passes a limit, and returns how many. Each waiting site will
 * take one, so the walk gives up as soon as they outnumber the `room` that is left. */
static DV_INLINE int64_t read_codons(const dv_mapper *mapper, dv_walk *walk, uint32_t *choice,
                                     dv_row codons, uint64_t room) {
    const uint32_t highest = mapper->limits.height;
    int64_t at = 0;
    for (; at < codons.length && walk->waiting - 1 < room && walk->shape.height <= highest;
         at++, room--) {
        const dv_rule *rule = &mapper->grammar->rules[dv_rule_of(walk->site)];
        choice[at] = number_for(mapper, rule, dv_get(codons, at));
        dv_expand(walk, dv_production_at(mapper->grammar, choice[at]));
    }
    return at;
}

/* Not inlined, so that the loop has the registers to itself. */
static __attribute__((noinline)) dv_shape map_genome(const dv_mapper *mapper, const dv_space *space,
                                                     dv_row genome) {
    if (genome.length > mapper->max_length)
        return (dv_shape){0, 0, 0};
    dv_walk walk = dv_begin(space);
    int64_t used = 0;
    for (int64_t pass = 0; pass <= mapper->wraps && genome.length; pass++) {
        uint64_t room = space->limits.nodes - (uint64_t)used;
        int64_t read = DV_FOR_EACH_WIDTH(
            genome, read_codons(mapper, &walk, space->choices + used, genome, room));
        used += read;
        if (read < genome.length)
            break;
    }
    walk.shape.nodes = (uint32_t)used;
    return dv_outcome(&walk, space->limits);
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

/* A genome that gave no valid tree is completed, if the mapper does that. */
static inline bool is_to_complete(const dv_mapper *mapper, dv_shape shape, dv_row genome) {
    return !DV_USUALLY(!mapper->endings) && !shape.height && genome.length <= mapper->max_length;
}

static dv_status map_singly(dv_rows *out, const dv_mapper *mapper, const dv_space *space,
                            dv_tally *tally, const dv_rows *genomes) {
    for (int64_t index = 0; index < genomes->count; index++) {
        dv_row genome = dv_row_at(genomes, index);
        dv_shape shape = mapper->eager ? map_eagerly(mapper, space, tally, genome)
                                       : map_genome(mapper, space, genome);
        if (is_to_complete(mapper, shape, genome))
            shape = complete(mapper, space, tally, genome);
        DV_TRY(dv_append_derivation(out, space->choices, shape));
    }
    return DV_OK;
}

static __attribute__((noinline)) dv_status map_unordered(dv_rows *out, int64_t *places,
                                                         const dv_mapper *mapper,
                                                         const dv_rows *genomes) {
    size_t sites = mapper->limits.nodes + DV_STRIDE * (size_t)mapper->grammar->max_arity + 8;
    size_t choices = mapper->limits.nodes + DV_CHUNK + DV_STRIDE;
    uint32_t *memory = malloc(LANES * (sites + choices) * sizeof *memory);
    if (!memory)
        return DV_NO_MEMORY;
    lane lanes[LANES];
    for (size_t each = 0; each < LANES; each++) {
        lanes[each].bottom = memory + each * (sites + choices);
        lanes[each].choices = lanes[each].bottom + sites;
        *lanes[each].bottom = short_site(mapper->rule_count);
    }
    int64_t width = genomes->width;
    dv_status status = width == 1 && mapper->grammar->max_arity <= 3
                           ? map_in_lanes(out, places, mapper, genomes, lanes, 1, false)
                           : DV_FOR_EACH_WIDTH(*genomes, map_in_lanes(out, places, mapper, genomes,
                                                                      lanes, width, true));
    free(memory);
    return status;
}

static dv_status map_by_table(dv_rows *out, const dv_mapper *mapper, const dv_space *space,
                              const dv_rows *genomes) {
    dv_rows *unordered = dv_new_rows(out->width, true);
    int64_t count = genomes->count, *places = malloc((size_t)count * sizeof *places);
    dv_status status =
        unordered && places ? dv_reserve(unordered, count, 48 * count) : DV_NO_MEMORY;
    if (status == DV_OK)
        status = map_unordered(unordered, places, mapper, genomes);
    for (int64_t index = 0; mapper->endings && index < count && status == DV_OK; index++) {
        dv_row genome = dv_row_at(genomes, index);
        if (is_to_complete(mapper, unordered->shapes[places[index]], genome)) {
            places[index] = unordered->count;
            dv_shape shape = complete(mapper, space, NULL, genome);
            status = dv_append_derivation(unordered, space->choices, shape);
        }
    }
    if (status == DV_OK)
        status = dv_gather(out, unordered, NULL, places, count);
    free(places);
    dv_free_rows(unordered);
    return status;
}

dv_status dv_map(const void *settings, dv_rows *out, const dv_rows *genomes) {
    const dv_mapper *mapper = settings;
    dv_tally tally;
    DV_TRY(dv_open_tally(&tally, mapper, mapper->limits.nodes));
    dv_space space;
    dv_status status = dv_open_space(&space, mapper->grammar, mapper->limits);
    if (status == DV_OK && genomes->count)
        status = mapper->decisions ? map_by_table(out, mapper, &space, genomes)
                                   : map_singly(out, mapper, &space, &tally, genomes);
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
