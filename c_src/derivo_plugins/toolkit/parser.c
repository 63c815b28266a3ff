/* Earley's parser, which keeps for each item only its lowest derivation. It does not complete a
 * rule that the next character cannot follow, so most right recursions take linear time too. */
#include "derivo_plugins/toolkit/agenda.h"

enum { START = 1 }; /* the first call */

/* One of a list of items. A caller goes on to `target`. */
typedef struct {
    uint32_t item, target, next;
} link;

/* A rule that is wanted at one position and layout. */
typedef struct {
    uint32_t callers;
    uint32_t empty_readings; /* which later callers at that position would otherwise miss */
} call;

struct dv_parser {
    const dv_network *network;
    dv_reading reading;
    dv_progress progress;
    agenda agenda;
    table call_numbers; /* of this position */
    LIST_OF(call) calls;
    LIST_OF(link) links;
    LIST_OF(item) items;    /* all that were taken from the agenda */
    LIST_OF(item) arrivals; /* at the next position */
    uint32_t first_item;    /* of this position */
    uint32_t root;
    uint32_t visible;     /* the position of the next visible character */
    line line, next_line; /* the next is the same, unless the position is at a line break */
};

static inline uint32_t character_at(const dv_parser *parser, uint32_t position) {
    return position < parser->reading.length ? parser->reading.text[position] : 0;
}

static inline bool is_at_end(const dv_parser *parser) {
    return parser->progress.position == parser->reading.length;
}

static dv_status add_link(dv_parser *parser, uint32_t *list, uint32_t item, uint32_t target) {
    DV_TRY(APPEND(parser->links, (link){item, target, *list}));
    *list = parser->links.count - 1;
    return DV_OK;
}

/* The place in its range of the number that an item has read, or -1. The network has seen to its
 * form, so it has at most 19 digits. */
static int64_t place_in(const dv_network_rule *range, const uint32_t *at, const uint32_t *end) {
    bool negative = *at == '-';
    uint64_t units = 0;
    for (at += negative; at < end; at++)
        units = *at == '.' ? units : 10 * units + (*at - '0');
    if (units > INT64_MAX / 2 || (negative && !units))
        return -1;
    int64_t place = (negative ? -(int64_t)units : (int64_t)units) - range->low;
    return place >= 0 && place < range->count ? place : -1;
}

static dv_status finish(dv_parser *parser, item next, const dv_dot *dot) {
    const dv_network_rule *rule = &parser->network->rules[dot->rule];
    const uint32_t *text = parser->reading.text, position = parser->progress.position;
    uint8_t ahead = (uint8_t)character_at(parser, parser->visible);
    if (position < parser->reading.blind_from && !(rule->follows[ahead / 8] >> ahead % 8 & 1))
        return DV_OK;
    int64_t place = rule->count ? place_in(rule, text + next.origin, text + position) : 0;
    parser->progress.out_of_range |= place < 0;
    next.dot = 2 * (uint32_t)dot->rule + 1;
    next.height += !rule->count;
    next.production =
        dot->production == DV_NO_CHOICE ? UNLISTED : (uint32_t)(dot->production + place);
    return place < 0 ? DV_OK : offer(&parser->agenda, next);
}

/* An item that has come to a dot may go on from there, or end its rule, or both. */
static inline dv_status reach(dv_parser *parser, item next) {
    const dv_dot *dot = &parser->network->dots[next.dot];
    if (dot[1].edges > dot[0].edges)
        DV_TRY(offer(&parser->agenda, next));
    return dot->production == DV_UNFINISHED ? DV_OK : finish(parser, next, dot);
}

/* Takes a caller past a rule that has been read. */
static inline dv_status pass(dv_parser *parser, uint32_t caller, uint32_t target, uint32_t read) {
    const item *left = &parser->items.at[caller], *right = &parser->items.at[read];
    uint32_t height = left->height > right->height ? left->height : right->height;
    parser->progress.steps++;
    return reach(parser, (item){target, left->call, left->origin, height, right->layout, caller,
                                read, UNLISTED});
}

static dv_status enter(dv_parser *parser, uint32_t rule, layout layout, uint32_t *called) {
    uint32_t *number;
    DV_TRY(look_up(&parser->call_numbers, key_of(rule, 0, layout), &number));
    if (*number == NONE) {
        *number = parser->calls.count;
        DV_TRY(APPEND(parser->calls, (call){NONE, NONE}));
        item entry = {2 * rule, *number, parser->progress.position, .layout = layout};
        DV_TRY(reach(parser, entry));
    }
    *called = *number;
    return DV_OK;
}

static dv_status predict(dv_parser *parser, uint32_t caller, dv_edge edge) {
    uint32_t number;
    DV_TRY(enter(parser, edge.symbol - DV_CALLS, parser->items.at[caller].layout, &number));
    call *called = &parser->calls.at[number];
    for (uint32_t at = called->empty_readings; at != NONE; at = parser->links.at[at].next)
        DV_TRY(pass(parser, caller, edge.target, parser->links.at[at].item));
    return add_link(parser, &called->callers, caller, edge.target);
}

static dv_status complete(dv_parser *parser, uint32_t read) {
    const item *own = &parser->items.at[read];
    call *called = &parser->calls.at[own->call];
    if (own->call == START && is_at_end(parser) && parser->root == NONE)
        parser->root = read;
    for (uint32_t at = called->callers; at != NONE; at = parser->links.at[at].next)
        DV_TRY(pass(parser, parser->links.at[at].item, parser->links.at[at].target, read));
    bool empty = own->origin == parser->progress.position;
    return empty ? add_link(parser, &called->empty_readings, read, 0) : DV_OK;
}

static dv_status scan(dv_parser *parser, item next, uint32_t symbol) {
    uint32_t position = parser->progress.position;
    bool indented = parser->network->indented, at_head = position == parser->line.head;
    if (indented && breaks_line(symbol)) {
        bool continues = !at_head && character_at(parser, position - 1) == '\\';
        bool indents = symbol != '\n' || (parser->network->by_lines && !continues);
        next.layout = after_break(next.layout, symbol, indents, parser->next_line);
        if (is_at_end(parser))
            next.layout.owed = SPOILT;
        if (abs(next.layout.level) > parser->reading.deepest)
            return DV_OK;
        if (at_head || is_at_end(parser))
            return reach(parser, next);
        return character_at(parser, position) == '\n' ? APPEND(parser->arrivals, next) : DV_OK;
    }
    if (indented && is_blank(symbol) && (at_head || next.layout.owed == SPOILT)) {
        next.layout = after_blank(next.layout, symbol, parser->reading.text + position);
        return reach(parser, next);
    }
    bool matches = symbol == character_at(parser, position) && !next.layout.owed;
    return matches ? APPEND(parser->arrivals, next) : DV_OK;
}

static dv_status process(dv_parser *parser, item taken) {
    const dv_dot *dot = &parser->network->dots[taken.dot];
    uint32_t number = parser->items.count;
    DV_TRY(APPEND(parser->items, taken));
    if (taken.dot == 2 * dot->rule + 1)
        return complete(parser, number);
    item next = {0, taken.call, taken.origin, taken.height, taken.layout, number, NONE, UNLISTED};
    for (int64_t at = dot[0].edges; at < dot[1].edges; at++) {
        dv_edge edge = parser->network->edges[at];
        next.dot = edge.target;
        DV_TRY(edge.symbol >= DV_CALLS ? predict(parser, number, edge)
                                       : scan(parser, next, edge.symbol));
    }
    parser->progress.steps += dot[1].edges - dot[0].edges;
    return DV_OK;
}

static dv_status move_to(dv_parser *parser, uint32_t position) {
    bool indented = parser->network->indented;
    parser->progress.position = position;
    parser->progress.out_of_range = false;
    parser->line = parser->next_line;
    if (indented && character_at(parser, position) == '\n' && position != parser->line.head)
        parser->next_line = line_from(&parser->reading, position + 1);
    parser->visible = parser->visible > position ? parser->visible : position;
    while (indented && (is_blank(character_at(parser, parser->visible)) ||
                        character_at(parser, parser->visible) == '\n'))
        parser->visible++;
    parser->first_item = parser->items.count;
    empty_table(&parser->call_numbers);
    empty_agenda(&parser->agenda);
    for (uint32_t at = 0; at < parser->arrivals.count; at++)
        DV_TRY(reach(parser, parser->arrivals.at[at]));
    parser->arrivals.count = 0;
    return DV_OK;
}

static dv_status step(dv_parser *parser) {
    dv_progress *progress = &parser->progress;
    progress->steps++;
    if (parser->agenda.heap.count) {
        item next;
        turn turn;
        DV_TRY(take_next(&parser->agenda, parser->reading.beam, &next, &turn));
        progress->pruned |= turn == PRUNED;
        return turn == TAKEN ? process(parser, next) : DV_OK;
    }
    if (parser->arrivals.count) {
        bool same_line = parser->next_line.head == parser->line.head;
        return move_to(parser, same_line ? progress->position + 1 : parser->next_line.head);
    }
    progress->ended = true;
    progress->accepted = parser->root != NONE;
    return DV_OK;
}

static dv_status begin(dv_parser *parser) {
    DV_TRY(APPEND(parser->items, (item){0}));
    DV_TRY(APPEND(parser->links, (link){0}));
    DV_TRY(APPEND(parser->calls, (call){0}));
    if (parser->network->indented)
        parser->next_line = line_from(&parser->reading, 0);
    DV_TRY(move_to(parser, parser->next_line.head));
    return enter(parser, 0, (layout){0, parser->line.margin}, &(uint32_t){0});
}

dv_parser *dv_parser_new(const dv_network *network, const dv_reading *reading) {
    dv_parser *parser = malloc(sizeof *parser);
    if (!parser)
        return NULL;
    *parser = (dv_parser){.network = network, .reading = *reading};
    if (begin(parser) == DV_OK)
        return parser;
    dv_parser_free(parser);
    return NULL;
}

void dv_parser_free(dv_parser *parser) {
    free_agenda(&parser->agenda);
    free(parser->call_numbers.cells);
    free(parser->calls.at);
    free(parser->links.at);
    free(parser->items.at);
    free(parser->arrivals.at);
    free(parser);
}

dv_status dv_parser_advance(dv_parser *parser, int64_t steps, dv_progress *progress) {
    dv_status status = DV_OK;
    int64_t until = parser->progress.steps + steps;
    while (status == DV_OK && !parser->progress.ended && parser->progress.steps < until)
        status = step(parser);
    *progress = parser->progress;
    return status;
}

typedef LIST_OF(uint32_t) stack;

/* Items are shared, so a tree that writes little can be far larger than all of them together. */
static dv_status walk(const dv_parser *parser, stack *waiting, uint32_t *productions,
                      int64_t *count) {
    const item *items = parser->items.at;
    DV_TRY(APPEND(*waiting, parser->root));
    for (int64_t visited = 0; waiting->count; visited++) {
        uint32_t read = waiting->at[--waiting->count], production = items[read].production;
        if (visited == DV_MAX_ITEMS || (production != UNLISTED && *count == DV_MAX_NODES))
            return DV_TREE_TOO_LARGE;
        if (production != UNLISTED)
            productions[(*count)++] = production;
        for (uint32_t at = read; at != NONE; at = items[at].before)
            if (items[at].child != NONE)
                DV_TRY(APPEND(*waiting, items[at].child));
    }
    return DV_OK;
}

dv_status dv_parser_derivation(const dv_parser *parser, uint32_t *productions, int64_t *count) {
    stack waiting = {0};
    *count = 0;
    dv_status status = walk(parser, &waiting, productions, count);
    free(waiting.at);
    return status;
}

void dv_parser_last_dots(const dv_parser *parser, bool *reached) {
    for (uint32_t at = parser->first_item; at < parser->items.count; at++)
        reached[parser->items.at[at].dot] = true;
}
