/* Runs a formula forwards and backwards over blocks of rows, and adds up the normal equations. */
#include "derivo_plugins/regression/derivatives.h"

static inline node_facts *facts_of(const tuner *tuner, const dv_node *node) {
    return tuner->formula.facts + (node - tuner->formula.header);
}

/* Every term uses the same slots, which therefore stay in the cache. */
static inline double *slot_of(const tuner *tuner, const dv_node *term, const dv_node *node) {
    return tuner->slots + (term - node) * 2 * STRIDE;
}

static inline double *derivative_of(tuner *tuner, const dv_node *term, const dv_node *node) {
    if (node->op == DV_NUMBER)
        return tuner->columns[facts_of(tuner, node)->column];
    return slot_of(tuner, term, node) + STRIDE;
}

static DV_INLINE void fill(double *out, double filling, int64_t count) {
    DV_SIMD for (int64_t row = 0; row < count; row++) {
        out[row] = filling;
    }
}

static inline void gather(const tuner *tuner, const dv_node *node, const double **operands) {
    const dv_node *operand = dv_last_operand(node);
    for (int which = node->arity; which--; operand = dv_operand_before(operand))
        operands[which] = facts_of(tuner, operand)->values;
}

DV_VECTORISED static const double *forwards(tuner *tuner, const dv_node *term, const double *point,
                                            int64_t first, int64_t count) {
    const dv_table *table = tuner->table;
    const double *operands[DV_MAX_ARITY] = {0};
    for (const dv_node *node = dv_first_node(term); node <= term; node++) {
        node_facts *facts = facts_of(tuner, node);
        double *out = slot_of(tuner, term, node);
        gather(tuner, node, operands);
        facts->values = out;
        if (facts->column)
            fill(out, point[facts->column], count);
        else if (node->op == DV_NUMBER)
            fill(out, node->number, count);
        else if (node->op == DV_INPUT)
            facts->values = (const double *)table->columns + node->index * table->stride + first;
        else if (node->op == DV_PRIMITIVE)
            table->callback(node, out, operands, count);
        else
            operate(node, out, operands, count & -DV_LANES);
    }
    return facts_of(tuner, term)->values;
}

/* Leaves the term's derivative by each of its constants in that constant's column. */
DV_VECTORISED static void backwards(tuner *tuner, const dv_node *term, int64_t count) {
    const double *operands[DV_MAX_ARITY] = {0};
    fill(derivative_of(tuner, term, term), 1, count);
    for (const dv_node *node = term; node >= dv_first_node(term); node--) {
        const node_facts *facts = facts_of(tuner, node);
        if (!facts->tuned)
            continue;
        const double *above = derivative_of(tuner, term, node);
        if (node->op == DV_INPUT) { /* an unknown, which may stand in several places */
            for (int64_t row = 0; row < count; row++)
                tuner->columns[facts->column][row] += above[row];
        }
        gather(tuner, node, operands);
        const dv_node *operand = dv_last_operand(node);
        for (int which = node->arity; which--; operand = dv_operand_before(operand)) {
            if (!facts_of(tuner, operand)->tuned)
                continue;
            double *out = derivative_of(tuner, term, operand);
            if (node->op == DV_PRIMITIVE)
                differentiate_primitive(tuner->table->callback, node, which, out, above,
                                        facts->values, operands, count);
            else
                differentiate(node, which, out, above, facts->values, operands, count & -DV_LANES);
        }
    }
}

/* Fills the columns but the residual's, and gives the formula's values. */
DV_VECTORISED static void run_terms(tuner *tuner, const double *point, int columns, double *sums,
                                    int64_t first, int64_t count) {
    const formula *formula = &tuner->formula;
    bool scaled = formula->linear > INTERCEPT;
    fill(sums, scaled ? point[INTERCEPT] : 0, count);
    if (scaled)
        fill(tuner->columns[INTERCEPT], 1, count);
    for (int column = formula->linear; tuner->tuning->unknowns && column < columns; column++)
        fill(tuner->columns[column], 0, count);
    for (int index = 0; index < formula->term_count; index++) {
        const dv_node *term = formula->terms[index];
        const double *values = forwards(tuner, term, point, first, count);
        double weight = scaled ? point[FIRST_TERM + index] : 1;
        DV_SIMD for (int64_t row = 0; row < count; row++) {
            sums[row] += weight * values[row];
        }
        if (scaled)
            memcpy(tuner->columns[FIRST_TERM + index], values, (size_t)count * sizeof(double));
        if (columns > formula->linear && facts_of(tuner, term)->tuned)
            backwards(tuner, term, count);
    }
}

/* Fills the residual's column and each row's weight, which is 0 in the padding. The log loss is
 * fitted by iteratively reweighted least squares. */
DV_VECTORISED static void weigh(tuner *tuner, const double *sums, const double *target,
                                double *weights, int64_t real, int64_t count) {
    double *residuals = tuner->columns[RESIDUAL];
    if (tuner->tuning->logistic) {
        DV_SIMD for (int64_t row = 0; row < count; row++) {
            double chance = 1 / (1 + exp(-sums[row]));
            weights[row] = sqrt(chance * (1 - chance) + 1e-6);
            residuals[row] = (target[row] - chance) / weights[row];
        }
    } else {
        DV_SIMD for (int64_t row = 0; row < count; row++) {
            weights[row] = 1;
            residuals[row] = target[row] - sums[row];
        }
    }
    for (int64_t row = real; row < count; row++)
        weights[row] = residuals[row] = 0;
}

/* Lets each row count as much as the user says, and returns the block's loss. */
DV_VECTORISED static double weigh_rows(tuner *tuner, const double *sums, int64_t first,
                                       double *weights, int64_t real) {
    const double *target = (const double *)tuner->table->target + first;
    const double *given = tuner->tuning->row_weights + first;
    double *residuals = tuner->columns[RESIDUAL], loss = 0;
    for (int64_t row = 0; row < real; row++) {
        loss += given[row] * (tuner->tuning->logistic ? log_loss(sums[row], target[row])
                                                      : residuals[row] * residuals[row]);
        weights[row] *= sqrt(given[row]);
        residuals[row] *= sqrt(given[row]);
    }
    return loss;
}

/* A row where a derivative does not exist, as that of sqrt at 0, has no say in the step. */
DV_VECTORISED static void settle(double *column, double shift, const double *weights,
                                 int64_t count) {
    DV_SIMD for (int64_t row = 0; row < count; row++) {
        double entry = fabs(column[row]) < INFINITY ? column[row] : 0;
        column[row] = (entry - shift) * weights[row];
    }
}

DV_VECTORISED static void add_products(const tuner *tuner, linearisation *at, int columns,
                                       int64_t count) {
    for (int upper = 0; upper < columns; upper += 2) {
        for (int left = 0; left <= upper; left += TILE) {
            lanes sums[2][TILE] = {0};
            for (int64_t row = 0; row < count; row += 4)
                for (int down = 0; down < 2; down++)
                    for (int across = 0; across < TILE; across++)
                        sums[down][across] += *(const lanes *)&tuner->columns[upper + down][row] *
                                              *(const lanes *)&tuner->columns[left + across][row];
            for (int down = 0; down < 2; down++) {
                for (int across = 0; across < TILE; across++) {
                    lanes sum = sums[down][across];
                    at->gram[upper + down][left + across] += sum[0] + sum[1] + (sum[2] + sum[3]);
                }
            }
        }
    }
}

double fill_columns(tuner *tuner, linearisation *at, int columns, int64_t first) {
    const dv_table *table = tuner->table;
    bool scaled = tuner->formula.linear > INTERCEPT, logistic = tuner->tuning->logistic;
    _Alignas(64) double sums[ROWS], weights[ROWS];
    int64_t real = rows_in_block(tuner, first), count = padded(real, DV_LANES);
    run_terms(tuner, at->point, columns, sums, first, count);
    weigh(tuner, sums, (const double *)table->target + first, weights, real, count);
    double loss =
        tuner->tuning->row_weights
            ? weigh_rows(tuner, sums, first, weights, real)
            : block_loss(table, sums, first, real, logistic ? DV_LOG_LOSS : DV_SQUARED_ERROR);
    for (int column = INTERCEPT; column < columns; column++) {
        double entry = tuner->columns[column][0];
        if (!first)
            at->shifts[column] = scaled && column > INTERCEPT && isfinite(entry) ? entry : 0;
        settle(tuner->columns[column], at->shifts[column], weights, count);
    }
    return loss;
}

double linearise(tuner *tuner, linearisation *at, int columns) {
    size_t tiled = (size_t)padded(columns, TILE);
    for (size_t column = 0; column < tiled; column++)
        memset(at->gram[column], 0, tiled * sizeof(double));
    memset(tuner->columns[columns], 0, (tiled - (size_t)columns) * sizeof *tuner->columns);
    double loss = 0;
    for (int64_t first = 0; first < tuner->rows && isfinite(loss); first += ROWS) {
        loss += fill_columns(tuner, at, columns, first);
        add_products(tuner, at, columns, padded(rows_in_block(tuner, first), DV_LANES));
    }
    return loss;
}
