"""The search of `derivo synth`: runs that start afresh when they stall, and the shortest answer."""

import math
import secrets
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from time import perf_counter
from typing import Any

import attrs

from derivo import Grammar, Individual, Objective, Run, SettingError, Setup
from derivo.native import Rng
from derivo_plugins.synthesis.checking import Miss, misses
from derivo_plugins.synthesis.problem import Synthesis

SECONDS = 30.0
POPULATION, MAX_NODES, SAMPLED_CASES = 1000, 60, 6
PATIENCE = 50
"""Generations without a better program that end the first run. It grows by half at each restart."""
ENCORE = 100_000
"""Further programs that are tried after the first solution, for the sake of a shorter one."""


@attrs.frozen(kw_only=True)
class Finding:
    """The best function that a search found, and how it does under real Python."""

    program: str
    """The text of a module that defines `f`."""
    examples: int
    misses: list[Miss]
    tests: int | None
    test_misses: list[Miss] | None
    evaluations: int
    seconds: float
    seed: int
    interrupted: bool = False

    @property
    def solved(self) -> bool:
        """It passes every example. The test cases have no say."""
        return not self.misses


@attrs.frozen
class _Prepared:
    """Spares each restart the packing of the examples."""

    objective: Objective

    def prepare(self, grammar: Grammar, rng: Rng) -> Objective:
        return self.objective


class Restarts:
    """Iterating makes one generation at a time, and ends a little after the first solution."""

    def __init__(
        self, problem: Synthesis, seed: int | None = None, jobs: int | None = None
    ) -> None:
        self.problem, self.seed = problem, secrets.randbits(32) if seed is None else seed
        self.best: Individual | None = None
        self.programs = self.evaluations = 0
        self._machine, self._tester = problem.machines()
        self._run: Run | None = None
        self._setup = Setup.of(
            _Prepared(problem.objective(self._machine)),
            grammar=problem.default_grammar(),
            population=POPULATION,
            generations=10**9,
            max_nodes=MAX_NODES + 20 * (len(self._machine.examples.outputs) - 1),
            initialiser="grow",
            operators=[{"name": "subtree-crossover", "probability": 0.3}, "edit-mutation"],
            selection={
                "name": "lean-lexicase",
                "sample": min(1, SAMPLED_CASES / len(self._machine.examples)),
            },
            observers=["shrink"],
            threads=jobs,
        )

    def __iter__(self) -> Iterator["Restarts"]:
        enough = math.inf
        for number in count():
            run = self._run = Run(self._setup, self.seed, number)
            record, improved_at, before = math.inf, 0, (self.programs, self.evaluations)
            while run.stopped_by is None:
                run.step()
                self.programs = before[0] + run.individuals
                self.evaluations = before[1] + run.evaluations
                self._consider(run.best)
                if run.best is not None and run.best.fitness < record:
                    record, improved_at = run.best.fitness, run.generations
                if record == 0:
                    enough = min(enough, self.programs + ENCORE)
                yield self
                if self.programs >= enough:
                    return
                patience = PATIENCE * 1.5**number if enough == math.inf else PATIENCE
                if run.generations - improved_at > patience:
                    break

    def _consider(self, other: Individual | None) -> None:
        met = [each for each in (self.best, other) if each is not None]
        self.best = min(met, key=lambda each: (each.fitness, len(each.phenotype)), default=None)

    def finding(self, seconds: float = 0, interrupted: bool = False) -> Finding:
        """Ends the search. Raises KeyboardInterrupt if that came before any program."""
        if (run := self._run) is not None:
            before = run.evaluations
            run.stop()
            self._consider(run.result().best)
            self.evaluations += run.evaluations - before
        if self.best is None:
            raise KeyboardInterrupt
        phenotype, tolerances, tester = self.best.phenotype, self.problem.tolerances(), self._tester
        text = self.problem.function(phenotype)
        return Finding(
            program=text,
            examples=len(self._machine.examples),
            misses=misses(text, phenotype, self._machine, tolerances),
            tests=None if tester is None else len(tester.examples),
            test_misses=None if tester is None else misses(text, phenotype, tester, tolerances),
            evaluations=self.evaluations,
            seconds=seconds,
            seed=self.seed,
            interrupted=interrupted,
        )


def synthesise(
    examples: Any,
    *,
    constants: Sequence[Any] = (),
    test: Any = None,
    seconds: float = SECONDS,
    seed: int | None = None,
    jobs: int | None = None,
    progress: Callable[[Restarts], object] | None = None,
    **settings: Any,
) -> Finding:
    """Find a function that fits the examples. Further settings are those of `Synthesis`.

    `progress` is called after each generation. Ctrl-C ends the search with what it has.
    """
    if not seconds > 0:
        raise SettingError(f"seconds is {seconds}, but must be above 0.", key="seconds")
    problem = Synthesis(examples=examples, constants=constants, test=test, **settings)
    search = Restarts(problem, seed, jobs)
    started, interrupted = perf_counter(), False
    try:
        for _ in search:
            if progress is not None:
                progress(search)
            if perf_counter() - started >= seconds:
                break
    except KeyboardInterrupt:
        interrupted = True
    return search.finding(perf_counter() - started, interrupted)
