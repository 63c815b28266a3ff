/* From derivations to text. */
#include "derivo/decimal.h"
#include "derivo/indentation.h"
#include "derivo/walk.h"

/* Text and rows are both padded, so a short piece is copied in one move. The narrower that is,
 * the less often it straddles two lines of the processor's cache. */
static DV_INLINE char *put_piece(char *cursor, const char *text, dv_piece piece, bool tiny) {
    enum { TINY = 4, SHORT = 16 };
    size_t length = piece.length & INT32_MAX;
    if (tiny)
        memcpy(cursor, text + piece.start, TINY);
    else if (DV_USUALLY(length <= SHORT))
        memcpy(cursor, text + piece.start, SHORT);
    else
        memcpy(cursor, text + piece.start, length);
    return cursor + length;
}

static DV_INLINE dv_piece *defer(dv_piece *top, const dv_piece *pieces, const dv_wording *of) {
    enum { USUAL = 4 };
    memcpy(top, pieces + of->start, USUAL * sizeof *top);
    if (!DV_USUALLY(of->count <= USUAL))
        memcpy(top, pieces + of->start, (size_t)of->count * sizeof *top);
    return top + of->count;
}

static char *put_number(char *cursor, const dv_grammar *grammar, uint32_t number) {
    const dv_range *range = dv_range_at(grammar, number);
    int64_t value = range->low + (number - grammar->rules[range->production.rule].first);
    char digits[32], *end = digits + sizeof digits;
    char *first = dv_put_decimal(end, value, range->decimals);
    return (char *)memcpy(cursor, first, (size_t)(end - first)) + (end - first);
}

/* `deferred` has room for a piece for each node, and five more. Returns the end of the text. */
static DV_INLINE char *put_derivation(char *cursor, const dv_grammar *tables, dv_row derivation,
                                      dv_piece *deferred, bool tiny) {
    const dv_grammar grammar = *tables; /* a copy, whose fields stay in registers */
    *deferred++ = (dv_piece){0, 0};
    cursor = put_piece(cursor, grammar.text, grammar.wordings->first, tiny);
    if (grammar.root.arity)
        deferred = defer(deferred, grammar.pieces, grammar.wordings);
    for (int64_t node = 0; node < derivation.length; node++) {
        uint32_t number = dv_get(derivation, node);
        if (DV_USUALLY(number < grammar.listed)) {
            const dv_wording *wording = grammar.wordings + 1 + number;
            cursor = put_piece(cursor, grammar.text, wording->first, tiny);
            if (wording->count >= 0) {
                deferred = defer(deferred, grammar.pieces, wording);
                continue;
            }
        } else {
            cursor = put_number(cursor, tables, number);
        }
        dv_piece piece;
        do
            cursor = put_piece(cursor, grammar.text, piece = *--deferred, tiny);
        while (piece.length < 0);
    }
    return cursor;
}

static __attribute__((noinline)) char *put_row(char *cursor, const dv_grammar *grammar, dv_row row,
                                               dv_piece *deferred) {
    if (row.width == 1 && grammar->max_piece_length <= 4)
        return put_derivation(cursor, grammar, row, deferred, true);
    return DV_FOR_EACH_WIDTH(row, put_derivation(cursor, grammar, row, deferred, false));
}

/* At least the length of the text, and exactly that if it holds no number from a range. */
static int64_t text_length(const dv_grammar *grammar, dv_row derivation) {
    int64_t length = grammar->root.text_length;
    for (int64_t node = 0; node < derivation.length; node++)
        length += dv_production_at(grammar, dv_get(derivation, node))->text_length;
    return length;
}

static dv_status write_row(dv_rows *out, const dv_grammar *grammar, const dv_rows *derivations,
                           int64_t index, dv_piece *deferred) {
    dv_row derivation = dv_row_at(derivations, index);
    int64_t length = (derivation.length + 1) * grammar->max_text_length;
    if (length > 1 << 16 && (length = text_length(grammar, derivation)) >= DV_MAX_TEXT)
        return DV_TEXT_TOO_LONG;
    DV_TRY(dv_reserve(out, 1, length + 1));
    char *start = (char *)dv_tail(out), *end = start;
    if (derivations->shapes[index].height)
        end = put_row(start, grammar, derivation, deferred);
    length = end - start;
    if (grammar->indented)
        DV_TRY(indent(out, &length));
    dv_tail(out)[length] = 0;
    dv_commit(out, length + 1);
    return DV_OK;
}

dv_status dv_write(dv_rows *out, const dv_grammar *grammar, const dv_rows *derivations,
                   const int64_t *indices, int64_t count) {
    int64_t longest = 0, total = 0;
    for (int64_t at = 0; at < count; at++) {
        if (indices[at] < 0 || indices[at] >= derivations->count)
            return DV_BAD_INDEX;
        int64_t length = dv_row_at(derivations, indices[at]).length;
        longest = length > longest ? length : longest;
        total += length;
    }
    DV_TRY(dv_reserve(out, count, 4 * total + count));
    dv_piece *deferred = malloc((size_t)(longest + 5) * sizeof *deferred);
    dv_status status = deferred ? DV_OK : DV_NO_MEMORY;
    for (int64_t at = 0; at < count && status == DV_OK; at++)
        status = write_row(out, grammar, derivations, indices[at], deferred);
    free(deferred);
    return status;
}
