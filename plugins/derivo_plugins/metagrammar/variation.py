"""Changes to a grammar that keep its language.

The competing grammars share one list of productions, which only grows, so a tree of one is a tree
of all. Each is then no more than its weights.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import attrs
import numpy as np

from derivo import Grammar
from derivo.data import TreeNode
from derivo.grammar import Nonterminal, Production, Range, Symbol, joined
from derivo.native import Rng

ABSENT = 1e-12
"""The weight of a production that a grammar lacks, since none may be 0."""
LEAST_SHARE = 0.1
"""Of its first weight, which each of the user's productions keeps."""
NEW_SHARE = 0.15
STEP = 0.3
MAX_FRAGMENT = 15  # nonterminals and ranges

Weights: TypeAlias = dict[str, list[float]]
"""For each rule with a choice, shares that add up to 1. Those left off at the end are absent."""


def shares_of(grammar: Grammar) -> Weights:
    return {
        name: _normalised([each.weight for each in rule.productions])
        for name, rule in grammar.rules.items()
        if len(rule.productions) > 1
    }


def _normalised(weights: Sequence[float]) -> list[float]:
    total = sum(weights)
    return [each / total for each in weights]


def _padded(shares: Sequence[float], count: int) -> list[float]:
    return [*shares, *[0.0] * (count - len(shares))]


def weighted(shared: Grammar, weights: Weights) -> Grammar:
    rules = shared.rules
    full = {name: _padded(each, len(rules[name].productions)) for name, each in weights.items()}
    return shared.with_weights({k: [each or ABSENT for each in v] for k, v in full.items()})


def without_absent(grammar: Grammar, first: Grammar) -> Grammar:
    """For people: with the learnt productions that it has, and weights of three digits."""
    rules = []
    for name in shares_of(first):
        rule, own = grammar.rules[name], len(first.rules[name].productions)
        kept = [
            attrs.evolve(each, weight=float(f"{each.weight:.3g}"))
            for place, each in enumerate(rule.productions)
            if place < own or each.weight > ABSENT
        ]
        rules.append(attrs.evolve(rule, productions=kept))
    return grammar.with_rules(rules)


def floored(weights: Weights, first: Weights) -> Weights:
    """The user's productions stay within reach, and a learnt one that has faded is dropped."""
    found = {}
    for name, shares in weights.items():
        own = [max(a, LEAST_SHARE * b) for a, b in zip(shares, first[name], strict=False)]
        learnt = [each * (each > LEAST_SHARE * NEW_SHARE) for each in shares[len(own) :]]
        found[name] = _normalised(own + learnt)
    return found


def shaken(weights: Weights, rng: Rng) -> Weights:
    return {
        name: _normalised((shares * rng.lognormal(0, STEP, len(shares))).tolist())
        for name, shares in weights.items()
    }


def moved_towards(weights: Weights, tree: Sequence[TreeNode]) -> Weights:
    """A step towards how often the tree uses each production."""
    found = dict(weights)
    for name, shares in weights.items():
        if uses := Counter(node.choice for node in tree if node.rule == name):
            found[name] = [
                (1 - STEP) * share + STEP * uses[choice] / uses.total()
                for choice, share in enumerate(_padded(shares, max(uses) + 1))
            ]
    return found


def fragment(
    grammar: Grammar, tree: Sequence[TreeNode], place: int, openness: float, rng: Rng
) -> tuple[Symbol, ...]:
    """What the node at `place` derives, if each node below is left open with that chance.

    With none open a subtree is extracted whole, its constants included; otherwise productions are
    inlined into one another.
    """
    symbols: list[Symbol] = []
    waiting: list[Symbol] = [Nonterminal(str(tree[place].rule))]
    at, expanded = place, 0
    while waiting:
        if isinstance(symbol := waiting.pop(), str):
            symbols.append(symbol)
            continue
        node, at = tree[at], at + 1
        if expanded and (expanded >= MAX_FRAGMENT or rng.random() < openness):
            symbols.append(symbol)
            while at < len(tree) and tree[at].depth > node.depth:
                at += 1
        elif isinstance(symbol, Range):
            symbols.append(symbol.text(node.choice))
        else:
            waiting += reversed(grammar.rules[symbol.name].productions[node.choice].symbols)
            expanded += 1
    return joined(symbols)


def with_production(
    shared: Grammar, weights: Weights, name: str, symbols: Sequence[Symbol]
) -> tuple[Grammar, Weights]:
    """It is added to the shared productions if it is new, and gets a share of its rule."""
    rule = shared.rules[name]
    known = [joined(each.symbols) for each in rule.productions]
    if symbols not in known:
        known.append(tuple(symbols))
        longer = attrs.evolve(rule, productions=[*rule.productions, Production(symbols)])
        shared = shared.with_rules([longer])
    shares = (1 - NEW_SHARE) * np.array(_padded(weights[name], len(known)))
    shares[known.index(tuple(symbols))] += NEW_SHARE
    return shared, {**weights, name: shares.tolist()}


def branchings(tree: Sequence[TreeNode], weights: Weights) -> Iterator[int]:
    """The places of the choice nodes that have a node below them."""
    for place, node in enumerate(tree[:-1]):
        if node.rule in weights and tree[place + 1].depth > node.depth:
            yield place
