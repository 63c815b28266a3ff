"""The process in which evolved programs run."""

import os
import pickle
import resource
import signal
import sys
import traceback
from contextlib import suppress
from io import BytesIO
from multiprocessing.connection import Connection, Pipe
from typing import NamedTuple

from derivo_plugins.programs import processes
from derivo_plugins.programs.jobs import DISMISSAL, ProgramFailure, Score, ScriptError, Work

PEAK_UNIT = 1 if sys.platform == "darwin" else 1024

Outcome = list[float] | ProgramFailure | ScriptError


class Duty(NamedTuple):
    score: Score
    log: int
    """A file to which each outcome is appended. It outlives the worker, and wakes nobody."""
    allowed_bytes: int
    too_big: ProgramFailure


class Worker:
    """A fork that is sent lists of phenotypes with seeds, and answers when it has logged all."""

    def __init__(self, duty: Duty, not_its_own: Connection) -> None:
        self.line, theirs = Pipe()
        self.pid, self.scored = os.fork(), 0
        if self.pid == 0:
            try:
                not_its_own.close()
                self.line.close()
                _work(duty, theirs)
            finally:
                os._exit(0)
        theirs.close()

    def status(self) -> int | None:
        """None while it runs. Its end is told only once."""
        pid, status = os.waitpid(self.pid, os.WNOHANG)
        return os.waitstatus_to_exitcode(status) if pid else None


def _work(duty: Duty, line: Connection) -> None:
    os.setpgid(0, 0)
    for number in (signal.SIGTERM, DISMISSAL):
        signal.signal(number, signal.SIG_DFL)
    processes.adopt_orphans()
    processes.die_with_parent()
    worker, used = os.getpid(), False
    while True:
        work: Work = line.recv()
        for phenotype, seed in work.tasks:
            outcome = _outcome(duty, work, phenotype, seed)
            if os.getpid() != worker:  # a fork of the program's must not answer too
                return
            if _peak_bytes() > duty.allowed_bytes:  # it may have come and gone between two looks
                outcome = duty.too_big
            swollen = isinstance(outcome, ProgramFailure) and outcome.kind == "memory"
            if swollen and used:
                return  # the supervisor gives it a fresh worker, where the memory is all its own
            # The next program must not inherit processes or a swollen heap.
            spent = swollen or isinstance(outcome, ScriptError) or processes.has_children()
            os.write(duty.log, pickle.dumps((outcome, spent)))
            if spent:
                return
            used = True
        line.send_bytes(b"")


def _outcome(duty: Duty, work: Work, phenotype: str, seed: int) -> Outcome:
    try:
        result = duty.score(phenotype, seed, **work.told)
        return result if isinstance(result, ProgramFailure) else work.shape.row(result)
    except BaseException as error:
        return as_script_error(error)


def _peak_bytes() -> int:
    own = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return max(own, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss) * PEAK_UNIT


def read_log(log: bytes) -> tuple[list[Outcome], bool]:
    """The outcomes, and whether the worker left on purpose after the last."""
    stream, outcomes, spent = BytesIO(log), [], False
    with suppress(EOFError, pickle.UnpicklingError):  # the end, or a record that was cut short
        while True:
            outcome, spent = pickle.load(stream)
            outcomes.append(outcome)
    return outcomes, spent


def as_script_error(error: BaseException) -> ScriptError:
    if isinstance(error, ScriptError):
        return error
    return ScriptError("".join(traceback.format_exception(error)).strip())
