#include "derivo/rows.h"

dv_status dv_score_batch(dv_scoring *scoring, const dv_rows *derivations, double *costs) {
    dv_cache *cache = scoring->cache;
    dv_kernel problem = scoring->problem;
    int64_t unseen = dv_cache_look_up(cache, derivations);
    if (unseen)
        DV_TRY(problem.evaluate(problem.settings, costs, derivations, cache->unseen, unseen));
    dv_cache_redeem(cache, costs, unseen, &scoring->sign, derivations->count, costs);
    scoring->evaluations += unseen;
    return DV_OK;
}

static dv_status keep_best(dv_stretch *stretch, dv_individuals batch) {
    dv_individuals best = stretch->best;
    int64_t leader = -1;
    for (int64_t index = 0; index < batch.derivations->count; index++)
        if (!DV_USUALLY(batch.costs[index] >= *best.costs))
            *best.costs = batch.costs[leader = index];
    if (leader < 0)
        return DV_OK;
    stretch->improved = true;
    dv_clear(best);
    return dv_extend_both(best, batch, leader, leader + 1);
}

/* Records the generation that has ended, unless the run has to see it. */
static bool passes(dv_stretch *stretch) {
    const dv_unwatched *unwatched = &stretch->unwatched;
    if (stretch->passed >= unwatched->generations ||
        stretch->individuals >= unwatched->individuals || *stretch->best.costs <= unwatched->goal)
        return false;
    dv_individuals members = stretch->search->population;
    const int64_t *before = unwatched->counts;
    dv_summarise(members.derivations, members.costs, before[DV_GENERATION] + stretch->passed,
                 before[DV_INDIVIDUALS] + stretch->individuals,
                 before[DV_EVALUATIONS] + stretch->scoring->evaluations,
                 unwatched->rows + stretch->passed * DV_COLUMNS);
    stretch->passed++;
    return true;
}

dv_status dv_advance(dv_stretch *stretch, int64_t most, int64_t allowance, double record) {
    dv_search *search = stretch->search;
    stretch->individuals = stretch->passed = 0;
    stretch->improved = stretch->blames_problem = false;
    *stretch->best.costs = record;
    do {
        DV_TRY(search->ask(search, most - stretch->individuals));
        stretch->blames_problem = true;
        DV_TRY(dv_score_batch(stretch->scoring, search->asked.derivations, search->asked.costs));
        stretch->blames_problem = false;
        stretch->individuals += search->asked.derivations->count;
        DV_TRY(keep_best(stretch, search->asked));
        DV_TRY(search->tell(search));
    } while (stretch->individuals + search->batch <= allowance &&
             (!search->generation_ended || passes(stretch)));
    return DV_OK;
}
