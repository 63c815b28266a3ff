"""A timetable and its score, worked out from the instance alone."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from operator import eq, lt, ne
from typing import Any, ClassVar, NamedTuple

import attrs
import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from derivo import DataError
from derivo.native import Indices
from derivo_plugins.timetabling.instance import PROXIMITY, Instance, Ints
from derivo_plugins.timetabling.rules import ExamRule

UNPLACED = -1
NAMED_STUDENTS = 20


class Place(NamedTuple):
    when: str
    rooms: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.when} in {', '.join(self.rooms)}" if self.rooms else self.when


def _checked(slots: ArrayLike, timetable: "Timetable") -> Ints:
    slots, instance = np.asarray(slots), timetable.instance
    if (
        slots.shape != (instance.exams,)
        or slots.dtype.kind not in "iu"
        or not UNPLACED <= slots.min() <= slots.max() < instance.slots
    ):
        raise DataError(
            f"A timetable of {instance.name} is {instance.exams} slots from 0 to "
            f"{instance.slots - 1}, with {UNPLACED} for an unplaced exam."
        )
    own = slots.astype(np.int32)
    own.flags.writeable = False
    return own


def _checked_seating(rows: ArrayLike, timetable: "Timetable") -> Indices:
    seating, instance = np.array(rows, np.int64).reshape(-1, 3), timetable.instance
    if (seating < 0).any() or (seating[:, :2] >= (instance.exams, len(instance.rooms))).any():
        raise DataError(f"The seating names an exam or a room that {instance.name} lacks.")
    seating = seating[timetable.slots[seating[:, 0]] != UNPLACED]
    return np.asarray(seating[np.argsort(seating[:, 0], kind="stable")])


def _strays(rule: ExamRule, used: set[int]) -> bool:
    """Whether any of the slots or rooms is one that the rule does not allow."""
    if rule.kind in ("pin", "in"):
        return not used.issubset(rule.targets)
    return not used.isdisjoint(rule.targets)


_NO_SEATING = np.empty((0, 3), np.int64)
_SEATING: Any = attrs.Converter(_checked_seating, takes_self=True)  # type: ignore[call-overload]


@attrs.frozen(eq=False, repr=False)
class Timetable:
    """Each exam's slot, or `UNPLACED`. It is a solution only if it is `valid`."""

    FAULTS: ClassVar = (
        "clashes",
        "unplaced",
        "misplaced",
        "overfull",
        "unseated",
        "crowded",
        "broken",
    )

    instance: Instance
    slots: Ints = attrs.field(converter=attrs.Converter(_checked, takes_self=True))  # type: ignore[call-overload, misc]

    seating: Indices = attrs.field(default=_NO_SEATING, converter=_SEATING)  # type: ignore[misc]
    """A row for each exam and room of it: the exam, the room and the students there."""

    def _gaps(self) -> Ints:
        """For each conflict, the slots between its exams; `UNPLACED` unless both are placed."""
        first, second = (self.slots[exams] for exams in self.instance.pairs[:2])
        return np.where(np.minimum(first, second) == UNPLACED, UNPLACED, abs(first - second))

    @cached_property
    def spread(self) -> Indices:
        """How often a student has two exams 0, 1, 2, ... slots apart."""
        bins = max(self.instance.slots, len(PROXIMITY))
        counts = np.bincount(self._gaps() + 1, self.instance.pairs[2], bins + 1)
        return counts[1:].astype(np.int64)

    @cached_property
    def parts(self) -> dict[str, int]:
        """Of the penalty."""
        instance, placed = self.instance, np.flatnonzero(self.slots != UNPLACED)
        both = self._gaps() != UNPLACED
        first, second, students = (column[both] for column in instance.pairs)
        cells = self.slots[first], self.slots[second]
        parts = {name: costs[cells] @ students for name, costs in instance.proximity.items()}
        if instance.calendar:
            daily = self.attendance(instance.calendar.days).data.astype(np.int64)
            threes = (daily * (daily - 1) * (daily - 2) // 6).sum()
            parts["three_in_a_day"] = instance.weights.three_in_a_day * threes
        for name, costs in instance.slot_costs.items():
            parts[name] = costs[placed, self.slots[placed]].sum()
        if instance.rooms:
            exams, rooms, _ = self.seating.T
            mixture = set(zip(self._cells, instance.durations[exams], strict=True))
            mixed = len(mixture) - len(set(self._cells))
            parts["mixed_durations"] = instance.weights.mixed_durations * mixed
            parts["room"] = sum(instance.rooms[room].penalty for room in rooms)
            parts["split"] = instance.weights.split * (len(exams) - len(set(exams)))
        return {name: int(part) for name, part in parts.items()}

    @property
    def penalty(self) -> int:
        return sum(self.parts.values())

    def attendance(self, periods: Indices) -> Any:
        """Given each slot's day or other period: each student's exams in each, as a CSR array."""
        placed = np.flatnonzero(self.slots != UNPLACED)
        entries = np.ones(len(placed), np.int32), (periods[self.slots[placed]], placed)
        shape = periods.max() + 1, self.instance.exams
        return sparse.csr_array(entries, shape) @ self.instance.sitters

    @cached_property
    def _cells(self) -> Indices:
        """For each row of the seating, a number for its slot and room."""
        exams, rooms, _ = self.seating.T
        return np.asarray(self.slots[exams].astype(np.int64) * len(self.instance.rooms) + rooms)

    def rooms_of(self, exam: int) -> list[tuple[str, int]]:
        """Their names, and its students in each."""
        start, stop = self._first_rows[exam : exam + 2]
        rows = self.seating[start:stop].tolist()
        return [(self.instance.rooms[room].name, students) for _, room, students in rows]

    @cached_property
    def _first_rows(self) -> Indices:
        return np.searchsorted(self.seating[:, 0], np.arange(self.instance.exams + 1))

    @property
    def cost(self) -> float:
        """The penalty per student."""
        return self.penalty / self.instance.students

    @cached_property
    def clashes(self) -> Ints:
        """The pairs of exams that share a student and a slot."""
        clashing = self._gaps() == 0
        return np.column_stack([exams[clashing] for exams in self.instance.pairs[:2]])

    @property
    def unplaced(self) -> Indices:
        return np.flatnonzero(self.slots == UNPLACED)

    @property
    def misplaced(self) -> Indices:
        """The exams that break a pin or a bar, or outlast their sitting."""
        allowed = self.instance.allowed[np.arange(len(self.slots)), self.slots]
        return np.flatnonzero(~allowed & (self.slots != UNPLACED))

    @property
    def loads(self) -> Indices:
        """The seats taken in each slot."""
        taken = np.bincount(self.slots + 1, self.instance.sizes, self.instance.slots + 1)
        return taken[1:].astype(np.int64)

    @property
    def overfull(self) -> Indices:
        return np.flatnonzero(self.loads > self.instance.seats)

    @property
    def unseated(self) -> Indices:
        """The placed exams whose rooms do not hold all their students, or are split wrongly."""
        instance, (exams, _, students) = self.instance, self.seating.T
        rooms = np.bincount(exams, minlength=instance.exams)
        wrong = (np.bincount(exams, students, instance.exams) != instance.sizes) | (rooms == 0)
        wrong |= rooms > instance.most_rooms
        return np.flatnonzero(wrong & (self.slots != UNPLACED) & bool(instance.rooms))

    @cached_property
    def crowded(self) -> list[str]:
        """A sentence for each room and slot that is closed, or has too many students or exams."""
        instance, sentences, rows = self.instance, [], defaultdict(list)
        for cell, (exam, _, students) in zip(
            self._cells.tolist(), self.seating.tolist(), strict=True
        ):
            rows[divmod(cell, len(instance.rooms))].append((exam, students))
        for (slot, number), there in sorted(rows.items()):
            room, (exams, students) = instance.rooms[number], zip(*there, strict=True)
            if slot in room.closed:
                fault = "is closed"
            elif sum(students) > room.seats:
                fault = f"has {room.seats} seats for {sum(students)} students"
            elif len(exams) > 1 and (room.exclusive or instance.alone[list(exams)].any()):
                fault = "may not be shared"
            else:
                continue
            names = ", ".join(instance.names[exam] for exam in exams)
            sentences.append(f"The room {room.name} {fault} in {instance.when(slot)}: {names}.")
        return sentences

    @cached_property
    def broken(self) -> list[ExamRule]:
        """The rules on rooms, and on exams that coincide, differ or come in order, that fail."""
        rules = self.instance.rules
        return [rule for rule in rules if rule.kind not in ("pin", "bar") and self.breaks(rule)]

    def breaks(self, rule: ExamRule) -> bool:
        """A room that is shared in spite of a rule is among the `crowded` instead."""
        slots, rows = self._slot_list, self._first_rows
        if rule.kind in ("pin", "bar"):
            return _strays(rule, {slots[exam] for exam in rule.exams} - {UNPLACED})
        if rule.kind in ("in", "not in"):
            rooms = (self.seating[rows[exam] : rows[exam + 1], 1] for exam in rule.exams)
            return _strays(rule, set().union(*rooms))
        holds = {"together": eq, "apart": ne, "before": lt}
        return any(
            UNPLACED not in (slots[a], slots[b]) and not holds[rule.kind](slots[a], slots[b])
            for a, b in rule.pairs()
        )

    @cached_property
    def _slot_list(self) -> list[int]:
        return list(self.slots.tolist())

    def students_in(self, one: int, other: int) -> list[str]:
        """Those who sit both exams."""
        both = np.intersect1d(self.instance.students_of(one), self.instance.students_of(other))
        return [str(self.instance.student_names[student]) for student in both]

    @property
    def valid(self) -> bool:
        return not any(len(getattr(self, fault)) for fault in self.FAULTS)

    def faults(self) -> Iterator[str]:
        """A sentence for each."""
        instance, names, slots = self.instance, self.instance.names, self.slots
        for one, other in self.clashes:
            students = self.students_in(one, other)
            who, more = ", ".join(students[:NAMED_STUDENTS]), len(students) - NAMED_STUDENTS
            who += f" and {more} more" if more > 0 else ""
            exams = f"{names[one]} and {names[other]}"
            yield f"Clash in {instance.when(slots[one])}: {exams} are both sat by {who}."
        for exam in self.unplaced:
            yield f"{names[exam]} has no slot."
        for exam in self.misplaced:
            minutes, calendar = instance.durations[exam], instance.calendar
            too_long = calendar and minutes > calendar.sittings[slots[exam]].minutes
            verb = f"lasts {minutes} minutes, too long for" if too_long else "may not take"
            yield f"{names[exam]} {verb} {instance.when(slots[exam])}."
        for slot in self.overfull:
            loads, seats = self.loads[slot], instance.seats[slot]
            yield f"{instance.when(slot).capitalize()} needs {loads} seats, but has {seats}."
        for exam in self.unseated:
            most = instance.most_rooms
            wanted = "rooms" if most >= len(instance.rooms) > 1 else f"at most {most} room(s)"
            yield f"{names[exam]} needs {wanted} for its {instance.sizes[exam]} students."
        yield from self.crowded
        yield from (f"This rule is broken: {rule.text}." for rule in self.broken)

    def by_name(self) -> dict[str, int]:
        """The slots of the placed exams."""
        named = zip(self.instance.names, self.slots.tolist(), strict=True)
        return {name: slot for name, slot in named if slot != UNPLACED}

    def places(self) -> dict[str, Place]:
        """Of the placed exams, by name."""
        instance = self.instance
        times = list(map(instance.when, range(instance.slots)))
        return {
            instance.names[exam]: Place(times[slot], tuple(sorted(dict(self.rooms_of(exam)))))
            for exam, slot in enumerate(self.slots.tolist())
            if slot != UNPLACED
        }

    def summary(self) -> dict[str, Any]:
        counts = {fault: len(getattr(self, fault)) for fault in self.FAULTS}
        score = {"valid": self.valid, "penalty": self.penalty, "cost": self.cost}
        return score | counts | {"parts": self.parts}

    def __repr__(self) -> str:
        return f"<Timetable of {self.instance.name}: {self.summary()}>"
