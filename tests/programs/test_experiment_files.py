"""The three problems in experiment files that lie outside the working folder."""

import json
from pathlib import Path

import pytest

from derivo import Experiment

SCRIPTS = {
    "function": (
        "tenths.py",
        "open('ran', 'w').close()\ndef f(text): return eval(f'10 // {text}')",
        'function = "tenths:f"\ntimeout = 60',
    ),
    "lua": (
        "tenths.lua",
        "io.open('ran', 'w'):close()\nfunction fitness(t) return load('return 10 // ' .. t)() end",
        'script = "tenths.lua"',
    ),
    "command": (
        "tenths.sh",
        'n=$(cat); : > "$DERIVO_FOLDER/../ran"; [ "$n" = 0 ] && exit 3; echo $((10 / n))',
        'command = "sh tenths.sh"\ncrash_status = 3',
    ),
}


def experiment(name):
    if name == "lua":
        pytest.importorskip("lupa")
    file, source, settings = SCRIPTS[name]
    Path("study").mkdir()
    Path("study", file).write_text(source)
    Path("study/g.bnf").write_text("<d> ::= 0 | 2 | 5")
    Path("study/e.toml").write_text(
        'grammar = "g.bnf"\npopulation = 12\ngenerations = 2\nseed = 1\nthreads = 1\n'
        f'[problem]\nname = "{name}"\ndeterministic = true\n{settings}'
    )
    return "study/e.toml"


@pytest.mark.parametrize("name", SCRIPTS)
def test_scripts_are_found_beside_the_file_and_reading_results_runs_none(cli, name):
    (run,) = json.loads(cli("run", experiment(name), "--out=out", "--json").stdout)["runs"]
    assert run["best"] == {"phenotype": "5", "fitness": 2}
    assert run["details"]["failures"]["crash"] == 1
    Path("ran").unlink()
    assert cli("report", "out").exit_code == 0
    assert not Path("ran").exists()


def test_the_runs_of_an_experiment_share_a_guard_but_not_its_workers():
    Path("counting.py").write_text(
        "import itertools\nprint(file=open('loads', 'a'))\ncalls = itertools.count()\n"
        "def f(text): return next(calls)"
    )
    problem = {"name": "function", "function": "counting:f", "timeout": 60, "deterministic": True}
    experiment = Experiment.of(problem, grammar="<s> ::= a", generations=1, runs=3, threads=1)
    assert [each.fitness for each in experiment.run(jobs=1).outcomes] == [0, 0, 0]
    assert Path("loads").read_text() == "\n"
