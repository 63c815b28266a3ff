/* Compiles each phenotype once, and runs it on the cases. */
#include "derivo_plugins/synthesis/errors.h"
#include "derivo_plugins/synthesis/program.h"

/* Room for one phenotype's Python, nodes and strings. */
typedef struct {
    dv_rows *python;
    dv_node *nodes;
    uint32_t *characters;
    summary *summaries;
    int64_t length;
} scratch;

static void release(scratch *scratch) {
    dv_free_rows(scratch->python);
    free(scratch->nodes);
    free(scratch->summaries);
    free(scratch->characters);
}

static dv_status compile(program *program, scratch *scratch, const dv_examples *examples,
                         dv_row phenotype, dv_fault *fault) {
    dv_row text;
    if (!scratch->python && !(scratch->python = dv_new_rows(1, false)))
        return DV_NO_MEMORY;
    DV_TRY(python_of(scratch->python, phenotype, &text));
    if (text.length > scratch->length) {
        int64_t nodes = node_room(scratch->length = 2 * text.length);
        if (!dv_resize(&scratch->nodes, nodes * (int64_t)sizeof(dv_node)) ||
            !dv_resize(&scratch->summaries, nodes * (int64_t)sizeof(summary)) ||
            !dv_resize(&scratch->characters, (nodes + scratch->length) * (int64_t)sizeof(uint32_t)))
            return DV_NO_MEMORY;
    }
    return compile_python(program, examples, (const char *)text.values, text.length, scratch->nodes,
                          scratch->characters, fault);
}

/* Fewer cases run side by side where each may take much memory. */
static int64_t lanes_for(const dv_examples *examples) {
    int64_t affordable = 2 * DV_MAX_STEPS / examples->steps;
    return affordable < LANES ? affordable : LANES;
}

int64_t dv_workspace_bytes(const dv_examples *examples) {
    return (int64_t)sizeof(machine) +
           (lanes_for(examples) * examples->steps + SHORT_TEXT) * STEP_BYTES;
}

static int64_t count_wrong(const machine *machine, const int64_t *cases, int count, double *errors,
                           uint64_t *places) {
    const dv_examples *examples = machine->examples;
    const int64_t outputs = examples->outputs, width = examples->inputs + outputs;
    int64_t wrong = 0;
    for (int at = 0; at < count; at++) {
        const value *wanted = examples->values + cases[at] * width + examples->inputs;
        bool returned = machine->cases[at].ending == DV_RETURNED;
        double error = returned ? 0 : WORST_ERROR * (double)outputs;
        for (int64_t output = 0; returned && output < outputs; output++) {
            value given = machine->outputs[output][at];
            bool right = is_right(given, wanted[output], examples->tolerances[output]);
            error += !errors ? !right : right ? 0 : error_of(given, wanted[output], places);
        }
        wrong += error > 0;
        if (errors)
            errors[at] = error;
    }
    return wrong;
}

dv_status dv_score_python(const dv_examples *examples, const dv_rows *phenotypes,
                          const int64_t *cases, int64_t count, void *workspace, double *wrong,
                          double *errors, dv_fault *fault) {
    machine *machine = workspace;
    machine->examples = examples;
    scratch scratch = {0};
    forget_results(&machine->store);
    uint64_t places[UINT8_MAX + 1] = {0};
    dv_status status = DV_OK;
    for (int64_t row = 0, lanes = lanes_for(examples); row < phenotypes->count; row++) {
        program program;
        status = compile(&program, &scratch, examples, dv_row_at(phenotypes, row), fault);
        fault->row = row;
        if (status != DV_OK)
            break;
        wrong[row] = 0;
        if (program.root)
            find_shareable(&program, scratch.nodes, scratch.summaries, examples->inputs);
        for (int64_t start = 0; start < count; start += lanes) {
            int some = (int)(count - start < lanes ? count - start : lanes);
            double *own = errors ? errors + row * count + start : NULL;
            machine->block = start;
            run_program(machine, &program, cases + start, some);
            wrong[row] += (double)count_wrong(machine, cases + start, some, own, places);
        }
    }
    release(&scratch);
    return status;
}

dv_status dv_run_python(const dv_examples *examples, const dv_rows *phenotypes, int64_t count,
                        void *workspace, dv_report report, dv_fault *fault) {
    machine *machine = workspace;
    machine->examples = examples;
    scratch scratch = {0};
    program program;
    dv_status status = compile(&program, &scratch, examples, dv_row_at(phenotypes, 0), fault);
    for (int64_t start = 0, lanes = lanes_for(examples); !status && start < count; start += lanes) {
        int64_t cases[LANES];
        int some = (int)(count - start < lanes ? count - start : lanes);
        for (int at = 0; at < some; at++)
            cases[at] = start + at;
        run_program(machine, &program, cases, some);
        for (int at = 0; at < some; at++) {
            value outputs[DV_MAX_OUTPUTS];
            for (int64_t output = 0; output < examples->outputs; output++)
                outputs[output] = machine->outputs[output][at];
            report(machine->cases[at].ending, outputs);
        }
    }
    release(&scratch);
    return status;
}
