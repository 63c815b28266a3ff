/* Runs statements. */
#include "derivo_plugins/synthesis/lanes.h"

/* Usually every case takes part, and whole columns are moved. */
static void assign(const machine *machine, value *to, operand from, const lane_set *set) {
    if (set->count < machine->case_count) {
        copy(to, from, set);
    } else if (from.mask) {
        memmove(to, from.values, (size_t)set->count * sizeof *to);
    } else {
        const value shared = *from.values;
        for (int at = 0, count = set->count; at < count; at++)
            to[at] = shared;
    }
}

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
    iteration loop = {.variables = {machine->storage[names.first], machine->storage[names.second]}};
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
            bool repeats = saved[state->count][at].integer == lane_at(machine, at)->changes;
            for (uint32_t each = 0; repeats && each < state->count; each++)
                repeats =
                    is_unchanged(machine->storage[state->variables[each]][at], saved[each][at]);
            if (repeats && state->limit)
                skip_to(&machine->storage[state->counter][at], (int64_t)state->limit->number);
            else if (repeats)
                end_case(lane_at(machine, at), DV_OUT_OF_STEPS);
        }
    if (turn & (turn - 1))
        return;
    for (uint32_t each = 0; each < state->count; each++)
        assign(machine, saved[each], varying(machine->storage[state->variables[each]]), set);
    FOR_LANES(at, set) {
        saved[state->count][at] = integer(lane_at(machine, at)->changes);
    }
}

static void run_while(machine *machine, const dv_node *node, lane_set set, column *top) {
    const dv_node *body = node - 1;
    const loop_state state = state_of(node);
    column *free = top + state.count + 1;
    lane_set finished;
    for (int64_t turn = 1; set.count; turn++) {
        FOR_LANES(at, &set) {
            spend(lane_at(machine, at), node->size);
        }
        if (state.is_whole)
            skip_repeats(machine, &state, turn, &set, top);
        part(machine, evaluate(machine, before(body), &set, free), &set, &set, &finished);
        run_body(machine, body, &set, free);
    }
}

static void run_if(machine *machine, const dv_node *node, lane_set *set, lane_set *continuing,
                   column *top) {
    const dv_node *parts[] = {NULL, NULL, NULL};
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
    assign(machine, machine->storage[node->index], evaluate(machine, source, set, top), set);
    machine->bound |= bit(node->index);
}

static void run_pair(machine *machine, const dv_node *node, const lane_set *set, column *top) {
    const targets names = {node->index};
    assign(machine, top[0], evaluate(machine, before(node - 1), set, top), set);
    assign(machine, top[1], evaluate(machine, node - 1, set, top + 1), set);
    assign(machine, machine->storage[names.first], varying(top[0]), set);
    assign(machine, machine->storage[names.second], varying(top[1]), set);
    machine->bound |= bit(names.first) | bit(names.second);
}

static void run_return(machine *machine, const dv_node *node, const lane_set *set, column *top) {
    const dv_node *parts[MAX_OPERANDS];
    for (int output = 0, count = operands_of(node, parts); output < count; output++)
        assign(machine, machine->outputs[output], evaluate(machine, parts[output], set, top), set);
    lane *const cases = machine->cases;
    FOR_LANES(at, set) {
        end_case(&cases[at], DV_RETURNED);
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
            dv_list *own = allocate(lane_at(machine, at), sizeof *own);
            given = own ? (*own = *given.list, (value){.type = DV_LIST, .list = own}) : none;
        }
        machine->storage[input][at] = given;
    }
}

void run_program(machine *machine, const program *program, const int64_t *cases, int count) {
    const dv_examples *examples = machine->examples;
    lane_set set = {.count = program->root ? count : 0};
    machine->case_count = count;
    machine->program = program, machine->lanes = machine->cases, machine->lane_mask = ~0u;
    machine->heap = (heap){machine->memory, examples->compensates_sums};
    machine->bound = bit((uint32_t)examples->inputs) - 1;
    for (int at = 0; at < count; at++) {
        machine->cases[at] = (lane){examples->steps, &machine->heap, DV_OUT_OF_STEPS, 0};
    }
    for (int at = 0; at < LANES; at++)
        set.members[at] = machine->every_lane[at] = (uint8_t)at;
    FOR_VARIABLES(variable, program->read | program->assigned) {
        machine->variables[variable] = varying(machine->storage[variable]);
        if ((int64_t)variable < examples->inputs)
            load_input(machine, (int64_t)variable, cases, count);
        else if (program->read & bit(variable))
            assign(machine, machine->storage[variable], (operand){&absent, 0}, &set);
    }
    run_block(machine, program->root, &set, NULL, machine->stack);
}
