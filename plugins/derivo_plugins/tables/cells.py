"""How cells become inputs, where a fit, a prediction and an exported model must agree.

An exported model carries the source of these functions, so they may use only NumPy, the standard
library and one another.
"""

import contextlib
import datetime
import unicodedata
from typing import Any

import numpy as np


def _is_empty(cell: Any) -> Any:
    marks = ("", "na", "n/a", "#n/a", "nan", "null", "?", "#error", "<na>", "nat")
    return cell is None or str(cell).strip().lower() in marks


def _text(cell: Any) -> Any:
    if not isinstance(cell, str) and _is_empty(cell):
        return ""
    text = " ".join(unicodedata.normalize("NFC", str(cell)).split())
    return text[:-2] if text.endswith(".0") and text[:-2].lstrip("-").isdigit() else text


def _category(cell: Any, known: Any) -> Any:
    """The known category that a cell means, or None."""
    text, alike = _text(cell), []
    if isinstance(cell, str):
        if cell in known:
            return cell
    elif not text:  # pandas reads the words NA and None as empty
        alike = [each for each in known if each == "None" or _is_empty(each)]
        return "" if "" in known else alike[0] if len(alike) == 1 else None
    else:  # a number has lost its spelling
        for each in known:
            with contextlib.suppress(ValueError):
                alike += [each] * (float(each) == float(text))
        if len(alike) > 1:
            raise ValueError(f"The number {cell} may mean any of {alike}. Give the column as text.")
    alike = alike or [each for each in known if each == text]
    alike = alike or [each for each in known if each.casefold() == text.casefold()]
    return alike[0] if len(alike) == 1 else None


def _indicator(cells: Any, category: Any, known: Any, rest: Any) -> Any:
    cells = list(cells)  # each NaN is then one object, by which it can be looked up
    meant = {cell: _category(cell, known) for cell in set(cells)}
    if rest is None and (unknown := [cell for cell in meant if meant[cell] is None]):
        raise ValueError(f"{unknown[0]!r} is not one of the categories {known}")
    meant = {cell: rest if each is None else each for cell, each in meant.items()}
    return np.array([meant[cell] == category for cell in cells], np.float64)


def _numbers(cells: Any) -> Any:
    with contextlib.suppress(TypeError, ValueError):
        return np.asarray(cells, np.float64)
    words = {"true": 1, "false": 0}
    numbers = (np.nan if _is_empty(each) else words.get(str(each).lower(), each) for each in cells)
    return np.fromiter(map(float, numbers), np.float64)


def _days(cells: Any, formats: Any, year: Any) -> Any:
    """Since the start of a year. A time of day belongs to the first day of 1900."""

    def moment(text: Any) -> Any:
        for spelling in formats:
            with contextlib.suppress(ValueError):
                return datetime.datetime.strptime(text, spelling)
        return datetime.datetime.fromisoformat(text)

    def days(found: Any) -> Any:
        start = datetime.datetime(year, 1, 1, tzinfo=found.tzinfo and datetime.UTC)
        return (found - start) // datetime.timedelta(microseconds=1) / 86400e6

    return np.array([np.nan if _is_empty(each) else days(moment(_text(each))) for each in cells])


def _part(values: Any, part: Any, fill: Any, origin: Any) -> Any:
    """One input from a column of numbers, or of days since 1970, with NaN for an empty cell."""
    empty = np.isnan(values)
    if part == "empty":
        return 1.0 * empty
    values = np.where(empty, fill, values) if empty.any() else values
    days = {"years": 365.2425, "year": 365.2425, "week": 7, "days": 1, "day": 1, "hours": 1 / 24}
    if part.endswith(("sin", "cos")):
        period, wave = part.split()
        return getattr(np, wave)(2 * np.pi * (values / days[period] % 1))
    if part == "weekend":
        return 1.0 * ((values + 3) % 7 >= 5)
    return (values - origin) / days[part] if part else values
