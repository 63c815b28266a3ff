"""Takes columns out of a table, and names the cell that is at fault."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from derivo import DataError
from derivo.errors import suggest
from derivo.native import Floats
from derivo_plugins.tables.layout import key_of

_TRUTHS = {"true": 1.0, "false": 0.0}
_MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "?", "#error"})
_LIKE_A_NUMBER = re.compile(r"\W*\d|\s*(true|false)\s*$", re.IGNORECASE)


def find_column(frame: pd.DataFrame, name: str) -> str:
    """The column with this name, or the only one that differs just in letter case or blanks."""
    if name in frame:
        return name
    alike = [own for own in frame.columns if key_of(own) == key_of(name)]
    if len(alike) != 1:
        raise DataError(f"{_source(frame)} has no column '{name}'. {suggest(name, frame.columns)}")
    return alike[0]


def as_numbers(frame: pd.DataFrame, name: str) -> Floats:
    """A column as finite numbers. True and false are 1 and 0."""
    numbers = _numbers(frame, name)
    if not (finite := np.isfinite(numbers)).all():
        mark = " with a decimal comma" if frame.attrs.get("decimal") == "," else ""
        raise cell_fault(frame, name, int(finite.argmin()), f"is not a finite number{mark}")
    return numbers


def holds_numbers(frame: pd.DataFrame, name: str) -> bool:
    """Whether a column is meant as numbers rather than labels, though some cells may be faulty."""
    cells = frame[name]
    if cells.dtype.kind in "iuf":
        return True
    texts = cells.dropna().astype(str)
    return bool(texts.str.fullmatch(r"\W*\d[\d\W]*([eE][-+]?\d+)?").mean() >= 0.5)


def holds_words(frame: pd.DataFrame, name: str) -> bool:
    """Whether no cell of a column even starts like a number, so that none can be a mistyped one."""
    cells = frame[name]
    if cells.dtype.kind in "biuf":
        return False
    return not any(map(_LIKE_A_NUMBER.match, map(str, cells.dropna().unique())))


def as_categories(
    frame: pd.DataFrame, name: str, known: Sequence[str] | None = None
) -> "pd.Categorical[str]":
    """A column as texts, numbers included. With `known` ones, any other is a fault."""
    _refuse_missing(frame, name)
    codes, cells = pd.factorize(frame[name])
    texts = [cell if isinstance(cell, str) else str(cell).removesuffix(".0") for cell in cells]
    names = pd.Index(dict.fromkeys(texts) if known is None else known)
    codes = names.get_indexer(pd.Index(texts))[codes]
    if codes[row := int(codes.argmin())] < 0:
        advice = suggest(str(frame[name].iloc[row]), names)
        raise DataError(f"{cell_fault(frame, name, row, 'is not a known category')} {advice}")
    return pd.Categorical.from_codes(codes, names)


def as_labels(frame: pd.DataFrame, name: str) -> NDArray[Any]:
    """A column of classes: whole numbers, other numbers, or text."""
    numbers = _numbers(frame, name)
    if holds_numbers(frame, name) and np.isfinite(numbers).all():
        whole = (numbers == np.round(numbers)).all() and np.abs(numbers).max() < 2**53
        return numbers.astype(np.int64) if whole else numbers
    _refuse_missing(frame, name)
    return frame[name].astype(str).to_numpy(object)


def empty_cells(frame: pd.DataFrame, name: str) -> NDArray[np.bool_]:
    """Where a cell is empty, or holds a mark such as n/a."""
    if frame[name].dtype.kind in "biufmM":
        return frame[name].isna().to_numpy()
    codes, cells = pd.factorize(frame[name])  # an empty cell has the code -1
    return np.array([*(str(cell).strip().lower() in _MISSING for cell in cells), True])[codes]


def _refuse_missing(frame: pd.DataFrame, name: str) -> None:
    if (missing := empty_cells(frame, name)).any():
        raise cell_fault(frame, name, int(missing.argmax()), "marks a missing value")


def _numbers(frame: pd.DataFrame, name: str) -> Floats:
    cells = frame[name]
    if cells.dtype.kind in "biuf":
        return cells.to_numpy(np.float64, na_value=np.nan)
    decimal = frame.attrs.get("decimal", ".")
    return np.fromiter((_number(cell, decimal) for cell in cells), np.float64, len(cells))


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


def cell_fault(frame: pd.DataFrame, name: str, row: int, complaint: str) -> DataError:
    cell = frame[name].iloc[row]
    found = "is empty" if pd.isna(cell) is True else f"holds '{cell}', which {complaint}"
    return DataError(f"{_source(frame)}, row {frame.index[row]}: the column '{name}' {found}.")
