"""Reads an office's tables of sittings, rooms and durations."""

import os
import re
from itertools import pairwise
from typing import Any

import attrs
import numpy as np

from derivo import DataError
from derivo_plugins.timetabling.facilities import MAX_WEIGHT, Calendar, Room, Sitting
from derivo_plugins.timetabling.instance import Instance
from derivo_plugins.timetabling.sheets import Sheet, whole_number

DAY_MINUTES = 24 * 60
_TOTAL = re.compile(r"(grand |sub-? ?)?(totals?|sum)( seats| capacity)?:?", re.IGNORECASE)
"""A row that adds up the others is no room."""
_ANSWERS = dict.fromkeys(("yes", "y", "true", "1", "x"), True)
_ANSWERS |= dict.fromkeys(("no", "n", "false", "0"), False)


def _minutes(text: str) -> int:
    """From 90, 90 min, 1:30, 1h30 or 1.5 hours."""
    text = text.lower().replace(" ", "")
    if match := re.fullmatch(r"(\d\d?)(?:[:h]|hrs?|hours?)(\d\d?)(:00|m|mins?|minutes)?", text):
        minutes = 60 * int(match[1]) + int(match[2])
    elif match := re.fullmatch(r"(\d\d?([.,]\d+)?)(h|hrs?|hours?)", text):
        minutes = round(60 * float(match[1].replace(",", ".")))
    else:
        minutes = whole_number(re.sub("(m|mins?|minutes)$", "", text))
    if not 5 <= minutes <= DAY_MINUTES:
        raise DataError(f"{minutes} minutes is not from 5 to {DAY_MINUTES}. Write hours as in 2h.")
    return minutes


def _penalty(text: str) -> int:
    if (penalty := whole_number(text or "0")) > MAX_WEIGHT:
        raise DataError(f"the limit is {MAX_WEIGHT:,}.")
    return penalty


def _answer(text: str) -> bool | None:
    if text and text.lower() not in _ANSWERS:
        raise DataError(f"'{text[:40]}' is neither yes nor no.")
    return _ANSWERS.get(text.lower())


def read_calendar(path: str | os.PathLike[str], sheet: str | None = None) -> Calendar:
    """A row for each sitting: date, start, minutes (or end), and perhaps penalty."""
    table = Sheet(path, sheet)
    starts = table.moments(table.required("date"), table.required("start"))
    if table.header("minutes") is None and table.header("end"):
        ends = starts.dt.normalize() + table.times(table.required("end"))
        if (early := ends <= starts).any():
            raise DataError(f"{table.place(early.idxmax())}: the sitting ends before it starts.")
        minutes = ((ends - starts).dt.total_seconds() // 60).astype(int).tolist()
    else:
        minutes = table.values(table.required("minutes"), _minutes)
    penalties = table.values(table.optional("penalty"), _penalty)
    sittings = map(Sitting, (start.to_pydatetime() for start in starts), minutes, penalties)
    rows = sorted(zip(sittings, starts.index, strict=True), key=lambda pair: pair[0].start)
    for (earlier, row), (later, next_row) in pairwise(rows):
        if later.start < earlier.end:
            raise DataError(
                f"{table.path}, rows {row} and {next_row}: the sittings of {earlier} and {later} "
                "overlap, so a student could be due at both. Shorten or remove one."
            )
    return Calendar(sitting for sitting, _ in rows)


def read_rooms(path: str | os.PathLike[str], sheet: str | None = None) -> list[Room]:
    """A row for each: room, seats, and perhaps penalty, and shared or exclusive (yes or no)."""
    table = Sheet(path, sheet)
    names = table.required("room")
    if (again := names.str.casefold().duplicated()).any():
        raise DataError(f"{table.place(again.idxmax())}: '{names[again].iloc[0]}' is listed twice.")
    seats = table.values(table.required("seats"), whole_number)
    penalties = table.values(table.optional("penalty"), _penalty)
    shared, exclusive = (table.values(table.optional(r), _answer) for r in ("shared", "exclusive"))
    single = (one is False or bool(other) for one, other in zip(shared, exclusive, strict=True))
    rooms = map(Room, names, seats, penalties, single)
    return [room for room in rooms if room.seats and not _TOTAL.fullmatch(room.name)]


def read_durations(
    path: str | os.PathLike[str], instance: Instance, sheet: str | None = None
) -> Instance:
    """The instance with a table of exam and minutes. Exams that nobody sits are passed over."""
    table = Sheet(path, sheet)
    return with_durations(instance, table, table.required("exam"), table.required("minutes", False))


def with_durations(instance: Instance, table: Sheet, exams: Any, lengths: Any) -> Instance:
    durations, lengths = np.zeros(instance.exams, np.int64), lengths[lengths != ""]
    given = zip(lengths.index, exams[lengths.index], table.values(lengths, _minutes), strict=True)
    for row, name, minutes in given:
        if (exam := instance.find(name)) is not None:
            if durations[exam] not in (0, minutes):
                earlier = f"lasts {durations[exam]} minutes further up"
                raise DataError(f"{table.place(row)}: the exam '{name}' {earlier}.")
            durations[exam] = minutes
    if (missing := np.flatnonzero(durations == 0)).size:
        names = ", ".join(instance.names[exam] for exam in missing[:10])
        raise DataError(f"{table.path} lacks the duration of {len(missing)} exams: {names}.")
    return attrs.evolve(instance, durations=durations)
