"""What a guarded process is asked to do, and what it can answer."""

import math
import reprlib
import signal
from array import array
from collections.abc import Callable, Sequence
from numbers import Complex, Real
from pathlib import Path
from typing import Any, NamedTuple, Protocol

MEGABYTE = 1 << 20


class ProgramFailure(NamedTuple):
    """The evolved program is at fault. It gets the worst fitness, and the run goes on."""

    kind: str
    reason: str


class ScriptError(Exception):
    """The user's scoring is at fault. The run stops with this message."""


Score = Callable[[str, int], Any]
"""Given a phenotype and a seed, returns numbers or a `ProgramFailure`, or raises `ScriptError`."""


class Job(Protocol):
    """It is pickled, and started in another process."""

    def start(self, scratch: Path) -> Score:
        """Load what all programs share. `scratch` is a folder that goes when the process does."""


class Shape(NamedTuple):
    """The numbers that one program is scored with."""

    objectives: int
    cases: int
    summable: bool
    """The errors alone will do, since their sum is a fitness."""

    def row(self, result: Any) -> list[float]:
        """The objectives and then the errors. One number that is not finite stands for them all."""
        try:
            numbers, width = _flattened(result), self.objectives + self.cases
        except (TypeError, ValueError):
            raise ScriptError(
                f"The fitness function returned {reprlib.repr(result)}, not a number."
            ) from None
        if len(numbers) == width:
            return numbers
        if len(numbers) == 1 and not math.isfinite(numbers[0]):
            return numbers * width
        if self.summable and len(numbers) == self.cases > 0:
            return [sum(numbers), *numbers]
        raise ScriptError(
            f"The score has {len(numbers)} number(s), but the problem's settings ask for "
            f"{width}: objectives = {self.objectives}, cases = {self.cases}."
        )


class Orders(NamedTuple):
    """The first message to a guarded process."""

    job: bytes
    """Pickled apart, since loading it may run the user's imports, and fail."""
    shape: Shape
    timeout: float
    megabytes: int


def ending(status: int) -> str:
    """Words for an exit status, which is negative for a signal."""
    if status < 0:
        return f"killed by signal {-status} ({signal.strsignal(-status)})"
    return f"exited with status {status}"


def reals(values: Sequence[Any]) -> "array[float]":
    """Raises TypeError for text, which float() would take, and for None or a complex number, which
    NumPy would turn into NaN or cut to its real part.
    """
    for kind in set(map(type, values)) - {float, int}:
        if issubclass(kind, Complex) and not issubclass(kind, Real):
            raise TypeError(kind)
    return array("d", values)


def _flattened(result: Any, depth: int = 2) -> list[float]:
    if getattr(result, "ndim", 0):
        result = result.tolist()
    if depth and isinstance(result, list | tuple):
        try:
            return reals(result).tolist()
        except (TypeError, OverflowError):
            return [number for part in result for number in _flattened(part, depth - 1)]
    try:
        return reals([result]).tolist()
    except OverflowError:
        return [math.inf]
