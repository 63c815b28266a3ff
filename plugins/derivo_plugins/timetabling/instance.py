"""Who sits which exam, the slots and rooms on offer, and the rules."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from numbers import Integral
from typing import Any, TypeAlias

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from derivo import DataError, LimitError, SettingError
from derivo.errors import suggest
from derivo.native import Indices
from derivo_plugins.timetabling.facilities import Calendar, Room, Weights
from derivo_plugins.timetabling.rules import ExamRule, RuleKind

MAX_EXAMS = 30_000
MAX_SLOTS = 1000
MAX_ROOMS = 1000
MAX_ROOM_CELLS = 50_000_000
"""Slots times rooms, times different durations or sets of rooms."""
MAX_PAIRS = 25_000_000
"""Pairs of exams, summed over the students. This keeps every exam's penalty within 32 bits."""
UNLIMITED = 1 << 62
PROXIMITY = np.array([0, 16, 8, 4, 2, 1])
"""Without a calendar, a student's penalty for exams so many slots apart (Carter et al. 1996)."""

Ints: TypeAlias = NDArray[np.int32]


@attrs.frozen(eq=False, repr=False)
class Instance:
    """Exams are numbered from 0 in the order of `names`. Slots are numbered from 0."""

    name: str
    names: tuple[str, ...]
    student_names: Sequence[Hashable]
    sitters: Any
    """A SciPy CSR array with a row for each exam, and a 1 for each of its students."""
    sizes: Ints
    """The students who sit each exam."""
    shared: Any
    """A symmetric SciPy CSR array of the students who sit both of two different exams."""
    seats: Indices
    """In each slot, whatever the rooms."""
    durations: Indices
    """In minutes, or 0 if unknown."""
    calendar: Calendar | None = None
    rooms: tuple[Room, ...] = ()
    most_rooms: int = MAX_ROOMS
    """One exam may be split over so many."""
    rules: tuple[ExamRule, ...] = ()
    weights: Weights = attrs.field(factory=Weights)
    columns: str = ""
    """Where in their file the enrolments were found, in words."""
    notes: tuple[str, ...] = ()
    """The same of each other table."""
    titles: tuple[str, ...] = ()
    """Of the exams, if they are known."""

    @staticmethod
    def of(
        enrolments: Iterable[tuple[Hashable, str]], slots: int, name: str = "instance"
    ) -> "Instance":
        """From (student, exam) pairs. A repeated pair counts once."""
        pairs, numbers = list(enrolments), dict[Hashable, int]()
        exams = {exam: number for number, exam in enumerate(sorted({exam for _, exam in pairs}))}
        students = [numbers.setdefault(student, len(numbers)) for student, _ in pairs]
        taken = [exams[exam] for _, exam in pairs]
        instance = Instance.numbered(students, taken, exams, slots, name)
        return attrs.evolve(instance, student_names=tuple(numbers))

    @staticmethod
    def numbered(
        students: ArrayLike, exams: ArrayLike, names: Collection[str], slots: int, name: str
    ) -> "Instance":
        """From the student's and the exam's number in each enrolment, both without gaps."""
        check_count("slots", slots, MAX_SLOTS)
        if not np.size(students):
            raise DataError(f"{name} has no enrolments.")
        if len(names) > MAX_EXAMS:
            raise LimitError(f"{name} has {len(names):,} exams. The limit is {MAX_EXAMS:,}.")
        shape = (int(np.max(students)) + 1, len(names))
        ones = np.ones(np.size(students), np.int32)
        sits: Any = sparse.csr_array((ones, (np.asarray(students), np.asarray(exams))), shape)
        sits.data[:] = 1
        loads = np.diff(sits.indptr).astype(np.int64)
        if (pairs := int(loads @ (loads - 1)) // 2) > MAX_PAIRS:
            raise LimitError(
                f"The students of {name} have {pairs:,} pairs of exams among them, and one sits "
                f"{loads.max():,} exams. The limit is {MAX_PAIRS:,} pairs."
            )
        shared = (sits.T @ sits).tocsr()
        sizes = shared.diagonal().astype(np.int32)
        shared = shared - sparse.diags_array(sizes, dtype=np.int32)
        shared.sort_indices()
        seats, durations = np.full(slots, UNLIMITED), np.zeros(len(names), np.int64)
        everyone = range(1, shape[0] + 1)
        return Instance(
            name, tuple(names), everyone, sits.T.tocsr(), sizes, shared, seats, durations
        )

    @property
    def students(self) -> int:
        return len(self.student_names)

    @property
    def exams(self) -> int:
        return len(self.names)

    @property
    def slots(self) -> int:
        return len(self.seats)

    @cached_property
    def allowed(self) -> NDArray[np.bool_]:
        """For each exam and slot, whether pins, bars and durations let the one take the other."""
        allowed = np.ones((self.exams, self.slots), bool)
        if self.calendar:
            allowed &= self.durations[:, None] <= [each.minutes for each in self.calendar.sittings]
        for rule in self.rules:
            if rule.kind in ("pin", "bar"):
                named = np.isin(np.arange(self.slots), rule.targets)
                allowed[list(rule.exams)] &= named == (rule.kind == "pin")
        return allowed

    def linked(self, kind: RuleKind) -> Indices:
        """A row for each two exams that rules of the kind tie to each other."""
        pairs = [pair for rule in self.rules if rule.kind == kind for pair in rule.pairs()]
        return np.array(pairs, np.int64).reshape(-1, 2)

    @cached_property
    def alone(self) -> NDArray[np.bool_]:
        """The exams that share no room."""
        named = [exam for rule in self.rules if rule.kind == "alone" for exam in rule.exams]
        return np.isin(np.arange(self.exams), named)

    @cached_property
    def room_seats(self) -> Indices:
        """For each slot and room, or -1 where it is closed."""
        seats = np.tile(np.array([room.seats for room in self.rooms], np.int64), (self.slots, 1))
        for number, room in enumerate(self.rooms):
            seats[list(room.closed), number] = -1
        return seats

    @cached_property
    def access(self) -> tuple[NDArray[np.bool_], Indices]:
        """The different sets of rooms that exams may use, and each exam's row among them."""
        usable = np.ones((self.exams, len(self.rooms)), bool)
        rules = [rule for rule in self.rules if rule.kind in ("in", "not in") and self.rooms]
        if not rules:
            return usable[:1].copy(), np.zeros(self.exams, np.int64)
        for rule in rules:
            named = np.isin(np.arange(len(self.rooms)), rule.targets)
            usable[list(rule.exams)] &= named == (rule.kind == "in")
        known: dict[bytes, int] = {}
        rows = np.array([known.setdefault(row.tobytes(), len(known)) for row in usable])
        if len(known) * len(self.rooms) * self.slots > MAX_ROOM_CELLS:
            raise LimitError(
                f"Slots times rooms times different sets of rooms exceed {MAX_ROOM_CELLS:,}."
            )
        return usable[np.unique(rows, return_index=True)[1]], rows

    def largest_seats(self, usable: NDArray[np.bool_]) -> Indices:
        """For each slot, the seats of its largest usable room, of its two largest, and so on."""
        seats = np.sort(self.room_seats.clip(min=0) * usable)[:, ::-1]
        return np.asarray(seats[:, : self.most_rooms].cumsum(axis=1))

    @cached_property
    def seatable(self) -> NDArray[np.bool_]:
        """For each exam and slot, whether its rooms would hold it if they were empty."""
        if not self.rooms:
            return np.ones((self.exams, self.slots), bool)
        sets, rows = self.access
        seats = np.array([self.largest_seats(each)[:, -1] for each in sets])
        return np.asarray(self.sizes[:, None] <= seats[rows])

    @cached_property
    def capacity(self) -> Indices:
        """The students that each slot can take, by its seats and by the rooms."""
        in_rooms = self.room_seats.clip(min=0).sum(axis=1) if self.rooms else UNLIMITED
        return np.minimum(self.seats, in_rooms)

    @cached_property
    def proximity(self) -> dict[str, Indices]:
        """For each part of the penalty, what a student adds who has exams in two given slots."""
        gaps, weights = abs(np.arange(self.slots)[:, None] - np.arange(self.slots)), self.weights
        if self.calendar is None:
            return {"proximity": np.append(PROXIMITY, 0)[gaps.clip(max=len(PROXIMITY))]}
        same_day = self.calendar.days[:, None] == self.calendar.days
        positions = self.calendar.positions(weights.day_off)
        near = abs(positions[:, None] - positions) <= weights.spread_slots
        return {
            "two_in_a_row": weights.two_in_a_row * (same_day & (gaps == 1)),
            "two_in_a_day": weights.two_in_a_day * (same_day & (gaps > 1)),
            "spread": weights.spread * ((gaps > 0) & near),
        }

    @cached_property
    def slot_costs(self) -> dict[str, Indices]:
        """For each part of the penalty, what each exam adds in each slot."""
        if self.calendar is None:
            return {}
        weights, shape = self.weights, (self.exams, self.slots)
        large = self.exams // 10 if weights.large_exams is None else weights.large_exams
        late = self.slots // 4 if weights.late_slots is None else weights.late_slots
        front_load = np.zeros(shape, np.int64)
        largest = np.argsort(-self.sizes, kind="stable")[:large]
        front_load[largest, max(self.slots - late, 0) :] = weights.front_load
        period = np.broadcast_to([each.penalty for each in self.calendar.sittings], shape)
        return {"front_load": front_load, "period": period}

    def when(self, slot: int) -> str:
        return str(self.calendar.sittings[slot]) if self.calendar else f"slot {slot}"

    def students_of(self, exam: int) -> Ints:
        start, stop = self.sitters.indptr[exam : exam + 2]
        return np.asarray(self.sitters.indices[start:stop])

    @cached_property
    def pairs(self) -> tuple[Ints, Ints, Indices]:
        """Each conflict once: its two exams and their shared students."""
        upper = sparse.triu(self.shared, format="coo")
        return upper.row, upper.col, upper.data.astype(np.int64)

    @cached_property
    def _numbers(self) -> dict[str, int | None]:
        """Exact names, and loose spellings, which stand for None if they fit several exams."""
        numbers: dict[str, int | None] = {}
        for number, name in enumerate(self.names):
            numbers[_loosely(name)] = None if _loosely(name) in numbers else number
        return numbers | {name: number for number, name in enumerate(self.names)}

    def find(self, exam: str) -> int | None:
        numbers = map(self._numbers.get, (exam, exam.removeprefix("'"), _loosely(exam)))
        return next((number for number in numbers if number is not None), None)

    def number_of(self, exam: str, cure: str = "") -> int:
        if (number := self.find(exam)) is not None:
            return number
        hint = f"{suggest(exam, self.names)} {cure}".strip()
        raise DataError(f"there is no exam '{exam}' in {self.name}. {hint}")

    def checked_slot(self, slot: int) -> int:
        if not isinstance(slot, Integral) or not 0 <= slot < self.slots:
            raise DataError(f"there is no slot {slot}: slots go from 0 to {self.slots - 1}.")
        return slot

    def with_seats(self, seats: int | Sequence[int]) -> "Instance":
        """One number of seats for every slot, or one for each."""
        given = np.atleast_1d(seats)
        if given.dtype.kind != "i" or given.ndim > 1 or (given < 0).any():
            raise SettingError(f"seats is {seats!r}, but must be whole numbers of at least 0.")
        if len(given) not in (1, self.slots):
            raise SettingError(
                f"seats has {len(given)} numbers. Give one, or one for each of {self.slots} slots."
            )
        return attrs.evolve(self, seats=np.full(self.slots, np.minimum(given, UNLIMITED), np.int64))

    def with_rules(
        self,
        pinned: Mapping[str, int | Iterable[int]] | None = None,
        barred: Mapping[str, int | Iterable[int]] | None = None,
    ) -> "Instance":
        """A pinned exam takes one of its slots, and a barred exam none of its."""
        rules = list(self.rules)
        kinds: dict[RuleKind, Any] = {"pin": pinned or {}, "bar": barred or {}}
        for kind, given in kinds.items():
            for exam, slots in given.items():
                several = slots if isinstance(slots, Iterable) else [slots]
                named = tuple(map(self.checked_slot, several))
                text = f"{exam} {kind} {' '.join(map(str, named))}"
                rules.append(ExamRule(kind, (self.number_of(exam),), named, text))
        return attrs.evolve(self, rules=tuple(rules))

    def with_calendar(self, calendar: Calendar) -> "Instance":
        if (count := len(calendar.sittings)) != self.slots:
            raise SettingError(f"slots is {self.slots}, but the calendar has {count} sittings.")
        return attrs.evolve(self, calendar=calendar)

    def with_rooms(self, rooms: Iterable[Room]) -> "Instance":
        check_count("The number of rooms", len(rooms := tuple(rooms)), MAX_ROOMS)
        for slot in frozenset[int]().union(*(room.closed for room in rooms)):
            self.checked_slot(slot)
        return attrs.evolve(self, rooms=rooms)

    def with_most_rooms(self, count: int) -> "Instance":
        """No exam is split over more."""
        check_count("most_rooms", count, MAX_ROOMS)
        if not self.rooms:
            raise SettingError("--most-rooms counts only with --rooms.")
        return attrs.evolve(self, most_rooms=min(count, self.most_rooms))

    def with_weights(self, **weights: int) -> "Instance":
        """The names are those of `Weights`."""
        for name in weights:
            if name not in (known := attrs.fields_dict(Weights)):
                raise SettingError(f"There is no weight '{name}'. {suggest(name, known)}")
            needs = "rooms" if name in ("mixed_durations", "split") else "calendar"
            if not getattr(self, needs):
                raise SettingError(f"The weight {name} counts only with --{needs}.")
        return attrs.evolve(self, weights=attrs.evolve(self.weights, **weights))

    def __repr__(self) -> str:
        return f"<{self.name}: {self.exams} exams, {self.students} students, {self.slots} slots>"


def check_count(name: str, count: object, limit: int) -> None:
    if not isinstance(count, Integral) or not 1 <= int(count) <= limit:
        raise SettingError(f"{name} is {count!r}, but must be from 1 to {limit:,}.")


def _loosely(name: str) -> str:
    """Spreadsheets drop leading zeros, and people change case."""
    return " ".join(name.split()).casefold().lstrip("0")
