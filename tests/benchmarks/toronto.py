"""Timetabling on the Toronto instances, on one thread. Every budget and time is in CPU seconds.

python tests/benchmarks/toronto.py {thesis,construction,improvement} [options]
"""

import argparse
import itertools
import math
import os
import statistics
import sys
from pathlib import Path
from time import process_time
from typing import NamedTuple

import derivo
from derivo_plugins.timetabling import Timetabling, read_instance, solve

sys.path.insert(0, str(Path(__file__).parents[1]))  # for the checker of the tests
from timetabling.reference import check, toronto_students


class Published(NamedTuple):
    slots: int
    best_known: float
    """As quoted by Ceschia et al. (arXiv:2201.07525); sta-f-83 from Leite et al. (2018)."""
    gphh: float | None = None
    cfg_gp: float | None = None
    """These two are rows of Nohejl (2011), Table 3.10."""


PUBLISHED = {
    "car-s-91": Published(35, 4.238, 5.12, 5.11),
    "car-f-92": Published(32, 3.642, 4.46, 4.44),
    "ear-f-83": Published(24, 32.42, 37.10, 38.78),
    "hec-s-92": Published(18, 10.034, 11.78, 12.67),
    "kfu-s-93": Published(20, 12.799, 14.72, 15.21),
    "lse-f-91": Published(18, 9.774, 11.11, 11.93),
    "sta-f-83": Published(13, 157.03, 158.70, 159.44),
    "tre-s-92": Published(23, 7.590, 8.62, 8.78),
    "uta-s-92": Published(35, 2.947, 3.47, 3.49),
    "yor-f-83": Published(21, 34.405, 40.56, 40.73),
    "rye-s-93": Published(23, 7.838),
    "ute-s-92": Published(10, 24.76),
}


def path_of(name):
    return Path(os.environ["DERIVO_SHARED"], "data", "toronto", f"{name}.stu")


def instances(options, count):
    for name in options.only or list(PUBLISHED)[:count]:
        yield name, read_instance(path_of(name), PUBLISHED[name].slots)


def checked_cost(name, slots):
    students = toronto_students(path_of(name))
    return check(students, slots, PUBLISHED[name].slots) / len(students)


def row(*cells):
    texts = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


def gap(cost, published):
    return 100 * (cost / published - 1)


def thesis(options):
    """Table 3.9's setup: the best of ten runs."""
    row("Instance", "Thesis", "Training", "Gap %", "Fresh seeds", "Best met", "CPU s")
    gaps, total = [], 0
    for name, instance in instances(options, 10):
        started = process_time()
        problem = Timetabling(
            instance=instance, primitives="original", alpha=100_000, confirm=False
        )
        setup = derivo.Setup.of(problem, method="gphh", threads=1)
        results = [derivo.Run(setup, options.seed, number).finish() for number in range(10)]
        total += (seconds := process_time() - started)
        winner = min(results, key=lambda result: result.best.fitness)
        met = min(results, key=lambda result: result.details["best_cost"] or float("inf"))
        training, fresh = winner.best.fitness, winner.details["fresh_fitness"]
        training, fresh = training / instance.students, fresh / instance.students
        gaps.append(gap(training, PUBLISHED[name].cfg_gp))
        best = checked_cost(name, met.details["best_timetable"])
        row(name, PUBLISHED[name].cfg_gp, training, gaps[-1], fresh, best, seconds)
    print(f"Mean gap {statistics.mean(gaps):.2f}%, {total:.1f} CPU seconds")


def timetables_met(problem, seed):
    """After each generation of run after run, the best timetable that the run has met."""
    setup = derivo.Setup.of(problem, method="gphh", threads=1)
    for number in itertools.count():
        run = derivo.Run(setup, seed, number)
        (scorer,) = problem.scorers(0, run.objective.state)
        yield from (scorer.best() for _ in run)


def construction(options):
    """The best timetable met, and when it first beat the GPHH row."""
    row("Instance", "GPHH", "Best met", "Gap %", "Beaten after", "CPU s")
    for name, instance in instances(options, 10):
        started, beaten, target = process_time(), None, PUBLISHED[name].gphh
        problem, cost = Timetabling(instance=instance, primitives=options.primitives), math.inf
        for met in timetables_met(problem, options.seed):
            seconds = process_time() - started
            if met.valid and met.cost < cost:
                best, cost = met, met.cost
            beaten = beaten or (cost < target and seconds)
            if seconds >= options.seconds or (options.stop_when_beaten and beaten):
                break
        assert cost == math.inf or cost == checked_cost(name, best.by_name())
        row(name, target, cost, gap(cost, target), beaten or "-", seconds)


def improvement(options):
    """One run of the solver with its defaults."""
    row("Instance", "Best known", "Cost", "Gap %")
    gaps, plan = [], {"seconds": options.seconds, "jobs": 1, "clock": process_time}
    for name, instance in instances(options, 12):
        cost = checked_cost(name, solve(instance, seed=options.seed, **plan).by_name())
        gaps.append(gap(cost, PUBLISHED[name].best_known))
        row(name, PUBLISHED[name].best_known, cost, gaps[-1])
    print(f"Mean gap {statistics.mean(gaps):.2f}%")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (thesis, construction, improvement)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", nargs="+", choices=PUBLISHED)
    parser.add_argument("--primitives", default="rich")
    parser.add_argument("--stop-when-beaten", action="store_true")
    arguments = parser.parse_args()
    parts[arguments.part](arguments)
