from collections import Counter

import pytest

import derivo
from derivo import Grammar, LimitError
from oracles import QUARTIC, follows, growth_odds

WEIGHTED = """
<e> ::= (<e><o><e>) | -<e> <weight=2> | <v> <weight=3>
<o> ::= + | *
<v> ::= x | y <weight=2>
"""


def first(grammar, initialiser, population, **settings):
    settings = {"grammar": grammar, "initialiser": initialiser, **settings}
    result = derivo.evolve(len, population=population, generations=1, seed=1, **settings)
    return result.population.derivations


@pytest.mark.parametrize("method", ["cfg-gp", "ge"])
@pytest.mark.parametrize(("name", "full"), [("grow", False), ("full", True)])
def test_trees_have_their_exact_odds(method, name, full):
    grammar = Grammar.from_text(WEIGHTED)
    initialiser = {"name": name, "max_height": 3, "unique": False}
    counts = Counter(first(grammar, initialiser, 20_000, method=method).phenotypes())
    assert follows(counts, growth_odds(grammar, "e", 3, full, recursive={"e"}))


def test_sensible_mixes_grow_and_full_over_the_heights():
    grammar, odds = Grammar.from_text(WEIGHTED), Counter()
    for height in (2, 3):
        for full in (False, True):
            for text, chance in growth_odds(grammar, "e", height, full, {"e"}).items():
                odds[text] += chance / 4
    counts = Counter(first(grammar, {"name": "sensible", "max_height": 3}, 20_000).phenotypes())
    assert follows(counts, odds)


@pytest.mark.parametrize("name", ["grow", "full", "ramped-half-and-half"])
def test_unique_trees_rise_above_a_height_that_has_too_few(name):
    trees = first(
        QUARTIC, {"name": name, "max_height": 2, "raise_height": True}, 100, max_height=20
    )
    assert len(set(trees.phenotypes())) == 100
    assert trees.heights.max() > 3


def test_uniqueness_ends_on_a_finite_language():
    assert set(first("<s> ::= a | b | c", "grow", 50).phenotypes()) == {"a", "b", "c"}


def test_uniqueness_keeps_to_the_runs_height():
    initialiser = {"name": "grow", "max_height": 2, "raise_height": True}
    assert first(QUARTIC, initialiser, 500, max_height=3).heights.max() == 3


@pytest.mark.parametrize("name", ["grow", "full", "ramped-half-and-half", "pi-grow", "logic-grow"])
def test_a_given_height_is_not_passed(name):
    method = "logenpro" if name == "logic-grow" else "cfg-gp"
    assert first(QUARTIC, {"name": name, "max_height": 3}, 200, method=method).heights.max() == 3


@pytest.mark.parametrize("name", ["ramped-half-and-half", "sensible", "pi-grow"])
@pytest.mark.parametrize(
    ("grammar", "low", "high", "heights"),
    [
        ("<r> ::= <r> and <b> | <b>\n<b> ::= v<0..9>", 8, 8, {8}),
        ("<r> ::= <r>a | b <weight=1000>", 30, 32, {30, 31, 32}),
        ("<r> ::= (<s>) | x\n<s> ::= <r><r>", 4, 7, {5, 7}),
        ("<r> ::= x | <s>\n<s> ::= y | <t>\n<t> ::= <1..5> | z", 3, 6, {3}),
    ],
)
def test_a_given_least_height_is_reached(name, grammar, low, high, heights):
    trees = first(grammar, {"name": name, "min_height": low, "max_height": high}, 100)
    assert set(trees.heights.tolist()) == heights


@pytest.mark.parametrize("method", ["cfg-gp", "logenpro"])
def test_a_lone_individual_gets_the_top_of_the_ramp(method):
    assert first(QUARTIC, {"max_height": 5}, 1, method=method).heights.tolist() == [5]


def test_a_least_height_that_no_tree_has_is_refused():
    with pytest.raises(derivo.SettingError, match="within 4 has height 3"):
        first("<r> ::= (<s>) | x\n<s> ::= <r><r>", {"min_height": 4, "max_height": 4}, 10)


def test_equal_least_and_greatest_heights():
    initialiser = {"name": "sensible", "min_height": 4, "max_height": 4}
    assert first(QUARTIC, initialiser, 40).heights.max() == 4


def test_default_heights_give_way_to_the_limit_on_nodes():
    trees = first("<e> ::= <e><e><e><e><e><e><e><e> | a | b", "ramped-half-and-half", 50)
    assert trees.valid.all()


def test_a_height_that_explodes_is_refused():
    with pytest.raises(LimitError, match="Lower the initialiser's max_height"):
        first(QUARTIC, {"name": "full", "max_height": 40}, 50)
