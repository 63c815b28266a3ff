"""Reads a table of rules: exam, rule, and the times, rooms or other exam that it is about."""

import fnmatch
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

import attrs
import pandas as pd

from derivo import DataError
from derivo.errors import suggest
from derivo_plugins.timetabling.instance import Instance
from derivo_plugins.timetabling.periods import slots_in
from derivo_plugins.timetabling.rules import ExamRule, RuleKind
from derivo_plugins.timetabling.sheets import WHEN, Sheet, located, plain

MAX_TIES = 2_000_000
"""The exams and slots that rules name, and the pairs of exams that they keep apart or in order."""
MAX_MATCHES = 50_000_000
"""Different patterns times exams."""
_WORDS = {
    "pin": "pin(ned)?|fix(ed)?|only|on|at|in(room)?|room",
    "bar": "bar(red)?|not(on|at|in(room)?)|avoid",
    "together": "together(with)?|with|same((time|slot|sitting)(as)?)?|coincide",
    "apart": "apart(from)?|notwith|differ(ent)?|notsame(time|slot|sitting)(as)?",
    "before": "before",
    "after": "after",
    "alone": "alone|exclusive|ownroom",
}
_PARTS_OF_DAY = {
    "am": (0, 12),
    "pm": (12, 24),
    "morning": (0, 12),
    "afternoon": (12, 17),
    "evening": (17, 24),
}
"""The hours between which a sitting starts."""
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

_Numbers = tuple[int, ...]


class _Row(NamedTuple):
    exam: str
    word: str
    other: str
    period: str
    start: str
    room: str


def read_rules(table: Sheet, instance: Instance) -> Instance:
    """The instance under these rules too. Several pins of one exam or pattern offer it a choice."""
    exams, words = table.required("exam"), table.required("rule")
    meanings, given = table.values(words, _meaning), _targets(table)
    rooms = _cells(table, "room") if instance.rooms or instance.calendar else [""] * len(exams)
    if instance.calendar:
        table.refuse_ignored_dates("date", "until", "start")
    known = {room.name.casefold(): number for number, room in enumerate(instance.rooms)}
    written = zip(map(_Row, exams, words, *given, rooms), meanings, strict=True)
    rows = [_sorted(row, meaning, instance, known) for row, meaning in written]
    frame = pd.DataFrame(rows, exams.index, dtype=object)
    slots_of = _slots(table, instance, frame["period"], frame["start"])
    matching = _matcher(instance, table, [*exams, *frame["other"]])
    rules, ties = defaultdict[object, list[ExamRule]](list), 0
    for number, meaning, row in zip(exams.index, meanings, rows, strict=True):
        text = f"{' '.join(filter(None, row))} ({table.path.name}, row {number})"
        with located(table.place(number)):
            slots = slots_of(number) if row.period or row.start else ()
            for kind, own, targets in _demands(
                meaning, row, slots, matching, instance.slots, known
            ):
                pairs = len(own) * len(targets or own) if kind in ("apart", "before") else 0
                if (ties := ties + (pairs or len(own) + len(targets))) > MAX_TIES:
                    raise DataError(f"the rules name over {MAX_TIES:,} exams, slots and pairs.")
                # Days offer a choice, and so do times of day, but a day and a time both hold.
                is_day = kind == "pin" and bool(row.period or _words(row.start) & {*_WEEKDAYS})
                key = kind, is_day, own if kind in ("pin", "in") else number
                rules[key].append(ExamRule(kind, own, targets, text))
    return attrs.evolve(instance, rules=(*instance.rules, *map(_any_of, rules.values())))


def _demands(
    meaning: Any,
    row: _Row,
    slots: _Numbers,
    matching: Callable[[str], _Numbers],
    count: int,
    rooms: Mapping[str, int],
) -> Iterator[tuple[RuleKind, _Numbers, _Numbers]]:
    own = matching(row.exam)
    if row.room:
        if meaning == "bar" and slots:
            raise DataError("to bar both a time and a room, give each a row of its own.")
        yield "not in" if meaning == "bar" else "in", own, _rooms(row.room, rooms)
    if meaning in ("pin", "bar"):
        if not (slots or row.room):
            raise DataError("the rule needs a slot, a date, a start or a room.")
        if slots:
            yield meaning, own, slots
    elif meaning in ("before", "after") and slots and row.period:
        barred = range(slots[0], count) if meaning == "before" else range(slots[-1] + 1)
        yield "bar", own, tuple(barred)
    elif slots or (meaning == "alone" and row.other):
        unused = " ".join(filter(None, (row.other, row.period, row.start)))
        raise DataError(f"'{unused}' means nothing beside {row.word}. Pin it in a row of its own.")
    elif meaning != "alone" and not row.other and (meaning in ("before", "after") or len(own) < 2):
        raise DataError("the rule needs another exam, in a column headed 'other'.")
    else:
        others = matching(row.other) if row.other else ()
        yield ("before", others, own) if meaning == "after" else (meaning, own, others)


def _any_of(rules: list[ExamRule]) -> ExamRule:
    targets = tuple(target for rule in rules for target in rule.targets)
    return attrs.evolve(rules[0], targets=targets, text=" or ".join(rule.text for rule in rules))


def _meaning(word: str) -> str:
    for meaning, spellings in _WORDS.items():
        if re.fullmatch(spellings, plain(word)):
            return meaning
    raise DataError(f"the rule '{word}' is not pin, bar, together, apart, before, after or alone.")


def _cells(table: Sheet, role: str) -> "pd.Series[str]":
    column = table.optional(role)
    return (
        pd.Series("", table.table.index, object) if column is None else column.astype(object).copy()
    )


def _targets(table: Sheet) -> "tuple[pd.Series[str], ...]":
    """Each row's other exam, period and start, as their columns have them."""
    slots, dates, others, until, starts = (
        _cells(table, role) for role in ("slot", "date", "other", "until", "start")
    )
    for column in (slots, dates):
        in_words = column.map(_words).astype(bool)
        starts = starts.mask(in_words, (column + " " + starts).str.strip())
        column[in_words] = ""
    if (twice := pd.concat((slots, dates, others), axis=1).ne("").sum(axis=1) > 1).any():
        raise DataError(
            f"{table.place(twice.idxmax())}: give only one of a slot, a date and another exam. "
            "A time of day goes under 'start'."
        )
    periods = slots + dates + others.where(until != "", "")
    return others.mask(until != "", ""), periods.mask(until != "", periods + " to " + until), starts


def _words(cell: str) -> set[str]:
    """If it is only weekdays and parts of a day, such as Friday afternoons."""
    words = {word.removesuffix("s") for word in cell.lower().replace(".", "").split()}
    return words if words <= {*_WEEKDAYS, *_PARTS_OF_DAY} else set()


def _sorted(row: _Row, meaning: str, instance: Instance, rooms: Mapping[str, int]) -> _Row:
    """One column may hold exams, rooms and times. The rule and the cell tell which."""
    value, rest = row.other, row._replace(other="")
    if meaning in ("before", "after") and value and instance.find(value) is None:
        return rest._replace(period=value) if WHEN.search(value) else row
    if meaning not in ("pin", "bar") or not value:
        return row
    is_slot = value.isdigit() and "room" not in plain(row.word)
    if not (row.room or is_slot) and _room_names(value, rooms)[0].casefold() in rooms:
        return rest._replace(room=value)
    if _words(value) or (
        not row.start and re.fullmatch(r"(?i)\d\d?(:\d\d)? ?[ap]m|\d\d?:\d\d", value)
    ):
        return rest._replace(start=f"{value} {row.start}".strip())
    return rest._replace(room=value) if "room" in plain(row.word) else rest._replace(period=value)


def _room_names(cell: str, rooms: Mapping[str, int]) -> list[str]:
    separator = r" ?[;\n] ?" if re.search("[;\n]", cell) else " ?, ?"
    return [cell] if cell.casefold() in rooms else re.split(separator, cell.strip(";"))


def _rooms(cell: str, rooms: Mapping[str, int]) -> _Numbers:
    if not rooms:
        raise DataError(f"the room '{cell}' needs --rooms.")
    for name in (names := _room_names(cell, rooms)):
        if name.casefold() not in rooms:
            raise DataError(f"there is no room '{name}'. {suggest(name, rooms)}")
    return tuple(rooms[name.casefold()] for name in names)


def _matcher(instance: Instance, table: Sheet, cells: list[str]) -> Callable[[str], _Numbers]:
    """Gives the exams that a cell names."""
    patterns = {
        cell for cell in cells if re.search(r"[*?\[]", cell) and instance.find(cell) is None
    }
    if len(patterns) * instance.exams > MAX_MATCHES:
        raise DataError(f"{table.path}: its patterns times the exams exceed {MAX_MATCHES:,}.")
    names = [name.casefold() for name in instance.names]

    @cache
    def matching(cell: str) -> _Numbers:
        if cell not in patterns:
            return (instance.number_of(cell, "If it is cancelled, remove the rule."),)
        fits = re.compile(fnmatch.translate(cell.casefold())).match
        if found := tuple(exam for exam, name in enumerate(names) if fits(name)):
            return found
        raise DataError(f"no exam fits the pattern '{cell}'.")

    return matching


def _slots(table: Sheet, instance: Instance, periods: Any, times: Any) -> Callable[[Any], _Numbers]:
    """Gives the slots that a row's period and start name."""
    periods, times = periods[periods != ""].rename("date"), times[times != ""].rename("start")
    spans = dict(zip(periods.index, slots_in(table, periods, instance), strict=True))
    in_words = times.map(_words)
    words = dict(in_words.items())
    seconds = dict(table.times(times[~in_words.astype(bool)]).dt.total_seconds().items())
    starts = [each.start for each in instance.calendar.sittings] if instance.calendar else []

    def suits(start: datetime, row: Any) -> bool:
        if row in seconds:
            return bool(3600 * start.hour + 60 * start.minute == seconds[row])
        days, parts = words[row] & {*_WEEKDAYS}, map(_PARTS_OF_DAY.get, words[row])
        hours = [hour for part in filter(None, parts) for hour in range(*part)] or range(24)
        return start.hour in hours and (not days or _WEEKDAYS[start.weekday()] in days)

    known: dict[tuple[range, str], list[int]] = {}

    def slots_of(row: Any) -> _Numbers:
        span = spans.get(row, range(instance.slots))
        if row not in times.index:
            return tuple(span)
        if not starts:
            raise DataError(f"the start '{times[row]}' needs --calendar.")
        if (key := (span, times[row])) not in known:
            known[key] = [slot for slot in span if suits(starts[slot], row)]
        if not known[key]:
            when = f"{periods.get(row, '')} {times[row]}".strip()
            raise DataError(f"no sitting falls in '{when}'.")
        return tuple(known[key])

    return slots_of
