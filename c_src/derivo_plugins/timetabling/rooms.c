#include "derivo_plugins/timetabling/rooms.h"

enum { ROOM_BITS = 10, ROOM_MASK = (1 << ROOM_BITS) - 1 };

static DV_INLINE int32_t slot_of(const state *state, int32_t exam) {
    return state->slots[state->model->exams[exam].group];
}

static DV_INLINE int32_t *lasting_like(const state *state, int32_t exam, int32_t slot) {
    const dv_model *model = state->model;
    size_t row = (size_t)slot * (size_t)model->durations + (size_t)model->exams[exam].duration;
    return state->lasting + row * (size_t)model->rooms;
}

static DV_INLINE const int32_t *barred_to(const dv_model *model, int32_t exam) {
    return model->barred_rooms + model->exams[exam].access * model->rooms;
}

/* -1 if the exam may not enter. `row` is the first cell of its slot. */
static DV_INLINE int32_t seats_for(const state *state, int32_t exam, int32_t row, int32_t room) {
    bool is_shared = state->model->exams[exam].alone && state->occupants[row + room];
    return is_shared || barred_to(state->model, exam)[room] ? -1 : state->vacant[row + room];
}

/* Cost, spare seats and number are packed into one key, so that the minimum is taken in vectors. */
DV_VECTORISED static int32_t lowest_key(const state *state, int32_t exam, int32_t slot) {
    const dv_model *model = state->model;
    int32_t rooms = model->rooms, size = model->exams[exam].size, lowest = INT32_MAX;
    int32_t mixed = model->mixed_durations, shift = state->cost_shift;
    int32_t alone = model->exams[exam].alone;
    const int32_t *vacant = state->vacant + slot * rooms, *penalties = model->room_penalties;
    const int32_t *occupants = state->occupants + slot * rooms;
    const int32_t *alike = lasting_like(state, exam, slot), *barred = barred_to(model, exam);
    for (int32_t room = 0; room < rooms; room++) {
        int32_t spare = vacant[room] - size, used = occupants[room] > 0;
        int32_t cost = (penalties[room] + (mixed & -(used & !alike[room]))) >> shift;
        int32_t fit = (spare < ROOM_MASK ? spare : ROOM_MASK) & ROOM_MASK;
        int32_t key = (cost << ROOM_BITS | fit) << ROOM_BITS | room;
        key |= INT32_MAX & -((spare < 0) | (used & alone) | barred[room]);
        lowest = key < lowest ? key : lowest;
    }
    return lowest;
}

int32_t best_room(const state *state, int32_t exam, int32_t slot) {
    int32_t key = lowest_key(state, exam, slot);
    return key == INT32_MAX ? DV_NO_ROOM : key & ROOM_MASK;
}

static bool is_taken(const dv_share *shares, int32_t count, int32_t room) {
    while (count && shares[count - 1].room != room)
        count--;
    return count;
}

/* A published room that is given up costs more than a further room would. */
static DV_INLINE int64_t rehousing_of(const state *state, int32_t exam, int32_t slot) {
    const dv_model *model = state->model;
    if (!model->home_slots || model->home_slots[exam] != slot)
        return 0;
    const dv_share *home = model->home_shares + (size_t)exam * (size_t)model->most_rooms;
    const dv_share *shares = shares_of(state, exam);
    int64_t given_up = 0;
    bool differs = false;
    for (int32_t at = 0; at < model->most_rooms; at++) {
        differs |= home[at].room != shares[at].room;
        given_up +=
            home[at].room != DV_NO_ROOM && !is_taken(shares, model->most_rooms, home[at].room);
    }
    return differs ? model->rehousing + given_up * (model->split + 1) : 0;
}

/* Adds (1) or removes (-1) the exam's shares in the books of its slot. */
static DV_INLINE void book(state *state, int32_t exam, int sign) {
    const dv_model *model = state->model;
    const dv_share *shares = shares_of(state, exam);
    int32_t slot = slot_of(state, exam), *alike = lasting_like(state, exam, slot);
    int64_t own = rehousing_of(state, exam, slot) - model->split, mixed = 0;
    for (int32_t at = 0; at < model->most_rooms && shares[at].room != DV_NO_ROOM; at++) {
        int32_t room = shares[at].room, cell = slot * model->rooms + room;
        if (model->exams[exam].alone || model->exclusive[room])
            state->vacant[cell] = sign > 0 ? -1 : model->room_seats[cell];
        else
            state->vacant[cell] -= sign * shares[at].seats;
        state->occupants[cell] += sign;
        alike[room] += sign;
        if (alike[room] == (sign > 0)) {
            state->mixture[cell] += sign;
            mixed += state->mixture[cell] > (sign > 0);
        }
        own += model->room_penalties[room] + model->split;
        state->work -= 25;
    }
    int64_t change = sign * (own + mixed * model->mixed_durations);
    state->seat_costs[exam] = own;
    state->room_costs[slot] += change;
    state->penalty += change;
}

static DV_INLINE void clear_shares(state *state, int32_t exam) {
    for (int32_t at = 0; at < state->model->most_rooms; at++)
        shares_of(state, exam)[at] = (dv_share){DV_NO_ROOM, 0};
}

bool seat_in(state *state, int32_t exam, int32_t room) {
    int32_t size = state->model->exams[exam].size;
    if (seats_for(state, exam, slot_of(state, exam) * state->model->rooms, room) < size)
        return false;
    *shares_of(state, exam) = (dv_share){room, size};
    book(state, exam, 1);
    return true;
}

/* In the same rooms. The exam may have grown or shrunk since, so the last takes the difference. */
static bool seat_like(state *state, int32_t exam, const dv_share *pattern) {
    const dv_model *model = state->model;
    const dv_share *old = pattern + (size_t)exam * (size_t)model->most_rooms;
    int32_t left = model->exams[exam].size, row = slot_of(state, exam) * model->rooms;
    for (int32_t at = 0; at < model->most_rooms && old[at].room != DV_NO_ROOM; at++) {
        bool last = at + 1 == model->most_rooms || old[at + 1].room == DV_NO_ROOM;
        int32_t seats = last || left < old[at].seats ? left : old[at].seats;
        if (seats > seats_for(state, exam, row, old[at].room))
            break;
        shares_of(state, exam)[at] = (dv_share){old[at].room, seats};
        if (!(left -= seats)) {
            book(state, exam, 1);
            return true;
        }
    }
    clear_shares(state, exam);
    return false;
}

/* Fills the emptiest rooms until the rest fits one, and then takes the cheapest and fullest. Any
 * rooms of `home` come first. */
static bool split(state *state, int32_t exam, const dv_share *home) {
    const dv_model *model = state->model;
    dv_share *shares = shares_of(state, exam);
    int32_t left = model->exams[exam].size, row = slot_of(state, exam) * model->rooms;
    for (int32_t at = 0; at < model->most_rooms && left; at++) {
        int64_t lowest = INT64_MAX;
        for (int32_t room = 0; room < model->rooms; room++) {
            int32_t seats = seats_for(state, exam, row, room);
            int64_t key = seats < left ? INT64_MAX / 2 - seats
                                       : ((int64_t)model->room_penalties[room] << 32) + seats;
            if (home && is_taken(home, model->most_rooms, room))
                key = -seats;
            if (seats > 0 && key < lowest && !is_taken(shares, at, room)) {
                lowest = key;
                shares[at] = (dv_share){room, seats < left ? seats : left};
            }
        }
        state->work -= 2 * model->rooms;
        if (lowest == INT64_MAX)
            break;
        if (!(left -= shares[at].seats)) {
            book(state, exam, 1);
            return true;
        }
    }
    clear_shares(state, exam);
    return false;
}

bool seat(state *state, int32_t exam) {
    const dv_model *model = state->model;
    int32_t slot = slot_of(state, exam);
    if (model->home_slots && model->home_slots[exam] == slot) {
        const dv_share *home = model->home_shares + (size_t)exam * (size_t)model->most_rooms;
        bool was_split = model->most_rooms > 1 && home[1].room != DV_NO_ROOM;
        if (seat_like(state, exam, model->home_shares) || (was_split && split(state, exam, home)))
            return true;
    }
    int32_t room = best_room(state, exam, slot);
    state->work -= 25 + model->rooms / 2;
    if (room != DV_NO_ROOM)
        return seat_in(state, exam, room);
    return model->most_rooms > 1 && split(state, exam, NULL);
}

bool seat_as_before(state *state, int32_t exam) {
    return seat_like(state, exam, state->old_shares);
}

void vacate(state *state, int32_t exam) {
    if (shares_of(state, exam)->room != DV_NO_ROOM) {
        book(state, exam, -1);
        clear_shares(state, exam);
    }
}

void unseat(state *state, int32_t exam) {
    int32_t most = state->model->most_rooms;
    for (int32_t at = 0; at < most; at++)
        state->old_shares[(size_t)exam * (size_t)most + (size_t)at] = shares_of(state, exam)[at];
    vacate(state, exam);
}

void unseat_groups(state *state, const int32_t *groups, int32_t count) {
    for (int32_t at = 0; at < count && state->model->rooms; at++)
        FOR_EXAMS(exam, state->model, groups[at]) {
            unseat(state, exam);
        }
}

void vacate_groups(state *state, const int32_t *groups, int32_t count) {
    for (int32_t at = 0; at < count && state->model->rooms; at++)
        FOR_EXAMS(exam, state->model, groups[at]) {
            vacate(state, exam);
        }
}

bool seat_groups(state *state, const int32_t *groups, int32_t count, bool as_before) {
    const dv_model *model = state->model;
    uint64_t *batch = state->batch;
    int32_t exams = 0;
    for (int32_t at = 0; at < count && model->rooms; at++)
        FOR_EXAMS(exam, model, groups[at]) {
            uint64_t entry = (uint64_t)model->exams[exam].size << 32 | (uint32_t)exam;
            int32_t place = exams++;
            for (; !as_before && place && batch[place - 1] < entry; place--)
                batch[place] = batch[place - 1];
            batch[place] = entry;
        }
    state->work -= as_before ? 0 : (int64_t)exams * exams / 4;
    for (int32_t at = 0; at < exams; at++) {
        int32_t exam = (int32_t)(batch[at] & UINT32_MAX);
        if (!(as_before ? seat_as_before(state, exam) : seat(state, exam))) {
            vacate_groups(state, groups, count);
            return false;
        }
    }
    return true;
}
