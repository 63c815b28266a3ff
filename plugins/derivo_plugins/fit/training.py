"""From columns to a front of models."""

import math
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from derivo import DataError, Interrupted, Run, SettingError
from derivo.engine import Callback
from derivo.errors import suggest
from derivo.native import Floats, Indices
from derivo_plugins import tables
from derivo_plugins.fit.bounds import ColumnBounds
from derivo_plugins.fit.front import ScoredFormula, Workshop, non_dominated
from derivo_plugins.fit.judging import FitTask, FormulaJudge, moments
from derivo_plugins.fit.model import Model
from derivo_plugins.fit.options import FitOptions
from derivo_plugins.fit.search import FormulaSearch, search_setup
from derivo_plugins.fit.splitting import are_bound_to_repeat, fingerprints
from derivo_plugins.regression import Formula, checked_primitives, number

MAX_CLASSES = 100
MAX_MAGNITUDE = 1e100
REFITTING_ROWS = 20_000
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
    task, searches = _task(table, encodings, rows, options), _Searches(options, seed, callbacks)
    if classes:
        wanted = range(len(classes)) if len(classes) > 2 else [1]
        tasks = [attrs.evolve(task, target=_chances(task.target == each)) for each in wanted]
        fronts, relative = [searches.front(each, 1 / len(tasks)) for each in tasks], False
        enough = ENOUGH * float(np.var(tasks[0].target))
    else:
        front, enough, relative = _for_numbers(_without_repeats(task), searches)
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


def _task(
    table: tables.PreparedTable,
    encodings: Sequence[tables.Encoding],
    rows: Indices,
    options: FitOptions,
) -> FitTask:
    inputs, in_order = table.rows.inputs(encodings), np.sort(rows)  # which are quicker to gather
    bounds = ColumnBounds.of(_reach(each, values[in_order]) for each, values in inputs.items())
    rows, weights = rows[: max(REFITTING_ROWS, options.search_rows)], table.rows.weights
    sample = {str(each): np.asarray(values[rows], float) for each, values in inputs.items()}
    _check_magnitudes(sample | {table.target: table.rows.target[rows]})
    return FitTask(
        sample,
        table.rows.target[rows],
        bool(table.classes),
        bounds,
        checked_primitives(options.primitives),
        weights=None if weights is None else weights[rows] / weights.max(),
        directions=_directions(encodings, len(table.classes), options),
    )


def _reach(source: tables.Input, values: NDArray[Any]) -> Floats:
    """Elapsed time starts at 0, but is not positive by nature: a new row may be earlier."""
    is_elapsed = source.part in ("years", "days")
    return np.append(values, -0.01 * values.max()) if is_elapsed else np.asarray(values, float)


def _directions(
    encodings: Sequence[tables.Encoding], classes: int, options: FitOptions
) -> dict[int, int]:
    """A date's is that of its elapsed time."""
    inputs = [source for each in encodings for source in each.inputs]
    ordered = {
        tables.key_of(each.name): each
        for each in encodings
        if isinstance(each, tables.NumberColumn)
    }
    directions: dict[int, int] = {}
    for key, direction in (("rises", 1), ("falls", -1)):
        for name in getattr(options, key):
            exact = (each for each in ordered.values() if each.name == name)
            if (column := next(exact, ordered.get(tables.key_of(name)))) is None:
                advice = suggest(name, [each.name for each in ordered.values()])
                raise SettingError(f"'{name}' is no input of numbers or dates. {advice}", key=key)
            if classes > 2:
                raise SettingError(f"{key} needs a target of numbers or of two classes.", key=key)
            if directions.setdefault(inputs.index(column.inputs[0]), direction) != direction:
                raise SettingError(f"The target cannot both rise and fall with '{name}'.", key=key)
    return directions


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


def _without_repeats(task: FitTask) -> FitTask:
    """Where most rows repeat another's inputs, each set of them becomes one row with their mean.

    Least squares gives the same numbers, but ten visits of one subject no longer count as ten
    reasons for a further term.
    """
    patterns, distinct = pd.factorize(fingerprints(dict(task.inputs)))
    if 2 * len(distinct) > len(patterns) or are_bound_to_repeat(dict(task.inputs), patterns):
        return task
    weights = np.ones(len(patterns)) if task.weights is None else task.weights
    counts, totals = np.bincount(patterns), np.bincount(patterns, weights)
    merged = task.with_rows(np.unique(patterns, return_index=True)[1])
    shifts = np.bincount(patterns, weights * (task.target - merged.target[patterns])) / totals
    return attrs.evolve(
        merged,
        target=merged.target + shifts,
        weights=totals / counts,
        emphasis=counts.astype(np.float64),
    )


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
        own, scales, sign = _relative(task, options, small) if relative else (task, 1.0, 0)
        front = searches.front(own, 1 / len(ways))
        enough = ENOUGH * moments(own.target, own.weights_of(len(own.target)))[1]
        best = _cheapest(front, 1, enough)
        if sign:
            workshop = Workshop(FormulaJudge(own, len(own.target), options))
            whole = [workshop.exponentiated(each, sign) for each in front]
            front = non_dominated(each for each in whole if each.formula.size <= options.max_size)
        cost = best.cost + np.average(2 * np.log(scales + 0 * sizes), weights=task.weights)
        results.append((cost, (front, enough, relative)))
        if best.error <= ENOUGH * enough or searches.interrupted:
            break
    return min(results, key=lambda each: each[0])[1]


def _relative(task: FitTask, options: FitOptions, small: float) -> tuple[FitTask, Floats, int]:
    """A task whose errors are relative, and the size of its unit of error on each row.

    If it is for the logarithm, the last is the target's sign. Otherwise that is 0.
    """
    signs = np.unique(np.sign(task.target))
    if len(signs) == 1 and signs[0] and options.grammar is None and "exp" in options.functions:
        sign, sizes = int(signs[0]), np.abs(task.target)
        directions = {column: sign * each for column, each in task.directions.items()}
        return attrs.evolve(task, target=np.log(sizes), directions=directions), sizes, sign
    scales = np.hypot(task.target, small)
    emphasis = (scales.min() / scales) ** 2 * (1 if task.emphasis is None else task.emphasis)
    # The tuner measures from the first row, so that must not be one of the huge ones.
    order = np.roll(np.arange(len(scales)), -scales.argmin())
    units = scales * np.sqrt(np.average(scales**-2.0, weights=task.weights_of(len(scales))))
    return attrs.evolve(task, emphasis=emphasis).with_rows(order), units, 0


def _check_magnitudes(columns: dict[str, NDArray[Any]]) -> None:
    for name, values in columns.items():
        if np.abs(values).max() > MAX_MAGNITUDE or 0 < np.ptp(values) < 1 / MAX_MAGNITUDE:
            raise DataError(
                f"The column '{name}' passes {MAX_MAGNITUDE}, or varies by less than "
                f"{1 / MAX_MAGNITUDE}. Give it in other units."
            )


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


def _chances(members: NDArray[np.bool_]) -> Floats:
    """Platt's (1999) targets, which keep the odds finite where the classes can be separated."""
    inside = np.count_nonzero(members)
    return np.where(members, (inside + 1) / (inside + 2), 1 / (len(members) - inside + 2))


def _finished(
    found: list[Formula] | None, task: FitTask, options: FitOptions
) -> list[ScoredFormula]:
    """The front is chosen on the search's rows, and then tuned on all. None means no search."""
    polished = Workshop(FormulaJudge(task, options.search_rows, options)).polished(found or [])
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
    workshop = Workshop(judge)
    front = non_dominated(filter(None, map(workshop.refitted, formulas)))
    return front or workshop.tidied([constant])
