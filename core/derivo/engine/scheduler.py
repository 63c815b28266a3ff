"""Cuts slow evaluation into short slices, so that it can use threads and be stopped at once.

Each phenotype's score and seed follow from its position, so the cuts never change a result.
"""

import math
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from derivo.data import Columns, Phenotypes
from derivo.engine.budget import Halted

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

SLICE_SECONDS = 0.05
WORTH_THREADS_SECONDS = 0.001
SLICES_PER_THREAD = 4
GROWTH = 8  # of a slice over the largest so far, since a few phenotypes say little of the rest

Work: TypeAlias = Callable[[Phenotypes, int], Columns]
"""Given phenotypes and a seed, it returns arrays with a row for each, `fitness` among them."""


def available_cores() -> int:
    """Those that this process may use, within any quota of its container."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return math.ceil(min(cores or 1, _quota()))


@cache
def _quota(root: Path = Path("/")) -> float:
    """The tightest among the control groups that hold this process, of version 2 or 1."""
    quotas, groups = [math.inf], root / "sys/fs/cgroup"
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            files = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
            for group in (own := Path(name.lstrip("/")), *own.parents):
                with suppress(OSError, ValueError):  # no limit is "max" or -1
                    words = " ".join((groups / controllers / group / f).read_text() for f in files)
                    allowed, period = map(int, words.split())
                    quotas += [allowed / period] if allowed > 0 else []
    return min(quotas)


class Unfinished(Halted):
    """Evaluation ended early. The fitness of what was not `evaluated` is NaN."""

    def __init__(self, reason: str, found: Columns, evaluated: int) -> None:
        self.reason, self.found, self.evaluated = reason, found, evaluated


class _Abandoned(BaseException):
    """Unwinds an evaluation whose scores are no longer wanted."""


_working_for: "ContextVar[Scheduler]" = ContextVar("working_for")


def check_cancelled() -> None:
    """For an `evaluate` that waits long to call now and then: raises if the run has to stop."""
    scheduler = _working_for.get(None)
    if scheduler and (scheduler.cancelled.is_set() or perf_counter() >= scheduler.deadline):
        raise _Abandoned


def seconds_left() -> float:
    """For an `evaluate`: the time until `check_cancelled` raises, unless the run is interrupted."""
    scheduler = _working_for.get(None)
    return scheduler.deadline - perf_counter() if scheduler else math.inf


class _Slices:
    """Phenotypes whose slices any thread may claim, and the scores that have come in."""

    def __init__(self, work: Work, phenotypes: Phenotypes, seed: int) -> None:
        self.work, self.phenotypes, self.seed = work, phenotypes, seed
        self.found: dict[str, NDArray[Any]] = {}
        self.claimed = self.evaluated = 0
        self._lock = threading.Lock()

    def claim(self, size: int) -> tuple[int, int]:
        with self._lock:
            start, self.claimed = self.claimed, min(self.claimed + size, self.phenotypes.count)
            return start, self.claimed

    def enter(self, start: int, stop: int, found: Columns) -> None:
        with self._lock:
            for name, rows in found.items():
                if name not in self.found:
                    shape = self.phenotypes.count, *rows.shape[1:]
                    self.found[name] = np.full(
                        shape, np.nan if name == "fitness" else 0, rows.dtype
                    )
                self.found[name][start:stop] = rows
            self.evaluated += stop - start

    def halted(self, reason: str) -> Unfinished:
        return Unfinished(reason, self.found, self.evaluated)


class Scheduler:
    """Does work on whole batches while they are quick, and otherwise on slices."""

    def __init__(self, threads: int, split: bool = True, guess: float | None = None) -> None:
        """Without a `guess` at the seconds for one phenotype, the first few are timed."""
        self.deadline, self.cancelled, self._threads = math.inf, threading.Event(), threads
        self.unsplit_seconds = (
            math.inf if not split else WORTH_THREADS_SECONDS if threads > 1 else SLICE_SECONDS
        )
        self.seconds_each, self._is_guessed = guess or SLICE_SECONDS, guess is not None
        self._largest = 0 if split else math.inf
        self._pool: ThreadPoolExecutor | None = None

    def __call__(self, work: Work, phenotypes: Phenotypes, seed: int) -> Columns:
        count = phenotypes.count
        is_foreseeable = self._is_guessed or count <= GROWTH * self._largest
        if count * self.seconds_each < self.unsplit_seconds and is_foreseeable:
            if self.deadline == math.inf:  # so nothing can cancel it
                return self._timed(work, phenotypes, seed)
            try:
                return self._abandonable(work, phenotypes, seed)
            except _Abandoned:
                raise Unfinished("seconds", {}, 0) from None
        return self._sliced(_Slices(work, phenotypes, seed))

    def _abandonable(self, work: Work, phenotypes: Phenotypes, seed: int) -> Columns:
        token = _working_for.set(self)
        try:
            return self._timed(work, phenotypes, seed)
        finally:
            _working_for.reset(token)

    def _timed(self, work: Work, phenotypes: Phenotypes, seed: int) -> Columns:
        count, started = phenotypes.count, perf_counter()
        found = work(phenotypes, seed)
        self.seconds_each = (perf_counter() - started + 1e-9) / count
        if count > self._largest:
            self._largest = count
        return found

    def _sliced(self, batch: _Slices) -> Columns:
        count, helpers = batch.phenotypes.count, []
        share = count if self._threads == 1 else count / (self._threads * SLICES_PER_THREAD)
        try:
            if self._threads > 1:
                helpers = self._call_helpers(batch, share)
            self._work(batch, share)
            for helper in helpers:
                helper.result()
        except KeyboardInterrupt:
            raise batch.halted("interrupt") from None
        finally:
            self.cancelled.set()
            for helper in helpers:
                helper.exception()  # waits
            self.cancelled.clear()
        if batch.evaluated < count:
            raise batch.halted("seconds")
        return batch.found

    def _work(self, batch: _Slices, share: float) -> None:
        """Evaluate slices of at most `share`."""
        while self._may_go_on():
            size = min(SLICE_SECONDS / self.seconds_each, GROWTH * self._largest, share)
            start, stop = batch.claim(max(1, math.ceil(size)))
            if start == stop:
                return
            try:
                part = batch.phenotypes.part(start, stop)
                batch.enter(start, stop, self._abandonable(batch.work, part, batch.seed + start))
            except _Abandoned:
                return
            except BaseException:
                self.cancelled.set()
                raise

    def _may_go_on(self) -> bool:
        """Even with no time left, a run needs one individual to show."""
        return not self.cancelled.is_set() and (perf_counter() < self.deadline or not self._largest)

    def _call_helpers(self, batch: _Slices, share: float) -> "list[Future[None]]":
        from concurrent.futures import ThreadPoolExecutor

        self._pool = self._pool or ThreadPoolExecutor(self._threads - 1, "derivo")
        return [self._pool.submit(self._work, batch, share) for _ in range(self._threads - 1)]
