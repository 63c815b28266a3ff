"""Experiment files, and the same experiments in Python."""

import json
import tomllib

import pytest

import derivo
from derivo import Experiment, Run, SettingError, Setup
from derivo.registry.overrides import with_settings
from derivo_plugins.programs.function_problem import Function

SMALL = {"population": 20, "generations": 4}
COMPARISON = """
problem = "quartic"
runs = 3
seed = 7
population = 20
generations = 4
selection = { name = "tournament", size = 5 }

[grid]
elite = [0, 2]

[setups.trees]
selection.size = 2

[setups.codons]
method = "ge"
selection = "roulette"
elite = 1
runs = 2
grid.operators.codon-mutation.rate = [0.1, 0.2]
"""


@pytest.fixture
def write(tmp_path):
    def written(text):
        (tmp_path / "a.toml").write_text(text)
        return tmp_path / "a.toml"

    return written


def test_setups_and_grids_are_laid_over_the_shared_settings(write):
    experiment = Experiment.from_file(write(COMPARISON))
    rate = "codons operators.codon-mutation.rate="
    runs = {"trees elite=0": 3, "trees elite=2": 3, f"{rate}0.1": 2, f"{rate}0.2": 2}
    assert {name: arm.runs for name, arm in experiment.arms.items()} == runs
    trees, codons = experiment.setups["trees elite=2"], experiment.setups[f"{rate}0.2"]
    assert (trees.selection.size, trees.replacement.elite, trees.population) == (2, 2, 20)
    assert (type(codons.selection).__name__, codons.operators[-1].rate) == ("Roulette", 0.2)


@pytest.mark.parametrize(
    ("key", "under", "over", "merged"),
    [
        ("problem", {"bits": 4}, "parity", {"name": "parity", "bits": 4}),
        ("problem", {"name": "parity", "bits": 4}, "parity", {"name": "parity", "bits": 4}),
        ("problem", {"name": "parity", "bits": 4}, "quartic", "quartic"),
        ("grammar", "a", {"dialect": "d"}, {"name": "a", "dialect": "d"}),
        ("grammar", "a", {"file": "b"}, {"file": "b"}),
        ("grammar", {"dialect": "d"}, "b", {"name": "b", "dialect": "d"}),
        ("grammar", {"file": "a", "dialect": "d"}, "b", "b"),
        ("grammar", {"file": "a", "dialect": "d"}, {"text": "b"}, {"text": "b", "dialect": "d"}),
    ],
)
def test_no_layer_is_dropped_unless_another_replaces_it(key, under, over, merged):
    assert with_settings({key: under}, {key: over}) == {key: merged}


def test_a_file_and_python_make_the_same_experiment(write, assert_same):
    from_file = Experiment.from_file(write(COMPARISON)).run(jobs=1)
    assert_same(from_file, Experiment.of(**tomllib.loads(COMPARISON)).run(jobs=1))


@pytest.mark.parametrize("maximise", [False, True])
def test_each_run_is_the_bare_run_of_its_seed_and_number(maximise):
    settings = {**SMALL, "maximise": maximise, "goal": 0, "stop_when_solved": False}
    results = Experiment.of("santa-fe", runs=3, seed=2, **settings).run(jobs=1)
    for number, row in results.runs.iterrows():
        bare = Run(Setup.of("santa-fe", **settings), 2, number).finish()
        assert (row.phenotype, row.fitness) == (bare.best.phenotype, bare.best.fitness)
        history = results.history.query("run == @number")
        for column, values in bare.history.items():
            assert history[column].tolist() == pytest.approx(values, rel=1e-6)


def test_options_win_over_the_file(write, cli):
    options = ["--setup", "trees", "--runs", 1, "--set", "elite=3", "--set", "population=10"]
    output = cli("run", write(COMPARISON), *options, "--json").stdout
    assert [(r["setup"], r["individuals"]) for r in json.loads(output)["runs"]] == [("trees", 40)]


def test_a_method_option_cannot_make_a_setups_name_a_lie(write, cli):
    result = cli("run", write(COMPARISON), "--method", "cfg-gp")
    assert (result.exit_code, "--setup" in result.stderr) == (2, True)


def test_paths_are_relative_to_the_file(study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "target.txt").write_text("a namesake")
    setup = Experiment.from_file("study/study.toml").setups["drift"]
    assert setup.problem.target == study.with_name("target.txt")
    study.with_name("target.txt").unlink()
    with pytest.raises(SettingError, match="file that exists"):
        Experiment.from_file(study)
    found = Experiment.from_file(study, data=tmp_path).setups["drift"]
    assert found.problem.target == tmp_path / "target.txt"


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ("population", "populaton", "line 5, setup 'trees elite=0': There is no setting"),
        ("runs = 2", "runs = 0", "line 19, setup 'codons"),
        ('"roulette"', '"roulete"', "line 17, setup 'codons"),
        ("0.2]", "2]", "line 20, setup 'codons"),
        ("elite = [0, 2]", "elite = 2", "line 10: In the grid, elite is 2"),
        ('"ge"', "ge", "line 16"),
        ("elite = 1", "seed = 1", "belongs to the whole experiment"),
        ("[setups.trees]", '[setups."=1+1"]', "does not start with"),
        ('problem = "quartic"', "", "Name a problem"),
        ("elite = [0, 2]", f"elite = {[*range(101)]}\nthreads = {[*range(101)]}", "limit"),
    ],
)
def test_mistakes_are_placed_before_anything_runs(write, cli, tmp_path, before, after, message):
    result = cli("run", write(COMPARISON.replace(before, after)), "--out", tmp_path / "out")
    assert result.exit_code == 2
    assert "a.toml" in result.stderr
    assert message in result.stderr
    assert not (tmp_path / "out").exists()


def test_a_grammar_that_the_last_problem_cannot_compile_stops_the_first_run(tmp_path):
    setups = {"good": {}, "bad": {"grammar": "<e> ::= x | what(<e>)"}}
    with pytest.raises(derivo.DerivoError, match="what"):
        Experiment.of("quartic", setups=setups).run(tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("wrap", [lambda function: function, Function])
def test_only_setups_of_one_problem_are_compared(wrap):
    def scaled(factor):
        return wrap(lambda phenotype: factor * len(phenotype))

    grid = {"problem": [scaled(1), scaled(2)], "method": ["ge", "cfg-gp"]}
    results = Experiment.of(grammar="<s> ::= a | a<s>", grid=grid, runs=2, **SMALL).run(jobs=1)
    pairs = [(each.first, each.second) for each in results.comparisons]
    assert pairs == [(f"problem=#{n} ge", f"problem=#{n} cfg-gp") for n in (1, 2)]
