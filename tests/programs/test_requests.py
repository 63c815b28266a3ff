"""What a user's code can be told, and what else it can give, in each kind of problem."""

import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import derivo
from derivo import Experiment, FitnessError, Run, SettingError, Setup
from derivo.registry import registry
from programs.scoring_tools import DIGITS, scored

FULL = {"cases": 4, "samples": True, "changes": True, "outputs": True, "descriptors": 1}
SEARCH = {
    "grammar": DIGITS,
    "selection": {"name": "lexicase", "sample": 0.5},
    "columns": ["outputs", "descriptors"],
    "population": 6,
    "generations": 3,
    "threads": 1,
}
LUA = """
function fitness(text, generation, cases)
  local errors, outputs = {}, {}
  for i, case in ipairs(cases) do
    outputs[i] = tonumber(text) * (case - 1)
    errors[i] = outputs[i] + generation
  end
  return errors, outputs, tonumber(text) % 10
end"""
SHELL = """
read -r n; while read -r case; do
  errors="$errors $((n * case + DERIVO_GENERATION))" outputs="$outputs $((n * case))"
done < "$DERIVO_CASES"; echo $errors $outputs $((n % 10))"""


def function():
    def score(text, generation, cases):
        outputs = [int(text) * case for case in cases]
        errors = [each + generation for each in outputs]
        return {"errors": errors, "outputs": outputs, "descriptors": int(text) % 10}

    return {"name": "function", "function": score, "test": lambda text: -int(text), **FULL}


def problem_of(kind):
    if kind == "lua":
        pytest.importorskip("lupa")
        Path("s.lua").write_text(LUA)
        Path("t.lua").write_text("function fitness(text) return -tonumber(text) end")
        return {"name": "lua", "script": "s.lua", "test": "t.lua", **FULL}
    if kind == "command":
        test = ["sh", "-c", "echo -$(cat)"]
        return {"name": "command", "command": ["sh", "-c", SHELL], "test": test, **FULL}
    return function() | ({"timeout": 60} if kind == "guarded" else {})


@pytest.mark.parametrize("kind", ["function", "guarded", "lua", "command"])
def test_the_generation_and_the_sample_are_told_and_every_part_comes_back(kind):
    run = Run(Setup.of(problem_of(kind), **SEARCH), seed=1)
    result = run.finish()
    numbers = np.array([int(each.phenotype) for each in result.population])
    outputs, columns = np.outer(numbers, run.context.cases), result.population.columns
    assert outputs.shape == (6, 2)
    np.testing.assert_equal(columns["outputs"], outputs)
    np.testing.assert_equal(columns["errors"], outputs + 2)
    np.testing.assert_equal(columns["descriptors"][:, 0], numbers % 10)
    best = int(result.best.phenotype)
    assert (result.best.fitness, result.best.test_fitness) == (6 * best + 4 * 2, -best)


@pytest.mark.slow
def test_spreading_changes_none_of_it():
    experiment = Experiment.of(function(), seed=1, **SEARCH)
    spread, plain = experiment.run(jobs=2, spread=True), experiment.run(jobs=1)
    assert (len(spread.outcomes), spread.outcomes) == (1, plain.outcomes)


def test_map_elites_uses_the_functions_descriptors():
    problem = {"name": "function", "function": lambda t: (int(t), int(t[1])), "descriptors": 1}
    result = derivo.evolve(problem, grammar=DIGITS, method="map-elites", generations=3, seed=1)
    assert [each.phenotype for each in result.population] == [f"1{d}" for d in range(1, 10)]


def test_a_part_that_is_missing_is_named():
    problem = {"name": "function", "function": lambda text: {"fitness": 1}, "descriptors": 2}
    with pytest.raises(FitnessError, match=r"0 number.* under 'descriptors'.*ask for 2"):
        scored(problem, "")
    with pytest.raises(SettingError, match="samples = true needs cases"):
        scored({"name": "function", "function": len, "samples": True}, "")


def driven(run, score):
    while not run.stopped_by:
        asked = run.ask()
        run.tell(score(asked))
    return run.result()


def assert_same(result, expected):
    assert (repr(result.best), result.stopped_by) == (repr(expected.best), expected.stopped_by)
    assert result.evaluations == expected.evaluations
    np.testing.assert_equal(result.history, expected.history)


@pytest.mark.parametrize("method", registry().entries("method"))
def test_asking_and_telling_gives_the_result_of_evolve(method):
    def score(text):
        return abs(eval(text) - 50)

    grammar = "<e> ::= (<e>+<e>) | (<e>*<e>) | <d>\n<d> ::= 2 | 3"
    settings = {"grammar": grammar, "method": method, "population": 20, "generations": 4}
    try:
        expected = derivo.evolve(score, seed=1, **settings)
    except derivo.SettingError as error:
        pytest.skip(f"it needs more than a name: {error}")
    run = Run(Setup.of("external", **settings), seed=1)
    assert_same(driven(run, lambda asked: map(score, asked)), expected)


def test_the_caller_is_told_what_a_function_would_be():
    def score(text, generation, cases, rng=random):
        return [int(text) * case + generation + rng.random() for case in cases]

    def scores(asked):
        seeded = zip(asked, map(random.Random, asked.seeds), strict=True)
        return [score(text, asked.generation, asked.cases, rng) for text, rng in seeded]

    told, search = {"cases": 4, "samples": True, "changes": True}, SEARCH | {"columns": ()}
    expected = derivo.evolve({"name": "function", "function": score, **told}, seed=1, **search)
    run = Run(Setup.of({"name": "external", **told}, **search), seed=1)
    assert_same(driven(run, scores), expected)


def test_wrong_scores_can_be_told_again_and_a_run_can_be_stopped():
    run = Run(Setup.of("external", grammar=DIGITS, population=4), seed=1)
    asked = run.ask()
    with pytest.raises(SettingError, match="1 score"):
        run.tell([1])
    with pytest.raises(FitnessError, match="not a number"):
        run.tell([None] * 4)
    assert run.ask() == asked
    run.tell(map(int, asked))
    run.stop()
    assert (run.stopped_by, run.ask()) == ("callback", [])
    assert run.result().best.phenotype == min(asked)
    with pytest.raises(SettingError, match=r"run\.ask"):
        derivo.evolve("external", grammar=DIGITS)


@pytest.mark.slow
def test_an_abandoned_run_lets_python_exit():
    code = "import derivo as d; print(len(d.Run(d.Setup.of('external', grammar='<s>::=a')).ask()))"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=60)
    assert (done.returncode, done.stdout.strip(), done.stderr) == (0, b"500", b"")
