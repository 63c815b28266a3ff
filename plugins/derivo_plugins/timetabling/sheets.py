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
    "other": "other(exam|course|module|paper)?|exam2|secondexam|with|value|when|target",
    "date": "(exam|start|first|from)?date|(date)?from",
    "until": "(date)?(until|to)|(end|last|to|until)date",
    "start": "start(time)?|time|begin|ampm|(part|time)ofday",
    "end": "end(time)?|finish",
    "minutes": "min(ute)?|(exam)?(duration|length)(in)?(min(ute)?|hour|hr|h)?",
    "room": "room|venue|hall|location",
    "seats": "seat|(exam|seating)?capacity|place|size",
    "penalty": "penalty|cost",
    "shared": "shared",
    "exclusive": "exclusive",
    "closed": "(dates?|days?)?(closed|unavailable|notavailable)(on|dates?)?",
    "available": "(dates?|days?)?(available|availability|open)(on|dates?)?",
}
_SECOND_BEST = {"date": "day"}
_TITLES = {
    "enrolments": "(student )?(enrol+ments?|registrations?|entries)",
    "calendar": "(exam )?(calendar|sessions|sittings|slots|periods)",
    "rooms": "(exam )?(rooms|venues)",
    "exams": "exams|modules|durations",
    "rules": "rules|constraints",
    "timetable": "timetable",
}
"""What the sheets of one workbook are called."""
_WORKBOOKS = (".xlsx", ".xlsm")
_REMARK = re.compile("note|comment|remark|reason|description|updated|added|created|requested")
WHEN = re.compile(
    r"\d([/.-])\d\d?\1\d\d|\d [a-z]{3,9} \d{4}"
    r"|^(\d\d?:\d\d|[ap]m|morning|afternoon|evening|\w{3,6}day)$",
    re.IGNORECASE,
)
YES, NO = {"x", "1", "y", "yes", "true", "✓", "✔"}, {"0", "n", "no", "false", "-"}
MAX_SHORT_BYTES, MAX_SHORT_ROWS = 20_000_000, 500_000
HOURS = re.compile(
    r"(?<![\d:.])(?P<start>\d\d?(?:[:.h]\d\d){0,2}\s?(?P<half>[ap]m)|\d\d?(?:[:.h]\d\d){1,2})\s?"
    r"(?:z|\+[\d:]+|(?:[-\N{EN DASH}]|to)\s?(?P<end>\d\d?(?:[:.h]\d\d)?(?(half)\s?(?:[ap]m)?)))$",
    re.IGNORECASE,
)
"""A time with an end, as in 9:00-12:00, or with a zone. An office means the time as it stands."""
_SUFFIXES = ("id|code|no|nr|num|number|ref|", "name|title")  # codes tell more apart than names


@contextmanager
def located(place: str) -> Iterator[None]:
    try:
        yield
    except DataError as error:
        raise DataError(f"{place}: {error}") from None


def whole_number(text: str) -> int:
    """From 1200, 1200.0, 1,200, 1 200, 1.200 or 1.2e3. But 1.000 could be two numbers."""
    if re.fullmatch(r"[1-9]\d{0,2}([, ']|\.(?!000))\d{3}([.,]00?)?", text):
        return int(re.sub(r"[.,]00?$|\D", "", text))
    if re.fullmatch(r"\d{1,9}([.,]00?|([.,]\d{1,15})?[eE]\+?\d\d?)?", text):
        number = float(text.replace(",", "."))
        if number.is_integer() and number < 1e9:
            return int(number)
    raise DataError(f"'{text[:40]}' is not a whole number from 0 to a billion.")


def plain(header: str) -> str:
    return re.sub(r"[\W_]", "", header.lower())


def fitting(role: str, headers: list[str]) -> list[str]:
    for suffixes in _SUFFIXES:
        fits = re.compile(f"({NOUNS[role]})s?({suffixes})").fullmatch
        if found := [each for each in headers if fits(plain(each))]:
            return found
    return [each for each in headers if plain(each) == _SECOND_BEST.get(role)]


def titles_in(path: Path) -> list[str]:
    """Of a workbook's visible sheets."""
    if path.suffix.lower() not in _WORKBOOKS:  # and pandas is slow to import
        return []
    from derivo_plugins.tables import sheet_titles

    return sheet_titles(path)


def usual_title(kind: str, titles: list[str]) -> str | None:
    found = [each for each in titles if re.fullmatch(_TITLES[kind], each.strip(), re.IGNORECASE)]
    return found[0] if len(found) == 1 else None


class Sheet:
    """Every cell is text, and rows go by their numbers in the file."""

    def __init__(
        self, path: str | os.PathLike[str], sheet: str | None, kind: str, *expected: str
    ) -> None:
        from derivo_plugins.tables import read_table

        self.path, option = Path(path), "sheet" if kind == "enrolments" else f"{kind}_sheet"
        sheet = sheet or usual_title(kind, titles_in(self.path))
        self.table = read_table(self.path, True, expected, sheet, option=option)
        self.free = list(map(str, self.table.columns))
        """The headers that have no role yet."""

    @staticmethod
    def short(
        path: str | os.PathLike[str], sheet: str | None, kind: str, most_rows: int = MAX_SHORT_ROWS
    ) -> "Sheet":
        """Any table but the enrolments. A workbook may hold those too, and so be large."""
        is_text = (path := Path(path)).is_file() and path.suffix.lower() not in _WORKBOOKS
        if is_text and path.stat().st_size > MAX_SHORT_BYTES:
            raise DataError(f"{path} is larger than the limit of {MAX_SHORT_BYTES:,} bytes.")
        short = Sheet(path, sheet, kind)
        if (rows := len(short.table)) > most_rows:
            raise DataError(f"{path} has {rows:,} rows. The limit is {most_rows:,}.")
        return short

    @property
    def ignored(self) -> list[str]:
        """The headers that have no role, but something under them."""
        return [header for header in self.free if self.table[header].notna().any()]

    def account(self) -> str:
        """Which columns were read."""
        read = ", ".join(repr(each) for each in self.table.columns if each not in self.free)
        ignored = ", ".join(map(repr, self.ignored))
        return f"{self.path}: read {read}{ignored and '; ignored '}{ignored}."

    def refuse_ignored_dates(self, *roles: str) -> None:
        """To pass over them would be to break a rule unseen."""
        for header in self.ignored:
            cells = self.table[header].dropna().astype(str)
            if not _REMARK.search(plain(header)) and cells.map(WHEN.search).notna().mean() > 0.5:
                raise DataError(
                    f"{self.path}: what does the column '{header}' say? Head it "
                    f"{' or '.join(map(repr, roles))}, or 'note' to have it ignored."
                )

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
            with located(f"{self.place(row)}, column '{column.name}'"):
                known[cell] = read(cell)
        return [known[cell] for cell in column]

    def moments(self, dates: "pd.Series[str]", times: "pd.Series[str] | None") -> "pd.Series[Any]":
        """NaT for an empty date. Without times, the dates may hold them."""
        from derivo_plugins.tables import as_dates

        days = as_dates(self._local(dates), str(dates.name))
        return days if times is None else days.dt.normalize() + self.times(times)

    def times(self, times: "pd.Series[str]") -> "pd.Series[Any]":
        from derivo_plugins.tables import as_times

        return as_times(self._local(times), str(times.name))

    def _local(self, moments: "pd.Series[str]") -> "pd.DataFrame":
        local = moments.map(lambda text: HOURS.sub(r"\g<start>", text))
        frame = local.mask(local == "").to_frame()
        frame.attrs["source"] = str(self.path)  # for messages
        return frame
