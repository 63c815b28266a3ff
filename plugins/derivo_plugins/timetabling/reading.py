"""Reads enrolments: Toronto and ITC 2007 files, and tables."""

import os
import re
from collections import Counter
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from derivo import DataError, SettingError
from derivo.native import Indices
from derivo_plugins.timetabling.instance import Instance
from derivo_plugins.timetabling.itc import read_itc
from derivo_plugins.timetabling.office import with_durations
from derivo_plugins.timetabling.sheets import Sheet
from derivo_plugins.timetabling.text_files import lines_of

PAIRED_LINES = 20
"""So many lines of two numbers, and no others, are unlikely to be a line for each student."""
_NUMBER = re.compile(r"[0-9]{1,18}")


def read_instance(
    path: str | os.PathLike[str],
    slots: int | None = None,
    student_column: str | None = None,
    exam_column: str | None = None,
    sheet: str | None = None,
    durations: bool = False,
) -> Instance:
    """An `.exam` file, a `.stu` file, checked against a `.crs` file beside it, or else a table.

    With `durations`, a table's column of minutes is read, if it has one.
    """
    path = Path(path)
    if path.suffix.lower() == ".exam":
        instance = read_itc(path)
        if slots not in (None, instance.slots):
            raise SettingError(f"slots is {slots}, but {path} has {instance.slots} periods.")
        return instance
    if path.suffix.lower() == ".crs":
        raise DataError(f"{path} lists only the exams. Give the .stu file that goes with it.")
    if slots is None:
        raise SettingError(f"slots is missing. {path} does not say how many there are.")
    if path.suffix.lower() == ".stu":
        return _read_toronto(path, slots)
    from derivo_plugins.timetabling.enrolments import find_enrolments

    named = [name for name in (student_column, exam_column) if name and "+" not in name]
    table = Sheet(path, sheet, "enrolments", *named)
    minutes = table.optional("minutes") if durations else None
    students, exams, columns = find_enrolments(table, student_column, exam_column)
    (student_numbers, student_names), (exam_numbers, names) = map(_numbered, (students, exams))
    instance = Instance.numbered(student_numbers, exam_numbers, names, slots, path.name)
    if minutes is not None:
        if not exams.index.is_unique:
            raise DataError(
                f"{path}: a row has several exams but one '{minutes.name}'. Remove that column, "
                "and give the durations with --exams."
            )
        instance = with_durations(instance, table, exams, minutes[exams.index])
        columns += f", durations from '{minutes.name}'"
    return attrs.evolve(instance, student_names=student_names, columns=columns)


def _numbered(names: Any) -> tuple[Indices, list[str]]:
    """Each name's number, and the first spelling of each number."""
    numbers = names.str.casefold().factorize(sort=True)[0]
    return numbers, names.groupby(numbers).first().tolist()


def _numbers(place: str, words: list[str]) -> list[int]:
    for word in words:
        if not _NUMBER.fullmatch(word):
            raise DataError(
                f"{place}: '{word[:40]}' is not a whole number. "
                "A Toronto file holds only numbers, with blanks between them."
            )
    return list(map(int, words))


def courses_beside(path: Path) -> Path | None:
    """The `.crs` file that goes with a `.stu` file."""
    courses = path.with_suffix(".CRS" if path.suffix.isupper() else ".crs")
    return courses if path.suffix.lower() == ".stu" and courses.is_file() else None


def _read_toronto(path: Path, slots: int) -> Instance:
    lines = list(lines_of(path))
    if lines and all(len(words) == 2 and not _NUMBER.fullmatch(words[0]) for _, words in lines):
        instance = Instance.of([(words[0], words[1]) for _, words in lines], slots, path.name)
        return attrs.evolve(instance, columns="a student and an exam from each line")
    courses = courses_beside(path)
    if not courses and len(lines) >= PAIRED_LINES and all(len(words) == 2 for _, words in lines):
        firsts, seconds = map(set, zip(*(words for _, words in lines), strict=True))
        if len(firsts) > len(seconds):
            raise DataError(
                f"{path}: is each line a student and an exam, or a student's two exams? If the "
                "first, head the lines 'student exam' and name the file .txt. If the second, put a "
                ".crs file beside it."
            )
    listed = _read_courses(courses) if courses else {}
    names = {number: name for number, (_, name, _) in listed.items()}
    loads, exams = [], []
    for place, words in lines:
        numbers = _numbers(place, words)
        for number, word in zip(numbers, words, strict=True):
            if courses and number not in listed:
                raise DataError(f"{place}: the exam {word} is not in {courses}.")
            names.setdefault(number, word)
        loads.append(len(numbers))
        exams += numbers
    order, students = sorted(names), np.repeat(np.arange(len(loads)), loads)
    instance = Instance.numbered(
        students, np.searchsorted(order, exams), [names[each] for each in order], slots, path.name
    )
    mentions, sizes = Counter(exams), dict(zip(order, instance.sizes.tolist(), strict=True))
    for number, (place, name, stated) in listed.items():
        if not sizes[number] <= stated <= mentions[number]:
            raise DataError(
                f"{place}: the exam {name} has {stated} students, but {sizes[number]} in "
                f"{path.name}. Correct one of the files, or remove {courses}."
            )
    return instance


def _read_courses(path: Path) -> dict[int, tuple[str, str, int]]:
    """For each exam's number: the place of its line, its spelling and its students."""
    listed = {}
    for place, words in lines_of(path):
        if len(words) != 2:
            raise DataError(f"{place}: expected an exam and its number of students.")
        number, students = _numbers(place, words)
        if number in listed:
            raise DataError(f"{place}: the exam {words[0]} is listed twice.")
        listed[number] = (place, words[0], students)
    return listed
