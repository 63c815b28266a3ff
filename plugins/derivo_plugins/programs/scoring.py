"""The settings that problems scored by a user's code share, and the objective that they make."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from derivo import Objective, Phenotypes, SettingError, settings
from derivo.native import Floats
from derivo.protocols import Evaluate
from derivo_plugins.programs.failures import FailureCounts
from derivo_plugins.programs.jobs import Job, ProgramFailure, Shape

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

    @property
    def directions(self) -> tuple[bool, ...]:
        if isinstance(self.maximise, tuple):
            return self.maximise
        return (self.maximise,) * (self.objectives or 1)

    @property
    def shape(self) -> Shape:
        return Shape(len(self.directions), self.cases, summable=len(self.directions) == 1)

    def objective(self, evaluate: Evaluate, **options: Any) -> Objective:
        """`evaluate` gives whole rows, with the errors on the cases."""
        count = len(self.directions)

        def without_cases(phenotypes: Phenotypes, seed: int) -> Floats:
            return np.asarray(evaluate(phenotypes, seed))[:, :count]

        return Objective(
            without_cases if self.cases else evaluate,
            evaluate_cases=evaluate if self.cases else None,
            cases=self.cases,
            maximise=self.directions if count > 1 else self.directions[0],
            deterministic=self.deterministic,
            **options,
        )

    def guarded(
        self, job: Job, timeout: float, megabytes: int, kinds: Sequence[str] = KINDS
    ) -> Objective:
        """Runs the job under limits, on as many programs at once as the run has threads."""
        from derivo_plugins.programs.guard import Guard  # an unguarded run starts without it

        guard, tally = (
            Guard(job, self.shape, timeout, megabytes),
            FailureCounts(kinds, self.patience),
        )
        worst = [math.nan] * (len(self.directions) + self.cases)

        def evaluate(phenotypes: Phenotypes, seed: int) -> Floats:
            texts = list(phenotypes)
            # What is cached must not depend on a place in the batch.
            seeds = (0 if self.deterministic else seed + i for i in range(len(texts)))
            outcomes = guard.score([(text, next(seeds) % 2**31) for text in texts])
            tally.count(texts, outcomes)
            return np.array(
                [worst if isinstance(each, ProgramFailure) else each for each in outcomes]
            )

        return self.objective(
            evaluate, threaded=True, state=tally, details=tally.details, close=guard.close
        )
