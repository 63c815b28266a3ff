"""Who survives. Among equals, offspring are preferred to parents."""

from typing import ClassVar

import attrs

from derivo import RunContext, SettingError, settings
from derivo.native import Floats, Indices, Kernel, Rng
from derivo_plugins.standard import binding

MAX_BROOD = 10_000_000
SMALL_STEP = 1 / 32
"""Below this share of the population, offspring take their places without moving the others."""


@attrs.frozen
class Generational:
    """Breeds a whole population, adds the best parents and drops as many of the worst."""

    compares: ClassVar[bool] = False

    elite: int | None = settings.integer(
        None, "Parents that are added. Default: 2% of the population, at least one."
    )
    offspring: int | None = settings.integer(
        None, "Breed this many instead, and keep the best.", low=1, high=MAX_BROOD
    )

    def brood(self, population: int) -> int:
        if (self.elite or 0) > population:
            message = f"elite is {self.elite}, more than the population of {population}."
            raise SettingError(message, key="elite")
        return self.offspring or population

    def survivors(self, parents: Floats, offspring: Floats, rng: Rng) -> Indices:
        return self._kernel(len(parents)).survivors(parents, offspring)

    def kernel(self, context: RunContext) -> Kernel:
        return self._kernel(context.setup.population)

    def _kernel(self, population: int) -> Kernel:
        return binding.keep_elite(max(1, population // 50) if self.elite is None else self.elite)


@attrs.frozen
class SteadyState:
    """Adds a few offspring at a time and drops as many of the worst."""

    step: int | None = settings.integer(
        None,
        "Offspring in each step. Default: a tenth of the population, at least two.",
        low=1,
        high=MAX_BROOD,
    )

    def brood(self, population: int) -> int:
        return self.step or min(max(2, population // 10), population)

    def survivors(self, parents: Floats, offspring: Floats, rng: Rng) -> Indices:
        return binding.keep_elite(len(parents)).survivors(parents, offspring)

    def kernel(self, context: RunContext) -> Kernel:
        is_small = self.brood(context.setup.population) < SMALL_STEP * context.setup.population
        return (binding.drop_worst if is_small else binding.keep_elite)(context.setup.population)
