"""Reads a table of rules: exam, rule, and the times, rooms or other exam that it is about."""

import fnmatch
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import attrs
import pandas as pd

from derivo import DataError
from derivo.errors import suggest
from derivo_plugins.timetabling.instance import Instance
from derivo_plugins.timetabling.periods import slots_in
from derivo_plugins.timetabling.rules import ExamRule, RuleKind
from derivo_plugins.timetabling.sheets import Sheet, located, plain

MAX_TIES = 2_000_000
"""The exams and slots that rules name, and the pairs of exams that they keep apart or in order."""
MAX_MATCHES = 50_000_000
"""Different patterns times exams."""
_WORDS = {
    "pin": "pin(ned)?|fix(ed)?|on|at|in(room)?|room",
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
    meanings = pd.Series(table.values(words, _meaning), exams.index)
    others, periods, starts = _targets(table, meanings.isin(("pin", "bar")))
    rooms = _cells(table, "room") if instance.rooms or instance.calendar else [""] * len(exams)
    if instance.calendar:
        table.refuse_ignored_dates("date", "until", "start")
    slots_of = _slots(table, instance, periods, starts)
    matching = _matcher(instance, table, [*exams, *others])
    rows = map(_Row, exams, words, others, periods, starts, rooms)
    rules, ties = defaultdict[object, list[ExamRule]](list), 0
    for number, meaning, row in zip(exams.index, meanings, rows, strict=True):
        text = f"{' '.join(filter(None, row))} ({table.path.name}, row {number})"
        with located(table.place(number)):
            slots = slots_of(number) if row.period or row.start else ()
            for kind, own, targets in _demands(meaning, row, slots, matching, instance):
                pairs = len(own) * len(targets or own) if kind in ("apart", "before") else 0
                if (ties := ties + (pairs or len(own) + len(targets))) > MAX_TIES:
                    raise DataError(f"the rules name over {MAX_TIES:,} exams, slots and pairs.")
                key = kind, own if kind in ("pin", "in") else number
                rules[key].append(ExamRule(kind, own, targets, text))
    return attrs.evolve(instance, rules=(*instance.rules, *map(_any_of, rules.values())))


def _demands(
    meaning: Any,
    row: _Row,
    slots: _Numbers,
    matching: Callable[[str], _Numbers],
    instance: Instance,
) -> Iterator[tuple[RuleKind, _Numbers, _Numbers]]:
    own = matching(row.exam)
    if row.room:
        if meaning == "bar" and slots:
            raise DataError("to bar both a time and a room, give each a row of its own.")
        yield "not in" if meaning == "bar" else "in", own, _rooms(row.room, instance)
    if meaning in ("pin", "bar"):
        if not (slots or row.room):
            raise DataError("the rule needs a slot, a date, a start or a room.")
        if slots:
            yield meaning, own, slots
    elif meaning in ("before", "after") and slots and row.period:
        barred = range(slots[0], instance.slots) if meaning == "before" else range(slots[-1] + 1)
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
    return pd.Series("", table.table.index, object) if column is None else column


def _targets(table: Sheet, timed: "pd.Series[bool]") -> "tuple[pd.Series[str], ...]":
    """Each row's other exam, period and start. One column may hold both exams and periods."""
    slots, dates, others, until, starts = (
        _cells(table, role) for role in ("slot", "date", "other", "until", "start")
    )
    is_part = slots.map(plain).isin(_PARTS_OF_DAY) & (starts == "")
    slots, starts = slots.mask(is_part, ""), starts.mask(is_part, slots)
    if (twice := pd.concat((slots, dates, others), axis=1).ne("").sum(axis=1) > 1).any():
        raise DataError(
            f"{table.place(twice.idxmax())}: give only one of a slot, a date and another exam. "
            "A time of day goes under 'start'."
        )
    periods = slots + dates + others.where(timed, "")
    return others.mask(timed, ""), periods.mask(until != "", periods + " to " + until), starts


def _rooms(cell: str, instance: Instance) -> _Numbers:
    if not instance.rooms:
        raise DataError(f"the room '{cell}' needs --rooms.")
    numbers = {room.name.casefold(): number for number, room in enumerate(instance.rooms)}
    names = [cell] if cell.casefold() in numbers else re.split(r" ?[;\n] ?", cell.strip(";"))
    for name in names:
        if name.casefold() not in numbers:
            known = (room.name for room in instance.rooms)
            raise DataError(f"there is no room '{name}'. {suggest(name, known)}")
    return tuple(numbers[name.casefold()] for name in names)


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
    parts = times.map(plain).map(_PARTS_OF_DAY.get)
    seconds = table.times(times[parts.isna()]).dt.total_seconds()
    bounds = {row: (at, at + 1) for row, at in seconds.items()}
    bounds |= {row: (3600 * low, 3600 * high) for row, (low, high) in parts.dropna().items()}
    sittings = instance.calendar.sittings if instance.calendar else ()
    starts = [3600 * each.start.hour + 60 * each.start.minute for each in sittings]

    def slots_of(row: Any) -> _Numbers:
        slots: Sequence[int] = spans.get(row, range(instance.slots))
        if row in bounds:
            if not starts:
                raise DataError(f"the start '{times[row]}' needs --calendar.")
            low, high = bounds[row]
            if not (slots := [slot for slot in slots if low <= starts[slot] < high]):
                when = f"{periods.get(row, '')} {times[row]}".strip()
                raise DataError(f"no sitting falls in '{when}'.")
        return tuple(slots)

    return slots_of
