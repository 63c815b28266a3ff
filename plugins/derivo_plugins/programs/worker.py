"""The process in which evolved programs run.

Seeding, logging and looking at memory and processes take far longer than a cheap program. So after
a quick call the worker hurries: it does without them until a call is slow, or a millisecond is up.
Should it hang or die meanwhile, those programs are scored again, with no more hurrying.
"""

import mmap
import os
import pickle
import resource
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from multiprocessing.connection import Connection, Pipe
from time import perf_counter
from typing import NamedTuple

from derivo_plugins.programs import processes
from derivo_plugins.programs.jobs import (
    DISMISSAL,
    Hurrying,
    ProgramFailure,
    Score,
    ScriptError,
    Work,
)

PEAK_UNIT = 1 if sys.platform == "darwin" else 1024
QUICK_SECONDS = 1e-4
"""Too short to start a process, or to fill more than a megabyte or two."""
HURRIED_SECONDS = 1e-3

Outcome = list[float] | ProgramFailure | ScriptError


class Duty(NamedTuple):
    score: Score
    log: int
    """A file to which outcomes are appended. It outlives the worker, and wakes nobody."""
    allowed_bytes: int
    too_big: ProgramFailure
    may_hurry: bool = True


class Worker:
    """A fork that is sent lists of phenotypes with seeds, and answers when it has logged all."""

    def __init__(self, duty: Duty, not_its_own: Connection) -> None:
        self.line, theirs = Pipe()
        self._hurries = mmap.mmap(-1, 1)
        self.pid, self.scored = os.fork(), 0
        if self.pid == 0:
            try:
                not_its_own.close()
                self.line.close()
                _work(duty, theirs, self._hurries)
            finally:
                os._exit(0)
        theirs.close()

    @property
    def was_hurrying(self) -> bool:
        return bool(self._hurries[0])

    def status(self) -> int | None:
        """None while it runs. Its end is told only once."""
        pid, status = os.waitpid(self.pid, os.WNOHANG)
        return os.waitstatus_to_exitcode(status) if pid else None


def _work(duty: Duty, line: Connection, hurries: mmap.mmap) -> None:
    os.setpgid(0, 0)
    for number in (signal.SIGTERM, DISMISSAL):
        signal.signal(number, signal.SIG_DFL)
    processes.adopt_orphans()
    processes.die_with_parent()
    worker, used, is_quick = os.getpid(), False, False
    hurried = duty.score.hurried if isinstance(duty.score, Hurrying) else duty.score
    while True:
        work: Work = line.recv()
        tasks, left = iter(work.tasks), len(work.tasks)
        while left:
            hurries[0] = in_haste = is_quick and duty.may_hurry
            score, seconds = (hurried, HURRIED_SECONDS) if in_haste else (duty.score, 0)
            outcomes, is_quick = _stretch(score, work, tasks, seconds)
            if os.getpid() != worker:  # a fork of the program's must not answer too
                return
            if not _log(duty, outcomes, used):
                return
            hurries[0], used, left = False, True, left - len(outcomes)
        line.send_bytes(b"")


def _stretch(
    score: Score, work: Work, tasks: Iterator[tuple[str, int]], seconds: float
) -> tuple[list[Outcome], bool]:
    """The outcomes of one or more tasks, and whether the last was quick."""
    outcomes, is_quick = [], False
    started = before = perf_counter()
    for phenotype, seed in tasks:
        outcomes.append(outcome := _outcome(score, work, phenotype, seed))
        is_quick = (now := perf_counter()) - before < QUICK_SECONDS
        if not is_quick or now - started >= seconds or type(outcome) is not list:
            break
        before = now
    return outcomes, is_quick


def _log(duty: Duty, outcomes: list[Outcome], used: bool) -> bool:
    """Whether the worker can go on. The next program must inherit no process or swollen heap."""
    last = outcomes[-1]
    if _peak_bytes() > duty.allowed_bytes:  # it may have come and gone between two looks
        last = duty.too_big
    swollen = isinstance(last, ProgramFailure) and last.kind == "memory"
    spent = swollen or isinstance(last, ScriptError) or processes.has_children()
    # After others, it gets a fresh worker, where the memory is all its own.
    logged = outcomes[:-1] if swollen and used else [*outcomes[:-1], last]
    os.write(duty.log, pickle.dumps((logged, spent)))
    return not spent


def _outcome(score: Score, work: Work, phenotype: str, seed: int) -> Outcome:
    try:
        result = score(phenotype, seed, **work.told)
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
            more, spent = pickle.load(stream)
            outcomes += more
    return outcomes, spent


def as_script_error(error: BaseException) -> ScriptError:
    if isinstance(error, ScriptError):
        return error
    return ScriptError("".join(traceback.format_exception(error)).strip())
