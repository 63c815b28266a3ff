"""Chance and hangs in a function that is called directly."""

import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import derivo
from derivo import Phenotypes
from derivo_plugins.programs import direct
from derivo_plugins.programs.function_problem import Function
from programs.scoring_tools import DIGITS

# ruff: noqa: NPY002
DRAWS = {
    "random": (random.random, lambda seed: random.Random(seed).random()),
    "gauss": (random.gauss, lambda seed: random.Random(seed).gauss()),
    "rand": (np.random.rand, lambda seed: np.random.RandomState(seed).rand()),
    "normal": (np.random.normal, lambda seed: np.random.RandomState(seed).normal()),
}


@pytest.mark.parametrize(("draw", "oracle"), DRAWS.values(), ids=DRAWS)
def test_each_phenotype_has_its_seed_however_late_the_function_draws(draw, oracle):
    """One normal number leaves a second behind, and using that moves no bit generator."""

    def stream(between):
        random.seed(5)
        np.random.seed(5)
        return [draw(), between(), draw(), draw()]

    def evaluate():
        problem = Function(lambda text: draw() if text == "draw" else 0)
        score = problem.prepare(DIGITS, None).evaluate
        batches = (["no"], 3), (["no", "no"], 4), (["no", "draw"], 6), (["draw", "draw"], 10)
        scores = [score(Phenotypes(texts), seed).tolist() for texts, seed in batches]
        assert scores == [[0], [0, 0], [0, oracle(7)], [oracle(10), oracle(11)]]

    assert stream(evaluate) == stream(lambda: None)


def noisy(text):
    time.sleep(0)  # lets another thread in
    return int(text) + random.random() + np.random.rand()


def test_a_noisy_run_is_the_same_under_guard_and_beside_other_threads():
    def history(problem):
        settings = {"population": 30, "generations": 3, "threads": 1, "seed": 1}
        return derivo.evolve(problem, grammar=DIGITS, **settings).history["mean_fitness"]

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(history, [noisy, noisy])
    assert first == second == history(Function(lambda text: noisy(text), timeout=60))


def swallow():
    try:
        spin()
    except BaseException:
        spin()


def spin():
    while True:
        pass


@pytest.mark.parametrize(
    ("hang", "in_thread"),
    [(lambda: pow(7, 1 << 10**7, 10**999 + 1), False), (swallow, False), (spin, True)],
)
def test_seconds_end_a_hang_and_keep_the_best_so_far(hang, in_thread, monkeypatch):
    monkeypatch.setattr(direct, "GRACE_SECONDS", 0.05)
    alarm, seen = signal.getsignal(signal.SIGALRM), []

    def fitness(text):
        seen.append(text)
        return hang() if len(seen) == 2 else 1

    def evolve():
        return derivo.evolve(fitness, grammar=DIGITS, population=5, seconds=0.1, seed=1)

    with pytest.warns(direct.ProgramHung, match=r"problem\.timeout"), ThreadPoolExecutor() as pool:
        result = pool.submit(evolve).result() if in_thread else evolve()
    assert (result.stopped_by, result.best.phenotype) == ("seconds", seen[0])
    assert (result.details, signal.getsignal(signal.SIGALRM)) == ({"hung": seen[1]}, alarm)


def test_a_first_error_that_passes_for_the_fitness_is_noticed():
    def errors(text):
        return [abs(eval(text, {"x": x}) - x * (x + 1)) for x in range(6)]

    def run(function, cases):
        problem = {"name": "function", "function": function, "cases": cases}
        grammar = "<e> ::= (<e> + <e>) | (<e> * <e>) | x | 1"
        return derivo.evolve(problem, grammar=grammar, goal=0, seed=1, generations=5)

    with pytest.warns(UserWarning, match="raise cases by one"):
        run(errors, 5)
    assert run(errors, 6).solved
    assert run(lambda text: [sum(e > 3 for e in errors(text)), *errors(text)], 6).solved


def test_marks_of_indentation_that_were_left_as_text_are_explained():
    with pytest.raises(derivo.FitnessError, match=r"SyntaxError(.|\n)*name the grammar's file"):
        derivo.evolve(exec, grammar="<s> ::= if 1:{:pass:} | if 2:{:pass:}")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"function": lambda text: {"Fitness": 1, "errors": [2]}, "cases": 1}, "key 'Fitness'"),
        ({"function": len, "test": lambda text: [1, 2]}, "The problem's test, which gives only"),
    ],
)
def test_a_misshapen_score_is_traced_to_its_cause(settings, message):
    with pytest.raises(derivo.FitnessError, match=message):
        derivo.evolve({"name": "function", **settings}, grammar="<s> ::= a | b")
