/* Comparisons, and what strings, lists and ranges have in common. */
#pragma once
#include "derivo_plugins/synthesis/text.h"

static __attribute__((noinline)) bool are_equal_slowly(lane *lane, value a, value b);

static DV_INLINE bool are_equal(lane *lane, value a, value b) {
    if (DV_USUALLY(are_integers(a, b)))
        return a.integer == b.integer;
    if (are_strings(a, b) && a.length == 1 && b.length == 1)
        return *a.text == *b.text;
    if (are_strings(a, b))
        return a.length == b.length && spend(lane, a.length / 4) && occurs_at(a, b, 0);
    return are_equal_slowly(lane, a, b);
}

static bool are_equal_slowly(lane *lane, value a, value b) {
    if (is_number(a) && is_number(b))
        return real_of(lane, a) == real_of(lane, b);
    if (a.type != b.type || length_of(a) != length_of(b) || !spend(lane, length_of(a)))
        return false;
    for (int64_t at = 0; at < length_of(a); at++) /* items are never lists, so this ends */
        if (!are_equal(lane, item_at(a, at), item_at(b, at)))
            return false;
    return true;
}

static bool is_less_slowly(lane *lane, value a, value b) {
    if (a.type != b.type || (a.type != DV_STR && a.type != DV_LIST))
        return real_of(lane, a) < real_of(lane, b);
    int64_t shared = length_of(a) < length_of(b) ? length_of(a) : length_of(b), at = 0;
    while (at < shared && spend(lane, 1) && are_equal(lane, item_at(a, at), item_at(b, at)))
        at++;
    if (at == shared)
        return length_of(a) < length_of(b);
    if (a.type == DV_STR)
        return a.text[at] < b.text[at];
    return is_less_slowly(lane, item_at(a, at), item_at(b, at));
}

/* No value is NaN, so the other three orders follow from this one. */
static DV_INLINE bool is_less(lane *lane, value a, value b) {
    if (DV_USUALLY(are_integers(a, b)))
        return a.integer < b.integer;
    if (a.type == DV_FLOAT && b.type == DV_FLOAT)
        return a.real < b.real;
    return is_less_slowly(lane, a, b);
}

/* Pays for one pass over a sequence. */
static inline bool can_visit(lane *lane, value sequence) {
    if (!is_sequence(sequence))
        raised(lane);
    return spend(lane, length_of(sequence));
}

static DV_INLINE value length(lane *lane, value a) {
    return is_sequence(a) ? integer(length_of(a)) : raised(lane);
}

static inline value make_range(lane *lane, value start, value stop, value step) {
    if (stop.type == DV_ABSENT)
        stop = start, start = integer(0);
    step = step.type == DV_ABSENT ? integer(1) : step;
    if (!are_integers(start, stop) || !is_integer(step) || !step.integer)
        return raised(lane);
    bool rises = step.integer > 0;
    value span = rises ? subtract(lane, stop, start) : subtract(lane, start, stop);
    value stride = absolute(lane, step);
    int64_t *range = allocate(lane, 2 * sizeof *range);
    if (!range)
        return none;
    int64_t count = span.integer > 0 ? (span.integer - 1) / stride.integer + 1 : 0;
    if (count > MAX_LENGTH)
        return unheld(lane);
    range[0] = start.integer, range[1] = step.integer;
    return (value){.type = DV_RANGE, .length = (uint32_t)count, .range = range};
}

/* Where an index points, or -1 if that raises. */
static DV_INLINE int64_t place_of(lane *lane, value sequence, value index) {
    if (is_sequence(sequence) && is_integer(index)) {
        int64_t count = length_of(sequence), at = index.integer + (index.integer < 0 ? count : 0);
        if (at >= 0 && at < count)
            return at;
    }
    raised(lane);
    return -1;
}

static DV_INLINE value item(lane *lane, value sequence, value index) {
    int64_t at = place_of(lane, sequence, index);
    return at < 0 ? none : item_at(sequence, at);
}

static inline void spell_range(value *items, value range, int64_t start, int64_t step,
                               int64_t count) {
    const int64_t first = range.range[0], stride = range.range[1];
    for (int64_t at = 0; at < count; at++)
        items[at] = integer(first + (start + at * step) * stride);
}

/* A new list of `count` items of any sequence. */
static inline value gather(lane *lane, value sequence, int64_t start, int64_t step, int64_t count) {
    value result = new_list(lane, count);
    if (result.type != DV_LIST)
        return none;
    value *items = result.list->items;
    if (sequence.type == DV_LIST && step == 1)
        memcpy(items, sequence.list->items + start, (size_t)count * sizeof *items);
    else if (sequence.type == DV_RANGE)
        spell_range(items, sequence, start, step, count);
    else
        for (int64_t at = 0; at < count; at++)
            items[at] = item_at(sequence, start + at * step);
    result.list->length = (uint32_t)count;
    return result;
}

static inline value to_list(lane *lane, value a) {
    return is_sequence(a) ? gather(lane, a, 0, 1, length_of(a)) : raised(lane);
}

static inline value reversed(lane *lane, value a) {
    return is_sequence(a) ? gather(lane, a, length_of(a) - 1, -1, length_of(a)) : raised(lane);
}

/* An end of a slice, from `low` up to `low + count`. */
static inline int64_t bound_of(value given, int64_t usual, int64_t count, int64_t low) {
    if (is_omitted(given))
        return usual;
    int64_t at = given.integer + (given.integer < 0 ? count : 0);
    return at < low ? low : at > count + low ? count + low : at;
}

static inline bool is_bound(value a) {
    return is_integer(a) || is_omitted(a);
}

static inline value slice(lane *lane, value a, value from, value to, value by) {
    int64_t step = is_integer(by) ? by.integer : 1;
    if (!is_sequence(a) || !is_bound(from) || !is_bound(to) || !is_bound(by) || !step)
        return raised(lane);
    if (a.type == DV_RANGE || step == INT64_MIN)
        return unheld(lane);
    int64_t whole = length_of(a), low = step > 0 ? 0 : -1;
    int64_t start = bound_of(from, step > 0 ? 0 : whole - 1, whole, low);
    int64_t stop = bound_of(to, step > 0 ? whole : -1, whole, low);
    int64_t span = step > 0 ? stop - start : start - stop;
    int64_t count = span <= 0 ? 0 : llabs(step) == 1 ? span : (span - 1) / llabs(step) + 1;
    if (a.type == DV_LIST)
        return gather(lane, a, start, step, count);
    if (step == 1)
        return string(a.text + start, count);
    uint32_t *text = new_text(lane, count);
    for (int64_t at = 0; text && at < count; at++)
        text[at] = a.text[start + at * step];
    return text ? string(text, count) : none;
}

/* `times` copies of the first, and then the second. They are both strings or both lists. */
static value concatenate(lane *lane, value a, int64_t times, value b) {
    int64_t each = length_of(a), total = each * times + length_of(b);
    if (a.type == DV_STR) {
        uint32_t *text = new_text(lane, total), *tail = text;
        if (!text)
            return none;
        for (int64_t copy = 0; each && copy < times; copy++)
            tail = put_text(tail, a.text, each);
        put_text(tail, b.text, b.length);
        return string(text, total);
    }
    value result = new_list(lane, total);
    if (result.type != DV_LIST)
        return none;
    value *tail = result.list->items;
    for (int64_t copy = 0; each && copy < times; copy++, tail += each)
        memcpy(tail, a.list->items, (size_t)each * sizeof *tail);
    memcpy(tail, b.list->items, b.list->length * sizeof *tail);
    result.list->length = (uint32_t)total;
    return result;
}

static inline bool can_concatenate(value a) {
    return a.type == DV_STR || a.type == DV_LIST;
}

static DV_INLINE value add(lane *lane, value a, value b) {
    if (DV_USUALLY(is_number(a)))
        return add_numbers(lane, a, b);
    if (are_strings(a, b)) {
        uint32_t *text = new_text(lane, (int64_t)a.length + b.length);
        if (!text)
            return none;
        put_text(put_text(text, a.text, a.length), b.text, b.length);
        return string(text, (int64_t)a.length + b.length);
    }
    return a.type == b.type && can_concatenate(a) ? concatenate(lane, a, 1, b) : raised(lane);
}

static value repeat(lane *lane, value a, value times) {
    if (!can_concatenate(a) || !is_integer(times))
        return raised(lane);
    if (times.integer > MAX_LENGTH)
        return unheld(lane);
    value empty = a.type == DV_STR ? string(no_text, 0) : new_list(lane, 0);
    return times.integer > 0 && is_running(lane) ? concatenate(lane, a, times.integer, empty)
                                                 : empty;
}

static DV_INLINE value multiply(lane *lane, value a, value b) {
    if (DV_USUALLY(is_number(a) && is_number(b)))
        return multiply_numbers(lane, a, b);
    return is_number(a) ? repeat(lane, b, a) : repeat(lane, a, b);
}

/* The first place of an item, or of a substring, or else -1. */
static inline int64_t search(lane *lane, value whole, value part) {
    if (whole.type == DV_STR)
        return can_search(lane, whole, part) ? find_from(whole, part, 0) : -1;
    if (can_visit(lane, whole))
        for (int64_t at = 0, count = length_of(whole); at < count; at++)
            if (are_equal(lane, item_at(whole, at), part))
                return at;
    return -1;
}

static inline value index_of(lane *lane, value whole, value part) {
    int64_t at = search(lane, whole, part);
    return at < 0 ? raised(lane) : integer(at);
}

static inline value count_of(lane *lane, value whole, value part) {
    if (whole.type == DV_STR)
        return can_search(lane, whole, part) ? integer(occurrences(whole, part)) : none;
    int64_t found = 0;
    if (can_visit(lane, whole))
        for (int64_t at = 0, count = length_of(whole); at < count; at++)
            found += are_equal(lane, item_at(whole, at), part);
    return integer(found);
}

/* Of two equal values, min and max both give the first. */
static DV_INLINE value extreme_of_two(lane *lane, value a, value b, bool greatest) {
    if (DV_USUALLY(a.type == DV_INT && b.type == DV_INT)) /* needs no branch on the values */
        return integer((a.integer < b.integer) == greatest ? b.integer : a.integer);
    return (greatest ? is_less(lane, a, b) : is_less(lane, b, a)) ? b : a;
}

static DV_INLINE value extreme_character(value a, bool greatest) {
    const uint32_t *best = a.text;
    for (uint32_t at = 1, code = *best; at < a.length; at++) {
        bool beats = greatest ? a.text[at] > code : a.text[at] < code;
        best = beats ? a.text + at : best, code = beats ? a.text[at] : code;
    }
    return string(best, 1);
}

static DV_INLINE value extreme(lane *lane, value a, value b, bool greatest) {
    if (b.type != DV_ABSENT)
        return extreme_of_two(lane, a, b, greatest);
    if (!can_visit(lane, a) || !length_of(a))
        return raised(lane);
    if (a.type == DV_RANGE)
        return item_at(a, (a.range[1] > 0) == greatest ? a.length - 1 : 0);
    if (a.type == DV_STR)
        return spend(lane, a.length - 1) ? extreme_character(a, greatest) : none;
    value best = item_at(a, 0);
    for (int64_t at = 1, count = length_of(a); at < count; at++)
        best = extreme_of_two(lane, best, a.list->items[at], greatest);
    return best;
}

/* Neumaier's sum of the items from `first` on. Versions of Python differ on integers among them. */
static value compensated_sum(lane *lane, double total, value a, int64_t first) {
    double lost = 0;
    for (int64_t at = first; at < length_of(a); at++) {
        value term = item_at(a, at);
        if (term.type != DV_FLOAT)
            return unheld(lane);
        double next = total + term.real;
        lost +=
            fabs(total) >= fabs(term.real) ? total - next + term.real : term.real - next + total;
        total = next;
    }
    return real(lane, total + lost);
}

static inline value sum(lane *lane, value a) {
    if (!can_visit(lane, a))
        return none;
    int64_t count = length_of(a), at = 0, whole = 0;
    for (int64_t next; a.type == DV_LIST && at < count && is_integer(a.list->items[at]) &&
                       !__builtin_add_overflow(whole, a.list->items[at].integer, &next);
         at++)
        whole = next;
    value total = integer(whole);
    for (; at < count; at++) {
        if (total.type == DV_FLOAT && lane->heap->compensates_sums)
            return compensated_sum(lane, total.real, a, at);
        total = add_numbers(lane, total, item_at(a, at));
    }
    return total;
}

/* Whether some item has that truth. */
static inline bool has_truth(lane *lane, value a, bool truth) {
    if (can_visit(lane, a))
        for (int64_t at = 0; at < length_of(a); at++)
            if (is_true(item_at(a, at)) == truth)
                return true;
    return false;
}

/* A merge sort, which is stable as Python's is. */
static inline value sorted(lane *lane, value a) {
    value result = to_list(lane, a);
    int64_t count = length_of(result);
    value *spare = allocate(lane, count * (int64_t)sizeof *spare);
    for (int64_t run = 1; run < count && spend(lane, count); run *= 2) {
        value *items = result.list->items;
        for (int64_t start = 0; start < count; start += 2 * run) {
            int64_t middle = start + run < count ? start + run : count;
            int64_t end = middle + run < count ? middle + run : count;
            for (int64_t to = start, left = start, right = middle; to < end; to++) {
                bool takes_right =
                    right < end && (left == middle || is_less(lane, items[right], items[left]));
                spare[to] = items[takes_right ? right : left];
                right += takes_right, left += !takes_right;
            }
        }
        result.list->items = spare, spare = items;
    }
    return result;
}
