/* Evaluates expressions. */
#include "derivo_plugins/synthesis/lanes.h"
#include "derivo_plugins/synthesis/lists.h"

static operand evaluate_operation(machine *machine, const dv_node *node, const lane_set *set,
                                  column *top) {
    operand operands[] = {{&absent, 0}, {&absent, 0}, {&absent, 0}, {&absent, 0}};
    unsigned varies = machine->lane_mask;
    if (node->arity == 2) { /* the usual case, without the loop */
        operands[0] = evaluate(machine, before(node - 1), set, top);
        operands[1] = evaluate(machine, node - 1, set, top + 1);
        varies |= operands[0].mask | operands[1].mask;
    } else {
        const dv_node *nodes[MAX_OPERANDS];
        for (int at = 0, count = operands_of(node, nodes); at < count; at++) {
            operands[at] = evaluate(machine, nodes[at], set, top + at);
            varies |= operands[at].mask;
        }
    }
    /* What is the same for all the items of a comprehension is computed once. */
    value *out = varies ? *top : *top + LANES;
    operations[node->op](operands, varies ? set : &first_lane, machine, out);
    return (operand){out, varies};
}

/* One that may have no value yet. */
static operand evaluate_variable(machine *machine, uint32_t variable, const lane_set *set) {
    const operand values = machine->variables[variable];
    FOR_LANES(at, set) {
        if (value_in(values, at).type == DV_ABSENT)
            raised(lane_at(machine, at));
    }
    return values;
}

static __attribute__((noinline)) operand evaluate_display(machine *machine, const dv_node *node,
                                                          const lane_set *set, column *top) {
    FOR_LANES(at, set) {
        (*top)[at] = new_list(lane_at(machine, at), node->index);
    }
    for (const dv_node *chain = node->arity ? node - 1 : NULL; chain;) {
        operand items = evaluate(machine, next_link(&chain), set, top + 1);
        FOR_LANES(at, set) {
            lane *lane = lane_at(machine, at);
            if (is_running(lane)) /* and so it has its list, with room */
                (*top)[at].list->items[(*top)[at].list->length++] =
                    as_item(lane, value_in(items, at));
        }
    }
    return varying(*top);
}

/* `a and b`, `a or b`, and `a if b else c`. */
static __attribute__((noinline)) operand evaluate_choice(machine *machine, const dv_node *node,
                                                         const lane_set *set, column *top) {
    const dv_node *parts[] = {NULL, NULL, NULL};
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

operand evaluate_afresh(machine *machine, const dv_node *node, const lane_set *set, column *top) {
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
