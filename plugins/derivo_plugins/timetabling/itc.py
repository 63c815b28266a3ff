"""The files of the examination track of ITC 2007 (McCollum et al., 2007)."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from derivo import DataError, SettingError
from derivo.files import write_atomically
from derivo_plugins.timetabling.facilities import Calendar, Room, Sitting, Weights
from derivo_plugins.timetabling.instance import UNLIMITED, Instance
from derivo_plugins.timetabling.rules import ExamRule, RuleKind
from derivo_plugins.timetabling.sheets import MAX_SHORT_BYTES, MAX_SHORT_ROWS, located, whole_number
from derivo_plugins.timetabling.text_files import lines_of
from derivo_plugins.timetabling.timetable import UNPLACED, Timetable

_COUNTED = ("Exams", "Periods", "Rooms")
_SECTIONS = (*_COUNTED, "PeriodHardConstraints", "RoomHardConstraints", "InstitutionalWeightings")
_RULES: dict[str, RuleKind] = {
    "AFTER": "before",
    "EXAM_COINCIDENCE": "together",
    "EXCLUSION": "apart",
    "ROOM_EXCLUSIVE": "alone",
}
_WEIGHTS = {
    "TWOINAROW": ["two_in_a_row"],
    "TWOINADAY": ["two_in_a_day"],
    "PERIODSPREAD": ["spread_slots"],
    "NONMIXEDDURATIONS": ["mixed_durations"],
    "FRONTLOAD": ["large_exams", "late_slots", "front_load"],
}
_TIME = "%d:%m:%Y, %H:%M:%S"

_Lines = list[tuple[str, list[str]]]


def _fields(path: Path) -> Iterator[tuple[str, list[str]]]:
    for count, (place, words) in enumerate(lines_of(path, MAX_SHORT_BYTES)):
        if count == MAX_SHORT_ROWS:
            raise DataError(f"{path} has more than the limit of {MAX_SHORT_ROWS:,} lines.")
        yield place, " ".join(words).replace(",", " ").split() or [""]


def _sections(path: Path) -> list[_Lines]:
    sections: dict[str, _Lines] = {name.lower(): [] for name in _SECTIONS}
    lines, counts = None, {}
    for place, fields in _fields(path):
        if header := re.fullmatch(r"\[(\w+)(?::(\d{1,9}))?\]", "".join(fields).lower()):
            lines, counts[header[1]] = sections.get(header[1]), header[2]
        if lines is None:
            raise DataError(f"{place}: expected one of the sections {', '.join(_SECTIONS)}.")
        if not header:
            lines.append((place, fields))
    for name in _SECTIONS:
        found, stated = len(sections[name.lower()]), counts.get(name.lower())
        if name.lower() not in counts or (name in _COUNTED and not found):
            raise DataError(f"{path} has no {name}. Is the file cut short?")
        if stated and int(stated) != found:
            raise DataError(f"{path} announces {stated} {name}, but has {found}.")
    return list(sections.values())


def _numbers(place: str, fields: list[str], count: int) -> list[int]:
    with located(place):
        if len(fields) != count:
            raise DataError(f"expected {count} numbers, not {len(fields)}.")
        return list(map(whole_number, fields))


def _sitting(place: str, fields: list[str]) -> Sitting:
    try:
        start = datetime.strptime(", ".join(fields[:2]), _TIME)
    except ValueError:
        raise DataError(
            f"{place}: expected a date and time such as 15:04:2005, 09:30:00."
        ) from None
    minutes, penalty = _numbers(place, fields[2:], 2)
    with located(place):
        return Sitting(start, minutes, penalty)


def _rules(lines: _Lines, instance: Instance) -> Iterator[ExamRule]:
    for place, fields in lines:
        if len(fields) < 2 or (kind := _RULES.get(fields[1].upper())) is None:
            raise DataError(f"{place}: expected one of the constraints {', '.join(_RULES)}.")
        exams = _numbers(place, [fields[0], *fields[2:]], 1 if kind == "alone" else 2)
        if max(exams) >= instance.exams:
            raise DataError(f"{place}: there is no exam {max(exams)}.")
        if kind == "together" and instance.shared[exams[0], exams[1]]:
            continue  # the competition ignores it
        first, *others = exams[::-1] if kind == "before" else exams
        yield ExamRule(kind, (first,), tuple(others), f"{' '.join(fields)} ({place})")


def _weights(lines: _Lines) -> Weights:
    weights = dict.fromkeys(attrs.fields_dict(Weights), 0) | {"spread": 1}
    for place, (key, *fields) in lines:
        if (names := _WEIGHTS.get(key.upper())) is None:
            raise DataError(f"{place}: expected one of the weightings {', '.join(_WEIGHTS)}.")
        weights.update(zip(names, _numbers(place, fields, len(names)), strict=True))
    return Weights(**weights)


def read_itc(path: Path) -> Instance:
    exams, periods, rooms, period_rules, room_rules, weights = _sections(path)
    durations = [_numbers(place, fields[:1], 1)[0] for place, fields in exams]
    enrolled = [(student, exam) for exam, (_, row) in enumerate(exams) for student in row[1:]]
    students, numbers = np.unique([student for student, _ in enrolled], return_inverse=True)
    names = list(map(str, range(len(exams))))
    instance = Instance.numbered(numbers, [e for _, e in enrolled], names, len(periods), path.name)
    return attrs.evolve(
        instance,
        student_names=students.tolist(),
        durations=np.array(durations),
        calendar=Calendar(_sitting(*line) for line in periods),
        most_rooms=1,
        rules=tuple(_rules(period_rules + room_rules, instance)),
        weights=_weights(weights),
    ).with_rooms(_room(number, *line) for number, line in enumerate(rooms))


def _room(number: int, place: str, fields: list[str]) -> Room:
    seats, penalty = _numbers(place, fields, 2)
    with located(place):
        return Room(str(number), seats, penalty)


def write_itc(instance: Instance, path: str | Path) -> None:
    """As an `.exam` file. It refuses an instance that the format cannot express."""
    weights, calendar = instance.weights, instance.calendar
    beyond = {
        "a missing calendar or missing rooms": not (calendar and instance.rooms),
        "exams that may be split": instance.most_rooms > 1,
        "exclusive or closed rooms": any(room.exclusive or room.closed for room in instance.rooms),
        "pins or bars": any(rule.kind not in _RULES.values() for rule in instance.rules),
        "a limit on seats": (instance.seats < UNLIMITED).any(),
        "these weights": weights.three_in_a_day
        or (weights.spread, weights.day_off) != (1, 0)
        or None in (weights.large_exams, weights.late_slots),
    }
    if calendar is None or any(beyond.values()):
        raise SettingError(f"An .exam file cannot hold {', '.join(filter(beyond.get, beyond))}.")
    ties = [(b, "AFTER", a) for a, b in instance.linked("before")]
    for key in ("EXAM_COINCIDENCE", "EXCLUSION"):
        ties += [(a, key, b) for a, b in instance.linked(_RULES[key])]
    sections: tuple[list[Any], ...] = (
        [(minutes, *instance.students_of(exam)) for exam, minutes in enumerate(instance.durations)],
        [(f"{each.start:{_TIME}}", each.minutes, each.penalty) for each in calendar.sittings],
        [(room.seats, room.penalty) for room in instance.rooms],
        ties,
        [(exam, "ROOM_EXCLUSIVE") for exam in np.flatnonzero(instance.alone)],
        [(key, *(getattr(weights, name) for name in names)) for key, names in _WEIGHTS.items()],
    )
    lines = []
    for name, rows in zip(_SECTIONS, sections, strict=True):
        lines.append(f"[{name}:{len(rows)}]" if name in _COUNTED else f"[{name}]")
        lines += [", ".join(map(str, row)) for row in rows]
    write_atomically(path, "\n".join(lines) + "\n")


def read_sln(path: Path, instance: Instance) -> Timetable:
    """A period and a room for each exam in order, or -1 for both."""
    if len(lines := list(_fields(path))) != instance.exams:
        raise DataError(f"{path} has {len(lines)} lines for {instance.exams} exams.")
    slots, seating = np.full(instance.exams, UNPLACED), []
    for exam, (place, fields) in enumerate(lines):
        if fields != [str(UNPLACED)] * 2:
            slot, room = _numbers(place, fields, 2)
            with located(place):
                slots[exam] = instance.checked_slot(slot)
                if room >= len(instance.rooms):
                    raise DataError(f"there is no room {room}.")
            seating.append((exam, room, instance.sizes[exam]))
    return Timetable(instance, slots, seating)


def as_sln(timetable: Timetable) -> str:
    rooms = dict(timetable.seating[:, :2].tolist())
    return "".join(
        f"{slot}, {rooms.get(exam, UNPLACED)}\n" for exam, slot in enumerate(timetable.slots)
    )
