/* What changes a list. */
#pragma once
#include "derivo_plugins/synthesis/sequences.h"

/* Makes it ready to change, with room for more items. */
static DV_INLINE bool can_change(lane *lane, value a, int64_t more) {
    if (a.type != DV_LIST)
        raised(lane);
    if (!is_running(lane))
        return false;
    dv_list *list = a.list;
    lane->changes++;
    if (list->length + more <= list->room)
        return true;
    int64_t room = list->length + more + (more ? list->length + 3 : 0);
    value *items = allocate(lane, room * (int64_t)sizeof *items);
    if (!items)
        return false;
    list->items = memcpy(items, list->items, list->length * sizeof *items);
    list->room = (uint32_t)room;
    return true;
}

static DV_INLINE value as_item(lane *lane, value a) {
    return a.type == DV_LIST || a.type == DV_RANGE ? unheld(lane) : a;
}

static DV_INLINE value append(lane *lane, value a, value added) {
    if (can_change(lane, a, 1))
        a.list->items[a.list->length++] = as_item(lane, added);
    return none;
}

static inline value extend(lane *lane, value a, value more) {
    int64_t count = length_of(more);
    if (can_visit(lane, more) && can_change(lane, a, count))
        for (int64_t at = 0; at < count; at++)
            a.list->items[a.list->length++] = item_at(more, at);
    return none;
}

static inline value insert(lane *lane, value a, value index, value added) {
    if (!is_integer(index) || !spend(lane, length_of(a) / 4) || !can_change(lane, a, 1))
        return raised(lane);
    int64_t at = bound_of(index, 0, a.list->length, 0);
    value *place = a.list->items + at;
    memmove(place + 1, place, (size_t)(a.list->length++ - at) * sizeof *place);
    *place = as_item(lane, added);
    return none;
}

static inline value store(lane *lane, value a, value index, value stored) {
    int64_t at = place_of(lane, a, index);
    if (can_change(lane, a, 0))
        a.list->items[at] = as_item(lane, stored);
    return none;
}

static inline value pop(lane *lane, value a, value index) {
    int64_t at = place_of(lane, a, index.type == DV_ABSENT ? integer(-1) : index);
    if (!spend(lane, (length_of(a) - at) / 4) || !can_change(lane, a, 0))
        return none;
    value *place = a.list->items + at, taken = *place;
    memmove(place, place + 1, (size_t)(--a.list->length - at) * sizeof *place);
    return taken;
}

static inline value discard(lane *lane, value a, value index) {
    pop(lane, a, index);
    return none;
}

/* Gives a list the items of a new one. */
static inline value refill(lane *lane, value a, value fresh) {
    if (can_change(lane, a, 0))
        *a.list = *fresh.list;
    return none;
}

static DV_INLINE value add_in_place(lane *lane, value a, value b) {
    if (DV_USUALLY(a.type != DV_LIST))
        return add(lane, a, b);
    extend(lane, a, b);
    return a;
}

static inline value multiply_in_place(lane *lane, value a, value b) {
    value product = multiply(lane, a, b);
    if (DV_USUALLY(a.type != DV_LIST))
        return product;
    refill(lane, a, product);
    return a;
}
