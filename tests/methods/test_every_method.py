import json
import sys

import numpy as np
import pytest
from scipy.stats import fisher_exact

import derivo
from derivo.registry import registry
from oracles import general_methods

METHODS = general_methods()


@pytest.fixture
def problems(tmp_path):
    """The settings that each bundled problem needs."""

    def file(name, text):
        (tmp_path / name).write_text(text)
        return str(tmp_path / name)

    words = {"grammar": "<s> ::= a | b | <s><s>"}
    shell = [sys.executable, "-S", "-c", "print(len(input()))"]
    return {
        "regression": {"data": file("t.csv", "a,y\n1,2\n2,5\n3,10\n")},
        "ant": {"trail": file("trail.txt", ".##.\n..#.\n..##\n")},
        "ilp": {
            "facts": file("f.pl", "p(a). q(b)."),
            "examples": file("e.pl", "pos(t(a)). neg(t(b))."),
            "grammar": '<c> ::= "t(A) :- " <l> "."\n<l> ::= p(A) | q(A)',
        },
        "synthesis": {"examples": [([1], [2]), ([3], [6])]},
        "function": {"function": len, **words},
        "lua": {"script": file("f.lua", "function fitness(text) return #text end"), **words},
        "command": {"command": shell, **words},
    }


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.slow] * (name in ("lua", "command")))
        for name in registry().entries("problem")
        if name != "external"
    ],
)
def test_every_method_runs_on_every_problem(name, problems):
    own = problems.get(name, {})
    settings = {"grammar": own.pop("grammar", None), "population": 6, "generations": 2}
    problem = derivo.Setup.of({"name": name, **own}, **settings).problem
    for method in METHODS:
        result = derivo.evolve(problem, method=method, stop_when_solved=False, seed=1, **settings)
        assert result.generations == 2, method
        assert result.best.phenotype, method


def test_the_command_line_takes_them_by_name(cli):
    names = [part for method in METHODS for part in ("--method", method)]
    result = cli("run", "--problem", "quartic", *names, "--set", "generations=3", "--json")
    assert len(json.loads(result.stdout)["runs"]) == len(METHODS)


@pytest.mark.slow
@pytest.mark.parametrize(("problem", "individuals"), [("quartic", 5000), ("santa-fe", 25_000)])
def test_the_methods_solve_more_often_than_random_search(problem, individuals):
    """tests/benchmarks/comparison.py shows the same of all the methods."""

    def outcomes(method, runs):
        setup = derivo.Setup.of(problem, method=method, individuals=individuals, threads=1)
        solved = sum(derivo.Run(setup, 1, run).finish().solved for run in range(runs))
        return np.array([solved, runs - solved])

    chance = outcomes("random-search", 40)
    for method in ("dsge", "pi-ge", "pge"):
        table = [outcomes(method, 25), chance]
        assert fisher_exact(table, "greater").pvalue < 0.01, (method, table)
