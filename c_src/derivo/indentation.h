/* PonyGE2's marks: {: starts a line one level deeper, and :} one level shallower. */
#pragma once
#include "derivo/rows.h"

enum { INDENT = 2 };

/* Appends a line to the `length` bytes of the unfinished row, unless it is blank. */
static inline dv_status put_line(dv_rows *out, int64_t *length, const char *line, const char *end,
                                 int64_t level) {
    if (line + strspn(line, " \t\r") >= end)
        return DV_OK;
    int64_t margin = level > 0 ? level * INDENT : 0, start = *length + (*length > 0);
    if (start + margin + (end - line) >= DV_MAX_TEXT)
        return DV_TEXT_TOO_LONG;
    DV_TRY(dv_reserve(out, 1, start + margin + (end - line) + 1));
    char *text = (char *)dv_tail(out);
    text[*length] = '\n';
    memset(text + start, ' ', (size_t)margin);
    memcpy(text + start + margin, line, (size_t)(end - line));
    *length = start + margin + (end - line);
    return DV_OK;
}

/* A plain line break is not indented. */
static inline dv_status put_indented(dv_rows *out, int64_t *length, const char *marked) {
    int64_t level = 0, line_level = 0;
    for (const char *line = marked, *at = marked;; at++) {
        int step = at[0] == '{' && at[1] == ':' ? 1 : at[0] == ':' && at[1] == '}' ? -1 : 0;
        if (!step && *at && *at != '\n')
            continue;
        DV_TRY(put_line(out, length, line, at, line_level));
        if (!*at)
            return DV_OK;
        level += step;
        line_level = step ? level : 0;
        at += step != 0;
        line = at + 1;
    }
}

static inline bool is_mark(const char *at, const char *end, const char *mark) {
    return end - at >= 2 && at[0] == mark[0] && at[1] == mark[1];
}

/* As in PonyGE2's progsys grammars, where a block opens with a colon, a mark and a line break. */
static inline bool opens_block_at_line_end(const char *marked) {
    for (const char *at = marked; (at = strstr(at, ":{:\n")); at++)
        if (at > marked && at[-1] != '{')
            return true;
    return false;
}

/* For those: a line keeps the level, and marks count only at its ends, so never in a string. */
static inline dv_status put_lines(dv_rows *out, int64_t *length, const char *marked) {
    int64_t level = 0;
    for (const char *line = marked, *next; *line; line = next + (*next != 0)) {
        const char *end = next = line + strcspn(line, "\n");
        bool continues = line - marked >= 2 && line[-2] == '\\';
        while (!continues && is_mark(line, end, ":}"))
            line += 2, level--;
        bool opens = end - line >= 2 && is_mark(end - 2, end, "{:");
        DV_TRY(put_line(out, length, line, end - 2 * opens, continues ? 0 : level));
        level += opens;
    }
    return DV_OK;
}

/* A program of theirs without a block: whole lines, where a string may hold half a pair of marks.
 */
static inline bool has_no_block(const char *marked, int64_t length) {
    return length && marked[length - 1] == '\n' && strchr(marked, '\'') &&
           !(strstr(marked, "{:") && strstr(marked, ":}"));
}

/* Rewrites the `length` bytes of the unfinished row. */
static inline dv_status indent(dv_rows *out, int64_t *length) {
    char *marked = calloc((size_t)*length + 1, 1);
    if (!marked)
        return DV_NO_MEMORY;
    memcpy(marked, dv_tail(out), (size_t)*length);
    bool by_lines = opens_block_at_line_end(marked) || has_no_block(marked, *length);
    *length = 0;
    dv_status status = (by_lines ? put_lines : put_indented)(out, length, marked);
    free(marked);
    return status;
}
