"""Reads and writes timetables, and reads pins and bars. Slots are numbered from 0 in all."""

import csv
import io
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from derivo import DataError
from derivo_plugins.timetabling.instance import Instance
from derivo_plugins.timetabling.reading import lines_of
from derivo_plugins.timetabling.sheets import Sheet, at
from derivo_plugins.timetabling.timetable import UNPLACED, Timetable

_FORMULA_STARTS = tuple("=+-@\t\r")
_PINS, _BARS = ("pin", "pinned"), ("bar", "barred")


def _slot(text: str, instance: Instance) -> int:
    if not (match := re.fullmatch(r"(-?[0-9]{1,9})([.,]0)?", text)):
        raise DataError(f"the slot '{text[:40]}' is not a whole number.")
    return instance.checked_slot(int(match[1]))


def _entries(path: Path) -> Iterator[tuple[str, str, str]]:
    """The place, the exam and the slot of each entry."""
    if path.suffix.lower() == ".sol":
        for place, words in lines_of(path):
            if len(words) < 2:
                raise DataError(f"{place}: expected an exam and its slot.")
            yield place, " ".join(words[:-1]), words[-1]
        return
    sheet = Sheet(path)
    exams, slots = sheet.required("exam"), sheet.required("slot", filled=False)
    for row, exam, slot in zip(exams.index, exams, slots, strict=True):
        yield f"{path}, row {row}", exam, slot


def read_timetable(path: str | os.PathLike[str], instance: Instance) -> Timetable:
    """`exam slot` lines from a `.sol` file, or else a table with those two columns.

    An exam is unplaced if it is missing, or its slot is empty or -1.
    """
    given: dict[int, int] = {}
    for place, exam, text in _entries(Path(path)):
        with at(place):
            slot = UNPLACED if text in ("", str(UNPLACED)) else _slot(text, instance)
            if given.setdefault(instance.number_of(exam), slot) != slot:
                raise DataError(f"the exam '{exam}' has another slot further up.")
    return Timetable(instance, [given.get(exam, UNPLACED) for exam in range(instance.exams)])


def read_rules(path: Path, instance: Instance) -> Instance:
    """The instance under a table of exam, rule (pin or bar) and slot."""
    columns = list(map(Sheet(path).required, ("exam", "rule", "slot")))
    pinned, barred = defaultdict(list), defaultdict(list)
    for row, exam, rule, slot in zip(columns[0].index, *columns, strict=True):
        with at(f"{path}, row {row}"):
            if rule.lower() not in _PINS + _BARS:
                raise DataError(f"the rule '{rule}' is neither pin nor bar.")
            name, number = instance.names[instance.number_of(exam)], _slot(slot, instance)
            if rule.lower() in _PINS:
                pinned[name].append(number)
            else:
                barred[name].append(number)
    return instance.with_rules(pinned, barred)


def as_csv(timetable: Timetable) -> str:
    """By slot, unplaced exams first. A name that a spreadsheet would run gets a ' before it."""
    instance, text = timetable.instance, io.StringIO()
    text.write("exam,slot,students\n")
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    for exam in np.argsort(timetable.slots, kind="stable"):
        name, slot = instance.names[exam], int(timetable.slots[exam])
        safe = "'" + name if name.startswith(_FORMULA_STARTS) else name
        writer.writerow([safe, "" if slot == UNPLACED else slot, int(instance.sizes[exam])])
    return text.getvalue()


def write_timetable(timetable: Timetable, path: str | os.PathLike[str]) -> None:
    """`exam slot` lines to a `.sol` file, or else CSV."""
    path = Path(path)
    if path.suffix.lower() == ".sol":
        text = "".join(f"{exam} {slot}\n" for exam, slot in timetable.by_name().items())
    else:
        text = as_csv(timetable)
        text = text if text.isascii() else "\ufeff" + text  # or Excel assumes a local encoding
    write_text(path, text)


def write_text(path: Path, text: str) -> None:
    """A file that is there already stays whole if writing fails."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_text(text, encoding="utf-8")
        draft.replace(path)
    except OSError as error:
        raise DataError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        draft.unlink(missing_ok=True)
