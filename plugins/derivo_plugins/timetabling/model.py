"""An instance as the search in C reads it, and checked calls to that search."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from derivo import LimitError, Phenotypes, native
from derivo.native import Indices
from derivo_plugins.expressions import Programs
from derivo_plugins.timetabling._kernels import ffi, lib
from derivo_plugins.timetabling.binding import CompiledInstance, Conflicts, int32s
from derivo_plugins.timetabling.instance import MAX_ROOM_CELLS, Instance, Ints
from derivo_plugins.timetabling.timetable import UNPLACED, Timetable

WORK_PER_STEP = 1000


class Layout(NamedTuple):
    """A timetable as C has it."""

    slots: Ints
    """Of the groups."""
    shares: Ints
    """For each exam, in the model's order, its rooms and the students in each."""
    penalty: int = 0
    temperature: float = 0
    mean_penalty: float = 0
    """During the search that led to it."""

    @property
    def complete(self) -> bool:
        return UNPLACED not in self.slots


def groups_of(instance: Instance) -> Ints:
    """A number for each exam, shared by those that must coincide."""
    ties = links(instance.linked("together"), instance.exams)
    return np.asarray(connected_components(ties, directed=False)[1])


def links(pairs: Any, size: int) -> Any:
    return sparse.csr_array((np.ones(len(pairs), np.int64), tuple(pairs.T)), (size, size))


def _ints(values: Any) -> Any:
    return int32s(np.ascontiguousarray(values, np.int32))


def _structs(name: str, *columns: Any) -> Any:
    return ffi.from_buffer(f"{name}[]", np.column_stack(columns).astype(np.int32))


class CompiledModel:
    """Its methods release the GIL and may run on several threads."""

    def __init__(
        self, instance: Instance, start: Timetable | None = None, anchored: bool = False
    ) -> None:
        """It has space for the rooms of `start`. If `anchored`, to move an exam from there costs
        more than anything that could be gained.
        """
        self.instance, self._group_of = instance, groups_of(instance)
        self.groups = int(self._group_of.max()) + 1
        self._order = np.lexsort((-instance.sizes, self._group_of))
        entries = np.ones(instance.exams, np.int32), (self._group_of, np.arange(instance.exams))
        self._members: Any = sparse.csr_array(entries)
        self._most_rooms = self._rooms_per_exam(start)
        conflicts, kept_apart = self._conflicts()
        self._compiled = CompiledInstance(instance, conflicts)
        self.fewest_steps = 200 + (conflicts.shared.nnz + instance.sitters.nnz) // 100
        """In a call, to outweigh setting the kernel up."""
        self._fields = {
            "groups": self._compiled.pointer[0],
            "kept_apart": native.booleans(kept_apart),
            **self._orders(),
            **self._rooms(),
            **self._days(),
            **self._costs(conflicts.shared, start if anchored else None),
        }
        self._pointer = ffi.new("dv_model *", self._fields)

    def _rooms_per_exam(self, start: Timetable | None) -> int:
        instance = self.instance
        if not instance.rooms:
            return 0
        (sets, rows), fewest = instance.access, 1
        for row, usable in enumerate(sets):
            seats = instance.largest_seats(usable)
            largest = np.minimum(instance.sizes[rows == row].max(), seats[:, -1:])
            fewest = max(fewest, (seats < largest).sum(axis=1).max() + 1)
        used = np.bincount(start.seating[:, 0], minlength=1).max() if start else 0
        return int(min(max(2 * fewest + 4, used), len(instance.rooms), instance.most_rooms))

    def _conflicts(self) -> tuple[Conflicts, Any]:
        """Groups that must be apart conflict without a student. One at odds with itself gets no
        slot.
        """
        instance, members = self.instance, self._members
        ties = np.concatenate([instance.linked("apart"), instance.linked("before")])
        apart = links(self._group_of[ties], self.groups)
        apart = (apart + apart.T).sign()
        marked = (2 * (members @ instance.shared @ members.T).astype(np.int64) + apart).tocsr()
        barred = ~(instance.allowed & instance.seatable)
        allowed = (members @ barred == 0) & (marked.diagonal() == 0)[:, None]
        shared = (sparse.triu(marked, 1) + sparse.tril(marked, -1)).tocsr()
        shared.sort_indices()
        shared.data //= 2
        further = bool(instance.rules or instance.rooms or instance.calendar)
        sizes = (members @ instance.sizes).astype(np.int32)
        return Conflicts(shared, sizes, allowed, instance.capacity, further), apart.sum(axis=1) > 0

    def _orders(self) -> dict[str, Any]:
        pairs = self._group_of[self.instance.linked("before")]
        owners, others = np.concatenate([pairs, pairs[:, ::-1]]).T
        sides, order = np.repeat([1, -1], len(pairs)), np.argsort(owners)
        starts = np.searchsorted(owners[order], np.arange(self.groups + 1))
        orders = _structs("dv_order", others[order], sides[order])
        return {"order_starts": native.int64s(starts), "orders": orders}

    def _rooms(self) -> dict[str, Any]:
        instance, rooms = self.instance, self.instance.rooms
        lengths, durations = np.unique(instance.durations, return_inverse=True)
        if instance.slots * len(rooms) * len(lengths) > MAX_ROOM_CELLS:
            raise LimitError(
                f"Slots times rooms times different durations exceed {MAX_ROOM_CELLS:,}."
            )
        columns = self._group_of, instance.sizes, durations, instance.alone, instance.access[1]
        return {
            "exam_count": instance.exams,
            "rooms": len(rooms),
            "most_rooms": self._most_rooms,
            "durations": len(lengths),
            "first_exams": _ints(self._members.indptr),
            "exams": _structs("dv_exam", *(column[self._order] for column in columns)),
            "room_seats": _ints(instance.room_seats),
            "room_penalties": _ints([room.penalty for room in rooms]),
            "barred_rooms": _ints(~instance.access[0]),
            "exclusive": native.booleans(np.array([room.exclusive for room in rooms], bool)),
            "mixed_durations": instance.weights.mixed_durations,
            "split": instance.weights.split,
        }

    def _days(self) -> dict[str, Any]:
        instance, calendar = self.instance, self.instance.calendar
        if calendar is None or np.bincount(calendar.days).max() < 3:
            return {}
        sitters = self._members @ instance.sitters
        return {
            "three_in_a_day": instance.weights.three_in_a_day,
            "students": instance.students,
            "days": int(calendar.days.max()) + 1,
            "day_of": _ints(calendar.days),
            "student_starts": native.int64s(sitters.indptr.astype(np.int64)),
            "sitters": _ints(sitters.indices),
        }

    def _costs(self, shared: Any, home: Timetable | None) -> dict[str, Any]:
        instance, slots = self.instance, np.arange(self.instance.slots)
        proximity: Any = sum(instance.proximity.values())
        reach = int(abs(np.subtract(*proximity.nonzero())).max(initial=0))
        width = -(-(2 * reach + 1) // 8) * 8
        padded = np.pad(proximity, ((0, 0), (reach, width)))
        windows = padded[slots[:, None], slots[:, None] + np.arange(width)]
        if (worst := int(shared.sum(axis=1).max()) * int(proximity.max())) >= 1 << 30:
            raise LimitError("One exam's penalty could pass a billion. Lower the weights.")
        costs = sum(instance.slot_costs.values(), np.zeros(instance.allowed.shape, np.int64))
        cold = float(np.median(proximity[proximity > 0])) if proximity.any() else 1
        hot = proximity.mean() * shared.sum() / 2 + costs.mean() * instance.exams
        fields = {"reach": reach, "width": width, "proximity": _ints(windows), "cold": cold}
        fields["hot"] = max(hot / instance.exams, 10 * cold)
        if home is not None:
            unit = worst + int(costs.max()) + self._worst_rooms_and_days() + 1
            away = (home.slots[:, None] != slots) & (home.slots != UNPLACED)[:, None]
            costs = costs + 3 * unit * away
            fields |= {"hot": 3 * unit, "rehousing": 2 * unit}
            fields["home_slots"] = _ints(home.slots[self._order])
            fields["home_shares"] = ffi.from_buffer("dv_share[]", self.layout_of(home).shares)
        if costs.any():
            fields["slot_costs"] = native.int64s(np.ascontiguousarray(self._members @ costs))
        return fields

    def _worst_rooms_and_days(self) -> int:
        """For one exam."""
        instance, weights = self.instance, self.instance.weights
        dearest = max((room.penalty for room in instance.rooms), default=0)
        rooms = self._most_rooms * (dearest + weights.mixed_durations + weights.split)
        others = np.bincount(instance.calendar.days).max() - 1 if instance.calendar else 0
        threes = int(instance.sizes.max()) * int(others * (others - 1) // 2)
        return rooms + weights.three_in_a_day * threes

    def _no_shares(self) -> Ints:
        empty = np.array([lib.DV_NO_ROOM, 0], np.int32)
        return np.tile(empty, (self.instance.exams, self._most_rooms, 1))

    def layout_of(self, timetable: Timetable) -> Layout:
        """A group takes the slot of its largest placed exam."""
        if timetable.instance.names != self.instance.names:
            raise ValueError("the timetable is of other exams")
        slots, shares = np.full(self.groups, UNPLACED, np.int32), self._no_shares()
        placed = self._order[timetable.slots[self._order] != UNPLACED]
        groups, firsts = np.unique(self._group_of[placed], return_index=True)
        slots[groups] = timetable.slots[placed[firsts]]
        exams = timetable.seating[:, 0]
        places = np.arange(len(exams)) - np.searchsorted(exams, exams)
        kept = places < self._most_rooms
        shares[exams[kept], places[kept]] = timetable.seating[kept, 1:]
        return self._copy(Layout(slots, shares[self._order]))

    def timetable(self, layout: Layout) -> Timetable:
        used = layout.shares[..., 0] != lib.DV_NO_ROOM
        seating = np.column_stack([self._order[used.nonzero()[0]], layout.shares[used]])
        return Timetable(self.instance, layout.slots[self._group_of], seating)

    def build(self, heuristic: str, seed: int) -> Layout:
        """Without rooms, and heedless of orders."""
        slots = self._compiled.build(Phenotypes([heuristic]), 0, [seed]).slots
        return Layout(slots, self._no_shares())

    def complete(
        self, start: Layout, weights: Indices, steps: int, seed: int
    ) -> tuple[Layout, Layout, int]:
        """The last layout, the fullest, and the steps taken. The groups' weights grow in place."""
        if weights.shape != (self.groups,):
            raise ValueError("each group needs a weight")
        last, fullest = self._copy(start), self._copy(start)
        own, best, work = (
            _struct(last),
            _struct(fullest),
            ffi.new("int64_t *", steps * WORK_PER_STEP),
        )
        native.check(lib.dv_complete(self._pointer, own, native.int64s(weights), work, seed, best))
        return last, fullest._replace(penalty=best.penalty), steps - work[0] // WORK_PER_STEP

    def improve(
        self,
        start: Layout,
        heuristics: Programs,
        steps: int,
        seed: int,
        span: tuple[float, float] = (0, 1),
        which: int = 0,
    ) -> Layout:
        """From a solution, over a span of the heuristic's schedule."""
        if not 0 <= which < len(heuristics):
            raise IndexError("there is no such heuristic")
        own, work = _struct(layout := self._copy(start)), steps * WORK_PER_STEP
        status = lib.dv_improve(self._pointer, own, heuristics.pointer, which, *span, work, seed)
        if status == lib.DV_BAD_INDEX:
            raise ValueError("only a solution can be improved")
        native.check(status)
        return Layout(layout.slots, layout.shares, own.penalty, own.temperature, own.mean_penalty)

    def _copy(self, layout: Layout) -> Layout:
        instance, slots, shares = self.instance, layout.slots, layout.shares
        if (
            (slots.shape, shares.shape) != ((self.groups,), (instance.exams, self._most_rooms, 2))
            or not UNPLACED <= slots.min() <= slots.max() < instance.slots
            or not shares.min(initial=0) >= -1
            or shares[..., 0].max(initial=-1) >= len(instance.rooms)
        ):
            raise ValueError("the timetable has slots or rooms that the instance lacks")
        return Layout(slots.copy(), shares.copy())


def _struct(layout: Layout) -> Any:
    """It points into the layout, which must outlive it."""
    shares = ffi.from_buffer("dv_share[]", layout.shares)
    return ffi.new("dv_timetable *", (int32s(layout.slots), shares))
