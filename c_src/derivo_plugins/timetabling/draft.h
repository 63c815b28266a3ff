/* A timetable under construction, and what filters ask about it, kept up to date. */
#pragma once
#include "derivo_plugins/timetabling/instance.h"

enum {
    STATIC_FILTERS = DV_LEAST_SLOT,
    EXAM_FILTERS = DV_LEAST_COST,
    CLOSED = 1 << 30 /* added to the cost of a slot that an exam cannot take */
};

typedef struct {
    const dv_instance *instance;
    bool tracks_neighbours, tracks_costs; /* only for the heuristics that ask */
    int32_t placed, waiting;
    int32_t *timetable;
    int32_t *shared;   /* for each slot and exam, the students that they have in common */
    uint64_t *pending; /* the exams not yet dealt with */
    uint64_t *open;    /* for each slot, the set that can still take it */
    /* Each exam's number of open slots, as a set for each bit, so that whole words count down and
     * compare at once, with no branch to mispredict. */
    uint64_t *choices;
    int32_t choice_bits;
    uint64_t *tightest;     /* the pending exams with the fewest choices */
    int32_t fewest_choices; /* theirs, or -1 while the two are out of date */
    int32_t *keys;          /* for each exam filter and exam; the lowest passes */
    int32_t *costs;         /* for each exam, a row of `stride` */
    int32_t stride;
    int32_t *favourites; /* each exam's cheapest slot, or DV_UNPLACED when that is out of date */
    int32_t *busy;       /* exams in each slot */
    int64_t *seats;      /* left in each slot */
    int32_t *too_large;  /* for each slot, how many of the largest exams it is closed to */
} draft;

static inline int32_t *keys_of(const draft *draft, dv_timetabling_primitive filter) {
    return draft->keys + (int32_t)filter * draft->instance->exams;
}

static inline int32_t *costs_of(const draft *draft, int32_t exam) {
    return draft->costs + WINDOW + (size_t)exam * (size_t)draft->stride;
}

static inline uint64_t *open_to(const draft *draft, int32_t slot) {
    return draft->open + slot * draft->instance->words;
}

static inline uint64_t *choice_bit(const draft *draft, int32_t bit) {
    return draft->choices + bit * draft->instance->words;
}

static DV_INLINE int32_t choices_of(const draft *draft, int32_t exam) {
    int32_t choices = 0;
    for (int32_t bit = 0; bit < draft->choice_bits; bit++)
        choices |= holds(choice_bit(draft, bit), exam) << bit;
    return choices;
}

static inline draft new_draft(const dv_instance *instance, arena *arena) {
    int64_t exams = instance->exams, slots = instance->slots, words = instance->words;
    int32_t stride = instance->slots + DV_REACH;
    int32_t bits = 32 - __builtin_clz((uint32_t)slots);
    return (draft){
        .instance = instance,
        .timetable = arena_take(arena, exams, sizeof(int32_t)),
        .shared = arena_take(arena, slots * exams, sizeof(int32_t)),
        .pending = arena_take(arena, words, sizeof(uint64_t)),
        .open = arena_take(arena, slots * words, sizeof(uint64_t)),
        .choices = arena_take(arena, bits * words, sizeof(uint64_t)),
        .choice_bits = bits,
        .tightest = arena_take(arena, words, sizeof(uint64_t)),
        .keys = arena_take(arena, EXAM_FILTERS * exams, sizeof(int32_t)),
        .stride = stride,
        .favourites = arena_take(arena, exams, sizeof(int32_t)),
        .busy = arena_take(arena, slots, sizeof(int32_t)),
        .seats = arena_take(arena, slots, sizeof(int64_t)),
        .too_large = arena_take(arena, slots, sizeof(int32_t)),
    };
}

static inline int64_t cost_cells(const draft *draft) {
    return (int64_t)draft->instance->exams * draft->stride + 2 * WINDOW;
}

/* Closes a slot to those exams of the block at `word` that are pending and had it open. */
static DV_INLINE void close_slot(draft *draft, int32_t slot, int32_t word, const block *exams) {
    block *open = (block *)(open_to(draft, slot) + word);
    block closing = *exams & *open & *(block *)(draft->pending + word), borrow = closing;
    uint64_t *counter = draft->choices + word;
    int32_t bits = draft->choice_bits, words = draft->instance->words;
    *open ^= closing;
    for (; bits--; counter += words) {
        block before = *(block *)counter;
        *(block *)counter = before ^ borrow;
        borrow &= ~before;
    }
    for (int lane = 0; draft->tracks_costs && lane < 4; lane++) {
        for (uint64_t rest = closing[lane]; rest; rest &= rest - 1) {
            int32_t exam = 64 * (word + lane) + __builtin_ctzll(rest);
            costs_of(draft, exam)[slot] += CLOSED;
            draft->favourites[exam] = DV_UNPLACED;
        }
    }
}

static DV_INLINE int32_t words_in_use(const draft *draft) {
    return (draft->instance->exams + 63) >> 6;
}

static DV_INLINE void close_to_large(draft *draft, int32_t slot) {
    const dv_instance *instance = draft->instance;
    const int32_t *largest = instance->orders + DV_MAX_STUDENTS * instance->exams;
    for (int32_t *rank = &draft->too_large[slot]; *rank < instance->exams; ++*rank) {
        int32_t exam = largest[*rank];
        if (instance->sizes[exam] <= draft->seats[slot])
            break;
        uint64_t alone[4] = {0};
        toggle(alone, exam % 256);
        close_slot(draft, slot, exam / 256 * 4, (const block *)alone);
    }
}

static DV_INLINE void clear_draft(draft *draft) {
    const dv_instance *instance = draft->instance;
    int32_t exams = instance->exams, slots = instance->slots;
    size_t set = (size_t)instance->words * sizeof(uint64_t);
    draft->placed = 0;
    draft->waiting = exams;
    memset(draft->pending, 0, set);
    memset(draft->pending, 0xff, (size_t)(exams / 64) * sizeof(uint64_t));
    for (int32_t exam = exams / 64 * 64; exam < exams; exam++)
        toggle(draft->pending, exam);
    for (int32_t bit = 0; bit < draft->choice_bits; bit++)
        memset(choice_bit(draft, bit), slots >> bit & 1 ? 0xff : 0, set);
    draft->fewest_choices = -1;
    memset(draft->shared, 0, (size_t)slots * (size_t)exams * sizeof(int32_t));
    memcpy(draft->keys, instance->keys, STATIC_FILTERS * (size_t)exams * sizeof(int32_t));
    for (int32_t exam = 0; exam < exams; exam++) {
        draft->timetable[exam] = draft->favourites[exam] = DV_UNPLACED;
        keys_of(draft, DV_MAX_PENDING)[exam] = keys_of(draft, DV_MAX_CONFLICT)[exam];
        keys_of(draft, DV_MAX_SETTLED)[exam] = 0;
    }
    if (draft->tracks_costs)
        memset(draft->costs, 0, (size_t)cost_cells(draft) * sizeof(int32_t));
    for (int32_t slot = 0; slot < slots; slot++) {
        memcpy(open_to(draft, slot), draft->pending, set);
        draft->busy[slot] = draft->too_large[slot] = 0;
        draft->seats[slot] = instance->seats[slot];
    }
    for (int32_t slot = 0; slot < slots && instance->restricted; slot++) {
        for (int32_t word = 0; word < instance->words; word += 4) {
            block barred = ~*(const block *)(instance->allowed + slot * instance->words + word);
            close_slot(draft, slot, word, &barred);
        }
        close_to_large(draft, slot);
    }
}

/* From the top bit down, keeps the exams that lack it, if there are any. Some must be pending. */
static DV_INLINE int32_t fewest_choices(draft *draft) {
    if (draft->fewest_choices >= 0)
        return draft->fewest_choices;
    int32_t blocks = draft->instance->words / 4, fewest = 0;
    block *kept = (block *)draft->tightest;
    const block *before = (const block *)draft->pending;
    for (int32_t bit = draft->choice_bits; bit--; before = kept) {
        const block *having = (const block *)choice_bit(draft, bit);
        block lacking = {0};
        for (int32_t at = 0; at < blocks; at++)
            lacking |= before[at] & ~having[at];
        uint64_t all_have = !(lacking[0] | lacking[1] | lacking[2] | lacking[3]);
        for (int32_t at = 0; at < blocks; at++)
            kept[at] = before[at] & ~(having[at] & (all_have - 1));
        fewest = 2 * fewest + (int32_t)all_have;
    }
    return draft->fewest_choices = fewest;
}

static DV_INLINE void withdraw(draft *draft, int32_t exam) {
    toggle(draft->pending, exam);
    draft->waiting--;
    draft->fewest_choices = -1;
    if (draft->tracks_neighbours)
        FOR_CONFLICTS(other, draft->instance, exam) {
            keys_of(draft, DV_MAX_PENDING)[other->exam]++;
        }
}

static DV_INLINE void place(draft *draft, int32_t exam, int32_t slot) {
    const dv_instance *instance = draft->instance;
    draft->timetable[exam] = slot;
    draft->placed++;
    draft->fewest_choices = -1;
    draft->busy[slot]++;
    const uint64_t *neighbours = neighbours_of(instance, exam);
    for (int32_t word = 0, words = instance->words; word < words; word += 4)
        close_slot(draft, slot, word, (const block *)(neighbours + word));
    int32_t *in_common = draft->shared + (size_t)slot * (size_t)instance->exams;
#pragma GCC unroll 4
    FOR_CONFLICTS(other, instance, exam) {
        in_common[other->exam] += other->shared;
    }
    if (instance->restricted) {
        draft->seats[slot] -= instance->sizes[exam];
        close_to_large(draft, slot);
    }
    if (draft->tracks_neighbours)
        FOR_CONFLICTS(other, instance, exam) {
            keys_of(draft, DV_MAX_SETTLED)[other->exam] -= other->shared;
        }
    if (draft->tracks_costs)
        FOR_CONFLICTS(other, instance, exam) {
            int32_t *window = costs_of(draft, other->exam) + slot - DV_REACH;
            int32_t shared = other->shared;
            DV_SIMD
            for (int offset = 0; offset < WINDOW; offset++)
                window[offset] += PROXIMITY[offset] * shared;
            draft->favourites[other->exam] = DV_UNPLACED;
        }
}

/* Brings an exam's cheapest slot, its cost and its regret up to date. */
static DV_INLINE void appraise(draft *draft, int32_t exam) {
    if (draft->favourites[exam] != DV_UNPLACED)
        return;
    const int32_t *costs = costs_of(draft, exam);
    int32_t best = CLOSED, second = CLOSED, favourite = 0;
    for (int32_t slot = 0; slot < draft->instance->slots; slot++) {
        int32_t cost = costs[slot], loser = cost < best ? best : cost;
        favourite = cost < best ? slot : favourite;
        best = cost < best ? cost : best;
        second = loser < second ? loser : second;
    }
    draft->favourites[exam] = favourite;
    keys_of(draft, DV_MAX_COST)[exam] = -best;
    keys_of(draft, DV_MAX_REGRET)[exam] = best - second;
}
