/* What the parsers share. After a fault the text appears to have ended, so
 * every rule unwinds by itself. Recursion is bounded by DV_MAX_NESTING. */
#pragma once
#include "derivo_plugins/expressions/lexer.h"

typedef struct {
    uint64_t key;
    uint32_t root, arity;
    dv_needs needs;
} definition;

typedef struct {
    const dv_language *language;
    const char *text;
    token token; /* the next one to use */
    dv_fault *fault;
    dv_node *nodes;
    uint32_t count, room;
    uint32_t nesting;
    uint32_t stack, deepest; /* values alive now, and at most */
    uint64_t called;         /* work inside the functions that were called */
    uint32_t definition_count, parameter_count;
    definition definitions[DV_MAX_FUNCTIONS];
    uint64_t parameters[DV_MAX_PARAMETERS];
} parser;

/* A name with its meaning. */
typedef struct {
    token name;
    const definition *defined; /* if the program defines it */
    uint32_t op, index, arity;
} callee;

void parse_infix(parser *parser);
void parse_lisp(parser *parser);

/* The kind of the token after the next. */
dv_token_kind peek(const parser *parser);

static inline dv_token_kind next_kind(const parser *parser) {
    return (dv_token_kind)parser->token.symbol->kind;
}

#define DV_OUT_OF_LINE __attribute__((noinline, unused))

static DV_OUT_OF_LINE void scan_next(parser *parser, const char *text) {
    parser->token = scan(parser->language, text);
}

static DV_OUT_OF_LINE void fail(parser *parser, dv_fault_kind kind, token blamed) {
    if (parser->fault->kind == DV_FAULT_NONE)
        *parser->fault =
            (dv_fault){kind, 0, blamed.start - parser->text, blamed.end - blamed.start};
    scan_next(parser, parser->token.end + strlen(parser->token.end));
}

static DV_OUT_OF_LINE void fail_unexpected(parser *parser) {
    bool unknown = next_kind(parser) == DV_TOKEN_UNKNOWN;
    fail(parser, unknown ? DV_FAULT_UNKNOWN : DV_FAULT_UNEXPECTED, parser->token);
}

/* The meaning of a name that the program itself gave, if any. */
bool find_local(const parser *parser, callee *callee);

void add_parameter(parser *parser);
/* Ends the definition of a function whose body starts at node `start`. */
void add_definition(parser *parser, token name, uint32_t start);

static inline void resume_at(parser *parser, const char *text) {
    while (*text == ' ') /* a branch, so that the next token need not wait for this one */
        text++;
    const dv_symbol *symbol = &parser->language->single[(uint8_t)*text];
    if (symbol->stands_alone)
        parser->token = (token){symbol, text, text + 1};
    else
        scan_next(parser, text);
}

static inline void advance(parser *parser) {
    resume_at(parser, parser->token.end);
}

static inline bool accept(parser *parser, dv_token_kind kind) {
    if (next_kind(parser) != kind)
        return false;
    advance(parser);
    return true;
}

static inline void expect(parser *parser, dv_token_kind kind) {
    if (!accept(parser, kind))
        fail_unexpected(parser);
}

static inline bool enter(parser *parser) {
    if (parser->nesting == DV_MAX_NESTING) {
        fail(parser, DV_FAULT_NESTING, parser->token);
        return false;
    }
    parser->nesting++;
    return true;
}

/* Adds a node over the operands that were emitted since node `start`. */
static inline dv_node *emit(parser *parser, uint32_t op, uint32_t arity, uint32_t start,
                            uint32_t index) {
    dv_node *node = &parser->nodes[parser->count];
    if (DV_USUALLY(parser->count < parser->room)) /* only a faulty text can fill the room */
        parser->count++;
    *node = (dv_node){.op = (uint16_t)op, .arity = (uint16_t)arity, .size = parser->count - start};
    node->index = index;
    parser->stack += 1 - arity;
    parser->deepest = parser->stack > parser->deepest ? parser->stack : parser->deepest;
    return node;
}

static inline void parse_number(parser *parser) {
    emit(parser, DV_NUMBER, 0, parser->count, 0)->number = number_of(parser->token);
    advance(parser);
}

/* Counts one more step of a sequence, and returns how many are not yet joined. */
static inline uint32_t add_step(parser *parser, uint32_t steps, uint32_t start) {
    if (steps + 1 < UINT16_MAX)
        return steps + 1;
    emit(parser, DV_SEQUENCE, steps + 1, start, 0);
    return 1;
}

static inline void end_sequence(parser *parser, uint32_t steps, uint32_t start) {
    if (steps == 1)
        return;
    if (!parser->language->has_commands)
        fail_unexpected(parser);
    emit(parser, DV_SEQUENCE, steps, start, 0);
}

static inline callee parse_name(parser *parser) {
    const dv_symbol *symbol = parser->token.symbol;
    callee callee = {parser->token, NULL, symbol->op, symbol->index, symbol->arity};
    bool local = parser->definition_count + parser->parameter_count && find_local(parser, &callee);
    if (!local && symbol->kind != DV_TOKEN_NAME)
        fail_unexpected(parser);
    advance(parser);
    return callee;
}

static inline void emit_call(parser *parser, const callee *callee, uint32_t arity, uint32_t start) {
    if (arity != callee->arity)
        fail(parser, DV_FAULT_ARITY, callee->name);
    if (callee->defined) {
        uint32_t stack = parser->stack + callee->defined->needs.stack;
        parser->deepest = stack > parser->deepest ? stack : parser->deepest;
        parser->called += callee->defined->needs.work;
    }
    dv_node *node = emit(parser, callee->op, arity, start, callee->index);
    if (callee->op == DV_NUMBER)
        node->number = callee->index; /* a name for true or false */
}
