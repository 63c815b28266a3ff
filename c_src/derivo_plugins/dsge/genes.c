#include "derivo/grow.h"
#include "derivo_plugins/dsge/kernels.h"

enum { TRIES_TO_DIFFER = 32 };

/* A gene in its rule's list. Places count from 1, so that 0 can end a list. */
typedef struct {
    uint32_t number, rule, next;
} gene;

/* One individual's lists, and the memory to read them. */
typedef struct {
    const dv_gene_mapper *mapper;
    dv_space space;
    dv_random random;
    gene *genes;
    uint32_t count;
    uint32_t *heads; /* each rule's first unread gene */
    double gap_scale;
    int64_t gap; /* genes to read before the next mutation */
} reader;

/* The rules that a child takes from one parent. */
typedef struct {
    uint64_t key;
    bool side;
} mask;

static void close_reader(reader *reader) {
    dv_close_space(&reader->space);
    free(reader->genes);
    free(reader->heads);
}

static bool are_productions(const dv_gene_mapper *mapper, const dv_rows *genomes) {
    const dv_rule *last = &mapper->grammar->rules[mapper->rule_count - 1];
    dv_row all = {genomes->values, genomes->offsets[genomes->count], genomes->width};
    uint32_t largest = 0;
    for (int64_t at = 0; at < all.length; at++)
        largest = dv_get(all, at) > largest ? dv_get(all, at) : largest;
    return largest < last->first + last->count;
}

/* With room for the genes of any two genomes. It must be closed whatever the status. */
static dv_status open_reader(reader *out, const dv_gene_mapper *mapper, const dv_rows *genomes,
                             uint64_t seed) {
    int64_t longest = dv_longest_row(genomes);
    *out = (reader){.mapper = mapper, .random = dv_seeded(seed), .gap = INT64_MAX};
    if (!are_productions(mapper, genomes))
        return DV_REFUSED;
    out->heads = calloc(mapper->rule_count, sizeof *out->heads);
    if (!out->heads || !dv_resize(&out->genes, (2 * longest + 2) * (int64_t)sizeof(gene)))
        return DV_NO_MEMORY;
    return dv_open_space(&out->space, mapper->grammar, mapper->limits);
}

static void forget(reader *reader) {
    for (uint32_t place = 1; place <= reader->count; place++)
        reader->heads[reader->genes[place].rule] = 0;
    reader->count = 0;
}

static inline bool picks(mask mask, uint32_t rule) {
    return ((DV_USUALLY(rule < 64) ? mask.key >> rule : dv_mix(mask.key + rule)) & 1) == mask.side;
}

/* Adds the genome's lists, or those that the mask picks. Later genes get earlier places. */
static inline void load(reader *reader, dv_row genome, const mask *mask) {
    const dv_grammar grammar = *reader->space.grammar;
    uint32_t count = reader->count, *heads = reader->heads;
    for (int64_t at = genome.length; at--;) {
        uint32_t number = dv_get(genome, at), rule = dv_production_at(&grammar, number)->rule;
        /* No branch on the mask, since the processor could not predict it. */
        uint32_t taken = !mask || picks(*mask, rule), head = heads[rule];
        reader->genes[count + 1] = (gene){number, rule, head};
        count += taken;
        heads[rule] = head ^ ((head ^ count) & -taken);
    }
    reader->count = count;
}

static dv_shape read_lists(reader *reader, dv_walk walk) {
    const dv_grammar grammar = *reader->space.grammar;
    const dv_limits limits = reader->space.limits;
    uint32_t *choice = reader->space.choices + walk.shape.nodes;
    for (uint32_t *head;
         dv_unfinished(&walk, limits) && *(head = reader->heads + dv_rule_of(walk.site));) {
        gene read = reader->genes[*head];
        *head = read.next;
        dv_expand(&walk, dv_production_at(&grammar, *choice++ = read.number));
    }
    return dv_outcome(&walk, limits);
}

/* Whether the production can finish within the run's height. */
static inline bool fits(const dv_gene_mapper *mapper, dv_site site, uint32_t number) {
    uint32_t left = mapper->limits.height - dv_depth_of(site);
    if (DV_USUALLY(left >= mapper->ample))
        return true;
    const dv_production *production = dv_production_at(mapper->grammar, number);
    for (uint32_t child = 0; child < production->arity; child++) {
        dv_site below = mapper->grammar->sites[production->children + child];
        if (dv_depth_of(below) + mapper->grammar->rules[dv_rule_of(below)].min_height > left)
            return false;
    }
    return production->height <= left;
}

static uint32_t draw_gene(reader *reader, dv_site site) {
    const dv_rule *rule = &reader->space.grammar->rules[dv_rule_of(site)];
    uint32_t height = reader->mapper->height, depth = dv_depth_of(site);
    uint32_t left = height > depth + rule->min_height ? height - depth : rule->min_height;
    return dv_draw_production(reader->space.grammar, rule, left, false, &reader->random);
}

static uint32_t draw_other_gene(reader *reader, dv_site site, uint32_t old) {
    uint32_t number = old;
    for (int try = 0; try < TRIES_TO_DIFFER && number == old; try++)
        number = draw_gene(reader, site);
    return number;
}

static inline bool mutation_is_due(reader *reader) {
    if (DV_USUALLY(reader->gap--))
        return false;
    reader->gap = dv_gap(&reader->random, reader->gap_scale);
    return true;
}

/* The operators write a genome's derivation first, and that needs no lists. Follows it until a gene
 * is out of turn, too high or due to mutate. If the tree is not complete by then, loads the rest.
 */
static dv_walk read_start(reader *reader, dv_row genome) {
    const dv_grammar grammar = *reader->space.grammar;
    const dv_gene_mapper mapper = *reader->mapper;
    int64_t at = 0, stop = reader->gap < genome.length ? reader->gap : genome.length;
    dv_walk walk = dv_begin(&reader->space);
    for (; at < stop && dv_unfinished(&walk, mapper.limits); at++) {
        uint32_t number = reader->space.choices[at] = dv_get(genome, at);
        const dv_production *production = dv_production_at(&grammar, number);
        if (production->rule != dv_rule_of(walk.site) || !fits(&mapper, walk.site, number))
            break;
        dv_expand(&walk, production);
    }
    reader->gap -= at;
    if (walk.waiting) {
        forget(reader);
        load(reader, dv_row_slice(genome, at, genome.length), NULL);
    }
    return walk;
}

/* Reads the lists, mutating as it goes, and draws the genes that are missing or too high. */
static dv_shape repair_lists(reader *reader, dv_walk walk) {
    const dv_grammar grammar = *reader->space.grammar;
    const dv_gene_mapper mapper = *reader->mapper;
    const gene *genes = reader->genes;
    uint32_t *choice = reader->space.choices + walk.shape.nodes, *heads = reader->heads;
    while (dv_unfinished(&walk, mapper.limits)) {
        uint32_t *head = heads + dv_rule_of(walk.site), place = *head, number = 0;
        if (DV_USUALLY(place)) {
            number = genes[place].number;
            *head = genes[place].next;
        }
        if (!DV_USUALLY(place && fits(&mapper, walk.site, number)))
            number = draw_gene(reader, walk.site);
        else if (mutation_is_due(reader))
            number = draw_other_gene(reader, walk.site, number);
        dv_expand(&walk, dv_production_at(&grammar, *choice++ = number));
    }
    return dv_outcome(&walk, mapper.limits);
}

/* Appends the derivation and then the unread genes; or the parent, if the tree is too large. */
static dv_status append_child(dv_rows *out, reader *reader, dv_walk walk, dv_row parent) {
    dv_shape shape = repair_lists(reader, walk);
    if (!shape.height)
        return dv_append(out, &parent, 1);
    DV_TRY(dv_reserve(out, 1, (int64_t)shape.nodes + reader->count));
    uint8_t *child = dv_tail(out);
    int64_t length = 0, width = out->width;
    const uint32_t *choices = reader->space.choices, *heads = reader->heads;
    const gene *genes = reader->genes;
    for (; length < shape.nodes; length++)
        dv_set(child, width, length, choices[length]);
    for (uint32_t place = reader->count; place; place--) {
        dv_set(child, width, length, genes[place].number);
        length += place <= heads[genes[place].rule];
    }
    dv_commit(out, length);
    return DV_OK;
}

dv_status dv_map_genes(const void *settings, dv_rows *out, const dv_rows *genomes) {
    DV_TRY(dv_reserve(out, genomes->count, genomes->offsets[genomes->count]));
    reader reader;
    dv_status status = open_reader(&reader, settings, genomes, 0);
    for (int64_t index = 0; index < genomes->count && status == DV_OK; index++) {
        dv_shape shape = read_lists(&reader, read_start(&reader, dv_row_at(genomes, index)));
        status = dv_append_derivation(out, reader.space.choices, shape);
    }
    close_reader(&reader);
    return status;
}

static dv_status cross(dv_rows *out, reader *reader, dv_row own, dv_row other, uint64_t key) {
    forget(reader);
    load(reader, own, &(mask){key, false});
    load(reader, other, &(mask){key, true});
    return append_child(out, reader, dv_begin(&reader->space), own);
}

static dv_status cross_pairs(dv_rows *out, reader *reader, const dv_rows *genomes,
                             double probability) {
    for (int64_t first = 0; first + 1 < genomes->count; first += 2) {
        dv_row mother = dv_row_at(genomes, first), father = dv_row_at(genomes, first + 1);
        bool crossed = dv_chance(&reader->random, probability);
        uint64_t key = dv_bits(&reader->random);
        DV_TRY(crossed ? cross(out, reader, mother, father, key) : dv_append(out, &mother, 1));
        DV_TRY(crossed ? cross(out, reader, father, mother, key) : dv_append(out, &father, 1));
    }
    return genomes->count % 2 ? dv_append_copy(out, genomes, genomes->count - 1) : DV_OK;
}

dv_status dv_cross_genes(const void *settings, dv_rows *out, const dv_rows *genomes,
                         const dv_rows *trees, dv_generator *generator) {
    (void)trees;
    const dv_gene_variation *how = settings;
    DV_TRY(dv_reserve(out, genomes->count, genomes->offsets[genomes->count] * 9 / 8));
    reader reader;
    dv_status status = open_reader(&reader, how->mapper, genomes, dv_seed_from(generator));
    if (status == DV_OK)
        status = cross_pairs(out, &reader, genomes, how->probability);
    close_reader(&reader);
    return status;
}

static dv_status mutate(dv_rows *out, reader *reader, dv_row genome) {
    dv_walk walk = read_start(reader, genome);
    return walk.waiting ? append_child(out, reader, walk, genome) : dv_append(out, &genome, 1);
}

dv_status dv_mutate_genes(const void *settings, dv_rows *out, const dv_rows *genomes,
                          const dv_rows *trees, dv_generator *generator) {
    (void)trees;
    const dv_gene_variation *how = settings;
    DV_TRY(dv_reserve(out, genomes->count, genomes->offsets[genomes->count] * 9 / 8));
    reader reader;
    dv_status status = open_reader(&reader, how->mapper, genomes, dv_seed_from(generator));
    reader.gap_scale = dv_gap_scale(how->rate);
    reader.gap = dv_gap(&reader.random, reader.gap_scale);
    for (int64_t index = 0; index < genomes->count && status == DV_OK; index++)
        status = dv_chance(&reader.random, how->probability)
                     ? mutate(out, &reader, dv_row_at(genomes, index))
                     : dv_append_copy(out, genomes, index);
    close_reader(&reader);
    return status;
}
