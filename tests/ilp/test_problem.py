import re

import clingo
import numpy as np
import pytest

import derivo
from derivo import DataError, FitnessError, Phenotypes, testing
from ilp import worlds
from ilp.worlds import problem_in

FACTS = """
% ann - bob - cat - dan, and bob - 'Eve'
:- dynamic parent/2.
parent(ann, bob). parent(bob, cat). parent(cat, dan). parent(bob, 'Eve').
age(ann, 80). age(bob, 55.5). age(cat, 30). age(dan, 2).
child(X, Y) :- parent(Y, X).
"""
EXAMPLES = [
    ("r(ann, cat)", True),
    ("r(ann, 'Eve')", True),
    ("r(ann, dan)", False),
    ("r(dan, dan)", False),
]


def scores(problem, *programs):
    objective = derivo.Run(derivo.Setup.of(problem, method="logenpro"), 1).objective
    return objective.evaluate_cases(Phenotypes(programs), 0)


@pytest.mark.parametrize(
    ("program", "errors"),
    [
        ("", "1100"),
        ("r(A,B).", "0011"),
        ("r(A, B) :- parent(A, C),\n  child(B, C).", "0000"),
        ("r(A,A).  r(_,'Eve').", "1001"),
        ("r(A,B) :- A \\= B, \\+ parent(B,_).", "1010"),
        ("r(A,B) :- C = B, age(C,N), N > 2.0, N =< 55.5, true.", "0100"),
        ("r(A,B) :- parent(A,B). r(A,B) :- parent(A,C), r(C,B).", "0010"),
    ],
)
def test_programs_worked_by_hand(tmp_path, program, errors):
    found = scores(problem_in(tmp_path, FACTS, EXAMPLES), program)
    assert "".join(map(str, found["errors"][0])) == errors
    assert found["fitness"][0] == errors.count("1")


def test_what_prolog_would_not_answer_has_the_worst_fitness(tmp_path):
    slow = "r(A,B) :- " + "parent(_,_), " * 5 + "a = b."
    programs = ("r(A,B) :- r(A,C), parent(C,B).", "r(A,B) :- A < B.", "r(A,B) :- C < 3.", slow)
    found = scores(problem_in(tmp_path, FACTS, EXAMPLES, steps=1000), *programs, "r(A,B).")
    assert found["fitness"].tolist() == [np.inf] * 4 + [2]


def wrong_by_clingo(facts, program, examples):
    """Each rule is tied to the examples, since clingo wants every variable bound."""
    rules = re.sub(r"(?m)^(\w+\(.*?\))(?: :- (.*))?\.$", r"\1 :- asked(\1); \2.", program)
    rules = rules.replace("; .", ".").replace("\\+", "not").replace("\\=", "!=")
    control = clingo.Control(["--warn=none"])
    control.add(facts + rules + "".join(f"asked({goal})." for goal, _ in examples))
    control.ground([("base", [])])
    with control.solve(yield_=True) as models:
        model = next(iter(models))
        return [model.contains(clingo.parse_term(goal)) != true for goal, true in examples]


def test_random_programs_agree_with_clingo(tmp_path):
    parents = worlds.family(25)
    facts, examples = worlds.family_facts(parents), worlds.family_examples(parents, "uncle", 40)
    problem = problem_in(tmp_path, facts, examples)
    programs = derivo.Setup.of(problem, method="logenpro").grammar.sample(200, max_height=9, seed=1)
    errors = scores(problem, *programs)["errors"]
    assert len(np.unique(errors, axis=0)) > 10
    assert errors.tolist() == [wrong_by_clingo(facts, each, examples) for each in programs]


@pytest.mark.parametrize("method", ["grendel", "logenpro"])
def test_clingo_confirms_what_is_learnt(tmp_path, method):
    examples, test = worlds.krk_examples(150), worlds.krk_examples(150, seed=1)
    problem = problem_in(tmp_path, worlds.KRK_FACTS, examples, test)
    best = derivo.evolve(
        problem, method=method, grammar=worlds.KRK_GRAMMAR, generations=20, seed=1
    ).best
    confirmed = (
        sum(wrong_by_clingo(worlds.KRK_FACTS, best.phenotype, e)) for e in (examples, test)
    )
    assert (best.fitness, best.test_fitness) == tuple(confirmed)
    assert best.test_fitness < 10


def test_any_method_runs_on_a_context_free_grammar(tmp_path):
    grammar = '<c> ::= "r(A, B) :- " <l> ", " <l> "."\n<l> ::= parent(<v>, <v>)\n<v> ::= A | B | C'
    assert derivo.evolve(problem_in(tmp_path, FACTS, EXAMPLES), grammar=grammar, seed=1).solved


def test_it_conforms(tmp_path):
    testing.check_problem(problem_in(tmp_path, FACTS, EXAMPLES), method="logenpro")


def test_files_as_people_save_them(tmp_path):
    both = tmp_path / "all.pl"
    text = FACTS + "".join(f"{'pos' if true else 'neg'}( {goal} ) ." for goal, true in EXAMPLES)
    both.write_text(text, encoding="utf-8-sig", newline="\r\n")
    found = scores({"name": "ilp", "facts": both, "examples": both}, "r(A,B).")
    assert found["errors"].tolist() == [[0, 0, 1, 1]]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"facts": "a(b).\nparent(Ann, bob)."}, "line 2: Ann is a variable"),
        ({"facts": "a(b)\na(c)."}, "line 2: expected the full stop"),
        ({"facts": "a(X) :- parnt(X, _). parent(a, b)."}, "defines parnt/2.*'parent/2'"),
        ({"facts": "a(X) :- b(f(X)). b(c)."}, "within a list or a compound"),
        ({"facts": "a(X) :- X."}, "line 1: a variable stands where a literal"),
        ({"facts": "_."}, "line 1: a variable stands where a literal"),
        ({"facts": ""}, "has no facts"),
        ({"facts": "r(a, b)."}, "already defines r/2"),
        ({"examples": "r(a, b)."}, r"line 1: an example is pos\("),
        ({"examples": "pos(r(a, B))."}, "B is a variable"),
        ({"examples": "pos(r(a, b))."}, "has no neg"),
        ({"examples": "% none"}, "has no examples"),
        ({"test": "pos(r(a))."}, "is about r/1"),
    ],
)
def test_mistakes_in_the_files_are_named(tmp_path, files, message):
    with pytest.raises(DataError, match=message):
        scores(problem_in(tmp_path, **{"facts": FACTS, "examples": EXAMPLES, **files}))


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("r(A,B) :- parnt(A,B).", "defines parnt/2"),
        ("age(A,B).", "no example is about"),
        ("r(A,B)", "not of the form"),
        ("r(A,B), age(A,B).", "not of the form"),
        ("r(A,B) :- .", "not of the form|expected a term"),
        ("r(A,B) :- age(A.", "expected a comma"),
    ],
)
def test_a_text_that_is_no_program_is_named(tmp_path, program, message):
    with pytest.raises(FitnessError, match=message):
        scores(problem_in(tmp_path, FACTS, EXAMPLES), program)
