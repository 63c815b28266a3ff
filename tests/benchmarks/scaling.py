"""Times features at several sizes, in CPU microseconds for each individual.

    python tests/benchmarks/scaling.py [--memory]

With --memory it gives the peak memory of a million individuals on the quartic instead.
"""

import argparse
import os
import subprocess
import sys
import time

import numpy as np

import derivo

BUDGET = 60_000  # individuals, but never under three generations


def reverse_tail(genome, rng):
    cut = rng.integers(len(genome))
    return np.concatenate((genome[:cut], genome[cut:][::-1]))


def table(rows):
    x = np.random.default_rng(0).uniform(-2, 2, (5, rows))
    data = {f"x{index}": column for index, column in enumerate(x)}
    return {"name": "regression", "data": {**data, "y": x[0] * x[1] + np.sin(x[2])}}


def rules(count):
    lines = (
        f"<r{n}> ::= a | b<r{(n + 1) % count}> | <r{(7 * n + 3) % count}>c" for n in range(count)
    )
    return derivo.Grammar.from_text("\n".join(lines))


def deep(height):
    initialiser = {"name": "full", "max_height": height}
    return {
        "grammar": "<e> ::= -<e> | (x+<e>) | x",
        "initialiser": initialiser,
        "max_height": height,
    }


BY_POPULATION = {
    "cfg-gp": {},
    "ge": {"method": "ge"},
    "dsge": {"method": "dsge"},
    "ge with subtree operators": {
        "method": "ge",
        "operators": ["subtree-crossover", "subtree-mutation"],
    },
    "ge with a Python mutation": {
        "method": "ge",
        "operators": [derivo.Mutation(reverse_tail, 0.1)],
    },
    "exclusive operators": {
        "exclusive": True,
        "operators": ["subtree-crossover", "subtree-mutation"],
    },
    "steady state": {"replacement": "steady-state"},
    "steady state, two at a time": {"replacement": {"name": "steady-state", "step": 2}},
    "roulette": {"selection": "roulette"},
    "epsilon-lexicase": {"selection": "epsilon-lexicase"},
    "nsga2": {"method": "nsga2"},
}


def cost(problem="quartic", population=500, budget=BUDGET, **settings):
    generations = max(3, min(20, budget // population))
    settings |= {"population": population, "generations": generations, "stop_when_solved": False}
    setup = derivo.Setup.of(problem, threads=1, **settings)
    derivo.Run(setup).step()  # reads the table and compiles the grammar
    runs = max(1, budget // (population * generations * 3))
    started = time.process_time()
    made = sum(derivo.Run(setup, 1, number).finish().individuals for number in range(runs))
    return f"{(time.process_time() - started) / made * 1e6:,.1f}"


def run_of(problem, individuals, **settings):
    """The median over seeds, as the size of the programs varies much between them."""
    setup = derivo.Setup.of(
        problem, individuals=individuals, stop_when_solved=False, threads=1, **settings
    )
    times = []
    for number in range(7):
        started = time.process_time()
        derivo.Run(setup, 1, number).finish()
        times.append(time.process_time() - started)
    return f"{np.median(times) / individuals * 1e6:,.1f}"


def show(title, sizes, rows):
    print(
        f"\n| {title} | {' | '.join(f'{size:,}' for size in sizes)} |\n|---|{'--:|' * len(sizes)}"
    )
    for name, measure in rows.items():
        print(f"| {name} | {' | '.join(map(measure, sizes))} |", flush=True)


def timings():
    def by_population(name):
        return lambda size: cost(population=size, **BY_POPULATION[name])

    show(
        "Population", [10, 100, 1000, 10_000, 100_000], {n: by_population(n) for n in BY_POPULATION}
    )
    multiplexer = {"name": "multiplexer", "bits": 11}
    steps = {
        "(1+4) on the quartic": lambda count: run_of("quartic", count, method="es"),
        "tournaments on the 11-multiplexer": lambda count: run_of(multiplexer, count),
        "lexicase on the 11-multiplexer": lambda count: run_of(
            multiplexer, count, selection="lexicase"
        ),
    }
    show("Individuals", [10_000, 50_000], steps)
    show(
        "Rows",
        [20, 1000, 100_000, 1_000_000],
        {"regression": lambda rows: cost(table(rows), budget=2500)},
    )
    show(
        "Rules",
        [10, 1000, 10_000],
        {"a Python function": lambda count: cost(len, grammar=rules(count))},
    )
    show("Height", [10, 100, 1000], {"cfg-gp": lambda height: cost(budget=1500, **deep(height))})


def memory():
    for method in ("cfg-gp", "ge"):
        settings = [f"--set={each}" for each in ("population=1000000", "stop_when_solved=false")]
        command = [sys.executable, "-m", "derivo", "run", "--problem=quartic", f"--method={method}"]
        arguments = [*command, *settings, "--set=generations=30", "--seed=1"]
        with subprocess.Popen(arguments, stdout=subprocess.DEVNULL) as child:
            _, status, usage = os.wait4(child.pid, 0)
        assert status == 0
        peak = usage.ru_maxrss
        print(f"{method}: {peak / 1024:.0f} MB at the peak of 30 generations", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memory", action="store_true")
    memory() if parser.parse_args().memory else timings()
