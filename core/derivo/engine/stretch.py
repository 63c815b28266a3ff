"""Does the run's asking, scoring and telling in one call into C, where every step is compiled."""

from time import perf_counter

import numpy as np

from derivo import native
from derivo._kernels import ffi, lib
from derivo.data import Derivations, Population, Rows
from derivo.engine.context import RunContext
from derivo.engine.evaluation import Evaluator
from derivo.engine.scheduler import SLICE_SECONDS
from derivo.native import Pointer
from derivo.protocols import Candidates, kernel_of


class Stretch:
    """For one compiled search under one grammar. It gives what the steps would one by one."""

    def __init__(self, search: Pointer, context: RunContext, evaluator: Evaluator) -> None:
        self.search, self._context, self._evaluator = search, context, evaluator
        objective, self._batch = evaluator.objective, search.batch
        is_plain = objective.deterministic and not objective.changes and len(evaluator.signs) == 1
        self._problem = kernel_of(objective.evaluate, "__call__", context) if is_plain else None
        if self._problem is None or self._batch > context.cache.batch:
            self._problem = None
            return
        context.request()  # the cache may be of an earlier grammar
        self._trees = self._genomes = Derivations.blank_for(context.grammar)
        if search.asked.genomes != search.asked.derivations:
            self._genomes = Rows.blank(search.asked.genomes.width)  # type: ignore[assignment]
        self._cost = np.empty((1, 1))
        best = self._genomes.pointer, self._trees.pointer, native.doubles(self._cost)
        fields = search, self._problem.struct, context.cache.pointer, evaluator.signs[0], best
        self._pointer = ffi.new("dv_stretch *", fields)

    def ends_generation(self) -> bool:
        """Go on for a slice of time, unless evaluation is so slow that it wants the scheduler."""
        evaluator = self._evaluator
        scheduler, budget, best = evaluator.scheduler, evaluator.budget, evaluator.best
        allowance = budget.evaluations_left
        if (
            self._problem is None
            or self._batch > allowance
            or self._batch * scheduler.seconds_each >= scheduler.unsplit_seconds
        ):
            return False
        stretch, started = self._pointer, perf_counter()
        allowance = min(allowance, int(SLICE_SECONDS / scheduler.seconds_each))
        try:
            status = lib.dv_advance(stretch, budget.left, allowance, best.cost)
        finally:  # Ctrl-C shows only now
            budget.individuals += (made := stretch.individuals)
            budget.evaluations += stretch.evaluations
            if stretch.improved:
                genomes, trees = self._copies(stretch.best)
                best.offer(Population(genomes, trees, self._cost.copy(), evaluator.signs))
        if status:
            self._fail(status)
        scheduler.seconds_each = (perf_counter() - started + 1e-9) / made
        return self.search.generation_ended  # type: ignore[no-any-return]

    def _copies(self, individuals: Pointer) -> tuple[Rows, Derivations]:
        trees = self._trees.copy_of(individuals.derivations)
        is_tree = self._genomes is self._trees
        return trees if is_tree else self._genomes.copy_of(individuals.genomes), trees

    def _fail(self, status: int) -> None:
        """The problem's Python can say what is wrong with a phenotype."""
        self._context.cache.forget()
        if self._pointer.blames_problem:
            self._evaluator.score(Candidates(*self._copies(self.search.asked), {}, self._context))
        native.check(status)
