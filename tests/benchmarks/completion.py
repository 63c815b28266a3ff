"""Ways to keep GE searching on a C-like grammar, and what completion does to the ant.

    python tests/benchmarks/completion.py

A cell is the mean best fitness of 10 runs, and the invalid share of their last generation.
"""

import sys
from pathlib import Path

import numpy as np

import derivo

sys.path.insert(0, str(Path(__file__).parents[1]))
from grammar.corpus import C_LIKE, distance_from_a_sum

METHODS = ("ge", "pi-ge", "pge")


class KeepingParents:
    """Applies operators, and puts the parent in the place of an invalid child."""

    def __init__(self, operators):
        self.operators = operators

    def apply(self, genomes, context, rng):
        children, places = genomes, np.arange(len(genomes))
        for operator in self.operators:
            children = operator.apply(children, context, rng)
        return genomes.take(places + len(places) * context.decode(children).valid, children)


def cell(problem, generations=30, **settings):
    setup = derivo.Setup.of(problem, generations=generations, threads=1, **settings)
    results = [derivo.Run(setup, 1, run).finish() for run in range(10)]
    invalid = np.mean([~each.population.derivations.valid for each in results])
    return f"{np.mean([each.best.fitness for each in results]):.1f} ({invalid:.0%})"


def cells(name):
    classical, c_like = {"name": name, "complete": False}, {"grammar": C_LIKE}
    crossover, mutation = derivo.Setup.of("quartic", method=name).operators
    untrimmed = [{"name": "one-point-crossover", "within_used": True}, mutation]
    for settings in (
        {"method": classical},
        {"method": {**classical, "tail": 10}, "operators": untrimmed},
        {"method": classical, "operators": [KeepingParents([crossover, mutation])]},
        {"method": name},
    ):
        yield cell(distance_from_a_sum, **c_like, **settings)
    yield cell("santa-fe", 100, method=name)
    yield cell("santa-fe", 100, method={"name": name, "complete": True})


if __name__ == "__main__":
    print("| Method | Classical | Tail of 10 | Parent kept | Completed | Ant | Ant, completed |")
    for method in METHODS:
        print(f"| {method} | {' | '.join(cells(method))} |", flush=True)
    print("cfg-gp:", cell(distance_from_a_sum, grammar=C_LIKE))
