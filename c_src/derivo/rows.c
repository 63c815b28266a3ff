#include "derivo/gather.h"

dv_rows *dv_rows_new(int64_t width, bool shaped) {
    return dv_new_rows(width, shaped);
}

void dv_rows_free(dv_rows *rows) {
    dv_free_rows(rows);
}

dv_status dv_rows_extend(dv_rows *out, const dv_rows *source, int64_t start, int64_t stop) {
    if (start < 0 || start > stop || stop > source->count)
        return DV_BAD_INDEX;
    return dv_extend(out, source, start, stop);
}

dv_status dv_rows_gather(dv_rows *out, const dv_rows *first, const dv_rows *second,
                         const int64_t *indices, int64_t count) {
    return dv_gather(out, first, second, indices, count);
}

void dv_rows_differ(const dv_rows *first, const dv_rows *second, bool *differ) {
    for (int64_t index = 0; index < first->count; index++) {
        dv_row one = dv_row_at(first, index), other = dv_row_at(second, index);
        differ[index] = one.length != other.length ||
                        memcmp(one.values, other.values, (size_t)(one.length * one.width)) != 0;
    }
}
