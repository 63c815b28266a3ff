"""Evolves formulas for one column, and keeps the best of each size.

With the default grammar, evolution looks for small formulas on few rows, and after each generation
a `Refiner` edits the best of them into larger and better ones. A user's grammar gets evolution
alone, since an edit could leave its language.
"""

import itertools
import math
import threading
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from derivo import Grammar, Objective, Phenotypes, Run, Setup
from derivo.engine import Callback
from derivo.native import Floats, Indices, Rng
from derivo_plugins.expressions import Language
from derivo_plugins.fit.archive import Archive
from derivo_plugins.fit.grammars import TableGrammars
from derivo_plugins.fit.judging import Judge, Task
from derivo_plugins.fit.options import GENERATIONS, Options
from derivo_plugins.fit.refinement import Refiner
from derivo_plugins.regression import Formula

_SHRINKING = 5  # generations in which an exact formula may yet shrink


@attrs.frozen
class _Plan:
    """How evolution goes about its part of the search."""

    population: int
    rows: int
    tuning_rows: int
    max_size: int
    surcharge: float
    """On each node."""
    patience: int
    """Generations without progress before a fresh start."""

    @staticmethod
    def of(options: Options) -> "_Plan":
        if not options.refines:
            return _Plan(
                population=options.population or 300,
                rows=options.search_rows,
                tuning_rows=options.tuning_rows,
                max_size=options.max_size,
                surcharge=0,
                patience=60,
            )
        return _Plan(
            population=options.population or 60,
            rows=min(options.search_rows, options.tuning_rows),
            tuning_rows=options.tuning_rows // 2,
            max_size=min(options.max_size, 35),
            surcharge=0.04,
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


class Search:
    """The problem that the engine solves, and what it has found so far."""

    def __init__(self, task: Task, options: Options) -> None:
        self._task, self._options, self._plan = task, options, _Plan.of(options)
        self._judge = Judge(task, self._plan.rows, options)
        self._tune = self._judge.tuner(
            rows=self._plan.tuning_rows,
            iterations=options.iterations,
            tolerance=0.01,
            max_size=self._plan.max_size,
        )
        self._evolved, self._lock = Archive(options.max_size), threading.Lock()
        self._refiner: Refiner | None = None
        self._progress = (math.inf, 0)
        """The cost at the last clear gain, and its generation."""
        self._generations = self._evaluations = 0
        self._seconds = 0.0

    @property
    def evaluations(self) -> int:
        return self._evaluations + (self._refiner.evaluations if self._refiner else 0)

    @cached_property
    def _grammars(self) -> TableGrammars:
        return TableGrammars.of(self._task, self._options.search_rows, self._options.functions)

    def default_grammar(self) -> Grammar:
        return self._grammars.formulas

    def grammar_parameters(self) -> dict[str, Any]:
        return self._judge.fitting.grammar_parameters

    def prepare(self, grammar: Grammar, rng: Rng) -> Objective:
        language = self._judge.fitting.language(grammar, None)
        return Objective(
            lambda phenotypes, seed: self._costs(phenotypes, language),
            deterministic=True,
            threaded=True,
        )

    def _costs(self, phenotypes: Phenotypes, language: Language) -> Floats:
        programs = self._tune(language.compile(phenotypes))
        errors, charges = self._judge.errors(programs), self._judge.charges(programs)
        with self._lock:
            self._evolved.offer(phenotypes, programs, errors, charges)
        return np.asarray(np.log(errors) + charges + self._plan.surcharge * programs.sizes)

    def _setup(self, share: float) -> Setup:
        """What is left of the budget. `share` is the part of the seconds that this search has."""
        options, given = self._options, self._options.search or {}
        generations = options.generations or (None if options.seconds is not None else GENERATIONS)
        seconds = options.seconds and max(0, options.seconds * share - self._seconds)
        settings = {
            "grammar": options.grammar,
            "population": self._plan.population,
            "generations": generations and generations - self._generations,
            "seconds": seconds,
            "threads": options.threads,
        }
        return Setup.of(self, **settings | ({} if "method" in given else _METHOD) | given)

    def evolve(self, seed: int, share: float, callbacks: Sequence[Callback]) -> None:
        """Spend the budget. A run that has stalled gives way to a fresh one."""
        if self._options.refines:
            edits, rng = self._grammars.edits, np.random.default_rng(seed)
            self._refiner = Refiner(self._task, self._options, edits, rng)
        for number in itertools.count():
            self._progress = (math.inf, 0)
            run = Run(self._setup(share), seed, number, [self._refine, *callbacks, self._watch])
            try:
                run.finish()
            finally:
                self._generations += run.generations
                self._evaluations += run.evaluations
                self._seconds += run.seconds
            if run.stopped_by != "stalled":
                return
            if self._refiner:
                self._refiner.restart()

    def _refine(self, run: Run) -> None:
        if self._refiner:
            evolved, self._evolved = self._evolved, Archive(self._options.max_size)
            self._refiner.adopt(evolved.cheapest())
            self._refiner.refine()

    def _watch(self, run: Run) -> None:
        refiner = self._refiner
        judge = refiner.judge if refiner else self._judge
        cost = refiner.parents.least_cost if refiner else run.context.best.cost
        if cost < self._progress[0] - 2 * judge.prices["node"]:
            self._progress = cost, run.generations
        waited = run.generations - self._progress[1]
        is_exact = any(each.error <= 2 * judge.least_error for each in self._found.entries)
        if waited >= _SHRINKING and is_exact:
            run.stop("solved")
        elif waited >= self._plan.patience:
            run.stop("stalled")

    @property
    def _found(self) -> Archive:
        return self._refiner.best if self._refiner and self._refiner.best else self._evolved

    def front(self) -> list[Formula]:
        """The best formulas met, from the smallest up."""
        return [each.formula(self._task.primitives) for each in self._found.front()]
