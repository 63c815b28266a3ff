"""How often the search of `derivo synth` solves each task of the benchmark suite.

    python tests/benchmarks/synthesis_suite.py runs.jsonl [RUNS]

It adds to the file seed by seed, goes on where the file ends, and prints the table. One search
gives the answer that it holds after 10 CPU seconds, and that after 300,000 programs. An answer
succeeds if it passes every training and test case under Python. The cases are those in
$DERIVO_SHARED/data/psb1, or without that derivo's own.
"""

import json
import os
import sys
import time
from pathlib import Path

from derivo_plugins.synthesis import Synthesis
from derivo_plugins.synthesis.checking import misses
from derivo_plugins.synthesis.search import FunctionSearch
from derivo_plugins.synthesis.tasks import TASKS

SECONDS, PROGRAMS = 10, 300_000
# Drawn by lot before the grammar was designed, and never run until it was fixed.
HELD_OUT = [
    *("double-letters", "last-index-of-zero", "mirror-image", "number-io"),
    *("scrabble-score", "small-or-large", "vectors-summed", "wallis-pi"),
]


def problem_for(task):
    if "DERIVO_SHARED" not in os.environ:
        return Synthesis(task=task)
    folder = Path(os.environ["DERIVO_SHARED"], "data/psb1", task)
    return Synthesis(task=task, examples=folder / "train.jsonl", test=folder / "test.jsonl")


def search(task, seed):
    """The time includes reading the cases and making the grammar."""
    started, answers = time.process_time(), {}
    problem = problem_for(task)
    for state in FunctionSearch(problem, seed, jobs=1):
        seconds = time.process_time() - started
        within = {"seconds": seconds <= SECONDS, "programs": state.programs <= PROGRAMS}
        answers |= {budget: state.best for budget in within if within[budget]}
        if not any(within.values()):
            break
    record = {"task": task, "seed": seed, "cpu_seconds": seconds, "tried": state.programs}
    for budget, best in answers.items():
        text = problem.function(best.phenotype)
        solved = best.fitness == 0 and not any(
            misses(text, best.phenotype, machine, problem.tolerances())
            for machine in problem.machines()
        )
        record[budget] = {"solved": solved, "wrong": best.fitness, "program": text}
    return record


def table(records):
    def row(name, tasks):
        runs = [each for each in records if each["task"] in tasks]
        cells = []
        for budget in ("seconds", "programs"):
            solved = [each["task"] for each in runs if each[budget]["solved"]]
            cells.append(f"{len(solved)} of {len(runs)}")
            if len(tasks) > 1 and runs:
                cells[-1] += f" ({len(solved) / len(runs):.0%}), on {len(set(solved))} tasks"
        print(f"| {name} | {' | '.join(cells)} |")

    print(f"| Task | {SECONDS} CPU seconds | {PROGRAMS:,} programs |")
    others = [task for task in TASKS if task not in HELD_OUT]
    for task in others + HELD_OUT:
        row(task, [task])
    for name, tasks in {"In the design": others, "Held out": HELD_OUT, "All": TASKS}.items():
        row(f"{name}, {len(tasks)} tasks", tasks)


def main(path, runs="5"):
    file = Path(path)
    records = list(map(json.loads, file.read_text().splitlines())) if file.exists() else []
    done = {(each["task"], each["seed"]) for each in records}
    for seed in range(1, int(runs) + 1):
        for task in (task for task in TASKS if (task, seed) not in done):
            records.append(search(task, seed))
            with file.open("a") as out:
                print(json.dumps(records[-1]), file=out)
    table(records)


if __name__ == "__main__":
    main(*sys.argv[1:])
