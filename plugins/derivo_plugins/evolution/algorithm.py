"""Select, vary, replace."""

from typing import Any

import attrs

from derivo import Candidates, Population, RunContext, settings
from derivo.native import Indices, Pointer, Rng
from derivo.protocols import Replacement, declared, kernel_of
from derivo.registry import blame
from derivo_plugins.evolution.pool import BATCH, Costs, Pool, Steps


@attrs.frozen
class Evolution:
    """Selects parents, varies them, and lets the replacement pick survivors, brood by brood."""

    offspring: int | None = settings.integer(
        None,
        "In a generation. Default: the population, or a brood if that is more.",
        low=1,
        high=10_000_000,
    )

    def start(self, context: RunContext, rng: Rng) -> "EvolutionSearch":
        return EvolutionSearch(context, self.offspring)


class EvolutionSearch:
    """Each step is its component's kernel if that has one, and otherwise its Python."""

    def __init__(self, context: RunContext, offspring: int | None) -> None:
        setup, self._context, self._offspring = context.setup, context, offspring
        self._by_costs = context.parents_by == "costs", context.survivors_by == "costs"
        self.rescores = not declared(context.replacement, Replacement).compares
        self.generation_ended, self._is_stale = True, False
        self._pool: Pool | None = None
        self._population: Population | None = None
        self._brood(setup.population)

    def _brood(self, size: int) -> int:
        if (brood := self._context.replacement.brood(size)) < 1:
            raise blame("replacement", self._context.setup.replacement, "a brood is at least 1")
        return brood

    @property
    def population(self) -> Population | None:
        if self._population is None and self._pool is not None:
            self._population = self._pool.population()
        return self._population

    @population.setter
    def population(self, population: Population | None) -> None:
        pool, self._population = self._pool, population
        if population is None:
            return
        if pool is None or len(pool.costs) != len(population) or not pool.suits(population):
            brood, steps = self._brood(len(population)), self._steps(population)
            offspring = self._offspring or max(brood, len(population))
            rng = self._context.rng
            pool = self._pool = Pool(population, min(brood, offspring), offspring, steps, rng)
        pool.load(population)

    @property
    def elders(self) -> Indices | None:
        return self._pool.elders() if self._pool else None

    def _steps(self, population: Population) -> Steps:
        context = self._context
        decoder = kernel_of(context.representation, "decode", context)
        kernels = [kernel_of(each, "apply", context) for each in context.operators]
        operators = [each for each in kernels if each and each.width <= population.genomes.width]
        can_vary = (
            len(operators) == len(kernels)
            and (decoder or population.genomes is population.derivations)
            and not (any(context.on_trees) or "id" in population.columns)
        )
        return Steps(
            kernel_of(context.selection, "select", context) if self._by_costs[0] else None,
            operators if can_vary else None,
            decoder,
            kernel_of(context.replacement, "survivors", context)
            if self._by_costs[1] and len(population) == context.setup.population
            else None,
            context.deal if context.setup.exclusive else None,
        )

    def compiled(self) -> Pointer | None:
        search = self._pool and self._pool.search
        if search and search.ask:
            self._population = None
        return search

    def ask(self, most: int) -> Candidates:
        context, pool = self._context, self._pool
        if pool is None:
            return context.create(context.setup.population)
        if not pool.unbred:
            self._is_stale = self._is_stale or (self.rescores and context.fitness_changed)
            count = pool.plan(most)
            if pool.steps.selection is None:
                pool.choose(context.choose(self._members(pool, self._by_costs[0]), count))
        if len(pool.costs) > BATCH:
            self._population = None  # its memory is needed
        if pool.steps.operators is not None:
            return Candidates(*pool.breed(), {}, context)
        parents, count = pool.next_parents()
        children = context.vary(parents)
        return children if count == len(children) else children.part(0, count)

    def tell(self, scored: Population) -> None:
        context, pool = self._context, self._pool
        if pool is None:
            self.population = scored
            return
        pool.add(scored)
        if not pool.unbred:
            kept, by_costs = None, self._by_costs[1]
            if pool.steps.replacement is None:
                brood = scored if len(scored) == pool.pointer.planned else pool.brood(by_costs)
                kept = context.survivors(self._members(pool, by_costs), brood)
            self._population = None
            pool.replace(kept)
        self.generation_ended = pool.search.generation_ended
        if self.generation_ended and self._is_stale:
            self._score_elders_again(pool)

    def _members(self, pool: Pool, costs_only: bool) -> Any:
        population = None if costs_only else self.population
        return Costs(pool.costs) if population is None else self._context.aged(population)

    def _score_elders_again(self, pool: Pool) -> None:
        self._is_stale, population = False, self.population
        if population is not None and len(elders := pool.elders()):
            self.population = population.replace(
                elders, self._context.score(population.take(elders))
            )
