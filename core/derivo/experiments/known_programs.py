"""A few programs with their scores, by which a worker or a later session shows that it has the
same fitness function. No inspection of code could tell that as well.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from time import perf_counter
from typing import Any, TypeAlias

from derivo.agreement import DRAWS, Scores, is_same, shown, stand_apart
from derivo.engine.budget import Halted
from derivo.engine.run import Run
from derivo.engine.setup import Setup
from derivo.errors import DerivoError, FitnessError
from derivo.experiments.outcomes import Outcome
from derivo.protocols import Objective

PROGRAMS = 8
SECONDS = 1.0
"""A slow function scores fewer programs: as many as take this long, but at least one."""
TRIES_IF_SLOW = 3
SAVED_DRAWS = 50
"""A saved best may be the luckiest of many thousand evaluations."""

Known: TypeAlias = Sequence[Mapping[str, Any]]
"""As in the manifest: each has a `phenotype`, and the `scores` of two evaluations."""


class OtherFunction(FitnessError):
    """The fitness function is not the one that the experiment began with."""


class _Examiner:
    """Scores single programs on the cases of one run, outside its budget."""

    def __init__(self, setup: Setup, seed: int, number: int = 0) -> None:
        self.run, self.error, self._started = Run(setup, seed, number), "", perf_counter()

    @property
    def is_late(self) -> bool:
        return perf_counter() - self._started > SECONDS

    def score(self, text: str, seed: int = 0) -> Scores:
        """The objectives and any test fitness, or nothing if the problem fails on it."""
        evaluator = self.run.evaluator
        evaluator.scheduler.deadline = perf_counter() + self.run.budget.max_seconds
        try:
            scores = (evaluator.afresh(text, 1, seed)[0] * evaluator.signs).tolist()
            return [*scores, *([evaluator.test(text)] if self.run.objective.test else [])]
        except (Exception, SystemExit) as error:
            if isinstance(error, Halted) and error.reason == "interrupt":
                raise KeyboardInterrupt from None
            self.error = error.reason if isinstance(error, FitnessError) else repr(error)
            return []

    def close(self) -> None:
        self.run.close()


def known_programs(setups: Mapping[str, Setup], seed: int) -> dict[str, Known]:
    """Setups with one problem and one grammar share theirs."""
    found: dict[object, Known] = {}
    keys = {name: (id(setup.problem), setup.grammar.to_text()) for name, setup in setups.items()}
    for name, key in keys.items():
        if key not in found:
            with closing(_Examiner(setups[name], seed)) as trial:
                found[key] = list(_scored(trial, _programs(setups[name], seed)))
    return {name: found[key] for name, key in keys.items()}


def _programs(setup: Setup, seed: int) -> list[str]:
    """Some of the kind that a run starts with."""
    while setup.parts:
        setup = setup.parts[0]
    with suppress(DerivoError), closing(Run(setup, seed)) as run:  # the runs will report it
        trees = run.context.create(min(setup.population, 4 * PROGRAMS)).derivations
        return list(dict.fromkeys(trees.phenotypes(trees.valid.nonzero()[0])))
    return []


def _scored(trial: _Examiner, texts: Iterable[str]) -> Iterator[dict[str, Any]]:
    count = 0
    for tries, text in enumerate(texts):
        if count == PROGRAMS or (trial.is_late and (count or tries >= TRIES_IF_SLOW)):
            return
        if _is_finite(first := trial.score(text)) and _is_finite(second := trial.score(text)):
            count += 1
            yield {"phenotype": text, "scores": [first, second]}


def _is_finite(scores: Scores) -> bool:
    return bool(scores) and all(map(math.isfinite, scores))


def require_same(setup: Setup, seed: int, known: Known | None, then: str, now: str) -> None:
    """Raises `OtherFunction` with a program and both its scores, placed by `then` and `now`."""
    if not known:
        return
    with closing(_Examiner(setup, seed)) as trial:
        for program in known:
            text, before, draws = program["phenotype"], program["scores"], list[Scores]()
            for _ in range(DRAWS):
                draws.append(trial.score(text) or [math.nan] * len(before[0]))
                if not stand_apart(before, draws, [each["scores"] for each in known]):
                    break
            else:
                got = f"fails {now} ({trial.error})" if trial.error else f"{shown(draws[0])} {now}"
                raise OtherFunction(f"a program scored {shown(before[0])} {then}, but {got}", text)


def require_same_as_saved(setup: Setup, seed: int, outcomes: Sequence[Outcome]) -> None:
    """The same for the best programs of finished runs, where their fitness can be had again."""
    started = perf_counter()
    for outcome in outcomes[-PROGRAMS:]:
        saved: Any = outcome.objectives or (outcome.fitness,)
        if outcome.phenotype is None or None in saved:
            continue
        with closing(_Examiner(setup, seed, outcome.run)) as trial:
            if not _repeats(trial.run):
                return
            now = trial.score(outcome.phenotype)[: len(saved)]
            again = (trial.score(outcome.phenotype, each) for each in range(1, SAVED_DRAWS))
            if now and not is_same(now, saved):
                for draws, other in enumerate(again):
                    if not is_same(now, other[: len(saved)]):
                        return  # it is noisy
                    if trial.is_late and draws >= DRAWS:
                        break
                reason = f"the best of run {outcome.run} scored {shown(saved)} then"
                raise OtherFunction(f"{reason}, but {shown(now)} now", outcome.phenotype)
        if perf_counter() - started > SECONDS:
            return


def _repeats(run: Run) -> bool:
    objective = run.objective
    if objective.changes or objective.confirm or objective.noisy:
        return False
    return objective.deterministic or is_separable(objective)


def is_separable(objective: Objective) -> bool:
    """Whether a program's score is independent of the other programs that have been scored.

    State may be a tally: one with `drain()` to give and `absorb` to add.
    """
    return not objective.whole_batches and (
        not objective.state or hasattr(objective.state, "absorb")
    )
