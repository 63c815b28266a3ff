/* Follows blanks and marks through an indented text, as derivo/indentation.h writes them.
 *
 * A line that stays blank is dropped, so its margin is not yet known to be part of the text. The
 * parser therefore waits at the line's head, its first visible character, while the margin is
 * written, and starts the margin again at each further line break. */
#pragma once
#include "derivo/indentation.h"
#include "derivo_plugins/toolkit/kernels.h"

enum { SPOILT = -1 };

typedef struct {
    int32_t level;
    int32_t owed; /* blanks of the margin still to write, or SPOILT if the line must stay blank */
} layout;

typedef struct {
    uint32_t head;
    int32_t margin, spaces; /* the blanks before the head, and the spaces that they start with */
} line;

static inline bool is_blank(uint32_t symbol) {
    return symbol == ' ' || symbol == '\t' || symbol == '\r';
}

static inline bool breaks_line(uint32_t symbol) {
    return symbol == '\n' || symbol == DV_OPENS || symbol == DV_CLOSES;
}

static inline line line_from(const dv_reading *reading, uint32_t start) {
    line found = {.head = start};
    for (; found.head < reading->length && is_blank(reading->text[found.head]); found.head++) {
        found.spaces += found.spaces == found.margin && reading->text[found.head] == ' ';
        found.margin++;
    }
    return found;
}

static inline layout after_break(layout before, uint32_t symbol, bool indents, line next) {
    int32_t level = before.level + (symbol == DV_OPENS) - (symbol == DV_CLOSES);
    int32_t spaces = indents && level > 0 ? level * INDENT : 0;
    return (layout){level, spaces <= next.spaces ? next.margin - spaces : SPOILT};
}

static inline layout after_blank(layout before, uint32_t symbol, const uint32_t *head) {
    bool fits = before.owed > 0 && head[-before.owed] == symbol;
    return (layout){before.level, fits ? before.owed - 1 : SPOILT};
}
