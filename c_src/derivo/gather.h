/* Picking rows by index. */
#pragma once
#include "derivo/rows.h"

/* Survivors of two populations mostly keep their order, so neighbours move in one copy. */
static inline dv_status dv_gather_runs(dv_rows *out, const dv_rows *first, const dv_rows *second,
                                       const int64_t *indices, int64_t count) {
    for (int64_t at = 0, run; at < count; at += run) {
        bool in_first = indices[at] < first->count;
        const dv_rows *source = in_first ? first : second;
        int64_t start = indices[at] - (in_first ? 0 : first->count);
        for (run = 1; at + run < count && start + run < source->count; run++)
            if (indices[at + run] != indices[at] + run)
                break;
        DV_TRY(dv_extend(out, source, start, start + run));
    }
    return DV_OK;
}

static inline void dv_gather_singly(dv_rows *out, dv_rows source, const int64_t *indices,
                                    int64_t count) {
    uint8_t *tail = dv_tail(out);
    int64_t *ends = out->offsets + out->count, end = *ends;
    for (int64_t at = 0; at < count; at++) {
        dv_row row = dv_row_at(&source, indices[at]);
        tail = dv_put(tail, row);
        *++ends = end += row.length;
    }
    for (int64_t at = 0; source.shapes && at < count; at++)
        out->shapes[out->count + at] = source.shapes[indices[at]];
    out->count += count;
}

/* Appends the rows that the indices name; those of `second`, if any, follow those of `first`. */
static inline dv_status dv_gather(dv_rows *out, const dv_rows *first, const dv_rows *second,
                                  const int64_t *indices, int64_t count) {
    int64_t available = first->count + (second ? second->count : 0), length = 0;
    for (int64_t at = 0; at < count; at++) {
        int64_t index = indices[at];
        if (index < 0 || index >= available)
            return DV_BAD_INDEX;
        length += index < first->count ? dv_row_at(first, index).length
                                       : dv_row_at(second, index - first->count).length;
    }
    DV_TRY(dv_reserve(out, count, length));
    if (second && second->count)
        return dv_gather_runs(out, first, second, indices, count);
    dv_gather_singly(out, *first, indices, count);
    return DV_OK;
}
