"""The transform."""

from collections.abc import Iterable, Mapping

import attrs

from derivo import Grammar, LimitError, SettingError, settings
from derivo.grammar import MAX_PRODUCTIONS, Production, Rule
from derivo_plugins.reduction.cycles import inlinable
from derivo_plugins.reduction.odds import Odds, odds_of, substituted
from derivo_plugins.reduction.plan import InliningPlan, Size

MAX_SYMBOLS = 4_000_000
COUNTED = 10**18  # sizes are worked out up to this
NAMED = 20  # nonterminals in one list of an error


@attrs.frozen(kw_only=True)
class Reduction:
    """Inlines nonterminals, keeping the language and every probability (Nicolau 2004).

    Beyond the paper, it resolves mutual recursion, honours weights and merges equal productions,
    so that each is repeated the fewest times possible. Heights then count in the reduced grammar.
    """

    weights: bool = settings.flag(False, "Weight the productions instead of repeating them.")
    only: tuple[str, ...] | None = settings.names(None, "Inline just these nonterminals.")
    max_productions: int = settings.integer(
        100_000, "Refuse to make a larger grammar.", low=1, high=MAX_PRODUCTIONS
    )
    partial: bool = settings.flag(False, "Instead of refusing, inline as much as fits.")

    def transform(self, grammar: Grammar) -> Grammar:
        grammar.require_bound()
        odds = {name: odds_of(rule) for name, rule in grammar.rules.items()}
        inlined: dict[str, Odds] = {}
        for name in self._plan(grammar, odds).inlined:
            inlined[name] = substituted(odds[name], inlined)
        return grammar.like(
            self._rewritten(rule, odds[name], inlined)
            for name, rule in grammar.rules.items()
            if name not in inlined
        )

    def _candidates(self, grammar: Grammar) -> set[str]:
        if self.only is None:
            return inlinable(grammar, grammar.rules)
        wanted = [grammar.rule_named(name).name for name in self.only]
        candidates = inlinable(grammar, wanted)
        for name in wanted:
            if name not in candidates:
                reason = "is the start" if name == grammar.start else "would hold itself"
                raise SettingError(f"<{name}> cannot be inlined, as it {reason}. Leave it out.")
        return candidates

    def _plan(self, grammar: Grammar, odds: Mapping[str, Odds]) -> InliningPlan:
        candidates, limit = self._candidates(grammar), Size(self.max_productions, MAX_SYMBOLS)
        whole = InliningPlan(grammar, odds, candidates, self.weights, Size(COUNTED, COUNTED))
        if not whole.refused and whole.size.within(limit):
            return whole
        fitting = InliningPlan(grammar, odds, candidates, self.weights, limit)
        if fitting.refused and not self.partial:
            raise LimitError(self._refusal(grammar, whole, fitting))
        return fitting

    def _refusal(self, grammar: Grammar, whole: InliningPlan, fitting: InliningPlan) -> str:
        productions, symbols = whole.size
        size = f"up to {productions:,} productions and {symbols:,} symbols"
        users = dict.fromkeys(user for each in fitting.refused.values() for user in each)
        partial = "No part of the reduction fits."
        if fitting.inlined:
            partial = (
                f"The largest partial reduction found that fits inlines {_listed(fitting.inlined)} "
                f"and has up to {fitting.size.productions:,} productions: set partial (--partial)."
            )
        cures = "" if self.weights else " Weights (--weights) may take fewer productions."
        return (
            f"Reduced, {grammar.source} would {'be vast' if whole.refused else f'have {size}'}, "
            f"but the limits are {self.max_productions:,} productions (max_productions) and "
            f"{MAX_SYMBOLS:,} symbols. To blame: inlining {_listed(fitting.refused)} into "
            f"{_listed(users)}. {partial}{cures}"
        )

    def _rewritten(self, rule: Rule, odds: Odds, inlined: Mapping[str, Odds]) -> Rule:
        if not any(symbol.name in inlined for symbol in rule.nonterminals()):
            weighted = any(production.weight != 1 for production in rule.productions)
            if weighted or self.only is not None:
                return rule
        productions = []
        for side, count in substituted(odds, inlined).items():
            productions += [Production(side, count)] if self.weights else [Production(side)] * count
        return attrs.evolve(rule, productions=productions)


def _listed(names: Iterable[str]) -> str:
    written = [f"<{name}>" for name in names]
    more = f" and {len(written) - NAMED:,} more" if len(written) > NAMED else ""
    return ", ".join(written[:NAMED]) + more
