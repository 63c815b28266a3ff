/* Turns the phenotypes of PonyGE2's progsys grammars into Python. */
#include "derivo/indentation.h"
#include "derivo_plugins/synthesis/program.h"

/* All the loops of a case share one counter, which is set only at the start. */
static const char preamble[] = "loopBreak = 0\n", resetting[] = "loopBreak% = 0\n";
static const char *const rewritings[][2] = {{"loopBreak%", "loopBreak"},
                                            {"loopBreakConst or stop.value", "1500"},
                                            {"forCounter%", "forCounter"}};

static bool starts_with(const char *text, const char *start) {
    return *text == *start && !strncmp(text, start, strlen(start));
}

/* The result is at most a preamble longer. */
static int64_t rewrite(char *out, const char *text) {
    char *tail = out;
    if (strstr(text, "loopBreak%"))
        tail = (char *)memcpy(out, preamble, sizeof preamble) + strlen(preamble);
    while (*text) {
        size_t plain = strcspn(text, "lf"); /* with which the rewritten words start */
        tail = (char *)memcpy(tail, text, plain) + plain;
        if (!*(text += plain))
            break;
        const char *const *rewriting = NULL;
        for (size_t at = 0; at < sizeof rewritings / sizeof *rewritings; at++)
            rewriting = starts_with(text, rewritings[at][0]) ? rewritings[at] : rewriting;
        if (!rewriting) {
            *tail++ = *text++;
        } else if (starts_with(text, resetting)) { /* the next line takes over its margin */
            text += strlen(resetting);
            text += strspn(text, " ");
        } else {
            tail = (char *)memcpy(tail, rewriting[1], strlen(rewriting[1])) + strlen(rewriting[1]);
            text += strlen(rewriting[0]);
        }
    }
    return tail - out;
}

dv_status python_of(dv_rows *out, dv_row phenotype, dv_row *python) {
    const char *text = (const char *)phenotype.values;
    *python = phenotype;
    if (!strpbrk(text, "{%"))
        return DV_OK;
    bool has_marks = opens_block_at_line_end(text);
    if (!has_marks && !strstr(text, "loopBreak%") && !strstr(text, "forCounter%"))
        return DV_OK;
    DV_TRY(dv_reserve(out, 1, phenotype.length + (int64_t)sizeof preamble));
    int64_t length = rewrite((char *)dv_tail(out), text);
    if (has_marks)
        DV_TRY(indent(out, &length));
    dv_tail(out)[length] = 0;
    *python = (dv_row){dv_tail(out), length + 1, 1};
    return DV_OK;
}

dv_status dv_as_python(dv_rows *out, const dv_rows *phenotypes) {
    for (int64_t row = 0; row < phenotypes->count; row++) {
        dv_row phenotype = dv_row_at(phenotypes, row), python;
        DV_TRY(python_of(out, phenotype, &python));
        if (python.values == phenotype.values)
            DV_TRY(dv_append(out, &phenotype, 1));
        else
            dv_commit(out, python.length);
    }
    return DV_OK;
}
