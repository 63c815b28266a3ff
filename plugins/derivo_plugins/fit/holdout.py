"""Fits a table, and scores the models on rows that were held back."""

from collections.abc import Callable, Collection, Iterator, Sequence
from html import escape
from typing import Any

import attrs
import numpy as np

from derivo import DataError, SettingError
from derivo.engine import Callback, checked_seed
from derivo.native import Indices
from derivo_plugins import tables
from derivo_plugins.fit import measures
from derivo_plugins.fit.model import Model
from derivo_plugins.fit.options import FitOptions
from derivo_plugins.fit.printing import as_text
from derivo_plugins.fit.splitting import split
from derivo_plugins.fit.training import Trained, train

MIN_ROWS = 4
_SHOWN = 12  # models, and the recommended one


@attrs.frozen
class ScoredModel:
    model: Model
    train: dict[str, float]
    test: dict[str, float] | None


@attrs.frozen(kw_only=True)
class FitReport:
    """The recommended model with its scores, and the trade-off between size and error."""

    model: Model
    train: dict[str, float]
    test: dict[str, float] | None
    front: list[ScoredModel] = attrs.field(repr=False)
    notes: list[str]
    """What was done with the rows, and with each column that is not plain numbers."""
    train_rows: int
    test_rows: int
    seed: int
    evaluations: int
    interrupted: bool
    """Ctrl-C cut the search short."""

    def __str__(self) -> str:
        """What `derivo fit` prints."""
        return as_text(self)

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>"


def fit_table(
    data: Any,
    target: str,
    *,
    test: Any = None,
    test_share: float = 0.25,
    ignore: Collection[str] = (),
    categories: Collection[str] = (),
    keep: Collection[str] = (),
    classify: bool = False,
    group: str | None = None,
    order: str | None = None,
    weight: str | None = None,
    sheet: str | None = None,
    size: int | None = None,
    seed: int | None = None,
    callbacks: Sequence[Callback] = (),
    **settings: Any,
) -> FitReport:
    """Find formulas for one column of a table or its file. The settings are those of `FitOptions`.

    Without a `test` table, a share of the rows is held back. A target of text is classified.
    `ColumnRoles` describes the arguments that name columns.
    With `size`, the best model that is no larger takes the place of the recommended one.
    """
    options, seed = FitOptions.of(**settings), checked_seed(seed)
    if not 0 <= test_share < 1:
        raise SettingError(f"test_share is {test_share}, but must be from 0 to less than 1.")
    several: dict[str, Any] = {"ignore": ignore, "categories": categories, "keep": keep}
    roles = tables.ColumnRoles(
        target=target, classify=classify or None, weight=weight, group=group, order=order, **several
    )
    table = tables.prepare_table(data, roles, test, sheet)
    if len(table.rows.target) < MIN_ROWS:
        raise DataError(f"A fit needs {MIN_ROWS} rows or more.")
    training, held, note = split(table, roles, test_share, np.random.default_rng(seed))
    tested = table.test or table.rows
    held = np.arange(len(tested.target)) if table.test else held

    found = train(table, training, options, seed, callbacks)
    chosen = _within(found.front, size) if size else found.recommended
    spaced = np.linspace(0, len(found.front) - 1, _SHOWN).round()
    scorers = [
        _scorer(part, np.sort(rows), found)
        for part, rows in ((table.rows, training), (tested, held))
    ]
    front = [
        ScoredModel(model, scorers[0](model) or {}, scorers[1](model))
        for place, model in enumerate(found.front)
        if place in spaced or model == chosen
    ]
    best = next(each for each in front if each.model == chosen)
    return FitReport(
        **attrs.asdict(best, recurse=False),
        front=front,
        notes=[*table.notes(chosen.encodings), *filter(None, [note]), *_hints(table, found)],
        train_rows=len(training),
        test_rows=len(held),
        seed=seed,
        evaluations=found.evaluations,
        interrupted=found.interrupted,
    )


def _within(front: Sequence[Model], size: int) -> Model:
    """The best model that is no larger, or else the smallest."""
    return next((model for model in reversed(front) if model.size <= size), front[0])


def _scorer(
    part: tables.PreparedRows, rows: Indices, found: Trained
) -> Callable[[Model], dict[str, float] | None]:
    needed = {name for model in (*found.front, found.recommended) for name in model.needs}
    cells, target = {name: part.cells[name][rows] for name in needed}, part.target[rows]
    weights = None if part.weights is None else part.weights[rows]

    def scores(model: Model) -> dict[str, float] | None:
        if not len(rows):
            return None
        outputs = model.outputs(cells, len(rows))
        if model.classes:
            return measures.of_classes(model, outputs, target, weights)
        return measures.of_numbers(outputs[:, 0], target, weights, found.relative)

    return scores


def _hints(table: tables.PreparedTable, found: Trained) -> Iterator[str]:
    name, rows = repr(table.target), table.rows
    if found.relative:
        yield f"{name} is fitted by its relative errors, so that its small values count too."
    if not table.classes and np.ptp(rows.target) and np.isin(rows.target, (0, 1)).all():
        yield f"{name} holds only 0 and 1. If they are classes, say --classify."
    for each in found.recommended.needs.values():
        if each.kind == "dates" and rows.order is None and table.test is None:
            yield f"To score a forecast, hold back the latest rows with --order {each.name!r}."
