"""The CPU time of `derivo report`, and of the bundled metrics."""

import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import derivo

PROBLEMS = ["quartic", "santa-fe", "los-altos", "multiplexer"]
PROBLEMS += [{"name": "parity", "bits": bits} for bits in (4, 5)]
METHODS = ["ge", "cfg-gp", "random-search", "dsge", "pi-ge", "pge", "nsga2"]
EXPERIMENTS = {
    "1 run": {"problem": "quartic"},
    "420 runs": {"grid": {"problem": PROBLEMS, "method": METHODS}, "runs": 10},
}
METRICS = ["diversity", "tree-diversity", "fitness-diversity", "used-codons", "improvements"]


def report_seconds(folder):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(
        [sys.executable, "-m", "derivo", "report", folder], check=True, capture_output=True
    )
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def microseconds(metrics, seed):
    settings = {"method": "ge", "generations": 50, "stop_when_solved": False, "threads": 1}
    started = time.process_time()
    result = derivo.evolve("santa-fe", metrics=metrics, seed=seed, **settings)
    return 1e6 * (time.process_time() - started) / result.individuals


if __name__ == "__main__":
    for name, document in EXPERIMENTS.items():
        with tempfile.TemporaryDirectory() as scratch:
            experiment = derivo.Experiment.of(**document, population=100, generations=40, seed=1)
            experiment.run(folder := Path(scratch), jobs=1)
            seconds = statistics.median(report_seconds(folder) for _ in range(3))
            print(f"Report of {name}: {seconds:.1f} s")
    for metrics in ([], *([name] for name in METRICS)):
        each = statistics.median(microseconds(metrics, seed) for seed in range(5))
        print(f"{metrics or 'No metric'}: {each:.2f} microseconds an individual")
