"""Hands out the runs that are still to do, and files what comes back."""

import math
import warnings
from collections import Counter, deque
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

import attrs

from derivo.experiments.batches import BATCH_SECONDS, REPORT_SECONDS, Batch, Reply
from derivo.experiments.executor import ATTEMPTS, Suspect, WorkerLost, Workers, WorkerState
from derivo.experiments.outcomes import Outcome, RunFailure
from derivo.experiments.store import Store

if TYPE_CHECKING:
    from concurrent.futures import Future

Progress = Callable[[float, int], object]
"""Told the runs that are done, with fractions, and the runs in all."""

GRACE_SECONDS = 2.0
"""After Ctrl-C, the time that workers get to send what they have."""


class NoCheckpoints(UserWarning):
    """A setup keeps state that cannot be saved, so its unfinished runs would start afresh."""


class Coordinator:
    """Setups take turns, so that a stopped experiment has some runs of each."""

    def __init__(
        self,
        runs: Mapping[str, int],
        store: Store,
        checkpoint_seconds: float,
        progress: Progress | None,
    ) -> None:
        self.unfinished: list[Outcome] = []
        self._store, self._progress = store, progress
        self._checkpoint_seconds = checkpoint_seconds
        finished = {(outcome.setup, outcome.run) for outcome in store.outcomes}
        self._waiting = {
            name: deque(number for number in range(count) if (name, number) not in finished)
            for name, count in runs.items()
        }
        self._turns = deque(name for name, numbers in self._waiting.items() if numbers)
        self._total, self._ended = sum(runs.values()), len(finished)
        self._sizes = dict.fromkeys(runs, 1)
        self._urgent: deque[Batch] = deque()
        self._under_way: dict[Future[Reply], Batch] = {}
        self._losses: Counter[tuple[str, int]] = Counter()
        self._warned: set[str] = set()

    @property
    def remaining(self) -> int:
        return self._total - self._ended

    def report(self, under_way: float = 0.0) -> None:
        if self._progress:
            self._progress(self._ended + under_way, self._total)

    def work(self, state: WorkerState) -> None:
        """Do every run in this process."""
        while self._turns or self._urgent:
            batch = self._next_batch(1)
            reply = batch(state)
            self._requeue(batch, reply)
            self._file(batch, reply)
            if reply.interrupted:
                raise KeyboardInterrupt
            self.report()

    def drive(self, workers: Workers) -> None:
        """Have workers do every run. Ctrl-C is raised again once what they have is filed."""
        from concurrent.futures import FIRST_COMPLETED, wait

        try:
            while self._turns or self._urgent or self._under_way:
                self._hand_out(workers)
                done, _ = wait(self._under_way, REPORT_SECONDS, FIRST_COMPLETED)
                replies = list(filter(None, map(self._receive, done)))
                interrupted = any(reply.interrupted for _, reply in replies)
                if not interrupted:
                    self._hand_out(workers)  # before the disk is waited for
                for batch, reply in replies:
                    self._file(batch, reply)
                if interrupted:
                    raise KeyboardInterrupt
                self.report(getattr(workers, "progress", float)())
        except KeyboardInterrupt:
            if hasattr(workers, "interrupt"):
                workers.interrupt()
                wait(self._under_way, GRACE_SECONDS)
            for future, batch in self._under_way.items():
                if future.done() and not future.cancelled() and not future.exception():
                    self._file(batch, future.result())
            raise

    def _hand_out(self, workers: Workers) -> None:
        count = workers.count
        while len(self._under_way) < count and (self._urgent or self._turns):
            batch = self._next_batch(count)
            is_suspect = self._losses[batch.setup, batch.numbers[0]] > 0
            self._under_way[workers.submit(Suspect(batch) if is_suspect else batch)] = batch

    def _next_batch(self, workers: int) -> Batch:
        if self._urgent:
            return self._urgent.popleft()
        name = self._turns.popleft()
        waiting, store = self._waiting[name], self._store
        # Batches shrink towards the end, so that the workers finish together.
        share = self.remaining if workers == 1 else math.ceil(self.remaining / (4 * workers))
        size, numbers = min(self._sizes[name], share), [waiting.popleft()]
        while waiting and len(numbers) < size and not store.has_checkpoint(name, waiting[0]):
            numbers.append(waiting.popleft())
        if waiting:
            self._turns.append(name)
        checkpoint = store.checkpoint(name, numbers[0])
        return Batch(name, numbers, store.keeps_history, self._checkpoint_seconds, checkpoint)

    def _receive(self, future: "Future[Reply]") -> tuple[Batch, Reply] | None:
        batch = self._under_way.pop(future)
        try:
            reply = future.result()
        except WorkerLost as error:
            return self._lost(batch, error)
        self._requeue(batch, reply)
        return batch, reply

    def _requeue(self, batch: Batch, reply: Reply) -> None:
        """Put back in line whatever a batch has left undone."""
        rest = batch.numbers[reply.ended :]
        if reply.checkpoint:
            del self._losses[batch.setup, rest[0]]  # a long run may outlive many workers
            going_on = attrs.evolve(batch, numbers=[rest.pop(0)], checkpoint=reply.checkpoint)
            if reply.checkpoint.obstacle:
                going_on = attrs.evolve(going_on, checkpoint_seconds=math.inf)
                self._warn(batch.setup, reply.checkpoint.obstacle)
            self._urgent.appendleft(going_on)
        if rest and not self._waiting[batch.setup]:
            self._turns.append(batch.setup)
        self._waiting[batch.setup].extendleft(reversed(rest))
        pace = reply.ended / max(reply.seconds, 1e-6)
        self._sizes[batch.setup] = max(1, int(pace * BATCH_SECONDS))

    def _warn(self, setup: str, obstacle: str) -> None:
        if setup not in self._warned:
            self._warned.add(setup)
            message = (
                f"The runs of '{setup}' cannot take checkpoints, as {obstacle}. One that is "
                "stopped will start afresh. Keep only arrays, tuples and JSON values there."
            )
            warnings.warn(message, NoCheckpoints, stacklevel=1)

    def _lost(self, batch: Batch, error: WorkerLost) -> tuple[Batch, Reply] | None:
        """Its runs are tried one by one, so that only the guilty one fails."""
        first, *others = batch.numbers
        self._losses.update((batch.setup, number) for number in batch.numbers)
        if not others and self._losses[batch.setup, first] >= ATTEMPTS:
            return batch, Reply(failures=[RunFailure.of(batch.setup, first, error)])
        self._urgent.append(attrs.evolve(batch, numbers=[first]))
        self._urgent += (attrs.evolve(batch, numbers=[each], checkpoint=None) for each in others)
        return None

    def _file(self, batch: Batch, reply: Reply) -> None:
        self._store.add(reply.finished, reply.history, reply.failures)
        self._ended += reply.ended
        if reply.checkpoint and reply.checkpoint.content:
            self._store.save_checkpoint(batch.setup, batch.numbers[reply.ended], reply.checkpoint)
        if reply.unfinished:
            self.unfinished.append(reply.unfinished)
        if reply.refusal:
            raise reply.refusal
