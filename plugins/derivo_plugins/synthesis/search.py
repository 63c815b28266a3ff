"""The search of `derivo synth`: runs that start afresh when they stall, and the shortest answer."""

import math
import secrets
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from time import perf_counter
from typing import Any

import attrs
import numpy as np

from derivo import (
    Derivations,
    Grammar,
    Individual,
    LimitError,
    Objective,
    Phenotypes,
    Rows,
    Run,
    SettingError,
    Setup,
)
from derivo.native import Rng
from derivo_plugins.synthesis.checking import Miss, misses
from derivo_plugins.synthesis.problem import Synthesis

SECONDS, LEAST_SECONDS = 30.0, 2.0
POPULATION, MAX_NODES, NODES_PER_OUTPUT = 1000, 40, 20
SAMPLES, LARGE_SAMPLES, FEW_ANSWERS = (8, 6, 16), (32, 16), 10
"""Cases in each generation, run by run. Where there are few answers, one case says little."""
PATIENCE = 50
"""Generations without a better program that end the first run. It grows by half at each restart."""
SHORTENERS, SHORTENED_CASES, SHORTENING_GENERATIONS = 300, 60_000, 25
"""Each solution starts a run for shorter ones, with fewer programs if there are many cases."""
ENCORE = 100_000
"""Further programs that are tried after the first solution, for the sake of a shorter one."""


@attrs.frozen(kw_only=True)
class FoundFunction:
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


class FunctionSearch:
    """Iterating makes one generation at a time, and ends a little after the first solution.

    The method `restarts` repeats one setup. These runs differ in their samples of cases, and those
    that shorten a solution have another fitness.
    """

    def __init__(
        self, problem: Synthesis, seed: int | None = None, jobs: int | None = None
    ) -> None:
        self.problem, self.seed = problem, secrets.randbits(32) if seed is None else seed
        self.best: Individual | None = None
        self.programs = self.evaluations = 0
        self._machine, self._tester = problem.machines()
        self.deadline: float | None = None
        """By `perf_counter`. It cuts short a generation that is slow, as on very large examples."""
        self._run: Run | None = None
        self._jobs = jobs
        answers = {repr(row.outputs) for row in self._machine.examples.rows}
        self._samples = SAMPLES if len(answers) > FEW_ANSWERS else LARGE_SAMPLES

    def __iter__(self) -> Iterator["FunctionSearch"]:
        enough = math.inf
        for number in count():
            run = Run(self._searching(number), self.seed, 2 * number)
            patience = PATIENCE * 1.5**number if enough == math.inf else PATIENCE
            record, improved_at = math.inf, 0
            for _ in self._steps(run):
                if run.best is not None and run.best.fitness < record:
                    record, improved_at = run.best.fitness, run.generations
                yield self
                if run.generations - improved_at > patience or self.programs >= enough:
                    break
            if record == 0 and run.best is not None:
                enough = min(enough, self.programs + ENCORE)
                solution = Derivations(run.context.grammar, Rows.of([run.best.derivation]))
                yield from self._steps(
                    Run(self._shortening(), self.seed, 2 * number + 1, initial=solution)
                )
            if self.programs >= enough:
                return

    def _searching(self, number: int) -> Setup:
        share = self._samples[number % len(self._samples)] / len(self._machine.examples)
        return self._setup(
            self.problem.objective(self._machine),
            population=POPULATION,
            generations=10**9,
            selection={
                "name": "lexicase",
                "sample": min(1, share),
                "parsimony": True,
                "drift": 12,
            },
        )

    def _shortening(self) -> Setup:
        """Fitness also counts the characters, all together for less than one wrong case."""

        def cost(phenotypes: Phenotypes, seed: int) -> Any:
            lengths = np.fromiter(map(len, phenotypes), float)
            return self._machine.score(phenotypes)[0] + lengths / (lengths + 1)

        population = min(SHORTENERS, max(20, SHORTENED_CASES // len(self._machine.examples)))
        objective = Objective(cost, deterministic=True, threaded=True)
        return self._setup(objective, population=population, generations=SHORTENING_GENERATIONS)

    def _setup(self, objective: Objective, **settings: Any) -> Setup:
        if self.deadline is not None:
            settings["seconds"] = max(self.deadline - perf_counter(), LEAST_SECONDS)
        return Setup.of(
            _Prepared(objective),
            grammar=self.problem.default_grammar(),
            max_nodes=MAX_NODES + NODES_PER_OUTPUT * len(self._machine.examples.outputs),
            initialiser="grow",
            operators=[{"name": "subtree-crossover", "probability": 0.3}, "edit-mutation"],
            observers=["shrink"],
            threads=self._jobs,
            **settings,
        )

    def _steps(self, run: Run) -> Iterator["FunctionSearch"]:
        self._run, programs, evaluations = run, self.programs, self.evaluations
        while run.stopped_by is None:
            run.step()
            self.programs = programs + run.individuals
            self.evaluations = evaluations + run.evaluations
            self._consider(run.best)
            yield self

    def _consider(self, other: Individual | None) -> None:
        if other is not None:
            whole = attrs.evolve(other, fitness=math.floor(other.fitness))
            self.best = min(
                self.best or whole, whole, key=lambda each: (each.fitness, len(each.phenotype))
            )

    def finding(self, seconds: float = 0, interrupted: bool = False) -> FoundFunction:
        """Ends the search."""
        if (run := self._run) is not None:
            before = run.evaluations
            run.stop()
            self._consider(run.result().best)
            self.evaluations += run.evaluations - before
        if self.best is None:
            if interrupted:
                raise KeyboardInterrupt
            raise LimitError("No program was scored in that time. Give more, or smaller examples.")
        phenotype, tolerances, tester = self.best.phenotype, self.problem.tolerances(), self._tester
        text = self.problem.function(phenotype)
        return FoundFunction(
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
    progress: Callable[[FunctionSearch], object] | None = None,
    **settings: Any,
) -> FoundFunction:
    """Find a function that fits the examples. Further settings are those of `Synthesis`.

    `progress` is called after each generation. Ctrl-C ends the search with what it has.
    """
    if not seconds > 0:
        raise SettingError(f"seconds is {seconds}, but must be above 0.", key="seconds")
    problem = Synthesis(examples=examples, constants=tuple(constants), test=test, **settings)
    search = FunctionSearch(problem, seed, jobs)
    started, interrupted = perf_counter(), False
    search.deadline = started + seconds
    try:
        for _ in search:
            if progress is not None:
                progress(search)
            if perf_counter() - started >= seconds:
                break
    except KeyboardInterrupt:
        interrupted = True
    return search.finding(perf_counter() - started, interrupted)
