"""Lays a grammar out for the kernels."""

import copy
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Any

from derivo._kernels import ffi, lib
from derivo.data.rows import width_for
from derivo.errors import LimitError
from derivo.grammar import analysis
from derivo.grammar.rules import MAX_DIGITS, Nonterminal, Range, Rule, Symbol

MAX_SYMBOLS = 5_000_000
_CLOSES = 1 << 31


class Tables:
    """A `dv_grammar`, and the numbers that it gives to rules and productions.

    Productions are numbered through the rules in order, and then through the ranges. A rule with
    one production is folded into those that use it, so no kernel ever visits it.
    """

    def __init__(
        self, rules: Mapping[str, Rule], start: str, min_heights: Mapping[str, int], indented: bool
    ) -> None:
        self._min_heights = min_heights
        self._singles = {
            name: rule.productions[0].symbols
            for name, rule in rules.items()
            if len(rule.productions) == 1
        }
        self._unbounded = analysis.unbounded(rules)
        self.productions = [(rule, each) for rule in rules.values() for each in rule.productions]
        """The rule and the production behind each number, up to those of the first range."""
        ranges = (s for _, each in self.productions for s in each.symbols if isinstance(s, Range))
        self.ranges = [each for each in dict.fromkeys(ranges) if each.count > 1]
        self.rule_numbers = {key: number for number, key in enumerate([*rules, *self.ranges])}
        self.counts = [len(rule.productions) for rule in rules.values()]
        """The productions of each rule, by its number."""
        self.counts += [each.count for each in self.ranges]
        *self.firsts, total = accumulate(self.counts, initial=0)
        if total >= 1 << 32:
            raise LimitError(f"The grammar's ranges hold more than {(1 << 32) - 1:,} numbers.")
        self.width = width_for(total - 1)
        self.running_shares = [0.0] * len(self.productions)
        """For each production, the share of its rule's weight that it and those before it hold."""

        self.most_folded = 0
        """The most single-production rules that are folded into one production."""

        if self._singles:
            self._check_size(start)
        self._running_weights: list[float] = []
        self._menus: list[list[tuple[int, list[int]]]] = []
        """For each rule: where each of its menus starts, and the choices on it."""
        self._text = bytearray()
        self._arrays: dict[str, list[Any]] = {name: [] for name in _ELEMENTS}
        root = self._flatten(0, [Nonterminal(start)], depth=0)
        for number, rule in enumerate(rules.values()):
            self._add_rule(number, rule)
        for each in self.ranges:
            self._add_range(each)
        self._publish(root, indented)
        self._weigh(rules.values())

    def reweighted(self, rules: Collection[Rule]) -> "Tables":
        """A copy for these versions of some rules, which differ only in their weights."""
        twin = copy.copy(self)
        twin.productions, twin._running_weights = self.productions[:], self._running_weights[:]
        twin.running_shares = self.running_shares[:]
        twin._memory = {**self._memory, "rules": ffi.new("dv_rule[]", len(self.counts))}
        ffi.memmove(twin._memory["rules"], self._memory["rules"], ffi.sizeof(self._memory["rules"]))
        twin.pointer = ffi.new("dv_grammar *", self.pointer[0])
        twin.pointer.rules = twin._memory["rules"]
        for rule in rules:
            first, count = self.firsts[self.rule_numbers[rule.name]], len(rule.productions)
            twin.productions[first : first + count] = [(rule, each) for each in rule.productions]
        twin._weigh(rules)
        return twin

    def _weigh(self, rules: Iterable[Rule]) -> None:
        for rule in rules:
            number, weights = self.rule_numbers[rule.name], [p.weight for p in rule.productions]
            first, totals = self.firsts[number], list(accumulate(weights))
            self.running_shares[first : first + len(totals)] = [t / totals[-1] for t in totals]
            self._memory["rules"][number].weighted = min(weights) != max(weights)
            for start, choices in self._menus[number]:
                running = accumulate([float(weights[choice]) for choice in choices])
                self._running_weights[start : start + len(choices)] = running
        self.pointer.running_shares = shares = ffi.new("double[]", self.running_shares)
        self.pointer.running_weights = offered = ffi.new("double[]", self._running_weights)
        self._memory["weights"] = shares, offered

    def _flatten(self, rule: int, symbols: Sequence[Symbol], depth: int) -> tuple[Any, ...]:
        """Store a production's sites and text, and return its `dv_production`."""
        sites: list[int] = []
        pieces: list[tuple[int, int]] = []
        folded, text = [0], self._text
        starts = len(self._arrays["sites"]), len(self._arrays["pieces"])
        text_start = piece_start = len(text)
        height, waiting = depth, [(symbol, depth) for symbol in reversed(symbols)]
        while waiting:
            symbol, level = waiting.pop()
            if isinstance(symbol, str):
                text += symbol.encode()
            elif isinstance(symbol, Range) and symbol.count == 1:
                text += symbol.text(0).encode()
            elif isinstance(symbol, Nonterminal) and symbol.name in self._singles:
                height = max(height, level + 1)
                folded[-1] += 1
                waiting += [(below, level + 1) for below in reversed(self._singles[symbol.name])]
            else:
                is_range = isinstance(symbol, Range)  # which is no higher than a terminal
                key = symbol if isinstance(symbol, Range) else symbol.name
                sites.append(_site(self.rule_numbers[key], level - is_range))
                pieces.append((piece_start, len(text) - piece_start))
                piece_start = len(text)
                folded.append(0)
        pieces.append((piece_start, len(text) - piece_start - _CLOSES))
        self._arrays["pieces"] += reversed(pieces)
        self._arrays["sites"] += reversed(sites)
        self._arrays["folded"] += folded
        self.most_folded = max(self.most_folded, sum(folded))
        copies = (2**64 - 1, sites[0], sites[:0:-1][:2]) if sites else ()
        return (rule, len(sites), height, *starts, len(text) - text_start, *copies)

    def pieces_of(self, production: Any) -> list[str]:
        """The text before each child of a `dv_production`, and after the last."""
        text, pieces = self.pointer.text, self.pointer.pieces + production.pieces
        spans = reversed(list(pieces[0 : production.arity + 1]))
        return [ffi.unpack(text + each.start, each.length % _CLOSES).decode() for each in spans]

    def _check_size(self, start: str) -> None:
        folded: dict[str, int] = {}

        def size(symbols: Iterable[Symbol]) -> int:
            total = 0
            for each in symbols:
                if isinstance(each, str):
                    total += len(each)
                else:
                    total += 1 if isinstance(each, Range) else 1 + folded.get(each.name, 0)
            return total

        # A rule with one production is higher than all that it uses, so those come before it.
        for name in sorted(self._singles, key=self._min_heights.__getitem__):
            folded[name] = min(size(self._singles[name]), MAX_SYMBOLS)
        total = sum(
            size(each.symbols) for rule, each in self.productions if rule.name not in folded
        )
        if total + size([Nonterminal(start)]) > MAX_SYMBOLS:
            raise LimitError(
                f"With its single-production rules written out, the grammar has more than "
                f"{MAX_SYMBOLS:,} nonterminals and characters."
            )

    def _add_rule(self, number: int, rule: Rule) -> None:
        first, count = self.firsts[number], len(rule.productions)
        self._arrays["productions"] += [
            self._flatten(number, production.symbols if count > 1 else (), depth=1)
            for production in rule.productions
        ]
        offers, recursive = [], []
        for choice, production in enumerate(rule.productions):
            names = [symbol.name for symbol in production.nonterminals()]
            below = max(map(self._min_heights.__getitem__, names)) if names else 0
            offers.append((1 + below, choice))
            if not self._unbounded.isdisjoint(names):
                recursive.append(offers[-1])
        self._menus.append([])
        menus = (self._add_menu(first, offers), self._add_menu(first, recursive))
        self._arrays["rules"].append((first, count, self._min_heights[rule.name], False, *menus))

    def _add_menu(self, first: int, offers: list[tuple[int, int]]) -> tuple[int, int]:
        """Each offer is a production's least height and its place in the rule."""
        offers.sort()
        start = len(self._arrays["offers"])
        self._arrays["offers"] += [(first + choice, height) for height, choice in offers]
        self._menus[-1].append((start, [choice for _, choice in offers]))
        return start, len(offers)

    def _add_range(self, numbers: Range) -> None:
        rule = self.rule_numbers[numbers]
        self._arrays["rules"].append((self.firsts[rule], numbers.count, 1))
        self._arrays["ranges"].append(
            ((rule, 0, 1, 0, 0, MAX_DIGITS + 3), numbers.decimals, numbers.low)
        )

    def _publish(self, root: tuple[Any, ...], indented: bool) -> None:
        arrays = self._arrays
        arrays["pieces"] += [(0, 0)] * 4  # for wide copies
        self._memory: dict[str, Any] = {
            name: ffi.new(f"{kind}[]", arrays[name]) for name, kind in _ELEMENTS.items()
        }
        self._memory["text"] = ffi.new("char[]", bytes(self._text) + bytes(lib.DV_PADDING))
        self.pointer = ffi.new("dv_grammar *", self._memory)
        self.pointer.root = root
        self.pointer.listed = len(self.productions)
        self.pointer.range_count = len(self.ranges)
        self.pointer.indented = indented
        self._memory["wordings"] = ffi.new("dv_wording[]", 1 + len(self.productions))
        lib.dv_complete_grammar(self.pointer, self._memory["wordings"])
        del self._arrays, self._text


def _site(rule: int, depth: int) -> int:
    return rule + (depth << 32)


_ELEMENTS = {
    "rules": "dv_rule",
    "productions": "dv_production",
    "ranges": "dv_range",
    "sites": "dv_site",
    "pieces": "dv_piece",
    "folded": "uint32_t",
    "offers": "dv_offer",
}
