"""Calls a user's function in this process, and says which phenotype it failed on."""

import math
import struct
import warnings
from collections.abc import Callable
from functools import cached_property, partial
from time import perf_counter
from typing import Any

import numpy as np

from derivo import FitnessError, Phenotypes
from derivo.engine import check_cancelled, seconds_left
from derivo.native import Floats
from derivo_plugins.programs.alarms import Overdue, call_within
from derivo_plugins.programs.chance import Generators, seed_all
from derivo_plugins.programs.functions import described
from derivo_plugins.programs.jobs import ScriptError, Shape, reals
from derivo_plugins.programs.scoring import Scored

GRACE_SECONDS = 3.0
"""Past the run's `seconds`, a call may go on for this long, or for thrice the longest so far."""


class ProgramHung(UserWarning):
    """A function without the guard was still at one program when the run's time was up."""


class Direct:
    """Seeding takes longer than a cheap function, so it stops if the first call draws nothing.

    Should a later call draw after all, its slice is scored again with seeds, so the result is
    always that of seeding every call.
    """

    def __init__(self, function: Callable[..., Any], problem: Scored, batch: bool) -> None:
        self._function, self._problem, self._batch = function, problem, batch
        self._shape, self._tells = problem.shape, problem.changes or problem.samples
        self._draws: bool | None = None
        self._longest = 0.0
        self._hung: dict[str, str] = {}

    @cached_property
    def _generators(self) -> Generators:
        return Generators()

    def evaluate(self, phenotypes: Phenotypes, seed: int) -> Floats:
        function, shape, texts = self._function, self._shape, phenotypes.tolist()
        if self._tells:
            function = partial(function, **self._problem.told(phenotypes.request))
            shape = self._problem.shape_for(phenotypes.request)
        results: list[Any] = []
        arguments: list[Any] = texts
        if self._batch:
            function, arguments = partial(_whole_batch, function), [texts]
        try:
            if (left := seconds_left()) == math.inf:
                self._call(function, arguments, seed, results)
            else:
                self._call_within(left, partial(self._call, function, arguments, seed, results))
        except Overdue:
            self._give_up(texts[min(len(results), len(texts) - 1)])
        except (Exception, SystemExit) as error:
            reason = _raised(error) + self._batch_note(texts)
            raise FitnessError(reason, texts[min(len(results), len(texts) - 1)]) from error
        if self._batch and len(results := results[0]) != len(texts):
            reason = f"The fitness function returned {len(results)} value(s)."
            raise FitnessError(reason + self._batch_note(texts), texts[0])
        return scores_of(results, shape, phenotypes)

    def details(self, best: str) -> dict[str, str]:
        return self._hung

    def _call(
        self, function: Callable[[Any], Any], arguments: list[Any], seed: int, results: list[Any]
    ) -> None:
        def unseeded() -> None:
            results.extend(map(function, arguments))
            if len(results) < len(arguments):  # map took the function's StopIteration for the end
                function(arguments[len(results)])
                raise StopIteration

        generators = self._generators
        if self._draws is False:
            if not generators.watch(unseeded):
                return
            self._draws = True
            results.clear()
        with generators.borrowed():
            for argument, own in zip(arguments, self._problem.seeds(seed), strict=False):
                seed_all(own)
                before = self._draws or generators.mark()
                results.append(function(argument))
                self._draws = self._draws or generators.mark() != before

    def _call_within(self, left: float, work: Callable[[], None]) -> None:
        started = perf_counter()
        call_within(max(left, 0) + max(GRACE_SECONDS, 3 * self._longest), work)
        self._longest = max(self._longest, perf_counter() - started)

    def _give_up(self, text: str) -> None:
        self._hung = {"hung": text}
        reason = (
            "The run's seconds were up, and the fitness function had not returned. To give such "
            "a program the worst fitness and go on, set problem.timeout."
        )
        warnings.warn(str(FitnessError(reason, text)), ProgramHung, stacklevel=1)
        check_cancelled()

    def _batch_note(self, texts: list[str]) -> str:
        note = f" It was given a batch of {len(texts)}, of which the first is shown."
        return note if self._batch else ""


def _whole_batch(function: Callable[[list[str]], Any], texts: list[str]) -> list[Any]:
    returned = function(list(texts))
    return list(returned) if np.iterable(returned) else [returned]


def _raised(error: BaseException) -> str:
    reason = f"The fitness function raised {described(error)}."
    if " at <string>, line " in reason:
        reason += " To give a program that fails the worst fitness instead, set problem.timeout."
    return reason


def _are_plain_numbers(results: list[Any]) -> bool:
    """Their sum tells that six times as fast as their types do."""
    if type(results[0]) not in (float, int):
        return False
    with np.errstate(all="ignore"):
        return type(sum(results)) in (float, int)


def _all_at_once(results: list[Any], shape: Shape) -> Floats | None:
    """What `Shape.row` makes of each, if they are all numbers, or all rows of one length."""
    if shape.width == 1:
        if len(results) > 50 and _are_plain_numbers(results):
            return np.frombuffer(struct.pack(f"{len(results)}d", *results))
        return np.frombuffer(reals(results))
    table = np.array(results)
    if table.ndim != 2 or table.dtype.kind not in "fiub":
        return None
    table = table.astype(np.float64, copy=False)
    if shape.summable and shape.cases and table.shape[1] == shape.width - 1:
        return np.column_stack((list(map(sum, table[:, : shape.cases].tolist())), table))
    return table if table.shape[1] == shape.width else None


def scores_of(results: list[Any], shape: Shape, phenotypes: Phenotypes) -> Floats:
    try:
        if (scores := _all_at_once(results, shape)) is not None:
            return scores
    except (TypeError, ValueError, OverflowError, RuntimeError, struct.error):
        pass  # one by one, they are read or explained
    rows: list[list[float]] = []
    try:
        for result in results:
            rows.append(shape.row(result))
    except ScriptError as error:
        raise FitnessError(str(error), phenotypes[len(rows)]) from None
    return np.array(rows)
