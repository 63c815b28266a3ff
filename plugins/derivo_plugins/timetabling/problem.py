"""Timetabling as a problem for any method: a phenotype is a heuristic that builds timetables."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from derivo import Grammar, Objective, Phenotypes, SettingError, native, settings
from derivo.engine import race
from derivo.native import Floats, Rng
from derivo_plugins.expressions import Language
from derivo_plugins.timetabling import heuristics
from derivo_plugins.timetabling.binding import CompiledInstance
from derivo_plugins.timetabling.construction import FRESH_BUILDS, BuildScorer, construct, seeds_from
from derivo_plugins.timetabling.instance import PROXIMITY, Instance
from derivo_plugins.timetabling.picture import draw
from derivo_plugins.timetabling.reading import courses_beside
from derivo_plugins.timetabling.sources import Sources

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RACE_SHARE = 0.15
"""The builds that choose the best heuristic, for each that training was allowed."""
MAX_RACE_EXAMS = 1_000_000
"""Those builds place at most so many exams, as Ctrl-C and time limits wait for them."""


def several(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, list | tuple) else (value,)


def files_or_instances(value: Any) -> Any:
    def source(each: Any) -> Instance | Path:
        if isinstance(each, str | os.PathLike) and Path(each).is_file():
            return Path(each)
        if isinstance(each, Instance):
            return each
        raise ValueError("the path of a file that exists, or a list of them.")

    return tuple(map(source, value)) if value and isinstance(value, list | tuple) else source(value)


def counts(value: Any) -> Any:
    if not several(value) or not all(type(each) is int and each >= 0 for each in several(value)):
        raise ValueError("a whole number, or a list of them.")
    return value if isinstance(value, int) else tuple(value)


@attrs.frozen(kw_only=True)
class Timetabling:
    """Evolves heuristics that build exam timetables (Nohejl 2011, section 3.9).

    Fitness is the penalty plus alpha for each unplaced exam, averaged over the builds. With several
    instances it is the mean of that per student.
    """

    instance: Any = settings.field(
        None,
        "A Toronto .stu file or a table of enrolments, or a list of them. Default: a demo.",
        files_or_instances,
        path=True,
    )
    slots: Any = settings.field(None, "The number of slots, or one for each instance.", counts)
    primitives: str = settings.choice(
        "rich", "The grammar, unless you give your own.", heuristics.GRAMMARS, same_fitness=True
    )
    alpha: float | None = settings.number(
        None,
        "The fitness that an unplaced exam adds. Default: more than any penalty could make up for.",
        low=0,
        high=1e18,
    )
    builds: int = settings.integer(3, "For a heuristic that uses chance.", low=1, high=1000)
    confirm: bool = settings.flag(
        True, "Choose the best heuristic, and score it, on seeds that training never used."
    )
    seats: Any = settings.field(None, "In every slot, or a list with each slot's.", counts)
    rules: Path | None = settings.path(None, "A table of pins and bars: exam, rule, slot.")
    student_column: str | None = settings.anything(None, "Of a table. Default: found by its name.")
    exam_column: str | None = settings.anything(None, "Of a table. Default: found by its name.")

    def __attrs_post_init__(self) -> None:
        given = several(self.instance)
        if self.slots is None and any(isinstance(source, Path) for source in given):
            raise SettingError("slots is missing. The files do not say how many there are.")
        if self.slots is not None and any(isinstance(source, Instance) for source in given):
            raise SettingError("slots is given, but an Instance has its own.")
        if len(several(self.slots)) not in (1, len(given)):
            raise SettingError(f"slots must be one number, or one for each of {len(given)}.")

    @cached_property
    def instances(self) -> tuple[Instance, ...]:
        given, slots = several(self.instance), several(self.slots)
        slots *= len(given) // len(slots)
        return tuple(map(self._load, given, slots))

    def _load(self, source: Instance | Path | None, slots: Any) -> Instance:
        keys = ("seats", "rules", "student_column", "exam_column")
        instance = Sources(slots=slots, **{key: getattr(self, key) for key in keys}).load(source)
        if instance.calendar or instance.rooms:
            raise SettingError(
                f"{instance.name} has a calendar or rooms, which construction heuristics ignore. "
                "Use the problem timetable-search."
            )
        if tied := [rule.text for rule in instance.rules if rule.kind not in ("pin", "bar")]:
            raise SettingError(f"Construction heuristics keep only pins and bars, not: {tied[0]}.")
        return instance

    @cached_property
    def _kernels(self) -> tuple[CompiledInstance, ...]:
        return tuple(map(CompiledInstance, self.instances))

    def files(self) -> list[Path]:
        """Those that no setting names."""
        paths = (source for source in several(self.instance) if isinstance(source, Path))
        return list(filter(None, map(courses_beside, paths)))

    def default_grammar(self) -> Grammar:
        return heuristics.grammar(self.primitives)

    def _alphas(self) -> list[float]:
        """By default one unplaced exam in one build outweighs the worst penalties everywhere."""
        if self.alpha is not None:
            return [self.alpha] * len(self.instances)
        worst = sum(each.pairs[2].sum() / each.students for each in self.instances)
        worst *= PROXIMITY.max() * self.builds
        return [round(worst * each.students) + 1 for each in self.instances]

    def scorers(self, seed: int, state: dict[str, Any]) -> list[BuildScorer]:
        """One for each instance. They keep the best timetables in the state of an objective."""
        return [
            BuildScorer(kernels, alpha, self.builds, seed, state, f"best_{at}")
            for at, (kernels, alpha) in enumerate(zip(self._kernels, self._alphas(), strict=True))
        ]

    def prepare(self, grammar: Grammar, rng: Rng) -> Objective:
        Language.for_grammar(grammar, heuristics.VOCABULARY, "lua")  # fails before the run starts
        state: dict[str, Any] = {}
        seed = native.seed_from(rng)
        scorers = self.scorers(seed, state)

        def evaluate(phenotypes: Phenotypes, seed: int) -> Floats:
            return self._combined([scorer(phenotypes, seed) for scorer in scorers])

        def measure(texts: Sequence[str], seeds: NDArray[np.uint64]) -> Floats:
            return self._combined([scorer.measure(texts, seeds) for scorer in scorers])

        def confirm(finalists: list[str], evaluations: int) -> tuple[int, float]:
            """The race is won partly by luck too, so the winner is scored on yet other seeds."""
            builds, stream = self._race_builds(evaluations), np.random.default_rng([seed, 1])
            place = race(finalists, measure, builds, stream)
            return place, float(measure([finalists[place]], seeds_from(seed))[0])

        def details(heuristic: str) -> dict[str, Any]:
            each = [scorer.details(heuristic) for scorer in scorers]
            fresh = float(self._combined([one["fresh_fitness"] for one in each]))
            return each[0] if len(each) == 1 else {"fresh_fitness": fresh, "instances": each}

        return Objective(
            evaluate,
            threaded=True,
            state=state,
            details=details,
            noisy=False,
            confirm=confirm if self.confirm else None,
        )

    def _combined(self, fitness: Sequence[ArrayLike]) -> Floats:
        """From the fitness on each instance."""
        if len(fitness) == 1:
            return np.asarray(fitness[0])
        pairs = zip(fitness, self.instances, strict=True)
        return np.asarray(sum(np.divide(own, each.students) for own, each in pairs) / len(fitness))

    def _race_builds(self, evaluations: int) -> int:
        exams = sum(each.exams for each in self.instances)
        return min(int(RACE_SHARE * evaluations * self.builds), MAX_RACE_EXAMS // exams)

    def draw(self, phenotype: str, figure: "Figure") -> None:
        """The best of some builds on the first instance."""
        draw(construct(self.instances[0], phenotype, builds=FRESH_BUILDS), figure)
