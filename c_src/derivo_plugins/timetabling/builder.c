/* The construction loop of Nohejl (2011), section 3.9. */
#include "derivo_plugins/expressions/program.h"
#include "derivo_plugins/timetabling/draft.h"
#include "derivo_plugins/timetabling/heuristic.h"

enum {
    NEIGHBOUR_FILTERS = 1 << DV_MAX_PENDING | 1 << DV_MAX_SETTLED,
    COST_FILTERS = 1 << DV_MAX_COST | 1 << DV_MAX_REGRET | 1 << DV_LEAST_FORECAST |
        1 << DV_LEAST_HARM,
    WORST_HARM = 32 /* for each shared student, of taking another exam's favourite slot */
};

typedef struct {
    draft draft;
    heuristic heuristic;
    dv_random random;
    int64_t draws;
    uint32_t tied;                   /* a bit for each filter that cannot shorten the list */
    int32_t quarter;                 /* of the exams placed, from 0 */
    uint32_t *path;                  /* the picker and the filters that a walk has passed */
    int32_t *list, count;            /* the exams or slots still in question, in rising order */
    int32_t cursors[STATIC_FILTERS]; /* in each order, no exam before this is pending */
    int32_t *shared, *slot_keys;     /* of the chosen exam, for each slot; padded */
    float *expected;
} builder;

static DV_INLINE bool is_true(builder *builder, const step *condition) {
    draft *draft = &builder->draft;
    switch (condition->primitive) {
    case DV_CHANCE: builder->draws++; return dv_chance(&builder->random, condition->number);
    case DV_BEFORE: return draft->placed < condition->number * draft->instance->exams;
    case DV_TIGHT: return draft->waiting && fewest_choices(draft) <= condition->number;
    default: return builder->quarter == condition->number;
    }
}

/* Returns the length of the path. */
static DV_INLINE int32_t walk(builder *builder, uint32_t at) {
    for (int32_t length = 0;;) {
        const step *step = &builder->heuristic.steps[at];
        if (is_condition(step)) {
            at = is_true(builder, step) ? step->next : step->otherwise;
        } else if (step->primitive < DV_ALL_EXAMS) {
            builder->path[length++] = at;
            at = step->next;
        } else {
            return length;
        }
    }
}

static DV_INLINE const step *on_path(const builder *builder, int32_t position) {
    return &builder->heuristic.steps[builder->path[position]];
}

/* Evolution piles up filters, but after one without tolerance the list ties on that key. */
static DV_INLINE bool is_redundant(builder *builder, const step *filter) {
    bool redundant = builder->tied >> filter->primitive & 1;
    builder->tied |= (uint32_t)!filter->number << filter->primitive;
    return redundant;
}

/* The tolerance is a share of the way from the lowest key to the highest. */
static DV_INLINE void keep_lowest(builder *builder, const int32_t *keys, double tolerance) {
    int32_t *list = builder->list, count = builder->count, low = INT32_MAX, high = INT32_MIN;
    for (int32_t at = 0; at < count; at++) {
        low = keys[list[at]] < low ? keys[list[at]] : low;
        high = keys[list[at]] > high ? keys[list[at]] : high;
    }
    if (low == high || tolerance >= 1)
        return;
    int32_t limit = low + (int32_t)(tolerance * (high - low)), kept = 0;
    for (int32_t at = 0; at < count; at++) {
        int32_t item = list[kept] = list[at];
        kept += keys[item] <= limit;
    }
    builder->count = kept;
}

static DV_INLINE int32_t pick(builder *builder) {
    dv_timetabling_primitive picker = on_path(builder, 0)->primitive;
    if (builder->count == 1 || picker == DV_FIRST_EXAM || picker == DV_FIRST_SLOT)
        return builder->list[0];
    builder->draws++;
    return builder->list[dv_below(&builder->random, (uint64_t)builder->count)];
}

static DV_INLINE void list_set(builder *builder, const uint64_t *set) {
    int32_t *list = builder->list, count = 0;
    for (int32_t word = 0, words = words_in_use(&builder->draft); word < words; word++)
        for (uint64_t bits = set[word]; bits; bits &= bits - 1)
            list[count++] = 64 * word + __builtin_ctzll(bits);
    builder->count = count;
}

/* Lists the pending exams. Returns whether it could apply the filter on the way, without a scan. */
static DV_INLINE bool list_exams(builder *builder, const step *filter) {
    draft *draft = &builder->draft;
    if (filter->primitive > DV_LEAST_SLOT || filter->number) {
        list_set(builder, draft->pending);
        return false;
    }
    if (filter->primitive == DV_LEAST_SLOT) {
        fewest_choices(draft);
        list_set(builder, draft->tightest);
        return true;
    }
    int32_t exams = draft->instance->exams, *cursor = &builder->cursors[filter->primitive];
    const int32_t *order = draft->instance->orders + (int32_t)filter->primitive * exams;
    const int32_t *keys = keys_of(draft, filter->primitive);
    while (!holds(draft->pending, order[*cursor]))
        ++*cursor;
    int32_t count = 0, key = keys[order[*cursor]];
    for (int32_t rank = *cursor; rank < exams && keys[order[rank]] == key; rank++) {
        builder->list[count] = order[rank];
        count += holds(draft->pending, order[rank]);
    }
    builder->count = count;
    return true;
}

static DV_INLINE int32_t choose_exam(builder *builder) {
    int32_t position = walk(builder, builder->heuristic.head) - 1;
    builder->tied = 0;
    if (list_exams(builder, on_path(builder, position)))
        builder->tied = 1u << on_path(builder, position--)->primitive;
    for (; position && builder->count > 1; position--) {
        const step *filter = on_path(builder, position);
        if (is_redundant(builder, filter))
            continue;
        for (int32_t at = 0; filter->primitive == DV_LEAST_SLOT && at < builder->count; at++)
            keys_of(&builder->draft, DV_LEAST_SLOT)[builder->list[at]] =
                choices_of(&builder->draft, builder->list[at]);
        for (int32_t at = 0; filter->primitive >= DV_MAX_COST && at < builder->count; at++)
            appraise(&builder->draft, builder->list[at]);
        keep_lowest(builder, keys_of(&builder->draft, filter->primitive), filter->number);
    }
    return pick(builder);
}

static DV_INLINE int32_t blocked_by(const draft *draft, int32_t exam, int32_t slot) {
    const uint64_t *neighbours = neighbours_of(draft->instance, exam), *open = open_to(draft, slot);
    int32_t count = 0;
    for (int32_t word = 0; word < draft->instance->words; word++)
        count += __builtin_popcountll(neighbours[word] & open[word] & draft->pending[word]);
    return count;
}

/* For each slot, the students that the exam would share with it if each pending exam took one of
 * its open slots at random. */
static DV_INLINE void expect_sharing(builder *builder, int32_t exam) {
    const draft *draft = &builder->draft;
    int32_t slots = draft->instance->slots;
    float *expected = memset(builder->expected, 0, (size_t)slots * sizeof(float));
    FOR_CONFLICTS(other, draft->instance, exam) {
        int32_t choices = holds(draft->pending, other->exam) ? choices_of(draft, other->exam) : 0;
        if (!choices)
            continue;
        const int32_t *costs = costs_of(draft, other->exam);
        float share = (float)other->shared / (float)choices;
        for (int32_t slot = 0; slot < slots; slot++)
            expected[slot] += costs[slot] < CLOSED ? share : 0;
    }
}

static DV_INLINE int32_t expected_penalty(const builder *builder, int32_t slot) {
    float penalty = 0;
    for (int offset = 0; offset <= 2 * DV_REACH; offset++)
        penalty += (float)PROXIMITY[offset] * builder->expected[slot - DV_REACH + offset];
    return (int32_t)penalty;
}

/* For each slot, what the exam would add there to pending exams' cheapest slots. None of them
 * loses more than its regret, as it could go to its second best. */
static DV_INLINE void estimate_harm(builder *builder, int32_t exam) {
    draft *draft = &builder->draft;
    int32_t *harm = builder->slot_keys;
    memset(harm - DV_REACH, 0, (size_t)(draft->instance->slots + WINDOW) * sizeof *harm);
    FOR_CONFLICTS(other, draft->instance, exam) {
        if (!holds(draft->pending, other->exam))
            continue;
        appraise(draft, other->exam);
        int32_t regret = -keys_of(draft, DV_MAX_REGRET)[other->exam], shared = other->shared;
        int32_t *window = harm + draft->favourites[other->exam] - DV_REACH;
        DV_SIMD
        for (int offset = 0; offset < WINDOW; offset++) {
            int32_t loss = (offset == DV_REACH ? WORST_HARM : PROXIMITY[offset]) * shared;
            window[offset] += loss < regret ? loss : regret;
        }
    }
}

static DV_INLINE int32_t slot_key(const builder *builder, dv_timetabling_primitive filter,
                                  int32_t exam, int32_t slot) {
    const draft *draft = &builder->draft;
    switch (filter) {
    case DV_LEAST_BUSY: return draft->busy[slot];
    case DV_MOST_BUSY: return -draft->busy[slot];
    case DV_LEAST_BLOCKING: return blocked_by(draft, exam, slot);
    case DV_OUTERMOST: return -abs(2 * slot + 1 - draft->instance->slots);
    case DV_LEAST_FORECAST:
        return penalty_at(builder->shared, slot) + expected_penalty(builder, slot);
    case DV_LEAST_HARM: return penalty_at(builder->shared, slot) + builder->slot_keys[slot];
    default: return penalty_at(builder->shared, slot);
    }
}

static DV_INLINE void filter_slots(builder *builder, const step *filter, int32_t exam) {
    if (is_redundant(builder, filter))
        return;
    if (filter->primitive == DV_LEAST_FORECAST)
        expect_sharing(builder, exam);
    if (filter->primitive == DV_LEAST_HARM)
        estimate_harm(builder, exam);
    for (int32_t at = 0, count = builder->count; at < count; at++) {
        int32_t slot = builder->list[at];
        builder->slot_keys[slot] = slot_key(builder, filter->primitive, exam, slot);
    }
    keep_lowest(builder, builder->slot_keys, filter->number);
}

/* Lists the exam's open slots, and notes what it shares with each slot. */
static DV_INLINE int32_t list_slots(builder *builder, int32_t exam) {
    const draft *draft = &builder->draft;
    int32_t slots = draft->instance->slots, *list = builder->list, count = 0;
    size_t exams = (size_t)draft->instance->exams;
    bool restricted = draft->instance->restricted;
    for (int32_t slot = 0; slot < slots; slot++) {
        int32_t shared = builder->shared[slot] = draft->shared[(size_t)slot * exams + (size_t)exam];
        list[count] = slot;
        count += restricted ? holds(open_to(draft, slot), exam) : !shared;
    }
    return builder->count = count;
}

/* Places an exam if it has an open slot, and returns the penalty that this adds. */
static DV_INLINE int32_t deal_with(builder *builder, int32_t exam, bool pinned) {
    draft *draft = &builder->draft;
    withdraw(draft, exam);
    if (!list_slots(builder, exam))
        return 0;
    int32_t position = pinned ? 0 : walk(builder, builder->heuristic.body) - 1;
    for (; position && builder->count > 1; position--)
        filter_slots(builder, on_path(builder, position), exam);
    int32_t slot = pinned ? builder->list[0] : pick(builder);
    place(draft, exam, slot);
    return penalty_at(builder->shared, slot);
}

/* `pins` has room for every exam. */
DV_VECTORISED static void build(builder *builder, dv_build *outcome, int32_t *pins) {
    draft *draft = &builder->draft;
    clear_draft(draft);
    memset(builder->cursors, 0, sizeof builder->cursors);
    builder->random = dv_seeded((uint64_t)outcome->seed);
    builder->draws = outcome->penalty = 0;
    /* Pinned exams go first, lest the heuristic give their slots away. */
    int32_t pinned = 0;
    for (int32_t exam = 0; draft->instance->restricted && exam < draft->instance->exams; exam++)
        if (choices_of(draft, exam) == 1)
            pins[pinned++] = exam;
    for (int32_t done = 0; draft->waiting; done++) {
        builder->quarter = 4 * draft->placed / draft->instance->exams;
        int32_t exam = done < pinned ? pins[done] : choose_exam(builder);
        outcome->penalty += deal_with(builder, exam, done < pinned);
    }
    outcome->unplaced = draft->instance->exams - draft->placed;
    outcome->draws = builder->draws;
}

static bool beats(const dv_build *build, const draft *draft, const dv_build *holder,
                  const int32_t *best) {
    if (build->unplaced != holder->unplaced)
        return build->unplaced < holder->unplaced;
    if (build->penalty != holder->penalty)
        return build->penalty < holder->penalty;
    int32_t exam = 0;
    while (exam < draft->instance->exams - 1 && draft->timetable[exam] == best[exam])
        exam++;
    return draft->timetable[exam] < best[exam];
}

dv_status dv_build_timetables(const dv_instance *instance, const dv_rows *programs,
                              dv_build *builds, int64_t count, int32_t *best, int64_t *winner) {
    int64_t nodes = 0, padded = instance->slots + 2 * WINDOW;
    for (int64_t index = 0; index < count; index++) {
        int64_t length = dv_row_at(programs, builds[index].program).length;
        nodes = length > nodes ? length : nodes;
    }
    arena arena = {0};
    builder builder = {.draft = new_draft(instance, &arena)};
    builder.heuristic.steps = arena_take(&arena, nodes, sizeof(step));
    builder.path = arena_take(&arena, nodes, sizeof(uint32_t));
    builder.list = arena_take(&arena, instance->exams + instance->slots, sizeof(int32_t));
    int32_t *pins = arena_take(&arena, instance->exams, sizeof(int32_t));
    int32_t *per_slot = arena_take(&arena, 2 * padded, sizeof(int32_t));
    float *expected = arena_take(&arena, padded, sizeof(float));
    if (arena.failed)
        return arena_close(&arena, DV_NO_MEMORY);
    builder.shared = per_slot + DV_REACH;
    builder.slot_keys = per_slot + padded + DV_REACH;
    builder.expected = expected + DV_REACH;
    draft *draft = &builder.draft;
    for (int64_t index = 0; index < count; index++) {
        if (!link_heuristic(&builder.heuristic, programs, builds[index].program)) {
            *winner = index;
            return arena_close(&arena, DV_REFUSED);
        }
        draft->tracks_neighbours = builder.heuristic.uses & NEIGHBOUR_FILTERS;
        draft->tracks_costs = builder.heuristic.uses & COST_FILTERS;
        if (draft->tracks_costs && !draft->costs &&
            !(draft->costs = arena_take(&arena, cost_cells(draft), sizeof(int32_t))))
            break;
        build(&builder, &builds[index], pins);
        if (!index || beats(&builds[index], draft, &builds[*winner], best)) {
            *winner = index;
            memcpy(best, draft->timetable, (size_t)instance->exams * sizeof *best);
        }
    }
    return arena_close(&arena, DV_OK);
}
