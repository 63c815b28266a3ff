"""Under a noisy fitness the best score is partly luck, so the winner is found and scored afresh."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from derivo.data import Individual, Population
from derivo.engine.budget import UNLIMITED
from derivo.engine.evaluation import Evaluator
from derivo.engine.setup import Setup
from derivo.native import Floats, Rng

FINALISTS = 100
PROBES = 3
"""Evaluations of the best that tell whether a fitness is noisy."""
RACE_SHARE, SCORING_SHARE = 0.1, 0.03
"""Of a run's evaluations, those that choose its winner and those that score it."""
MOST_SCORINGS = 100
PROOF_DRAWS, FEWEST_PROOF_DRAWS, PROOF_ERRORS = 30, 10, 3
"""A noisy fitness reaches the goal if a fresh mean passes it by so many standard errors."""
FEWEST_DRAWS = 4
"""For each contestant in the first round of a race."""

Measure = Callable[[Sequence[str], NDArray[np.uint64]], Floats]
"""Each phenotype's mean cost over an evaluation for each seed."""


def race(phenotypes: Sequence[str], measure: Measure, draws: int, rng: Rng) -> int:
    """The winner's place, by successive halving: rounds share the draws equally, and each drops
    the worse half. If they are too few for all, only the first enter. The earlier wins a tie.
    """
    field = list(dict.fromkeys(phenotypes))
    while len(field) > 2 and FEWEST_DRAWS * len(field) * _rounds(field) > draws:
        field.pop()
    each_round, totals = draws // max(_rounds(field), 1), np.zeros(len(field))
    while len(field) > 1:
        seeds = rng.integers(1 << 63, size=max(each_round // len(field), FEWEST_DRAWS))
        totals += len(seeds) * measure(field, seeds.astype(np.uint64))
        kept = np.sort(totals.argsort(kind="stable")[: (len(field) + 1) // 2])
        field, totals = [field[place] for place in kept], totals[kept]
    return phenotypes.index(field[0])


def _rounds(field: Sequence[str]) -> int:
    return (len(field) - 1).bit_length()


class Confirmation:
    """Its evaluations are within the budget, and draw nothing from the search's stream."""

    remembers = ("noisy", "_calls")

    def __init__(self, setup: Setup, evaluator: Evaluator, seed: int, number: int) -> None:
        objective, self._evaluator, self._key = evaluator.objective, evaluator, (seed, number)
        self._is_own = setup.confirm and objective.confirm is not None
        is_exact = objective.deterministic or objective.confirm or not setup.confirm
        self.noisy, self._calls = False if is_exact else objective.noisy, 0
        self._spare = max(0, evaluator.budget.max_evaluations - setup.population)
        self._reserve()

    def _reserve(self) -> None:
        budget = self._evaluator.budget
        if budget.max_evaluations < UNLIMITED and self.noisy is not False:
            share = int((RACE_SHARE + SCORING_SHARE) * budget.max_evaluations) if self.noisy else 0
            budget.reserved = min(max(PROBES, share), self._spare)

    def _rng(self) -> Rng:
        self._calls += 1
        return np.random.default_rng([*self._key, self._calls])

    def _draws(self, text: str, times: int, seed: Any = None) -> Floats:
        seed = self._rng().integers(1 << 62) if seed is None else seed >> 1
        return self._evaluator.afresh(text, times, int(seed))

    def probe(self) -> None:
        """Score the best again. If the fitness is noisy, the best takes its mean on fresh seeds."""
        evaluator, left = self._evaluator, self._evaluator.budget.evaluations_left
        best = None if self.noisy is False else evaluator.best.individual
        if best is None or evaluator.best.cost == math.inf or left <= 0:
            return
        costs = self._draws(best.phenotype, min(self._scorings() if self.noisy else PROBES, left))
        if self.noisy or not np.allclose(
            costs, np.multiply(best.objectives, evaluator.signs), 1e-9, 0
        ):
            self.noisy = True
            self._crown(best, costs)

    def verify(self) -> None:
        """The best seems to reach the goal. Unless that is more than luck, it no longer does.

        A run tries again and again, so some mean would pass in the end by chance.
        """
        evaluator, best = self._evaluator, self._evaluator.best
        self.probe()
        if not self.noisy or best.individual is None or best.cost > evaluator.goal_cost:
            return
        best.cost = math.nextafter(evaluator.goal_cost, math.inf)
        if (times := min(PROOF_DRAWS, evaluator.budget.evaluations_left)) >= FEWEST_PROOF_DRAWS:
            self._crown(best.individual, costs := self._draws(best.individual.phenotype, times))
            if best.cost <= evaluator.goal_cost:
                best.cost += PROOF_ERRORS * costs[:, 0].std(ddof=1) / math.sqrt(times)

    def foresee(self) -> None:
        """Early in a run that counts its evaluations, find out whether to keep some for a race."""
        if self.noisy is None and self._evaluator.budget.reserved:
            self.probe()
            self._reserve()

    def _scorings(self) -> int:
        return min(
            max(int(SCORING_SHARE * self._evaluator.budget.evaluations), PROBES), MOST_SCORINGS
        )

    def conclude(self, last: Population | None, solved: bool) -> None:
        """A run that has solved its problem has confirmed its best already."""
        budget = self._evaluator.budget
        budget.reserved = 0
        if self.noisy is None and not solved:
            self.probe()
        best, scorings = self._evaluator.best.individual, self._scorings()
        if not self.noisy or solved or best is None:
            return
        draws = budget.evaluations_left - scorings
        if budget.evaluations_left > budget.evaluations // 5:  # more than was kept for this
            draws = int(RACE_SHARE * budget.evaluations)
        if draws >= 2 * FEWEST_DRAWS:
            finalists = _finalists(best, last)
            texts = [each.phenotype for each in finalists]
            best = finalists[race(texts, self._means, draws, self._rng())]
        if (times := min(scorings, budget.evaluations_left)) > 0:
            self._crown(best, self._draws(best.phenotype, times))

    def _means(self, texts: Sequence[str], seeds: NDArray[np.uint64]) -> Floats:
        return np.array(
            [self._draws(text, len(seeds), int(seeds[0]))[:, 0].mean() for text in texts]
        )

    def _crown(self, winner: Individual, costs: Floats) -> None:
        best, means = self._evaluator.best, costs.mean(axis=0)
        objectives = tuple((means * self._evaluator.signs).tolist())
        best.individual = attrs.evolve(winner, fitness=objectives[0], objectives=objectives)
        best.cost = float(means[0])

    def winner(self, last: Population | None) -> Individual | None:
        """The best so far, or the one that the problem's own `confirm` picks."""
        evaluator, best = self._evaluator, self._evaluator.best.individual
        if best is None or not self._is_own or evaluator.objective.confirm is None:
            return best
        finalists = _finalists(best, last)
        texts = [each.phenotype for each in finalists]
        place, fitness = evaluator.objective.confirm(texts, evaluator.budget.evaluations)
        return attrs.evolve(finalists[place], fitness=fitness, objectives=(fitness,))


def _finalists(best: Individual, last: Population | None) -> list[Individual]:
    if last is None:
        return [best]
    ranked = last.costs.argsort(kind="stable")[:FINALISTS].tolist()
    return [best, *(last[index] for index in ranked if last.costs[index] < math.inf)]
