"""One generation's parents and offspring, held in C."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from derivo import Derivations, Population, Rows
from derivo.data import Columns, taken
from derivo.native import (
    Floats,
    Indices,
    Kernel,
    Pointer,
    Rng,
    check,
    doubles,
    generator_of,
    int64s,
)
from derivo_plugins.evolution._kernels import ffi, lib

BATCH = 4096
"""Offspring that are bred together: few enough to stay in the processor's cache."""
_OBJECTIVES = ""


class Steps(NamedTuple):
    """The kernels of the components that have one."""

    selection: Kernel | None
    operators: list[Kernel] | None
    """None unless all have one, and the representation too."""
    decoder: Kernel | None
    replacement: Kernel | None
    deal: Callable[[int], tuple[Indices, list[int]]] | None
    """Shares the parents out among exclusive operators."""


class Costs:
    """Stands in for a population whose costs are all that is read."""

    def __init__(self, costs: Floats) -> None:
        self.costs = costs

    def __len__(self) -> int:
        return len(self.costs)


class Pool:
    """A `dv_evolution`. Python sees only copies of its rows, which C uses again and again."""

    def __init__(
        self, like: Population, brood: int, offspring: int, steps: Steps, rng: Rng
    ) -> None:
        size, self.steps, self._signs = len(like), steps, like.signs
        self._trees = like.derivations.blank_like()
        self._genomes = (
            self._trees if like.genomes is like.derivations else like.genomes.blank_like()
        )
        self.pointer = pool = ffi.new("dv_evolution *")
        self.search = search = ffi.addressof(pool[0], "search")
        if steps.selection and steps.replacement and steps.operators is not None and not steps.deal:
            search.ask = ffi.cast("void *", ffi.addressof(lib, "dv_ask"))
        search.tell = ffi.cast("void *", ffi.addressof(lib, "dv_tell"))
        search.batch, search.generation_ended = min(brood, BATCH), True
        search.size, pool.brood, pool.offspring = size, brood, offspring
        pool.generator = generator_of(rng)
        self._by_place, self.costs = np.empty(size + offspring), np.empty(size)
        self._places, self._chosen = np.arange(size), np.empty(max(size, brood + 1), np.int64)
        self._elders, self._homes = np.empty((2, size), np.int64)
        self._memory: dict[str, Any] = {
            "asked": doubles(np.empty(search.batch)),
            "picked": ffi.new("int64_t[]", search.batch + 1),
            "operators": ffi.new("dv_kernel[]", [each.struct for each in steps.operators or ()]),
        }
        pool.places, pool.costs, pool.chosen = (
            int64s(self._places),
            doubles(self.costs),
            int64s(self._chosen),
        )
        pool.picked, pool.operators = self._memory["picked"], self._memory["operators"]
        pool.elders, pool.homes = int64s(self._elders), int64s(self._homes)
        search.homes = pool.homes
        pool.operator_count = len(self._memory["operators"])
        for name in ("selection", "decoder", "replacement"):
            if kernel := getattr(steps, name):
                setattr(pool, name, kernel.struct)
        search.asked = self._blank("asked rows", self._memory["asked"])
        search.population = self._blank("parents", doubles(self._by_place))
        self._release()
        self._columns: Columns = {}
        self._young_columns: list[Columns] = []

    def _rows(self) -> tuple[Rows, Derivations]:
        trees = self._trees.blank_like()
        return trees if self._genomes is self._trees else self._genomes.blank_like(), trees

    def _blank(self, name: str, costs: Pointer) -> tuple[Pointer, Pointer, Pointer]:
        genomes, trees = self._memory[name] = self._rows()
        return genomes.pointer, trees.pointer, costs

    def _release(self) -> None:
        """Between generations, give back the memory that the offspring took."""
        self.pointer.young = self._blank("young", self.search.population.costs + len(self.costs))
        for name in ("spare", "dealt") if self.steps.deal else ("spare",):
            self._memory[name] = rows = self._genomes.blank_like()
            setattr(self.pointer, name, rows.pointer)

    def suits(self, population: Population) -> bool:
        """Whether its rows are of the kinds that this pool holds."""
        return self._trees.is_like(population.derivations) and self._genomes.is_like(
            population.genomes
        )

    def load(self, population: Population) -> None:
        """Between generations, make these the parents."""
        self.costs[:] = self._by_place[: len(self.costs)] = population.costs
        self._columns = self._side_columns(population)
        check(lib.dv_load(self.pointer, population.genomes.pointer, population.derivations.pointer))

    def _side_columns(self, population: Population) -> Columns:
        """What C does not hold."""
        several = len(self._signs) > 1
        return (
            {**population.columns, _OBJECTIVES: population.scores}
            if several
            else population.columns
        )

    def population(self) -> Population:
        if self.search.generation_ended and len(self.costs) > BATCH:
            self._release()
        return self._at(self._places)

    def _columns_at(self, places: Indices) -> Columns:
        young = self._young_columns
        if places is self._places and not young:
            return self._columns
        if len(young) > 1:
            young[:] = [{name: np.concatenate([each[name] for each in young]) for name in young[0]}]
        return taken(places, self._columns, young[0] if young else None)

    def _at(self, places: Indices) -> Population:
        (genomes, trees), scores = self._rows(), np.empty((len(places), 1))
        out = genomes.pointer, trees.pointer, doubles(scores)
        check(lib.dv_copy_out(self.pointer, out, int64s(places), len(places)))
        columns = dict(self._columns_at(places)) if self._columns else {}
        return Population(genomes, trees, columns.pop(_OBJECTIVES, scores), self._signs, columns)

    def plan(self, most: int) -> int:
        """Start a brood. Returns the number of its parents."""
        check(lib.dv_plan_brood(self.pointer, most))
        return int(self.pointer.planned + self.pointer.planned % 2)

    def choose(self, members: Indices) -> None:
        self._chosen[: len(members)] = members

    @property
    def unbred(self) -> int:
        return int(self.pointer.planned - self.pointer.bred)

    def breed(self) -> tuple[Rows, Derivations]:
        """The genomes and trees of the next batch."""
        dealt: Any = ffi.NULL, ffi.NULL
        if self.steps.deal:
            count = min(self.unbred, self.search.batch)
            order, stops = self.steps.deal(count + count % 2)
            dealt = int64s(order), stops
        check(lib.dv_breed(self.pointer, *dealt))
        genomes, trees = self._memory["asked rows"]
        copy = trees.copy_of(trees.pointer)
        return copy if genomes is trees else genomes.copy_of(genomes.pointer), copy

    def next_parents(self) -> tuple[Population, int]:
        """For a batch that Python varies, and the number of their children that count."""
        count, start = min(self.unbred, BATCH), self.pointer.bred
        return self._at(self._places.take(self._chosen[start : start + count + count % 2])), count

    def add(self, scored: Population) -> None:
        if not self.suits(scored):
            raise ValueError("the offspring must be of the kind of their parents")
        rows = scored.genomes.pointer, scored.derivations.pointer, doubles(scored.costs)
        if self._columns:
            self._young_columns.append(self._side_columns(scored))
        check(lib.dv_add_offspring(self.pointer, rows))

    def brood(self, costs_only: bool) -> Any:
        last = len(self.costs) + self.pointer.young.derivations.count
        places = np.arange(last - self.pointer.planned, last)
        return Costs(self._by_place[places]) if costs_only else self._at(places)

    def replace(self, kept: Indices | None) -> None:
        """Let the brood compete, and end the generation if it was the last."""
        check(lib.dv_replace(self.pointer, ffi.NULL if kept is None else int64s(kept)))
        if not self.pointer.due:
            columns = self._columns and self._columns_at(self._places)
            self._columns, self._young_columns = columns, []
            check(lib.dv_settle(self.pointer))

    def elders(self) -> Indices:
        """The members that the latest generation has kept from the one before."""
        return self._elders[: int(self.pointer.elder_count)].copy()
