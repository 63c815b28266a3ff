"""Made-up universities."""

from collections import Counter
from datetime import date, timedelta
from itertools import count, cycle, islice
from typing import Any

import numpy as np

from derivo_plugins.timetabling.instance import MAX_EXAMS, MAX_SLOTS, Instance, check_count

SUBJECT_EXAMS = 12
STUDENTS_PER_EXAM = 15
ELECTIVE_SHARE = 0.15
DEMO_SLOTS = 24
MAX_STUDENTS = 1_000_000
SITTINGS = (("09:00", 180, 0), ("13:00", 180, 0), ("17:00", 120, 10))
ROOM_SEATS = (250, 180, 120, 120, 80, 60, 40, 30)


def generate_enrolments(
    exams: int, slots: int, seed: int, students: int | None = None
) -> list[tuple[int, str]]:
    """Students sit up to six exams, mostly popular ones of their own subject, and now and then one
    of any other. None sits two of one slot in a hidden timetable, so a solution exists.
    """
    check_count("exams", exams, MAX_EXAMS)
    check_count("slots", slots, MAX_SLOTS)
    students = STUDENTS_PER_EXAM * exams if students is None else students
    check_count("students", students, MAX_STUDENTS)
    rng, shape = np.random.default_rng(seed), (students, 6)
    subjects = rng.integers(-(-exams // SUBJECT_EXAMS), size=shape)
    subjects = np.where(rng.random(shape) < ELECTIVE_SHARE, subjects, subjects[:, :1])
    ranks = (SUBJECT_EXAMS * rng.random(shape) ** 2).astype(np.int64)
    chosen = (subjects * SUBJECT_EXAMS + ranks).ravel() % exams
    sitters = np.arange(1, shape[0] + 1).repeat(shape[1])
    hidden = rng.integers(slots, size=exams)
    _, kept = np.unique(sitters * slots + hidden[chosen], return_index=True)
    names = [f"S{exam // SUBJECT_EXAMS + 1}-{exam % SUBJECT_EXAMS + 101}" for exam in range(exams)]
    pairs = zip(sitters[kept].tolist(), chosen[kept].tolist(), strict=True)
    return [(student, names[exam]) for student, exam in pairs]


def generate_instance(exams: int = 120, slots: int = DEMO_SLOTS, seed: int = 0) -> Instance:
    return Instance.of(generate_enrolments(exams, slots, seed), slots, "demo")


def generate_office(enrolments: list[tuple[int, str]], slots: int) -> dict[str, list[Any]]:
    """Its tables, each with a header. The rooms will be about two-thirds full."""
    exams = sorted({exam for _, exam in enrolments})
    days = (date(2027, 5, 31) + timedelta(days) for days in count())
    sittings = ((day, *sitting) for day in days if day.weekday() < 5 for sitting in SITTINGS)
    largest, size = Counter(exam for _, exam in enrolments).most_common(1)[0]
    rooms, needed = [], max(1.5 * len(enrolments) / slots, size)
    for number, seats in enumerate(cycle(ROOM_SEATS), 1):
        rooms.append((f"Room {number}", seats, "no" if seats <= 40 else "yes"))
        if (needed := needed - seats) <= 0:
            break
    return {
        "enrolments": [("student", "exam"), *enrolments],
        "exams": [("exam", "minutes"), *zip(exams, cycle((120, 120, 180, 90)))],
        "calendar": [("date", "start", "minutes", "penalty"), *islice(sittings, slots)],
        "rooms": [("room", "seats", "shared"), *rooms],
        "rules": [("exam", "rule", "date"), (largest, "pin", "2027-05-31 to 2027-06-04")],
    }
