"""Puts a separator between tokens, so that a part which may be empty leaves no stray one."""

from collections.abc import Iterator, Sequence

import attrs

from derivo.grammar import Nonterminal, Production, Rule, Symbol, analysis, joined

PLAIN, AFTER, BEFORE = "", "after", "before"
"""Where a part stands, seen from one that is never empty. It then brings its own separator."""


def separated(rules: list[Rule], separator: str) -> list[Rule]:
    """Each symbol is a token. A rule that may be empty is copied for each side that it is on."""
    if not separator:
        return [_with(rule, rule.name, [p.symbols for p in rule.productions]) for rule in rules]
    return _Separator(rules, separator).rules()


def _with(rule: Rule, name: str, sides: Sequence[Sequence[Symbol]]) -> Rule:
    pairs = zip(rule.productions, sides, strict=True)
    return Rule(name, [Production(joined(side), old.weight) for old, side in pairs], rule.line)


def _nullable(rules: list[Rule]) -> set[str]:
    """The rules that can end without text."""
    wordless = {
        rule.name: attrs.evolve(rule, productions=[p for p in rule.productions if _is_wordless(p)])
        for rule in rules
    }
    return set(analysis.min_heights(wordless))


def _is_wordless(production: Production) -> bool:
    return len(production.nonterminals()) == len(production.symbols)


class _Separator:
    def __init__(self, rules: list[Rule], separator: str) -> None:
        self._given, self._separator = {rule.name: rule for rule in rules}, separator
        self._nullable = _nullable(rules)
        self._copies: dict[tuple[str, str], str] = {}
        self._waiting = [(rule.name, PLAIN) for rule in rules]

    def rules(self) -> list[Rule]:
        made = {}
        for name, side in self._waiting:  # it grows meanwhile
            rule = self._given[name]
            sides = [list(self._spaced(each.symbols, side)) for each in rule.productions]
            made[name, side] = _with(rule, self._copies.get((name, side), name), sides)
        # An original that only its copies now stand for would be reported as unreachable.
        by_name, start = {rule.name: rule for rule in made.values()}, self._waiting[0][0]
        reached = analysis.reachable(by_name, start)
        replaced = {name for (name, _), copy in self._copies.items() if copy in reached} - reached
        return [rule for rule in by_name.values() if rule.name not in replaced]

    def _spaced(self, symbols: Sequence[Symbol], side: str) -> Iterator[Symbol]:
        anchor = next((n for n, each in enumerate(symbols) if not self._may_be_empty(each)), 0)
        for number, symbol in enumerate(symbols):
            own = side or (BEFORE if number < anchor else AFTER if number > anchor else PLAIN)
            if own and isinstance(symbol, Nonterminal) and symbol.name in self._nullable:
                yield Nonterminal(self._copy(symbol.name, own), symbol.line)
            else:
                yield self._separator * (own == AFTER)
                yield symbol
                yield self._separator * (own == BEFORE)

    def _may_be_empty(self, symbol: Symbol) -> bool:
        return isinstance(symbol, Nonterminal) and symbol.name in self._nullable

    def _copy(self, name: str, side: str) -> str:
        if (name, side) not in self._copies:
            self._copies[name, side] = f"{name}@{side}"
            self._waiting.append((name, side))
        return self._copies[name, side]
