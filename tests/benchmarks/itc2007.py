"""One run on each examination instance of ITC 2007, on one thread, for so many CPU seconds.

python tests/benchmarks/itc2007.py [--seconds 100] [--only SET...] [--heuristic FILE]
"""

import argparse
import os
import statistics
import sys
from pathlib import Path
from time import process_time

from derivo_plugins.timetabling import Plan, Solver, read_instance
from derivo_plugins.timetabling.itc import as_sln

sys.path.insert(0, str(Path(__file__).parents[1]))  # for the checker of the tests
from timetabling.checker import assess, read_exam_file, read_sln_file

WINNER = (4370, 400, 10049, 18141, 2988, 26585, 4213, 7742)
"""Müller's best runs in the competition."""
BYKOV_PETROVIC = (4008, 404, 8012, 13312, 2582, 25448, 3893, 6944)
"""Their means of 2013, as quoted by Leite et al. (2018)."""


def checked_penalty(number, seconds, seed, heuristic):
    path = Path(os.environ["DERIVO_SHARED"], "data", "itc2007", f"exam_comp_set{number}.exam")
    plan = Plan(seconds=seconds, seed=seed, jobs=1, clock=process_time, heuristic=heuristic)
    started, problem = process_time(), read_exam_file(path)
    best = Solver(read_instance(path), plan, started).run()
    faults, parts = assess(problem, read_sln_file(as_sln(best), problem))
    assert (faults, parts.total()) == (set(), best.penalty)
    return best.penalty


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", nargs="+", type=int, default=range(1, 9))
    parser.add_argument("--heuristic", type=lambda path: Path(path).read_text())
    options, ratios = parser.parse_args(), []
    print("| Set | Müller | Bykov and Petrovic | derivo |")
    for number in options.only:
        penalty = checked_penalty(number, options.seconds, options.seed, options.heuristic)
        ratios.append(penalty / (published := BYKOV_PETROVIC[number - 1]))
        print(f"| {number} | {WINNER[number - 1]} | {published} | {penalty} |", flush=True)
    print(f"Geometric mean over Bykov and Petrovic's: {statistics.geometric_mean(ratios):.4f}")
