/* Moves between two slots.
 *
 * The groups of two slots fall into Kempe chains: the connected parts of their conflict graph. No
 * two chains share a student, so what one gains by changing sides is the same whatever the others
 * do. One pass therefore finds and decides them all, as cluster algorithms do for spins.
 * Drawing an exam and a slot instead would mostly find the one giant chain again and again.
 * Rooms, orders and three in a day are looked at only for a chain that could stand. */
#include "derivo_plugins/timetabling/search.h"

/* Works out each group's change. One with no conflict on the other side is a chain by itself; the
 * others are left unseen. */
static DV_INLINE void sort_out_sides(search *search, int32_t width) {
    const state *state = &search->state;
    const dv_model *model = state->model;
    int32_t first = search->sides[0], second = search->sides[1], reach = model->reach;
    int32_t *restrict before = search->weights, *restrict after = before + width;
    /* Within a chain, distances stay as they are. */
    DV_SIMD
    for (int32_t offset = 0; offset < width; offset++) {
        int32_t here = model->proximity[first * width + offset];
        int32_t there = model->proximity[second * width + offset];
        before[offset] = offset - reach == second - first ? 0 : here;
        after[offset] = offset - reach == first - second ? 0 : there;
    }
    int32_t queued = 0, *restrict queue = search->queue;
    int64_t *restrict changes = search->changes;
    const int32_t *table = shared_by(state, 0);
    const int64_t *costs = model->slot_costs;
    const bool *kept_apart = model->kept_apart;
    size_t stride = (size_t)state->stride, slots = (size_t)model->groups.slots;
    for (int side = 0; side < 2; side++) {
        const int32_t *members = members_of(state, search->sides[side]);
        int32_t count = state->counts[search->sides[side]], other = search->sides[!side];
        int32_t *restrict unseen = search->unseen[side], linked = 0;
        for (int32_t at = 0; at < count; at++) {
            int32_t group = members[at], near = 0;
            const int32_t *shared = table + (size_t)group * stride;
            const int32_t *to = shared + second - reach, *from = shared + first - reach;
#pragma omp simd reduction(+ : near)
            for (int32_t offset = 0; offset < width; offset++)
                near += after[offset] * to[offset] - before[offset] * from[offset];
            int64_t change = near;
            if (costs)
                change += (costs + group * slots)[second] - (costs + group * slots)[first];
            changes[group] = side ? -change : change;
            bool alone = !(shared[other] | kept_apart[group]);
            unseen[linked] = queue[queued] = group;
            linked += !alone;
            queued += alone;
        }
        search->unseen_counts[side] = linked;
        search->state.work -= 30 + count * (4 + width / 8);
    }
    for (int32_t at = 0; at < queued; at++)
        search->chains[at] = (chain){at, at + 1, changes[queue[at]]};
    search->chain_count = search->queued = queued;
}

/* Breadth first, a whole level at a time, from the last unseen group of the first side. */
static DV_INLINE void find_chain(search *search) {
    const dv_instance *groups = &search->state.model->groups;
    int32_t *queue = search->queue, start = search->queued, end = start, words = groups->words;
    uint64_t *reached = search->reached;
    int64_t change = 0;
    queue[end++] = search->unseen[0][--search->unseen_counts[0]];
    for (int32_t level = start, side = 1; level < end; side = !side) {
        int32_t *unseen = search->unseen[side], count = search->unseen_counts[side], kept = 0;
        for (int32_t word = 0; count && word < words; word += 4) {
            block near = {0};
            for (int32_t at = level; at < end; at++)
                near |= *(const block *)(neighbours_of(groups, queue[at]) + word);
            *(block *)(reached + word) = near;
        }
        for (; level < end; level++)
            change += search->changes[queue[level]];
        search->state.work -= 10 + count;
        for (int32_t at = 0; at < count; at++) {
            int32_t group = unseen[at];
            bool joins = holds(reached, group);
            unseen[kept] = queue[end] = group;
            kept += !joins;
            end += joins;
        }
        search->unseen_counts[side] = kept;
    }
    search->chains[search->chain_count++] = (chain){start, end, change};
    search->queued = end;
    search->state.work -= (end - start) * (4 + words / 4);
}

static DV_INLINE void find_chains(search *search) {
    while (search->unseen_counts[0])
        find_chain(search);
    /* Any that are left were only kept apart from groups elsewhere. */
    for (int32_t at = 0; at < search->unseen_counts[1]; at++) {
        int32_t start = search->queued++, group = search->queue[start] = search->unseen[1][at];
        search->chains[search->chain_count++] = (chain){start, start + 1, search->changes[group]};
    }
}

static DV_INLINE void queue_unseen(search *search) {
    for (int side = 0; side < 2; side++)
        for (int32_t at = 0; at < search->unseen_counts[side]; at++)
            search->queue[search->queued++] = search->unseen[side][at];
}

static DV_INLINE int32_t opposite(const search *search, int32_t group) {
    return search->sides[0] + search->sides[1] - search->state.slots[group];
}

static DV_INLINE void flip(search *search, const int32_t *groups, int32_t count) {
    for (int32_t at = 0; at < count; at++)
        search->state.slots[groups[at]] = opposite(search, groups[at]);
}

static DV_INLINE void recount_days(search *search, const int32_t *groups, int32_t count) {
    state *state = &search->state;
    const dv_model *model = state->model;
    if (!model->three_in_a_day ||
        model->day_of[search->sides[0]] == model->day_of[search->sides[1]])
        return;
    for (int32_t at = 0; at < count; at++) {
        count_day(state, groups[at], opposite(search, groups[at]), -1);
        count_day(state, groups[at], state->slots[groups[at]], 1);
    }
}

/* Flips the groups if that breaks no rule, and rooms and days add less than the allowance. */
static bool flip_within(search *search, const int32_t *groups, int32_t count, int64_t allowance) {
    state *state = &search->state;
    const dv_instance *instance = &state->model->groups;
    int32_t first = search->sides[0], second = search->sides[1];
    int64_t flow = 0, *loads = state->loads, ceiling = state->penalty + allowance;
    state->work -= 20 + 4 * count;
    for (int32_t at = 0; at < count; at++) {
        int32_t group = groups[at], to = opposite(search, group);
        if (!is_allowed(instance, group, to))
            return false;
        flow += to == second ? instance->sizes[group] : -instance->sizes[group];
    }
    if (loads[first] - flow > instance->seats[first] ||
        loads[second] + flow > instance->seats[second])
        return false;
    unseat_groups(state, groups, count);
    flip(search, groups, count);
    bool stands = true, whole = count == state->counts[first] + state->counts[second];
    for (int32_t at = 0; at < count; at++)
        stands &= is_in_order(state, groups[at], state->slots[groups[at]]);
    if (stands && seat_groups(state, groups, count, whole) && state->penalty < ceiling) {
        recount_days(search, groups, count);
        if (state->penalty < ceiling) {
            loads[first] -= flow;
            loads[second] += flow;
            return true;
        }
        flip(search, groups, count);
        recount_days(search, groups, count);
        flip(search, groups, count);
    }
    vacate_groups(state, groups, count);
    flip(search, groups, count);
    seat_groups(state, groups, count, true);
    return false;
}

/* Whether the rooms that the groups leave could make up for their change. */
static DV_INLINE bool is_promising(search *search, const int32_t *groups, int32_t count,
                                   int64_t allowance) {
    state *state = &search->state;
    if (allowance > 0)
        return true;
    if (allowance + state->room_costs[search->sides[0]] + state->room_costs[search->sides[1]] <= 0)
        return false;
    state->work -= 6 * count;
    for (int32_t at = 0; at < count; at++)
        allowance += relief_of(state, groups[at]);
    return allowance > 0;
}

static DV_INLINE bool change_sides(search *search, const int32_t *groups, int32_t count,
                                   int64_t change, int64_t limit) {
    state *state = &search->state;
    const dv_model *model = state->model;
    if (model->groups.restricted) {
        if (!flip_within(search, groups, count, limit - change))
            return false;
    } else {
        flip(search, groups, count);
    }
    size_t stride = (size_t)state->stride;
    for (int32_t at = 0; at < count; at++) {
        int32_t group = groups[at], *left = shared_by(state, 0) + opposite(search, group);
        int32_t *entered = shared_by(state, 0) + state->slots[group];
        FOR_CONFLICTS(other, &model->groups, group) {
            dv_conflict conflict = *other;
            left[(size_t)conflict.exam * stride] -= conflict.shared;
            entered[(size_t)conflict.exam * stride] += conflict.shared;
        }
        state->work -= 20 + model->groups.starts[group + 1] - model->groups.starts[group];
    }
    state->penalty += change;
    return true;
}

/* A chain that lacks seats or rooms may get them if another one changes sides too. */
static DV_INLINE bool swap_with_another(search *search, chain *one, int64_t limit) {
    chain *other = &search->chains[draw_below(&search->state, search->chain_count)];
    int64_t change = one->change + other->change;
    if (other == one || change >= limit)
        return false;
    int32_t count = 0;
    for (int32_t at = one->start; at < one->end; at++)
        search->movers[count++] = search->queue[at];
    for (int32_t at = other->start; at < other->end; at++)
        search->movers[count++] = search->queue[at];
    if (!change_sides(search, search->movers, count, change, limit))
        return false;
    one->change *= -1;
    other->change *= -1;
    return true;
}

static DV_INLINE bool decide_chains(search *search, bool swaps) {
    bool moved = false;
    for (chain *each = search->chains; each < search->chains + search->chain_count; each++) {
        const int32_t *groups = search->queue + each->start;
        int32_t count = each->end - each->start;
        int64_t limit = draw_limit(search);
        if (!is_promising(search, groups, count, limit - each->change))
            continue;
        if (change_sides(search, groups, count, each->change, limit)) {
            each->change *= -1;
            moved = true;
        } else if (swaps) {
            moved |= swap_with_another(search, each, limit);
        }
    }
    search->state.work -= 5 * search->chain_count;
    return moved;
}

/* The exams keep their rooms. This reverses what each chain would gain. */
static DV_INLINE bool swap_whole(search *search) {
    int64_t change = 0, limit = draw_limit(search);
    for (int32_t at = 0; at < search->queued; at++)
        change += search->changes[search->queue[at]];
    if (change >= limit || !change_sides(search, search->queue, search->queued, change, limit))
        return false;
    for (int32_t at = 0; at < search->chain_count; at++)
        search->chains[at].change *= -1;
    return true;
}

static DV_INLINE void regroup(search *search) {
    state *state = &search->state;
    int32_t first = search->sides[0], second = search->sides[1], in_first = 0, in_second = 0;
    int32_t *firsts = members_of(state, first), *seconds = members_of(state, second);
    for (int32_t at = 0, queued = search->queued; at < queued; at++) {
        int32_t group = firsts[in_first] = seconds[in_second] = search->queue[at];
        in_first += state->slots[group] == first;
        in_second = at + 1 - in_first;
    }
    state->counts[first] = in_first;
    state->counts[second] = in_second;
    state->work -= 2 * search->queued;
}

DV_VECTORISED static void decide(search *search, dv_timetabling_primitive move) {
    WITH_WIDTH(search->state.model, sort_out_sides, search);
    if (move == DV_CHAINS || move == DV_SWAPS)
        find_chains(search);
    else
        queue_unseen(search);
    bool moved = move != DV_SINGLES && swap_whole(search);
    if (move != DV_SITTINGS)
        moved |= decide_chains(search, move == DV_SWAPS);
    if (moved)
        regroup(search);
}

void exchange(search *search, dv_timetabling_primitive move, int32_t first, int32_t second) {
    search->sides[0] = first;
    search->sides[1] = second;
    decide(search, move);
}
