/* From a phenotype back to a derivation. */
#pragma once
#include "derivo/kernels.h"

/* A symbol is a character's code, an indentation mark, or DV_CALLS plus the number of a rule. */
enum { DV_OPENS = 0x110000, DV_CLOSES, DV_CALLS };
enum { DV_UNFINISHED = -2, DV_NO_CHOICE = -1 };
enum { DV_MAX_ITEMS = 8388608 }; /* partial derivations that a parser holds */

typedef struct {
    uint32_t symbol, target;
} dv_edge;

/* A place in a rule. Productions that start alike share their first places. Rule r is entered at
 * dot 2r, and dot 2r + 1 stands for its having been read. */
typedef struct {
    int64_t edges; /* where they start; they end where the next dot's start */
    int64_t rule;
    int64_t production; /* that ends here; in a range, that of its lowest number */
} dv_dot;

typedef struct {
    uint8_t follows[32]; /* a bit for the low byte of each visible character that may come next */
    int64_t low, count;  /* of a range; any other rule has a count of 0 */
} dv_network_rule;

/* Rule 0 is the start. The end of the text counts as the character 0. */
typedef struct {
    const dv_dot *dots;
    const dv_edge *edges;
    const dv_network_rule *rules;
    bool indented;
    bool by_lines; /* a plain line break keeps the level, unless a backslash ends its line */
} dv_network;

typedef struct {
    const uint32_t *text;
    uint32_t length;
    uint32_t beam;       /* see agenda.h */
    uint32_t blind_from; /* the position from which it does not look ahead */
    int32_t deepest;     /* level of indentation, either way */
} dv_reading;

typedef struct {
    int64_t steps;
    uint32_t position;
    bool ended, accepted;
    bool pruned;       /* it may have missed a tree, or a lower one */
    bool out_of_range; /* a number that ends at the position is */
} dv_progress;

typedef struct dv_parser dv_parser;

/* The network and the text must outlive it. NULL if there is no memory. */
dv_parser *dv_parser_new(const dv_network *network, const dv_reading *reading);
void dv_parser_free(dv_parser *parser);

/* Goes on for about so many steps. */
dv_status dv_parser_advance(dv_parser *parser, int64_t steps, dv_progress *progress);

/* Once it has accepted: the productions of the lowest tree that it met, up to DV_MAX_NODES. */
dv_status dv_parser_derivation(const dv_parser *parser, uint32_t *productions, int64_t *count);

/* Once it has ended: sets the flag of each dot that it reached at its last position. */
void dv_parser_last_dots(const dv_parser *parser, bool *reached);

/* Reads lines such as 3 14 15 or [3, 14, 15] into rows of 4 bytes, and refuses any other spelling
 * or a codon above `top`. A zero byte follows the text. */
dv_status dv_read_genomes(dv_rows *out, const char *text, int64_t length, uint32_t top);
