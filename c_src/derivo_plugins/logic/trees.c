/* Checking and growing whole trees. */
#include "derivo_plugins/logic/solver.h"

/* A random search that is stuck deep down does better to start again, with more patience. */
enum { ATTEMPTS = 20, PATIENCE = 1024, ATTEMPTS_PER_DOUBLING = 4 };

dv_status dv_logic_measure(dv_rows *out, const dv_logic *logic, dv_session *session,
                           const dv_rows *rows, bool strict) {
    solver *solver = new_solver(logic, session);
    dv_status status = solver ? DV_OK : DV_NO_MEMORY;
    for (int64_t index = 0; index < rows->count && status == DV_OK; index++) {
        dv_row row = dv_row_at(rows, index);
        outcome outcome = row.length ? follow(solver, row) : OVERSIZED;
        status = outcome == IMPOSSIBLE && strict ? DV_BAD_DERIVATION
                                                 : append_tree(out, solver, outcome == DERIVED);
    }
    free(solver);
    return status;
}

static outcome grow(solver *solver, uint32_t height, bool full) {
    outcome outcome = UNLUCKY;
    for (int attempt = 0; attempt < ATTEMPTS && outcome == UNLUCKY; attempt++) {
        int64_t patience = PATIENCE << attempt / ATTEMPTS_PER_DOUBLING;
        hole root = {.node = 1, .height = height, .full = full, .patience = patience};
        outcome = solve(solver, (dv_row){(const uint8_t *)solver->row, 0, sizeof(uint32_t)}, root);
    }
    return outcome;
}

dv_status dv_logic_grow(dv_rows *out, const dv_logic *logic, dv_session *session, int64_t count,
                        uint32_t height, bool full) {
    solver *solver = new_solver(logic, session);
    dv_status status = solver ? DV_OK : DV_NO_MEMORY;
    while (count-- && status == DV_OK) {
        outcome outcome = grow(solver, height, full);
        if (outcome == IMPOSSIBLE || outcome == UNLUCKY)
            break;
        status = outcome == FAULTY ? DV_REFUSED : append_tree(out, solver, outcome == DERIVED);
    }
    free(solver);
    return status;
}
