"""The tables that an office hands out, as CSV or a workbook."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, time
from functools import cache
from itertools import chain, islice
from pathlib import Path
from string import ascii_uppercase
from types import MappingProxyType
from typing import Any, TypeAlias

import numpy as np

from derivo.files import write_atomically
from derivo_plugins.timetabling.timetable import UNPLACED, Timetable

Table: TypeAlias = Iterable[Sequence[Any]]
"""Rows, of which the first is the header."""

Seats: TypeAlias = Mapping[int, Mapping[str, str]]
"""By exam, the room that each student was given."""

NO_SEATS: Seats = MappingProxyType({})
STUDENTS_SHEET = "Students"
SHEET_ROWS = 1_000_000
_FORMULA_STARTS = tuple("=+-@\t\r")


def _header(timetable: Timetable) -> list[str]:
    instance = timetable.instance
    when = ["date", "start", "end"] if instance.calendar else ["slot"]
    return ["exam", *["title"] * bool(instance.titles), *when, *["room"] * bool(instance.rooms)]


def _shares(timetable: Timetable) -> Iterator[tuple[int, list[Any], int]]:
    """By slot, for each exam and room: the exam, the cells under `_header`, and the students."""
    instance = timetable.instance
    for exam in np.argsort(timetable.slots, kind="stable").tolist():
        slot = int(timetable.slots[exam])
        when: list[Any] = [""] * (3 if instance.calendar else 1) if slot == UNPLACED else [slot]
        if instance.calendar and slot != UNPLACED:
            sitting = instance.calendar.sittings[slot]
            end = sitting.end_of(instance.durations[exam])
            when = [sitting.start.date(), sitting.start.time(), end.time()]
        names = instance.names[exam], *instance.titles[exam : exam + 1]
        for room, students in timetable.rooms_of(exam) or [("", int(instance.sizes[exam]))]:
            yield exam, [*names, *when, *[room] * bool(instance.rooms)], students


def exam_rows(timetable: Timetable) -> Table:
    yield [*_header(timetable), "students"]
    yield from ([*cells, students] for _, cells, students in _shares(timetable))


def room_rows(timetable: Timetable) -> Table:
    """For invigilators: each room's exams in order."""
    header, *rows = ([room, *cells, count] for *cells, room, count in exam_rows(timetable))
    places = {room.name: place for place, room in enumerate(timetable.instance.rooms)}
    yield header
    yield from sorted(rows, key=lambda row: places.get(row[0], len(places)))


def _by_room(timetable: Timetable, exam: int, earlier: Mapping[str, str]) -> list[int]:
    """The exam's students in the order of its rooms. Those with no earlier one go by their IDs."""
    instance = timetable.instance
    students, shares = instance.students_of(exam).tolist(), dict(timetable.rooms_of(exam))
    if not earlier:
        return list(students)
    rooms: dict[str, list[int]] = {room: [] for room in shares}
    others: list[int] = []
    for student in students:
        room = earlier.get(str(instance.student_names[student]), "")
        if room in rooms and len(rooms[room]) < shares[room]:
            rooms[room].append(student)
        else:
            others.append(student)
    waiting = iter(others)
    filled = ([*own, *islice(waiting, shares[room] - len(own))] for room, own in rooms.items())
    return [*chain.from_iterable(filled), *waiting]


def reseated(timetable: Timetable, seats: Seats) -> Iterator[tuple[str, str, str, str]]:
    """The exam, the student and the two rooms, for each student who cannot keep a seat."""
    instance = timetable.instance
    for exam, earlier in seats.items():
        rooms = chain.from_iterable([room] * count for room, count in timetable.rooms_of(exam))
        for student, room in zip(_by_room(timetable, exam, earlier), rooms, strict=False):
            if (old := earlier.get(name := str(instance.student_names[student]), room)) != room:
                yield instance.names[exam], name, old, room


def student_rows(timetable: Timetable, seats: Seats = NO_SEATS) -> Table:
    """Each student's exams in order."""
    instance = timetable.instance
    own: list[list[list[Any]]] = [[] for _ in range(instance.students)]
    waiting = [iter(_by_room(timetable, at, seats.get(at, {}))) for at in range(instance.exams)]
    for exam, cells, count in _shares(timetable):
        for student in islice(waiting[exam], count):
            own[student].append(cells)
    yield ["student", *_header(timetable)]
    for name, exams in zip(instance.student_names, own, strict=True):
        yield from ([str(name), *cells] for cells in exams)


def hardships(timetable: Timetable) -> dict[str, int]:
    """How many students have each, once or more."""
    calendar, slots = timetable.instance.calendar, np.arange(timetable.instance.slots)
    sat = timetable.attendance(slots)
    present = sat.sign()
    follows = present[1:].multiply(present[:-1]).tocsr()

    def students(cells: Any) -> int:
        return len(np.unique(cells.nonzero()[1]))

    counts = {"a clash": students(sat > 1)}
    if calendar is None:
        return counts | {"two exams in a row": students(follows)}
    daily, same_day = timetable.attendance(calendar.days), np.diff(calendar.days) == 0
    nights = np.diff([sitting.start.toordinal() for sitting in calendar.sittings]) == 1
    return counts | {
        "two exams in a row": students(follows[same_day]),
        "two or more exams in a day": students(daily > 1),
        "three or more exams in a day": students(daily > 2),
        "a day's last sitting and the next day's first": students(follows[nights]),
    }


def summary_rows(timetable: Timetable) -> Table:
    yield ["what", "count"]
    yield ["Exams", timetable.instance.exams]
    yield ["Students", timetable.instance.students]
    yield from ([f"Students with {what}", count] for what, count in hardships(timetable).items())
    yield ["Penalty", timetable.penalty]
    for name, part in timetable.parts.items():
        yield [f"Penalty for {name.replace('_', ' ')}", part]


def as_csv(table: Table) -> str:
    """Text that a spreadsheet would run gets a ' before it."""

    def written(cell: Any) -> Any:
        if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS):
            return "'" + cell
        return f"{cell:%H:%M}" if isinstance(cell, time) else cell

    text, rows = io.StringIO(), iter(table)
    text.write(",".join(next(rows)) + "\n")
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerows(map(written, row) for row in rows)
    return text.getvalue()


def write_tables(path: Path, **tables: Table) -> None:
    """Each as a sheet of an `.xlsx` file, or else the first as CSV."""
    if path.suffix.lower() == ".xlsx":
        write_atomically(path, _as_workbook(tables))
    else:
        text = as_csv(next(iter(tables.values())))
        write_atomically(path, text if text.isascii() else "\ufeff" + text)  # or Excel guesses


def _as_workbook(tables: dict[str, Table]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    @cache  # styling a cell takes longer than writing it
    def dated(sheet: Any, value: date | time) -> Any:
        cell = WriteOnlyCell(sheet, value)
        cell.number_format = "hh:mm" if isinstance(value, time) else "ddd yyyy-mm-dd"
        return cell

    def written(sheet: Any, value: Any) -> Any:
        if not isinstance(value, str):
            return dated(sheet, value) if isinstance(value, date | time) else value
        if not (text := ILLEGAL_CHARACTERS_RE.sub(" ", value)).startswith(("=", "#")):
            return text
        cell = WriteOnlyCell(sheet, text)
        cell.data_type = "s"  # neither a formula nor an error
        return cell

    book, content = Workbook(write_only=True), io.BytesIO()
    for name, table in tables.items():
        rows = iter(table)
        header, first = next(rows), list(islice(rows, 100))
        while True:
            sheet = book.create_sheet(name)  # a name that is taken gets a number
            sheet.freeze_panes = "A2"
            for letter, cells in zip(
                ascii_uppercase, zip(header, *first, strict=True), strict=False
            ):
                width = min(max(len(str(cell)) for cell in cells) + 6, 60)
                sheet.column_dimensions[letter].width = width
            for row in chain([header], first, islice(rows, SHEET_ROWS)):
                sheet.append([written(sheet, value) for value in row])
            if not (first := list(islice(rows, 100))):
                break
    book.save(content)
    return content.getvalue()
