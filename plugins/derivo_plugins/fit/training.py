"""From columns to a front of models."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from derivo import DataError, Interrupted
from derivo.engine import Callback
from derivo.native import Floats, Indices
from derivo_plugins.fit.bounds import Bounds
from derivo_plugins.fit.front import Candidate, Workshop, non_dominated
from derivo_plugins.fit.judging import Judge, Task
from derivo_plugins.fit.model import Model
from derivo_plugins.fit.options import Options
from derivo_plugins.fit.search import Search
from derivo_plugins.regression import Formula, checked_primitives, number

MAX_CLASSES = 100
MAX_MAGNITUDE = 1e100
REFITTING_ROWS = 20_000
ENOUGH = 1e-7
"""Of the target's variance. A smaller error is worth few further nodes."""


@attrs.frozen
class Trained:
    front: list[Model]
    """From the smallest up, each better than the one before."""
    recommended: Model
    evaluations: int
    interrupted: bool


def shuffled(count: int, labels: NDArray[Any] | None, rng: np.random.Generator) -> Indices:
    """The rows in random order. With labels, every stretch has its share of each class."""
    order = rng.permutation(count)
    if labels is None:
        return order
    places, labels = np.empty(count), labels[order]
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        places[members] = np.arange(len(members)) / len(members)
    return order[np.argsort(places, kind="stable")]


def train(
    inputs: Mapping[Any, NDArray[Any]],
    name: str,
    target: NDArray[Any],
    classes: Sequence[Any],
    rows: Indices,
    options: Options,
    seed: int,
    callbacks: Sequence[Callback] = (),
) -> Trained:
    """Fit to some rows, which come shuffled. With classes, the target gives each row's by number.

    Ctrl-C ends the search early, and the result says so.
    """
    if len(classes) == 1 or len(classes) > MAX_CLASSES:
        raise DataError(
            f"'{name}' has {len(classes):,} class(es), but there must be from 2 to {MAX_CLASSES}."
        )
    primitives = checked_primitives(options.primitives)
    bounds = Bounds.of(np.asarray(values[rows], float) for values in inputs.values())
    rows = rows[: max(REFITTING_ROWS, options.search_rows)]
    sample = {str(each): np.asarray(values[rows], float) for each, values in inputs.items()}
    _check_magnitudes(sample | {name: target[rows]})
    wanted = range(len(classes)) if len(classes) > 2 else [1]
    targets = [_chances(target[rows] == each) for each in wanted] if classes else [target[rows]]
    fronts, evaluations, interrupted = [], 0, False
    for values in targets:
        task = Task(sample, values, bool(classes), bounds, primitives)
        search = Search(task, options)
        try:
            if _varies(task, options.search_rows) and not interrupted:
                search.evolve(seed, 1 / len(targets), callbacks)
        except Interrupted:
            interrupted = True
        fronts.append(_finished(search, task, options))
        evaluations += search.evaluations

    def model(candidates: Sequence[Candidate]) -> Model:
        return Model(
            columns=tuple(inputs),
            target=name,
            formulas=tuple(each.formula for each in candidates),
            classes=tuple(classes),
            primitives=primitives,
        )

    def cheapest(thrift: float) -> Model:
        enough = ENOUGH * float(np.var(targets[0]))
        return model([_cheapest(front, thrift, enough) for front in fronts])

    if len(fronts) == 1:
        front = [model([each]) for each in fronts[0]]
    else:
        front = list(dict.fromkeys(map(cheapest, 2.0 ** np.arange(8, -5, -1))))
    return Trained(front, cheapest(1), evaluations, interrupted)


def _check_magnitudes(columns: Mapping[str, NDArray[Any]]) -> None:
    for name, values in columns.items():
        if np.abs(values).max() > MAX_MAGNITUDE or 0 < np.ptp(values) < 1 / MAX_MAGNITUDE:
            raise DataError(
                f"The column '{name}' passes {MAX_MAGNITUDE}, or varies by less than "
                f"{1 / MAX_MAGNITUDE}. Give it in other units."
            )


def _cheapest(front: Sequence[Candidate], thrift: float, enough: float) -> Candidate:
    """With the charges multiplied by `thrift`."""
    best = min(front, key=lambda each: math.log(each.error) + thrift * each.charge)
    if best.error > enough:
        return best
    # From there on, each further node must divide the error by e.
    close = (each for each in front if best.error <= each.error <= enough)
    return min(close, key=lambda each: math.log(each.error) + each.formula.size)


def _varies(task: Task, rows: int) -> bool:
    """A constant is the answer unless both the target and an input vary."""
    inputs = task.inputs.values()
    return bool(np.ptp(task.target[:rows])) and any(np.ptp(each[:rows]) for each in inputs)


def _chances(members: NDArray[np.bool_]) -> Floats:
    """Platt's (1999) targets, which keep the odds finite where the classes can be separated."""
    inside = np.count_nonzero(members)
    return np.where(members, (inside + 1) / (inside + 2), 1 / (len(members) - inside + 2))


def _finished(search: Search, task: Task, options: Options) -> list[Candidate]:
    """The front is chosen on the search's rows, and then tuned on all."""
    polished = Workshop(Judge(task, options.search_rows, options)).polished(search.front())
    formulas = [each.formula for each in polished]
    if search.evaluations and not formulas and options.grammar is not None:
        raise DataError(
            "No formula of the grammar had a value on every row within max_size. "
            "Use protected operators such as pdiv and plog, or raise max_size."
        )
    mean = task.target[0] + np.mean(task.target - task.target[0])
    constant = Formula(number(np.log(mean / (1 - mean)) if task.logistic else mean))
    if options.scaled_by != "none" or not formulas:
        formulas.append(constant)
    workshop = Workshop(Judge(task, len(task.target), options))
    front = non_dominated(filter(None, map(workshop.refitted, formulas)))
    return front or workshop.tidied([constant])
