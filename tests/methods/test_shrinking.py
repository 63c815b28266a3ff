import numpy as np
import pytest

import derivo

SUMS = "<e> ::= (<e>+<e>) | (<e>*<e>) | 0 | 1 | <2..9>"


def both(problem, **settings):
    return (derivo.evolve(problem, seed=1, observers=each, **settings) for each in ([], ["shrink"]))


@pytest.mark.parametrize("method", ["cfg-gp", "ge", "dsge", "islands", "stages", "map-elites"])
def test_the_winner_shrinks_and_keeps_its_value(method):
    def fitness(text):
        return abs(eval(text) - 2027)

    initialiser = {"name": "full", "max_height": 7}
    plain, shrunk = both(
        fitness, grammar=SUMS, method=method, initialiser=initialiser, generations=8, population=60
    )
    assert shrunk.history == plain.history
    assert fitness(shrunk.best.phenotype) == shrunk.best.fitness <= plain.best.fitness
    assert len(shrunk.best.derivation) < len(plain.best.derivation)


def test_dead_code_goes_entirely():
    initialiser = {"name": "seeded", "programs": "((0*(3+(4*5)))+((7*1)*((0+1)+(9*0))))"}
    settings = {"grammar": SUMS, "initialiser": initialiser, "population": 1, "generations": 1}
    _, shrunk = both(lambda text: abs(eval(text) - 7), **settings)
    assert shrunk.best.phenotype == "7"


def test_it_keeps_to_the_budget_and_to_all_the_cases():
    selection = {"name": "lexicase", "sample": 0.3}
    _, shrunk = both({"name": "multiplexer", "bits": 6}, selection=selection, evaluations=40_000)
    assert (shrunk.best.fitness, shrunk.evaluations <= 40_000) == (0, True)
    for case in range(64):
        bits = [bool(case >> bit & 1) for bit in range(6)]
        names = dict(zip(["a0", "a1", "d0", "d1", "d2", "d3"], bits, strict=True))
        assert eval(shrunk.best.phenotype, names) == bits[2 + case % 4]


def test_a_noisy_winner_is_left_alone():
    def run(observers):
        rng = np.random.default_rng(1)
        settings = {"grammar": SUMS, "generations": 3, "observers": observers, "seed": 1}
        return derivo.evolve(lambda text: rng.normal() - len(text) % 7, **settings)

    assert run(["shrink"]).evaluations == run([]).evaluations
