/* Runs an improvement heuristic: `while ACCEPTANCE do MOVE end`. */
#include "derivo_plugins/expressions/program.h"
#include "derivo_plugins/timetabling/heuristic.h"
#include "derivo_plugins/timetabling/search.h"

enum { MOVES_PER_TEMPERATURE = 64, ENTRANTS = 3, NEAR = 3 };
static const double COLDEST = 1e-3, HOTTEST = 1e15;

typedef struct {
    search search;
    heuristic heuristic;
    double progress;
    int64_t idle; /* moves since the penalty last changed */
} improver;

static DV_INLINE bool is_true(improver *improver, const step *condition) {
    state *state = &improver->search.state;
    state->work -= 5;
    switch (condition->primitive) {
    case DV_CHANCE: return dv_chance(&state->random, condition->number);
    case DV_BEFORE: return improver->progress < condition->number;
    case DV_STALLED: return (double)improver->idle >= condition->number;
    default: return state->model->rooms > 1;
    }
}

/* The first step from here on that is no condition. */
static DV_INLINE const step *follow(improver *improver, uint32_t at) {
    const step *step = &improver->heuristic.steps[at];
    while (is_condition(step))
        step = &improver->heuristic.steps[is_true(improver, step) ? step->next : step->otherwise];
    return step;
}

static double bounded(double temperature) {
    return fmin(fmax(temperature, COLDEST), HOTTEST);
}

static void set_acceptance(improver *improver) {
    const dv_model *model = improver->search.state.model;
    const step *rule = follow(improver, improver->heuristic.head), *heat = rule;
    double factor = 1, progress = improver->progress;
    while ((heat = follow(improver, heat->next))->primitive >= DV_REHEAT) {
        if (heat->primitive == DV_REHEAT)
            factor *= heat->number;
        else if (heat->primitive == DV_FADE)
            factor *= 1 - progress < heat->number ? (1 - progress) / heat->number : 1;
        else
            progress = fmod(progress * heat->number, 1);
    }
    double temperature = bounded(heat->number * model->cold);
    if (heat->primitive == DV_COOLING) {
        double hot = bounded(improver->heuristic.steps[heat->next].number * model->hot);
        temperature *= pow(fmax(hot / temperature, 1), 1 - progress);
    }
    improver->search.temperature = bounded(factor * temperature);
    improver->search.by_chance = rule->primitive == DV_METROPOLIS;
}

static DV_INLINE int32_t pick_group(improver *improver, uint32_t at) {
    state *state = &improver->search.state;
    const dv_instance *groups = &state->model->groups;
    dv_timetabling_primitive picker = follow(improver, at)->primitive;
    if (picker == DV_ANY_SITTING) {
        int32_t slot = draw_below(state, groups->slots);
        if (state->counts[slot])
            return members_of(state, slot)[draw_below(state, state->counts[slot])];
    }
    if (picker <= DV_ANY_EXAM)
        return draw_below(state, groups->exams);
    int32_t winner = 0;
    int64_t highest = -1;
    for (int entrant = 0; entrant < ENTRANTS; entrant++) {
        int32_t group = draw_below(state, groups->exams);
        int64_t key = picker == DV_LARGE_EXAM ? groups->sizes[group]
                                              : cost_at(state, group, state->slots[group]);
        if (key > highest) {
            highest = key;
            winner = group;
        }
    }
    state->work -= 40;
    return winner;
}

static DV_INLINE int32_t pick_partner(state *state, dv_timetabling_primitive how, int32_t group) {
    int32_t slots = state->model->groups.slots, own = state->slots[group];
    int32_t low = how == DV_NEARBY && own > NEAR ? own - NEAR : 0;
    int32_t high = how == DV_NEARBY && own + NEAR < slots ? own + NEAR : slots - 1, slot;
    int tries = how == DV_VACANT ? 2 * ENTRANTS : 1;
    do {
        slot = low + draw_below(state, high - low);
        slot += slot >= own;
        state->work -= 8;
    } while (--tries && shared_by(state, group)[slot]);
    return slot;
}

static DV_INLINE void try_move(improver *improver) {
    search *search = &improver->search;
    state *state = &search->state;
    const step *move = follow(improver, improver->heuristic.body);
    state->work -= 40;
    if (move->primitive == DV_ROOMS) {
        change_rooms(search, pick_group(improver, move->next));
    } else if (move->primitive == DV_REPACK) {
        repack(search, state->slots[pick_group(improver, move->next)]);
    } else if (move->primitive == DV_EJECT) {
        eject(search, pick_group(improver, move->next));
    } else if (move->primitive == DV_REBUILD) {
        rebuild(search, pick_group(improver, move->next));
    } else if (state->model->groups.slots > 1) {
        const step *pair = follow(improver, move->next);
        int32_t group = pick_group(improver, pair->next);
        int32_t partner = pick_partner(state, pair->primitive, group);
        exchange(search, move->primitive, state->slots[group], partner);
    }
}

static void open_search(search *search, arena *arena) {
    const dv_model *model = search->state.model;
    int64_t groups = model->groups.exams;
    search->weights = arena_take(arena, 2 * model->width, sizeof(int32_t));
    search->changes = arena_take(arena, groups, sizeof(int64_t));
    search->unseen[0] = arena_take(arena, groups, sizeof(int32_t));
    search->unseen[1] = arena_take(arena, groups, sizeof(int32_t));
    search->queue = arena_take(arena, groups, sizeof(int32_t));
    search->movers = arena_take(arena, groups, sizeof(int32_t));
    search->chains = arena_take(arena, groups, sizeof(chain));
    search->reached = arena_take(arena, model->groups.words, sizeof(uint64_t));
    for (int at = 0; at < LIMITS; at++)
        search->limits[at] = (float)-log((at + 0.5) / LIMITS);
}

dv_status dv_improve(const dv_model *model, dv_timetable *timetable, const dv_rows *programs,
                     int64_t program, double from, double to, int64_t work, uint64_t seed) {
    arena arena = {0};
    int32_t groups = model->groups.exams, *start = arena_take(&arena, groups, sizeof(int32_t));
    if (arena.failed)
        return arena_close(&arena, DV_NO_MEMORY);
    memcpy(start, timetable->slots, (size_t)groups * sizeof *start);
    improver improver = {.search.state = open_state(model, timetable, seed, &arena)};
    state *state = &improver.search.state;
    open_search(&improver.search, &arena);
    improver.heuristic.steps =
        arena_take(&arena, dv_row_at(programs, program).length, sizeof(step));
    if (arena.failed)
        return arena_close(&arena, DV_NO_MEMORY);
    if (!link_heuristic(&improver.heuristic, programs, program))
        return arena_close(&arena, DV_REFUSED);
    for (int32_t group = 0; group < groups; group++)
        if (start[group] == DV_UNPLACED || !put(state, group, start[group], true))
            return arena_close(&arena, DV_BAD_INDEX);
    double total = (double)state->penalty, samples = 1;
    for (state->work = work; state->work > 0; samples++) {
        improver.progress = to - (to - from) * (double)state->work / (double)work;
        set_acceptance(&improver);
        for (int move = 0; move < MOVES_PER_TEMPERATURE; move++) {
            int64_t before = state->penalty;
            try_move(&improver);
            improver.idle = state->penalty == before ? improver.idle + 1 : 0;
        }
        total += (double)state->penalty;
    }
    timetable->penalty = state->penalty;
    timetable->mean_penalty = total / samples;
    timetable->temperature = improver.search.temperature;
    return arena_close(&arena, DV_OK);
}
