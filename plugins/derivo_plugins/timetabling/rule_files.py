"""Reads a table of rules: exam, rule, and the slots, dates or other exam that it is about."""

import fnmatch
import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import attrs
import pandas as pd

from derivo import DataError
from derivo_plugins.timetabling.instance import Instance
from derivo_plugins.timetabling.periods import slots_in
from derivo_plugins.timetabling.rules import ExamRule, RuleKind
from derivo_plugins.timetabling.sheets import Sheet, located, plain

MAX_RULES = 50_000
MAX_TIES = 2_000_000
"""The exams and slots that rules name, and the pairs of exams that they keep apart or in order."""
MAX_MATCHES = 50_000_000
"""Different patterns times exams."""
_KINDS: dict[str, RuleKind] = {
    **dict.fromkeys(("pin", "pinned"), "pin"),
    **dict.fromkeys(("bar", "barred"), "bar"),
    **dict.fromkeys(("together", "with", "same", "coincide"), "together"),
    **dict.fromkeys(("apart", "notwith", "differ", "different"), "apart"),
    **dict.fromkeys(("before", "after"), "before"),
    **dict.fromkeys(("alone", "exclusive"), "alone"),
}

_Numbers = tuple[int, ...]


def read_rules(
    path: str | os.PathLike[str], instance: Instance, sheet: str | None = None
) -> Instance:
    """The instance under these rules too. Several pins of one exam or pattern offer it a choice."""
    table = Sheet.short(path, sheet, MAX_RULES)
    exams, words = table.required("exam"), table.required("rule")
    kinds = table.values(words, _kind)
    targets, times = _targets(table), table.optional("start")
    times = pd.Series("", exams.index) if times is None else times
    timed = words.index[[kind in ("pin", "bar") for kind in kinds]]
    slots_of = _slots(table, instance, targets[timed], times[timed])
    matching = _matcher(instance, table, [*exams, *targets.drop(timed)])
    rules, ties = defaultdict[object, list[ExamRule]](list), 0
    for row, kind, *cells in zip(exams.index, kinds, exams, words, targets, times, strict=True):
        exam, word, target, _ = cells
        with located(table.place(row)):
            own = matching(exam)
            if kind in ("pin", "bar"):
                others = slots_of(row)
            else:
                _check_other(kind, own, target)
                others = matching(target) if target else ()
            pairs = len(own) * len(others or own) if kind in ("apart", "before") else 0
            if (ties := ties + (pairs or len(own) + len(others))) > MAX_TIES:
                raise DataError(f"the rules name over {MAX_TIES:,} exams, slots and pairs.")
        own, others = (others, own) if plain(word) == "after" else (own, others)
        text = f"{' '.join(filter(None, cells))} ({table.path.name}, row {row})"
        rules[own if kind == "pin" else row].append(ExamRule(kind, own, others, text))
    return attrs.evolve(instance, rules=(*instance.rules, *map(_any_of, rules.values())))


def _any_of(rules: list[ExamRule]) -> ExamRule:
    targets = tuple(target for rule in rules for target in rule.targets)
    return attrs.evolve(rules[0], targets=targets, text=" or ".join(rule.text for rule in rules))


def _kind(word: str) -> RuleKind:
    if plain(word) not in _KINDS:
        raise DataError(
            f"the rule '{word}' is not pin, bar, together, apart, before, after or alone."
        )
    return _KINDS[plain(word)]


def _targets(table: Sheet) -> "pd.Series[str]":
    targets = pd.Series("", table.table.index, object)
    for column in map(table.optional, ("slot", "date", "other")):
        if column is not None:
            if (twice := (targets != "") & (column != "")).any():
                place = table.place(twice.idxmax())
                raise DataError(f"{place}: give only one of a slot, a date and another exam.")
            targets += column
    if (until := table.optional("until")) is not None:
        targets = targets.mask(until != "", targets + " to " + until)
    return targets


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
            return (instance.number_of(cell),)
        fits = re.compile(fnmatch.translate(cell.casefold())).match
        if found := tuple(exam for exam, name in enumerate(names) if fits(name)):
            return found
        raise DataError(f"no exam fits the pattern '{cell}'.")

    return matching


def _check_other(kind: RuleKind, own: _Numbers, target: str) -> None:
    if kind == "alone" and target:
        raise DataError(f"alone holds in any room, so '{target}' means nothing here.")
    if kind != "alone" and not target and (kind == "before" or len(own) < 2):
        raise DataError("the rule needs another exam, in a column headed 'other'.")


def _slots(table: Sheet, instance: Instance, periods: Any, times: Any) -> Callable[[Any], _Numbers]:
    """Gives the slots of the pin or bar in a row."""
    periods, times = periods[periods != ""].rename("date"), times[times != ""]
    spans = dict(zip(periods.index, slots_in(table, periods, instance), strict=True))
    hours = dict(table.times(times.rename("start")).dt.total_seconds().items())
    sittings = instance.calendar.sittings if instance.calendar else ()
    starts = [3600 * each.start.hour + 60 * each.start.minute for each in sittings]

    def slots_of(row: Any) -> _Numbers:
        if row not in spans and row not in hours:
            raise DataError("the rule needs a slot, a date or a start.")
        slots: Sequence[int] = spans.get(row, range(instance.slots))
        if row in hours:
            if not starts:
                raise DataError(f"the start '{times[row]}' needs --calendar.")
            if not (slots := [slot for slot in slots if starts[slot] == hours[row]]):
                when = f"{periods.get(row, '')} {times[row]}".strip()
                raise DataError(f"no sitting falls in '{when}'.")
        return tuple(slots)

    return slots_of
