"""One method again and again."""

import math
from collections.abc import Mapping
from typing import Any

import attrs

from derivo import Candidates, Population, RunContext, settings
from derivo.engine import Part
from derivo.native import Rng
from derivo.registry import Spec
from derivo_plugins.hybrids.parts import build_parts, settings_of
from derivo_plugins.hybrids.relay import Relay

GAIN = 0.01
"""The share of its cost by which the best must improve, for that to count as progress."""
LARGEST = 1_000_000
FEWEST_GENERATIONS = 5
"""That the budget must have room for, or a new start would only lose what has been reached."""


@attrs.frozen(kw_only=True)
class Restarts:
    """Starts a method afresh, on a larger population, whenever it stalls."""

    base: Spec = settings.anything(
        "cfg-gp", "A method, or a table of a method and its run's settings."
    )
    patience: int = settings.integer(
        10,
        "Generations without progress after which it has stalled, or as many as it took to make "
        "the last, if that is more.",
        low=1,
    )
    doublings: int = settings.integer(3, "Restarts that double the population.", high=20)

    def preset(self) -> dict[str, Any]:
        return {"algorithm": self}

    def arrange(self, problem: Spec, settings: Mapping[str, Any]) -> dict[str, Any]:
        base = settings_of(self.base)
        (first,) = build_parts("restart", problem, settings, [base])
        sizes = (first.population << n for n in range(1, 1 + self.doublings))
        larger = [{**base, "population": size} for size in sizes if size <= LARGEST]
        return {"parts": [first, *build_parts("restart", problem, settings, larger)]}

    def start(self, context: RunContext, rng: Rng) -> "Attempts":
        return Attempts(self.patience, context)


class Attempts(Relay):
    remembers = ("part", "record")

    def __init__(self, patience: int, context: RunContext) -> None:
        super().__init__(context)
        self._patience = patience
        self.record = math.inf, 0
        """The cost at the attempt's latest progress, and its generations by then."""

    def ask(self, most: int) -> Candidates:
        context, attempt = self._context, self.part
        if attempt is None:
            attempt, context.initial = Part.of(context, 0, context.initial), None
        elif self.generation_ended:
            place = min(attempt.place + 1, len(context.setup.parts) - 1)
            size = context.setup.parts[place].population
            if self._can_afford(size) and self._has_stalled(attempt):
                attempt, self.record = Part.of(context, place), (math.inf, 0)
        self.part = attempt
        return attempt.ask(most)

    def tell(self, scored: Population) -> None:
        attempt = self._tell_part(scored)
        cost, before = attempt.context.best.cost, self.record[0]
        if self.generation_ended and cost + GAIN * abs(cost) < before:
            self.record = cost, attempt.generations
        if self.generation_ended and attempt.stopped_by is not None:
            self._context.stop(attempt.stopped_by)

    def _can_afford(self, population: int) -> bool:
        budget = self._context.budget
        room = min(budget.left, budget.evaluations_left) / population
        return min(room, budget.max_generations - budget.generations) > FEWEST_GENERATIONS

    def _has_stalled(self, attempt: Part) -> bool:
        """Under noise or a fitness that changes, the best score so far says nothing of progress."""
        took, context = self.record[1], self._context
        is_idle = attempt.generations - took >= max(self._patience, took)
        return is_idle and not context.objective.changes and not context.run.look_for_noise()
