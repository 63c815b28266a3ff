/* The text of a tree. */
#include "derivo/indentation.h"
#include "derivo_plugins/logic/solver.h"

#include <stdio.h>

enum { LETTERS = 26, MAX_NAMED = 1024 };

typedef struct {
    dv_rows *out;
    int64_t length; /* of its unfinished row */
    /* Of the Prolog clause that is being written: */
    uint32_t literals, named;
    uint32_t *variables; /* in order of appearance; NULL if it writes no clauses */
} page;

static inline dv_status put(page *page, const char *text, int64_t length) {
    if (page->length + length >= DV_MAX_TEXT)
        return DV_TEXT_TOO_LONG;
    DV_TRY(dv_reserve(page->out, 1, page->length + length + 1));
    memcpy(dv_tail(page->out) + page->length, text, (size_t)length);
    page->length += length;
    return DV_OK;
}

static inline dv_status put_text(page *page, const char *text) {
    return put(page, text, (int64_t)strlen(text));
}

/* A to Z, and then A1 and so on. */
static dv_status put_variable(page *page, uint32_t variable) {
    if (!page->variables)
        return DV_REFUSED;
    if (page->named == MAX_NAMED)
        return DV_TEXT_TOO_LONG;
    uint32_t place = 0;
    for (page->variables[page->named] = variable; page->variables[place] != variable;)
        place++;
    page->named += place == page->named;
    char name[16] = {(char)('A' + place % LETTERS)};
    if (place >= LETTERS)
        snprintf(name + 1, sizeof name - 1, "%u", place / LETTERS);
    return put_text(page, name);
}

/* On the stack, a term without words is a character to write, or TAIL above the rest of a list. */
enum { TAIL = 1 };

static inline term mark(uint32_t character) {
    return (term){NULL, character};
}

/* As Prolog writes it, but without quotes. */
static dv_status put_term(page *page, store *store, term whole) {
    term *stack = store->waiting;
    int64_t top = 0;
    for (stack[top++] = whole; top;) {
        term at = stack[--top];
        bool continues = !at.words && at.frame == TAIL;
        if (!at.words && !continues) {
            DV_TRY(put(page, &(char){(char)at.frame}, 1));
            continue;
        }
        at = resolved(store, continues ? stack[--top] : at);
        if (top > MAX_WAITING)
            return DV_TEXT_TOO_LONG;
        if (is_pair(at)) {
            DV_TRY(put(page, continues ? "," : "[", 1));
            stack[top++] = after(inside(at));
            stack[top++] = mark(TAIL);
            stack[top++] = inside(at);
        } else if (continues) {
            stack[top++] = mark(']');
            if (name_length(at) != 2 || memcmp(name_of(at), "[]", 2)) {
                stack[top++] = at;
                stack[top++] = mark('|');
            }
        } else if (kind_of(at) == DV_VARIABLE) {
            DV_TRY(put_variable(page, variable_of(at)));
        } else {
            DV_TRY(put(page, name_of(at), name_length(at)));
            if (!arity_of(at))
                continue;
            DV_TRY(put(page, "(", 1));
            term argument = inside(at);
            for (int64_t left = arity_of(at); left--; argument = after(argument)) {
                stack[top + 2 * left] = mark(left ? ',' : ')');
                stack[top + 2 * left + 1] = argument;
            }
            top += 2 * arity_of(at);
        }
    }
    return DV_OK;
}

/* Names that start so are operators or the full stop, since any other would be in quotes. */
static inline bool starts_with(term term, uint32_t arity, const char *marks) {
    return arity_of(term) == arity && name_length(term) && strchr(marks, *name_of(term));
}

static dv_status put_literal(page *page, store *store, term literal) {
    literal = resolved(store, literal);
    if (starts_with(literal, 0, ".")) {
        page->literals = page->named = 0;
        return put_text(page, ".");
    }
    const char *before[] = {page->length ? "\n" : "", " :- ", ", "};
    DV_TRY(put_text(page, before[page->literals]));
    page->literals += page->literals < 2;
    if (starts_with(literal, 1, "\\")) {
        DV_TRY(put_text(page, "\\+ "));
        literal = resolved(store, inside(literal));
    }
    if (!starts_with(literal, 2, "=<>\\"))
        return put_term(page, store, literal);
    DV_TRY(put_term(page, store, inside(literal)));
    DV_TRY(put_text(page, " "));
    DV_TRY(put(page, name_of(literal), name_length(literal)));
    DV_TRY(put_text(page, " "));
    return put_term(page, store, after(inside(literal)));
}

/* Terminals are written once the whole tree is known, as a later goal may bind their variables. */
static dv_status put_tree(page *page, solver *solver) {
    const dv_logic *logic = solver->logic;
    term separator = {logic->words + logic->separator, 0};
    const node *at = solver->nodes, *next = at + 1;
    for (const dv_item *item = logic->items; at != solver->nodes || item->kind != DV_ITEM_END;) {
        if (item->kind == DV_ITEM_NONTERMINAL) {
            at = next++;
            item = logic->items + logic->clauses[solver->row[at->start]].body;
        } else if (item->kind == DV_ITEM_END) {
            item = at->item + 1;
            at = solver->nodes + at->parent;
        } else if (item->kind == DV_ITEM_TERMINAL) {
            if (page->length && !item->number)
                DV_TRY(put(page, name_of(separator), name_length(separator)));
            solver->session->blamed = (uint32_t)(item - logic->items);
            term terminal = {logic->words + item++->term, at->frame};
            DV_TRY((page->variables ? put_literal : put_term)(page, &solver->store, terminal));
        } else {
            item++;
        }
    }
    return logic->skeleton->indented && page->length ? indent(page->out, &page->length) : DV_OK;
}

static dv_status write_row(dv_rows *out, solver *solver, const dv_rows *trees, int64_t index) {
    if (index < 0 || index >= trees->count)
        return DV_BAD_INDEX;
    uint32_t variables[MAX_NAMED];
    page page = {.out = out, .variables = solver->logic->antecedents ? variables : NULL};
    if (trees->shapes[index].height)
        DV_TRY(follow(solver, dv_row_at(trees, index)) == DERIVED ? put_tree(&page, solver)
                                                                  : DV_BAD_DERIVATION);
    DV_TRY(put(&page, "", 1));
    dv_commit(out, page.length);
    return DV_OK;
}

dv_status dv_logic_write(dv_rows *out, const dv_logic *logic, dv_session *session,
                         const dv_rows *derivations, const int64_t *indices, int64_t count) {
    solver *solver = new_solver(logic, session);
    dv_status status = solver ? DV_OK : DV_NO_MEMORY;
    for (int64_t at = 0; at < count && status == DV_OK; at++)
        status = write_row(out, solver, derivations, indices[at]);
    free(solver);
    return status;
}
