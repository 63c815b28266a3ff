/* Compiles each phenotype once, and runs it on the cases. */
#include "derivo_plugins/synthesis/errors.h"
#include "derivo_plugins/synthesis/program.h"

/* Compiled programs, which are run together so that it is known what they share. */
enum { GROUP = 1024, GROUP_NODES = 1 << 17 };

typedef struct {
    program programs[GROUP];
    int64_t count;
    dv_rows *python;
    dv_node *nodes;
    summary *summaries;   /* one for each node */
    uint32_t *characters; /* likewise */
    int64_t used, room;
} group;

static void release(group *group) {
    dv_free_rows(group->python);
    free(group->nodes);
    free(group->summaries);
    free(group->characters);
    free(group);
}

/* Replaces the group by as many phenotypes from `first` on as fit, and at least one. */
static dv_status compile(group *group, const dv_examples *examples, const dv_rows *phenotypes,
                         int64_t first, dv_fault *fault) {
    if (!group->python && !(group->python = dv_new_rows(1, false)))
        return DV_NO_MEMORY;
    group->count = group->used = 0;
    for (int64_t row = first; row < phenotypes->count && group->count < GROUP; row++) {
        dv_row text;
        DV_TRY(python_of(group->python, dv_row_at(phenotypes, row), &text));
        int64_t needed = node_room(text.length) + text.length;
        if (group->used + needed > group->room) {
            if (group->count)
                break;
            int64_t usual = (phenotypes->offsets[phenotypes->count] - phenotypes->offsets[row]) / 2;
            int64_t room = group->room = 2 * needed + (usual < GROUP_NODES ? usual : GROUP_NODES);
            if (!dv_resize(&group->nodes, room * (int64_t)sizeof(dv_node)) ||
                !dv_resize(&group->summaries, room * (int64_t)sizeof(summary)) ||
                !dv_resize(&group->characters, room * (int64_t)sizeof(uint32_t)))
                return DV_NO_MEMORY;
        }
        program *program = &group->programs[group->count++];
        dv_node *nodes = group->nodes + group->used;
        dv_status status = compile_python(program, examples, (const char *)text.values, text.length,
                                          nodes, group->characters + group->used, fault);
        fault->row = row;
        DV_TRY(status);
        int64_t count = program->root ? program->root + 1 - nodes : 0;
        group->used += count > program->characters ? count : program->characters;
    }
    return DV_OK;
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

static DV_INLINE int64_t count_wrong(const machine *machine, const int64_t *cases, int count,
                                     double *errors, uint64_t *places) {
    const dv_examples examples = *machine->examples;
    const int64_t width = examples.inputs + examples.outputs;
    bool is_wrong[LANES];
    for (int at = 0; at < count; at++) {
        is_wrong[at] = machine->cases[at].ending != DV_RETURNED;
        if (errors)
            errors[at] = is_wrong[at] ? WORST_ERROR * (double)examples.outputs : 0;
    }
    for (int64_t output = 0; output < examples.outputs; output++) {
        const value *givens = machine->outputs[output],
                    *answers = examples.values + examples.inputs + output;
        for (int at = 0; at < count; at++) {
            if (machine->cases[at].ending != DV_RETURNED)
                continue;
            const value given = givens[at], wanted = answers[cases[at] * width];
            bool right = is_right(given, wanted, examples.tolerances[output]);
            is_wrong[at] |= !right;
            if (errors && !right)
                errors[at] += error_of(given, wanted, places);
        }
    }
    int64_t wrong = 0;
    for (int at = 0; at < count; at++)
        wrong += is_wrong[at];
    return wrong;
}

dv_status dv_score_python(const dv_examples *examples, const dv_rows *phenotypes,
                          const int64_t *cases, int64_t count, void *workspace, double *wrong,
                          double *errors, dv_fault *fault) {
    machine *machine = workspace;
    machine->examples = examples;
    group *group = calloc(1, sizeof *group);
    if (!group)
        return DV_NO_MEMORY;
    uint64_t places[UINT8_MAX + 1] = {0};
    memset(wrong, 0, (size_t)phenotypes->count * sizeof *wrong);
    dv_status status = DV_OK;
    for (int64_t first = 0; first < phenotypes->count; first += group->count) {
        if ((status = compile(group, examples, phenotypes, first, fault)) != DV_OK)
            break;
        plan_sharing(&machine->store, group->programs, group->count, group->nodes, group->summaries,
                     examples->inputs);
        for (int64_t start = 0, lanes = lanes_for(examples); start < count; start += lanes) {
            int some = (int)(count - start < lanes ? count - start : lanes);
            forget_results(&machine->store);
            for (int64_t row = first; row < first + group->count; row++) {
                double *own = errors ? errors + row * count + start : NULL;
                run_program(machine, &group->programs[row - first], cases + start, some);
                wrong[row] += (double)count_wrong(machine, cases + start, some, own, places);
            }
        }
    }
    release(group);
    return status;
}

dv_status dv_run_python(const dv_examples *examples, const dv_rows *phenotypes, int64_t count,
                        void *workspace, dv_report report, dv_fault *fault) {
    machine *machine = workspace;
    machine->examples = examples;
    group *group = calloc(1, sizeof *group);
    if (!group)
        return DV_NO_MEMORY;
    dv_status status = compile(group, examples, phenotypes, 0, fault);
    for (int64_t start = 0, lanes = lanes_for(examples); !status && start < count; start += lanes) {
        int64_t cases[LANES];
        int some = (int)(count - start < lanes ? count - start : lanes);
        for (int at = 0; at < some; at++)
            cases[at] = start + at;
        run_program(machine, group->programs, cases, some);
        for (int at = 0; at < some; at++) {
            value outputs[DV_MAX_OUTPUTS];
            for (int64_t output = 0; output < examples->outputs; output++)
                outputs[output] = machine->outputs[output][at];
            report(machine->cases[at].ending, outputs);
        }
    }
    release(group);
    return status;
}
