"""Applies and scores construction heuristics."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from derivo import Phenotypes, SettingError
from derivo.native import Floats
from derivo_plugins.timetabling.binding import Builds, CompiledInstance
from derivo_plugins.timetabling.heuristics import SATURATION
from derivo_plugins.timetabling.instance import Instance
from derivo_plugins.timetabling.timetable import Timetable

FRESH_BUILDS = 30
REMEMBERED_CHARACTERS = 8_000_000


def seeds_from(seed: int, count: int = FRESH_BUILDS) -> NDArray[np.uint64]:
    return np.asarray(np.random.SeedSequence(seed).generate_state(count, np.uint64), np.uint64)


def construct(
    instance: Instance, heuristic: str = SATURATION, *, builds: int = 1, seed: int = 0
) -> Timetable:
    """The best of a heuristic's builds. It has no clash, but may leave exams unplaced."""
    if builds < 1:
        raise SettingError(f"builds is {builds}, but must be at least 1.")
    seeds = seeds_from(seed, builds)
    return Timetable(
        instance, CompiledInstance(instance).build(Phenotypes([heuristic]), 0, seeds).slots
    )


class BuildScorer:
    """Formula (2) of Nohejl (2011) on one instance for one run. It keeps the best timetable met
    in `state`, under its key, whatever the order in which the builds are made.

    As in the thesis, every heuristic's first build draws from one stream, fixed for the run.
    """

    def __init__(
        self,
        kernels: CompiledInstance,
        alpha: float,
        builds: int,
        seed: int,
        state: dict[str, Any],
        key: str,
    ) -> None:
        self._kernels, self._alpha, self._builds, self._seed = kernels, alpha, builds, seed
        self._state, self._key, self._lock = state, key, threading.Lock()
        self._first_builds: dict[str, tuple[float, bool]] = {}
        self._characters = 0

    def __call__(self, phenotypes: Phenotypes, seed: int) -> Floats:
        fitness, drew = np.array(self._build_once(phenotypes)).T
        if (again := np.flatnonzero(drew)).size and self._builds > 1:
            streams = (again.astype(np.uint64) + np.uint64(seed))[:, None] * self._builds
            seeds = streams + np.arange(1, self._builds, dtype=np.uint64)
            builds = self._kernels.build(phenotypes, again.repeat(self._builds - 1), seeds.ravel())
            self._offer(builds)
            others = self._fitness(builds).reshape(seeds.shape).sum(axis=1)
            fitness[again] = (fitness[again] + others) / self._builds
        return np.asarray(fitness)

    def _build_once(self, phenotypes: Phenotypes) -> list[tuple[float, bool]]:
        """The fitness of each heuristic's first build, and whether chance had a part in it."""
        if self._characters > REMEMBERED_CHARACTERS:
            self._first_builds, self._characters = {}, 0
        known, texts = self._first_builds, list(phenotypes)
        if new := {text: at for at, text in enumerate(texts) if text not in known}:
            builds = self._kernels.build(phenotypes, list(new.values()), [self._seed] * len(new))
            self._offer(builds)
            outcomes = zip(self._fitness(builds).tolist(), (builds.draws > 0).tolist(), strict=True)
            known.update(zip(new, outcomes, strict=True))
            self._characters += sum(map(len, new))
        return [known[text] for text in texts]

    def _fitness(self, builds: Builds) -> Floats:
        return np.asarray(builds.penalties + float(self._alpha) * builds.unplaced)

    def _offer(self, builds: Builds) -> None:
        score = [int(builds.unplaced[builds.winner]), int(builds.penalties[builds.winner])]
        with self._lock:
            held = self._state.get(self._key)
            if held is None or score <= held[:2]:
                offered = score + builds.slots.tolist()
                self._state[self._key] = min(offered, held or offered)

    def measure(self, heuristics: Sequence[str], seeds: NDArray[np.uint64]) -> Floats:
        """Each one's mean fitness over a build from each seed. Their timetables are not kept."""
        which = np.arange(len(heuristics)).repeat(len(seeds))
        builds = self._kernels.build(Phenotypes(heuristics), which, np.tile(seeds, len(heuristics)))
        return np.asarray(self._fitness(builds).reshape(-1, len(seeds)).mean(axis=1))

    def best(self) -> Timetable | None:
        held = self._state.get(self._key)
        return None if held is None else Timetable(self._kernels.instance, held[2:])

    def details(self, heuristic: str) -> dict[str, Any]:
        """The heuristic on seeds that training never used, and the best timetable met."""
        instance, best = self._kernels.instance, self.best()
        fresh = self._kernels.build(Phenotypes([heuristic]), 0, seeds_from(self._seed))
        complete = fresh.penalties[fresh.unplaced == 0] / instance.students
        details = {
            "instance": instance.name,
            "students": instance.students,
            "fresh_fitness": float(self._fitness(fresh).mean()),
            "fresh_complete": len(complete) / FRESH_BUILDS,
            "fresh_cost": float(complete.mean()) if len(complete) else None,
        }
        if best is not None:
            details["best_unplaced"], details["best_penalty"] = len(best.unplaced), best.penalty
            details["best_cost"] = best.cost if best.valid else None
            details["best_timetable"] = best.by_name()
        return details
