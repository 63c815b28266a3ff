"""The search for one clause, by information gain."""

import math
import re
from collections.abc import Generator, Iterator, Sequence
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from derivo import Population, Rows
from derivo.native import Rng
from derivo_plugins.ilp.forms import Form, Forms

LOOKAHEAD = 5
"""After a step that gains little, so many more forms for each one in the beam go on."""
CHANCE = 2.0  # the surprise of about two standard deviations
_VARIABLE = re.compile(r"\b[A-Z]\d*\b")

T = TypeVar("T")
Asking: TypeAlias = Generator[Rows, Population, T]
"""It yields the programs to score, and is sent their scores."""


class SearchLimits(NamedTuple):
    beam: int
    max_literals: int
    noise: float
    batch: int


class TriedClause(NamedTuple):
    """A form, and the examples that it adds to those which the earlier clauses prove."""

    form: Form
    positives: int
    negatives: int
    text: str = ""
    coverage: int = 0
    """A hash of them."""

    @property
    def worth(self) -> int:
        return self.positives - self.negatives

    def gain(self, before: "TriedClause") -> float:
        """Quinlan's, in bits, counting examples."""
        share = self.positives / (self.positives + self.negatives)
        earlier = before.positives / (before.positives + before.negatives)
        return self.positives * math.log2(share / earlier)

    def linking(self) -> frozenset[str]:
        """Its literals with variables that the head lacks, on which later ones can build."""
        head, _, body = self.text.removesuffix(".").partition(" :- ")
        given = set(_VARIABLE.findall(head))
        return frozenset(each for each in body.split(", ") if set(_VARIABLE.findall(each)) - given)


def surprise(count: int, among: int, chance: float) -> float:
    """Minus the logarithm of Chernoff's bound on so many events or more."""
    if count <= chance * among:
        return 0
    if not chance:
        return math.inf
    sides = ((count, chance), (among - count, 1 - chance))
    return sum(times * math.log(times / among / share) for times, share in sides if times)


class ClauseSearch:
    def __init__(
        self,
        forms: Forms,
        limits: SearchLimits,
        clauses: Sequence[Form],
        positive: NDArray[np.bool_],
        wrong: NDArray[np.bool_],
        rng: Rng,
    ) -> None:
        """`wrong` marks the examples that the `clauses` get wrong."""
        self._forms, self._limits, self._clauses, self._rng = forms, limits, clauses, rng
        self._wanted, self._unwanted = positive & wrong, ~positive & ~wrong
        self._root = TriedClause(forms.start, int(self._wanted.sum()), int(self._unwanted.sum()))
        self._tries = 1

    def best(self) -> Asking[Form | None]:
        """Deferred productions come in only if the others give no consistent clause."""
        found = yield from self._search(deferred=False)
        if self._forms.has_deferred and not (found and self._is_consistent(found)):
            other = yield from self._search(deferred=True)
            if other and (not found or self._is_consistent(other) or other.worth > found.worth):
                found = other
        return None if found is None else found.form

    def _is_consistent(self, clause: TriedClause) -> bool:
        """Wrong labels can explain its negative examples."""
        covered = clause.positives + clause.negatives
        return surprise(clause.negatives, covered, self._limits.noise) < CHANCE

    def _is_worthwhile(self, clause: TriedClause) -> bool:
        """Wrong labels cannot explain its positive examples, even in the luckiest form tried."""
        covered = clause.positives + clause.negatives
        bar = math.log(self._tries) + CHANCE
        return clause.worth > 0 and surprise(clause.positives, covered, self._limits.noise) > bar

    def _search(self, deferred: bool) -> Asking[TriedClause | None]:
        before, record, stalls = self._root, -math.inf, 0
        leaders, beam = [before], [before]
        for _ in range(2 * self._limits.max_literals + 1):
            openings = [(each.form, gap) for each in beam for gap in self._forms.gaps(each.form)]
            ranked = yield from self._ranked(self._forms.refinements(openings, deferred), before)
            if not ranked:
                break
            if improves := (gain := ranked[0].gain(before)) > record:
                leaders, record = ranked[: self._limits.beam], gain
            settled = self._is_consistent(leaders[0])
            may_be_luck = gain < math.log2(len(ranked)) + CHANCE
            stalls = 0 if improves and not settled else stalls + 1
            if stalls > 1 or (settled and not may_be_luck):
                break
            if not settled:
                before, record = leaders[0], 0
            beam = list(self._promising(ranked, look_ahead=may_be_luck))
        for leader in leaders:
            finished = yield from self._finished(leader, deferred)
            if finished and self._is_worthwhile(finished):
                return (yield from self._pruned(finished))
        return None

    def _promising(self, ranked: list[TriedClause], look_ahead: bool) -> Iterator[TriedClause]:
        """A literal that only brings in a variable may gain nothing until the next one."""
        beam, seen = self._limits.beam, set[object]()
        for each in ranked:
            if len(seen) == beam * (1 + look_ahead * LOOKAHEAD):
                return
            gaps = tuple(each.form[place] for place in self._forms.gaps(each.form))
            key = (each.coverage, gaps, linking := each.linking())
            if gaps and key not in seen and (len(seen) < beam or linking):
                seen.add(key)
                yield each

    def _finished(self, clause: TriedClause, deferred: bool) -> Asking[TriedClause | None]:
        """With no gap left, so that it is in the grammar's language."""
        forms = self._forms
        for _ in range(4 * self._limits.max_literals):
            if not (gaps := forms.gaps(clause.form)):
                return clause
            steps = forms.refinements([(clause.form, gaps[0])], deferred)
            closing = [each for each in steps if len(forms.gaps(each)) < len(gaps)]
            idle = [each for each in closing if forms.literals(each) == forms.literals(clause.form)]
            if not (ranked := (yield from self._ranked(idle or closing or steps, clause))):
                break
            clause = max(ranked, key=lambda each: each.worth)
        return None

    def _pruned(self, clause: TriedClause) -> Asking[TriedClause]:
        while True:
            shorter = yield from self._ranked(self._forms.prunings(clause.form), clause)
            as_good = [
                each
                for each in shorter
                if each.worth >= clause.worth
                and (each.negatives <= clause.negatives or self._is_consistent(each))
            ]
            if not as_good:
                return clause
            clause = max(as_good, key=lambda each: each.worth)

    def _ranked(self, forms: list[Form], before: TriedClause) -> Asking[list[TriedClause]]:
        """Those that add a positive example, by gain, then the shorter first, and then by lot."""
        literals, batch, tried = self._forms.literals, self._limits.batch, list[TriedClause]()
        forms = [forms[at] for at in self._rng.permutation(len(forms))]
        forms = [each for each in forms if literals(each) <= self._limits.max_literals]
        self._tries += len(forms)
        for start in range(0, len(forms), batch):
            some = forms[start : start + batch]
            scored = yield self._forms.programs(self._clauses, some)
            wrong = scored.errors != 0
            gained, lost = ~wrong[:, self._wanted], wrong[:, self._unwanted]
            useful = np.flatnonzero(gained.any(axis=1))
            counts = (each[useful].sum(axis=1).tolist() for each in (gained, lost))
            texts = scored.derivations.phenotypes(useful)
            for at, positives, negatives, text in zip(useful, *counts, texts, strict=True):
                coverage = hash((gained[at].tobytes(), lost[at].tobytes()))
                last = text.rsplit("\n", 2)[-2]
                tried.append(TriedClause(some[at], positives, negatives, last, coverage))
        return sorted(
            tried, key=lambda each: (-each.gain(before), -each.worth, literals(each.form))
        )
