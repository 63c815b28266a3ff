"""derivo on one workload, with the interface and the output of the peers' drivers.

Run `against_peers.py`, which puts the workloads on the path.
"""

import json
import math
import statistics
import time

import attrs
import workloads as w

import derivo

VARIANTS = ["cfg-gp", "ge", "ge-whole", "cfg-gp-float32", "dsge", "pi-ge", "pge", "tree-gp"]
VARIANTS.append("cfg-gp-deep")
# As the peers have them: GRAPE cuts among the used codons, and DEAP regrows two levels.
OPERATORS = {
    "ge": [
        {"name": "one-point-crossover", "probability": w.CROSSOVER, "within_used": True},
        {"name": "codon-mutation", "rate": w.CODON_MUTATION},
    ],
    "cfg-gp": [
        {"name": "subtree-crossover", "probability": w.CROSSOVER},
        {"name": "subtree-mutation", "probability": w.SUBTREE_MUTATION, "headroom": 2},
    ],
    "dsge": [
        {"name": "gene-crossover", "probability": w.CROSSOVER},
        {"name": "gene-mutation", "rate": w.CODON_MUTATION},
    ],
}
# No peer has these methods, so they bound their unused codons as their presets do.
BOUNDED = [{**OPERATORS["ge"][0], "max_tail": 2}, OPERATORS["ge"][1]]
OPERATORS |= {"pi-ge": BOUNDED, "pge": BOUNDED, "tree-gp": OPERATORS["cfg-gp"]}
# libgges cuts anywhere in the genome.
OPERATORS["ge-whole"] = [{**OPERATORS["ge"][0], "within_used": False}, OPERATORS["ge"][1]]
# derivo's own mutation regrows as deep as the limit allows.
OPERATORS["cfg-gp-deep"] = [OPERATORS["cfg-gp"][0], {**OPERATORS["cfg-gp"][1], "headroom": None}]
METHODS = {
    "cfg-gp-deep": "cfg-gp",
    "ge-whole": "ge",
    "tree-gp": {"name": "tree-gp", "functions": ["+", "-", "*"], "terminals": ["x", "1.0"]},
}


def problem_of(run):
    precision = "float32" if run.variant.endswith("float32") else "float64"
    table = {"data": {**w.COLUMNS, "y": w.Y4}, "metric": "sse", "precision": precision}
    return {
        "W1": "quartic",
        "W2": "santa-fe",
        "W3": {"name": "parity", "bits": 5},
        "W4": {"name": "regression", **table},
        "W5": w.WORKLOADS["W5"].fitness,
    }[run.name]


@attrs.frozen
class Recorded:
    """A problem that keeps the size of every program it evaluates, and whether it stayed finite."""

    problem: object
    programs: list = attrs.Factory(list)

    def prepare(self, grammar, rng):
        objective = self.problem.prepare(grammar, rng)

        def evaluate(phenotypes, seed):
            scores = objective.evaluate(phenotypes, seed)
            for text, score in zip(phenotypes, scores, strict=True):
                self.programs.append((len(w.NODE.findall(text)), math.isfinite(score)))
            return scores

        return attrs.evolve(objective, evaluate=evaluate)


def main():
    run = w.Run("derivo", VARIANTS)
    method = run.variant.removesuffix("-float32")
    settings = {
        "grammar": derivo.Grammar.from_text(run.grammar),
        "method": METHODS.get(method, method),
        "initialiser": {"name": "sensible", "min_height": 4, "max_height": w.INIT_DEPTH},
        "operators": OPERATORS[method],
        "selection": {"name": "tournament", "size": w.TOURNAMENT},
        "elite": w.ELITE,
        "max_height": w.MAX_DEPTH,
        "population": run.population,
        "stop_when_solved": False,
        "threads": 1,
    }
    if method == "tree-gp":  # for W1 only; its leaves stand one level higher than the grammar's
        heights = {"min_height": 3, "max_height": w.INIT_DEPTH - 1}
        settings |= {"grammar": None, "initialiser": {"name": "sensible", **heights}}
    # Start-up: imports, the table and the grammar. No fitness is remembered between runs.
    problem = derivo.Setup.of(problem_of(run), **settings).problem
    derivo.evolve(problem, generations=2, seed=0, **settings)

    started = time.process_time()
    result = derivo.evolve(problem, generations=run.generations, seed=run.seed, **settings)
    cpu = time.process_time() - started

    replay = Recorded(problem)
    derivo.evolve(replay, generations=run.generations, seed=run.seed, **settings)
    assert len(replay.programs) == result.evaluations
    record = {
        "per_s": result.individuals / cpu,
        "fitness_calls": result.evaluations,
        "mean_nodes": statistics.mean(nodes for nodes, _ in replay.programs),
    }
    if run.name == "W4":
        # A program that turns non-finite is dropped early, so it counts for nothing here.
        finished = sum(nodes for nodes, finite in replay.programs if finite)
        record["node_rows_per_s"] = finished * len(w.Y4) / cpu
    print(json.dumps(record))


if __name__ == "__main__":
    main()
