"""Calls a user's function, and says which phenotype it failed on."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from derivo import FitnessError, Grammar, Objective, Phenotypes, SettingError, settings
from derivo.native import Floats, Rng
from derivo_plugins.programs.functions import Named, described
from derivo_plugins.programs.jobs import ScriptError, Shape, reals
from derivo_plugins.programs.python import PythonJob, make_portable
from derivo_plugins.programs.scoring import (
    Scored,
    folder_setting,
    function_setting,
    memory_setting,
    timeout_setting,
)

DEFAULT_TIMEOUT = 10
DEFAULT_MEMORY = 1024


@attrs.frozen
class Function(Scored):
    """A Python function from a phenotype to its fitness. With a timeout or a memory limit it is
    guarded: it runs in other processes, and a program that loops, crashes or eats memory gets the
    worst fitness.
    """

    function: Callable[..., Any] | str = function_setting()
    batch: bool = settings.flag(
        False, "It takes a list of phenotypes and gives a fitness for each.", same_fitness=True
    )
    timeout: float | None = timeout_setting(None, f" Default, if guarded: {DEFAULT_TIMEOUT}.")
    memory: int | None = memory_setting(None, f" Default, if guarded: {DEFAULT_MEMORY}.")
    folder: Path | None = folder_setting("Where the module is looked for first.")

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        if self.batch and (self.timeout or self.memory):
            raise SettingError("timeout and memory apply to one program, so batch must be false.")

    def files(self) -> list[Path]:
        """The source of a named function, if it is in the folder."""
        return target.files() if isinstance(target := self._target(), Named) else []

    def _target(self) -> Callable[..., Any] | Named:
        if isinstance(self.function, str):
            return Named.of(self.function, self.folder or Path())
        return self.function

    def prepare(self, grammar: Grammar, rng: Rng) -> Objective:
        """Only here is a module imported, so reading saved settings runs none of their code."""
        target = self._target()
        if self.timeout or self.memory:
            limits = self.timeout or DEFAULT_TIMEOUT, self.memory or DEFAULT_MEMORY
            make_portable(target)
            return self.guarded(PythonJob(target), *limits)
        try:
            function = target.load() if isinstance(target, Named) else target
        except ScriptError as error:
            raise SettingError(str(error)) from error.__cause__
        evaluate = partial(_evaluate_batch if self.batch else _evaluate_each, function, self.shape)
        return self.objective(evaluate, whole_batches=self.batch)


def _evaluate_each(
    function: Callable[[str], Any], shape: Shape, phenotypes: Phenotypes, seed: int
) -> Floats:
    results: list[Any] = []
    try:
        for text in phenotypes:  # not map, which would take StopIteration for the end
            results.append(function(text))
    except (Exception, SystemExit) as error:
        raise FitnessError(_raised(error), phenotypes[len(results)]) from error
    return scores_of(results, shape, phenotypes)


def _evaluate_batch(
    function: Callable[[list[str]], Any], shape: Shape, phenotypes: Phenotypes, seed: int
) -> Floats:
    batch = f" It was given a batch of {len(phenotypes)}, of which the first is shown."
    try:
        returned = function(list(phenotypes))
        results = list(returned) if np.iterable(returned) else [returned]
    except (Exception, SystemExit) as error:
        raise FitnessError(_raised(error) + batch, phenotypes[0]) from error
    if len(results) != len(phenotypes):
        reason = f"The fitness function returned {len(results)} value(s)."
        raise FitnessError(reason + batch, phenotypes[0])
    return scores_of(results, shape, phenotypes)


def _raised(error: BaseException) -> str:
    reason = f"The fitness function raised {described(error)}."
    if " at <string>, line " in reason:
        reason += " To give a program that fails the worst fitness instead, set problem.timeout."
    return reason


def scores_of(results: list[Any], shape: Shape, phenotypes: Phenotypes) -> Floats:
    if shape.objectives + shape.cases == 1:
        try:
            return np.frombuffer(reals(results))
        except (TypeError, OverflowError):
            pass
    rows: list[list[float]] = []
    try:
        for result in results:
            rows.append(shape.row(result))
    except ScriptError as error:
        raise FitnessError(str(error), phenotypes[len(rows)]) from None
    return np.array(rows)
