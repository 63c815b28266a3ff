/* A machine for a subset of Python, which runs one program on many cases side by side. */
#pragma once
#include "derivo_plugins/expressions/kernels.h"

typedef enum {
    DV_BOOL,
    DV_INT,
    DV_FLOAT, /* always finite */
    DV_STR,
    DV_LIST, /* of anything but lists and ranges */
    DV_RANGE,
    DV_NONE,
    DV_ABSENT /* an argument that was left out, or a variable that has no value yet */
} dv_type;

typedef struct {
    uint32_t type;
    uint32_t length; /* of a string or a range */
    union {
        int64_t integer;
        double real;
        const uint32_t *text; /* code points */
        struct dv_list *list;
        const int64_t *range; /* its start and its step */
    };
} dv_value;

typedef struct dv_list {
    dv_value *items;
    uint32_t length;
    uint32_t room; /* 0 while the items are an example's, which must be copied before a change */
} dv_list;

typedef enum {
    DV_RETURNED,
    DV_RAISED,       /* as Python would */
    DV_OUT_OF_STEPS, /* or the program is too large to start */
    DV_UNHELD        /* it needs a value that the machine does not hold, such as 2 ** 64 */
} dv_ending;

/* The operations of a program's `dv_node`s. Those without a comment are Python's of that name. */
typedef enum {
    /* Statements */
    PY_PASS,
    PY_THEN,        /* a statement, and the rest of its block; likewise the items of a display */
    PY_ASSIGN,      /* to the variable `index` */
    PY_ASSIGN_PAIR, /* to the variables in the two lowest bytes of `index` */
    PY_IF,
    PY_WHILE,
    PY_FOR, /* a source and a body, with targets as above */
    PY_BREAK,
    PY_CONTINUE,
    PY_RETURN,
    /* Expressions that steer their operands */
    PY_LITERAL, /* a number, whose type is the node's `arity` */
    PY_STRING,  /* `needs` has its place in the program's text, and its length */
    PY_VARIABLE,
    PY_DISPLAY,       /* [a, b] */
    PY_COMPREHENSION, /* an item, a source and perhaps a condition */
    PY_CONDITIONAL,
    PY_AND,
    PY_OR,
    /* Iterators, which must go straight to what consumes them */
    PY_ZIP,
    PY_ENUMERATE,
    PY_REVERSED,
    /* Operators */
    PY_ADD,
    PY_SUBTRACT,
    PY_MULTIPLY,
    PY_DIVIDE,
    PY_FLOOR_DIVIDE,
    PY_MODULO,
    PY_POWER,
    PY_BIT_AND,
    PY_BIT_OR,
    PY_BIT_XOR,
    PY_ADD_IN_PLACE,
    PY_MULTIPLY_IN_PLACE,
    PY_LESS,
    PY_LESS_EQUAL,
    PY_GREATER,
    PY_GREATER_EQUAL,
    PY_EQUAL,
    PY_UNEQUAL,
    PY_IN,
    PY_NOT_IN,
    PY_NOT,
    PY_NEGATE,
    PY_PLUS,
    PY_ITEM,
    PY_SLICE,
    PY_HUGE, /* a literal that the machine does not hold */
    /* Functions that consume an iterator */
    PY_MIN,
    PY_MAX,
    PY_SUM,
    PY_ANY,
    PY_ALL,
    PY_SORTED,
    PY_LIST,
    PY_JOIN,
    /* Other functions */
    PY_LEN,
    PY_ABS,
    PY_RANGE,
    PY_BOOL,
    PY_INT,
    PY_FLOAT,
    PY_STR,
    PY_ROUND,
    PY_ORD,
    PY_CHR,
    PY_CEIL,
    PY_FLOOR,
    PY_SQRT,
    PY_GCD,
    /* Methods */
    PY_COUNT,
    PY_INDEX,
    PY_FIND,
    PY_RFIND,
    PY_STARTSWITH,
    PY_ENDSWITH,
    PY_SPLIT,
    PY_REPLACE,
    PY_STRIP,
    PY_LSTRIP,
    PY_RSTRIP,
    PY_UPPER,
    PY_LOWER,
    PY_SWAPCASE,
    PY_CAPITALIZE,
    PY_TITLE,
    PY_ISALPHA,
    PY_ISDIGIT,
    PY_ISALNUM,
    PY_ISSPACE,
    PY_ISUPPER,
    PY_ISLOWER,
    /* PonyGE2's helpers, which progsys.py spells out */
    PY_SAFE_DIVIDE,
    PY_SAFE_FLOOR_DIVIDE,
    PY_SAFE_MODULO,
    PY_SAFE_BOOL_ITEM,
    PY_SAFE_INT_ITEM,
    PY_SAFE_FLOAT_ITEM,
    PY_SAFE_STR_ITEM,
    PY_SAFE_CHR,
    PY_SAFE_ORD,
    PY_SAFE_SPLIT,
    PY_SAFE_RANGE,
    /* From here on, they change a list */
    PY_SAFE_STORE,
    PY_SAFE_DELETE,
    PY_STORE, /* a[i] = v, whose operands come as v, a, i */
    PY_APPEND,
    PY_EXTEND,
    PY_INSERT,
    PY_POP,
    PY_REMOVE,
    PY_REVERSE,
    PY_SORT
} dv_python_op;

enum { DV_TEXT_PADDING = 8 }; /* characters past the end of any string that may be read */
enum { DV_MAX_VARIABLES = 64, DV_MAX_OUTPUTS = 8, DV_MAX_STEPS = 10000000 };

typedef struct {
    const dv_language *language; /* it numbers the inputs from 0, and then res0, res1, ... */
    const dv_value *values;      /* for each example, its inputs and then its outputs */
    const double *tolerances;    /* for each output, how far off a float may be */
    int64_t inputs, outputs;
    int64_t steps;         /* for one case; a step also pays for 16 bytes of memory */
    bool compensates_sums; /* as Python does from 3.12 */
} dv_examples;

/* What `workspace` must hold below. Most of it is never touched. */
int64_t dv_workspace_bytes(const dv_examples *examples);

/* Counts the chosen cases that each program gets wrong. `errors`, unless NULL, gets how far off
 * it is on each. Refuses a text that is outside the subset; the fault's place is in its Python. */
dv_status dv_score_python(const dv_examples *examples, const dv_rows *phenotypes,
                          const int64_t *cases, int64_t count, void *workspace, double *wrong,
                          double *errors, dv_fault *fault);

/* The outputs mean something only if the case has returned, and only during the call. */
typedef void (*dv_report)(dv_ending ending, const dv_value *outputs);

/* Runs the first phenotype on the first `count` cases, and reports each in turn. */
dv_status dv_run_python(const dv_examples *examples, const dv_rows *phenotypes, int64_t count,
                        void *workspace, dv_report report, dv_fault *fault);

/* Appends each phenotype as Python, which differs only if it has the marks of PonyGE2's progsys. */
dv_status dv_as_python(dv_rows *out, const dv_rows *phenotypes);

/* ---- The operator `edit-mutation` ---- */

typedef struct {
    const dv_grammar *grammar;
    dv_limits limits;
    double probability;
    uint32_t headroom;
} dv_editing;

/* Its settings are a dv_editing. */
dv_status dv_edit_trees(const void *settings, dv_rows *out, const dv_rows *parents,
                        const dv_rows *trees, dv_generator *generator);
