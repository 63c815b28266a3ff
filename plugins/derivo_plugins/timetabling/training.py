"""Local search as a problem for any method: a phenotype is a heuristic that improves timetables."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from derivo import Grammar, Objective, Phenotypes, SettingError, settings
from derivo.native import Floats, Rng
from derivo_plugins.expressions import Language
from derivo_plugins.timetabling import improvement
from derivo_plugins.timetabling.instance import Instance
from derivo_plugins.timetabling.model import CompiledModel, Layout
from derivo_plugins.timetabling.picture import draw
from derivo_plugins.timetabling.problem import counts, files_or_instances, several
from derivo_plugins.timetabling.reading import courses_beside
from derivo_plugins.timetabling.solver import solve
from derivo_plugins.timetabling.sources import Sources

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BASELINE_RUNS = 5
FIRST_SOLUTION_STEPS = 10_000_000


def _by_name(weights: object) -> dict[str, Any]:
    if not isinstance(weights, Mapping):
        raise ValueError("a table of names and penalties.")
    return {str(name): weight for name, weight in weights.items()}


def _files(default: None, doc: str) -> Any:
    return settings.field(
        default, f"{doc} One for all instances, or a list.", files_or_instances, path=True
    )


@attrs.frozen(kw_only=True)
class TimetableSearch:
    """Evolves the local search that improves exam timetables.

    Fitness is the penalty after a fixed amount of work, as a geometric mean over the instances,
    where the hand-set annealer's is 100.
    """

    instance: Any = settings.field(
        None,
        "An .exam or .stu file or a table, or a list. Default: a demo.",
        files_or_instances,
        path=True,
    )
    slots: Any = settings.field(
        None, "One for all instances, or a list. 0 where a file or calendar tells.", counts
    )
    calendar: Any = _files(None, "A table of sittings.")
    rooms: Any = _files(None, "A table of rooms.")
    exams: Any = _files(None, "A table of durations.")
    rules: Any = _files(None, "A table of rules.")
    weights: Any = settings.field(None, "Penalties by name.", _by_name)
    steps: int = settings.integer(
        2000, "For each instance. A million take about a second.", low=1, high=10**8
    )

    @cached_property
    def instances(self) -> tuple[Instance, ...]:
        given, keys = several(self.instance), ("slots", "calendar", "rooms", "exams", "rules")
        columns = {key: several(getattr(self, key)) for key in keys}
        for key, column in columns.items():
            if len(column) not in (1, len(given)):
                raise SettingError(f"Give one {key}, or one for each of {len(given)} instances.")

        def load(at: int) -> Instance:
            own = {key: column[at % len(column)] or None for key, column in columns.items()}
            return Sources(**own, weights=self.weights or {}).load(given[at])

        return tuple(map(load, range(len(given))))

    @cached_property
    def _starts(self) -> list[tuple[CompiledModel, Layout]]:
        starts = []
        for instance in self.instances:
            first = solve(instance, steps=FIRST_SOLUTION_STEPS, seed=0, jobs=1, improve=False)
            model = CompiledModel(instance, first)
            starts.append((model, model.layout_of(first)))
        return starts

    def _log_penalties(self, heuristics: Phenotypes, seed: int) -> Floats:
        programs = improvement.compiled(heuristics)
        penalties = [
            [
                model.improve(start, programs, self.steps, (seed + at) % 2**64, which=at).penalty
                for model, start in self._starts
            ]
            for at in range(len(heuristics))
        ]
        return np.asarray(np.log1p(penalties).mean(axis=1))

    @cached_property
    def _baseline(self) -> float:
        annealers = Phenotypes([improvement.ANNEALER] * BASELINE_RUNS)
        return float(self._log_penalties(annealers, 0).mean())

    def files(self) -> list[Path]:
        """Those that no setting names."""
        paths = (source for source in several(self.instance) if isinstance(source, Path))
        return list(filter(None, map(courses_beside, paths)))

    def default_grammar(self) -> Grammar:
        return improvement.grammar()

    def prepare(self, grammar: Grammar, rng: Rng) -> Objective:
        Language.for_grammar(grammar, improvement.VOCABULARY, "lua")  # fails before the run starts
        baseline = self._baseline

        def evaluate(heuristics: Phenotypes, seed: int) -> Floats:
            return 100 * np.exp(self._log_penalties(heuristics, seed) - baseline)

        return Objective(evaluate, threaded=True, noisy=True)

    def draw(self, phenotype: str, figure: "Figure") -> None:
        """What it makes of the first instance."""
        model, start = self._starts[0]
        draw(
            model.timetable(model.improve(start, improvement.compiled(phenotype), self.steps, 0)),
            figure,
        )
