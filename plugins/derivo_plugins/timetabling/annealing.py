"""Population annealing: copies of a timetable cool side by side, and better ones oust worse."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from derivo.native import Rng
from derivo_plugins.expressions import Programs
from derivo_plugins.timetabling.model import CompiledModel, Layout

STEPS_PER_SLOT, STEPS_PER_EXAM = 120, 30
"""For each exam: what a copy needs before a further copy helps more than more steps."""
USUAL_CONFLICTS = 10_000
"""With more, a copy needs up to twice as many steps, and with fewer down to half."""
MAX_COPIES = 128


def copies_for(model: CompiledModel, steps: float) -> int:
    needed = model.groups * (STEPS_PER_SLOT * model.instance.slots + STEPS_PER_EXAM * model.groups)
    tangle = np.clip(model.instance.shared.nnz / 2 / USUAL_CONFLICTS, 0.5, 2)
    return int(np.clip(steps / needed / tangle, 1, MAX_COPIES))


class Annealing:
    def __init__(
        self, model: CompiledModel, heuristic: Programs, start: Layout, copies: int, rng: Rng
    ) -> None:
        self._model, self._heuristic, self._rng = model, heuristic, rng
        self.copies, self._temperature = [start] * copies, 0.0

    def advance(
        self, span: tuple[float, float], steps: int, each: Callable[..., Iterator[Any]]
    ) -> Layout:
        """So many steps of every copy, spread by a `map` function. Returns the best outcome."""

        def improve(copy: Layout, seed: int) -> Layout:
            return self._model.improve(copy, self._heuristic, steps, seed, span)

        seeds = self._rng.integers(1 << 63, size=len(self.copies)).tolist()
        outcomes: list[Layout] = list(each(improve, self.copies, seeds))
        temperature = min(outcome.temperature for outcome in outcomes)
        cooled = temperature < self._temperature
        self._resample(outcomes, 1 / temperature - 1 / self._temperature if cooled else 0)
        self._temperature = temperature
        return min(outcomes, key=lambda outcome: outcome.penalty)

    def _resample(self, outcomes: list[Layout], cooling: float) -> None:
        """Systematically, by the change in each copy's Boltzmann weight. Its last penalty would be
        mostly thermal noise, so this takes its mean over the round.
        """
        penalties = np.array([outcome.mean_penalty for outcome in outcomes])
        totals = np.cumsum(np.exp(-cooling * (penalties - penalties.min())))
        points = (np.arange(len(totals)) + self._rng.random()) / len(totals)
        self.copies = [outcomes[at] for at in np.searchsorted(totals, points * totals[-1])]
