"""Keeps the cheapest formula of each size."""

import math
from collections.abc import Callable
from functools import cached_property, partial

import attrs
import numpy as np

from derivo import Phenotypes
from derivo.native import Floats, Indices
from derivo_plugins.regression import Formula

_SAME_COST = 1e-4


@attrs.define(eq=False)
class ArchivedFormula:
    size: int
    error: float
    cost: float
    phenotype: str
    _tuned: Callable[[], Formula]
    uses: int = 0
    """How often it has been the start of something else."""

    @cached_property
    def formula(self) -> Formula:
        """With its numbers tuned. Few are ever asked for."""
        return self._tuned()


class SizeArchive:
    def __init__(self, max_size: int) -> None:
        self._entries: dict[int, ArchivedFormula] = {}
        self._costs = np.full(max_size + 1, math.inf)

    def __len__(self) -> int:
        return len(self._entries)

    @property
    def entries(self) -> list[ArchivedFormula]:
        """From the smallest up."""
        return [self._entries[size] for size in sorted(self._entries)]

    @property
    def least_cost(self) -> float:
        return float(self._costs.min())

    def offer(
        self, phenotypes: Phenotypes, measures: Floats, tuned: Callable[[int], Formula]
    ) -> None:
        """`measures` are a `FormulaJudge`'s, and `tuned` gives a phenotype's formula by its place.

        The text breaks ties, so the order of the offers does not decide who stays.
        """
        costs, errors, sizes = measures[:, 0], measures[:, 1], measures[:, 2].astype(np.int64)
        for index in np.flatnonzero((costs <= self._costs[sizes]) & np.isfinite(costs)).tolist():
            size, cost, text = int(sizes[index]), float(costs[index]), phenotypes[index]
            old = self._entries.get(size)
            if old is None or (cost, text) < (old.cost, old.phenotype):
                uses = old.uses if old and cost > old.cost - _SAME_COST else 0
                self._entries[size] = ArchivedFormula(
                    size, errors[index], cost, text, partial(tuned, index), uses
                )
                self._costs[size] = cost

    def shortfalls(self, costs: Floats, sizes: Indices) -> Floats:
        """How much more formulas cost than the cheapest entry that is no larger.

        An archive that has no such entry counts as having a very dear one.
        """
        return np.asarray(costs - np.minimum.accumulate(np.minimum(self._costs, 1e6))[sizes])

    def cheapest(self) -> list[ArchivedFormula]:
        """The entries that cost less than every smaller one."""
        least = np.minimum.accumulate(self._costs)
        return [each for each in self.entries if each.cost < least[each.size - 1]]

    def front(self) -> list[ArchivedFormula]:
        """The entries that cost less, or err less, than every smaller one."""
        found, error, cheapest = [], math.inf, self.cheapest()
        for each in self.entries:
            if each.error < error or each in cheapest:
                found.append(each)
            error = min(error, each.error)
        return found
