"""The best individual that a run has met."""

import math

from derivo.data import Individual, Population


class BestSoFar:
    """Holds on to the best one's batch, and writes it out only when it is asked for."""

    remembers = ("individual", "cost")

    def __init__(self) -> None:
        self.cost = math.inf
        """What another must beat."""
        self._holder: tuple[Population, int] | Individual | None = None

    def offer(self, batch: Population) -> None:
        index = int(batch.costs.argmin())
        if (cost := batch.costs.item(index)) < self.cost:
            self._holder, self.cost = (batch, index), cost
        elif self._holder is None and (valid := batch.derivations.valid).any():
            self._holder = (batch, int(valid.argmax()))

    @property
    def individual(self) -> Individual | None:
        if isinstance(self._holder, tuple):
            self._holder = self._holder[0][self._holder[1]]
        return self._holder

    @individual.setter
    def individual(self, best: Individual | None) -> None:
        self._holder = best
