"""Chooses the rows to hold back, so that a score on them says how a formula does on new ones."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from derivo import DataError
from derivo.native import Floats, Indices, Rng
from derivo_plugins import tables

_FEW_LEVELS = 5  # in a column of numbers
_FEW_PATTERNS = 8


class RowSplit(NamedTuple):
    training: Indices
    """In random order."""
    test: Indices
    note: str = ""


def shuffled(count: int, labels: NDArray[Any] | None, rng: Rng) -> Indices:
    """The rows in random order. With labels, every stretch has its share of each class."""
    order = rng.permutation(count)
    if labels is None:
        return order
    places, labels = np.empty(count), labels[order]
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        places[members] = np.arange(len(members)) / len(members)
    return order[np.argsort(places, kind="stable")]


def split(
    table: tables.PreparedTable, roles: tables.ColumnRoles, share: float, rng: Rng
) -> RowSplit:
    rows, count = table.rows, len(table.rows.target)
    labels = rows.target if table.classes else None
    order, wanted = shuffled(count, labels, rng), min(math.ceil(count * share), count - 2)
    if table.test is not None or not wanted:
        return RowSplit(order, order[:0], _overlap(rows, table.test) if table.test else "")
    if rows.order is not None:
        ranks = _by_time(rows.order, rows.groups)
        which = f"the latest {'groups' if roles.group else 'rows'} by {roles.order!r}"
    elif rows.groups is not None:
        ranks, which = _at_random(rows.groups, labels, rng), f"whole groups of {roles.group!r}"
    else:
        if np.diff(np.sort(prints := fingerprints(rows.cells))).all():
            return RowSplit(order[:-wanted], order[-wanted:])
        patterns = pd.factorize(prints)[0]
        if are_bound_to_repeat(rows.cells, patterns):
            note = "The inputs take few values, so test rows repeat those of training rows."
            return RowSplit(order[:-wanted], order[-wanted:], note)
        ranks = _at_random(patterns, labels, rng)
        which = "rows at random, but those with the same inputs together"
    # The last groups, that come closest to the rows wanted.
    sizes = np.cumsum(np.bincount(ranks)[:0:-1])
    if not len(sizes := sizes[sizes <= count - 2]):
        raise DataError(f"Cannot hold back {which}: too few rows would be left to fit.")
    held = ranks[order] >= ranks.max() - np.abs(sizes - wanted).argmin()
    return RowSplit(order[~held], order[held], f"Held back: {which}.")


def fingerprints(cells: tables.Cells) -> NDArray[np.uint64]:
    """Equal for rows whose inputs are."""
    frame = pd.DataFrame(cells, copy=False)
    return np.asarray(pd.util.hash_pandas_object(frame, index=False), np.uint64)


def are_bound_to_repeat(cells: tables.Cells, patterns: Indices) -> bool:
    """Whether the inputs take so few values that new rows will repeat them too."""
    numbers = (each for each in cells.values() if each.dtype.kind == "f")
    has_many = any(len(pd.unique(each)) > _FEW_LEVELS for each in numbers)
    return patterns.max() + 1 < _FEW_PATTERNS or not has_many


def _at_random(groups: Indices, labels: NDArray[Any] | None, rng: Rng) -> Indices:
    """The rank of each row's group."""
    firsts = np.unique(groups, return_index=True)[1]
    return shuffled(len(firsts), None if labels is None else labels[firsts], rng).argsort()[groups]


def _by_time(times: Floats, groups: Indices | None) -> Indices:
    """The rank of each row's time, or of its group's first."""
    if groups is not None:
        times = pd.Series(times).groupby(groups).transform("min").to_numpy()
    return np.unique(times, return_inverse=True)[1]


def _overlap(training: tables.PreparedRows, test: tables.PreparedRows) -> str:
    count = np.isin(fingerprints(test.cells), fingerprints(training.cells)).sum()
    return f"{count:,} of the test rows repeat the inputs of a training row." if count else ""
