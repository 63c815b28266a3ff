"""Who sits which exam, and the slots on offer."""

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

MAX_EXAMS = 30_000
MAX_SLOTS = 1000
MAX_PAIRS = 25_000_000
"""Pairs of exams, summed over the students. This keeps every exam's penalty within 32 bits."""
UNLIMITED = 1 << 62

Ints: TypeAlias = NDArray[np.int32]


@attrs.frozen(eq=False, repr=False)
class Instance:
    """Exams are numbered from 0 in the order of `names`. Slots are numbered from 0."""

    name: str
    names: tuple[str, ...]
    students: int
    sizes: Ints
    """The students who sit each exam."""
    shared: Any
    """A symmetric SciPy CSR array of the students who sit both of two different exams."""
    allowed: NDArray[np.bool_]
    """For each exam and slot, whether the one may take the other."""
    seats: Indices
    columns: str = ""
    """Where in their file the enrolments were found, in words."""

    @staticmethod
    def of(
        enrolments: Iterable[tuple[Hashable, str]], slots: int, name: str = "instance"
    ) -> "Instance":
        """From (student, exam) pairs. A repeated pair counts once."""
        pairs, numbers = list(enrolments), dict[Hashable, int]()
        exams = {exam: number for number, exam in enumerate(sorted({exam for _, exam in pairs}))}
        students = [numbers.setdefault(student, len(numbers)) for student, _ in pairs]
        return Instance.numbered(students, [exams[exam] for _, exam in pairs], exams, slots, name)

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
        allowed = np.ones((len(names), slots), bool)
        return Instance(
            name, tuple(names), shape[0], sizes, shared, allowed, np.full(slots, UNLIMITED)
        )

    @property
    def exams(self) -> int:
        return len(self.names)

    @property
    def slots(self) -> int:
        return len(self.seats)

    @property
    def restricted(self) -> bool:
        return not self.allowed.all() or bool((self.seats < self.sizes.sum()).any())

    @cached_property
    def pairs(self) -> tuple[Ints, Ints, Indices]:
        """Each conflict once: its two exams and their shared students."""
        upper = sparse.triu(self.shared, format="coo")
        return upper.row, upper.col, upper.data.astype(np.int64)

    def neighbours(self, exam: int) -> Ints:
        """The exams that share a student with one."""
        start, stop = self.shared.indptr[exam : exam + 2]
        return np.asarray(self.shared.indices[start:stop])

    @cached_property
    def _numbers(self) -> dict[str, int | None]:
        """Exact names, and loose spellings, which stand for None if they fit several exams."""
        numbers: dict[str, int | None] = {}
        for number, name in enumerate(self.names):
            numbers[_loosely(name)] = None if _loosely(name) in numbers else number
        return numbers | {name: number for number, name in enumerate(self.names)}

    def number_of(self, exam: str) -> int:
        for spelling in (exam, exam.removeprefix("'"), _loosely(exam)):
            if (number := self._numbers.get(spelling)) is not None:
                return number
        raise DataError(f"there is no exam '{exam}' in {self.name}. {suggest(exam, self.names)}")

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
        allowed = self.allowed.copy()
        for rules, pins in ((pinned, True), (barred, False)):
            for exam, slots in (rules or {}).items():
                named = np.zeros(self.slots, bool)
                several = slots if isinstance(slots, Iterable) else [slots]
                named[[self.checked_slot(slot) for slot in several]] = True
                allowed[self.number_of(exam)] &= named == pins
        return attrs.evolve(self, allowed=allowed)

    def __repr__(self) -> str:
        return f"<{self.name}: {self.exams} exams, {self.students} students, {self.slots} slots>"


def check_count(name: str, count: object, limit: int) -> None:
    if not isinstance(count, Integral) or not 1 <= int(count) <= limit:
        raise SettingError(f"{name} is {count!r}, but must be from 1 to {limit:,}.")


def _loosely(name: str) -> str:
    """Spreadsheets drop leading zeros, and people change case."""
    return " ".join(name.split()).casefold().lstrip("0")
