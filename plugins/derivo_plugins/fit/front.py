"""Turns the formulas of a search into a trade-off between size and error."""

import math
from collections.abc import Iterable, Sequence
from operator import attrgetter

import attrs

from derivo import Phenotypes
from derivo_plugins.expressions import Language, Programs
from derivo_plugins.fit import algebra
from derivo_plugins.fit.judging import FormulaJudge
from derivo_plugins.fit.spelling import spelt
from derivo_plugins.regression import Formula, applied, number

_POLISHING_STEPS = 30
_PRUNED = 3  # of the best formulas
_COST = attrgetter("cost")


@attrs.frozen
class ScoredFormula:
    formula: Formula
    error: float
    penalty: float

    @property
    def cost(self) -> float:
        return math.log(self.error) + self.penalty


class FormulaPolisher:
    """Reworks finished formulas on a judge's rows."""

    def __init__(self, judge: FormulaJudge) -> None:
        self._judge, self._primitives = judge, judge.task.primitives
        self._language = Language(judge.fitting.vocabulary)
        self._slack = 1 + min(1e-3, 0.5 / judge.fitting.rows)
        """The factor by which rounding may raise an error."""

    def _compiled(self, formulas: Iterable[Formula]) -> Programs:
        return self._language.compile(Phenotypes(map(spelt, formulas)))

    def _scored(self, formulas: Iterable[Formula]) -> list[ScoredFormula]:
        """Those that have a cost."""
        largest, judge = self._judge.options.max_size, self._judge
        fit = [each for each in formulas if each.size <= largest and algebra.is_finite(each)]
        programs = self._compiled(fit)
        errors, penalties = judge.errors(programs).tolist(), judge.full_penalties(programs).tolist()
        scored = (
            each for each in map(ScoredFormula, fit, errors, penalties) if each.cost < math.inf
        )
        return [attrs.evolve(each, penalty=each.penalty + self._luck(each)) for each in scored]

    def _luck(self, candidate: ScoredFormula) -> float:
        """The part of its gain that means nothing: as many numbers as rows can fit any target."""
        numbers = sum(node.op == "number" for node in candidate.formula.nodes)
        gain = math.log(max(1, self._judge.variance / candidate.error))
        return gain * min(1, numbers / self._judge.fitting.rows) ** 2

    def tidied(self, formulas: Iterable[Formula]) -> list[ScoredFormula]:
        tidy = (algebra.simplified(each, self._primitives) for each in formulas)
        return self._scored(dict.fromkeys(tidy))

    def _tuned(self, formulas: Sequence[Formula], **settings: object) -> list[ScoredFormula]:
        tuner = self._judge.tuner(iterations=_POLISHING_STEPS, tolerance=1e-4, **settings)
        programs = tuner(self._compiled(formulas))
        return self.tidied(Formula.of(programs, i, self._primitives) for i in range(len(programs)))

    def polished(self, formulas: Iterable[Formula]) -> list[ScoredFormula]:
        """The front of the formulas, tuned to the end, and also without their weakest terms."""
        options, found = self._judge.options, self.tidied(formulas)
        if not options.refines:  # which tunes and prunes as it goes
            found += self._tuned([each.formula for each in found])
            if options.scaled_by == "terms":
                for candidate in sorted(non_dominated(found), key=_COST)[:_PRUNED]:
                    found += self._pruned(candidate)
        if options.scaled_by != "none":
            formulas = [each.formula for each in non_dominated(found)]
            bare = [algebra.without_constant(each, self._primitives) for each in formulas]
            found += self._tuned(bare, scaling="none")
        return non_dominated(found)

    def _pruned(self, candidate: ScoredFormula) -> list[ScoredFormula]:
        path: list[ScoredFormula] = []
        while len(rest := algebra.without_each_term(candidate.formula, self._primitives)) > 1:
            if not (smaller := self._tuned(rest, tunes_numbers=False)):
                break
            best = min(smaller, key=_COST)
            candidate = min([best, *self._tuned([best.formula])], key=_COST)
            path.append(candidate)
        return path

    def refitted(self, formula: Formula) -> ScoredFormula | None:
        """Tuned once more, and with no more digits than matter."""
        tries = self._scored([formula]) + self._tuned([formula], scaling="none")
        if not tries:
            return None
        best = min(tries, key=_COST)
        allowed = best.error * self._slack
        for digits in range(2, 17):
            short = algebra.rounded(best.formula, digits)
            if algebra.is_finite(short) and self._judge.errors(self._compiled([short])) <= allowed:
                # A number that is now 0 or 1 drops out, which may leave others with long tails.
                tidy = algebra.rounded(algebra.simplified(short, self._primitives), digits)
                close = (each for each in self._scored([tidy, short]) if each.error <= allowed)
                return next(close, best)
        return best

    def exponentiated(self, candidate: ScoredFormula, sign: int) -> ScoredFormula:
        """For the target itself, from a formula for the logarithm of its size."""
        whole = algebra.exponential(candidate.formula, self._primitives)
        for digits in range(2, 18):
            short = algebra.rounded(whole, digits)
            logarithm = self._compiled([Formula(applied("log", short.nodes))])
            if self._judge.errors(logarithm) <= candidate.error * self._slack:
                break
        signed = Formula(applied("multiply", number(sign), short.nodes))
        tidy = algebra.rounded(algebra.simplified(signed, self._primitives), digits)
        return attrs.evolve(candidate, formula=tidy)


def non_dominated(candidates: Iterable[ScoredFormula]) -> list[ScoredFormula]:
    """From the smallest up, each with less error than all before it. The cheapest is among them."""
    ranked = sorted(candidates, key=lambda each: (each.formula.size, each.cost))
    cheapest = min(ranked, key=_COST, default=None)
    front: list[ScoredFormula] = []
    for each in ranked:
        if each is cheapest:
            front = [*(smaller for smaller in front if smaller.error > each.error), each]
        elif not front or (
            each.formula.size > front[-1].formula.size and each.error < front[-1].error * (1 - 1e-9)
        ):
            front.append(each)
    return front
