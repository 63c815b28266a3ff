/* Offspring are made of their parents' parts, so a batch holds the same expressions many times
 * over. One that reads only the inputs is computed once. Recalling it costs a
 * case the steps that computing it would, so no result depends on what else is in the batch. */
#include "derivo_plugins/synthesis/lanes.h"

enum { SMALLEST_KEPT = 4, SLOTS_PER_PROGRAM = 32 };

/* What an expression came to on one case. */
typedef struct result {
    value value;
    int64_t cost; /* in steps; if it failed, the fewest with which it might not */
    bool is_known, failed;
} result;

/* ---- Finding the expressions ---- */

static bool is_worth_keeping(const dv_node *node) {
    bool is_slow = node->op == PY_SPLIT || node->op == PY_SORTED || node->op == PY_SUM;
    return node->op >= PY_DISPLAY && !is_iterator(node) && (is_slow || node->size >= SMALLEST_KEPT);
}

static dv_hash hash_of(const program *program, const dv_node *node) {
    dv_hash hash = {(uint64_t)node->op << 16 | node->arity, 0};
    uint64_t word = node->index;
    if (node->op == PY_LITERAL)
        memcpy(&word, &node->number, sizeof word);
    if (node->op != PY_STRING)
        return dv_hash_word((dv_hash){(hash.low + 1) * 0x9e3779b97f4a7c15u, hash.low}, word);
    for (uint32_t at = 0; at < node->needs.work; at++)
        hash = dv_hash_word(dv_hash_word(hash, at + 1), program->text[node->needs.stack + at]);
    return dv_hash_word(hash, 0);
}

/* A program that may change a list shares nothing, and is left without summaries. */
static void summarise(program *program, summary *summaries) {
    const dv_node *nodes = program->nodes;
    for (const dv_node *node = nodes + 1; node <= program->root; node++) {
        if (node->op >= PY_SAFE_STORE || node->op == PY_ADD_IN_PLACE ||
            node->op == PY_MULTIPLY_IN_PLACE)
            return;
        const targets names = {node->index};
        const dv_node *source = node->op != PY_COMPREHENSION ? NULL
                                : node->arity == 2           ? node - 1
                                                             : before(node - 1);
        summary own = {hash_of(program, node), node->op == PY_VARIABLE ? bit(node->index) : 0, 0};
        for (const dv_node *part = node - 1; part > before(node); part = before(part)) {
            const summary *theirs = &summaries[part - nodes];
            uint64_t hidden = source && part != source ? bit(names.first) | bit(names.second) : 0;
            own.hash = dv_hash_word(own.hash, theirs->hash.low), own.hash.high += theirs->hash.high;
            own.reads |= theirs->reads & ~hidden;
        }
        summaries[node - nodes] = own;
    }
    program->summaries = summaries;
}

/* From the root down. What lies within an expression that was met before is not counted again. */
static void count_sightings(result_store *store, const program *program, summary *summaries,
                            uint64_t fixed) {
    for (const dv_node *node = program->root; node > program->nodes;) {
        summary *own = &summaries[node - program->nodes];
        bool is_repeat = false;
        if (!(own->reads & ~fixed) && is_worth_keeping(node)) {
            uint32_t at = (uint32_t)own->hash.low & store->slot_mask;
            if (!store->slots[at].sightings)
                store->slots[at].hash = own->hash;
            if (dv_same_hash(store->slots[at].hash, own->hash))
                own->place = at + 1, is_repeat = store->slots[at].sightings++;
            if (is_repeat && !store->slots[at].place)
                store->slots[at].place = ++store->places;
        }
        node = is_repeat ? before(node) : node - 1;
    }
}

void plan_sharing(result_store *store, program *programs, int64_t count, const dv_node *nodes,
                  summary *summaries, int64_t inputs) {
    uint32_t slots = STORE_SLOTS;
    while (slots / SLOTS_PER_PROGRAM > 2 * count)
        slots /= 2;
    memset(store->slots, 0, slots * sizeof *store->slots);
    store->slot_mask = slots - 1;
    store->places = 0;
    for (program *each = programs; each < programs + count; each++) {
        summary *own = summaries + (each->nodes - nodes);
        if (each->root)
            summarise(each, own);
        if (each->summaries)
            count_sightings(store, each, own, (bit((uint64_t)inputs) - 1) & ~each->assigned);
    }
    for (program *each = programs; each < programs + count; each++) /* from slots to places */
        for (const dv_node *node = each->nodes + 1; each->summaries && node <= each->root; node++) {
            summary *own = &summaries[node - nodes];
            own->place = own->place ? store->slots[own->place - 1].place : 0;
        }
}

/* ---- Keeping their results ---- */

void forget_results(result_store *store) {
    memset(store->results, 0, (store->places + 1) * sizeof *store->results);
    store->used = 0;
}

/* NULL once the store is full. */
static void *reserve(result_store *store, size_t bytes) {
    size_t start = store->used, rounded = (bytes + STEP_BYTES - 1) / STEP_BYTES * STEP_BYTES;
    if (start + rounded + SHORT_TEXT * sizeof(uint32_t) > sizeof store->memory)
        return NULL;
    store->used += rounded;
    return store->memory + start;
}

static bool move_part(result_store *store, void *pointer, size_t bytes) {
    void *old, *kept = reserve(store, bytes);
    memcpy(&old, pointer, sizeof old);
    if (kept)
        memcpy(pointer, &kept, sizeof kept), memcpy(kept, old, bytes);
    return kept;
}

/* Moves what a value points at out of the heap, if there is room. */
static bool preserve(machine *machine, value *kept) {
    result_store *store = &machine->store;
    if (kept->type == DV_STR) {
        uintptr_t offset = (uintptr_t)kept->text - (uintptr_t)machine->memory;
        bool lasts = offset > (uintptr_t)(machine->heap.free - machine->memory);
        return lasts || move_part(store, &kept->text, kept->length * sizeof(uint32_t));
    }
    if (kept->type == DV_RANGE)
        return move_part(store, &kept->range, 2 * sizeof *kept->range);
    if (kept->type != DV_LIST)
        return true;
    bool fits = move_part(store, &kept->list, sizeof *kept->list) &&
                move_part(store, &kept->list->items, kept->list->length * sizeof(value));
    for (uint32_t at = 0; fits && at < kept->list->length; at++) /* items are never lists */
        fits = kept->list->items[at].type != DV_STR || preserve(machine, &kept->list->items[at]);
    return fits;
}

/* For each lane; or NULL if there is no room. */
static result *results_at(machine *machine, uint32_t place) {
    result **results = &machine->store.results[place];
    size_t bytes = (size_t)machine->case_count * sizeof(result);
    if (!*results && (*results = reserve(&machine->store, bytes)))
        memset(*results, 0, bytes);
    return *results;
}

operand evaluate_shared(machine *machine, const dv_node *node, uint32_t place, const lane_set *set,
                        column *top) {
    result *results = results_at(machine, place);
    if (!results)
        return evaluate_afresh(machine, node, set, top);
    lane_set unknown;
    unknown.count = 0;
    int64_t steps[LANES];
    FOR_LANES(at, set) {
        const result *known = &results[at];
        lane *lane = &machine->cases[at];
        steps[at] = lane->steps;
        if (is_running(lane) && (!known->is_known || (known->failed && known->cost <= lane->steps)))
            unknown.members[unknown.count++] = (uint8_t)at;
        else
            (*top)[at] = spend(lane, known->cost) ? known->value : none;
    }
    if (!unknown.count)
        return varying(*top);
    copy(*top, evaluate_afresh(machine, node, &unknown, top), &unknown);
    FOR_LANES(at, &unknown) {
        const lane *lane = &machine->cases[at];
        result found = {(*top)[at], steps[at] - lane->steps, true, !is_running(lane)};
        if (found.failed && lane->ending != DV_OUT_OF_STEPS)
            found.cost = INT64_MAX;
        if (found.failed || preserve(machine, &found.value))
            results[at] = found;
    }
    return varying(*top);
}
