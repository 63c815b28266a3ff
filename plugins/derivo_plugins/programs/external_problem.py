"""A problem that the run's caller scores."""

import queue
import threading
from typing import Any

import attrs

from derivo import Grammar, Objective, Phenotypes, Run, SettingError
from derivo.engine import Halted
from derivo.native import Floats, Rng
from derivo_plugins.programs.direct import scores_of
from derivo_plugins.programs.scoring import Scored


@attrs.frozen
class External(Scored):
    """You score the phenotypes: call `run.ask()` and `run.tell(scores)` until `run.stopped_by`."""

    def prepare(self, grammar: Grammar, rng: Rng) -> Objective:
        exchange = Exchange(self)
        return self.objective(
            exchange.evaluate, whole_batches=True, caller=exchange, close=exchange.close
        )


class Asked(list[str]):
    """Phenotypes, with what a function would be told of them."""

    generation: int
    cases: tuple[int, ...]
    """With `samples`, those that are wanted."""
    seeds: list[int]
    """A function would find `random` and `numpy.random` seeded with its phenotype's."""


class Exchange:
    """The run's own loop goes on in a thread, which rests whenever it wants scores. So anything
    that evaluates works as usual, and the caller and the loop never run at once.
    """

    def __init__(self, problem: Scored) -> None:
        self._problem, self.waiting, self._is_closed = problem, False, False
        self._phenotypes, self._seed = Phenotypes([]), 0
        self._loop: threading.Thread | None = None
        self._scores: queue.SimpleQueue[Floats | None] = queue.SimpleQueue()
        self._rests = threading.Event()
        self._error: BaseException | None = None

    def ask(self, run: Run) -> Asked:
        if self._loop is None:
            # As a daemon it lets Python exit, should the caller abandon the run.
            self._loop = threading.Thread(target=self._drive, args=(run,), daemon=True)
            self._loop.start()
        self._wait()
        asked, request = Asked(self._phenotypes if self.waiting else ()), self._phenotypes.request
        asked.generation = request.generation
        asked.cases = self._problem.told(request).get("cases", ())
        asked.seeds = [
            seed for _, seed in zip(asked, self._problem.seeds(self._seed), strict=False)
        ]
        return asked

    def tell(self, run: Run, scores: Any) -> None:
        if self._loop is None:
            raise SettingError("Call ask before tell.")
        self._wait()
        scores, count = list(scores), len(self._phenotypes) if self.waiting else 0
        if len(scores) != count:
            raise SettingError(
                f"tell got {len(scores):,} score(s), but ask gave {count:,} phenotype(s)."
            )
        if count:
            shape = self._problem.shape_for(self._phenotypes.request)
            self._resume(scores_of(scores, shape, self._phenotypes))

    def evaluate(self, phenotypes: Phenotypes, seed: int) -> Floats:
        if self._loop is None:
            raise SettingError("'external' is scored by its caller. Use run.ask() and run.tell().")
        scores = None
        if threading.current_thread() is self._loop and not self._is_closed:
            self._phenotypes, self._seed, self.waiting = phenotypes, seed, True
            self._rests.set()
            scores = self._scores.get()
        elif self.waiting:
            raise SettingError("The run waits for scores. Call run.tell(), or run.stop().")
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
            self._error = error
        finally:
            self._rests.set()

    def _resume(self, scores: Floats | None) -> None:
        self.waiting = False
        self._rests.clear()
        self._scores.put(scores)
        self._wait()

    def _wait(self) -> None:
        self._rests.wait()
        if self._error:
            raise self._error
