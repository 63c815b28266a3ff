/* Koza's artificial ant. */
#pragma once
#include "derivo_plugins/expressions/kernels.h"

/* The ant's primitives. A turn's number is also its quarter turns to the right. */
typedef enum {
    DV_ANT_MOVE,
    DV_ANT_RIGHT,
    DV_ANT_FOOD_AHEAD,
    DV_ANT_LEFT,
    DV_ANT_IF_FOOD_AHEAD
} dv_ant_primitive;

/* A pose is 4 * cell + heading. The ant starts in pose 0. */
typedef struct {
    const uint32_t *ahead; /* the pose that a move leads to, for each pose */
    const bool *food;      /* for each cell */
    int64_t cells, pieces, steps;
} dv_trail;

/* The food that each program leaves. DV_REFUSED: `blamed` mixes up tests and actions.
 * `path` is NULL or, for one program, has room for `steps` cells: those that the ant moves to, up
 * to the point at which it is seen to be circling. */
dv_status dv_run_ants(const dv_rows *programs, const dv_trail *trail, double *left, int64_t *blamed,
                      uint32_t *path);

/* The same as a dv_machine, whose settings are the trail. */
dv_status dv_ant_machine(const void *settings, const dv_rows *programs, double *left);
