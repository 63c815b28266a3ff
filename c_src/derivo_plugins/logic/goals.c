/* Goals run only while a subtree grows. Later, their results are only checked against the tree. */
#include "derivo_plugins/logic/numerals.h"
#include "derivo_plugins/logic/solver.h"

enum { FAILED_GOAL_COST = 8 }; /* in backtracks, since Python is slow */

static inline uint32_t *next_words(solver *solver) {
    return solver->row + solver->at.written;
}

static inline int64_t room_left(const solver *solver) {
    return DV_MAX_WORDS - (int64_t)solver->at.written;
}

static bool blame(solver *solver) {
    solver->faulty = true;
    solver->session->blamed = (uint32_t)(solver->at.item - solver->logic->items);
    return false;
}

static bool finish(solver *solver, int64_t length) {
    solver->at.written += (uint32_t)length;
    solver->at.shape.nodes++;
    solver->at.item++;
    return true;
}

/* Unifies the target with the result that the words start with. Gives its length, or 0. */
static int64_t bind_result(solver *solver, term target, const uint32_t *words, int64_t room) {
    uint32_t variables, frame = solver->store.variables;
    int64_t length = check_term(words, room, &variables);
    bool fits = length && add_variables(&solver->store, variables) &&
                unify(&solver->store, target, (term){words, frame}, frame);
    return fits ? length : 0;
}

/* Reads the ends of random(Low, High, X), and finds X. */
static bool read_bounds(const solver *solver, grid *numbers, term *target) {
    term low = inside(current_term(solver)), high = after(low);
    *target = after(high);
    return grid_between(resolved(&solver->store, low), resolved(&solver->store, high),
                        solver->at.item->kind == DV_ITEM_RANDOM, numbers);
}

static bool ask_python(solver *solver, choice *choice) {
    int64_t room = room_left(solver);
    int64_t length = copy_term(&solver->store, current_term(solver), next_words(solver), room);
    if (!length)
        return false;
    bool by_chance = false;
    dv_answer answer = solver->session->ask(next_words(solver), length, room, &by_chance);
    solver->hole.patience -= answer == DV_GOAL_FALSE ? FAILED_GOAL_COST : 0;
    solver->by_chance |= by_chance;
    choice->left = by_chance ? choice->left : 0;
    if (answer == DV_GOAL_RAISED)
        return blame(solver);
    return answer == DV_GOAL_TOO_LARGE ? exhaust(&solver->store) : answer == DV_GOAL_TRUE;
}

/* Writes the result of random(Low, High, X), and finds X. If that has a value, it is only tested.
 */
static bool draw_number(solver *solver, choice *choice, term *target) {
    grid numbers;
    if (!read_bounds(solver, &numbers, target))
        return blame(solver);
    if (room_left(solver) < NUMERAL_WORDS)
        return exhaust(&solver->store);
    bool fine = solver->at.item->kind == DV_ITEM_RANDOM;
    term given = resolved(&solver->store, *target);
    if (kind_of(given) != DV_VARIABLE) {
        choice->left = 0;
        return is_on_grid(given, numbers, fine) &&
               copy_term(&solver->store, given, next_words(solver), room_left(solver));
    }
    if (numbers.low > numbers.high)
        return false;
    draw_numeral(next_words(solver), numbers, fine, &solver->random);
    solver->by_chance = true;
    return true;
}

bool draw_result(solver *solver, choice *choice) {
    term target = current_term(solver);
    bool in_python = solver->at.item->kind == DV_ITEM_GOAL;
    if (!(in_python ? ask_python(solver, choice) : draw_number(solver, choice, &target)))
        return false;
    int64_t length = bind_result(solver, target, next_words(solver), room_left(solver));
    return length && finish(solver, length);
}

bool compare(solver *solver) {
    term first = inside(current_term(solver));
    term left = resolved(&solver->store, first), right = resolved(&solver->store, after(first));
    if (!solver->hole.skims) {
        if (kind_of(left) != DV_NUMERAL || kind_of(right) != DV_NUMERAL)
            return solver->at.growing && blame(solver);
        if (!(solver->at.item->number >> (order_of(left, right) + 1) & 1))
            return false;
    }
    solver->at.item++;
    return true;
}

/* Of member(X, List). */
static inline term first_pair(const solver *solver) {
    return resolved(&solver->store, after(inside(current_term(solver))));
}

static inline term next_pair(solver *solver, term pair) {
    solver->store.fuel--;
    return resolved(&solver->store, after(inside(pair)));
}

uint32_t count_members(solver *solver) {
    uint32_t count = 0;
    for (term pair = first_pair(solver); is_pair(pair); pair = next_pair(solver, pair))
        count++;
    return count;
}

static bool bind_member(solver *solver, term pair) {
    store *store = &solver->store;
    uint32_t bound = store->bound;
    if (is_pair(pair) && unify(store, inside(current_term(solver)), inside(pair), store->variables))
        return true;
    unbind_from(store, bound);
    return false;
}

static term pair_at(solver *solver, uint32_t place) {
    term pair = first_pair(solver);
    while (place-- && is_pair(pair))
        pair = next_pair(solver, pair);
    return pair;
}

bool take_member(solver *solver, uint32_t place) {
    if (!bind_member(solver, pair_at(solver, place)))
        return false;
    if (room_left(solver) < 2)
        return exhaust(&solver->store);
    uint32_t *words = next_words(solver);
    words[0] = place;
    int64_t length =
        copy_term(&solver->store, inside(current_term(solver)), words + 1, room_left(solver) - 1);
    return length && finish(solver, 1 + length);
}

/* A subtree may have moved to where the list is another, so the element may be anywhere in it. */
static bool is_still_member(solver *solver, uint32_t place) {
    if (bind_member(solver, pair_at(solver, place)))
        return true;
    for (term pair = first_pair(solver); is_pair(pair); pair = next_pair(solver, pair))
        if (bind_member(solver, pair))
            return true;
    return false;
}

/* Gives the length of a result that holds here, or 0. */
static int64_t check_result(solver *solver, const uint32_t *words, int64_t room) {
    dv_item_kind kind = (dv_item_kind)solver->at.item->kind;
    term target = current_term(solver);
    if (kind == DV_ITEM_GOAL)
        return bind_result(solver, target, words, room);
    if (kind == DV_ITEM_MEMBER) {
        int64_t length = room ? bind_result(solver, inside(target), words + 1, room - 1) : 0;
        return length && is_still_member(solver, words[0]) ? 1 + length : 0;
    }
    grid numbers;
    if (!read_bounds(solver, &numbers, &target))
        return 0;
    int64_t length = bind_result(solver, target, words, room);
    return length && is_on_grid((term){words, 0}, numbers, kind == DV_ITEM_RANDOM) ? length : 0;
}

bool follow_result(solver *solver) {
    const uint32_t *words = solver->script + solver->at.read;
    int64_t length =
        solver->hole.skims
            ? after((term){words + (solver->at.item->kind == DV_ITEM_MEMBER), 0}).words - words
            : check_result(solver, words, solver->script_length - solver->at.read);
    if (!length)
        return false;
    if (length > room_left(solver))
        return exhaust(&solver->store);
    memcpy(next_words(solver), words, (size_t)length * sizeof *words);
    solver->at.read += (uint32_t)length;
    return finish(solver, length);
}
