"""The results folder, format 1. docs/folder.md is its specification.

A run is finished once its whole line is in runs.jsonl. Its history is on the disk before that, and
in the same order, so whatever a crash leaves is a tail that readers skip and the next writer cuts.
"""

import io
import itertools
import json
import os
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, TypeVar

import attrs

from derivo.errors import DataError, DerivoError
from derivo.experiments import histories
from derivo.experiments.checkpoints import Checkpoint
from derivo.experiments.locking import LOCK, Claim, exclusively
from derivo.experiments.outcomes import Outcome, RunFailure
from derivo.experiments.store import Store
from derivo.files import DRAFT_SUFFIX, write_atomically

FORMAT = 1
MANIFEST, RUNS, HISTORY, FAILURES = "experiment.json", "runs.jsonl", "history.csv", "failures.jsonl"
_Record = TypeVar("_Record")
# Folders of 0.1 name these classes by the modules that then held them.
_MOVED = {
    "derivo.setup:Setup": "derivo:Setup",
    "derivo.adapters:Mutation": "derivo:Mutation",
    "derivo.adapters:Crossover": "derivo:Crossover",
}


def _after_moves(table: dict[str, Any]) -> dict[str, Any]:
    name = table.get("$import")
    return table | {"$import": _MOVED.get(name, name)} if isinstance(name, str) else table


def read_manifest(path: Path) -> dict[str, Any]:
    try:
        manifest = dict(json.loads((path / MANIFEST).read_bytes(), object_hook=_after_moves))
        version = manifest["format"]
    except OSError as error:
        raise DataError(
            f"{path} is not a results folder: cannot read {MANIFEST} in it ({error.strerror}). "
            "Make one with derivo run --out."
        ) from None
    except (ValueError, TypeError, KeyError) as error:
        raise DataError(f"{path / MANIFEST} is damaged: {error!r}.") from None
    if version != FORMAT:
        raise DataError(f"{path} has format {version}, which needs a newer derivo. Upgrade it.")
    if missing := {"title", "seed", "setups", "environments"} - manifest.keys():
        raise DataError(f"{path / MANIFEST} is damaged: it lacks {', '.join(sorted(missing))}.")
    return manifest


def holds_experiment(path: Path) -> bool:
    return (path / MANIFEST).exists()


def require_vacant(path: Path) -> None:
    if holds_experiment(path):
        raise DataError(
            f"{path} already holds an experiment, and is never overwritten. Choose another "
            f"folder, or go on with it: derivo resume {path}"
        )
    if path.exists() and (path.is_file() or not all(map(_is_leftover, path.iterdir()))):
        raise DataError(f"{path} exists, and is never overwritten. Choose a new or empty folder.")


def _is_leftover(file: Path) -> bool:
    return file.name.startswith(".") and file.name.endswith((LOCK, DRAFT_SUFFIX))


@contextmanager
def locked(path: Path) -> Iterator[None]:
    with ExitStack() as stack:
        with _writing(path):
            path.mkdir(parents=True, exist_ok=True)
            stack.enter_context(exclusively(path))
        yield


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cure = f" The runs saved so far are safe. Make room, then: derivo resume {path}"
        raise DerivoError(
            f"Cannot write to {path}: {error.strerror}.{cure if holds_experiment(path) else ''}"
        ) from None


class Folder(Store):
    """Reads a folder's finished runs. Only the holder of its lock may go on to write."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        self.outcomes, runs_size = _read_lines(path / RUNS, Outcome.from_json)
        self.failures, _ = _read_lines(path / FAILURES, _failure)
        self._sizes = {RUNS: runs_size, HISTORY: 0, FAILURES: 0}
        self._places: dict[str, int] = {}
        self._checkpoints: set[Path] = set()

    def begin(self, manifest: Mapping[str, Any], grammars: Mapping[str, str]) -> None:
        """Write what describes the experiment, and cut what a crash has left."""
        self._sizes[HISTORY], self.failures = self._history_size(), []
        with self.open_history() as file:
            self._header = file.readline()
        self._places = {setup["name"]: place for place, setup in enumerate(manifest["setups"])}
        with _writing(self.path):
            self._claim = Claim(self.path)
            text = json.dumps(manifest, indent=1, allow_nan=False) + "\n"
            self._replace(self.path / MANIFEST, text.encode())
            for name, text in grammars.items():
                self._replace(self.path / name, text.encode())
            (self.path / FAILURES).unlink(missing_ok=True)
            self._append({HISTORY: b"" if self._sizes[HISTORY] else histories.HEADER, RUNS: b""})
            self._checkpoints = set(self.path.glob("checkpoints/*.npz"))
            self._drop_checkpoints(self.outcomes)

    def add(
        self, outcomes: list[Outcome], history: list[bytes], failures: list[RunFailure]
    ) -> None:
        with _writing(self.path):
            if outcomes:
                records = ({**each.to_json(), "seconds": each.seconds} for each in outcomes)
                self._append({HISTORY: self._rows(history[: len(outcomes)]), RUNS: _lines(records)})
                self.outcomes += outcomes
                self._drop_checkpoints(outcomes)
            if failures:
                self._append({FAILURES: _lines(map(attrs.asdict, failures))})
                self.failures += failures

    @contextmanager
    def open_history(self) -> Iterator[IO[bytes]]:
        path = self.path / HISTORY
        with path.open("rb") if self.outcomes else io.BytesIO(histories.HEADER) as file:
            yield file

    def _rewrite_history(self, content: bytes) -> None:
        self._replace(self.path / HISTORY, content)
        self._sizes[HISTORY] = len(content)

    def _append(self, additions: Mapping[str, bytes]) -> None:
        """In order, each after the last addition that was completed."""
        self._claim.require()
        for name, content in additions.items():
            with (self.path / name).open("ab") as file:
                file.truncate(self._sizes[name])
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        self._sizes = {
            name: size + len(additions.get(name, b"")) for name, size in self._sizes.items()
        }

    def _replace(self, target: Path, content: bytes) -> None:
        self._claim.require()
        target.parent.mkdir(exist_ok=True)
        try:
            write_atomically(target, content)
        except DataError as error:
            raise error.__cause__ or error from None  # for `_writing`, which knows the cure

    def _history_size(self) -> int:
        """The bytes of history.csv that belong to finished runs."""
        if not self.outcomes:
            return 0
        damaged = DataError(
            f"{self.path / HISTORY} does not match {RUNS}: one of them was edited or removed. "
            "Restore it, or start again in a new folder."
        )
        if not (self.path / HISTORY).is_file():
            raise damaged
        with self.open_history() as file:
            file.readline()
            for outcome in self.outcomes:
                key = histories.key_of(outcome.setup, outcome.run)
                rows = itertools.islice(file, outcome.generations)
                if sum(r.startswith(key) and r.endswith(b"\n") for r in rows) < outcome.generations:
                    raise damaged
            return file.tell()

    def _checkpoint_path(self, setup: str, run: int) -> Path:
        return self.path / "checkpoints" / f"{self._places[setup]}-{run}.npz"

    def has_checkpoint(self, setup: str, run: int) -> bool:
        return bool(self._checkpoints) and self._checkpoint_path(setup, run) in self._checkpoints

    def checkpoint(self, setup: str, run: int) -> Checkpoint | None:
        """None for a damaged one too: the run then starts afresh, and comes to the same end."""
        if not self.has_checkpoint(setup, run):
            return None
        content = self._checkpoint_path(setup, run).read_bytes()
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                return None if archive.testzip() else Checkpoint(-1, content)
        except zipfile.BadZipFile:
            return None

    def save_checkpoint(self, setup: str, run: int, checkpoint: Checkpoint) -> None:
        with _writing(self.path):
            self._replace(self._checkpoint_path(setup, run), checkpoint.content)
        self._checkpoints.add(self._checkpoint_path(setup, run))

    def _drop_checkpoints(self, outcomes: list[Outcome]) -> None:
        for outcome in outcomes:
            if self.has_checkpoint(outcome.setup, outcome.run):
                path = self._checkpoint_path(outcome.setup, outcome.run)
                self._checkpoints.remove(path)
                path.unlink()

    def forget_checkpoints(self) -> None:
        """Unlike the rest of the folder, they suit only the versions that wrote them."""
        with _writing(self.path):
            for path in self.path.glob("checkpoints/*.npz"):
                path.unlink()


def _lines(records: Iterator[dict[str, Any]]) -> bytes:
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def _failure(record: Mapping[str, Any]) -> RunFailure:
    return RunFailure(*(record[key] for key in attrs.fields_dict(RunFailure)))


def _read_lines(path: Path, read: Callable[[Any], _Record]) -> tuple[list[_Record], int]:
    """The records on whole lines, and the bytes that they take."""
    records, size = [], 0
    if path.is_file():
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if not line.endswith(b"\n"):
                    break
                try:
                    records += [read(json.loads(line))] if line.strip() else []
                except (ValueError, KeyError, TypeError) as error:
                    raise DataError(f"{path}, line {number} is damaged: {error!r}.") from None
                size += len(line)
    return records, size
