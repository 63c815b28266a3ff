"""Spreads the evaluations of one run over the workers."""

from collections.abc import Iterator, Mapping
from concurrent.futures import wait
from contextlib import closing
from functools import partial
from time import perf_counter
from typing import Any

import attrs

from derivo.data.phenotypes import Phenotypes
from derivo.engine.budget import Halted
from derivo.engine.run import Run
from derivo.engine.scheduler import (
    SLICE_SECONDS,
    Scheduler,
    Unfinished,
    check_cancelled,
    seconds_left,
)
from derivo.engine.setup import Setup
from derivo.errors import DerivoError, FitnessError, SettingError
from derivo.experiments.executor import (
    ATTEMPTS,
    Suspect,
    WorkerLost,
    Workers,
    WorkerState,
    with_threads,
)
from derivo.experiments.known_programs import is_separable
from derivo.grammar import Grammar
from derivo.native import Rng
from derivo.protocols import Objective

MAX_THREADS = 1024
OVERTIME_SECONDS = 5.0
"""For a worker to give up by itself, name a program that hangs, and be free for the next run."""


def require_spreadable(setup: Setup) -> None:
    with closing(Run(setup, 0)) as run:
        objective = run.objective
    if not is_separable(objective):
        raise SettingError(
            "The problem takes whole batches or keeps state between evaluations, so these cannot "
            "be spread over workers. Leave spread out."
        )


def spread_over(workers: Workers, setups: Mapping[str, Setup]) -> Iterator[tuple[str, Setup]]:
    """The setups with a thread to feed each worker. The run's scheduler does the slicing."""
    for name, setup in setups.items():
        problem: Any = _Elsewhere(setup.problem, name, workers)
        yield (
            name,
            with_threads(attrs.evolve(setup, problem=problem), min(workers.count, MAX_THREADS)),
        )


@attrs.frozen
class _Elsewhere:
    problem: Any
    setup: str
    workers: Workers

    def prepare(self, grammar: Grammar, rng: Rng) -> Objective:
        objective: Objective = self.problem.prepare(grammar, rng)
        # A worker prepares the same run, whose number the generator carries.
        number = rng.bit_generator.seed_seq.spawn_key[0]  # type: ignore[attr-defined]
        score = partial(self._score, objective.state, number)
        return attrs.evolve(
            objective,
            evaluate=partial(score, False),
            evaluate_cases=objective.evaluate_cases and partial(score, True),
            threaded=True,
        )

    def _score(
        self, state: Any, number: int, by_case: bool, phenotypes: Phenotypes, seed: int
    ) -> Any:
        task = _RemoteSlice(self.setup, number, by_case, phenotypes, seed, seconds_left())
        for attempt in range(ATTEMPTS):
            future = self.workers.submit(Suspect(task) if attempt else task)
            while not wait([future], SLICE_SECONDS).done:
                if not -OVERTIME_SECONDS < seconds_left() <= 0:
                    check_cancelled()
            try:
                reply = future.result()
                break
            except WorkerLost as error:
                reply = error
        if isinstance(reply, Exception):
            check_cancelled()
            raise reply
        scores, tally = reply
        if tally is not None:
            state.absorb(tally)
        return scores


@attrs.frozen
class _RemoteSlice:
    """Some of the evaluations of a run that goes on elsewhere.

    It returns the scores and what the problem has tallied, or else an error.
    """

    setup: str
    number: int
    by_case: bool
    phenotypes: Phenotypes
    seed: int
    seconds: float
    """What is left of the run's, so that a program that hangs does not keep its worker."""

    def __call__(self, state: WorkerState) -> Any:
        try:
            run = state.run(self.setup, self.number)
            state.hold(self.setup, run)
            by_case = run.objective.evaluate_cases if self.by_case else None
            counts = run.objective.state
            scheduler = Scheduler(1, split=False)
            scheduler.deadline = perf_counter() + self.seconds
            evaluate: Any = by_case or run.objective.evaluate
            scores = scheduler(evaluate, self.phenotypes, self.seed)
            return scores, counts.drain() if hasattr(counts, "drain") else None
        except Unfinished as halt:
            return Halted(halt.reason)
        except DerivoError as error:
            return error
        except Exception as error:  # a stranger's exception may not survive pickling
            return FitnessError(f"Evaluation raised {error!r}.", self.phenotypes[0])
