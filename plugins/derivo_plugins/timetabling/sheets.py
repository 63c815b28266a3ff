"""A table that an office brings, with its columns found by what they hold."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from derivo import DataError

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")

NOUNS = {
    "student": "student|candidate|pupil|learner|person|matric(ulation)?|registration|roll|sid",
    "exam": "exam(ination)?|course|module|paper|subject|unit|class|crn",
    "slot": "(time)?slot|period|session|sitting",
    "rule": "rule|constraint",
    "other": "other(exam)?|exam2|secondexam|with|value|when|target",
    "date": "(exam)?date|day|from",
    "until": "until|to|(end|last)date",
    "start": "start(time)?|time|begin",
    "end": "end(time)?|finish",
    "minutes": "min(ute)?|(exam)?(duration|length)(in)?(min(ute)?)?",
    "room": "room|venue|hall|location",
    "seats": "seat|(exam|seating)?capacity|place|size",
    "penalty": "penalty|cost",
    "shared": "shared",
    "exclusive": "exclusive",
}
_SUFFIXES = ("id|code|no|nr|num|number|ref|", "name|title")  # codes tell more apart than names


@contextmanager
def at(place: str) -> Iterator[None]:
    try:
        yield
    except DataError as error:
        raise DataError(f"{place}: {error}") from None


def whole_number(text: str) -> int:
    if not (match := re.fullmatch(r"([0-9]{1,9}|[1-9][0-9]{0,2}[, ][0-9]{3})([.,]0)?", text)):
        raise DataError(f"'{text[:40]}' is not a whole number from 0 to a billion.")
    return int(re.sub("[, ]", "", match[1]))


def plain(header: str) -> str:
    return re.sub(r"[\W_]", "", header.lower())


def fitting(role: str, headers: list[str]) -> list[str]:
    for suffixes in _SUFFIXES:
        fits = re.compile(f"({NOUNS[role]})s?({suffixes})").fullmatch
        if found := [each for each in headers if fits(plain(each))]:
            return found
    return []


class Sheet:
    """Every cell is text, and rows go by their numbers in the file."""

    def __init__(
        self, path: str | os.PathLike[str], sheet: str | None = None, *expected: str
    ) -> None:
        from derivo_plugins.tables import read_table

        self.path = Path(path)
        self.table = read_table(self.path, as_text=True, expected=expected, sheet=sheet)
        self.free = list(map(str, self.table.columns))
        """The headers that have no role yet."""

    def take(self, header: str, filled: bool = False) -> "pd.Series[str]":
        if header in self.free:
            self.free.remove(header)
        column = self.table[header].astype(object).fillna("").str.normalize("NFC")
        column = column.str.strip().str.replace(r"[^\S\n]+", " ", regex=True)
        if filled and (empty := column == "").any():
            raise DataError(f"{self.place(empty.idxmax())}: the column '{header}' is empty.")
        return column

    def header(self, role: str, cure: str = ".") -> str | None:
        if len(found := fitting(role, self.free)) > 1:
            raise DataError(
                f"{self.path}: each of the columns {found} could hold the {role}. "
                f"Rename all but one{cure}"
            )
        return found[0] if found else None

    def optional(self, role: str) -> "pd.Series[str] | None":
        header = self.header(role)
        return None if header is None else self.take(header)

    def required(self, role: str, filled: bool = True) -> "pd.Series[str]":
        if (header := self.header(role)) is None:
            raise self.lacks(role)
        return self.take(header, filled)

    def lacks(self, role: str, cure: str = ".") -> DataError:
        return DataError(
            f"{self.path}: cannot tell which column holds the {role} among "
            f"{list(self.table.columns)}. Head it '{role}'{cure}"
        )

    def place(self, row: object) -> str:
        return f"{self.path}, row {row}"

    def values(self, column: "pd.Series[str] | None", read: Callable[[str], T]) -> list[T]:
        """What `read` makes of each cell. A missing column reads as empty cells."""
        if column is None:
            return [read("")] * len(self.table)
        known = {}
        for row, cell in column.drop_duplicates().items():
            with at(f"{self.place(row)}, column '{column.name}'"):
                known[cell] = read(cell)
        return [known[cell] for cell in column]

    def moments(self, dates: "pd.Series[str]", times: "pd.Series[str] | None") -> "pd.Series[Any]":
        """NaT for an empty date. Without times, the dates may hold them."""
        from derivo_plugins.tables import as_dates

        with at(str(self.path)):
            days = as_dates(dates.mask(dates == "").to_frame(), str(dates.name))
        return days if times is None else days.dt.normalize() + self.times(times)

    def times(self, times: "pd.Series[str]") -> "pd.Series[Any]":
        from derivo_plugins.tables import as_times

        with at(str(self.path)):
            return as_times(times.mask(times == "").to_frame(), str(times.name))
