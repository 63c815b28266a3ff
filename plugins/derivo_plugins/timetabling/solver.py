"""Construction, completion and improvement within one budget."""

import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import attrs
import numpy as np

from derivo import DerivoError, SettingError, native, settings
from derivo.engine import available_cores, checked_seed
from derivo_plugins.expressions import Programs
from derivo_plugins.timetabling import improvement
from derivo_plugins.timetabling.annealing import Annealing, copies_for
from derivo_plugins.timetabling.heuristics import SATURATION, constructs
from derivo_plugins.timetabling.instance import Instance
from derivo_plugins.timetabling.model import CompiledModel, Layout
from derivo_plugins.timetabling.obstacles import Obstacle, find_obstacle, find_relaxation
from derivo_plugins.timetabling.timetable import UNPLACED, Timetable

DEFAULT_SECONDS = 10.0
STEPS_PER_SECOND = 1e6
"""Only for planning: a factor of two either way does no harm."""
ROUNDS = 300
"""The search takes about so many rounds, or more if they would be long."""
COMPLETION_ROUND, LONGEST_ROUND = 20_000, 50_000


@attrs.frozen(kw_only=True)
class Plan:
    """How to search. The same plan with `steps` and `seed` gives the same timetable."""

    seconds: float | None = settings.number(
        None, f"The budget. Default, without steps: {DEFAULT_SECONDS:g}.", low=0, high=10**7
    )
    steps: int | None = settings.integer(None, "A budget that repeats exactly.", high=10**15)
    seed: int | None = settings.integer(None, "Default: a fresh one.")
    jobs: int | None = settings.integer(None, "Threads. Default: the cores.", low=1, high=1024)
    heuristic: str | None = settings.anything(None, "One that improves, or one that constructs.")
    start: Timetable | None = settings.anything(None, "Start from this, even if it has clashes.")
    improve: bool = settings.flag(True, "Otherwise stop at the first solution.")
    clock: Callable[[], float] = settings.anything(time.perf_counter, "What seconds are read from.")

    def __attrs_post_init__(self) -> None:
        if self.seconds is not None and self.steps is not None:
            raise SettingError("Give seconds or steps, not both.")
        if "\0" in (self.heuristic or ""):
            raise SettingError("The heuristic is not text: it holds a zero byte.")
        if self.start is not None and constructs(self.heuristic or ""):
            raise SettingError("Give start or a heuristic that constructs, not both.")


class Unsolved(DerivoError):
    """No solution was found. `timetable` leaves exams unplaced; `obstacle` may prove it must."""

    def __init__(
        self, timetable: Timetable, obstacle: Obstacle | None, in_the_way: tuple[str, ...] = ()
    ) -> None:
        super().__init__(timetable, obstacle, in_the_way)
        self.timetable, self.obstacle, self.in_the_way = timetable, obstacle, in_the_way

    def __str__(self) -> str:
        instance = self.timetable.instance
        left = ", ".join(instance.names[exam] for exam in self.timetable.unplaced)
        verdict = "A longer search or more slots may find one."
        if self.obstacle is not None:
            verdict = f"None exists, because {self.obstacle}"
        if self.in_the_way:
            verdict += "\n  ".join(["\nThere is a timetable without:", *self.in_the_way])
        return (
            f"No clash-free timetable was found in {instance.slots} slots.\n"
            f"Exams left over: {left}\n{verdict}"
        )


class Solver:
    """One search. `best` is the best timetable so far, also after Ctrl-C, and has no clash."""

    def __init__(self, instance: Instance, plan: Plan, started: float | None = None) -> None:
        """`started` is the time on the plan's clock from which its seconds count."""
        self._started = plan.clock() if started is None else started
        self.instance, self.plan, self.seed = instance, plan, checked_seed(plan.seed)
        self.best = Timetable(instance, np.full(instance.exams, UNPLACED))
        self.heuristic = plan.heuristic or improvement.default_for(len(instance.rooms))
        self.obstacle: Obstacle | None = None
        self.in_the_way: tuple[str, ...] = ()
        self.phase, self.steps = "Constructing", 0
        self._seconds = DEFAULT_SECONDS if plan.seconds is None else plan.seconds
        self._jobs = plan.jobs or available_cores()
        self._rng = np.random.default_rng(self.seed)
        self._report: Callable[[Solver], object] = id

    @property
    def progress(self) -> float:
        """The share of the budget that is spent."""
        spent, budget = self.steps, self.plan.steps
        if budget is None:
            return min((self.plan.clock() - self._started + 1e-9) / (self._seconds + 1e-9), 1)
        return min(spent / budget, 1) if budget else 1

    def run(self, report: Callable[["Solver"], object] = id) -> Timetable:
        """Spend the budget, calling `report` after each round. Raises `Unsolved`."""
        self._report, start, builds = report, self.plan.start, constructs(self.heuristic)
        default = improvement.default_for(len(self.instance.rooms))
        heuristic = improvement.compiled(default if builds else self.heuristic)
        model = CompiledModel(self.instance, start)
        if start is None:
            builder = self.heuristic if builds else SATURATION
            layout = model.build(builder, native.seed_from(self._rng))
        else:
            layout = model.layout_of(start)
        layout = self._complete(model, layout)
        if self.plan.improve:
            self._improve(model, heuristic, layout)
        return self.best

    def _complete(self, model: CompiledModel, layout: Layout) -> Layout:
        self.phase, weights, rounds = "Completing", np.ones(model.groups, np.int64), 0
        while not rounds or (self.progress < 1 and not self.obstacle):
            seed = native.seed_from(self._rng)
            layout, fullest, steps = model.complete(layout, weights, COMPLETION_ROUND, seed)
            self.steps, rounds = self.steps + steps, rounds + 1
            if len((offered := model.timetable(fullest)).unplaced) < len(self.best.unplaced):
                self.best = offered
            if fullest.complete:
                return fullest
            if rounds == 1:
                self.obstacle = find_obstacle(self.instance)
            self._report(self)
        self.phase = "Looking for the cause"
        self._report(self)
        self.in_the_way = find_relaxation(self.best)
        raise Unsolved(self.best, self.obstacle, self.in_the_way)

    def _improve(self, model: CompiledModel, heuristic: Programs, start: Layout) -> None:
        self.phase, begun, timed = "Improving", self.progress, self.plan.steps is None
        copies, steps = self._share_out(model)
        annealing = Annealing(model, heuristic, start, copies, self._rng)
        lowest, stride = start.penalty, 1 / ROUNDS
        with ThreadPoolExecutor(self._jobs, "derivo") as pool:
            while lowest and (progress := self.progress) < 1:
                count = round(max(min(steps, LONGEST_ROUND), model.fewest_steps))
                share = (progress - begun) / (1 - begun)
                if self.plan.steps is not None:
                    count = min(count, math.ceil((self.plan.steps - self.steps) / copies))
                    stride = count * copies / self.plan.steps / (1 - begun)
                span = share, min(share + stride, 1)
                outcome = annealing.advance(span, count, pool.map if self._jobs > 1 else map)
                self.steps += count * copies
                if outcome.penalty < lowest:
                    lowest, self.best = outcome.penalty, model.timetable(outcome)
                if timed:
                    stride = (self.progress - progress + 1e-12) / (1 - begun)
                    steps = count * min(1 / ROUNDS / stride, 2)
                self._report(self)

    def _share_out(self, model: CompiledModel) -> tuple[int, float]:
        """The copies to anneal, and their steps in a round. Only seconds make the threads count."""
        if self.plan.steps is not None:
            steps: float = self.plan.steps - self.steps
            copies = copies_for(model, steps)
        else:
            steps = (1 - self.progress) * self._seconds * self._jobs * STEPS_PER_SECOND
            copies = self._jobs * math.ceil(copies_for(model, steps) / self._jobs)
        return copies, steps / copies / ROUNDS


def solve(instance: Instance, **plan: Any) -> Timetable:
    """A clash-free timetable, or else `Unsolved` is raised. The settings are those of `Plan`."""
    return Solver(instance, Plan(**plan)).run()
