"""Restates a grammar for the parser: each rule as a tree of places, joined by symbols."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cached_property

from derivo import Grammar
from derivo.grammar import Nonterminal, Range, Symbol
from derivo_plugins.toolkit._kernels import lib

_MARKS = {"{:": lib.DV_OPENS, ":}": lib.DV_CLOSES}
_ANY_MARK = re.compile(r"\{:|:\}")
_MARKS_AT_LINE_ENDS = re.compile(r"\{:(?:\n|\Z)|(?<![^\n])(?<!\\\n)(?::\})+")
_BLOCK_AT_LINE_END = re.compile(r"(?<!\{):\{:\n")
_BLANKS = " \t\r\n"
_UNSEEN = {*map(ord, _BLANKS), *_MARKS.values()}


def _marked(text: str, marks: re.Pattern[str]) -> Iterator[int]:
    """The symbols of a text, in which only what the pattern finds are marks."""
    start = 0
    for found in marks.finditer(text):
        yield from map(ord, text[start : found.start()])
        yield from (_MARKS[mark] for mark in _ANY_MARK.findall(found[0]))
        start = found.end()
    yield from map(ord, text[start:])


class Network:
    """Dots, symbols and rules are numbered as kernels.h describes. Ranges are rules here too."""

    def __init__(self, grammar: Grammar) -> None:
        tables, self.indented = grammar.tables, grammar.indented
        symbols = [symbol for _, each in tables.productions for symbol in each.symbols]
        self.by_lines = self.indented and any(
            _BLOCK_AT_LINE_END.search(each) for each in symbols if isinstance(each, str)
        )
        """It has the layout of PonyGE2's progsys grammars, which derivo/indentation.h describes."""
        ranges = (each for each in symbols if isinstance(each, Range))
        self.rules: list[str | Range] = [*grammar.rules, *dict.fromkeys(ranges)]
        self._numbers = {rule: number for number, rule in enumerate(self.rules)}
        self.edges: list[dict[int, int]] = [{} for _ in range(2 * len(self.rules))]
        """For each dot, where each symbol leads."""
        self.owners = [dot // 2 for dot in range(len(self.edges))]
        self.endings: dict[int, int] = {}
        """The production that ends at a dot."""
        for number, (rule, production) in enumerate(tables.productions):
            dot = self._along(2 * self._numbers[rule.name], self._symbols(production.symbols))
            self.endings.setdefault(dot, number if len(rule.productions) > 1 else lib.DV_NO_CHOICE)
        for each in self.rules:
            if isinstance(each, Range):
                first = tables.firsts[tables.rule_numbers[each]] if each.count > 1 else None
                self._add_numerals(each, lib.DV_NO_CHOICE if first is None else first)

    def _symbols(self, symbols: Iterable[Symbol]) -> Iterator[int]:
        for symbol in symbols:
            if not isinstance(symbol, str):
                rule = symbol.name if isinstance(symbol, Nonterminal) else symbol
                yield lib.DV_CALLS + self._numbers[rule]
            elif self.indented:
                yield from _marked(symbol, _MARKS_AT_LINE_ENDS if self.by_lines else _ANY_MARK)
            else:
                yield from map(ord, symbol)

    def _new_dot(self, owner: int) -> int:
        self.edges.append({})
        self.owners.append(owner)
        return len(self.edges) - 1

    def _along(self, dot: int, symbols: Iterable[int]) -> int:
        for symbol in symbols:
            edges = self.edges[dot]
            dot = edges[symbol] = edges.get(symbol) or self._new_dot(self.owners[dot])
        return dot

    def _after_one_of(self, characters: str, *dots: int) -> int:
        target = self._new_dot(self.owners[dots[0]])
        for dot in dots:
            self.edges[dot].update(dict.fromkeys(map(ord, characters), target))
        return target

    def _add_numerals(self, numbers: Range, first: int) -> None:
        """The shapes of its numbers. The parser checks their values."""
        starts = [2 * self._numbers[numbers]]
        starts += [self._after_one_of("-", *starts)] if numbers.low < 0 else []
        ends = [self._after_one_of("0", *starts), self._after_one_of("123456789", *starts)]
        for _ in str(max(-numbers.low, numbers.high) // 10**numbers.decimals)[1:]:
            ends.append(self._after_one_of("0123456789", ends[-1]))
        for characters in [".", *["0123456789"] * numbers.decimals] if numbers.decimals else []:
            ends = [self._after_one_of(characters, *ends)]
        self.endings.update(dict.fromkeys(ends, first))

    @cached_property
    def ahead(self) -> list[int]:
        """For each dot, a bit for the low byte of each visible character that may come next."""
        ahead, heirs = [0] * len(self.edges), [list[int]() for _ in self.edges]
        ahead[1] = 1  # the end of the text follows the start rule
        for dot, edges in enumerate(self.edges):
            for symbol, target in edges.items():
                if (rule := symbol - lib.DV_CALLS) >= 0:
                    heirs[2 * rule].append(dot)
                    heirs[target].append(2 * rule + 1)
                elif self.indented and symbol in _UNSEEN:
                    heirs[target].append(dot)
                else:
                    ahead[dot] |= 1 << symbol % 256
        for dot in self.endings:
            heirs[2 * self.owners[dot] + 1].append(dot)
        changed = deque(dot for dot, bits in enumerate(ahead) if bits)
        while changed:
            dot = changed.popleft()
            for heir in heirs[dot]:
                if ahead[dot] & ~ahead[heir]:
                    ahead[heir] |= ahead[dot]
                    changed.append(heir)
        return ahead

    def rules_out(self, before: str, after: str) -> bool:
        """Whether the characters at a cut in a text show that no derivation writes it."""
        if self.indented:
            before, after = before.rstrip(_BLANKS), after.lstrip(_BLANKS)
        dots = [0]
        if before:
            last = ord(before[-1])
            dots = [edges[last] for edges in self.edges if last in edges]
        bit = 1 << ord(after[:1] or "\0") % 256
        return not any(self.ahead[dot] & bit for dot in dots)

    def characters_after(self, dots: Iterable[int]) -> str:
        """Those that may come next, in order. A mark counts as the line break that it writes."""
        symbols = {symbol for dot in dots for symbol in self.edges[dot] if symbol < lib.DV_CALLS}
        return "".join(sorted({"\n" if each >= lib.DV_OPENS else chr(each) for each in symbols}))
