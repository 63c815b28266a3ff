#include "derivo_plugins/expressions/parser.h"

void dv_define(dv_language *language, const char *text, int64_t length, dv_symbol symbol) {
    dv_symbol *initial = &language->single[(uint8_t)*text];
    bool punctuation = language->characters[(uint8_t)*text] == DV_PUNCTUATION;
    symbol.key = name_key(text, length);
    symbol.stands_alone = punctuation && length == 1 && *text;
    *(length == 1 ? initial : slot_for(language, symbol.key)) = symbol;
    initial->stands_alone &= length == 1;
}

int64_t dv_scan(const dv_language *language, const char *text) {
    return scan(language, text).end - text;
}

dv_token_kind peek(const parser *parser) {
    return (dv_token_kind)scan(parser->language, parser->token.end).symbol->kind;
}

bool find_local(const parser *parser, callee *found) {
    uint64_t key = token_key(found->name);
    for (uint32_t index = parser->parameter_count; index-- > 0;) {
        if (parser->parameters[index] == key) {
            *found = (callee){found->name, NULL, DV_ARGUMENT, index, 0};
            return true;
        }
    }
    for (uint32_t index = parser->definition_count; index-- > 0;) {
        const definition *defined = &parser->definitions[index];
        if (defined->key == key) {
            *found = (callee){found->name, defined, DV_CALL, defined->root, defined->arity};
            return true;
        }
    }
    return false;
}

static bool is_word(const parser *parser, token token) {
    dv_token_kind kind = (dv_token_kind)token.symbol->kind;
    return parser->language->characters[(uint8_t)*token.start] == DV_LETTER &&
           (kind == DV_TOKEN_UNKNOWN || kind == DV_TOKEN_NAME);
}

void add_parameter(parser *parser) {
    if (!is_word(parser, parser->token))
        fail_unexpected(parser);
    else if (parser->parameter_count == DV_MAX_PARAMETERS)
        fail(parser, DV_FAULT_FUNCTIONS, parser->token);
    else
        parser->parameters[parser->parameter_count++] = token_key(parser->token);
    advance(parser);
}

/* The needs of what was parsed since node `start`; the counts begin anew. */
static dv_needs take_needs(parser *parser, uint32_t start) {
    uint64_t work = parser->count - start + parser->called;
    dv_needs needs = {parser->deepest, work < UINT32_MAX ? (uint32_t)work : UINT32_MAX};
    parser->called = parser->stack = parser->deepest = 0;
    return needs;
}

void add_definition(parser *parser, token name, uint32_t start) {
    if (!is_word(parser, name))
        fail(parser, DV_FAULT_UNEXPECTED, name);
    else if (parser->definition_count == DV_MAX_FUNCTIONS)
        fail(parser, DV_FAULT_FUNCTIONS, name);
    else
        parser->definitions[parser->definition_count++] = (definition){
            token_key(name), parser->count - 1, parser->parameter_count, take_needs(parser, start)};
    parser->parameter_count = 0;
}

dv_status dv_compile(dv_rows *programs, const dv_language *language, const dv_rows *phenotypes,
                     dv_fault *fault) {
    DV_TRY(dv_reserve(programs, phenotypes->count, phenotypes->offsets[phenotypes->count] / 2));
    *fault = (dv_fault){DV_FAULT_NONE, 0, 0, 0};
    parser parser;
    parser.language = language;
    parser.fault = fault;
    for (int64_t row = 0; row < phenotypes->count; row++) {
        dv_row text = dv_row_at(phenotypes, row);
        /* Sound text has a character for each node, but for the header and an outer sequence. */
        parser.room = (uint32_t)text.length + 4;
        DV_TRY(dv_reserve(programs, 1, parser.room + 1));
        parser.nodes = (dv_node *)dv_tail(programs);
        parser.text = (const char *)text.values;
        scan_next(&parser, parser.text);
        parser.count = 1;
        parser.nesting = parser.definition_count = parser.parameter_count = 0;
        parser.called = parser.stack = parser.deepest = 0;
        (language->lisp ? parse_lisp : parse_infix)(&parser);
        if (next_kind(&parser) != DV_TOKEN_END_OF_TEXT)
            fail_unexpected(&parser);
        if (parser.count == parser.room)
            fail(&parser, DV_FAULT_NESTING, parser.token);
        if (fault->kind != DV_FAULT_NONE) {
            fault->row = row;
            return DV_REFUSED;
        }
        uint32_t start = parser.count - parser.nodes[parser.count - 1].size;
        parser.nodes[0] = (dv_node){.op = DV_HEADER, .needs = take_needs(&parser, start)};
        dv_commit(programs, parser.count);
    }
    return DV_OK;
}
