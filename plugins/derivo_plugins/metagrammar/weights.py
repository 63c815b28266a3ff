"""A competing grammar is its weights for the shared productions. These are the ways it changes."""

from collections import Counter
from collections.abc import Sequence
from typing import TypeAlias

import attrs

from derivo import Grammar
from derivo.data import TreeNode
from derivo.native import Rng

ABSENT = 1e-12
"""The weight of a production that a grammar lacks, since none may be 0."""
LEAST_SHARE = 0.1
"""Of its first weight, which each of the user's productions keeps."""
NEW_SHARE = 0.15
STEP = 0.3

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


def weighted(grammar: Grammar, weights: Weights) -> Grammar:
    """Weights past the grammar's own productions are left out."""
    found = {}
    for name, shares in weights.items():
        count = len(grammar.rules[name].productions)
        found[name] = [each or ABSENT for each in _padded(shares, count)[:count]]
    return grammar.with_weights(found)


def for_people(shared: Grammar, weights: Weights) -> Grammar:
    """With only the productions that it has, and weights of three digits."""
    rules = []
    for name, shares in weights.items():
        pairs = zip(shared.rules[name].productions, shares, strict=False)
        kept = [attrs.evolve(each, weight=float(f"{share:.3g}")) for each, share in pairs if share]
        rules.append(attrs.evolve(shared.rules[name], productions=kept))
    return shared.with_rules(rules)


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


def favouring(weights: Weights, name: str, place: int) -> Weights:
    """One production gets a further share of its rule."""
    shares = [(1 - NEW_SHARE) * each for each in _padded(weights[name], place + 1)]
    shares[place] += NEW_SHARE
    return {**weights, name: shares}
