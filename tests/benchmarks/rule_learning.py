"""Learns clauses from generated examples.

    python tests/benchmarks/rule_learning.py [speed] [bias] [noise]

An error is the per cent of 2,000 new examples that are wrong: its mean and 95% interval over runs.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.stats import sem, t

import derivo

sys.path.insert(0, str(Path(__file__).parents[1]))
from ilp import worlds

PARENTS = worlds.family(400)
TASKS = {
    "uncle": (
        worlds.family_facts(PARENTS),
        lambda count, seed: worlds.family_examples(PARENTS, "uncle", count, seed),
        worlds.FAMILY_GRAMMAR,
    ),
    "illegal": (worlds.KRK_FACTS, worlds.krk_examples, worlds.KRK_GRAMMAR),
}


def speed(folder):
    """The least CPU seconds of three runs, reading the files included."""
    for people, count in ((400, 700), (4000, 700), (4000, 7000), (40_000, 700)):
        parents = worlds.family(people)
        facts = worlds.family_facts(parents)
        problem = worlds.problem_in(
            folder, facts, worlds.family_examples(parents, "grandparent", count)
        )
        times = []
        for seed in range(3):
            started = time.process_time()
            assert derivo.evolve(problem, method="grendel", seed=seed).solved
            times.append(time.process_time() - started)
        print(f"{len(facts.splitlines())} facts, {count} examples: {min(times):.2f} s", flush=True)


def error(folder, task, count, runs, mislabelled=0, **settings):
    facts, examples, _ = TASKS[task]
    test, errors, started = examples(2000, 1000), [], time.process_time()
    for seed in range(runs):
        labels = worlds.mislabelled(examples(count, seed), mislabelled, seed + 500)
        result = derivo.evolve(
            worlds.problem_in(folder, facts, labels, test), seed=seed, **settings
        )
        errors.append(100 * result.best.test_fitness / len(test))
    half, seconds = t.ppf(0.975, runs - 1) * sem(errors), (time.process_time() - started) / runs
    return f"{np.mean(errors):.1f} ± {half:.1f} ({seconds:.2f} s)"


def bias(folder):
    for task, (*_, strong) in TASKS.items():
        for name, grammar in (("weak", None), ("strong", strong)):
            row = (
                error(folder, task, n, 15, method="grendel", grammar=grammar) for n in (20, 50, 200)
            )
            print(task, name, *row, sep=" | ", flush=True)


def noise(folder):
    for task, (*_, strong) in TASKS.items():
        for name, learner in {
            "grendel": {"method": "grendel"},
            "grendel, noise=0.1": {"method": {"name": "grendel", "noise": 0.1}},
            "logenpro": {"method": "logenpro", "population": 200, "generations": 30},
        }.items():
            row = (
                error(folder, task, 200, 15, share, grammar=strong, **learner) for share in (0, 0.1)
            )
            print(task, name, *row, sep=" | ", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in (speed, bias, noise):
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part(Path(scratch))
