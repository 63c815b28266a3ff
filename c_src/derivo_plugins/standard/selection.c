#include "derivo/rows.h"
#include "derivo_plugins/standard/kernels.h"

#include <math.h>
#include <stdlib.h>

dv_status dv_tournament(const void *settings, int64_t *winners, int64_t count,
                        const double *fitness, int64_t population, dv_generator *generator) {
    const int64_t size = *(const int64_t *)settings;
    dv_random random = dv_seeded(dv_seed_from(generator));
    for (int64_t round = 0; round < count; round++) {
        int64_t winner = dv_below(&random, (uint64_t)population);
        double best = isnan(fitness[winner]) ? INFINITY : fitness[winner];
        for (int64_t entrant = 1; entrant < size; entrant++) {
            int64_t rival = dv_below(&random, (uint64_t)population);
            /* A mask, since a branch here would be a coin toss. */
            winner ^= (winner ^ rival) & -(int64_t)(fitness[rival] < best);
            best = fitness[rival] < best ? fitness[rival] : best;
        }
        winners[round] = winner;
    }
    return DV_OK;
}

dv_status dv_roulette(const void *settings, int64_t *winners, int64_t count, const double *fitness,
                      int64_t population, dv_generator *generator) {
    double floor = *(const double *)settings;
    for (int64_t index = 0; index < population; index++)
        floor = fitness[index] < floor && isfinite(fitness[index]) ? fitness[index] : floor;
    double *totals = malloc((size_t)population * sizeof *totals), total = 0;
    if (!totals)
        return DV_NO_MEMORY;
    for (int64_t index = 0; index < population; index++) {
        if (isfinite(fitness[index]))
            total += 1 / (1 + (fitness[index] - floor));
        totals[index] = total;
    }
    dv_random random = dv_seeded(dv_seed_from(generator));
    for (int64_t spin = 0; spin < count; spin++)
        winners[spin] = total > 0 ? dv_first_above(totals, population, dv_uniform(&random) * total)
                                  : dv_below(&random, (uint64_t)population);
    free(totals);
    return DV_OK;
}
