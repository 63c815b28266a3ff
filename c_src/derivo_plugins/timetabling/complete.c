/* Completes a timetable by eviction. An unplaced group takes the slot in which the groups that must
 * leave weigh least. A group gains weight each time it is placed anew, so the hard ones end up
 * staying put while the easy ones make room. */
#include "derivo_plugins/timetabling/rooms.h"

typedef struct {
    state state;
    int64_t *weights;
    int32_t *unplaced, count;
    int64_t *prices, *freed; /* for each slot: the weight and the seats of the group's rivals */
} completer;

static void evict(completer *completer, int32_t group) {
    lift(&completer->state, group);
    completer->unplaced[completer->count++] = group;
}

/* Evicts the group that weighs least for the seats that it frees. */
static void evict_for_seats(completer *completer, int32_t slot, int64_t lacking) {
    state *state = &completer->state;
    int32_t lightest = 0;
    double lowest = INFINITY;
    for (int32_t at = 0; at < state->counts[slot]; at++) {
        int32_t other = members_of(state, slot)[at];
        int64_t size = state->model->groups.sizes[other];
        double price = (double)completer->weights[other] * (1 + dv_uniform(&state->random)) /
                       (0.01 + (double)(size < lacking ? size : lacking));
        if (price < lowest) {
            lowest = price;
            lightest = other;
        }
    }
    state->work -= 8 * state->counts[slot];
    evict(completer, lightest);
}

/* Shares out all the rooms of an open slot afresh, with the group among its members. */
static bool squeeze_in(state *state, int32_t group, int32_t slot) {
    const int32_t *members = members_of(state, slot);
    int32_t count = state->counts[slot];
    unseat_groups(state, members, count);
    enter(state, group, slot);
    if (seat_groups(state, members, count + 1, false))
        return true;
    leave(state, group);
    seat_groups(state, members, count, true);
    return false;
}

/* Evicts whatever keeps the group out: its rivals, then light groups for their seats. */
static bool force_into(completer *completer, int32_t group, int32_t slot) {
    state *state = &completer->state;
    const dv_instance *groups = &state->model->groups;
    FOR_CONFLICTS(other, groups, group) {
        if (state->slots[other->exam] == slot)
            evict(completer, other->exam);
    }
    FOR_ORDERS(order, state->model, group) {
        if (is_out_of_order(state, order, slot))
            evict(completer, order->other);
    }
    while (!put(state, group, slot, false)) {
        int64_t lacking = state->loads[slot] + groups->sizes[group] - groups->seats[slot];
        if (lacking <= 0 && squeeze_in(state, group, slot))
            break;
        if (!state->counts[slot])
            return false;
        evict_for_seats(completer, slot, lacking > 0 ? lacking : groups->sizes[group]);
    }
    return true;
}

static void price_rivals(completer *completer, int32_t group) {
    state *state = &completer->state;
    const dv_instance *groups = &state->model->groups;
    memset(completer->prices, 0, (size_t)groups->slots * sizeof(int64_t));
    memset(completer->freed, 0, (size_t)groups->slots * sizeof(int64_t));
    FOR_CONFLICTS(other, groups, group) {
        int32_t slot = state->slots[other->exam];
        if (slot != DV_UNPLACED) {
            completer->prices[slot] += completer->weights[other->exam];
            completer->freed[slot] += groups->sizes[other->exam];
        }
    }
    FOR_ORDERS(order, state->model, group) {
        for (int32_t slot = 0; slot < groups->slots; slot++)
            if (is_out_of_order(state, order, slot))
                completer->prices[slot] += completer->weights[order->other];
    }
    state->work -= 3 * (groups->starts[group + 1] - groups->starts[group]);
    state->work -= groups->slots * (15 + state->model->rooms / 2);
}

/* DV_UNPLACED if no slot could ever take the group. */
static int32_t cheapest_slot(completer *completer, int32_t group) {
    state *state = &completer->state;
    const dv_model *model = state->model;
    int32_t cheapest = DV_UNPLACED, size = model->groups.sizes[group];
    int32_t largest = model->first_exams[group];
    double lowest = INFINITY, weight = (double)completer->weights[group];
    price_rivals(completer, group);
    for (int32_t slot = 0; slot < model->groups.slots; slot++) {
        int64_t seats = model->groups.seats[slot];
        if (!is_allowed(&model->groups, group, slot) || size > seats)
            continue;
        int64_t lacking = state->loads[slot] - completer->freed[slot] + size - seats;
        /* Seats are priced as if they were taken from a group like this one. Noise breaks ties. */
        double price = (double)completer->prices[slot] + dv_uniform(&state->random);
        if (lacking > 0)
            price += weight * (double)lacking / size;
        else if (model->rooms > 1 && best_room(state, largest, slot) == DV_NO_ROOM)
            price += weight * dv_uniform(&state->random);
        if (model->home_slots && model->home_slots[largest] != slot)
            price += 1;
        if (price < lowest) {
            lowest = price;
            cheapest = slot;
        }
    }
    return cheapest;
}

static void keep(const state *state, dv_timetable *best) {
    const dv_model *model = state->model;
    size_t shares = (size_t)model->exam_count * (size_t)model->most_rooms;
    memcpy(best->slots, state->slots, (size_t)model->groups.exams * sizeof *best->slots);
    memcpy(best->shares, state->shares, shares * sizeof *best->shares);
    best->penalty = state->penalty;
}

/* Places the groups where they were, in any order, so that those which break a rule drop out.
 * Only then may the ones that lacked rooms take others. */
static void admit_all(completer *completer, const int32_t *start) {
    state *state = &completer->state;
    int32_t *order = completer->unplaced;
    for (int32_t group = 0; group < state->model->groups.exams; group++) {
        int32_t place = draw_below(state, ++completer->count);
        order[group] = order[place];
        order[place] = group;
    }
    for (int pass = 0; pass < 2; pass++) {
        int32_t count = completer->count;
        completer->count = 0;
        for (int32_t at = 0; at < count; at++) {
            int32_t group = order[at], slot = start[group];
            if (slot == DV_UNPLACED || !put(state, group, slot, !pass))
                order[completer->count++] = group;
        }
    }
}

dv_status dv_complete(const dv_model *model, dv_timetable *timetable, int64_t *weights,
                      int64_t *work, uint64_t seed, dv_timetable *best) {
    arena arena = {0};
    memcpy(best->slots, timetable->slots, (size_t)model->groups.exams * sizeof *best->slots);
    completer completer = {.state = open_state(model, timetable, seed, &arena), .weights = weights};
    state *state = &completer.state;
    completer.unplaced = arena_take(&arena, model->groups.exams, sizeof(int32_t));
    completer.prices = arena_take(&arena, model->groups.slots, sizeof(int64_t));
    completer.freed = arena_take(&arena, model->groups.slots, sizeof(int64_t));
    if (arena.failed)
        return arena_close(&arena, DV_NO_MEMORY);
    admit_all(&completer, best->slots);
    int32_t fewest = completer.count;
    keep(state, best);
    for (state->work = *work; state->work > 0 && completer.count;) {
        int32_t *entry = &completer.unplaced[draw_below(state, completer.count)];
        int32_t group = *entry, slot = cheapest_slot(&completer, group);
        if (slot == DV_UNPLACED)
            continue;
        *entry = completer.unplaced[--completer.count];
        weights[group]++;
        if (!force_into(&completer, group, slot))
            completer.unplaced[completer.count++] = group;
        if (completer.count < fewest) {
            fewest = completer.count;
            keep(state, best);
        }
    }
    *work = state->work;
    timetable->penalty = state->penalty;
    return arena_close(&arena, DV_OK);
}
