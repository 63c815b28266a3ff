"""Any shape of search, under the run's budgets."""

import itertools
from functools import partial

import attrs
import numpy as np
import pytest

import derivo
from derivo import Objective, PluginError, Population, Rows, Run, Setup
from derivo.protocols import kernel_of
from derivo.registry import resolve
from derivo.testing import Nonconforming, SymbolCounts, check_algorithm, check_selection
from oracles import general_methods

SUMS = "<e> ::= (<e>+<e>) | (<e>*<e>) | 2 | 3 | 7"
METHODS = general_methods()


def distance(text):
    return abs(eval(text) - 2027)


def evolve(problem=distance, **settings):
    grammar = {"grammar": SUMS, "max_nodes": 60} if problem is distance else {}
    return derivo.evolve(problem, **{"seed": 1, "stop_when_solved": False, **grammar, **settings})


def algorithm(search):
    return type("Mine", (), {"start": lambda self, context, rng: search(context)})()


class Greedy:
    """Asks for 70 mutants of its best, whatever the budget."""

    def __init__(self, context):
        self.context, self.population = context, None

    def ask(self, most):
        if self.population is None:
            return self.context.create(70)
        return self.context.vary(self.population.take([self.population.costs.argmin()] * 70))

    def tell(self, scored):
        self.population = scored


@pytest.mark.parametrize("deterministic", [False, True])
@pytest.mark.parametrize("method", METHODS)
def test_a_budget_of_evaluations_is_spent_exactly(method, deterministic):
    calls = []
    problem = {
        "name": "function",
        "function": lambda text: calls.append(0) or distance(text),
        "deterministic": deterministic,
    }
    result = evolve(problem, grammar=SUMS, method=method, population=30, evaluations=211)
    assert (len(calls), result.evaluations, result.stopped_by) == (211, 211, "evaluations")
    assert result.best.fitness == distance(result.best.phenotype)


@pytest.mark.parametrize("method", ["ge", "cfg-gp", "es"])
def test_compiled_steps_stop_where_python_would(method):
    @attrs.frozen
    class Plain:
        def prepare(self, grammar, rng):
            objective = resolve("problem", "santa-fe").prepare(grammar, rng)
            return attrs.evolve(objective, evaluate=lambda *given: objective.evaluate(*given))

    grammar = Setup.of("santa-fe").grammar
    compiled, plain = (
        evolve(each, grammar=grammar, method=method, evaluations=1777)
        for each in ("santa-fe", Plain())
    )
    assert compiled.evaluations == plain.evaluations == 1777
    assert (compiled.history, compiled.best.phenotype) == (plain.history, plain.best.phenotype)


@pytest.mark.parametrize("replacement", ["generational", {"name": "steady-state", "step": 7}])
@pytest.mark.parametrize("method", ["ge", "cfg-gp", "dsge"])
@pytest.mark.parametrize("exclusive", [False, True])
def test_a_component_gives_the_same_run_without_its_kernel(method, replacement, exclusive):
    def in_python(component, step):
        twin = type("Twin", (type(component),), {step: getattr(type(component), step)})
        return twin(**attrs.asdict(component, recurse=False))

    setup = Setup.of(
        "quartic", method=method, replacement=replacement, population=41, generations=9
    )
    if exclusive:
        shares = tuple(attrs.evolve(each, probability=0.4) for each in setup.operators)
        setup = attrs.evolve(setup, operators=shares, exclusive=True)
    expected = Run(setup, 1).finish().history
    for changes in (
        {"selection": in_python(setup.selection, "select")},
        {"replacement": in_python(setup.replacement, "survivors")},
        {"operators": (setup.operators[0], in_python(setup.operators[1], "apply"))},
    ):
        assert Run(attrs.evolve(setup, **changes), 1).finish().history == expected
    assert kernel_of(in_python(setup.selection, "select"), "select", setup.context()) is None


@pytest.mark.parametrize("deterministic", [False, True])
@pytest.mark.parametrize("settings", [{}, {"method": "ge"}, {"method": "es"}])
def test_a_function_meets_the_same_run_whether_or_not_the_search_stays_in_c(
    settings, deterministic
):
    @attrs.frozen
    class Recorded:
        calls: list

        def prepare(self, grammar, rng):
            def evaluate(phenotypes, seed):
                told = phenotypes.request.generation
                self.calls.extend((told, seed + at, text) for at, text in enumerate(phenotypes))
                return list(map(distance, phenotypes))

            return Objective(evaluate, deterministic=deterministic)

    def outcome(columns):
        limits = {"grammar": SUMS, "max_nodes": 60, "population": 4, "evaluations": 150}
        result = evolve(problem := Recorded([]), **settings, **limits, columns=columns)
        calls = (
            [(told, text) for told, _, text in problem.calls] if deterministic else problem.calls
        )
        return calls, result.history, result.best.phenotype, result.individuals

    assert outcome([]) == outcome(["age"])  # which only Python keeps


def test_a_function_that_stops_its_run_ends_it_with_that_generation():
    calls = itertools.count(1)

    def stopping(text):
        if next(calls) == 255:
            run.stop()
        return distance(text)

    run = Run(Setup.of(stopping, grammar=SUMS, population=10, max_nodes=60), 1)
    assert (run.finish().stopped_by, run.generations) == ("callback", 26)


def test_a_converged_run_ends():
    result = evolve("quartic", operators=[], evaluations=10**6, population=50)
    assert (result.stopped_by, result.evaluations) == ("converged", 50)


@pytest.mark.parametrize("budget", ["individuals", "evaluations"])
def test_a_strangers_search_cannot_pass_a_budget(budget):
    result = evolve(algorithm=algorithm(Greedy), population=70, **{budget: 333})
    assert (getattr(result, budget), result.stopped_by) == (333, budget)


def test_a_search_whose_generation_never_ends_still_runs_out_of_time():
    endless = type("Endless", (Greedy,), {"generation_ended": False})
    assert evolve(algorithm=algorithm(endless), seconds=0.05).stopped_by == "seconds"


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"ask": lambda self, most: ["2"]}, "ask returned a list"),
        ({"tell": lambda self, scored: None}, "has no population"),
        ({"tell": None}, "ask and tell"),
    ],
)
def test_a_search_that_breaks_the_protocol_is_named(members, message):
    with pytest.raises(PluginError, match=f"'Mine' is at fault.*{message}"):
        evolve(algorithm=algorithm(type("Broken", (Greedy,), members)))


def test_the_check_finds_state_that_is_not_remembered():
    class Counting(Greedy):
        asked = 0

        def ask(self, most):
            self.asked += 1
            return super().ask(most).part(0, 70 - self.asked)

    with pytest.raises(Nonconforming, match="after a checkpoint"):
        check_algorithm(algorithm(Counting))
    check_algorithm(algorithm(type("Sound", (Counting,), {"remembers": ("asked",)})))


def test_a_selection_keeps_state_that_resumes():
    class Rotating:
        remembers = ("turn",)

        def __init__(self):
            self.turn = 0

        def select(self, fitness, count, rng):
            self.turn += 1
            return rng.choice(np.argsort(fitness)[: 1 + self.turn % 9], count)

    check_selection(type("Mine", (), {"start": lambda self, context, rng: Rotating()})())


@pytest.mark.parametrize("base", ["cfg-gp", "ge", "dsge", "logenpro"])
@pytest.mark.parametrize(
    ("parents", "offspring", "comma"), [(1, 4, False), (5, 2, False), (3, 10, True)]
)
def test_a_strategy_keeps_the_best_and_prefers_the_young(base, parents, offspring, comma):
    seen = []
    method = {
        "name": "es",
        "parents": parents,
        "offspring": offspring,
        "comma": comma,
        "base": base,
    }
    result = evolve(
        SymbolCounts(),
        method=method,
        generations=30,
        columns=["offspring", "id"],
        callbacks=[lambda run: seen.append((run.population, run.offspring))],
    )
    assert result.individuals == parents + 29 * offspring
    for (before, _), (after, young) in itertools.pairwise(seen):
        rivals = young if comma else derivo.Population.join([before, young])
        ranked = sorted(zip(rivals.costs, -rivals.columns["id"], strict=True))[:parents]
        assert sorted(zip(after.costs, -after.columns["id"], strict=True)) == ranked


def test_a_small_step_in_place_drops_the_worst_and_then_the_oldest():
    seen = []
    replacement = {"name": "steady-state", "step": 2}
    evolve(
        SymbolCounts(),
        replacement=replacement,
        population=200,
        generations=6,
        columns=["offspring", "id"],
        callbacks=[lambda run: seen.append((run.population, run.offspring))],
    )
    for (before, _), (after, young) in itertools.pairwise(seen):
        rivals = derivo.Population.join([before, young])
        kept = np.sort(np.lexsort((-rivals.columns["id"], rivals.costs))[:200])
        assert after.columns["id"].tolist() == rivals.columns["id"][kept].tolist()
        assert not after.genomes.differences(rivals.genomes.take(kept)).size


@pytest.mark.parametrize("exclusive", [False, True])
def test_lineage_names_the_true_parents_and_operators(exclusive):
    met = {}

    def check(run):
        young, population = run.offspring, run.population
        for child in map(young.__getitem__, range(len(young))):
            first, second = child.columns["parents"]
            parents = [met[each][0] for each in (first, second) if each >= 0]
            assert bool(parents) == (run.generations > 1)
            assert (second >= 0) == ("crossover" in child.columns["operator"])
            if parents:
                assert child.columns["parent_cost"] == min(each.fitness for each in parents)
                assert child.columns["operator"] or child.phenotype == parents[0].phenotype
            met[int(child.columns["id"])] = child, run.generations
        ages = [run.generations - met[each][1] for each in population.columns["id"]]
        assert population.columns["age"].tolist() == ages

    operators = [
        {"name": f"subtree-{kind}", "probability": 0.4} for kind in ("crossover", "mutation")
    ]
    evolve(
        columns=["offspring", "age"],
        callbacks=[check],
        population=31,
        generations=6,
        elite=5,
        operators=operators,
        exclusive=exclusive,
    )
    assert len({str(child.columns["operator"]) for child, _ in met.values()}) == 4 - exclusive


@pytest.mark.parametrize("exclusive", [False, True])
def test_an_operator_sees_its_parents_scores(exclusive):
    x, calls = np.arange(-10, 10) / 10, []

    class Looking:
        needs, genome, probability = ("errors", "outputs"), derivo.DERIVATION, 0.7

        def apply(self, genomes, context, rng):
            outputs = np.array([eval(text, {"x": x}) + 0 * x for text in genomes.phenotypes()])
            errors = abs(outputs - (x**4 + x**3 + x**2 + x))
            assert context.parents.columns["outputs"] == pytest.approx(outputs)
            assert context.parents.errors == pytest.approx(errors)
            assert context.parents.fitness == pytest.approx((errors**2).sum(axis=1))
            calls.append(len(genomes))
            return genomes

    evolve(
        "quartic",
        method="ge",
        operators=[Looking()],
        population=20,
        generations=4,
        exclusive=exclusive,
    )
    assert len(calls) == 3


def test_local_search_is_inside_the_budget():
    calls = []

    class Climb:
        def apply(self, genomes, context, rng):
            tried = context.score(
                resolve("operator", "subtree-mutation").apply(genomes, context, rng)
            )
            better = np.flatnonzero(tried.costs < context.parents.costs)
            return genomes.replace(better, tried.genomes.take(better))

    result = evolve(
        lambda text: calls.append(distance(text)) or calls[-1],
        grammar=SUMS,
        operators=[Climb()],
        population=20,
        evaluations=207,
    )
    assert (len(calls), result.individuals, result.best.fitness) == (207, 101, min(calls))


@attrs.frozen
class Moving:
    """The wanted length grows with the generation."""

    def prepare(self, grammar, rng):
        def evaluate(phenotypes, seed):
            return [abs(len(text) - 8 * phenotypes.request.generation - 3) for text in phenotypes]

        return Objective(evaluate, deterministic=True, changes=True)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"method": "es"},
        {"method": "islands"},
        {"method": "stages"},
        {"method": "map-elites"},
        {"replacement": "steady-state"},
        {"algorithm": algorithm(Greedy)},
    ],
)
def test_under_a_fitness_that_changes_no_score_is_stale(settings):
    def check(run):
        population, wanted = run.population, 8 * (run.generations - 1) + 3
        texts = population.derivations.phenotypes()
        assert population.costs.tolist() == [abs(len(t) - wanted) if t else np.inf for t in texts]
        assert run.best.fitness == abs(len(run.best.phenotype) - wanted) <= population.costs.min()

    evolve(Moving(), grammar=SUMS, generations=8, population=30, callbacks=[check], **settings)


@pytest.mark.parametrize("replacement", ["generational", "steady-state"])
def test_a_sample_of_the_cases_is_all_that_is_evaluated(replacement):
    asked = []

    @attrs.frozen
    class Spied:
        def prepare(self, grammar, rng):
            objective = resolve("problem", "multiplexer").prepare(grammar, rng)

            def by_case(phenotypes, seed):
                asked.append(len(phenotypes.request.cases))
                return objective.evaluate_cases(phenotypes, seed)

            return attrs.evolve(objective, evaluate_cases=by_case)

    def wrong(text, cases):
        names = ["a0", "a1", "d0", "d1", "d2", "d3"]
        rows = ({name: bool(case >> bit & 1) for bit, name in enumerate(names)} for case in cases)
        return [eval(text, row) != row[f"d{row['a0'] + 2 * row['a1']}"] for row in rows]

    def check(run):
        texts = run.population.derivations.phenotypes()
        assert run.population.errors[:5].tolist() == [
            wrong(texts[n], run.context.cases) for n in range(5)
        ]
        assert run.best.fitness == sum(wrong(run.best.phenotype, range(64)))

    selection, grammar = {"name": "lexicase", "sample": 0.25}, Setup.of("multiplexer").grammar
    setup = Setup.of(
        Spied(), grammar=grammar, selection=selection, replacement=replacement, population=200
    )
    saved = []
    result = Run(setup, 1, callbacks=[check, lambda run: saved.append(run.checkpoint())]).finish()
    assert (result.solved, result.best.fitness, set(asked)) == (True, 0, {16})
    assert Run(setup, 1, checkpoint=saved[2]).finish().history == result.history


def test_errors_stay_errors_under_a_maximised_fitness_with_a_penalty():
    def scored(sign, text):
        errors = [float(text.count(symbol) != 2) for symbol in "xy+-*("]
        return {"fitness": sign * (sum(errors) + 0.3 * len(text)), "errors": errors}

    def final(sign, seed):
        problem = {"name": "function", "function": partial(scored, sign), "cases": 6}
        settings = {"grammar": SymbolCounts().default_grammar(), "selection": "lexicase"}
        run = evolve(problem, maximise=sign < 0, generations=4, seed=seed, **settings)
        return run.population.errors.tolist()

    for seed in range(4):
        assert final(-1, seed) == final(1, seed)


def test_cases_that_may_be_scores_get_a_warning():
    def hits(text):
        each = [text.count(symbol) for symbol in "xy+-"]
        return sum(each) - 0.2 * len(text), each

    problem = {"name": "function", "function": hits, "cases": 4, "maximise": True}
    with pytest.warns(UserWarning, match="If they are scores, negate them"):
        evolve(
            problem, grammar=SymbolCounts().default_grammar(), selection="lexicase", generations=2
        )


def test_the_parents_of_a_strategy_win_over_a_shared_population():
    assert Setup.of("quartic", method={"name": "es", "parents": 2}, population=90).population == 2
    assert Setup.of("quartic", method="es", population=9).population == 9


@pytest.mark.parametrize("where", ["run", "problem", "explicit", "errors"])
def test_lexicase_climbs_a_fitness_that_is_maximised(where):
    def hits(text):
        each = [float(a == b) for a, b in zip(text, "hello", strict=True)]
        return {"explicit": (sum(each), each), "errors": (sum(each), 1 - np.array(each))}.get(
            where, each
        )

    problem = {"name": "function", "function": hits, "cases": 5, "maximise": where != "run"}
    grammar = f"<s> ::= <c><c><c><c><c>\n<c> ::= {'|'.join('abcdefghijklmno')}"
    result = evolve(
        problem,
        grammar=grammar,
        maximise=True,
        selection="lexicase",
        population=100,
        generations=20,
    )
    assert result.best.phenotype == "hello"
    assert result.history["mean_fitness"][-1] > 3.5


def test_writing_into_the_costs_changes_no_result():
    class Careless:
        def select(self, fitness, count, rng):
            fitness *= -1
            return np.zeros(count, int)

    result = evolve(selection=Careless(), population=10, generations=3)
    assert result.population.costs.min() == result.best.fitness == distance(result.best.phenotype)
    with pytest.raises(ValueError, match="read-only"):
        result.population.costs[0] = 0


def noisy(rng, spread=10):
    return lambda text: distance(text) / 100 + rng.normal(0, spread)


@pytest.mark.parametrize("budget", [{"generations": 30}, {"evaluations": 15_000}])
def test_a_noisy_winner_is_chosen_and_scored_afresh(budget, rng):
    settings = {"grammar": SUMS, "max_nodes": 30, **budget}
    lucky, fair = (evolve(noisy(rng), confirm=confirm, **settings) for confirm in (False, True))
    assert lucky.best.fitness < -25
    assert fair.best.fitness == pytest.approx(distance(fair.best.phenotype) / 100, abs=3.5)
    assert distance(fair.best.phenotype) < 300
    assert fair.evaluations <= budget.get("evaluations", 1.15 * lucky.evaluations)


def test_luck_solves_nothing(rng):
    result = evolve(noisy(rng), grammar=SUMS, goal=-15, stop_when_solved=True, generations=10)
    assert (result.solved, result.stopped_by) == (False, "generations")


def test_the_test_fitness_follows_the_best_and_steers_nothing():
    @attrs.frozen
    class Tested:
        def prepare(self, grammar, rng):
            plain = SymbolCounts().prepare(grammar, rng)
            return attrs.evolve(plain, test=lambda texts, seed: [len(text) for text in texts])

    lengths, grammar = [], SymbolCounts().default_grammar()
    result = evolve(
        Tested(),
        grammar=grammar,
        generations=9,
        population=20,
        callbacks=[lambda run: lengths.append(len(run.best.phenotype))],
    )
    assert result.history.pop("test_fitness") == lengths
    assert result.best.test_fitness == lengths[-1]
    assert result.history == evolve(SymbolCounts(), generations=9, population=20).history


@pytest.mark.parametrize(("truth", "solved"), [(10, 0), (-20, 20)])
def test_trying_again_and_again_does_not_make_noise_reach_the_goal(truth, solved, rng):
    settings = {"grammar": SUMS, "goal": 0, "population": 50, "generations": 15, "max_nodes": 40}
    results = [
        derivo.evolve(lambda _: rng.normal(truth, 20), seed=n, **settings) for n in range(20)
    ]
    assert sum(each.solved for each in results) == solved
    assert np.mean([each.best.fitness for each in results]) == pytest.approx(truth, abs=4)


def test_a_run_that_waits_for_scores_survives_a_step_and_is_saved_in_a_callback():
    def finished(run):
        while not run.stopped_by:
            run.tell(list(map(distance, run.ask())))
        return run.result().history

    setup, saved = Setup.of("external", grammar=SUMS, population=20, generations=6), []
    run = Run(setup, 1, callbacks=[lambda run: saved.append(run.checkpoint())])
    run.ask()
    for mistake, cause in ((run.step, "waits for scores"), (run.checkpoint, "callbacks")):
        with pytest.raises(derivo.SettingError, match=cause):
            mistake()
    assert finished(run) == finished(Run(setup, 1, checkpoint=saved[2]))


def test_a_column_that_was_not_asked_for_is_explained():
    with pytest.raises(KeyError, match="must list it in `needs`"):
        evolve(callbacks=[lambda run: run.population.columns["age"]])


def test_a_selection_need_not_go_by_cost():
    blind = {"name": "tournament", "size": 1}
    check_selection(blind, by_cost=False)
    with pytest.raises(Nonconforming, match="by_cost=False"):
        check_selection(blind)


def test_the_summary_tells_of_runs_that_converged(cli):
    options = "--set=operators=[]", "--set=evaluations=100000", "--set=population=20", "--seed=1"
    assert "1 run(s) of cfg-gp converged" in cli("run", "--problem=quartic", *options).output


@pytest.mark.parametrize("method", ["ge", "cfg-gp", "es"])
def test_a_budget_of_evaluations_pays_for_no_program_twice(method):
    met = []

    def length(text):
        met.append(text)
        return abs(len(text) - 9)

    problem = {"name": "function", "function": length, "deterministic": True}
    grammar = "<e> ::= (<e>+<e>) | (<e>*<e>) | x | y"
    result = evolve(problem, grammar=grammar, method=method, population=10, evaluations=1500)
    assert result.evaluations == len(met) == len(set(met)) > 500


class OwnCodons:
    population = None

    def start(self, context, rng):
        self.context, self.rng = context, rng
        return self

    def ask(self, most):
        if self.population is None:
            return self.context.create(5)
        return Rows.of(self.rng.integers(256, size=(5, 50)))

    def tell(self, scored):
        self.population = Population.join(filter(None, [self.population, scored]))


def test_an_algorithm_may_make_genomes_of_its_own():
    assert (
        len(evolve("quartic", method="ge", algorithm=OwnCodons(), generations=3).population) == 15
    )
    with pytest.raises(PluginError, match=r"algorithm 'OwnCodons' .* no genomes of the kind"):
        evolve("quartic", algorithm=OwnCodons(), generations=3)
