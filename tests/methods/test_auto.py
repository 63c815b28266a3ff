import numpy as np
import pytest

import derivo

SUMS = "<e> ::= (<e>+<e>) | (<e>*<e>) | 2 | 3 | 7"


def sizes_of(problem, **settings):
    sizes = []
    result = derivo.evolve(
        problem, seed=1, callbacks=[lambda run: sizes.append(len(run.population))], **settings
    )
    return result, sizes


@pytest.mark.slow
@pytest.mark.parametrize(
    "problem", ["santa-fe", {"name": "parity", "bits": 5}, {"name": "multiplexer", "bits": 11}]
)
def test_it_solves(problem):
    result = derivo.evolve(problem, method="auto", seed=1)
    assert (result.stopped_by, result.best.fitness) == ("solved", 0)


@pytest.mark.parametrize(
    ("problem", "columns", "cases"),
    [
        ("santa-fe", set(), 0),
        ("parity", {"failures", "cases"}, 16),
        ({"name": "parity", "bits": 13}, {"failures", "cases"}, 2048),
        ({"name": "regression", "formula": "x^3", "points": 1000}, {"errors"}, 100),
    ],
)
def test_it_selects_on_what_the_problem_offers(problem, columns, cases):
    population = derivo.evolve(problem, method="auto", generations=2, seed=1).population
    assert (set(population.columns), population.errors.shape[1]) == (columns, cases)


def test_it_keeps_a_front_of_several_objectives():
    problem = {
        "name": "function",
        "function": lambda t: (t.count("a"), t.count("b")),
        "objectives": 2,
    }
    result = derivo.evolve(
        problem,
        grammar=f"<s> ::= {'<c>' * 9}\n<c> ::= a | b",
        method="auto",
        generations=9,
        population=60,
        seed=1,
    )
    assert sorted(each.objectives for each in result.front) == [(n, 9 - n) for n in range(10)]


def test_a_small_budget_gets_a_small_population():
    assert sizes_of(len, grammar=SUMS, method="auto", evaluations=400)[1][0] == 50


def test_a_method_that_stalls_starts_again_on_twice_the_population():
    method = {"name": "restarts", "base": "ge", "patience": 3, "doublings": 2}
    result, sizes = sizes_of(len, grammar=SUMS, method=method, population=10, generations=30)
    assert sizes == [10] * 4 + [20] * 4 + [40] * 22
    assert result.individuals == sum(sizes)


def test_noise_is_no_reason_to_start_again():
    rng, method = np.random.default_rng(1), {"name": "restarts", "patience": 2}
    assert set(
        sizes_of(
            lambda _: rng.random(), grammar=SUMS, method=method, population=10, generations=40
        )[1]
    ) == {10}


@pytest.mark.parametrize("name", ["tournament", "lexicase", "epsilon-lexicase"])
@pytest.mark.parametrize("problem", ["quartic", "multiplexer"])
def test_parsimony_picks_the_smallest_of_equals(name, problem):
    selection = {
        "name": name,
        "parsimony": True,
        **({"size": 1000} if name == "tournament" else {}),
    }
    run = derivo.Run(
        derivo.Setup.of(problem, selection=selection, population=80, columns="errors"), 1
    )
    for _ in range(9):
        run.step()
    population = run.population
    scores = population.scores if name == "tournament" else population.errors
    for chosen in run.context.choose(population, 100):
        equals = population.derivations.choice_nodes[(scores == scores[chosen]).all(axis=1)]
        assert population.derivations.choice_nodes[chosen] == equals.min()


def test_drift_lets_a_slightly_larger_equal_be_picked():
    selection = {"name": "lexicase", "parsimony": True, "drift": 12}
    run = derivo.Run(derivo.Setup.of("multiplexer", selection=selection, population=80), 1)
    for _ in range(9):
        run.step()
    population, surplus = run.population, set()
    errors, sizes = population.errors, population.derivations.choice_nodes
    for _ in range(10):
        for chosen in run.context.choose(population, 20):
            surplus.add(sizes[chosen] - sizes[(errors == errors[chosen]).all(axis=1)].min())
    assert 0 < max(surplus) < 12
