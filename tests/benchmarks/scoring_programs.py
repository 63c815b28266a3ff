"""Evaluations per CPU second, of all processes, for one tiny task scored in each way."""

import os
import sys
import tempfile
from pathlib import Path

import psutil

import derivo

GRAMMAR = derivo.Grammar.from_text("<e> ::= (<e>+<e>) | (<e>-<e>) | (<e>*<e>) | 1 | 2 | 3")
LUA = "function fitness(text) return math.abs(load('return ' .. text)() - 2027) end"
SHELL = ["sh", "-c", "read -r text; d=$(( $text - 2027 )); echo ${d#-}"]


def distance(text):
    return abs(eval(text) - 2027)


def cpu_so_far():
    """The guards' time is counted by their launcher, which is still alive."""
    alive = sum(sum(each.cpu_times()[:4]) for each in psutil.Process().children())
    return sum(os.times()[:4]) + alive


def cpu_seconds(problem, population, generations):
    started = cpu_so_far()
    settings = {"population": population, "generations": generations, "max_nodes": 20}
    result = derivo.evolve(problem, grammar=GRAMMAR, threads=1, seed=1, **settings)
    assert not any(result.details.get("failures", {}).values())
    return cpu_so_far() - started, result.evaluations


def main(folder):
    script = Path(folder, "score.lua")
    script.write_text(LUA)
    problems = {
        "function": ({"name": "function", "function": distance}, 100),
        "guarded": ({"name": "function", "function": distance, "timeout": 10}, 100),
        "lua": ({"name": "lua", "script": script}, 100),
        "command": ({"name": "command", "command": SHELL}, 2),
    }
    for name in sys.argv[1:] or problems:
        problem, generations = problems[name]
        cpu_seconds(problem, 1, 1)  # imports
        start, _ = cpu_seconds(problem, 1, 1)
        seconds, evaluations = cpu_seconds(problem, 500, generations)
        print(f"{name:9} {evaluations / (seconds - start):8,.0f} a second, start-up {start:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
