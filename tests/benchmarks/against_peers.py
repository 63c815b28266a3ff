"""Times derivo beside DEAP, GRAPE and Operon on the workloads W1 to W5, and checks the targets.

    pip install -r tests/benchmarks/peers/requirements.txt
    python tests/benchmarks/against_peers.py [--seeds N] [W1 ...]

Each run is a process of its own on one core. Figures are medians over the seeds.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

PEERS = {
    "W1": ["deap", "grape", "operon"],
    "W1x10": ["deap"],  # at ten times the population
    "W2": ["deap", "grape"],
    "W3": ["deap", "grape"],
    "W4": ["deap", "grape", "operon"],
    "W5": ["deap", "grape"],
}
SEEDS = {"W1": 15, "W1x10": 9}  # the size of its programs varies threefold between seeds
TARGETS = {  # variant: (peer, ratio)
    "W1": {
        "ge": ("deap", 100),
        "ge-whole": ("deap", 100),
        "cfg-gp": ("deap", 100),
        **dict.fromkeys(("dsge", "pi-ge", "pge", "tree-gp"), ("deap", 30)),
    },
    "W1x10": {"ge": ("deap", None), "ge-whole": ("deap", None), "cfg-gp": ("deap", None)},
    "W2": {"ge": ("deap", 280), "cfg-gp": ("deap", 200), "cfg-gp-deep": ("deap", 200)},
    "W3": {"cfg-gp": ("deap", 111)},
    "W4": {"cfg-gp-float32": ("operon", None), "cfg-gp": ("operon", 2.9)},
    "W5": {"ge": ("deap", 50), "cfg-gp": ("deap", 50)},
}

# The peers' drivers have no option for the population.
SCALED = """
import runpy, sys, workloads
_, script, workload, *rest = sys.argv
name, _, scale = workload.partition("x")
given = workloads.WORKLOADS[name]
workloads.WORKLOADS[name] = given._replace(population=given.population * int(scale or 1))
sys.argv = [script, name, *rest]
runpy.run_path(script, run_name="__main__")
"""


def measure(script, arguments, seed, folder):
    environment = {**os.environ, "PYTHONPATH": str(folder), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, "-c", SCALED, script, *arguments, "--seed", str(seed)]
    output = subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout
    return json.loads(output)


def medians(records):
    keys = ("per_s", "fitness_calls", "mean_nodes", "node_rows_per_s")
    return {key: statistics.median(record.get(key) or 0 for record in records) for key in keys}


def compare(workload, seeds, folder):
    """Prints the workload's rows, and returns the number of targets missed."""
    drivers = {peer: (folder / f"run_{peer}.py", [workload]) for peer in PEERS[workload]}
    for variant in TARGETS[workload]:
        drivers[variant] = (Path(__file__).with_name("run_derivo.py"), [workload, variant])
    # Seed by seed, so that a slow spell of the machine hits every tool alike.
    rounds = [
        {name: measure(*each, seed, folder) for name, each in drivers.items()} for seed in seeds
    ]
    rows = {name: medians([measured[name] for measured in rounds]) for name in drivers}
    missed = 0
    for name, row in rows.items():
        verdict = ""
        if name in TARGETS[workload]:
            peer, target = TARGETS[workload][name]
            key = "node_rows_per_s" if peer == "operon" else "per_s"
            ratio = row[key] / rows[peer][key]
            verdict = f"{ratio:.3g} x {peer}"
            if target is not None:
                missed += ratio < target
                verdict += f" ({'met' if ratio >= target else 'MISSED'}: {target})"
        tool = name if name in PEERS[workload] else f"derivo {name}"
        node_rows = f"{row['node_rows_per_s'] / 1e9:.2f}" if row["node_rows_per_s"] else ""
        print(
            f"| {workload} | {tool} | {row['per_s']:,.0f} | {row['fitness_calls']:,.0f} "
            f"| {row['mean_nodes']:.0f} | {node_rows} | {verdict} |",
            flush=True,
        )
    return missed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=list(TARGETS))
    parser.add_argument("--seeds", type=int)
    options = parser.parse_args()
    folder = Path(__file__).with_name("peers")
    print("| | Tool | Individuals/s | Evaluations | Mean nodes | Billion node-rows/s | Target |")
    print("|---|---|--:|--:|--:|--:|---|")
    missed = sum(
        compare(workload, range(1, 1 + (options.seeds or SEEDS.get(workload, 5))), folder)
        for workload in options.workloads
    )
    sys.exit(f"{missed} target(s) missed" if missed else 0)


if __name__ == "__main__":
    main()
