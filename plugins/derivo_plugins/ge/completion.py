"""The lowest trees, with which a genome that runs out is finished."""

from functools import lru_cache

from derivo import Grammar
from derivo.grammar import Production, Range
from derivo.native import MAX_NODES


@lru_cache(maxsize=8)
def endings(grammar: Grammar) -> list[tuple[int, int]]:
    """For each rule and range: the production that starts the smallest of its lowest trees, and
    that tree's choice nodes. Every tree below that production is a lowest one too."""
    tables, heights = grammar.tables, grammar.min_heights
    best: dict[str, tuple[int, int]] = {}

    def nodes(production: Production) -> int:
        ranges = sum(isinstance(each, Range) and each.count > 1 for each in production.symbols)
        return ranges + sum(best[each.name][1] for each in production.nonterminals())

    for name in sorted(grammar.rules, key=heights.__getitem__):
        productions = grammar.rules[name].productions
        size, number = min(
            (nodes(production), number)
            for number, production in enumerate(
                productions, tables.firsts[tables.rule_numbers[name]]
            )
            if all(heights[each.name] < heights[name] for each in production.nonterminals())
        )
        best[name] = number, min(size + (len(productions) > 1), MAX_NODES + 1)
    ranges = [(first, 1) for first in tables.firsts[len(grammar.rules) :]]
    return [best[name] for name in grammar.rules] + ranges
