/* A local search at work, and its moves. Each move decides for itself whether it stands. */
#pragma once
#include "derivo_plugins/timetabling/rooms.h"

enum { LIMITS = 1024 };

typedef struct {
    int32_t start, end; /* in the queue */
    int64_t change;     /* if it changes sides, but for rooms and three in a day */
} chain;

typedef struct {
    state state;
    double temperature;
    float limits[LIMITS]; /* equally likely, in temperatures */
    bool by_chance;       /* otherwise the limit is the temperature itself */
    /* Of the present move between two slots: */
    int32_t sides[2];
    int32_t *weights; /* two windows of proximity */
    int64_t *changes; /* for each group, its part in its chain's change */
    int32_t *unseen[2], unseen_counts[2];
    int32_t *queue, queued;
    chain *chains;
    int32_t chain_count;
    uint64_t *reached;
    int32_t *movers;
} search;

/* Calls a function with the model's width last: as a constant if it is usual, to unroll the sums.
 */
#define WITH_WIDTH(model, function, ...)                                                           \
    ((model)->width == 8    ? function(__VA_ARGS__, 8)                                             \
     : (model)->width == 16 ? function(__VA_ARGS__, 16)                                            \
                            : function(__VA_ARGS__, (model)->width))

/* A move stands if the penalty changes by less. */
static DV_INLINE int64_t draw_limit(search *search) {
    double scale = search->by_chance ? search->limits[dv_bits(&search->state.random) % LIMITS] : 1;
    return (int64_t)(search->temperature * scale) + 1;
}

void exchange(search *search, dv_timetabling_primitive move, int32_t first, int32_t second);
void change_rooms(search *search, int32_t group);
void repack(search *search, int32_t slot);
void eject(search *search, int32_t group);
void rebuild(search *search, int32_t group);
