"""What an algorithm and its components can do within a run."""

import math
from functools import cached_property
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
from numpy.typing import NDArray

from derivo.data import Columns, Derivations, Phenotypes, Population, Request, Rows
from derivo.engine.best import BestSoFar
from derivo.engine.breeding import Breeder
from derivo.engine.cache import Cache
from derivo.engine.evaluation import LINEAGE, Evaluator
from derivo.engine.scheduler import Work
from derivo.engine.setup import Setup
from derivo.errors import SettingError
from derivo.native import Indices, Rng
from derivo.protocols import DERIVATION, Candidates, Operator, Selection, declared
from derivo.registry.components import name_of

if TYPE_CHECKING:
    from derivo.engine.run import Run


class RunContext(Breeder):
    """The `Context` of one search. It breeds with the setup's components, and has the run score.

    It also has the run's `setup`, `rng`, `budget` and `objective`, and all that a `Breeder` has.
    """

    remembers = ("generation", "stopped_by", "cases", "initial", "horizon", "genome_width")

    def __init__(self, setup: Setup, run: "Run", evaluator: Evaluator, rng: Rng) -> None:
        super().__init__(setup, rng)
        self.run, self.budget, self.objective = run, evaluator.budget, evaluator.objective
        self.stopped_by: str | None = None
        self.cases: Indices | None = None
        """The cases to evaluate on, if the problem `samples`. Set it between generations."""
        self.initial: Derivations | None = None
        """Trees that the search was given to start from, until `create` hands them out."""
        self.horizon = 1.0
        """The `budget.progress` at which the search will have to end."""
        self.best, self.lowest_on_sample = BestSoFar(), math.inf
        self.evaluator, self.needs = evaluator, list(setup.needs)
        """The columns to keep. A component that learns of one only in its `start` adds it here."""

    def open(self) -> None:
        """Once every component has started, lay out what they need."""
        setup, evaluator = self.setup, self.evaluator
        _rehearse(setup, evaluator)
        share = 1 if setup.parts else self.case_share
        self._columns = () if setup.parts else evaluator.columns_for(setup, self.needs, share)
        self._traces = not set(LINEAGE).isdisjoint(self.needs)
        self.sample_size = evaluator.sample_size(share)
        self.cache = evaluator.cache_for(setup, self._columns, share)
        self._request, self._cached_grammar = Request(0, None, self._columns), self.grammar

    def create(self, count: int) -> Candidates:
        """New individuals from the initialiser. Any `initial` trees take the first places."""
        given, self.initial = self.initial, None
        if given is None:
            return self.candidates(self.initialise(count))
        genomes = self.encode(Derivations(self.grammar, given, self.limits))
        if len(given) < count:
            genomes = genomes.take(np.arange(count), self.initialise(count - len(given)))
        return self.candidates(genomes.part(0, count))

    def select(self, population: Population, count: int) -> Population:
        """The parents that the selection picks."""
        return population.take(self.choose(self.aged(population), count))

    def vary(self, parents: Population) -> Candidates:
        """A child of each parent, by the operators. Neighbours are crossed."""
        acted = np.zeros((len(self.operators), len(parents)), bool) if self._traces else None
        children = self._varied(self.aged(parents), acted)
        return Candidates(children, self.decode(children), self._lineage(parents, acted), self)

    def candidates(self, rows: Rows, parents: Population | None = None) -> Candidates:
        """From genomes or trees that the algorithm has made itself, perhaps one of each parent."""
        if type(rows) is Derivations:
            trees = self.derivations(rows).within(self.limits)
            rows = self.encode(trees)
        elif self.genome_width not in (0, rows.width):
            rows = Rows(rows.values, rows.offsets, self.genome_width)
        trees = self.decode(rows)
        genomes = trees if self.setup.representation.genome == DERIVATION else rows
        return Candidates(genomes, trees, self._lineage(parents, None, len(rows)), self)

    def score(self, individuals: Candidates | Population | Rows) -> Population:
        """Have the run score them now, as local search does. They count as evaluations but not as
        individuals. Where the budget ends, an exception passes through that ends the run.
        """
        if isinstance(individuals, Population):
            individuals = Candidates(
                individuals.genomes, individuals.derivations, individuals.columns, self
            )
        elif isinstance(individuals, Rows):
            individuals = self.candidates(individuals)
        return self.evaluator.score(individuals)

    def evaluate(self, phenotypes: Phenotypes, function: Work) -> Columns:
        """Have the run apply a function to texts that have no derivation, such as tuned programs.

        It returns arrays by name, `fitness` among them. They count and end the run as in `score`.
        """
        return self.evaluator.apply(phenotypes, 0, function)

    def prefer(self, scored: Population, index: int) -> None:
        """Make an individual the run's best, if it is no worse than that."""
        for best in (self.best, self.evaluator.best):
            if scored.costs[index] <= best.cost:
                best.individual, best.cost = scored[index], float(scored.costs[index])

    def stop(self, reason: str) -> None:
        """End the search after the present generation."""
        self.stopped_by = self.stopped_by or reason

    def aged(self, population: Population) -> Population:
        """With the column `age` up to date, if it is needed."""
        if not self._traces or "born" not in population.columns:
            return population
        ages = self.evaluator.generation - population.columns["born"]
        return attrs.evolve(population, columns={**population.columns, "age": ages})

    def _lineage(
        self, parents: Population | None, acted: NDArray[np.bool_] | None, count: int = 0
    ) -> Columns:
        if not self._traces:
            return {}
        count = count if parents is None else len(parents)
        ids, costs, names = np.full((count, 2), -1), np.full(count, np.nan), np.full(count, "")
        if parents is not None:
            ids[:, 0], costs = parents.columns["id"], parents.costs.copy()
            mates = np.minimum(np.arange(count) ^ 1, count - 1)
        for operator, where in zip(
            self.setup.operators, () if acted is None else acted, strict=False
        ):
            joined = np.char.add(names, "+" + name_of("operator", operator))
            names = np.where(where, np.char.lstrip(joined, "+"), names)
            if parents is not None and declared(operator, Operator).pairs:
                ids[where, 1] = ids[mates[where], 0]
                costs[where] = np.minimum(parents.costs, parents.costs[mates])[where]
        first = self.evaluator.next_id
        self.evaluator.next_id += count
        return {
            "id": np.arange(first, first + count),
            "parents": ids,
            "parent_cost": costs,
            "operator": names,
            "born": np.full(count, self.evaluator.generation),
            "age": np.zeros(count, np.int64),
        }

    @property
    def fitness_changed(self) -> bool:
        """Since this search last had anything scored."""
        is_later = self._request.generation != self.evaluator.generation
        return self.cases is not self._request.cases or (is_later and self.objective.changes)

    def request(self) -> Request:
        """What to ask of the problem now. What was cached for another request is forgotten."""
        request, generation = self._request, self.evaluator.generation
        if self.fitness_changed or self.grammar is not self._cached_grammar:
            if self.cases is not None and not (
                self.objective.samples and "errors" in self._columns
            ):
                raise SettingError(
                    "A sample of the cases needs a problem that can evaluate one, and a component "
                    "that needs errors."
                )
            self.cache.forget()
            if self.cases is not None and (
                self.objective.changes or self.grammar is not self._cached_grammar
            ):
                self.whole_cache.forget()
            self._cached_grammar, self.lowest_on_sample = self.grammar, math.inf
        elif request.generation == generation:
            return request
        self._request = Request(generation, self.cases, self._columns)
        return self._request

    @cached_property
    def whole_cache(self) -> Cache:
        """For scores on all the cases, while `cache` holds those on a sample."""
        return self.evaluator.cache_for(self.setup, ())

    def caches(self) -> dict[str, Any]:
        """For a checkpoint."""
        return {
            "cache": self.cache.state(),
            "whole_cache": None if self.cases is None else self.whole_cache.state(),
            "request": (self._request.generation, self._request.cases),
            "same_cases": self._request.cases is self.cases,
            "same_grammar": self._cached_grammar is self.grammar,
            "lowest_on_sample": self.lowest_on_sample,
        }

    def restore_caches(self, saved: dict[str, Any]) -> None:
        generation, cases = saved["request"]
        self._request = Request(
            generation, self.cases if saved["same_cases"] else cases, self._columns
        )
        self._cached_grammar = self.grammar if saved["same_grammar"] else None  # type: ignore[assignment]
        self.lowest_on_sample = saved["lowest_on_sample"]
        self.cache.restore(saved["cache"])
        if saved["whole_cache"] is not None:
            self.whole_cache.restore(saved["whole_cache"])


def _rehearse(setup: Setup, evaluator: Evaluator) -> None:
    """Refuse now what a part would only when it starts, perhaps much later."""
    for part in setup.parts:
        if part.parts:
            _rehearse(part, evaluator)
        else:
            evaluator.columns_for(part, part.needs, declared(part.selection, Selection).case_share)
