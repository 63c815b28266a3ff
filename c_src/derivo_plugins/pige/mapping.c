#include "derivo/codons.h"
#include "derivo/draft.h"
#include "derivo_plugins/ge/completion.h"
#include "derivo_plugins/pige/kernels.h"

static dv_shape map_genome(dv_draft own, const dv_pair_mapper *mapper, dv_row genome) {
    dv_draft *draft = &own; /* a copy, so that its fields stay in registers */
    const dv_grammar *grammar = mapper->grammar;
    int64_t bits = mapper->rule_bits, unread = genome.length * (mapper->wraps + 1);
    if (genome.length > mapper->max_length)
        return (dv_shape){0, 0, 0};
    dv_draft_begin(draft);
    for (int64_t at = 0; draft->open_count <= unread && dv_draft_unfinished(draft); unread--) {
        uint32_t codon = dv_get(genome, at), place = (codon >> bits) % draft->open_count;
        const dv_rule *rule = &grammar->rules[dv_rule_of(dv_draft_site(draft, place))];
        dv_draft_expand(draft, place,
                        dv_number_for(grammar, rule, codon & ((1u << bits) - 1), bits));
        at = at + 1 < genome.length ? at + 1 : 0;
    }
    return dv_draft_finish(draft);
}

/* Maps a genome again that gave no valid tree. */
static dv_shape complete(dv_draft *draft, const dv_pair_mapper *mapper, dv_row genome) {
    const dv_grammar *grammar = mapper->grammar;
    int64_t bits = mapper->rule_bits, available = genome.length * (mapper->wraps + 1);
    dv_completion completion = dv_begin_completion(grammar, mapper->endings, draft->space->limits);
    dv_draft_begin(draft);
    for (int64_t used = 0; used < available && dv_draft_unfinished(draft); used++) {
        uint32_t codon = dv_get(genome, used < genome.length ? used : used % genome.length);
        uint32_t place = (codon >> bits) % draft->open_count;
        dv_site site = dv_draft_site(draft, place);
        const dv_rule *rule = &grammar->rules[dv_rule_of(site)];
        uint32_t number = dv_number_for(grammar, rule, codon & ((1u << bits) - 1), bits);
        dv_draft_expand(draft, place, dv_afford(&completion, site, number));
    }
    while (dv_draft_unfinished(draft))
        dv_draft_expand(draft, 0, dv_ending(&completion, dv_draft_site(draft, 0)));
    return dv_draft_finish(draft);
}

dv_status dv_map_pairs(const void *settings, dv_rows *out, const dv_rows *genomes) {
    const dv_pair_mapper *mapper = settings;
    DV_TRY(dv_reserve(out, genomes->count, 32 * genomes->count));
    dv_space space;
    dv_draft draft;
    DV_TRY(dv_open_space(&space, mapper->grammar, mapper->limits));
    dv_status status = dv_open_draft(&draft, &space);
    for (int64_t index = 0; index < genomes->count && status == DV_OK; index++) {
        dv_row genome = dv_row_at(genomes, index);
        dv_shape shape = map_genome(draft, mapper, genome);
        if (mapper->endings && !shape.height && genome.length <= mapper->max_length)
            shape = complete(&draft, mapper, genome);
        status = dv_append_derivation(out, space.choices, shape);
    }
    dv_close_draft(&draft);
    dv_close_space(&space);
    return status;
}

/* One past the last node of each node's subtree. */
static void find_ends(const dv_grammar *grammar, dv_row tree, uint32_t *ends) {
    for (int64_t node = tree.length; node--;) {
        uint32_t end = (uint32_t)node + 1;
        for (uint32_t left = dv_production_at(grammar, dv_get(tree, node))->arity; left--;)
            end = ends[end];
        ends[node] = end;
    }
}

/* Until it is expanded, a node's number holds its position in the tree that is being encoded. */
static void locate_children(dv_draft *draft, uint32_t first, uint32_t position,
                            const uint32_t *ends) {
    for (uint32_t node = first; node < draft->node_count; node++, position = ends[position])
        draft->nodes[node].number = position;
}

static dv_status unmap_tree(dv_rows *out, dv_draft *draft, const dv_pair_mapper *mapper,
                            dv_row tree, double tail, dv_random *random) {
    const dv_grammar *grammar = mapper->grammar;
    int64_t bits = mapper->rule_bits;
    int64_t length = dv_length_with_tail(tree.length, tail, mapper->max_length);
    DV_TRY(dv_reserve(out, 1, length));
    uint32_t *codon = (uint32_t *)dv_tail(out), *ends = draft->space->choices;
    uint32_t reach = mapper->shuffled ? 1u << (32 - bits) : 1;
    find_ends(grammar, tree, ends);
    dv_draft_begin(draft);
    if (tree.length)
        locate_children(draft, 1, 0, ends);
    for (int64_t at = 0; at < tree.length; at++) {
        uint32_t open = draft->open_count, place = dv_below(random, open < reach ? open : reach);
        uint32_t position = dv_draft_at(draft, place)->number, first = draft->node_count;
        uint32_t number = dv_get(tree, position);
        const dv_rule *rule = &grammar->rules[dv_rule_of(dv_draft_site(draft, place))];
        uint32_t order = mapper->shuffled ? dv_codon_with(place, open, 32 - bits, random) : 0;
        *codon++ = order << bits | dv_codon_for(grammar, number, rule, bits, random);
        dv_draft_expand(draft, place, number);
        locate_children(draft, first, position + 1, ends);
    }
    for (int64_t at = tree.length; at < length; at++)
        *codon++ = dv_random_codon(random, mapper->shuffled ? 32 : bits);
    dv_commit(out, length);
    return DV_OK;
}

dv_status dv_unmap_pairs(dv_rows *out, const dv_pair_mapper *mapper, const dv_rows *derivations,
                         double tail, uint64_t seed) {
    /* The trees may pass the run's own limits. */
    dv_limits limits = {0, (uint32_t)dv_longest_row(derivations)};
    dv_random random = dv_seeded(seed);
    dv_space space;
    dv_draft draft;
    DV_TRY(dv_open_space(&space, mapper->grammar, limits));
    dv_status status = dv_open_draft(&draft, &space);
    for (int64_t index = 0; index < derivations->count && status == DV_OK; index++)
        status = unmap_tree(out, &draft, mapper, dv_row_at(derivations, index), tail, &random);
    dv_close_draft(&draft);
    dv_close_space(&space);
    return status;
}
