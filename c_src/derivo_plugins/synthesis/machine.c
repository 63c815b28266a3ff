/* Walks a program's tree once for many cases. Each node loops over the lanes that reach it, so the
 * cost of deciding what to do is shared, and the checks of types are predicted perfectly. */
#include "derivo_plugins/synthesis/helpers.h"
#include "derivo_plugins/synthesis/program.h"

typedef struct {
    int count;
    uint8_t members[LANES];
} lane_set;

/* Lane i has values[i & mask], so a constant needs no copies. */
typedef struct {
    const value *values;
    unsigned mask;
} operand;

#define FOR_LANES(at, set)                                                                         \
    for (int place_ = 0, count_ = (set)->count, at;                                                \
         place_ < count_ && (at = (set)->members[place_], true); place_++)

static inline value value_in(operand operand, int at) {
    return operand.values[(unsigned)at & operand.mask];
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

static void add_lanes(lane_set *set, const lane_set *more) {
    memcpy(set->members + set->count, more->members, (size_t)more->count);
    set->count += more->count;
}

static void keep_running(const machine *machine, lane_set *set) {
    int kept = 0;
    FOR_LANES(at, set) {
        include_if(set, &kept, at, is_running(&machine->lanes[at]));
    }
    set->count = kept;
}

/* Parts the lanes that still run by the truth of their value. `yes` may be the set itself. */
static void part(const machine *machine, operand test, const lane_set *set, lane_set *yes,
                 lane_set *no) {
    int yeses = 0, noes = 0;
    FOR_LANES(at, set) {
        bool runs = is_running(&machine->lanes[at]), truth = is_true(value_in(test, at));
        include_if(yes, &yeses, at, runs & truth);
        include_if(no, &noes, at, runs & !truth);
    }
    yes->count = yeses, no->count = noes;
}

/* The result is a variable's column, or lies in `top`. The columns above that are free. */
static operand evaluate(machine *machine, const dv_node *node, const lane_set *set, column *top);

/* ---- Operations ---- */

#define A value_in(a, at)
#define B value_in(b, at)
#define C value_in(c, at)
#define EACH(op, result)                                                                           \
    case op:                                                                                       \
        FOR_LANES(at, set) {                                                                       \
            lane *lane = &lanes[at];                                                               \
            (void)lane;                                                                            \
            out[at] = (result);                                                                    \
        }                                                                                          \
        break

static void apply(dv_python_op op, const operand *operands, const lane_set *set, lane *lanes,
                  value *out) {
    const operand a = operands[0], b = operands[1], c = operands[2];
    switch (op) {
        EACH(PY_ADD, add(lane, A, B));
        EACH(PY_SUBTRACT, subtract(lane, A, B));
        EACH(PY_MULTIPLY, multiply(lane, A, B));
        EACH(PY_DIVIDE, divide(lane, A, B));
        EACH(PY_FLOOR_DIVIDE, floor_divide(lane, A, B));
        EACH(PY_MODULO, modulo(lane, A, B));
        EACH(PY_POWER, power(lane, A, B));
        EACH(PY_BIT_AND, bitwise(lane, A, B, PY_BIT_AND));
        EACH(PY_BIT_OR, bitwise(lane, A, B, PY_BIT_OR));
        EACH(PY_BIT_XOR, bitwise(lane, A, B, PY_BIT_XOR));
        EACH(PY_ADD_IN_PLACE, add_in_place(lane, A, B));
        EACH(PY_MULTIPLY_IN_PLACE, multiply_in_place(lane, A, B));
        EACH(PY_LESS, boolean(is_less(lane, A, B)));
        EACH(PY_LESS_EQUAL, boolean(!is_less(lane, B, A)));
        EACH(PY_GREATER, boolean(is_less(lane, B, A)));
        EACH(PY_GREATER_EQUAL, boolean(!is_less(lane, A, B)));
        EACH(PY_EQUAL, boolean(are_equal(lane, A, B)));
        EACH(PY_UNEQUAL, boolean(!are_equal(lane, A, B)));
        EACH(PY_IN, boolean(search(lane, B, A) >= 0));
        EACH(PY_NOT_IN, boolean(search(lane, B, A) < 0));
        EACH(PY_NOT, boolean(!is_true(A)));
        EACH(PY_NEGATE, negate(lane, A));
        EACH(PY_PLUS, plus(lane, A));
        EACH(PY_ITEM, item(lane, A, B));
        EACH(PY_SLICE, slice(lane, A, B, C, value_in(operands[3], at)));
        EACH(PY_HUGE, unheld(lane));
        EACH(PY_REVERSED, reversed(lane, A));
        EACH(PY_MIN, extreme(lane, A, B, false));
        EACH(PY_MAX, extreme(lane, A, B, true));
        EACH(PY_SUM, sum(lane, A));
        EACH(PY_ANY, boolean(has_truth(lane, A, true)));
        EACH(PY_ALL, boolean(!has_truth(lane, A, false)));
        EACH(PY_SORTED, sorted(lane, A));
        EACH(PY_LIST, to_list(lane, A));
        EACH(PY_JOIN, join(lane, A, B));
        EACH(PY_LEN, length(lane, A));
        EACH(PY_ABS, absolute(lane, A));
        EACH(PY_RANGE, make_range(lane, A, B, C));
        EACH(PY_BOOL, boolean(is_true(A)));
        EACH(PY_INT, to_integer(lane, A));
        EACH(PY_FLOAT, to_real(lane, A));
        EACH(PY_STR, to_string(lane, A));
        EACH(PY_ROUND, round_to(lane, A, B));
        EACH(PY_ORD, code_of(lane, A));
        EACH(PY_CHR, character(lane, A));
        EACH(PY_CEIL, to_whole(lane, A, ceil));
        EACH(PY_FLOOR, to_whole(lane, A, floor));
        EACH(PY_SQRT, square_root(lane, A));
        EACH(PY_GCD, common_divisor(lane, A, B));
        EACH(PY_COUNT, count_of(lane, A, B));
        EACH(PY_INDEX, index_of(lane, A, B));
        EACH(PY_FIND, find(lane, A, B));
        EACH(PY_RFIND, find_last(lane, A, B));
        EACH(PY_STARTSWITH, has_affix(lane, A, B, false));
        EACH(PY_ENDSWITH, has_affix(lane, A, B, true));
        EACH(PY_SPLIT, split(lane, A, B));
        EACH(PY_REPLACE, replace(lane, A, B, C));
        EACH(PY_STRIP, strip(lane, A, B, PY_STRIP));
        EACH(PY_LSTRIP, strip(lane, A, B, PY_LSTRIP));
        EACH(PY_RSTRIP, strip(lane, A, B, PY_RSTRIP));
        EACH(PY_UPPER, recase(lane, A, PY_UPPER));
        EACH(PY_LOWER, recase(lane, A, PY_LOWER));
        EACH(PY_SWAPCASE, recase(lane, A, PY_SWAPCASE));
        EACH(PY_CAPITALIZE, recase(lane, A, PY_CAPITALIZE));
        EACH(PY_TITLE, recase(lane, A, PY_TITLE));
        EACH(PY_ISALPHA, classify(lane, A, PY_ISALPHA));
        EACH(PY_ISDIGIT, classify(lane, A, PY_ISDIGIT));
        EACH(PY_ISALNUM, classify(lane, A, PY_ISALNUM));
        EACH(PY_ISSPACE, classify(lane, A, PY_ISSPACE));
        EACH(PY_ISUPPER, classify(lane, A, PY_ISUPPER));
        EACH(PY_ISLOWER, classify(lane, A, PY_ISLOWER));
        EACH(PY_SAFE_DIVIDE, can_divide_by(lane, B) ? divide(lane, A, B) : A);
        EACH(PY_SAFE_FLOOR_DIVIDE, can_divide_by(lane, B) ? floor_divide(lane, A, B) : A);
        EACH(PY_SAFE_MODULO, can_divide_by(lane, B) ? modulo(lane, A, B) : A);
        EACH(PY_SAFE_BOOL_ITEM, safe_item(lane, A, B, boolean(false)));
        EACH(PY_SAFE_INT_ITEM, safe_item(lane, A, B, integer(0)));
        EACH(PY_SAFE_FLOAT_ITEM, safe_item(lane, A, B, real(lane, 0)));
        EACH(PY_SAFE_STR_ITEM, safe_item(lane, A, B, string(no_text, 0)));
        EACH(PY_SAFE_CHR, character(lane, modulo(lane, A, integer(LAST_ASCII + 1))));
        EACH(PY_SAFE_ORD, safe_code(lane, A));
        EACH(PY_SAFE_SPLIT, is_true(B) ? split(lane, A, B) : new_list(lane, 0));
        EACH(PY_SAFE_RANGE, safe_range(lane, A, B));
        EACH(PY_SAFE_STORE, safe_store(lane, A, B, C));
        EACH(PY_SAFE_DELETE, safe_delete(lane, A, B));
        EACH(PY_STORE, store(lane, B, C, A));
        EACH(PY_APPEND, append(lane, A, B));
        EACH(PY_EXTEND, extend(lane, A, B));
        EACH(PY_INSERT, insert(lane, A, B, C));
        EACH(PY_POP, pop(lane, A, B));
        EACH(PY_REMOVE, discard(lane, A, index_of(lane, A, B)));
        EACH(PY_REVERSE, refill(lane, A, reversed(lane, A)));
        EACH(PY_SORT, refill(lane, A, sorted(lane, A)));
    default: break;
    }
}

static operand evaluate_operation(machine *machine, const dv_node *node, const lane_set *set,
                                  column *top) {
    const dv_node *nodes[MAX_OPERANDS];
    operand operands[] = {{&absent, 0}, {&absent, 0}, {&absent, 0}, {&absent, 0}};
    for (int at = 0, count = operands_of(node, nodes); at < count; at++)
        operands[at] = evaluate(machine, nodes[at], set, top + at);
    apply(node->op, operands, set, machine->lanes, *top);
    return varying(*top);
}

/* ---- Loops over sequences ---- */

/* zip has two sources. For enumerate the first counts up, and for reversed it has the length. */
typedef struct {
    const value *sources[2];
    value *variables[2];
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
static void start_iteration(machine *machine, iteration *loop, const dv_node *source,
                            bool may_stop_early, column *top) {
    static const int64_t from_zero[] = {0, 1};
    const value counting = {.type = DV_RANGE, .length = MAX_LENGTH, .range = from_zero};
    const dv_node *nodes[2] = {source, NULL};
    loop->count = is_iterator(source) ? 2 : 1, loop->is_reversed = source->op == PY_REVERSED;
    if (loop->count == 2)
        nodes[0] = source->op == PY_ZIP ? before(source - 1) : NULL, nodes[1] = source - 1;
    for (int side = 0; side < loop->count; side++) {
        operand given = nodes[side] ? evaluate(machine, nodes[side], &loop->set, top + side)
                                    : constant(top, counting);
        FOR_LANES(at, &loop->set) {
            value sequence = value_in(given, at);
            top[side][at] = is_sequence(sequence) ? sequence : raised(&machine->lanes[at]);
        }
        loop->sources[side] = top[side];
    }
    FOR_LANES(at, &loop->set) {
        if (loop->is_reversed)
            top[0][at].length = (uint32_t)length_of(top[1][at]);
        if (!may_stop_early && turns_of(loop, at) * loop->cost > machine->lanes[at].steps)
            end_case(&machine->lanes[at], DV_OUT_OF_STEPS);
    }
}

/* Keeps the lanes that have another item, and gives it to their variables. */
static bool next_turn(machine *machine, iteration *loop) {
    const int64_t turn = loop->turn++, cost = loop->cost;
    const value *first = loop->sources[0], *last = loop->sources[loop->count - 1];
    value *variable = loop->variables[0], *second = loop->variables[1];
    const bool is_reversed = loop->is_reversed, is_pair = first != last && !is_reversed;
    int kept = 0;
    FOR_LANES(at, &loop->set) {
        const value leading = first[at], sequence = last[at];
        int64_t place = is_reversed ? leading.length - 1 - turn : turn;
        if (turn >= length_of(leading) || place >= length_of(sequence) ||
            !spend(&machine->lanes[at], cost))
            continue;
        if (is_pair)
            variable[at] = item_at(leading, turn);
        (is_pair ? second : variable)[at] = item_at(sequence, place);
        loop->set.members[kept++] = (uint8_t)at;
    }
    return (loop->set.count = kept);
}

static operand evaluate_comprehension(machine *machine, const dv_node *node, const lane_set *set,
                                      column *top) {
    const dv_node *parts[MAX_OPERANDS];
    bool filters = operands_of(node, parts) == 3;
    const targets names = {node->index};
    bool stops_early = names.consumer == PY_ANY || names.consumer == PY_ALL;
    iteration loop = {.variables = {top[3], top[4]}, .cost = node->size - parts[1]->size};
    loop.set = *set;
    start_iteration(machine, &loop, parts[1], stops_early, top + 1);
    FOR_LANES(at, set) {
        (*top)[at] = new_list(&machine->lanes[at], stops_early ? 1 : turns_of(&loop, at));
    }

    /* Its variables hide the program's of the same names. */
    value *hidden[] = {machine->variables[names.first], machine->variables[names.second]};
    uint64_t bound = machine->bound;
    machine->variables[names.first] = top[3];
    machine->variables[names.second] = top[3 + names.is_pair];
    machine->bound |= bit(names.first) | bit(names.second);
    lane_set passed, others;
    const lane_set *chosen = filters ? &passed : &loop.set;
    while (next_turn(machine, &loop)) {
        if (filters)
            part(machine, evaluate(machine, parts[2], &loop.set, top + 5), &loop.set, &passed,
                 &others);
        operand items = evaluate(machine, parts[0], chosen, top + 5);
        FOR_LANES(at, chosen) {
            value next = value_in(items, at);
            if (!stops_early) {
                push(&machine->lanes[at], (*top)[at], next);
            } else if (is_true(next) == (names.consumer == PY_ANY)) { /* this item decides */
                push(&machine->lanes[at], (*top)[at], boolean(is_true(next)));
                top[1][at] = string(no_text, 0);
            }
        }
    }
    machine->variables[names.first] = hidden[0], machine->variables[names.second] = hidden[1];
    machine->bound = bound;
    return varying(*top);
}

/* ---- Other expressions ---- */

static operand evaluate_variable(machine *machine, uint32_t variable, const lane_set *set) {
    value *values = machine->variables[variable];
    if (machine->bound & bit(variable))
        return varying(values);
    FOR_LANES(at, set) {
        if (values[at].type == DV_ABSENT)
            raised(&machine->lanes[at]);
    }
    return varying(values);
}

static operand evaluate_display(machine *machine, const dv_node *node, const lane_set *set,
                                column *top) {
    FOR_LANES(at, set) {
        (*top)[at] = new_list(&machine->lanes[at], node->index);
    }
    for (const dv_node *chain = node->arity ? node - 1 : NULL; chain;) {
        operand items = evaluate(machine, next_link(&chain), set, top + 1);
        FOR_LANES(at, set) {
            push(&machine->lanes[at], (*top)[at], value_in(items, at));
        }
    }
    return varying(*top);
}

/* `a and b`, `a or b`, and `a if b else c`. */
static operand evaluate_choice(machine *machine, const dv_node *node, const lane_set *set,
                               column *top) {
    const dv_node *parts[MAX_OPERANDS];
    bool is_conditional = operands_of(node, parts) == 3;
    operand test = evaluate(machine, parts[is_conditional], set, top + 1);
    lane_set yes, no;
    part(machine, test, set, &yes, &no);
    copy(*top, test, set);
    if (node->op != PY_OR && yes.count)
        copy(*top, evaluate(machine, parts[!is_conditional], &yes, top + 1), &yes);
    if (node->op != PY_AND && no.count)
        copy(*top, evaluate(machine, node - 1, &no, top + 1), &no);
    return varying(*top);
}

static operand evaluate(machine *machine, const dv_node *node, const lane_set *set, column *top) {
    switch (node->op) {
    case PY_LITERAL:
        if (node->arity == DV_FLOAT)
            return constant(top, (value){.type = DV_FLOAT, .real = node->number});
        return constant(top, (value){.type = node->arity, .integer = (int64_t)node->number});
    case PY_STRING:
        return constant(top, string(machine->program->text + node->needs.stack, node->needs.work));
    case PY_VARIABLE: return evaluate_variable(machine, node->index, set);
    case PY_DISPLAY: return evaluate_display(machine, node, set, top);
    case PY_COMPREHENSION: return evaluate_comprehension(machine, node, set, top);
    case PY_CONDITIONAL:
    case PY_AND:
    case PY_OR: return evaluate_choice(machine, node, set, top);
    default: return evaluate_operation(machine, node, set, top);
    }
}

/* ---- Statements ---- */

/* Leaves in the set the lanes that reach the next statement. Those that meet `continue` join
 * `continuing`. Variables that the block assigns are not sure to be bound after it. */
static void run_block(machine *machine, const dv_node *block, lane_set *set, lane_set *continuing,
                      column *top);

static void run_body(machine *machine, const dv_node *body, lane_set *set, column *top) {
    lane_set continuing;
    continuing.count = 0;
    run_block(machine, body, set, &continuing, top);
    add_lanes(set, &continuing);
}

static void run_for(machine *machine, const dv_node *node, const lane_set *set, column *top) {
    const dv_node *body = node - 1;
    const targets names = {node->index};
    bool may_stop_early = false;
    for (const dv_node *inner = body; inner > before(body); inner--)
        may_stop_early |= inner->op == PY_BREAK || inner->op == PY_RETURN;
    value **variables = machine->variables;
    iteration loop = {.variables = {variables[names.first], variables[names.second]}};
    loop.cost = body->size, loop.set = *set;
    start_iteration(machine, &loop, before(body), may_stop_early, top);
    uint64_t bound = machine->bound;
    machine->bound |= bit(names.first) | bit(names.second);
    while (next_turn(machine, &loop))
        run_body(machine, body, &loop.set, top + 2);
    machine->bound = bound;
}

/* What a `while` loop can change, as it once was. A loop that comes back to it never ends. */
typedef struct {
    uint32_t count, variables[MAX_OPERANDS - 1];
    bool is_whole;        /* there was room for every variable */
    const dv_node *limit; /* if the body ends in `if n > limit: break` and `n += 1` */
    uint32_t counter;     /* that n, which the loop uses nowhere else, and which is left out here */
} loop_state;

static void find_guard(loop_state *state, const dv_node *loop) {
    static const uint16_t guard[] = {PY_VARIABLE, PY_LITERAL, PY_GREATER,      PY_BREAK, PY_IF,
                                     PY_VARIABLE, PY_LITERAL, PY_ADD_IN_PLACE, PY_ASSIGN};
    enum { NODES = sizeof guard / sizeof *guard };
    const dv_node *last = loop - 1;
    while (last->op == PY_THEN)
        last--;
    if (last - before(loop) < NODES)
        return;
    const dv_node *first = last + 1 - NODES;
    for (int at = 0; at < NODES; at++)
        if (first[at].op != guard[at])
            return;
    uint32_t counter = first->index;
    if (first[4].arity != 2 || first[5].index != counter || last->index != counter ||
        first[1].arity != DV_INT || first[6].arity != DV_INT || first[6].number != 1)
        return;
    for (const dv_node *node = before(loop) + 1; node < first; node++)
        if (node->op == PY_CONTINUE || node->op == PY_ASSIGN_PAIR ||
            (node->op == PY_FOR && (((targets){node->index}).first == counter ||
                                    ((targets){node->index}).second == counter)) ||
            ((node->op == PY_VARIABLE || node->op == PY_ASSIGN) && node->index == counter))
            return;
    state->limit = first + 1, state->counter = counter;
}

static loop_state state_of(const dv_node *loop) {
    loop_state state = {0};
    find_guard(&state, loop);
    uint64_t changed = 0;
    for (const dv_node *node = loop; node > before(loop); node--) {
        const targets names = {node->index};
        if (node->op == PY_ASSIGN)
            changed |= bit(node->index);
        else if (node->op == PY_ASSIGN_PAIR || node->op == PY_FOR)
            changed |= bit(names.first) | bit(names.second);
    }
    changed &= state.limit ? ~bit(state.counter) : UINT64_MAX;
    for (; changed && state.count < MAX_OPERANDS - 1; changed &= changed - 1)
        state.variables[state.count++] = (uint32_t)__builtin_ctzll(changed);
    state.is_whole = !changed;
    return state;
}

static inline bool is_unchanged(value now, value then) {
    enum { WORTH_COMPARING = 64 };
    if (now.type != then.type || now.length != then.length)
        return false;
    return now.integer == then.integer || (now.type == DV_STR && now.length <= WORTH_COMPARING &&
                                           same_text(now.text, then.text, now.length));
}

/* The turns in between would only count. */
static inline void skip_to(value *counter, int64_t limit) {
    if (counter->type == DV_INT && counter->integer < limit)
        counter->integer = limit;
}

/* Brent's way to find a cycle: compare with the state at the last turn that was a power of two. */
static void skip_repeats(machine *machine, const loop_state *state, int64_t turn,
                         const lane_set *set, column *saved) {
    bool follows_saving = turn > 1 && !((turn - 1) & (turn - 2));
    if (state->limit ? follows_saving : turn > 1)
        FOR_LANES(at, set) {
            bool repeats = saved[state->count][at].integer == machine->lanes[at].changes;
            for (uint32_t each = 0; repeats && each < state->count; each++)
                repeats =
                    is_unchanged(machine->variables[state->variables[each]][at], saved[each][at]);
            if (repeats && state->limit)
                skip_to(&machine->variables[state->counter][at], (int64_t)state->limit->number);
            else if (repeats)
                end_case(&machine->lanes[at], DV_OUT_OF_STEPS);
        }
    if (turn & (turn - 1))
        return;
    for (uint32_t each = 0; each < state->count; each++)
        copy(saved[each], varying(machine->variables[state->variables[each]]), set);
    FOR_LANES(at, set) {
        saved[state->count][at] = integer(machine->lanes[at].changes);
    }
}

static void run_while(machine *machine, const dv_node *node, lane_set set, column *top) {
    const dv_node *body = node - 1;
    const loop_state state = state_of(node);
    column *free = top + state.count + 1;
    lane_set finished;
    for (int64_t turn = 1; set.count; turn++) {
        FOR_LANES(at, &set) {
            spend(&machine->lanes[at], node->size);
        }
        if (state.is_whole)
            skip_repeats(machine, &state, turn, &set, top);
        part(machine, evaluate(machine, before(body), &set, free), &set, &set, &finished);
        run_body(machine, body, &set, free);
    }
}

static void run_if(machine *machine, const dv_node *node, lane_set *set, lane_set *continuing,
                   column *top) {
    const dv_node *parts[MAX_OPERANDS];
    bool has_else = operands_of(node, parts) == 3;
    lane_set others;
    part(machine, evaluate(machine, parts[0], set, top), set, set, &others);
    run_block(machine, parts[1], set, continuing, top);
    if (has_else)
        run_block(machine, parts[2], &others, continuing, top);
    add_lanes(set, &others);
}

static void run_assignment(machine *machine, const dv_node *node, const lane_set *set,
                           column *top) {
    const dv_node *source = node - 1;
    bool is_inert = source->size == 1 && source->op != PY_VARIABLE;
    if (is_inert && !(machine->program->read & bit(node->index)))
        return;
    copy(machine->variables[node->index], evaluate(machine, source, set, top), set);
    machine->bound |= bit(node->index);
}

static void run_pair(machine *machine, const dv_node *node, const lane_set *set, column *top) {
    const targets names = {node->index};
    copy(top[0], evaluate(machine, before(node - 1), set, top), set);
    copy(top[1], evaluate(machine, node - 1, set, top + 1), set);
    copy(machine->variables[names.first], varying(top[0]), set);
    copy(machine->variables[names.second], varying(top[1]), set);
    machine->bound |= bit(names.first) | bit(names.second);
}

static void run_return(machine *machine, const dv_node *node, const lane_set *set, column *top) {
    const dv_node *parts[MAX_OPERANDS];
    for (int output = 0, count = operands_of(node, parts); output < count; output++)
        copy(machine->outputs[output], evaluate(machine, parts[output], set, top), set);
    FOR_LANES(at, set) {
        end_case(&machine->lanes[at], DV_RETURNED);
    }
}

static void run_block(machine *machine, const dv_node *block, lane_set *set, lane_set *continuing,
                      column *top) {
    uint64_t bound = machine->bound;
    while (block && set->count) {
        const dv_node *node = next_link(&block);
        switch (node->op) {
        case PY_PASS: break;
        case PY_ASSIGN: run_assignment(machine, node, set, top); break;
        case PY_ASSIGN_PAIR: run_pair(machine, node, set, top); break;
        case PY_IF: run_if(machine, node, set, continuing, top); break;
        case PY_WHILE:
            run_while(machine, node, *set, top);
            keep_running(machine, set);
            break;
        case PY_FOR:
            run_for(machine, node, set, top);
            keep_running(machine, set);
            break;
        case PY_RETURN:
            run_return(machine, node, set, top);
            set->count = 0;
            break;
        case PY_CONTINUE:
            add_lanes(continuing, set);
            set->count = 0;
            break;
        case PY_BREAK: /* a loop goes on with all the lanes that entered it and still run */
            set->count = 0;
            break;
        default: evaluate(machine, node, set, top);
        }
    }
    machine->bound = bound;
}

/* A list gets a header of its own, so that changes to it stay within the case. */
static void load_input(machine *machine, int64_t input, const int64_t *cases, int count) {
    const dv_examples *examples = machine->examples;
    for (int at = 0; at < count; at++) {
        value given = examples->values[cases[at] * (examples->inputs + examples->outputs) + input];
        if (given.type == DV_LIST) {
            dv_list *own = allocate(&machine->lanes[at], sizeof *own);
            given = own ? (*own = *given.list, (value){.type = DV_LIST, .list = own}) : none;
        }
        machine->storage[input][at] = given;
    }
}

void run_program(machine *machine, const program *program, const int64_t *cases, int count) {
    const dv_examples *examples = machine->examples;
    lane_set set = {.count = program->root ? count : 0};
    machine->program = program;
    machine->heap = (heap){machine->memory, examples->compensates_sums};
    machine->bound = bit((uint32_t)examples->inputs) - 1;
    for (int at = 0; at < count; at++) {
        machine->lanes[at] = (lane){examples->steps, &machine->heap, DV_OUT_OF_STEPS, 0};
        set.members[at] = (uint8_t)at;
    }
    for (uint64_t left = program->read | program->assigned; left; left &= left - 1) {
        int variable = __builtin_ctzll(left);
        machine->variables[variable] = machine->storage[variable];
        if (variable < examples->inputs)
            load_input(machine, variable, cases, count);
        else if (program->read & bit((uint32_t)variable))
            copy(machine->storage[variable], (operand){&absent, 0}, &set);
    }
    run_block(machine, program->root, &set, NULL, machine->stack);
}
