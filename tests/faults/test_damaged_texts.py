"""Damaged text for the readers that have C behind them: it works, or is refused with a message.

For a long run, set FUZZ_TEXTS.
"""

import os
from contextlib import suppress
from random import Random

import numpy as np

import derivo
from derivo import DataError, FitnessError, Grammar, Phenotypes
from derivo.grammar import Production, Rule
from derivo_plugins.synthesis.examples import read_examples
from derivo_plugins.synthesis.machine import PythonMachine, as_python
from derivo_plugins.toolkit import parse
from faults.programs import DEBRIS, damaged
from ilp.worlds import problem_in

TEXTS = int(os.environ.get("FUZZ_TEXTS", "300"))
MARKS = ["{:", ":}", ":{:\n", "\n", "\n", "\\\n", " ", "\t", "\r", "'", "{", ":", "}", "a", "é"]
GUARDS = ["loopBreak%", "loopBreak% = 0\n", "loopBreakConst or stop.value", "forCounter%", "l", "%"]
FACTS = "p(a, b). p(b, c). p(c, 'D'). n(a, 1). n(b, 2.5). q(X, Y) :- p(Y, X), \\+ n(X, _)."
PROGRAM = "r(A, B) :- p(A, C), r(C, B), A \\= B. r(A, B) :- n(A, N), N < 2, \\+ q(B, [a])."
PROLOG = [*DEBRIS, *"ABN_", ":-", "\\+", "=", "\\=", "<", "true", "r(A, B)", "p(_, _)", "n"]


def test_marks_of_indentation_are_laid_out_and_parsed_back():
    parsed = 0
    for rng in map(Random, range(TEXTS)):
        marked = "".join(["a", *rng.choices(MARKS, k=rng.randint(1, 12)), "a"])
        grammar = Grammar([Rule("s", [Production([marked])])], indented=True)
        (text,) = grammar.sample(1, seed=0)
        assert [each for each in text if each in "aé"] == [each for each in marked if each in "aé"]
        assert parse(grammar, text).phenotype == text
        with suppress(DataError):
            parsed += bool(parse(grammar, text[: rng.randrange(9)] + rng.choice(MARKS)))
    assert parsed < TEXTS / 4


def test_the_loop_guards_of_progsys_are_rewritten():
    machine = PythonMachine(read_examples([([1], [2])]), 100)
    for rng in map(Random, range(TEXTS)):
        text = "".join(rng.choices(MARKS + GUARDS, k=rng.randrange(16)))
        assert as_python(text).count("é") == text.count("é")
        with suppress(FitnessError):
            assert machine.score(Phenotypes([text]))[0][0] in (0, 1)


def test_a_prolog_program_scores_alike_alone_and_among_others(tmp_path):
    examples, judged = [("r(a, c)", True), ("r(c, a)", False), ("r(b, 'D')", True)], 0
    for rng in map(Random, range(TEXTS // 20)):
        facts = damaged(FACTS, PROLOG, rng).replace(": -", ":-") if rng.random() < 0.5 else FACTS
        try:
            problem = problem_in(tmp_path, facts.replace("\\ +", "\\+"), examples, steps=2000)
            score = derivo.Run(derivo.Setup.of(problem, grammar="<s> ::= x")).objective.evaluate
        except DataError:
            continue
        alone = {}
        for _ in range(40):
            pieces = PROGRAM.split()
            at = rng.randrange(len(pieces))
            pieces[at] = rng.choice([damaged(pieces[at], PROLOG, rng), "A),", "_),", *pieces])
            text = " ".join(pieces)
            with suppress(FitnessError):
                alone[text] = score(Phenotypes([text]), 0)["fitness"][0]
        assert np.array_equal(score(Phenotypes(alone), 0)["fitness"], list(alone.values()))
        judged += len(alone)
    assert judged > TEXTS / 20
