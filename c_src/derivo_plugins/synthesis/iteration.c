/* Steps through sequences, for `for` and for comprehensions. */
#include "derivo_plugins/synthesis/lanes.h"
#include "derivo_plugins/synthesis/lists.h"

void start_iteration(machine *machine, iteration *loop, const dv_node *source, bool may_stop_early,
                     column *top) {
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
            top[side][at] = is_sequence(sequence) ? sequence : raised(lane_at(machine, at));
        }
        loop->sources[side] = top[side];
    }
    FOR_LANES(at, &loop->set) {
        if (loop->is_reversed)
            top[0][at].length = (uint32_t)length_of(top[1][at]);
        if (!may_stop_early && turns_of(loop, at) * loop->cost > lane_at(machine, at)->steps)
            end_case(lane_at(machine, at), DV_OUT_OF_STEPS);
    }
}

bool next_turn(machine *machine, iteration *loop) {
    const int64_t turn = loop->turn++, cost = loop->cost;
    const value *first = loop->sources[0], *last = loop->sources[loop->count - 1];
    value *variable = loop->variables[0], *second = loop->variables[1];
    const bool is_reversed = loop->is_reversed, is_pair = first != last && !is_reversed;
    lane *const lanes = machine->lanes;
    const unsigned lane_mask = machine->lane_mask;
    int kept = 0;
    FOR_LANES(at, &loop->set) {
        const value leading = first[at], sequence = last[at];
        int64_t place = is_reversed ? leading.length - 1 - turn : turn;
        if (turn >= length_of(leading) || place >= length_of(sequence) ||
            !spend(lanes + ((unsigned)at & lane_mask), cost))
            continue;
        if (is_pair)
            variable[at] = item_at(leading, turn);
        (is_pair ? second : variable)[at] = item_at(sequence, place);
        loop->set.members[kept++] = (uint8_t)at;
    }
    return (loop->set.count = kept);
}

/* ---- Comprehensions ---- */

typedef struct {
    const dv_node *item, *source, *condition;
    targets names;
    uint64_t outer; /* the other variables that its item and condition read */
    int64_t cost;   /* of a turn */
} comprehension;

static uint64_t variables_in(const dv_node *root) {
    uint64_t read = 0;
    for (const dv_node *node = before(root) + 1; node <= root; node++)
        read |= node->op == PY_VARIABLE ? bit(node->index) : 0;
    return read;
}

/* The items of the lanes that pass the condition, which stay in the set. */
static DV_INLINE operand evaluate_items(machine *machine, const comprehension *form, lane_set *set,
                                        column *top) {
    lane_set others;
    if (form->condition)
        part(machine, evaluate(machine, form->condition, set, top), set, set, &others);
    return set->count ? evaluate(machine, form->item, set, top) : constant(top, none);
}

/* Turn by turn, as `any`, `all` and changes to lists need. `lists` has one for each lane. */
static void fill_in_order(machine *machine, const comprehension *form, iteration *loop,
                          const value *lists, column *top) {
    const uint8_t consumer = form->names.consumer;
    loop->variables[0] = top[0], loop->variables[1] = top[1];
    machine->variables[form->names.first] = varying(top[0]);
    machine->variables[form->names.second] = varying(top[form->names.is_pair]);
    while (next_turn(machine, loop)) {
        lane_set chosen = loop->set;
        operand items = evaluate_items(machine, form, &chosen, top + 2);
        FOR_LANES(at, &chosen) {
            value next = value_in(items, at);
            if (consumer != PY_ANY && consumer != PY_ALL) {
                append(lane_at(machine, at), lists[at], next);
            } else if (is_true(next) == (consumer == PY_ANY)) { /* this item decides */
                append(lane_at(machine, at), lists[at], boolean(is_true(next)));
                loop->sources[0][at] = string(no_text, 0);
            }
        }
    }
}

/* Items of a sequence as the lanes of a variable. Those of a list need no copy. */
static DV_INLINE operand spread(value sequence, int64_t start, int64_t step, int count,
                                value *spare) {
    if (sequence.type == DV_LIST && step == 1)
        return varying(sequence.list->items + start);
    if (sequence.type == DV_RANGE)
        spell_range(spare, sequence, start, step, count);
    else
        for (int at = 0; at < count; at++)
            spare[at] = item_at(sequence, start + at * step);
    return varying(spare);
}

/* For one lane's list, the lanes are its items. */
static void fill_list(machine *machine, const comprehension *form, const iteration *loop, int owner,
                      dv_list *list, column *top) {
    const value first = loop->sources[0][owner], last = loop->sources[loop->count - 1][owner];
    const int64_t turns = turns_of(loop, owner), step = loop->is_reversed ? -1 : 1;
    for (int64_t done = 0; done < turns && is_running(machine->lanes); done += LANES) {
        lane_set set;
        int count = set.count = (int)(turns - done < LANES ? turns - done : LANES);
        memcpy(set.members, machine->every_lane, LANES);
        if (form->names.is_pair)
            machine->variables[form->names.first] = spread(first, done, 1, count, top[0]);
        machine->variables[form->names.second] =
            spread(last, step > 0 ? done : turns - 1 - done, step, count, top[1]);
        operand items = evaluate_items(machine, form, &set, top + 2);
        value *tail = list->items + list->length;
        lane *const owning = machine->lanes;
        FOR_LANES(at, &set) {
            *tail++ = as_item(owning, value_in(items, at));
        }
        list->length += (uint32_t)set.count;
    }
}

/* Lane by lane, with all of a lane's items side by side. */
static void fill_at_once(machine *machine, const comprehension *form, iteration *loop,
                         const value *lists, column *top) {
    lane *const lanes = machine->lanes;
    const unsigned lane_mask = machine->lane_mask;
    operand outer[DV_MAX_VARIABLES];
    FOR_VARIABLES(variable, form->outer) {
        outer[variable] = machine->variables[variable];
    }
    machine->lane_mask = 0;
    FOR_LANES(at, &loop->set) {
        machine->lanes = lanes + ((unsigned)at & lane_mask);
        if (!spend(machine->lanes, turns_of(loop, at) * form->cost))
            continue;
        FOR_VARIABLES(variable, form->outer) {
            const operand whole = outer[variable];
            machine->variables[variable] = (operand){whole.values + ((unsigned)at & whole.mask), 0};
        }
        fill_list(machine, form, loop, at, lists[at].list, top);
    }
    FOR_VARIABLES(variable, form->outer) {
        machine->variables[variable] = outer[variable];
    }
    machine->lanes = lanes, machine->lane_mask = lane_mask;
}

operand evaluate_comprehension(machine *machine, const dv_node *node, const lane_set *set,
                               column *top) {
    const dv_node *parts[] = {NULL, NULL, NULL};
    operands_of(node, parts);
    const targets names = {node->index};
    const uint64_t own = bit(names.first) | bit(names.second), bound = machine->bound;
    const uint64_t read = variables_in(parts[0]) | (parts[2] ? variables_in(parts[2]) : 0);
    const comprehension form = {parts[0], parts[1],    parts[2],
                                names,    read & ~own, node->size - parts[1]->size};
    unsigned varies = machine->lane_mask;
    FOR_VARIABLES(variable, varies ? 0 : form.outer | variables_in(form.source)) {
        varies |= machine->bound & bit(variable) ? machine->variables[variable].mask : 0;
    }
    const bool stops_early = names.consumer == PY_ANY || names.consumer == PY_ALL;
    iteration loop = {.cost = form.cost, .set = varies ? *set : first_lane};
    start_iteration(machine, &loop, form.source, stops_early, top + 1);
    FOR_LANES(at, &loop.set) {
        (*top)[at] = new_list(lane_at(machine, at), stops_early ? 1 : turns_of(&loop, at));
    }

    const operand hidden[] = {machine->variables[names.first], machine->variables[names.second]};
    machine->bound |= own;
    bool needs_order = stops_early || changes_lists(before(node) + 1, node);
    (needs_order ? fill_in_order : fill_at_once)(machine, &form, &loop, *top, top + 3);
    machine->variables[names.first] = hidden[0], machine->variables[names.second] = hidden[1];
    machine->bound = bound;
    return varies ? varying(*top) : constant(top, (*top)[0]);
}
