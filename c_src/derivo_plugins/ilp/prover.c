#include "derivo/rows.h"
#include "derivo_plugins/ilp/kernels.h"

enum { KIND, NUMBER, ARITY, ARGUMENTS };

/* A value is as an argument is, with cells in place of variables. A free cell holds itself. */
typedef struct {
    const dv_knowledge *knowledge;
    const int32_t *program;
    int32_t *cells, *trail;
    int32_t used, bound, depth;
    int64_t steps; /* left; negative once the proof is given up */
} prover;

/* What remains to be proved. */
typedef struct agenda {
    const int32_t *literal;
    int32_t frame; /* the cell of its clause's first variable */
    const struct agenda *next;
} agenda;

static bool prove(prover *prover, const agenda *goal);

static inline const int32_t *after(const int32_t *literal) {
    return literal + ARGUMENTS + literal[ARITY];
}

static inline int32_t value_of(const prover *prover, int32_t argument, int32_t frame) {
    int32_t value = argument < DV_ANYTHING ? argument - frame : argument;
    while (value < DV_ANYTHING && prover->cells[DV_FIRST_VARIABLE - value] != value)
        value = prover->cells[DV_FIRST_VARIABLE - value];
    return value;
}

static inline int32_t argument_of(const prover *prover, const agenda *goal, int32_t place) {
    return value_of(prover, goal->literal[ARGUMENTS + place], goal->frame);
}

/* The newer of two cells is bound to the older, which outlives it. */
static inline bool unify(prover *prover, int32_t first, int32_t second) {
    int32_t low = first < second ? first : second, high = first < second ? second : first;
    if (low == high || low == DV_ANYTHING || high == DV_ANYTHING)
        return true;
    if (low >= 0)
        return false;
    prover->cells[DV_FIRST_VARIABLE - low] = high;
    prover->trail[prover->bound++] = low;
    return true;
}

static inline void unbind_from(prover *prover, int32_t bound) {
    while (prover->bound > bound) {
        int32_t cell = prover->trail[--prover->bound];
        prover->cells[DV_FIRST_VARIABLE - cell] = cell;
    }
}

/* Unifies the goal with a fact or a head, and proves the rest. */
static bool resolve(prover *prover, const agenda *goal, const int32_t *arguments, int32_t frame,
                    const agenda *rest) {
    int32_t bound = prover->bound, place = 0, arity = goal->literal[ARITY];
    while (place < arity && unify(prover, argument_of(prover, goal, place),
                                  value_of(prover, arguments[place], frame)))
        place++;
    bool proved = --prover->steps >= 0 && place == arity && prove(prover, rest);
    unbind_from(prover, bound);
    return proved;
}

static inline int64_t count_below(const int32_t *keys, int64_t count, int32_t value) {
    int64_t low = 0;
    for (; count > 1; count -= count / 2)
        low += keys[low + count / 2 - 1] < value ? count / 2 : 0;
    return low + (count && keys[low] < value);
}

/* Tries only the facts that share the known argument which the fewest do. */
static bool by_facts(prover *prover, const agenda *goal, const agenda *rest) {
    const dv_relation *relation = &prover->knowledge->relations[goal->literal[NUMBER]];
    int64_t start = 0, count = relation->count, arity = goal->literal[ARITY];
    for (int32_t place = 0; place < arity && count > 4; place++) {
        int32_t value = argument_of(prover, goal, place);
        if (value < 0)
            continue;
        const int32_t *keys = relation->keys + place * relation->count;
        int64_t low = count_below(keys, relation->count, value);
        int64_t sharing = count_below(keys + low, relation->count - low, value + 1);
        if (sharing < count) {
            start = place * relation->count + low;
            count = sharing;
        }
    }
    for (int64_t at = start; at < start + count && prover->steps >= 0; at++) {
        const int32_t *fact = relation->rows + (arity ? relation->order[at] * arity : 0);
        if (resolve(prover, goal, fact, 0, rest))
            return true;
    }
    return false;
}

static bool by_clauses(prover *prover, const agenda *goal, const int32_t *clause,
                       const agenda *rest) {
    for (; *clause && prover->steps >= 0; clause += *clause) {
        const int32_t *head = clause + 1;
        if (head[NUMBER] != goal->literal[NUMBER])
            continue;
        int32_t frame = prover->used;
        for (; prover->used < frame + prover->knowledge->variables; prover->used++)
            prover->cells[prover->used] = DV_FIRST_VARIABLE - prover->used;
        bool proved =
            resolve(prover, goal, head + ARGUMENTS, frame, &(agenda){after(head), frame, rest});
        prover->used = frame;
        if (proved)
            return true;
    }
    return false;
}

static bool in_order(prover *prover, const agenda *goal) {
    double sides[2];
    for (int32_t place = 0; place < 2; place++) {
        int32_t value = argument_of(prover, goal, place);
        if (value < 0 || isnan(sides[place] = prover->knowledge->numbers[value])) {
            prover->steps = -1;
            return false;
        }
    }
    return goal->literal[NUMBER] >> (1 + (sides[0] > sides[1]) - (sides[0] < sides[1])) & 1;
}

/* Leaves out whether the goal is negated. */
static bool holds(prover *prover, const agenda *goal, const agenda *rest) {
    int32_t kind = goal->literal[KIND] & ~DV_NEGATED, bound = prover->bound;
    if (kind == DV_CALL)
        return by_facts(prover, goal, rest) ||
               by_clauses(prover, goal, prover->knowledge->rules, rest) ||
               by_clauses(prover, goal, prover->program, rest);
    bool proved = kind == DV_COMPARE
                      ? in_order(prover, goal)
                      : unify(prover, argument_of(prover, goal, 0), argument_of(prover, goal, 1));
    proved = proved && prove(prover, rest);
    unbind_from(prover, bound);
    return proved;
}

static bool prove(prover *prover, const agenda *goal) {
    while (goal && goal->literal[KIND] == DV_END)
        goal = goal->next;
    if (!goal)
        return true;
    if (prover->depth == DV_MAX_DEPTH)
        prover->steps = -1;
    if (prover->steps < 0)
        return false;
    agenda rest = {after(goal->literal), goal->frame, goal->next};
    prover->depth++;
    bool proved = goal->literal[KIND] & DV_NEGATED
                      ? !holds(prover, goal, NULL) && prove(prover, &rest)
                      : holds(prover, goal, &rest);
    prover->depth--;
    return proved;
}

dv_status dv_prove_examples(uint8_t *wrong, bool *sound, const dv_knowledge *knowledge,
                            const int32_t *programs, int64_t program_count, const int32_t *goals,
                            const bool *positive, int64_t example_count) {
    size_t cells = DV_MAX_DEPTH * (size_t)knowledge->variables + 1;
    int32_t *memory = malloc(2 * cells * sizeof *memory);
    if (!memory)
        return DV_NO_MEMORY;
    prover prover = {knowledge, programs, memory, memory + cells, 0, 0, 0, 0};
    for (int64_t index = 0; index < program_count; index++, wrong += example_count) {
        const int32_t *goal = goals;
        sound[index] = true;
        for (int64_t at = 0; at < example_count && sound[index]; at++, goal = after(goal) + 1) {
            prover.steps = knowledge->steps;
            wrong[at] = prove(&prover, &(agenda){goal, 0, NULL}) != positive[at];
            sound[index] = prover.steps >= 0;
        }
        if (!sound[index])
            memset(wrong, 1, (size_t)example_count);
        while (*prover.program)
            prover.program += *prover.program;
        prover.program++;
    }
    free(memory);
    return DV_OK;
}
