"""Runs Nicolau's four problems, with and without reduction, under block-crossover.

    python tests/benchmarks/blocks.py RUNS [--moves tail] [--unweighted]

All else is as in the study `reduction`, whose rates for one-point crossover these stand beside.
"""

import argparse
import time

import attrs
import numpy as np

import derivo
from derivo.experiments.statistics import proportions_test, success_interval
from derivo.registry import resolve
from derivo_plugins.studies.catalogue import studies


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("runs", type=int)
    parser.add_argument("--moves", default="block")
    parser.add_argument("--unweighted", action="store_true")
    given = parser.parse_args()
    runs, counts = given.runs, []
    crossover = {"name": "block-crossover", "moves": given.moves, "weighted": not given.unweighted}
    for name, setup in studies()["reduction"].experiment().setups.items():
        operators = (resolve("operator", crossover), setup.operators[1])
        changed, started = attrs.evolve(setup, operators=operators, threads=1), time.process_time()
        results = (derivo.Run(changed, 42, run).finish() for run in range(runs))
        solved, errors = np.array([(each.solved, each.best.fitness) for each in results]).T
        counts.append(int(solved.sum()))
        low, high = success_interval(counts[-1], runs)
        line = f"{name:22} {solved.mean():6.1%} ({low:.1%} to {high:.1%})"
        line += f"  mean best {errors.mean():.3g}  {time.process_time() - started:.1f} s"
        if name.startswith("reduced"):
            line += f"  p = {proportions_test(counts[-2], runs, counts[-1], runs):.2g}"
        print(line, flush=True)


if __name__ == "__main__":
    main()
