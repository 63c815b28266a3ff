"""Works out the size of a reduction without making it, in one pass from the bottom up.

It takes different choices to give different productions. Where they do not, the reduction merges
them and comes out smaller.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Set
from fractions import Fraction
from typing import NamedTuple

from derivo import Grammar
from derivo.grammar import MAX_WEIGHT, Nonterminal, Symbol
from derivo_plugins.reduction.odds import Odds


class Size(NamedTuple):
    productions: int
    symbols: int
    """Nonterminals, ranges and characters in them all."""

    def within(self, limit: "Size") -> bool:
        return self.productions <= limit.productions and self.symbols <= limit.symbols

    def plus(self, other: "Size", times: int = 1) -> "Size":
        return Size(
            self.productions + times * other.productions, self.symbols + times * other.symbols
        )


class _PlannedSide(NamedTuple):
    """What one right-hand side of a rule has become."""

    odds: int
    ways: int
    """The least common denominator of the probabilities within it."""
    mass: int
    """Its part of the rule's productions: by its odds, or under weights by its variants."""
    length: Fraction | int
    """The mean over those productions."""


class _PlannedRule(NamedTuple):
    size: Size
    odds: int
    ways: int
    mass: int
    length: Fraction | int
    """The sum of its sides' lengths, each times its mass."""


class InliningPlan:
    """Inlines the smallest ready candidate again and again, unless that would pass the limit."""

    def __init__(
        self,
        grammar: Grammar,
        odds: Mapping[str, Odds],
        candidates: Set[str],
        weights: bool,
        limit: Size,
    ) -> None:
        self._weights = weights
        self._rules: dict[str, _PlannedRule] = {}
        self._sides: dict[str, list[_PlannedSide]] = {}
        self._uses: defaultdict[str, dict[str, Counter[int]]] = defaultdict(dict)
        """For each candidate and each rule that uses it, how often each side does."""
        for name, rule in grammar.rules.items():
            symbols = sum(_length(production.symbols) for production in rule.productions)
            self._enter(name, odds[name], Size(len(rule.productions), symbols), candidates)
        self.size = Size(*map(sum, zip(*(rule.size for rule in self._rules.values()), strict=True)))
        self._limit = Size(*map(max, limit, self.size))
        self.inlined: list[str] = []
        """Each comes after those that it uses."""
        self.refused: dict[str, list[str]] = {}
        """The candidates that do not fit, each with the rules that use it."""
        self._work_upwards(candidates)

    def _enter(self, name: str, odds: Odds, size: Size, candidates: Set[str]) -> None:
        sides = self._sides[name] = []
        for number, (symbols, count) in enumerate(odds.items()):
            sides.append(_PlannedSide(count, 1, 1 if self._weights else count, _length(symbols)))
            for symbol in symbols:
                if isinstance(symbol, Nonterminal) and symbol.name in candidates:
                    self._uses[symbol.name].setdefault(name, Counter())[number] += 1
        total, mass = sum(odds.values()), sum(side.mass for side in sides)
        length = sum(side.mass * side.length for side in sides)
        self._rules[name] = _PlannedRule(size, total, total, mass, length)

    def _work_upwards(self, candidates: Set[str]) -> None:
        unready = Counter(user for users in self._uses.values() for user in users)
        ready = sorted((self._rules[name].size, name) for name in candidates if not unready[name])
        while ready:
            _, name = heapq.heappop(ready)
            if self._inline(name):
                self.inlined.append(name)
            else:
                self.refused[name] = list(self._uses[name])
            for user in self._uses[name]:
                unready[user] -= 1
                if user in candidates and not unready[user]:
                    heapq.heappush(ready, (self._rules[user].size, user))

    def _inline(self, name: str) -> bool:
        inner, changes = self._rules[name], []
        size = self.size.plus(inner.size, -1)
        for user, uses in self._uses[name].items():
            if max(uses.values()) * math.log(inner.ways) > math.log(MAX_WEIGHT):
                return False
            rule, sides = self._grown(user, uses, inner)
            size = size.plus(rule.size).plus(self._rules[user].size, -1)
            if rule.ways > MAX_WEIGHT:
                return False
            changes.append((user, rule, sides))
        if not size.within(self._limit):
            return False
        self.size = size
        for user, rule, sides in changes:
            self._rules[user] = rule
            for number, side in sides.items():
                self._sides[user][number] = side
        return True

    def _grown(
        self, user: str, uses: Counter[int], inner: _PlannedRule
    ) -> tuple[_PlannedRule, dict[int, _PlannedSide]]:
        _, odds, ways, mass, length = self._rules[user]
        extra, sides = Fraction(inner.length, inner.mass) - 1, {}
        for number, times in uses.items():
            old = self._sides[user][number]
            variants = inner.mass**times if self._weights else 1
            new = sides[number] = _PlannedSide(
                old.odds,
                old.ways * inner.ways**times,
                old.mass * variants,
                old.length + times * extra,
            )
            ways = math.lcm(ways, Fraction(new.odds, odds * new.ways).denominator)
            mass += new.mass - old.mass
            length += new.mass * new.length - old.mass * old.length
        productions = mass if self._weights else ways
        size = Size(productions, productions * length // mass)
        return _PlannedRule(size, odds, ways, mass, length), sides


def _length(symbols: Iterable[Symbol]) -> int:
    return sum(len(symbol) if isinstance(symbol, str) else 1 for symbol in symbols)
