"""Workloads W1-W5 and the timing harness shared by all peer drivers.

A driver is run as `python run_PEER.py W1 [variant] [--seed N] [--generations N]` and
prints one JSON line. Phenotypes are Python expressions; every fitness is minimised.
"""

import argparse
import contextlib
import json
import math
import os
import re
import resource
import statistics
import time
from collections import namedtuple
from pathlib import Path

for _name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[_name] = "1"  # before NumPy loads, so import this module first
import numpy as np  # noqa: E402

from derivo_plugins.ant.trails import santa_fe  # noqa: E402

np.seterr(all="ignore")
TOURNAMENT, ELITE, CROSSOVER, CODON_MUTATION, SUBTREE_MUTATION = 3, 10, 0.9, 0.02, 0.1
INIT_DEPTH, MAX_DEPTH, WORST = 6, 20, 1e30

X1 = np.arange(-10, 10) / 10
Y1 = X1**4 + X1**3 + X1**2 + X1

_rng = np.random.default_rng(0)  # Friedman-1
X4 = _rng.random((10, 10_000))
Y4 = (
    10 * np.sin(np.pi * X4[0] * X4[1])
    + 20 * (X4[2] - 0.5) ** 2
    + 10 * X4[3]
    + 5 * X4[4]
    + _rng.normal(size=10_000)
)
COLUMNS = {f"x{i}": column for i, column in enumerate(X4)}
FUNCTIONS = {"sin": np.sin, "cos": np.cos, "exp": np.exp, "log": np.log}

ONES = 2**32 - 1  # all 32 parity cases are packed into one integer
BITS = {f"d{i}": sum((c >> i & 1) << c for c in range(32)) for i in range(5)}
EVEN = sum((c.bit_count() % 2 == 0) << c for c in range(32))
GATES = {
    "AND": lambda a, b: a & b,
    "OR": lambda a, b: a | b,
    "NAND": lambda a, b: ONES ^ (a & b),
    "NOR": lambda a, b: ONES ^ (a | b),
}

FOOD = set(map(tuple, np.argwhere(santa_fe()).tolist()))


class Ant:
    def __init__(self):
        self.food, self.steps = set(FOOD), 600
        self.row, self.col, self.drow, self.dcol = 0, 0, 0, 1

    def sense(self):
        return ((self.row + self.drow) % 32, (self.col + self.dcol) % 32) in self.food

    def left(self):
        self.steps -= 1
        self.drow, self.dcol = -self.dcol, self.drow

    def right(self):
        self.steps -= 1
        self.drow, self.dcol = self.dcol, -self.drow

    def move(self):
        if self.steps > 0:
            self.steps -= 1
            self.row, self.col = (self.row + self.drow) % 32, (self.col + self.dcol) % 32
            self.food.discard((self.row, self.col))


def ant(text):
    a = Ant()
    program = eval(
        "lambda: (" + text + ")",
        {"food": a.sense, "left": a.left, "right": a.right, "move": a.move},
    )
    while a.steps > 0:
        program()
    return float(len(a.food))


def squared_error(prediction, target):
    residual = target - prediction
    error = float(residual @ residual)
    return error if math.isfinite(error) and error < WORST else WORST


QUARTIC = "<expr> ::= ( <expr> <op> <expr> ) | <var>\n<op> ::= + | - | *\n<var> ::= x | 1.0\n"
ANT = (
    "<code> ::= <line> | <code> , <line>\n"
    "<line> ::= ( <line> if food() else <line> ) | <op>\n"
    "<op> ::= left() | right() | move()\n"
)
PARITY = (
    f"<expr> ::= <op> ( <expr> , <expr> ) | <var>\n<op> ::= {' | '.join(GATES)}\n"
    f"<var> ::= {' | '.join(BITS)}\n"
)
TABLE = (
    "<expr> ::= ( <expr> <op> <expr> ) | <fn> ( <expr> ) | <var>\n"
    f"<op> ::= + | - | * | /\n<fn> ::= {' | '.join(FUNCTIONS)}\n"
    f"<var> ::= {' | '.join(COLUMNS)}\n"
)

Workload = namedtuple("Workload", "population generations grammar fitness")
_ENV1, _ENV3, _ENV4 = {"x": X1}, BITS | GATES, COLUMNS | FUNCTIONS
WORKLOADS = {
    "W1": Workload(100, 101, QUARTIC, lambda s: squared_error(eval(s, _ENV1), Y1)),
    "W2": Workload(500, 50, ANT, ant),
    "W3": Workload(1000, 20, PARITY, lambda s: float((eval(s, _ENV3) ^ EVEN).bit_count())),
    "W4": Workload(1000, 20, TABLE, lambda s: squared_error(eval(s, _ENV4), Y4)),
    # A target length: minimising the length would collapse every individual to "x".
    "W5": Workload(1000, 50, QUARTIC, lambda s: float(abs(len(s) - s.count(" ") - 60))),
}


def _infix(symbols):
    return [f"({{0}}{s}{{1}})" for s in symbols]


PRIMITIVES = {  # (format strings, leaves) for the peers that read no BNF
    "W1": (_infix("+-*"), ["x", "1.0"]),
    "W2": (["({0} if food() else {1})", "({0},{1})"], ["left()", "right()", "move()"]),
    "W3": ([g + "({0},{1})" for g in GATES], list(BITS)),
    "W4": (_infix("+-*/") + [f + "({0})" for f in FUNCTIONS], list(COLUMNS)),
    "W5": (_infix("+-*"), ["x", "1.0"]),
}
NODE = re.compile(r"\b(?!if\b|else\b)[\w.]+|[-+*/]")  # one match per expression node


class Run:
    """One measured run. `generations` counts the initial population as the first."""

    def __init__(self, peer, variants):
        parser = argparse.ArgumentParser()
        parser.add_argument("workload", choices=WORKLOADS)
        parser.add_argument("variant", nargs="?", choices=variants, default=variants[0])
        parser.add_argument("--seed", type=int, default=1)
        parser.add_argument("--generations", type=int)
        args = parser.parse_args()
        self.peer, self.name, self.variant, self.seed = peer, args.workload, args.variant, args.seed
        self.population, generations, self.grammar, self._fitness = WORKLOADS[self.name]
        self.generations = args.generations or generations
        self.calls, self.best, self.sample, self.extra = 0, math.inf, [], {}

    def fitness(self, text):
        return self.record(self._fitness(text), text)

    def record(self, value, program):
        self.calls += 1
        self.best = min(self.best, value)
        if self.calls % 20 == 0:
            self.sample.append(program)
        return value

    def measure(self, evolve, size=lambda text: len(NODE.findall(text))):
        with (
            Path(os.devnull).open("w") as null,
            contextlib.redirect_stdout(null),
            contextlib.redirect_stderr(null),
        ):
            start = time.process_time()
            evolve()
            cpu = time.process_time() - start
        individuals = self.population * self.generations
        print(
            json.dumps(
                {
                    "peer": self.peer,
                    "variant": self.variant,
                    "workload": self.name,
                    "seed": self.seed,
                    "cpu_s": round(cpu, 3),
                    "individuals": individuals,
                    "per_s": round(individuals / cpu),
                    "startup_cpu_s": round(start, 2),
                    "fitness_calls": self.calls,
                    "best": self.best,
                    "mean_nodes": round(statistics.mean(map(size, self.sample)), 1)
                    if self.sample
                    else None,
                    "peak_rss_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
                }
                | self.extra
            )
        )
