"""Dates and times in their usual spellings. pandas reads them; this module tells it the format."""

import re
from collections.abc import Sequence
from itertools import chain, islice
from typing import Any

import pandas as pd

from derivo_plugins.tables.cells import _is_empty
from derivo_plugins.tables.columns import cell_fault, empty_cells

MAX_SPELLINGS = 50
"""In one column."""

_MONTHS = "january february march april may june july august september october november december"
_DAYS = "monday tuesday wednesday thursday friday saturday sunday"
_NAMES = {
    **{name[:3]: "%b" for name in _MONTHS.split()},
    **{name[:3]: "%a" for name in _DAYS.split()},
    **dict.fromkeys(_MONTHS.split(), "%B"),
    **dict.fromkeys(_DAYS.split(), "%A"),
    **{word: word for word in ("st", "nd", "rd", "th", "of", "at", "t")},
}
_CLOCK = re.compile(
    r"\d\d?(?=[:h]\d\d|\s?[ap]m$)(?P<minutes>[:h]\d\d)?(?P<seconds>:\d\d)?(?P<fraction>\.\d+)?"
    r"(?P<half>\s?[ap]m)?(?P<zone>\s?(z|[-+]\d\d:?\d\d))?(?P<utc>\s(utc|gmt))?$",
    re.IGNORECASE,
)
# A date without its names: Y is a year in full, n one or two digits, N two, and b a month's name.
_ORDERS = {
    r"Y([-/. ])n\1n": ["%Y %m %d"],
    r"n([-/. ])n\1Y|n\. n\. Y": ["%d %m %Y", "%m %d %Y"],
    r"n([-/.])n\1N": ["%d %m %y", "%m %d %y"],
    r"Y[-/]N": ["%Y %m"],
    r"n[-/]Y": ["%m %Y"],
    r"(n\W*b|b\W*n)\W*Y": ["%d %Y"],
    r"(n\W*b\W*|b\W*n\W+)N": ["%d %y"],
    r"Y\W*b\W*n": ["%Y %d"],
    r"b\W*Y|Y\W*b": ["%Y"],
    r"C": ["%Y%m%d"],
}


def holds_dates(frame: pd.DataFrame, name: str) -> bool:
    """Whether a column is meant as dates, though some cells may be faulty."""
    cells = frame[name]
    if cells.dtype.kind == "M" or isinstance(cells.dtype, pd.PeriodDtype):
        return True
    if cells.dtype.kind in "biuf":  # 20240131
        if not 19000101 <= cells.astype(float).min() <= cells.astype(float).max() <= 20991231:
            return False
        return bool(_parsed(_texts(cells.dropna()), "%Y%m%d").notna().all())
    texts = _first_texts(frame, name)
    read = (
        any(_parsed(pd.Series([text]), f).notna().all() for f in _formats(text)) for text in texts
    )
    return sum(read) * 2 > len(texts)


def holds_times(frame: pd.DataFrame, name: str) -> bool:
    """Whether a column is meant as times of day, though some cells may be faulty."""
    if frame[name].dtype.kind != "O":
        return False
    texts = _first_texts(frame, name)
    return sum(_CLOCK.match(text) is not None for text in texts) * 2 > len(texts)


def as_dates(frame: pd.DataFrame, name: str, known: Sequence[str] = ()) -> "pd.Series[Any]":
    """A column as timestamps, with NaT for an empty cell. Those with a zone become UTC.

    A day and month that could be read either way are an error, unless another cell or one of the
    `known` formats of `strptime` settles their order. `attrs["formats"]` lists the formats found.
    """
    cells = frame[name]
    if cells.dtype.kind == "M":
        return pd.to_datetime(cells, utc=True).dt.tz_localize(None).dt.as_unit("us")
    texts = _texts(cells).mask(empty_cells(frame, name)).reset_index(drop=True)
    left = texts.dropna()
    blank = pd.Series(pd.NaT, texts.index, "datetime64[us]")
    readings, formats = [blank, blank.copy()], [list[str](), list[str]()]  # day first, month first
    while len(left):
        options = _formats(left.iloc[0]) if len(formats[0]) < MAX_SPELLINGS else []
        parsed = [_parsed(left, each) for each in options]
        if not any(pd.notna(each.iloc[0]) for each in parsed):
            raise cell_fault(frame, name, int(left.index[0]), "is not a date such as 2024-01-31")
        for order in (0, -1):
            readings[order] = readings[order].fillna(parsed[order])
            formats[order].append(options[order])
        left = left[parsed[0].isna() & parsed[-1].isna()]
    order = _order(frame, name, readings, [set(each) - set(known) for each in formats])
    dates = readings[order].set_axis(frame.index)
    is_settled = not readings[0].equals(readings[1])
    dates.attrs["formats"] = formats[order] if is_settled else [*dict.fromkeys(chain(*formats))]
    return dates


def as_times(frame: pd.DataFrame, name: str) -> "pd.Series[Any]":
    """A column of times of day, as the time since midnight. An empty cell gives NaT."""
    codes, texts = pd.factorize(_texts(frame[name]).mask(empty_cells(frame, name)))
    typed = (
        pd.Series(texts, dtype=object).str.lower().str.replace(r"([ap])\.m\.?$", r"\1m", regex=True)
    )
    typed = typed.str.replace(r"^(\d\d?(?=\.)|\d\d)\.?(\d\d)(?=\s?([ap]m)?$)", r"\1:\2", regex=True)
    formats = [clock and _clock_format(clock) for clock in map(_CLOCK.match, typed)]
    times = pd.Series(pd.NaT, typed.index, "datetime64[us]")
    for each in filter(None, dict.fromkeys(formats)):
        times = times.fillna(_parsed(typed, each))
    if times.isna().any():
        row = int((codes == times.isna().argmax()).argmax())
        raise cell_fault(frame, name, row, "is not a time of day such as 14:30")
    since_midnight: pd.Series[Any] = (
        (times - times.dt.normalize()).reindex(codes).set_axis(frame.index)
    )
    since_midnight.attrs["formats"] = list(filter(None, dict.fromkeys(formats)))
    return since_midnight


def _order(
    frame: pd.DataFrame, name: str, readings: list["pd.Series[Any]"], new: list[set[str]]
) -> int:
    """0 if the day comes first, and 1 if the month does."""
    first, second = readings
    only = [first.notna() & second.isna(), second.notna() & first.isna()]
    if only[0].any() and only[1].any():
        other = frame[name].iloc[only[0].argmax()]
        raise cell_fault(
            frame, name, int(only[1].argmax()), f"has its month first, unlike '{other}'"
        )
    if only[0].any() or only[1].any():
        return int(only[1].any())
    differ = first.notna() & (first != second)
    if differ.any() and len(new[0]) == len(new[1]):
        day, other = (each[differ].iloc[0] for each in readings)
        doubt = (
            f"may be {day.day} {day:%B} or {other.day} {other:%B}. Write it as {day:%Y-%m-%d} or "
            f"{other:%Y-%m-%d}"
        )
        raise cell_fault(frame, name, int(differ.argmax()), doubt)
    return int(len(new[1]) < len(new[0]))


def _texts(cells: "pd.Series[Any]") -> "pd.Series[str]":
    texts = cells.astype(object).map(str).astype(object).str.strip()
    return texts.str.removesuffix(".0") if cells.dtype.kind == "f" else texts


def _first_texts(frame: pd.DataFrame, name: str) -> list[str]:
    filled = (cell for cell in frame[name].dropna().array if not _is_empty(cell))
    return [str(cell).strip() for cell in islice(filled, 15)]


def _parsed(texts: "pd.Series[str]", spelling: str) -> "pd.Series[Any]":
    dates = pd.to_datetime(texts, format=spelling, errors="coerce", utc=True)
    # pandas takes the words "now" and "today" for dates under any format.
    return dates.dt.tz_localize(None).dt.as_unit("us").mask(texts.isin(("now", "today")))


def _formats(text: str) -> list[str]:
    """The ways to read a text: none, one, or with the day first and with the month first."""
    if len(text) > 60 or "%" in text:
        return []
    clock = _CLOCK.search(text)
    parts = re.findall(r"\d+|[^\W\d]+|\W", text[: clock.start()] if clock else text)
    if any(part.isalpha() and part.lower() not in _NAMES for part in parts):
        return []
    shape = re.sub(r"^\W+|\W+$", "", "".join(map(_shape, parts)))
    for pattern, orders in _ORDERS.items():
        if re.fullmatch(pattern.replace("n", "[nN]"), shape):
            ending = _clock_format(clock) if clock else ""
            return [_date_format(parts, order.split()) + ending for order in orders]
    return []


def _shape(part: str) -> str:
    if part.isdigit():
        return {1: "n", 2: "N", 4: "Y", 8: "C"}.get(len(part), "x")
    return "b" * (_NAMES[part.lower()] in ("%b", "%B")) if part.isalpha() else part


def _date_format(parts: list[str], numbers: list[str]) -> str:
    def spelt(part: str) -> str:
        named = _NAMES.get(part.lower(), "")
        return numbers.pop(0) if part.isdigit() else named if "%" in named else part

    return "".join(map(spelt, parts))


def _clock_format(clock: re.Match[str]) -> str:
    def spaced(group: str, code: str) -> str:
        return " " * clock[group][0].isspace() + code if clock[group] else ""

    hours = "%I" if clock["half"] else "%H"
    minutes = clock["minutes"][0] + "%M" if clock["minutes"] else ""
    rest = (":%S" if clock["seconds"] else "") + (".%f" if clock["fraction"] else "")
    return (
        hours + minutes + rest + spaced("half", "%p") + spaced("zone", "%z") + (clock["utc"] or "")
    )
