#include "derivo/codons.h"
#include "derivo_plugins/ge/eager.h"

dv_status dv_random_genomes(dv_rows *out, int64_t count, int64_t shortest, int64_t longest,
                            int64_t codon_bits, uint64_t seed) {
    dv_random random = dv_seeded(seed);
    DV_TRY(dv_reserve(out, count, count * (shortest + longest) / 2));
    while (out->count < count) {
        int64_t length = shortest + dv_below(&random, (uint64_t)(longest - shortest + 1));
        DV_TRY(dv_reserve(out, 1, length));
        uint8_t *codons = dv_tail(out);
        for (int64_t at = 0; at < length; at++)
            dv_set(codons, out->width, at, dv_random_codon(&random, codon_bits));
        dv_commit(out, length);
    }
    return DV_OK;
}

enum { SPARE_TAIL = 8 };

typedef struct {
    dv_row codons; /* those that it may pass on */
    int64_t cuts;  /* a cut falls after one of this many, so no child is empty */
} parent;

static inline parent parent_at(dv_tally *tally, const dv_rows *genomes, const dv_rows *trees,
                               int64_t index, const dv_crossing *crossing) {
    dv_row genome = dv_row_at(genomes, index);
    int64_t used = trees ? dv_codons_of(tally, trees, index) : 0;
    if (!used || used >= genome.length)
        return (parent){genome, genome.length};
    double most = (double)used * (1 + crossing->max_tail) + SPARE_TAIL;
    genome.length = most < (double)genome.length ? (int64_t)most : genome.length;
    return (parent){genome, used};
}

static inline int64_t row_of(const int64_t *picked, int64_t index) {
    return picked ? picked[index] : index;
}

static int64_t draw_cut(dv_random *random, int64_t range) {
    return range ? 1 + (int64_t)dv_below(random, (uint64_t)range) : 0;
}

static dv_status append_child(dv_rows *out, dv_row head, int64_t head_cut, dv_row tail,
                              int64_t tail_cut) {
    int64_t length = head_cut + tail.length - tail_cut;
    DV_TRY(dv_reserve(out, 1, length));
    dv_put(dv_put(dv_tail(out), dv_row_slice(head, 0, head_cut)),
           dv_row_slice(tail, tail_cut, tail.length));
    dv_commit(out, length);
    return DV_OK;
}

static dv_status cross_pairs(dv_rows *out, dv_tally *tally, const dv_rows *genomes,
                             const dv_rows *trees, const int64_t *picked, int64_t count,
                             dv_crossing crossing, uint64_t seed) {
    int64_t max_length = crossing.mapper->max_length;
    dv_random random = dv_seeded(seed);
    DV_TRY(
        dv_reserve(out, count, genomes->offsets[count < genomes->count ? count : genomes->count]));
    for (int64_t index = 0; index + 1 < count; index += 2) {
        parent first = parent_at(tally, genomes, trees, row_of(picked, index), &crossing);
        parent second = parent_at(tally, genomes, trees, row_of(picked, index + 1), &crossing);
        dv_row mother = first.codons, father = second.codons;
        int64_t mother_cut = 0, father_cut = 0;
        bool crossed = dv_chance(&random, crossing.probability), fixed = crossing.fixed;
        if (crossed) {
            mother_cut =
                draw_cut(&random, fixed && second.cuts < first.cuts ? second.cuts : first.cuts);
            father_cut = fixed ? mother_cut : draw_cut(&random, second.cuts);
            crossed = mother_cut + father.length - father_cut <= max_length &&
                      father_cut + mother.length - mother_cut <= max_length;
        }
        if (!crossed) {
            mother_cut = mother.length;
            father_cut = father.length;
        }
        DV_TRY(append_child(out, mother, mother_cut, father, father_cut));
        DV_TRY(append_child(out, father, father_cut, mother, mother_cut));
    }
    return count % 2 ? dv_append_copy(out, genomes, row_of(picked, count - 1)) : DV_OK;
}

/* Maps genomes that came without their trees. The caller frees `mapped`. */
static dv_status find_trees(const dv_rows **trees, dv_rows **mapped, dv_kernel decoder,
                            const dv_rows *genomes) {
    if (*trees)
        return DV_OK;
    if (!(*trees = *mapped = dv_new_rows(sizeof(uint32_t), true)))
        return DV_NO_MEMORY;
    return decoder.decode(decoder.settings, *mapped, genomes);
}

dv_status dv_one_point_crossover(const void *settings, dv_rows *out, const dv_rows *genomes,
                                 const dv_rows *trees, const int64_t *picked, int64_t count,
                                 dv_generator *generator) {
    const dv_crossing *crossing = settings;
    dv_rows *mapped = NULL;
    dv_tally tally = {0};
    dv_status status = DV_OK;
    if (crossing->within_used)
        status = find_trees(&trees, &mapped, crossing->decoder, genomes);
    else
        trees = NULL;
    if (status == DV_OK && (status = dv_open_tally_for(&tally, crossing->mapper, trees)) == DV_OK)
        status = cross_pairs(out, &tally, genomes, trees, picked, count, *crossing,
                             dv_seed_from(generator));
    free(tally.after);
    dv_free_rows(mapped);
    return status;
}

enum { OPEN = 255, UNREAD_BITS = 52 };

/* Gaps grow with the draw, so a span of draws whose ends give the same gap gives no other. */
static void tabulate_span(uint8_t *gaps, uint64_t first, uint64_t count, double scale) {
    int64_t gap = dv_gap_of(first << UNREAD_BITS, scale);
    bool even = gap == dv_gap_of(((first + count) << UNREAD_BITS) - 1, scale);
    if (even || count == 1 || gap >= OPEN) {
        memset(gaps + first, even && gap < OPEN ? (int)gap : OPEN, count);
    } else {
        tabulate_span(gaps, first, count / 2, scale);
        tabulate_span(gaps, first + count / 2, count / 2, scale);
    }
}

void dv_tabulate_gaps(dv_mutating *how) {
    tabulate_span(how->gaps, 0, sizeof how->gaps, dv_gap_scale(how->rate));
}

/* What dv_gap gives, mostly without its logarithm. */
static inline int64_t draw_gap(dv_random *random, const uint8_t *gaps, double scale) {
    uint64_t bits = dv_bits(random);
    uint8_t gap = gaps[bits >> UNREAD_BITS];
    return DV_USUALLY(gap != OPEN) ? gap : dv_gap_of(bits, scale);
}

/* From `place` on. Returns the next place, counted from the genome's end. */
static __attribute__((noinline)) int64_t mutate(uint8_t *codons, int64_t length, int64_t width,
                                                int64_t place, const dv_mutating *how, double scale,
                                                dv_random *stream) {
    dv_random random = *stream; /* copies, which no write to a codon can change */
    const int64_t bits = how->codon_bits, places = how->bitwise ? length * bits : length;
    const dv_row genome = {codons, length, width};
    if (how->bitwise) {
        for (; place < places; place += 1 + draw_gap(&random, how->gaps, scale))
            dv_set(codons, width, place / bits, dv_get(genome, place / bits) ^ 1u << place % bits);
    } else {
        for (; place < places; place += 1 + draw_gap(&random, how->gaps, scale))
            dv_set(codons, width, place, dv_random_codon(&random, bits));
    }
    *stream = random;
    return place - places;
}

dv_status dv_mutate_codons(const void *settings, dv_rows *out, const dv_rows *genomes,
                           const dv_rows *trees, dv_generator *generator) {
    (void)trees;
    const dv_mutating *how = settings;
    dv_random random = dv_seeded(dv_seed_from(generator));
    double scale = dv_gap_scale(how->rate);
    int64_t place = dv_gap(&random, scale), width = genomes->width;
    /* If all are exposed they count as one long genome, which spares a branch for each. */
    int64_t together = how->probability < 1 ? 1 : genomes->count;
    for (int64_t index = 0; index < genomes->count; index += together) {
        if (how->probability < 1 && !dv_chance(&random, how->probability))
            continue;
        int64_t start = out->offsets[index], length = out->offsets[index + together] - start;
        place = mutate(out->values + start * width, length, width, place, how, scale, &random);
    }
    return DV_OK;
}

dv_status dv_redraw_codons(const void *settings, dv_rows *out, const dv_rows *genomes,
                           const dv_rows *trees, dv_generator *generator) {
    const dv_redrawing *how = settings;
    dv_rows *mapped = NULL;
    dv_tally tally = {0};
    dv_random random = dv_seeded(dv_seed_from(generator));
    dv_status status =
        how->within_used ? find_trees(&trees, &mapped, how->decoder, genomes) : DV_OK;
    if (status == DV_OK)
        status = dv_open_tally_for(&tally, how->mapper, trees);
    for (int64_t index = 0; index < genomes->count && status == DV_OK; index++) {
        int64_t length = out->offsets[index + 1] - out->offsets[index];
        int64_t used = how->within_used ? dv_codons_of(&tally, trees, index) : 0;
        int64_t exposed = used && used < length ? used : length;
        if (!exposed || !dv_chance(&random, how->probability))
            continue;
        uint8_t *codons = out->values + out->offsets[index] * out->width;
        double scale = dv_gap_scale(fmin(how->rate + how->events / (double)exposed, 1));
        for (int64_t at = dv_gap(&random, scale); at < exposed; at += 1 + dv_gap(&random, scale))
            dv_set(codons, out->width, at, dv_random_codon(&random, how->codon_bits));
    }
    free(tally.after);
    dv_free_rows(mapped);
    return status;
}
