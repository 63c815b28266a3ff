#include "derivo_plugins/timetabling/rooms.h"

/* Every group starts unplaced, with the timetable's rooms as its old ones. */
state open_state(const dv_model *model, dv_timetable *timetable, uint64_t seed, arena *arena) {
    int64_t groups = model->groups.exams, slots = model->groups.slots, cells = slots * model->rooms;
    int64_t shares = (int64_t)model->exam_count * model->most_rooms;
    int64_t days = model->three_in_a_day ? model->days : 0;
    int32_t stride = model->groups.slots + model->reach;
    state state = {
        .model = model,
        .slots = timetable->slots,
        .shares = timetable->shares,
        .random = dv_seeded(seed),
        .shared = arena_take(arena, groups * stride + 2 * model->width, sizeof(int32_t)),
        .stride = stride,
        .members = arena_take(arena, slots * groups, sizeof(int32_t)),
        .counts = arena_take(arena, slots, sizeof(int32_t)),
        .loads = arena_take(arena, slots, sizeof(int64_t)),
        .vacant = arena_take(arena, cells, sizeof(int32_t)),
        .occupants = arena_take(arena, cells, sizeof(int32_t)),
        .mixture = arena_take(arena, cells, sizeof(int32_t)),
        .lasting = arena_take(arena, cells * model->durations, sizeof(int32_t)),
        .seat_costs = arena_take(arena, model->exam_count, sizeof(int64_t)),
        .room_costs = arena_take(arena, slots, sizeof(int64_t)),
        .daily = arena_take(arena, days * model->students, sizeof(uint16_t)),
        .batch = arena_take(arena, model->exam_count, sizeof(uint64_t)),
        .old_shares = arena_take(arena, shares, sizeof(dv_share)),
    };
    if (arena->failed)
        return state;
    for (int64_t group = 0; group < groups; group++)
        state.slots[group] = DV_UNPLACED;
    for (int64_t at = 0; at < shares; at++) {
        state.old_shares[at] = state.shares[at];
        state.shares[at] = (dv_share){DV_NO_ROOM, 0};
    }
    for (int64_t cell = 0; cell < cells; cell++)
        state.vacant[cell] = model->room_seats[cell];
    for (int32_t room = 0; room < model->rooms; room++)
        while ((model->room_penalties[room] + model->mixed_durations) >> state.cost_shift >= 2047)
            state.cost_shift++;
    return state;
}

DV_VECTORISED static void count(state *state, int32_t group, int32_t slot, int sign) {
    const dv_instance *groups = &state->model->groups;
    int32_t *shared = shared_by(state, 0) + slot;
    size_t stride = (size_t)state->stride;
    FOR_CONFLICTS(other, groups, group) {
        shared[(size_t)other->exam * stride] += sign * other->shared;
    }
    state->loads[slot] += sign * groups->sizes[group];
    state->penalty += sign * cost_at(state, group, slot);
    state->work -= 30 + groups->starts[group + 1] - groups->starts[group];
    count_day(state, group, slot, sign);
}

void enter(state *state, int32_t group, int32_t slot) {
    state->slots[group] = slot;
    members_of(state, slot)[state->counts[slot]++] = group;
    count(state, group, slot, 1);
}

void leave(state *state, int32_t group) {
    int32_t slot = state->slots[group], *member = members_of(state, slot);
    while (*member != group)
        member++;
    *member = members_of(state, slot)[--state->counts[slot]];
    state->slots[group] = DV_UNPLACED;
    count(state, group, slot, -1);
}

bool put(state *state, int32_t group, int32_t slot, bool as_before) {
    if (!is_open(state, group, slot))
        return false;
    state->slots[group] = slot;
    bool seated = seat_groups(state, &group, 1, as_before);
    state->slots[group] = DV_UNPLACED;
    if (seated)
        enter(state, group, slot);
    return seated;
}

void lift(state *state, int32_t group) {
    unseat_groups(state, &group, 1);
    leave(state, group);
}

void put_back(state *state, const int32_t *groups, const int32_t *slots, int32_t count) {
    vacate_groups(state, groups, count);
    for (int32_t at = 0; at < count; at++)
        if (state->slots[groups[at]] != DV_UNPLACED)
            leave(state, groups[at]);
    for (int32_t at = 0; at < count; at++)
        put(state, groups[at], slots[at], true);
}
