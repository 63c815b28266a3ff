"""Turns a table's training rows into what a search fits."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from derivo import DataError, SettingError
from derivo.errors import suggest
from derivo.native import Floats, Indices
from derivo_plugins import tables
from derivo_plugins.expressions import Primitive
from derivo_plugins.fit.bounds import ColumnBounds
from derivo_plugins.fit.options import FitOptions
from derivo_plugins.fit.splitting import are_bound_to_repeat, fingerprints
from derivo_plugins.regression import checked_primitives

MAX_MAGNITUDE = 1e100
REFITTING_ROWS = 20_000


@attrs.frozen
class FitTask:
    """A target and its inputs. That of a class is the chance of each row's being in it."""

    inputs: Mapping[str, Floats]
    target: Floats
    logistic: bool
    bounds: ColumnBounds
    primitives: Sequence[Primitive]
    weights: Floats | None = None
    directions: Mapping[int, int] = attrs.field(factory=dict)
    """For some inputs by number, 1 if the target rises with them and -1 if it falls."""
    emphasis: Floats | None = None
    """Further weights, which even out errors. Unlike the user's, they cost no evidence."""

    def weights_of(self, rows: int) -> Floats | None:
        """Of the first rows, with a mean of 1."""
        given = [each[:rows] for each in (self.weights, self.emphasis) if each is not None]
        return np.prod(given, axis=0) / np.prod(given, axis=0).mean() if given else None

    def with_rows(self, rows: Indices) -> "FitTask":
        own = {"target": self.target, "weights": self.weights, "emphasis": self.emphasis}
        taken: dict[str, Any] = {key: each[rows] for key, each in own.items() if each is not None}
        return attrs.evolve(self, inputs={n: x[rows] for n, x in self.inputs.items()}, **taken)

    def with_blank_inputs(self, count: int) -> "FitTask":
        """With further inputs of zeros. All are then named by their numbers."""
        columns = [*self.inputs.values(), *[np.zeros(len(self.target))] * count]
        inputs = {f"x{index}": values for index, values in enumerate(columns)}
        return attrs.evolve(self, inputs=inputs, bounds=self.bounds.padded(count))


def task_of(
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


def without_repeats(task: FitTask) -> FitTask:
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


def with_relative_errors(
    task: FitTask, options: FitOptions, small: float
) -> tuple[FitTask, Floats, int]:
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


def chances_of(members: NDArray[np.bool_]) -> Floats:
    """Platt's (1999) targets, which keep the odds finite where the classes can be separated."""
    inside = np.count_nonzero(members)
    return np.where(members, (inside + 1) / (inside + 2), 1 / (len(members) - inside + 2))
