"""The process that watches evolved programs, and runs none itself.

It loads the job once and forks a worker from that state, so replacing a worker that had to be
killed takes milliseconds. It ends, with all below it, when its connection to the run closes,
which happens however the run's process dies.
"""

import os
import pickle
import resource
import signal
import tempfile
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from time import monotonic, process_time
from typing import NoReturn

import psutil

from derivo_plugins.programs import openmp, processes
from derivo_plugins.programs.jobs import (
    DISMISSAL,
    MEGABYTE,
    Job,
    Orders,
    ProgramFailure,
    Score,
    ScriptError,
    Work,
    ending,
)
from derivo_plugins.programs.worker import Duty, Outcome, Worker, as_script_error, read_log

TICK_SECONDS = 0.02
SCAN_SHARE = 0.1  # of the time, at most, goes to adding up the descendants' memory


class Supervisor:
    def __init__(self, run: Connection, orders: Orders, score: Score, log: int) -> None:
        self._run, self._timeout = run, orders.timeout
        # The job may have started helpers as it loaded.
        self._spared = processes.descendants() if processes.has_children() else set()
        allowed = psutil.Process().memory_info().rss + orders.megabytes * MEGABYTE
        too_big = ProgramFailure("memory", f"used more than {orders.megabytes:,} MB")
        self._duty = Duty(score, log, allowed, too_big)
        self._next_scan = 0.0
        self._worker: Worker | None = None

    def score(self, work: Work) -> list[Outcome]:
        """An outcome for each task, or for those up to the first `ScriptError`."""
        outcomes: list[Outcome] = []
        while len(outcomes) < len(work.tasks):
            outcomes += self._attempt(work._replace(tasks=work.tasks[len(outcomes) :]))
            if outcomes and isinstance(outcomes[-1], ScriptError):
                break
        return outcomes

    def _attempt(self, work: Work) -> list[Outcome]:
        """As far as one worker gets."""
        worker = self._worker = self._worker or Worker(self._duty, self._run)
        os.ftruncate(self._duty.log, 0)
        os.lseek(self._duty.log, 0, os.SEEK_SET)  # the worker shares this position
        with suppress(ConnectionError):  # watching finds that it has died
            worker.line.send(work)
        failure, logged = self._watch(worker)
        if failure is not None:
            self.dismiss()
        outcomes, spent = read_log(os.pread(self._duty.log, logged, 0))
        worker.scored += len(outcomes)
        if failure is None or spent or len(outcomes) == len(work.tasks):
            return outcomes
        if worker.was_hurrying:
            self._duty = self._duty._replace(may_hurry=False)
            return outcomes
        if failure.kind != "timeout" and worker.scored:
            return outcomes  # what earlier programs left may be the cause: try it in a new worker
        return [*outcomes, failure]

    def _watch(self, worker: Worker) -> tuple[ProgramFailure | None, int]:
        """Wait for the worker to finish or fail. Also gives the log's length at that moment."""
        logged, since, listening = 0, monotonic(), [self._run, worker.line]
        tick = min(TICK_SECONDS, self._timeout / 10)
        while True:
            ready = wait(listening, tick)
            if self._run in ready:
                raise EOFError  # the run never speaks out of turn, so it has gone
            if ready:
                try:
                    worker.line.recv_bytes()
                    return None, os.fstat(self._duty.log).st_size
                except (EOFError, ConnectionError):
                    listening, tick = [self._run], 0.001  # its status will follow
            status, before, logged = worker.status(), logged, os.fstat(self._duty.log).st_size
            if status is not None:
                return ProgramFailure("crash", ending(status)), logged
            if logged != before:
                since = monotonic()
            elif monotonic() - since > self._timeout:
                return ProgramFailure("timeout", f"still running after {self._timeout:g} s"), logged
            elif self._over_memory():
                return self._duty.too_big, logged

    def _over_memory(self) -> bool:
        if monotonic() < self._next_scan:
            return False
        started, used = process_time(), 0
        for process in processes.descendants() - self._spared:
            with suppress(psutil.Error):
                used += process.memory_info().rss
        self._next_scan = monotonic() + (process_time() - started) / SCAN_SHARE
        return used > self._duty.allowed_bytes

    def dismiss(self) -> None:
        """Kill the worker and whatever it started."""
        if (worker := self._worker) is not None:
            processes.end_descendants(self._spared, worker.pid)
            worker.line.close()
            self._worker = None


def _serve(run: Connection, scratch: Path, job: Job | None) -> None:
    orders: Orders = run.recv()
    try:
        score = (job or pickle.loads(orders.job)).start(scratch)
    except (Exception, SystemExit) as error:
        run.send(as_script_error(error))
        return
    openmp.prepare_to_fork()
    run.send(None)
    with tempfile.TemporaryFile() as log:
        supervisor = Supervisor(run, orders, score, log.fileno())
        try:
            while True:
                if work := run.recv():
                    run.send(supervisor.score(work))
                else:  # the run has ended, and another may follow
                    supervisor.dismiss()
                    run.send(None)
        finally:
            signal.signal(DISMISSAL, signal.SIG_IGN)
            supervisor.dismiss()


class _Dismissed(BaseException):
    """The run asked the supervisor to end, which may be busy loading the job."""


def _leave(*_: object) -> None:
    signal.signal(DISMISSAL, signal.SIG_IGN)
    raise _Dismissed


def main(descriptor: int, job: Job | None = None) -> NoReturn:
    """Without a job, it takes the one in its orders."""
    signal.signal(signal.SIGTERM, lambda *_: None)
    os.set_inheritable(descriptor, False)
    processes.adopt_orphans()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # crashes are routine here
    with suppress(_Dismissed, EOFError, ConnectionError), Connection(descriptor) as run:
        signal.signal(DISMISSAL, _leave)
        with tempfile.TemporaryDirectory(prefix="derivo-", ignore_cleanup_errors=True) as scratch:
            try:
                _serve(run, Path(scratch), job)
            finally:
                signal.signal(DISMISSAL, signal.SIG_IGN)
                if processes.has_children():
                    processes.end_descendants(set())
    os._exit(0)
