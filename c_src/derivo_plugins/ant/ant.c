/* Looking is free and changes nothing, so a program is a finite automaton: its states are its
 * actions, and one look decides which action follows. */
#include "derivo/vector.h"
#include "derivo_plugins/ant/kernels.h"
#include "derivo_plugins/expressions/program.h"

/* A state is the number of an action's node. The header's serves for an ant that has halted. */
enum { HALTED = 0, HALT = HALTED << 2 | DV_ANT_RIGHT };

typedef struct {
    uint32_t on[2]; /* indexed by whether there is food ahead */
} successors;

typedef struct {
    const dv_node *nodes;
    successors *next; /* after each action */
    successors start;
    uint32_t *exits, exit_count; /* the actions that may be the last of a pass */
    uint32_t *numbers;
    uint8_t *truths; /* a stack for evaluating tests */
    bool refused;
} automaton;

enum { WITHOUT_FOOD = 1, WITH_FOOD = 2, ALWAYS = WITHOUT_FOOD | WITH_FOOD };

static inline bool is_primitive(const dv_node *node, dv_ant_primitive primitive) {
    return node->op == DV_PRIMITIVE && node->index == primitive;
}

/* The cases in which a test holds. */
static uint8_t truth_of(automaton *automaton, const dv_node *test) {
    uint8_t *top = automaton->truths;
    for (const dv_node *node = dv_first_node(test); node <= test; node++) {
        top -= node->arity;
        uint8_t first = node->arity ? top[0] : 0, second = node->arity > 1 ? top[1] : 0, truth = 0;
        switch (node->op) {
        case DV_NOT: truth = (uint8_t)~first; break;
        case DV_AND: truth = first & second; break;
        case DV_OR: truth = first | second; break;
        case DV_EQUAL: truth = (uint8_t)~(first ^ second); break;
        case DV_UNEQUAL: truth = first ^ second; break;
        case DV_NUMBER:
            truth = node->number ? ALWAYS : 0;
            automaton->refused |= node->number != 0 && node->number != 1;
            break;
        default: truth = WITH_FOOD; automaton->refused |= !is_primitive(node, DV_ANT_FOOD_AHEAD);
        }
        *top++ = truth & ALWAYS;
    }
    return automaton->truths[0];
}

static successors link_compound(automaton *automaton, const dv_node *node, successors after);

/* The first action of a command that is followed by `after`. Most commands are single actions. */
static DV_INLINE successors link_command(automaton *automaton, const dv_node *node,
                                         successors after) {
    if (node->op != DV_PRIMITIVE || node->arity)
        return link_compound(automaton, node, after);
    automaton->refused |= node->index == DV_ANT_FOOD_AHEAD;
    uint32_t state = (uint32_t)(node - automaton->nodes);
    automaton->next[state] = after;
    automaton->exits[automaton->exit_count] = state;
    automaton->exit_count += (after.on[0] == HALT) | (after.on[1] == HALT);
    /* The action rides in the low bits, which saves the walk a look-up. */
    uint32_t entry = state << 2 | (node->index & 3);
    return (successors){{entry, entry}};
}

/* It recurses as deep as the text nests, which the compiler has bounded. */
static successors link_compound(automaton *automaton, const dv_node *node, successors after) {
    const dv_node *last = dv_last_operand(node);
    if (node->op == DV_SEQUENCE) {
        for (int steps = node->arity; steps--; last = dv_operand_before(last))
            after = link_command(automaton, last, after);
        return after;
    }
    if (node->op != DV_IF && !is_primitive(node, DV_ANT_IF_FOOD_AHEAD)) {
        automaton->refused = true;
        return after;
    }
    dv_branches branches = node->op == DV_IF ? dv_branches_of(node)
                                             : (dv_branches){NULL, dv_operand_before(last), last};
    successors then = link_command(automaton, branches.then, after);
    successors otherwise = link_command(automaton, branches.otherwise, after);
    if (!branches.test || is_primitive(branches.test, DV_ANT_FOOD_AHEAD))
        return (successors){{otherwise.on[0], then.on[1]}};
    uint8_t truth = truth_of(automaton, branches.test);
    return (successors){{truth & WITHOUT_FOOD ? then.on[0] : otherwise.on[0],
                         truth & WITH_FOOD ? then.on[1] : otherwise.on[1]}};
}

/* The end of the program leads back to its top. After a whole pass without an action nothing will
 * change again, and turning for ever comes to the same. */
static void close_loop(automaton *automaton, const dv_node *root) {
    automaton->exit_count = 0;
    const successors halt = {{HALT, HALT}}, start = link_command(automaton, root, halt);
    for (uint32_t exit = 0; exit < automaton->exit_count; exit++) {
        successors *next = &automaton->next[automaton->exits[exit]];
        for (int food = 0; food < 2; food++)
            next->on[food] = next->on[food] == HALT ? start.on[food] : next->on[food];
    }
    automaton->next[HALTED] = halt;
    automaton->start = start;
}

/* The same for programs that differ only in actions that are never reached. States are numbered
 * in the order in which they are found. */
static dv_hash behaviour_of(const automaton *automaton, size_t nodes) {
    uint32_t *found = automaton->exits,
             *numbers = memset(automaton->numbers, 0, nodes * sizeof *numbers);
    uint32_t count = 0;
    dv_hash hash = {1, 0};
    const successors *state = &automaton->start;
    for (uint32_t done = 0;; state = &automaton->next[found[done++]]) {
        uint64_t word = 0;
        for (int food = 0; food < 2; food++) {
            uint32_t entry = state->on[food], known = numbers[entry >> 2];
            found[count] = entry >> 2;
            count += !known;
            numbers[entry >> 2] = known = known ? known : count;
            word = word << 32 | known << 2 | (entry & 3);
        }
        hash = dv_hash_word(hash, word);
        if (done == count)
            return hash;
    }
}

/* Returns the pieces eaten, and lists their cells. `path`, if any, gets the cell of each move. */
static DV_INLINE int64_t walk(const automaton *automaton, const dv_trail *trail, bool *food,
                              uint32_t *eaten, uint32_t *path) {
    const uint32_t *ahead = trail->ahead;
    const successors *next = automaton->next, *state = &automaton->start;
    uint32_t pose = 0;
    int64_t count = 0;
    /* Brent's method: back in a marked position with nothing eaten, the ant is circling. */
    for (int64_t steps = trail->steps, lap = 8; steps > 0; steps -= lap, lap *= 2) {
        const successors *marked_state = state;
        uint32_t marked_pose = pose;
        for (int64_t left = lap < steps ? lap : steps; left; left--) {
            uint32_t forward = ahead[pose], entry = state->on[0];
            if (path && (state->on[food[forward >> 2]] & 3) == DV_ANT_MOVE)
                *path++ = forward >> 2;
            if (!DV_USUALLY(!food[forward >> 2])) {
                entry = state->on[1];
                if ((entry & 3) == DV_ANT_MOVE) {
                    food[forward >> 2] = false;
                    eaten[count++] = forward >> 2;
                    if (count == trail->pieces)
                        return count;
                    marked_pose = UINT32_MAX;
                }
            }
            state = next + (entry >> 2);
            pose = entry & 3 ? (pose & ~3u) | ((pose + entry) & 3) : forward;
            if (!DV_USUALLY(pose != marked_pose) && state == marked_state)
                return count;
        }
    }
    return count;
}

static double food_left(const automaton *automaton, const dv_trail *trail, bool *food,
                        uint32_t *eaten, uint32_t *path) {
    /* Two calls, so that the usual one is compiled without the path. */
    int64_t count = path ? walk(automaton, trail, food, eaten, path)
                         : walk(automaton, trail, food, eaten, NULL);
    for (int64_t piece = 0; piece < count; piece++)
        food[eaten[piece]] = true;
    return (double)(trail->pieces - count);
}

dv_status dv_run_ants(const dv_rows *programs, const dv_trail *trail, double *left, int64_t *blamed,
                      uint32_t *path) {
    size_t nodes = (size_t)dv_longest_row(programs) + 1;
    size_t cells = (size_t)trail->cells, pieces = (size_t)trail->pieces;
    successors *next =
        malloc(nodes * (sizeof *next + 1) + (2 * nodes + pieces) * sizeof(uint32_t) + cells);
    if (!next)
        return DV_NO_MEMORY;
    uint32_t *exits = (uint32_t *)(next + nodes), *eaten = exits + 2 * nodes;
    bool *food = memcpy(eaten + pieces, trail->food, cells);
    automaton automaton = {.next = next,
                           .exits = exits,
                           .numbers = exits + nodes,
                           .truths = (uint8_t *)(food + cells)};
    /* Most offspring behave as some sibling does. */
    struct {
        dv_hash behaviour;
        double left;
    } known[512] = {0}, *entry;
    for (*blamed = 0; *blamed < programs->count; ++*blamed) {
        automaton.nodes = dv_header(programs, *blamed);
        close_loop(&automaton, dv_root(programs, *blamed));
        if (automaton.refused)
            break;
        dv_hash behaviour = behaviour_of(&automaton, (size_t)dv_row_at(programs, *blamed).length);
        entry = &known[behaviour.low % (sizeof known / sizeof *known)];
        if (!dv_same_hash(entry->behaviour, behaviour)) {
            entry->behaviour = behaviour;
            entry->left = food_left(&automaton, trail, food, eaten, path);
        }
        left[*blamed] = entry->left;
    }
    free(next);
    return automaton.refused ? DV_REFUSED : DV_OK;
}

dv_status dv_ant_machine(const void *settings, const dv_rows *programs, double *left) {
    return dv_run_ants(programs, settings, left, &(int64_t){0}, NULL);
}
