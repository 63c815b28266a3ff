"""Does in one call into C what neighbouring compiled steps would do one by one."""

from collections.abc import Callable
from time import perf_counter
from typing import TYPE_CHECKING

import numpy as np

from derivo import native
from derivo._kernels import ffi, lib
from derivo.data import Derivations, Population, Rows
from derivo.engine.budget import Halted
from derivo.engine.history import COLUMNS
from derivo.engine.scheduler import SLICE_SECONDS
from derivo.native import Floats, Kernel, Pointer
from derivo.protocols import Candidates, kernel_of

if TYPE_CHECKING:
    from derivo.engine.context import RunContext
    from derivo.engine.evaluation import Evaluator

Passed = Callable[[Floats], None]
_MOST_PASSED = 256


class Scoring:
    """The cache and any kernel of the problem's, under one grammar."""

    def __init__(self, problem: Kernel | None, context: "RunContext") -> None:
        self._problem, evaluator = problem, context.evaluator
        self._scheduler, self._budget = evaluator.scheduler, context.budget
        self._cache = context.cache
        fields = problem.struct if problem else (), self._cache.pointer, evaluator.signs[0]
        self.pointer = ffi.new("dv_scoring *", fields)

    @staticmethod
    def of(context: "RunContext") -> "Scoring | None":
        """None unless one cost is all that is asked of a problem that stays as it is."""
        objective, request = context.objective, context.request()
        if (
            objective.changes
            or objective.caller
            or request.columns
            or len(context.evaluator.signs) > 1
        ):
            return None
        kernel = (
            kernel_of(objective.evaluate, "__call__", context) if objective.deterministic else None
        )
        return Scoring(kernel, context)

    def affords(self, count: int) -> bool:
        return count <= min(self._budget.evaluations_left, self._cache.batch)

    def compiles(self, count: int) -> bool:
        """Not what is so slow that it wants threads or slices."""
        scheduler = self._scheduler
        return bool(self._problem) and count * scheduler.seconds_each < scheduler.unsplit_seconds

    def scores(self, derivations: Derivations) -> Floats | None:
        """None unless the kernel gives them. The problem's Python can explain a failure."""
        if not (self.compiles(count := len(derivations)) and self.affords(count)):
            return None
        scores, started = np.empty((count, 1)), perf_counter()
        try:
            status = lib.dv_score_batch(self.pointer, derivations.pointer, native.doubles(scores))
        finally:  # Ctrl-C shows only now
            self.count((perf_counter() - started + 1e-9) / (count or 1))
        if status:
            self._cache.forget()
        return None if status else scores

    def count(self, seconds_each: float) -> None:
        """After the kernel's work."""
        self._budget.evaluations += self.pointer.evaluations
        self.pointer.evaluations, self._scheduler.seconds_each = 0, seconds_each


class Stretch:
    """The asking, scoring and telling of one compiled search."""

    def __init__(self, search: Pointer, context: "RunContext") -> None:
        self.search, self._context, self._batch = search, context, search.batch
        self._evaluator: Evaluator = context.evaluator
        self._scoring = context.cached(Scoring.of) if search.ask else None
        self._trees = Derivations.blank_for(context.grammar)
        self._genomes: Rows = self._trees
        if search.asked.genomes != search.asked.derivations:
            self._genomes = Rows.blank(search.asked.genomes.width)
        self._cost = np.empty((1, 1))
        best = self._genomes.pointer, self._trees.pointer, native.doubles(self._cost)
        scoring = self._scoring.pointer if self._scoring else native.NULL
        self._pointer = ffi.new("dv_stretch *", (search, scoring, best))
        self._rows = np.empty((_MOST_PASSED, len(COLUMNS)))
        self._seconds_each = self._evaluator.scheduler.seconds_each

    def advance(self, unwatched: float, goal: float, passed: Passed) -> bool:
        """Go on for a slice of time, if it can. For `unwatched` seconds it passes by generations
        after which the run would only go on, and reports their rows.
        """
        scoring, evaluator, stretch = self._scoring, self._evaluator, self._pointer
        if scoring is None or not scoring.affords(self._batch):
            return False
        budget, best, started = evaluator.budget, evaluator.best, perf_counter()
        stretch.by_python, stretch.most = not scoring.compiles(self._batch), budget.left
        stretch.allowance = min(budget.evaluations_left, int(SLICE_SECONDS / self._seconds_each))
        if unwatched > 0:
            stretch.unwatched = (
                min(_MOST_PASSED, budget.max_generations - budget.generations - 1),
                min(budget.unchecked, int(min(unwatched, SLICE_SECONDS) / self._seconds_each)),
                goal,
                (budget.generations, budget.individuals, budget.evaluations),
                native.doubles(self._rows),
            )
        try:
            status = lib.dv_advance(stretch, best.cost)
            while stretch.waits and not status:
                status = self._evaluate(started)
        except BaseException:
            self._context.cache.forget()  # it may have issued tickets that have no true score
            raise
        finally:  # Ctrl-C shows only now
            budget.individuals += (made := stretch.individuals)
            self._seconds_each = (perf_counter() - started + 1e-9) / (made or 1)
            if not stretch.by_python:
                scoring.count(self._seconds_each)
            if stretch.unwatched.generations:
                stretch.unwatched.generations = 0
                passed(self._rows[: stretch.passed])
            if stretch.improved:
                best.offer(
                    Population(*self._copies(stretch.best), self._cost.copy(), evaluator.signs)
                )
        if status:
            self._fail(status)
        return True

    def _evaluate(self, started: float) -> int:
        """Have the problem's Python score the batch that waits, and go on."""
        context, evaluator, stretch = self._context, self._evaluator, self._pointer
        context.generation = evaluator.generation = evaluator.budget.generations + stretch.passed
        asked, unseen = self.search.asked, context.cache.unseen(stretch.unseen)
        trees = self._trees.copy_of(asked.derivations)
        found, halt = evaluator.evaluate_unseen(trees, unseen, context.request(), context.rng)
        ffi.memmove(asked.costs, found["fitness"], 8 * len(unseen))
        now = perf_counter()
        if context.stopped_by or now > min(started + SLICE_SECONDS, evaluator.scheduler.deadline):
            stretch.allowance = 0
        status: int = lib.dv_resume(stretch, not halt)
        if halt:
            raise Halted(halt)
        return status

    def _copies(self, individuals: Pointer) -> tuple[Rows, Derivations]:
        trees = self._trees.copy_of(individuals.derivations)
        is_tree = self._genomes is self._trees
        return trees if is_tree else self._genomes.copy_of(individuals.genomes), trees

    def _fail(self, status: int) -> None:
        self._context.cache.forget()
        if self._pointer.blames_problem:
            self._evaluator.score(Candidates(*self._copies(self.search.asked), {}, self._context))
        native.check(status)
