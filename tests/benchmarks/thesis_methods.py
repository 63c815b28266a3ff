"""Times logenpro on Listing 3.3 beside DEAP on W1, and checks its target.

    python tests/benchmarks/thesis_methods.py

Figures are individuals per CPU second on one core, and medians over five seeds.
"""

import statistics
import sys
import time
from pathlib import Path

from against_peers import measure

import derivo

COMMON = {"population": 100, "stop_when_solved": False, "threads": 1}
SETUPS = {  # name: (problem, settings, target)
    "logenpro, Listing 3.3": (
        {"name": "dot-product", "variant": "logic"},
        {
            **COMMON,
            "method": "logenpro",
            "generations": 100,
            "initialiser": {"name": "logic-grow", "max_height": 6, "unique": False},
            "operators": ["logic-crossover", {"name": "logic-mutation", "probability": 0.05}],
            "exclusive": True,
            "elite": 0,
            "max_height": 9,
        },
        5,
    ),
}
_PROBLEM, _SETTINGS, _TARGET = SETUPS["logenpro, Listing 3.3"]
SETUPS["logenpro, Listing 3.3, no cache"] = (_PROBLEM, {**_SETTINGS, "cache": False}, _TARGET)


def timed(setup, seed):
    started = time.process_time()
    result = derivo.Run(setup, seed).finish()
    speed = result.individuals / (time.process_time() - started)
    return speed, result.evaluations, statistics.mean(result.history["mean_choice_nodes"])


def main():
    folder, seeds, missed = Path(__file__).with_name("peers"), range(1, 6), 0
    runs = [measure(folder / "run_deap.py", ["W1"], seed, folder) for seed in seeds]
    deap = statistics.median(run["per_s"] for run in runs)
    print("| Setup | Individuals/s | Evaluations | Mean choice nodes | Times DEAP |")
    print("|---|--:|--:|--:|---|")
    print(f"| DEAP, W1 | {deap:,.0f} | | | |")
    for name, (problem, settings, target) in SETUPS.items():
        setup = derivo.Setup.of(problem, **settings)
        timed(setup, 0)
        columns = zip(*(timed(setup, seed) for seed in seeds), strict=True)
        speed, evaluations, nodes = map(statistics.median, columns)
        missed += speed < target * deap
        verdict = f"{speed / deap:.0f} ({'met' if speed >= target * deap else 'MISSED'}: {target})"
        print(f"| {name} | {speed:,.0f} | {evaluations:,} | {nodes:.0f} | {verdict} |")
    sys.exit(f"{missed} target(s) missed" if missed else 0)


if __name__ == "__main__":
    main()
