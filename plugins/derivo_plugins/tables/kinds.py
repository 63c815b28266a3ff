"""Tells what a column holds."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from derivo import DataError
from derivo_plugins.tables import dates
from derivo_plugins.tables.columns import empty_cells, numbers_in
from derivo_plugins.tables.encodings import (
    CategoryColumn,
    DateColumn,
    Encoding,
    NumberColumn,
    TimeColumn,
    category_counts,
)

_FEW = 12  # different values, that may be levels such as "36 months"
_BAND = re.compile(r"[<>≤≥]=? ?-?\d.*|\d[\d.]* ?(\+|(-|\N{EN DASH}|to) ?\d.*|(or )?more)")
_AMOUNT = re.compile(r"(\W*?)[-+]?\d(?:[\d.,' ]*\d)?(?:[eE][-+]?\d+)? ?([^\d\s]*)")
_ID = re.compile(r"(?i:(.*[\W_])?id|id[\W_].*)|.*[a-z](Id|ID)")
_COUNTER = re.compile(
    r"(.*[\W_])?(no|nr|key)\.?|unnamed: \d+|\.\.\.1|#|(level_0|index|idx|row|obs|observation|case|"
    r"record|sample|serial|patient|subject|participant|respondent)[\W_]?(num|number|names?)?|"
    r"(row|user|customer|passenger|patient|subject|[ups])id",
    re.IGNORECASE,
)


def encoding_for(frame: pd.DataFrame, name: str, kept: bool = False) -> Encoding | str:
    """One that has yet to learn, or else why the column is no input. A `kept` one always is."""
    cells = frame[name]
    if (empty := empty_cells(frame, name)).all():
        return "it is empty"
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return CategoryColumn(name, rest="")
    if not kept and (whole := _identifiers(frame, name, empty)) is not None:
        counts = whole.is_monotonic_increasing or whole.max() - whole.min() < 2 * len(whole)
        if whole.is_unique and (counts or _ID.fullmatch(name)):
            return "it numbers the rows (or say --keep)"
        if _ID.fullmatch(name):
            return _labels(frame, name, kept)
    if dates.holds_dates(frame, name):
        return DateColumn(name, 0.0)
    if dates.holds_times(frame, name):
        return TimeColumn(name, 0.0)
    return (
        NumberColumn(name, 0.0) if _are_numbers(frame, name, empty) else _labels(frame, name, kept)
    )


def holds_numbers(frame: pd.DataFrame, name: str) -> bool:
    """Whether a column is meant as numbers rather than labels, though some cells may be faulty."""
    return _are_numbers(frame, name, empty_cells(frame, name))


def check_spellings(name: str, labels: Iterable[Any]) -> None:
    """Words that differ only in letter case are more likely a slip than two things."""
    spellings: dict[str, str] = {}
    for label in sorted(map(str, labels)):
        if len(label) > 1 and (other := spellings.setdefault(label.casefold(), label)) != label:
            raise DataError(f"'{name}' has both '{other}' and '{label}'. Spell it one way.")


def _identifiers(
    frame: pd.DataFrame, name: str, empty: NDArray[np.bool_]
) -> "pd.Series[float] | None":
    """The whole numbers of a column whose name suggests that they are no amounts."""
    if not (_ID.fullmatch(name) or _COUNTER.fullmatch(name)) or frame[name].dtype.kind == "b":
        return None
    numbers = pd.Series(numbers_in(frame, name)[~empty])
    return numbers if (numbers % 1 == 0).all() else None


def _are_numbers(frame: pd.DataFrame, name: str, empty: Any) -> bool:
    if frame[name].dtype.kind in "biufm":
        return True
    cells = (filled := frame[[name]][~empty])[name]
    is_number = ~np.isnan(numbers_in(filled, name))
    if is_number.all():
        return True
    words, distinct = category_counts(cells[~is_number].to_numpy(object)), cells.nunique()
    if distinct <= _FEW and words.min() > 1 and all(map(_BAND.fullmatch, words.index)):
        return False  # 0, 1, 2, 3+
    if sum(word[0].isalpha() for word in words.index) > max(2 * _FEW, distinct / 10):
        return False  # names or codes, of which some have only digits
    if is_number.mean() >= 0.5 or len(words) <= distinct / 2:
        return True
    # Amounts that share a unit, or have separators between their thousands.
    amounts = [match for match in map(_AMOUNT.fullmatch, words.index[:1000]) if match]
    units = {match.groups() for match in amounts}
    are_levels = distinct <= _FEW and any(re.search(r"\w", unit) for _, unit in units)
    return len(amounts) * 2 > min(len(words), 1000) and len(units) <= 2 and not are_levels


def _labels(frame: pd.DataFrame, name: str, kept: bool) -> Encoding | str:
    counts = category_counts(frame[name].to_numpy(object)).drop("", errors="ignore")
    if len(counts) > max(2, counts.sum() / 2) and not kept:
        return f"it holds names or free text, with {len(counts):,} different values"
    check_spellings(name, counts.index)
    return CategoryColumn(name, rest="")
