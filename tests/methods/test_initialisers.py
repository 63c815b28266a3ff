from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import derivo
from derivo import Context, Grammar, Limits
from derivo_plugins.cfggp.representation import CfgGp
from derivo_plugins.standard.initialisation import Full, PiGrow, Ptc2, RampedHalfAndHalf
from oracles import QUARTIC, follows, grammars, trees_of

PAIRS = "<t> ::= (<t><t>) | x"


def made(initialiser, grammar, count, height=None, nodes=100_000):
    grammar = Grammar.from_text(grammar) if isinstance(grammar, str) else grammar
    context = Context(grammar, Limits(height, nodes), CfgGp())
    initialiser.check(context)
    return initialiser.create(count, context, np.random.default_rng(1))


@given(grammars(), st.integers(0, 3), st.sampled_from([PiGrow(), Ptc2()]))
def test_trees_are_derivations_within_the_limits(grammar, spare, initialiser):
    height = grammar.min_height + spare
    trees = made(initialiser, grammar, 15, height)
    found = trees_of(trees)
    assert trees.heights.tolist() == [tree.height() for tree in found]
    assert trees.bushiness.tolist() == [tree.bushiness() for tree in found]
    assert 0 < trees.heights.min() <= trees.heights.max() <= height


@given(grammars(), st.integers(0, 2), st.integers(0, 2))
def test_a_least_height_is_kept_unless_no_tree_has_it(grammar, above, span):
    low, high = grammar.min_height + above, grammar.min_height + above + span
    heights = {name: set() for name in grammar.rules}
    for _ in range(high):
        for name, rule in grammar.rules.items():
            for production in rule.productions:
                below = [heights[each.name] for each in production.nonterminals()] or [{0}]
                if all(below):
                    least = max(map(min, below))
                    heights[name] |= {each + 1 for each in set().union(*below) if each >= least}
    possible = heights[grammar.start] & set(range(low, high + 1))
    initialiser = RampedHalfAndHalf(min_height=low, max_height=high)
    if possible:
        assert {tree.height() for tree in trees_of(made(initialiser, grammar, 12))} <= possible
    else:
        with pytest.raises(derivo.SettingError, match="tallest tree"):
            made(initialiser, grammar, 12)


def test_pi_grow_reaches_each_height_without_filling_it():
    trees = made(PiGrow(min_height=3, max_height=8, unique=False), QUARTIC, 600)
    assert trees.heights.tolist() == [3, 4, 5, 6, 7, 8] * 100
    full = made(Full(max_height=8), QUARTIC, 1).choice_nodes[0]
    assert trees.choice_nodes[trees.heights == 8].mean() < full / 3


def test_pi_grow_favours_no_side():
    # The first child to be expanded recurses half the time. If it does not, the other must.
    trees = made(PiGrow(min_height=3, max_height=3, unique=False), PAIRS, 4000)
    odds = {"((xx)(xx))": 1 / 4, "((xx)x)": 3 / 8, "(x(xx))": 3 / 8}
    assert follows(Counter(trees.phenotypes()), odds)


def test_ptc2_draws_sizes_evenly():
    trees = made(Ptc2(min_nodes=5, max_nodes=24, unique=False), "<s> ::= a<s> | b", 200)
    assert Counter(trees.choice_nodes.tolist()) == dict.fromkeys(range(5, 25), 10)
    # Each operator adds four nodes, so sizes round up to 2, 6, 10, ...
    assert set(made(Ptc2(min_nodes=31, max_nodes=31), QUARTIC, 50).choice_nodes.tolist()) == {34}


def test_ptc2_expands_any_open_node_alike():
    trees = made(Ptc2(min_nodes=7, max_nodes=7, unique=False), PAIRS, 6000)
    lopsided = ["(((xx)x)x)", "((x(xx))x)", "(x((xx)x))", "(x(x(xx)))"]
    odds = {"((xx)(xx))": 1 / 3, **dict.fromkeys(lopsided, 1 / 6)}
    assert follows(Counter(trees.phenotypes()), odds)


def test_ptc2_closes_by_weight_among_the_smallest():
    grammar = "<t> ::= (<t><t>) <weight=9> | a | b <weight=3>"
    trees = made(Ptc2(max_nodes=1, unique=False), grammar, 4000)
    assert follows(Counter(trees.phenotypes()), {"a": 1 / 4, "b": 3 / 4})


def test_ptc2_keeps_to_a_tight_limit_on_nodes():
    assert made(Ptc2(), QUARTIC, 100, nodes=13).choice_nodes.max() == 10


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"max_nodes": 501}, "above the run's max_nodes"), ({"max_nodes": 1}, "needs 2")],
)
def test_ptc2_refuses_impossible_sizes(settings, message):
    with pytest.raises(derivo.SettingError, match=message):
        derivo.Setup.of("quartic", initialiser={"name": "ptc2", **settings})
