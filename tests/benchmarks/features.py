"""Times the plugins' features at two sizes, ten times apart, and prints a Markdown table.

    python tests/benchmarks/features.py [WORD]

A word keeps only the rows that hold it. Figures are CPU time, that of child processes included.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from grammars import tangle
from scaling import reverse_tail, rules, table

import derivo
from derivo_plugins.toolkit import parse

AMBIGUOUS = "<e> ::= <e>+<e> | <e>*<e> | x"
BRACKETED = "<e> ::= (<e>+<e>) | (<e>*<e>) | x"
GENERATIONS = 20


def seconds(function, *arguments, **settings):
    def now():
        alive = sum(sum(each.cpu_times()[:4]) for each in psutil.Process().children())
        return time.process_time() + sum(os.times()[2:4]) + alive

    started = now()
    function(*arguments, **settings)
    return now() - started


def run(problem="quartic", population=1000, generations=GENERATIONS, **settings):
    """Microseconds for each individual."""
    settings |= {"stop_when_solved": False, "threads": 1, "seed": 1}
    derivo.evolve(problem, population=10, generations=2, **settings)  # imports
    taken = seconds(
        derivo.evolve, problem, population=population, generations=generations, **settings
    )
    return taken / (population * generations) * 1e6


def by_population(problem="quartic", **settings):
    return "population", 1000, "µs an individual", partial(run, problem, **settings)


def lexicase(cases):
    return run(table(cases), generations=5, selection="epsilon-lexicase")


def learning(count):
    return run(len, grammar=rules(count), method="bias-learning")


def chain(characters):
    return "x" + "".join(random.Random(0).choices(["+x", "*x"], k=characters // 2))


def nest(characters):
    return "(x+" * (characters // 4) + "x" + ")" * (characters // 4)


def parsing(grammar, text, characters):
    return seconds(parse, derivo.Grammar.from_text(grammar), text(characters)) * 1e3


def seeding(characters):
    initialiser = {"name": "seeded", "programs": chain(characters), "rest": {"max_height": 6}}
    settings = {"max_height": 20, "population": 100, "generations": 1}
    return seconds(derivo.evolve, len, grammar=AMBIGUOUS, initialiser=initialiser, **settings) * 1e3


def command(grammar, name, *options, lines=()):
    """Milliseconds, start-up included."""
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "grammar.bnf")).write_text(grammar)
        words = [sys.executable, "-m", "derivo", "grammar", name, file, *options]
        given = {"input": "\n".join(lines), "text": True, "stdout": subprocess.DEVNULL}
        return seconds(subprocess.run, words, check=True, **given) * 1e3


def mapping(count):
    genomes = np.random.default_rng(0).integers(256, size=(count, 100)).tolist()
    return command(BRACKETED, "map", lines=(" ".join(map(str, each)) for each in genomes))


def parsing_lines(count):
    lines = derivo.Grammar.from_text(BRACKETED).sample(count, max_height=8, seed=1)
    return command(BRACKETED, "parse", lines=lines)


SET = {"name": "tree-gp", "functions": ["+", "-", "*"], "terminals": ["x", "1.0"]}
PYTHON_MUTATION = {"method": "ge", "operators": [derivo.Mutation(reverse_tail)]}
GUARDED = {"name": "function", "function": len, "timeout": 1}
FEATURES = {
    "The plain loop: `cfg-gp`": by_population(),
    "The plain loop: `ge`": by_population(method="ge"),
    "`islands`": by_population(method="islands"),
    "`stages`": by_population(method="stages"),
    "`restarts`": by_population(method="restarts"),
    "`auto`": by_population(method="auto"),
    "`map-elites`": by_population(method="map-elites"),
    "`meta-grammar`": by_population(method="meta-grammar"),
    "`block-crossover`": by_population(method="ge", operators=["block-crossover"]),
    "Lineage columns": by_population(columns=["parents", "operator", "age"]),
    "`bias-learning`": by_population(method="bias-learning"),
    "`tree-gp`": by_population(method=SET),
    "`logenpro`": by_population(method="logenpro"),
    "`nsga2`": by_population(method="nsga2"),
    "`lexicase` on parity": by_population("parity", selection="lexicase"),
    "`epsilon-lexicase`": by_population(selection="epsilon-lexicase"),
    "`dot-product`": by_population("dot-product"),
    "A Python fitness function": by_population(len, grammar=BRACKETED),
    "The same, guarded": by_population(GUARDED, grammar=BRACKETED, generations=10),
    "A Python mutation of every genome": by_population(**PYTHON_MUTATION),
    "The plain loop on a table": ("cases", 200, "µs an individual", lambda n: run(table(n))),
    "`epsilon-lexicase` on a table": ("cases", 200, "µs an individual", lexicase),
    "`bias-learning` of a large grammar": ("rules", 30, "µs an individual", learning),
    "`parse`, bracketed": ("characters", 4000, "ms", partial(parsing, BRACKETED, nest)),
    "`parse`, ambiguous": ("characters", 4000, "ms", partial(parsing, AMBIGUOUS, chain)),
    "`seeded`, ambiguous": ("characters", 4000, "ms", seeding),
    "`derivo grammar check`": ("rules", 500, "ms", lambda n: command(tangle(n), "check")),
    "`derivo grammar reduce`": (
        *("rules", 500, "ms"),
        lambda count: command(tangle(count), "reduce", "--partial", "--max-productions=20000"),
    ),
    "`derivo grammar sample`": (
        *("trees", 10_000, "ms"),
        lambda count: command(BRACKETED, "sample", f"--count={count}", "--seed=1"),
    ),
    "`derivo grammar map`": ("genomes", 5000, "ms", mapping),
    "`derivo grammar parse`": ("phenotypes", 1000, "ms", parsing_lines),
}


def main(word=""):
    print("| Feature | Size | Cost | At ten times the size | Unit |\n|---|--:|--:|--:|---|")
    for name, (noun, size, unit, measure) in FEATURES.items():
        if word in name:
            figures = " | ".join(f"{measure(each):,.1f}" for each in (size, 10 * size))
            print(f"| {name} | {noun}: {size:,} | {figures} | {unit} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
