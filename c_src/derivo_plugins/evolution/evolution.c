#include "derivo/gather.h"
#include "derivo_plugins/evolution/kernels.h"

static inline int64_t least(int64_t first, int64_t second) {
    return first < second ? first : second;
}

static inline void trade(dv_rows *first, dv_rows *second) {
    dv_rows contents = *first;
    *first = *second, *second = contents;
}

static dv_status gather_both(dv_individuals out, dv_individuals first, dv_individuals second,
                             const int64_t *places, int64_t count) {
    dv_clear(out);
    if (out.genomes != out.derivations)
        DV_TRY(dv_gather(out.genomes, first.genomes, second.genomes, places, count));
    return dv_gather(out.derivations, first.derivations, second.derivations, places, count);
}

dv_status dv_load(dv_evolution *evolution, dv_rows *genomes, dv_rows *derivations) {
    if (genomes->count != evolution->size || derivations->count != evolution->size)
        return DV_BAD_INDEX;
    dv_clear(evolution->search.population);
    return dv_extend_both(evolution->search.population,
                          (dv_individuals){genomes, derivations, NULL}, 0, evolution->size);
}

dv_status dv_plan_brood(dv_evolution *evolution, int64_t most) {
    if (evolution->search.generation_ended)
        evolution->due = least(evolution->offspring, most);
    evolution->search.generation_ended = false;
    int64_t count = least(evolution->brood, evolution->due);
    evolution->planned = count, evolution->bred = 0, evolution->due -= count;
    dv_kernel selection = evolution->selection;
    return !selection.address
               ? DV_OK
               : selection.select(selection.settings, evolution->chosen, count + count % 2,
                                  evolution->costs, evolution->size, evolution->generator);
}

/* Each operator reads `genomes` and writes `spare`, and then the two trade their contents. */
static dv_status vary(dv_evolution *evolution, dv_rows *genomes, const dv_rows *trees) {
    dv_rows *spare = evolution->spare.genomes;
    for (int64_t at = 0; at < evolution->operator_count; at++, trees = NULL) {
        dv_kernel step = evolution->operators[at];
        spare->count = 0;
        DV_TRY(step.vary(step.settings, spare, genomes, trees, evolution->generator));
        if (spare->count != genomes->count)
            return DV_REFUSED;
        trade(spare, genomes);
    }
    return DV_OK;
}

dv_status dv_breed(dv_evolution *evolution) {
    dv_individuals asked = evolution->search.asked;
    int64_t count = least(evolution->planned - evolution->bred, evolution->search.batch);
    for (int64_t at = 0; at < count + count % 2; at++) {
        int64_t member = evolution->chosen[evolution->bred + at];
        if (member < 0 || member >= evolution->size)
            return DV_BAD_INDEX;
        evolution->picked[at] = evolution->places[member];
    }
    DV_TRY(gather_both(asked, evolution->search.population, evolution->young, evolution->picked,
                       count + count % 2));
    DV_TRY(vary(evolution, asked.genomes, asked.derivations));
    asked.genomes->count = count;
    if (asked.genomes == asked.derivations)
        return DV_OK;
    asked.derivations->count = 0;
    DV_TRY(
        evolution->decoder.decode(evolution->decoder.settings, asked.derivations, asked.genomes));
    return asked.derivations->count == count ? DV_OK : DV_REFUSED;
}

dv_status dv_add_offspring(dv_evolution *evolution, dv_individuals batch) {
    dv_individuals young = evolution->young;
    int64_t count = batch.derivations->count;
    if (count > evolution->planned - evolution->bred)
        return DV_BAD_INDEX;
    memcpy(young.costs + young.derivations->count, batch.costs, (size_t)count * sizeof(double));
    evolution->bred += count;
    if (young.derivations->count || batch.genomes != evolution->search.asked.genomes)
        return dv_extend_both(young, batch, 0, count);
    if (young.genomes != young.derivations)
        trade(young.genomes, batch.genomes);
    trade(young.derivations, batch.derivations);
    return DV_OK;
}

static dv_status keep(const dv_turnover *turnover, const int64_t *kept, int64_t *scratch) {
    int64_t size = turnover->size;
    for (int64_t at = 0; at < size; at++) {
        if (kept[at] < 0 || kept[at] >= size + turnover->count)
            return DV_BAD_INDEX;
        scratch[at] =
            kept[at] < size ? turnover->places[kept[at]] : turnover->first + kept[at] - size;
    }
    memcpy(turnover->places, scratch, (size_t)size * sizeof *scratch);
    return DV_OK;
}

dv_status dv_replace(dv_evolution *evolution, const int64_t *kept) {
    int64_t size = evolution->size, count = evolution->planned;
    int64_t first = size + evolution->young.derivations->count - count;
    /* The young's costs follow the parents' in one array. */
    const double *by_place = evolution->search.population.costs;
    dv_turnover turnover = {
        evolution->places, evolution->costs, size, by_place + first, count, first, !evolution->due};
    if (!kept)
        return evolution->replacement.replace(evolution->replacement.settings, &turnover);
    DV_TRY(keep(&turnover, kept, evolution->chosen));
    for (int64_t at = 0; at < size; at++)
        evolution->costs[at] = by_place[evolution->places[at]];
    return DV_OK;
}

/* The surviving parents are set aside first, so the new population can take the old one's memory
 * and three copies never meet. */
dv_status dv_settle(dv_evolution *evolution) {
    dv_individuals parents = evolution->search.population, young = evolution->young;
    int64_t size = evolution->size, *places = evolution->places, elders = 0;
    for (int64_t at = 0; at < size; at++)
        if (places[at] < size)
            evolution->elders[elders] = at, evolution->chosen[elders++] = places[at];
    evolution->elder_count = elders;
    DV_TRY(gather_both(evolution->spare, parents, (dv_individuals){0}, evolution->chosen, elders));
    for (int64_t at = 0, elder = 0; at < size; at++)
        places[at] = places[at] < size ? elder++ : places[at] - size + elders;
    DV_TRY(gather_both(parents, evolution->spare, young, places, size));
    for (int64_t at = 0; at < size; at++)
        places[at] = at, parents.costs[at] = evolution->costs[at];
    dv_clear(young);
    evolution->search.generation_ended = true;
    return DV_OK;
}

dv_status dv_ask(dv_search *search, int64_t most) {
    dv_evolution *evolution = (dv_evolution *)search;
    if (evolution->bred == evolution->planned)
        DV_TRY(dv_plan_brood(evolution, most));
    return dv_breed(evolution);
}

dv_status dv_tell(dv_search *search) {
    dv_evolution *evolution = (dv_evolution *)search;
    DV_TRY(dv_add_offspring(evolution, search->asked));
    if (evolution->bred < evolution->planned)
        return DV_OK;
    DV_TRY(dv_replace(evolution, NULL));
    return evolution->due ? DV_OK : dv_settle(evolution);
}
