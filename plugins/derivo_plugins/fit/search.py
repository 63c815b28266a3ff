"""Evolves formulas for one column, and keeps the best of each size.

With the default grammar, evolution looks for small formulas on few rows, and after each generation
a `Refiner` edits the best of them into larger and better ones. A user's grammar gets evolution
alone, since an edit could leave its language.
"""

import math
import sys
from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any

import attrs
import numpy as np

from derivo import Candidates, Grammar, Objective, Phenotypes, Population, RunContext, Setup
from derivo.engine import BUDGETS, Part, as_trees
from derivo.native import Floats, Indices, Rng
from derivo_plugins.expressions import Language, Programs
from derivo_plugins.fit.archive import SizeArchive
from derivo_plugins.fit.grammars import TableGrammars
from derivo_plugins.fit.judging import FormulaJudge
from derivo_plugins.fit.options import GENERATIONS, FitOptions
from derivo_plugins.fit.refinement import Refiner
from derivo_plugins.fit.tasks import FitTask
from derivo_plugins.regression import Formula

_SHRINKING = 5  # generations in which an exact formula may yet shrink


@attrs.frozen
class _EvolutionPlan:
    """How evolution goes about its part of the search."""

    population: int
    rows: int
    tuning_rows: int
    max_size: int
    node_penalty: float
    """On each node."""
    patience: int
    """Generations without progress before a fresh start."""

    @staticmethod
    def of(options: FitOptions) -> "_EvolutionPlan":
        if not options.refines:
            return _EvolutionPlan(
                population=options.population or 300,
                rows=options.search_rows,
                tuning_rows=options.tuning_rows,
                max_size=options.max_size,
                node_penalty=0,
                patience=60,
            )
        return _EvolutionPlan(
            population=options.population or 60,
            rows=min(options.search_rows, options.tuning_rows),
            tuning_rows=options.tuning_rows // 2,
            max_size=min(options.max_size, 35),
            node_penalty=0.04,
            patience=10,
        )


@attrs.frozen
class Distinct:
    """The best of parents and offspring survive, but no two of equal cost while others are left."""

    def brood(self, population: int) -> int:
        return population

    def survivors(self, parents: Floats, offspring: Floats, rng: Rng) -> Indices:
        costs = np.concatenate((parents, offspring))
        order = np.argsort(costs, kind="stable")
        ranked = costs[order]
        repeats = np.r_[False, ranked[1:] <= ranked[:-1] + 1e-5]
        return order[np.argsort(repeats | np.isinf(ranked), kind="stable")[: len(parents)]]


_METHOD = {
    "operators": [
        {"name": "subtree-crossover", "probability": 0.7},
        {"name": "subtree-mutation", "probability": 0.7, "headroom": 3},
    ],
    "selection": {"name": "tournament", "size": 3},
    "replacement": Distinct(),
}


def search_setup(task: FitTask, options: FitOptions, share: float) -> Setup:
    """`share` is the part of the seconds that this search has."""
    problem, given = FormulaProblem(task, options), options.search or {}
    settings = {
        "grammar": options.grammar,
        "population": problem.plan.population,
        "generations": options.generations or (GENERATIONS if options.seconds is None else None),
        "seconds": options.seconds and options.seconds * share,
        "threads": options.threads,
    }
    settings |= ({} if "method" in given else _METHOD) | given
    whole = {key: settings.pop(key) for key in (*BUDGETS, "metrics") if key in settings}
    return Setup.of(problem, algorithm=EvolveAndEdit(settings), **whole)


class FormulaProblem:
    """A phenotype's fitness is its cost once it is tuned. `measures` are those of the judge."""

    def __init__(self, task: FitTask, options: FitOptions) -> None:
        self.task, self.options, self.plan = task, options, _EvolutionPlan.of(options)
        self.judge = FormulaJudge(task, self.plan.rows, options)
        self._tune = self.judge.tuner(
            rows=self.plan.tuning_rows,
            iterations=options.iterations,
            tolerance=0.01,
            max_size=self.plan.max_size,
        )

    @cached_property
    def grammars(self) -> TableGrammars:
        return TableGrammars.of(self.task, self.options.search_rows, self.options.functions)

    def default_grammar(self) -> Grammar:
        return self.grammars.formulas

    def grammar_parameters(self) -> dict[str, Any]:
        return self.judge.fitting.grammar_parameters

    def tuned(self, language: Language, phenotypes: Phenotypes) -> Programs:
        return self._tune(language.compile(phenotypes))

    def prepare(self, grammar: Grammar, rng: Rng) -> Objective:
        language = self.judge.fitting.language(grammar, None)

        def evaluate(phenotypes: Phenotypes, seed: int) -> dict[str, Floats]:
            measures = self.judge.measures(self.tuned(language, phenotypes))
            fitness = measures[:, 0] + self.plan.node_penalty * measures[:, 2]
            return {"fitness": fitness, "measures": measures}

        return Objective(evaluate, columns={"measures": 3}, deterministic=True, threaded=True)


@attrs.frozen
class EvolveAndEdit:
    """The algorithm, for a `FormulaProblem`."""

    evolution: Mapping[str, Any]
    """The settings of the part that evolves."""

    def arrange(self, problem: FormulaProblem, settings: Mapping[str, Any]) -> dict[str, Any]:
        own = {**self.evolution, "generations": sys.maxsize, "columns": "measures"}
        return {"parts": [Setup.of(problem, **own)]}

    def start(self, context: RunContext, rng: Rng) -> "FormulaSearch":
        return FormulaSearch(context, rng)


class FormulaSearch:
    """Keeps the best of what evolution meets, has it edited, and starts afresh when it stalls."""

    def __init__(self, context: RunContext, rng: Rng) -> None:
        problem = context.setup.problem
        assert isinstance(problem, FormulaProblem)
        self._problem, self._context, options = problem, context, problem.options
        self._language = problem.judge.fitting.language(context.grammar, None)
        self._evolved, self._refiner = SizeArchive(options.max_size), None
        if options.refines:
            self._refiner = Refiner(problem.task, options, problem.grammars.edits, context, rng)
        self.population: Population | None = None
        self.generation_ended = True
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._evolution = Part.of(self._context, 0)
        self._met: set[bytes] = set()
        """The measures of those that have been offered. A repeat would crowd out a newcomer."""
        self._progress = (math.inf, 0)
        """The cost at the last clear gain, and its generation."""
        if self._refiner:
            self._refiner.restart()

    def ask(self, most: int) -> Candidates:
        return self._evolution.ask(most)

    def tell(self, scored: Population) -> None:
        self._keep(scored)
        self._evolution.tell(scored)
        self.generation_ended = not self._evolution.is_under_way
        if self.generation_ended and (population := self._evolution.population) is not None:
            self.population = as_trees(population)
            if self._refiner:
                self._refiner.adopt(self._evolved.cheapest())
                self._evolved = SizeArchive(self._problem.options.max_size)
                self._refiner.refine()
            self._stop_or_restart()

    def _keep(self, scored: Population) -> None:
        measures, new = scored.columns["measures"], np.flatnonzero(np.isfinite(scored.costs))
        if self._refiner:
            keys = {measures[index].tobytes(): index for index in new.tolist()}
            new = np.array([index for key, index in keys.items() if key not in self._met], np.int64)
            self._met.update(keys)
        phenotypes = scored.derivations.phenotypes(new)
        self._evolved.offer(phenotypes, measures[new], partial(self._tuned, phenotypes))

    def _tuned(self, phenotypes: Phenotypes, index: int) -> Formula:
        programs = self._problem.tuned(self._language, Phenotypes([phenotypes[index]]))
        return Formula.of(programs, 0, self._problem.task.primitives)

    def _stop_or_restart(self) -> None:
        refiner, evolution = self._refiner, self._evolution
        judge = refiner.judge if refiner else self._problem.judge
        cost = refiner.parents.least_cost if refiner else evolution.context.best.cost
        if cost < self._progress[0] - 2 * judge.prices["node"]:
            self._progress = cost, evolution.generations
        waited = evolution.generations - self._progress[1]
        is_exact = any(each.error <= 2 * judge.least_error for each in self._found.entries)
        if evolution.stopped_by or (waited >= _SHRINKING and is_exact):
            self._context.stop(evolution.stopped_by or "solved")
        elif waited >= self._problem.plan.patience:
            self._start_afresh()

    @property
    def _found(self) -> SizeArchive:
        return self._refiner.best if self._refiner and self._refiner.best else self._evolved

    def front(self) -> list[Formula]:
        """The best formulas met, from the smallest up."""
        return [each.formula for each in self._found.front()]
