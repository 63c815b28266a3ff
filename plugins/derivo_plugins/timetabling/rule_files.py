"""Reads a table of rules: exam, rule, and the slots, dates or other exam that it is about."""

import os
import re
from fnmatch import fnmatchcase
from typing import Any

import attrs
import pandas as pd

from derivo import DataError
from derivo_plugins.timetabling.instance import Instance
from derivo_plugins.timetabling.rules import Rule, RuleKind
from derivo_plugins.timetabling.sheets import Sheet, at, plain, whole_number

MAX_TIES = 2_000_000
"""Pairs of exams that rules keep apart or in order."""
_KINDS: dict[str, RuleKind] = {
    **dict.fromkeys(("pin", "pinned"), "pin"),
    **dict.fromkeys(("bar", "barred"), "bar"),
    **dict.fromkeys(("together", "with", "same", "coincide"), "together"),
    **dict.fromkeys(("apart", "notwith", "differ", "different"), "apart"),
    **dict.fromkeys(("before", "after"), "before"),
    **dict.fromkeys(("alone", "exclusive"), "alone"),
}
_RANGE = r"\s*(?:\.\.+|\sto\s|\s-\s|\N{EN DASH})\s*"
_SLOTS = re.compile(rf"(-?\d{{1,5}}(?:[.,]0)?)(?:(?:{_RANGE}|-)(\d{{1,5}}))?")


def read_rules(
    path: str | os.PathLike[str], instance: Instance, sheet: str | None = None
) -> Instance:
    """The instance under these rules too. Several pins of one exam or pattern offer it a choice."""
    table = Sheet(path, sheet)
    exams, words = table.required("exam"), table.required("rule")
    kinds = table.values(words, _kind)
    targets, times = _targets(table), table.optional("start")
    times = pd.Series("", exams.index) if times is None else times
    timed = words.index[[kind in ("pin", "bar") for kind in kinds]]
    slots = _slots(table, instance, targets[timed], times[timed])
    rules, ties = dict[object, Rule](), 0
    for row, kind in zip(exams.index, kinds, strict=True):
        text = " ".join(filter(None, (exams[row], words[row], targets[row], times[row])))
        text += f" ({table.path.name}, row {row})"
        with at(table.place(row)):
            own = _matching(instance, exams[row])
            others = slots[row] if row in slots else _others(instance, kind, own, targets[row])
        own, others = (others, own) if plain(words[row]) == "after" else (own, others)
        if (
            ties := ties + (kind in ("apart", "before")) * len(own) * len(others or own)
        ) > MAX_TIES:
            raise DataError(f"{table.place(row)}: the rules tie over {MAX_TIES:,} pairs of exams.")
        if (key := own if kind == "pin" else row) in rules:
            others, text = rules[key].targets + others, f"{rules[key].text} or {text}"
        rules[key] = Rule(kind, own, others, text)
    return attrs.evolve(instance, rules=(*instance.rules, *rules.values()))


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


def _matching(instance: Instance, pattern: str) -> tuple[int, ...]:
    if instance.find(pattern) is not None or not re.search(r"[*?\[]", pattern):
        return (instance.number_of(pattern),)
    names, folded = map(str.casefold, instance.names), pattern.casefold()
    if found := tuple(exam for exam, name in enumerate(names) if fnmatchcase(name, folded)):
        return found
    raise DataError(f"no exam fits the pattern '{pattern}'.")


def _others(
    instance: Instance, kind: RuleKind, own: tuple[int, ...], target: str
) -> tuple[int, ...]:
    if kind == "alone":
        if target:
            raise DataError(f"alone holds in any room, so '{target}' means nothing here.")
        return ()
    if not target and (kind == "before" or len(own) < 2):
        raise DataError("the rule needs another exam, in a column headed 'other'.")
    return _matching(instance, target) if target else ()


def _slots(
    table: Sheet, instance: Instance, targets: Any, times: Any
) -> dict[Any, tuple[int, ...]]:
    """For each row of a pin or a bar."""
    chosen = {}
    for row, target in targets.items():
        with at(table.place(row)):
            if match := _SLOTS.fullmatch(target):
                ends = (instance.checked_slot(whole_number(match[n] or match[1])) for n in (1, 2))
                chosen[row] = list(range(next(ends), next(ends) + 1))
            elif not (target or times[row]):
                raise DataError("the rule needs a slot, a date or a start.")
            if instance.calendar is None and (times[row] or not match):
                raise DataError(f"'{target}' is not a whole number, and dates need --calendar.")
    if instance.calendar is not None:
        starts = pd.Series([sitting.start for sitting in instance.calendar.sittings])
        days, dated = starts.dt.normalize(), targets.drop(list(chosen))
        ranges = dated[dated != ""].str.split(_RANGE, n=1, regex=True).explode().rename("date")
        for row, moments in table.moments(ranges, None).groupby(level=0):
            first, last = moments.iloc[0], moments.iloc[-1]
            until = days if last == last.normalize() else starts
            chosen[row] = starts.index[(first <= starts) & (until <= last)].tolist()
        for row, time in table.times(times[times != ""].rename("start")).items():
            among = chosen.get(row, starts.index)
            chosen[row] = [slot for slot in among if starts[slot] - days[slot] == time]
    for row, slots in chosen.items():
        if not slots:
            when = f"{targets[row]} {times[row]}".strip()
            raise DataError(f"{table.place(row)}: no sitting falls in '{when}'.")
    return {row: tuple(slots) for row, slots in chosen.items()}
