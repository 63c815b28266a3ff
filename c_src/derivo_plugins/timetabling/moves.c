/* Moves around one group: its rooms, the rooms of its slot, and its neighbours. */
#include "derivo_plugins/timetabling/search.h"

enum { REBUILT = 4 };

static int32_t any_exam_of(state *state, int32_t group) {
    const int32_t *first = state->model->first_exams + group;
    return first[0] + draw_below(state, first[1] - first[0]);
}

/* An exam goes to another's room or to any, and the other to the best that is left. */
void change_rooms(search *search, int32_t group) {
    state *state = &search->state;
    if (!state->model->rooms)
        return;
    int32_t slot = state->slots[group], exam = any_exam_of(state, group);
    int32_t neighbour = members_of(state, slot)[draw_below(state, state->counts[slot])];
    int32_t other = any_exam_of(state, neighbour), room = shares_of(state, other)->room;
    if (room == shares_of(state, exam)->room || dv_bits(&state->random) & 1)
        room = draw_below(state, state->model->rooms);
    int64_t ceiling = state->penalty + draw_limit(search);
    unseat(state, exam);
    if (other != exam)
        unseat(state, other);
    if ((seat_in(state, exam, room) || seat(state, exam)) &&
        (other == exam || seat(state, other)) && state->penalty < ceiling)
        return;
    vacate(state, exam);
    vacate(state, other);
    seat_as_before(state, exam);
    if (other != exam)
        seat_as_before(state, other);
}

void repack(search *search, int32_t slot) {
    state *state = &search->state;
    const int32_t *groups = members_of(state, slot);
    int32_t count = state->counts[slot];
    int64_t ceiling = state->penalty + draw_limit(search);
    unseat_groups(state, groups, count);
    if (seat_groups(state, groups, count, false) && state->penalty < ceiling)
        return;
    vacate_groups(state, groups, count);
    seat_groups(state, groups, count, true);
}

static bool put_cheaply(state *state, int32_t group) {
    int32_t cheapest = DV_UNPLACED, slots = state->model->groups.slots;
    int64_t lowest = INT64_MAX;
    for (int32_t slot = 0; slot < slots; slot++) {
        int64_t cost = is_open(state, group, slot) ? cost_at(state, group, slot) : INT64_MAX;
        if (cost < lowest) {
            lowest = cost;
            cheapest = slot;
        }
    }
    state->work -= 8 * slots;
    return cheapest != DV_UNPLACED && put(state, group, cheapest, false);
}

/* Takes out the group and a few that it conflicts with, and puts each in its cheapest slot. */
void rebuild(search *search, int32_t group) {
    state *state = &search->state;
    const dv_instance *instance = &state->model->groups;
    int32_t degree = (int32_t)(instance->starts[group + 1] - instance->starts[group]);
    int32_t groups[REBUILT], slots[REBUILT], count = 0, placed = 0;
    int64_t ceiling = state->penalty + draw_limit(search);
    for (int32_t tries = 0, next = group; tries < REBUILT; tries++) {
        if (state->slots[next] != DV_UNPLACED) {
            slots[count] = state->slots[next];
            lift(state, groups[count++] = next);
        }
        if (degree)
            next = first_conflict(instance, group)[draw_below(state, degree)].exam;
    }
    while (placed < count && put_cheaply(state, groups[placed]))
        placed++;
    if (placed == count && state->penalty < ceiling)
        return;
    put_back(state, groups, slots, count);
}
