"""Scoring programs from real runs on all their cases: derivo's machine against CPython.

Both start from a program's text, with the cases loaded, and count the cases that it gets wrong.
A program that passes one of the machine's bounds is left out, since CPython might never finish it.
With DERIVO_SHARED, there are also runs under PonyGE2's grammars.
"""

import os
import statistics
import time
import warnings
from pathlib import Path
from random import Random

import derivo
from derivo_plugins.synthesis import Synthesis
from derivo_plugins.synthesis.checking import is_right
from derivo_plugins.synthesis.machine import Ending
from derivo_plugins.synthesis.printing import function_of

OWN = ["checksum", "collatz-numbers", "count-odds", "digits", "grade", "pig-latin", "x-word-lines"]
PROGSYS = {
    "median": "Median",
    "scrabble-score": "Scrabble Score",
    "vector-average": "Vector Average",
}
PROGRAMS, GENERATIONS = 200, 20


def sampled(problem, grammar):
    met = {}
    derivo.evolve(
        problem,
        grammar=grammar,
        selection={"name": "lexicase", "sample": 0.1},
        generations=GENERATIONS,
        max_nodes=250 if grammar else 60,
        stop_when_solved=False,
        threads=1,
        seed=1,
        callbacks=[lambda run: met.update(dict.fromkeys(run.population.derivations.phenotypes()))],
    )
    return Random(1).sample(list(filter(None, met)), PROGRAMS)


def timed(work, repeats):
    times = []
    for _ in range(repeats):
        started, result = time.process_time(), work()
        times.append(time.process_time() - started)
    return min(times), result


def wrong_in_python(function, cases, tolerance, copies):
    wrong = 0
    for inputs, wanted in cases:
        try:
            given = function(inputs[0][:]) if copies else function(*inputs)
            wrong += given != wanted and not (tolerance and is_right(given, wanted, tolerance))
        except Exception:
            wrong += 1
    return wrong


def measure(task, grammar=None):
    problem = Synthesis(task=task)
    machine, (tolerance,) = problem.machines(grammar is None)[0], problem.tolerances()
    bounds = Ending.OUT_OF_STEPS, Ending.UNHELD
    texts = [t for t in sampled(problem, grammar) if not any(r in bounds for r in machine.run(t))]
    phenotypes, sources = derivo.Phenotypes(texts), list(map(problem.function, texts))
    cases = [(row.inputs, row.outputs[0]) for row in machine.examples.rows]
    copies = bool(grammar) and isinstance(cases[0][0][0], list)  # these programs change lists

    ours, (counts, _) = timed(lambda: machine.score(phenotypes), 5)
    graded, _ = timed(lambda: machine.score(phenotypes, by_case=True), 5)
    compiling, functions = timed(lambda: list(map(function_of, sources)), 2)
    running, theirs = timed(
        lambda: [wrong_in_python(f, cases, tolerance, copies) for f in functions], 2
    )
    assert counts.tolist() == theirs
    python, each = compiling + running, 1e6 / len(texts)
    ratios = python / ours, running / ours, python / graded
    looping = sum("for " in text or "while " in text for text in texts) / len(texts)
    cells = [task, "PonyGE2's" if grammar else "typed", len(texts), f"{looping:.0%}"]
    cells += [f"{python * each:,.0f}", f"{ours * each:.1f}", *(f"{ratio:.1f}" for ratio in ratios)]
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    return ratios


def main():
    warnings.simplefilter("ignore")
    print(
        "| Task | Grammar | Programs | With a loop | CPython, µs | derivo, µs | Ratio "
        "| If CPython compiled for free | If derivo also measures distances |"
    )
    ratios = list(map(measure, OWN))
    if shared := os.environ.get("DERIVO_SHARED"):
        for task, name in PROGSYS.items():
            file = Path(shared, f"grammars/ponyge2/progsys/{name}.bnf")
            ratios.append(measure(task, {"file": file, "dialect": "ponyge2"}))
    means = map(statistics.geometric_mean, zip(*ratios, strict=True))
    print("| Geometric mean | | | | | |", " | ".join(f"{mean:.1f}" for mean in means), "|")


if __name__ == "__main__":
    main()
