#include "derivo/gather.h"
#include "derivo_plugins/evolution/kernels.h"

static inline int64_t least(int64_t first, int64_t second) {
    return first < second ? first : second;
}

static inline void trade(dv_rows *first, dv_rows *second) {
    dv_rows contents = *first;
    *first = *second, *second = contents;
}

static void trade_both(dv_individuals first, dv_individuals second) {
    if (first.genomes != first.derivations)
        trade(first.genomes, second.genomes);
    trade(first.derivations, second.derivations);
}

/* Then a generation's rows can change hands rather than be copied. */
static inline bool is_one_batch(const dv_evolution *evolution) {
    return evolution->offspring <= evolution->search.batch;
}

static dv_status append_both(dv_individuals out, dv_individuals first, dv_individuals second,
                             const int64_t *places, int64_t count) {
    if (out.genomes != out.derivations)
        DV_TRY(dv_gather(out.genomes, first.genomes, second.genomes, places, count));
    return dv_gather(out.derivations, first.derivations, second.derivations, places, count);
}

dv_status dv_load(dv_evolution *evolution, dv_rows *genomes, dv_rows *derivations) {
    if (genomes->count != evolution->search.size || derivations->count != evolution->search.size)
        return DV_BAD_INDEX;
    dv_clear(evolution->search.population);
    for (int64_t at = 0; at < evolution->search.size; at++)
        evolution->homes[at] = at;
    return dv_extend_both(evolution->search.population,
                          (dv_individuals){genomes, derivations, NULL}, 0, evolution->search.size);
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
                                  evolution->costs, evolution->search.size, evolution->generator);
}

/* The young's rows are numbered on from the parents'. */
static inline int64_t row_of(const dv_evolution *evolution, int64_t place) {
    int64_t young = place - evolution->search.size;
    return young < 0 ? evolution->homes[place]
                     : evolution->search.population.derivations->count + young;
}

dv_status dv_copy_out(const dv_evolution *evolution, dv_individuals out, const int64_t *places,
                      int64_t count) {
    int64_t *rows = malloc((size_t)(count + 1) * sizeof *rows);
    if (!rows)
        return DV_NO_MEMORY;
    dv_individuals parents = evolution->search.population;
    for (int64_t at = 0; at < count; at++)
        rows[at] = row_of(evolution, places[at]), out.costs[at] = parents.costs[places[at]];
    dv_status status = append_both(out, parents, evolution->young, rows, count);
    free(rows);
    return status;
}

/* Applies so many operators in turn to the parents in the rows that are picked. */
static dv_status vary(dv_evolution *evolution, const dv_kernel *operators, int64_t steps,
                      const int64_t *picked, int64_t count) {
    dv_individuals asked = evolution->search.asked, parents = evolution->search.population;
    if (!steps || !operators->picks || evolution->young.genomes->count) {
        dv_clear(asked);
        DV_TRY(append_both(asked, parents, evolution->young, picked, count));
        parents = asked, picked = NULL;
    }
    for (int64_t at = 0; at < steps; at++) {
        dv_kernel step = operators[at];
        dv_rows *out = step.in_place || picked ? asked.genomes : evolution->spare;
        out->count = step.in_place ? count : 0;
        DV_TRY(step.picks
                   ? step.vary_picked(step.settings, out, parents.genomes, parents.derivations,
                                      picked, count, evolution->generator)
                   : step.vary(step.settings, out, parents.genomes, parents.derivations,
                               evolution->generator));
        if (out->count != count)
            return DV_REFUSED;
        trade(out, asked.genomes);
        parents = (dv_individuals){asked.genomes, NULL, NULL}, picked = NULL;
    }
    return DV_OK;
}

static dv_status vary_exclusively(dv_evolution *evolution, const int64_t *order,
                                  const int64_t *stops, int64_t count) {
    dv_rows *children = evolution->search.asked.genomes, *dealt = evolution->dealt;
    int64_t *picked = evolution->picked, last = evolution->operator_count;
    dealt->count = 0;
    for (int64_t at = 0; at <= last; at++) {
        int64_t share = (at < last ? stops[at] : count) - dealt->count;
        if (share <= 0)
            continue;
        DV_TRY(vary(evolution, evolution->operators + at, at < last, picked + dealt->count, share));
        DV_TRY(dv_extend(dealt, children, 0, share));
    }
    for (int64_t at = 0; at < count; at++)
        picked[order[at]] = at;
    children->count = 0;
    return dv_gather(children, dealt, NULL, picked, count);
}

dv_status dv_breed(dv_evolution *evolution, const int64_t *order, const int64_t *stops) {
    dv_individuals asked = evolution->search.asked;
    int64_t count = least(evolution->planned - evolution->bred, evolution->search.batch);
    int64_t parents = count + count % 2;
    for (int64_t at = 0; at < parents; at++) {
        int64_t member = evolution->chosen[evolution->bred + (order ? order[at] : at)];
        if (member < 0 || member >= evolution->search.size)
            return DV_BAD_INDEX;
        evolution->picked[at] = row_of(evolution, evolution->places[member]);
    }
    DV_TRY(order ? vary_exclusively(evolution, order, stops, parents)
                 : vary(evolution, evolution->operators, evolution->operator_count,
                        evolution->picked, parents));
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
    if (young.derivations->count || batch.genomes != evolution->search.asked.genomes ||
        !is_one_batch(evolution))
        return dv_extend_both(young, batch, 0, count);
    trade_both(young, batch);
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
    int64_t size = evolution->search.size, count = evolution->planned;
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

/* The parents that survive join the young, whose rows then take the place of theirs. */
dv_status dv_settle(dv_evolution *evolution) {
    dv_individuals parents = evolution->search.population, young = evolution->young;
    int64_t size = evolution->search.size, *places = evolution->places, elders = 0;
    for (int64_t at = 0; at < size; at++) {
        bool is_elder = places[at] < size;
        if (is_elder)
            evolution->elders[elders] = at,
            evolution->chosen[elders] = evolution->homes[places[at]];
        places[at] = is_elder ? young.derivations->count + elders++ : places[at] - size;
    }
    evolution->elder_count = elders;
    DV_TRY(append_both(young, parents, (dv_individuals){0}, evolution->chosen, elders));
    for (int64_t at = 0; at < size; at++)
        evolution->homes[at] = places[at], places[at] = at,
        parents.costs[at] = evolution->costs[at];
    trade_both(parents, young);
    if (is_one_batch(evolution))
        trade_both(young, evolution->search.asked); /* which had lent them its memory */
    dv_clear(young);
    evolution->search.generation_ended = true;
    return DV_OK;
}

dv_status dv_ask(dv_search *search, int64_t most) {
    dv_evolution *evolution = (dv_evolution *)search;
    if (evolution->bred == evolution->planned)
        DV_TRY(dv_plan_brood(evolution, most));
    return dv_breed(evolution, NULL, NULL);
}

dv_status dv_tell(dv_search *search) {
    dv_evolution *evolution = (dv_evolution *)search;
    DV_TRY(dv_add_offspring(evolution, search->asked));
    if (evolution->bred < evolution->planned)
        return DV_OK;
    DV_TRY(dv_replace(evolution, NULL));
    return evolution->due ? DV_OK : dv_settle(evolution);
}
