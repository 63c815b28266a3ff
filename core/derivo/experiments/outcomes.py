"""What an experiment keeps of each run."""

import math
import traceback
from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from derivo.engine.result import Result
from derivo.errors import DerivoError

_COUNTS = ("solved_at", "stopped_by", "generations", "individuals", "evaluations")


@attrs.frozen(kw_only=True)
class Outcome:
    """The summary of one run. Two are equal if all but their times are."""

    setup: str
    run: int
    phenotype: str | None
    """Of the best individual. None only if every one was invalid."""
    fitness: float | None
    """None unless it is finite."""
    objectives: tuple[float | None, ...] = ()
    """All of them, if there are several."""
    solved_at: int | None
    stopped_by: str | None
    generations: int
    individuals: int
    evaluations: int
    seconds: float = attrs.field(eq=False)
    details: Mapping[str, Any] | None = attrs.field(default=None, hash=False)

    @property
    def solved(self) -> bool:
        return self.solved_at is not None

    @classmethod
    def of(cls, setup: str, run: int, result: Result) -> "Outcome":
        best = result.best
        return cls(
            setup=setup,
            run=run,
            phenotype=best.phenotype if best else None,
            fitness=strict_json(best.fitness) if best else None,
            objectives=tuple(strict_json(best.objectives)) if best and best.objectives[1:] else (),
            seconds=result.seconds,
            details=strict_json(result.details) or None,
            **{key: getattr(result, key) for key in _COUNTS},
        )

    def to_json(self) -> dict[str, Any]:
        """As `derivo run --json` prints it. The time is left out, as it never repeats."""
        best: dict[str, Any] = {"phenotype": self.phenotype, "fitness": self.fitness}
        if self.objectives:
            best["objectives"] = self.objectives
        return {
            "setup": self.setup,
            "run": self.run,
            "solved": self.solved,
            "best": None if self.phenotype is None else best,
            **{key: getattr(self, key) for key in _COUNTS},
            **({"details": self.details} if self.details else {}),
        }

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> "Outcome":
        best = record["best"] or {}
        return cls(
            phenotype=best.get("phenotype"),
            fitness=best.get("fitness"),
            objectives=tuple(best.get("objectives", ())),
            details=record.get("details"),
            **{key: record[key] for key in ("setup", "run", "seconds", *_COUNTS)},
        )


@attrs.frozen
class RunFailure:
    """A run that ended in an error. Resuming tries it again."""

    setup: str
    run: int
    message: str
    traceback: str = ""
    """Empty for a mistake that the message explains."""

    @classmethod
    def of(cls, setup: str, run: int, error: BaseException) -> "RunFailure":
        if isinstance(error, DerivoError):
            return cls(setup, run, str(error))
        if isinstance(error, MemoryError):
            return cls(setup, run, "The run does not fit in memory. Lower its size or --jobs.")
        return cls(setup, run, repr(error), "".join(traceback.format_exception(error)))

    def __str__(self) -> str:
        return f"Run {self.run} of '{self.setup}' failed: {self.traceback or self.message}"


def strict_json(value: Any) -> Any:
    """The value with NumPy's types made plain, and None for numbers that JSON lacks."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, np.ndarray | np.generic):
        return strict_json(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): strict_json(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [strict_json(part) for part in value]
    return value if value is None or isinstance(value, str | int) else str(value)
