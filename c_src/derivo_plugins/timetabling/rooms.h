/* Gives exams rooms in the slots of their groups. Whatever fails leaves them without. */
#pragma once
#include "derivo_plugins/timetabling/state.h"

static DV_INLINE dv_share *shares_of(const state *state, int32_t exam) {
    return state->shares + (size_t)exam * (size_t)state->model->most_rooms;
}

/* The room that adds least to the penalty, and of those the fullest; or DV_NO_ROOM. */
int32_t best_room(const state *state, int32_t exam, int32_t slot);

bool seat_in(state *state, int32_t exam, int32_t room);

/* In its published rooms, or else the best room, or else split over the emptiest. */
bool seat(state *state, int32_t exam);

/* In the rooms that it had when it was last unseated. */
bool seat_as_before(state *state, int32_t exam);

/* Notes its rooms for `seat_as_before`, and leaves them. */
void unseat(state *state, int32_t exam);

/* Leaves any rooms without a note: for taking back a trial. */
void vacate(state *state, int32_t exam);

/* The largest exam first. */
bool seat_groups(state *state, const int32_t *groups, int32_t count, bool as_before);
void unseat_groups(state *state, const int32_t *groups, int32_t count);
void vacate_groups(state *state, const int32_t *groups, int32_t count);

/* No less than the penalty would fall if the group left its rooms. */
static DV_INLINE int64_t relief_of(const state *state, int32_t group) {
    const dv_model *model = state->model;
    const int32_t *mixture = state->mixture + state->slots[group] * model->rooms;
    int64_t relief = 0;
    FOR_EXAMS(exam, model, group) {
        const dv_share *shares = shares_of(state, exam);
        relief += state->seat_costs[exam];
        for (int32_t at = 0; at < model->most_rooms && shares[at].room != DV_NO_ROOM; at++)
            relief += mixture[shares[at].room] > 1 ? model->mixed_durations : 0;
    }
    return relief;
}
