/* Reads Python's expressions, by the precedences that the language's symbols carry. */
#include "derivo_plugins/synthesis/reader.h"

static void emit_literal(reader *reader, dv_type type, double number) {
    emit(&reader->parser, PY_LITERAL, type, reader->parser.count, 0)->number = number;
}

static void emit_string(reader *reader, uint32_t start) {
    dv_node *node = emit(&reader->parser, PY_STRING, 0, reader->parser.count, 0);
    node->needs = (dv_needs){start, reader->character_count - start};
}

void repeat_nodes(reader *reader, uint32_t start, uint32_t end) {
    parser *parser = &reader->parser;
    if (changes_lists(parser->nodes + start, parser->nodes + end))
        fail_unexpected(parser);
    for (uint32_t at = start; at < end && parser->count < parser->room; at++)
        parser->nodes[parser->count++] = parser->nodes[at];
}

void chain_links(reader *reader, uint32_t links) {
    if (!links || !is_sound(reader))
        return;
    for (const dv_node *link = last_node(reader); links > 1; links--) {
        link = before(link);
        emit(&reader->parser, PY_THEN, 2, (uint32_t)(before(link) + 1 - reader->parser.nodes), 0);
    }
}

/* ---- Literals and names ---- */

static void read_number(reader *reader) {
    token number = reader->parser.token;
    bool is_whole = skip_digits(number.start) == number.end;
    double size = number_of(number);
    if (is_whole && *number.start == '0' && size != 0) /* Python refuses 007 */
        fail_unexpected(&reader->parser);
    if (size >= (is_whole ? 0x1p53 : HUGE_VAL))
        emit(&reader->parser, PY_HUGE, 0, reader->parser.count, 0);
    else
        emit_literal(reader, is_whole ? DV_INT : DV_FLOAT, size);
    advance(&reader->parser);
}

/* Each of these reads one character. NULL marks what Python refuses, or what is not read here. */
static const char *read_digits(const char *at, int fewest, int most, uint32_t base,
                               uint32_t *code) {
    *code = 0;
    for (int count = 0; count < most; count++, at++) {
        uint32_t letter = (uint32_t)(*at | 32) - 'a';
        uint32_t digit = is_digit(*at) ? (uint32_t)*at - '0' : letter < 6 ? letter + 10 : base;
        if (digit >= base)
            return count < fewest ? NULL : at;
        *code = *code * base + digit;
    }
    return *code > 0x10ffff ? NULL : at;
}

static const char *read_escape(const char *at, uint32_t *code) {
    static const char letters[] = "\\'\"abfnrtv", meanings[] = "\\'\"\a\b\f\n\r\t\v";
    const char *known = at[1] ? strchr(letters, at[1]) : NULL;
    int digits = at[1] == 'x' ? 2 : at[1] == 'u' ? 4 : at[1] == 'U' ? 8 : 0;
    if (digits)
        return read_digits(at + 2, digits, digits, 16, code);
    if (at[1] >= '0' && at[1] < '8')
        return read_digits(at + 1, 1, 3, 8, code);
    *code = known ? (uint8_t)meanings[known - letters] : '\\';
    return at[1] == 'N' ? NULL : at + 1 + (known != NULL);
}

static const char *read_character(const char *at, uint32_t *code) {
    if (*at == '\\')
        return read_escape(at, code);
    uint8_t lead = (uint8_t)*at++;
    if (!lead || lead == '\n' || lead == '\r')
        return NULL;
    *code = lead & (lead < 0x80 ? 0x7f : lead < 0xe0 ? 0x1f : lead < 0xf0 ? 0x0f : 0x07);
    while ((*at & 0xc0) == 0x80)
        *code = *code << 6 | (*at++ & 0x3f);
    return at;
}

static void read_string(reader *reader) {
    const char *at = reader->parser.token.end, quote = *reader->parser.token.start;
    uint32_t start = reader->character_count;
    while (at && *at != quote)
        at = at[0] == '\\' && at[1] == '\n'
                 ? at + 2
                 : read_character(at, &reader->characters[reader->character_count++]);
    emit_string(reader, start);
    if (at)
        resume_at(&reader->parser, at + 1);
    else
        fail_unexpected(&reader->parser);
}

/* A method's name, such as count, is free to name a variable. */
uint32_t read_variable(reader *reader) {
    parser *parser = &reader->parser;
    token name = parser->token;
    dv_token_kind kind = next_kind(parser);
    uint32_t variable = reader->first_local;
    if (kind == DV_TOKEN_NAME && name.symbol->op == DV_INPUT) {
        variable = name.symbol->index;
    } else if ((kind == DV_TOKEN_UNKNOWN || kind == DV_TOKEN_METHOD) &&
               parser->language->characters[(uint8_t)*name.start] == DV_LETTER) {
        while (variable < reader->variable_count &&
               token_key(reader->names[variable]) != token_key(name))
            variable++;
        if (variable == DV_MAX_VARIABLES)
            fail(parser, DV_FAULT_NESTING, name), variable = 0;
        else if (variable == reader->variable_count)
            reader->names[reader->variable_count++] = name;
    } else {
        fail_unexpected(parser);
    }
    advance(parser);
    return variable;
}

/* ---- Comprehensions and calls ---- */

static void loosen(reader *reader, token blamed) {
    reader->loose++, reader->loosest = blamed;
}

targets read_loop_head(reader *reader, int binding) {
    parser *parser = &reader->parser;
    targets names = {0};
    names.first = names.second = (uint8_t)read_variable(reader);
    if ((names.is_pair = accept(parser, DV_TOKEN_COMMA)))
        names.second = (uint8_t)read_variable(reader);
    reader->program->assigned |= bit(names.first) | bit(names.second);
    if (!is_operator(parser->token, PY_IN))
        fail_unexpected(parser);
    advance(parser);
    token source = parser->token;
    read_expression(reader, binding);
    const dv_node *node = last_node(reader);
    reader->loose -= is_iterator(node);
    if (names.is_pair != (node->op == PY_ZIP || node->op == PY_ENUMERATE))
        fail(parser, DV_FAULT_UNEXPECTED, source);
    return names;
}

/* After its item, which starts at node `start`. */
static void read_comprehension(reader *reader, uint32_t start, uint8_t consumer) {
    parser *parser = &reader->parser;
    targets names = read_loop_head(reader, DV_CONDITIONAL_BINDS);
    bool filters = accept(parser, DV_TOKEN_IF);
    if (filters)
        read_expression(reader, DV_CONDITIONAL_BINDS);
    names.consumer = consumer;
    emit(parser, PY_COMPREHENSION, 2 + filters, start, names.index);
}

static void read_display(reader *reader) {
    parser *parser = &reader->parser;
    uint32_t start = parser->count, items = 0;
    while (next_kind(parser) != DV_TOKEN_CLOSE_SQUARE) {
        read_expression(reader, ANY_EXPRESSION);
        if (!items++ && accept(parser, DV_TOKEN_FOR)) {
            read_comprehension(reader, start, 0);
            expect(parser, DV_TOKEN_CLOSE_SQUARE);
            return;
        }
        if (!accept(parser, DV_TOKEN_COMMA))
            break;
    }
    expect(parser, DV_TOKEN_CLOSE_SQUARE);
    chain_links(reader, items);
    emit(parser, PY_DISPLAY, items > 0, start, items);
}

/* int() and its kin. */
static bool emit_zero(reader *reader, dv_python_op op) {
    if (op == PY_BOOL || op == PY_INT || op == PY_FLOAT)
        emit_literal(reader, op == PY_BOOL ? DV_BOOL : op == PY_INT ? DV_INT : DV_FLOAT, 0);
    else if (op == PY_STR)
        emit_string(reader, reader->character_count);
    else if (op == PY_LIST)
        emit(&reader->parser, PY_DISPLAY, 0, reader->parser.count, 0);
    else
        return false;
    return true;
}

/* From the name on. A method's object starts at node `start`, and counts as an argument. */
static void read_call(reader *reader, uint32_t start) {
    parser *parser = &reader->parser;
    token name = parser->token;
    const dv_symbol *symbol = name.symbol;
    uint32_t op = symbol->index, given = 0, objects = parser->count > start;
    bool consumes = op >= PY_MIN && op <= PY_JOIN;
    advance(parser);
    expect(parser, DV_TOKEN_OPEN);
    while (next_kind(parser) != DV_TOKEN_CLOSE) {
        uint32_t argument = parser->count;
        if (symbol->folds && given == 2)
            emit(parser, op, given--, start, 0);
        read_expression(reader, ANY_EXPRESSION);
        if (!given++ && consumes && accept(parser, DV_TOKEN_FOR)) {
            read_comprehension(reader, argument, (uint8_t)op);
            break;
        }
        if (!accept(parser, DV_TOKEN_COMMA))
            break;
    }
    expect(parser, DV_TOKEN_CLOSE);
    if (!given && emit_zero(reader, op))
        return;
    if (given > symbol->arity || given + symbol->optional < symbol->arity)
        fail(parser, DV_FAULT_ARITY, name);
    reader->loose -= consumes && given == 1 && last_node(reader)->op == PY_REVERSED;
    if (is_iterator(emit(parser, op, objects + given, start, 0)))
        loosen(reader, name);
}

/* After the dot. */
static void read_member(reader *reader, uint32_t start, bool of_math) {
    const dv_symbol *symbol = reader->parser.token.symbol;
    if (symbol->kind == DV_TOKEN_METHOD &&
        of_math == (symbol->index >= PY_CEIL && symbol->index <= PY_GCD))
        read_call(reader, start);
    else
        fail_unexpected(&reader->parser);
}

/* After the bracket. */
static void read_subscript(reader *reader, uint32_t start) {
    parser *parser = &reader->parser;
    uint32_t parts = 0;
    bool is_missing;
    do {
        dv_token_kind kind = next_kind(parser);
        if ((is_missing = kind == DV_TOKEN_COLON || kind == DV_TOKEN_CLOSE_SQUARE))
            emit_literal(reader, DV_NONE, 0);
        else
            read_expression(reader, ANY_EXPRESSION);
    } while (++parts < 3 && accept(parser, DV_TOKEN_COLON));
    if (parts == 1 && is_missing)
        fail_unexpected(parser);
    expect(parser, DV_TOKEN_CLOSE_SQUARE);
    emit(parser, parts == 1 ? PY_ITEM : PY_SLICE, 1 + parts, start, 0);
}

static void read_atom(reader *reader) {
    parser *parser = &reader->parser;
    const dv_symbol *symbol = parser->token.symbol;
    if (symbol->kind == DV_TOKEN_NUMBER) {
        read_number(reader);
    } else if (symbol->kind == DV_TOKEN_QUOTE) {
        read_string(reader);
    } else if (symbol->kind == DV_TOKEN_FUNCTION) {
        read_call(reader, parser->count);
    } else if (symbol->kind == DV_TOKEN_NAME && symbol->op == DV_NUMBER) {
        emit_literal(reader, symbol->arity, symbol->index);
        advance(parser);
    } else if (accept(parser, DV_TOKEN_OPEN)) {
        read_expression(reader, ANY_EXPRESSION);
        expect(parser, DV_TOKEN_CLOSE);
    } else if (accept(parser, DV_TOKEN_OPEN_SQUARE)) {
        read_display(reader);
    } else if (accept(parser, DV_TOKEN_MODULE)) {
        expect(parser, DV_TOKEN_DOT);
        read_member(reader, parser->count, true);
    } else {
        token name = parser->token;
        uint32_t variable = read_variable(reader);
        emit(parser, PY_VARIABLE, 0, parser->count, variable);
        if (next_kind(parser) == DV_TOKEN_OPEN || next_kind(parser) == DV_TOKEN_QUOTE)
            fail(parser, DV_FAULT_UNKNOWN, name);
    }
}

/* ---- Operators ---- */

static void read_operand(reader *reader, int binding) {
    parser *parser = &reader->parser;
    uint32_t start = parser->count;
    const dv_symbol *symbol = parser->token.symbol;
    if (symbol->binds_prefix && symbol->binds_prefix >= binding) {
        advance(parser);
        read_expression(reader, symbol->binds_prefix);
        uint32_t op = symbol->index;
        emit(parser, op == PY_ADD ? PY_PLUS : op == PY_SUBTRACT ? PY_NEGATE : PY_NOT, 1, start, 0);
        return;
    }
    read_atom(reader);
    for (;;) {
        if (accept(parser, DV_TOKEN_DOT))
            read_member(reader, start, false);
        else if (accept(parser, DV_TOKEN_OPEN_SQUARE))
            read_subscript(reader, start);
        else
            return;
    }
}

static bool is_comparison(uint32_t op) {
    return op >= PY_LESS && op <= PY_NOT_IN;
}

/* The next infix operator, if it binds more tightly than that. `not in` goes by its `not`. */
static const dv_symbol *infix_above(const reader *reader, int binding) {
    token next = reader->parser.token;
    return next.symbol->binds_left > binding && !is_augmenting(next) ? next.symbol : NULL;
}

static uint32_t read_infix(reader *reader) {
    parser *parser = &reader->parser;
    uint32_t op = parser->token.symbol->index;
    advance(parser);
    if (op == PY_NOT_IN && !is_operator(parser->token, PY_IN))
        fail_unexpected(parser);
    if (op == PY_NOT_IN)
        advance(parser);
    return op;
}

/* After `a < b`, where b lies from node `middle` on, reads `< c` as `and b < c`. */
static void read_chain(reader *reader, uint32_t start, uint32_t middle, int binding) {
    parser *parser = &reader->parser;
    for (uint32_t end = parser->count - 1; infix_above(reader, binding - 1);) {
        uint32_t first = parser->count;
        repeat_nodes(reader, middle, end);
        uint32_t op = read_infix(reader);
        middle = parser->count;
        read_expression(reader, binding);
        end = parser->count;
        emit(parser, op, 2, first, 0);
        emit(parser, PY_AND, 2, start, 0);
    }
}

void read_expression(reader *reader, int binding) {
    parser *parser = &reader->parser;
    uint32_t start = parser->count;
    if (!enter(parser))
        return;
    read_operand(reader, binding);
    for (const dv_symbol *symbol; (symbol = infix_above(reader, binding));) {
        uint32_t op = read_infix(reader), right = parser->count;
        if (op == PY_CONDITIONAL) {
            read_expression(reader, DV_CONDITIONAL_BINDS);
            expect(parser, DV_TOKEN_ELSE);
        }
        read_expression(reader, symbol->binds_right);
        emit(parser, op, 2 + (op == PY_CONDITIONAL), start, 0);
        if (is_comparison(op))
            read_chain(reader, start, right, symbol->binds_left);
    }
    parser->nesting--;
}
