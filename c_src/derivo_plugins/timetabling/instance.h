/* What all the timetabling kernels need. */
#pragma once
#include "derivo/random.h"
#include "derivo/vector.h"
#include "derivo_plugins/timetabling/kernels.h"
#include <stdlib.h>
#include <string.h>

/* The penalty for each student, from DV_REACH slots before an exam. Zeros fill two vectors. */
enum { WINDOW = 16 };
static const int32_t PROXIMITY[WINDOW] = {1, 2, 4, 8, 16, 0, 16, 8, 4, 2, 1};

static inline int32_t proximity(int32_t slot, int32_t other) {
    return abs(slot - other) <= DV_REACH ? PROXIMITY[DV_REACH + slot - other] : 0;
}

/* The penalty of an exam in a slot, given the students that it shares with each slot. There must
 * be zeros within reach of either end, and a whole window to read. */
static DV_INLINE int32_t penalty_at(const int32_t *shared, int32_t slot) {
    int32_t penalty = 0;
    for (int offset = 0; offset < WINDOW; offset++)
        penalty += PROXIMITY[offset] * shared[slot - DV_REACH + offset];
    return penalty;
}

static inline const dv_conflict *first_conflict(const dv_instance *instance, int32_t exam) {
    return instance->conflicts + instance->starts[exam];
}

#define FOR_CONFLICTS(each, instance, exam)                                                        \
    for (const dv_conflict *each = first_conflict(instance, exam),                                 \
                           *each##_end = first_conflict(instance, (exam) + 1);                     \
         each < each##_end; each++)

static inline const uint64_t *neighbours_of(const dv_instance *instance, int32_t exam) {
    return instance->neighbours + (size_t)exam * (size_t)instance->words;
}

/* Four words of a set. */
typedef uint64_t block __attribute__((vector_size(32), aligned(8), may_alias));

static inline bool holds(const uint64_t *set, int32_t exam) {
    return set[exam >> 6] >> (exam & 63) & 1;
}

static inline void toggle(uint64_t *set, int32_t exam) {
    set[exam >> 6] ^= (uint64_t)1 << (exam & 63);
}

static inline bool is_allowed(const dv_instance *instance, int32_t exam, int32_t slot) {
    return holds(instance->allowed + slot * instance->words, exam);
}

/* A kernel's working arrays: zeroed, and freed together. */
typedef struct {
    void *blocks[40];
    int count;
    bool failed;
} arena;

static inline void *arena_take(arena *arena, int64_t count, size_t size) {
    void *block = calloc((size_t)count + 1, size);
    arena->failed |= !block;
    return arena->blocks[arena->count++] = block;
}

static inline dv_status arena_close(arena *arena, dv_status status) {
    while (arena->count)
        free(arena->blocks[--arena->count]);
    return arena->failed ? DV_NO_MEMORY : status;
}
