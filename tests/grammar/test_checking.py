import itertools
import math
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given

import oracles
from derivo import Grammar, LimitError
from derivo.grammar import Nonterminal, Range
from derivo_plugins.toolkit import check, parse, sample


def listed(findings):
    return [(each.name, each.line, each.reachable) for each in findings]


def test_all_faults_are_found_at_once():
    report = check("<s> ::= <a> | <b>\n | <c>\n<a> ::= <a>x\n<b> ::= <d>\n<spare> ::= <e> | <c>")
    assert listed(report.undefined) == [("c", 2, True), ("d", 4, True), ("e", 5, False)]
    assert listed(report.non_terminating) == [("a", 3, True)]
    assert listed(report.unreachable) == [("spare", 5, False)]
    assert (report.ok, report.measures) == (False, None)


def test_a_loaded_grammar_still_knows_its_unreachable_rules():
    report = check(Grammar.from_text("<s> ::= a\n<spare> ::= <spare>"))
    assert report.ok
    assert listed(report.unreachable) == listed(report.non_terminating) == [("spare", 2, False)]


def test_derivations_are_counted_by_height():
    counts = check("<e> ::= <e><e> | x").measures.derivations
    assert list(counts.items())[:6] == list(
        enumerate([1, 1, 3, 21, 651, 457_653], 1)
    )  # OEIS A001699


@given(oracles.grammars())
def test_counts_and_growth_agree_with_their_definitions(grammar):
    def trees(symbol, height):
        if not isinstance(symbol, Nonterminal):
            return symbol.count if isinstance(symbol, Range) else 1
        sides = (each.symbols for each in grammar.rules[symbol.name].productions if height)
        return sum(math.prod(trees(each, height - 1) for each in side) for side in sides)

    measures, start = check(grammar, length=1).measures, Nonterminal(grammar.start)
    for height, count in itertools.takewhile(
        lambda pair: pair[0] < 4, measures.derivations.items()
    ):
        assert count == trees(start, height) - trees(start, height - 1)
    means = [
        [
            np.average(
                [each.symbols.count(Nonterminal(name)) for each in rule.productions],
                weights=[each.weight for each in rule.productions],
            )
            for name in grammar.rules
        ]
        for rule in grammar.rules.values()
    ]
    assert measures.growth == pytest.approx(max(abs(np.linalg.eigvals(means))), abs=1e-3)


@pytest.mark.parametrize(
    ("text", "growth", "tendency"),
    [
        ("<e> ::= a | b", 0, "dies out"),
        ("<e> ::= <e><e> | x <weight=3>", 0.5, "dies out"),
        ("<e> ::= <e><e> | x", 1, "critical"),
        ("<e> ::= <f> | x\n<f> ::= <e><e>", 1, "critical"),
        ("<e> ::= <e><e><e> | x", 1.5, "explodes"),
    ],
)
def test_the_tendency_of_random_derivation(text, growth, tendency):
    measures = check(text).measures
    assert (measures.growth, measures.tendency) == (growth, tendency)


def test_only_rules_on_a_cycle_are_recursive():
    measures = check("<s> ::= <a><v>\n<a> ::= <b> | x\n<b> ::= <a>y\n<v> ::= v").measures
    assert [each.rules for each in measures.recursions] == [["a", "b"]]
    facts = [(each.min_height, each.recursive) for each in measures.rules]
    assert facts == [(2, False), (1, True), (2, True), (1, False)]


@pytest.mark.parametrize("count", [3, 10, 100, 255])
def test_modulo_bias_is_the_worst_departure_from_a_fair_share(count):
    shares = np.bincount(np.arange(256) % count) / 256
    bias = check(f"<s> ::= GE_RANGE:{count}", codon_bits=8).measures.bias
    assert bias == {"<s>": pytest.approx(max(abs(shares * count - 1)))}


def test_codons_that_are_too_small_are_reported():
    report = check("<s> ::= GE_RANGE:300", codon_bits=8)
    assert (report.measures.bias, report.measures.invalid) == ({"<s>": None}, None)
    assert "out of reach" in str(report)


def test_the_share_of_invalid_genomes():
    text = "<s> ::= <t>\n<t> ::= a<t> | b"
    assert check(text, length=3).measures.invalid == pytest.approx(1 / 8, abs=0.015)
    assert check(text, length=3, eager=True).measures.invalid == pytest.approx(1 / 4, abs=0.015)


def test_a_tree_is_drawn_with_every_node():
    grammar = Grammar.from_text('<s> ::= <t>"<&\\n"<1..9>\n<t> ::= "" | x')
    tree = parse(grammar, "<&\n7")
    assert str(tree) == "<s>\n├─ <t>\n│  └─ ''\n├─ '<&\\n'\n└─ '7'"
    texts = ElementTree.fromstring(tree._repr_svg_()).findall("{*}text")
    assert [each.text for each in texts] == ["<s>", "<t>", "''", "'<&\\n'", "'7'"]
    xs, ys = ([float(each.get(axis)) for each in texts] for axis in "xy")
    assert xs[1] == xs[2] < xs[3] < xs[4]
    assert ys[0] < ys[1] == ys[3] == ys[4] < ys[2]


def test_a_huge_tree_is_not_drawn():
    (tree,) = sample(Grammar.from_text("<s> ::= " + "<b>" * 3000 + "\n<b> ::= 0 | 1"), 1)
    assert tree._repr_svg_() is None
    with pytest.raises(LimitError, match="nodes in a picture"):
        tree.text()


def test_new_weights_on_old_tables_act_as_on_fresh_ones():
    grammar = Grammar.from_text("<e> ::= (<e><o><e>) | <v> | <0..9>\n<o> ::= + | -\n<v> ::= x | y")
    before = grammar.sample(200, seed=1, max_height=6)
    changed = grammar.with_weights({"e": [5, 1, 2.5]}).with_weights({"v": [1, 9], "o": [2, 2]})
    fresh = Grammar.from_text(changed.to_text())
    drawn = changed.sample(200, seed=1, max_height=6)
    assert drawn == fresh.sample(200, seed=1, max_height=6) != before
    assert changed.tables.productions[0][1].weight == 5
    assert grammar.sample(200, seed=1, max_height=6) == before
