"""From a table as it comes to a target and inputs, for every problem that learns from one."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import attrs
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from derivo import DataError, SettingError, settings
from derivo.native import Floats, Indices
from derivo_plugins.tables import kinds, targets
from derivo_plugins.tables.columns import (
    DataFaults,
    as_numbers,
    cell_fault,
    find_column,
    refuse_empty,
)
from derivo_plugins.tables.encodings import (
    CategoryColumn,
    DateColumn,
    Encoding,
    Inputs,
    NumberColumn,
)
from derivo_plugins.tables.reading import load_table

Cells = dict[str, NDArray[Any]]
"""What each column's encoding has read."""


@attrs.frozen(kw_only=True)
class ColumnRoles:
    """What the user says of the columns."""

    target: str | None = settings.field(None, "Default: the last.", str)
    classify: bool | None = settings.flag(None, "Default: if the target holds text.")
    ignore: tuple[str, ...] = settings.names((), "No inputs.")
    categories: tuple[str, ...] = settings.names((), "Categories, whatever they hold.")
    keep: tuple[str, ...] = settings.names(
        (), "Inputs, though they look like names or row numbers."
    )
    weight: str | None = settings.field(None, "How much each row counts.", str)
    group: str | None = settings.field(None, "Names each row's subject.", str)
    order: str | None = settings.field(None, "Dates or numbers that put the rows in order.", str)


@attrs.frozen(kw_only=True, eq=False)
class PreparedRows:
    """Those of one table that have a target."""

    cells: Cells
    target: NDArray[Any]
    """Numbers, or the places of the rows' classes."""
    weights: Floats | None = None
    groups: Indices | None = None
    order: Floats | None = None

    def inputs(self, encodings: Iterable[Encoding]) -> Inputs:
        expanded = (each.expand(self.cells[each.name]) for each in encodings)
        return {source: values for each in expanded for source, values in each.items()}


@attrs.frozen(kw_only=True, eq=False)
class PreparedTable:
    target: str
    classes: tuple[Any, ...]
    rows: PreparedRows
    test: PreparedRows | None
    _drafts: tuple[Encoding, ...]
    _notes: tuple[str, ...]

    def encodings(self, rows: Indices | slice = slice(None)) -> tuple[Encoding, ...]:
        """With the fills and the categories that these rows give."""
        found = tuple(each.learnt(self.rows.cells[each.name][rows]) for each in self._drafts)
        for name, count in Counter(str(it) for each in found for it in each.inputs).items():
            if count > 1:
                raise DataError(f"'{name}' would name two inputs. Rename a column.")
        return found

    def notes(self, encodings: Sequence[Encoding]) -> list[str]:
        """What was done with each column that is not plain numbers."""
        notes = list(self._notes)
        for each in encodings:
            if isinstance(each, DateColumn):
                parts = ", ".join(part for part in each.parts if part != "empty")
                notes.append(f"Read as {each.kind}: {each.name!r}, which gives {parts}.")
            count = int(each.replaced(self.rows.cells[each.name]).sum())
            if isinstance(each, CategoryColumn):
                fallen = f" ({_rows(count)})" if count else ""
                counted = f"{each.name!r} ({len(each.known)})"
                notes.append(f"Read as categories: {counted}; {each.replacement}{fallen}.")
            elif count:
                flag = ", with an indicator" * ("empty" in each.parts)
                notes.append(f"{each.name!r} is empty in {_rows(count)}: {each.replacement}{flag}.")
        return notes


def read_cells(frame: pd.DataFrame, encodings: Iterable[Encoding], faults: DataFaults) -> Cells:
    """From a table other than the one that the encodings were made for."""
    cells = {}
    for each in encodings:
        with faults:
            cells[each.name] = each.read(frame, find_column(frame, each.name))
    return cells


def text_columns(encodings: Iterable[Encoding]) -> list[str]:
    """Those to read as text. A model of format 1, which has no rest, read its codes as numbers."""
    coded = (each for each in encodings if isinstance(each, CategoryColumn))
    return [each.name for each in coded if each.rest is not None]


def prepare_table(
    data: Any, roles: ColumnRoles, test: Any = None, sheet: str | None = None
) -> PreparedTable:
    """Read a table, and any to test on. All that is wrong with them is raised in one error."""
    codes = [
        *roles.categories,
        *filter(None, (roles.group, roles.target if roles.classify else None)),
    ]
    frame = load_table(data, [roles.target] if roles.target else [], codes, sheet)
    if roles.classify and roles.target is None:
        return prepare_table(data, attrs.evolve(roles, target=frame.columns[-1]), test, sheet)
    roles, faults, notes = _found(frame, roles), DataFaults(), list[str]()
    target = roles.target or frame.columns[-1]
    frame, classes = _with_target(frame, target, roles, "", notes), ()
    if roles.classify or (roles.classify is None and targets.holds_classes(frame, target)):
        classes = targets.classes_of(frame, target)
        with faults:
            kinds.check_spellings(target, classes)
    drafts, cells = _read_inputs(frame, target, roles, faults, notes)
    rows, tested = _rows_of(frame, cells, target, classes, roles, faults), None
    if test is not None:
        with faults:
            other = load_table(test, [target], [*text_columns(drafts), *[target] * bool(classes)])
            weight = next((each for each in other if each == roles.weight), None)
            own, name = ColumnRoles(weight=weight), find_column(other, target)
            other = _with_target(other, name, own, " of the test table", notes)
            tested = _rows_of(other, read_cells(other, drafts, faults), name, classes, own, faults)
    faults.raise_any()
    if not drafts:
        raise DataError(" ".join([f"The table needs a column besides '{target}'.", *notes]))
    return PreparedTable(
        target=target, classes=classes, rows=rows, test=tested, drafts=drafts, notes=tuple(notes)
    )


def _found(frame: pd.DataFrame, roles: ColumnRoles) -> ColumnRoles:
    """With the names spelt as in the table."""
    faults, found = DataFaults(), dict[str, Any]()
    for role, given in attrs.asdict(roles, recurse=False).items():
        if isinstance(given, str | tuple):
            names = []
            for name in [given] if isinstance(given, str) else given:
                with faults:
                    names.append(find_column(frame, name))
            found[role] = tuple(names) if isinstance(given, tuple) else next(iter(names), None)
    faults.raise_any()
    for role in ("weight", "group"):
        if role in found and found[role] == found.get("target"):
            raise SettingError(
                f"'{found[role]}' is the target, so it cannot be the {role}.", key=role
            )
    return attrs.evolve(roles, **found)


def _with_target(
    frame: pd.DataFrame, target: str, roles: ColumnRoles, where: str, notes: list[str]
) -> pd.DataFrame:
    """Without the rows that lack a target, or have a weight of 0."""
    reasons = {f"no {target!r}": targets.lacks_target(frame, target)}
    if roles.weight is not None:
        reasons["a weight of 0"] = (frame[roles.weight] == 0).to_numpy(bool, na_value=False)
    notes += [
        f"Left out: {_rows(x.sum())}{where} with {why}." for why, x in reasons.items() if x.any()
    ]
    unusable = np.any(list(reasons.values()), axis=0)
    if unusable.all():
        raise DataError(f"Every row{where} has {' or '.join(reasons)}.")
    return frame[~unusable] if unusable.any() else frame


def _read_inputs(
    frame: pd.DataFrame, target: str, roles: ColumnRoles, faults: DataFaults, notes: list[str]
) -> tuple[tuple[Encoding, ...], Cells]:
    drafts, cells, skipped = [], {}, {target, roles.weight, roles.group, *roles.ignore}
    for name in (name for name in frame.columns if name not in skipped):
        with faults:
            try:
                coded, kept = name in roles.categories, name in roles.keep
                draft = (
                    CategoryColumn(name, rest="")
                    if coded
                    else kinds.encoding_for(frame, name, kept)
                )
                if isinstance(draft, str):
                    notes.append(f"Left out: {name!r}, since {draft}.")
                    continue
                if isinstance(draft, DateColumn):
                    draft, cells[name] = draft.with_formats(frame, name)
                else:
                    cells[name] = draft.read(frame, name)
                drafts.append(draft)
            except DataError as error:
                cure = f"Correct the table, or say --ignore '{name}' or --category '{name}'."
                raise DataError(f"{error} {cure}") from None
    return tuple(drafts), cells


def _rows_of(
    frame: pd.DataFrame,
    cells: Cells,
    target: str,
    classes: Sequence[Any],
    roles: ColumnRoles,
    faults: DataFaults,
) -> PreparedRows:
    """What is at fault is left empty."""
    readers: Mapping[str, tuple[str | None, Any]] = {
        "target": (target, lambda frame, name: targets.target_values(frame, name, classes)),
        "weights": (roles.weight, _weights),
        "groups": (roles.group, _groups),
        "order": (roles.order, partial(_order, cells)),
    }
    found = {"target": np.empty(0)}
    for field, (name, read) in readers.items():
        with faults:
            if name is not None:
                found[field] = read(frame, name)
    return PreparedRows(cells=cells, **found)  # type: ignore[arg-type]


def _weights(frame: pd.DataFrame, name: str) -> Floats:
    weights = as_numbers(frame, name)
    if (weights < 0).any():
        raise cell_fault(frame, name, weights < 0, "is a negative weight")
    return weights


def _groups(frame: pd.DataFrame, name: str) -> Indices:
    if (empty := targets.lacks_target(frame, name)).any():
        raise cell_fault(frame, name, empty, "names no group")
    return pd.factorize(frame[name])[0]


def _order(cells: Cells, frame: pd.DataFrame, name: str) -> Floats:
    if name in cells and cells[name].dtype.kind == "f" and not np.isnan(cells[name]).any():
        return cells[name]  # dates are slow to read again
    refuse_empty(frame, name)
    encoding = kinds.encoding_for(frame, name, kept=True)
    return (encoding if isinstance(encoding, NumberColumn) else NumberColumn(name)).read(
        frame, name
    )


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * int(count != 1)}"
