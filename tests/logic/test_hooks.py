"""The hooks of the core that the thesis's methods brought."""

import attrs
import pytest

import derivo
from derivo_plugins.cfggp.representation import CfgGp


class Brief:
    def preset(self):
        return {**CfgGp().preset(), "generations": 3}


@pytest.mark.parametrize(("given", "generations"), [({}, 3), ({"individuals": 70}, 7)])
def test_a_budget_replaces_the_presets(given, generations):
    result = derivo.evolve(len, grammar="<s> ::= a | b", method=Brief(), population=10, **given)
    assert result.generations == generations


@attrs.frozen
class Noisy:
    def prepare(self, grammar, rng):
        return derivo.Objective(lambda phenotypes, seed: rng.random(len(phenotypes)))


def test_a_snapshot_holds_the_problems_generator():
    setup = derivo.Setup.of(Noisy(), grammar="<s> ::= a | b", population=10, generations=4)
    whole = derivo.Run(setup, 1)
    whole.step()
    resumed = derivo.Run(whole.setup, whole.seed, checkpoint=whole.checkpoint())
    assert whole.finish().history == resumed.finish().history


def test_nodes_are_the_whole_tree():
    grammar = derivo.Grammar.from_text("<s> ::= <t><0..9>\n<t> ::= a | <u>\n<u> ::= b<5..5>")
    trees = derivo.Derivations(grammar, derivo.Rows.of([[2, 11], []]))
    digits, five = derivo.grammar.Range(0, 9), derivo.grammar.Range(5, 5)
    assert trees.phenotypes()[0] == "b57"
    nodes = [(0, "s", 0), (1, "t", 1), (2, "u", 0), (3, five, 0), (1, digits, 7)]
    assert (list(trees.nodes(0)), list(trees.nodes(1))) == (nodes, [])
