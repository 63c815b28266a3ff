"""Whigham's (1995) rule, as Nohejl (2011, section 1.4) states it."""

from collections.abc import Sequence
from itertools import takewhile

import attrs
import numpy as np

from derivo import Grammar, Population
from derivo.data import TreeNode
from derivo.grammar import Production, Range, joined
from derivo.native import Rng


def fittest(population: Population, rng: Rng) -> int | None:
    """One of the lowest trees among those of the best fitness, if any fitness is finite."""
    best = population.costs.min()
    if not np.isfinite(best):
        return None
    tied = np.flatnonzero(population.costs == best)
    heights = population.derivations.heights[tied]
    return int(rng.choice(tied[heights == heights.min()]))


def lesson(grammar: Grammar, tree: Sequence[TreeNode], rng: Rng) -> tuple[str, str]:
    """The text below one of the deepest nonterminals, and the highest that derives just that."""
    depths = np.array([node.depth if isinstance(node.rule, str) else -1 for node in tree])
    place = int(rng.choice(np.flatnonzero(depths == depths.max())))
    learner = tree[place]
    ranges = takewhile(lambda node: node.depth > learner.depth, tree[place + 1 :])
    text = "".join(
        symbol.text(next(ranges).choice) if isinstance(symbol, Range) else str(symbol)
        for symbol in _production(grammar, learner).symbols
    )
    # An only child comes straight after its parent.
    for above in reversed(tree[:place]):
        if above.depth != learner.depth - 1 or isinstance(above.rule, Range):
            break
        if len(joined(_production(grammar, above).symbols)) > 1:
            break
        learner = above
    return str(learner.rule), text


def _production(grammar: Grammar, node: TreeNode) -> Production:
    return grammar.rules[str(node.rule)].productions[node.choice]


def reinforced(grammar: Grammar, name: str, text: str) -> Grammar:
    """With one more unit of weight for the production, which is added if it is new."""
    rule, symbols = grammar.rules[name], joined([text])
    productions = list(rule.productions)
    for place, production in enumerate(productions):
        if joined(production.symbols) == symbols:
            productions[place] = attrs.evolve(production, weight=production.weight + 1)
            break
    else:
        productions.append(Production([text]))
    return grammar.with_rules([attrs.evolve(rule, productions=productions)])
