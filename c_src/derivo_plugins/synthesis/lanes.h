/* The machine walks a program's tree once for many lanes: cases, or the items of a comprehension.
 * Each node loops over the lanes that reach it, so the
 * cost of deciding what to do is shared, and the checks of types are predicted perfectly. */
#pragma once
#include "derivo_plugins/synthesis/program.h"

typedef struct {
    int count;
    uint8_t members[LANES];
} lane_set;

static const lane_set first_lane = {.count = 1};

#define FOR_LANES(at, set)                                                                         \
    for (int place_ = 0, count_ = (set)->count, at;                                                \
         place_ < count_ && (at = (set)->members[place_], true); place_++)

#define FOR_VARIABLES(variable, bits)                                                              \
    for (uint64_t left_ = (bits), variable;                                                        \
         left_ && (variable = (uint64_t)__builtin_ctzll(left_), true); left_ &= left_ - 1)

static inline value value_in(operand operand, int at) {
    return operand.values[(unsigned)at & operand.mask];
}

static inline lane *lane_at(const machine *machine, int at) {
    return machine->lanes + ((unsigned)at & machine->lane_mask);
}

static inline operand varying(const value *values) {
    return (operand){values, ~0u};
}

static inline operand constant(column *top, value shared) {
    (*top)[LANES] = shared;
    return (operand){*top + LANES, 0};
}

/* Without a branch: the lane is always written, and counted only if it belongs. */
static inline void include_if(lane_set *set, int *count, int at, bool belongs) {
    set->members[*count] = (uint8_t)at;
    *count += belongs;
}

static inline void copy(value *to, operand from, const lane_set *set) {
    FOR_LANES(at, set) {
        to[at] = value_in(from, at);
    }
}

static inline void add_lanes(lane_set *set, const lane_set *more) {
    memcpy(set->members + set->count, more->members, (size_t)more->count);
    set->count += more->count;
}

static inline void keep_running(const machine *machine, lane_set *set) {
    int kept = 0;
    FOR_LANES(at, set) {
        include_if(set, &kept, at, is_running(lane_at(machine, at)));
    }
    set->count = kept;
}

/* Parts the lanes that still run by the truth of their value. `yes` may be the set itself. */
static DV_INLINE void part(const machine *machine, operand test, const lane_set *set, lane_set *yes,
                           lane_set *no) {
    const lane *const lanes = machine->lanes; /* copies, as the stores below might alias them */
    const unsigned lane_mask = machine->lane_mask;
    int yeses = 0, noes = 0;
    FOR_LANES(at, set) {
        bool runs = is_running(lanes + ((unsigned)at & lane_mask)),
             truth = is_true(value_in(test, at));
        include_if(yes, &yeses, at, runs & truth);
        include_if(no, &noes, at, runs & !truth);
    }
    yes->count = yeses, no->count = noes;
}

operand evaluate_afresh(machine *machine, const dv_node *node, const lane_set *set, column *top);
operand evaluate_shared(machine *machine, const dv_node *node, uint32_t place, const lane_set *set,
                        column *top);

/* The set is not empty. The result is a variable's column, or lies in `top`, which changes only for
 * the lanes in the set. The columns above that are free. */
static DV_INLINE operand evaluate(machine *machine, const dv_node *node, const lane_set *set,
                                  column *top) {
    if (node->op == PY_VARIABLE && machine->bound & bit(node->index))
        return machine->variables[node->index];
    const program *program = machine->program;
    if (machine->lane_mask && program->summaries) {
        const summary *own = &program->summaries[node - program->nodes];
        if (own->place)
            return evaluate_shared(machine, node, own->place, set, top);
    }
    return evaluate_afresh(machine, node, set, top);
}

/* Gives the value of each lane in the set. `out` may be one of the four operands. */
typedef void operation(const operand *operands, const lane_set *set, const machine *machine,
                       value *out);
extern operation *const operations[];

/* zip has two sources. For enumerate the first counts up, and for reversed it has the length. */
typedef struct {
    value *sources[2], *variables[2];
    int count;
    bool is_reversed;
    int64_t turn, cost;
    lane_set set;
} iteration;

static inline int64_t turns_of(const iteration *loop, int at) {
    int64_t first = length_of(loop->sources[0][at]);
    int64_t last = length_of(loop->sources[loop->count - 1][at]);
    return first < last ? first : last;
}

/* Takes two columns. A loop that is sure to run to its end, and cannot pay for that, ends here. */
void start_iteration(machine *machine, iteration *loop, const dv_node *source, bool may_stop_early,
                     column *top);
/* Keeps the lanes that have another item, and gives it to their variables. */
bool next_turn(machine *machine, iteration *loop);

operand evaluate_comprehension(machine *machine, const dv_node *node, const lane_set *set,
                               column *top);
