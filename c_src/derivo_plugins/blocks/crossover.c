#include "derivo/walk.h"
#include "derivo_plugins/blocks/kernels.h"

#define LEARNING_RATE 0.1
#define PREFERENCE 3.0 /* a block's weight is e to the power of this times its merit */

/* Block i starts at codon i. */
typedef struct {
    uint32_t rule, end;
    uint64_t hash;
} block;

static block *new_blocks(const dv_rows *trees) {
    return malloc((size_t)(2 * dv_longest_row(trees) + 1) * sizeof(block));
}

static void find_blocks(block *blocks, const dv_grammar *grammar, dv_row tree) {
    for (int64_t node = tree.length; node--;) {
        const dv_production *production = dv_production_at(grammar, dv_get(tree, node));
        block found = {production->rule, (uint32_t)node + 1, dv_mix(dv_get(tree, node) + 1u)};
        for (uint32_t child = 0; child < production->arity; child++) {
            found.hash = dv_mix(3 * found.hash + blocks[found.end].hash);
            found.end = blocks[found.end].end;
        }
        blocks[node] = found;
    }
}

dv_status dv_weigh_blocks(const dv_block_crossing *crossing, const dv_rows *trees,
                          const double *standings) {
    block *blocks = new_blocks(trees);
    if (!blocks)
        return DV_NO_MEMORY;
    for (int64_t index = 0; index < trees->count; index++) {
        dv_row tree = dv_row_at(trees, index);
        find_blocks(blocks, crossing->grammar, tree);
        for (int64_t node = 0; node < tree.length; node++) {
            double *merit = &crossing->merits[blocks[node].hash % DV_MERITS];
            *merit += LEARNING_RATE * (standings[index] - *merit);
        }
    }
    free(blocks);
    return DV_OK;
}

typedef struct {
    dv_row codons;
    const block *blocks;
    int64_t count; /* of the blocks that start within the genome */
} parent;

static parent parent_of(block *blocks, const dv_grammar *grammar, dv_row codons, dv_row tree) {
    find_blocks(blocks, grammar, tree);
    return (parent){codons, blocks, tree.length < codons.length ? tree.length : codons.length};
}

/* Its codons from the block's start to the block's end, or to the genome's. */
static int64_t end_of(const dv_block_crossing *crossing, parent parent, int64_t node) {
    int64_t end = parent.blocks[node].end;
    return crossing->tails || end > parent.codons.length ? parent.codons.length : end;
}

/* By weight, or -1 if it has none of that rule. */
static int64_t draw_block(const dv_block_crossing *crossing, parent giver, uint32_t rule,
                          dv_random *random) {
    int64_t drawn = -1;
    double total = 0;
    for (int64_t node = 0; node < giver.count; node++) {
        if (giver.blocks[node].rule != rule)
            continue;
        const double *merits = crossing->merits;
        double weight = merits ? exp(PREFERENCE * merits[giver.blocks[node].hash % DV_MERITS]) : 1;
        if (dv_uniform(random) * (total += weight) <= weight)
            drawn = node;
    }
    return drawn;
}

static dv_status append_child(dv_rows *out, const dv_block_crossing *crossing, parent taker,
                              parent giver, dv_random *random) {
    int64_t here = dv_below(random, (uint64_t)taker.count);
    int64_t there = taker.count ? draw_block(crossing, giver, taker.blocks[here].rule, random) : -1;
    if (there < 0)
        return dv_append(out, &taker.codons, 1);
    dv_row parts[] = {
        dv_row_slice(taker.codons, 0, here),
        dv_row_slice(giver.codons, there, end_of(crossing, giver, there)),
        dv_row_slice(taker.codons, end_of(crossing, taker, here), taker.codons.length)};
    bool fits = parts[0].length + parts[1].length + parts[2].length <= crossing->max_length;
    return fits ? dv_append(out, parts, 3) : dv_append(out, &taker.codons, 1);
}

static dv_status cross_pairs(dv_rows *out, block *blocks, const dv_block_crossing *crossing,
                             const dv_rows *genomes, const dv_rows *trees, dv_random *random) {
    for (int64_t index = 0; index < genomes->count; index += 2) {
        if (index + 1 == genomes->count || !dv_chance(random, crossing->probability)) {
            DV_TRY(dv_extend(out, genomes, index, index + 1 + (index + 1 < genomes->count)));
            continue;
        }
        dv_row first = dv_row_at(trees, index), second = dv_row_at(trees, index + 1);
        parent mother = parent_of(blocks, crossing->grammar, dv_row_at(genomes, index), first);
        parent father = parent_of(blocks + first.length, crossing->grammar,
                                  dv_row_at(genomes, index + 1), second);
        DV_TRY(append_child(out, crossing, mother, father, random));
        DV_TRY(append_child(out, crossing, father, mother, random));
    }
    return DV_OK;
}

dv_status dv_cross_blocks(dv_rows *out, const dv_block_crossing *crossing, const dv_rows *genomes,
                          const dv_rows *trees, uint64_t seed) {
    dv_random random = dv_seeded(seed);
    block *blocks = new_blocks(trees);
    dv_status status =
        blocks ? cross_pairs(out, blocks, crossing, genomes, trees, &random) : DV_NO_MEMORY;
    free(blocks);
    return status;
}
