/* A group enters a slot, and its rivals there each go to their cheapest open slot. A Kempe chain
 * would send them all to the group's old slot, and drag most of that along. */
#include "derivo_plugins/timetabling/search.h"

enum { MOST_RIVALS = 4 }; /* more take half the time, for one success in a hundred */

typedef struct {
    int32_t groups[MOST_RIVALS + 2], from[MOST_RIVALS + 1], to[MOST_RIVALS + 1], count;
} ejection;

static DV_INLINE int32_t weight_between(const dv_model *model, int32_t slot, int32_t other) {
    int32_t offset = other - slot + model->reach;
    return 0 <= offset && offset < model->width ? model->proximity[slot * model->width + offset]
                                                : 0;
}

static DV_INLINE int32_t students_between(const dv_instance *groups, int32_t group, int32_t rival) {
    const dv_conflict *low = first_conflict(groups, group);
    for (int64_t count = first_conflict(groups, group + 1) - low; count > 1; count -= count / 2)
        low += low[count / 2].exam <= rival ? count / 2 : 0;
    return low->shared;
}

/* Without a clash. Most rivals have none, which a few vector instructions tell. */
static DV_INLINE bool has_second_slot(const state *state, int32_t group) {
    const int32_t *shared = shared_by(state, group);
    int32_t count = 0;
#pragma omp simd reduction(+ : count)
    for (int32_t slot = 0; slot < state->model->groups.slots; slot++)
        count += !shared[slot];
    return count > 1;
}

/* Finds the last group of the ejection its slot, and returns what that changes once the first has
 * moved; or INT64_MAX. Rivals share no student with each other, so their changes add up. */
static DV_INLINE int64_t find_refuge(state *state, ejection *move, int32_t rivals, int32_t width) {
    const dv_model *model = state->model;
    int32_t rival = move->groups[move->count], left = move->from[0], entered = move->to[0];
    const int32_t *shared = shared_by(state, rival);
    int32_t both = shared_by(state, move->groups[0])[entered];
    int64_t lowest = INT64_MAX;
    state->work -= 20 + model->groups.slots / 4;
    if (shared[left] > both && !has_second_slot(state, rival))
        return lowest;
    if (rivals > 1)
        both = students_between(&model->groups, move->groups[0], rival);
    state->work -= 30 + model->groups.slots;
    for (int32_t slot = 0; slot < model->groups.slots; slot++) {
        if (shared[slot] != (slot == left ? both : 0) || slot == entered ||
            !is_allowed(&model->groups, rival, slot))
            continue;
        int32_t nearer = weight_between(model, slot, entered) - weight_between(model, slot, left);
        int64_t cost = cost_within(state, rival, slot, width) + both * nearer;
        if (cost < lowest) {
            lowest = cost;
            move->to[move->count] = slot;
        }
        state->work -= 20;
    }
    if (lowest == INT64_MAX)
        return lowest;
    return lowest - cost_within(state, rival, entered, width) +
           both * weight_between(model, entered, left);
}

/* Gives up as soon as the change reaches the limit, since rivals seldom gain by leaving. */
static DV_INLINE bool plan(state *state, ejection *move, int64_t change, int64_t limit,
                           int32_t width) {
    int32_t slot = move->to[0], rivals = 0;
    const uint64_t *neighbours = neighbours_of(&state->model->groups, move->groups[0]);
    const int32_t *members = members_of(state, slot);
    state->work -= 15 + state->counts[slot];
    for (int32_t at = 0; at < state->counts[slot] && rivals <= MOST_RIVALS; at++) {
        move->groups[rivals + 1] = members[at];
        rivals += holds(neighbours, members[at]);
    }
    if (!rivals || rivals > MOST_RIVALS)
        return false;
    for (move->count = 1; move->count <= rivals; move->count++) {
        int64_t own = find_refuge(state, move, rivals, width);
        move->from[move->count] = slot;
        if (own == INT64_MAX || (change += own) >= limit)
            return false;
    }
    return true;
}

static bool carry_out(state *state, const ejection *move, int64_t limit) {
    int64_t ceiling = state->penalty + limit;
    int32_t placed = 0;
    for (int32_t at = 0; at < move->count; at++)
        lift(state, move->groups[at]);
    while (placed < move->count && put(state, move->groups[placed], move->to[placed], false))
        placed++;
    if (placed == move->count && state->penalty < ceiling)
        return true;
    put_back(state, move->groups, move->from, move->count);
    return false;
}

static DV_INLINE void try_slots(search *search, int32_t group, int32_t width) {
    state *state = &search->state;
    const dv_model *model = state->model;
    int32_t own = state->slots[group], slots = model->groups.slots;
    int64_t now = cost_within(state, group, own, width), limit = draw_limit(search);
    ejection move = {.groups = {group}, .from = {own}};
    for (int32_t tried = 0, slot = draw_below(state, slots); tried < slots; tried++) {
        slot = move.to[0] = slot + 1 < slots ? slot + 1 : 0;
        int64_t change = cost_within(state, group, slot, width) - now;
        state->work -= 8;
        if (change < limit && slot != own && is_allowed(&model->groups, group, slot) &&
            plan(state, &move, change, limit, width) && carry_out(state, &move, limit))
            return;
    }
}

DV_VECTORISED static void try_ejections(search *search, int32_t group) {
    WITH_WIDTH(search->state.model, try_slots, search, group);
}

void eject(search *search, int32_t group) {
    try_ejections(search, group);
}
