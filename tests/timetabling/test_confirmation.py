import numpy as np
import pytest

import derivo
from derivo.engine import race
from derivo_plugins.timetabling import Timetabling, construct, generate_instance

INSTANCE = generate_instance(40, slots=16)
ALPHA = 10_000


def true_fitness(heuristic):
    builds = [construct(INSTANCE, heuristic, seed=seed) for seed in range(1000, 1100)]
    return np.mean([each.penalty + ALPHA * len(each.unplaced) for each in builds])


def test_the_reported_fitness_is_what_fresh_builds_give():
    def results(**problem):
        problem = Timetabling(instance=INSTANCE, alpha=ALPHA, **problem)
        settings = {"method": "gphh", "population": 40, "generations": 10, "threads": 1}
        return [derivo.evolve(problem, seed=seed, **settings) for seed in range(3)]

    def flattery(results):
        return np.mean([true_fitness(r.best.phenotype) / r.best.fitness for r in results])

    confirmed = results()
    assert all(r.best.fitness == r.best_cost == r.details["fresh_fitness"] for r in confirmed)
    assert flattery(confirmed) == pytest.approx(1, abs=0.02)
    assert flattery(results(confirm=False)) > 1.04


def test_several_instances_are_confirmed_together():
    problem = Timetabling(instance=[INSTANCE, generate_instance(30, seed=1)])
    result = derivo.evolve(problem, method="ge", population=20, generations=2, seed=1)
    each = [one["fresh_fitness"] / one["students"] for one in result.details["instances"]]
    assert result.best.fitness == pytest.approx(np.mean(each))


def test_a_race_sees_through_noise_within_its_budget(rng):
    spent = []

    def measure(texts, seeds):
        spent.append(len(texts) * len(seeds))
        return np.array([float(text) + rng.normal(0, 3, len(seeds)).mean() for text in texts])

    texts = ["5", "5", *map(str, range(20, 0, -1))]
    assert texts[race(texts, measure, 1000, rng)] == "1"
    assert sum(spent) <= 1000
    assert race(texts, measure, 0, rng) == 0  # only "5" and "20" enter
    assert race(["7", "7"], measure, 100, rng) == 0
