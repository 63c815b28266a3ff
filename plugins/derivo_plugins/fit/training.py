"""From columns to a front of models."""

import math
from collections.abc import Sequence

import attrs
import numpy as np

from derivo import DataError, Interrupted, Run
from derivo.engine import Callback
from derivo.native import Indices
from derivo_plugins import tables
from derivo_plugins.fit.front import FormulaPolisher, ScoredFormula, non_dominated
from derivo_plugins.fit.judging import FormulaJudge, moments
from derivo_plugins.fit.model import Model
from derivo_plugins.fit.options import FitOptions
from derivo_plugins.fit.search import FormulaSearch, search_setup
from derivo_plugins.fit.tasks import (
    FitTask,
    chances_of,
    task_of,
    with_relative_errors,
    without_repeats,
)
from derivo_plugins.regression import Formula, number

MAX_CLASSES = 100
ENOUGH = 1e-7
"""Of the target's variance. A smaller error is worth few further nodes."""
WIDE = 1000
"""A target spans many orders of magnitude if its ninth decile is this many times its first."""


@attrs.frozen
class Trained:
    front: list[Model]
    """From the smallest up, each better than the one before."""
    recommended: Model
    evaluations: int
    interrupted: bool
    relative: bool
    """It was fitted by relative errors."""


def train(
    table: tables.PreparedTable,
    rows: Indices,
    options: FitOptions,
    seed: int,
    callbacks: Sequence[Callback] = (),
) -> Trained:
    """Fit to some rows, which come shuffled. Ctrl-C ends the search early."""
    classes, encodings = table.classes, table.encodings(np.sort(rows))
    if len(classes) == 1 or len(classes) > MAX_CLASSES:
        raise DataError(
            f"'{table.target}' has {len(classes):,} class(es), but there must be from 2 to "
            f"{MAX_CLASSES}."
        )
    task, searches = task_of(table, encodings, rows, options), _Searches(options, seed, callbacks)
    if classes:
        wanted = range(len(classes)) if len(classes) > 2 else [1]
        tasks = [attrs.evolve(task, target=chances_of(task.target == each)) for each in wanted]
        fronts, relative = [searches.front(each, 1 / len(tasks)) for each in tasks], False
        enough = ENOUGH * float(np.var(tasks[0].target))
    else:
        front, enough, relative = _for_numbers(without_repeats(task), searches)
        fronts = [front]

    def model(candidates: Sequence[ScoredFormula]) -> Model:
        return Model(
            encodings=encodings,
            target=table.target,
            formulas=tuple(each.formula for each in candidates),
            classes=classes,
            primitives=tuple(task.primitives),
        )

    def cheapest(thrift: float) -> Model:
        return model([_cheapest(front, thrift, enough) for front in fronts])

    if len(fronts) == 1:
        models = [model([each]) for each in fronts[0]]
    else:
        models = list(dict.fromkeys(map(cheapest, 2.0 ** np.arange(8, -5, -1))))
    return Trained(models, cheapest(1), searches.evaluations, searches.interrupted, relative)


@attrs.define
class _Searches:
    """One for each class, or for each way to measure errors. After Ctrl-C none is started."""

    options: FitOptions
    seed: int
    callbacks: Sequence[Callback]
    evaluations: int = 0
    interrupted: bool = False

    def front(self, task: FitTask, share: float) -> list[ScoredFormula]:
        formulas = None
        if _varies(task, self.options.search_rows) and not self.interrupted:
            run = Run(search_setup(task, self.options, share), self.seed, callbacks=self.callbacks)
            try:
                run.finish()
            except Interrupted:
                self.interrupted = True
            assert isinstance(run.search, FormulaSearch)
            formulas = run.search.front()
            self.evaluations += run.evaluations
            if run.stopped_by in ("interrupt", "seconds") and not formulas:
                formulas = None
        try:
            return _finished(formulas, task, self.options)
        except KeyboardInterrupt:  # this step is short, and all the search would be lost
            if self.interrupted:
                raise
            self.interrupted = True
            return _finished(formulas, task, self.options)


def _for_numbers(task: FitTask, searches: _Searches) -> tuple[list[ScoredFormula], float, bool]:
    """The front, the error that is enough there, and whether errors are relative.

    A target of many orders of magnitude is fitted both ways. The way under which it is likelier
    wins, as in the method of Box and Cox.
    """
    options, sizes = searches.options, np.abs(task.target)
    small, large = np.quantile(sizes[sizes > 0], [0.1, 0.9]) if sizes.any() else (1, 1)
    ways = [True, False] if large > WIDE * small else [False]
    ways, results = ways if options.relative is None else [options.relative], []
    for relative in ways:
        own, scales, sign = (
            with_relative_errors(task, options, small) if relative else (task, 1.0, 0)
        )
        front = searches.front(own, 1 / len(ways))
        enough = ENOUGH * moments(own.target, own.weights_of(len(own.target)))[1]
        best = _cheapest(front, 1, enough)
        if sign:
            polisher = FormulaPolisher(FormulaJudge(own, len(own.target), options))
            whole = [polisher.exponentiated(each, sign) for each in front]
            front = non_dominated(each for each in whole if each.formula.size <= options.max_size)
        cost = best.cost + np.average(2 * np.log(scales + 0 * sizes), weights=task.weights)
        results.append((cost, (front, enough, relative)))
        if best.error <= ENOUGH * enough or searches.interrupted:
            break
    return min(results, key=lambda each: each[0])[1]


def _cheapest(front: Sequence[ScoredFormula], thrift: float, enough: float) -> ScoredFormula:
    """With the penalties multiplied by `thrift`."""
    best = min(front, key=lambda each: math.log(each.error) + thrift * each.penalty)
    if best.error > enough:
        return best
    # From there on, each further node must divide the error by e.
    close = (each for each in front if best.error <= each.error <= enough)
    return min(close, key=lambda each: math.log(each.error) + each.formula.size)


def _varies(task: FitTask, rows: int) -> bool:
    """A constant is the answer unless both the target and an input vary."""
    inputs = task.inputs.values()
    return bool(np.ptp(task.target[:rows])) and any(np.ptp(each[:rows]) for each in inputs)


def _finished(
    found: list[Formula] | None, task: FitTask, options: FitOptions
) -> list[ScoredFormula]:
    """The front is chosen on the search's rows, and then tuned on all. None means no search."""
    polished = FormulaPolisher(FormulaJudge(task, options.search_rows, options)).polished(
        found or []
    )
    formulas = [each.formula for each in polished]
    if found is not None and not formulas and options.grammar is not None:
        raise DataError(
            "No formula of the grammar had a value on every row within max_size"
            f"{', and could be shown to rise or fall as stated' * bool(task.directions)}. "
            "Use protected operators such as pdiv and plog, or raise max_size."
        )
    judge = FormulaJudge(task, len(task.target), options)
    constant = Formula(
        number(np.log(judge.mean / (1 - judge.mean)) if task.logistic else judge.mean)
    )
    if options.scaled_by != "none" or not formulas:
        formulas.append(constant)
    polisher = FormulaPolisher(judge)
    front = non_dominated(filter(None, map(polisher.refitted, formulas)))
    return front or polisher.tidied([constant])
