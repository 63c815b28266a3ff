#include "derivo_plugins/logic/solver.h"

enum { REDRAWS = 16 }; /* results that a goal which uses chance offers before it fails */

solver *new_solver(const dv_logic *logic, dv_session *session) {
    solver *made = malloc(sizeof *made);
    if (!made)
        return NULL;
    made->logic = logic;
    made->session = session;
    made->random = dv_seeded(session->seed);
    return made;
}

static inline const dv_rule *rule_of(const solver *solver, const dv_item *nonterminal) {
    return &solver->logic->skeleton->rules[nonterminal->number];
}

static DV_INLINE bool enter_clause(solver *solver, uint32_t number) {
    const dv_logic *logic = solver->logic;
    const dv_clause *clause = &logic->clauses[number];
    position *at = &solver->at;
    uint32_t frame = solver->store.variables, height = solver->nodes[at->node].height + 1;
    if (at->node_count == DV_MAX_TREE || at->written == DV_MAX_WORDS)
        return exhaust(&solver->store);
    term head = {logic->words + clause->head, frame};
    if (!add_variables(&solver->store, clause->variables))
        return false;
    if (!solver->hole.skims &&
        !(arity_of(head) ? unify(&solver->store, current_term(solver), head, frame)
                         : same_name(current_term(solver), head)))
        return false;
    at->shape.nodes += rule_of(solver, at->item)->count > 1;
    at->shape.height = height > at->shape.height ? height : at->shape.height;
    solver->nodes[at->node_count] =
        (node){at->item, at->node, frame, height, at->written, 0, at->shape.nodes};
    solver->row[at->written++] = number;
    at->node = at->node_count++;
    at->item = logic->items + clause->body;
    return true;
}

static void leave_clause(solver *solver) {
    position *at = &solver->at;
    node *done = &solver->nodes[at->node];
    done->end = at->written;
    at->shape.inner += rule_of(solver, done->item)->count > 1 && at->shape.nodes > done->choices;
    if (at->node == solver->hole.node) {
        at->growing = false;
        at->read = solver->hole.resume;
    }
    at->item = done->item + 1;
    at->node = done->parent;
}

static bool follow_clause(solver *solver) {
    if (solver->at.read == solver->script_length)
        return false;
    uint32_t number = solver->script[solver->at.read++];
    return number < solver->logic->clause_count && enter_clause(solver, number);
}

static inline uint32_t height_left(const solver *solver) {
    return solver->hole.height - solver->nodes[solver->at.node].height;
}

static inline double weight_of(const dv_grammar *skeleton, const dv_rule *rule, uint32_t number) {
    const double *shares = skeleton->running_shares;
    return shares[number] - (number > rule->first ? shares[number - 1] : 0);
}

static uint32_t draw_by_weight(solver *solver, const dv_rule *rule, const uint32_t *productions,
                               uint32_t count) {
    const dv_grammar *skeleton = solver->logic->skeleton;
    double total = 0;
    for (uint32_t at = 0; at < count; at++)
        total += weight_of(skeleton, rule, productions[at]);
    solver->store.fuel -= count;
    total *= dv_uniform(&solver->random);
    while (--count && (total -= weight_of(skeleton, rule, productions[count])) >= 0)
        continue;
    return count;
}

/* A production of the rule, or with no rule a place in a list, that was not yet tried. The first
 * try mostly succeeds, so the others are not listed until it has failed. */
static uint32_t draw_alternative(solver *solver, choice *choice, const dv_rule *rule) {
    const dv_grammar *skeleton = solver->logic->skeleton;
    if (!choice->tries && !rule)
        return choice->first = dv_below(&solver->random, choice->left);
    if (!choice->tries)
        return choice->first = dv_draw_production(skeleton, rule, height_left(solver),
                                                  solver->hole.full, &solver->random);
    uint32_t *pool = solver->pool + choice->pool;
    for (uint32_t at = 0; choice->tries == 1 && at <= choice->left; at++) {
        uint32_t alternative = rule ? skeleton->offers[rule->all.start + at].production : at;
        if (alternative != choice->first)
            solver->pool[choice->pool_end++] = alternative;
    }
    uint32_t place = rule && rule->weighted ? draw_by_weight(solver, rule, pool, choice->left)
                                            : dv_below(&solver->random, choice->left);
    uint32_t drawn = pool[place];
    pool[place] = pool[choice->left - 1];
    return drawn;
}

static bool try_alternative(solver *solver, choice *choice) {
    const dv_item *item = solver->at.item;
    bool listed = item->kind == DV_ITEM_NONTERMINAL || item->kind == DV_ITEM_MEMBER;
    if (listed && choice->tries == 1 && choice->left > DV_MAX_WORDS - choice->pool)
        return exhaust(&solver->store);
    const dv_rule *rule = item->kind == DV_ITEM_NONTERMINAL ? rule_of(solver, item) : NULL;
    uint32_t drawn = listed ? draw_alternative(solver, choice, rule) : 0;
    choice->tries++;
    choice->left--;
    if (rule)
        return enter_clause(solver, solver->logic->clause_of[drawn]);
    return listed ? take_member(solver, drawn) : draw_result(solver, choice);
}

/* Takes the next alternative of the latest choice that works, or else drops that choice. */
static bool retry(solver *solver) {
    choice *choice = &solver->choices[solver->choice_count - 1];
    while (choice->left && solver->store.fuel >= 0 && !solver->faulty) {
        solver->at = choice->at;
        solver->store.variables = choice->variables;
        unbind_from(&solver->store, choice->bound);
        if (try_alternative(solver, choice))
            return true;
    }
    solver->choice_count--;
    return false;
}

static bool choose(solver *solver) {
    const dv_item *item = solver->at.item;
    uint32_t count = item->kind == DV_ITEM_MEMBER ? count_members(solver) : REDRAWS;
    if (item->kind == DV_ITEM_NONTERMINAL) {
        dv_menu menu = rule_of(solver, item)->all;
        const dv_offer *offers = solver->logic->skeleton->offers + menu.start;
        count = dv_count_fitting(offers, menu.count, height_left(solver));
    }
    if (solver->choice_count == DV_MAX_TREE)
        return exhaust(&solver->store);
    uint32_t pool = solver->choice_count ? solver->choices[solver->choice_count - 1].pool_end : 0;
    solver->choices[solver->choice_count++] =
        (choice){solver->at, solver->store.variables, solver->store.bound, 0, count, 0, pool, pool};
    return retry(solver);
}

static inline bool step(solver *solver) {
    position *at = &solver->at;
    at->item += at->item->terminals;
    switch ((dv_item_kind)at->item->kind) {
    case DV_ITEM_END:
        if (!at->node)
            return false; /* the script goes on past the tree */
        leave_clause(solver);
        return true;
    case DV_ITEM_NONTERMINAL:
        at->growing |= at->node_count == solver->hole.node;
        return at->growing ? choose(solver) : follow_clause(solver);
    case DV_ITEM_COMPARISON: return compare(solver);
    default: return at->growing ? choose(solver) : follow_result(solver);
    }
}

outcome solve(solver *solver, dv_row script, hole hole) {
    store *store = &solver->store;
    position *at = &solver->at;
    dv_limits limits = solver->session->limits;
    solver->script = (const uint32_t *)script.values;
    solver->script_length = script.length;
    solver->hole = hole;
    solver->by_chance = solver->faulty = false;
    solver->choice_count = store->variables = store->bound = 0;
    solver->nodes[0] = (node){0};
    *at = (position){.item = solver->logic->items, .node_count = 1};
    store->fuel = FUEL;
    add_variables(store, solver->logic->start_variables);
    while (at->node || at->item->kind != DV_ITEM_END || at->read != script.length) {
        bool going = step(solver);
        while (!going && solver->choice_count && !solver->faulty && store->fuel >= 0)
            if ((going = retry(solver)) && --solver->hole.patience < 0)
                return UNLUCKY;
        if (solver->faulty)
            return FAULTY;
        if (--store->fuel < 0 || at->shape.nodes > limits.nodes || at->shape.height > limits.height)
            return OVERSIZED;
        if (!going)
            return solver->by_chance ? UNLUCKY : IMPOSSIBLE;
    }
    return DERIVED;
}
