"""Construction, repair and improvement within one budget."""

import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import attrs
import numpy as np

from derivo import DerivoError, Phenotypes, Run, SettingError, Setup, native, settings
from derivo.engine import available_cores, checked_seed
from derivo_plugins.timetabling.annealing import (
    Annealing,
    copies_for,
    steps_per_call,
    typical_step_seconds,
)
from derivo_plugins.timetabling.binding import CompiledInstance
from derivo_plugins.timetabling.heuristics import SATURATION
from derivo_plugins.timetabling.instance import Instance, Ints
from derivo_plugins.timetabling.obstacles import Obstacle, find_obstacle
from derivo_plugins.timetabling.problem import Timetabling
from derivo_plugins.timetabling.timetable import UNPLACED, Timetable

DEFAULT_SECONDS = 10.0
ROUNDS = 300
"""The temperature falls in about so many rounds, or more if they would be long."""
FEWEST_BUILDS = 2000
"""Evolution starts only if its share of the budget would pay for so many plain builds."""
REPAIR_ROUND = 10_000


@attrs.frozen(kw_only=True)
class Plan:
    """How to search. The same plan with `steps` and `seed` gives the same timetable."""

    seconds: float | None = settings.number(
        None, f"The budget. Default, without steps: {DEFAULT_SECONDS:g}.", low=0, high=10**7
    )
    steps: int | None = settings.integer(None, "A budget that repeats exactly.", high=10**15)
    seed: int | None = settings.integer(None, "Default: a fresh one.")
    jobs: int | None = settings.integer(None, "Threads. Default: the cores.", low=1, high=1024)
    construction: float = settings.probability(0.02, "The budget's share for evolving heuristics.")
    heuristic: str | None = settings.anything(None, "Build with this rather than evolve one.")
    start: Timetable | None = settings.anything(None, "Start from this, even if it has clashes.")
    clock: Callable[[], float] = settings.anything(time.perf_counter, "What seconds are read from.")

    def __attrs_post_init__(self) -> None:
        for one, other in (("seconds", "steps"), ("heuristic", "start")):
            if getattr(self, one) is not None and getattr(self, other) is not None:
                raise SettingError(f"Give {one} or {other}, not both.")
        if "\0" in (self.heuristic or ""):
            raise SettingError("The heuristic is not text: it holds a zero byte.")


class Unsolved(DerivoError):
    """No solution was found. `timetable` leaves exams unplaced; `obstacle` may prove it must."""

    def __init__(self, timetable: Timetable, obstacle: Obstacle | None) -> None:
        super().__init__(timetable, obstacle)
        self.timetable, self.obstacle = timetable, obstacle

    def __str__(self) -> str:
        instance = self.timetable.instance
        left = ", ".join(instance.names[exam] for exam in self.timetable.unplaced)
        verdict = "A longer search or more slots may find one."
        if self.obstacle is not None:
            verdict = f"None exists, because {self.obstacle}"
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
        self.heuristic: str | None = None
        self.obstacle: Obstacle | None = None
        self.phase, self.steps = "Constructing", 0
        self._seconds = DEFAULT_SECONDS if plan.seconds is None else plan.seconds
        self._jobs = plan.jobs or available_cores()
        self._kernels, self._rng = CompiledInstance(instance), np.random.default_rng(self.seed)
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
        self._report = report
        # A solution comes first, so that there is one to show whenever the search is stopped.
        started, start = self.plan.clock(), self.plan.start
        if start is None:
            self.heuristic = self.plan.heuristic or SATURATION
            self._build(self.heuristic)
        first_build = self.plan.clock() - started
        self._repair((start or self.best).slots)
        if not self.best.valid:
            raise Unsolved(self.best, self.obstacle)
        if start is None and self.best.penalty:
            self._construct(first_build)
        self._improve()
        return self.best

    def _offer(self, slots: Ints) -> None:
        offered, best = Timetable(self.instance, slots), self.best
        if (len(offered.unplaced), offered.penalty) < (len(best.unplaced), best.penalty):
            self.best = offered

    def _build(self, heuristic: str) -> bool:
        """Returns whether another build could differ."""
        builds = self._kernels.build(Phenotypes([heuristic]), 0, [native.seed_from(self._rng)])
        self.steps += self.instance.exams
        self._offer(builds.slots)
        return bool(builds.draws[0])

    def _construct(self, build_seconds: float) -> None:
        self.phase, plan, begun = "Constructing", self.plan, self.progress
        until = begun + plan.construction * (1 - begun)
        if plan.heuristic is not None:
            while self.progress < until and self._build(plan.heuristic):
                self._report(self)
            return
        if plan.steps is not None:
            builds = (until - begun) * plan.steps / self.instance.exams
        else:  # the first build also pays for warming up, and is about ten times slower
            builds = (until - begun) * self._seconds / (build_seconds / 10 + 1e-9)
        if builds >= FEWEST_BUILDS or plan.construction == 1:
            self._evolve(until)

    def _evolve(self, until: float) -> None:
        """Run after run: one long run settles on a heuristic, and then meets little that is new."""
        problem, number = Timetabling(instance=self.instance), 0
        setup = Setup.of(problem, method="gphh", threads=self._jobs)
        each_generation = setup.population * problem.builds * self.instance.exams
        while self.best.penalty and (share := until - self.progress) > 0:
            seconds = share * self._seconds if self.plan.steps is None else None
            run, number = Run(attrs.evolve(setup, seconds=seconds), self.seed, number), number + 1
            (judge,) = problem.judges(0, run.objective.state)
            while run.stopped_by is None and self.progress < until:
                try:
                    run.step()
                finally:  # also on Ctrl-C
                    self._offer((judge.best() or self.best).slots)
                self.steps += each_generation
                self._report(self)
            self._challenge(run)

    def _challenge(self, run: Run) -> None:
        """A run's winner takes the heuristic's place only by beating it on fresh seeds."""
        result, confirm = run.result(), run.objective.confirm
        if result.best and confirm and self.heuristic:
            rivals = [self.heuristic, result.best.phenotype]
            self.heuristic = rivals[confirm(rivals, result.evaluations)[0]]

    def _repair(self, slots: Ints) -> None:
        self.phase, weights, rounds = "Repairing", np.ones(self.instance.exams, np.int64), 0
        self._offer(self._kernels.repair(slots, weights, 0, 0)[1])
        while not self.best.valid and (not rounds or (self.progress < 1 and not self.obstacle)):
            seed = native.seed_from(self._rng)
            slots, best = self._kernels.repair(slots, weights, REPAIR_ROUND, seed)
            self._offer(best)
            self.steps, rounds = self.steps + REPAIR_ROUND, rounds + 1
            if rounds == 1 and not self.best.valid:
                self.obstacle = find_obstacle(self.instance)
            self._report(self)

    def _improve(self) -> None:
        self.phase, begun, timed = "Improving", self.progress, self.plan.steps is None
        copies, steps = self._share_out()
        annealing = Annealing(self._kernels, self.best.slots, copies, self._rng)
        (fewest, most), lowest = steps_per_call(self.instance), self.best.penalty
        with ThreadPoolExecutor(self._jobs, "derivo") as pool:
            while lowest and (progress := self.progress) < 1:
                count = round(min(max(steps, fewest), most))
                share = (progress - begun) / (1 - begun)
                outcome = annealing.advance(share, count, pool.map if self._jobs > 1 else map)
                self.steps += count * copies
                if outcome.best_penalty < lowest:
                    lowest, self.best = outcome.best_penalty, Timetable(self.instance, outcome.best)
                if timed:  # steps get quicker as the timetables cool
                    taken = self.progress - progress + 1e-12
                    steps = count * min((1 - begun) / ROUNDS / taken, 2)
                self._report(self)

    def _share_out(self) -> tuple[int, float]:
        """The copies to anneal, and their steps in a round. Only seconds make the threads count."""
        if self.plan.steps is not None:
            steps: float = self.plan.steps - self.steps
            copies = copies_for(self.instance, steps)
        else:
            seconds = (1 - self.progress) * self._seconds * self._jobs
            steps = seconds / typical_step_seconds(self.instance)
            copies = self._jobs * math.ceil(copies_for(self.instance, steps) / self._jobs)
        return copies, steps / copies / ROUNDS


def solve(instance: Instance, **plan: Any) -> Timetable:
    """A clash-free timetable, or else `Unsolved` is raised. The settings are those of `Plan`."""
    return Solver(instance, Plan(**plan)).run()
