"""Compares the methods, with their defaults, on the bundled problems at equal budgets.

    python tests/benchmarks/comparison.py [--runs 30] [--seconds T] [METHOD ...]

It prints the tables of docs/comparison.md. A cell is bold unless its interval lies wholly on the
worse side of the best method's. A star marks a method that beats random search.
"""

import argparse
import time

import numpy as np
from scipy import stats
from solving import timed

import derivo
from derivo.experiments.statistics import success_interval

METHODS = ["random-search", "cfg-gp", "tree-gp", "logenpro", "bias-learning", "ge", "pi-ge", "pge"]
METHODS += ["dsge", "nsga2", "stages", "islands", "es", "auto", "gphh"]
PAGIE = {"formula": "1 / (1 + x^-4) + 1 / (1 + y^-4)", "variables": ["x", "y"], "range": [-5, 5]}

# label: (problem, evaluations)
SOLVED = {
    "quartic": ("quartic", 5000),
    "santa-fe": ("santa-fe", 25_000),
    "multiplexer 6": ("multiplexer", 20_000),
    "dot-product": ("dot-product", 1500),
    "two-dot-products": ("two-dot-products", 10_000),
}
FITNESS = {
    "parity 5": ({"name": "parity", "bits": 5}, 20_000),
    "los-altos": ("los-altos", 10_000),
    "regression": ({"name": "regression", "points": 10, **PAGIE}, 15_000),
    "timetabling": ("timetabling", 1000),
}
# Every method soon solves the others, or their generations take too long for a short time.
BY_TIME = ("santa-fe", "multiplexer 6", "two-dot-products", "parity 5", "los-altos", "regression")


def results(method, problem, budget, runs):
    """The budget is evaluations, or as a float CPU seconds."""
    small = {"population": 50} if problem == "timetabling" and method not in ("es", "auto") else {}
    is_time = isinstance(budget, float)
    limit = {"generations": 10**9} if is_time else {"evaluations": budget}
    setup = derivo.Setup.of(problem, method=method, threads=1, **limit, **small)
    finished = (timed(setup, run, budget if is_time else np.inf)[0] for run in range(runs))
    # A heuristic's fitness is partly luck, but the best timetable that a run meets is real.
    costs = ((each.solved, each.details.get("best_cost", each.best.fitness)) for each in finished)
    return np.array(list(costs)).T


def success(sample, baseline):
    """The estimate and its interval as costs, their text, and the p-value against the baseline."""
    runs, solved, chance = len(sample[0]), int(sample[0].sum()), int(baseline[0].sum())
    low, high = success_interval(solved, runs)
    table = [[solved, runs - solved], [chance, runs - chance]]
    text = f"{100 * solved / runs:.0f} ({100 * low:.0f}-{100 * high:.0f})"
    return (-solved, -high, -low), text, stats.fisher_exact(table, "greater").pvalue


def fitness(sample, baseline):
    mean, runs = sample[1].mean(), len(sample[1])
    margin = stats.t.ppf(0.975, runs - 1) * stats.sem(sample[1])
    decimals = max(0, 1 - int(np.floor(np.log10(stats.sem(baseline[1]) * 2 or 0.1))))
    text = f"{mean:.{decimals}f} ± {margin:.{decimals}f}"
    p_value = stats.mannwhitneyu(sample[1], baseline[1], alternative="less").pvalue
    return (mean, mean - margin, mean + margin), text, p_value


def column(methods, problem, budget, runs, summary):
    suited = [method for method in methods if method != "gphh" or problem == "timetabling"]
    samples = {method: results(method, problem, budget, runs) for method in suited}
    rows = {name: summary(each, samples["random-search"]) for name, each in samples.items()}
    _, _, bar = min(costs for costs, _, _ in rows.values())
    return {
        name: (f"**{text}**" if low <= bar else text) + (" ★" if p_value < 0.01 else "")
        for name, ((_, low, _), text, p_value) in rows.items()
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=METHODS)
    parser.add_argument("--runs", type=int, default=30)
    parser.add_argument("--seconds", type=float, help="CPU time, in place of the evaluations")
    options = parser.parse_args()
    methods = list(dict.fromkeys(["random-search", *options.methods]))
    for problems, summary in ((SOLVED, success), (FITNESS, fitness)):
        if options.seconds:
            timeable = (item for item in problems.items() if item[0] in BY_TIME)
            problems = {name: (problem, options.seconds) for name, (problem, _) in timeable}
        columns = [column(methods, *each, options.runs, summary) for each in problems.values()]
        print(f"| Method | {' | '.join(problems)} |\n|---|{'--:|' * len(problems)}")
        print(f"| *Budget* | {' | '.join(f'*{budget:,}*' for _, budget in problems.values())} |")
        for method in methods:
            if any(cells := [each.get(method, "") for each in columns]):
                print(f"| `{method}` | {' | '.join(cells)} |")
        print(flush=True)
    print(f"{time.process_time():.0f} CPU seconds")


if __name__ == "__main__":
    main()
