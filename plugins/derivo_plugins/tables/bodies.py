"""Makes a table of the cells below a header, whichever kind of file they come from."""

from collections import Counter, deque
from functools import lru_cache, reduce
from typing import Any

import numpy as np
import pandas as pd

from derivo import DataError
from derivo_plugins.tables import layout


def columns_below(frame: pd.DataFrame, header: int) -> deque["pd.Series[Any]"]:
    """The columns below a header, indexed by row in the file."""
    frame.index = pd.RangeIndex(header + 2, header + 2 + len(frame))
    trimmed = lru_cache(1 << 16, typed=True)(_trimmed)  # categories repeat
    return deque(
        cells if cells.dtype.kind in "biuf" else cells.map(trimmed, na_action="ignore")
        for _, cells in frame.items()
    )


def named_table(body: deque["pd.Series[Any]"], header: int, names: list[str]) -> pd.DataFrame:
    """A table without empty rows and columns. It uses up the body, so nothing is held twice."""
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise DataError(f"row {header + 1} names several columns '{repeated[0]}'. Rename them.")
    filled = reduce(np.logical_or, (pd.notna(cells.to_numpy()) for cells in body))
    columns, whole = {}, filled.all()
    for place, name in enumerate(names + [""] * (len(body) - len(names))):
        cells = body.popleft() if whole else body.popleft()[filled]
        if name:
            columns[name] = cells
        elif cells.notna().any() and (place or not _names_rows(cells)):
            raise DataError(
                f"row {cells.dropna().index[0]} has a value in column {place + 1}, which has no "
                f"name in row {header + 1}. Name the column, or remove it."
            )
    table = pd.DataFrame(columns, copy=False)
    if table.empty:
        raise DataError("it has no rows below its header.")
    for row in table.index[table.iloc[:, 0] == table.columns[0]]:
        if all(cells[row] == name for name, cells in columns.items()):
            raise DataError(f"row {row} repeats the header. Remove it.")
    if _ends_in_totals(list(columns.values())):
        raise DataError(f"row {table.index[-1]} holds the totals of the rows above. Remove it.")
    return table


def _ends_in_totals(columns: list["pd.Series[Any]"]) -> bool:
    """Whether the last row has a label of its own, and numbers that are their columns' sums."""
    numeric = (cells.to_numpy() for cells in columns if cells.dtype.kind in "iuf")
    totals = [(each[:-1], each[-1]) for each in numeric if not np.isnan(each[-1])]
    with np.errstate(all="ignore"):
        if not all(np.isclose(np.nansum(above), last, rtol=1e-4, atol=0) for above, last in totals):
            return False
    return any(last and np.count_nonzero(above) > 2 for above, last in totals) and any(
        isinstance(label := cells.iloc[-1], str) and (cells == label).sum() == 1
        for cells in columns
    )


def _trimmed(cell: Any) -> Any:
    return layout.plain(cell) or np.nan if isinstance(cell, str) else cell


def _names_rows(cells: "pd.Series[Any]") -> bool:
    """Whether it is the row numbers or names that pandas and R write."""
    numbers = pd.to_numeric(cells, errors="coerce").dropna()
    return bool(cells.notna().all() and cells.is_unique and (numbers % 1 == 0).all())
