/* Exam timetabling. A timetable is each exam's slot, or DV_UNPLACED. */
#pragma once
#include "derivo_plugins/expressions/kernels.h"

enum { DV_UNPLACED = -1, DV_REACH = 5 }; /* exams further apart than the reach cost nothing */

typedef struct {
    int32_t exam, shared; /* the other exam, and the students who sit both */
} dv_conflict;

/* A set of exams is `words` words, a multiple of four. */
typedef struct {
    int32_t exams, slots, words;
    const int64_t *starts; /* of each exam's conflicts, and their end */
    const dv_conflict *conflicts;
    const uint64_t *neighbours; /* for each exam, the set that conflicts with it */
    const uint64_t *allowed;    /* for each slot, the set that may take it */
    const int32_t *sizes;       /* each exam's students */
    const int64_t *seats;       /* in each slot */
    const int32_t *keys;        /* for each static filter and exam; the lowest passes */
    const int32_t *orders;      /* for each static filter, the exams by key and then by number */
    bool restricted;            /* `allowed` or `seats` rules something out */
} dv_instance;

/* ---- Construction ---- */

typedef enum {
    /* Static exam filters */
    DV_MAX_CONFLICT,
    DV_MAX_STUDENTS,
    DV_MAX_SHARED_STUDENTS,
    /* Dynamic exam filters */
    DV_LEAST_SLOT,
    DV_MAX_PENDING,
    DV_MAX_SETTLED,
    DV_MAX_COST,
    DV_MAX_REGRET,
    /* Slot filters */
    DV_LEAST_COST,
    DV_LEAST_BUSY,
    DV_MOST_BUSY,
    DV_LEAST_BLOCKING,
    DV_OUTERMOST,
    DV_LEAST_FORECAST,
    DV_LEAST_HARM,
    /* Pickers, and the lists that filters start from */
    DV_FIRST_EXAM,
    DV_RANDOM_EXAM,
    DV_FIRST_SLOT,
    DV_RANDOM_SLOT,
    DV_ALL_EXAMS,
    DV_ALL_SLOTS,
    /* Gives a filter a tolerance */
    DV_ROUGHLY,
    /* Conditions on a number */
    DV_CHANCE,
    DV_BEFORE,
    DV_TIGHT,
    DV_QUARTER,
    /* The rest are for improvement heuristics. Conditions: */
    DV_STALLED,
    DV_ROOMED,
    /* Exams to start from */
    DV_ANY_SITTING,
    DV_ANY_EXAM,
    DV_COSTLY_EXAM,
    DV_LARGE_EXAM,
    /* The second slot */
    DV_ANYWHERE,
    DV_NEARBY,
    DV_VACANT,
    /* Moves between two slots */
    DV_SINGLES,
    DV_CHAINS,
    DV_SWAPS,
    DV_SITTINGS,
    /* Moves around an exam */
    DV_ROOMS,
    DV_REPACK,
    DV_REBUILD,
    DV_EJECT,
    /* What to accept */
    DV_METROPOLIS,
    DV_THRESHOLD,
    /* Temperatures */
    DV_COOLING,
    DV_STEADY,
    DV_REHEAT,
    DV_FADE,
    DV_CYCLES
} dv_timetabling_primitive;

/* A name such as pr20 carries its number, in hundredths, above this many bits of its index. */
enum { DV_PRIMITIVE_BITS = 8, DV_CARRIES_NUMBER = 128 };

typedef struct {
    int64_t program, seed; /* given */
    int64_t unplaced, penalty, draws;
} dv_build;

/* Does each build. `best` gets the timetable of build `winner`: the fewest unplaced exams, then
 * the lowest penalty, then the first in dictionary order.
 * DV_REFUSED: the program of build `winner` is no heuristic. */
dv_status dv_build_timetables(const dv_instance *instance, const dv_rows *programs,
                              dv_build *builds, int64_t count, int32_t *best, int64_t *winner);

/* ---- Improvement ---- */

enum { DV_NO_ROOM = -1, DV_MAX_ROOMS = 1000 };

typedef struct {
    int32_t group, size, duration, alone; /* durations are numbered from 0 */
    int32_t access;                       /* its row of `barred_rooms` */
} dv_exam;

typedef struct {
    int32_t room, seats;
} dv_share;

typedef struct {
    int32_t other, side; /* 1 if the other group must come later, -1 if earlier */
} dv_order;

/* Exams that must coincide form a group, and it is groups that take slots. Exams take rooms: each
 * has `most_rooms` shares, the unused ones last with DV_NO_ROOM. */
typedef struct {
    dv_instance groups;
    const bool *kept_apart; /* the group has a conflict without a student */
    const int64_t *order_starts;
    const dv_order *orders;
    /* For each slot, a student's penalty for an exam in each of `width` slots, from `reach` before
     * it. The width is a multiple of eight. */
    int32_t reach, width;
    const int32_t *proximity;
    const int64_t *slot_costs; /* for each group and slot, or NULL */

    int32_t exam_count, rooms, most_rooms, durations;
    const int32_t *first_exams; /* of each group, and their end. The largest comes first. */
    const dv_exam *exams;
    const int32_t *room_seats; /* for each slot and room, or -1 where it is closed */
    const int32_t *room_penalties;
    const int32_t *barred_rooms; /* rows with 1 for each room that an exam may not use */
    const bool *exclusive;       /* the room holds one exam at a time */
    int32_t mixed_durations, split;

    int32_t three_in_a_day, students, days;
    const int32_t *day_of;         /* each slot */
    const int64_t *student_starts; /* for each group */
    const int32_t *sitters;

    /* NULL, or each exam's place in a published timetable, and the cost of other rooms there. */
    const int32_t *home_slots;
    const dv_share *home_shares;
    int64_t rehousing;

    double hot, cold; /* the units of a heuristic's first and last temperatures */
} dv_model;

typedef struct {
    int32_t *slots; /* of each group */
    dv_share *shares;
    /* Given back: the last penalty and temperature, and the mean penalty on the way. */
    int64_t penalty;
    double temperature, mean_penalty;
} dv_timetable;

/* Whether a program has the form and the types of a heuristic. */
bool dv_is_heuristic(const dv_rows *programs, int64_t program);

/* Runs an improvement heuristic from one share of its schedule to another. A unit of work takes
 * about a nanosecond. The timetable must be complete and break no rule, and never will.
 * DV_REFUSED: the program is no such heuristic. DV_BAD_INDEX: the timetable is no solution. */
dv_status dv_improve(const dv_model *model, dv_timetable *timetable, const dv_rows *programs,
                     int64_t program, double from, double to, int64_t work, uint64_t seed);

/* Unplaces the groups that break a rule, then tries to place them all. Weights start at 1 and carry
 * over between calls. `best` gets the timetable with the fewest unplaced, and `work` what is left.
 */
dv_status dv_complete(const dv_model *model, dv_timetable *timetable, int64_t *weights,
                      int64_t *work, uint64_t seed, dv_timetable *best);
