/* Python's strings. The classes and cases of characters are known for ASCII alone. */
#pragma once
#include "derivo/decimal.h"
#include "derivo_plugins/synthesis/numbers.h"

enum { LAST_ASCII = 127, LAST_CODE_POINT = 0x10ffff, CASE_BIT = 'a' - 'A' };

static inline bool are_strings(value a, value b) {
    return a.type == DV_STR && b.type == DV_STR;
}

static inline bool is_space(uint32_t c) {
    if (c <= LAST_ASCII)
        return (c - '\t' < 5) | (c - 0x1c < 5); /* up to \r, and up to the blank */
    return c == 0x85 || c == 0xa0 || c == 0x1680 || (c >= 0x2000 && c <= 0x200a) || c == 0x2028 ||
           c == 0x2029 || c == 0x202f || c == 0x205f || c == 0x3000;
}

static inline bool is_upper(uint32_t c) {
    return c - 'A' < 26;
}

static inline bool is_lower(uint32_t c) {
    return c - 'a' < 26;
}

/* Into the latest allocation, past whose end the heap is free. A short text takes moves of a
 * fixed size, since the processor could not predict a branch on its exact length. */
static inline uint32_t *put_text(uint32_t *tail, const uint32_t *text, int64_t length) {
    if (DV_USUALLY(length <= SHORT_TEXT)) {
        enum { HALF = SHORT_TEXT / 2 };
        uint32_t head[HALF], rest[HALF];
        memcpy(head, text, sizeof head), memcpy(rest, text + HALF, sizeof rest);
        memcpy(tail, head, sizeof head), memcpy(tail + HALF, rest, sizeof rest);
    } else {
        memcpy(tail, text, (size_t)length * sizeof *text);
    }
    return tail + length;
}

static inline value from_ascii(lane *lane, const char *start, int64_t length) {
    uint32_t *text = new_text(lane, length);
    for (int64_t at = 0; text && at < length; at++)
        text[at] = (uint8_t)start[at];
    return text ? string(text, length) : none;
}

/* Pays for the worst that a search for `part` can take. */
static inline bool can_search(lane *lane, value whole, value part) {
    if (!are_strings(whole, part))
        raised(lane);
    return spend(lane, (int64_t)whole.length * (1 + part.length / 8) / 4);
}

static inline bool occurs_at(value whole, value part, int64_t at) {
    return same_text(whole.text + at, part.text, part.length);
}

/* The first place of `part` from `start` on, or -1. */
static inline int64_t find_from(value whole, value part, int64_t start) {
    for (int64_t at = start; at + part.length <= whole.length; at++)
        if (!part.length || (whole.text[at] == *part.text && occurs_at(whole, part, at)))
            return at;
    return -1;
}

static inline int64_t occurrences(value whole, value part) {
    int64_t count = 0;
    if (part.length == 0)
        return whole.length + 1;
    if (part.length == 1) /* the usual case, without a branch that could be mispredicted */
        for (int64_t at = 0; at < whole.length; at++)
            count += whole.text[at] == *part.text;
    else
        for (int64_t at = 0; (at = find_from(whole, part, at)) >= 0; at += part.length)
            count++;
    return count;
}

static inline value find(lane *lane, value whole, value part) {
    return can_search(lane, whole, part) ? integer(find_from(whole, part, 0)) : none;
}

static inline value find_last(lane *lane, value whole, value part) {
    if (!can_search(lane, whole, part))
        return none;
    int64_t at = (int64_t)whole.length - part.length;
    while (at >= 0 && !occurs_at(whole, part, at))
        at--;
    return integer(at < 0 ? -1 : at);
}

static inline value has_affix(lane *lane, value whole, value part, bool at_end) {
    if (!are_strings(whole, part))
        return raised(lane);
    int64_t spare = (int64_t)whole.length - part.length;
    return boolean(spare >= 0 && spend(lane, part.length / 4) &&
                   occurs_at(whole, part, at_end ? spare : 0));
}

static inline value replace(lane *lane, value whole, value old, value new) {
    if (new.type != DV_STR || !can_search(lane, whole, old))
        return raised(lane);
    int64_t count = occurrences(whole, old);
    if (!count)
        return whole;
    int64_t length = whole.length + count * ((int64_t)new.length - old.length), from = 0;
    uint32_t *text = new_text(lane, length), *tail = text;
    if (!text)
        return none;
    for (int64_t done = 0; done < count; done++) {
        int64_t at = old.length ? find_from(whole, old, from) : done;
        tail = put_text(put_text(tail, whole.text + from, at - from), new.text, new.length);
        from = at + old.length;
    }
    put_text(tail, whole.text + from, whole.length - from);
    return string(text, length);
}

static inline value split_at_spaces(lane *lane, value whole) {
    value words = new_list(lane, (whole.length + 1) / 2);
    if (words.type != DV_LIST)
        return none;
    /* Every character rewrites the word under way, which counts once a space has ended it. That
     * spares the branches that the processor could not predict. */
    value *items = words.list->items;
    uint32_t count = 0, start = 0;
    for (uint32_t at = 0; at < whole.length; at++) {
        bool ends = is_space(whole.text[at]);
        if (count < words.list->room)
            items[count] = string(whole.text + start, at - start + !ends);
        count += ends & (at > start);
        start = ends ? at + 1 : start;
    }
    words.list->length = count + (start < whole.length);
    return words;
}

static inline value split(lane *lane, value whole, value separator) {
    if (whole.type == DV_STR && is_omitted(separator))
        return split_at_spaces(lane, whole);
    if (!can_search(lane, whole, separator) || !separator.length)
        return raised(lane);
    int64_t count = occurrences(whole, separator);
    value parts = new_list(lane, count + 1);
    for (int64_t done = 0, from = 0; parts.type == DV_LIST && done <= count; done++) {
        int64_t at = done < count ? find_from(whole, separator, from) : whole.length;
        parts.list->items[parts.list->length++] = string(whole.text + from, at - from);
        from = at + separator.length;
    }
    return parts;
}

static inline bool is_stripped(const uint32_t *character, value set) {
    if (is_omitted(set))
        return is_space(*character);
    uint32_t at = 0;
    while (at < set.length && set.text[at] != *character)
        at++;
    return at < set.length;
}

static inline value strip(lane *lane, value whole, value set, dv_python_op op) {
    if (whole.type != DV_STR || !(is_omitted(set) || set.type == DV_STR))
        return raised(lane);
    const uint32_t *start = whole.text, *end = start + whole.length;
    int64_t cost = 1 + set.length / 4;
    while (op != PY_RSTRIP && start < end && spend(lane, cost) && is_stripped(start, set))
        start++;
    while (op != PY_LSTRIP && start < end && spend(lane, cost) && is_stripped(end - 1, set))
        end--;
    return string(start, end - start);
}

static DV_INLINE value join_parts(lane *lane, value separator, value parts) {
    int64_t count = length_of(parts), length = count ? (count - 1) * separator.length : 0;
    bool are_all_strings = true;
    for (int64_t at = 0; at < count; at++) {
        are_all_strings &= item_at(parts, at).type == DV_STR;
        length += item_at(parts, at).length;
    }
    uint32_t *text = are_all_strings ? new_text(lane, length) : NULL, *tail = text;
    if (!text)
        return raised(lane);
    for (int64_t at = 0; at < count; at++) {
        const value part = item_at(parts, at);
        if (at && separator.length)
            tail = put_text(tail, separator.text, separator.length);
        if (length == count && part.length == 1) /* as most often, each part is one character */
            *tail++ = *part.text;
        else
            tail = put_text(tail, part.text, part.length);
    }
    return string(text, length);
}

static inline value join(lane *lane, value separator, value parts) {
    if (separator.type != DV_STR || !is_sequence(parts) || !spend(lane, length_of(parts)))
        return raised(lane);
    if (parts.type != DV_LIST)
        return join_parts(lane, separator, parts);
    dv_list own = *parts.list; /* a copy, so that its fields stay in registers */
    return join_parts(lane, separator, (value){.type = DV_LIST, .list = &own});
}

static DV_INLINE value recase(lane *lane, value a, dv_python_op op) {
    if (a.type != DV_STR)
        return raised(lane);
    uint32_t *text = new_text(lane, a.length), bits = 0;
    for (int64_t at = 0; text && at < a.length; at++) {
        uint32_t c = a.text[at];
        bool upper = op == PY_SWAPCASE     ? is_lower(c)
                     : op == PY_CAPITALIZE ? at == 0
                     : op == PY_TITLE      ? at == 0 || !is_lower(a.text[at - 1] | CASE_BIT)
                                           : op == PY_UPPER;
        text[at] = c ^ (uint32_t)(upper ? is_lower(c) : is_upper(c)) * CASE_BIT;
        bits |= c;
    }
    return bits > LAST_ASCII ? unheld(lane) : text ? string(text, a.length) : none;
}

static DV_INLINE value classify(lane *lane, value a, dv_python_op op) {
    if (a.type != DV_STR || !spend(lane, a.length / 2))
        return raised(lane);
    uint32_t uppers = 0, lowers = 0, digits = 0, spaces = 0, bits = 0;
    for (int64_t at = 0; at < a.length; at++) {
        uint32_t c = a.text[at];
        uppers += is_upper(c), lowers += is_lower(c), digits += c - '0' < 10;
        spaces += is_space(c), bits |= c;
    }
    if (bits > LAST_ASCII && op != PY_ISSPACE)
        return unheld(lane);
    if (op == PY_ISUPPER || op == PY_ISLOWER)
        return boolean(op == PY_ISUPPER ? uppers && !lowers : lowers && !uppers);
    uint32_t members = op == PY_ISSPACE   ? spaces
                       : op == PY_ISDIGIT ? digits
                                          : uppers + lowers + (op == PY_ISALNUM ? digits : 0);
    return boolean(members && members == a.length);
}

static inline value code_of(lane *lane, value a) {
    return a.type == DV_STR && a.length == 1 ? integer(*a.text) : raised(lane);
}

static inline value character(lane *lane, value code) {
    if (!is_integer(code) || code.integer < 0 || code.integer > LAST_CODE_POINT)
        return raised(lane);
    uint32_t *text = new_text(lane, 1);
    if (!text)
        return none;
    *text = (uint32_t)code.integer;
    return string(text, 1);
}

static inline value to_string(lane *lane, value a) {
    if (a.type == DV_STR)
        return a;
    if (a.type == DV_BOOL)
        return a.integer ? from_ascii(lane, "True", 4) : from_ascii(lane, "False", 5);
    if (a.type != DV_INT || a.integer == INT64_MIN)
        return unheld(lane);
    char digits[24], *end = digits + sizeof digits, *start = dv_put_decimal(end, a.integer, 0);
    return from_ascii(lane, start, end - start);
}

static inline value read_integer(lane *lane, value a) {
    if (!spend(lane, a.length))
        return none;
    for (int64_t at = 0; at < a.length; at++) /* int() has rules of its own for these */
        if (a.text[at] > LAST_ASCII || a.text[at] == '_' || a.text[at] - 0x1c < 4)
            return unheld(lane);
    a = strip(lane, a, none, PY_STRIP);
    bool negative = a.length && *a.text == '-';
    int64_t first = negative || (a.length && *a.text == '+'), number = 0;
    for (int64_t at = first; at < a.length; at++)
        if (a.text[at] - '0' >= 10)
            return raised(lane);
    if (a.length - first > 18)
        return unheld(lane);
    for (int64_t at = first; at < a.length; at++)
        number = number * 10 + (a.text[at] - '0');
    return first == a.length ? raised(lane) : integer(negative ? -number : number);
}

static inline value to_integer(lane *lane, value a) {
    return a.type == DV_STR ? read_integer(lane, a) : to_whole(lane, a, trunc);
}

static inline value to_real(lane *lane, value a) {
    return a.type == DV_STR ? unheld(lane) : real(lane, real_of(lane, a));
}
