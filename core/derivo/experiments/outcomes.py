"""What an experiment keeps of each run."""

import math
import traceback
from collections.abc import Mapping
from typing import Any, NamedTuple

import attrs
import numpy as np

from derivo.engine.front import front_of
from derivo.engine.history import COLUMNS
from derivo.engine.result import Result
from derivo.errors import DerivoError

_COUNTS = ("solved_at", "stopped_by", "generations", "individuals", "evaluations")


class FrontPoint(NamedTuple):
    phenotype: str
    objectives: tuple[float, ...]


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
    tested: bool = False
    test_fitness: float | None = None
    """Of the best individual, if it was `tested`. None unless it is finite."""
    front: tuple[FrontPoint, ...] = attrs.field(default=(), repr=False)
    maximise: tuple[bool, ...] = ()
    """The direction of each objective, if a front was kept."""
    solved_after: int | None = None
    """The individuals up to the end of the generation `solved_at`."""
    invalid: float | None = None
    """The share of the last population that is invalid."""
    metrics: Mapping[str, float | None] = attrs.field(factory=dict, hash=False)
    """Their values in the last generation."""

    @property
    def solved(self) -> bool:
        return self.solved_at is not None

    @property
    def program(self) -> str | None:
        """What was scored. A problem that tunes phenotypes gives it as the detail `formula`."""
        formula = (self.details or {}).get("formula")
        return formula if isinstance(formula, str) else self.phenotype

    def scores(self) -> str:
        """The best individual's, in words."""
        named = {"fitness": self.fitness}
        if self.tested:
            named["test fitness"] = self.test_fitness
        words = (f"no finite {k}" if v is None else f"{k} {v!r}" for k, v in named.items())
        return " and ".join(words)

    @classmethod
    def of(cls, setup: str, run: int, result: Result) -> "Outcome":
        best, population, history = result.best, result.population, result.history
        signs = population.signs if population and population.signs[1:] else ()
        metrics = (name for name in history if name not in (*COLUMNS, "test_fitness"))
        solved_after = None
        if (at := result.solved_at) is not None:  # perhaps in a generation that was cut short
            solved_after = int([*history["individuals"][at : at + 1], result.individuals][0])
        return cls(
            setup=setup,
            run=run,
            phenotype=best.phenotype if best else None,
            fitness=strict_json(best.fitness) if best else None,
            objectives=tuple(strict_json(best.objectives)) if best and best.objectives[1:] else (),
            seconds=result.seconds,
            details=strict_json(result.details) or None,
            tested=best is not None and best.test_fitness is not None,
            test_fitness=strict_json(best.test_fitness) if best else None,
            front=tuple(
                FrontPoint(each.phenotype, each.objectives) for each in front_of(population, best)
            ),
            maximise=tuple(sign < 0 for sign in signs),
            solved_after=solved_after,
            invalid=float(np.mean(population.derivations.heights == 0)) if population else None,
            metrics={name: strict_json(history[name][-1]) for name in metrics},
            **{key: getattr(result, key) for key in _COUNTS},
        )

    def to_json(self) -> dict[str, Any]:
        """As `derivo run --json` prints it. The time is left out, as it never repeats."""
        best: dict[str, Any] = {"phenotype": self.phenotype, "fitness": self.fitness}
        if self.objectives:
            best["objectives"] = self.objectives
        if self.tested:
            best["test_fitness"] = self.test_fitness
        front = {"front": [each._asdict() for each in self.front], "maximise": self.maximise}
        return {
            "setup": self.setup,
            "run": self.run,
            "solved": self.solved,
            "best": None if self.phenotype is None else best,
            **{key: getattr(self, key) for key in (*_COUNTS, "solved_after", "invalid")},
            **({"details": self.details} if self.details else {}),
            **({"metrics": self.metrics} if self.metrics else {}),
            **(front if self.maximise else {}),
        }

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> "Outcome":
        best, front = record["best"] or {}, record.get("front", ())
        at_end = record["individuals"] if record["stopped_by"] == "solved" else None
        return cls(
            phenotype=best.get("phenotype"),
            fitness=best.get("fitness"),
            objectives=tuple(best.get("objectives", ())),
            details=record.get("details"),
            tested="test_fitness" in best,
            test_fitness=best.get("test_fitness"),
            front=tuple(FrontPoint(each["phenotype"], tuple(each["objectives"])) for each in front),
            maximise=tuple(record.get("maximise", ())),
            solved_after=record.get("solved_after", at_end),
            invalid=record.get("invalid"),
            metrics=record.get("metrics", {}),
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
