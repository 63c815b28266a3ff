import gc
import math
import os
import signal
import statistics
import time
import weakref

import attrs
import numpy as np
import pytest

import derivo
from derivo import FitnessError
from derivo.engine.noise import PROBES
from oracles import QUARTIC, trees_of

METHODS = pytest.mark.parametrize("method", ["ge", "cfg-gp"])
SMALL = {"population": 40, "generations": 6, "seed": 1, "stop_when_solved": False}


def evolve(problem="quartic", **settings):
    grammar = {"grammar": QUARTIC} if callable(problem) else {}
    return derivo.evolve(problem, **{**SMALL, **grammar, **settings})


def outcome(result):
    history = {name: column for name, column in result.history.items() if name != "evaluations"}
    return result.best.phenotype, history, list(result.population.derivations.phenotypes())


@METHODS
def test_the_defaults_solve_the_quartic(method):
    result = derivo.evolve("quartic", method=method, seed=1)
    assert (result.solved, result.stopped_by) == (True, "solved")
    assert result.generations == result.solved_at + 1
    x = np.linspace(-3, 3, 13)
    assert eval(result.best.phenotype, {"x": x}) == pytest.approx(x**4 + x**3 + x**2 + x)


@METHODS
def test_history_agrees_with_the_population(method):
    rows = []

    def check(run):
        valid = np.flatnonzero(run.population.derivations.valid)
        population = run.population.take(valid)
        trees, fitness = trees_of(population.derivations), population.fitness.tolist()
        row = {"best_fitness": min(fitness), "invalid": 40 - len(valid)}
        measures = {
            "fitness": fitness,
            "height": [tree.height() for tree in trees],
            "bushiness": [tree.bushiness() for tree in trees],
            "choice_nodes": [len(tree.choices()) for tree in trees],
        }
        for name, values in measures.items():
            row[f"mean_{name}"] = statistics.fmean(values)
            row[f"cv_{name}"] = statistics.pstdev(values) / statistics.fmean(values)
        del row["cv_choice_nodes"]
        rows.append({**row, "var_choice_nodes": statistics.pvariance(measures["choice_nodes"])})

    history = evolve(method=method, callbacks=[check], elite=0).history
    for name in rows[0]:
        assert history[name] == pytest.approx([row[name] for row in rows])
    assert history["generation"] == list(range(6))
    assert history["individuals"] == list(range(40, 241, 40))
    assert (sum(history["invalid"]) > 0) == (method == "ge")


def test_statistics_survive_huge_fitness():
    result = evolve(lambda text: 1e300 * len(text), generations=1)
    lengths = result.population.fitness / 1e300
    assert result.history["cv_fitness"] == pytest.approx([lengths.std() / lengths.mean()])


@METHODS
def test_the_seed_alone_decides_the_result(method, rng):
    x = rng.normal(size=(2, 3000))
    problem = {"name": "regression", "data": {"a": x[0], "b": x[1], "y": x[0] * np.sin(x[1])}}
    plain = evolve(problem, method=method, threads=1)
    uncached = evolve(problem, method=method, threads=3, cache=False)
    assert outcome(plain) == outcome(uncached) != outcome(evolve(problem, method=method, seed=2))
    assert plain.evaluations < uncached.evaluations


def test_each_phenotype_has_its_own_stream_whatever_the_threads():
    @attrs.frozen
    class Noisy:
        def prepare(self, grammar, rng):
            def evaluate(phenotypes, seed):
                time.sleep(0.0001 * len(phenotypes))
                return [np.random.default_rng(seed + at).random() for at in range(len(phenotypes))]

            return derivo.Objective(evaluate, threaded=True)

    alone, shared = (evolve(Noisy(), grammar=QUARTIC, threads=count) for count in (1, 4))
    assert outcome(alone) == outcome(shared)
    assert len(set(alone.population.fitness)) == 40


@METHODS
def test_a_population_of_several_batches_keeps_each_fitness_with_its_owner(method):
    problem = {"name": "function", "function": len, "deterministic": True}
    result = evolve(problem, grammar=QUARTIC, method=method, population=9001, generations=3)
    population = result.population
    lengths = [len(text) or math.inf for text in population.derivations.phenotypes()]
    assert population.fitness.tolist() == lengths
    assert result.individuals == 27_003


def test_the_cache_stays_right_when_it_overflows():
    problem = {"name": "function", "function": lambda text: int(text) % 97, "deterministic": True}

    def check(run):
        texts = run.population.derivations.phenotypes()
        assert run.population.fitness.tolist() == [int(text) % 97 for text in texts]

    operator = {"name": "subtree-mutation", "probability": 0.7}
    settings = {"population": 3, "generations": 1500, "operators": [operator], "elite": 0}
    result = evolve(problem, grammar="<n> ::= <0..400>", callbacks=[check], **settings)
    assert 401 < result.evaluations < 3000


def test_a_function_is_not_assumed_to_be_deterministic():
    calls = []
    result = evolve(lambda text: calls.append(text) or 1.0)
    assert len(calls) == result.evaluations == result.individuals + PROBES == 240 + PROBES


def test_maximising_mirrors_minimising():
    high, low = evolve(len, maximise=True), evolve(lambda text: -len(text))
    assert (high.best.phenotype, high.best.fitness) == (low.best.phenotype, -low.best.fitness)
    assert high.history["mean_fitness"] == [-mean for mean in low.history["mean_fitness"]]
    reached = evolve(len, maximise=True, goal=150, generations=50, stop_when_solved=True)
    assert reached.history["best_fitness"][-2] < 150 <= reached.best.fitness


@pytest.mark.parametrize("maximise", [False, True])
@pytest.mark.parametrize("bad", [math.nan, math.inf, -math.inf, 10**400])
def test_fitness_that_is_not_finite_ranks_worst(bad, maximise):
    result = evolve(lambda text: bad if "x" in text else 1.0, maximise=maximise)
    assert result.best.fitness == 1
    assert result.history["mean_fitness"][-1] == 1


def test_a_run_with_no_valid_individual():
    initialiser = {"name": "random-codons", "length": 1}
    result = evolve(method="ge", initialiser=initialiser, operators=[])
    assert (result.best, result.solved, result.evaluations) == (None, False, 0)
    assert result.history["invalid"] == [40] * 6


@pytest.mark.parametrize("replacement", ["generational", {"name": "steady-state", "step": 7}])
def test_a_budget_of_individuals_is_met_exactly(replacement):
    result = evolve(len, generations=None, individuals=215, replacement=replacement, confirm=False)
    assert (result.individuals, result.evaluations, result.stopped_by) == (215, 215, "individuals")
    assert len(result.population) == 40


def test_a_time_limit_ends_a_generation_midway():
    result = evolve(lambda text: time.sleep(0.01) or len(text), population=5000, seconds=0.05)
    assert result.stopped_by == "seconds"
    assert 0 < result.evaluations < 5000
    assert result.best.fitness == len(result.best.phenotype)


def test_ctrl_c_keeps_the_best_so_far():
    seen = []

    def fitness(text):
        seen.append(len(text))
        if len(seen) == 100:
            os.kill(os.getpid(), signal.SIGINT)
        return -len(text)

    with pytest.raises(KeyboardInterrupt, match="best so far") as caught:
        evolve(fitness)
    result = caught.value.result
    assert (result.stopped_by, result.generations) == ("interrupt", 2)
    assert result.best.fitness <= -max(seen[:80])


def test_stepping_gives_the_same_run_and_callbacks_can_stop_it():
    settings = {key: value for key, value in SMALL.items() if key != "seed"}
    run = derivo.Run(derivo.Setup.of("quartic", **settings), seed=1)
    assert [row["best_fitness"] for row in run] == evolve().history["best_fitness"]
    stopped = evolve(callbacks=[lambda run: run.generations == 3 and run.stop("enough")])
    assert (stopped.generations, stopped.stopped_by) == (3, "enough")


@METHODS
def test_a_run_starts_from_given_trees(method):
    solution = derivo.evolve("quartic", seed=1).population
    given = solution.derivations.take(np.array([solution.costs.argmin()]))
    result = derivo.Run(derivo.Setup.of("quartic", method=method), 2, initial=given).finish()
    assert (result.solved_at, len(result.population)) == (0, 500)


def test_a_tree_that_a_new_grammar_makes_too_large_loses_its_fitness():
    rules = "<s> ::= <a> | <a><a><a>\n<a> ::= x"
    run = derivo.Run(derivo.Setup.of(len, grammar=rules, population=20, max_nodes=2), seed=1)
    run.step()
    before = run.population.fitness
    run.change_grammar(derivo.Grammar.from_text(rules + " | y"))
    assert set(before) == {1, 3}
    assert run.population.fitness.tolist() == np.where(before == 3, math.inf, 1).tolist()


@METHODS
def test_elites_keep_the_best(method):
    best = evolve(method=method, generations=30, selection={"size": 1}, elite=1).history[
        "best_fitness"
    ]
    assert best == sorted(best, reverse=True)


def test_exclusive_operators_share_the_parents_out():
    def marking(bit, probability):
        return derivo.Mutation(lambda genome, rng: [genome[0] | bit], probability)

    def shares(exclusive):
        result = evolve(
            float,
            grammar="<n> ::= 0 | 1 | 2 | 3",
            operators=[marking(1, 0.5), marking(2, 0.3)],
            initialiser=Zeros(),
            exclusive=exclusive,
            population=8000,
            generations=2,
            elite=0,
        )
        return np.bincount(result.population.fitness.astype(int), minlength=4) / 8000

    class Zeros:
        def create(self, count, context, rng):
            return derivo.Rows.of([[0]] * count, 1)

    assert shares(False) == pytest.approx([0.35, 0.35, 0.15, 0.15], abs=0.025)
    assert shares(True) == pytest.approx([0.2, 0.5, 0.3, 0], abs=0.025)


def test_tree_operators_work_on_codons_and_leave_other_genomes_alone():
    operators = [{"name": "subtree-crossover", "probability": 0.5}]
    run = derivo.Run(derivo.Setup.of("quartic", method="ge", operators=operators, elite=0), seed=1)
    run.step()
    before = {tuple(genome) for genome in run.population.genomes}
    run.step()
    assert run.population.derivations.valid.all()
    assert 0.4 < statistics.fmean(tuple(each) in before for each in run.population.genomes) < 0.8


@pytest.mark.parametrize("error", [ZeroDivisionError, StopIteration])
def test_an_exception_in_the_function_shows_its_phenotype(error):
    def fitness(text):
        if text == "1.0":
            raise error
        return 0

    with pytest.raises(FitnessError, match=error.__name__) as caught:
        evolve(fitness)
    assert caught.value.phenotype == "1.0"
    assert isinstance(caught.value.__cause__, error)


@pytest.mark.parametrize("returned", [None, "1.5"])
def test_a_function_must_return_a_number(returned):
    with pytest.raises(FitnessError, match="not a number"):
        evolve(lambda text: returned)


def test_a_batch_function_gives_the_same_run():
    sizes = []

    def lengths(texts):
        sizes.append(len(texts))
        return np.array([len(text) for text in texts])

    batched = evolve({"name": "function", "function": lengths, "batch": True}, grammar=QUARTIC)
    assert outcome(batched) == outcome(evolve(len))
    assert sizes == [40] * 6 + [PROBES]


@pytest.mark.parametrize(
    "budget",
    [
        {"generations": 300, "stop_when_solved": False},
        {"generations": 300},
        {"individuals": 3011, "stop_when_solved": False},
        {"evaluations": 1500, "stop_when_solved": False},
        {"evaluations": 10**6, "goal": -1, "max_nodes": 9},
    ],
    ids=["generations", "goal", "individuals", "evaluations", "converged"],
)
@pytest.mark.parametrize("method", ["ge", "cfg-gp", "es"])
def test_generations_that_pass_in_c_end_as_those_made_one_by_one(method, budget):
    size = {} if method == "es" else {"population": 30}
    setup = derivo.Setup.of("quartic", method=method, **size, **budget)
    stepped, whole, steps = derivo.Run(setup, 3), derivo.Run(setup, 3), 0
    while whole.stopped_by is None:
        whole.step(seconds=math.inf)
        steps += 1
    rows = len(list(stepped))
    np.testing.assert_equal(dict(whole.history), dict(stepped.history))
    for name in ("stopped_by", "solved_at", "generations", "individuals", "evaluations"):
        assert getattr(whole, name) == getattr(stepped, name)
    assert whole.best.phenotype == stepped.best.phenotype
    assert steps < rows or rows < 20 or whole.stopped_by == "converged"


@pytest.mark.parametrize("method", ["ge", "cfg-gp", "islands", "auto", "map-elites"])
def test_a_run_frees_its_memory_without_the_collector_of_cycles(method):
    gc.disable()
    try:
        run = derivo.Run(derivo.Setup.of("quartic", method=method, generations=3, goal=-1), 1)
        run.finish()
        cache = weakref.ref(run.context.cache)
        del run
        assert cache() is None
    finally:
        gc.enable()
