"""What a guarded process is asked to do, and what it can answer."""

import math
import reprlib
import signal
import sys
from array import array
from collections.abc import Callable, Mapping, Sequence
from numbers import Complex, Real
from pathlib import Path
from typing import Any, NamedTuple, Protocol, runtime_checkable

MEGABYTE = 1 << 20
LOADING_SEED = 0
PID_BYTES = 8
DISMISSAL = signal.SIGHUP
"""Ends a supervisor. SIGTERM must not, since SLURM sends that to every process of a job."""
_PARTS = ("fitness", "errors", "outputs", "descriptors")


class ProgramFailure(NamedTuple):
    """The evolved program is at fault. It gets the worst fitness, and the run goes on."""

    kind: str
    reason: str


class ScriptError(Exception):
    """The user's scoring is at fault. The run stops with this message."""


Score = Callable[..., Any]
"""Given a phenotype, a seed and the keywords of `Work.told`, it returns numbers or a
`ProgramFailure`, or raises `ScriptError`."""


@runtime_checkable
class Hurrying(Protocol):
    """A `Score` with a quicker way to the same result, for a call that comes back."""

    def hurried(self, phenotype: str, seed: int, **told: Any) -> Any: ...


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
    outputs: int = 0
    descriptors: int = 0

    @property
    def parts(self) -> dict[str, int]:
        """The numbers in each part of a row, in order."""
        sizes = self.objectives, self.cases, self.outputs, self.descriptors
        return {name: size for name, size in zip(_PARTS, sizes, strict=True) if size}

    @property
    def width(self) -> int:
        return self.objectives + self.cases + self.outputs + self.descriptors

    def row(self, result: Any) -> list[float]:
        """One number that is not finite stands for them all."""
        width = self.width
        if width == 1 and type(result) in (float, int) and abs(result) < sys.float_info.max:
            return [float(result)]
        numbers = self._by_name(result) if isinstance(result, Mapping) else _numbers(result)
        if len(numbers) == width:
            return numbers
        if len(numbers) == 1 and not math.isfinite(numbers[0]):
            return numbers * width
        if self.summable and self.cases and len(numbers) == width - 1:
            return [sum(numbers[: self.cases]), *numbers]
        further = "".join(
            f", {name} = {size}" for name, size in [*self.parts.items()] if name in _PARTS[2:]
        )
        raise ScriptError(
            f"The score has {len(numbers)} number(s), but the problem's settings ask for "
            f"{width}: objectives = {self.objectives}, cases = {self.cases}{further}."
        )

    def _by_name(self, result: Mapping[str, Any]) -> list[float]:
        for key in result.keys() - _PARTS:
            raise ScriptError(f"The score has the key {key!r}. Choose from: {', '.join(_PARTS)}.")
        given = {name: _numbers(result[name]) for name in self.parts if name in result}
        if self.summable and "errors" in given:
            given.setdefault("fitness", [sum(given["errors"])])
        if len(fitness := given.get("fitness", [])) == 1 and not math.isfinite(fitness[0]):
            return fitness
        for name, size in self.parts.items():
            if (count := len(given.get(name, ()))) != size:
                raise ScriptError(
                    f"The score has {count} number(s) under '{name}', but the problem's settings "
                    f"ask for {size}."
                )
        return [number for name in self.parts for number in given[name]]


def _numbers(result: Any) -> list[float]:
    try:
        return _flattened(result)
    except (TypeError, ValueError):
        raise ScriptError(f"The score is {reprlib.repr(result)}, not a number.") from None


class Orders(NamedTuple):
    """The first message to a guarded process."""

    job: bytes
    """Pickled apart, since loading it may run the user's imports, and fail."""
    timeout: float
    megabytes: int


class Work(NamedTuple):
    """Each further message."""

    tasks: list[tuple[str, int]]
    """Phenotypes, each with its seed."""
    shape: Shape
    told: dict[str, Any]
    """The `generation` and the wanted `cases`, for a problem that asks for them."""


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
