from collections import Counter

import numpy as np
import pytest
from hypothesis import given

import derivo
from derivo import Derivations, Limits, Rows, SettingError
from derivo.registry.components import resolve
from derivo_plugins.cfggp.operators import SubtreeCrossover
from oracles import QUARTIC, follows, grammars, growth_odds, trees_of

MOTHER = [0, 0, 1, 5, 2, 1, 6, 4, 1, 5]  # ( ( x + 1.0 ) * x )
FATHER = [0, 1, 6, 3, 1, 6]  # ( 1.0 - 1.0 )


def bred(operator, parents, rng, max_height=20, grammar=QUARTIC, **settings):
    context = derivo.Setup.of(len, grammar=grammar, max_height=max_height, **settings).context()
    parents = context.derivations(parents if isinstance(parents, Rows) else Rows.of(parents))
    return parents, resolve("operator", operator).apply(parents, context, rng)


def node_odds(nodes, inner_probability):
    inner = [node for node in nodes if len(node.choices()) > 1]
    leaves = [node for node in nodes if len(node.choices()) == 1]
    if inner_probability is None or not inner or not leaves:
        return [(node, 1 / len(nodes)) for node in nodes]
    groups = ((inner, inner_probability), (leaves, 1 - inner_probability))
    return [(node, share / len(group)) for group, share in groups for node in group]


@pytest.mark.parametrize(
    ("operator", "names", "inner", "height"),
    [
        ({"name": "subtree-crossover"}, None, None, 20),
        ({"name": "subtree-crossover"}, None, None, 4),
        ({"name": "gp-like-crossover"}, None, 0.9, 20),
        ({"name": "subtree-crossover", "nonterminals": ["<op>", "var"]}, {"op", "var"}, None, 20),
    ],
)
def test_crossover_has_its_exact_odds(operator, names, inner, height, rng):
    parents, children = bred(
        {**operator, "probability": 0.8}, [MOTHER, FATHER] * 10_000, rng, height
    )
    mother, father = trees_of(parents.part(0, 2))
    odds = Counter({(mother.text(), father.text()): 0.2})
    sites = [node for node in mother.choices() if names is None or node.symbol.name in names]
    for hers, first in node_odds(sites, inner):
        matches = [node for node in father.choices() if node.symbol == hers.symbol]
        for his, second in node_odds(matches, inner):
            pair = mother.replaced(hers, his), father.replaced(his, hers)
            if max(child.height() for child in pair) > height:
                pair = mother, father
            odds[pair[0].text(), pair[1].text()] += 0.8 * first * second
    texts = list(children.phenotypes())
    assert follows(Counter(zip(texts[::2], texts[1::2], strict=True)), odds)


def test_mutation_regrows_a_uniform_node_within_the_height_left(rng):
    grammar = derivo.Grammar.from_text(QUARTIC).with_weights({"op": [1, 2, 3]})
    operator = {"name": "subtree-mutation", "probability": 0.7}
    _, children = bred(operator, [FATHER] * 20_000, rng, 3, grammar)
    sites = [
        ("{}", "expr", 3),
        ("( {} - 1.0 )", "expr", 2),
        ("( {} - 1.0 )", "var", 1),
        ("( 1.0 {} 1.0 )", "op", 2),
        ("( 1.0 - {} )", "expr", 2),
        ("( 1.0 - {} )", "var", 1),
    ]
    odds = Counter({"( 1.0 - 1.0 )": 0.3})
    for frame, name, left in sites:
        for text, chance in growth_odds(grammar, name, left).items():
            odds[frame.format(text)] += 0.7 * chance / len(sites)
    assert follows(Counter(children.phenotypes()), odds)


@given(grammars())
def test_children_are_sound_and_within_the_limits(grammar):
    rng, height = np.random.default_rng(0), grammar.min_height + 2
    nodes = grammar.min_choice_nodes + 15
    trees = Derivations.random(grammar, 15, Limits(height, nodes), rng)
    trees = trees.take(np.flatnonzero(trees.valid))
    for name in ("subtree-crossover", "subtree-mutation", "gp-like-crossover") * 2:
        operator = {"name": name, "probability": 1}
        _, trees = bred(operator, trees, rng, height, grammar, max_nodes=nodes)
        real = trees_of(trees)
        assert trees.heights.tolist() == [tree.height() for tree in real]
        assert trees.bushiness.tolist() == [tree.bushiness() for tree in real]
        assert all(tree.height() <= height and len(tree.choices()) <= nodes for tree in real)


@pytest.mark.parametrize(
    ("name", "message"), [("exp", "Did you mean 'expr'"), ("s", "<s> has a single production")]
)
def test_a_selective_operator_needs_a_rule_with_a_choice(name, message):
    operator = {"name": "subtree-mutation", "nonterminals": name}
    with pytest.raises(SettingError, match=message):
        derivo.Setup.of(len, grammar=f"<s> ::= <expr>\n{QUARTIC}", operators=[operator])


def test_the_child_that_fits_can_be_kept(rng):
    grammar = "<s> ::= a<s> | b"
    context = derivo.Setup.of(len, grammar=grammar, max_nodes=6).context()
    parents = derivo.Derivations(context.grammar, derivo.Rows.of([[0] * 5 + [1]] * 400))

    def lengths(**settings):
        children = SubtreeCrossover(probability=1, **settings).apply(parents, context, rng)
        return set(map(tuple, children.lengths.reshape(-1, 2).tolist()))

    assert lengths() == {(6, 6)}
    assert lengths(keep_fitting=True) == {pair for n in range(1, 7) for pair in ((6, n), (n, 6))}
