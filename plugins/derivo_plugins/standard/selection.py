"""Selection on one cost for each individual."""

from typing import ClassVar

import attrs
import numpy as np

from derivo import Context, Population, settings
from derivo.native import Floats, Indices, Kernel, Rng
from derivo_plugins.standard import binding


@attrs.frozen
class Tournament:
    """The best of several individuals, drawn with replacement."""

    size: int = settings.integer(7, "Individuals in each tournament.", low=1, high=1000)
    parsimony: bool = settings.flag(False, "Of equal fitness, the smaller tree wins.")

    def start(self, context: Context, rng: Rng) -> "Tournament | _BySize":
        return _BySize(self) if self.parsimony else self

    def select(self, fitness: Floats, count: int, rng: Rng) -> Indices:
        return binding.tournament(self.size).select(fitness, count, rng)

    def kernel(self, context: Context) -> Kernel:
        return binding.tournament(self.size)


@attrs.frozen
class _BySize:
    """Lexicographic parsimony pressure."""

    ranks_by: ClassVar[str] = "population"

    tournament: Tournament

    def select(self, fitness: Population, count: int, rng: Rng) -> Indices:
        ranks, sizes = (
            np.unique(fitness.costs, return_inverse=True)[1],
            fitness.derivations.choice_nodes,
        )
        return self.tournament.select(ranks + sizes / (sizes.max() + 1.0), count, rng)


@attrs.frozen
class Roulette:
    """In proportion to adjusted fitness, 1 / (1 + cost) (Koza 1992)."""

    def select(self, fitness: Floats, count: int, rng: Rng) -> Indices:
        return binding.roulette().select(fitness, count, rng)

    def kernel(self, context: Context) -> Kernel:
        return binding.roulette()


@attrs.frozen
class GreedyOverSelection:
    """Roulette that mostly draws from the few best individuals (Koza 1992)."""

    share: float | None = settings.probability(
        None, "Of the total adjusted fitness that the best group holds. Default: 320 / population."
    )
    probability: float = settings.probability(0.8, "Of drawing from the best group.")

    def select(self, fitness: Floats, count: int, rng: Rng) -> Indices:
        # Koza's standardised fitness is never negative, so negative costs count from the lowest.
        floor = float(np.min(fitness, where=np.isfinite(fitness), initial=0))
        order, wheel = np.argsort(fitness, kind="stable"), binding.roulette(floor)
        ranked = fitness[order]
        finite = int(np.isfinite(ranked).sum())
        totals = np.cumsum(1 / (1 + (ranked[:finite] - floor)))
        share = 320 / len(fitness) if self.share is None else self.share
        best = int(np.searchsorted(totals, share * totals[-1])) + 1 if finite else 0
        if best >= finite:
            return wheel.select(fitness, count, rng)
        greedy = wheel.select(ranked[:best], count, rng)
        others = best + wheel.select(ranked[best:], count, rng)
        return order[np.where(rng.random(count) < self.probability, greedy, others)]
