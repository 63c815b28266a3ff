/* The core's types and kernels. cffi reads this file, so it holds declarations only. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    DV_OK,
    DV_NO_MEMORY,
    DV_BAD_INDEX,      /* an index names no row */
    DV_BAD_DERIVATION, /* the productions do not form a leftmost derivation */
    DV_TEXT_TOO_LONG,  /* a phenotype passes DV_MAX_TEXT */
    DV_TREE_TOO_LARGE, /* a tree passes the limit on choice nodes */
    DV_REFUSED         /* the kernel's own report says why */
} dv_status;

enum {
    DV_MAX_NODES = 100000,  /* choice nodes in one derivation */
    DV_MAX_TEXT = 10000000, /* bytes in one phenotype */
    DV_PADDING = 128        /* spare bytes past the end of any values, for wide copies */
};

/* ---- Rows: sequences of unequal length, stored end to end ---- */

typedef struct {
    uint32_t height; /* 0 marks an invalid individual */
    uint32_t nodes;  /* choice nodes */
    uint32_t inner;  /* choice nodes with another below them */
} dv_shape;

typedef struct {
    uint8_t *values;
    int64_t *offsets; /* row i is values[offsets[i]] up to values[offsets[i + 1]] */
    dv_shape *shapes; /* one for each row of derivations; NULL in other rows */
    int64_t count;
    int64_t width; /* bytes in one value */
    int64_t value_room, row_room;
} dv_rows;

dv_rows *dv_rows_new(int64_t width, bool shaped);
void dv_rows_free(dv_rows *rows);

/* Appends rows start to stop of the source. */
dv_status dv_rows_extend(dv_rows *out, const dv_rows *source, int64_t start, int64_t stop);

dv_status dv_rows_gather(dv_rows *out, const dv_rows *first, const dv_rows *second,
                         const int64_t *indices, int64_t count);

void dv_rows_differ(const dv_rows *first, const dv_rows *second, bool *differ);

/* ---- Grammars, with single-production rules folded into the productions that use them ---- */

/* A nonterminal that awaits its choice: its rule, plus 2^32 for each edge from the root to it. In
 * a production, the edges count from the parent. */
typedef uint64_t dv_site;

/* The text before a child, or after the last. */
typedef struct {
    uint32_t start;
    int32_t length; /* less 2^31 if it ends its production */
} dv_piece;

/* A production's pieces, as the writer takes them. */
typedef struct {
    dv_piece first;
    uint32_t start; /* of the others, but for an empty last one */
    int32_t count;  /* of those; -1 if it has no children */
} dv_wording;

typedef struct {
    uint32_t rule;
    uint32_t arity;       /* choice nodes directly below */
    uint32_t height;      /* edges to its deepest terminal that is below no child */
    uint32_t children;    /* where its sites start; they are stored last child first */
    uint32_t pieces;      /* where its arity + 1 pieces start; they are stored last piece first */
    uint32_t text_length; /* of those pieces together */
    /* Copies that spare the walk a look-up and a branch */
    uint64_t inner_mask; /* all ones if it has children; otherwise it and these sites are 0 */
    dv_site first_child, last_children[2];
} dv_production;

/* A production on offer to random growth. A menu lists them from lowest to highest. */
typedef struct {
    uint32_t production, min_height;
} dv_offer;

typedef struct {
    uint32_t start, count;
} dv_menu;

typedef struct {
    uint32_t first, count; /* its productions' numbers */
    uint32_t min_height;
    bool weighted;
    dv_menu all, recursive;
} dv_rule;

/* A range of numbers is a rule whose productions are numbered but not listed. */
typedef struct {
    dv_production production;
    uint32_t decimals;
    int64_t low; /* in units of the last decimal */
} dv_range;

typedef struct {
    const dv_rule *rules;
    const dv_production *productions;
    const double *running_shares; /* of each production's weight within its rule, up to 1 */
    const dv_range *ranges;
    const dv_site *sites;
    const dv_piece *pieces;
    const uint32_t *folded; /* for each piece, the single-production rules that start in it */
    const dv_offer *offers;
    const double *running_weights; /* of each offer within its menu */
    const char *text;
    dv_production root; /* stands above the start symbol */
    uint32_t listed;    /* productions before those of the first range */
    uint32_t range_count, max_arity, max_text_length;
    bool indented; /* {: and :} mark indentation */
    uint32_t max_piece_length;
    const dv_wording *wordings; /* of the root, and then of each production */
} dv_grammar;

/* Works out its maxima and its wordings. */
void dv_complete_grammar(dv_grammar *grammar, dv_wording *wordings);

typedef struct {
    uint32_t height, nodes;
} dv_limits;

/* ---- Derivations ---- */

/* Checks rows of production numbers. One that passes a limit becomes an invalid individual. */
dv_status dv_measure_rows(dv_rows *out, const dv_grammar *grammar, dv_limits limits,
                          const dv_rows *rows);

dv_status dv_sample(dv_rows *out, const dv_grammar *grammar, dv_limits limits, int64_t count,
                    uint64_t seed);

/* Writes the phenotypes of the chosen derivations, each closed by a zero byte. */
dv_status dv_write(dv_rows *out, const dv_grammar *grammar, const dv_rows *derivations,
                   const int64_t *indices, int64_t count);

/* ---- Steps: the compiled forms of components, which can follow one another without Python ---- */

/* The start of NumPy's bitgen_t. */
typedef struct {
    void *state;
    uint64_t (*next)(void *state);
} dv_generator;

/* A replacement's view. Individuals go by places, and offspring i has the place `first + i`. */
typedef struct {
    int64_t *places; /* of the population's members, to be rewritten */
    double *costs;   /* likewise */
    int64_t size;
    const double *offspring; /* their costs */
    int64_t count;
    int64_t first; /* equal to `size` for the first brood of a generation */
    bool last;     /* it is the last brood of its generation */
} dv_turnover;

/* A function, and the settings that it gets. Rows called `out` come empty. */
typedef struct {
    union {
        void *address;
        dv_status (*select)(const void *settings, int64_t *chosen, int64_t count,
                            const double *costs, int64_t size, dv_generator *generator);
        /* `trees` are the derivations of the genomes, or NULL once an operator has changed them. */
        dv_status (*vary)(const void *settings, dv_rows *out, const dv_rows *genomes,
                          const dv_rows *trees, dv_generator *generator);
        /* As `vary`, of the `count` genomes that `picked` names; if that is NULL, of the first. */
        dv_status (*vary_picked)(const void *settings, dv_rows *out, const dv_rows *genomes,
                                 const dv_rows *trees, const int64_t *picked, int64_t count,
                                 dv_generator *generator);
        dv_status (*decode)(const void *settings, dv_rows *out, const dv_rows *genomes);
        /* One fitness for each derivation that the indices name. */
        dv_status (*evaluate)(const void *settings, double *fitness, const dv_rows *derivations,
                              const int64_t *indices, int64_t count);
        dv_status (*replace)(const void *settings, dv_turnover *turnover);
    };
    const void *settings;
    /* An operator may spare long genomes a copy: */
    bool in_place; /* it keeps every length, and its `out` comes holding the genomes */
    bool picks;    /* it has the form `vary_picked` */
} dv_kernel;

typedef struct {
    dv_rows *genomes, *derivations; /* the same rows, if the genomes are trees */
    double *costs;
} dv_individuals;

/* A search that asks and is told in C. */
typedef struct dv_search {
    dv_status (*ask)(struct dv_search *search, int64_t most); /* NULL leaves both to Python */
    dv_status (*tell)(struct dv_search *search);
    dv_individuals asked;      /* their costs are filled in before `tell` */
    dv_individuals population; /* between two generations: `size` members, and their costs */
    const int64_t *homes;      /* the row of each member */
    int64_t size;
    int64_t batch; /* the most that it asks for at once */
    bool generation_ended;
} dv_search;

/* ---- The fitness cache ---- */

typedef struct {
    uint64_t low, high;
} dv_hash;

typedef struct {
    dv_hash key;
    int64_t ticket;
} dv_cache_slot;

/* Evaluations get consecutive tickets from 1. A ring keeps the latest tickets' scores. */
typedef struct {
    dv_cache_slot *slots; /* NULL where nothing may be remembered */
    double *ring;
    int64_t slot_count, ring_size; /* powers of two */
    int64_t columns;
    int64_t issued;
    /* For one batch: */
    int64_t *tickets; /* of each derivation; 0 if it is invalid */
    int64_t *unseen;  /* those that got a new ticket */

    int64_t forgotten; /* tickets up to this one count no longer */
    int64_t probes;    /* further slots that a key may try before it displaces another */
} dv_cache;

/* Gives each derivation a ticket, and counts the unseen. */
int64_t dv_cache_look_up(dv_cache *cache, const dv_rows *derivations);

/* Files the new tickets' scores, times `signs` and infinite unless finite. Redeems all tickets. */
void dv_cache_redeem(dv_cache *cache, const double *fresh, int64_t fresh_count, const double *signs,
                     int64_t count, double *scores);

/* ---- A stretch of the run's loop in which every step is compiled ---- */

typedef struct {
    dv_kernel problem;
    dv_cache *cache;
    double sign;
    int64_t evaluations; /* counts up, for the caller to clear */
} dv_scoring;

/* Looks up, evaluates and redeems. After a failure the cache must forget. */
dv_status dv_score_batch(dv_scoring *scoring, const dv_rows *derivations, double *costs);

/* ---- Statistics ---- */

enum {
    DV_GENERATION,
    DV_INDIVIDUALS,
    DV_EVALUATIONS,
    DV_BEST_FITNESS,
    DV_MEAN_FITNESS,
    DV_CV_FITNESS,
    DV_INVALID,
    DV_MEAN_HEIGHT,
    DV_CV_HEIGHT,
    DV_MEAN_CHOICE_NODES,
    DV_VAR_CHOICE_NODES,
    DV_MEAN_BUSHINESS,
    DV_CV_BUSHINESS,
    DV_COLUMNS
};

/* Writes the history's row for `count` individuals. `homes` names their rows, or is NULL. */
void dv_summarise(const dv_rows *derivations, const int64_t *homes, const double *fitness,
                  int64_t count, int64_t generation, int64_t individuals, int64_t evaluations,
                  double *statistics);

/* ---- Stretches of compiled steps ---- */

/* Generations that may end without a return to Python. */
typedef struct {
    int64_t generations;
    int64_t individuals; /* the call must have made fewer */
    double goal;         /* and the best must cost more */
    int64_t counts[3];   /* the run's, as dv_summarise takes them, before the call */
    double *rows;        /* of the history, one for each */
} dv_unwatched;

typedef struct {
    dv_search *search;
    dv_scoring *scoring;
    dv_individuals best; /* one individual, if `improved` */
    dv_unwatched unwatched;
    bool by_python;    /* the call returns with `waits` set wherever a batch wants evaluating */
    int64_t most;      /* individuals that the search may make */
    int64_t allowance; /* no further batch may take them past this */
    /* What it has done since dv_advance: */
    int64_t individuals, evaluations;
    int64_t unseen; /* of the batch that waits; their fitness goes to the start of its costs */
    bool waits;
    int64_t passed; /* unwatched generations */
    bool improved;
    bool blames_problem; /* for a failure, which the search's `asked` have caused */
} dv_stretch;

/* Asks, scores and tells until a watched generation ends, or the allowance. The best must cost less
 * than `record`. */
dv_status dv_advance(dv_stretch *stretch, double record);

/* Goes on with the batch that waits. Unless it is `whole`, only its best is kept. */
dv_status dv_resume(dv_stretch *stretch, bool whole);
