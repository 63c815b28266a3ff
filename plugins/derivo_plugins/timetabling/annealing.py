"""Population annealing: copies of a timetable cool side by side, and better ones oust worse."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from derivo.native import Rng
from derivo_plugins.timetabling.binding import Annealed, CompiledInstance
from derivo_plugins.timetabling.instance import Instance, Ints
from derivo_plugins.timetabling.timetable import PROXIMITY

HOT = 2.0
"""The first temperature, in penalties per exam of a random timetable."""
COOLING = 200
"""The factor by which the temperature falls before the quench."""
QUENCH, FROZEN = 0.04, 0.1
"""The last share of the budget, and its last temperature."""
STEPS_PER_CELL = 600
"""What a copy needs, for each exam and slot, before a further copy helps more than more steps."""
MAX_COPIES = 128


def copies_for(instance: Instance, steps: float) -> int:
    affordable = steps / (STEPS_PER_CELL * instance.exams * instance.slots)
    return int(min(max(affordable, 1), MAX_COPIES))


def typical_step_seconds(instance: Instance) -> float:
    """Only for planning: a factor of two either way does no harm."""
    return 2e-7 + 5e-8 * instance.exams / instance.slots


def steps_per_call(instance: Instance) -> tuple[float, float]:
    """The fewest that outweigh setting the kernel up, and the most that Ctrl-C should wait for."""
    shortest, step = 2e-4 + 1e-8 * instance.shared.nnz, typical_step_seconds(instance)
    return shortest / step, max(shortest, 0.05) / step


class Annealing:
    def __init__(self, kernels: CompiledInstance, start: Ints, copies: int, rng: Rng) -> None:
        self._kernels, self._rng, self.copies = kernels, rng, [start] * copies
        instance = kernels.instance
        gaps = np.arange(len(PROXIMITY))
        mean_proximity = 2 * PROXIMITY @ (instance.slots - gaps).clip(0) / instance.slots**2
        hot = max(HOT * mean_proximity * instance.pairs[2].sum() / instance.exams, 1)
        self._schedule = np.log([hot, max(hot / COOLING, FROZEN), FROZEN])
        self._temperature = hot

    def advance(self, progress: float, steps: int, each: Callable[..., Iterator[Any]]) -> Annealed:
        """So many steps of every copy, spread by a `map` function. Returns the best outcome."""
        temperature = math.exp(np.interp(progress, (0, 1 - QUENCH, 1), self._schedule))

        def anneal(copy: Ints, seed: int) -> Annealed:
            return self._kernels.anneal(copy, temperature, steps, seed)

        seeds = self._rng.integers(1 << 63, size=len(self.copies)).tolist()
        outcomes: list[Annealed] = list(each(anneal, self.copies, seeds))
        self._resample(outcomes, 1 / temperature - 1 / self._temperature)
        self._temperature = temperature
        return min(outcomes, key=lambda outcome: outcome.best_penalty)

    def _resample(self, outcomes: list[Annealed], cooling: float) -> None:
        """Systematically, by the change in each copy's Boltzmann weight."""
        penalties = np.array([outcome.penalty for outcome in outcomes])
        totals = np.cumsum(np.exp(-cooling * (penalties - penalties.min())))
        points = (np.arange(len(totals)) + self._rng.random()) / len(totals)
        self.copies = [outcomes[at].slots for at in np.searchsorted(totals, points * totals[-1])]
