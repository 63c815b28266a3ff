/* What the parsers of Python's statements and expressions share. */
#pragma once
#include "derivo_plugins/expressions/parser.h"
#include "derivo_plugins/synthesis/program.h"

typedef struct {
    parser parser;
    program *program;
    uint32_t *characters; /* of the strings so far */
    uint32_t character_count;
    uint32_t outputs, first_local, variable_count;
    token names[DV_MAX_VARIABLES]; /* where each local variable is first met */
    uint32_t loose;                /* iterators that nothing has consumed yet */
    token loosest;                 /* the latest of them */
    uint32_t loops;                /* around the statement being read */
    int64_t margin;                /* of the line being read; -1 at the end */
    char indents_with;
} reader;

enum { ANY_EXPRESSION = 0 };

void read_expression(reader *reader, int binding);
/* Reads `x in xs` or `x, y in zip(xs, ys)`. */
targets read_loop_head(reader *reader, int binding);
uint32_t read_variable(reader *reader);
/* Emits nodes again, as `a < b < c` needs of b. They must change no list. */
void repeat_nodes(reader *reader, uint32_t start, uint32_t end);
/* Ends a block or a display, whose links are the last subtrees. */
void chain_links(reader *reader, uint32_t links);

static inline dv_node *last_node(const reader *reader) {
    return &reader->parser.nodes[reader->parser.count - 1];
}

static inline bool is_sound(const reader *reader) {
    return reader->parser.fault->kind == DV_FAULT_NONE &&
           reader->parser.count < reader->parser.room;
}

static inline bool is_operator(token token, dv_python_op op) {
    return token.symbol->kind == DV_TOKEN_OPERATOR && token.symbol->index == op;
}

/* The + of +=, and its kin. */
static inline bool is_augmenting(token token) {
    return token.symbol->kind == DV_TOKEN_OPERATOR && token.symbol->index <= PY_BIT_XOR &&
           *token.end == '=';
}
