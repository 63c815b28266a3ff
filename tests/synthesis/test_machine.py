"""The machine against CPython."""

import ast
import os
from collections import Counter
from random import Random

import numpy as np
import pytest

from derivo import FitnessError, Grammar, Phenotypes, evolve
from derivo_plugins.synthesis import Synthesis
from derivo_plugins.synthesis.checking import is_right
from derivo_plugins.synthesis.examples import read_examples
from derivo_plugins.synthesis.machine import Ending, PythonMachine, as_python
from derivo_plugins.synthesis.printing import function_of, function_text, parsed
from synthesis import random_python
from synthesis.random_python import TABLES, compare

PROGRAMS = int(os.environ.get("FUZZ_PROGRAMS", "600"))


def machine_for(*cases, steps=5000):
    return PythonMachine(read_examples(cases), steps)


@pytest.fixture(scope="module")
def machine():
    return PythonMachine(random_python.examples(12), 3000)


def test_random_programs_give_what_cpython_gives(machine):
    endings = Counter()
    for seed in range(PROGRAMS):
        text = random_python.program(Random(seed))
        try:
            endings.update(
                each if type(each) is Ending else "value" for each in compare(machine, text)
            )
        except FitnessError:
            endings["refused"] += 12
            assert "pop(" in text or not is_python(text), text
    assert endings["value"] > 0.6 * endings.total()
    assert endings["refused"] < 0.02 * endings.total()
    assert all(endings[each] for each in Ending)


def is_python(text):
    try:
        function_of(function_text(text, 7, 2, {}))
    except SyntaxError:
        return False
    return True


def test_damaged_programs_are_refused_or_give_what_cpython_gives(machine):
    accepted = 0
    for seed in range(PROGRAMS):
        rng = Random(seed)
        text = random_python.program(rng)
        for _ in range(rng.choice([1, 1, 3])):
            at = rng.randrange(len(random_python.START) - 5, len(text) + 1)
            added = rng.choice(
                ["", "", " ", *"()[]:,.'\"\\\n\t\r#=-*<0e%;é", "not ", " if ", "{:\n"]
            )
            text = text[:at] + added + text[at + rng.choice([0, 1, 1, 4]) :]
        try:
            accepted += bool(compare(machine, text))
        except FitnessError:
            continue
    assert accepted > PROGRAMS / 20


@pytest.mark.parametrize("task", ["pig-latin", "word-stats", "vector-average", "grade"])
def test_the_typed_grammar_is_scored_as_cpython_would(task):
    problem = Synthesis(examples=Synthesis(task=task).cases[0].rows[:8], task=task)
    machine, texts = (
        problem.machines()[0],
        problem.default_grammar().sample(60, seed=1, max_height=6),
    )
    wrong, errors = machine.score(Phenotypes(texts), by_case=True)
    for text, count, row in zip(texts, wrong, errors, strict=True):
        passed = [
            type(result) is tuple and all(map(is_right, result, case.outputs, problem.tolerances()))
            for result, case in zip(compare(machine, text), machine.examples.rows, strict=True)
        ]
        assert (row == 0).tolist() == passed
        assert count == passed.count(False)


PROGSYS = {
    "Grade": "grade",
    "Median": "median",
    "Number IO": "number-io",
    "Scrabble Score": "scrabble-score",
    "Vector Average": "vector-average",
    "Word Stats": "word-stats",
}


@pytest.mark.parametrize("name", PROGSYS)
def test_progsys_grammars_give_what_cpython_gives(shared, name):
    path, rows = (
        shared / f"grammars/ponyge2/progsys/{name}.bnf",
        Synthesis(task=PROGSYS[name]).cases,
    )
    machine = PythonMachine(read_examples(rows[0].rows[:3]), 200_000, TABLES)
    marked, laid_out = (
        Grammar.from_file(path, dialect="ponyge2", indented=flag).sample(
            PROGRAMS // 25, seed=1, max_height=11
        )
        for flag in (False, True)
    )
    returned = 0
    for one, other in zip(marked, laid_out, strict=True):
        returned += sum(type(each) is tuple for each in compare(machine, one))
        assert ast.dump(parsed(one)) == ast.dump(parsed(other))
    assert returned > 2 * len(marked)


def test_progsys_loops_share_one_counter():
    guard = "\n\nif loopBreak% > loopBreakConst or stop.value:{:\nbreak\n:}loopBreak% += 1\n:}\n"
    text = "res0 = 0\n" + f"loopBreak% = 0\nwhile True:{{:\nres0 += 1{guard}" * 2
    loop = "while True:\n  res0 += 1\n  if loopBreak > 1500:\n    break\n  loopBreak += 1"
    assert as_python(text) == f"loopBreak = 0\nres0 = 0\n{loop}\n{loop}"
    assert machine_for(([0], [0]), steps=10**5).run(text) == [(1503,)]


def test_a_guarded_loop_that_only_counts_is_skipped_exactly():
    text = "n = 0\nwhile in0:\n  s = 'a' + 'b'\n  if n > 1000000: break\n  n += 1\nreturn n"
    assert machine_for(([1], [0]), ([0], [0])).run(text) == [(1_000_001,), (0,)]


def test_a_case_does_not_depend_on_those_beside_it():
    machine = PythonMachine(random_python.examples(150), 300)
    texts = [random_python.program(Random(seed)) for seed in range(60)]
    phenotypes, few = (
        Phenotypes(text for text in texts if "pop(" not in text),
        np.array([140, 3, 3]),
    )
    assert (
        machine.score(phenotypes, few, True)[1] == machine.score(phenotypes, None, True)[1][:, few]
    ).all()


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        ("while True: pass", Ending.OUT_OF_STEPS),
        ("s = 'ab'\nwhile s: s += s", Ending.OUT_OF_STEPS),
        ("[0] * 10 ** 9", Ending.OUT_OF_STEPS),
        ("(" * 300 + "1" + ")" * 300, Ending.OUT_OF_STEPS),
        ("1" + " + 1" * 5000, Ending.OUT_OF_STEPS),
        ("\n".join(f"v{n} = 1" for n in range(100)), Ending.OUT_OF_STEPS),
        ("2 ** 63", Ending.UNHELD),
        ("9007199254740993", Ending.UNHELD),
        ("'é'.upper()", Ending.UNHELD),
        ("[[1]]", Ending.UNHELD),
        ("1 // (in0 - 1)", Ending.RAISED),
        ("if in0 > 1: res0 = 1", Ending.RAISED),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_passes_a_bound_fails_its_case(text, ending):
    assert machine_for(([1], [1])).run(text) == [ending]


@pytest.mark.parametrize(
    ("text", "blamed"),
    [
        ("import os", "'import'"),
        ("res0 = 1\nres0 = open('f')", "line 2, 'open'"),
        ("in0.__class__", "'__class__'"),
        ("len(1, 2)", "'len' has the wrong number"),
        ("return 1, 2", "'return' has the wrong number"),
        ("x = zip(in0, in0)", "'zip'"),
        ("if in0:\nres0 = 1", "line 2"),
        ("007", "'007'"),
    ],
)
def test_what_is_outside_the_subset_shows_the_text(text, blamed):
    with pytest.raises(FitnessError, match=blamed) as caught:
        machine_for(([1], [1])).run(text)
    assert text in str(caught.value)


def edit_distance(one, other):
    row = list(range(len(other) + 1))
    for at, item in enumerate(one, 1):
        above, row = row, [at]
        for column, each in enumerate(other):
            row.append(min(above[column] + (item != each), above[column + 1] + 1, row[-1] + 1))
    return row[-1]


def test_errors_are_distances():
    rng = Random(1)
    pairs = {
        tuple("".join(rng.choices("abc", k=rng.randint(0, 64))) for _ in "12") for _ in range(40)
    }
    pairs = list(dict(pairs).items())
    machine = machine_for(*(([one], [other]) for one, other in pairs))
    errors = machine.score(Phenotypes(["in0"]), by_case=True)[1]
    assert errors[0].tolist() == [edit_distance(*pair) for pair in pairs]
    numbers = machine_for(([1], [4, 2.0, [1, 2, 3]]))
    assert numbers.score(Phenotypes(["return 1, 2.5, [2, 3]"]), by_case=True)[1].tolist() == [[4.5]]


@pytest.mark.parametrize(
    ("task", "steps"), [("pig-latin", 400), ("count-odds", 300), ("digits", 60)]
)
def test_a_program_does_not_depend_on_its_batch(task, steps):
    """Relatives share expressions, and so few steps end many cases halfway through one."""
    rows = Synthesis(task=task).cases[0].rows[:140]
    problem = Synthesis(task=task, examples=rows, steps=steps)
    settings = {"population": PROGRAMS // 4, "generations": 4, "max_nodes": 40, "threads": 1}
    texts = list(evolve(problem, seed=1, **settings).population.derivations.phenotypes())
    texts += ["in0 = in0 + in0\n" + text for text in texts[:20]]
    machine = problem.machines()[0]
    alone = [machine.score(Phenotypes([text]), by_case=True)[1][0] for text in texts]
    assert (machine.score(Phenotypes(texts), by_case=True)[1] == alone).all()
    for text, errors in zip(texts[::10], alone[::10], strict=True):
        assert [type(each) is Ending for each in machine.run(text)] == list(errors >= 1e12)
