/* Compiles phenotypes to postfix programs, and runs them on tables of numbers or truth values. */
#pragma once
#include "derivo/kernels.h"

typedef enum {
    /* Structure */
    DV_HEADER,   /* node 0 of every program; holds its needs, and as its size the batch's shared
                    places */
    DV_NUMBER,   /* the node's number */
    DV_INPUT,    /* the input column `index` */
    DV_ARGUMENT, /* argument `index` of the function being run */
    DV_CALL,     /* runs the function whose body has its root at node `index` */
    DV_SEQUENCE, /* runs its operands in order */
    DV_IF,       /* operand `index` (0 or 1) is the test; then the other of those, else operand 2 */
    DV_WHILE,    /* runs operand 1 while operand 0 holds */
    DV_FOLD,     /* combines a vector's components from the left with the operation `index` */
    DV_RECALL,   /* if place `index` is filled, gives its values and skips `size` nodes */
    DV_KEEP,     /* fills place `index` with the values on top */
    /* Arithmetic */
    DV_ADD,
    DV_SUBTRACT,
    DV_MULTIPLY,
    DV_DIVIDE,
    DV_NEGATE,
    DV_ABS,
    DV_MIN,
    DV_MAX,
    DV_SQUARE,
    DV_SQRT,
    DV_PSQRT, /* sqrt |a| */
    DV_PDIV,  /* a / b, or 1 where b = 0 */
    DV_AQ,    /* a / sqrt(1 + b * b) */
    /* Comparisons and logic give 1 or 0, and take anything but 0 as true */
    DV_LESS,
    DV_LESS_EQUAL,
    DV_GREATER,
    DV_GREATER_EQUAL,
    DV_EQUAL,
    DV_UNEQUAL,
    DV_AND,
    DV_OR,
    DV_XOR,
    DV_NAND,
    DV_NOR,
    DV_NOT,
    /* From the maths library */
    DV_MODULO, /* with the sign of the divisor */
    DV_POWER,
    DV_PPOW, /* |a| to the power b */
    DV_SIN,
    DV_COS,
    DV_TAN,
    DV_TANH,
    DV_EXP,
    DV_SIGMOID,
    DV_LOG,
    DV_LOG2,
    DV_LOG10,
    DV_PLOG,  /* ln(1 + |a|) */
    DV_RLOG,  /* ln |a|, or 1 at 0 */
    DV_PLOG2, /* log2 a, or 1 unless a > 0 */
    DV_ZLOG,  /* ln a, or 0 unless a > 0 */
    DV_PINV,  /* 1 / a, or 1 at 0 */
    /* A problem's own primitive; `index` tells it which */
    DV_PRIMITIVE
} dv_op;

typedef struct {
    uint32_t stack; /* values alive at once */
    uint32_t work;  /* nodes run, with every call counted in full; saturates */
} dv_needs;

/* Operands come before their node. The last node is the root of the main program, and the bodies
 * of its functions lie before that. */
typedef struct {
    uint16_t op, arity;
    uint32_t size; /* nodes in the subtree, itself included */
    union {
        double number;
        uint32_t index;
        dv_needs needs;
    };
} dv_node;

/* ---- Compiling ---- */

enum { DV_MAX_NESTING = 2000, DV_MAX_FUNCTIONS = 64, DV_MAX_PARAMETERS = 32 };
enum { DV_CONDITIONAL_BINDS = 1 }; /* every operator binds more tightly */

typedef enum {
    DV_TOKEN_UNKNOWN,
    DV_TOKEN_END_OF_TEXT,
    DV_TOKEN_NUMBER,
    DV_TOKEN_NAME,     /* a value or a function */
    DV_TOKEN_HANDLE,   /* an argument that means nothing, such as h in move(h) */
    DV_TOKEN_OUTPUT,   /* output in `output = e;` */
    DV_TOKEN_OPERATOR, /* infix, prefix or both */
    DV_TOKEN_OPEN,
    DV_TOKEN_CLOSE,
    DV_TOKEN_OPEN_SQUARE,
    DV_TOKEN_CLOSE_SQUARE,
    DV_TOKEN_OPEN_BRACE,
    DV_TOKEN_CLOSE_BRACE,
    DV_TOKEN_COMMA,
    DV_TOKEN_SEMICOLON,
    DV_TOKEN_COLON,
    DV_TOKEN_QUESTION,
    DV_TOKEN_ASSIGN,
    DV_TOKEN_IF,
    DV_TOKEN_THEN,
    DV_TOKEN_ELSE_IF,
    DV_TOKEN_ELSE,
    DV_TOKEN_END,
    DV_TOKEN_WHILE,
    DV_TOKEN_DO,
    DV_TOKEN_FUNCTION,
    DV_TOKEN_RETURN,
    DV_TOKEN_DEFUN,
    DV_TOKEN_PROGN,
    DV_TOKEN_MAPCAR,
    DV_TOKEN_APPLY,
    /* For whole Python programs */
    DV_TOKEN_NEW_LINE, /* or the start of a comment */
    DV_TOKEN_QUOTE,
    DV_TOKEN_DOT,
    DV_TOKEN_FOR,
    DV_TOKEN_DEL,
    DV_TOKEN_JUMP, /* break, continue or pass */
    DV_TOKEN_MODULE,
    DV_TOKEN_METHOD,
    DV_TOKEN_RESERVED
} dv_token_kind;

/* What a spelling means. */
typedef struct {
    uint64_t key;
    uint32_t index;   /* its node's */
    uint32_t columns; /* how many it has as the x of x[i] and x[:, i] */
    uint32_t first_column;
    uint16_t op, prefix_op;
    uint16_t arity;
    uint8_t kind;
    uint8_t optional;                /* so many of its last operands may be left out */
    uint8_t binds_left, binds_right; /* as an infix operator; 0 if it is none */
    uint8_t binds_prefix;            /* likewise */
    bool stands_alone;               /* a character that is never the start of a longer token */
    bool folds;                      /* takes any number of operands, two at a time */
} dv_symbol;

typedef enum { DV_PUNCTUATION, DV_BLANK, DV_DIGIT, DV_LETTER } dv_character;

typedef struct {
    uint8_t characters[256];
    dv_symbol single[256];   /* the symbols of one character */
    dv_symbol *symbols;      /* the others, hashed */
    int64_t slots;           /* a power of two, above their number */
    bool lisp, has_commands; /* commands: sequences and statements, rather than one value */
} dv_language;

/* Shorter spellings must come first. The text must be followed by DV_PADDING readable bytes. */
void dv_define(dv_language *language, const char *text, int64_t length, dv_symbol symbol);

typedef enum {
    DV_FAULT_NONE,
    DV_FAULT_UNKNOWN,
    DV_FAULT_UNEXPECTED,
    DV_FAULT_ARITY,
    DV_FAULT_COLUMN,
    DV_FAULT_CHAINED,
    DV_FAULT_NESTING,
    DV_FAULT_FUNCTIONS
} dv_fault_kind;

typedef struct {
    dv_fault_kind kind;
    int64_t row, start, length; /* the phenotype, and the bytes to blame */
} dv_fault;

dv_status dv_compile(dv_rows *programs, const dv_language *language, const dv_rows *phenotypes,
                     dv_fault *fault);

/* The bytes up to the end of a padded text's first token. */
int64_t dv_scan(const dv_language *language, const char *text);

/* ---- Translating: compiling derivations without their text ---- */

/* The place of a step in bytes, or 0 at the end. If its upper half is all ones, the derivation's
 * next production number is read, and the place moves on by so many steps. */
typedef uint64_t dv_state;

typedef struct {
    dv_node node;
    dv_state next, later;
    int64_t waits; /* 1: `later` waits for the subtree that `next` starts. -1: what waits resumes */
    uint64_t resumes, stays; /* all ones if `waits` is -1, and if it is 0 */
    uint32_t emits;          /* 1 if the node counts */
    bool in_range;           /* the node's number is the derivation's next choice */
} dv_step;

typedef struct {
    const dv_grammar *grammar;
    const dv_step *steps;
    dv_state start;
    dv_limits limits; /* low enough that stacks of DV_MAX_NESTING suffice */
    int64_t longest;  /* nodes that one production emits, at most */
} dv_translator;

/* Refuses, with nothing done, unless every chosen derivation is valid and within the limits. */
dv_status dv_translate(dv_rows *programs, const dv_translator *translator,
                       const dv_rows *derivations, const int64_t *indices, int64_t count);

/* ---- Running ---- */

enum {
    DV_LANES = 8,         /* tables are padded to a multiple of this, times their components */
    DV_MAX_WORK = 1000000 /* a program whose calls come to more nodes has no value */
};

enum { DV_MAX_SHARED = 512 };

/* Offspring are made of their parents' parts, so a batch holds the same subtrees many times over.
 * This copies it with each of them between a DV_RECALL and a DV_KEEP, for the machines below. */
dv_status dv_share_subtrees(dv_rows *out, const dv_rows *programs);

/* Gives the values of a DV_PRIMITIVE for `count` rows. `out` may be one of the operands. */
typedef void (*dv_callback)(const dv_node *node, void *out, const void *operands, int64_t count);

typedef struct {
    const void *columns; /* one after another */
    const void *target;
    int64_t length;     /* values in a column that count */
    int64_t stride;     /* values in a column with its padding */
    int64_t components; /* neighbouring values that form one vector */
    uint64_t last_word; /* truth values: the bits that count in the last word */
    dv_callback callback;
} dv_table;

typedef enum {
    DV_SQUARED_ERROR,
    DV_ABSOLUTE_ERROR,
    DV_LOG_LOSS,   /* the value is the log odds of a target from 0 to 1 */
    DV_WRONG_SIDE, /* a positive value means a target of 1, and any other 0 */
    DV_WRONG_CLASS /* the value means the nearest whole number */
} dv_loss;

/* Each program's loss, summed over the rows. */
dv_status dv_losses_float64(const dv_rows *programs, const dv_table *table, dv_loss loss,
                            double *totals);
dv_status dv_losses_float32(const dv_rows *programs, const dv_table *table, dv_loss loss,
                            double *totals);
/* Counts wrong cases, 64 to the word. */
dv_status dv_losses_boolean(const dv_rows *programs, const dv_table *table, dv_loss loss,
                            double *totals);

/* Each program's values, `length` to the program. */
dv_status dv_outputs_float64(const dv_rows *programs, const dv_table *table, void *outputs);
dv_status dv_outputs_float32(const dv_rows *programs, const dv_table *table, void *outputs);
dv_status dv_outputs_boolean(const dv_rows *programs, const dv_table *table, void *outputs);

/* ---- Scoring: from derivations to fitness, as one of a run's compiled steps ---- */

/* Gives each program's fitness. */
typedef dv_status (*dv_machine)(const void *settings, const dv_rows *programs, double *fitness);

typedef struct {
    const dv_table *table;
    dv_status (*losses)(const dv_rows *programs, const dv_table *table, dv_loss loss,
                        double *totals);
    dv_loss loss;
    bool shares; /* the table is long enough to repay dv_share_subtrees */
    double divisor;
    bool root; /* of the quotient */
} dv_measure;

/* A machine whose settings are a dv_measure. */
dv_status dv_measure_programs(const void *settings, const dv_rows *programs, double *fitness);

typedef struct {
    const dv_translator *translator; /* or NULL */
    const dv_language *language;
    const dv_grammar *grammar;
    /* The core's dv_write */
    dv_status (*write)(dv_rows *out, const dv_grammar *grammar, const dv_rows *derivations,
                       const int64_t *indices, int64_t count);
    dv_machine machine;
    const void *settings;
} dv_scorer;

/* Its settings are a dv_scorer. */
dv_status dv_score(const void *settings, double *fitness, const dv_rows *derivations,
                   const int64_t *indices, int64_t count);
