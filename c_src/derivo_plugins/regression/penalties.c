/* Prices a formula by its parts. */
#include "derivo_plugins/expressions/program.h"
#include "derivo_plugins/regression/kernels.h"

static bool is_weighted_input(const dv_node *node) {
    if (node->op != DV_MULTIPLY || node[-1].op != DV_INPUT)
        return false;
    return node[node[-2].op == DV_NEGATE ? -3 : -2].op == DV_NUMBER;
}

static double penalty(const dv_node *root, const dv_prices *prices) {
    double parts = 4 * prices->node + prices->number + prices->input;
    double discount = parts - prices->weighted_input;
    double total = is_weighted_input(root) ? -discount : 0;
    for (const dv_node *node = dv_first_node(root); node <= root; node++) {
        total += node->op == DV_NEGATE ? 0 : prices->node;
        if (node->op == DV_NUMBER) {
            total += prices->number;
        } else if (node->op == DV_INPUT) {
            total += prices->input;
        } else if (node->op == DV_POWER && node[-1].op == DV_NUMBER && node[-1].number == 2) {
            total -= prices->node + prices->number; /* another spelling of a square */
        } else if (node->op == DV_ADD || node->op == DV_SUBTRACT) {
            const dv_node *right = dv_last_operand(node), *left = dv_operand_before(right);
            total -= discount * (is_weighted_input(left) + is_weighted_input(right));
        }
    }
    return total;
}

void dv_penalties(const dv_rows *programs, const dv_prices *prices, double *penalties) {
    for (int64_t index = 0; index < programs->count; index++)
        penalties[index] = penalty(dv_root(programs, index), prices);
}
