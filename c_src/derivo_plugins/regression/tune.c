/* Takes a formula apart into terms and constants, and writes it again with their fitted values. */
#include "derivo_plugins/regression/tuner.h"

#include <math.h>

enum { NODES_PER_WEIGHT = 3 }; /* the number, a product and a sum */

static bool is_plain(const dv_node *header, const dv_node *root) {
    for (const dv_node *node = header + 1; node <= root; node++) {
        bool known = node->op == DV_NUMBER || node->op == DV_INPUT || node->op == DV_IF;
        if ((!known && node->op < DV_ADD) || node->arity > DV_MAX_ARITY)
            return false;
    }
    return !dv_defines_functions(header, root);
}

/* Copies a program with each number's sign folded into it, and returns the new root. */
static const dv_node *copy_signed(const dv_node *header, const dv_node *root, dv_node *copy) {
    *copy = *header;
    for (const dv_node *node = header + 1; node <= root; node++) {
        if (node->op == DV_NEGATE && copy->op == DV_NUMBER) {
            copy->number = -copy->number;
            continue;
        }
        *++copy = *node;
        copy->size = 1;
        for (int left = node->arity; left--;)
            copy->size += (copy - copy->size)->size;
    }
    return copy;
}

/* Postfix order, read backwards, meets the sums and their terms from right to left. */
static void find_terms(formula *formula, const dv_node *root, bool splits) {
    const dv_node *found[DV_MAX_TERMS];
    int count = 0, planned = 1;
    for (const dv_node *node = root; node > formula->header;) {
        bool sum = node->op == DV_ADD || node->op == DV_SUBTRACT;
        if (splits && sum && planned < DV_MAX_TERMS) {
            planned++, node--;
        } else {
            found[count++] = node;
            node -= node->size;
        }
    }
    formula->term_count = count;
    for (int index = 0; index < count; index++)
        formula->terms[index] = found[count - 1 - index];
}

static bool is_whole_exponent(const dv_node *number, const dv_node *term) {
    return number < term && number[1].op == DV_POWER && number->number == floor(number->number);
}

/* Moves the intercept and the weights that are written out from the terms to the point. */
static void resume(formula *formula, bool logistic, double *point) {
    int count = 0;
    for (int index = 0; index < formula->term_count; index++) {
        const dv_node *term = formula->terms[index], *first = dv_first_node(term);
        if (term->op == DV_NUMBER) {
            point[INTERCEPT] = logistic ? term->number : point[INTERCEPT];
            continue;
        }
        bool weighted = term->op == DV_MULTIPLY && first->op == DV_NUMBER &&
                        dv_operand_before(dv_last_operand(term)) == first;
        point[FIRST_TERM + count] = weighted && logistic ? first->number : 0;
        formula->terms[count++] = weighted ? dv_last_operand(term) : term;
    }
    formula->term_count = count;
}

/* Gives the constants of a term their columns and their first values. */
static void find_constants(tuner *tuner, int index, double *point) {
    formula *formula = &tuner->formula;
    const dv_tuning *tuning = tuner->tuning;
    const dv_node *term = formula->terms[index];
    for (const dv_node *node = dv_first_node(term); node <= term; node++) {
        node_facts *facts = &formula->facts[node - formula->header];
        *facts = (node_facts){0};
        if (node->op == DV_INPUT && node->index >= tuning->inputs) {
            facts->column = formula->linear + (int)(node->index - tuning->inputs);
        } else if (node->op == DV_NUMBER && tuning->tunes_numbers &&
                   formula->columns < formula->linear + DV_MAX_CONSTANTS &&
                   !is_whole_exponent(node, term)) {
            facts->column = formula->columns++;
            point[facts->column] = node->number;
        }
        facts->tuned = facts->column;
        if (facts->column)
            formula->owners[facts->column] = tuning->scaling ? FIRST_TERM + index : 0;
        const dv_node *operand = dv_last_operand(node);
        for (int left = node->arity; left--; operand = dv_operand_before(operand))
            facts->tuned |= formula->facts[operand - formula->header].tuned;
    }
}

/* False if the scaled formula would be too large. */
static bool take_apart(tuner *tuner, const dv_node *header, const dv_node *root, double *point) {
    formula *formula = &tuner->formula;
    const dv_tuning *tuning = tuner->tuning;
    root = copy_signed(header, root, formula->header);
    /* An unknown has one weight, so it cannot stand in several terms. */
    find_terms(formula, root, tuning->scaling == DV_SCALE_TERMS && !tuning->unknowns);
    memset(point, 0, (size_t)(FIRST_TERM + formula->term_count) * sizeof *point);
    if (tuning->scaling && !tuning->logistic)
        point[INTERCEPT] = *(const double *)tuner->table->target; /* keeps the residuals small */
    if (tuning->scaling && tuning->resumes)
        resume(formula, tuning->logistic, point);
    formula->linear = tuning->scaling ? FIRST_TERM + formula->term_count : INTERCEPT;
    formula->columns = formula->linear + (int)tuning->unknowns;
    for (int column = formula->linear; column < formula->columns; column++)
        point[column] = 1, formula->owners[column] = 0;
    uint32_t size = tuning->scaling != DV_UNSCALED;
    for (int index = 0; index < formula->term_count; index++) {
        find_constants(tuner, index, point);
        size += formula->terms[index]->size + (tuning->scaling ? NODES_PER_WEIGHT : 0);
    }
    return size <= tuning->max_size;
}

static dv_node number(double value) {
    return (dv_node){.op = DV_NUMBER, .size = 1, .number = value};
}

/* Returns the end of what it wrote. A term without weight is left out. */
static dv_node *write_formula(const formula *formula, const double *point, dv_node *start) {
    bool scaled = formula->linear > INTERCEPT;
    dv_node *next = start;
    if (scaled)
        *next++ = number(point[INTERCEPT]);
    for (int index = 0; index < formula->term_count; index++) {
        const dv_node *term = formula->terms[index];
        if (scaled && point[FIRST_TERM + index] == 0)
            continue;
        if (scaled)
            *next++ = number(point[FIRST_TERM + index]);
        for (const dv_node *node = dv_first_node(term); node <= term; node++) {
            int column = formula->facts[node - formula->header].column;
            *next++ = column ? number(point[column]) : *node;
        }
        if (scaled) {
            next[0] = (dv_node){.op = DV_MULTIPLY, .arity = 2, .size = term->size + 2};
            next[1] = (dv_node){.op = DV_ADD, .arity = 2, .size = (uint32_t)(next + 2 - start)};
            next += 2;
        }
    }
    return next;
}

static dv_status tune_one(tuner *tuner, dv_rows *out, const dv_node *header, const dv_node *root) {
    DV_TRY(dv_reserve(out, 1, root->size + 2 + NODES_PER_WEIGHT * DV_MAX_TERMS));
    dv_node *start = (dv_node *)dv_tail(out), *end = start + 2;
    double point[COLUMNS];
    if (take_apart(tuner, header, root, point) && minimise(tuner, point))
        end = write_formula(&tuner->formula, point, start + 1);
    else
        start[1] = number(NAN);
    *start = (dv_node){.op = DV_HEADER, .needs = {header->needs.stack + 2, end[-1].size}};
    dv_commit(out, end - start);
    return DV_OK;
}

static void *aligned(size_t bytes) {
    return aligned_alloc(64, (bytes + 63) / 64 * 64);
}

static void close_tuner(tuner *tuner) {
    free(tuner->slots);
    free(tuner->formula.facts);
    free(tuner->formula.header);
    free(tuner);
}

/* Makes a tuner with room for the largest of the programs. */
static dv_status open_tuner(tuner **out, const dv_rows *programs, const dv_table *table,
                            const dv_tuning *tuning) {
    size_t nodes = 1;
    for (int64_t index = 0; index < programs->count; index++) {
        if (!is_plain(dv_header(programs, index), dv_root(programs, index)))
            return DV_REFUSED;
        size_t size = (size_t)dv_row_at(programs, index).length;
        nodes = size > nodes ? size : nodes;
    }
    tuner *tuner = *out = aligned(sizeof *tuner);
    if (!tuner)
        return DV_NO_MEMORY;
    tuner->table = table, tuner->tuning = tuning;
    tuner->slots = aligned(nodes * 2 * STRIDE * sizeof(double));
    tuner->formula.facts = malloc(nodes * sizeof(node_facts));
    tuner->formula.header = malloc(nodes * sizeof(dv_node));
    if (tuner->slots && tuner->formula.facts && tuner->formula.header)
        return DV_OK;
    close_tuner(tuner);
    return DV_NO_MEMORY;
}

dv_status dv_tune(dv_rows *out, const dv_rows *programs, const dv_table *table,
                  const dv_tuning *tuning) {
    tuner *tuner;
    DV_TRY(open_tuner(&tuner, programs, table, tuning));
    dv_status status = DV_OK;
    for (int64_t index = 0; index < programs->count && status == DV_OK; index++)
        status = tune_one(tuner, out, dv_header(programs, index), dv_root(programs, index));
    close_tuner(tuner);
    return status;
}

dv_status dv_optimism(const dv_rows *programs, const dv_table *table, bool logistic,
                      const double *row_weights, double *excesses) {
    dv_tuning as_written = {.logistic = logistic,
                            .tunes_numbers = true,
                            .inputs = UINT32_MAX,
                            .row_weights = row_weights};
    tuner *tuner;
    DV_TRY(open_tuner(&tuner, programs, table, &as_written));
    for (int64_t index = 0; index < programs->count; index++) {
        double point[COLUMNS];
        take_apart(tuner, dv_header(programs, index), dv_root(programs, index), point);
        excesses[index] = optimism(tuner, point);
    }
    close_tuner(tuner);
    return DV_OK;
}
