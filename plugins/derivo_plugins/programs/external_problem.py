"""A problem that the run's caller scores."""

import queue
import threading
from typing import Any

import attrs

from derivo import Grammar, Objective, Phenotypes, Run, SettingError
from derivo.engine import Halted
from derivo.native import Floats, Rng
from derivo_plugins.programs.function_problem import scores_of
from derivo_plugins.programs.jobs import Shape
from derivo_plugins.programs.scoring import Scored


@attrs.frozen
class External(Scored):
    """You score the phenotypes: call `run.ask()` and `run.tell(scores)` until `run.stopped_by`."""

    def prepare(self, grammar: Grammar, rng: Rng) -> Objective:
        exchange = Exchange(self.shape)
        return self.objective(
            exchange.evaluate, whole_batches=True, caller=exchange, close=exchange.close
        )


class Exchange:
    """The run's own loop goes on in a thread, which rests whenever it wants scores. So anything
    that evaluates works as usual, and the caller and the loop never run at once.
    """

    def __init__(self, shape: Shape) -> None:
        self._shape, self.waiting, self._is_closed = shape, False, False
        self._asked = Phenotypes([])
        self._loop: threading.Thread | None = None
        self._to_loop: queue.SimpleQueue[Floats | None] = queue.SimpleQueue()
        self._to_caller: queue.SimpleQueue[BaseException | None] = queue.SimpleQueue()

    def ask(self, run: Run) -> list[str]:
        if self._loop is None:
            self._loop = threading.Thread(target=self._drive, args=(run,), daemon=True)
            self._loop.start()
            self._wait()
        return list(self._asked) if self.waiting else []

    def tell(self, run: Run, scores: Any) -> None:
        asked, scores = self.ask(run) if self._loop else [], list(scores)
        if len(scores) != len(asked):
            raise SettingError(
                f"tell got {len(scores):,} score(s), but ask gave {len(asked):,} phenotype(s)."
            )
        if asked:
            self._resume(scores_of(scores, self._shape, self._asked))

    def evaluate(self, phenotypes: Phenotypes, seed: int) -> Floats:
        if self._loop is None:
            raise SettingError("'external' is scored by its caller. Use run.ask() and run.tell().")
        scores = None
        if threading.current_thread() is self._loop and not self._is_closed:
            self._asked, self.waiting = phenotypes, True
            self._to_caller.put(None)
            scores = self._to_loop.get()
        if scores is None:
            raise Halted("callback")
        return scores

    def close(self) -> None:
        if self.waiting:
            self._is_closed = True
            self._resume(None)

    def _drive(self, run: Run) -> None:
        try:
            run.finish()
        except BaseException as error:
            self._to_caller.put(error)
        else:
            self._to_caller.put(None)

    def _resume(self, scores: Floats | None) -> None:
        self.waiting = False
        self._to_loop.put(scores)
        self._wait()

    def _wait(self) -> None:
        if error := self._to_caller.get():
            raise error
