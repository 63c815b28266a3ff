/* Whether an output is the wanted one, and if not, how far off it is. */
#pragma once
#include "derivo_plugins/synthesis/values.h"

/* For a case that does not return, or returns another type. */
#define WORST_ERROR 1e12

static inline double number_in(value a) {
    return a.type == DV_FLOAT ? a.real : (double)a.integer;
}

/* By Python's ==, but for the tolerance where a float is wanted. */
static inline bool is_right_item(value given, value wanted, double tolerance) {
    if (are_integers(given, wanted))
        return given.integer == wanted.integer;
    if (wanted.type == DV_STR)
        return given.type == DV_STR && given.length == wanted.length &&
               same_text(given.text, wanted.text, given.length);
    if (!is_number(given))
        return false;
    if (wanted.type == DV_FLOAT)
        return fabs(number_in(given) - wanted.real) <= tolerance + 1e-9 * fabs(wanted.real);
    return given.real == number_in(wanted) && fabs(given.real) < 0x1p63 &&
           (int64_t)given.real == wanted.integer;
}

static inline bool is_right(value given, value wanted, double tolerance) {
    if (wanted.type != DV_LIST)
        return is_right_item(given, wanted, tolerance);
    if (given.type != DV_LIST || given.list->length != wanted.list->length)
        return false;
    for (uint32_t at = 0; at < given.list->length; at++)
        if (!is_right_item(given.list->items[at], wanted.list->items[at], tolerance))
            return false;
    return true;
}

/* Equal items have equal keys. Others seldom do, which only makes a distance a little short. */
static inline uint8_t key_at(value sequence, int64_t at) {
    if (sequence.type == DV_STR)
        return (uint8_t)sequence.text[at];
    value item = sequence.list->items[at];
    if (item.type == DV_STR)
        return (uint8_t)(item.length ? item.text[0] + 31 * item.text[item.length - 1] + item.length
                                     : 0);
    return (uint8_t)(item.type == DV_FLOAT ? dv_mix((uint64_t)item.integer >> 28)
                                           : (uint64_t)item.integer);
}

/* Levenshtein's distance, with a column of the table in two words (Myers 1999). Longer sequences
 * are compared a word's length at a time. `places` is all zeros before and after. */
static int64_t edit_distance(value a, value b, uint64_t *places) {
    enum { WORD = 64 };
    int64_t a_length = length_of(a), b_length = length_of(b), distance = 0, start = 0;
    for (; start < a_length && start < b_length; start += WORD) {
        int64_t rows = a_length - start < WORD ? a_length - start : WORD;
        int64_t columns = b_length - start < WORD ? b_length - start : WORD;
        uint8_t keys[WORD];
        for (int64_t row = 0; row < rows; row++)
            places[keys[row] = key_at(a, start + row)] |= (uint64_t)1 << row;
        uint64_t rises = UINT64_MAX, falls = 0, used = UINT64_MAX >> (WORD - rows);
        for (int64_t at = 0; at < columns; at++) {
            uint64_t matches = places[key_at(b, start + at)] | falls;
            uint64_t level = (((matches & rises) + rises) ^ rises) | matches;
            uint64_t grows = (falls | ~(level | rises)) << 1 | 1, shrinks = (rises & level) << 1;
            rises = shrinks | ~(level | grows), falls = grows & level;
        }
        distance +=
            columns + __builtin_popcountll(rises & used) - __builtin_popcountll(falls & used);
        for (int64_t row = 0; row < rows; row++)
            places[keys[row]] = 0;
    }
    int64_t rest = (a_length > b_length ? a_length : b_length) - start;
    return distance + (rest > 0 ? rest : 0);
}

/* Above 0 for any output that is wrong. */
static inline double error_of(value given, value wanted, uint64_t *places) {
    if (is_number(given) && is_number(wanted)) {
        double gap = fabs(number_in(given) - number_in(wanted));
        return gap == 0 ? 1 : gap < WORST_ERROR / 2 ? gap : WORST_ERROR / 2;
    }
    if (given.type != wanted.type)
        return WORST_ERROR;
    int64_t distance = edit_distance(given, wanted, places);
    return distance ? (double)distance : 1;
}
