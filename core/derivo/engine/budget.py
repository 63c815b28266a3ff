"""What a run has spent, and whether it may go on."""

import math
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from derivo.engine.setup import Setup

BUDGETS = frozenset({"generations", "individuals", "evaluations", "seconds"})
UNLIMITED = sys.maxsize
CONVERGED_SHARE = 0.001
"""Fewer evaluations than this for each individual would all but never spend their budget."""


class Halted(Exception):
    """Ends a run in the middle of a generation."""

    def __init__(self, reason: str) -> None:
        self.reason = reason


class Budget:
    """The counts of one run and all its parts."""

    remembers = ("generations", "individuals", "evaluations", "seconds", "reserved", "_mark")

    def __init__(self, setup: "Setup") -> None:
        self.generations = self.individuals = self.evaluations = 0
        self.seconds = 0.0
        self.max_generations = setup.generation_limit or UNLIMITED
        self.max_individuals = setup.individuals or UNLIMITED
        self.max_evaluations = setup.evaluations or UNLIMITED
        self.max_seconds = math.inf if setup.seconds is None else setup.seconds
        self.reserved = 0
        """Evaluations that are kept back to confirm the winner."""
        is_bounded = setup.generations or setup.individuals or setup.seconds is not None
        may_converge = setup.evaluations and not is_bounded
        self._window = max(20_000, 100 * setup.population) if may_converge else UNLIMITED
        self._mark = 0, 0

    @property
    def left(self) -> int:
        """The individuals that may yet be made."""
        return self.max_individuals - self.individuals

    @property
    def evaluations_left(self) -> int:
        return self.max_evaluations - self.reserved - self.evaluations

    @property
    def progress(self) -> float:
        """The share of the tightest limit that is spent."""
        shares = (
            self.generations / self.max_generations,
            self.individuals / self.max_individuals,
            self.evaluations / self.max_evaluations,
            self.seconds / self.max_seconds if self.max_seconds else 1,
        )
        return min(1.0, max(shares))

    @property
    def unchecked(self) -> int:
        """With fewer individuals than this, `spent` has no need to look at their count."""
        return min(self.max_individuals, self._mark[0] + self._window) - self.individuals

    def spent(self) -> str | None:
        """Between two generations, the name of a limit that has been reached."""
        if self.generations >= self.max_generations:
            return "generations"
        if self.individuals >= self.max_individuals:
            return "individuals"
        if self.evaluations + self.reserved >= self.max_evaluations:
            return "evaluations"
        if (made := self.individuals - self._mark[0]) >= self._window:
            if self.evaluations - self._mark[1] < CONVERGED_SHARE * made:
                return "converged"
            self._mark = self.individuals, self.evaluations
        return "seconds" if self.seconds >= self.max_seconds else None
