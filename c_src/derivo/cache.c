#include "derivo/rows.h"

#include <math.h>

enum { AHEAD = 16 }; /* look-ups whose slots are fetched from memory together */

static dv_cache_slot *slot_of(const dv_cache *cache, dv_hash key) {
    return &cache->slots[key.low & (uint64_t)(cache->slot_count - 1)];
}

/* The key's own slot, or else a free one, or else the last that it may try. */
static dv_cache_slot *probe(const dv_cache *cache, dv_hash key, int64_t expired) {
    dv_cache_slot *slot = slot_of(cache, key);
    for (int64_t left = cache->probes; left; left--) {
        if (slot->ticket <= expired || dv_same_hash(slot->key, key))
            break;
        slot = slot + 1 == cache->slots + cache->slot_count ? cache->slots : slot + 1;
    }
    return slot;
}

static void hash_ahead(const dv_cache *cache, const dv_rows *derivations, int64_t start,
                       dv_hash *keys) {
    for (int64_t index = start; index < derivations->count && index < start + AHEAD; index++) {
        *keys = dv_hash_row(dv_row_at(derivations, index));
        __builtin_prefetch(slot_of(cache, *keys++), 1);
    }
}

int64_t dv_cache_look_up(dv_cache *cache, const dv_rows *derivations) {
    int64_t *tickets = cache->tickets, *unseen = cache->unseen;
    /* Older tickets could lose their place in the ring to this batch. */
    int64_t expired = cache->issued + derivations->count - cache->ring_size, fresh = 0;
    expired = expired > cache->forgotten ? expired : cache->forgotten;
    dv_hash keys[AHEAD];
    for (int64_t index = 0; index < derivations->count; index++) {
        if (cache->slots && index % AHEAD == 0)
            hash_ahead(cache, derivations, index, keys);
        tickets[index] = 0;
        if (!derivations->shapes[index].height)
            continue;
        if (cache->slots) {
            dv_hash key = keys[index % AHEAD];
            dv_cache_slot *slot = probe(cache, key, expired);
            if (dv_same_hash(slot->key, key) && slot->ticket > expired) {
                tickets[index] = slot->ticket;
                continue;
            }
            *slot = (dv_cache_slot){key, cache->issued + 1};
        }
        tickets[index] = ++cache->issued;
        unseen[fresh++] = index;
    }
    return fresh;
}

static double *scores_of(const dv_cache *cache, int64_t ticket) {
    return cache->ring + (ticket & (cache->ring_size - 1)) * cache->columns;
}

void dv_cache_redeem(dv_cache *cache, const double *fresh, int64_t fresh_count, const double *signs,
                     int64_t count, double *scores) {
    const int64_t *tickets = cache->tickets, columns = cache->columns;
    for (int64_t ticket = cache->issued - fresh_count + 1; ticket <= cache->issued; ticket++) {
        double *filed = scores_of(cache, ticket);
        for (int64_t column = 0; column < columns; column++, fresh++)
            filed[column] = isfinite(*fresh) ? *fresh * signs[column] : INFINITY;
    }
    for (int64_t index = 0; index < count; index++) {
        const double *filed = scores_of(cache, tickets[index]);
        for (int64_t column = 0; column < columns; column++)
            *scores++ = tickets[index] ? filed[column] : INFINITY;
    }
}
