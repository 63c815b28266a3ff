/* Mapping by table, four genomes at a time. Each choice waits for the one before it, so the plain
 * walk leaves the processor idle; taking turns among genomes is almost twice as fast.
 *
 * Below a lane's waiting sites lies one of a further rule, whose decisions do nothing. A finished
 * genome can so read on until its lane is next checked, and gets another.
 */
#pragma once
#include "derivo/walk.h"
#include "derivo_plugins/ge/kernels.h"

enum { LANES = 4, EDGE = 1 << 16, IDLE = -1 };

typedef uint32_t four_words __attribute__((vector_size(16), aligned(4), may_alias));
typedef int16_t eight_halves __attribute__((vector_size(16)));

static inline uint32_t short_site(dv_site site) {
    return dv_rule_of(site) * (uint32_t)sizeof(dv_decision) + dv_depth_of(site) * EDGE;
}

/* The remainder by two multiplications (Lemire, Kaser and Kurz 2019), exact for these sizes. */
static inline const dv_decision *decisions_for(const dv_mapper *mapper, uint32_t codon) {
    return mapper->decisions +
           ((codon * mapper->inverse >> 16) * mapper->period >> 48) * (mapper->rule_count + 1);
}

/* What changes with each codon. */
typedef struct {
    uint32_t *top;
    four_words sums;      /* of the decisions' last four fields */
    eight_halves highest; /* the last is the tree's height */
} progress;

typedef struct {
    int64_t index; /* of its genome, or IDLE */
    dv_row genome;
    int64_t read, room; /* codons, with those of every wrap */
    uint32_t *bottom, *choices;
    const uint8_t *codons; /* the next DV_STRIDE of them */
    uint32_t wrapped[DV_STRIDE], chosen[DV_STRIDE];
} lane;

static __attribute__((noinline, cold)) void push_further(uint32_t *top, const dv_grammar *grammar,
                                                         const dv_production *production,
                                                         uint32_t depth) {
    for (uint32_t child = 3; child < production->arity; child++)
        top[child] = short_site(grammar->sites[production->children + child]) + depth;
}

/* Replaces the top site by the first three that its decision has, and returns its depth. */
static DV_INLINE uint32_t decide(progress *state, const dv_decision *decision) {
    four_words depth = ((four_words){0} + *state->top) & -(uint32_t)EDGE;
    four_words sites = *(const four_words *)decision->sites + depth;
    *(four_words *)state->top = sites;
    eight_halves halves = (eight_halves)sites, highest = state->highest;
    for (int half = 0; half < 8; half++)
        highest[half] = halves[half] > highest[half] ? halves[half] : highest[half];
    *state = (progress){state->top + decision->growth,
                        state->sums + *(const four_words *)&decision->growth, highest};
    return depth[0];
}

static DV_INLINE progress enter(lane *lane, const dv_mapper *mapper, const dv_rows *genomes,
                                int64_t index) {
    bool any = index < genomes->count;
    dv_row genome = dv_row_at(genomes, any ? index : 0);
    int64_t room = genome.length > mapper->max_length ? -1 : genome.length * (mapper->wraps + 1);
    lane->index = any ? index : IDLE, lane->genome = genome, lane->read = 0;
    lane->room = room < mapper->limits.nodes ? room : mapper->limits.nodes;
    progress state = {lane->bottom + any, {0}, {0}};
    if (any) {
        *state.top = 0;
        decide(&state, &mapper->root);
        if (!DV_USUALLY(mapper->root.growth < 3))
            push_further(lane->bottom + 1, mapper->grammar, &mapper->grammar->root, 0);
    }
    return state;
}

static DV_INLINE void fetch(lane *lane, const dv_mapper *mapper, int64_t width) {
    dv_row genome = {lane->genome.values, lane->genome.length, width};
    if (DV_USUALLY(!mapper->wraps) || lane->read + DV_STRIDE <= genome.length || !genome.length) {
        lane->codons = genome.values + lane->read * width; /* perhaps into the padding */
        return;
    }
    for (int64_t step = 0, at = lane->read % genome.length; step < DV_STRIDE; step++) {
        dv_set((uint8_t *)lane->wrapped, width, step, dv_get(genome, at));
        at = at + 1 < genome.length ? at + 1 : 0;
    }
    lane->codons = (const uint8_t *)lane->wrapped;
}

static DV_INLINE void read_codon(progress *state, lane *lane, const dv_mapper *mapper, int step,
                                 int64_t width, bool branches_widely) {
    uint32_t codon = dv_get((dv_row){lane->codons, DV_STRIDE, width}, step), *top = state->top;
    const dv_decision *all = width == 1 ? mapper->by_byte[codon] : decisions_for(mapper, codon);
    const dv_decision *decision = (const void *)((const char *)all + (uint16_t)*top);
    uint32_t depth = decide(state, decision);
    if (branches_widely && !DV_USUALLY(decision->growth < 3))
        push_further(top, mapper->grammar, &mapper->grammar->productions[decision->number], depth);
    lane->chosen[step] = decision->number;
}

/* Appends the derivations in the order in which they end, and gives the place of each. */
static DV_INLINE dv_status map_in_lanes(dv_rows *out, int64_t *places, const dv_mapper *mapper,
                                        const dv_rows *genomes, lane *lanes, int64_t width,
                                        bool branches_widely) {
    progress states[LANES];
    int64_t next = 0;
    DV_UNROLLED for (int each = 0; each < LANES; each++) {
        states[each] = enter(&lanes[each], mapper, genomes, next++);
    }
    while (out->count < genomes->count) {
        DV_UNROLLED for (int each = 0; each < LANES; each++) {
            fetch(&lanes[each], mapper, width);
        }
        for (int step = 0; step < DV_STRIDE; step++) {
            DV_UNROLLED for (int each = 0; each < LANES; each++) {
                read_codon(&states[each], &lanes[each], mapper, step, width, branches_widely);
            }
        }
        DV_UNROLLED for (int each = 0; each < LANES; each++) {
            lane *lane = &lanes[each];
            const progress *state = &states[each];
            memcpy(lane->choices + lane->read, lane->chosen, sizeof lane->chosen);
            int64_t waiting = state->top - lane->bottom;
            dv_shape shape = {(uint32_t)state->highest[7], state->sums[2], state->sums[3]};
            /* Each waiting site will take a codon. */
            bool fits =
                (shape.nodes + waiting <= lane->room) & (shape.height <= mapper->limits.height);
            if (fits & (waiting > 0)) {
                lane->read += DV_STRIDE;
            } else if (lane->index != IDLE) {
                places[lane->index] = out->count;
                DV_TRY(dv_append_derivation(out, lane->choices, fits ? shape : (dv_shape){0}));
                states[each] = enter(lane, mapper, genomes, next++);
            }
        }
    }
    return DV_OK;
}
