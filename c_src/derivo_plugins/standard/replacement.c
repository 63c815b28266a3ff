#include "derivo_plugins/standard/kernels.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef dv_entry entry;

static inline bool after(entry first, entry second) {
    return first.key > second.key || (first.key == second.key && first.place > second.place);
}

static inline void sift_down(entry *heap, int64_t size, int64_t node, entry sinking) {
    for (int64_t child; (child = 2 * node + 1) < size; node = child) {
        child += child + 1 < size && after(heap[child + 1], heap[child]);
        if (!after(heap[child], sinking))
            break;
        heap[node] = heap[child];
    }
    heap[node] = sinking;
}

/* Moves the `wanted` first entries in order to the front, as a heap. Overwrites the others. */
static void pick_first(entry *entries, int64_t count, int64_t wanted) {
    for (int64_t node = wanted / 2; node-- > 0;)
        sift_down(entries, wanted, node, entries[node]);
    for (int64_t next = wanted; wanted && next < count; next++)
        if (after(entries[0], entries[next]))
            sift_down(entries, wanted, 0, entries[next]);
}

/* `stays` tells of the members, and then of the offspring. */
static void close_ranks(dv_turnover *turnover, const bool *stays) {
    int64_t kept = 0;
    for (int64_t member = 0; member < turnover->size; member++) {
        turnover->places[kept] = turnover->places[member];
        turnover->costs[kept] = turnover->costs[member];
        kept += stays[member];
    }
    for (int64_t child = 0; kept < turnover->size; child++) {
        turnover->places[kept] = turnover->first + child;
        turnover->costs[kept] = turnover->offspring[child];
        kept += stays[turnover->size + child];
    }
}

dv_status dv_keep_elite(const void *settings, dv_turnover *turnover) {
    const double *parents = turnover->costs, *offspring = turnover->offspring;
    int64_t parent_count = turnover->size, offspring_count = turnover->count;
    int64_t total = parent_count + offspring_count, elite = *(const int64_t *)settings;
    elite = elite < parent_count - offspring_count ? parent_count - offspring_count : elite;
    elite = elite < parent_count ? elite : parent_count;
    entry *entries = malloc((size_t)total * (sizeof(entry) + sizeof(bool)));
    if (!entries)
        return DV_NO_MEMORY;
    bool *stays = (bool *)(entries + total);
    memset(stays, false, (size_t)parent_count);
    memset(stays + parent_count, true, (size_t)offspring_count);

    /* Younger individuals stand later, so among equals the later one is preferred. */
    for (int64_t parent = parent_count; parent-- > 0;)
        entries[parent_count - 1 - parent] = (entry){parents[parent], -parent, 0};
    if (elite < parent_count)
        pick_first(entries, parent_count, elite);
    for (int64_t rank = 0; rank < elite; rank++) {
        stays[-entries[rank].place] = true;
        entries[rank] = (entry){-entries[rank].key, -entries[rank].place, 0};
    }
    /* The elite are rarely among the worst, so they go last and leave the heap alone. */
    memmove(entries + offspring_count, entries, (size_t)elite * sizeof(entry));
    for (int64_t child = 0; child < offspring_count; child++)
        entries[child] = (entry){-offspring[child], parent_count + child, 0};
    int64_t surplus = elite + offspring_count - parent_count;
    pick_first(entries, elite + offspring_count, surplus);
    for (int64_t rank = 0; rank < surplus; rank++)
        stays[entries[rank].place] = false;

    close_ranks(turnover, stays);
    free(entries);
    return DV_OK;
}

/* Sorts the members by place, so that among equals the oldest goes first in later generations. */
static dv_status restore_order(dv_turnover *turnover) {
    int64_t places = turnover->first + turnover->count;
    double *by_place = malloc((size_t)places * sizeof *by_place);
    if (!by_place)
        return DV_NO_MEMORY;
    for (int64_t place = 0; place < places; place++)
        by_place[place] = NAN;
    for (int64_t member = 0; member < turnover->size; member++)
        by_place[turnover->places[member]] = turnover->costs[member];
    for (int64_t place = 0, kept = 0; place < places && kept < turnover->size; place++) {
        turnover->places[kept] = place, turnover->costs[kept] = by_place[place];
        kept += !isnan(by_place[place]);
    }
    free(by_place);
    return DV_OK;
}

/* The heap has the worst member on top, and lasts for a generation. */
dv_status dv_drop_worst(const void *settings, dv_turnover *turnover) {
    entry *heap = (entry *)settings;
    int64_t size = turnover->size;
    if (turnover->first == size) {
        for (int64_t member = 0; member < size; member++)
            heap[member] = (entry){turnover->costs[member], -member, member};
        pick_first(heap, size, size);
    }
    for (int64_t child = 0; child < turnover->count; child++) {
        entry newcomer = {turnover->offspring[child], -turnover->first - child, heap->member};
        if (after(newcomer, *heap))
            continue;
        turnover->places[newcomer.member] = -newcomer.place;
        turnover->costs[newcomer.member] = newcomer.key;
        sift_down(heap, size, 0, newcomer);
    }
    return turnover->last ? restore_order(turnover) : DV_OK;
}
