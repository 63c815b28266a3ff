/* The helper functions of PonyGE2's progsys grammars. progsys.py has them in Python. */
#pragma once
#include "derivo_plugins/synthesis/lists.h"

static inline bool can_divide_by(lane *lane, value divisor) {
    return is_integer(divisor) ? divisor.integer > 0 : real_of(lane, divisor) > 0.00001;
}

static inline value wrapped(lane *lane, value sequence, value index) {
    return modulo(lane, index, length(lane, sequence));
}

static inline value safe_item(lane *lane, value sequence, value index, value zero) {
    return is_true(sequence) ? item(lane, sequence, wrapped(lane, sequence, index)) : zero;
}

static inline value safe_store(lane *lane, value a, value index, value stored) {
    return is_true(a) ? store(lane, a, wrapped(lane, a, index), stored) : none;
}

static inline value safe_delete(lane *lane, value a, value index) {
    return is_true(a) ? discard(lane, a, wrapped(lane, a, index)) : none;
}

static inline value safe_code(lane *lane, value a) {
    if (!is_sequence(a))
        return raised(lane);
    return length_of(a) ? code_of(lane, item_at(a, 0)) : integer(' ');
}

static inline value safe_range(lane *lane, value start, value stop) {
    enum { MOST = 10000 };
    value last = add(lane, start, integer(MOST));
    return make_range(lane, start, extreme_of_two(lane, stop, last, false), absent);
}
