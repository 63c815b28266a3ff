"""Why no solution was found: proofs that none exists, and rules without which one does."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import combinations, compress
from operator import not_
from typing import Any

import attrs
import numpy as np
from scipy.sparse.csgraph import connected_components

from derivo_plugins.timetabling.instance import MAX_ROOMS, UNLIMITED, Instance
from derivo_plugins.timetabling.model import CompiledModel, groups_of, links
from derivo_plugins.timetabling.rules import ExamRule
from derivo_plugins.timetabling.timetable import Timetable

SEARCH_EFFORT = 300_000
"""The exams that the search for a clique may colour: about half a second's work."""
MAX_WINDOWS = 10
TRIAL_STEPS, MAX_TRIALS = 100_000, 40


@attrs.frozen
class Obstacle:
    reason: str
    exams: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.reason}: {', '.join(self.exams)}" if self.exams else self.reason


def find_obstacle(instance: Instance) -> Obstacle | None:
    """None proves nothing: deciding is NP-complete, and the search is short."""
    return next(_obstacles(instance), None)


def _obstacles(instance: Instance) -> Iterator[Obstacle]:
    def named(exams: Iterable[int]) -> tuple[str, ...]:
        return tuple(instance.names[exam] for exam in sorted(exams))

    sizes, seats = instance.sizes, instance.capacity
    if instance.calendar:
        longest = max(sitting.minutes for sitting in instance.calendar.sittings)
        if (long := np.flatnonzero(instance.durations > longest)).size:
            yield Obstacle(f"no sitting lasts over {longest} minutes, too short for", named(long))
    if (large := np.flatnonzero(~instance.seatable.any(axis=1))).size:
        yield Obstacle("the rooms that one exam may take have too few seats for", named(large))
    groups = groups_of(instance)
    for pairs, reason in (
        (np.column_stack(instance.pairs[:2]), "share a student"),
        (instance.linked("apart"), "must be apart"),
        (instance.linked("before"), "must come in order"),
    ):
        if (torn := pairs[groups[pairs[:, 0]] == groups[pairs[:, 1]]]).size:
            yield Obstacle(f"two exams that {reason} must also be together", named(torn[0]))
    orders = links(groups[instance.linked("before")], groups.max() + 1)
    circles = connected_components(orders, connection="strong")[1]
    if (lengths := np.bincount(circles)).max() > 1:
        circle = np.flatnonzero(circles[groups] == lengths.argmax())
        yield Obstacle("the rules on order go round in a circle through", named(circle))
    if (large := np.flatnonzero(sizes > seats.max())).size:
        yield Obstacle(f"no slot has more than {seats.max()} seats, too few for", named(large))
    if (offered := sum(seats.tolist())) < sizes.sum():
        yield Obstacle(f"the exams need {sizes.sum()} seats, and the slots have {offered} in all")
    timely = attrs.evolve(instance, durations=0 * instance.durations).allowed
    usable = instance.allowed & instance.seatable & (sizes[:, None] <= seats)
    for open_to, reason in (
        (timely, "pins and bars leave no slot for"),
        (instance.allowed, "the sittings that pins and bars leave are too short for"),
        (
            usable,
            "the slots that pins, bars and durations leave have too few seats in open rooms for",
        ),
    ):
        if (homeless := np.flatnonzero(~open_to.any(axis=1))).size:
            yield Obstacle(reason, named(homeless))
    firsts, lasts = usable.argmax(axis=1), instance.slots - 1 - usable[:, ::-1].argmax(axis=1)
    ordered = instance.linked("before")
    if (late := ordered[firsts[ordered[:, 0]] >= lasts[ordered[:, 1]]]).size:
        yield Obstacle(
            "the slots that are open to two exams cannot keep their order", named(late[0])
        )
    choices = usable.sum(axis=1)
    for slot in np.flatnonzero(usable[choices == 1].any(axis=0)).tolist():
        pinned = np.flatnonzero(usable[:, slot] & (choices == 1))
        if sizes[pinned].sum() > seats[slot]:
            reason = f"{instance.when(slot)} has {seats[slot]} seats, too few for the exams"
            yield Obstacle(f"{reason} that must take it", named(pinned))
        if (clashes := instance.shared[pinned][:, pinned].nonzero())[0].size:
            reason = f"two exams that share a student must both take {instance.when(slot)}"
            yield Obstacle(reason, named(pinned[[clashes[0][0], clashes[1][0]]]))
    for window in [np.ones(instance.slots, bool), *_windows(usable)]:
        inside, count = np.flatnonzero(~usable[:, ~window].any(axis=1)), int(window.sum())
        effort = SEARCH_EFFORT if window.all() else SEARCH_EFFORT // MAX_WINDOWS
        if clique := find_clique(instance.shared[inside][:, inside], count + 1, effort):
            reason = f"each two of these {len(clique)} exams share a student, so they need more "
            which = "" if window.all() else " that are open to them"
            yield Obstacle(f"{reason}than {count} slots{which}", named(inside[clique]))


def _windows(usable: Any) -> list[Any]:
    """The sets of slots, short of all, to which the most exams are confined for each slot."""
    counts = Counter(row.tobytes() for row in usable if not row.all())
    windows = [(np.frombuffer(key, bool), count) for key, count in counts.items()]
    windows.sort(key=lambda each: each[0].sum() / each[1])
    return [window for window, _ in windows[:MAX_WINDOWS]]


def find_relaxation(partial: Timetable) -> tuple[str, ...]:
    """Few demands without which the timetable can be completed. Empty if short trials find none."""
    instance, trials = partial.instance, 0

    def completed(**changes: Any) -> Timetable | None:
        nonlocal trials
        if (trials := trials + 1) > MAX_TRIALS:
            return None
        relaxed = attrs.evolve(instance, **changes)
        start = Timetable(relaxed, partial.slots, partial.seating[: None if relaxed.rooms else 0])
        model = CompiledModel(relaxed, start, anchored=True)
        weights = np.ones(model.groups, np.int64)
        layout = model.complete(model.layout_of(start), weights, TRIAL_STEPS, trials)[1]
        return model.timetable(layout) if layout.complete else None

    def in_the_way(
        rules: tuple[ExamRule, ...], kept: list[ExamRule], **changes: Any
    ) -> list[ExamRule]:
        """Adds to `kept` as many as it can, half by half."""
        if not rules or completed(rules=(*kept, *rules), **changes):
            kept += rules
            return []
        if (half := len(rules) // 2) == 0:
            return list(rules)
        return in_the_way(rules[:half], kept, **changes) + in_the_way(rules[half:], kept, **changes)

    limits: dict[str, dict[str, Any]] = {}
    if instance.rooms:
        if 1 < instance.most_rooms < len(instance.rooms):
            limits[f"the limit of {instance.most_rooms} rooms for an exam"] = {
                "most_rooms": MAX_ROOMS
            }
        limits["the limits of the rooms"] = {"rooms": ()}
    if instance.calendar and instance.durations.any():
        limits["the limits on the exams' durations"] = {"durations": 0 * instance.durations}
    if (instance.seats < UNLIMITED).any():
        limits["the limit on seats"] = {"seats": np.full(instance.slots, UNLIMITED)}
    for count in range(not instance.rules, len(limits) + 1):
        for lifted in combinations(limits, count):
            changes = {key: value for name in lifted for key, value in limits[name].items()}
            if free := completed(rules=(), **changes):
                # It differs little from the partial one, so it keeps most rules as it is.
                doubtful = [each.kind == "alone" or free.breaks(each) for each in instance.rules]
                kept = list(compress(instance.rules, map(not_, doubtful)))
                rules = in_the_way(tuple(compress(instance.rules, doubtful)), kept, **changes)
                return *lifted, *(rule.text for rule in rules)
    return ()


def find_clique(shared: Any, size: int, most_effort: int = SEARCH_EFFORT) -> list[int] | None:
    """So many exams that all share students, by branch and bound. Sets are the bits of integers."""
    order = np.argsort(-np.diff(shared.indptr), kind="stable")
    ranked = shared[order][:, order]
    neighbours = []
    for rank in range(len(order)):
        row = np.zeros(len(order), bool)
        row[ranked.indices[ranked.indptr[rank] : ranked.indptr[rank + 1]]] = True
        if row.sum() >= size - 1:
            neighbours.append(int.from_bytes(np.packbits(row, bitorder="little"), "little"))
    # Each exam in turn joins those of higher degree, so that the densest part is searched first.
    stack = [([rank], near % (1 << rank)) for rank, near in enumerate(neighbours)][::-1]
    effort = 0
    while stack and effort < most_effort:
        clique, candidates = stack.pop()
        if len(clique) == size:
            return [int(order[rank]) for rank in clique]
        effort += candidates.bit_count()
        earlier = 0
        for colour, rank in _coloured(candidates, neighbours):
            if len(clique) + colour >= size:
                stack.append(([*clique, rank], earlier & neighbours[rank]))
            earlier |= 1 << rank
    return None


def _coloured(exams: int, neighbours: list[int]) -> Iterator[tuple[int, int]]:
    """Greedily, from colour 1. No clique among the exams so far is larger than the last colour."""
    colour = 0
    while free := exams:
        colour += 1
        while free:
            lowest = free & -free
            rank = lowest.bit_length() - 1
            exams ^= lowest
            free &= ~(neighbours[rank] | lowest)
            yield colour, rank
