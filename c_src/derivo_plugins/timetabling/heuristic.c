#include "derivo_plugins/timetabling/heuristic.h"
#include "derivo_plugins/expressions/program.h"

/* `test and x` has the type of x, or is false. */
enum { WRONG, NUMBER, TRUTH, MORE_EXAMS, LOOP, OR_FALSE = 16 };
enum { EXAMS = LOOP + 1, SLOTS, EXAM, SLOT, PAIR, MOVE, HEAT, ACCEPTANCE };

static bool is_choosable(uint32_t type) {
    return EXAMS <= type && type <= ACCEPTANCE;
}

static uint32_t type_of_primitive(step *self, const dv_node *node, const step *first) {
    const step *last = self - 1;
    self->primitive = node->index % DV_CARRIES_NUMBER;
    switch (self->primitive) {
    case DV_ALL_EXAMS: return EXAMS;
    case DV_ALL_SLOTS: return SLOTS;
    case DV_FIRST_EXAM:
    case DV_RANDOM_EXAM: return last->type == EXAMS ? EXAM : WRONG;
    case DV_FIRST_SLOT:
    case DV_RANDOM_SLOT: return last->type == SLOTS ? SLOT : WRONG;
    case DV_ROUGHLY:
        self->entry = first->entry;
        bool filters = first->primitive < DV_FIRST_EXAM;
        return filters && last->type == NUMBER ? first->type : WRONG;
    case DV_CHANCE:
    case DV_BEFORE:
    case DV_TIGHT:
    case DV_QUARTER:
    case DV_STALLED:
    case DV_ROOMED:
        self->number = node->arity ? last->number : (node->index >> DV_PRIMITIVE_BITS) / 100.0;
        return !node->arity || last->type == NUMBER ? TRUTH : WRONG;
    case DV_ANY_SITTING:
    case DV_ANY_EXAM:
    case DV_COSTLY_EXAM:
    case DV_LARGE_EXAM: return EXAM;
    case DV_ANYWHERE:
    case DV_NEARBY:
    case DV_VACANT: return last->type == EXAM ? PAIR : WRONG;
    case DV_SINGLES:
    case DV_CHAINS:
    case DV_SWAPS:
    case DV_SITTINGS: return last->type == PAIR ? MOVE : WRONG;
    case DV_ROOMS:
    case DV_REPACK:
    case DV_EJECT:
    case DV_REBUILD: return last->type == EXAM ? MOVE : WRONG;
    case DV_METROPOLIS:
    case DV_THRESHOLD: return last->type == HEAT ? ACCEPTANCE : WRONG;
    case DV_COOLING:
    case DV_STEADY:
        self->number = last->number;
        return first->type == NUMBER && last->type == NUMBER ? HEAT : WRONG;
    case DV_REHEAT:
    case DV_FADE:
    case DV_CYCLES:
        self->number = last->number;
        return first->type == HEAT && last->type == NUMBER ? HEAT : WRONG;
    default:
        return last->type == (self->primitive < DV_LEAST_COST ? EXAMS : SLOTS) ? last->type : WRONG;
    }
}

static uint32_t type_of_operator(const dv_node *node, const step *first, const step *last) {
    bool tests = first->type == TRUTH && last->type == TRUTH;
    uint32_t value = last->type & ~(uint32_t)OR_FALSE;
    switch (node->op) {
    case DV_NOT: return tests ? TRUTH : WRONG;
    case DV_AND:
        if (first->type == TRUTH && is_choosable(value))
            return value | OR_FALSE;
        return tests ? TRUTH : WRONG;
    case DV_OR:
        if (is_choosable(value) && first->type == (value | OR_FALSE))
            return last->type;
        return tests ? TRUTH : WRONG;
    case DV_UNEQUAL:
        return first->type == EXAM && last->type == NUMBER && !last->number ? MORE_EXAMS : WRONG;
    case DV_WHILE:
        if (first->type == ACCEPTANCE && last->type == MOVE)
            return LOOP;
        return first->type == MORE_EXAMS && last->type == SLOT ? LOOP : WRONG;
    default: return WRONG;
    }
}

static uint32_t first_operand(const dv_node *nodes, uint32_t at) {
    return nodes[at].arity == 2 ? at - 1 - nodes[at - 1].size : at - 1;
}

/* Operands first: types, numbers and entries. */
static bool check_types(step *steps, const dv_node *nodes, uint32_t root) {
    for (uint32_t at = 1; at <= root; at++) {
        const dv_node *node = &nodes[at];
        step *self = &steps[at], *first = &steps[first_operand(nodes, at)];
        *self = (step){.primitive = DV_ROUGHLY, .entry = at};
        if (node->op == DV_NUMBER) {
            self->type = NUMBER;
            self->number = node->number;
        } else if (node->op == DV_PRIMITIVE) {
            self->type = type_of_primitive(self, node, first);
        } else if (node->arity) {
            self->type = type_of_operator(node, first, self - 1);
            self->entry = first->entry;
        }
        if (self->type == WRONG)
            return false;
    }
    return steps[root].type == LOOP;
}

/* Operands last: each learns where to go on when it is true and when it is false. */
static void connect(step *steps, const dv_node *nodes, uint32_t at) {
    step *self = &steps[at], *last = self - 1, *first = &steps[first_operand(nodes, at)];
    switch (nodes[at].op) {
    case DV_NOT:
        last->next = self->otherwise;
        last->otherwise = self->next;
        break;
    case DV_AND:
    case DV_OR:
        last->next = self->next;
        last->otherwise = self->otherwise;
        first->next = nodes[at].op == DV_AND ? last->entry : self->next;
        first->otherwise = nodes[at].op == DV_AND ? self->otherwise : last->entry;
        break;
    case DV_PRIMITIVE:
        if (self->primitive == DV_ROUGHLY)
            first->number = last->number;
        else if (nodes[at].arity && !is_condition(self))
            self->next = first->entry;
    }
}

bool link_heuristic(heuristic *heuristic, const dv_rows *programs, int64_t index) {
    const dv_node *nodes = dv_header(programs, index);
    uint32_t root = (uint32_t)(dv_root(programs, index) - nodes);
    step *steps = heuristic->steps;
    if (!check_types(steps, nodes, root))
        return false;
    heuristic->uses = 0;
    for (uint32_t at = root; at; at--) {
        connect(steps, nodes, at);
        heuristic->uses |= (uint64_t)1 << steps[at].primitive;
    }
    heuristic->head = steps[root].entry;
    heuristic->body = steps[root - 1].entry;
    return true;
}

bool dv_is_heuristic(const dv_rows *programs, int64_t program) {
    heuristic heuristic = {.steps =
                               calloc((size_t)dv_row_at(programs, program).length, sizeof(step))};
    bool linked = heuristic.steps && link_heuristic(&heuristic, programs, program);
    free(heuristic.steps);
    return linked;
}
