"""Mends a published timetable, moving as few exams as it can."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from derivo import SettingError, native
from derivo_plugins.timetabling import improvement
from derivo_plugins.timetabling.model import CompiledModel
from derivo_plugins.timetabling.publishing import reseated
from derivo_plugins.timetabling.solver import COMPLETION_ROUND, Plan, Solver
from derivo_plugins.timetabling.timetable import Place, Timetable
from derivo_plugins.timetabling.timetable_files import Published

STEPS_PER_GROUP = 100
PATIENCE = 40
"""It stops after so many attempts in a row that find nothing better."""
_HEURISTICS = [
    f"while metropolis(before(0.7) and cooling({hot}, 1000) or steady(0.05)) "
    "do (roomed(t) and chance(0.3) and rooms(anyExam(t)) or swaps(anywhere(anySitting(t)))) end"
    for hot in (0.01, 0.15, 0.3)
]
"""The first temperature is in units of a moved exam."""


class Move(NamedTuple):
    exam: str
    before: Place | None
    after: Place | None
    """None before is a new exam, and None after a cancelled one."""


class Notice(NamedTuple):
    """A change that the list of moves does not show: a student's room, or with none the end."""

    exam: str
    student: str | None
    before: str
    after: str


class Repairer(Solver):
    """`best` changes the fewest exams, then dates, then rooms, and then has the least penalty."""

    def __init__(self, published: Published, plan: Plan, started: float | None = None) -> None:
        if plan.heuristic is not None or plan.start is not None:
            raise SettingError("A repair takes neither a heuristic nor another start.")
        super().__init__(published.timetable.instance, plan, started)
        self.published = published

    def changes(self, timetable: Timetable | None = None) -> list[Move]:
        """Of `best` by default, with new and cancelled exams."""
        before, after = self.published.places, (timetable or self.best).places()
        moves = (Move(exam, before.get(exam), after.get(exam)) for exam in before | after)
        return [move for move in moves if move.before != move.after]

    def notices(self) -> list[Notice]:
        published, after = self.published, self.best.places()
        stay = {
            exam
            for exam, old in published.places.items()
            if exam in after and old.when == after[exam].when
        }
        as_one = {
            exam
            for exam in stay
            if len(after[exam].rooms) == 1 and after[exam] != published.places[exam]
        }
        ends = (Notice(exam, None, old, new) for exam, old, new in published.ends)
        seats = (
            Notice(*each) for each in reseated(self.best, published.seats) if each[0] not in as_one
        )
        return [notice for notice in (*ends, *seats) if notice.exam in stay]

    def _rank(self, timetable: Timetable) -> tuple[int, int, int, int]:
        moves = [(old, new) for _, old, new in self.changes(timetable) if old and new]
        given_up = [len({*old.rooms} - {*new.rooms}) for old, new in moves if old.when == new.when]
        return len(moves), len(moves) - len(given_up), sum(given_up), timetable.penalty

    def run(self, report: Callable[[Solver], object] = id) -> Timetable:
        self._report, home = report, self.published.timetable
        if home.valid:
            self.best = home
            return home
        model = CompiledModel(self.instance, home, anchored=True)
        heuristics, start = list(map(improvement.compiled, _HEURISTICS)), model.layout_of(home)
        best = layout = self._complete(model, start)
        self.phase, lowest, attempts, idle = "Moving fewer", self._rank(self.best), 0, 0
        while not attempts or (idle < PATIENCE and self.progress < 1):
            # A longer search pays only if many exams have to move.
            steps = math.ceil(STEPS_PER_GROUP * model.groups * math.sqrt(1 + lowest[0]))
            heuristic, seed = heuristics[attempts % len(heuristics)], native.seed_from(self._rng)
            layout = model.improve(layout, heuristic, steps if attempts else steps // 10, seed)
            self.steps, attempts, idle = self.steps + steps, attempts + 1, idle + 1
            if (rank := self._rank(timetable := model.timetable(layout))) < lowest:
                best, self.best, lowest, idle = layout, timetable, rank, 0
            self._report(self)
            weights = np.ones(model.groups, np.int64)
            layout = model.complete(start, weights, COMPLETION_ROUND, seed)[1]
            layout = layout if layout.complete and attempts % 2 else best
        return self.best


def repair(published: Published | Timetable, **plan: Any) -> tuple[Timetable, list[Move]]:
    """A solution of the timetable's instance, and what changed. The settings are `Plan`'s."""
    if isinstance(published, Timetable):
        published = Published(published, published.places())
    repairer = Repairer(published, Plan(**plan))
    return repairer.run(), repairer.changes()
