"""What an experiment asks of the place where its runs are done, and what it gives each worker."""

import os
import pickle
import tempfile
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import attrs

from derivo.engine.run import Run
from derivo.engine.setup import Setup
from derivo.errors import DerivoError, SettingError
from derivo.experiments.checkpoints import Checkpoint
from derivo.experiments.paths import Move, files_of, moved

if TYPE_CHECKING:
    from concurrent.futures import Future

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
    files: tempfile.TemporaryDirectory[str] | None = None
    _held: dict[tuple[str, int, int], Run] = attrs.field(factory=dict, init=False)

    def run(self, setup: str, number: int, checkpoint: Checkpoint | None = None) -> Run:
        """A run at its start or at a checkpoint. The one that is held is spared the restoring."""
        generations = checkpoint.generations if checkpoint else 0
        if live := self._held.pop((setup, number, generations), None):
            return live
        self._release()
        content = checkpoint.content if checkpoint else None
        return Run(self.setups[setup], self.seed, number, checkpoint=content or None)

    def hold(self, setup: str, run: Run) -> None:
        """Keep a run, in case the next task is its too."""
        self._held[setup, run.number, run.generations] = run

    def _release(self) -> None:
        while self._held:
            self._held.popitem()[1].close()

    def close(self) -> None:
        self._release()
        if self.files is not None:
            self.files.cleanup()


Task: TypeAlias = Callable[[WorkerState], Any]


@attrs.frozen
class Payload:
    """All that a worker needs to know of an experiment."""

    setups: Mapping[str, Setup]
    seed: int
    tasks: int
    """More workers than this would have nothing to do."""

    def files(self) -> set[Path]:
        """The data and scripts that the setups name, and the user's modules that those import."""
        from derivo.experiments.imports import with_imports

        named = {path for setup in self.setups.values() for path in files_of(setup)}
        return named.union(with_imports(named))

    def pack(self, *, with_files: bool) -> bytes:
        """`with_files` is for workers that do not share this machine's disk."""
        import cloudpickle

        files = {path: path.read_bytes() for path in self.files()} if with_files else None
        try:
            return bytes(cloudpickle.dumps((list(self.setups.items()), self.seed, files)))
        except (pickle.PicklingError, TypeError) as error:
            raise SettingError(
                f"The setups cannot be sent to other processes: {error}. Use jobs=1, or open "
                "such things inside the function."
            ) from error

    @staticmethod
    def open(packed: bytes, threads: int) -> WorkerState:
        """`threads` is this worker's share of the cores, for setups that do not name their own."""
        setups, seed, files = pickle.loads(packed)
        scratch = None
        if files is not None:
            scratch = tempfile.TemporaryDirectory(prefix="derivo-")
            setups = moved(setups, _unpacked(files, Path(scratch.name)))
        limited = {name: with_threads(setup, setup.threads or threads) for name, setup in setups}
        return WorkerState(limited, seed, files=scratch)


def _unpacked(files: Mapping[Path, bytes], root: Path) -> Move:
    """Copy the files below the root, and tell where each file or folder is on this machine."""

    def copy_of(path: Path) -> Path:
        return root.joinpath(*Path(os.path.normpath(path)).parts[1:])

    def here(path: Path) -> Path:
        if not path.is_absolute() or (path.exists() and not copy_of(path).exists()):
            return path
        if not copy_of(path).exists():
            copy_of(path).mkdir(parents=True)
        return copy_of(path)

    # On a shared disk the originals serve, so a script keeps the neighbours that it may need.
    if not all(path.is_file() and path.read_bytes() == files[path] for path in files):
        for path, content in files.items():
            copy_of(path).parent.mkdir(parents=True, exist_ok=True)
            copy_of(path).write_bytes(content)
            copy_of(path).chmod(0o700)  # it may be a script that a command runs
    return here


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
