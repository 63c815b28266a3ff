"""The productions that the competing grammars share: the user's, and fragments of trees."""

from collections.abc import Iterator, Sequence

import attrs
import numpy as np

from derivo import Derivations, Grammar, Limits, Rows
from derivo.data import TreeNode
from derivo.grammar import Nonterminal, Production, Range, Symbol, joined

MAX_FRAGMENT = 15  # nonterminals


def numbered(grammar: Grammar) -> Grammar:
    """Its twin, whose trees write the numbers of their productions in place of a program.

    A fragment of the twin thus spells out the user's productions that it stands for.
    """
    tables = grammar.tables

    def symbols(production: Production) -> Iterator[Symbol]:
        for symbol in production.symbols:
            if isinstance(symbol, Nonterminal):
                yield symbol
            elif isinstance(symbol, Range) and symbol.count > 1:
                first = tables.firsts[tables.rule_numbers[symbol]]
                yield from (Range(first, first + symbol.count - 1), " ")

    rules = []
    for rule, first in zip(grammar.rules.values(), tables.firsts, strict=False):
        is_choice = len(rule.productions) > 1
        productions = [
            Production([f"{number} "] * is_choice + list(symbols(each)))
            for number, each in enumerate(rule.productions, first)
        ]
        rules.append(attrs.evolve(rule, productions=productions))
    return Grammar(rules, grammar.source)


def spelt_out(trees: Derivations, grammar: Grammar, limits: Limits) -> Derivations:
    """Trees of a numbered twin as the user's own, and so under the user's limits."""
    rows = Rows.of(np.array(text.split(), np.uint32) for text in trees.phenotypes())
    return Derivations(grammar, rows, limits)


def choices_of(trees: Derivations, index: int) -> list[TreeNode]:
    """A range of one number is as good as text, so it is no node here."""
    return [
        node for node in trees.nodes(index) if isinstance(node.rule, str) or node.rule.count > 1
    ]


def fragment(
    grammar: Grammar, subtree: Sequence[TreeNode], left_open: Sequence[bool]
) -> Production:
    """What the first node derives, down to the nodes that are left open.

    With none open a subtree is extracted whole, its constants included; otherwise productions are
    inlined into one another.
    """
    symbols: list[Symbol] = []
    waiting: list[Symbol] = [Nonterminal(str(subtree[0].rule))]
    at = expanded = 0
    while waiting:
        symbol = waiting.pop()
        if isinstance(symbol, str) or (isinstance(symbol, Range) and symbol.count == 1):
            symbols.append(symbol)
            continue
        node, is_open, at = subtree[at], left_open[at], at + 1
        if expanded and (is_open or expanded == MAX_FRAGMENT):
            symbols.append(symbol)
            while at < len(subtree) and subtree[at].depth > node.depth:
                at += 1
        elif isinstance(symbol, Range):
            symbols.append(symbol.text(node.choice))
        else:
            waiting += reversed(grammar.rules[symbol.name].productions[node.choice].symbols)
            expanded += 1
    return Production(joined(symbols))


def place_of(production: Production, grammar: Grammar, name: str) -> int | None:
    known = [joined(each.symbols) for each in grammar.rules[name].productions]
    return known.index(tuple(production.symbols)) if production.symbols in known else None


def extended(grammar: Grammar, name: str, production: Production) -> Grammar:
    rule = grammar.rules[name]
    return grammar.with_rules([attrs.evolve(rule, productions=[*rule.productions, production])])
