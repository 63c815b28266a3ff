from collections import Counter

import numpy as np
import pytest

import oracles
from derivo import Derivations, GrammarError, Limits
from derivo_plugins.logic import Compound, LogicGrammar, Variable


def sample(text, count=1, **goals):
    return LogicGrammar.from_text(text, goals=goals).sample(count, seed=1)


@pytest.mark.parametrize(("low", "high"), [(-10, 10), (0, 1e-12), (1e9, 1e9 + 1), (-0.75, -0.25)])
def test_random_is_uniform_between_its_ends(low, high):
    values = np.array(sample(f"s -> {{ random({low}, {high}, ?a) }}, [ ?a ].", 4000), float)
    assert low <= values.min() < values.max() <= high
    assert len(set(values)) > 3990
    quarters = Counter(((values - low) / (high - low) * 4).astype(int).tolist())
    assert oracles.follows(quarters, dict.fromkeys(range(4), 1 / 4))


def test_random_between_includes_both_ends():
    counts = Counter(sample("s --> {random_between(-1, 2, N)}, [N].", 4000))
    assert oracles.follows(counts, dict.fromkeys(["-1", "0", "1", "2"], 1 / 4))


def test_random_tests_a_number_that_is_known():
    text = "s --> {member(N, [0, 2, 2.5, 7, a])}, {random_between(1, 5, N)}, [N]."
    assert set(sample(text, 50)) == {"2"}


def test_results_stay_fixed_and_goals_run_only_in_new_subtrees(rng):
    issued = []

    def ticket(rng, _):
        issued.append(len(issued))
        return issued[-1]

    text = "s --> s, s. s --> {ticket(T)}, [T]. s --> {random(0, 1, R)}, [R]."
    grammar, limits = LogicGrammar.from_text(text, goals={"ticket": ticket}), Limits(6)
    trees = Derivations.random(grammar, 200, limits, rng)
    first, count = set(" ".join(trees.phenotypes()).split()), len(issued)
    for _ in range(10):
        trees = grammar.kernels.cross(trees.take(rng.permutation(200)), 1, limits, rng)
    assert set(" ".join(trees.phenotypes()).split()) <= first
    assert len(issued) == count
    mutants = grammar.kernels.mutate(trees, 1, 2, limits, rng)
    assert set(" ".join(mutants.phenotypes()).split()) - first >= set(map(str, issued[count:]))
    assert len(issued) > count


def test_a_result_moves_only_to_where_it_still_holds(rng):
    text = """s --> low(1), low(100).
              low(N) --> {random_between(N, 105, A), twice(N, B)}, [A, B]."""
    grammar = LogicGrammar.from_text(text, goals={"twice": lambda rng, n, _: 2 * n})
    trees = Derivations.random(grammar, 400, Limits(), rng)
    for _ in range(5):
        trees = grammar.kernels.cross(trees, 1, Limits(), rng)
    values = np.array([text.split() for text in trees.phenotypes()], int)
    assert (values[:, 1::2] == (2, 200)).all()
    assert values[:, 2].min() == 100


def test_values_pass_both_ways():
    seen = []

    def echo(rng, *arguments):
        seen.append(arguments)
        return [np.int64(3), np.float64(0.00001), "é", Compound("f", (arguments[0], []))]

    text = "s --> {echo([a, 1, 2.50], g(V, V, _), [b|V], R)}, [R]."
    assert sample(text, echo=echo) == ["[3,0.00001,é,f([a,1,2.5],[])]"]
    free = Variable(0)
    assert seen[0] == (
        ["a", 1, 2.5],
        Compound("g", (free, free, Variable(1))),
        Compound("[|]", ("b", free)),
        Variable(2),
    )


def test_a_drawn_number_comes_back_from_python_as_itself():
    text = "s --> {random(-0.001, 0.001, X), same(X, X)}, [ok]."
    assert sample(text, 300, same=lambda rng, x, _: x) == ["ok"] * 300


def test_a_failed_test_draws_again():
    text = "s --> " + ", ".join(["n"] * 40) + ". n --> {digit(X), even(X)}, [X]."
    goals = {"digit": lambda rng, _: rng.integers(10), "even": lambda rng, x: x % 2 == 0}
    assert set(" ".join(sample(text, 5, **goals)).split()) == set("02468")


@pytest.mark.parametrize(
    ("text", "goal", "message"),
    [
        ("{f(X)}, [X]", lambda *_: 1 / 0, r"line 2: the goal f\(_\) failed with ZeroDivisionError"),
        ("{f(X)}, [X]", lambda *_: {1}, "not a string, a number"),
        ("{f(X)}, [X]", lambda *_: float("nan"), "not a finite number"),
        ("{f(X)}, [X]", lambda *_: "a\0", "none of them zero"),
        ("{f}", lambda *_: 1, "no argument"),
        ("{f(X)}, [X]", lambda *_: True, "line 2: a terminal holds a variable"),
        ("{random(a, 2, X)}", len, "line 2: the ends of random"),
        ("{random(1, X)}", len, "there is no goal random/2.*'random/3'"),
        ("{'os:getcwd'(X)}", len, "there is no goal os:getcwd/1"),
    ],
)
def test_mistakes_name_their_line(text, goal, message):
    with pytest.raises(GrammarError, match=message):
        sample(f"\ns --> {text}.", f=goal)


def test_ctrl_c_in_a_goal_is_not_swallowed():
    def interrupted(rng):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sample("s --> {f}.", f=interrupted)


def test_listing_1_5_runs_as_printed():
    text = """
    expr(V) --> ['let'],X,['='],expr(V),['in'],expr([X|V]),{var(X)}.
    expr(V) --> X, {member(X,V)}.
    var(a). var(b).
    :- start(expr([one])).
    """

    def check(words, known):
        if (word := next(words)) != "let":
            assert word in known
            return
        name, _ = next(words), next(words)
        assert name in "ab"
        check(words, known)
        assert next(words) == "in"
        check(words, {name, *known})

    programs = set(sample(text, 500))
    assert {"one", "let a = one in a", "let b = one in one"} <= programs
    for program in programs:
        check(iter(program.split()), {"one"})


def test_facts_bind_their_arguments_together():
    text = "s --> {next(A, B), same(B, C), next(C, D)}, [A, D]. next(a, b). next(b, c). same(X, X)."
    assert set(sample(text, 20)) == {"a c"}


@pytest.mark.parametrize(
    ("written", "python"),
    [("<", "<"), (">", ">"), ("=<", "<="), (">=", ">="), ("=:=", "=="), ("=\\=", "!=")],
)
@pytest.mark.parametrize("form", ["s --> {{{}}}, [A, B].", "s --> [A, B] where {}."])
def test_comparisons(written, python, form):
    numbers = [-10, -9.5, -0.25, 0, 0.25, 2, 2.0, 10]
    text = form.format(f"member(A, {numbers}), member(B, {numbers}), A {written} B")
    pairs = {f"{a} {b}" for a in numbers for b in numbers if eval(f"{a} {python} {b}")}
    assert set(sample(text, 2000)) == pairs


def test_a_comparison_still_holds_after_crossover(rng):
    text = "s --> n(A), n(B), {A < B}. n(X) --> {random_between(1, 20, X)}, [X]."
    grammar = LogicGrammar.from_text(text)
    first = Derivations.random(grammar, 100, Limits(), rng)
    children = set(grammar.kernels.cross(first, 1, Limits(), rng).phenotypes())
    assert children - set(first.phenotypes())
    assert all(int(a) < int(b) for a, b in map(str.split, children))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("s --> {A < 1}, [A].", "must be numbers"),
        ("s --> [A] where A < 1.", "not both numbers"),
        ("s --> [A] where colour(A).", r"no facts for colour\(_\)"),
        ("s --> [A] where member(A, b).", "b is not a list"),
        ("s --> [A] where A = a, A \\= a.", "never hold"),
        ("s --> [A] where A = f(A).", "never hold"),
        ("s --> [a]. :- learn(t(X), s).", "before the first rule"),
    ],
)
def test_mistakes_in_comparisons_and_macros(text, message):
    with pytest.raises(GrammarError, match=message):
        sample(text)
