#include "derivo/rows.h"

static dv_status evaluate(dv_scoring *scoring, const dv_rows *derivations, int64_t unseen,
                          double *fitness) {
    dv_kernel problem = scoring->problem;
    if (unseen)
        DV_TRY(problem.evaluate(problem.settings, fitness, derivations, scoring->cache->unseen,
                                unseen));
    scoring->evaluations += unseen;
    return DV_OK;
}

dv_status dv_score_batch(dv_scoring *scoring, const dv_rows *derivations, double *costs) {
    int64_t unseen = dv_cache_look_up(scoring->cache, derivations);
    DV_TRY(evaluate(scoring, derivations, unseen, costs));
    dv_cache_redeem(scoring->cache, costs, unseen, &scoring->sign, derivations->count, costs);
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
    const dv_search *search = stretch->search;
    const int64_t *before = unwatched->counts;
    dv_summarise(search->population.derivations, search->homes, search->population.costs,
                 search->size, before[DV_GENERATION] + stretch->passed,
                 before[DV_INDIVIDUALS] + stretch->individuals,
                 before[DV_EVALUATIONS] + stretch->evaluations,
                 unwatched->rows + stretch->passed * DV_COLUMNS);
    stretch->passed++;
    return true;
}

static dv_status ask(dv_stretch *stretch) {
    dv_search *search = stretch->search;
    DV_TRY(search->ask(search, stretch->most - stretch->individuals));
    stretch->unseen = dv_cache_look_up(stretch->scoring->cache, search->asked.derivations);
    if ((stretch->waits = stretch->by_python))
        return DV_OK;
    dv_status status =
        evaluate(stretch->scoring, search->asked.derivations, stretch->unseen, search->asked.costs);
    stretch->blames_problem = status != DV_OK;
    return status;
}

dv_status dv_resume(dv_stretch *stretch, bool whole) {
    dv_search *search = stretch->search;
    for (stretch->waits = false; !stretch->waits;) {
        dv_individuals batch = search->asked;
        dv_cache_redeem(stretch->scoring->cache, batch.costs, stretch->unseen,
                        &stretch->scoring->sign, batch.derivations->count, batch.costs);
        DV_TRY(keep_best(stretch, batch));
        if (!whole)
            break;
        stretch->individuals += batch.derivations->count;
        stretch->evaluations += stretch->unseen;
        DV_TRY(search->tell(search));
        if (stretch->individuals + search->batch > stretch->allowance ||
            (search->generation_ended && !passes(stretch)))
            break;
        DV_TRY(ask(stretch));
    }
    return DV_OK;
}

dv_status dv_advance(dv_stretch *stretch, double record) {
    stretch->individuals = stretch->evaluations = stretch->passed = 0;
    stretch->improved = stretch->blames_problem = stretch->waits = false;
    *stretch->best.costs = record;
    DV_TRY(ask(stretch));
    return stretch->waits ? DV_OK : dv_resume(stretch, true);
}
