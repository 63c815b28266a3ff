"""Reads and writes timetables. Slots are numbered from 0 in all."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from derivo import DataError, SettingError
from derivo.files import write_atomically
from derivo_plugins.timetabling import itc, publishing
from derivo_plugins.timetabling.instance import Instance
from derivo_plugins.timetabling.sheets import Sheet, located, whole_number
from derivo_plugins.timetabling.text_files import lines_of
from derivo_plugins.timetabling.timetable import UNPLACED, Place, Timetable


class Published(NamedTuple):
    timetable: Timetable
    """Without the exams, sittings and rooms that the instance no longer has."""
    places: dict[str, Place]
    """Of every exam that the file places."""
    seats: publishing.Seats = publishing.NO_SEATS
    ends: tuple[tuple[str, str, str], ...] = ()
    """Each exam that now lasts longer or shorter, with its old end and its new one."""
    additions: Sequence[str] = ()
    """The headers of the columns that derivo would not write."""


class _Booking(NamedTuple):
    line: str
    exam: str
    when: str
    """As `Instance.when` gives it, or empty."""
    room: str = ""
    students: str = ""


def _slot(text: str) -> str:
    return "" if text in ("", str(UNPLACED)) else f"slot {whole_number(text)}"


def _lines(path: Path) -> Iterator[_Booking]:
    for line, words in lines_of(path):
        with located(line):
            if len(words) < 2:
                raise DataError("expected an exam and its slot.")
            booking = _Booking(line, " ".join(words[:-1]), _slot(words[-1]))
        yield booking


def _rows(sheet: Sheet, instance: Instance, keep_rooms: bool) -> list[_Booking]:
    path = sheet.path
    if keep_rooms and sheet.header("room") and not instance.rooms:
        raise SettingError(f"{path} has rooms, which would be lost without --rooms.")
    columns = [list(map(sheet.place, sheet.table.index)), list(sheet.required("exam"))]
    if instance.calendar and sheet.header("date"):
        moments = sheet.moments(sheet.required("date", False), sheet.optional("start"))
        columns.append(list(moments.dt.strftime("%Y-%m-%d %H:%M").fillna("")))
    elif sheet.header("date") and not sheet.header("slot"):
        raise SettingError(f"{path} has dates, so it needs its --calendar.")
    else:
        columns.append(sheet.values(sheet.required("slot", False), _slot))
    for role in ("room", "student") if instance.rooms else ():
        columns.append(sheet.values(sheet.optional(role), str))
    return list(map(_Booking, *columns))


def _new_ends(
    sheet: Sheet, instance: Instance, bookings: list[_Booking]
) -> Iterator[tuple[str, str, str]]:
    if not (instance.calendar and sheet.header("end")):
        return
    sittings = {str(each): each for each in instance.calendar.sittings}
    for booking, end in zip(bookings, sheet.times(sheet.required("end", False)), strict=True):
        exam, sitting = instance.find(booking.exam), sittings.get(booking.when)
        if exam is not None and sitting and end == end:  # an empty one is NaT
            old = sitting.start.replace(hour=0, minute=0) + end
            new = sitting.end_of(instance.durations[exam])
            # Without its duration, it could be moved to a sitting that is too short.
            if sitting.start < old < new and not instance.durations[exam]:
                raise SettingError(
                    f"In {sheet.path}, exams end before their sittings do. Give their durations "
                    "with --exams."
                )
            if old.time() != new.time():
                yield instance.names[exam], f"{old:%H:%M}", f"{new:%H:%M}"


def _seats_in(path: Path, instance: Instance, exams: list[int]) -> publishing.Seats:
    """From the workbook's sheet of students, if it still has one."""
    if not exams or path.suffix.lower() != ".xlsx":
        return {}
    try:
        sheet = Sheet(path, publishing.STUDENTS_SHEET, "timetable")
        columns = [sheet.required(role, False) for role in ("exam", "student", "room")]
    except DataError:
        return {}
    seats: dict[int | None, dict[str, str]] = {exam: {} for exam in exams}
    for name, student, room in zip(*columns, strict=True):
        seats.get(instance.find(name), {})[student] = room
    return {exam: seats[exam] for exam in exams}


def _without_leavers(
    instance: Instance, seating: dict[int, dict[int, int]], seats: publishing.Seats
) -> None:
    """They give up their own seats, so that nobody else need change rooms."""
    for exam, rooms in seats.items():
        staying = {str(instance.student_names[each]) for each in instance.students_of(exam)}
        freed = Counter(room for student, room in rooms.items() if student not in staying)
        for room, count in seating[exam].items():
            seating[exam][room] = max(count - freed[instance.rooms[room].name], 0)


def read_timetable(path: str | os.PathLike[str], instance: Instance) -> Timetable:
    """From a `.sol` or `.sln` file, or a table of exam, slot (or date and start) and room.

    An exam is unplaced if it is missing, or its slot is empty or -1.
    """
    return read_published(path, instance, strict=True).timetable


def read_published(
    path: str | os.PathLike[str], instance: Instance, strict: bool = False
) -> Published:
    """As `read_timetable`, but exams, sittings and rooms may have gone since it was written."""
    if (path := Path(path)).suffix.lower() == ".sln":
        timetable = itc.read_sln(path, instance)
        return Published(timetable, timetable.places())
    numbers = {key: n for n in range(instance.slots) for key in (f"slot {n}", instance.when(n))}
    rooms = {room.name.casefold(): number for number, room in enumerate(instance.rooms)}
    slots, places = np.full(instance.exams, UNPLACED), dict[str, Place]()
    seating: dict[int, dict[int, int]] = defaultdict(dict)
    sheet = None if path.suffix.lower() == ".sol" else Sheet.short(path, None, "timetable")
    bookings = _rows(sheet, instance, not strict) if sheet else _lines(path)
    for line, name, when, room_name, students in bookings:
        with located(line):
            exam = instance.number_of(name) if strict else instance.find(name)
            slot = numbers.get(when, UNPLACED)
            room = rooms.get(
                room_name.removeprefix("'").casefold(), rooms.get(room_name.casefold())
            )
            if strict and when and slot == UNPLACED:
                span = " to ".join(instance.when(n) for n in (0, instance.slots - 1))
                raise DataError(f"there is no {when}: slots go from {span.replace('slot ', '')}.")
            if strict and room_name and room is None:
                raise DataError(f"there is no room '{room_name}'.")
            name = name if exam is None else instance.names[exam]
            when = when if slot == UNPLACED else instance.when(slot)
            if (earlier := places.get(name, Place(when))).when != when:
                raise DataError(f"the exam '{name}' has another slot further up.")
            room_name = room_name if room is None else instance.rooms[room].name
            places[name] = Place(when, tuple(sorted({*earlier.rooms, room_name} - {""})))
            if exam is not None:
                slots[exam] = slot
                if room is not None:
                    seating[exam][room] = whole_number(students or "0")
    placed = {name: place for name, place in places.items() if place.when}
    seats = _seats_in(path, instance, [at for at in seating if len(seating[at]) > 1 or not strict])
    _without_leavers(instance, seating, seats)
    rows = [row for row in _seated(instance, slots, seating) if row[2] or strict]
    ends = tuple(dict.fromkeys(_new_ends(sheet, instance, list(bookings)))) if sheet else ()
    headers = sheet.ignored if sheet else ()
    additions = [each for each in headers if each not in ("title", "end", "students")]
    return Published(Timetable(instance, slots, rows), placed, seats, ends, additions)


def _seated(
    instance: Instance, slots: np.ndarray, seating: dict[int, dict[int, int]]
) -> list[tuple[int, int, int]]:
    """Enrolments may have changed, or the file give no numbers. Then the students who are not
    accounted for take the spare seats of the exam's rooms, and any others crowd its last room.
    """
    taken = Counter[tuple[int, int]]()
    for exam, shares in seating.items():
        left = instance.sizes[exam]
        for room, students in shares.items():
            shares[room] = min(students, left)
            left -= shares[room]
            taken[slots[exam], room] += shares[room]
    for exam, shares in sorted(seating.items(), key=lambda item: len(item[1])):
        left = instance.sizes[exam] - sum(shares.values())
        for place, room in enumerate(shares, 1):
            spare = max(instance.rooms[room].seats - taken[slots[exam], room], 0)
            added = left if place == len(shares) else min(left, spare)
            shares[room], left = shares[room] + added, left - added
            taken[slots[exam], room] += added
    return [(exam, *share) for exam, shares in seating.items() for share in shares.items()]


def check_format(path: Path, instance: Instance) -> None:
    if path.suffix.lower() == ".sol" and instance.rooms:
        raise SettingError(f"{path} could not hold the rooms. Name a .csv or .xlsx file.")
    if path.suffix.lower() == ".sln" and (instance.most_rooms > 1 or not instance.rooms):
        raise SettingError(f"{path}: an .sln file goes only with an .exam file.")


def write_timetable(
    timetable: Timetable,
    path: str | os.PathLike[str],
    seats: publishing.Seats = publishing.NO_SEATS,
    **sheets: publishing.Table,
) -> None:
    """As `.sol`, `.sln`, `.xlsx` with any further sheets, or else CSV. Students keep their
    `seats` of a `Published` timetable where they can.
    """
    check_format(path := Path(path), timetable.instance)
    if path.suffix.lower() == ".sol":
        lines = (f"{exam} {slot}\n" for exam, slot in timetable.by_name().items())
        write_atomically(path, "".join(lines))
    elif path.suffix.lower() == ".sln":
        write_atomically(path, itc.as_sln(timetable))
    else:
        publishing.write_tables(
            path,
            Timetable=publishing.exam_rows(timetable),
            **{publishing.STUDENTS_SHEET: publishing.student_rows(timetable, seats)},
            Summary=publishing.summary_rows(timetable),
            **({"By room": publishing.room_rows(timetable)} if timetable.instance.rooms else {}),
            **sheets,
        )
