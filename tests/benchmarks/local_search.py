"""Evolves an improvement heuristic on half of the instances, and tries one on the other half.

python tests/benchmarks/local_search.py train [EARLIER.lua] [--steps N] > evolved.lua
python tests/benchmarks/local_search.py compare evolved.lua [--seconds T] [--seeds N]
"""

import argparse
import os
import statistics
import sys
from pathlib import Path
from time import process_time

from toronto import PUBLISHED, path_of, row

import derivo
from derivo_plugins.timetabling import TimetableSearch, read_instance, solve
from derivo_plugins.timetabling.improvement import ANNEALER

TRAINING = ("car-s-91", "ear-f-83", "kfu-s-93", "sta-f-83", "uta-s-92", "rye-s-93", 1, 2, 3, 4)
UNSEEN = ("car-f-92", "hec-s-92", "lse-f-91", "tre-s-92", "yor-f-83", "ute-s-92", 5, 6, 7, 8)


def load(name):
    if name in PUBLISHED:
        return read_instance(path_of(name), PUBLISHED[name].slots)
    return read_instance(
        Path(os.environ["DERIVO_SHARED"], f"data/itc2007/exam_comp_set{name}.exam")
    )


def train(options):
    problem = TimetableSearch(instance=list(map(load, TRAINING)), steps=options.steps)
    known = [ANNEALER, *([options.heuristic.read_text().strip()] if options.heuristic else [])]
    chosen = {
        "population": options.population,
        "generations": options.generations,
        "initialiser": {"name": "seeded", "programs": known, "copies": 4, "rest": "grow"},
        "operators": [
            {"name": "subtree-crossover", "probability": 0.5},
            {"name": "subtree-mutation", "probability": 0.5},
        ],
    }
    run = derivo.Run(derivo.Setup.of(problem, method="gphh", threads=1, **chosen), options.seed)
    for _ in run:
        best = run.result().best
        print(f"{process_time():.0f} s: {best.fitness:.2f} {best.phenotype}", file=sys.stderr)
    print(
        f"{process_time():.0f} s: on fresh seeds {run.result().best.fitness:.2f}", file=sys.stderr
    )
    print(run.result().best.phenotype)


def compare(options):
    """Mean penalties of `solve` at equal CPU time."""
    row("Instance", "Hand-set", "Evolved", "Ratio")
    plan, ratios = {"seconds": options.seconds, "jobs": 1, "clock": process_time}, []
    for instance in map(load, UNSEEN):
        by_hand, evolved = (
            statistics.fmean(
                solve(instance, heuristic=heuristic, seed=seed, **plan).penalty
                for seed in range(1, options.seeds + 1)
            )
            for heuristic in (ANNEALER, options.heuristic.read_text())
        )
        ratios.append(evolved / by_hand)
        row(instance.name, round(by_hand), round(evolved), ratios[-1])
    print(f"Geometric mean {statistics.geometric_mean(ratios):.4f}")


if __name__ == "__main__":
    parts = {"train": train, "compare": compare}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("heuristic", type=Path, nargs="?")
    parser.add_argument("--steps", type=int, default=200_000)
    parser.add_argument("--population", type=int, default=24)
    parser.add_argument("--generations", type=int, default=14)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=2)
    parser.add_argument("--seeds", type=int, default=1)
    arguments = parser.parse_args()
    parts[arguments.part](arguments)
