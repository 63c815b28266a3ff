"""Does in one call into C what neighbouring compiled steps would do one by one."""

from collections.abc import Callable
from time import perf_counter
from typing import TYPE_CHECKING

import numpy as np

from derivo import native
from derivo._kernels import ffi, lib
from derivo.data import Derivations, Population, Rows
from derivo.engine.history import COLUMNS
from derivo.engine.scheduler import SLICE_SECONDS
from derivo.native import Floats, Kernel, Pointer
from derivo.protocols import Candidates, kernel_of

if TYPE_CHECKING:
    from derivo.engine.context import RunContext
    from derivo.engine.evaluation import Evaluator

Passed = Callable[[Floats], None]
_MOST_PASSED = 256


class CompiledScoring:
    """The cache and a problem's kernel, under one grammar."""

    def __init__(self, problem: Kernel, context: "RunContext") -> None:
        self._problem, evaluator = problem, context.evaluator
        self._scheduler, self._budget, self._cache = (
            evaluator.scheduler,
            context.budget,
            context.cache,
        )
        self.pointer = ffi.new(
            "dv_scoring *", (problem.struct, self._cache.pointer, evaluator.signs[0])
        )

    @staticmethod
    def of(context: "RunContext") -> "CompiledScoring | None":
        """None unless one cost is all that is asked of a deterministic problem with a kernel."""
        objective, request = context.objective, context.request()
        if objective.changes or request.columns or len(context.evaluator.signs) > 1:
            return None
        problem = objective.deterministic and kernel_of(objective.evaluate, "__call__", context)
        return CompiledScoring(problem, context) if problem else None

    def takes(self, count: int) -> bool:
        """Not what could pass the budget, or is so slow that it wants threads or slices."""
        scheduler = self._scheduler
        is_quick = count * scheduler.seconds_each < scheduler.unsplit_seconds
        return is_quick and count <= min(self._budget.evaluations_left, self._cache.batch)

    def scores(self, derivations: Derivations) -> Floats | None:
        """None after a failure, which the problem's Python can explain."""
        scores, started = np.empty((len(derivations), 1)), perf_counter()
        try:
            status = lib.dv_score_batch(self.pointer, derivations.pointer, native.doubles(scores))
        finally:  # Ctrl-C shows only now
            self.count(len(scores), started)
        if status:
            self._cache.forget()
        return None if status else scores

    def count(self, individuals: int, started: float) -> None:
        self._budget.evaluations += self.pointer.evaluations
        self.pointer.evaluations = 0
        self._scheduler.seconds_each = (perf_counter() - started + 1e-9) / (individuals or 1)


class Stretch:
    """The asking, scoring and telling of one compiled search."""

    def __init__(self, search: Pointer, context: "RunContext") -> None:
        self.search, self._context, self._batch = search, context, search.batch
        self._evaluator: Evaluator = context.evaluator
        self._scoring = context.cached(CompiledScoring.of)
        self._trees = Derivations.blank_for(context.grammar)
        self._genomes: Rows = self._trees
        if search.asked.genomes != search.asked.derivations:
            self._genomes = Rows.blank(search.asked.genomes.width)
        self._cost = np.empty((1, 1))
        best = self._genomes.pointer, self._trees.pointer, native.doubles(self._cost)
        scoring = self._scoring.pointer if self._scoring else native.NULL
        self._pointer = ffi.new("dv_stretch *", (search, scoring, best))
        self._rows = np.empty((_MOST_PASSED, len(COLUMNS)))

    def ends_generation(self, unwatched: float, goal: float, passed: Passed) -> bool:
        """Go on for a slice of time, if the problem is compiled too. For `unwatched` seconds it
        passes by generations after which the run would only go on, and reports their rows.
        """
        scoring, evaluator, stretch = self._scoring, self._evaluator, self._pointer
        if scoring is None or not scoring.takes(self._batch):
            return False
        budget, best, started = evaluator.budget, evaluator.best, perf_counter()
        seconds_each = evaluator.scheduler.seconds_each
        allowance = min(budget.evaluations_left, int(SLICE_SECONDS / seconds_each))
        if unwatched > 0:
            stretch.unwatched = (
                min(_MOST_PASSED, budget.max_generations - budget.generations - 1),
                min(budget.unchecked, int(min(unwatched, SLICE_SECONDS) / seconds_each)),
                goal,
                (budget.generations, budget.individuals, budget.evaluations),
                native.doubles(self._rows),
            )
        try:
            status = lib.dv_advance(stretch, budget.left, allowance, best.cost)
        finally:  # Ctrl-C shows only now
            budget.individuals += (made := stretch.individuals)
            scoring.count(made, started)
            if stretch.unwatched.generations:
                stretch.unwatched.generations = 0
                passed(self._rows[: stretch.passed])
            if stretch.improved:
                best.offer(
                    Population(*self._copies(stretch.best), self._cost.copy(), evaluator.signs)
                )
        if status:
            self._fail(status)
        return self.search.generation_ended  # type: ignore[no-any-return]

    def _copies(self, individuals: Pointer) -> tuple[Rows, Derivations]:
        trees = self._trees.copy_of(individuals.derivations)
        is_tree = self._genomes is self._trees
        return trees if is_tree else self._genomes.copy_of(individuals.genomes), trees

    def _fail(self, status: int) -> None:
        self._context.cache.forget()
        if self._pointer.blames_problem:
            self._evaluator.score(Candidates(*self._copies(self.search.asked), {}, self._context))
        native.check(status)
