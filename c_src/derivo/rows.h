/* Reading and appending rows. */
#pragma once
#include "derivo/kernels.h"
#include "derivo/random.h"
#include "derivo/vector.h"

#include <stdlib.h>
#include <string.h>

#define DV_MAX_ROWS_BYTES ((int64_t)1 << 32)

#define DV_USUALLY(condition) __builtin_expect(!!(condition), 1)

/* Returns early from the calling function unless the call succeeds. */
#define DV_TRY(call)                                                                               \
    do {                                                                                           \
        dv_status outcome_ = (call);                                                               \
        if (outcome_ != DV_OK)                                                                     \
            return outcome_;                                                                       \
    } while (0)

static inline void dv_free_rows(dv_rows *rows) {
    if (!rows)
        return;
    free(rows->values);
    free(rows->offsets);
    free(rows->shapes);
    free(rows);
}

/* NULL if there is no memory. `shaped` rows are for derivations. */
static inline dv_rows *dv_new_rows(int64_t width, bool shaped) {
    dv_rows *rows = malloc(sizeof *rows);
    if (!rows)
        return NULL;
    *rows = (dv_rows){.values = malloc(DV_PADDING),
                      .offsets = malloc(sizeof(int64_t)),
                      .shapes = shaped ? malloc(sizeof(dv_shape)) : NULL,
                      .width = width};
    if (!rows->values || !rows->offsets || (shaped && !rows->shapes)) {
        dv_free_rows(rows);
        return NULL;
    }
    rows->offsets[0] = 0;
    return rows;
}

typedef struct {
    const uint8_t *values;
    int64_t length, width;
} dv_row;

static inline dv_row dv_row_at(const dv_rows *rows, int64_t index) {
    int64_t start = rows->offsets[index];
    return (dv_row){rows->values + start * rows->width, rows->offsets[index + 1] - start,
                    rows->width};
}

static inline int64_t dv_longest_row(const dv_rows *rows) {
    int64_t longest = 0;
    for (int64_t index = 0; index < rows->count; index++) {
        int64_t length = dv_row_at(rows, index).length;
        longest = length > longest ? length : longest;
    }
    return longest;
}

static inline dv_row dv_row_slice(dv_row row, int64_t start, int64_t stop) {
    return (dv_row){row.values + start * row.width, stop - start, row.width};
}

static inline uint32_t dv_get(dv_row row, int64_t index) {
    if (row.width == 1)
        return row.values[index];
    if (row.width == 2)
        return ((const uint16_t *)row.values)[index];
    return ((const uint32_t *)row.values)[index];
}

/* Evaluates an expression in which the compiler knows the row's width, and so never tests it. */
#define DV_FOR_EACH_WIDTH(row, expression)                                                         \
    ((row).width == 1 ? (expression) : (row).width == 2 ? (expression) : (expression))

static inline void dv_set(uint8_t *values, int64_t width, int64_t index, uint32_t value) {
    if (width == 1)
        values[index] = (uint8_t)value;
    else if (width == 2)
        ((uint16_t *)values)[index] = (uint16_t)value;
    else
        ((uint32_t *)values)[index] = value;
}

static inline bool dv_resize(void *block, int64_t bytes) {
    void *old, *resized;
    memcpy(&old, block, sizeof old);
    if (bytes > DV_MAX_ROWS_BYTES || !(resized = realloc(old, (size_t)bytes)))
        return false;
    memcpy(block, &resized, sizeof resized);
    return true;
}

/* Makes room for that many more rows and values. Pointers into the rows go stale. */
static inline dv_status dv_reserve(dv_rows *rows, int64_t more_rows, int64_t more_values) {
    int64_t needed = rows->offsets[rows->count] + more_values;
    if (needed > rows->value_room) {
        /* Small rows grow in leaps, as each move to fresh pages costs more than the work. */
        int64_t had = rows->value_room, room = needed + (had < 1 << 19 ? 4 * had : had / 2);
        if (!dv_resize(&rows->values, room * rows->width + DV_PADDING))
            return DV_NO_MEMORY;
        rows->value_room = room;
    }
    if (rows->count + more_rows > rows->row_room) {
        int64_t room = rows->count + more_rows + rows->row_room / 2;
        if (!dv_resize(&rows->offsets, (room + 1) * (int64_t)sizeof(int64_t)) ||
            (rows->shapes && !dv_resize(&rows->shapes, room * (int64_t)sizeof(dv_shape))))
            return DV_NO_MEMORY;
        rows->row_room = room;
    }
    return DV_OK;
}

/* Where the next row's values go. */
static inline uint8_t *dv_tail(const dv_rows *rows) {
    return rows->values + rows->offsets[rows->count] * rows->width;
}

/* Makes a row of the values written at the tail. */
static inline void dv_commit(dv_rows *rows, int64_t length) {
    rows->offsets[rows->count + 1] = rows->offsets[rows->count] + length;
    rows->count++;
}

/* Copies from one set of rows to the tail of another, and returns the end. Both are padded, so
 * the usual length needs no branch on its exact size, which the processor could not predict. */
static inline uint8_t *dv_put(uint8_t *tail, dv_row row) {
    size_t bytes = (size_t)(row.length * row.width);
    if (bytes <= DV_PADDING)
        memcpy(tail, row.values, DV_PADDING);
    else
        memcpy(tail, row.values, bytes);
    return tail + bytes;
}

/* Appends one row made of several parts. Their values must fit the width of `out`. */
static inline dv_status dv_append(dv_rows *out, const dv_row *parts, int part_count) {
    int64_t length = 0, width = out->width;
    for (int part = 0; part < part_count; part++)
        length += parts[part].length;
    DV_TRY(dv_reserve(out, 1, length));
    uint8_t *tail = dv_tail(out);
    for (int part = 0; part < part_count; part++) {
        dv_row row = parts[part];
        if (row.width == width)
            memcpy(tail, row.values, (size_t)(row.length * width));
        else
            for (int64_t at = 0; at < row.length; at++)
                dv_set(tail, width, at, dv_get(row, at));
        tail += row.length * width;
    }
    dv_commit(out, length);
    return DV_OK;
}

static inline dv_status dv_append_copy(dv_rows *out, const dv_rows *source, int64_t index) {
    dv_row row = dv_row_at(source, index);
    if (row.width != out->width)
        return dv_append(out, &row, 1);
    DV_TRY(dv_reserve(out, 1, row.length));
    dv_put(dv_tail(out), row);
    if (out->shapes)
        out->shapes[out->count] = source->shapes[index];
    dv_commit(out, row.length);
    return DV_OK;
}

/* Appends rows start to stop of a source of the same kind. */
static inline dv_status dv_extend(dv_rows *out, const dv_rows *source, int64_t start,
                                  int64_t stop) {
    const int64_t *offsets = source->offsets;
    int64_t length = offsets[stop] - offsets[start];
    DV_TRY(dv_reserve(out, stop - start, length));
    memcpy(dv_tail(out), source->values + offsets[start] * out->width,
           (size_t)(length * out->width));
    if (out->shapes)
        memcpy(out->shapes + out->count, source->shapes + start,
               (size_t)(stop - start) * sizeof(dv_shape));
    int64_t *ends = out->offsets + out->count, shift = *ends - offsets[start];
    for (int64_t row = start; row < stop; row++)
        *++ends = offsets[row + 1] + shift;
    out->count += stop - start;
    return DV_OK;
}

static inline void dv_clear(dv_individuals individuals) {
    individuals.genomes->count = individuals.derivations->count = 0;
}

/* The same for genomes and their derivations. */
static inline dv_status dv_extend_both(dv_individuals out, dv_individuals source, int64_t start,
                                       int64_t stop) {
    if (out.genomes != out.derivations)
        DV_TRY(dv_extend(out.genomes, source.genomes, start, stop));
    return dv_extend(out.derivations, source.derivations, start, stop);
}

/* A seed for a step's own stream, as `derivo.native.seed_from` draws it. */
static inline uint64_t dv_seed_from(dv_generator *generator) {
    return generator->next(generator->state);
}

/* Up to eight bytes of a row, from byte `at`, with zeros past its end. */
static inline uint64_t dv_word_at(dv_row row, int64_t at) {
    static const uint8_t ones[16] = {255, 255, 255, 255, 255, 255, 255, 255};
    int64_t left = row.length * row.width - at;
    uint64_t word, mask;
    memcpy(&word, row.values + at, 8);
    memcpy(&mask, ones + (left < 8 ? 8 - left : 0), 8);
    return word & mask;
}

static inline dv_hash dv_hash_word(dv_hash hash, uint64_t word) {
    uint64_t low = dv_mix(hash.low ^ word);
    return (dv_hash){low, (hash.high ^ hash.high >> 29) * 0x9e3779b97f4a7c15u + low};
}

/* 128 bits, so that equal hashes can stand for equal rows. */
static inline dv_hash dv_hash_row(dv_row row) {
    int64_t bytes = row.length * row.width;
    dv_hash hash = {((uint64_t)bytes + 1) * 0x9e3779b97f4a7c15u, (uint64_t)bytes};
    for (int64_t at = 0; at < bytes; at += 8)
        hash = dv_hash_word(hash, dv_word_at(row, at));
    return hash;
}

static inline bool dv_same_hash(dv_hash first, dv_hash second) {
    return first.low == second.low && first.high == second.high;
}
