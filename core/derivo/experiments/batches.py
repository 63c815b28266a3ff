"""The runs that are sent to a worker, and what comes back. Workers never write results."""

import math
from time import perf_counter

import attrs

from derivo.engine.result import Interrupted
from derivo.engine.run import Run
from derivo.experiments import histories
from derivo.experiments.checkpoints import Checkpoint
from derivo.experiments.executor import WorkerState
from derivo.experiments.known_programs import OtherFunction
from derivo.experiments.outcomes import Outcome, RunFailure

BATCH_SECONDS = 0.5
"""Short runs travel together for about this long, so a crash loses little more."""
REPORT_SECONDS = 0.1


@attrs.define
class Reply:
    """The first few runs of a batch. The last may be paused or interrupted."""

    finished: list[Outcome] = attrs.Factory(list)
    history: list[bytes] = attrs.Factory(list)
    failures: list[RunFailure] = attrs.Factory(list)
    checkpoint: Checkpoint | None = None
    interrupted: bool = False
    unfinished: Outcome | None = None
    seconds: float = 0.0
    refusal: OtherFunction | None = None

    @property
    def ended(self) -> int:
        return len(self.finished) + len(self.failures)


@attrs.frozen
class Batch:
    """Runs of one setup. It returns early when its time is up, so that results get saved."""

    setup: str
    numbers: list[int]
    keep_history: bool
    checkpoint_seconds: float = math.inf
    checkpoint: Checkpoint | None = None
    """Where the first run goes on from."""

    def __call__(self, state: WorkerState) -> Reply:
        reply, started = Reply(), perf_counter()
        try:
            for number in self.numbers:
                self._attempt(state, number, reply)
                reply.seconds = perf_counter() - started
                if reply.checkpoint or reply.interrupted or reply.seconds > 2 * BATCH_SECONDS:
                    break
        except KeyboardInterrupt:
            reply.interrupted = True
        except OtherFunction as error:
            reply.refusal = error
        return reply

    def _attempt(self, state: WorkerState, number: int, reply: Reply) -> None:
        try:
            saved = self.checkpoint if number == self.numbers[0] else None
            run = state.run(self.setup, number, saved)
            try:
                if self._pauses(state, run, reply):
                    return
                outcome = Outcome.of(self.setup, number, run.result())
            except KeyboardInterrupt as stop:
                run.stop("interrupt")
                result = stop.result if isinstance(stop, Interrupted) else run.result()
                reply.unfinished, reply.interrupted = Outcome.of(self.setup, number, result), True
                return
        except OtherFunction:
            raise
        except (Exception, SystemExit) as error:
            reply.failures.append(RunFailure.of(self.setup, number, error))
            return
        rows = histories.table_of(self.setup, number, run.history) if self.keep_history else b""
        reply.history.append(rows)
        reply.finished.append(outcome)

    def _pauses(self, state: WorkerState, run: Run, reply: Reply) -> bool:
        """Step to the end, or to the next checkpoint."""
        due, reported = run.seconds + self.checkpoint_seconds, run.seconds
        while run.stopped_by is None:
            run.step(due - run.seconds)
            if state.report and run.seconds > reported + REPORT_SECONDS:
                reported = run.seconds
                state.report(reply.ended + run.progress)
            if run.seconds >= due and run.stopped_by is None:
                reply.checkpoint = Checkpoint.of(run)
                state.hold(self.setup, run)
                return True
        return False
