/* A timetable that breaks no rule, though groups may be unplaced, with its penalty up to date. */
#pragma once
#include "derivo_plugins/timetabling/instance.h"

typedef struct {
    const dv_model *model;
    int32_t *slots;
    dv_share *shares;
    int64_t penalty;
    int64_t work; /* left. Each operation takes off about the nanoseconds that it needs. */
    dv_random random;
    int32_t *shared, stride;   /* for each group, the students that it shares with each slot */
    int32_t *members, *counts; /* for each slot, its groups */
    int64_t *loads;
    /* For each slot and room: the seats that another exam could take (-1 if it may not enter), the
     * exams, and their different durations. */
    int32_t *vacant, *occupants, *mixture;
    int32_t *lasting;     /* for each slot, duration and room, its exams */
    int64_t *seat_costs;  /* for each exam, what its rooms cost but for mixed durations */
    int64_t *room_costs;  /* for each slot, all that its rooms cost */
    int32_t cost_shift;   /* brings the cost of any room within 11 bits */
    uint16_t *daily;      /* for each day and student, the exams */
    uint64_t *batch;      /* exams that are seated together, each below its rank */
    dv_share *old_shares; /* what each exam had before it was unseated */
} state;

static DV_INLINE int32_t *shared_by(const state *state, int32_t group) {
    return state->shared + state->model->width + (size_t)group * (size_t)state->stride;
}

static DV_INLINE int32_t *members_of(const state *state, int32_t slot) {
    return state->members + (size_t)slot * (size_t)state->model->groups.exams;
}

static DV_INLINE int32_t draw_below(state *state, int32_t bound) {
    return (int32_t)dv_below(&state->random, (uint64_t)bound);
}

#define FOR_EXAMS(exam, model, group)                                                              \
    for (int32_t exam = (model)->first_exams[group]; exam < (model)->first_exams[(group) + 1];     \
         exam++)

#define FOR_ORDERS(each, model, group)                                                             \
    for (const dv_order *each = (model)->orders + (model)->order_starts[group];                    \
         each < (model)->orders + (model)->order_starts[(group) + 1]; each++)

static DV_INLINE int64_t slot_cost(const dv_model *model, int32_t group, int32_t slot) {
    return model->slot_costs ? model->slot_costs[(size_t)group * model->groups.slots + slot] : 0;
}

/* All that the group would cost there, but for rooms and three in a day. */
static DV_INLINE int64_t cost_within(const state *state, int32_t group, int32_t slot,
                                     int32_t width) {
    const dv_model *model = state->model;
    const int32_t *shared = shared_by(state, group) + slot - model->reach;
    const int32_t *weights = model->proximity + slot * width;
    int32_t cost = 0;
#pragma omp simd reduction(+ : cost)
    for (int32_t offset = 0; offset < width; offset++)
        cost += weights[offset] * shared[offset];
    return cost + slot_cost(model, group, slot);
}

static DV_INLINE int64_t cost_at(const state *state, int32_t group, int32_t slot) {
    return cost_within(state, group, slot, state->model->width);
}

static DV_INLINE bool is_out_of_order(const state *state, const dv_order *order, int32_t slot) {
    int32_t other = state->slots[order->other];
    return other != DV_UNPLACED && (other - slot) * order->side <= 0;
}

static DV_INLINE bool is_in_order(const state *state, int32_t group, int32_t slot) {
    FOR_ORDERS(order, state->model, group) {
        if (is_out_of_order(state, order, slot))
            return false;
    }
    return true;
}

/* Whether the group could join the slot, given rooms. */
static DV_INLINE bool is_open(const state *state, int32_t group, int32_t slot) {
    const dv_instance *groups = &state->model->groups;
    if (shared_by(state, group)[slot] || !is_allowed(groups, group, slot) ||
        state->loads[slot] + groups->sizes[group] > groups->seats[slot])
        return false;
    if (state->model->kept_apart[group])
        FOR_CONFLICTS(other, groups, group) {
            if (state->slots[other->exam] == slot)
                return false;
        }
    return is_in_order(state, group, slot);
}

/* Adds (1) or removes (-1) the group's students on the slot's day. */
static DV_INLINE void count_day(state *state, int32_t group, int32_t slot, int sign) {
    const dv_model *model = state->model;
    if (!model->three_in_a_day)
        return;
    uint16_t *daily = state->daily + (size_t)model->day_of[slot] * (size_t)model->students;
    int64_t twice = 0, start = model->student_starts[group], end = model->student_starts[group + 1];
    for (int64_t at = start; at < end; at++) {
        int32_t others = daily[model->sitters[at]] - (sign < 0);
        daily[model->sitters[at]] = (uint16_t)(others + (sign > 0));
        twice += others * (others - 1);
    }
    state->penalty += sign * twice / 2 * model->three_in_a_day;
    state->work -= end - start;
}

state open_state(const dv_model *model, dv_timetable *timetable, uint64_t seed, arena *arena);

/* Gives an unplaced group a slot that is open to it, but no rooms. */
void enter(state *state, int32_t group, int32_t slot);

/* The reverse. */
void leave(state *state, int32_t group);

/* Places an unplaced group if the slot is open and has rooms: if `as_before`, its old ones. */
bool put(state *state, int32_t group, int32_t slot, bool as_before);

/* Takes a group out of its slot and rooms. */
void lift(state *state, int32_t group);

/* Returns lifted groups to their slots and rooms, wherever they have been put since. */
void put_back(state *state, const int32_t *groups, const int32_t *slots, int32_t count);
