#include "derivo_plugins/expressions/program.h"

dv_status dv_measure_programs(const void *settings, const dv_rows *programs, double *fitness) {
    const dv_measure *measure = settings;
    dv_rows *shared = NULL;
    dv_status status = DV_OK;
    if (measure->shares)
        status = (shared = dv_new_rows(sizeof(dv_node), false))
                     ? dv_share_subtrees(shared, programs)
                     : DV_NO_MEMORY;
    if (status == DV_OK)
        status =
            measure->losses(shared ? shared : programs, measure->table, measure->loss, fitness);
    dv_free_rows(shared);
    for (int64_t index = 0; status == DV_OK && index < programs->count; index++) {
        double quotient = fitness[index] / measure->divisor;
        fitness[index] = measure->root ? sqrt(quotient) : quotient;
    }
    return status;
}

static dv_status compile_text(dv_rows *programs, const dv_scorer *scorer,
                              const dv_rows *derivations, const int64_t *indices, int64_t count) {
    dv_rows *texts = dv_new_rows(1, false);
    dv_status status =
        texts ? scorer->write(texts, scorer->grammar, derivations, indices, count) : DV_NO_MEMORY;
    if (status == DV_OK)
        status = dv_compile(programs, scorer->language, texts, &(dv_fault){0});
    dv_free_rows(texts);
    return status;
}

dv_status dv_score(const void *settings, double *fitness, const dv_rows *derivations,
                   const int64_t *indices, int64_t count) {
    const dv_scorer *scorer = settings;
    dv_rows *programs = dv_new_rows(sizeof(dv_node), false);
    if (!programs)
        return DV_NO_MEMORY;
    dv_status status = scorer->translator
                           ? dv_translate(programs, scorer->translator, derivations, indices, count)
                           : DV_REFUSED;
    if (status == DV_REFUSED)
        status = compile_text(programs, scorer, derivations, indices, count);
    if (status == DV_OK)
        status = scorer->machine(scorer->settings, programs, fitness);
    dv_free_rows(programs);
    return status;
}
