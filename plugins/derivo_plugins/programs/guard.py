"""Scores phenotypes in other processes, under limits on time and memory."""

import pickle
import sys
import threading
from collections import deque
from contextlib import closing, nullcontext, suppress
from time import perf_counter
from typing import Any

from derivo import FitnessError, SettingError
from derivo.agreement import DRAWS, is_same, shown, stand_apart
from derivo_plugins.programs.jobs import Job, Orders, ProgramFailure, ScriptError, Work
from derivo_plugins.programs.links import Link

CHECKED_PROGRAMS = 8
CHECKING_SECONDS = 1.0


class Guard:
    """Each thread that calls `score` is served by a process, which stays until `close`."""

    def __init__(self, job: Job, timeout: float, megabytes: int) -> None:
        self._orders = Orders(pickle.dumps(job), timeout, megabytes)
        self._idle: deque[Link] = deque()
        self._is_kept = False

    def shared(self) -> "Guard":
        """In an experiment, the guard of an earlier run, whose processes have loaded the job."""
        if "derivo.experiments" not in sys.modules:  # a single run is spared that import
            return self
        from derivo.experiments import kept

        guard = kept(self._orders, self)
        self._is_kept = guard is self
        return guard or self

    def score(self, work: Work) -> list[list[float] | ProgramFailure]:
        try:
            link = self._idle.pop()
        except IndexError:
            link = Link.fresh(self._orders)
        outcomes: list[Any] = link.ask(work)
        try:
            if isinstance(outcomes[-1], ScriptError):
                raise FitnessError(str(outcomes[-1]), work.tasks[len(outcomes) - 1][0])
            self._review(link, work, outcomes)
        finally:
            if link.close.alive:
                self._idle.append(link)
        return outcomes

    def _review(self, link: Link, work: Work, outcomes: list[Any]) -> None:
        """For a guard that doubts its processes."""

    def end_run(self) -> None:
        """The next run's programs get fresh workers."""
        if not self._is_kept:
            self.close()
        for _ in range(len(self._idle)):
            with suppress(SettingError):
                (link := self._idle.popleft()).ask(None)
                self._idle.append(link)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()


class CheckedGuard(Guard):
    """Its processes import the user's module afresh, and so may have another function.

    The first programs are therefore scored by a witness too. That is a fork of the caller if the
    function lives there as the job `original`, and otherwise the process of another thread.
    """

    def __init__(self, job: Job, timeout: float, megabytes: int, original: Job | None) -> None:
        super().__init__(job, timeout, megabytes)
        self._original, self._checking = original, threading.Lock()
        self._programs, self._seconds = CHECKED_PROGRAMS, CHECKING_SECONDS
        self._witness: Link | None = None

    def _review(self, link: Link, work: Work, outcomes: list[Any]) -> None:
        if self._programs <= 0:
            return
        with self._checking:
            for task, outcome in zip(work.tasks, outcomes, strict=True):
                if self._programs > 0 and type(outcome) is list and (witness := self._summon()):
                    started = perf_counter()
                    agrees = self._compare(work._replace(tasks=[task]), outcome, link, witness)
                    self._seconds -= perf_counter() - started
                    self._programs = self._programs - 1 if agrees and self._seconds > 0 else 0
            if self._programs <= 0 or not self._original:
                self._release()

    def _summon(self) -> Link | None:
        if self._witness is None and self._original:
            try:
                self._witness = Link.forked(self._orders._replace(job=b""), self._original)
            except (OSError, SettingError):  # as when there is no memory for a fork
                self._programs = 0
        elif self._witness is None:
            with suppress(IndexError):
                self._witness = self._idle.pop()
        return self._witness

    def _compare(self, work: Work, outcome: list[float], link: Link, witness: Link) -> bool:
        """False if nothing can be learnt, as when the function is noisy or cannot be forked."""
        theirs, ours = witness.ask(work), [outcome]
        if type(theirs[0]) is not list or is_same(theirs[0], outcome):
            return type(theirs[0]) is list
        for draw in range(1, DRAWS):
            theirs += witness.ask(work)
            # Another process also has other hashes of strings, as the caller does.
            with (
                closing(Link.fresh(self._orders, draw))
                if self._original
                else nullcontext(link) as own
            ):
                ours += own.ask(work)
            if {*map(type, theirs + ours)} != {list} or not stand_apart(theirs, ours):
                return False
        raise FitnessError(self._complaint(shown(theirs[0]), shown(outcome)), work.tasks[0][0])

    def _complaint(self, theirs: str, ours: str) -> str:
        if self._original:
            return (
                f"The guard does not have your fitness function: a program scored {theirs} in "
                f"this process, but {ours} under guard. It imports the module afresh, so reload a "
                "module that you have edited, and load what cannot be pickled as it is imported."
            )
        return (
            f"A program scored {theirs} in one guarded process, but {ours} in another. Each "
            "imports your module, so seed any generator that makes its data, or set threads=1."
        )

    def _release(self) -> None:
        witness, self._witness = self._witness, None
        if witness and not self._original and witness.close.alive:
            self._idle.append(witness)
        elif witness:
            witness.close()

    def end_run(self) -> None:
        self._release()
        super().end_run()

    def close(self) -> None:
        self._release()
        super().close()
