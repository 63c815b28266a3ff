#include "derivo/kernels.h"

static uint32_t larger(uint32_t first, uint32_t second) {
    return first > second ? first : second;
}

void dv_complete_grammar(dv_grammar *grammar, dv_wording *wordings) {
    grammar->wordings = wordings;
    grammar->max_text_length = grammar->range_count ? grammar->ranges->production.text_length : 0;
    for (uint32_t place = 0; place <= grammar->listed; place++) {
        const dv_production *each = place ? &grammar->productions[place - 1] : &grammar->root;
        const dv_piece *pieces = grammar->pieces + each->pieces;
        bool drops_last = !each->arity || !(pieces->length & INT32_MAX);
        wordings[place] = (dv_wording){pieces[each->arity], each->pieces + drops_last,
                                       (int32_t)each->arity - drops_last};
        grammar->max_arity = larger(grammar->max_arity, each->arity);
        grammar->max_text_length = larger(grammar->max_text_length, each->text_length);
        for (uint32_t at = 0; at <= each->arity; at++)
            grammar->max_piece_length =
                larger(grammar->max_piece_length, pieces[at].length & INT32_MAX);
    }
}
