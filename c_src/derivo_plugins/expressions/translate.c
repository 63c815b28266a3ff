/* From derivations straight to programs, by the steps that translation.py has worked out.
 * No step branches on what it does, since the processor could not predict that. */
#include "derivo/walk.h"
#include "derivo_plugins/expressions/program.h"

static double number_in_range(const dv_grammar *grammar, uint32_t number) {
    const dv_range *range = dv_range_at(grammar, number);
    double scale = 1;
    for (uint32_t decimal = 0; decimal < range->decimals; decimal++)
        scale *= 10;
    return (double)(range->low + (number - grammar->rules[range->production.rule].first)) / scale;
}

/* Returns the number of nodes. `starts` gets the first node of each value that is alive. */
static DV_INLINE uint32_t translate_row(dv_node *nodes, const dv_translator *translator, dv_row row,
                                        dv_state *waiting, uint32_t *starts) {
    const char *steps = (const char *)translator->steps;
    uint32_t count = 1;
    int64_t at = 0, alive = 0, deepest = 0;
    /* The latest of the waiting states is held apart, so that no step waits for the stack. */
    dv_state latest = waiting[0] = waiting[1] = 0;
    waiting += 2;
    for (dv_state state = translator->start; state;) {
        uint32_t reads = (uint32_t)(state >> 32);
        uint32_t place = (uint32_t)state + (dv_get(row, at) * (uint32_t)sizeof(dv_step) & reads);
        const dv_step *step = (const dv_step *)(steps + place);
        dv_state earlier = waiting[-1];
        at += reads & 1;
        state = step->next | (latest & step->resumes);
        *waiting = latest;
        waiting += step->waits;
        latest = step->later | (latest & step->stays) | (earlier & step->resumes);
        starts[alive] = count;
        alive -= step->node.arity;
        nodes[count] = step->node;
        nodes[count].size = count + 1 - starts[alive];
        if (!DV_USUALLY(!step->in_range))
            nodes[count].number = number_in_range(translator->grammar, dv_get(row, at++));
        count += step->emits;
        alive += step->emits;
        deepest = alive > deepest ? alive : deepest;
    }
    nodes[0] = (dv_node){.op = DV_HEADER, .needs = {(uint32_t)deepest, count - 1}};
    return count;
}

dv_status dv_translate(dv_rows *programs, const dv_translator *translator,
                       const dv_rows *derivations, const int64_t *indices, int64_t count) {
    int64_t total = 0;
    for (int64_t at = 0; at < count; at++) {
        if (indices[at] < 0 || indices[at] >= derivations->count)
            return DV_BAD_INDEX;
        dv_shape shape = derivations->shapes[indices[at]];
        if (!shape.height || shape.height > translator->limits.height ||
            shape.nodes > translator->limits.nodes)
            return DV_REFUSED;
        total += shape.nodes;
    }
    DV_TRY(dv_reserve(programs, count, total + count));
    dv_state waiting[DV_MAX_NESTING + 4];
    uint32_t starts[DV_MAX_NESTING + 2];
    for (int64_t at = 0; at < count; at++) {
        dv_row row = dv_row_at(derivations, indices[at]);
        DV_TRY(dv_reserve(programs, 1, (row.length + 1) * translator->longest + 2));
        dv_node *nodes = (dv_node *)dv_tail(programs);
        dv_commit(programs,
                  DV_FOR_EACH_WIDTH(row, translate_row(nodes, translator, row, waiting, starts)));
    }
    return DV_OK;
}
