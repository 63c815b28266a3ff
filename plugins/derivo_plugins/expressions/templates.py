"""A grammar's productions as texts with holes.

A rule with few texts, such as `<op>`, is written out in the productions that use it. Any other
leaves a hole. In `(<e> + <e>)` a hole is one operand whatever fills it, so the text's program is
the template's with the holes' programs spliced in. In `<e> * <e>` it is not, if `<e>` may be a sum.
"""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from derivo import Grammar
from derivo.native import Pointer

HOLE = "\ue000"
"""Reads as a name, so it is unknown to the language once it is glued to another."""
MAX_TEMPLATES = 500
MAX_TOKENS = 100
MAX_PRODUCTION_BYTES = 4000
MAX_WRITTEN_OUT = 64
MAX_EXACT = 10**14
"""Numbers with fewer digits are the quotient of two exact doubles."""
ROOT = -1


class Choice(NamedTuple):
    rule: int
    number: int


class Hole(NamedTuple):
    rule: int


class Template(NamedTuple):
    text: str
    parts: tuple[Choice | Hole, ...]
    """In the order in which a derivation lists them."""


class Unsuitable(Exception):
    """The grammar's phenotypes have to be read as text."""


def templates_of(grammar: Grammar) -> dict[int, list[Template]]:
    """For the root and each rule that leaves a hole. Ranges that leave one are not listed."""
    if grammar.genome is not None or grammar.indented or not _is_small(grammar):
        raise Unsuitable
    tables, writer = grammar.tables, _Expander(grammar)
    found = {ROOT: list(writer.expand(tables.pointer.root, ()))}
    rules = [ROOT]
    for rule in rules:
        holes = {part.rule for each in found[rule] for part in each.parts if type(part) is Hole}
        for other in sorted(holes - found.keys()):
            if other < len(grammar.rules):
                found[other] = list(writer.expand_rule(other))
                rules.append(other)
            elif not _is_plain_numbers(tables.pointer.ranges[other - len(grammar.rules)], grammar):
                raise Unsuitable
    return found


def _is_small(grammar: Grammar) -> bool:
    """With the count of templates, this bounds all the work that follows."""
    tables = grammar.tables
    return bool(
        len(tables.productions) + len(tables.ranges) <= MAX_TEMPLATES
        and tables.pointer.max_arity <= MAX_TOKENS
        and tables.pointer.max_text_length <= MAX_PRODUCTION_BYTES
    )


def _is_plain_numbers(numbers: Pointer, grammar: Grammar) -> bool:
    """A minus sign would be an operator."""
    end = numbers.low + grammar.tables.counts[numbers.production.rule]
    return bool(numbers.low >= 0 and max(end, 10**numbers.decimals) < MAX_EXACT)


class _Expander:
    def __init__(self, grammar: Grammar) -> None:
        self._tables, self._allowance = grammar.tables, MAX_TEMPLATES
        self._written_out: dict[int, list[Template]] = {}
        for numbers in self._tables.ranges:
            rule = self._tables.rule_numbers[numbers]
            if numbers.count <= MAX_WRITTEN_OUT:
                self._written_out[rule] = [
                    Template(numbers.text(place), (Choice(rule, number),))
                    for place, number in enumerate(self._numbers(rule))
                ]
        rules = {rule for rule in range(len(grammar.rules)) if self._tables.counts[rule] > 1}
        while few := [rule for rule in rules if self._texts(rule) <= MAX_WRITTEN_OUT]:
            self._written_out |= {rule: list(self.expand_rule(rule)) for rule in few}
            rules.difference_update(few)

    def _numbers(self, rule: int) -> range:
        first = self._tables.firsts[rule]
        return range(first, first + self._tables.counts[rule])

    def _children(self, production: Pointer) -> list[int]:
        sites = self._tables.pointer.sites + production.children
        return [sites[place] & 0xFFFFFFFF for place in reversed(range(production.arity))]

    def _texts(self, rule: int) -> float:
        known, productions = self._written_out, self._tables.pointer.productions
        return sum(
            math.prod(
                len(known[child]) if child in known else math.inf
                for child in self._children(productions[number])
            )
            for number in self._numbers(rule)
        )

    def expand_rule(self, rule: int) -> Iterator[Template]:
        for number in self._numbers(rule):
            yield from self.expand(
                self._tables.pointer.productions[number], (Choice(rule, number),)
            )

    def expand(self, production: Pointer, own: tuple[Choice, ...]) -> Iterator[Template]:
        first, *rest = self._tables.pieces_of(production)
        options = [
            self._written_out.get(child) or [Template(HOLE, (Hole(child),))]
            for child in self._children(production)
        ]
        self._allowance -= math.prod(map(len, options))
        if self._allowance < 0 or HOLE in "".join([first, *rest]):
            raise Unsuitable
        for chosen in product(*options):
            text = "".join(each.text + piece for each, piece in zip(chosen, rest, strict=True))
            yield Template(first + text, (*own, *(part for each in chosen for part in each.parts)))
