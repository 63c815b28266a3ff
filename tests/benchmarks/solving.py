"""How often the method `auto` solves a problem within a CPU time, for docs/comparison.md.

python tests/benchmarks/solving.py
"""

import time

import numpy as np

import derivo
from derivo.experiments.statistics import success_interval

# label: (problem, CPU seconds, runs)
PROBLEMS = {
    "Santa Fe": ("santa-fe", 1, 100),
    "Even-5-parity": ({"name": "parity", "bits": 5}, 1, 100),
    "11-multiplexer": ({"name": "multiplexer", "bits": 11}, 1, 100),
    "Even-6-parity": ({"name": "parity", "bits": 6}, 30, 20),
    "20-multiplexer": ({"name": "multiplexer", "bits": 20}, 30, 20),
}


def timed(setup, number, seconds):
    """The result, and the CPU time to it, with the winner's shrinking."""
    started = time.process_time()

    def watch(run):
        if time.process_time() - started >= seconds:
            run.stop("seconds")

    result = derivo.Run(setup, 1, number, [watch]).finish()
    return result, time.process_time() - started


if __name__ == "__main__":
    print(
        "| Problem | CPU seconds | Solved | Per cent (95%) | Median seconds | Median choice nodes |"
    )
    print("|---|--:|--:|--:|--:|--:|")
    for label, (problem, seconds, runs) in PROBLEMS.items():
        setup = derivo.Setup.of(problem, method="auto", generations=10**9, threads=1)
        ended = (timed(setup, number, seconds) for number in range(runs))
        solved = [
            (t, len(each.best.derivation)) for each, t in ended if each.solved and t <= seconds
        ]
        (low, high), (taken, size) = success_interval(len(solved), runs), np.median(solved, axis=0)
        print(
            f"| {label} | {seconds} | {len(solved)} of {runs} | {100 * low:.0f}-{100 * high:.0f} "
            f"| {taken:.2f} | {size:.0f} |",
            flush=True,
        )
