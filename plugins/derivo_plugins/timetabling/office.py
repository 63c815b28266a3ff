"""Reads an office's tables of sittings, rooms and durations."""

import re
from itertools import pairwise
from typing import Any

import attrs
import numpy as np

from derivo import DataError
from derivo_plugins.timetabling.facilities import Calendar, Room, Sitting, checked_penalty
from derivo_plugins.timetabling.instance import Instance
from derivo_plugins.timetabling.sheets import HOURS, NO, NOUNS, YES, Sheet, plain, whole_number

DAY_MINUTES = 24 * 60
_TOTAL = re.compile(r"(grand |sub-? ?)?(totals?|sum)( seats| capacity)?:?", re.IGNORECASE)
"""A row that adds up the others is no room."""
_TITLE = re.compile(f"({NOUNS['exam']})?(title|name)")
_ANSWERS = dict.fromkeys(YES, True) | dict.fromkeys(NO, False)
MAX_CLOSURES = 50_000
MAX_GAP_DAYS = 300


def _minutes_in(table: Sheet, column: Any) -> list[int]:
    unit = "h" if re.search(r"hour|hrs?\b|\bh\b", column.name.lower()) else ""
    return table.values(column, lambda text: _minutes(re.sub(r"^[\d.,]+$", rf"\g<0>{unit}", text)))


def _minutes(text: str) -> int:
    """From 90, 90 min, 1:30, 1h30 or 1.5 hours."""
    text = text.lower().replace(" ", "")
    if match := re.fullmatch(r"(\d\d?)(?:[:h]|hrs?|hours?)(\d\d?)(:00|m|mins?|minutes)?", text):
        minutes = 60 * int(match[1]) + int(match[2])
    elif match := re.fullmatch(r"(\d\d?([.,]\d+)?)(h|hrs?|hours?)", text):
        if (match[2] or "")[1:] in ("15", "30", "45"):
            raise DataError(
                f"in '{match[1]}', are {match[2][1:]} minutes meant? Write it as in 1:30."
            )
        minutes = round(60 * float(match[1].replace(",", ".")))
    else:
        minutes = whole_number(re.sub("(m|mins?|minutes)$", "", text))
    if not 5 <= minutes <= DAY_MINUTES:
        raise DataError(f"{minutes} minutes is not from 5 to {DAY_MINUTES}. Write hours as in 2h.")
    return minutes


def _penalty(text: str) -> int:
    return checked_penalty(whole_number(text or "0"))


def _answer(text: str) -> bool | None:
    if text and text.lower() not in _ANSWERS:
        raise DataError(f"'{text[:40]}' is neither yes nor no.")
    return _ANSWERS.get(text.lower())


def read_calendar(table: Sheet) -> Calendar:
    """A row for each sitting: date, start, minutes (or end), and perhaps penalty."""
    dates, times = table.required("date", filled=False), table.required("start")
    dates = dates.mask(dates == "").ffill()  # a day's sittings may share a merged cell
    if dates.isna().any():
        raise DataError(f"{table.place(dates.index[0])}: the column '{dates.name}' is empty.")
    starts, spans = table.moments(dates, times), times.str.extract(HOURS)["end"]
    if table.header("minutes") is None and (table.header("end") or spans.notna().all()):
        last = table.required("end") if table.header("end") else spans.rename(str(times.name))
        ends = starts.dt.normalize() + table.times(last)
        if (early := ends <= starts).any():
            raise DataError(f"{table.place(early.idxmax())}: the sitting ends before it starts.")
        minutes = ((ends - starts).dt.total_seconds() // 60).astype(int).tolist()
    else:
        minutes = _minutes_in(table, table.required("minutes"))
    penalties = table.values(table.optional("penalty"), _penalty)
    sittings = map(Sitting, (start.to_pydatetime() for start in starts), minutes, penalties)
    rows = sorted(zip(sittings, starts.index, strict=True), key=lambda pair: pair[0].start)
    for (earlier, row), (later, next_row) in pairwise(rows):
        if later.start < earlier.end:
            raise DataError(
                f"{table.path}, rows {row} and {next_row}: the sittings of {earlier} and {later} "
                "overlap, so a student could be due at both. Shorten or remove one."
            )
        if (days := (later.start - earlier.start).days) > MAX_GAP_DAYS:
            raise DataError(
                f"{table.path}, rows {row} and {next_row}: no sitting lies in the {days} days from "
                f"{earlier} to {later}. Is a year mistyped? The limit is {MAX_GAP_DAYS} days."
            )
    return Calendar(sitting for sitting, _ in rows)


def read_rooms(table: Sheet, instance: Instance) -> Instance:
    """The instance with a table of room and seats, and perhaps penalty, shared and closed."""
    names = table.required("room")
    if (again := names.str.casefold().duplicated()).any():
        raise DataError(f"{table.place(again.idxmax())}: '{names[again].iloc[0]}' is listed twice.")
    seats = table.values(table.required("seats"), whole_number)
    penalties = table.values(table.optional("penalty"), _penalty)
    shared, exclusive = (table.values(table.optional(r), _answer) for r in ("shared", "exclusive"))
    single = (one is False or bool(other) for one, other in zip(shared, exclusive, strict=True))
    rooms = map(Room, names, seats, penalties, single, _closures(table, instance))
    table.refuse_ignored_dates("closed", "available")
    return instance.with_rooms(
        room for room in rooms if room.seats and not _TOTAL.fullmatch(room.name)
    )


def _closures(table: Sheet, instance: Instance) -> list[list[int]]:
    """For each row, the slots that its cell under closed names, or that under available leaves."""
    from derivo_plugins.timetabling.periods import slots_in  # pandas is slow to import

    closed = np.zeros((len(table.table), instance.slots), bool)
    for role in ("closed", "available"):
        if (cells := table.optional(role)) is None:
            continue
        words = cells.str.lower()
        # With a calendar, 0 and 1 are a spreadsheet's no and yes. Without, they are slots.
        answered = words.isin(_ANSWERS) & (~words.isin(("0", "1")) | bool(instance.calendar))
        periods = cells[~answered].str.split("[;\n]").explode().str.strip()
        if len(periods := periods[periods != ""]) > MAX_CLOSURES:
            raise DataError(f"{table.path} names over {MAX_CLOSURES:,} periods under {role}.")
        named = np.zeros_like(closed)
        named[answered & words.isin(YES)] = True
        spans = slots_in(table, periods, instance, "part" if role == "closed" else "whole")
        for row, span in zip(cells.index.get_indexer(periods.index), spans, strict=True):
            named[row, span.start : span.stop] = True
        closed |= named if role == "closed" else ~named & (cells != "").to_numpy()[:, None]
    return [np.flatnonzero(row).tolist() for row in closed]


def read_exams(table: Sheet, instance: Instance) -> Instance:
    """The instance with a table of exam, minutes and perhaps title. Exams that nobody sits are
    passed over.
    """
    exams = table.required("exam")
    instance = with_durations(instance, table, exams, table.required("minutes", False))
    if header := next((each for each in table.free if _TITLE.fullmatch(plain(each))), None):
        titles = dict(zip(map(instance.find, exams), table.take(header), strict=True))
        return attrs.evolve(instance, titles=tuple(map(titles.__getitem__, range(instance.exams))))
    return instance


def with_durations(instance: Instance, table: Sheet, exams: Any, lengths: Any) -> Instance:
    durations, lengths = np.zeros(instance.exams, np.int64), lengths[lengths != ""]
    given = zip(lengths.index, exams[lengths.index], _minutes_in(table, lengths), strict=True)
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
