import pytest

import derivo
from derivo import SettingError, testing
from ilp import worlds
from ilp.worlds import problem_in

THINGS = "big(a). big(b). big(c). big(d). big(e). red(a). red(b). red(c). red(f). hot(d). hot(g)."
LABELS = [(f"t({each})", each in "abcd") for each in "abcdefgh"]
TESTS = """
:- learn(t(X), body(X)).
body(X) --> [] | test(X), body(X).
"""


def learnt(problem, grammar=None, **settings):
    method = {"name": "grendel", **settings}
    return derivo.evolve(problem, grammar=grammar, method=method, seed=1)


def test_covering_worked_by_hand(tmp_path):
    """Of 4 in 8, big keeps 4 in 5 (2.71 bits) and red 3 in 4 (1.75). After big, red keeps 3 in 3
    (0.97) and hot 1 in 1 (0.32). That leaves d, 1 in 5: big and hot keep 1 in 2 each.
    """
    grammar = TESTS + "test(X) --> [L] where member(P, [hot, red, big]), L =.. [P, X]."
    result = learnt(problem_in(tmp_path, THINGS, LABELS), grammar, beam=1)
    first, second = result.best.phenotype.splitlines()
    assert first == "t(A) :- big(A), red(A)."
    assert second in ("t(A) :- big(A), hot(A).", "t(A) :- hot(A), big(A).")
    assert result.history["best_fitness"] == [4, 1, 0]


def test_deferred_productions_wait_until_the_others_fail(tmp_path):
    problem = problem_in(tmp_path, THINGS + " all(a). all(b). all(c). all(d).", LABELS)
    grammar = TESTS + "preferred test(X) --> [big(X)] | [red(X)].\n{} test(X) --> [all(X)]."
    assert learnt(problem, grammar.format("")).best.phenotype == "t(A) :- all(A)."
    first, second = learnt(problem, grammar.format("deferred")).best.phenotype.splitlines()
    assert first in ("t(A) :- big(A), red(A).", "t(A) :- red(A), big(A).")
    assert second == "t(A) :- all(A)."


def test_the_result_is_in_the_grammars_language(tmp_path):
    """The unfinished clause t(A) :- big(A) has fewer errors than any that the grammar derives."""
    grammar = ":- learn(t(X), b(X)). b(X) --> [big(X)], more(X). more(X) --> [hot(X)]."
    result = learnt(problem_in(tmp_path, THINGS, LABELS), grammar)
    assert (result.best.phenotype, result.stopped_by) == ("t(A) :- big(A), hot(A).", "exhausted")


def test_a_left_recursive_grammar_ends(tmp_path):
    grammar = ":- learn(t(X), b(X)). b(X) --> [] | b(X), ([big(X)] | [red(X)] | [hot(X)])."
    assert learnt(problem_in(tmp_path, THINGS, LABELS), grammar).solved


@pytest.mark.parametrize("name", ["grandparent", "sibling", "uncle"])
def test_family_relations_generalise_to_new_examples(tmp_path, name):
    parents = worlds.family(150)
    examples, test = (worlds.family_examples(parents, name, 400, seed) for seed in (0, 1))
    best = learnt(problem_in(tmp_path, worlds.family_facts(parents), examples, test)).best
    assert (best.fitness, best.test_fitness, best.phenotype.count("\n")) == (0, 0, 0)


def test_recursion_is_learnt(tmp_path):
    facts = "".join(f"edge(n{at}, n{at + 1})." for at in range(12))
    examples = [(f"path(n{a}, n{b})", a < b) for a in range(13) for b in range(13)]
    result = learnt(problem_in(tmp_path, facts, examples, recursive=True))
    assert result.solved
    assert result.best.phenotype.count("path") == 3


def test_constants_are_learnt_and_quoted(tmp_path):
    facts = "".join(
        f"'has colour'({each}, '{'Dark red' if each in 'abcd' else 'blue'}')."
        for each in "abcdefgh"
    )
    best = learnt(problem_in(tmp_path, facts, LABELS)).best
    assert best.phenotype == "t(A) :- 'has colour'(A,'Dark red')."


def test_with_noise_declared_wrong_labels_are_not_learnt(tmp_path):
    parents = worlds.family(150)
    clean = worlds.family_examples(parents, "grandparent", 300)
    problem = problem_in(
        tmp_path, worlds.family_facts(parents), worlds.mislabelled(clean, 0.1), clean
    )
    best = learnt(problem, noise=0.1).best
    assert (best.test_fitness, best.phenotype.count("parent")) == (0, 3)


def test_it_conforms_and_resumes_after_any_clause(tmp_path):
    problem = problem_in(tmp_path, worlds.KRK_FACTS, worlds.krk_examples(100))
    testing.check_algorithm("grendel", problem=problem, method="grendel")
    testing.check_method("grendel", problem=problem)
    whole = derivo.Run(derivo.Setup.of(problem, method="grendel"), 1)
    saved = [whole.checkpoint() for _ in whole]
    assert len(saved) > 3
    for checkpoint in saved:
        resumed = derivo.Run(whole.setup, 1, checkpoint=checkpoint).finish()
        assert (resumed.best.phenotype, resumed.evaluations) == (
            whole.best.phenotype,
            whole.evaluations,
        )


def test_what_it_cannot_work_on_is_refused(tmp_path):
    problem = problem_in(tmp_path, THINGS, LABELS)
    with pytest.raises(SettingError, match="needs a grammar of clauses"):
        learnt("quartic")
    with pytest.raises(SettingError, match="line 4: grendel runs no goals"):
        learnt(problem, TESTS + "test(X) --> {member(Y, [a])}, [X = Y].")
    with pytest.raises(SettingError, match="Give grendel as the method"):
        derivo.evolve(problem, method="logenpro", algorithm="grendel")
