"""Takes columns out of a table, and names the cell that is at fault."""

import math
from collections.abc import Sequence
from decimal import Decimal
from numbers import Real

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from derivo import DataError
from derivo.errors import suggest
from derivo.native import Floats
from derivo_plugins.tables.cells import _is_empty, _text
from derivo_plugins.tables.layout import key_of

_TRUTHS = {"true": 1.0, "false": 0.0}
_LISTED_ROWS = 5


def find_column(frame: pd.DataFrame, name: str) -> str:
    """The column with this name, or the only one that differs just in letter case or blanks."""
    if name in frame:
        return name
    alike = [own for own in frame.columns if key_of(own) == key_of(name)]
    if len(alike) != 1:
        raise DataError(f"{_source(frame)} has no column '{name}'. {suggest(name, frame.columns)}")
    return alike[0]


def as_numbers(frame: pd.DataFrame, name: str, allow_empty: bool = False) -> Floats:
    """A column as finite numbers. True and false are 1 and 0. An empty cell, if allowed, is NaN."""
    numbers = numbers_in(frame, name)
    faulty = ~np.isfinite(numbers)
    if allow_empty and faulty.any():
        faulty &= ~empty_cells(frame, name)
    if faulty.any():
        mark = " with a decimal comma" if frame.attrs.get("decimal") == "," else ""
        raise cell_fault(frame, name, faulty, f"is not a finite number{mark}")
    return numbers


def as_categories(
    frame: pd.DataFrame, name: str, known: Sequence[str] | None = None
) -> "pd.Categorical[str]":
    """A column as texts, numbers included. With `known` ones, any other is a fault."""
    refuse_empty(frame, name)
    codes, cells = pd.factorize(frame[name])
    texts = list(map(_text, cells))
    names = pd.Index(dict.fromkeys(texts) if known is None else known)
    codes = names.get_indexer(pd.Index(texts))[codes]
    if codes[row := int(codes.argmin())] < 0:
        advice = suggest(str(frame[name].iloc[row]), names)
        raise DataError(f"{cell_fault(frame, name, row, 'is not a known category')} {advice}")
    return pd.Categorical.from_codes(codes, names)


def empty_cells(frame: pd.DataFrame, name: str) -> NDArray[np.bool_]:
    """Where a cell is empty, or holds a mark such as n/a."""
    if frame[name].dtype.kind in "biufmM":
        return frame[name].isna().to_numpy()
    codes, cells = pd.factorize(frame[name])  # an empty cell has the code -1
    return np.array([*map(_is_empty, cells.tolist()), True])[codes]


def refuse_empty(frame: pd.DataFrame, name: str) -> None:
    if (missing := empty_cells(frame, name)).any():
        raise cell_fault(frame, name, missing, "marks a missing value")


def numbers_in(frame: pd.DataFrame, name: str) -> Floats:
    """NaN for each cell that is no number."""
    cells = frame[name]
    if cells.dtype.kind in "biuf":
        return cells.to_numpy(np.float64, na_value=np.nan)
    decimal = frame.attrs.get("decimal", ".")
    codes, distinct = pd.factorize(cells)
    return np.array([*(_number(cell, decimal) for cell in distinct), math.nan])[codes]


def _number(cell: object, decimal: str) -> float:
    """Python's own reading, since that of `pandas.to_numeric` may be off in the last digit."""
    if isinstance(cell, str):
        if cell.lower() in _TRUTHS:
            return _TRUTHS[cell.lower()]
        if "_" in cell or (decimal == "," and "." in cell):
            return math.nan
        cell = cell.replace(decimal, ".").replace("\N{MINUS SIGN}", "-")
    try:
        return float(cell) if isinstance(cell, str | Real | Decimal | np.bool_) else math.nan
    except (ValueError, OverflowError):
        return math.nan


def _source(frame: pd.DataFrame) -> str:
    return str(frame.attrs.get("source", "The table"))


def listed_rows(frame: pd.DataFrame, where: NDArray[np.bool_]) -> str:
    """Such as "rows 3, 5 and 9"."""
    *first, last = map(str, frame.index[where][:_LISTED_ROWS])
    if (more := int(where.sum()) - _LISTED_ROWS) > 0:
        first, last = [*first, last], f"{more:,} more"
    return f"rows {', '.join(first)} and {last}" if first else f"row {last}"


def cell_fault(
    frame: pd.DataFrame, name: str, where: int | NDArray[np.bool_], complaint: str
) -> DataError:
    """Quotes the first faulty cell, and lists the others."""
    others = np.arange(len(frame)) == where if isinstance(where, int) else where.copy()
    others[row := int(others.argmax())] = False
    cell = frame[name].iloc[row]
    found = "is empty" if pd.isna(cell) is True else f"holds '{cell}', which {complaint}"
    also = f" See also {listed_rows(frame, others)}." if others.any() else ""
    return DataError(
        f"{_source(frame)}, row {frame.index[row]}: the column '{name}' {found}.{also}"
    )


class DataFaults:
    """Keeps the `DataError` of each `with` block, so that all can be reported at once."""

    def __init__(self) -> None:
        self._messages: dict[str, None] = {}

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: object) -> bool:
        if isinstance(error, DataError):
            self._messages[str(error)] = None
        return isinstance(error, DataError)

    def raise_any(self) -> None:
        if self._messages:
            raise DataError("\n".join(self._messages))
