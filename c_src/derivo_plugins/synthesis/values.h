/* Python's values, and the counting that bounds one case's time and memory.
 *
 * An operation that fails ends its case and gives None. Later operations may still see that None,
 * so each one checks its types, and nothing can be allocated once a case has ended. */
#pragma once
#include "derivo/rows.h"
#include "derivo_plugins/synthesis/kernels.h"

typedef dv_value value;

typedef struct {
    char *free;
    bool compensates_sums;
} heap;

/* One case under way. */
typedef struct {
    int64_t steps; /* that are left; negative once it has ended */
    heap *heap;
    uint32_t ending;
    uint32_t changes; /* to lists so far */
} lane;

enum { STEP_BYTES = 16, SHORT_TEXT = DV_TEXT_PADDING };
#define EXACT_IN_FLOAT ((int64_t)1 << 53)
#define MAX_LENGTH INT32_MAX

static const value none = {.type = DV_NONE}, absent = {.type = DV_ABSENT};
static const uint32_t no_text[SHORT_TEXT];

static inline value boolean(bool truth) {
    return (value){.type = DV_BOOL, .integer = truth};
}

static inline value integer(int64_t number) {
    return (value){.type = DV_INT, .integer = number};
}

static inline value string(const uint32_t *text, int64_t length) {
    return (value){.type = DV_STR, .length = (uint32_t)length, .text = text};
}

static inline bool is_integer(value a) {
    return a.type <= DV_INT;
}

static inline bool are_integers(value a, value b) {
    return (a.type | b.type) <= DV_INT;
}

static inline bool is_number(value a) {
    return a.type <= DV_FLOAT;
}

static inline bool is_sequence(value a) {
    return a.type >= DV_STR && a.type <= DV_RANGE;
}

static inline bool is_omitted(value a) {
    return a.type >= DV_NONE;
}

static inline bool is_running(const lane *lane) {
    return lane->steps >= 0;
}

static DV_INLINE value end_case(lane *lane, dv_ending ending) {
    if (is_running(lane))
        lane->ending = ending;
    lane->steps = -1;
    return none;
}

static inline value raised(lane *lane) {
    return end_case(lane, DV_RAISED);
}

static inline value unheld(lane *lane) {
    return end_case(lane, DV_UNHELD);
}

/* A case's ending is DV_OUT_OF_STEPS until another is known. */
static DV_INLINE bool spend(lane *lane, int64_t steps) {
    lane->steps = steps > lane->steps ? -1 : lane->steps - steps;
    return is_running(lane);
}

/* NULL if the case cannot pay for it. */
static DV_INLINE void *allocate(lane *lane, int64_t bytes) {
    int64_t steps = (bytes + STEP_BYTES - 1) / STEP_BYTES;
    if (!spend(lane, steps))
        return NULL;
    void *block = lane->heap->free;
    lane->heap->free += steps * STEP_BYTES;
    return block;
}

static DV_INLINE uint32_t *new_text(lane *lane, int64_t length) {
    return allocate(lane, length * (int64_t)sizeof(uint32_t));
}

/* An empty list, or None if the case cannot pay for the room. */
static DV_INLINE value new_list(lane *lane, int64_t room) {
    dv_list *list = allocate(lane, (int64_t)sizeof *list + room * (int64_t)sizeof(value));
    if (!list)
        return none;
    *list = (dv_list){(value *)(list + 1), 0, (uint32_t)room};
    return (value){.type = DV_LIST, .list = list};
}

static DV_INLINE int64_t length_of(value sequence) {
    return sequence.type == DV_LIST ? sequence.list->length : sequence.length;
}

static DV_INLINE value item_at(value sequence, int64_t at) {
    if (sequence.type == DV_LIST)
        return sequence.list->items[at];
    if (sequence.type == DV_STR)
        return string(sequence.text + at, 1);
    return integer(sequence.range[0] + at * sequence.range[1]);
}

static DV_INLINE bool is_true(value a) {
    if (DV_USUALLY(is_integer(a)))
        return a.integer;
    return a.type == DV_FLOAT ? a.real != 0 : length_of(a) > 0;
}

static inline bool same_text(const uint32_t *a, const uint32_t *b, int64_t length) {
    int64_t at = 0;
    while (at < length && a[at] == b[at])
        at++;
    return at == length;
}
