"""The settings that problems scored by a user's code share, and the objective that they make."""

import itertools
import math
import os
import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from derivo import Objective, Phenotypes, SettingError, settings
from derivo.data import Request
from derivo.native import Floats
from derivo.protocols import Evaluate
from derivo_plugins.programs.failures import FailureCounts
from derivo_plugins.programs.jobs import Job, ProgramFailure, Shape, Work

if TYPE_CHECKING:
    from derivo_plugins.programs.guard import Guard

MAX_OBJECTIVES = 1000
MAX_CASES = 1_000_000
KINDS = ("timeout", "memory", "crash", "rejected")


def timeout_setting(default: float | None, note: str = "") -> Any:
    return settings.number(
        default, f"Seconds that one program may take.{note}", low=0.001, same_fitness=True
    )


def memory_setting(default: int | None, note: str = "") -> Any:
    return settings.integer(
        default,
        f"Megabytes that one program may use.{note}",
        low=1,
        high=1 << 30,
        same_fitness=True,
    )


def folder_setting(doc: str) -> Any:
    def convert(value: Any) -> Path:
        if not isinstance(value, str | os.PathLike):
            raise ValueError("the path of a folder.")
        return Path(value)

    doc += " Default: the experiment file's folder, or else the working folder."
    return settings.field(None, doc, convert, folder=True)


def _function(value: Any) -> Any:
    if isinstance(value, str):
        module, _, attribute = (part.strip() for part in value.rpartition(":"))
        if attribute and (module.endswith(".py") or all(module.split("."))):
            return f"{module}:{attribute}"
    if not callable(value):
        raise ValueError("a function, or its name as module:function or file.py:function.")
    return value


def function_setting(
    default: Any = settings.REQUIRED, doc: str = "The function, or its name as module:function."
) -> Any:
    return settings.field(default, doc, _function)


def _directions(value: Any) -> bool | tuple[bool, ...]:
    if isinstance(value, bool):
        return value
    if isinstance(value, list | tuple) and all(isinstance(each, bool) for each in value):
        return tuple(value)
    raise ValueError("true or false, or a list with one of them for each objective.")


def _outputs(value: Any) -> bool | int:
    if not isinstance(value, int) or not 0 <= value <= MAX_CASES:
        raise ValueError(f"true for one on each case, or a number up to {MAX_CASES:,}.")
    return value


class CasesMiscounted(UserWarning):
    """What was read as the fitness behaves like the error on one more case."""


def _check_count_of_cases(fitness: Floats, errors: Floats) -> None:
    """With `cases` one too low, the first error passes for the fitness. A real fitness is not zero
    for one program and higher for another that does better on the cases.
    """
    if not fitness.all():
        perfect = np.flatnonzero(fitness == 0)
        worst = errors[perfect[errors[perfect].max(axis=1).argmax()]]
        others = errors[fitness > 0]
        if ((others <= worst).all(axis=1) & (others < worst / 2).any(axis=1)).any():
            warnings.warn(
                "The first number of a score is read as the fitness. It is 0 for a program that is "
                "worse on the cases than others. If it is the error on a case, raise cases by one.",
                CasesMiscounted,
                stacklevel=1,
            )


@attrs.frozen(kw_only=True)
class Scored:
    """What the numbers that a user's code gives for a phenotype mean."""

    objectives: int | None = settings.integer(
        None,
        "The objectives in a score. Default: as many as maximise lists, or one.",
        low=1,
        high=MAX_OBJECTIVES,
    )
    maximise: bool | tuple[bool, ...] = settings.field(
        False, "Higher is better. A list gives each objective's direction.", _directions
    )
    cases: int = settings.integer(
        0,
        "The errors on single cases that follow the objectives. Given alone, they are summed.",
        high=MAX_CASES,
    )
    outputs: bool | int = settings.field(
        False,
        "What the program gave, after the errors: true for one on each case, or how many.",
        _outputs,
        same_fitness=True,
    )
    descriptors: int = settings.integer(
        0,
        "The numbers that describe its behaviour, for map-elites. They come last.",
        high=MAX_OBJECTIVES,
        same_fitness=True,
    )
    changes: bool = settings.flag(False, "The score depends on the generation, which is told.")
    samples: bool = settings.flag(
        False, "It is told which cases are wanted, and scores only those.", same_fitness=True
    )
    deterministic: bool = settings.flag(
        False, "A phenotype always scores alike, so may be cached.", same_fitness=True
    )
    patience: int = settings.integer(
        500,
        "Stop if this many guarded programs fail before any is scored. 0: never.",
        same_fitness=True,
    )

    def __attrs_post_init__(self) -> None:
        if len(self.directions) != (self.objectives or len(self.directions) or 1):
            raise SettingError(
                f"maximise lists {len(self.directions)} direction(s), "
                f"but objectives is {self.objectives or 1}."
            )
        if not self.cases and (self.samples or self.outputs is True):
            key = "samples" if self.samples else "outputs"
            raise SettingError(f"{key} = true needs cases, the number of fitness cases.", key=key)

    @property
    def directions(self) -> tuple[bool, ...]:
        if isinstance(self.maximise, tuple):
            return self.maximise
        return (self.maximise,) * (self.objectives or 1)

    @property
    def shape(self) -> Shape:
        return self.shape_for(Request())

    def shape_for(self, request: Request) -> Shape:
        cases = self.cases if request.cases is None else len(request.cases)
        outputs, count = cases if self.outputs is True else self.outputs, len(self.directions)
        return Shape(count, cases, count == 1, outputs, self.descriptors)

    def told(self, request: Request) -> dict[str, Any]:
        """What the user's code is given besides the phenotype."""
        told: dict[str, Any] = {"generation": request.generation} if self.changes else {}
        if self.samples:
            wanted = range(self.cases) if request.cases is None else request.cases.tolist()
            told["cases"] = tuple(wanted)
        return told

    def seeds(self, seed: int) -> Iterator[int]:
        """One for each phenotype. What is cached must not depend on a place in the batch."""
        return (0 if self.deterministic else each % 2**31 for each in itertools.count(seed))

    @property
    def testing(self) -> "Scored":
        """A test is told nothing, and gives the objectives alone."""
        return Scored(maximise=self.directions)

    def objective(self, evaluate: Evaluate, **options: Any) -> Objective:
        """`evaluate` gives whole rows."""

        def by_name(phenotypes: Phenotypes, seed: int) -> dict[str, Floats]:
            parts = self.shape_for(phenotypes.request).parts
            cuts = list(itertools.accumulate(parts.values()))[:-1]
            rows = np.asarray(evaluate(phenotypes, seed))
            named = dict(zip(parts, np.hsplit(rows, cuts), strict=True))
            if self.cases and directions == (False,):
                _check_count_of_cases(named["fitness"][:, 0], named["errors"])
            return named

        parts, directions = self.shape.parts, self.directions
        columns: dict[str, int | None] = {n: parts[n] for n in parts.keys() - {"fitness", "errors"}}
        return Objective(
            by_name if len(parts) > 1 else evaluate,
            evaluate_cases=by_name if self.cases else None,
            cases=self.cases,
            columns=columns | ({"outputs": None} if self.outputs is True else {}),
            samples=self.samples,
            changes=self.changes,
            maximise=directions if len(directions) > 1 else directions[0],
            deterministic=self.deterministic,
            **options,
        )

    def guarded(
        self,
        job: Job,
        timeout: float,
        megabytes: int,
        kinds: Sequence[str] = KINDS,
        test: Job | None = None,
    ) -> Objective:
        """Runs the job under limits, on as many programs at once as the run has threads."""
        from derivo_plugins.programs.guard import Guard  # an unguarded run starts without it

        jobs = [job] if test is None else [job, test]
        return self.under(*(Guard(each, timeout, megabytes) for each in jobs), kinds=kinds)

    def under(
        self, guard: "Guard", tester: "Guard | None" = None, *, kinds: Sequence[str] = KINDS
    ) -> Objective:
        tally = FailureCounts(kinds, self.patience)
        guard, tester = guard.shared(), tester and tester.shared()

        def close() -> None:
            for each in filter(None, (guard, tester)):
                each.end_run()

        return self.objective(
            partial(self._evaluate, guard, tally),
            test=tester and partial(self.testing._evaluate, tester, FailureCounts(kinds, 0)),
            threaded=True,
            state=tally,
            details=tally.details,
            close=close,
        )

    def _evaluate(
        self, guard: "Guard", tally: FailureCounts, phenotypes: Phenotypes, seed: int
    ) -> Floats:
        texts, shape = list(phenotypes), self.shape_for(phenotypes.request)
        tasks = list(zip(texts, self.seeds(seed), strict=False))
        outcomes = guard.score(Work(tasks, shape, self.told(phenotypes.request)))
        tally.count(texts, outcomes)
        worst = [math.nan] * shape.width
        return np.array([worst if isinstance(each, ProgramFailure) else each for each in outcomes])
