/* A heuristic as a flow chart. A walk from the top passes conditions, a picker and filters, and
 * ends at a whole list. The filters then apply in reverse. */
#pragma once
#include "derivo_plugins/timetabling/instance.h"

typedef struct {
    dv_timetabling_primitive primitive;
    uint32_t next, otherwise; /* a condition that fails leads to `otherwise` */
    double number;            /* a condition's argument, or a filter's tolerance */
    uint32_t entry, type;     /* for linking: the first step and the type of the node's subtree */
} step;

typedef struct {
    step *steps;         /* one for each node of the program */
    uint32_t head, body; /* where the walks through the two parts of its loop begin */
    uint64_t uses;       /* a bit for each primitive */
} heuristic;

/* False unless the program is `while EXAM ~= 0 do SLOT end` or `while ACCEPTANCE do MOVE end`, with
 * operands of the right types. The vocabulary that compiled it decides which. */
bool link_heuristic(heuristic *heuristic, const dv_rows *programs, int64_t index);

static inline bool is_condition(const step *step) {
    return DV_CHANCE <= step->primitive && step->primitive <= DV_ROOMED;
}
