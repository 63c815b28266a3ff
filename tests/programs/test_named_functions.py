"""Functions by name, and the shapes of their scores."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

import derivo
from derivo import FitnessError, SettingError
from derivo_plugins.programs.function_problem import Function
from programs.scoring_tools import DIGITS, scored


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def test_the_command_line_finds_a_module_in_the_working_folder(cli):
    write("digits.bnf", "<d> ::= 1 | 2 | 3")
    write("near_target.py", "TARGET = 2")
    write("near.py", "from near_target import TARGET\nfitness = lambda t: abs(int(t) - TARGET)")
    settings = ("--set", "problem.function=near:fitness", "--set", "generations=1")
    result = cli("run", "--problem", "function", "--grammar", "digits.bnf", *settings, "--json")
    assert json.loads(result.stdout)["runs"][0]["best"]["phenotype"] == "2"


@pytest.mark.parametrize("module", ["twin", "random", "twins.inner"])
def test_modules_of_one_name_in_two_folders_are_not_confused(module):
    for folder in "12":
        write(f"{folder}/{module.replace('.', '/')}.py", f"def f(text): return {folder}")
        write(f"{folder}/twins/__init__.py", "")
    for folder in "121":
        assert scored(Function(f"{module}:f", folder=folder), "")[0] == [int(folder)]
    assert hasattr(__import__("random"), "gauss")


def test_a_file_or_an_installed_module_may_be_named():
    write("deep/by path.py", "class Scores:\n  size = staticmethod(len)")
    problem = Function("deep/by path.py:Scores.size")
    assert scored(problem, "abc")[0] == [3]
    assert problem.files() == [Path("deep/by path.py").resolve()]
    assert scored(Function("builtins:len"), "ab")[0] == [2]


def test_a_module_runs_only_when_a_run_starts():
    write("eager.py", "open('ran', 'w').close()\nf = len")
    setup = derivo.Setup.of({"name": "function", "function": "eager:f"}, grammar=DIGITS)
    assert setup.problem.files()
    assert not Path("ran").exists()
    derivo.Run(setup)
    assert Path("ran").exists()


@pytest.mark.parametrize("limits", [{}, {"timeout": 60}])
@pytest.mark.parametrize(
    ("name", "source", "message"),
    [
        ("absent:f", "", "no module 'absent' in"),
        ("faulty:fitnes", "fitness = len", "Did you mean 'fitness'"),
        ("faulty:f", "f = 3", "not a function"),
        ("faulty:f", "\nimport not_installed", r"not_installed.*faulty.py, line 2"),
        ("faulty:f", "\ndef f(:", r"SyntaxError.*faulty.py, line 2"),
    ],
)
def test_a_function_that_cannot_be_loaded_is_explained(name, source, message, limits):
    write("faulty.py", source)
    with pytest.raises(SettingError, match=message):
        scored(Function(name, **limits), "")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"function": "no_colon"}, "module:function"),
        ({"function": ".relative:f"}, "module:function"),
        ({"function": len, "batch": True, "timeout": 1}, "batch must be false"),
        ({"function": len, "objectives": 3, "maximise": [True, False]}, "lists 2 direction"),
        ({"function": len, "maximise": []}, "lists 0 direction"),
        ({"function": len, "timeout": 0}, "at least 0.001"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(SettingError, match=message):
        Function(**settings)


@pytest.mark.parametrize(
    ("settings", "result", "row"),
    [
        ({}, (3,), 3),
        ({"objectives": 2}, np.array([1, 2]), [1, 2]),
        ({"objectives": 2}, math.inf, [None, None]),
        ({"objectives": 2}, (1, 10**400), [1, None]),
        ({"cases": 3}, [1, 2, True], [4, 1, 2, 1]),
        ({"cases": 2}, (9, np.array([1, 2])), [9, 1, 2]),
        ({"cases": 1, "maximise": [True, False]}, (7, 8, [9]), [7, 8, 9]),
    ],
)
def test_shapes_of_scores(settings, result, row):
    assert scored(Function(lambda text: result, **settings), "")[0] == [row]
    assert scored(Function(lambda texts: [result], batch=True, **settings), "")[0] == [row]


@pytest.mark.parametrize(
    ("settings", "result", "message"),
    [
        ({}, (1, 2), "has 2 number.*objectives = 1"),
        ({"objectives": 2}, 1, "has 1 number"),
        ({"objectives": 2}, (1, None), "not a number"),
        ({"objectives": 2}, "12", "not a number"),
        ({"cases": 2, "objectives": 2}, [1, 2], "ask for 4"),
    ],
)
def test_a_score_of_the_wrong_shape_stops_the_run(settings, result, message):
    with pytest.raises(FitnessError, match=message):
        scored(Function(lambda text: result, **settings), "")


def test_each_objective_keeps_its_direction():
    problem = Function(lambda text: (int(text), -int(text)), maximise=[True, False])
    result = derivo.evolve(problem, grammar=DIGITS, generations=5, seed=1)
    assert result.best.objectives == (99, -99)


def test_a_selection_sees_the_errors_on_the_cases():
    class ByFirstCase:
        ranks_by = "errors"

        def select(self, errors, count, rng):
            return np.full(count, errors[:, 0].argmin())

    problem = Function(lambda text: [int(digit) for digit in text], cases=2)
    run = derivo.evolve(problem, grammar=DIGITS, selection=ByFirstCase(), generations=2, seed=1)
    for each, errors in zip(run.population, run.population.errors, strict=True):
        assert errors.tolist() == [int(digit) for digit in each.phenotype]
        assert each.fitness == errors.sum()
    assert derivo.evolve(problem, grammar=DIGITS, generations=2, seed=1).best.fitness == 2


@pytest.mark.parametrize("helper", ["namesake.py", "namesake/__init__.py"])
@pytest.mark.parametrize(
    "script",
    [
        "import namesake\ndef fitness(text): return namesake.VALUE",
        "def fitness(text):\n    import namesake\n    return namesake.VALUE",
    ],
)
def test_scripts_in_two_folders_each_get_their_own_helpers(script, helper, tmp_path):
    for value in (1, 2):
        (file := tmp_path / f"{value}" / helper).parent.mkdir(parents=True)
        file.write_text(f"VALUE = {value}")
        (tmp_path / f"{value}" / "twin.py").write_text(script)
    for value in (1, 2, 1, 2):
        problem = f"{tmp_path}/{value}/twin.py:fitness"
        result = derivo.evolve(problem, grammar="<s> ::= a | b", population=2, generations=1)
        assert result.best.fitness == value
