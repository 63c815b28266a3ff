"""What an experiment asks of the place where its runs are done, and what it gives each worker."""

import pickle
import sys
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import attrs

from derivo.engine.run import Run
from derivo.engine.setup import Setup
from derivo.errors import DerivoError, SettingError
from derivo.experiments.arrival import Arrival
from derivo.experiments.checkpoints import Checkpoint
from derivo.experiments.keeping import Keep
from derivo.experiments.known_programs import Known
from derivo.experiments.paths import files_of

if TYPE_CHECKING:
    from concurrent.futures import Future

_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
ATTEMPTS = 3
"""Work that takes this many workers down with it has failed."""


class WorkerLost(DerivoError):
    """A task's worker died. The task is tried again."""


@attrs.define
class WorkerState:
    """What one worker keeps between its tasks."""

    setups: Mapping[str, Setup]
    seed: int
    report: Callable[[float], object] | None = None
    """Told now and then how many runs of the present task are done, with fractions."""
    arrival: "Arrival | None" = None
    """None in the process that made the setups."""
    _held: dict[tuple[str, int, int], Run] = attrs.field(factory=dict, init=False)
    _keep: Keep = attrs.field(factory=Keep, init=False)

    def run(self, setup: str, number: int, checkpoint: Checkpoint | None = None) -> Run:
        """A run at its start or at a checkpoint. The one that is held is spared the restoring."""
        generations = checkpoint.generations if checkpoint else 0
        if live := self._held.pop((setup, number, generations), None):
            return live
        self._release()
        content = checkpoint.content if checkpoint else None
        with self._keep.offered():
            if self.arrival:
                self.arrival.admit(setup, self.setups[setup], self.seed)
            return Run(self.setups[setup], self.seed, number, checkpoint=content or None)

    def hold(self, setup: str, run: Run) -> None:
        """Keep a run, in case the next task is its too."""
        self._held[setup, run.number, run.generations] = run

    def _release(self) -> None:
        while self._held:
            self._held.popitem()[1].close()

    def close(self) -> None:
        self._release()
        self._keep.close()
        if self.arrival:
            self.arrival.close()


Task: TypeAlias = Callable[[WorkerState], Any]


@attrs.frozen
class Suspect:
    """A task that was under way when a worker died. It should have its worker to itself."""

    task: Task

    def __call__(self, state: WorkerState) -> Any:
        return self.task(state)


@attrs.frozen
class Payload:
    """All that a worker needs to know of an experiment."""

    setups: Mapping[str, Setup]
    seed: int
    tasks: int
    """More workers than this would have nothing to do."""
    known: Mapping[str, Known] = attrs.Factory(dict)
    """For each setup, programs that a worker must score as this process did."""

    def pack(self, *, with_files: bool) -> bytes:
        """`with_files` is for workers that do not share this machine's disk."""
        from derivo.modules import ship

        named = {path for setup in self.setups.values() for path in files_of(setup)}
        vocabulary = "".join({setup.grammar.to_text() for setup in self.setups.values()})
        try:
            shipment = ship(list(self.setups.items()), named, vocabulary)
        except (pickle.PicklingError, TypeError) as error:
            raise SettingError(
                f"The setups cannot be sent to other processes: {error}. Use jobs=1, or open "
                "such things inside the function."
            ) from error
        files = {path: path.read_bytes() for path in (*named, *shipment.sources) if with_files}
        return pickle.dumps((_PYTHON, pickle.dumps((shipment, self.seed, files, dict(self.known)))))

    @staticmethod
    def sources(packed: bytes) -> list[Path]:
        """The files of the user's modules."""
        return list(_unpacked(packed)[0].sources)

    @staticmethod
    def open(packed: bytes, threads: int) -> WorkerState:
        """`threads` is this worker's share of the cores, for setups that do not name their own."""
        shipment, seed, files, known = _unpacked(packed)
        arrival = Arrival(shipment, files, known)
        setups = arrival.setups()
        limited = {name: with_threads(setup, setup.threads or threads) for name, setup in setups}
        return WorkerState(limited, seed, arrival=arrival)


def _unpacked(packed: bytes) -> Any:
    python, content = pickle.loads(packed)
    if python != _PYTHON:  # a pickled function would crash the interpreter
        raise SettingError(f"A worker has Python {_PYTHON}, but needs your own version, {python}.")
    return pickle.loads(content)


def with_threads(setup: Setup, threads: int) -> Setup:
    """Also for the setups inside one that is made of others."""
    parts = tuple(with_threads(part, threads) for part in setup.parts)
    return attrs.evolve(setup, threads=threads, parts=parts)


class Workers(Protocol):
    """May also have `progress()`, the sum of the shares done of the runs under way, and
    `interrupt()`, which makes running tasks return what they have.
    """

    @property
    def count(self) -> int:
        """The tasks to keep under way."""

    def submit(self, task: Task) -> "Future[Any]":
        """Have a worker call the task with its `WorkerState`. Several threads may call this."""


class Executor(Protocol):
    def start(self, payload: Payload) -> AbstractContextManager[Workers]:
        """Give each worker the payload to `open`. Leaving the context abandons their tasks."""
