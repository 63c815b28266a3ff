"""Fits a table, and scores the models on rows that were held back."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import attrs
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from derivo import DataError, SettingError
from derivo.engine import Callback, checked_seed
from derivo.native import Indices
from derivo_plugins import tables
from derivo_plugins.fit import measures
from derivo_plugins.fit.inputs import (
    Input,
    categories_of,
    check_spellings,
    column_of,
    inputs_of,
    read_column,
)
from derivo_plugins.fit.model import Model
from derivo_plugins.fit.options import Options
from derivo_plugins.fit.training import shuffled, train

MIN_ROWS = 4
_SHOWN = 12  # models, and the recommended one


@attrs.frozen
class Scored:
    model: Model
    train: dict[str, float]
    test: dict[str, float] | None


@attrs.frozen(kw_only=True)
class Report:
    """The recommended model with its scores, and the trade-off between size and error."""

    model: Model
    train: dict[str, float]
    test: dict[str, float] | None
    front: list[Scored] = attrs.field(repr=False)
    train_rows: int
    test_rows: int
    seed: int
    evaluations: int
    interrupted: bool
    """Ctrl-C cut the search short."""


@attrs.frozen
class _Part:
    """Some rows of a table."""

    inputs: dict[Input, NDArray[Any]]
    target: NDArray[Any]
    rows: Indices

    def scores(self, model: Model) -> dict[str, float] | None:
        if not len(self.rows):
            return None
        columns = {index: self.inputs[model.columns[index]] for index in model.used}
        outputs, target = (
            model.outputs(columns, len(self.target))[self.rows],
            self.target[self.rows],
        )
        if model.classes:
            return measures.of_classes(model, outputs, target)
        return measures.of_numbers(outputs[:, 0], target)


def fit_table(
    data: Any,
    target: str,
    *,
    test: Any = None,
    test_share: float = 0.25,
    ignore: Collection[str] = (),
    categories: Collection[str] = (),
    classify: bool = False,
    size: int | None = None,
    seed: int | None = None,
    callbacks: Sequence[Callback] = (),
    **settings: Any,
) -> Report:
    """Find formulas for one column of a table or its file. The settings are those of `Options`.

    Without a `test` table, a share of the rows is held back. A target of text is classified.
    Inputs of words are categories, as are the columns named in `categories`.
    With `size`, the best model that is no larger takes the place of the recommended one.
    """
    options, seed = Options.of(**settings), checked_seed(seed)
    if not 0 <= test_share < 1:
        raise SettingError(f"test_share is {test_share}, but must be from 0 to less than 1.")
    frame = tables.load_table(data, [target])
    target = tables.find_column(frame, target)
    skipped = {target, *_named(frame, ignore)}
    names = [name for name in frame.columns if name not in skipped]
    if not names or len(frame) < MIN_ROWS:
        raise DataError(f"A fit needs a column besides '{target}', and {MIN_ROWS} rows or more.")
    classes = []
    if classify or not tables.holds_numbers(frame, target):
        classes = _classes(frame, target)
    sources = inputs_of(frame, names, _named(frame, categories))
    inputs, values = _inputs(frame, sources), _target(frame, target, classes)
    order = shuffled(len(frame), values if classes else None, np.random.default_rng(seed))
    held = min(math.ceil(len(order) * test_share), len(order) - 2) if test is None else 0
    training = _Part(inputs, values, order[: len(order) - held])
    testing = _Part(inputs, values, order[len(order) - held :])
    if test is not None:
        frame = tables.load_table(test, [target])
        rows = np.arange(len(frame))
        testing = _Part(_inputs(frame, sources), _target(frame, target, classes), rows)

    found = train(inputs, target, values, classes, training.rows, options, seed, callbacks)
    chosen = _within(found.front, size) if size else found.recommended
    spaced = np.linspace(0, len(found.front) - 1, _SHOWN).round()
    front = [
        Scored(model, training.scores(model) or {}, testing.scores(model))
        for place, model in enumerate(found.front)
        if place in spaced or model == chosen
    ]
    best = next(each for each in front if each.model == chosen)
    return Report(
        **attrs.asdict(best, recurse=False),
        front=front,
        train_rows=len(training.rows),
        test_rows=len(testing.rows),
        seed=seed,
        evaluations=found.evaluations,
        interrupted=found.interrupted,
    )


def _within(front: Sequence[Model], size: int) -> Model:
    """The best model that is no larger, or else the smallest."""
    return next((model for model in reversed(front) if model.size <= size), front[0])


def _named(frame: pd.DataFrame, names: Collection[str]) -> set[str]:
    return {
        tables.find_column(frame, each) for each in ([names] if isinstance(names, str) else names)
    }


def _classes(frame: pd.DataFrame, target: str) -> list[Any]:
    classes: list[Any] = np.sort(pd.unique(tables.as_labels(frame, target))).tolist()
    check_spellings(target, classes)
    return classes


def _inputs(frame: pd.DataFrame, sources: Sequence[Input]) -> dict[Input, NDArray[Any]]:
    inputs: dict[Input, NDArray[Any]] = {}
    categories = categories_of(sources)
    for name in dict.fromkeys(map(column_of, sources)):
        try:
            inputs |= read_column(frame, name, categories.get(name))
        except DataError as error:
            cure = f"Correct the table, or leave the column out with --ignore '{name}'."
            if name not in categories and name in frame and frame[name].dtype.kind not in "iuf":
                cure += f" For categories, say --category '{name}'."
            raise DataError(f"{error} {cure}") from None
    return inputs


def _target(frame: pd.DataFrame, target: str, classes: Sequence[Any]) -> NDArray[Any]:
    """As numbers, or as the numbers of its classes."""
    target = tables.find_column(frame, target)
    if not classes:
        return tables.as_numbers(frame, target)
    labels = tables.as_labels(frame, target)
    numbers = pd.Index(classes).get_indexer(pd.Index(labels))
    if numbers[row := int(numbers.argmin())] < 0:
        raise DataError(
            f"Row {frame.index[row]} of the test table has the class '{labels[row]}', "
            "which the training table lacks."
        )
    return np.asarray(numbers)
