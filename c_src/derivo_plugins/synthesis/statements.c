/* Reads Python's statements and their layout. */
#include "derivo_plugins/synthesis/reader.h"

/* Python itself refuses 100 levels of indentation, and more than 20 nested loops. */
enum { MAX_NESTING = 95, MAX_LOOPS = 20 };

/* Goes to the first token of the next line that has one. */
static void start_line(reader *reader, const char *line) {
    const char *first = line + strspn(line, " \t");
    while (*first == '\n' || *first == '#') {
        line = first + strcspn(first, "\n\r");
        line += *line == '\n';
        first = line + strspn(line, " \t");
    }
    resume_at(&reader->parser, first);
    reader->margin = *first ? first - line : -1;
    for (; *first && line < first; line++) {
        if (reader->indents_with && reader->indents_with != *line)
            fail(&reader->parser, DV_FAULT_UNEXPECTED, (token){&unknown_symbol, line, line + 1});
        reader->indents_with = *line;
    }
}

static void end_line(reader *reader) {
    parser *parser = &reader->parser;
    if (next_kind(parser) != DV_TOKEN_NEW_LINE && next_kind(parser) != DV_TOKEN_END_OF_TEXT)
        fail_unexpected(parser);
    start_line(reader, parser->token.start);
}

/* ---- Simple statements ---- */

static void emit_assignment(reader *reader, uint32_t start, uint32_t variable) {
    reader->program->assigned |= bit(variable);
    emit(&reader->parser, PY_ASSIGN, 1, start, variable);
}

/* Turns the nodes a i ITEM v, from `start` on, into v a i STORE. */
static void emit_store(reader *reader, uint32_t start, uint32_t end_of_target) {
    parser *parser = &reader->parser;
    repeat_nodes(reader, start, end_of_target - 1);
    dv_node *nodes = parser->nodes;
    memmove(nodes + start, nodes + end_of_target, (parser->count - end_of_target) * sizeof *nodes);
    parser->count -= end_of_target - start;
    emit(parser, PY_STORE, 3, start, 0);
}

static void read_assignment(reader *reader, uint32_t start) {
    parser *parser = &reader->parser;
    const dv_node target = *last_node(reader);
    uint32_t end = parser->count, op = parser->token.symbol->index;
    bool augments = is_augmenting(parser->token);
    if (target.op != PY_VARIABLE && target.op != PY_ITEM) {
        fail_unexpected(parser);
        return;
    }
    if (augments)
        advance(parser);
    expect(parser, DV_TOKEN_ASSIGN);
    if (target.op == PY_VARIABLE && !augments)
        parser->count = start;
    else if (target.op == PY_ITEM && augments)
        repeat_nodes(reader, start, end);
    read_expression(reader, ANY_EXPRESSION);
    op = op == PY_ADD ? PY_ADD_IN_PLACE : op == PY_MULTIPLY ? PY_MULTIPLY_IN_PLACE : op;
    if (augments)
        emit(parser, op, 2, target.op == PY_ITEM ? end : start, 0);
    if (target.op == PY_VARIABLE)
        emit_assignment(reader, start, target.index);
    else if (augments && changes_lists(parser->nodes + end, parser->nodes + parser->count))
        fail_unexpected(parser); /* its target would mean something else the second time */
    else if (is_sound(reader))
        emit_store(reader, start, end);
}

/* From the first comma of `a, b = b, a`. */
static void read_pair(reader *reader, uint32_t start) {
    parser *parser = &reader->parser;
    if (last_node(reader)->op != PY_VARIABLE) {
        fail_unexpected(parser);
        return;
    }
    targets names = {.first = (uint8_t)last_node(reader)->index};
    parser->count = start;
    advance(parser);
    names.second = (uint8_t)read_variable(reader);
    expect(parser, DV_TOKEN_ASSIGN);
    read_expression(reader, ANY_EXPRESSION);
    expect(parser, DV_TOKEN_COMMA);
    read_expression(reader, ANY_EXPRESSION);
    reader->program->assigned |= bit(names.first) | bit(names.second);
    emit(parser, PY_ASSIGN_PAIR, 2, start, names.index);
}

static void read_return(reader *reader, token keyword) {
    parser *parser = &reader->parser;
    uint32_t start = parser->count, given = 0;
    do
        read_expression(reader, ANY_EXPRESSION);
    while (++given <= reader->outputs && accept(parser, DV_TOKEN_COMMA));
    if (given != reader->outputs)
        fail(parser, DV_FAULT_ARITY, keyword);
    emit(parser, PY_RETURN, given, start, 0);
}

static void read_simple(reader *reader) {
    parser *parser = &reader->parser;
    uint32_t start = parser->count;
    token first = parser->token;
    if (accept(parser, DV_TOKEN_JUMP)) {
        if (first.symbol->index != PY_PASS && !reader->loops)
            fail(parser, DV_FAULT_UNEXPECTED, first);
        emit(parser, first.symbol->index, 0, start, 0);
    } else if (accept(parser, DV_TOKEN_RETURN)) {
        read_return(reader, first);
    } else if (accept(parser, DV_TOKEN_DEL)) {
        read_expression(reader, ANY_EXPRESSION);
        if (last_node(reader)->op == PY_ITEM)
            last_node(reader)->op = PY_POP;
        else
            fail(parser, DV_FAULT_UNEXPECTED, first);
    } else {
        read_expression(reader, ANY_EXPRESSION);
        if (next_kind(parser) == DV_TOKEN_ASSIGN || is_augmenting(parser->token))
            read_assignment(reader, start);
        else if (next_kind(parser) == DV_TOKEN_COMMA)
            read_pair(reader, start);
    }
}

/* Gives their number. */
static uint32_t read_line(reader *reader) {
    parser *parser = &reader->parser;
    uint32_t statements = 0;
    do
        read_simple(reader), statements++;
    while (accept(parser, DV_TOKEN_SEMICOLON) && next_kind(parser) != DV_TOKEN_NEW_LINE &&
           next_kind(parser) != DV_TOKEN_END_OF_TEXT);
    end_line(reader);
    return statements;
}

/* ---- Blocks ---- */

static uint32_t read_statements(reader *reader, int64_t margin);

/* From the colon of a statement that has that margin. */
static void read_body(reader *reader, int64_t margin) {
    parser *parser = &reader->parser;
    expect(parser, DV_TOKEN_COLON);
    if (next_kind(parser) != DV_TOKEN_NEW_LINE) {
        chain_links(reader, read_line(reader));
        return;
    }
    end_line(reader);
    if (reader->margin <= margin)
        fail_unexpected(parser);
    else
        chain_links(reader, read_statements(reader, reader->margin));
}

/* After `if` or `elif`. */
static void read_if(reader *reader, int64_t margin) {
    parser *parser = &reader->parser;
    uint32_t start = parser->count, parts = 3;
    if (!enter(parser))
        return;
    read_expression(reader, ANY_EXPRESSION);
    read_body(reader, margin);
    if (reader->margin == margin && accept(parser, DV_TOKEN_ELSE_IF))
        read_if(reader, margin);
    else if (reader->margin == margin && accept(parser, DV_TOKEN_ELSE))
        read_body(reader, margin);
    else
        parts = 2;
    emit(parser, PY_IF, parts, start, 0);
    parser->nesting--;
}

/* After its keyword. */
static void read_loop(reader *reader, dv_python_op op, int64_t margin) {
    parser *parser = &reader->parser;
    uint32_t start = parser->count;
    targets names = {0};
    if (op == PY_FOR)
        names = read_loop_head(reader, ANY_EXPRESSION);
    else
        read_expression(reader, ANY_EXPRESSION);
    if (++reader->loops > MAX_LOOPS)
        fail(parser, DV_FAULT_NESTING, parser->token);
    read_body(reader, margin);
    reader->loops--;
    emit(parser, op, 2, start, names.index);
}

static uint32_t read_statements(reader *reader, int64_t margin) {
    parser *parser = &reader->parser;
    uint32_t statements = 0;
    for (; reader->margin == margin && is_sound(reader); statements++) {
        if (accept(parser, DV_TOKEN_IF))
            read_if(reader, margin);
        else if (accept(parser, DV_TOKEN_WHILE))
            read_loop(reader, PY_WHILE, margin);
        else if (accept(parser, DV_TOKEN_FOR))
            read_loop(reader, PY_FOR, margin);
        else
            statements += read_line(reader) - 1;
    }
    if (reader->margin > margin && is_sound(reader))
        fail_unexpected(parser);
    return statements;
}

/* ---- Programs ---- */

/* A lone expression that changes no list is the result. Any other program ends by returning res0,
 * res1, ... */
static void read_program(reader *reader) {
    parser *parser = &reader->parser;
    start_line(reader, parser->text);
    uint32_t statements = read_statements(reader, 0), start = parser->count;
    uint32_t last = last_node(reader)->op;
    if (statements == 1 && reader->outputs == 1 && last > PY_RETURN &&
        !changes_lists(parser->nodes, parser->nodes + start)) {
        emit(parser, PY_RETURN, 1, 1, 0);
    } else if (last != PY_RETURN) {
        for (uint32_t left = reader->outputs; left; left--)
            emit(parser, PY_VARIABLE, 0, parser->count, reader->first_local - left);
        emit(parser, PY_RETURN, reader->outputs, start, 0), statements++;
    }
    chain_links(reader, statements);
}

/* A variable that is never assigned raises when it is read, as in Python. */
static void finish_checks(reader *reader) {
    parser *parser = &reader->parser;
    for (const dv_node *node = last_node(reader); node > parser->nodes; node--)
        reader->program->read |= node->op == PY_VARIABLE ? bit(node->index) : 0;
    if (reader->loose)
        fail(parser, DV_FAULT_UNEXPECTED, reader->loosest);
}

/* `depths` has room for each node. The machine's recursion follows this depth. */
static uint32_t depth_of(const dv_node *nodes, uint32_t count, uint32_t *depths) {
    for (uint32_t at = 1; at < count; at++) {
        uint32_t deepest = 0;
        for (uint32_t operand = at - 1; operand > at - nodes[at].size;) {
            deepest = depths[operand] > deepest ? depths[operand] : deepest;
            operand -= nodes[operand].size;
        }
        depths[at] = deepest + (nodes[at].op != PY_THEN);
    }
    return depths[count - 1];
}

dv_status compile_python(program *program, const dv_examples *examples, const char *text,
                         int64_t length, dv_node *nodes, uint32_t *characters, dv_fault *fault) {
    reader reader; /* too large to clear for every program */
    parser *parser = &reader.parser;
    *program = (struct program){.text = characters, .nodes = nodes};
    *fault = (dv_fault){DV_FAULT_NONE, 0, 0, 0};
    nodes[0] = (dv_node){.op = PY_PASS, .size = 1};
    parser->language = examples->language, parser->text = text, parser->fault = fault;
    parser->nodes = nodes, parser->count = 1, parser->room = (uint32_t)node_room(length) - 1;
    parser->nesting = DV_MAX_NESTING - MAX_NESTING, parser->stack = parser->deepest = 0;
    reader.program = program, reader.characters = characters;
    reader.character_count = reader.loose = reader.loops = 0, reader.indents_with = 0;
    reader.outputs = (uint32_t)examples->outputs;
    reader.first_local = reader.variable_count = (uint32_t)examples->inputs + reader.outputs;
    read_program(&reader);
    if (is_sound(&reader))
        finish_checks(&reader);
    if (fault->kind != DV_FAULT_NONE && fault->kind != DV_FAULT_NESTING)
        return DV_REFUSED;
    program->characters = reader.character_count;
    uint32_t count = parser->count, *depths = characters + length;
    if (is_sound(&reader) && (count <= MAX_DEPTH || depth_of(nodes, count, depths) <= MAX_DEPTH))
        program->root = last_node(&reader);
    return DV_OK;
}
